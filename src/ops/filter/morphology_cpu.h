/* The CPU's work for erosion and dilation. */
#ifndef VISUM_OPS_FILTER_MORPHOLOGY_CPU_H
#define VISUM_OPS_FILTER_MORPHOLOGY_CPU_H

#include "ops/filter/filter.h"

/* Some pixels of an element, one above the other. */
typedef struct element_run {
    int16_t length, top, x;
} element_run;

/* A row gets the least keys of `count` places. All are offsets from the window's corner in a staged
 * tile. The rows that are written lie above the window, and the last is the result. */
typedef struct extremes_step {
    int64_t target, count;
    const int64_t *places;
} extremes_step;

enum { STEP_ROWS = 2 };

typedef struct extremes_work {
    cpu_tiles tiles;
    uint32_t flip;
    extremes_step *steps;
    int64_t count; /* 0 for the whole window */
} extremes_work;

/* The element has so many `pixels`, in `count` runs that get sorted; or none, for the whole window.
 */
void visum_extremes_cpu(visum_call *call, const window_frame *frame, uint32_t flip,
                        element_run *runs, int64_t count, int64_t pixels);

VISUM_SIMD_DECLARE_JOB(visum_extremes_tile)

#endif
