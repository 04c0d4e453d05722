/* The stages of denoise, for its drivers. */
#ifndef VISUM_OPS_DENOISE_DENOISE_HOST_H
#define VISUM_OPS_DENOISE_DENOISE_HOST_H

#include <visum/denoise.h>

#include "ops/denoise/blend.h"
#include "ops/denoise/estimate_noise.h"
#include "simd/dispatch.h"

enum {
    CPU_GUIDE_WIDTH = 128 - 2 * GUIDE_HALO_X,
    CPU_GUIDE_HEIGHT = 20,
    CPU_WIENER_HEIGHT = 128,
    CPU_FINISH_ROWS = 16
};

#define SIGMA_OPTION(type)                                                                         \
    {                                                                                              \
        "sigma", "the standard deviation of the noise, in the image's own units",                  \
            VISUM_OPTION_REAL, offsetof(type, sigma), .initial = -1, .max = FLT_MAX, .position = 1 \
    }

/* Measures the photos, which a given sigma needs too for their range, and takes the scratch. */
denoise_args visum_plan_denoise(visum_call *call, const visum_image *src, const visum_image *dst,
                                const visum_denoise_options *options);
void visum_run_denoise(visum_call *call, const denoise_args *args);

void visum_denoise_reference(const denoise_args *args);

/* Jobs on a denoise_args: a tile, a tile, and a band of rows counted through the batch. */
VISUM_SIMD_DECLARE_JOB(visum_denoise_guide)
VISUM_SIMD_DECLARE_JOB(visum_denoise_wiener)
VISUM_SIMD_DECLARE_JOB(visum_denoise_finish)

/* A tile of a blend_args. */
VISUM_SIMD_DECLARE_JOB(visum_denoise_blend)

#endif
