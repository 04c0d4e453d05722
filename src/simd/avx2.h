/* The primitives of simd.h for AVX2. */
#ifndef VISUM_SIMD_AVX2_H
#define VISUM_SIMD_AVX2_H

#include <immintrin.h>

VISUM_INLINE vs16 vs16_load_u8(const uint8_t *from)
{
    return (vs16)_mm256_cvtepu8_epi16(_mm_loadu_si128((const void *)from));
}

VISUM_INLINE vs32 vs32_load_u8(const uint8_t *from)
{
    return (vs32)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)from));
}

VISUM_INLINE vs32 vs32_load_u16(const uint16_t *from)
{
    return (vs32)_mm256_cvtepu16_epi32(_mm_loadu_si128((const void *)from));
}

VISUM_INLINE vf64 vf64_load_f32(const float *from)
{
    return (vf64)_mm256_cvtps_pd(_mm_loadu_ps(from));
}

VISUM_INLINE void vs32_store_u8(uint8_t *to, vs32 v)
{
    const __m128i words = _mm_packs_epi32(_mm256_castsi256_si128((__m256i)v),
                                          _mm256_extracti128_si256((__m256i)v, 1));
    _mm_storel_epi64((void *)to, _mm_packus_epi16(words, words));
}

VISUM_INLINE void vs32_store_u16(uint16_t *to, vs32 v)
{
    _mm_storeu_si128((void *)to, _mm_packus_epi32(_mm256_castsi256_si128((__m256i)v),
                                                  _mm256_extracti128_si256((__m256i)v, 1)));
}

VISUM_INLINE vs32 vs32_gather(const int32_t *table, vs32 index)
{
    return (vs32)_mm256_i32gather_epi32(table, (__m256i)index, 4);
}

VISUM_INLINE vs32 vs32_even(vs32 a, vs32 b)
{
    return (vs32)_mm256_permute4x64_epi64((__m256i)_mm256_shuffle_ps((__m256)a, (__m256)b, 0x88),
                                          0xd8);
}

VISUM_INLINE vs32 vs32_odd(vs32 a, vs32 b)
{
    return (vs32)_mm256_permute4x64_epi64((__m256i)_mm256_shuffle_ps((__m256)a, (__m256)b, 0xdd),
                                          0xd8);
}

VISUM_INLINE vs32 vs32_zip_low(vs32 a, vs32 b)
{
    return (vs32)_mm256_permute2x128_si256(_mm256_unpacklo_epi32((__m256i)a, (__m256i)b),
                                           _mm256_unpackhi_epi32((__m256i)a, (__m256i)b), 0x20);
}

VISUM_INLINE vs32 vs32_zip_high(vs32 a, vs32 b)
{
    return (vs32)_mm256_permute2x128_si256(_mm256_unpacklo_epi32((__m256i)a, (__m256i)b),
                                           _mm256_unpackhi_epi32((__m256i)a, (__m256i)b), 0x31);
}

VISUM_INLINE vs32 vs32_dot2(vs16 a, vs16 b)
{
    return (vs32)_mm256_madd_epi16((__m256i)a, (__m256i)b);
}

VISUM_INLINE vu64 vu64_multiply_even(vu32 a, vu32 b)
{
    return (vu64)_mm256_mul_epu32((__m256i)a, (__m256i)b);
}

VISUM_INLINE vu64 vu64_sum_bytes(vu8 v)
{
    return (vu64)_mm256_sad_epu8((__m256i)v, _mm256_setzero_si256());
}

VISUM_INLINE vu8 vu8_min(vu8 a, vu8 b)
{
    return (vu8)_mm256_min_epu8((__m256i)a, (__m256i)b);
}

VISUM_INLINE vu8 vu8_max(vu8 a, vu8 b)
{
    return (vu8)_mm256_max_epu8((__m256i)a, (__m256i)b);
}

VISUM_INLINE vs16 vs16_min(vs16 a, vs16 b)
{
    return (vs16)_mm256_min_epi16((__m256i)a, (__m256i)b);
}

VISUM_INLINE vs16 vs16_max(vs16 a, vs16 b)
{
    return (vs16)_mm256_max_epi16((__m256i)a, (__m256i)b);
}

VISUM_INLINE vs32 vs32_min(vs32 a, vs32 b)
{
    return (vs32)_mm256_min_epi32((__m256i)a, (__m256i)b);
}

VISUM_INLINE vs32 vs32_max(vs32 a, vs32 b)
{
    return (vs32)_mm256_max_epi32((__m256i)a, (__m256i)b);
}

VISUM_INLINE vs32 vs32_abs(vs32 v)
{
    return (vs32)_mm256_abs_epi32((__m256i)v);
}

VISUM_INLINE vf32 vf32_min(vf32 a, vf32 b)
{
    return _mm256_min_ps(a, b);
}

VISUM_INLINE vf32 vf32_max(vf32 a, vf32 b)
{
    return _mm256_max_ps(a, b);
}

VISUM_INLINE vf32 vf32_sqrt(vf32 v)
{
    return _mm256_sqrt_ps(v);
}

enum { VECTOR_HAS_FMA = 1 };

VISUM_INLINE vf32 vf32_fma(vf32 a, vf32 b, vf32 c)
{
    return _mm256_fmadd_ps(a, b, c);
}

VISUM_INLINE vs32 vs32_round(vf32 v)
{
    return (vs32)_mm256_cvtps_epi32(v);
}

#endif
