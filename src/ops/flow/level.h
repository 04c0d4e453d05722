/* What the methods share at a level of the pyramid. */
#ifndef VISUM_OPS_FLOW_LEVEL_H
#define VISUM_OPS_FLOW_LEVEL_H

#include "ops/flow/methods.h"
#include "ops/flow/rimmed.h"

/* One level of one run. A method improves the flow in the first two work planes, and returns where
 * that then is: there, or in the next two. */
typedef struct flow_level {
    visum_call *call;
    const flow_options *options;
    step_grid grid;
    plane_id a, b, work;
    plane_id light; /* how it has changed, for TV-L1 with a gamma */
} flow_level;

typedef plane_id level_method(const flow_level *level);
level_method visum_dis_level, visum_farneback_level, visum_tvl1_level, visum_brox_level;

/* One warp of the variational energy, with so many sweeps for each refinement. */
plane_id visum_refine_flow(const flow_level *level, plane_id flow, int32_t sweeps);

static inline plane_id level_plane(const flow_level *level, int index)
{
    return nth_plane(level->work, &level->grid.shape, index);
}

static inline visum_grid plan_rimmed_tiles(step_grid *grid, int32_t rim)
{
    const visum_size core = {RIMMED_SIDE - 2 * rim, RIMMED_SIDE - 2 * rim};
    return (visum_grid){
        visum_plan_grid(&grid->tiles, grid->shape.width, grid->shape.height, core, grid->pairs),
        RIMMED_THREADS, sizeof(rimmed_shared)};
}

/* The other of the first two pairs of work planes. */
static inline plane_id other_flow(const flow_level *level, plane_id flow)
{
    return level_plane(level, flow == level->work ? 2 : 0);
}

static inline void pull_frame(const flow_level *level, plane_id flow, plane_id to)
{
    compare_args args = {level->grid, level->a, level->b, flow, to};
    visum_run_step(level->call, STEP_pull, &args.grid, 0);
}

static inline void run_filter(const flow_level *level, flow_step step, plane_id from, plane_id to,
                              int32_t count)
{
    filter_args args = {level->grid, from, to, count};
    visum_run_step(level->call, step, &args.grid, 2);
}

static inline plane_id take_median(const flow_level *level, plane_id flow)
{
    if (!level->options->median)
        return flow;
    run_filter(level, STEP_median, flow, other_flow(level, flow), 2);
    return other_flow(level, flow);
}

#endif
