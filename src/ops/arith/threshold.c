/* threshold: an expression, whose threshold is given or is found by Otsu's method. */
#include <math.h>

#include "ops/arith/builder.h"
#include "ops/arith/named.h"

static const char *const threshold_kinds[] = {"binary",  "binary_inverse",  "truncate",
                                              "to_zero", "to_zero_inverse", NULL};

static const visum_option threshold_options[] = {
    DTYPE_OPTION(visum_threshold_options),
    {"kind", "what values become, above the threshold and otherwise", VISUM_OPTION_CHOICE,
     offsetof(visum_threshold_options, kind), .choices = threshold_kinds},
    {"method", "otsu finds each channel's threshold, in place of the given one",
     VISUM_OPTION_CHOICE, offsetof(visum_threshold_options, method),
     .choices = (const char *const[]){"fixed", "otsu", NULL}},
    {"threshold", "values above this pass", VISUM_OPTION_REAL,
     offsetof(visum_threshold_options, threshold), 0, -DBL_MAX, DBL_MAX, .position = 1},
    REAL_OPTION(visum_threshold_options, max_value, "what the binary kinds give", 255),
};

static const char *const threshold_trials[] = {"method=fixed threshold=-9..260",
                                               "method=fixed threshold=0..1 max_value=0..300",
                                               "method=otsu", NULL};

static const visum_bench_case threshold_bench[] = {
    {"u8", VISUM_U8, 3840, 2160, 1, 1, .options = "threshold=127", .cpu_target = 1},
    {"u8, otsu", VISUM_U8, 3840, 2160, 1, 1, .options = "method=otsu", .cpu_target = 1},
    {0},
};

/* The same pixels pass, and truncation then never rounds upwards. */
static void adjust_threshold(named_formula *made)
{
    if (!type_is_real(made->own.variables[0]->type))
        made->numbers[0] = floor(made->numbers[0]);
}

static bool uses_otsu(const void *options)
{
    return ((const visum_threshold_options *)options)->method == VISUM_THRESHOLD_OTSU;
}

static visum_status plan_threshold(const visum_op_def *op, const visum_image *const *inputs,
                                   const void *options, visum_image *outputs)
{
    VISUM_TRY(visum_named_plan(op, inputs, options, outputs));
    if (uses_otsu(options) && !(visum_op_def_otsu_threshold.inputs[0].types >> inputs[0]->type & 1))
        return VISUM_FAIL(VISUM_ERROR_TYPE,
                          "src has type %s; for Otsu's method it must be u8 or u16",
                          visum_type_name(inputs[0]->type));
    return VISUM_OK;
}

static int64_t threshold_reach(const void *options)
{
    return uses_otsu(options) ? -1 : 0;
}

static void run_threshold(visum_call *call)
{
    named_formula made;
    if (!visum_named_formula(&made, call))
        return;
    visum_image levels;
    if (uses_otsu(call->options)) {
        const visum_image *src = &call->in[0];
        levels = visum_scratch_dense(call,
                                     visum_dense_image(src->type, 1, 1, src->channels, src->batch));
        visum_run_within(call, &visum_op_def_otsu_threshold, call->in, &levels, NULL);
        made.own.variables[1] = &levels;
    }
    visum_formula_run(call, &made.own, call->out);
}

const visum_op_def visum_op_def_threshold = {
    .info =
        {.name = "threshold",
         .summary = "Compares each value with a threshold",
         .details =
             "The kinds are OpenCV's. Above the threshold and otherwise, binary gives max_value "
             "and 0, "
             "truncate the threshold and the value, and to_zero the value and 0. The inverse kinds "
             "swap the two.",
         .input_count = 2,
         .output_count = 1,
         .option_count = VISUM_COUNT(threshold_options),
         .options_size = sizeof(visum_threshold_options)},
    ONE_INPUT(FORMULA_TYPES),
    ONE_RESULT,
    .options = threshold_options,
    .flags = FORMULA_FLAGS,
    .plan = plan_threshold,
    MEANING({"select(a > b, c, 0)", "select(a > b, 0, c)", "select(a > b, b, a)",
             "select(a > b, a, 0)", "select(a > b, 0, a)"},
            LIKE_IMAGES, adjust_threshold),
    .reach = threshold_reach,
    .reference = run_threshold,
    .cpu = run_threshold,
    .gpu = run_threshold,
    .trials = threshold_trials,
    .bench = threshold_bench,
};

VISUM_DEFINE_INIT(threshold)

visum_status visum_threshold(visum_stream *stream, const visum_image *src, const visum_image *mask,
                             const visum_image *dst, const visum_threshold_options *options)
{
    return visum_op_run(&visum_op_def_threshold.info, stream, (const visum_image *[]){src, mask},
                        &dst, options);
}
