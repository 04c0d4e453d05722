/* TV-L1, by the duality of Zach, Pock and Bischof (2007), with the projection and the blended
 * gradients of Wedel and others (2009). The dual variables are kept multiplied by theta. With a
 * gamma, a third field takes up changes of light, as in Chambolle and Pock (2011). */
#ifndef VISUM_OPS_FLOW_TVL1_H
#define VISUM_OPS_FLOW_TVL1_H

#include "ops/flow/frame_steps.h"

/* The x and y of the dual of u, and then of v; and those of the light's. */
enum { DUAL_PLANES = 4, LIGHT_DUAL_PLANES = 2 };

/* The difference in brightness is x u + y v + z + gamma light. */
enum { TV_X, TV_Y, TV_Z, TV_DATA_PLANES };

/* A GPU does a round of iterations at a time. Every second round may be the last. */
enum { TV_ROUND = 6, TV_BETWEEN_CHECKS = 2 * TV_ROUND };

/* For each pair, on a GPU; it starts as zeros. Changes are of the last two checks, in turn. */
typedef struct tv_progress {
    uint64_t changes[2];
    uint32_t tickets, finished;
} tv_progress;

typedef struct tvl1_args {
    step_grid grid;
    plane_id a, pulled, data;
    plane_id flows[2], duals[2]; /* the second ones are spare */
    float tau, theta, reach;     /* the last is lambda times theta */
    int32_t iterations;
    int32_t measures; /* whether a spare plane gets count_change() */
    uint64_t enough;  /* of the sum of count_change(), below which iterations end */
    tv_progress *progress;
    plane_id lights[2], light_duals[2];
    float gamma;
    float damping; /* its square, and a little more */
} tvl1_args;

VISUM_INLINE void linearize_step(const tvl1_args *args, site at)
{
    const motion flow = read_motion(at, args->flows[0]);
    const reals exists = read_own(at, args->pulled, 1);
    const reals x = (slope(at, args->a, 1, 0) + slope(at, args->pulled, 1, 0)) * 0.5F * exists,
                y = (slope(at, args->a, 0, 1) + slope(at, args->pulled, 0, 1)) * 0.5F * exists;
    write_own(at, args->data, TV_X, x);
    write_own(at, args->data, TV_Y, y);
    reals z = read_own(at, args->pulled, 0) - read_own(at, args->a, 0) - x * flow.u - y * flow.v;
    /* What has left the frame says nothing of the light. */
    if (args->gamma > 0)
        z = choose(exists > 0, z, read_own(at, args->lights[0], 0) * -args->gamma);
    write_own(at, args->data, TV_Z, z);
}

VISUM_INLINE reals inverse_square(const tvl1_args *args, const reals data[TV_DATA_PLANES])
{
    return -1 / (data[TV_X] * data[TV_X] + data[TV_Y] * data[TV_Y] + args->damping);
}

typedef struct tv_fields {
    motion flow;
    reals light;
} tv_fields;

/* How they change: towards equal brightness, and by the divergence of the duals. */
VISUM_INLINE tv_fields primal_change(const tvl1_args *args, tv_fields own,
                                     const reals data[TV_DATA_PLANES], reals inverse,
                                     tv_fields divergence, bool has_light)
{
    const reals gamma = splat(args->gamma),
                z = has_light ? fused(gamma, own.light, data[TV_Z]) : data[TV_Z];
    const reals way =
        clamp_real(fused(data[TV_X], own.flow.u, fused(data[TV_Y], own.flow.v, z)) * inverse,
                   -args->reach, args->reach);
    const tv_fields change = {
        {fused(way, data[TV_X], divergence.flow.u), fused(way, data[TV_Y], divergence.flow.v)},
        has_light ? fused(way, gamma, divergence.light) : splat(0)};
    return change;
}

/* It takes the flow's forward differences, and tau for each. The duals always shrink a little,
 * which rounds the penalty's corner as Huber's does, and keeps slopes from turning into stairs. */
VISUM_INLINE void update_dual(const tvl1_args *args, reals dual[2], reals across, float tau_across,
                              reals down, float tau_down)
{
    const reals x = fused(across, splat(tau_across), dual[0]),
                y = fused(down, splat(tau_down), dual[1]);
    const reals scale = least(rough_ratio(args->theta, fused(x, x, y * y)), splat(0.97F));
    dual[0] = x * scale;
    dual[1] = y * scale;
}

/* Whole numbers may be summed in any order. */
#define CHANGE_UNITS 16777216.0F

VISUM_INLINE wholes count_change(tv_fields change, bool has_light)
{
    const reals moved = change.flow.u * change.flow.u + change.flow.v * change.flow.v;
    return whole_of(least(has_light ? moved + change.light * change.light : moved, splat(16)) *
                    CHANGE_UNITS);
}

VISUM_INLINE reals divergence_of(site at, plane_id duals, int dual)
{
    const reals left = read_near(at, duals, dual, -1, 0);
    return read_own(at, duals, dual) -
           (at.is_inside ? left : choose(lane_x(at) > 0, left, splat(0))) +
           (read_own(at, duals, dual + 1) -
            (at.y ? read_near(at, duals, dual + 1, 0, -1) : splat(0)));
}

VISUM_INLINE void move_fields(const tvl1_args *args, site at, bool has_light)
{
    const reals data[] = {read_own(at, args->data, TV_X), read_own(at, args->data, TV_Y),
                          read_own(at, args->data, TV_Z)};
    const tv_fields own = {read_motion(at, args->flows[0]),
                           has_light ? read_own(at, args->lights[0], 0) : splat(0)};
    const tv_fields divergence = {
        {divergence_of(at, args->duals[0], 0), divergence_of(at, args->duals[0], 2)},
        has_light ? divergence_of(at, args->light_duals[0], 0) : splat(0)};
    const tv_fields change =
        primal_change(args, own, data, inverse_square(args, data), divergence, has_light);
    const motion next = {own.flow.u + change.flow.u, own.flow.v + change.flow.v};
    write_motion(at, args->flows[0], next);
    if (has_light)
        write_own(at, args->lights[0], 0, own.light + change.light);
    if (args->measures)
        write_own(at, args->flows[1], 0, real_from_bits(count_change(change, has_light)));
}

VISUM_INLINE void primal_step(const tvl1_args *args, site at)
{
    move_fields(args, at, false);
}

VISUM_INLINE void lit_primal_step(const tvl1_args *args, site at)
{
    move_fields(args, at, true);
}

VISUM_INLINE void move_dual(const tvl1_args *args, site at, plane_id fields, plane_id duals, int i)
{
    const reals own = read_near(at, fields, i, 0, 0);
    reals dual[] = {read_own(at, duals, 2 * i), read_own(at, duals, 2 * i + 1)};
    update_dual(args, dual, read_near(at, fields, i, 1, 0) - own, args->tau,
                read_near(at, fields, i, 0, 1) - own, args->tau);
    write_own(at, duals, 2 * i, dual[0]);
    write_own(at, duals, 2 * i + 1, dual[1]);
}

VISUM_INLINE void dual_step(const tvl1_args *args, site at)
{
    move_dual(args, at, args->flows[0], args->duals[0], 0);
    move_dual(args, at, args->flows[0], args->duals[0], 1);
}

VISUM_INLINE void lit_dual_step(const tvl1_args *args, site at)
{
    dual_step(args, at);
    move_dual(args, at, args->lights[0], args->light_duals[0], 0);
}

#endif
