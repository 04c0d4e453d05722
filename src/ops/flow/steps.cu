/* A kernel for each step of the list STEPS, with a thread for some pixels of a column. */
#include "cuda/runs.h"

#include "ops/flow/steps.h"

/* Most warps lie where no column needs a check. */
#define STEP_KERNEL(name, args_type)                                                               \
    VISUM_KERNEL(flow_##name, args_type, STEP_THREADS, 4)                                          \
    {                                                                                              \
        const tile_place tile = find_tile(&args.grid.tiles);                                       \
        const int32_t rows = args.grid.tiles.tile.height / STEP_WARPS;                             \
        site at = site_in(&args.grid, (int32_t)tile.image, (int32_t)tile.x + visum_lane(),         \
                          (int32_t)tile.y + visum_warp() * rows);                                  \
        const int32_t end = at.x < at.shape.width ? visum_min32(at.y + rows, at.shape.height) : 0; \
        if (is_near_step(STEP_##name) && tile.x && tile.room >= STEP_COLUMNS + args.grid.reach) {  \
            at.is_inside = true;                                                                   \
            VISUM_NO_UNROLL                                                                        \
            for (; at.y < end; at.y++)                                                             \
                name##_step(&args, at);                                                            \
        } else {                                                                                   \
            VISUM_NO_UNROLL                                                                        \
            for (; at.y < end; at.y++)                                                             \
                name##_step(&args, at);                                                            \
        }                                                                                          \
    }

VISUM_INLINE bool is_near_step(flow_step step)
{
    return step == STEP_median || step == STEP_constrain || step == STEP_weigh ||
           step == STEP_linearize || step == STEP_fit_across || step == STEP_sobel ||
           step == STEP_moments || step == STEP_enlist;
}

STEPS(STEP_KERNEL)
