/* Steps are written once, for `reals`: a vector of neighbouring pixels in a *_simd.c file, which
 * includes simd/samples.h first, and one float elsewhere. Every device rounds alike. */
#ifndef VISUM_OPS_FLOW_LANES_H
#define VISUM_OPS_FLOW_LANES_H

#include "ops/flow/planes.h"

#ifdef VISUM_SIMD_SAMPLES_H
#include "ops/flow/lanes_simd.h"
#else
#include "ops/flow/lanes_scalar.h"
#endif

/* Where the first lane is. */
typedef struct site {
    float *block;
    plane_shape shape;
    int32_t x, y, pair;
    bool is_inside; /* all the columns that the step reads exist */
} site;

VISUM_INLINE site site_in(const step_grid *grid, int32_t pair, int32_t x, int32_t y)
{
    const site at = {grid->blocks + pair * grid->block_floats, grid->shape, x, y, pair, false};
    return at;
}

typedef struct motion {
    reals u, v;
} motion;

VISUM_INLINE reals clamp_real(reals x, float low, float high)
{
    return least(most(x, splat(low)), splat(high));
}

/* NaN becomes 0. */
VISUM_INLINE reals tame_real(reals x, float bound)
{
    return choose(absolute(x) >= 0, clamp_real(x, -bound, bound), splat(0));
}

/* `top` over the root of x. It is within 0.07%, which is enough for a weight, and far quicker than
 * a root and a division. */
VISUM_INLINE reals rough_ratio(float top, reals x)
{
    const reals guess = real_from_bits(0x5f1ffff9 - (bits_of(x) >> 1));
    return guess * (top * 0.703952253F) * fused(-x * guess, guess, splat(2.38924456F));
}

VISUM_INLINE reals lane_x(site at)
{
    return real_of(lane_indices() + at.x);
}

VISUM_INLINE const float *row_of(site at, plane_id plane, int32_t y)
{
    return at.block +
           (plane + (uint32_t)(visum_clamp32(y, 0, at.shape.height - 1) * at.shape.pitch));
}

/* A GPU is quickest with one sum in 32 bits, and a CPU with a row that stays the same. */
VISUM_INLINE float *own_address(site at, plane_id first, int index)
{
    const uint32_t row = nth_plane(first, &at.shape, index) + (uint32_t)(at.y * at.shape.pitch);
    return LANES > 1 ? at.block + row + at.x : at.block + (row + (uint32_t)at.x);
}

/* Plane `index` of a group. */
VISUM_INLINE reals read_own(site at, plane_id first, int index)
{
    return load_real(own_address(at, first, index));
}

VISUM_INLINE void write_own(site at, plane_id first, int index, reals value)
{
    store_real(own_address(at, first, index), value);
}

/* The edges are replicated. */
VISUM_INLINE reals read_near(site at, plane_id first, int index, int32_t dx, int32_t dy)
{
    const float *row = row_of(at, nth_plane(first, &at.shape, index), at.y + dy);
    return at.is_inside
               ? load_real(row + dx + at.x)
               : gather_real(row, clamp_whole(lane_indices() + (at.x + dx), at.shape.width - 1));
}

/* The edges are mirrored, as VISUM_BORDER_REFLECT101 has it, but only once. */
VISUM_INLINE reals read_mirrored(site at, plane_id first, int index, int32_t dx, int32_t dy)
{
    const int32_t bottom = at.shape.height - 1, right = at.shape.width - 1;
    const float *row = row_of(at, nth_plane(first, &at.shape, index),
                              bottom - __builtin_abs(bottom - __builtin_abs(at.y + dy)));
    if (at.is_inside)
        return load_real(row + dx + at.x);
    const reals x = absolute(lane_x(at) + (float)dx);
    return gather_real(row, clamp_whole(whole_of(least(x, (float)(2 * right) - x)), right));
}

/* Of an interleaved image. */
VISUM_INLINE reals read_samples(site at, const visum_view *image, int32_t channel, int32_t channels,
                                visum_type type)
{
    return load_samples(visum_row(image, at.pair, visum_min(at.y, image->height - 1)), at.x,
                        (int32_t)image->width, channel, channels, type);
}

