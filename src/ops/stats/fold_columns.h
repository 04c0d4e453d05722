/* Folds down a column of vectors, lane by lane. For *_simd.c files. */
#ifndef VISUM_OPS_STATS_FOLD_COLUMNS_H
#define VISUM_OPS_STATS_FOLD_COLUMNS_H

#include "ops/stats/fold.h"
#include "ops/stats/pixel_stage.h"

typedef union fold_column {
    /* Of integers. Lane i of vector k stands for element k + i * (how many vectors are in use). */
    vu32 sums[4];
    vu64 wide_sums[2];
    /* The first half of the elements, and the second. */
    struct {
        vf64 sums[2];
        vs64 largest[2]; /* the bits of a magnitude */
    } reals;
    /* The least and the greatest: f32 as it is, and other types as keys that ordered() has made. */
    vu8 ends[2];
} fold_column;

typedef struct column_pair {
    column_data src;
    const uint8_t *other; /* the same vectors of another image, or NULL */
    const uint8_t *mask;  /* NULL unless masks_lanes() */
    uint64_t filler;      /* for the lanes that the mask leaves out */
} column_pair;

VISUM_INLINE vu8 splat_bits(uint64_t bits, int size)
{
    return (vu8)vu64_splat(bits * (UINT64_MAX / (UINT64_MAX >> (64 - 8 * size))));
}

VISUM_INLINE vu8 select_bytes(vu8 mask, vu8 yes, vu8 no)
{
    return (mask & yes) | (~mask & no);
}

VISUM_INLINE vu8 equal_lanes(vu8 a, vu8 b, int size)
{
    return size == 1   ? (vu8)(a == b)
           : size == 2 ? (vu8)((vu16)a == (vu16)b)
           : size == 4 ? (vu8)((vu32)a == (vu32)b)
                       : (vu8)((vu64)a == (vu64)b);
}

/* Bytes are compared as unsigned and wider lanes as signed, as every instruction set can. This is
 * the bit that turns a key into such a lane, and back. */
VISUM_INLINE uint64_t ordered(int size)
{
    return size == 1 ? 0 : (uint64_t)1 << (8 * size - 1);
}

/* Lane by lane, so that the compiler takes the instruction for it where there is one. */
VISUM_INLINE vs64 bound_s64(vs64 a, vs64 b, bool greater)
{
    for (int i = 0; i < LANES64; i++)
        a[i] = greater ? visum_max(a[i], b[i]) : visum_min(a[i], b[i]);
    return a;
}

VISUM_INLINE vu8 lesser_lanes(vu8 a, vu8 b, int size)
{
    return size == 1   ? vu8_min(a, b)
           : size == 2 ? (vu8)vs16_min((vs16)a, (vs16)b)
           : size == 4 ? (vu8)vs32_min((vs32)a, (vs32)b)
                       : (vu8)bound_s64((vs64)a, (vs64)b, false);
}

VISUM_INLINE vu8 greater_lanes(vu8 a, vu8 b, int size)
{
    return size == 1   ? vu8_max(a, b)
           : size == 2 ? (vu8)vs16_max((vs16)a, (vs16)b)
           : size == 4 ? (vu8)vs32_max((vs32)a, (vs32)b)
                       : (vu8)bound_s64((vs64)a, (vs64)b, true);
}

/* Extremes. */

/* Whether the columns apply a mask themselves, which spares the stage. */
VISUM_INLINE bool masks_lanes(const fold_task *task)
{
    const visum_type type = task->format.type;
    return task->kind == FOLD_EXTREMES && task->channels == 1 &&
           (type <= VISUM_S32 || type == VISUM_F32);
}

VISUM_INLINE vu8 load_counted(column_pair data, int64_t step, int size)
{
    const vu8 bits = vu8_load(step_data(data.src, step, VECTOR_BYTES));
    if (size == 8 || !data.mask)
        return bits;
    const uint8_t *mask = data.mask + step * (VECTOR_BYTES / size);
    prefetch_in_order((uintptr_t)mask, 0, 1);
    return select_bytes((vu8)dropped_lanes(mask, size), splat_bits(data.filler, size), bits);
}

VISUM_INLINE void bound_integers(fold_column *to, column_pair data, uint64_t sign, int size)
{
    const vu8 flips = splat_bits(sign ^ ordered(size), size);
    vu8 least = to->ends[0], most = to->ends[1];
    for (int64_t step = 0; step < data.src.steps; step++) {
        const vu8 keys = load_counted(data, step, size) ^ flips;
        least = lesser_lanes(keys, least, size);
        most = greater_lanes(keys, most, size);
    }
    to->ends[0] = least;
    to->ends[1] = most;
}

