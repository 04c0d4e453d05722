/* Reductions: the parts of an image each give a partial result, and those are then combined. Shared
 * by C and CUDA. */
#ifndef VISUM_OPS_FOLDS_H
#define VISUM_OPS_FOLDS_H

#include "core/portable.h"

enum { MAX_FOLDS = 33, FINISH_THREADS = 1024 };

typedef enum fold_kind { FOLD_SUM, FOLD_MIN, FOLD_MAX } fold_kind;

typedef union number {
    int64_t whole;
    double real;
} number;

/* One channel of one reduction. */
typedef struct fold {
    fold_kind kind;
    bool is_real, is_mean;
    int32_t node, output, channel; /* the count of a mask's pixels has no output: -1 */
} fold;

typedef struct finish_args {
    const number *partials; /* by image, fold and part */
    int64_t parts, pixels;
    int32_t fold_count, count_fold; /* the second is -1 if there is no mask */
    struct {
        fold how;
        uint8_t *result;
        int64_t batch_stride;
    } folds[MAX_FOLDS];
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
VISUM_INLINE number fold_parts(const finish_args *args, int64_t image, int32_t index, int64_t first,
                               int64_t step)
{
    const fold_kind kind = args->folds[index].how.kind;
    const bool is_real = args->folds[index].how.is_real;
    const number *partials = args->partials + (image * args->fold_count + index) * args->parts;
    number total = fold_start(kind, is_real);
    for (int64_t part = first; part < args->parts; part += step)
        total = fold_combine(kind, is_real, total, partials[part]);
    return total;
}

VISUM_INLINE void fold_store(const finish_args *args, int64_t image, int32_t index, number total,
                             int64_t count)
{
    if (!count)
        total.whole = 0;
    else if (args->folds[index].how.is_mean)
        total.real =
            (args->folds[index].how.is_real ? total.real : (double)total.whole) / (double)count;
    *(int64_t *)(args->folds[index].result + image * args->folds[index].batch_stride) = total.whole;
}

#endif
