/* detect: the descriptor, and the way from an image to its boxes. */
#include "ops/detect/detect.h"

#include "core/move.h"
#include "ops/color/color.h"
#include "ops/detect/gray.h"
#include "ops/detect/group_host.h"
#include "ops/geometry/resize_host.h"

extern const visum_module visum_module_narrow_gray;

/* Room for the windows that pass: one in 32, within these bounds. */
enum { LEAST_ROOM = 1 << 17, ROOM_SHARE = 32, SCRATCH_BYTES = 200 << 20 };

static void narrow_on_cpu(const void *context, int64_t row, int worker)
{
    const gray_args *args = context;
    (void)worker;
    for (int64_t x = 0; x < args->src.width; x++)
        narrow_to_gray(args, row / args->src.height, row % args->src.height, x);
}

static visum_image make_gray(visum_call *call, const visum_image *src, visum_color_space order)
{
    if (src->type == VISUM_U8 && src->channels == 1)
        return *src;
    const visum_image gray =
        visum_scratch_image(call, VISUM_U8, src->width, src->height, 1, src->batch);
    visum_convert_color_options options = visum_convert_color_defaults();
    options.source = src->channels < 3 ? VISUM_COLOR_GRAY_ALPHA : order;
    gray_args args = {visum_view_of(src), visum_view_of(&gray), (int32_t)src->channels,
                      is_blue_first(order) ? 2 : 0};
    if (src->type == VISUM_U8)
        visum_run_within(call, &visum_op_def_convert_color, src, &gray, &options);
    else if (call->gpu)
        visum_launch(call, &visum_module_narrow_gray, "narrow_gray",
                     plan_color_tiles(&args.grid, &args.src, 32), &args);
    else
        visum_parallel(call, src->height * src->batch, narrow_on_cpu, &args);
    return gray;
}

static int64_t room_for_windows(level_walk levels)
{
    int64_t windows = 0;
    for (scan_level level; visum_next_level(&levels, &level);)
        windows += (int64_t)level.columns * level.rows;
    return visum_clamp(windows, 1, visum_clamp(windows / ROOM_SHARE, LEAST_ROOM, VISUM_MAX_BOXES));
}

static void detect(visum_call *call)
{
    const visum_detect_options *options = call->options;
    const visum_cascade *cascade = call->op->context;
    const visum_image *src = &call->in[0];
    const visum_size size = {(int32_t)src->width, (int32_t)src->height};
    const group_rules rules = {0.2, options->min_neighbors, options->largest, size};
    scan_task task = {cascade, .levels = visum_start_levels(size, cascade->model.window, options)};
    const int64_t room = room_for_windows(task.levels), mark = (int64_t)visum_scratch_mark(call);
    const int64_t at_once =
        call->gpu
            ? visum_max(SCRATCH_BYTES / (room * GROUP_MEMBER_BYTES + 4 * src->width * src->height),
                        1)
            : 1;
    for (int64_t first = 0; first < src->batch;
         first = visum_next_part(call, first, at_once, src->batch)) {
        const visum_image some =
            visum_some_images(src, first, visum_min(at_once, src->batch - first));
        task.groups = visum_start_grouping(call, rules, room, first, some.batch);
        task.gray = make_gray(call, &some, options->order);
        (call->gpu                                           ? visum_scan_gpu
         : call->stream->device.level == VISUM_CPU_REFERENCE ? visum_scan_reference
                                                             : visum_scan_cpu)(call, &task);
        visum_finish_grouping(call, &task.groups);
        visum_scratch_rewind(call, (size_t)mark);
    }
}

