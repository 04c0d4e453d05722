/* A level of dense inverse search. */
#include <math.h>

#include "ops/flow/level.h"

extern const visum_module visum_module_flow_search8, visum_module_flow_search12,
    visum_module_flow_search16;

static void search_patches(visum_call *call, const dis_args *args)
{
    const int64_t rows = (int64_t)args->patches.height * args->grid.pairs,
                  patches = (int64_t)args->patches.width * args->patches.height;
    const visum_module *module = args->side == 8    ? &visum_module_flow_search8
                                 : args->side == 12 ? &visum_module_flow_search12
                                                    : &visum_module_flow_search16;
    if (call->gpu)
        visum_launch(
            call, module, module->name,
            (visum_grid){visum_div_up(patches * columns_of_patch(args->side), SEARCH_THREADS) *
                             args->grid.pairs,
                         SEARCH_THREADS, 0},
            args);
    else
        visum_parallel(call, rows,
                       is_reference(call) ? visum_search_row_reference : visum_search_row_for(call),
                       args);
}

static int32_t count_patches(int32_t size, const flow_options *options)
{
    return (int32_t)visum_div_up(visum_max(size - options->window, 0), options->stride) + 1;
}

plane_id visum_dis_level(const flow_level *level)
{
    enum { SWEEPS = 5 };
    /* In patches' sides. Far neighbours come first, to bring a motion that the level above lost. */
    const double jumps[] = {2, 1, 0.3F};
    const flow_options *options = level->options;
    const plane_shape *shape = &level->grid.shape;
    dis_args args = {
        level->grid,
        level->a,
        level->b,
        level_plane(level, 2),
        level->work,
        .patches = {count_patches(shape->width, options), count_patches(shape->height, options)},
        .side = options->window,
        .stride = options->stride,
        .iterations = (int32_t)visum_div_up(options->iterations, VISUM_COUNT(jumps)),
        .mean_share =
            (float)options->mean_normalization / (float)(options->window * options->window)};
    run_filter(level, STEP_gradient, level->a, args.gradients, 2);
    for (int pass = 0; pass < VISUM_COUNT(jumps); pass++, args.from = args.to) {
        args.to = level_plane(level, 4 + pass % 2 * 2);
        args.is_first = !pass;
        args.jump = options->spatial_propagation *
                    (int32_t)ceil(jumps[pass] * options->window / options->stride);
        search_patches(level->call, &args);
    }
    visum_run_step(level->call, STEP_densify, &args.grid, 0);
    return options->refinements ? visum_refine_flow(level, level->work, SWEEPS) : level->work;
}
