/* histogram: the descriptor and the CPU's driver. */
#include <math.h>

#include "core/op.h"
#include "ops/stats/histogram_drivers.h"
#include "ops/stats/operands.h"

enum {
    MAX_BINS = 1 << 20,
    JOB_ELEMENTS = 1 << 16,
    SPAN_PIXELS = 1 << 30,
    PARTS_PER_WORKER = 4 /* so that a thread that is held up does not hold up the call */
};

/* So that no product on the way to a bin overflows. */
#define MAX_EDGE 1e300

visum_histogram_options visum_histogram_range(const visum_call *call)
{
    visum_histogram_options range = *(const visum_histogram_options *)call->options;
    const element_format format = format_of(call->in[0].type);
    if (range.low == 0 && range.high == 0) {
        range.low = format.infinity ? 0 : 0 - (double)format.sign;
        range.high = format.infinity ? 1 : range.low + ldexp(1, 8 * format.size);
    }
    return range;
}

/* Its exponent, if x is a power of two that is neither huge nor tiny; otherwise INT32_MIN. */
static int32_t exact_log2(double x)
{
    int exponent = 0;
    return frexp(x, &exponent) == 0.5 && exponent > -100 && exponent < 100 ? exponent - 1
                                                                           : INT32_MIN;
}

static binning plan_bins(visum_histogram_options range, element_format format)
{
    binning rule = {.low = range.low,
                    .span = range.high - range.low,
                    .last = format.infinity ? range.high : ceil(range.high) - 1,
                    .bins = range.bins,
                    .shift = -1};
    if (exact_log2(rule.span) != INT32_MIN)
        rule.inverse_span = 1 / rule.span;
    const int32_t shift = exact_log2(rule.span / rule.bins);
    if (format.size == 2 && !format.infinity && shift >= 0 && shift <= 16 &&
        rule.low == floor(rule.low) && fabs(rule.low) < 0x1p30 &&
        range.high == rule.low + ldexp(rule.bins, shift)) {
        rule.shift = shift;
        rule.first_key = (int32_t)rule.low + (int32_t)format.sign;
    }
    return rule;
}

histogram_task visum_histogram_task(const visum_call *call)
{
    visum_image src = call->in[0], mask = call->in[1];
    if (visum_rows_are_contiguous(&src) && visum_rows_are_contiguous(&mask)) {
        visum_join_rows(&src);
        visum_join_rows(&mask);
    }
    return (histogram_task){.src = visum_view_of(&src),
                            .mask = visum_view_of(&mask),
                            .counts = visum_view_of(&call->out[0]),
                            .channels = src.channels,
                            .format = format_of(src.type),
                            .rule = plan_bins(visum_histogram_range(call), format_of(src.type))};
}

/* A job is one part of a large image, or several small images. */
typedef struct cpu_plan {
    histogram_task task;
    int64_t pixels, part_pixels, parts_per_job;
    visum_view partials; /* an image of counts for each part, if there are several */
    void (*count_span)(const histogram_task *, pixel_span, const visum_view *);
} cpu_plan;

static void count_part(const cpu_plan *plan, int64_t index)
{
    const histogram_task *task = &plan->task;
    visum_view to = task->parts > 1 ? plan->partials : task->counts;
    to.data = visum_row(&to, index, 0);
    for (int64_t c = 0; c < task->channels; c++)
        memset(visum_row(&to, 0, c), 0, (size_t)task->rule.bins * sizeof(int64_t));
    const int64_t start = index % task->parts * plan->part_pixels;
    const int64_t end = visum_min(start + plan->part_pixels, plan->pixels);
    for (int64_t first = start; first < end; first += SPAN_PIXELS)
        plan->count_span(
            task, (pixel_span){index / task->parts, first, visum_min(first + SPAN_PIXELS, end)},
            &to);
}

static void count_parts(const void *context, int64_t index, int worker)
{
    (void)worker;
    const cpu_plan *plan = context;
    const int64_t end =
        visum_min((index + 1) * plan->parts_per_job, plan->task.src.batch * plan->task.parts);
    for (int64_t part = index * plan->parts_per_job; part < end; part++)
        count_part(plan, part);
}

static void merge_parts(const cpu_plan *plan, int64_t image, int64_t channel)
{
    const histogram_task *task = &plan->task;
    const int64_t bins = task->rule.bins;
    int64_t *counts = counts_of(task, image, channel);
    memset(counts, 0, (size_t)bins * sizeof *counts);
    for (int64_t part = image * task->parts; part < (image + 1) * task->parts; part++) {
        const int64_t *partial = (const int64_t *)visum_row(&plan->partials, part, channel);
        for (int64_t bin = 0; bin < bins; bin++)
            counts[bin] += partial[bin];
    }
}

