#include "ops/flow/steps_host.h"

extern const visum_module visum_module_flow_methods, visum_module_flow_uses;

enum { JOB_PIXELS = 1 << 15 };

#define STEP_KERNEL_NAME(name, args_type) [STEP_##name] = "flow_" #name,

visum_grid visum_plan_step(step_grid *grid, int32_t rows)
{
    const visum_size tile = {STEP_COLUMNS, STEP_WARPS * rows};
    return (visum_grid){
        visum_plan_grid(&grid->tiles, grid->shape.width, grid->shape.height, tile, grid->pairs),
        STEP_THREADS, 0};
}

void visum_run_step(visum_call *call, flow_step step, step_grid *grid, int32_t reach)
{
    static const char *const kernels[] = {STEPS_EVERYWHERE(STEP_KERNEL_NAME)};
    const plane_shape *shape = &grid->shape;
    grid->reach = reach;
    if (call->gpu) {
        /* A thread takes more rows once there are more than all the multiprocessors hold. */
        const int32_t rows =
            (int32_t)visum_clamp(visum_div_up((int64_t)shape->area * grid->pairs,
                                              2048 * (int64_t)call->gpu->multiprocessors),
                                 1, 8);
        visum_launch(call,
                     step < STEP_magnitude ? &visum_module_flow_methods : &visum_module_flow_uses,
                     kernels[step], visum_plan_step(grid, rows), grid);
        return;
    }
    const step_job job = {step, grid, visum_div_up(JOB_PIXELS, shape->width)};
    visum_parallel(call, visum_div_up((int64_t)grid->pairs * shape->height, job.rows),
                   is_reference(call) ? visum_step_rows_reference : visum_step_rows_for(call),
                   &job);
}

/* Each stage follows one row behind the last, so that rows go through them all while they are in
 * the cache. Bands come first, and narrow with each stage; then the wedges that are left between
 * them. */
typedef struct series_job {
    const step_series *series;
    visum_job run_rows;
    int64_t bands;
    bool takes_wedges;
} series_job;

static void run_series_job(const void *context, int64_t index, int worker)
{
    const series_job *job = context;
    const step_series *series = job->series;
    const int64_t height = series->stages->grid->shape.height, count = series->count,
                  end = height * (index + 1) / job->bands,
                  top = job->takes_wedges ? end : height * index / job->bands,
                  top_slope = job->takes_wedges ? -1 : top > 0,
                  end_slope = job->takes_wedges ? 1 : -(end < height);
    for (int64_t front = top - 1; front < end + 2 * count; front++)
        for (int64_t stage = 0, y = front; stage < count; stage++, y--)
            if (y >= top + top_slope * (stage + 1) && y < end + end_slope * (stage + 1))
                job->run_rows(
                    &(step_job){series->stages[stage].step, series->stages[stage].grid, 1}, y,
                    worker);
}

void visum_run_series(visum_call *call, const step_series *series)
{
    const plane_shape *shape = &series->stages->grid->shape;
    if (is_reference(call)) {
        for (int32_t i = 0; i < series->count; i++)
            visum_parallel(
                call, 1, visum_step_rows_reference,
                &(step_job){series->stages[i].step, series->stages[i].grid, shape->height});
        return;
    }
    const int64_t most = visum_min(shape->height / (2 * series->count + 2),
                                   (int64_t)shape->area * series->count / JOB_PIXELS);
    series_job job = {series, visum_step_rows_for(call), visum_workers(call, visum_max(most, 1))};
    visum_parallel(call, job.bands, run_series_job, &job);
    job.takes_wedges = true;
    if (job.bands > 1)
        visum_parallel(call, job.bands - 1, run_series_job, &job);
}
