/* Primitives for rows of pixels: packing, gathering, and samples of any type as floats. */
#ifndef VISUM_SIMD_SAMPLES_H
#define VISUM_SIMD_SAMPLES_H

#include "core/element.h"
#include "simd/blocks.h"

/* In each block, the lanes of a and then those of b, saturated. They undo vu8_zip_blocks(). */
VISUM_INLINE vs16 vs16_pack_blocks(vs32 a, vs32 b);
VISUM_INLINE vu8 vu8_pack_blocks(vs16 a, vs16 b);

/* The high halves of the products. */
VISUM_INLINE vu16 vu16_multiply_high(vu16 a, vu16 b);

/* a - b, or 0 where b is greater. */
VISUM_INLINE vu16 vu16_excess(vu16 a, vu16 b);

/* Bit i is set if lane i is negative. */
VISUM_INLINE uint32_t vs32_signs(vs32 v);

#ifdef VISUM_ISA_neon

VISUM_INLINE vs16 vs16_pack_blocks(vs32 a, vs32 b)
{
    return (vs16)vqmovn_high_s32(vqmovn_s32((int32x4_t)a), (int32x4_t)b);
}

VISUM_INLINE vu8 vu8_pack_blocks(vs16 a, vs16 b)
{
    return (vu8)vqmovun_high_s16(vqmovun_s16((int16x8_t)a), (int16x8_t)b);
}

VISUM_INLINE vu16 vu16_multiply_high(vu16 a, vu16 b)
{
    const uint32x4_t low = vmull_u16(vget_low_u16((uint16x8_t)a), vget_low_u16((uint16x8_t)b));
    return (vu16)vuzp2q_u16((uint16x8_t)low,
                            (uint16x8_t)vmull_high_u16((uint16x8_t)a, (uint16x8_t)b));
}

VISUM_INLINE vu16 vu16_excess(vu16 a, vu16 b)
{
    return (vu16)vqsubq_u16((uint16x8_t)a, (uint16x8_t)b);
}

VISUM_INLINE uint32_t vs32_signs(vs32 v)
{
    return vaddvq_u32((uint32x4_t)((v >> 31) & (vs32){1, 2, 4, 8}));
}

#else

VISUM_INLINE vs16 vs16_pack_blocks(vs32 a, vs32 b)
{
    return (vs16)VISUM_X86(packs_epi32)((x86_integers)a, (x86_integers)b);
}

VISUM_INLINE vu8 vu8_pack_blocks(vs16 a, vs16 b)
{
    return (vu8)VISUM_X86(packus_epi16)((x86_integers)a, (x86_integers)b);
}

VISUM_INLINE vu16 vu16_multiply_high(vu16 a, vu16 b)
{
    return (vu16)VISUM_X86(mulhi_epu16)((x86_integers)a, (x86_integers)b);
}

VISUM_INLINE vu16 vu16_excess(vu16 a, vu16 b)
{
    return (vu16)VISUM_X86(subs_epu16)((x86_integers)a, (x86_integers)b);
}

VISUM_INLINE uint32_t vs32_signs(vs32 v)
{
#ifdef VISUM_ISA_avx512
    return _mm512_movepi32_mask((__m512i)v);
#else
    return (uint32_t)VISUM_X86(movemask_ps)((vf32)v);
#endif
}

#endif

/* The first halves of all the blocks, and then their second halves. */
VISUM_INLINE vu8 order_packed(vu8 v)
{
#if defined(VISUM_ISA_avx512)
    return (vu8)_mm512_permutexvar_epi64((__m512i)(vs64){0, 2, 4, 6, 1, 3, 5, 7}, (__m512i)v);
#elif defined(VISUM_ISA_avx2)
    return (vu8)_mm256_permute4x64_epi64((__m256i)v, 0xd8);
#else
    return v;
#endif
}

/* All the lanes of a, then all those of b, saturated. */

VISUM_INLINE vu8 vu8_pack(vs16 a, vs16 b)
{
    return order_packed(vu8_pack_blocks(a, b));
}

VISUM_INLINE vs16 vs16_pack(vs32 a, vs32 b)
{
    return (vs16)order_packed((vu8)vs16_pack_blocks(a, b));
}

/* Lane i is the four bytes at base + offsets[i]. */
VISUM_INLINE vs32 vs32_gather_bytes(const uint8_t *base, vs32 offsets)
{
#if defined(VISUM_ISA_avx512)
    return (vs32)_mm512_i32gather_epi32((__m512i)offsets, base, 1);
#elif defined(VISUM_ISA_avx2)
    return (vs32)_mm256_i32gather_epi32((const int *)(const void *)base, (__m256i)offsets, 1);
#else
    int32_t words[LANES32];
    for (int i = 0; i < LANES32; i++)
        memcpy(&words[i], base + offsets[i], sizeof *words);
    return (vs32){words[0], words[1], words[2], words[3]};
#endif
}

