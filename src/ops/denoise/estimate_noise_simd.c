/* The survey, with a block in each lane. */
#include "simd/simd.h"

#include "ops/denoise/estimate_noise.h"

void VISUM_SIMD(visum_noise_survey)(const void *context, int64_t index, int worker)
{
    (void)worker;
    const noise_args args = *(const noise_args *)context;
    const int64_t start = index * NOISE_BLOCKS_PER_JOB;
    const int64_t end = visum_min(start + NOISE_BLOCKS_PER_JOB, args.count * args.src.view.batch);
    lanes samples[3 * 64] = {0};
    for (int64_t first = start; first < end; first += LANES32) {
        const int count = (int)visum_min(LANES32, end - first);
        for (int lane = 0; lane < count; lane++)
            load_block(&args, first + lane, (float *)samples + lane, LANES32);
        const block_survey survey = survey_block(samples, args.src.planes);
        for (int lane = 0; lane < count; lane++)
            args.blocks[first + lane] = summarise_block(&survey, lane);
    }
}
