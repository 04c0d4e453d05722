/* The CPU's work for demosaic. */
#ifndef VISUM_OPS_COLOR_DEMOSAIC_CPU_H
#define VISUM_OPS_COLOR_DEMOSAIC_CPU_H

#include "ops/color/color.h"
#include "ops/color/demosaic.h"
#include "ops/filter/filter.h"

static inline bool demosaics_bytes(const demosaic_args *args)
{
    return args->frame.type == VISUM_U8 && !args->sharpens;
}

/* Tiles are staged as those bytes, or as floats, with a window of 5x5. */
typedef struct demosaic_work {
    cpu_tiles tiles;
    const demosaic_args *args;
} demosaic_work;

VISUM_SIMD_DECLARE_JOB(visum_demosaic_tile)

#endif
