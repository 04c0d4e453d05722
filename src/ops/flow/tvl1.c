/* A level of TV-L1. */
#include "ops/flow/level.h"

extern const visum_module visum_module_flow_tvl1, visum_module_flow_tvl1_lit;

static uint64_t sum_changes(const tvl1_args *args)
{
    const plane_shape *shape = &args->grid.shape;
    const float *row = args->grid.blocks + args->flows[1];
    uint64_t sum = 0;
    for (int32_t y = 0; y < shape->height; y++, row += shape->pitch)
        for (int32_t x = 0; x < shape->width; x++)
            sum += visum_float_bits(row[x]);
    return sum;
}

static void iterate_tvl1_on_gpu(visum_call *call, tvl1_args *args)
{
    visum_grid grid = plan_rimmed_tiles(&args->grid, TV_ROUND);
    grid.blocks = visum_clamp(call->gpu->multiprocessors / args->grid.pairs, 1,
                              grid.blocks / args->grid.pairs) *
                  args->grid.pairs;
    const visum_module *module =
        args->gamma > 0 ? &visum_module_flow_tvl1_lit : &visum_module_flow_tvl1;
    visum_launch(call, module, module->name, grid, args);
    args->progress += args->grid.pairs;
}

static void iterate_tvl1_on_cpu(visum_call *call, tvl1_args *args)
{
    const flow_step primal = args->gamma > 0 ? STEP_lit_primal : STEP_primal,
                    dual = args->gamma > 0 ? STEP_lit_dual : STEP_dual;
    args->grid.reach = 1;
    tvl1_args last = *args;
    last.measures = 1;
    for (int32_t left = args->iterations; left > 0 && visum_call_live(call);
         left -= TV_BETWEEN_CHECKS) {
        step_series series = {2 * visum_min32(left, TV_BETWEEN_CHECKS)};
        for (int32_t i = 0; i < series.count; i++) {
            series.stages[i].step = i % 2 ? dual : primal;
            series.stages[i].grid = i == series.count - 2 ? &last.grid : &args->grid;
        }
        visum_run_series(call, &series);
        call->stream->iterations += series.count / 2;
        if (sum_changes(args) < args->enough)
            break;
    }
}

plane_id visum_tvl1_level(const flow_level *level)
{
    visum_call *call = level->call;
    const flow_options *options = level->options;
    const double pixels = (double)level->grid.shape.width * level->grid.shape.height;
    const int64_t progress_bytes =
        (int64_t)sizeof(tv_progress) * options->warps * level->grid.pairs;
    tvl1_args args = {level->grid,
                      level->a,
                      level_plane(level, 4),
                      level_plane(level, 6),
                      {level->work},
                      {level_plane(level, 6 + TV_DATA_PLANES),
                       level_plane(level, 6 + TV_DATA_PLANES + DUAL_PLANES)},
                      (float)options->tau,
                      (float)options->theta,
                      (float)(options->data_weight * options->theta),
                      options->iterations,
                      .enough =
                          (uint64_t)(options->epsilon * options->epsilon * pixels * CHANGE_UNITS),
                      .progress = call->gpu ? visum_scratch(call, progress_bytes) : NULL,
                      .lights = {level->light, level_plane(level, TVL1_WORK)},
                      .light_duals = {level_plane(level, TVL1_WORK + 1),
                                      level_plane(level, TVL1_WORK + 1 + LIGHT_DUAL_PLANES)},
                      .gamma = (float)options->gamma,
                      .damping = (float)(options->gamma * options->gamma + 1e-10)};
    if (call->gpu)
        visum_clear(call, args.progress, progress_bytes);
    run_filter(level, STEP_clear, 0, args.duals[0], DUAL_PLANES);
    if (args.gamma > 0)
        run_filter(level, STEP_clear, 0, args.light_duals[0], LIGHT_DUAL_PLANES);
    for (int32_t warp = 0; warp < options->warps; warp++) {
        args.flows[1] = other_flow(level, args.flows[0]);
        pull_frame(level, args.flows[0], args.pulled);
        visum_run_step(call, STEP_linearize, &args.grid, 2);
        (call->gpu ? iterate_tvl1_on_gpu : iterate_tvl1_on_cpu)(call, &args);
        args.flows[0] = take_median(level, args.flows[0]);
    }
    return args.flows[0];
}
