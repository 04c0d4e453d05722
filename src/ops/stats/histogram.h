/* What the C and CUDA code of histogram share. */
#ifndef VISUM_OPS_STATS_HISTOGRAM_H
#define VISUM_OPS_STATS_HISTOGRAM_H

#include "ops/stats/chunk_plan.h"
#include "ops/stats/element_format.h"

typedef struct binning {
    double low, span;
    double last;         /* the greatest value that is counted */
    double inverse_span; /* 0 unless it is exact, which spares a division */
    int32_t bins;
    /* Unless `shift` is -1, the bin of a 16-bit integer is (its key - first_key) >> shift. */
    int32_t shift, first_key;
} binning;

/* -1 if the value is not counted. */
VISUM_INLINE int32_t bin_of(double value, const binning *rule)
{
    if (!(value >= rule->low && value <= rule->last))
        return -1;
    const double stretched = (value - rule->low) * rule->bins;
    return visum_min32((int32_t)(rule->inverse_span != 0 ? stretched * rule->inverse_span
                                                         : stretched / rule->span),
                       rule->bins - 1);
}

/* `bins` or more if the key is not counted. */
VISUM_INLINE uint32_t bin_of_key(uint32_t key, const binning *rule)
{
    return (uint32_t)(((int32_t)key - rule->first_key) >> rule->shift);
}

/* Each image is counted in `parts` parts, by jobs or by blocks. A cell is one bin of one channel.
 */
typedef struct histogram_task {
    visum_view src, mask, counts; /* the mask has no data if there is none */
    int64_t channels, parts;
    element_format format;
    binning rule;
} histogram_task;

VISUM_INLINE int64_t *counts_of(const histogram_task *task, int64_t image, int64_t channel)
{
    return (int64_t *)visum_row(&task->counts, image, channel);
}

/* A block counts in shared memory, where neighbouring lanes have their own copies of each cell, so
 * that they do not queue for one bank. Bytes are first counted by value, in such a table, and then
 * by cell, in a second with one copy. */

enum {
    HISTOGRAM_THREADS = 1024,
    HISTOGRAM_TABLE_WORDS = 8192,
    HISTOGRAM_BYTE_CELLS = 4096, /* the most in that second table */
    HISTOGRAM_MAX_PARTS = 4095,
    HISTOGRAM_PART_ELEMENTS = 1 << 30 /* about the most in a part, so that its counts fit 32 bits */
};

typedef struct histogram_args {
    chunk_plan plan;
    uint64_t *totals; /* zeros, by image and cell */
    uint32_t copies;  /* a power of two; 0 if the cells do not fit and are counted in `totals` */
    uint32_t table_words;                 /* in all of shared memory: a multiple of four */
    int64_t step_x, step_y, step_channel; /* without chunks: from a thread's element to its next */
    histogram_task task;
} histogram_args;

#endif
