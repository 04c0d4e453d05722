/* Vectors of the width of the instruction set that this file is compiled for.
 *
 * Arithmetic, shifts and comparisons are the compilers' vector extensions. What those do badly,
 * above all a change of width, is a primitive here, and gives the same lanes on every instruction
 * set. No pointer need be aligned. A name opens with the type that the primitive makes or stores.
 */
#ifndef VISUM_SIMD_SIMD_H
#define VISUM_SIMD_SIMD_H

#include <string.h>

#include "core/portable.h"

#if defined(VISUM_ISA_avx512)
#define VISUM_SIMD(name) name##_avx512
#define VISUM_SIMD_PRIMITIVES "simd/avx512.h"
enum { VECTOR_BYTES = 64 };
#elif defined(VISUM_ISA_avx2)
#define VISUM_SIMD(name) name##_avx2
#define VISUM_SIMD_PRIMITIVES "simd/avx2.h"
enum { VECTOR_BYTES = 32 };
#elif defined(VISUM_ISA_baseline)
#define VISUM_SIMD(name) name##_baseline
#define VISUM_SIMD_PRIMITIVES "simd/sse2.h"
enum { VECTOR_BYTES = 16 };
#elif defined(VISUM_ISA_neon)
#define VISUM_SIMD(name) name##_neon
#define VISUM_SIMD_PRIMITIVES "simd/neon.h"
enum { VECTOR_BYTES = 16 };
#else
#error "simd.h is for *_simd.c files"
#endif

enum { LANES16 = VECTOR_BYTES / 2, LANES32 = VECTOR_BYTES / 4, LANES64 = VECTOR_BYTES / 8 };

