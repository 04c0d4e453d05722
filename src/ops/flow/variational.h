/* The energy of Brox, Bruhn, Papenberg and Weickert (2004): constant brightness and gradient, and
 * smooth flow, each under a robust penalty. Its constraints are divided by their gradients, as in
 * Zimmer, Bruhn and Weickert (2011), so that strong edges do not outweigh the rest. */
#ifndef VISUM_OPS_FLOW_VARIATIONAL_H
#define VISUM_OPS_FLOW_VARIATIONAL_H

#include "ops/flow/frame_steps.h"

/* Three constraints, each x u + y v + z = 0. */
enum { CONSTRAINT_PLANES = 9 };

/* The linear system at a pixel. The weights tie it to its neighbours on the right and below. */
enum { INVERSE_U, INVERSE_V, COUPLING, SIDE_U, SIDE_V, WEIGHT_RIGHT, WEIGHT_DOWN, SYSTEM_PLANES };

#define OVER_RELAXATION 1.8F

typedef struct variational_args {
    step_grid grid;
    plane_id a, pulled; /* the first frame, and what pull_step() made of the second */
    plane_id constraints, system, flow, to;
    float alpha, gamma, delta, epsilon_squared;
    int32_t colour; /* of the chequerboard's squares that are relaxed */
    int32_t sweeps; /* for a GPU, each over both colours */
} variational_args;

/* A frame's first and second derivatives. */
typedef struct derivatives {
    reals x, y, xx, xy, yy;
} derivatives;

VISUM_INLINE derivatives differentiate(site at, plane_id frame)
{
    const reals twice = read_near(at, frame, 0, 0, 0) * 2;
    const derivatives found = {
        slope(at, frame, 1, 0), slope(at, frame, 0, 1),
        read_near(at, frame, 0, -1, 0) + read_near(at, frame, 0, 1, 0) - twice,
        (read_near(at, frame, 0, 1, 1) - read_near(at, frame, 0, -1, 1) -
         (read_near(at, frame, 0, 1, -1) - read_near(at, frame, 0, -1, -1))) *
            0.25F,
        read_near(at, frame, 0, 0, -1) + read_near(at, frame, 0, 0, 1) - twice};
    return found;
}

VISUM_INLINE void write_constraint(const variational_args *args, site at, int index, reals x,
                                   reals y, reals change)
{
    const motion flow = read_motion(at, args->flow);
    const reals scale = rough_ratio(1, x * x + y * y + 0.04F) * read_own(at, args->pulled, 1);
    write_own(at, args->constraints, 3 * index, x * scale);
    write_own(at, args->constraints, 3 * index + 1, y * scale);
    write_own(at, args->constraints, 3 * index + 2, (change - x * flow.u - y * flow.v) * scale);
}

VISUM_INLINE void constrain_step(const variational_args *args, site at)
{
    const derivatives a = differentiate(at, args->a), b = differentiate(at, args->pulled);
    const reals xy = (a.xy + b.xy) * 0.5F;
    write_constraint(args, at, 0, (a.x + b.x) * 0.5F, (a.y + b.y) * 0.5F,
                     read_own(at, args->pulled, 0) - read_own(at, args->a, 0));
    write_constraint(args, at, 1, (a.xx + b.xx) * 0.5F, xy, b.x - a.x);
    write_constraint(args, at, 2, xy, (a.yy + b.yy) * 0.5F, b.y - a.y);
}

/* The derivative of the penalty sqrt(s + epsilon^2), but for a factor. */
VISUM_INLINE reals robust_weight(const variational_args *args, reals squares)
{
    return rough_ratio(1, squares + args->epsilon_squared);
}

/* Of the link between pixels `first` and `second` of the 3x3 around this one, whose neighbours
 * across the link are `side` apart. */
VISUM_INLINE reals link_weight(const variational_args *args, const motion near[9], int first,
                               int second, int side)
{
    const reals u_along = near[second].u - near[first].u, v_along = near[second].v - near[first].v;
    const reals u_across = near[first + side].u - near[first - side].u +
                           (near[second + side].u - near[second - side].u),
                v_across = near[first + side].v - near[first - side].v +
                           (near[second + side].v - near[second - side].v);
    return robust_weight(args, u_along * u_along + v_along * v_along +
                                   (u_across * u_across + v_across * v_across) * 0.0625F);
}

