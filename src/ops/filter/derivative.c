/* sobel, scharr and laplacian. */
#include "ops/filter/filter2d.h"
#include "ops/filter/separable.h"

enum { MAX_DERIVATIVE_WINDOW = 31 };

/* A window of 1 smooths nothing, but a derivative still needs three pixels. */
static int32_t count_taps(int32_t window, int32_t order)
{
    return window == 1 && order ? 3 : window;
}

/* Differences of neighbours, `order` times over, and sums of neighbours for the rest. */
static void make_sobel_taps(float *taps, int32_t count, int32_t order)
{
    int32_t whole[MAX_DERIVATIVE_WINDOW] = {1};
    for (int32_t size = 1; size < count; size++)
        for (int32_t i = size; i >= 0; i--)
            whole[i] = (i ? whole[i - 1] : 0) + (size <= order ? -whole[i] : whole[i]);
    for (int32_t i = 0; i < count; i++)
        taps[i] = (float)whole[i];
}

static void set_derivative_type(visum_image *output, visum_type dtype)
{
    visum_set_dtype(output, dtype != VISUM_AUTO        ? dtype
                            : output->type == VISUM_U8 ? VISUM_S16
                                                       : VISUM_F32);
}

static void sobel(visum_call *call)
{
    const visum_sobel_options *options = call->options;
    const visum_size window = {count_taps(options->window, options->dx),
                               count_taps(options->window, options->dy)};
    separable_filter filter;
    visum_start_separable(
        &filter, visum_window_frame(call, window, middle_anchor, options->border, options->value));
    make_sobel_taps(filter.taps_x, window.width, options->dx);
    make_sobel_taps(filter.taps_y, window.height, options->dy);
    filter.finish = (linear_finish){(float)options->scale, (float)options->delta};
    visum_run_separable(call, &filter);
}

static visum_status check_sobel(const visum_image *const *inputs, const void *given)
{
    const visum_sobel_options *options = given;
    const int32_t order = visum_max32(options->dx, options->dy);
    (void)inputs;
    VISUM_TRY(visum_check_odd(options->window, "size"));
    if (!order)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "dx and dy are both 0; set one of them to 1");
    if (order >= count_taps(options->window, order))
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "%s is %d, which needs a size of more than that",
                          order == options->dx ? "dx" : "dy", order);
    return visum_check_dtype(options->dtype);
}

static void sobel_shapes(const visum_image *const *inputs, const void *options,
                         visum_image *outputs)
{
    (void)inputs;
    set_derivative_type(outputs, ((const visum_sobel_options *)options)->dtype);
}

static int64_t sobel_reach(const void *options)
{
    return count_taps(((const visum_sobel_options *)options)->window, 1) / 2;
}