/* Loading lanes from memory is far quicker than extracting them, which compilers would do. */
VISUM_INLINE void vs32_store_for_scalars(int32_t to[LANES32], vs32 v)
{
    vs32_store(to, v);
    __asm__("" : "+m"(*(int32_t(*)[LANES32])to));
}

/* Lane i of words[k] is word k of the 16 bytes at base + offsets[i]. It costs about as much as one
 * vs32_gather_bytes(). */
VISUM_INLINE void vs32_gather_blocks(vs32 words[4], const uint8_t *base, const int32_t *offsets)
{
    vu8 blocks[4], pairs[4];
    VISUM_UNROLL
    for (int k = 0; k < 4; k++) {
        int32_t some[BLOCKS];
        VISUM_UNROLL
        for (int b = 0; b < BLOCKS; b++)
            some[b] = offsets[4 * b + k];
        blocks[k] = vu8_gather_blocks(base, some);
    }
    VISUM_UNROLL
    for (int k = 0; k < 4; k++)
        pairs[k] = vu8_zip_blocks(blocks[k & 2], blocks[k | 1], 4, k % 2);
    VISUM_UNROLL
    for (int k = 0; k < 4; k++)
        words[k] = (vs32)vu8_zip_blocks(pairs[k / 2], pairs[2 + k / 2], 8, k % 2);
}

/* Lane i is lane index[i] of the lanes of a and then b. */
VISUM_INLINE vs32 vs32_pick(vs32 a, vs32 b, vs32 index)
{
#if defined(VISUM_ISA_avx512)
    return (vs32)_mm512_permutex2var_epi32((__m512i)a, (__m512i)index, (__m512i)b);
#elif defined(VISUM_ISA_avx2)
    return (vs32)_mm256_blendv_ps(_mm256_permutevar8x32_ps((__m256)a, (__m256i)index),
                                  _mm256_permutevar8x32_ps((__m256)b, (__m256i)index),
                                  (__m256)((vu32)index << 28));
#elif defined(VISUM_ISA_neon)
    return (vs32)vqtbl2q_u8((uint8x16x2_t){{(uint8x16_t)a, (uint8x16_t)b}},
                            (uint8x16_t)(index * 0x04040404 + 0x03020100));
#else
    int32_t both[2 * LANES32];
    vs32_store(both, a);
    vs32_store(both + LANES32, b);
    return vs32_gather(both, index);
#endif
}

/* Lane i is lane index[i]. */
VISUM_INLINE vs32 vs32_permute(vs32 v, vs32 index)
{
#if defined(VISUM_ISA_avx512)
    return (vs32)_mm512_permutexvar_epi32((__m512i)index, (__m512i)v);
#elif defined(VISUM_ISA_avx2)
    return (vs32)_mm256_permutevar8x32_epi32((__m256i)v, (__m256i)index);
#else
    return vs32_pick(v, v, index);
#endif
}

/* 0, 1, 2 and so on. */
VISUM_INLINE vs32 vs32_count(void)
{
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return vs32_load(numbers);
}

/* Lane i is the sum of lanes 0 to i, which must fit. */
VISUM_INLINE vs32 vs32_running_sum(vs32 v)
{
#if defined(VISUM_ISA_avx512)
    const __m512i zeros = _mm512_setzero_si512();
    v += (vs32)_mm512_alignr_epi32((__m512i)v, zeros, 15);
    v += (vs32)_mm512_alignr_epi32((__m512i)v, zeros, 14);
    v += (vs32)_mm512_alignr_epi32((__m512i)v, zeros, 12);
    return v + (vs32)_mm512_alignr_epi32((__m512i)v, zeros, 8);
#else
    v += (vs32)((vu64)v << 32);
    const vs32 seconds = (vs32)((vu64)v >> 32 | ((vu64)v & 0xffffffff00000000));
    v += (vs32)vu8_zip_blocks(vu8_splat(0), (vu8)seconds, 8, false);
    return BLOCKS == 1 ? v : v + (vs32_splat(v[3]) & (vs32_count() > 3));
#endif
}

/* The first half of the lanes, or the second. */
VISUM_INLINE vf64 vf64_from_s32(vs32 v, bool second)
{
#if defined(VISUM_ISA_avx512)
    return _mm512_cvtepi32_pd(second ? _mm512_extracti64x4_epi64((__m512i)v, 1)
                                     : _mm512_castsi512_si256((__m512i)v));
#elif defined(VISUM_ISA_avx2)
    return _mm256_cvtepi32_pd(second ? _mm256_extracti128_si256((__m256i)v, 1)
                                     : _mm256_castsi256_si128((__m256i)v));
#elif defined(VISUM_ISA_neon)
    return (vf64)vcvtq_f64_s64(
        vmovl_s32(second ? vget_high_s32((int32x4_t)v) : vget_low_s32((int32x4_t)v)));
#else
    return _mm_cvtepi32_pd(second ? _mm_unpackhi_epi64((__m128i)v, (__m128i)v) : (__m128i)v);
#endif
}

