/* Otsu's search of a histogram. Shared by C and CUDA. */
#ifndef VISUM_OPS_STATS_OTSU_H
#define VISUM_OPS_STATS_OTSU_H

#include "core/element.h"

enum { OTSU_MAX_THREADS = 1024 };

typedef struct otsu_args {
    const uint64_t *counts; /* by image, channel and value */
    int64_t channels;
    int32_t bins, level_bytes;
    uint8_t *levels;
    int64_t batch_stride; /* of the levels */
} otsu_args;

/* Some pixels: how many, and the sum of their values. */
typedef struct otsu_class {
    uint64_t count, sum;
} otsu_class;

typedef struct otsu_split {
    double score; /* the variance between the classes, times the square of all the pixels' count */
    int32_t level;
} otsu_split;

/* What the warps of a block tell each other. */
typedef struct otsu_shared {
    uint64_t counts[32], sums[32];
    otsu_split best[32];
} otsu_shared;

VISUM_INLINE otsu_class otsu_gather(const uint64_t *counts, int32_t first, int32_t end)
{
    otsu_class found = {0, 0};
    for (int32_t level = first; level < end; level++) {
        found.count += counts[level];
        found.sum += counts[level] * (uint64_t)level;
    }
    return found;
}

/* The first of the best levels from `first` to before `end`; `below` has the pixels before those.
 * With no pixels on both sides of any, it is level 0. */
VISUM_INLINE otsu_split otsu_search(const uint64_t *counts, int32_t first, int32_t end,
                                    otsu_class below, otsu_class all)
{
    otsu_split best = {0, 0};
    for (int32_t level = first; level < end; level++) {
        below.count += counts[level];
        below.sum += counts[level] * (uint64_t)level;
        if (!counts[level] || below.count == all.count)
            continue;
        const double lower = (double)below.count, upper = (double)(all.count - below.count);
        const double gap = (double)(all.sum - below.sum) * lower - (double)below.sum * upper;
        const double score = gap * gap / (lower * upper);
        best.level = score > best.score ? level : best.level;
        best.score = score > best.score ? score : best.score;
    }
    return best;
}

/* `index` counts the channels of all the images. */
VISUM_INLINE void otsu_store(const otsu_args *args, int64_t index, int32_t level)
{
    uint8_t *levels = args->levels + index / args->channels * args->batch_stride;
    visum_store_bits(levels + index % args->channels * args->level_bytes, args->level_bytes,
                     (uint64_t)level);
}

#endif
