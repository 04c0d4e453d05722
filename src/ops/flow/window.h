/* Matching a small window of one frame in another. Lanes take its columns: on a GPU they are
 * threads, and on the CPU a window takes as many vectors as it needs. Sums go down each column and
 * then through a tree, so that they are the same everywhere. `columns` is a constant power of 2. */
#ifndef VISUM_OPS_FLOW_WINDOW_H
#define VISUM_OPS_FLOW_WINDOW_H

#include "ops/flow/frame_steps.h"

#ifdef VISUM_CUDA_DEVICE_H

enum { MAX_CHUNKS = 1 };

VISUM_INLINE int count_chunks(int columns)
{
    (void)columns;
    return 1;
}

VISUM_INLINE int32_t first_column(int chunk, int columns)
{
    (void)chunk;
    return visum_lane() % columns;
}

VISUM_INLINE float sum_columns(const reals sums[MAX_CHUNKS], int columns)
{
    float sum = sums[0];
    VISUM_UNROLL
    for (int apart = columns / 2; apart; apart /= 2)
        sum += visum_float_from_bits(visum_shuffle_xor(visum_float_bits(sum), apart));
    return sum;
}

/* sum_columns() of eight times 32 columns. At each of the tree's first steps, a lane hands half of
 * its sums over to its partner. It spoils the sums. */
VISUM_INLINE void sum_eight(float totals[8], reals sums[8][MAX_CHUNKS])
{
    VISUM_UNROLL
    for (int kept = 4; kept; kept /= 2) {
        const bool is_upper = visum_lane() & 4 * kept;
        VISUM_UNROLL
        for (int i = 0; i < kept; i++) {
            const float lower = sums[i][0], upper = sums[i + kept][0];
            sums[i][0] = (is_upper ? upper : lower) +
                         visum_float_from_bits(visum_shuffle_xor(
                             visum_float_bits(is_upper ? lower : upper), 4 * kept));
        }
    }
    const float own = sum_columns(sums[0], 4);
    VISUM_UNROLL
    for (int i = 0; i < 8; i++)
        totals[i] = visum_shuffle_float(own, 4 * i);
}

/* The windows of a warp keep in step. */
VISUM_INLINE bool any_window(bool is_so)
{
    return visum_ballot(is_so);
}

#else

enum { MAX_CHUNKS = 32 / LANES };

VISUM_INLINE int count_chunks(int columns)
{
    return (columns + LANES - 1) / LANES;
}

VISUM_INLINE int32_t first_column(int chunk, int columns)
{
    (void)columns;
    return chunk * LANES;
}

VISUM_INLINE float sum_columns(const reals sums[MAX_CHUNKS], int columns)
{
    reals folded[MAX_CHUNKS];
    VISUM_UNROLL
    for (int i = 0; i < count_chunks(columns); i++)
        folded[i] = sums[i];
    VISUM_UNROLL
    for (int apart = count_chunks(columns) / 2; apart; apart /= 2)
        for (int i = 0; i < apart; i++)
            folded[i] += folded[i + apart];
    return sum_lanes(folded[0], columns);
}

VISUM_INLINE void sum_eight(float totals[8], reals sums[8][MAX_CHUNKS])
{
    VISUM_UNROLL
    for (int i = 0; i < 8; i++)
        totals[i] = sum_columns(sums[i], 32);
}

VISUM_INLINE bool any_window(bool is_so)
{
    return is_so;
}

#endif

/* 1 in the lanes that are columns of the window, and 0 beyond. */
VISUM_INLINE reals column_mask(int chunk, int columns, int32_t side)
{
    return choose(lane_indices() + first_column(chunk, columns) < side, splat(1), splat(0));
}

/* On the CPU, asks for all of a window's rows at once, rather than wait for each. */
VISUM_INLINE void fetch_window(site at, plane_id plane, float x, float y, int32_t side)
{
#ifdef VISUM_SIMD_SAMPLES_H
    for (int32_t row = -1; row <= side + 1; row++)
        prefetch_bytes((uintptr_t)row_of(at, plane, (int32_t)y + row), 4 * ((int64_t)x - 1),
                       4 * (int64_t)(side + LANES));
#else
    (void)at, (void)plane, (void)x, (void)y, (void)side;
#endif
}

/* Goes down a chunk of a window's columns, which may lie between pixels and beyond the edges. */
typedef struct window_walk {
    site at;
    plane_id plane;
    float x, y;
    reals above;
} window_walk;

VISUM_INLINE reals read_walk_row(const window_walk *walk, int32_t row)
{
    return mix(read_near(walk->at, walk->plane, 0, 0, row),
               read_near(walk->at, walk->plane, 0, 1, row), splat(walk->x));
}

VISUM_INLINE window_walk start_window(site at, plane_id plane, float x, float y, int32_t column)
{
    const float left = visum_floorf(x), top = visum_floorf(y);
    at.x = (int32_t)left + column;
    at.y = (int32_t)top;
    at.is_inside = LANES > 1 && at.x >= 0 && at.x + LANES < at.shape.width;
    window_walk walk = {at, plane, x - left, y - top, splat(0)};
    walk.above = read_walk_row(&walk, 0);
    return walk;
}

VISUM_INLINE reals next_row(window_walk *walk, int32_t row)
{
    const reals above = walk->above;
    walk->above = read_walk_row(walk, row + 1);
    return mix(above, walk->above, splat(walk->y));
}

#endif
