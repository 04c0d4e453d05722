/* Farnebäck (2003): each frame is a quadratic around each pixel, and a shift shows in how its
 * linear part changes. */
#ifndef VISUM_OPS_FLOW_FARNEBACK_H
#define VISUM_OPS_FLOW_FARNEBACK_H

#include "ops/flow/frame_steps.h"

/* The quadratic is x X + y Y + x^2 XX + y^2 YY + 2 x y XY, and a constant. */
enum { FIT_X, FIT_Y, FIT_XY, FIT_XX, FIT_YY, FIT_COUNT };

/* Iterations wait for memory, so the last two lie in the low halves of the first two, whose floats
 * they hardly change. The window averages out what that loses. */
enum { FIT_PLANES = 3 };

VISUM_INLINE reals pack_halves(reals high, reals low)
{
    return real_from_bits((bits_of(high) & -0x10000) | ((bits_of(low) + 0x8000) >> 16 & 0xffff));
}

/* The normal equations of a pixel's shift. */
enum { TERM_UU, TERM_UV, TERM_VV, TERM_U, TERM_V, TERM_PLANES };

/* Holds a flat window to the flow that it has. */
#define FARNEBACK_DAMPING 1e-3F

enum { MAX_FIT_RADIUS = 7, MAX_WINDOW_RADIUS = 63 };

/* Under a Gaussian weight, 1, x and x^2 less its mean are orthogonal. So each coefficient is one
 * separable filter. The taps go from the centre out. */
typedef struct fit_args {
    step_grid grid;
    plane_id from, to;
    int32_t radius;
    float mean[MAX_FIT_RADIUS + 1], linear[MAX_FIT_RADIUS + 1], square[MAX_FIT_RADIUS + 1];
} fit_args;

/* The three filters on plane `index`, along one axis. */
VISUM_INLINE void fit_line(reals sums[3], const fit_args *args, site at, int index, int32_t dx,
                           int32_t dy)
{
    const reals own = read_near(at, args->from, index, 0, 0);
    sums[0] = own * args->mean[0];
    sums[1] = splat(0);
    sums[2] = own * args->square[0];
    VISUM_UNROLL
    for (int32_t k = 1; k <= MAX_FIT_RADIUS; k++) {
        if (k > args->radius)
            continue; /* clang 19 does not unroll a loop that breaks */
        const reals after = read_near(at, args->from, index, k * dx, k * dy),
                    before = read_near(at, args->from, index, -k * dx, -k * dy);
        sums[0] += (after + before) * args->mean[k];
        sums[1] += (after - before) * args->linear[k];
        sums[2] += (after + before) * args->square[k];
    }
}

VISUM_INLINE void fit_down_step(const fit_args *args, site at)
{
    reals sums[3];
    fit_line(sums, args, at, 0, 0, 1);
    VISUM_UNROLL
    for (int i = 0; i < 3; i++)
        write_own(at, args->to, i, sums[i]);
}

VISUM_INLINE void fit_across_step(const fit_args *args, site at)
{
    reals sums[3][3];
    VISUM_UNROLL
    for (int i = 0; i < 3; i++)
        fit_line(sums[i], args, at, i, 1, 0);
    write_own(at, args->to, FIT_X, pack_halves(sums[0][1], sums[0][2]));
    write_own(at, args->to, FIT_Y, pack_halves(sums[1][0], sums[2][0]));
    write_own(at, args->to, FIT_XY, sums[1][1] * 0.5F);
}

typedef struct farneback_args {
    step_grid grid;
    plane_id fits[2], flow, to;
    plane_id sums;  /* of the terms along rows; the reference's terms follow */
    int32_t radius; /* of the window */
    int32_t is_weighted;
    float weights[2 * MAX_WINDOW_RADIUS + 1];
} farneback_args;

