/* filter2d and separable_filter: the caller's own taps. */
#include "ops/filter/filter2d.h"

#include <inttypes.h>

#include "ops/filter/linear_gpu.h"
#include "ops/filter/separable.h"

extern const visum_module visum_module_linear_kernel, visum_module_linear_kernel3_c1,
    visum_module_linear_kernel3_c3, visum_module_linear_kernel3_c4;

static float tap_at(const kernel_filter *filter, int32_t x, int32_t y)
{
    return (float)filter->taps[y * filter->frame.width + x];
}

static uint32_t filter_element(const void *context, element_place at)
{
    const kernel_filter *filter = context;
    const window_frame *frame = &filter->frame;
    float sum = 0;
    for (int32_t x = 0; x < frame->width; x++)
        for (int32_t y = 0; y < frame->height; y++)
            if (tap_at(filter, x, y) != 0)
                sum += tap_at(filter, x, y) * window_value(frame, at.image, at.y - frame->top + y,
                                                           at.x - frame->left + x, at.channel);
    return visum_sample_bits(sum * filter->scale + filter->delta, frame->dst_type);
}

static bool sums_fit_shorts(const kernel_filter *filter)
{
    const window_frame *frame = &filter->frame;
    bool fit = frame->type == VISUM_U8 && filter->scale == 1 &&
               filter->delta == rintf(filter->delta) &&
               (frame->dst_type == VISUM_U8 || frame->dst_type == VISUM_S16);
    double most = fabsf(filter->delta);
    for (int32_t i = 0; fit && i < frame->width * frame->height; i++) {
        fit = filter->taps[i] == rint(filter->taps[i]);
        most += 255 * fabs(filter->taps[i]);
    }
    return fit && most <= INT16_MAX;
}

static void filter_on_cpu(visum_call *call, const kernel_filter *filter)
{
    const window_frame *frame = &filter->frame;
    const bool in_shorts = sums_fit_shorts(filter);
    const int64_t pixel_bytes = frame->channels * (in_shorts ? 1 : (int64_t)sizeof(float));
    const visum_size tile = {(int32_t)((in_shorts ? 4096 : 8192) / pixel_bytes), 32};
    placed_tap *taps = visum_scratch(call, (int64_t)sizeof *taps * frame->width * frame->height);
    kernel_work work = {visum_plan_cpu_tiles(call, frame, tile, pixel_bytes, 1, 0),
                        taps,
                        0,
                        filter->scale,
                        filter->delta,
                        in_shorts};
    for (int32_t x = 0; x < frame->width && visum_call_live(call); x++)
        for (int32_t y = 0; y < frame->height; y++)
            if (tap_at(filter, x, y) != 0)
                taps[work.count++] =
                    (placed_tap){y * work.tiles.pitch + x * pixel_bytes, tap_at(filter, x, y)};
    visum_parallel(call, work.tiles.count, visum_filter2d_tile_for(call), &work);
}

static bool launch_small(visum_call *call, const kernel_filter *filter)
{
    static const visum_module *const modules[] = {&visum_module_linear_kernel3_c1, NULL,
                                                  &visum_module_linear_kernel3_c3,
                                                  &visum_module_linear_kernel3_c4};
    const window_frame *frame = &filter->frame;
    const visum_module *module = frame->channels <= 4 ? modules[frame->channels - 1] : NULL;
    if (!module || frame->type != VISUM_U8 || frame->width != 3 || frame->height != 3 ||
        frame->left != 1 || frame->top != 1)
        return false;
    small_kernel_args args = {*frame, .scale = filter->scale, .delta = filter->delta};
    for (int32_t i = 0; i < 9; i++)
        args.taps[i] = tap_at(filter, i / 3, i % 3);
    visum_launch(call, module, module->name,
                 visum_plan_tiles(&args.plan, call, frame,
                                  (visum_size){128, SMALL_THREADS / 32 * SMALL_ROWS}, SMALL_THREADS,
                                  0),
                 &args);
    return true;
}