VISUM_INLINE void write_pixels(site at, const visum_view *image, const reals samples[4],
                               int32_t channels, visum_type type)
{
    store_pixels(visum_row(image, at.pair, at.y) +
                     at.x * (int64_t)(channels * visum_sample_size(type)),
                 samples, channels, type, (int32_t)image->width - at.x);
}

VISUM_INLINE motion read_flow(site at, const visum_view *flow)
{
    const motion found = {read_samples(at, flow, 0, 2, VISUM_F32),
                          read_samples(at, flow, 1, 2, VISUM_F32)};
    return found;
}

/* The lanes that are columns of the plane, as a mask. */
VISUM_INLINE wholes lanes_within(site at)
{
    return lane_indices() + at.x < at.shape.width;
}

VISUM_INLINE motion read_motion(site at, plane_id flow)
{
    const motion found = {read_own(at, flow, 0), read_own(at, flow, 1)};
    return found;
}

VISUM_INLINE void write_motion(site at, plane_id flow, motion value)
{
    write_own(at, flow, 0, value.u);
    write_own(at, flow, 1, value.v);
}

/* A position in a plane: the first of some taps along each axis, and the way past `centre` of them.
 */
typedef struct position_taps {
    wholes offset;
    reals x, y;
} position_taps;

/* The taps stay in the plane, so near its edges the fractions go beyond 0 to 1. */
VISUM_INLINE position_taps find_taps(const plane_shape *shape, reals x, reals y, int32_t taps)
{
    const int32_t centre = taps / 2 - 1;
    x = clamp_real(x, 0, (float)(shape->width - 1));
    y = clamp_real(y, 0, (float)(shape->height - 1));
    const wholes column = clamp_whole(whole_of(x) - centre, shape->width - taps),
                 row = clamp_whole(whole_of(y) - centre, shape->height - taps);
    const position_taps found = {row * shape->pitch + column, x - real_of(column + centre),
                                 y - real_of(row + centre)};
    return found;
}

VISUM_INLINE reals mix(reals first, reals second, reals share)
{
    return fused(second - first, share, first);
}

VISUM_INLINE reals sample_linear(const float *plane, int32_t pitch, position_taps at)
{
    reals top[4], bottom[4];
    gather_runs(top, plane, at.offset, 2);
    gather_runs(bottom, plane + pitch, at.offset, 2);
    return mix(mix(top[0], top[1], at.x), mix(bottom[0], bottom[1], at.x), at.y);
}

VISUM_INLINE reals sum_taps(const float *plane, int32_t pitch, wholes offset, const reals across[4],
                            const reals down[4])
{
    reals sum = splat(0);
    VISUM_UNROLL
    for (int j = 0; j < 4; j++, plane += pitch) {
        reals run[4];
        gather_runs(run, plane, offset, 4);
        sum = fused(down[j],
                    fused(run[0], across[0],
                          fused(run[1], across[1], fused(run[2], across[2], run[3] * across[3]))),
                    sum);
    }
    return sum;
}

/* Lagrange's cubic, which holds beyond the middle taps too, and so at a plane's edges. */
VISUM_INLINE void weigh_cubic(reals weights[4], reals t)
{
    const reals outer = (t + 1) * (t - 2) * 0.5F, inner = t * (t - 1) * (1.0F / 6);
    weights[0] = inner * (2 - t);
    weights[1] = outer * (t - 1);
    weights[2] = outer * -t;
    weights[3] = inner * (t + 1);
}

VISUM_INLINE reals sample_cubic(const float *plane, int32_t pitch, position_taps at)
{
    reals across[4], down[4];
    weigh_cubic(across, at.x);
    weigh_cubic(down, at.y);
    return sum_taps(plane, pitch, at.offset, across, down);
}

/* A mask. The outer half of an edge's pixels counts. */
VISUM_INLINE wholes lies_within(const plane_shape *shape, reals x, reals y)
{
    return (x >= -0.5F) & (y >= -0.5F) & (x <= (float)shape->width - 0.5F) &
           (y <= (float)shape->height - 0.5F);
}

#endif
