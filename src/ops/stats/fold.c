/* Folds: their tasks, and the CPU's drivers. */
#include <string.h>

#include "ops/stats/fold_drivers.h"

enum {
    JOB_BYTES = 1 << 18,
    PART_MIN_PIXELS = 1024,  /* so that wide pixels do not need more scratch than the image */
    RESULT_COST_BYTES = 512, /* what starting and finishing a result costs, as bytes folded */
    STRIP_UNIT = 64          /* channels that fill whole vectors of any type */
};

double visum_fold_tolerance(const visum_image *const *inputs)
{
    const visum_image *src = inputs[0];
    return format_of(src->type).infinity ? 1e-12 * (double)(src->width * src->height) : 0;
}

fold_task visum_fold_task(const visum_call *call, fold_kind kind, visum_image src,
                          const visum_image *other, const visum_image *mask, int outputs)
{
    const int64_t width = src.width;
    visum_image second = other ? *other : (visum_image){0}, kept = mask ? *mask : (visum_image){0};
    if (visum_rows_are_contiguous(&src) && visum_rows_are_contiguous(&second) &&
        visum_rows_are_contiguous(&kept)) {
        visum_join_rows(&src);
        visum_join_rows(&second);
        visum_join_rows(&kept);
    }
    fold_task task = {.src = visum_view_of(&src),
                      .other = visum_view_of(&second),
                      .mask = visum_view_of(&kept),
                      .channels = src.channels,
                      .lines = 1,
                      .format = format_of(src.type),
                      .kind = kind,
                      .position_width = width};
    if (kind > FOLD_EXTREMES && !kept.width) {
        task.other.width = task.src.width *= task.channels;
        task.channels = 1;
    }
    for (int i = 0; i < outputs; i++)
        task.out[i] = visum_view_of(&call->out[i]);
    return task;
}

void visum_fold_divide(visum_call *call, fold_task *task, int64_t parts)
{
    task->parts = parts;
    if (parts > 1)
        task->partials = visum_scratch(call, fold_images(task) * parts * fold_results(task) *
                                                 (int64_t)sizeof(fold_state));
}

/* Jobs are cut by the shape alone, so that floats do not depend on the number of threads. A job is
 * one part of a large image, several small images, or a strip of channels. */
typedef struct cpu_plan {
    fold_task task;
    int64_t pixels, part_pixels, images_per_job;
    int64_t strip_channels, strips;
    void (*fold_span)(const fold_task *, pixel_span, void *, fold_state *);
    int64_t (*locate)(const fold_task *, pixel_span, int64_t, uint64_t);
    uint8_t *workspaces; /* for each worker: that of fold_span(), then room for its states */
    int64_t workspace_size, states_offset;
} cpu_plan;

static cpu_plan start_plan(const visum_call *call, const fold_task *task, int64_t channels)
{
    cpu_plan plan = {.task = *task,
                     .pixels = task->src.width * task->src.height,
                     .fold_span = visum_fold_span_for(call),
                     .locate = visum_fold_locate_for(call),
                     .states_offset = visum_fold_workspace_size_for(call)(channels)};
    plan.workspace_size = visum_round_up(
        plan.states_offset + channels * (int64_t)sizeof(fold_state), VISUM_SCRATCH_ALIGNMENT);
    return plan;
}

static void find_pixel(const cpu_plan *plan, int64_t image, int64_t channel, word_pair *extreme,
                       uint64_t flips)
{
    const pixel_span rest = {image, (int64_t)~extreme->low, plan->pixels};
    if (extreme->low)
        extreme->low = ~(uint64_t)plan->locate(&plan->task, rest, channel, extreme->high ^ flips);
}

static void finish_image(const cpu_plan *plan, const fold_task *task, int64_t image,
                         fold_state *states)
{
    for (int64_t i = 0; i < fold_results(task); i++) {
        if (task->kind == FOLD_EXTREMES && task->output == OUTPUT_WHOLE) {
            find_pixel(plan, image, i, &states[i].first, all_bits(task->format));
            find_pixel(plan, image, i, &states[i].second, 0);
        }
        fold_store(task, image, i, states[i], task->kind, folds_reals(task));
    }
}

static void fold_part(const void *context, int64_t index, int worker)
{
    const cpu_plan *plan = context;
    const int64_t first = index % plan->task.parts * plan->part_pixels;
    const pixel_span span = {index / plan->task.parts, first,
                             visum_min(first + plan->part_pixels, plan->pixels)};
    fold_state *states = plan->task.partials + index * fold_results(&plan->task);
    memset(states, 0, (size_t)fold_results(&plan->task) * sizeof *states);
    plan->fold_span(&plan->task, span, plan->workspaces + worker * plan->workspace_size, states);
}

