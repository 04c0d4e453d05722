/* gaussian_blur and box_blur. */
#include "ops/filter/separable.h"

static double sigma_of(const visum_gaussian_blur_options *options, bool down)
{
    return down && options->sigma_y > 0 ? options->sigma_y : options->sigma;
}

/* As a double, since a large sigma may give any number. */
static double side_of(const visum_gaussian_blur_options *options, bool down, visum_type type)
{
    const int32_t given = down ? options->window.height : options->window.width;
    const double side = rint(sigma_of(options, down) * (type == VISUM_U8 ? 6 : 8) + 1);
    return given ? given : 2 * floor(side / 2) + 1;
}

static visum_size gaussian_window(const visum_gaussian_blur_options *options, visum_type type)
{
    return (visum_size){(int32_t)side_of(options, false, type),
                        (int32_t)side_of(options, true, type)};
}

/* Not yet divided by the sum. With no sigma, small windows have OpenCV's fixed taps. */
static double gaussian_tap(int32_t distance, int32_t count, double sigma)
{
    static const uint8_t fixed[][5] = {{1}, {2, 1}, {6, 4, 1}, {18, 14, 7, 2}, {60, 51, 30, 13, 4}};
    const int32_t radius = count / 2;
    if (sigma == 0 && radius < VISUM_COUNT(fixed))
        return fixed[radius][distance];
    sigma = sigma > 0 ? sigma : 0.15 * count + 0.35;
    return distance ? exp(-0.5 / (sigma * sigma) * distance * distance) : 1;
}

/* With a `unit`, they are whole numbers of that sum: each passes its rounding error inwards. */
static void make_gaussian_taps(float *taps, int32_t count, double sigma, double unit)
{
    const int32_t reach = count / 2;
    double sum = 0, error = 0, middle = unit;
    for (int32_t i = reach; i > 0; i--)
        sum += 2 * gaussian_tap(i, count, sigma);
    const double scale = 1 / (sum + gaussian_tap(0, count, sigma));
    for (int32_t i = reach; i >= 0; i--) {
        double tap = gaussian_tap(i, count, sigma) * scale;
        if (unit) {
            error += tap * unit;
            tap = i ? rint(error) : middle;
            error -= tap;
            middle -= 2 * tap;
        }
        taps[reach - i] = taps[reach + i] = (float)tap;
    }
}

static void gaussian_blur(visum_call *call)
{
    const visum_gaussian_blur_options *options = call->options;
    const visum_type type = call->in[0].type;
    const visum_size window = gaussian_window(options, type);
    const int64_t unit = type == VISUM_U8 ? 256 : type == VISUM_U16 ? 65536 : 0;
    separable_filter filter;
    visum_start_separable(
        &filter, visum_window_frame(call, window, middle_anchor, options->border, options->value));
    make_gaussian_taps(filter.taps_x, window.width, sigma_of(options, false), (double)unit);
    make_gaussian_taps(filter.taps_y, window.height, sigma_of(options, true), (double)unit);
    if (unit)
        visum_divide_separable(&filter, unit * unit);
    visum_run_separable(call, &filter);
}

static visum_status check_gaussian_blur(const visum_image *const *inputs, const void *given)
{
    const visum_gaussian_blur_options *options = given;
    for (int down = 0; down < 2; down++) {
        const double side = side_of(options, down, inputs[0]->type);
        if (!(down ? options->window.height : options->window.width) &&
            sigma_of(options, down) == 0)
            return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "size and sigma are both 0; give either");
        if (side > VISUM_MAX_WINDOW)
            return VISUM_FAIL(
                VISUM_ERROR_LIMIT,
                "sigma is %g, which needs a window of more than %d pixels; give a size",
                sigma_of(options, down), VISUM_MAX_WINDOW);
        VISUM_TRY(visum_check_odd((int32_t)side, "size"));
    }
    return VISUM_OK;
}

static int64_t gaussian_blur_reach(const void *options)
{
    return (int64_t)fmin(
               fmax(side_of(options, false, VISUM_F32), side_of(options, true, VISUM_F32)),
               VISUM_MAX_WINDOW) /
           2;
}

static const visum_option gaussian_blur_options[] = {
    BORDER_OPTION(gaussian_blur, VISUM_BORDER_REFLECT101),
    {"size", "the window's width and height, which are odd; 0 follows from sigma",
     VISUM_OPTION_PAIR, offsetof(visum_gaussian_blur_options, window), 0, 0, VISUM_MAX_WINDOW,
     .position = 1},
    {"sigma", "the deviation in pixels; 0 follows from size", VISUM_OPTION_REAL,
     offsetof(visum_gaussian_blur_options, sigma), 0, 0, FLT_MAX, .position = 2},
    {"sigma_y", "the deviation down the columns; 0 means sigma", VISUM_OPTION_REAL,
     offsetof(visum_gaussian_blur_options, sigma_y), 0, 0, FLT_MAX},
    VALUE_OPTION(gaussian_blur),
};

