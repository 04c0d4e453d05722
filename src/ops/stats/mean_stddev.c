/* mean_stddev: the descriptor and the CPU's driver. */
#include <visum/stats.h>

#include "ops/stats/mean_stddev_drivers.h"
#include "ops/stats/operands.h"

enum {
    JOB_BYTES = SPAN_MAX_PIXELS,
    PART_MIN_PIXELS = 1024,  /* so that wide pixels do not need more scratch than the image */
    CHANNEL_COST_BYTES = 512 /* what starting and finishing a channel costs, as bytes summed */
};

mean_stddev_task visum_mean_stddev_task(const visum_call *call)
{
    visum_image src = call->in[0], mask = call->in[1];
    if (visum_rows_are_contiguous(&src) && visum_rows_are_contiguous(&mask)) {
        visum_join_rows(&src);
        visum_join_rows(&mask);
    }
    return (mean_stddev_task){.src = visum_view_of(&src),
                              .mask = visum_view_of(&mask),
                              .mean = visum_view_of(&call->out[0]),
                              .stddev = visum_view_of(&call->out[1]),
                              .channels = src.channels,
                              .type = src.type};
}

void visum_mean_stddev_divide(visum_call *call, mean_stddev_task *task, int64_t parts)
{
    task->parts = parts;
    if (parts > 1)
        task->partials = visum_scratch(call, task->src.batch * parts * task->channels *
                                                 (int64_t)sizeof(moments));
}

/* Jobs are cut by the shape alone, so that floats do not depend on the number of threads. A job is
 * one part of a large image, or several small images. */
typedef struct cpu_plan {
    mean_stddev_task task;
    int64_t pixels, part_pixels, images_per_job;
    void (*span_moments)(const mean_stddev_task *, pixel_span, void *, moments *);
    uint8_t *workspaces; /* for each worker: that of span_moments(), then room for its result */
    int64_t workspace_size, result_offset;
} cpu_plan;

static void sum_part(const void *context, int64_t index, int worker)
{
    const cpu_plan *plan = context;
    const int64_t image = index / plan->task.parts, part = index % plan->task.parts;
    const int64_t first = part * plan->part_pixels;
    const pixel_span span = {image, first, visum_min(first + plan->part_pixels, plan->pixels)};
    plan->span_moments(&plan->task, span, plan->workspaces + worker * plan->workspace_size,
                       partials_of(&plan->task, image, part));
}

static void merge_parts(const mean_stddev_task *task, int64_t image)
{
    const bool exact = sums_exactly(task->type);
    for (int64_t c = 0; c < task->channels; c++) {
        moments total = {{0}};
        for (int64_t part = 0; part < task->parts; part++) {
            moments_merge(&total, &partials_of(task, image, part)[c], exact);
            if (!exact)
                real_centre(&total.real);
        }
        store_moments(task, image, c, &total, exact);
    }
}

static void sum_images(const void *context, int64_t index, int worker)
{
    const cpu_plan *plan = context;
    const mean_stddev_task *task = &plan->task;
    uint8_t *workspace = plan->workspaces + worker * plan->workspace_size;
    moments *totals = (moments *)(workspace + plan->result_offset);
    const int64_t end = visum_min((index + 1) * plan->images_per_job, task->src.batch);
    for (int64_t image = index * plan->images_per_job; image < end; image++) {
        plan->span_moments(task, (pixel_span){image, 0, plan->pixels}, workspace, totals);
        for (int64_t c = 0; c < task->channels; c++)
            store_moments(task, image, c, &totals[c], sums_exactly(task->type));
    }
}

static void mean_stddev_cpu(visum_call *call)
{
    const visum_image *src = &call->in[0];
    cpu_plan plan = {.task = visum_mean_stddev_task(call),
                     .pixels = src->width * src->height,
                     .part_pixels = visum_round_up(visum_div_up(JOB_BYTES, visum_pixel_bytes(src)),
                                                   PART_MIN_PIXELS),
                     .span_moments = visum_span_moments_for(call),
                     .result_offset = visum_span_workspace_size_for(call)(src->channels)};
    plan.images_per_job = visum_div_up(JOB_BYTES, plan.pixels * visum_pixel_bytes(src) +
                                                      src->channels * CHANNEL_COST_BYTES);
    plan.workspace_size = visum_round_up(
        plan.result_offset + src->channels * (int64_t)sizeof(moments), VISUM_SCRATCH_ALIGNMENT);
    const int64_t parts = visum_div_up(plan.pixels, plan.part_pixels);
    const int64_t jobs = visum_div_up(src->batch * parts, plan.images_per_job);
    visum_mean_stddev_divide(call, &plan.task, parts);
    plan.workspaces = visum_scratch(call, visum_workers(call, jobs) * plan.workspace_size);

    visum_parallel(call, jobs, parts > 1 ? sum_part : sum_images, &plan);
    for (int64_t image = 0; parts > 1 && image < src->batch && visum_call_live(call); image++)
        merge_parts(&plan.task, image);
}

static void mean_stddev_shapes(const visum_image *const *inputs, const void *options,
                               visum_image *outputs)
{
    (void)options;
    outputs[0] = visum_dense_image(VISUM_F64, inputs[0]->channels, 1, 1, inputs[0]->batch);
    outputs[1] = outputs[0];
}

/* The worst case is a part that opens with an outlier, which becomes its pivot. */
static double mean_stddev_tolerance(const visum_image *const *inputs)
{
    return sums_exactly(inputs[0]->type) ? 0 : 1e-10;
}

static const visum_bench_case mean_stddev_bench[] = {
    {"u8", VISUM_U8, 3840, 2160, 1, 1, .gpu_target = 6, .cpu_target = 1, .host_target = 25},
    {"f32", VISUM_F32, 3840, 2160, 1, 1, .gpu_target = 12.5, .cpu_target = 1},
    {"u8, masked", VISUM_U8, 3840, 2160, 1, 1, .masked = true, .gpu_target = 8.5, .cpu_target = 1},
    {"u8, 3 channels", VISUM_U8, 3840, 2160, 3, 1, .cpu_target = 1},
    {"u8, odd view", VISUM_U8, 3837, 2160, 1, 1, .cpu_target = 1, .offset = 1},
    {"u16", VISUM_U16, 3840, 2160, 1, 1, .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_mean_stddev = {
    .info = {.name = "mean_stddev",
             .summary = "Measures the mean and the standard deviation of each channel",
             .details = "The deviation is the population's. Integers of up to 32 bits are summed "
                        "exactly, and other types in double precision. If no pixel counts, both "
                        "results are 0.",
             .input_count = 2,
             .output_count = 2},
    .inputs = {STATS_SOURCE, STATS_MASK},
    .outputs = {{.name = "mean", .help = "of each channel", .kind = VISUM_OPERAND_VECTOR},
                {.name = "stddev", .help = "of each channel", .kind = VISUM_OPERAND_VECTOR}},
    .shapes = mean_stddev_shapes,
    .tolerance = mean_stddev_tolerance,
    .reference = visum_mean_stddev_reference,
    .cpu = mean_stddev_cpu,
    .gpu = visum_mean_stddev_gpu,
    .bench = mean_stddev_bench,
};

visum_status visum_mean_stddev(visum_stream *stream, const visum_image *src,
                               const visum_image *mask, const visum_image *mean,
                               const visum_image *stddev)
{
    const visum_image *inputs[] = {src, mask}, *outputs[] = {mean, stddev};
    return visum_op_run(&visum_op_def_mean_stddev.info, stream, inputs, outputs, NULL);
}