static inline void bound_f32(fold_column *to, column_pair data)
{
    vf32 least = (vf32)to->ends[0], most = (vf32)to->ends[1];
    for (int64_t step = 0; step < data.src.steps; step++) {
        const vf32 values = (vf32)load_counted(data, step, 4);
        least = vf32_min(values, least);
        most = vf32_max(values, most);
    }
    to->ends[0] = (vu8)least;
    to->ends[1] = (vu8)most;
}

VISUM_INLINE void bound_floats(fold_column *to, column_data data, uint64_t infinity, int size)
{
    const vu8 lowest = splat_bits(ordered(size), size), limit = splat_bits(infinity, size);
    vu8 least = to->ends[0], most = to->ends[1];
    for (int64_t step = 0; step < data.steps; step++) {
        const vu8 bits = vu8_load(step_data(data, step, VECTOR_BYTES)), magnitudes = bits & ~lowest;
        const vu8 signs = size == 2 ? (vu8)((vs16)bits >> 15) : (vu8)((vs64)bits >> 63);
        const vu8 keys = size == 2 ? (vu8)((vu16)(magnitudes ^ signs) - (vu16)signs)
                                   : (vu8)((vu64)(magnitudes ^ signs) - (vu64)signs);
        const vu8 nan = size == 2 ? (vu8)((vs16)magnitudes > (vs16)limit)
                                  : (vu8)((vs64)magnitudes > (vs64)limit);
        least = lesser_lanes(select_bytes(nan, ~lowest, keys), least, size);
        most = greater_lanes(select_bytes(nan, lowest, keys), most, size);
    }
    to->ends[0] = least;
    to->ends[1] = most;
}

static inline void bound_column(fold_column *to, column_pair data, element_format format)
{
    if (format.type == VISUM_F32)
        bound_f32(to, data);
    else if (format.infinity && format.size == 2)
        bound_floats(to, data.src, format.infinity, 2);
    else if (format.infinity)
        bound_floats(to, data.src, format.infinity, 8);
    else if (format.size == 1)
        bound_integers(to, data, format.sign, 1);
    else if (format.size == 2)
        bound_integers(to, data, format.sign, 2);
    else if (format.size == 4)
        bound_integers(to, data, format.sign, 4);
    else
        bound_integers(to, data, format.sign, 8);
}

/* Sums of integers, with their sign bits flipped. Whole pairs of elements are summed, and their
 * upper halves apart; the lower halves follow from those. */

/* Up to three neighbouring columns at once. Memory is then read in order, which some processors
 * fetch three times as fast. */
VISUM_INLINE void sum_byte_columns(fold_column *to, column_data data, uint64_t sign, int count)
{
    const vu8 flips = splat_bits(sign, 1);
    vu16 wholes[3] = {{0}}, uppers[3] = {{0}};
    for (int64_t step = 0; step < data.steps; step++) {
        const uint8_t *from = step_data(data, step, (int64_t)count * VECTOR_BYTES);
        VISUM_UNROLL
        for (int64_t i = 0; i < count; i++) {
            const vu16 pairs = (vu16)(vu8_load(from + i * VECTOR_BYTES) ^ flips);
            wholes[i] += pairs;
            uppers[i] += pairs >> 8;
        }
    }
    VISUM_UNROLL
    for (int i = 0; i < count; i++) {
        const vu32 even = (vu32)(wholes[i] - (uppers[i] << 8)), odd = (vu32)uppers[i];
        add_halves(&to[i].sums[0], &to[i].sums[2], even, even >> 16);
        add_halves(&to[i].sums[1], &to[i].sums[3], odd, odd >> 16);
    }
}

static inline void sum_bytes(fold_column *to, column_data data, uint64_t sign)
{
    sum_byte_columns(to, data, sign, 1);
}

static inline void sum_u16(fold_column *to, column_data data, uint64_t sign)
{
    const vu8 flips = splat_bits(sign, 2);
    vu32 wholes = {0}, uppers = {0};
    for (int64_t step = 0; step < data.steps; step++) {
        const vu32 pairs = (vu32)(vu8_load(step_data(data, step, VECTOR_BYTES)) ^ flips);
        wholes += pairs;
        uppers += pairs >> 16;
    }
    add_halves(&to->sums[0], &to->sums[1], wholes, uppers);
}