static void filter_on_gpu(visum_call *call, const kernel_filter *filter)
{
    if (launch_small(call, filter))
        return;
    const window_frame *frame = &filter->frame;
    const int32_t count = frame->width * frame->height;
    linear_args args = {*frame, .columns = LINEAR_THREADS,
                        .finish = {filter->scale, filter->delta}};
    make_room_for_taps(call, &args, count);
    float piece[1000];
    for (int32_t first = 0; first < count; first += VISUM_COUNT(piece)) {
        const int32_t size = visum_min32(count - first, VISUM_COUNT(piece));
        for (int32_t i = 0; i < size; i++)
            piece[i] = tap_at(filter, (first + i) / frame->height, (first + i) % frame->height);
        put_taps(call, &args, first, piece, size);
    }
    launch_linear(call, &visum_module_linear_kernel, &args, 1);
}

void visum_run_kernel_filter(visum_call *call, const kernel_filter *filter)
{
    if (call->gpu)
        filter_on_gpu(call, filter);
    else if (call->stream->device.level != VISUM_CPU_REFERENCE)
        filter_on_cpu(call, filter);
    else
        visum_filter_each(call, &filter->frame, filter, filter_element);
}

static visum_size kernel_window(const visum_filter2d_options *options)
{
    return (visum_size){(int32_t)options->kernel.columns, (int32_t)options->kernel.rows};
}

static void filter2d(visum_call *call)
{
    const visum_filter2d_options *options = call->options;
    const kernel_filter filter = {visum_window_frame(call, kernel_window(options), options->anchor,
                                                     options->border, options->value),
                                  options->kernel.values, 1, (float)options->delta};
    visum_run_kernel_filter(call, &filter);
}

static visum_status check_filter2d(const visum_image *const *inputs, const void *given)
{
    const visum_filter2d_options *options = given;
    (void)inputs;
    if (!options->kernel.rows)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "kernel is empty");
    VISUM_TRY(visum_check_area(kernel_window(options), "kernel"));
    VISUM_TRY(visum_check_anchor(options->anchor, kernel_window(options)));
    return visum_check_dtype(options->dtype);
}

static void filter2d_shapes(const visum_image *const *inputs, const void *options,
                            visum_image *outputs)
{
    (void)inputs;
    visum_set_dtype(outputs, ((const visum_filter2d_options *)options)->dtype);
}

static int64_t filter2d_reach(const void *given)
{
    const visum_filter2d_options *options = given;
    return visum_window_reach(kernel_window(options), options->anchor);
}

static const visum_option filter2d_options[] = {
    BORDER_OPTION(filter2d, VISUM_BORDER_REFLECT101),
    RESULT_TYPE_OPTION(filter2d, "the image's"),
    ANCHOR_OPTION(filter2d),
    {"kernel", "the weights of the window's pixels", VISUM_OPTION_MATRIX,
     offsetof(visum_filter2d_options, kernel), 0, -FLT_MAX, FLT_MAX, .position = 1},
    DELTA_OPTION(filter2d),
    VALUE_OPTION(filter2d),
};

