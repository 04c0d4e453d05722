#include "ops/filter/bilateral_cpu.h"

extern const visum_module visum_module_bilateral0, visum_module_bilateral1, visum_module_bilateral2,
    visum_module_bilateral3, visum_module_bilateral4;

static double radius_of(const visum_bilateral_options *options)
{
    return fmax(options->diameter ? options->diameter >> 1 : rint(1.5 * options->sigma_space), 1);
}

/* Kept finite and below 0, so that no product is NaN. */
static float rate_of(double sigma)
{
    return (float)-fmin(fmax(0.5 / M_LN2 / (sigma * sigma), FLT_MIN), 1e30);
}

static bilateral_args args_of(const visum_call *call)
{
    const visum_bilateral_options *options = call->options;
    const visum_type type = call->in[0].type;
    const int32_t radius = (int32_t)radius_of(options);
    const double range = type == VISUM_U8 ? 255 : type == VISUM_F32 ? 1 : 65535;
    bilateral_args args = {
        visum_window_frame(call, (visum_size){2 * radius + 1, 2 * radius + 1}, middle_anchor,
                           options->border, options->value),
        .color_rate = rate_of(options->sigma_color < 0 ? range / 10 : options->sigma_color)};
    for (int32_t x = 0; x <= radius; x++) {
        /* Each is 0 or at least 1, so that it makes no weight subnormal, which is slow. */
        const float fall = 4096 * bilateral_weight((float)x, rate_of(options->sigma_space));
        args.falls[x] = fall < 1 ? 0 : fall;
        args.heights[x] = (uint8_t)sqrt(radius * radius - x * x);
    }
    return args;
}

static uint32_t define_element(const void *args, element_place at)
{
    return bilateral_element(args, at);
}

static void bilateral_reference(visum_call *call)
{
    const bilateral_args args = args_of(call);
    visum_filter_each(call, &args.frame, &args, define_element);
}

static void filter_row_directly(const void *context, int64_t row, int worker)
{
    const bilateral_args *args = context;
    const int64_t count = args->frame.dst.width * args->frame.channels;
    (void)worker;
    for (int64_t i = row * count; i < (row + 1) * count; i++) {
        const element_place at = find_place(&args->frame, i);
        write_place(&args->frame, at, define_element(args, at));
    }
}

static void bilateral_cpu(visum_call *call)
{
    const bilateral_args args = args_of(call);
    const window_frame *frame = &args.frame;
    if (frame->channels > 4) {
        visum_parallel(call, frame->dst.height * frame->dst.batch, filter_row_directly, &args);
        return;
    }
    const bilateral_work work = {
        visum_plan_cpu_tiles(call, frame, (visum_size){256, 48}, 4 * frame->channels, 2, 0), &args};
    visum_parallel(call, work.tiles.count, visum_bilateral_tile_for(call), &work);
}

static void bilateral_gpu(visum_call *call)
{
    static const visum_module *const modules[] = {
        &visum_module_bilateral0, &visum_module_bilateral1, &visum_module_bilateral2,
        &visum_module_bilateral3, &visum_module_bilateral4};
    bilateral_args args = args_of(call);
    const window_frame *frame = &args.frame;
    const int64_t side = BILATERAL_SIDE + frame->width - 1;
    const int64_t shared =
        BILATERAL_TABLE_BYTES + side * side * 4 * (frame->channels == 3 ? 4 : frame->channels);
    const bool in_tiles = frame->channels <= 4 && shared <= call->gpu->shared_limit;
    const int64_t blocks =
        in_tiles ? visum_plan_grid(&args.grid, frame->dst.width, frame->dst.height,
                                   (visum_size){BILATERAL_SIDE, BILATERAL_SIDE}, frame->dst.batch)
                 : visum_div_up(count_places(frame), BILATERAL_THREADS);
    const visum_module *module = modules[in_tiles ? frame->channels : 0];
    visum_launch(call, module, module->name,
                 (visum_grid){blocks, BILATERAL_THREADS, in_tiles ? shared : 0}, &args);
}

static visum_status check_bilateral(const visum_image *const *inputs, const void *given)
{
    const visum_bilateral_options *options = given;
    (void)inputs;
    if (radius_of(options) > BILATERAL_MAX_RADIUS)
        return VISUM_FAIL(
            VISUM_ERROR_LIMIT,
            "sigma_space is %g, which needs a diameter of more than %d; give a diameter",
            options->sigma_space, 2 * BILATERAL_MAX_RADIUS + 1);
    return VISUM_OK;
}

static int64_t bilateral_reach(const void *options)
{
    return (int64_t)fmin(radius_of(options), BILATERAL_MAX_RADIUS);
}

static const visum_option bilateral_options[] = {
    BORDER_OPTION(bilateral, VISUM_BORDER_REFLECT101),
    {"diameter", "of the round window; 0 means three times sigma_space", VISUM_OPTION_INT,
     offsetof(visum_bilateral_options, diameter), 0, 0, 2 * BILATERAL_MAX_RADIUS + 1,
     .position = 1},
    {"sigma_color",
     "how unlike two pixels may be and still mix; by default a tenth of the type's range",
     VISUM_OPTION_REAL, offsetof(visum_bilateral_options, sigma_color), VISUM_AUTO, 0, FLT_MAX,
     .position = 2},
    {"sigma_space", "how far apart they may be, in pixels", VISUM_OPTION_REAL,
     offsetof(visum_bilateral_options, sigma_space), 3, 0, FLT_MAX, .position = 3},
    VALUE_OPTION(bilateral),
};

static const visum_bench_case bilateral_bench[] = {
    {"diameter 9, 3 channels", VISUM_U8, 3840, 2160, 3, 1,
     .options = "diameter=9 sigma_color=75 sigma_space=75", .gpu_target = 380, .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_bilateral = {
    .info = {VISUM_OP_INFO(bilateral, 1, 1), .summary = "Smooths, but not across edges",
             .details = "A pixel's weight falls as a Gaussian with its distance, and with the sum "
                        "of its channels' differences."},
    FILTER_OPERANDS("the smoothed image"),
    .options = bilateral_options,
    .check = check_bilateral,
    .reach = bilateral_reach,
    .reference = bilateral_reference,
    .cpu = bilateral_cpu,
    .gpu = bilateral_gpu,
    .trials = (const char *const[]){"diameter=5..9 sigma_color=0|1..200 value=0..300",
                                    "sigma_space=2..5", NULL},
    .bench = bilateral_bench,
};

VISUM_DEFINE_FUNCTIONS(bilateral)