static visum_status plan_detection(const visum_op_def *op, const visum_image *const *inputs,
                                   const void *given, visum_image *outputs)
{
    const visum_detect_options *options = given;
    const visum_size least = options->min_size, most = options->max_size;
    const int64_t batch = inputs[0]->batch;
    if (!op->context)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "cascade is NULL");
    if (visum_min32(most.width, most.height) > 0 &&
        (least.width > most.width || least.height > most.height))
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT,
                          "min_size is %dx%d, which is more than max_size, %dx%d", least.width,
                          least.height, most.width, most.height);
    outputs[0] = visum_dense_image(VISUM_S32, 4, options->capacity, 1, batch);
    outputs[1] = visum_dense_image(VISUM_S64, 1, 1, 1, batch);
    outputs[2] = visum_dense_image(VISUM_S32, options->capacity, 1, 1, batch);
    outputs[3] = visum_dense_image(VISUM_F32, options->capacity, 1, 1, batch);
    return visum_check_sides(inputs[0], "src", VISUM_MAX_DETECT_SIDE);
}

static const visum_option detect_options[] = {
    {"min_neighbors", "an object is where more than so many windows agree; 0 gives the windows",
     VISUM_OPTION_INT, offsetof(visum_detect_options, min_neighbors), 3, 0, INT32_MAX,
     .position = 2},
    {"scale_factor", "from one size that is tried to the next", VISUM_OPTION_REAL,
     offsetof(visum_detect_options, scale_factor), 1.1, 1.001, 1000, .position = 1},
    {"min_size", "the least width and height of an object", VISUM_OPTION_PAIR,
     offsetof(visum_detect_options, min_size), VISUM_AUTO, 0, INT32_MAX, .position = 3},
    {"max_size", "the greatest", VISUM_OPTION_PAIR, offsetof(visum_detect_options, max_size),
     VISUM_AUTO, 0, INT32_MAX, .position = 4},
    {"order", "of a colour image's channels", VISUM_OPTION_CHOICE,
     offsetof(visum_detect_options, order), .choices = visum_rgb_order_names},
    {"largest", "give only the box with the largest area", VISUM_OPTION_SWITCH,
     offsetof(visum_detect_options, largest), 0, 0, 1},
    CAPACITY_OPTION(detect, 256),
};

/* A row's label names its cascade. */
static const visum_bench_case detect_bench[] = {
    {"frontalface_default", VISUM_U8, 1920, 1080, 1, 1, .gpu_target = 1500, .cpu_target = 3},
    {"lbpcascade_frontalface", VISUM_U8, 1920, 1080, 1, 1, .gpu_target = 700, .cpu_target = 3},
    {"eye_tree_eyeglasses", VISUM_U8, 1920, 1080, 1, 1, .cpu_target = 3},
    {0},
};

const visum_op_def visum_op_def_detect = {
    .info = {VISUM_OP_INFO(detect, 1, 4), .summary = "Finds objects with one of OpenCV's cascades",
             .details = "The boxes are those of OpenCV 4's detectMultiScale on the CPU: x, y, "
                        "width and height."},
    .inputs = {{"src", "the image", .types = 1 << VISUM_U8 | 1 << VISUM_U16, .max_channels = 4}},
    .outputs = {{"boxes", "x, y, width and height of each object", VISUM_OPERAND_BOXES},
                COUNT_OUTPUT,
                {"neighbors", "how many windows agree on each", VISUM_OPERAND_VECTOR,
                 .optional = 1},
                {"scores", "the greatest sum that the last stage gave one of those",
                 VISUM_OPERAND_VECTOR, .optional = 1}},
    .options = detect_options,
    .plan = plan_detection,
    .reference = detect,
    .cpu = detect,
    .gpu = detect,
    .trials =
        (const char *const[]){"min_neighbors=0 scale_factor=1.2..2.2 capacity=3000 largest=0",
                              "min_neighbors=0..3 scale_factor=1.1..1.6 capacity=1..60",
                              "min_neighbors=1 min_size=0..60x0..60 max_size=0|60..90 largest=0",
                              NULL},
    .bench = detect_bench,
};

VISUM_DEFINE_INIT(detect)

visum_status visum_detect(visum_stream *stream, const visum_cascade *cascade,
                          const visum_image *src, const visum_image *boxes,
                          const visum_image *count, const visum_image *neighbors,
                          const visum_image *scores, const visum_detect_options *options)
{
    return visum_run_for_list(cascade ? &cascade->op : &visum_op_def_detect, stream, &src,
                              (const visum_image *[]){boxes, count, neighbors, scores}, options);
}
