/* The CPU's work for the bilateral filter, on up to four channels. */
#ifndef VISUM_OPS_FILTER_BILATERAL_CPU_H
#define VISUM_OPS_FILTER_BILATERAL_CPU_H

#include "ops/filter/bilateral.h"
#include "ops/filter/filter.h"

/* A staged row has a run of floats for each channel in turn. */
typedef struct bilateral_work {
    cpu_tiles tiles;
    const bilateral_args *args;
} bilateral_work;

VISUM_SIMD_DECLARE_JOB(visum_bilateral_tile)

#endif
