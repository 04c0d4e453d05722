/* The CPU's work for erosion and dilation. */
#ifndef VISUM_OPS_FILTER_MORPHOLOGY_CPU_H
#define VISUM_OPS_FILTER_MORPHOLOGY_CPU_H

#include "ops/filter/filter.h"

typedef struct extremes_work {
    cpu_tiles tiles;
    uint32_t flip;
    const int64_t *offsets; /* of the element's pixels in a staged tile */
    int64_t count;          /* 0 for the whole window */
} extremes_work;

VISUM_SIMD_DECLARE_JOB(visum_extremes_tile)

#endif
