/* Sums and sums of squares down a column of vectors, lane by lane. For *_simd.c files. */
#ifndef VISUM_OPS_STATS_MOMENT_COLUMNS_H
#define VISUM_OPS_STATS_MOMENT_COLUMNS_H

#include "ops/stats/moments.h"
#include "simd/memory.h"

enum { COLUMN_MAX_STEPS = 256 }; /* in one call: as many bytes as a 16-bit lane can sum */

/* Lane i of vector k stands for element k + i * (how many vectors are in use). */
typedef struct byte_column {
    vu32 sums[4], squares[4];
} byte_column;

typedef struct word_column {
    vu64 sums[4], squares[4], squares_high[2];
} word_column;

/* The first half of the elements, and the second. */
typedef struct real_column {
    vf64 pivots[2], sums[2], squares[2], largest[2];
} real_column;

typedef union column {
    byte_column bytes;
    word_column words;
    real_column reals;
} column;

/* `steps` vectors, one period apart. */
typedef struct column_data {
    const uint8_t *first;
    int64_t stride, steps;
    uintptr_t prefetch;    /* what is reached in order, a vector in each step; */
    int64_t prefetch_step; /* or with this, the very place to ask for, and how far it moves */
} column_data;

VISUM_INLINE const uint8_t *step_data(column_data data, int64_t step, int64_t bytes)
{
    if (data.prefetch_step)
        prefetch_bytes(data.prefetch, step * data.prefetch_step, bytes);
    else
        prefetch_in_order(data.prefetch, step * bytes, bytes);
    return data.first + step * data.stride;
}

/* Adds the two halves of each lane to `low` and `high`, given the lanes' sums modulo 2^32 and the
 * sums of their upper halves. */
VISUM_INLINE void add_halves(vu32 *low, vu32 *high, vu32 wholes, vu32 uppers)
{
    *low += wholes - (uppers << 16);
    *high += uppers;
}

static inline void add_bytes(byte_column *to, column_data data, uint32_t sign_bits)
{
    vu16 sums[2] = {{0}, {0}};
    vu32 wholes[2] = {{0}, {0}}, uppers[2] = {{0}, {0}};
    for (int64_t step = 0; step < data.steps; step++) {
        const vu16 pairs =
            (vu16)vu8_load(step_data(data, step, VECTOR_BYTES)) ^ (uint16_t)sign_bits;
        VISUM_UNROLL
        for (int k = 0; k < 2; k++) {
            const vu16 values = k ? pairs >> 8 : pairs & 0xff;
            const vu32 squares = (vu32)(values * values);
            sums[k] += values;
            wholes[k] += squares;
            uppers[k] += squares >> 16;
        }
    }
    VISUM_UNROLL
    for (int k = 0; k < 2; k++) {
        add_halves(&to->sums[k], &to->sums[k + 2], (vu32)sums[k], (vu32)sums[k] >> 16);
        add_halves(&to->squares[k], &to->squares[k + 2], wholes[k], uppers[k]);
    }
}

/* With one channel, neighbouring lanes may be mixed. */
static inline void add_gray_bytes(byte_column *to, column_data data, uint32_t sign_bits)
{
    vu64 sums = {0};
    vs32 squares = {0};
    for (int64_t step = 0; step < data.steps; step++) {
        const vu16 pairs =
            (vu16)vu8_load(step_data(data, step, VECTOR_BYTES)) ^ (uint16_t)sign_bits;
        const vs16 even = (vs16)(pairs & 0xff), odd = (vs16)(pairs >> 8);
        sums += vu64_sum_bytes((vu8)pairs);
        squares += vs32_dot2(even, even) + vs32_dot2(odd, odd);
    }
    to->sums[0] += (vu32)sums;
    to->squares[0] += (vu32)squares;
}

static inline void add_u16(word_column *to, column_data data, uint32_t sign_bits)
{
    vu32 sums[2] = {{0}, {0}};
    vu64 squares[4] = {{0}, {0}, {0}, {0}};
    for (int64_t step = 0; step < data.steps; step++) {
        const vu32 pairs = (vu32)vu8_load(step_data(data, step, VECTOR_BYTES)) ^ sign_bits;
        VISUM_UNROLL
        for (int k = 0; k < 2; k++) {
            const vu32 values = k ? pairs >> 16 : pairs & 0xffff, odd = (vu32)((vu64)values >> 32);
            sums[k] += values;
            squares[k] += vu64_multiply_even(values, values);
            squares[k + 2] += vu64_multiply_even(odd, odd);
        }
    }
    VISUM_UNROLL
    for (int k = 0; k < 4; k++) {
        to->sums[k] += k < 2 ? (vu64)sums[k] & UINT32_MAX : (vu64)sums[k - 2] >> 32;
        to->squares[k] += squares[k];
    }
}

