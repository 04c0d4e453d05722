/* The primitives of simd.h for AVX-512 F, BW, DQ and VL. */
#ifndef VISUM_SIMD_AVX512_H
#define VISUM_SIMD_AVX512_H

#include <immintrin.h>

VISUM_INLINE vs32 lane_numbers(void)
{
    return (vs32){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
}

/* Lanes of a, and from 16 on of b. */
VISUM_INLINE vs32 pick(vs32 a, vs32 b, vs32 lanes)
{
    return (vs32)_mm512_permutex2var_epi32((__m512i)a, (__m512i)lanes, (__m512i)b);
}

VISUM_INLINE vs16 vs16_load_u8(const uint8_t *from)
{
    return (vs16)_mm512_cvtepu8_epi16(_mm256_loadu_si256((const void *)from));
}

VISUM_INLINE vs32 vs32_load_u8(const uint8_t *from)
{
    return (vs32)_mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)from));
}

VISUM_INLINE vs32 vs32_load_u16(const uint16_t *from)
{
    return (vs32)_mm512_cvtepu16_epi32(_mm256_loadu_si256((const void *)from));
}

VISUM_INLINE vf64 vf64_load_f32(const float *from)
{
    return (vf64)_mm512_cvtps_pd(_mm256_loadu_ps(from));
}

VISUM_INLINE void vs32_store_u8(uint8_t *to, vs32 v)
{
    _mm_storeu_si128((void *)to, _mm512_cvtusepi32_epi8((__m512i)vs32_max(v, vs32_splat(0))));
}

VISUM_INLINE void vs32_store_u16(uint16_t *to, vs32 v)
{
    _mm256_storeu_si256((void *)to, _mm512_cvtusepi32_epi16((__m512i)vs32_max(v, vs32_splat(0))));
}

VISUM_INLINE vs32 vs32_gather(const int32_t *table, vs32 index)
{
    return (vs32)_mm512_i32gather_epi32((__m512i)index, table, 4);
}

VISUM_INLINE vs32 vs32_even(vs32 a, vs32 b)
{
    return pick(a, b, lane_numbers() * 2);
}

VISUM_INLINE vs32 vs32_odd(vs32 a, vs32 b)
{
    return pick(a, b, lane_numbers() * 2 + 1);
}

VISUM_INLINE vs32 vs32_zip_low(vs32 a, vs32 b)
{
    return pick(a, b, (lane_numbers() >> 1) + (lane_numbers() & 1) * 16);
}

VISUM_INLINE vs32 vs32_zip_high(vs32 a, vs32 b)
{
    return pick(a, b, (lane_numbers() >> 1) + (lane_numbers() & 1) * 16 + 8);
}

VISUM_INLINE vs32 vs32_dot2(vs16 a, vs16 b)
{
    return (vs32)_mm512_madd_epi16((__m512i)a, (__m512i)b);
}

VISUM_INLINE vu64 vu64_multiply_even(vu32 a, vu32 b)
{
    return (vu64)_mm512_mul_epu32((__m512i)a, (__m512i)b);
}

VISUM_INLINE vu64 vu64_sum_bytes(vu8 v)
{
    return (vu64)_mm512_sad_epu8((__m512i)v, _mm512_setzero_si512());
}

VISUM_INLINE vu8 vu8_min(vu8 a, vu8 b)
{
    return (vu8)_mm512_min_epu8((__m512i)a, (__m512i)b);
}

VISUM_INLINE vu8 vu8_max(vu8 a, vu8 b)
{
    return (vu8)_mm512_max_epu8((__m512i)a, (__m512i)b);
}

VISUM_INLINE vs16 vs16_min(vs16 a, vs16 b)
{
    return (vs16)_mm512_min_epi16((__m512i)a, (__m512i)b);
}

VISUM_INLINE vs16 vs16_max(vs16 a, vs16 b)
{
    return (vs16)_mm512_max_epi16((__m512i)a, (__m512i)b);
}

VISUM_INLINE vs32 vs32_min(vs32 a, vs32 b)
{
    return (vs32)_mm512_min_epi32((__m512i)a, (__m512i)b);
}

VISUM_INLINE vs32 vs32_max(vs32 a, vs32 b)
{
    return (vs32)_mm512_max_epi32((__m512i)a, (__m512i)b);
}

VISUM_INLINE vs32 vs32_abs(vs32 v)
{
    return (vs32)_mm512_abs_epi32((__m512i)v);
}

VISUM_INLINE vf32 vf32_min(vf32 a, vf32 b)
{
    return _mm512_min_ps(a, b);
}

VISUM_INLINE vf32 vf32_max(vf32 a, vf32 b)
{
    return _mm512_max_ps(a, b);
}

VISUM_INLINE vf32 vf32_sqrt(vf32 v)
{
    return _mm512_sqrt_ps(v);
}

enum { VECTOR_HAS_FMA = 1 };

VISUM_INLINE vf32 vf32_fma(vf32 a, vf32 b, vf32 c)
{
    return _mm512_fmadd_ps(a, b, c);
}

VISUM_INLINE vs32 vs32_round(vf32 v)
{
    return (vs32)_mm512_cvtps_epi32(v);
}

#endif
