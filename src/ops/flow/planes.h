/* The flow methods work on planes of f32, which lie in one block for each pair of frames. Shared by
 * C and CUDA. */
#ifndef VISUM_OPS_FLOW_PLANES_H
#define VISUM_OPS_FLOW_PLANES_H

#include "core/element.h"

/* How many floats of the block come before a plane. */
typedef uint32_t plane_id;

/* Smaller frames are extended to this by their edges, and so no step meets a tiny plane. */
enum { LEAST_SIDE = 8, PITCH_FLOATS = 16 };

typedef struct plane_shape {
    int32_t width, height;
    int32_t pitch; /* whole vectors fit in a row */
    uint32_t area;
} plane_shape;

/* Opens the arguments of every step, which runs at each pixel of `shape`. */
typedef struct step_grid {
    float *blocks;
    int64_t block_floats;
    plane_shape shape;
    int32_t pairs;
    int32_t reach; /* how many columns to either side it reads */
    tile_grid tiles;
} step_grid;

enum { STEP_COLUMNS = 32, STEP_THREADS = 256, STEP_WARPS = STEP_THREADS / 32 };

/* The planes of a group, such as the u and the v of a flow, follow one another. */
VISUM_INLINE plane_id nth_plane(plane_id first, const plane_shape *shape, int index)
{
    return first + (uint32_t)index * shape->area;
}

#endif