/* Writes two of a pixel's links, and returns the sum of all four. */
VISUM_INLINE reals weigh_links(const variational_args *args, site at)
{
    motion near[9];
    VISUM_UNROLL
    for (int i = 0; i < 9; i++) {
        near[i].u = read_near(at, args->flow, 0, i % 3 - 1, i / 3 - 1);
        near[i].v = read_near(at, args->flow, 1, i % 3 - 1, i / 3 - 1);
    }
    const reals x = lane_x(at), alpha = splat(args->alpha), none = splat(0);
    const reals left = link_weight(args, near, 3, 4, 3) * choose(x > 0, alpha, none),
                right = link_weight(args, near, 4, 5, 3) *
                        choose(x < (float)(at.shape.width - 1), alpha, none),
                up = link_weight(args, near, 1, 4, 1) * (at.y ? args->alpha : 0),
                down = link_weight(args, near, 4, 7, 1) *
                       (at.y < at.shape.height - 1 ? args->alpha : 0);
    write_own(at, args->system, WEIGHT_RIGHT, right);
    write_own(at, args->system, WEIGHT_DOWN, down);
    return left + right + (up + down);
}

/* Fixes the penalties' weights at the present flow, which leaves a linear system. */
VISUM_INLINE void weigh_step(const variational_args *args, site at)
{
    const motion flow = read_motion(at, args->flow);
    reals x[3], y[3], z[3], misses[3];
    VISUM_UNROLL
    for (int i = 0; i < 3; i++) {
        x[i] = read_own(at, args->constraints, 3 * i);
        y[i] = read_own(at, args->constraints, 3 * i + 1);
        z[i] = read_own(at, args->constraints, 3 * i + 2);
        misses[i] = x[i] * flow.u + y[i] * flow.v + z[i];
    }
    const reals brightness = robust_weight(args, misses[0] * misses[0]) * args->delta,
                gradient = robust_weight(args, misses[1] * misses[1] + misses[2] * misses[2]) *
                           args->gamma;
    reals uu = weigh_links(args, at), vv = uu, uv = splat(0), uz = uv, vz = uv;
    VISUM_UNROLL
    for (int i = 0; i < 3; i++) {
        const reals wx = (i ? gradient : brightness) * x[i],
                    wy = (i ? gradient : brightness) * y[i];
        uu += wx * x[i];
        vv += wy * y[i];
        uv += wx * y[i];
        uz -= wx * z[i];
        vz -= wy * z[i];
    }
    write_own(at, args->system, INVERSE_U, OVER_RELAXATION / uu);
    write_own(at, args->system, INVERSE_V, OVER_RELAXATION / vv);
    write_own(at, args->system, COUPLING, uv);
    write_own(at, args->system, SIDE_U, uz);
    write_own(at, args->system, SIDE_V, vz);
}

/* The neighbours and their links are left, right, up and down. */
VISUM_INLINE motion relax_pixel(motion own, const reals system[WEIGHT_RIGHT], const motion near[4],
                                const reals links[4])
{
    reals u = system[SIDE_U], v = system[SIDE_V];
    VISUM_UNROLL
    for (int i = 0; i < 4; i++) {
        u = fused(links[i], near[i].u, u);
        v = fused(links[i], near[i].v, v);
    }
    own.u =
        fused(fused(-system[COUPLING], own.v, u), system[INVERSE_U], own.u * (1 - OVER_RELAXATION));
    own.v =
        fused(fused(-system[COUPLING], own.u, v), system[INVERSE_V], own.v * (1 - OVER_RELAXATION));
    return own;
}

/* Half a sweep of successive over-relaxation. */
VISUM_INLINE void relax_step(const variational_args *args, site at)
{
    reals system[WEIGHT_RIGHT];
    motion near[4];
    VISUM_UNROLL
    for (int i = 0; i < WEIGHT_RIGHT; i++)
        system[i] = read_own(at, args->system, i);
    VISUM_UNROLL
    for (int i = 0; i < 4; i++) {
        const int32_t way = i % 2 * 2 - 1;
        near[i].u = read_near(at, args->flow, 0, i < 2 ? way : 0, i < 2 ? 0 : way);
        near[i].v = read_near(at, args->flow, 1, i < 2 ? way : 0, i < 2 ? 0 : way);
    }
    const reals left = read_near(at, args->system, WEIGHT_RIGHT, -1, 0);
    const reals links[] = {at.is_inside ? left : choose(lane_x(at) > 0, left, splat(0)),
                           read_own(at, args->system, WEIGHT_RIGHT),
                           at.y ? read_near(at, args->system, WEIGHT_DOWN, 0, -1) : splat(0),
                           read_own(at, args->system, WEIGHT_DOWN)};
    const motion own = read_motion(at, args->flow), relaxed = relax_pixel(own, system, near, links);
    const wholes has_turn = ((lane_indices() + (at.x + at.y)) & 1) == args->colour;
    const motion next = {choose(has_turn, relaxed.u, own.u), choose(has_turn, relaxed.v, own.v)};
    write_motion(at, args->to, next);
}

#endif
