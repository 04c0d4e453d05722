/* Non-local means on lightness and on colour apart. */
#include "ops/denoise/nlmeans_color.h"
#include "ops/color/color.h"
#include "ops/denoise/nlmeans_host.h"

extern const visum_module visum_module_nlmeans_color;

enum { JOB_PIXELS = 16384 };

static int64_t pixel_count(const visum_view *view)
{
    return view->width * view->height * view->batch;
}

VISUM_INLINE void convert_run(const lab_conversion *shared, int64_t index, bool to_lab)
{
    /* A copy, which the compiler knows that no store changes. */
    const lab_conversion conversion = *shared;
    const visum_view *size = &conversion.color;
    const int64_t end = visum_min((index + 1) * JOB_PIXELS, pixel_count(size));
    for (int64_t at = index * JOB_PIXELS; at < end;) {
        const int64_t line = at / size->width, image = line / size->height, y = line % size->height;
        for (int64_t x = at % size->width; x < size->width && at < end; x++, at++)
            (to_lab ? lab_from_color : lab_to_color)(&conversion, image, y, x);
    }
}

static void convert_to_lab(const void *context, int64_t index, int worker)
{
    (void)worker;
    convert_run(context, index, true);
}

static void convert_from_lab(const void *context, int64_t index, int worker)
{
    (void)worker;
    convert_run(context, index, false);
}

static void launch(visum_call *call, const char *kernel, int64_t threads,
                   const lab_conversion *conversion)
{
    const visum_grid grid = {visum_div_up(threads, LAB_THREADS), LAB_THREADS, 0};
    visum_launch(call, &visum_module_nlmeans_color, kernel, grid, conversion);
}

static void convert(visum_call *call, lab_conversion conversion, const visum_image *color,
                    const visum_image lab[2], bool to_lab)
{
    conversion.color = visum_view_of(color);
    conversion.lightness = visum_view_of(&lab[0]);
    conversion.chroma = visum_view_of(&lab[1]);
    const int64_t pixels = pixel_count(&conversion.color);
    if (call->gpu)
        launch(call, to_lab ? "nlmeans_to_lab" : "nlmeans_from_lab", pixels, &conversion);
    else
        visum_parallel(call, visum_div_up(pixels, JOB_PIXELS),
                       to_lab ? convert_to_lab : convert_from_lab, &conversion);
}

static void filter(visum_call *call)
{
    const visum_nlmeans_color_options *options = call->options;
    const visum_image *src = &call->in[0];
    lab_conversion conversion = {.table = visum_lab_table(call),
                                 .channels = (int32_t)src->channels,
                                 .red = is_blue_first(options->order) ? 2 : 0};
    /* Lightness, then the two channels of colour. */
    visum_image noisy[2], clean[2];
    for (int i = 0; i < 2; i++) {
        noisy[i] = visum_scratch_image(call, VISUM_U8, src->width, src->height, i + 1, src->batch);
        clean[i] = visum_scratch_image(call, VISUM_U8, src->width, src->height, i + 1, src->batch);
    }
    convert(call, conversion, src, noisy, true);
    for (int i = 0; i < 2; i++) {
        const visum_nlmeans_options plain = {.patch = options->patch,
                                             .search = options->search,
                                             .border = options->border,
                                             .norm = VISUM_NORM_L2,
                                             .h = i ? options->h_color : options->h};
        visum_nlmeans_filter(call, &noisy[i], &clean[i], &plain);
    }
    convert(call, conversion, &call->out[0], clean, false);
}

static int64_t reach(const void *options)
{
    const visum_nlmeans_color_options *windows = options;
    return windows->patch / 2 + windows->search / 2;
}

static visum_status check(const visum_image *const *inputs, const void *options)
{
    return visum_check_rgb(inputs[0], ((const visum_nlmeans_color_options *)options)->order,
                           "order");
}

static const visum_option option_table[] = {
    NLMEANS_WINDOW_OPTIONS(visum_nlmeans_color_options),
    {"order", "the order of the colour channels", VISUM_OPTION_CHOICE,
     offsetof(visum_nlmeans_color_options, order), .choices = visum_rgb_order_names},
    {"h", "the strength for lightness", VISUM_OPTION_REAL, offsetof(visum_nlmeans_color_options, h),
     .initial = 3, .max = FLT_MAX, .position = 1},
    {"h_color", "the strength for colour; 10 removes most colour noise", VISUM_OPTION_REAL,
     offsetof(visum_nlmeans_color_options, h_color), .initial = 3, .max = FLT_MAX, .position = 2},
};

static const char *const trials[] = {"patch=1..7 search=1..5 h=0..30 h_color=0..30", NULL};

static const visum_bench_case bench[] = {
    {"3 channels", VISUM_U8, 1920, 1080, 3, 1, .options = "h=10 h_color=10", .gpu_target = 1500,
     .cpu_target = 4},
    {0},
};

const visum_op_def visum_op_def_nlmeans_color = {
    .info = {.name = "nlmeans_color",
             .summary = "Non-local means on lightness and colour apart, with OpenCV's result",
             .details = "The image is taken to 8-bit Lab, where lightness and colour each have "
                        "their own strength. The bytes are those of OpenCV's "
                        "fastNlMeansDenoisingColored on the CPU, and as there, a fourth channel "
                        "becomes 255. For the best picture with nothing to tune, use denoise.",
             .input_count = 1,
             .output_count = 1,
             .option_count = VISUM_COUNT(option_table),
             .options_size = sizeof(visum_nlmeans_color_options)},
    .inputs = {{.name = "src",
                .help = "the noisy image",
                .types = 1 << VISUM_U8,
                .min_channels = 3,
                .max_channels = 4}},
    .outputs = {{.name = "dst", .help = "the denoised image"}},
    .options = option_table,
    .check = check,
    .reach = reach,
    .reference = filter,
    .cpu = filter,
    .gpu = filter,
    .trials = trials,
    .bench = bench,
};

VISUM_DEFINE_FUNCTIONS(nlmeans_color)