static inline void sum_u32(fold_column *to, column_data data, uint64_t sign)
{
    const vu8 flips = splat_bits(sign, 4);
    vu64 wholes = {0}, uppers = {0};
    for (int64_t step = 0; step < data.steps; step++) {
        const vu64 pairs = (vu64)(vu8_load(step_data(data, step, VECTOR_BYTES)) ^ flips);
        wholes += pairs;
        uppers += pairs >> 32;
    }
    to->wide_sums[0] += wholes - (uppers << 32);
    to->wide_sums[1] += uppers;
}

/* Counts and the norms of integers mix their lanes. A total is the lanes of wide_sums[0], and those
 * of wide_sums[1] times 2^32. */

/* Counts the bytes of the elements that are zero. */
VISUM_INLINE void count_zeros(fold_column *to, column_data data, uint64_t value_mask, int size)
{
    const vu8 values = splat_bits(value_mask, size);
    vu64 total = {0};
    for (int64_t step = 0; step < data.steps; step++) {
        const vu8 bits = vu8_load(step_data(data, step, VECTOR_BYTES));
        total += vu64_sum_bytes(equal_lanes(size == 1 ? bits : bits & values, (vu8){0}, size) & 1);
    }
    to->wide_sums[0] += total;
}

VISUM_INLINE void prefetch_other(column_pair data, int64_t step, int64_t bytes)
{
    prefetch_in_order((uintptr_t)data.other + (data.src.prefetch - (uintptr_t)data.src.first),
                      step * bytes, 1);
}

VISUM_INLINE vu8 distances_at(column_pair data, int64_t step, vu8 flips, int size)
{
    const vu8 a = vu8_load(step_data(data.src, step, VECTOR_BYTES)) ^ flips;
    vu8 b = flips;
    if (data.other) {
        prefetch_other(data, step, VECTOR_BYTES);
        b ^= vu8_load(data.other + step * data.src.stride);
    }
    const vu8 most = greater_lanes(a, b, size), least = lesser_lanes(a, b, size);
    return size == 1   ? most - least
           : size == 2 ? (vu8)((vu16)most - (vu16)least)
                       : (vu8)((vu32)most - (vu32)least);
}

VISUM_INLINE vu64 sum_u32_pairs(vu32 v)
{
    return ((vu64)v & UINT32_MAX) + ((vu64)v >> 32);
}

VISUM_INLINE void add_squares(vu64 *low, vu64 *high, vu32 values, int size)
{
    const vu32 odd = (vu32)((vu64)values >> 32);
    const vu64 a = vu64_multiply_even(values, values), b = vu64_multiply_even(odd, odd);
    *low += size == 2 ? a + b : (a & UINT32_MAX) + (b & UINT32_MAX);
    if (size == 4)
        *high += (a >> 32) + (b >> 32);
}

VISUM_INLINE void measure_integers(fold_column *to, column_pair data, uint64_t sign, fold_kind kind,
                                   int size)
{
    const vu8 flips = splat_bits(sign ^ ordered(size), size),
              order = splat_bits(ordered(size), size);
    vu64 low = {0}, high = {0};
    vu32 narrow = {0};
    vu8 most = to->ends[1] ^ order;
    for (int64_t step = 0; step < data.src.steps; step++) {
        const vu8 distances = distances_at(data, step, flips, size);
        const vs16 even = (vs16)((vu16)distances & 0xff), odd = (vs16)((vu16)distances >> 8);
        const vu32 words = (vu32)distances;
        if (kind == FOLD_INF) {
            most = greater_lanes(distances ^ order, most, size);
        } else if (kind == FOLD_L1 && size == 2) {
            narrow += (words & 0xffff) + (words >> 16);
        } else if (kind == FOLD_L1) {
            low += size == 1 ? vu64_sum_bytes(distances) : sum_u32_pairs(words);
        } else if (size == 1) {
            narrow += (vu32)(vs32_dot2(even, even) + vs32_dot2(odd, odd));
        } else {
            add_squares(&low, &high, size == 2 ? words & 0xffff : words, size);
            if (size == 2)
                add_squares(&low, &high, words >> 16, size);
        }
    }
    if (kind == FOLD_INF) {
        to->ends[1] = most ^ order;
        return;
    }
    to->wide_sums[0] += low + sum_u32_pairs(narrow);
    to->wide_sums[1] += high;
}

