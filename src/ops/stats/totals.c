/* sum, count_nonzero and norm: their descriptors. */
#include <visum/stats.h>

#include "ops/stats/fold_drivers.h"
#include "ops/stats/operands.h"

static void run_sum(visum_call *call)
{
    const fold_task task = visum_fold_task(call, FOLD_SUM, call->in[0], NULL, &call->in[1], 1);
    visum_fold(call, &task);
}

static void sum_shapes(const visum_image *const *inputs, const void *options, visum_image *outputs)
{
    (void)options;
    const visum_image *src = inputs[0];
    outputs[0] = visum_dense_image(sum_type_of(src->type), src->channels, 1, 1, src->batch);
}

static const visum_bench_case sum_bench[] = {
    {"u8, 3 channels", VISUM_U8, 3840, 2160, 3, 1, .gpu_target = 10.5, .cpu_target = 1},
    {"u8, 3 channels, odd view", VISUM_U8, 3837, 2160, 3, 1, .cpu_target = 1, .offset = 1},
    {"f32", VISUM_F32, 3840, 2160, 1, 1, .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_sum = {
    .info = {.name = "sum",
             .summary = "Sums each channel",
             .details = "Integers are summed exactly, to s64, or for u64 to u64. Floats are summed "
                        "in double precision. If no pixel counts, the sum is 0.",
             .input_count = 2,
             .output_count = 1},
    .inputs = {STATS_SOURCE, STATS_MASK},
    .outputs = {{.name = "sum", .help = "of each channel", .kind = VISUM_OPERAND_VECTOR}},
    .shapes = sum_shapes,
    .tolerance = visum_fold_tolerance,
    .reference = visum_sum_reference,
    .cpu = run_sum,
    .gpu = run_sum,
    .bench = sum_bench,
};

visum_status visum_sum(visum_stream *stream, const visum_image *src, const visum_image *mask,
                       const visum_image *sum)
{
    const visum_image *inputs[] = {src, mask};
    return visum_op_run(&visum_op_def_sum.info, stream, inputs, &sum, NULL);
}

static void run_count_nonzero(visum_call *call)
{
    const fold_task task = visum_fold_task(call, FOLD_NONZERO, call->in[0], NULL, &call->in[1], 1);
    visum_fold(call, &task);
}

static void count_nonzero_shapes(const visum_image *const *inputs, const void *options,
                                 visum_image *outputs)
{
    (void)options;
    outputs[0] = visum_dense_image(VISUM_S64, 1, 1, 1, inputs[0]->batch);
}

static const visum_bench_case count_nonzero_bench[] = {
    {"u8", VISUM_U8, 3840, 2160, 1, 1, .gpu_target = 5.5, .cpu_target = 1},
    {"u8, odd view", VISUM_U8, 3837, 2160, 1, 1, .cpu_target = 1, .offset = 1},
    {0},
};

const visum_op_def visum_op_def_count_nonzero = {
    .info = {.name = "count_nonzero",
             .summary = "Counts the elements that are not zero",
             .details = "All channels count together. A NaN is not zero, and -0 is.",
             .input_count = 2,
             .output_count = 1},
    .inputs = {STATS_SOURCE, STATS_MASK},
    .outputs = {{.name = "count", .help = "over all channels", .kind = VISUM_OPERAND_SCALAR}},
    .shapes = count_nonzero_shapes,
    .reference = visum_count_nonzero_reference,
    .cpu = run_count_nonzero,
    .gpu = run_count_nonzero,
    .bench = count_nonzero_bench,
};

visum_status visum_count_nonzero(visum_stream *stream, const visum_image *src,
                                 const visum_image *mask, const visum_image *count)
{
    const visum_image *inputs[] = {src, mask};
    return visum_op_run(&visum_op_def_count_nonzero.info, stream, inputs, &count, NULL);
}

static void run_norm(visum_call *call)
{
    static const fold_kind kinds[] = {
        [VISUM_NORM_L1] = FOLD_L1, [VISUM_NORM_L2] = FOLD_L2, [VISUM_NORM_INF] = FOLD_INF};
    const visum_norm_options *options = call->options;
    const fold_task task =
        visum_fold_task(call, kinds[options->kind], call->in[0], &call->in[1], &call->in[2], 1);
    visum_fold(call, &task);
}

static visum_status check_norm(const visum_image *const *inputs, const void *options)
{
    (void)options;
    const visum_image *src = inputs[0], *other = inputs[1];
    if (other && other->type != src->type)
        return VISUM_FAIL(VISUM_ERROR_TYPE, "other has type %s, but src has %s; they must match",
                          visum_type_name(other->type), visum_type_name(src->type));
    return other ? visum_check_same_shape(other, "other", src, "src") : VISUM_OK;
}

static void norm_shapes(const visum_image *const *inputs, const void *options, visum_image *outputs)
{
    (void)options;
    outputs[0] = visum_dense_image(VISUM_F64, 1, 1, 1, inputs[0]->batch);
}

static double norm_tolerance(const visum_image *const *inputs)
{
    return visum_fold_tolerance(inputs) * (double)inputs[0]->channels;
}

static const visum_option norm_options[] = {
    {.name = "kind",
     .help = "the sum of magnitudes, the root of the sum of squares, or the largest magnitude",
     .kind = VISUM_OPTION_CHOICE,
     .offset = offsetof(visum_norm_options, kind),
     .initial = VISUM_NORM_L2,
     .choices = (const char *const[]){"l1", "l2", "inf", NULL}},
};

static const visum_bench_case norm_bench[] = {
    {"u8, l2", VISUM_U8, 3840, 2160, 1, 1, .cpu_target = 1},
    {"u8, l1 of a difference", VISUM_U8, 3840, 2160, 1, 1, .options = "kind=l1", .cpu_target = 1,
     .paired = true},
    {"f32, inf", VISUM_F32, 3840, 2160, 1, 1, .options = "kind=inf", .cpu_target = 1},
    {0},
};

static const char *const norm_trials[] = {"", NULL};

const visum_op_def visum_op_def_norm = {
    .info = {.name = "norm",
             .summary = "Measures the norm of an image, or of the difference of two",
             .details = "All channels count together. Integers are summed exactly, and floats in "
                        "double precision. A NaN spreads to the result. If no pixel counts, the "
                        "norm is 0.",
             .input_count = 3,
             .output_count = 1,
             .option_count = VISUM_COUNT(norm_options),
             .options_size = sizeof(visum_norm_options)},
    .inputs = {{.name = "src", .help = "the image", .types = STATS_TYPES_IN_F64},
               {.name = "other",
                .help = "an image like src, to subtract from it",
                .optional = 1,
                .types = STATS_TYPES_IN_F64},
               STATS_MASK},
    .outputs = {{.name = "norm", .help = "over all channels", .kind = VISUM_OPERAND_SCALAR}},
    .options = norm_options,
    .check = check_norm,
    .shapes = norm_shapes,
    .tolerance = norm_tolerance,
    .reference = visum_norm_reference,
    .cpu = run_norm,
    .gpu = run_norm,
    .trials = norm_trials,
    .bench = norm_bench,
};

VISUM_DEFINE_INIT(norm)

visum_status visum_norm(visum_stream *stream, const visum_image *src, const visum_image *other,
                        const visum_image *mask, const visum_image *norm,
                        const visum_norm_options *options)
{
    const visum_image *inputs[] = {src, other, mask};
    return visum_op_run(&visum_op_def_norm.info, stream, inputs, &norm, options);
}
