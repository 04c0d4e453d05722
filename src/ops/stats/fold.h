/* Folds: the sums, counts, norms and extremes behind sum, count_nonzero, norm, min_max and reduce.
 * Shared by C and CUDA. */
#ifndef VISUM_OPS_STATS_FOLD_H
#define VISUM_OPS_STATS_FOLD_H

#include "ops/stats/chunk_plan.h"
#include "ops/stats/element_format.h"
#include "ops/stats/moments.h"

/* The first two have a result for each channel, and the others one for all. */
typedef int32_t fold_kind;
enum { FOLD_SUM, FOLD_EXTREMES, FOLD_NONZERO, FOLD_L1, FOLD_L2, FOLD_INF };

/* Other ways to store a sum, and extremes. */
typedef int32_t fold_output;
enum { OUTPUT_WHOLE, OUTPUT_MEAN, OUTPUT_MIN, OUTPUT_MAX };

typedef struct word_pair {
    uint64_t low, high;
} word_pair;

/* What some elements come to. All zeros is the empty set. `first` is one of these:
 * - a sum of integers, in 128 bits;
 * - a sum of floats and its range, as in real_moments;
 * - for FOLD_INF, the largest magnitude: an integer, or the bits of a double;
 * - the minimum, with the maximum in `second`. Each is a rank, which is the complement of its
 *   pixel's index, below a key. The minimum's key is complemented, so the larger pair always wins.
 */
typedef struct fold_state {
    word_pair first, second;
} fold_state;

/* Each image is folded in `parts` parts, by jobs or by blocks. */
typedef struct fold_task {
    visum_view src, other, mask; /* the last two may have no data */
    int64_t channels, parts;
    int64_t lines; /* if over 1, each of that many rows of every view counts as an image */
    element_format format;
    fold_kind kind;
    fold_output output;
    int64_t position_width; /* of `src` before its rows were joined */
    fold_state *partials;   /* by image, part and result, if there are several parts */
    visum_view out[4];
} fold_task;

VISUM_INLINE int64_t fold_results(const fold_task *task)
{
    return task->kind <= FOLD_EXTREMES ? task->channels : 1;
}

VISUM_INLINE bool folds_reals(const fold_task *task)
{
    return task->format.infinity && task->kind != FOLD_EXTREMES && task->kind != FOLD_NONZERO;
}

VISUM_INLINE uint8_t *fold_image(const visum_view *view, int64_t lines, int64_t image)
{
    return lines > 1 ? visum_row(view, image / lines, image % lines) : visum_row(view, image, 0);
}

VISUM_INLINE word_pair pair_from_u128(visum_u128 value)
{
    const word_pair pair = {(uint64_t)value, (uint64_t)(value >> 64)};
    return pair;
}

VISUM_INLINE visum_u128 u128_from_pair(word_pair pair)
{
    return (visum_u128)pair.high << 64 | pair.low;
}

VISUM_INLINE word_pair larger_pair(word_pair a, word_pair b)
{
    return b.high > a.high || (b.high == a.high && b.low > a.low) ? b : a;
}

/* Single elements. `other` is 0 if there is no such image. */

VISUM_INLINE fold_state state_of_keys(uint64_t least, uint64_t most, int64_t pixel,
                                      element_format format)
{
    const fold_state state = {{~(uint64_t)pixel, least ^ all_bits(format)},
                              {~(uint64_t)pixel, most}};
    return state;
}

VISUM_INLINE word_pair integer_term(uint64_t bits, uint64_t other, fold_kind kind,
                                    element_format format)
{
    if (kind == FOLD_NONZERO)
        return pair_from_u128((bits & value_bits(format)) != 0);
    const uint64_t a = bits ^ format.sign, b = other ^ format.sign;
    if (kind == FOLD_SUM)
        return pair_from_u128((visum_u128)a - format.sign);
    const uint64_t distance = a > b ? a - b : b - a;
    return pair_from_u128(kind == FOLD_L2 ? distance * distance : distance);
}

VISUM_INLINE word_pair real_term(double value, fold_kind kind)
{
    const int64_t range = kind == FOLD_INF ? 0 : range_of(value);
    const double scaled = kind == FOLD_INF ? value : value * scale_of(range);
    const uint64_t bits = visum_double_bits(kind == FOLD_L2 ? scaled * scaled : scaled);
    /* As integers, magnitudes keep their order, and a NaN is above them all. */
    const word_pair term = {kind == FOLD_SUM ? bits : bits & INT64_MAX, (uint64_t)range};
    return term;
}

/* Merging. */

VISUM_INLINE double sum_in_range(word_pair of, uint64_t range, fold_kind kind)
{
    double sum = visum_double_from_bits(of.low);
    VISUM_NO_UNROLL
    for (uint64_t step = of.high; step < range; step++)
        sum = sum * 0x1p-600 * (kind == FOLD_L2 ? 0x1p-600 : 1);
    return sum;
}

VISUM_INLINE word_pair merge_terms(word_pair a, word_pair b, fold_kind kind, bool real)
{
    if (kind == FOLD_INF || kind == FOLD_EXTREMES)
        return larger_pair(a, b);
    if (!real)
        return pair_from_u128(u128_from_pair(a) + u128_from_pair(b));
    const uint64_t range = a.high > b.high ? a.high : b.high;
    const word_pair sum = {
        visum_double_bits(sum_in_range(a, range, kind) + sum_in_range(b, range, kind)), range};
    return sum;
}

VISUM_INLINE void fold_merge(fold_state *to, fold_state other, fold_kind kind, bool real)
{
    to->first = merge_terms(to->first, other.first, kind, real);
    if (kind == FOLD_EXTREMES)
        to->second = larger_pair(to->second, other.second);
}