static inline void add_u32(word_column *to, column_data data, uint32_t sign_bits)
{
    word_column sums = *to;
    for (int64_t step = 0; step < data.steps; step++) {
        const vu64 pairs = (vu64)((vu32)vu8_load(step_data(data, step, VECTOR_BYTES)) ^ sign_bits);
        VISUM_UNROLL
        for (int k = 0; k < 2; k++) {
            const vu64 values = k ? pairs >> 32 : pairs & UINT32_MAX;
            const vu64 squares = vu64_multiply_even((vu32)values, (vu32)values);
            sums.sums[k] += values;
            sums.squares[k] += squares & UINT32_MAX;
            sums.squares_high[k] += squares >> 32;
        }
    }
    *to = sums;
}

/* As visum_float_from_f16(). */
VISUM_INLINE vf32 floats_from_f16(vu32 halves)
{
    const vu32 bits = (halves & 0x8000) << 16 | (halves & 0x7fff) << 13;
    return vf32_select((vs32)((halves & 0x7c00) == 0x7c00), (vf32)(bits | 0x7f800000),
                       (vf32)bits * 0x1p112F);
}

/* Half k of LANES32 elements. */
VISUM_INLINE vf64 load_reals(const uint8_t *from, int64_t k, visum_type type)
{
    if (type == VISUM_F32)
        return vf64_load_f32((const float *)from + k * LANES64);
    if (visum_element_size(type) == 8) {
        const vu8 bits = vu8_load(from + k * VECTOR_BYTES);
        return type == VISUM_F64   ? (vf64)bits
               : type == VISUM_U64 ? __builtin_convertvector((vu64)bits, vf64)
                                   : __builtin_convertvector((vs64)bits, vf64);
    }
    const vu32 halves = (vu32)vs32_load_u16((const uint16_t *)from);
    float floats[LANES32];
    vf32_store(floats, type == VISUM_F16 ? floats_from_f16(halves) : (vf32)(halves << 16));
    return vf64_load_f32(floats + k * LANES64);
}

VISUM_INLINE vf64 larger_magnitude(vf64 largest, vf64 values)
{
    const vs64 magnitudes = (vs64)values & INT64_MAX, larger = (vs64)((vf64)magnitudes > largest);
    return (vf64)((larger & magnitudes) | (~larger & (vs64)largest));
}

VISUM_INLINE void add_reals(real_column *to, column_data data, visum_type type)
{
    vf64 sums[2] = {{0}, {0}}, squares[2] = {{0}, {0}},
         largest[2] = {to->largest[0], to->largest[1]};
    for (int64_t step = 0; step < data.steps; step++) {
        const uint8_t *from = step_data(data, step, (int64_t)LANES32 * visum_element_size(type));
        VISUM_UNROLL
        for (int k = 0; k < 2; k++) {
            const vf64 values = load_reals(from, k, type), differences = values - to->pivots[k];
            sums[k] += differences;
            squares[k] += differences * differences;
            if (type == VISUM_F64)
                largest[k] = larger_magnitude(largest[k], values);
        }
    }
    VISUM_UNROLL
    for (int k = 0; k < 2; k++) {
        to->sums[k] += sums[k];
        to->squares[k] += squares[k];
        to->largest[k] = largest[k];
    }
}

static inline void add_column(column *to, column_data data, visum_type type, int64_t channels)
{
    const uint32_t sign_bits = sign_bits_of(type);
    switch (type) {
    case VISUM_U8:
    case VISUM_S8: (channels == 1 ? add_gray_bytes : add_bytes)(&to->bytes, data, sign_bits); break;
    case VISUM_U16:
    case VISUM_S16: add_u16(&to->words, data, sign_bits); break;
    case VISUM_U32:
    case VISUM_S32: add_u32(&to->words, data, sign_bits); break;
    case VISUM_F32: add_reals(&to->reals, data, VISUM_F32); break;
    case VISUM_F64: add_reals(&to->reals, data, VISUM_F64); break;
    case VISUM_F16: add_reals(&to->reals, data, VISUM_F16); break;
    case VISUM_BF16: add_reals(&to->reals, data, VISUM_BF16); break;
    case VISUM_U64: add_reals(&to->reals, data, VISUM_U64); break;
    default: add_reals(&to->reals, data, VISUM_S64); break;
    }
}

/* Element e of a column of integers. */
VISUM_INLINE exact_moments integer_lane(const column *from, int64_t e, int size)
{
    if (size == 1)
        return (exact_moments){from->bytes.sums[e % 4][e / 4], from->bytes.squares[e % 4][e / 4],
                               0};
    const word_column *words = &from->words;
    if (size == 2)
        return (exact_moments){words->sums[e % 4][e / 4], words->squares[e % 4][e / 4], 0};
    const visum_u128 high = words->squares_high[e % 2][e / 2];
    return (exact_moments){words->sums[e % 2][e / 2], words->squares[e % 2][e / 2] + (high << 32),
                           0};
}

#endif
