/* The primitives of simd.h for baseline x86-64. */
#ifndef VISUM_SIMD_SSE2_H
#define VISUM_SIMD_SSE2_H

#include <emmintrin.h>

VISUM_INLINE vs16 vs16_load_u8(const uint8_t *from)
{
    return (vs16)_mm_unpacklo_epi8(_mm_loadl_epi64((const void *)from), _mm_setzero_si128());
}

VISUM_INLINE vs32 vs32_load_u8(const uint8_t *from)
{
    int32_t bytes;
    memcpy(&bytes, from, sizeof bytes);
    const __m128i zero = _mm_setzero_si128();
    return (vs32)_mm_unpacklo_epi16(_mm_unpacklo_epi8(_mm_cvtsi32_si128(bytes), zero), zero);
}

VISUM_INLINE vs32 vs32_load_u16(const uint16_t *from)
{
    return (vs32)_mm_unpacklo_epi16(_mm_loadl_epi64((const void *)from), _mm_setzero_si128());
}

VISUM_INLINE vf64 vf64_load_f32(const float *from)
{
    return (vf64)_mm_cvtps_pd((__m128)_mm_loadl_epi64((const void *)from));
}

VISUM_INLINE void vs32_store_u8(uint8_t *to, vs32 v)
{
    const __m128i words = _mm_packs_epi32((__m128i)v, (__m128i)v);
    const int32_t bytes = _mm_cvtsi128_si32(_mm_packus_epi16(words, words));
    memcpy(to, &bytes, sizeof bytes);
}

VISUM_INLINE void vs32_store_u16(uint16_t *to, vs32 v)
{
    /* Only the signed pack exists, so the range is moved and moved back. */
    const __m128i moved = (__m128i)(vs32_max(v, vs32_splat(0)) - 32768);
    _mm_storel_epi64((void *)to, (__m128i)((vu16)_mm_packs_epi32(moved, moved) ^ 0x8000));
}

VISUM_INLINE vs32 vs32_gather(const int32_t *table, vs32 index)
{
    return (vs32){table[index[0]], table[index[1]], table[index[2]], table[index[3]]};
}

VISUM_INLINE vs32 vs32_even(vs32 a, vs32 b)
{
    return (vs32)_mm_shuffle_ps((__m128)a, (__m128)b, 0x88);
}

VISUM_INLINE vs32 vs32_odd(vs32 a, vs32 b)
{
    return (vs32)_mm_shuffle_ps((__m128)a, (__m128)b, 0xdd);
}

VISUM_INLINE vs32 vs32_zip_low(vs32 a, vs32 b)
{
    return (vs32)_mm_unpacklo_epi32((__m128i)a, (__m128i)b);
}

VISUM_INLINE vs32 vs32_zip_high(vs32 a, vs32 b)
{
    return (vs32)_mm_unpackhi_epi32((__m128i)a, (__m128i)b);
}

VISUM_INLINE vs32 vs32_dot2(vs16 a, vs16 b)
{
    return (vs32)_mm_madd_epi16((__m128i)a, (__m128i)b);
}

VISUM_INLINE vu64 vu64_multiply_even(vu32 a, vu32 b)
{
    return (vu64)_mm_mul_epu32((__m128i)a, (__m128i)b);
}

VISUM_INLINE vu64 vu64_sum_bytes(vu8 v)
{
    return (vu64)_mm_sad_epu8((__m128i)v, _mm_setzero_si128());
}

VISUM_INLINE vu8 vu8_min(vu8 a, vu8 b)
{
    return (vu8)_mm_min_epu8((__m128i)a, (__m128i)b);
}

VISUM_INLINE vu8 vu8_max(vu8 a, vu8 b)
{
    return (vu8)_mm_max_epu8((__m128i)a, (__m128i)b);
}

VISUM_INLINE vs16 vs16_min(vs16 a, vs16 b)
{
    return (vs16)_mm_min_epi16((__m128i)a, (__m128i)b);
}

VISUM_INLINE vs16 vs16_max(vs16 a, vs16 b)
{
    return (vs16)_mm_max_epi16((__m128i)a, (__m128i)b);
}

VISUM_INLINE vs32 vs32_min(vs32 a, vs32 b)
{
    return b ^ ((a ^ b) & (a < b));
}

VISUM_INLINE vs32 vs32_max(vs32 a, vs32 b)
{
    return b ^ ((a ^ b) & (a > b));
}

VISUM_INLINE vs32 vs32_abs(vs32 v)
{
    return (vs32)((vu32)(v ^ v >> 31) - (vu32)(v >> 31));
}

VISUM_INLINE vf32 vf32_min(vf32 a, vf32 b)
{
    return _mm_min_ps(a, b);
}

VISUM_INLINE vf32 vf32_max(vf32 a, vf32 b)
{
    return _mm_max_ps(a, b);
}

VISUM_INLINE vf32 vf32_sqrt(vf32 v)
{
    return _mm_sqrt_ps(v);
}

enum { VECTOR_HAS_FMA = 0 };

/* Of the low two lanes. The product is exact in doubles, and a sum that is rounded to odd there
 * rounds to the right float. */
VISUM_INLINE __m128 fma_in_doubles(__m128 a, __m128 b, __m128 c)
{
    const vf64 product = _mm_cvtps_pd(a) * _mm_cvtps_pd(b), addend = _mm_cvtps_pd(c),
               sum = product + addend, part = sum - product,
               lost = (product - (sum - part)) + (addend - part);
    const vu64 is_inexact = (vu64)_mm_or_pd(_mm_cmplt_pd(lost, _mm_setzero_pd()),
                                            _mm_cmpgt_pd(lost, _mm_setzero_pd())) >>
                            63,
               has_grown = ((vu64)lost ^ (vu64)sum) >> 63;
    return _mm_cvtpd_ps((vf64)(((vu64)sum - (is_inexact & has_grown)) | is_inexact));
}

VISUM_INLINE vf32 vf32_fma(vf32 a, vf32 b, vf32 c)
{
    return _mm_movelh_ps(
        fma_in_doubles(a, b, c),
        fma_in_doubles(_mm_movehl_ps(a, a), _mm_movehl_ps(b, b), _mm_movehl_ps(c, c)));
}

VISUM_INLINE vs32 vs32_round(vf32 v)
{
    return (vs32)_mm_cvtps_epi32(v);
}

#endif
