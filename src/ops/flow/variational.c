/* A level of Brox's method, which is also DIS's refinement. */
#include "ops/flow/level.h"

extern const visum_module visum_module_flow_relax;

/* Each half of a sweep goes from one pair of planes to the other. */
static void relax_on_cpu(const flow_level *level, const variational_args *args, int32_t sweeps)
{
    variational_args halves[] = {*args, *args};
    step_series series = {2 * sweeps};
    halves[0].to = halves[1].flow = other_flow(level, args->flow);
    halves[1].to = args->flow;
    halves[1].colour = 1;
    halves[0].grid.reach = halves[1].grid.reach = 1;
    for (int32_t i = 0; i < series.count; i++) {
        series.stages[i].step = STEP_relax;
        series.stages[i].grid = &halves[i % 2].grid;
    }
    visum_run_series(level->call, &series);
}

static void relax(const flow_level *level, variational_args *args, int32_t sweeps)
{
    for (; sweeps > 0; sweeps -= MOST_SWEEPS) {
        args->sweeps = visum_min32(sweeps, MOST_SWEEPS);
        if (!level->call->gpu) {
            relax_on_cpu(level, args, args->sweeps);
            continue;
        }
        args->to = other_flow(level, args->flow);
        visum_launch(level->call, &visum_module_flow_relax, "flow_relax",
                     plan_rimmed_tiles(&args->grid, 2 * args->sweeps), args);
        args->flow = args->to;
    }
}

plane_id visum_refine_flow(const flow_level *level, plane_id flow, int32_t sweeps)
{
    const flow_options *options = level->options;
    variational_args args = {level->grid,
                             level->a,
                             level_plane(level, 4),
                             level_plane(level, 6),
                             level_plane(level, 6 + CONSTRAINT_PLANES),
                             flow,
                             .alpha = (float)options->alpha,
                             .gamma = (float)options->gamma,
                             .delta = (float)options->delta,
                             .epsilon_squared = (float)(options->epsilon * options->epsilon)};
    pull_frame(level, flow, args.pulled);
    visum_run_step(level->call, STEP_constrain, &args.grid, 2);
    for (int32_t i = 0; i < options->refinements; i++) {
        visum_run_step(level->call, STEP_weigh, &args.grid, 1);
        relax(level, &args, sweeps);
    }
    return args.flow;
}

plane_id visum_brox_level(const flow_level *level)
{
    plane_id flow = level->work;
    for (int32_t warp = 0; warp < level->options->warps; warp++)
        flow = take_median(level, visum_refine_flow(level, flow, level->options->iterations));
    return flow;
}
