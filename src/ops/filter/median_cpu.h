/* The CPU's work for the median. The context of its job is a cpu_tiles. */
#ifndef VISUM_OPS_FILTER_MEDIAN_CPU_H
#define VISUM_OPS_FILTER_MEDIAN_CPU_H

#include "ops/filter/filter.h"

/* For u8 in larger windows, each staged column has a histogram of the high halves of its values,
 * and for each of those one of the low halves. Those are the worker's spare bytes. */
enum { COLUMN_COUNT_BYTES = 17 * 16 * 2 };

static inline bool median_counts(const window_frame *frame)
{
    return frame->type == VISUM_U8 && frame->width > 5;
}

VISUM_SIMD_DECLARE_JOB(visum_median_tile)

#endif
