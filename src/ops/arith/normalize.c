/* normalize: a statistic, the map that follows from it, and an expression that applies the map. */
#include "ops/arith/normalize.h"

#include <math.h>

#include <visum/stats.h>

#include "ops/arith/builder.h"
#include "ops/arith/named.h"

extern const visum_module visum_module_normalize_map;

static visum_image scratch_rows(visum_call *call, visum_type type, int64_t width, int64_t height)
{
    return visum_scratch_dense(call, visum_dense_image(type, width, height, 1, call->in[0].batch));
}

static void measure_norm(visum_call *call, normalize_args *args)
{
    const visum_normalize_options *options = call->options;
    const visum_norm_options kind = {.size = sizeof kind, .kind = options->kind};
    const visum_image norms = scratch_rows(call, VISUM_F64, 1, 1);
    visum_run_within(call, &visum_op_def_norm, (visum_image[]){call->in[0], {0}, call->in[1]},
                     &norms, &kind);
    args->norms = norms.data;
    args->span = options->alpha;
}

static void measure_range(visum_call *call, normalize_args *args)
{
    const visum_normalize_options *options = call->options;
    visum_image src = call->in[0];
    /* One channel is quicker to search, but a mask needs the pixels. */
    if (!call->in[1].width) {
        src.width *= src.channels;
        src.channels = 1;
        src.pixel_stride = visum_pixel_bytes(&src);
    }
    visum_image found[4];
    for (int i = 0; i < 4; i++)
        found[i] = i < 2 ? scratch_rows(call, VISUM_F64, src.channels, 1)
                         : scratch_rows(call, VISUM_S64, 2, src.channels);
    visum_run_within(call, &visum_op_def_min_max, (visum_image[]){src, call->in[1]}, found, NULL);
    args->least = found[0].data;
    args->greatest = found[1].data;
    args->positions = found[2].data;
    args->channels = src.channels;
    args->span = fabs(options->beta - options->alpha);
}

static visum_type result_type(const visum_image *src, const visum_normalize_options *options)
{
    return options->dtype == VISUM_AUTO ? src->type : options->dtype;
}

static bool is_short_integer(visum_type type)
{
    return !type_is_real(type) && visum_element_size(type) <= 2;
}

static void apply_map(visum_call *call, const visum_image *scales, const visum_image *origins,
                      const visum_image *gains)
{
    const visum_normalize_options *options = call->options;
    const visum_image *src = &call->in[0], *dst = &call->out[0];
    const double lowest =
        options->kind == VISUM_NORMALIZE_MINMAX ? fmin(options->alpha, options->beta) : 0;
    const visum_image base = visum_scalar(&lowest, 1);
    /* In f32, the ends of the range would miss their marks. */
    const bool is_coarse = is_short_integer(src->type) && is_short_integer(dst->type);
    const bool is_scaled = src->type == VISUM_F64;
    const formula map = {is_coarse   ? "(f32(a) - f32(b)) * f32(c) + d"
                         : is_scaled ? "(a * e - b) * c + d"
                                     : "(f64(a) - b) * c + d",
                         true,
                         dst->type,
                         4 + is_scaled,
                         {src, origins, gains, &base, scales},
                         {"src", "origin", "gain", "base", "scale"},
                         call->in[1].width ? &call->in[1] : NULL};
    visum_formula_run(call, &map, dst);
}

static void run_normalize(visum_call *call)
{
    const visum_normalize_options *options = call->options;
    const visum_image scales = scratch_rows(call, VISUM_F64, 1, 1),
                      origins = scratch_rows(call, VISUM_F64, 1, 1),
                      gains = scratch_rows(call, VISUM_F64, 1, 1);
    normalize_args args = {.batch = origins.batch,
                           .scales = scales.data,
                           .origins = origins.data,
                           .gains = gains.data};
    (options->kind == VISUM_NORMALIZE_MINMAX ? measure_range : measure_norm)(call, &args);
    if (call->gpu)
        visum_launch(call, &visum_module_normalize_map, "normalize_map",
                     (visum_grid){visum_div_up(args.batch, NORMALIZE_THREADS), NORMALIZE_THREADS},
                     &args);
    for (int64_t image = 0; !call->gpu && visum_call_live(call) && image < args.batch; image++)
        find_normalizing_map(&args, image);
    apply_map(call, &scales, &origins, &gains);
}

static visum_status normalize_check(const visum_image *const *inputs, const void *given)
{
    (void)inputs;
    const visum_normalize_options *options = given;
    if (options->kind != VISUM_NORMALIZE_MINMAX && options->beta != 0)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "beta is %g, but only the kind minmax has a range",
                          options->beta);
    return visum_formula_check_dtype(options->dtype);
}

static void normalize_shapes(const visum_image *const *inputs, const void *options,
                             visum_image *outputs)
{
    const visum_image *src = inputs[0];
    outputs[0] = visum_dense_image(result_type(src, options), src->width, src->height,
                                   src->channels, src->batch);
}

/* A norm of floats is added in another order on another device. */
static double normalize_tolerance(const visum_image *const *inputs)
{
    const visum_image *src = inputs[0];
    const double elements = (double)(src->width * src->height * src->channels);
    return type_is_real(src->type) ? (elements + 4) * DBL_EPSILON : 0;
}

static const visum_option normalize_options[] = {
    DTYPE_OPTION(visum_normalize_options),
    {"kind", "the norm that becomes alpha; or minmax, for a range from alpha to beta",
     VISUM_OPTION_CHOICE, offsetof(visum_normalize_options, kind), VISUM_NORMALIZE_L2,
     .choices = (const char *const[]){"l1", "l2", "inf", "minmax", NULL}},
    REAL_OPTION(visum_normalize_options, alpha, "the norm, or one end of the range", 1),
    REAL_OPTION(visum_normalize_options, beta, "the other end of the range", 0),
};

static const char *const normalize_trials[] = {"alpha=-9..9000",
                                               "kind=minmax alpha=-20..20 beta=-5..300", NULL};

static const visum_bench_case normalize_bench[] = {
    {"u8, minmax", VISUM_U8, 3840, 2160, 1, 1, .options = "kind=minmax alpha=0 beta=200",
     .cpu_target = 1},
    {"f32, inf", VISUM_F32, 3840, 2160, 1, 1, .options = "kind=inf", .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_normalize = {
    .info = {.name = "normalize",
             .summary = "Scales an image to a given norm or range",
             .details = "All channels count together, and each image of a batch by itself. With "
                        "minmax, the least value becomes the lesser of alpha and beta, the "
                        "greatest becomes the greater, and a flat image becomes the lesser.",
             .input_count = 2,
             .output_count = 1,
             .option_count = VISUM_COUNT(normalize_options),
             .options_size = sizeof(visum_normalize_options)},
    .inputs = {{"src", "the image", .types = FORMULA_TYPES & ~(1 << VISUM_S64)}, MASK_INPUT(1)},
    ONE_RESULT,
    .options = normalize_options,
    .flags = FORMULA_FLAGS | VISUM_OP_RESCALES,
    .check = normalize_check,
    .shapes = normalize_shapes,
    .tolerance = normalize_tolerance,
    .reference = run_normalize,
    .cpu = run_normalize,
    .gpu = run_normalize,
    .trials = normalize_trials,
    .bench = normalize_bench,
};

VISUM_DEFINE_INIT(normalize)

visum_status visum_normalize(visum_stream *stream, const visum_image *src, const visum_image *mask,
                             const visum_image *dst, const visum_normalize_options *options)
{
    return visum_op_run(&visum_op_def_normalize.info, stream, (const visum_image *[]){src, mask},
                        &dst, options);
}