static void histogram_cpu(visum_call *call)
{
    const visum_image *src = &call->in[0];
    cpu_plan plan = {.task = visum_histogram_task(call),
                     .pixels = src->width * src->height,
                     .count_span = visum_histogram_span_for(call)};
    const int64_t bins = plan.task.rule.bins;
    /* A part has enough pixels for its counts to take less room than they do. */
    const int64_t most_parts = plan.pixels / visum_max(JOB_ELEMENTS / src->channels, 8 * bins);
    const int64_t wanted =
        call->workers > 1 ? PARTS_PER_WORKER * (int64_t)call->workers / src->batch : 1;
    const int64_t parts = visum_max(visum_min(wanted, most_parts), 1);
    plan.task.parts = parts;
    plan.part_pixels = visum_div_up(plan.pixels, parts);
    plan.parts_per_job = visum_div_up(JOB_ELEMENTS, (plan.part_pixels + bins) * src->channels);
    if (parts > 1) {
        const visum_image partials =
            visum_scratch_image(call, VISUM_S64, bins, src->channels, 1, src->batch * parts);
        plan.partials = visum_view_of(&partials);
    }
    visum_parallel(call, visum_div_up(src->batch * parts, plan.parts_per_job), count_parts, &plan);
    for (int64_t i = 0; parts > 1 && i < src->batch * src->channels && visum_call_live(call); i++)
        merge_parts(&plan, i / src->channels, i % src->channels);
}

static visum_status check_histogram(const visum_image *const *inputs, const void *given)
{
    (void)inputs;
    const visum_histogram_options *options = given;
    if (options->low < options->high || (options->low == 0 && options->high == 0))
        return VISUM_OK;
    return VISUM_FAIL(VISUM_ERROR_ARGUMENT,
                      "low is %g and high is %g; high must be the greater, or both must be 0",
                      options->low, options->high);
}

static void histogram_shapes(const visum_image *const *inputs, const void *options,
                             visum_image *outputs)
{
    outputs[0] = visum_dense_image(VISUM_S64, ((const visum_histogram_options *)options)->bins,
                                   inputs[0]->channels, 1, inputs[0]->batch);
}

static const visum_option histogram_options[] = {
    {.name = "bins",
     .help = "how many bins of equal width",
     .kind = VISUM_OPTION_INT,
     .offset = offsetof(visum_histogram_options, bins),
     .initial = 256,
     .min = 1,
     .max = MAX_BINS},
    {.name = "low",
     .help = "where the first bin starts",
     .kind = VISUM_OPTION_REAL,
     .offset = offsetof(visum_histogram_options, low),
     .min = -MAX_EDGE,
     .max = MAX_EDGE},
    {.name = "high",
     .help = "where the last bin ends; if both are 0, the bins span the type, or 0 to 1 for floats",
     .kind = VISUM_OPTION_REAL,
     .offset = offsetof(visum_histogram_options, high),
     .min = -MAX_EDGE,
     .max = MAX_EDGE},
};

static const char *const histogram_trials[] = {"bins=256", "bins=1..3000 low=-40..60 high=100..300",
                                               "bins=20 low=-12 high=148", NULL};

static const visum_bench_case histogram_bench[] = {
    {"u8", VISUM_U8, 3840, 2160, 1, 1, .gpu_target = 9, .cpu_target = 1},
    {"u8, odd view", VISUM_U8, 3837, 2160, 1, 1, .cpu_target = 1, .offset = 1},
    {"u16", VISUM_U16, 3840, 2160, 1, 1, .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_histogram = {
    .info = {.name = "histogram",
             .summary = "Counts the values of each channel in bins of equal width",
             .details = "Values outside the range, and NaN, are not counted. An integer that "
                        "equals high is outside, as in OpenCV; a float that does is in the last "
                        "bin, as in NumPy.",
             .input_count = 2,
             .output_count = 1,
             .option_count = VISUM_COUNT(histogram_options),
             .options_size = sizeof(visum_histogram_options)},
    .inputs = {{.name = "src", .help = "the image", .types = STATS_TYPES_IN_F64}, STATS_MASK},
    .outputs = {{.name = "counts",
                 .help = "a row of bins for each channel",
                 .kind = VISUM_OPERAND_VECTOR}},
    .options = histogram_options,
    .check = check_histogram,
    .shapes = histogram_shapes,
    .reference = visum_histogram_reference,
    .cpu = histogram_cpu,
    .gpu = visum_histogram_gpu,
    .trials = histogram_trials,
    .bench = histogram_bench,
};

VISUM_DEFINE_INIT(histogram)

visum_status visum_histogram(visum_stream *stream, const visum_image *src, const visum_image *mask,
                             const visum_image *counts, const visum_histogram_options *options)
{
    const visum_image *inputs[] = {src, mask};
    return visum_op_run(&visum_op_def_histogram.info, stream, inputs, &counts, options);
}
