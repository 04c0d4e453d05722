/* histogram: the GPU's driver. It makes one launch, or two if the cells do not fit shared memory.
 */
#include "ops/stats/gpu_plans.h"
#include "ops/stats/histogram_drivers.h"

extern const visum_module visum_module_histogram_8, visum_module_histogram_16,
    visum_module_histogram_32, visum_module_histogram_general;

static int64_t count_cells(const histogram_task *task)
{
    return task->channels * task->rule.bins;
}

/* Lays out a table of `cells`, with `extra_words` after it. Small blocks get fewer copies, since
 * clearing them would take longer than counting. */
static void plan_table(histogram_args *args, int64_t cells, int64_t extra_words, int threads)
{
    const int64_t words = visum_min(HISTOGRAM_TABLE_WORDS, visum_max(8 * (int64_t)threads, cells));
    int64_t copies = WARP;
    while (copies * cells > words)
        copies /= 2;
    args->copies = (uint32_t)copies;
    args->table_words = (uint32_t)visum_round_up(copies * cells + extra_words, 4);
}

static void launch(visum_call *call, const visum_module *module, histogram_args *args, int threads)
{
    const histogram_task *task = &args->task;
    if (task->parts > 1 || !args->copies)
        args->totals = visum_scratch_zeroed(call, task->src.batch * count_cells(task) * 8);
    const visum_grid grid = {task->src.batch * task->parts, threads,
                             4 * (int64_t)args->table_words};
    visum_launch(call, module, module->name, grid, args);
}

static const visum_module *packed_module(const histogram_task *task)
{
    if (task->channels > CHUNK_MAX_CHANNELS || count_cells(task) > HISTOGRAM_TABLE_WORDS)
        return NULL;
    if (task->format.size == 1)
        return count_cells(task) <= HISTOGRAM_BYTE_CELLS ? &visum_module_histogram_8 : NULL;
    if (task->format.type == VISUM_F32)
        return &visum_module_histogram_32;
    return task->rule.shift >= 0 ? &visum_module_histogram_16 : NULL;
}

static bool launch_packed(visum_call *call, const histogram_task *task)
{
    const visum_module *module = packed_module(task);
    const chunk_request request = {.src = task->src,
                                   .mask = task->mask,
                                   .type = task->format.type,
                                   .channels = task->channels,
                                   .images = task->src.batch,
                                   .most_threads = HISTOGRAM_THREADS,
                                   .resident = 1};
    histogram_args args = {.task = *task};
    int threads = 0;
    if (!module || !visum_plan_chunks(call, &request, &args.plan, &threads, &args.task.parts))
        return false;
    if (task->format.size == 1)
        plan_table(&args, 256 * task->channels, count_cells(task), threads);
    else
        plan_table(&args, count_cells(task), 0, threads);
    launch(call, module, &args, threads);
    return true;
}

static void launch_general(visum_call *call, const histogram_task *task)
{
    const int64_t elements = task->src.width * task->src.height * task->channels;
    const int64_t turns = visum_div_up(elements, 16);
    const int threads = (int)visum_min(visum_round_up(turns, WARP), HISTOGRAM_THREADS);
    const int64_t parts = visum_count_parts(call, 1, visum_div_up(turns, threads), task->src.batch);
    histogram_args args = {.task = *task};
    args.task.parts =
        visum_clamp(parts, visum_div_up(elements, HISTOGRAM_PART_ELEMENTS), HISTOGRAM_MAX_PARTS);
    const int64_t step = args.task.parts * threads;
    args.step_channel = step % task->channels;
    args.step_x = step / task->channels % task->src.width;
    args.step_y = step / task->channels / task->src.width;
    plan_table(&args, count_cells(task), 0, threads);
    launch(call, &visum_module_histogram_general, &args, threads);
    if (!args.copies) {
        const int64_t blocks = visum_div_up(task->src.batch * count_cells(task), HISTOGRAM_THREADS);
        visum_launch(call, &visum_module_histogram_general, "histogram_store",
                     (visum_grid){blocks, HISTOGRAM_THREADS, 0}, &args);
    }
}

void visum_histogram_gpu(visum_call *call)
{
    const histogram_task task = visum_histogram_task(call);
    if (!launch_packed(call, &task))
        launch_general(call, &task);
}