VISUM_INLINE void fold_add(fold_state *to, uint64_t bits, uint64_t other, int64_t pixel,
                           fold_kind kind, bool real, element_format format)
{
    if (kind == FOLD_EXTREMES) {
        const uint64_t key = key_of_element(bits, format);
        if (!is_nan_element(bits, format))
            fold_merge(to, state_of_keys(key, key, pixel, format), kind, false);
        return;
    }
    const word_pair term =
        real ? real_term(float_element(bits, format) - float_element(other, format), kind)
             : integer_term(bits, other, kind, format);
    to->first = merge_terms(to->first, term, kind, real);
}

/* Storing. */

VISUM_INLINE uint64_t saturate_sum(word_pair sum, visum_type type)
{
    if (type == VISUM_U64)
        return sum.high ? UINT64_MAX : sum.low;
    return sum.high == 0 - (sum.low >> 63) ? sum.low : INT64_MAX + (sum.high >> 63);
}

VISUM_INLINE double double_from_sum(word_pair sum)
{
    const visum_u128 value = u128_from_pair(sum);
    const double magnitude = double_from_u128(sum.high >> 63 ? 0 - value : value);
    return sum.high >> 63 ? -magnitude : magnitude;
}

/* The bits of a result of eight bytes. */
VISUM_INLINE uint64_t finish_total(const fold_task *task, word_pair total, fold_kind kind,
                                   bool real)
{
    const bool mean = kind == FOLD_SUM && task->output == OUTPUT_MEAN;
    if (real ? kind == FOLD_INF : kind == FOLD_NONZERO)
        return total.low;
    if (!real && kind == FOLD_SUM && !mean)
        return saturate_sum(total, task->format.type);
    double value = real ? visum_double_from_bits(total.low) : double_from_sum(total);
    if (kind == FOLD_L2)
        value = visum_sqrtd(value);
    if (mean)
        value /= (double)(task->src.width * task->src.height);
    return visum_double_bits(real ? unscale(value, (int64_t)total.high) : value);
}

VISUM_INLINE void store_total(const fold_task *task, int64_t image, int64_t channel,
                              word_pair total, fold_kind kind, bool real)
{
    ((uint64_t *)fold_image(&task->out[0], task->lines, image))[channel] =
        finish_total(task, total, kind, real);
}

/* The minimum, or if `is_max` the maximum. */
VISUM_INLINE void store_extreme(const fold_task *task, int64_t image, int64_t channel,
                                word_pair found, bool is_max, element_format format)
{
    const uint64_t bits =
        element_of_key(is_max ? found.high : found.high ^ all_bits(format), format);
    if (task->output != OUTPUT_WHOLE) {
        if (is_max == (task->output == OUTPUT_MAX))
            visum_store_bits(fold_image(&task->out[0], task->lines, image) + channel * format.size,
                             format.size, found.low ? bits : format.sign - 1);
        return;
    }
    double *values = (double *)(is_max ? visum_row(&task->out[1], image, 0)
                                       : visum_row(&task->out[0], image, 0));
    int64_t *position = (int64_t *)(is_max ? visum_row(&task->out[3], image, channel)
                                           : visum_row(&task->out[2], image, channel));
    const int64_t pixel = found.low ? (int64_t)~found.low : 0, y = pixel / task->position_width;
    values[channel] = found.low ? double_element(bits, format) : 0;
    position[0] = found.low ? pixel - y * task->position_width : -1;
    position[1] = found.low ? y : -1;
}

VISUM_INLINE void fold_store(const fold_task *task, int64_t image, int64_t channel,
                             fold_state state, fold_kind kind, bool real)
{
    if (kind != FOLD_EXTREMES) {
        store_total(task, image, channel, state.first, kind, real);
        return;
    }
    VISUM_NO_UNROLL
    for (int is_max = 0; is_max < 2; is_max++)
        store_extreme(task, image, channel, is_max ? state.second : state.first, is_max,
                      task->format);
}

/* The kernels for any image. A block takes a tile of the results, and a thread keeps to one; the
 * threads of one pixel make a team. */

enum { FOLD_GENERAL_THREADS = 256, FOLD_GENERAL_RESIDENT = 3, FOLD_GENERAL_LOADS = 4 };

typedef struct fold_general_args {
    fold_task task;
    int64_t step_x, step_y; /* from a thread's pixel to its next */
    uint32_t *arrivals;     /* zeros, by image and tile */
    int32_t tile_results, tiles, teams;
} fold_general_args;

/* The kernels for 8-bit and 16-bit integers and f32, which read chunks. */

enum { FOLD_PACKED_THREADS = 1024 }; /* on a multiprocessor, in one block or two */

typedef struct fold_packed_args {
    chunk_plan plan;
    uint64_t *exchange; /* zeros, `exchange_words` for each image */
    uint32_t exchange_words;
    uint32_t adds_atomically;    /* whether the totals suit visum_grid_sums() */
    uint32_t slot_weights[4][4]; /* for sums of bytes, by slot and word: 1 in the slot's bytes */
    fold_task task;
} fold_packed_args;

/* The kernels for the same types, and for a task one pixel wide, whose parts are strips. */

enum {
    STRIP_THREADS = 1024,
    STRIP_WORDS = 8,
    STRIP_LOADS = 9,
    STRIP_MAX_ROWS = 1 << 16 /* so that sums fit 32 bits */
};

typedef struct reduce_strips_args {
    int64_t margin; /* elements at each end of a row that are not read in whole words */
    fold_task task;
} reduce_strips_args;

#endif
