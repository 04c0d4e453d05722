/* reduce: its descriptor, and how it becomes a fold. */
#include <visum/stats.h>

#include "ops/stats/fold_drivers.h"
#include "ops/stats/operands.h"

static fold_task task_for(const visum_call *call, visum_image src)
{
    static const fold_output outputs[] = {[VISUM_REDUCE_SUM] = OUTPUT_WHOLE,
                                          [VISUM_REDUCE_MEAN] = OUTPUT_MEAN,
                                          [VISUM_REDUCE_MIN] = OUTPUT_MIN,
                                          [VISUM_REDUCE_MAX] = OUTPUT_MAX};
    const visum_reduction op = ((const visum_reduce_options *)call->options)->op;
    const bool sums = op == VISUM_REDUCE_SUM || op == VISUM_REDUCE_MEAN;
    fold_task task = visum_fold_task(call, sums ? FOLD_SUM : FOLD_EXTREMES, src, NULL, NULL, 1);
    task.output = outputs[op];
    task.src = visum_view_of(&src);
    return task;
}

/* Each row is an image of its own. */
static void reduce_to_column(visum_call *call)
{
    fold_task task = task_for(call, call->in[0]);
    task.lines = task.src.height;
    task.src.height = 1;
    visum_fold(call, &task);
}

/* Each row is one pixel, with a channel for each element. */
static void reduce_to_row(visum_call *call)
{
    fold_task task = task_for(call, call->in[0]);
    task.channels *= task.src.width;
    task.src.width = 1;
    (call->gpu ? visum_fold_strips_gpu : visum_fold_strips)(call, &task);
}

static void run_reduce(visum_call *call)
{
    const visum_reduce_options *options = call->options;
    (options->to == VISUM_REDUCE_TO_ROW ? reduce_to_row : reduce_to_column)(call);
}

static void reduce_shapes(const visum_image *const *inputs, const void *given, visum_image *outputs)
{
    const visum_reduce_options *options = given;
    const visum_image *src = inputs[0];
    const bool to_row = options->to == VISUM_REDUCE_TO_ROW;
    const visum_type type = options->op == VISUM_REDUCE_SUM    ? sum_type_of(src->type)
                            : options->op == VISUM_REDUCE_MEAN ? VISUM_F64
                                                               : src->type;
    outputs[0] = visum_dense_image(type, to_row ? src->width : 1, to_row ? 1 : src->height,
                                   src->channels, src->batch);
}

static double reduce_tolerance(const visum_image *const *inputs)
{
    const visum_image *src = inputs[0];
    return visum_fold_tolerance(inputs) / (double)visum_min(src->width, src->height);
}

static const visum_option reduce_options[] = {
    {.name = "to",
     .help = "a row, with a result for each column, or a column, with one for each row",
     .kind = VISUM_OPTION_CHOICE,
     .offset = offsetof(visum_reduce_options, to),
     .choices = (const char *const[]){"row", "column", NULL}},
    {.name = "op",
     .help = "what to find",
     .kind = VISUM_OPTION_CHOICE,
     .offset = offsetof(visum_reduce_options, op),
     .choices = (const char *const[]){"sum", "mean", "min", "max", NULL}},
};

static const char *const reduce_trials[] = {"to=row", "to=column", NULL};

static const visum_bench_case reduce_bench[] = {
    {"u8, sums to a row", VISUM_U8, 3840, 2160, 1, 1, .cpu_target = 1},
    {"u8, sums to a column", VISUM_U8, 3840, 2160, 1, 1, .options = "to=column", .cpu_target = 1},
    {"f32, maxima to a row", VISUM_F32, 3840, 2160, 1, 1, .options = "op=max", .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_reduce = {
    .info = {.name = "reduce",
             .summary = "Reduces an image to one row or one column",
             .details = "Channels stay apart. Sums are s64 for integers, u64 for u64, and f64 for "
                        "floats. Means are f64. Minima and maxima keep the type and skip NaN; a "
                        "line of nothing else gives NaN.",
             .input_count = 1,
             .output_count = 1,
             .option_count = VISUM_COUNT(reduce_options),
             .options_size = sizeof(visum_reduce_options)},
    .inputs = {STATS_SOURCE},
    .outputs = {{.name = "dst", .help = "the row or the column"}},
    .options = reduce_options,
    .shapes = reduce_shapes,
    .tolerance = reduce_tolerance,
    .reference = visum_reduce_reference,
    .cpu = run_reduce,
    .gpu = run_reduce,
    .trials = reduce_trials,
    .bench = reduce_bench,
};

VISUM_DEFINE_FUNCTIONS(reduce)