VISUM_INLINE void find_terms(reals terms[TERM_PLANES], const farneback_args *args, site at,
                             motion flow)
{
    const reals x = lane_x(at) + flow.u, y = (float)at.y + flow.v;
    const position_taps taps = find_taps(&at.shape, x, y, 2);
    reals fit[FIT_COUNT];
    VISUM_UNROLL
    for (int i = 0; i < FIT_PLANES; i++) {
        const float *plane = at.block + nth_plane(args->fits[1], &at.shape, i);
        const reals first = read_own(at, args->fits[0], i);
        reals top[4], bottom[4];
        gather_runs(top, plane, taps.offset, 2);
        gather_runs(bottom, plane + at.shape.pitch, taps.offset, 2);
        const reals second =
            mix(mix(top[0], top[1], taps.x), mix(bottom[0], bottom[1], taps.x), taps.y);
        fit[i] = (i < FIT_XY ? first - second : first + second) * 0.5F;
        if (i < FIT_XY)
            fit[FIT_XX + i] = (low_half(first) +
                               mix(mix(low_half(top[0]), low_half(top[1]), taps.x),
                                   mix(low_half(bottom[0]), low_half(bottom[1]), taps.x), taps.y)) *
                              0.5F;
    }
    /* What has left the frame says nothing, and keeps its flow. */
    const wholes exists = lies_within(&at.shape, x, y);
    const reals xx = fit[FIT_XX], yy = fit[FIT_YY], xy = fit[FIT_XY];
    const reals along_x =
                    fused(xx, flow.u, fused(xy, flow.v, choose(exists, fit[FIT_X], splat(0)))),
                along_y =
                    fused(xy, flow.u, fused(yy, flow.v, choose(exists, fit[FIT_Y], splat(0)))),
                uu = fused(xx, xx, xy * xy), vv = fused(yy, yy, xy * xy),
                damping = splat(FARNEBACK_DAMPING);
    /* Strong edges count no more than faint ones. */
    const reals weight = rough_ratio(
                    1, fused(fit[FIT_X], fit[FIT_X], fused(fit[FIT_Y], fit[FIT_Y], uu + vv + 1))),
                w = weight * weight;
    terms[TERM_UU] = fused(uu, w, damping);
    terms[TERM_UV] = (xx + yy) * xy * w;
    terms[TERM_VV] = fused(vv, w, damping);
    terms[TERM_U] = fused(fused(xx, along_x, xy * along_y), w, flow.u * damping);
    terms[TERM_V] = fused(fused(xy, along_x, yy * along_y), w, flow.v * damping);
}

VISUM_INLINE motion solve_terms(const reals sums[TERM_PLANES])
{
    const reals inverse = 1 / (sums[TERM_UU] * sums[TERM_VV] - sums[TERM_UV] * sums[TERM_UV]);
    const motion found = {(sums[TERM_VV] * sums[TERM_U] - sums[TERM_UV] * sums[TERM_V]) * inverse,
                          (sums[TERM_UU] * sums[TERM_V] - sums[TERM_UV] * sums[TERM_U]) * inverse};
    return found;
}

/* The reference takes these three steps. */

VISUM_INLINE void terms_step(const farneback_args *args, site at)
{
    reals terms[TERM_PLANES];
    find_terms(terms, args, at, read_motion(at, args->flow));
    for (int i = 0; i < TERM_PLANES; i++)
        write_own(at, args->sums, TERM_PLANES + i, terms[i]);
}

VISUM_INLINE reals sum_window(const farneback_args *args, site at, int index, int32_t dx,
                              int32_t dy)
{
    reals sum = splat(0);
    for (int32_t k = -args->radius; k <= args->radius; k++)
        sum = fused(read_near(at, args->sums, index, k * dx, k * dy),
                    splat(args->weights[args->radius + k]), sum);
    return sum;
}

VISUM_INLINE void sum_across_step(const farneback_args *args, site at)
{
    for (int i = 0; i < TERM_PLANES; i++)
        write_own(at, args->sums, i, sum_window(args, at, TERM_PLANES + i, 1, 0));
}

VISUM_INLINE void solve_step(const farneback_args *args, site at)
{
    reals sums[TERM_PLANES];
    for (int i = 0; i < TERM_PLANES; i++)
        sums[i] = sum_window(args, at, i, 0, 1);
    write_motion(at, args->to, solve_terms(sums));
}

/* On the CPU a job is a tile. A thread keeps a padded row of terms, and a ring of sums along rows,
 * from which it solves some rows at once. Those rows have an odd count of cache lines, as planes
 * do. */
enum {
    BAND_COLUMNS = 640,
    BAND_ROWS = 180,
    BAND_PADDING = MAX_WINDOW_RADIUS + 1,
    BAND_PITCH = BAND_COLUMNS + 2 * BAND_PADDING + PITCH_FLOATS,
    ROWS_AT_ONCE = 4
};

VISUM_INLINE int64_t band_floats(int32_t radius)
{
    return (int64_t)TERM_PLANES * BAND_PITCH * (2 * radius + ROWS_AT_ONCE + 1);
}

VISUM_INLINE int64_t count_bands(const plane_shape *shape)
{
    return visum_div_up(shape->width, BAND_COLUMNS) * visum_div_up(shape->height, BAND_ROWS);
}

/* On a GPU, a block takes a tile through an iteration, with its terms in shared memory. */
enum { TILE_COLUMNS = 64, TILE_THREADS = 512 };

VISUM_INLINE int32_t tile_pitch(int32_t radius)
{
    return TILE_COLUMNS + (radius + 1) / 2 * 4;
}

/* Sums read up to 3 rows past the tile. */
VISUM_INLINE int64_t tile_bytes(int32_t rows, int32_t radius)
{
    return 4 * (int64_t)((TERM_PLANES * (rows + 2 * radius) + 3) * tile_pitch(radius));
}

/* If those do not fit, one kernel's blocks sum along a run of a row, and another's down the columns
 * of a tile. */
enum { RUN_COLUMNS = 240, RUN_THREADS = 320, SOLVE_ROWS = 16, SOLVE_THREADS = 128 };

VISUM_INLINE int32_t run_pitch(int32_t radius)
{
    return RUN_COLUMNS + radius / 2 * 4 + 4;
}

#endif