static const visum_bench_case filter2d_bench[] = {
    {"3x3", VISUM_U8, 3840, 2160, 1, 1,
     .options = "kernel=-0.25,-0.5,-0.25/-0.5,4,-0.5/-0.25,-0.5,-0.25", .cpu_target = 1},
    {"7x7, 3 channels", VISUM_U8, 3840, 2160, 3, 1, .options = "kernel=[7]0.02", .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_filter2d = {
    .info = {VISUM_OP_INFO(filter2d, 1, 1), .summary = "Correlates an image with any kernel",
             .details = "The kernel is not mirrored, as in OpenCV: for a convolution, turn it half "
                        "way round."},
    FILTER_OPERANDS("the filtered image"),
    .options = filter2d_options,
    .check = check_filter2d,
    .shapes = filter2d_shapes,
    .reach = filter2d_reach,
    .reference = filter2d,
    .cpu = filter2d,
    .gpu = filter2d,
    .trials =
        (const char *const[]){
            "kernel=[1..6x1..6]0|-1..1 dtype=auto|u8|u16|s16|f32 delta=0|-9..99 value=0..99",
            "kernel=[3x3]0|-1..1 dtype=auto|u8|u16|s16|f32 delta=0|-9..99 value=0..99",
            "kernel=[1..5x1..5]-9|-1|0|1|2|20 dtype=auto|s16 delta=0|-9|128 value=0..99",
            "kernel=[2..5x2..5]-1..1 anchor=0..1x0..1 dtype=auto",
            "kernel=[12..40x22..30]0..0.004 dtype=auto", NULL},
    .bench = filter2d_bench,
};

VISUM_DEFINE_FUNCTIONS(filter2d)

static visum_size taps_window(const visum_separable_filter_options *options)
{
    return (visum_size){(int32_t)visum_max(options->taps_x.count, 1),
                        (int32_t)visum_max(options->taps_y.count, 1)};
}

static void copy_taps(float *to, const visum_list *taps)
{
    to[0] = 1;
    for (int64_t i = 0; i < taps->count; i++)
        to[i] = (float)taps->values[i];
}

static void filter_separably(visum_call *call)
{
    const visum_separable_filter_options *options = call->options;
    separable_filter filter;
    visum_start_separable(&filter, visum_window_frame(call, taps_window(options), options->anchor,
                                                      options->border, options->value));
    copy_taps(filter.taps_x, &options->taps_x);
    copy_taps(filter.taps_y, &options->taps_y);
    filter.finish.delta = (float)options->delta;
    visum_run_separable(call, &filter);
}

static visum_status check_separable_filter(const visum_image *const *inputs, const void *given)
{
    const visum_separable_filter_options *options = given;
    const int64_t most = visum_max(options->taps_x.count, options->taps_y.count);
    (void)inputs;
    if (!most)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "taps_x and taps_y are both empty");
    if (most > VISUM_MAX_WINDOW)
        return VISUM_FAIL(VISUM_ERROR_LIMIT, "%s has %" PRId64 " numbers; it may have %d",
                          most == options->taps_x.count ? "taps_x" : "taps_y", most,
                          VISUM_MAX_WINDOW);
    VISUM_TRY(visum_check_anchor(options->anchor, taps_window(options)));
    return visum_check_dtype(options->dtype);
}

static void separable_filter_shapes(const visum_image *const *inputs, const void *options,
                                    visum_image *outputs)
{
    (void)inputs;
    visum_set_dtype(outputs, ((const visum_separable_filter_options *)options)->dtype);
}

static int64_t separable_filter_reach(const void *given)
{
    const visum_separable_filter_options *options = given;
    return visum_window_reach(taps_window(options), options->anchor);
}

static const visum_option separable_filter_options[] = {
    BORDER_OPTION(separable_filter, VISUM_BORDER_REFLECT101),
    RESULT_TYPE_OPTION(separable_filter, "the image's"),
    ANCHOR_OPTION(separable_filter),
    {"taps_x", "the weights along a row", VISUM_OPTION_LIST,
     offsetof(visum_separable_filter_options, taps_x), 0, -FLT_MAX, FLT_MAX, .position = 1},
    {"taps_y", "the weights down a column", VISUM_OPTION_LIST,
     offsetof(visum_separable_filter_options, taps_y), 0, -FLT_MAX, FLT_MAX, .position = 2},
    DELTA_OPTION(separable_filter),
    VALUE_OPTION(separable_filter),
};

static const visum_bench_case separable_filter_bench[] = {
    {"7x7", VISUM_U8, 3840, 2160, 1, 1,
     .options = "taps_x=-0.1,0,0.3,0.6,0.3,0,-0.1 taps_y=-0.1,0,0.3,0.6,0.3,0,-0.1",
     .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_separable_filter = {
    .info = {VISUM_OP_INFO(separable_filter, 1, 1),
             .summary = "Correlates the columns and the rows with lists of taps",
             .details = "A direction with no taps is left as it is."},
    FILTER_OPERANDS("the filtered image"),
    .options = separable_filter_options,
    .check = check_separable_filter,
    .shapes = separable_filter_shapes,
    .reach = separable_filter_reach,
    .reference = filter_separably,
    .cpu = filter_separably,
    .gpu = filter_separably,
    .trials =
        (const char *const[]){
            "taps_x=[1..9x1]-1..1 taps_y=[0..9x1]-1..1 dtype=auto|u8|u16|s16|f32 delta=0|-9..99 "
            "value=0..99",
            "taps_x=[2..3x1]-2|0|1|3 taps_y=[2..4x1]-3|1|2 anchor=0..1x0..1 dtype=s16|f32 value=9",
            "taps_x=[0..300x1]0..0.01 taps_y=[1..3x1]0..1 dtype=auto", NULL},
    .bench = separable_filter_bench,
};

VISUM_DEFINE_FUNCTIONS(separable_filter)
