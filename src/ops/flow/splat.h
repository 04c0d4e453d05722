/* Forward warping. All that lands on a pixel is added up in whole numbers, so that no order
 * matters. Shared by C and CUDA. */
#ifndef VISUM_OPS_FLOW_SPLAT_H
#define VISUM_OPS_FLOW_SPLAT_H

#include "ops/flow/lanes.h"

/* A pass takes three channels. A pixel's sums are of those, and last of its weights. */
enum { SPLAT_CHANNELS = 3, SPLAT_SUMS = 4, WHOLE_WEIGHT = 1 << 16 };

typedef struct splat_args {
    step_grid grid;                     /* with no planes */
    visum_view src, dst, flow, weights; /* the last may have no data */
    visum_type type;
    int32_t channels, first, count; /* of the images, and of this pass */
    int32_t is_sum;
    int32_t free_bits;      /* that a sum has for one weighted sample */
    const double *greatest; /* of each image's magnitudes, if they are f32 */
    float empty[SPLAT_CHANNELS];
    int64_t *sums;  /* a GPU has a plane for each, and the CPU a band for each thread */
    int32_t *spans; /* on the CPU: the least and the greatest top of each row's landings */
    int32_t band_rows;
} splat_args;

/* Four taps, from left to right and then down. */
typedef struct landing {
    wholes left, top, counts;      /* the last is a mask */
    reals weights[4];              /* whole numbers */
    reals samples[SPLAT_CHANNELS]; /* times sample_scale() */
} landing;

/* A power of 2. */
VISUM_INLINE float sample_scale(const splat_args *args, int32_t image)
{
    if (args->type != VISUM_F32)
        return 1;
    const int32_t exponent = (int32_t)(visum_float_bits((float)args->greatest[image]) >> 23) - 126;
    return visum_float_from_bits((uint32_t)(127 + visum_min32(args->free_bits - exponent, 100))
                                 << 23);
}

/* Without the weights and the samples. Positions are rounded to 1/256, and go to `fractions`. */
VISUM_INLINE landing aim(const splat_args *args, site at, motion *fractions)
{
    const motion flow = read_flow(at, &args->flow);
    const wholes is_near = (absolute(flow.u) < 40000) & (absolute(flow.v) < 40000);
    const wholes u = whole_of(round_real(choose(is_near, flow.u, splat(0)) * 256)),
                 v = whole_of(round_real(choose(is_near, flow.v, splat(0)) * 256));
    landing found;
    found.left = lane_indices() + at.x + (u >> 8);
    found.top = at.y + (v >> 8);
    found.counts = is_near & lanes_within(at) & (found.left >= -1) & (found.top >= -1) &
                   (found.left < at.shape.width) & (found.top < at.shape.height);
    fractions->u = real_of(u & 255);
    fractions->v = real_of(v & 255);
    return found;
}

/* A sample that is not finite counts as 0. */
VISUM_INLINE void load_cargo(landing *own, const splat_args *args, site at, motion fractions)
{
    const reals weight = args->weights.data
                             ? clamp_real(read_samples(at, &args->weights, 0, 1, VISUM_F32), 0, 1)
                             : splat(1);
    VISUM_UNROLL
    for (int i = 0; i < 4; i++)
        own->weights[i] = round_real((i % 2 ? fractions.u : 256 - fractions.u) *
                                     (i / 2 ? fractions.v : 256 - fractions.v) * weight);
    VISUM_UNROLL
    for (int c = 0; c < SPLAT_CHANNELS; c++) {
        const reals sample = c < args->count ? read_samples(at, &args->src, args->first + c,
                                                            args->channels, args->type)
                                             : splat(0);
        own->samples[c] = choose(absolute(sample) <= 0x1.fffffep127F,
                                 sample * sample_scale(args, at.pair), splat(0));
    }
}

/* `sums` are `stride` apart. */
VISUM_INLINE void finish_pixel(const splat_args *args, uint8_t *row, int32_t x, float scale,
                               const int64_t *sums, int64_t stride, visum_type type)
{
    const int64_t weight = sums[SPLAT_CHANNELS * stride];
    const float divisor = args->is_sum ? WHOLE_WEIGHT : (float)weight;
    VISUM_UNROLL
    for (int c = 0; c < SPLAT_CHANNELS; c++) {
        if (c >= args->count)
            continue; /* clang 19 does not unroll a loop that breaks */
        const float mean = (float)sums[c * stride] / divisor;
        visum_write_sample(row, (int64_t)x * args->channels + args->first + c, type,
                           !weight             ? args->empty[c]
                           : type == VISUM_F32 ? mean / scale
                                               : mean);
    }
}

#endif
