/* A thread's part of a rimmed tile. Beyond the plane's edges it holds zeros, and at the tile's
 * edges its neighbours are those of the far side. */
#ifndef VISUM_OPS_FLOW_RIMMED_DEVICE_H
#define VISUM_OPS_FLOW_RIMMED_DEVICE_H

#include "cuda/runs.h"
#include "ops/flow/rimmed.h"

#include "ops/flow/steps.h"

/* `is_inside` says that the whole tile is. */
VISUM_INLINE site site_in_tile(const step_grid *grid, int32_t pair, int32_t left, int32_t top,
                               int32_t rim)
{
    site at =
        site_in(grid, pair, left - rim + 2 * visum_lane(), top - rim + OWN_ROWS * visum_warp());
    at.is_inside = left >= rim && top >= rim && left - rim + RIMMED_SIDE <= at.shape.width &&
                   top - rim + RIMMED_SIDE <= at.shape.height;
    return at;
}

VISUM_INLINE bool pixel_exists(site at, int32_t column, int32_t row)
{
    return (uint32_t)(at.x + column) < (uint32_t)at.shape.width &&
           (uint32_t)(at.y + row) < (uint32_t)at.shape.height;
}

/* It sees what other blocks of the launch have written. */
VISUM_INLINE void load_pair(float *first, float *second, site at, plane_id group, int index,
                            int32_t row, bool is_inside)
{
    at.y += row;
    const uint32_t *from = (const uint32_t *)own_address(at, group, index);
    const uint64_t both = is_inside ? visum_load_fresh64((const uint64_t *)from) : 0;
    *first = visum_float_from_bits(is_inside                ? (uint32_t)both
                                   : pixel_exists(at, 0, 0) ? visum_load_fresh32(from)
                                                            : 0);
    *second = visum_float_from_bits(is_inside                ? (uint32_t)(both >> 32)
                                    : pixel_exists(at, 1, 0) ? visum_load_fresh32(from + 1)
                                                             : 0);
}

/* Whether a pixel is in the plane, and not in the rim, whose width is even. */
VISUM_INLINE bool is_in_core(site at, int32_t column, int32_t row, int32_t rim)
{
    const uint32_t core = (uint32_t)(RIMMED_SIDE - 2 * rim);
    return (uint32_t)(2 * visum_lane() - rim) < core &&
           (uint32_t)(OWN_ROWS * visum_warp() + row - rim) < core && pixel_exists(at, column, row);
}

/* The second may fall in the padding of a row. */
VISUM_INLINE void store_pair(site at, plane_id group, int index, int32_t row, float first,
                             float second)
{
    at.y += row;
    visum_store8(own_address(at, group, index), visum_float_bits(first), visum_float_bits(second));
}

/* For the whole block. Two calls in a row must have different turns. */
VISUM_INLINE void post_letter(four_floats letter, int turn)
{
    ((rimmed_shared *)visum_shared())->letters[turn][visum_thread()] = letter;
    visum_barrier();
}

/* From the thread above, at -1, or below. */
VISUM_INLINE four_floats read_letter(int32_t way, int turn)
{
    return ((rimmed_shared *)visum_shared())
        ->letters[turn][(visum_thread() + 32 * way) & (RIMMED_THREADS - 1)];
}

VISUM_INLINE motion from_lane(motion own, int32_t way)
{
    const motion found = {visum_shuffle_float(own.u, visum_lane() + way),
                          visum_shuffle_float(own.v, visum_lane() + way)};
    return found;
}

#endif
