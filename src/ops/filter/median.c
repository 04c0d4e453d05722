#include "ops/filter/median.h"

#include <stdlib.h>

#include "core/move.h"
#include "ops/filter/median_cpu.h"

extern const visum_module visum_module_median_blur3_1, visum_module_median_blur3_2,
    visum_module_median_blur3_4, visum_module_median_blur5_1, visum_module_median_blur5_2,
    visum_module_median_blur5_4, visum_module_median_blur_counting, visum_module_median_blur0_2,
    visum_module_median_blur0_4;

enum { MAX_BYTE_WINDOW = 255, MAX_WIDE_WINDOW = 63, COUNTED_COLUMNS = 256 };

static window_frame frame_of(const visum_call *call)
{
    const visum_median_blur_options *options = call->options;
    return visum_window_frame(call, (visum_size){options->window, options->window}, middle_anchor,
                              options->border, options->value);
}

typedef struct sorting {
    window_frame frame;
    int32_t *keys;
} sorting;

static int compare_keys(const void *a, const void *b)
{
    return (*(const int32_t *)a > *(const int32_t *)b) -
           (*(const int32_t *)a < *(const int32_t *)b);
}

static uint32_t sort_window(const void *context, element_place at)
{
    const sorting *work = context;
    const int32_t side = work->frame.width;
    const uint32_t flip = key_flip(work->frame.type, false);
    for (int32_t i = 0; i < side * side; i++)
        work->keys[i] = window_key(&work->frame, at, i % side, i / side, flip);
    qsort(work->keys, (size_t)side * (size_t)side, sizeof *work->keys, compare_keys);
    return word_from_keys((uint32_t)work->keys[side * side / 2], flip,
                          visum_sample_size(work->frame.type));
}

static void median_reference(visum_call *call)
{
    sorting work = {frame_of(call)};
    work.keys =
        visum_scratch(call, (int64_t)sizeof *work.keys * work.frame.width * work.frame.width);
    visum_filter_each(call, &work.frame, &work, sort_window);
}

static void median_on_cpu(visum_call *call)
{
    const window_frame frame = frame_of(call);
    const int64_t pixel_bytes = frame_pixel_bytes(&frame);
    const int64_t columns = visum_min(frame.src.width, COUNTED_COLUMNS) + frame.width;
    /* A network takes rows in pairs, and may read one more than is staged. */
    const cpu_tiles tiles =
        median_counts(&frame)
            ? visum_plan_cpu_tiles(call, &frame,
                                   (visum_size){COUNTED_COLUMNS, 64 + 8 * frame.height},
                                   pixel_bytes, 0, columns * COLUMN_COUNT_BYTES)
            : visum_plan_cpu_tiles(call, &frame, (visum_size){(int32_t)(4096 / pixel_bytes), 64},
                                   pixel_bytes, 1, 0);
    visum_parallel(call, tiles.count, visum_median_tile_for(call), &tiles);
}

static void launch_counting(visum_call *call, const window_frame *frame)
{
    median_counting_args args = {*frame, .rows = 16 + 3 * frame->height};
    const int64_t blocks = visum_plan_grid(
        &args.grid, visum_div_up(frame->src.width, COUNTING_THREADS) * frame->channels,
        frame->src.height, (visum_size){1, args.rows}, frame->src.batch);
    const int64_t shared =
        512 * COUNTING_THREADS + 2 * COUNTING_BATCH * (COUNTING_THREADS + frame->width);
    visum_launch(call, &visum_module_median_blur_counting, "median_blur_counting",
                 (visum_grid){blocks, COUNTING_THREADS, shared}, &args);
}

static visum_grid plan_tiles(median_args *args, const visum_call *call)
{
    *args = (median_args){frame_of(call)};
    const int32_t rows =
        MEDIAN_THREADS / 32 * (args->frame.width <= 5 ? NETWORK_ROWS : BITWISE_ROWS);
    return visum_plan_tiles(&args->plan, call, &args->frame, (visum_size){MEDIAN_BYTES, rows},
                            MEDIAN_THREADS, 0);
}

static void launch_tiles(visum_call *call, int64_t first_channel)
{
    (void)first_channel;
    static const visum_module *const modules[][3] = {
        {&visum_module_median_blur3_1, &visum_module_median_blur3_2, &visum_module_median_blur3_4},
        {&visum_module_median_blur5_1, &visum_module_median_blur5_2, &visum_module_median_blur5_4},
        {NULL, &visum_module_median_blur0_2, &visum_module_median_blur0_4}};
    median_args args;
    const visum_grid grid = plan_tiles(&args, call);
    const visum_module *module =
        modules[visum_min32(args.frame.width / 2 - 1, 2)][visum_sample_size(args.frame.type) / 2];
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): bytes come only with 3 or 5 */
    visum_launch(call, module, module->name, grid, &args);
}

static void median_blur(visum_call *call)
{
    median_args args = {frame_of(call)};
    if (args.frame.width == 1)
        visum_move(call, &call->in[0], &call->out[0]);
    else if (!call->gpu)
        median_on_cpu(call);
    else if (median_counts(&args.frame))
        launch_counting(call, &args.frame);
    else if (args.frame.type == VISUM_U8)
        visum_by_channels(call, NARROW_MARGIN / args.frame.left, launch_tiles);
    else /* one channel always fits */
        visum_by_channels(call, plan_tiles(&args, call).blocks ? args.frame.channels : 1,
                          launch_tiles);
}

static visum_status check_median_blur(const visum_image *const *inputs, const void *given)
{
    const int32_t window = ((const visum_median_blur_options *)given)->window;
    if (inputs[0]->type != VISUM_U8 && window > MAX_WIDE_WINDOW)
        return VISUM_FAIL(VISUM_ERROR_LIMIT, "size is %d; for %s it may be up to %d", window,
                          visum_type_name(inputs[0]->type), MAX_WIDE_WINDOW);
    return visum_check_odd(window, "size");
}

static int64_t median_blur_reach(const void *options)
{
    return ((const visum_median_blur_options *)options)->window / 2;
}

static const visum_option median_blur_options[] = {
    BORDER_OPTION(median_blur, VISUM_BORDER_REPLICATE),
    {"size", "the window's side, which is odd", VISUM_OPTION_INT,
     offsetof(visum_median_blur_options, window), 3, 1, MAX_BYTE_WINDOW, .position = 1},
    VALUE_OPTION(median_blur),
};

static const visum_bench_case median_blur_bench[] = {
    {"3x3", VISUM_U8, 3840, 2160, 1, 1, .options = "size=3", .gpu_target = 15, .cpu_target = 1},
    {"5x5", VISUM_U8, 3840, 2160, 1, 1, .options = "size=5", .gpu_target = 65, .cpu_target = 1},
    {"15x15", VISUM_U8, 3840, 2160, 1, 1, .options = "size=15", .gpu_target = 1500,
     .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_median_blur = {
    .info = {VISUM_OP_INFO(median_blur, 1, 1),
             .summary = "Takes the median of a square around each pixel",
             .details = "It removes specks and keeps edges. Each channel is taken by itself."},
    FILTER_OPERANDS("the filtered image"),
    .options = median_blur_options,
    .check = check_median_blur,
    .reach = median_blur_reach,
    .reference = median_reference,
    .cpu = median_blur,
    .gpu = median_blur,
    .trials = (const char *const[]){"size=3 value=0..300", "size=5 value=0..300",
                                    "size=1|7|9|17 value=99", NULL},
    .bench = median_blur_bench,
};

VISUM_DEFINE_FUNCTIONS(median_blur)
