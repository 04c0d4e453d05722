/* Filters with any kernel. */
#ifndef VISUM_OPS_FILTER_FILTER2D_H
#define VISUM_OPS_FILTER_FILTER2D_H

#include "ops/filter/filter.h"

/* The sum runs down each column in turn, and leaves out the taps that are 0. */
typedef struct kernel_filter {
    window_frame frame;
    const double *taps; /* row after row */
    float scale, delta;
} kernel_filter;

/* On whatever the call runs on. */
void visum_run_kernel_filter(visum_call *call, const kernel_filter *filter);

/* For the CPU. */

typedef struct placed_tap {
    int64_t offset; /* in a staged tile */
    float weight;
} placed_tap;

typedef struct kernel_work {
    cpu_tiles tiles;
    const placed_tap *taps;
    int64_t count;
    float scale, delta;
    bool in_shorts; /* u8 with sums that are whole and fit s16; others are staged as floats */
} kernel_work;

VISUM_SIMD_DECLARE_JOB(visum_filter2d_tile)

#endif
