/* The primitives of simd.h for 64-bit Arm. */
#ifndef VISUM_SIMD_NEON_H
#define VISUM_SIMD_NEON_H

#include <arm_neon.h>

VISUM_INLINE vs16 vs16_load_u8(const uint8_t *from)
{
    return (vs16)vmovl_u8(vld1_u8(from));
}

VISUM_INLINE vs32 vs32_load_u8(const uint8_t *from)
{
    uint32_t bytes;
    memcpy(&bytes, from, sizeof bytes);
    return (vs32)vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(bytes))));
}

VISUM_INLINE vs32 vs32_load_u16(const uint16_t *from)
{
    return (vs32)vmovl_u16(vld1_u16(from));
}

VISUM_INLINE vf64 vf64_load_f32(const float *from)
{
    return (vf64)vcvt_f64_f32(vld1_f32(from));
}

VISUM_INLINE void vs32_store_u8(uint8_t *to, vs32 v)
{
    const uint16x4_t words = vqmovun_s32((int32x4_t)v);
    const uint8x8_t bytes = vqmovn_u16(vcombine_u16(words, words));
    memcpy(to, &bytes, 4);
}

VISUM_INLINE void vs32_store_u16(uint16_t *to, vs32 v)
{
    vst1_u16(to, vqmovun_s32((int32x4_t)v));
}

VISUM_INLINE vs32 vs32_gather(const int32_t *table, vs32 index)
{
    return (vs32){table[index[0]], table[index[1]], table[index[2]], table[index[3]]};
}

VISUM_INLINE vs32 vs32_even(vs32 a, vs32 b)
{
    return (vs32)vuzp1q_s32((int32x4_t)a, (int32x4_t)b);
}

VISUM_INLINE vs32 vs32_odd(vs32 a, vs32 b)
{
    return (vs32)vuzp2q_s32((int32x4_t)a, (int32x4_t)b);
}

VISUM_INLINE vs32 vs32_zip_low(vs32 a, vs32 b)
{
    return (vs32)vzip1q_s32((int32x4_t)a, (int32x4_t)b);
}

VISUM_INLINE vs32 vs32_zip_high(vs32 a, vs32 b)
{
    return (vs32)vzip2q_s32((int32x4_t)a, (int32x4_t)b);
}

VISUM_INLINE vs32 vs32_dot2(vs16 a, vs16 b)
{
    return (vs32)vpaddq_s32(vmull_s16(vget_low_s16((int16x8_t)a), vget_low_s16((int16x8_t)b)),
                            vmull_high_s16((int16x8_t)a, (int16x8_t)b));
}

VISUM_INLINE vu64 vu64_multiply_even(vu32 a, vu32 b)
{
    return (vu64)vmull_u32(vmovn_u64((uint64x2_t)a), vmovn_u64((uint64x2_t)b));
}

VISUM_INLINE vu64 vu64_sum_bytes(vu8 v)
{
    return (vu64)vpaddlq_u32(vpaddlq_u16(vpaddlq_u8((uint8x16_t)v)));
}

VISUM_INLINE vu8 vu8_min(vu8 a, vu8 b)
{
    return (vu8)vminq_u8((uint8x16_t)a, (uint8x16_t)b);
}

VISUM_INLINE vu8 vu8_max(vu8 a, vu8 b)
{
    return (vu8)vmaxq_u8((uint8x16_t)a, (uint8x16_t)b);
}

VISUM_INLINE vs16 vs16_min(vs16 a, vs16 b)
{
    return (vs16)vminq_s16((int16x8_t)a, (int16x8_t)b);
}

VISUM_INLINE vs16 vs16_max(vs16 a, vs16 b)
{
    return (vs16)vmaxq_s16((int16x8_t)a, (int16x8_t)b);
}

VISUM_INLINE vs32 vs32_min(vs32 a, vs32 b)
{
    return (vs32)vminq_s32((int32x4_t)a, (int32x4_t)b);
}

VISUM_INLINE vs32 vs32_max(vs32 a, vs32 b)
{
    return (vs32)vmaxq_s32((int32x4_t)a, (int32x4_t)b);
}

VISUM_INLINE vs32 vs32_abs(vs32 v)
{
    return (vs32)vabsq_s32((int32x4_t)v);
}

VISUM_INLINE vf32 vf32_min(vf32 a, vf32 b)
{
    return (vf32)vbslq_f32((uint32x4_t)(a < b), (float32x4_t)a, (float32x4_t)b);
}

VISUM_INLINE vf32 vf32_max(vf32 a, vf32 b)
{
    return (vf32)vbslq_f32((uint32x4_t)(a > b), (float32x4_t)a, (float32x4_t)b);
}

VISUM_INLINE vf32 vf32_sqrt(vf32 v)
{
    return (vf32)vsqrtq_f32((float32x4_t)v);
}

enum { VECTOR_HAS_FMA = 1 };

VISUM_INLINE vf32 vf32_fma(vf32 a, vf32 b, vf32 c)
{
    return (vf32)vfmaq_f32((float32x4_t)c, (float32x4_t)a, (float32x4_t)b);
}

VISUM_INLINE vs32 vs32_round(vf32 v)
{
    return (vs32)vcvtnq_s32_f32((float32x4_t)v);
}

#endif