/* The lanes of a and then those of b, towards zero. The results must fit. */
VISUM_INLINE vs32 vs32_truncate_doubles(vf64 a, vf64 b)
{
#if defined(VISUM_ISA_avx512)
    return (vs32)_mm512_inserti64x4(_mm512_castsi256_si512(_mm512_cvttpd_epi32(a)),
                                    _mm512_cvttpd_epi32(b), 1);
#elif defined(VISUM_ISA_avx2)
    return (vs32)_mm256_set_m128i(_mm256_cvttpd_epi32(b), _mm256_cvttpd_epi32(a));
#elif defined(VISUM_ISA_neon)
    return (vs32)vmovn_high_s64(vmovn_s64(vcvtq_s64_f64((float64x2_t)a)),
                                vcvtq_s64_f64((float64x2_t)b));
#else
    return (vs32)_mm_unpacklo_epi64(_mm_cvttpd_epi32(a), _mm_cvttpd_epi32(b));
#endif
}

/* Stores no more than `room` bytes, which may be any number. */
VISUM_INLINE void vu8_store_within(uint8_t *to, vu8 v, int64_t room)
{
    if (room >= VECTOR_BYTES)
        vu8_store(to, v);
    else if (room > 0)
        vu8_store_part(to, v, room);
}

/* Of u8, u16 or s16. */
VISUM_INLINE vs32 vs32_load_samples(const uint8_t *from, visum_type type)
{
    if (type == VISUM_U8)
        return vs32_load_u8(from);
    const vs32 wide = vs32_load_u16((const uint16_t *)from);
    return type == VISUM_S16 ? (wide ^ 0x8000) - 0x8000 : wide;
}

VISUM_INLINE vf32 vf32_load_samples(const uint8_t *from, visum_type type)
{
    return type == VISUM_F32 ? vf32_load((const float *)from)
                             : vf32_from_s32(vs32_load_samples(from, type));
}

/* As visum_sample_bits(). */
VISUM_INLINE vs32 vs32_sample_bits(vf32 v, visum_type type)
{
    if (type == VISUM_F32)
        return (vs32)v;
    if (type != VISUM_S16)
        return vs32_narrow_unsigned(v, type == VISUM_U8 ? 255 : 65535);
    const vf32 clamped = vf32_min(vf32_max(v, vf32_splat(-32768)), vf32_splat(32767));
    return vs32_round(clamped) & (vf32_abs(v) >= 0) & 0xffff;
}

/* Stores the bits of no more than `room` samples, which may be any number. */
VISUM_INLINE void vs32_store_samples(uint8_t *to, visum_type type, vs32 bits, int64_t room)
{
    _Alignas(4) uint8_t spare[VECTOR_BYTES];
    uint8_t *place = room >= LANES32 ? to : spare;
    if (type == VISUM_U8)
        vs32_store_u8(place, bits);
    else if (type == VISUM_F32)
        vs32_store((int32_t *)place, bits);
    else
        vs32_store_u16((uint16_t *)place, bits);
    if (room > 0 && room < LANES32)
        memcpy(to, spare, (size_t)(room * visum_sample_size(type)));
}

VISUM_INLINE void vf32_store_samples(uint8_t *to, visum_type type, vf32 v, int64_t room)
{
    vs32_store_samples(to, type, vs32_sample_bits(v, type), room);
}

VISUM_INLINE void widen_samples_as(float *to, const uint8_t *from, int64_t count, visum_type type)
{
    int64_t i = 0;
    for (; i + LANES32 <= count; i += LANES32)
        vf32_store(to + i, vf32_load_samples(from + i * visum_sample_size(type), type));
    VISUM_NO_UNROLL
    for (; i < count; i++)
        to[i] = visum_read_sample(from, i, type);
}

VISUM_INLINE void narrow_samples_as(uint8_t *to, const float *from, int64_t count, visum_type type)
{
    for (int64_t i = 0; i < count; i += LANES32)
        vf32_store_samples(to + i * visum_sample_size(type), type, vf32_load(from + i), count - i);
}

static inline void widen_samples(float *to, const uint8_t *from, int64_t count, visum_type type)
{
    VISUM_WITH_SAMPLE_TYPE(type, widen_samples_as, to, from, count);
}

/* It reads whole vectors. */
static inline void narrow_samples(uint8_t *to, const float *from, int64_t count, visum_type type)
{
    VISUM_WITH_SAMPLE_TYPE(type, narrow_samples_as, to, from, count);
}

#endif