#define TYPE_OPTION(name) RESULT_TYPE_OPTION(name, "s16 for u8, and otherwise f32")
#define SCALE_OPTION(name)                                                                         \
    {                                                                                              \
        "scale", "the factor of each result", VISUM_OPTION_REAL,                                   \
            offsetof(visum_##name##_options, scale), 1, -FLT_MAX, FLT_MAX                          \
    }

static const visum_option sobel_options[] = {
    BORDER_OPTION(sobel, VISUM_BORDER_REFLECT101),
    TYPE_OPTION(sobel),
    {"dx", "the order of the derivative along x", VISUM_OPTION_INT,
     offsetof(visum_sobel_options, dx), 0, 0, MAX_DERIVATIVE_WINDOW - 1, .position = 1},
    {"dy", "the order along y", VISUM_OPTION_INT, offsetof(visum_sobel_options, dy), 0, 0,
     MAX_DERIVATIVE_WINDOW - 1, .position = 2},
    {"size", "the window's side, which is odd; 1 means no smoothing", VISUM_OPTION_INT,
     offsetof(visum_sobel_options, window), 3, 1, MAX_DERIVATIVE_WINDOW, .position = 3},
    SCALE_OPTION(sobel),
    DELTA_OPTION(sobel),
    VALUE_OPTION(sobel),
};

static const visum_bench_case sobel_bench[] = {
    {"3x3, to s16", VISUM_U8, 3840, 2160, 1, 1, .options = "dx=1", .gpu_target = 10,
     .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_sobel = {
    .info =
        {VISUM_OP_INFO(sobel, 1, 1), .summary = "Takes a smoothed derivative",
         .details =
             "As in OpenCV the taps are whole numbers, so with a size of 3 a slope of 1 gives 8."},
    FILTER_OPERANDS("the derivative"),
    .options = sobel_options,
    .check = check_sobel,
    .shapes = sobel_shapes,
    .reach = sobel_reach,
    .reference = sobel,
    .cpu = sobel,
    .gpu = sobel,
    .trials =
        (const char *const[]){
            "dx=1..2 dy=0..1 size=1|3|3 dtype=auto|f32 value=0..300",
            "dx=0..2 dy=1..2 size=3|5|7 dtype=auto|u8|u16|f32 scale=1|0.1..2 delta=0|128", NULL},
    .bench = sobel_bench,
};

VISUM_DEFINE_FUNCTIONS(sobel)

static void scharr(visum_call *call)
{
    static const float taps[2][3] = {{3, 10, 3}, {-1, 0, 1}};
    const visum_scharr_options *options = call->options;
    separable_filter filter;
    visum_start_separable(&filter, visum_window_frame(call, (visum_size){3, 3}, middle_anchor,
                                                      options->border, options->value));
    for (int i = 0; i < 3; i++) {
        filter.taps_x[i] = taps[options->dx][i];
        filter.taps_y[i] = taps[options->dy][i];
    }
    filter.finish = (linear_finish){(float)options->scale, (float)options->delta};
    visum_run_separable(call, &filter);
}

static visum_status check_scharr(const visum_image *const *inputs, const void *given)
{
    const visum_scharr_options *options = given;
    (void)inputs;
    if (options->dx == options->dy)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT,
                          "dx and dy are both %d; one must be 1 and the other 0", options->dx);
    return visum_check_dtype(options->dtype);
}

static void scharr_shapes(const visum_image *const *inputs, const void *options,
                          visum_image *outputs)
{
    (void)inputs;
    set_derivative_type(outputs, ((const visum_scharr_options *)options)->dtype);
}

static int64_t scharr_reach(const void *options)
{
    (void)options;
    return 1;
}

static const visum_option scharr_options[] = {
    BORDER_OPTION(scharr, VISUM_BORDER_REFLECT101),
    TYPE_OPTION(scharr),
    {"dx", "1 for the derivative along x", VISUM_OPTION_INT, offsetof(visum_scharr_options, dx), 0,
     0, 1, .position = 1},
    {"dy", "1 for that along y", VISUM_OPTION_INT, offsetof(visum_scharr_options, dy), 0, 0, 1,
     .position = 2},
    SCALE_OPTION(scharr),
    DELTA_OPTION(scharr),
    VALUE_OPTION(scharr),
};

static const visum_bench_case scharr_bench[] = {
    {"to s16", VISUM_U8, 3840, 2160, 1, 1, .options = "dy=1", .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_scharr = {
    .info = {VISUM_OP_INFO(scharr, 1, 1),
             .summary = "Takes a 3x3 derivative whose direction is truer than Sobel's",
             .details = "The taps are -1, 0, 1 by 3, 10, 3, so a slope of 1 gives 32."},
    FILTER_OPERANDS("the derivative"),
    .options = scharr_options,
    .check = check_scharr,
    .shapes = scharr_shapes,
    .reach = scharr_reach,
    .reference = scharr,
    .cpu = scharr,
    .gpu = scharr,
    .trials = (const char *const[]){"dx=1 dtype=auto|f32",
                                    "dy=1 dtype=auto|u8 scale=1|0.25 delta=0|128", NULL},
    .bench = scharr_bench,
};

VISUM_DEFINE_FUNCTIONS(scharr)

static void laplacian(visum_call *call)
{
    const visum_laplacian_options *options = call->options;
    const int32_t side = count_taps(options->window, 2);
    float curve[MAX_DERIVATIVE_WINDOW] = {0}, smooth[MAX_DERIVATIVE_WINDOW] = {0, 1, 0};
    make_sobel_taps(curve, side, 2);
    if (options->window > 1)
        make_sobel_taps(smooth, side, 0);
    double taps[MAX_DERIVATIVE_WINDOW * MAX_DERIVATIVE_WINDOW];
    for (int32_t i = 0; i < side * side; i++)
        taps[i] =
            (double)curve[i % side] * smooth[i / side] + (double)smooth[i % side] * curve[i / side];
    const kernel_filter filter = {visum_window_frame(call, (visum_size){side, side}, middle_anchor,
                                                     options->border, options->value),
                                  taps, (float)options->scale, (float)options->delta};
    visum_run_kernel_filter(call, &filter);
}

static visum_status check_laplacian(const visum_image *const *inputs, const void *given)
{
    const visum_laplacian_options *options = given;
    (void)inputs;
    VISUM_TRY(visum_check_odd(options->window, "size"));
    return visum_check_dtype(options->dtype);
}

static void laplacian_shapes(const visum_image *const *inputs, const void *options,
                             visum_image *outputs)
{
    (void)inputs;
    set_derivative_type(outputs, ((const visum_laplacian_options *)options)->dtype);
}

static int64_t laplacian_reach(const void *options)
{
    return count_taps(((const visum_laplacian_options *)options)->window, 2) / 2;
}

static const visum_option laplacian_options[] = {
    BORDER_OPTION(laplacian, VISUM_BORDER_REFLECT101),
    TYPE_OPTION(laplacian),
    {"size", "the window's side, which is odd; 1 takes the four neighbours", VISUM_OPTION_INT,
     offsetof(visum_laplacian_options, window), 1, 1, MAX_DERIVATIVE_WINDOW, .position = 1},
    SCALE_OPTION(laplacian),
    DELTA_OPTION(laplacian),
    VALUE_OPTION(laplacian),
};

static const visum_bench_case laplacian_bench[] = {
    {"to s16", VISUM_U8, 3840, 2160, 1, 1, .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_laplacian = {
    .info = {VISUM_OP_INFO(laplacian, 1, 1), .summary = "Sums the second derivatives along x and y",
             .details = "They are those of sobel."},
    FILTER_OPERANDS("the Laplacian"),
    .options = laplacian_options,
    .check = check_laplacian,
    .shapes = laplacian_shapes,
    .reach = laplacian_reach,
    .reference = laplacian,
    .cpu = laplacian,
    .gpu = laplacian,
    .trials =
        (const char *const[]){"size=1|3|5|7 dtype=auto|auto|u8|f32 scale=1|0.1..2 delta=0|128",
                              NULL},
    .bench = laplacian_bench,
};

VISUM_DEFINE_FUNCTIONS(laplacian)
