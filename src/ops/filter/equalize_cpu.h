/* The CPU's work for histogram equalisation. */
#ifndef VISUM_OPS_FILTER_EQUALIZE_CPU_H
#define VISUM_OPS_FILTER_EQUALIZE_CPU_H

#include "ops/filter/equalize.h"
#include "ops/filter/filter.h"

enum { BLEND_ROWS = 32 };

typedef struct blend_work {
    const equalize_args *args;
    /* For each column, and whole vectors of them: its two tiles, as where their tables start. */
    const int32_t *firsts, *seconds;
    const float *shares;
    uint32_t *packed; /* for u8, each worker's: the four entries that are blended, side by side */
} blend_work;

/* Its context is an equalize_args. */
VISUM_SIMD_DECLARE_JOB(visum_equalize_count)
VISUM_SIMD_DECLARE_JOB(visum_equalize_blend)

#endif
