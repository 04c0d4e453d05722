/* Runs that cover the same rows share the work down those, and a longer run builds on a shorter one
 * within it. So an ellipse or a cross costs its width and its height, not its area. */
#include "ops/filter/morphology_cpu.h"

#include <stdlib.h>

static int compare_runs(const void *a, const void *b)
{
    const element_run *first = a, *second = b;
    return first->length != second->length ? first->length - second->length
                                           : first->top - second->top;
}

static void start_step(extremes_work *work, const int64_t *places, int64_t target)
{
    work->steps[work->count++] = (extremes_step){target, 0, places};
}

static void add_place(extremes_work *work, int64_t **places, int64_t place)
{
    *(*places)++ = place;
    work->steps[work->count - 1].count++;
}

/* `columns` gets the least of the rows of `run`. It holds that of `done`. */
static void plan_columns(extremes_work *work, int64_t **places, int64_t columns, element_run run,
                         element_run done)
{
    const bool builds_on =
        done.length && run.top <= done.top && run.top + run.length >= done.top + done.length;
    start_step(work, *places, columns);
    if (builds_on)
        add_place(work, places, columns);
    for (int64_t y = run.top; y < run.top + run.length; y++)
        if (!builds_on || y < done.top || y >= done.top + done.length)
            add_place(work, places, y * work->tiles.pitch);
}

static void plan_steps(extremes_work *work, int64_t *places, const element_run *runs, int64_t count)
{
    const int64_t pitch = work->tiles.pitch, columns = -pitch, result = -STEP_ROWS * pitch;
    element_run done = {0};
    for (int64_t i = 0; i < count; i++) {
        const element_run run = runs[i];
        if (run.length > 1 && compare_runs(&run, &done)) {
            plan_columns(work, &places, columns, run, done);
            done = run;
        }
        if (!i || work->steps[work->count - 1].target != result) {
            start_step(work, places, result);
            if (i)
                add_place(work, &places, result);
        }
        add_place(work, &places,
                  (run.length > 1 ? columns : run.top * pitch) +
                      run.x * frame_pixel_bytes(&work->tiles.frame));
    }
}

void visum_extremes_cpu(visum_call *call, const window_frame *frame, uint32_t flip,
                        element_run *runs, int64_t count, int64_t pixels)
{
    const int64_t pixel_bytes = frame_pixel_bytes(frame);
    const visum_size size = {(int32_t)(4096 / pixel_bytes), visum_max32(48, 3 * frame->height)};
    /* A run of two pixels or more takes at most two steps, with three more places than pixels. */
    int64_t *places = visum_scratch(call, 3 * pixels * (int64_t)sizeof *places);
    extremes_work work = {visum_plan_cpu_tiles(call, frame, size, pixel_bytes, STEP_ROWS, 0), flip,
                          visum_scratch(call, pixels * (int64_t)sizeof *work.steps)};
    if (pixels && visum_call_live(call)) {
        qsort(runs, (size_t)count, sizeof *runs, compare_runs);
        plan_steps(&work, places, runs, count);
    }
    visum_parallel(call, work.tiles.count, visum_extremes_tile_for(call), &work);
}