/* For each type: vs32_load(), vs32_store() and vs32_splat(), and vs32_load_part() and
 * vs32_store_part(), which touch only the first `count` lanes' memory; the other lanes load as 0.
 */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define VISUM_VECTOR(vector, lane)                                                                 \
    typedef lane vector __attribute__((vector_size(VECTOR_BYTES)));                                \
    VISUM_INLINE vector vector##_load(const lane *from)                                            \
    {                                                                                              \
        vector v;                                                                                  \
        memcpy(&v, from, sizeof v);                                                                \
        return v;                                                                                  \
    }                                                                                              \
    VISUM_INLINE void vector##_store(lane *to, vector v)                                           \
    {                                                                                              \
        memcpy(to, &v, sizeof v);                                                                  \
    }                                                                                              \
    VISUM_INLINE vector vector##_load_part(const lane *from, int64_t count)                        \
    {                                                                                              \
        vector v = {0};                                                                            \
        memcpy(&v, from, (size_t)count * sizeof(lane));                                            \
        return v;                                                                                  \
    }                                                                                              \
    VISUM_INLINE void vector##_store_part(lane *to, vector v, int64_t count)                       \
    {                                                                                              \
        memcpy(to, &v, (size_t)count * sizeof(lane));                                              \
    }                                                                                              \
    VISUM_INLINE vector vector##_splat(lane value)                                                 \
    {                                                                                              \
        return value - (vector){0};                                                                \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

VISUM_VECTOR(vu8, uint8_t)
VISUM_VECTOR(vu16, uint16_t)
VISUM_VECTOR(vs16, int16_t)
VISUM_VECTOR(vu32, uint32_t)
VISUM_VECTOR(vs32, int32_t)
VISUM_VECTOR(vu64, uint64_t)
VISUM_VECTOR(vs64, int64_t)
VISUM_VECTOR(vf32, float)
VISUM_VECTOR(vf64, double)

/* Widening loads: they read one element for each lane of the result. */
VISUM_INLINE vs16 vs16_load_u8(const uint8_t *from);
VISUM_INLINE vs32 vs32_load_u8(const uint8_t *from);
VISUM_INLINE vs32 vs32_load_u16(const uint16_t *from);
VISUM_INLINE vf64 vf64_load_f32(const float *from);

/* Narrowing stores, which saturate. */
VISUM_INLINE void vs32_store_u8(uint8_t *to, vs32 v);
VISUM_INLINE void vs32_store_u16(uint16_t *to, vs32 v);

/* Lane i is table[index[i]]. */
VISUM_INLINE vs32 vs32_gather(const int32_t *table, vs32 index);

/* The even or the odd lanes of a, then those of b. */
VISUM_INLINE vs32 vs32_even(vs32 a, vs32 b);
VISUM_INLINE vs32 vs32_odd(vs32 a, vs32 b);

/* The lanes of a and b in turn: the first half of them, or the second. */
VISUM_INLINE vs32 vs32_zip_low(vs32 a, vs32 b);
VISUM_INLINE vs32 vs32_zip_high(vs32 a, vs32 b);

/* Lane i is a[2i] * b[2i] + a[2i + 1] * b[2i + 1]. */
VISUM_INLINE vs32 vs32_dot2(vs16 a, vs16 b);

/* Lane i is the whole product a[2i] * b[2i]. */
VISUM_INLINE vu64 vu64_multiply_even(vu32 a, vu32 b);

/* Lane i is the sum of bytes 8i to 8i + 7. */
VISUM_INLINE vu64 vu64_sum_bytes(vu8 v);

VISUM_INLINE vu8 vu8_min(vu8 a, vu8 b);
VISUM_INLINE vu8 vu8_max(vu8 a, vu8 b);
VISUM_INLINE vs16 vs16_min(vs16 a, vs16 b);
VISUM_INLINE vs16 vs16_max(vs16 a, vs16 b);
VISUM_INLINE vs32 vs32_min(vs32 a, vs32 b);
VISUM_INLINE vs32 vs32_max(vs32 a, vs32 b);
VISUM_INLINE vs32 vs32_abs(vs32 v);

/* a < b ? a : b, and a > b ? a : b; so b, if either is NaN. */
VISUM_INLINE vf32 vf32_min(vf32 a, vf32 b);
VISUM_INLINE vf32 vf32_max(vf32 a, vf32 b);

VISUM_INLINE vf32 vf32_sqrt(vf32 v);

/* a * b + c, rounded once. Baseline x86-64 must emulate it, slowly: see VECTOR_HAS_FMA. */
VISUM_INLINE vf32 vf32_fma(vf32 a, vf32 b, vf32 c);

/* To nearest, ties to even. The result must fit. */
VISUM_INLINE vs32 vs32_round(vf32 v);

#include VISUM_SIMD_PRIMITIVES

VISUM_INLINE vf32 vf32_from_s32(vs32 v)
{
    return __builtin_convertvector(v, vf32);
}

/* Towards zero. The result must fit. */
VISUM_INLINE vs32 vs32_truncate(vf32 v)
{
    return __builtin_convertvector(v, vs32);
}

/* `mask` is the result of a comparison. */
VISUM_INLINE vs32 vs32_select(vs32 mask, vs32 yes, vs32 no)
{
    return (mask & yes) | (~mask & no);
}

VISUM_INLINE vf32 vf32_select(vs32 mask, vf32 yes, vf32 no)
{
    return (vf32)vs32_select(mask, (vs32)yes, (vs32)no);
}

VISUM_INLINE vf32 vf32_abs(vf32 v)
{
    return (vf32)((vs32)v & INT32_MAX);
}

VISUM_INLINE vs32 vs32_clamp(vs32 v, int32_t low, int32_t high)
{
    return vs32_min(vs32_max(v, vs32_splat(low)), vs32_splat(high));
}

/* As visum_narrow_unsigned(). */
VISUM_INLINE vs32 vs32_narrow_unsigned(vf32 v, float max)
{
    return vs32_round(vf32_min(vf32_max(v, vf32_splat(0)), vf32_splat(max)));
}

#endif
