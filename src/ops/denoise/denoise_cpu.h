/* The CPU's stages of denoise. */
#ifndef VISUM_OPS_DENOISE_DENOISE_CPU_H
#define VISUM_OPS_DENOISE_DENOISE_CPU_H

#include "ops/denoise/denoise.h"
#include "simd/dispatch.h"

enum {
    CPU_GUIDE_WIDTH = 128 - 2 * GUIDE_HALO_X,
    CPU_GUIDE_HEIGHT = 20,
    CPU_WIENER_HEIGHT = 128,
    CPU_FINISH_ROWS = 16
};

void visum_denoise_reference(const denoise_args *args);

/* Jobs on a denoise_args: a tile, a tile, and a band of rows counted through the batch. */
VISUM_SIMD_DECLARE_JOB(visum_denoise_guide)
VISUM_SIMD_DECLARE_JOB(visum_denoise_wiener)
VISUM_SIMD_DECLARE_JOB(visum_denoise_finish)

#endif
