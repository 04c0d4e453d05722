/* The host side of the noise estimate, which denoise shares. */
#ifndef VISUM_OPS_DENOISE_ESTIMATE_NOISE_H
#define VISUM_OPS_DENOISE_ESTIMATE_NOISE_H

#include "ops/denoise/noise.h"
#include "simd/dispatch.h"

enum { NOISE_BLOCKS_PER_JOB = 256 };

static inline noise_photo noise_photo_of(const visum_image *image)
{
    return (noise_photo){visum_view_of(image), image->type, (int32_t)image->channels,
                         image->channels < 3 ? 1 : 3};
}

/* Surveys the blocks, and concludes for every photo. */
void visum_measure_noise_reference(visum_call *call, const noise_args *args);

/* The first takes the scratch, and the second gives each photo its level there. */
noise_args visum_plan_noise(visum_call *call, const visum_image *src);
void visum_measure_noise(visum_call *call, const noise_args *args);

/* Surveys NOISE_BLOCKS_PER_JOB blocks of a noise_args, counted through the whole batch. */
VISUM_SIMD_DECLARE_JOB(visum_noise_survey)

#endif