VISUM_INLINE void fold_integers(fold_column *to, column_pair data, fold_kind kind,
                                element_format format, int size)
{
    if (kind == FOLD_NONZERO || size == 8)
        count_zeros(to, data.src, value_bits(format), size);
    else if (kind == FOLD_SUM)
        (size == 1 ? sum_bytes : size == 2 ? sum_u16 : sum_u32)(to, data.src, format.sign);
    else if (kind == FOLD_L1)
        measure_integers(to, data, format.sign, FOLD_L1, size);
    else if (kind == FOLD_L2)
        measure_integers(to, data, format.sign, FOLD_L2, size);
    else
        measure_integers(to, data, format.sign, FOLD_INF, size);
}

/* Sums and norms of floats. */

VISUM_INLINE void add_reals_of(fold_column *to, column_pair data, fold_kind kind, visum_type type,
                               int size)
{
    vf64 sums[2] = {{0}, {0}};
    vs64 largest[2] = {to->reals.largest[0], to->reals.largest[1]};
    for (int64_t step = 0; step < data.src.steps; step++) {
        const uint8_t *from = step_data(data.src, step, (int64_t)LANES32 * size);
        if (kind != FOLD_SUM && data.other)
            prefetch_other(data, step, (int64_t)LANES32 * size);
        VISUM_UNROLL
        for (int k = 0; k < 2; k++) {
            vf64 values = load_reals(from, k, type);
            if (kind != FOLD_SUM && data.other)
                values -= load_reals(data.other + step * data.src.stride, k, type);
            const vs64 magnitudes = (vs64)values & INT64_MAX;
            sums[k] += kind == FOLD_SUM  ? values
                       : kind == FOLD_L2 ? values * values
                                         : (vf64)magnitudes;
            if (kind == FOLD_INF || size == 8)
                largest[k] = (vs64)greater_lanes((vu8)magnitudes, (vu8)largest[k], 8);
        }
    }
    VISUM_UNROLL
    for (int k = 0; k < 2; k++) {
        if (kind != FOLD_INF)
            to->reals.sums[k] += sums[k];
        to->reals.largest[k] = largest[k];
    }
}

/* With no difference to take, magnitudes need not be widened to be compared. */
static inline void bound_f32_magnitudes(fold_column *to, column_data data)
{
    vs32 most = {0};
    for (int64_t step = 0; step < data.steps; step++)
        most = vs32_max((vs32)vu8_load(step_data(data, step, VECTOR_BYTES)) & INT32_MAX, most);
    for (int k = 0; k < 2; k++) {
        const vf64 wide = load_reals((const uint8_t *)&most, k, VISUM_F32);
        to->reals.largest[k] = (vs64)greater_lanes((vu8)wide, (vu8)to->reals.largest[k], 8);
    }
}

VISUM_INLINE void fold_reals(fold_column *to, column_pair data, fold_kind kind, visum_type type,
                             int size)
{
    if (kind == FOLD_SUM)
        add_reals_of(to, data, FOLD_SUM, type, size);
    else if (kind == FOLD_L1)
        add_reals_of(to, data, FOLD_L1, type, size);
    else if (kind == FOLD_L2)
        add_reals_of(to, data, FOLD_L2, type, size);
    else if (size == 4 && !data.other)
        bound_f32_magnitudes(to, data.src);
    else
        add_reals_of(to, data, FOLD_INF, type, size);
}

/* It takes everything but sums of 64-bit integers. */
static inline void fold_down_column(fold_column *to, column_pair data, const fold_task *task)
{
    const element_format format = task->format;
    if (task->kind == FOLD_EXTREMES)
        bound_column(to, data, format);
    else if (folds_reals(task) && format.size == 2)
        fold_reals(to, data, task->kind, format.type == VISUM_F16 ? VISUM_F16 : VISUM_BF16, 2);
    else if (folds_reals(task) && format.size == 4)
        fold_reals(to, data, task->kind, VISUM_F32, 4);
    else if (folds_reals(task))
        fold_reals(to, data, task->kind, VISUM_F64, 8);
    else if (format.size == 1)
        fold_integers(to, data, task->kind, format, 1);
    else if (format.size == 2)
        fold_integers(to, data, task->kind, format, 2);
    else if (format.size == 4)
        fold_integers(to, data, task->kind, format, 4);
    else
        fold_integers(to, data, task->kind, format, 8);
}

#endif