static const visum_bench_case gaussian_blur_bench[] = {
    {"5x5", VISUM_U8, 3840, 2160, 1, 1, .options = "size=5", .gpu_target = 9, .cpu_target = 1},
    {"5x5, sigma 1.2", VISUM_U8, 3840, 2160, 1, 1, .options = "size=5 sigma=1.2", .gpu_target = 9,
     .cpu_target = 1},
    {"5x5, 3 channels", VISUM_U8, 3840, 2160, 3, 1, .options = "size=5", .gpu_target = 24,
     .cpu_target = 1},
    {"5x5, 3 channels, odd and unaligned", VISUM_U8, 3839, 2159, 3, 1, .options = "size=5",
     .cpu_target = 1, .offset = 1},
    {"15x15", VISUM_U8, 3840, 2160, 1, 1, .options = "size=15", .gpu_target = 20, .cpu_target = 1},
    {"5x5, f32", VISUM_F32, 3840, 2160, 1, 1, .options = "size=5", .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_gaussian_blur = {
    .info = {VISUM_OP_INFO(gaussian_blur, 1, 1), .summary = "Blurs with a Gaussian",
             .details =
                 "Give size, sigma or both. On u8 and u16 the result is OpenCV's, byte for byte."},
    FILTER_OPERANDS("the blurred image"),
    .options = gaussian_blur_options,
    .check = check_gaussian_blur,
    .reach = gaussian_blur_reach,
    .reference = gaussian_blur,
    .cpu = gaussian_blur,
    .gpu = gaussian_blur,
    .trials = (const char *const[]){"size=3 value=0..300", "size=5x1|3|5 sigma=0|0.9..2",
                                    "size=7 sigma=0|1..3 value=77", "size=9|15 sigma=0|1..3",
                                    "sigma=0.1..3 sigma_y=0..2 value=-9..300", NULL},
    .bench = gaussian_blur_bench,
};

VISUM_DEFINE_FUNCTIONS(gaussian_blur)

static void box_blur(visum_call *call)
{
    const visum_box_blur_options *options = call->options;
    const visum_size window = options->window;
    separable_filter filter;
    visum_start_separable(&filter, visum_window_frame(call, window, options->anchor,
                                                      options->border, options->value));
    for (int32_t i = 0; i < visum_max32(window.width, window.height); i++)
        filter.taps_x[i] = filter.taps_y[i] = 1;
    filter.is_box = true;
    visum_divide_separable(&filter, (int64_t)window.width * window.height);
    visum_run_separable(call, &filter);
}

static visum_status check_box_blur(const visum_image *const *inputs, const void *given)
{
    const visum_box_blur_options *options = given;
    (void)inputs;
    return visum_check_anchor(options->anchor, options->window);
}

static int64_t box_blur_reach(const void *given)
{
    const visum_box_blur_options *options = given;
    return visum_window_reach(options->window, options->anchor);
}

static const visum_option box_blur_options[] = {
    BORDER_OPTION(box_blur, VISUM_BORDER_REFLECT101),
    {"size", "the window's width and height", VISUM_OPTION_PAIR,
     offsetof(visum_box_blur_options, window), 3, 1, VISUM_MAX_WINDOW, .position = 1},
    ANCHOR_OPTION(box_blur),
    VALUE_OPTION(box_blur),
};

static const visum_bench_case box_blur_bench[] = {
    {"15x15", VISUM_U8, 3840, 2160, 1, 1, .options = "size=15", .gpu_target = 16, .cpu_target = 1},
    {"61x61", VISUM_U8, 3840, 2160, 1, 1, .options = "size=61", .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_box_blur = {
    .info = {VISUM_OP_INFO(box_blur, 1, 1),
             .summary = "Takes the mean of a rectangle around each pixel",
             .details = "For integers the mean is exact, and a half rounds up."},
    FILTER_OPERANDS("the blurred image"),
    .options = box_blur_options,
    .check = check_box_blur,
    .reach = box_blur_reach,
    .reference = box_blur,
    .cpu = box_blur,
    .gpu = box_blur,
    .trials = (const char *const[]){"size=3|5|7", "size=1..7x1..7 value=0..300",
                                    "size=3..24x3..24 anchor=0..2x0..2",
                                    "size=60..280x1..3 value=200", "size=1..3x60..280", NULL},
    .bench = box_blur_bench,
};

VISUM_DEFINE_FUNCTIONS(box_blur)
