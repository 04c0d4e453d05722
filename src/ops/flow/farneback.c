/* A level of Farnebäck's method. */
#include <math.h>

#include "ops/flow/level.h"

extern const visum_module visum_module_flow_farneback;

static void fit_quadratics(const flow_level *level, plane_id frame, plane_id spare, plane_id to)
{
    const int32_t radius = level->options->poly_n;
    const double sigma = level->options->poly_sigma;
    double weights[MAX_FIT_RADIUS + 1] = {0}, moments[3] = {0};
    for (int32_t k = -radius; k <= radius; k++) {
        const double square = k * k,
                     weight = weights[k < 0 ? -k : k] = exp(-square / (2 * sigma * sigma));
        moments[0] += weight;
        moments[1] += weight * square;
        moments[2] += weight * square * square;
    }
    const double mean = moments[1] / moments[0];
    fit_args args = {level->grid, frame, spare, radius};
    for (int32_t k = 0; k <= radius; k++) {
        args.mean[k] = (float)(weights[k] / moments[0]);
        args.linear[k] = (float)(weights[k] * k / moments[1]);
        args.square[k] = (float)(weights[k] * (k * k - mean) / (moments[2] - mean * moments[1]));
    }
    visum_run_step(level->call, STEP_fit_down, &args.grid, 0);
    args.from = spare;
    args.to = to;
    visum_run_step(level->call, STEP_fit_across, &args.grid, radius);
}

/* The height of tile that takes the least time, with two to a multiprocessor; 0 if none fits. */
static int32_t choose_tile_rows(const visum_gpu *gpu, step_grid *grid, int32_t radius)
{
    /* Beyond these, the cache is too small, or the margins cost more than a second kernel. */
    enum { MOST_BYTES = 96 << 10, MOST_RADIUS = 12 };
    int32_t best = 0;
    int64_t least = INT64_MAX;
    for (int32_t rows = 4; tile_bytes(rows, radius) <= visum_min(gpu->shared_limit, MOST_BYTES);
         rows += 4) {
        const int64_t tiles = visum_plan_grid(&grid->tiles, grid->shape.width, grid->shape.height,
                                              (visum_size){TILE_COLUMNS, rows}, grid->pairs),
                      time = visum_div_up(tiles, 2 * (int64_t)gpu->multiprocessors) *
                             (rows + 2 * radius);
        best = time < least ? rows : best;
        least = visum_min(least, time);
    }
    return radius <= MOST_RADIUS ? best : 0;
}

static void iterate_farneback_on_gpu(visum_call *call, farneback_args *args)
{
    const visum_module *module = &visum_module_flow_farneback;
    step_grid *grid = &args->grid;
    const int32_t width = grid->shape.width, height = grid->shape.height,
                  rows = choose_tile_rows(call->gpu, grid, args->radius);
    if (rows) {
        const int64_t tiles = visum_plan_grid(&grid->tiles, width, height,
                                              (visum_size){TILE_COLUMNS, rows}, grid->pairs);
        visum_launch(call, module, "flow_farneback",
                     (visum_grid){tiles, TILE_THREADS, tile_bytes(rows, args->radius)}, args);
        return;
    }
    int64_t tiles =
        visum_plan_grid(&grid->tiles, width, height, (visum_size){RUN_COLUMNS, 1}, grid->pairs);
    visum_launch(call, module, "flow_sum_across",
                 (visum_grid){tiles, RUN_THREADS,
                              (int64_t)sizeof(float) * TERM_PLANES * run_pitch(args->radius)},
                 args);
    tiles = visum_plan_grid(&grid->tiles, width, height, (visum_size){32, SOLVE_ROWS}, grid->pairs);
    visum_launch(call, module, "flow_solve", (visum_grid){tiles, SOLVE_THREADS, 0}, args);
}

static void iterate_farneback(visum_call *call, farneback_args *args, float *rings)
{
    if (call->gpu) {
        iterate_farneback_on_gpu(call, args);
    } else if (is_reference(call)) {
        visum_run_step(call, STEP_terms, &args->grid, 0);
        visum_run_step(call, STEP_sum_across, &args->grid, args->radius);
        visum_run_step(call, STEP_solve, &args->grid, 0);
    } else {
        visum_parallel(call, count_bands(&args->grid.shape), visum_farneback_band_for(call),
                       &(band_job){args, rings});
    }
}

plane_id visum_farneback_level(const flow_level *level)
{
    visum_call *call = level->call;
    const flow_options *options = level->options;
    const int32_t radius = options->window / 2;
    farneback_args args = {
        level->grid,      {level_plane(level, 4), level_plane(level, 4 + FIT_PLANES)},
        level->work,      .sums = level_plane(level, 4 + 2 * FIT_PLANES),
        .radius = radius, .is_weighted = options->gaussian};
    for (int32_t k = -radius; k <= radius; k++)
        args.weights[radius + k] =
            options->gaussian ? (float)exp(-0.5 * pow(k / (0.3 * radius), 2)) : 1;
    fit_quadratics(level, level->a, args.sums, args.fits[0]);
    fit_quadratics(level, level->b, args.sums, args.fits[1]);
    const int64_t workers = visum_workers(call, count_bands(&args.grid.shape));
    float *rings =
        call->gpu ? NULL
                  : visum_scratch(call, workers * band_floats(radius) * (int64_t)sizeof(float));
    for (int32_t i = 0; i < options->iterations; i++, args.flow = args.to) {
        args.to = other_flow(level, args.flow);
        iterate_farneback(call, &args, rings);
    }
    return args.flow;
}
