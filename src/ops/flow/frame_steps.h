/* The steps that all the methods share: into planes, between levels, and out again. */
#ifndef VISUM_OPS_FLOW_FRAME_STEPS_H
#define VISUM_OPS_FLOW_FRAME_STEPS_H

#include "ops/flow/lanes.h"

/* Gray levels and flows are cut to this, so that no product of a few overflows. */
#define FLOW_FAR 65536.0F

/* A plane for each channel. */
typedef struct import_args {
    step_grid grid;
    visum_view src;
    visum_type type;
    int32_t channels;
    float factor;
    plane_id to;
} import_args;

enum { BYTE_ROWS = 4 };

VISUM_INLINE void import_step(const import_args *args, site at)
{
    VISUM_NO_UNROLL
    for (int32_t c = 0; c < args->channels; c++)
        write_own(
            at, args->to, c,
            tame_real(read_samples(at, &args->src, c, args->channels, args->type) * args->factor,
                      FLOW_FAR));
}

/* From planes of another shape, whose outer edges are those of the grid. */
typedef struct resample_args {
    step_grid grid;
    plane_shape source;
    float ratios[2];  /* of its sides to the grid's */
    float factors[2]; /* for the u and the v of a flow */
    float blur;       /* the outer weights of three taps that smooth a frame first */
    int32_t count;
    plane_id from[2], to[2];
    visum_view dst; /* for the last step */
} resample_args;

VISUM_INLINE position_taps find_source(const resample_args *args, site at, int32_t taps)
{
    return find_taps(&args->source, (lane_x(at) + 0.5F) * args->ratios[0] - 0.5F,
                     splat(((float)at.y + 0.5F) * args->ratios[1] - 0.5F), taps);
}

/* Linear interpolation of the smoothed row. Returns their sum, which at an edge is less than 1. */
VISUM_INLINE reals weigh_smoothed(reals weights[4], reals t, float blur)
{
    reals tents[6];
    VISUM_UNROLL
    for (int i = 0; i < 6; i++)
        tents[i] = most(1 - absolute(t - (float)(i - 2)), splat(0));
    VISUM_UNROLL
    for (int i = 0; i < 4; i++)
        weights[i] = tents[i + 1] * (1 - 2 * blur) + (tents[i] + tents[i + 2]) * blur;
    return weights[0] + weights[1] + (weights[2] + weights[3]);
}

VISUM_INLINE void shrink_step(const resample_args *args, site at)
{
    const position_taps taps = find_source(args, at, 4);
    reals across[4], down[4];
    const reals scale =
        1 / (weigh_smoothed(across, taps.x, args->blur) * weigh_smoothed(down, taps.y, args->blur));
    VISUM_UNROLL
    for (int i = 0; i < 2; i++)
        if (i < args->count)
            write_own(
                at, args->to[i], 0,
                sum_taps(at.block + args->from[i], args->source.pitch, taps.offset, across, down) *
                    scale);
}

VISUM_INLINE motion sample_flow(const resample_args *args, site at)
{
    const position_taps taps = find_source(args, at, 2);
    const reals u = sample_linear(at.block + args->from[0], args->source.pitch, taps),
                v = sample_linear(at.block + args->from[1], args->source.pitch, taps);
    /* Adding 0 leaves no negative zero, on which devices may differ. */
    const motion found = {tame_real(u * args->factors[0], FLOW_FAR) + 0,
                          tame_real(v * args->factors[1], FLOW_FAR) + 0};
    return found;
}

VISUM_INLINE void rescale_step(const resample_args *args, site at)
{
    write_motion(at, args->to[0], sample_flow(args, at));
}

VISUM_INLINE void export_step(const resample_args *args, site at)
{
    const motion flow = sample_flow(args, at);
    const reals samples[4] = {flow.u, flow.v};
    write_pixels(at, &args->dst, samples, 2, VISUM_F32);
}

/* From one group of planes to another. */
typedef struct filter_args {
    step_grid grid;
    plane_id from, to;
    int32_t count;
} filter_args;

VISUM_INLINE void clear_step(const filter_args *args, site at)
{
    for (int32_t i = 0; i < args->count; i++)
        write_own(at, args->to, i, splat(0));
}

/* Scharr's, along x and y, in levels per pixel. */
VISUM_INLINE void gradient_step(const filter_args *args, site at)
{
    reals near[3][3];
    VISUM_UNROLL
    for (int i = 0; i < 9; i++)
        near[i / 3][i % 3] = read_near(at, args->from, 0, i % 3 - 1, i / 3 - 1);
    const reals falling = near[2][2] - near[0][0], rising = near[0][2] - near[2][0];
    write_own(at, args->to, 0, (falling + rising) * 0.09375F + (near[1][2] - near[1][0]) * 0.3125F);
    write_own(at, args->to, 1, (falling - rising) * 0.09375F + (near[2][1] - near[0][1]) * 0.3125F);
}

VISUM_INLINE reals median_of_five(const reals x[5])
{
    /* Neither the least nor the greatest of four can be it. */
    const reals low = most(least(x[0], x[1]), least(x[2], x[3])),
                high = least(most(x[0], x[1]), most(x[2], x[3]));
    return most(least(low, high), least(most(low, high), x[4]));
}

/* Of a flow: the median of five rows' medians. */
VISUM_INLINE void median_step(const filter_args *args, site at)
{
    VISUM_NO_UNROLL
    for (int plane = 0; plane < 2; plane++) {
        reals rows[5], row[5];
        VISUM_UNROLL
        for (int j = 0; j < 5; j++) {
            VISUM_UNROLL
            for (int i = 0; i < 5; i++)
                row[i] = read_near(at, args->from, plane, i - 2, j - 2);
            rows[j] = median_of_five(row);
        }
        write_own(at, args->to, plane, median_of_five(rows));
    }
}

/* Two frames and a flow between them. */
typedef struct compare_args {
    step_grid grid;
    plane_id a, b, flow, to;
} compare_args;

/* The second frame where the flow leads, and then 1 if that is in it, or else 0. */
VISUM_INLINE void pull_step(const compare_args *args, site at)
{
    const motion flow = read_motion(at, args->flow);
    const reals x = lane_x(at) + flow.u, y = (float)at.y + flow.v;
    write_own(at, args->to, 0,
              sample_cubic(at.block + args->b, at.shape.pitch, find_taps(&at.shape, x, y, 4)));
    write_own(at, args->to, 1, choose(lies_within(&at.shape, x, y), splat(1), splat(0)));
}

/* By five points. */
VISUM_INLINE reals slope(site at, plane_id plane, int32_t dx, int32_t dy)
{
    return (read_near(at, plane, 0, dx, dy) - read_near(at, plane, 0, -dx, -dy)) * (8.0F / 12) -
           (read_near(at, plane, 0, 2 * dx, 2 * dy) - read_near(at, plane, 0, -2 * dx, -2 * dy)) *
               (1.0F / 12);
}

#endif
