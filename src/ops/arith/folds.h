/* Reductions: the parts of an image each give a partial result, and those are then combined. Shared
 * by C and CUDA. */
#ifndef VISUM_OPS_FOLDS_H
#define VISUM_OPS_FOLDS_H

#include "core/portable.h"

/* A fold for each channel of each result, a spare for each of those, and a count. */
enum { MAX_RESULT_FOLDS = 32, MAX_FOLDS = 2 * MAX_RESULT_FOLDS + 1, FINISH_THREADS = 1024 };

/* A sum that may overflow has a spare: the f64 sum of its values over this, which cannot. */
#define SPARE_UNIT 0x1p64

typedef enum fold_kind { FOLD_SUM, FOLD_MIN, FOLD_MAX } fold_kind;

typedef union number {
    int64_t whole;
    double real;
} number;

/* One channel of one reduction; or the count of a mask's pixels, or a spare, with no output. */
typedef struct fold {
    fold_kind kind;
    bool is_real, is_mean;
    int16_t spare; /* that fold's number, or 0 */
    int32_t node, output, channel;
} fold;

typedef struct finish_args {
    const number *partials; /* by image, fold and part */
    int64_t parts, pixels;
    int32_t fold_count, result_folds, count_fold; /* the last is -1 if there is no mask */
    struct {
        fold how;
        uint8_t *result;
        int64_t batch_stride;
    } folds[MAX_RESULT_FOLDS];
} finish_args;

/* Minimum and maximum skip NaN, so that is where they start. */
VISUM_INLINE number fold_start(fold_kind kind, bool is_real)
{
    number start;
    start.whole = kind == FOLD_SUM ? 0 : is_real || kind == FOLD_MIN ? INT64_MAX : INT64_MIN;
    return start;
}

VISUM_INLINE number fold_combine(fold_kind kind, bool is_real, number a, number b)
{
    if (kind == FOLD_SUM && is_real)
        a.real += b.real;
    else if (kind == FOLD_SUM)
        a.whole = (int64_t)((uint64_t)a.whole + (uint64_t)b.whole);
    else if (is_real ? a.real != a.real || (kind == FOLD_MIN ? b.real < a.real : b.real > a.real)
             : kind == FOLD_MIN ? b.whole < a.whole
                                : b.whole > a.whole)
        a = b;
    return a;
}

/* Every `step`th partial result, from `first` on. */
VISUM_INLINE number fold_parts(const finish_args *args, int64_t image, int32_t index,
                               fold_kind kind, bool is_real, int64_t first, int64_t step)
{
    const number *partials = args->partials + (image * args->fold_count + index) * args->parts;
    number total = fold_start(kind, is_real);
    for (int64_t part = first; part < args->parts; part += step)
        total = fold_combine(kind, is_real, total, partials[part]);
    return total;
}

/* A sum of integers wraps around, and its spare tells how often. */
VISUM_INLINE number fold_result(fold how, number total, double spare, int64_t count)
{
    const double divisor = how.is_mean ? (double)count : 1;
    const double wraps =
        how.spare && !how.is_real ? visum_rint(spare - (double)total.whole / SPARE_UNIT) : 0;
    if (!count)
        total.whole = 0;
    else if (how.spare && how.is_real && !visum_is_finite(total.real))
        total.real = visum_scale_saturating(spare / divisor, SPARE_UNIT);
    else if (how.is_mean)
        total.real =
            (how.is_real ? total.real : wraps * SPARE_UNIT + (double)total.whole) / divisor;
    else if (wraps != 0)
        total.whole = wraps < 0 ? INT64_MIN : INT64_MAX;
    return total;
}

VISUM_INLINE void fold_store(const finish_args *args, int64_t image, int32_t index, number result)
{
    *(int64_t *)(args->folds[index].result + image * args->folds[index].batch_stride) =
        result.whole;
}

#endif