/* Pairwise, which keeps the rounding of floats small. */
static void merge_parts(const cpu_plan *plan, int64_t image)
{
    const fold_task *task = &plan->task;
    const int64_t results = fold_results(task);
    fold_state *states = task->partials + image * task->parts * results;
    for (int64_t parts = task->parts; parts > 1; parts = (parts + 1) / 2)
        for (int64_t i = 0; i < parts / 2 * results; i++)
            fold_merge(&states[i], states[i + (parts + 1) / 2 * results], task->kind,
                       folds_reals(task));
    finish_image(plan, task, image, states);
}

static void fold_whole_image(const cpu_plan *plan, const fold_task *task, int64_t image, int worker)
{
    uint8_t *workspace = plan->workspaces + worker * plan->workspace_size;
    fold_state *states = (fold_state *)(workspace + plan->states_offset);
    memset(states, 0, (size_t)fold_results(task) * sizeof *states);
    for (int64_t first = 0; first < plan->pixels; first += plan->part_pixels) {
        const pixel_span span = {image, first, visum_min(first + plan->part_pixels, plan->pixels)};
        plan->fold_span(task, span, workspace, states);
    }
    finish_image(plan, task, image, states);
}

static void fold_small_images(const void *context, int64_t index, int worker)
{
    const cpu_plan *plan = context;
    const int64_t end = visum_min((index + 1) * plan->images_per_job, fold_images(&plan->task));
    for (int64_t image = index * plan->images_per_job; image < end; image++)
        fold_whole_image(plan, &plan->task, image, worker);
}

static void fold_on_cpu(visum_call *call, const fold_task *task)
{
    const int64_t pixel_bytes = task->channels * task->format.size, images = fold_images(task);
    cpu_plan plan = start_plan(call, task, task->channels);
    plan.part_pixels = visum_round_up(visum_div_up(JOB_BYTES, pixel_bytes), PART_MIN_PIXELS);
    plan.images_per_job =
        visum_div_up(JOB_BYTES, plan.pixels * pixel_bytes + fold_results(task) * RESULT_COST_BYTES);
    const int64_t parts = visum_div_up(plan.pixels, plan.part_pixels);
    const int64_t jobs = visum_div_up(images * parts, plan.images_per_job);
    visum_fold_divide(call, &plan.task, parts);
    plan.workspaces = visum_scratch(call, visum_workers(call, jobs) * plan.workspace_size);

    visum_parallel(call, jobs, parts > 1 ? fold_part : fold_small_images, &plan);
    for (int64_t image = 0; parts > 1 && image < images && visum_call_live(call); image++)
        merge_parts(&plan, image);
}

void visum_fold(visum_call *call, const fold_task *task)
{
    (call->gpu ? visum_fold_gpu : fold_on_cpu)(call, task);
}

/* The last strip of an image is what does not fill whole vectors, which may be nothing. */
static void fold_strip(const void *context, int64_t index, int worker)
{
    const cpu_plan *plan = context;
    fold_task task = plan->task;
    const int64_t strip = index % plan->strips, body = task.channels & -(int64_t)STRIP_UNIT;
    const int64_t first = visum_min(strip * plan->strip_channels, body);
    const int64_t end =
        first < body ? visum_min(first + plan->strip_channels, body) : task.channels;
    task.channels = end - first;
    task.src.data += first * task.format.size;
    task.out[0].data += first * (task.kind == FOLD_SUM ? 8 : task.format.size);
    if (task.channels)
        fold_whole_image(plan, &task, index / plan->strips, worker);
}

void visum_fold_strips(visum_call *call, const fold_task *task)
{
    const int64_t strip_channels = FOLD_VECTOR_CHANNELS / task->format.size;
    cpu_plan plan = start_plan(call, task, visum_min(task->channels, strip_channels));
    plan.part_pixels = FOLD_STRIP_PIXELS;
    plan.strip_channels = strip_channels;
    plan.strips = visum_div_up(task->channels & -(int64_t)STRIP_UNIT, strip_channels) + 1;
    const int64_t jobs = task->src.batch * plan.strips;
    plan.workspaces = visum_scratch(call, visum_workers(call, jobs) * plan.workspace_size);
    visum_parallel(call, jobs, fold_strip, &plan);
}
