/* convert_color. */
#include <inttypes.h>
#include <pthread.h>

#include "ops/color/yuv_host.h"

#define BY_CHANNELS(X, name) X(name##1) X(name##2) X(name##3) X(name##4)
#define MODULES(X)                                                                                 \
    X(convert_color_wide)                                                                          \
    BY_CHANNELS(X, convert_color_plain)                                                            \
    BY_CHANNELS(X, convert_color_to3_from)                                                         \
    X(convert_color_to1_from3) X(convert_color_to2_from3) X(convert_color_to4_from3)
#define DECLARE(name) extern const visum_module visum_module_##name;
#define ADDRESS(name) &visum_module_##name,

MODULES(DECLARE)
DECLARE(lab_table)

const char *const visum_rgb_order_names[] = {"rgb", "bgr", "rgba", "bgra", NULL};
static const char *const space_names[] = {"rgb",        "bgr",  "rgba",  "bgra", "gray",
                                          "gray_alpha", "hsv",  "ycbcr", "xyz",  "lab",
                                          "yuyv",       "nv12", "nv21",  "i420", NULL};

static int32_t host_lab_table[LAB_TABLE_SIZE];

static void fill_host_lab_table(void)
{
    for (int32_t i = 0; i < LAB_TABLE_SIZE; i++)
        host_lab_table[i] = lab_table_entry(i);
}

const int32_t *visum_lab_table(visum_call *call)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!call->gpu) {
        pthread_once(&once, fill_host_lab_table);
        return host_lab_table;
    }
    const lab_table_args args = {visum_scratch(call, sizeof host_lab_table)};
    visum_launch(call, &visum_module_lab_table, "lab_table",
                 (visum_grid){LAB_TABLE_SIZE / LAB_THREADS, LAB_THREADS, 0}, &args);
    return args.table;
}

static bool is_rgb(visum_color_space space)
{
    return space <= VISUM_COLOR_BGRA;
}

static bool is_gray(visum_color_space space)
{
    return space == VISUM_COLOR_GRAY || space == VISUM_COLOR_GRAY_ALPHA;
}

static bool is_frame(visum_color_space space)
{
    return space >= VISUM_COLOR_YUYV;
}

static int32_t channels_of(visum_color_space space)
{
    if (space == VISUM_COLOR_GRAY_ALPHA || space == VISUM_COLOR_YUYV)
        return 2;
    return space == VISUM_COLOR_GRAY || is_frame(space) ? 1 : channels_of_order(space);
}

static color_args args_of(visum_call *call)
{
    const visum_convert_color_options *options = call->options;
    const visum_color_space source = options->source, target = options->target;
    const visum_image *src = &call->in[0];
    const uint32_t alpha = src->channels % 2 ? 4 : (uint32_t)src->channels - 1;
    const bool has_steps = source != target && !(is_gray(source) && is_gray(target));
    color_args args = {visum_view_of(src),
                       visum_view_of(&call->out[0]),
                       src->type,
                       (int32_t)src->channels,
                       channels_of(target),
                       alpha << 12 | (is_gray(source)         ? 0
                                      : is_blue_first(source) ? 0x012
                                                              : 0x210),
                       is_gray(target)         ? 0x30
                       : is_blue_first(target) ? 0x3012
                                               : 0x3210,
                       has_steps && !is_rgb(source) && !is_gray(source) ? source : VISUM_COLOR_RGB,
                       !has_steps || is_rgb(target) ? VISUM_COLOR_RGB
                       : is_gray(target)            ? VISUM_COLOR_GRAY
                                                    : target};
    if (src->type == VISUM_U8 && (args.source == VISUM_COLOR_LAB || args.target == VISUM_COLOR_LAB))
        args.table = visum_lab_table(call);
    return args;
}

static void convert_each_pixel(const color_args *args)
{
    const int64_t size = visum_sample_size(args->type);
    for (int64_t n = 0; n < args->src.batch; n++)
        for (int64_t y = 0; y < args->src.height; y++)
            for (int64_t x = 0; x < args->src.width; x++)
                convert_pixel(args, visum_row(&args->src, n, y) + x * size * args->src_channels,
                              visum_row(&args->dst, n, y) + x * size * args->dst_channels,
                              args->type);
}

static void launch(visum_call *call, color_args *args)
{
    static const visum_module *const modules[] = {MODULES(ADDRESS)};
    const bool is_plain = args->source == VISUM_COLOR_RGB &&
                          (args->target == VISUM_COLOR_RGB || args->target == VISUM_COLOR_GRAY);
    /* With steps, one side has three channels. */
    const visum_module *module =
        modules[args->type != VISUM_U8    ? 0
                : is_plain                ? args->src_channels
                : args->dst_channels == 3 ? 4 + args->src_channels
                                          : 8 + visum_min32(args->dst_channels, 3)];
    visum_grid grid = plan_color_tiles(&args->grid, &args->src, args->type == VISUM_U8 ? 128 : 32);
    grid.shared_bytes =
        !args->table ? 0 : 4 * (args->target == VISUM_COLOR_LAB ? LAB_FY : LAB_TABLE_SIZE - LAB_FY);
    visum_launch(call, module, module->name, grid, args);
}

static void convert_color(visum_call *call)
{
    const visum_convert_color_options *options = call->options;
    if (is_frame(options->source) || is_frame(options->target)) {
        const bool decodes = is_frame(options->source);
        const visum_yuv_options yuv = {.order = decodes ? options->target : options->source,
                                       .matrix = options->matrix,
                                       .range = options->range};
        visum_convert_frame(call, decodes ? options->source : options->target, &yuv, decodes);
        return;
    }
    color_args args = args_of(call);
    if (call->gpu)
        launch(call, &args);
    else if (call->stream->device.level != VISUM_CPU_REFERENCE)
        visum_parallel(call, count_color_jobs(&args.src), visum_convert_color_job_for(call), &args);
    else if (visum_call_live(call))
        convert_each_pixel(&args);
}

visum_status visum_check_rgb(const visum_image *src, visum_color_space order, const char *option)
{
    if (src->channels == channels_of(order) || (is_rgb(order) && src->channels == 4))
        return VISUM_OK;
    return VISUM_FAIL(VISUM_ERROR_SHAPE,
                      "src has %" PRId64 " channel%s, but %s is %s, which has %d", src->channels,
                      src->channels == 1 ? "" : "s", option, space_names[order],
                      channels_of(order));
}

static visum_status check_frame(const visum_image *src, const visum_convert_color_options *options)
{
    const bool decodes = is_frame(options->source);
    const visum_color_space format = decodes ? options->source : options->target,
                            other = decodes ? options->target : options->source;
    const char *name = space_names[format];
    if (!is_rgb(other))
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT,
                          "%s is %s, but %s goes only with rgb, bgr, rgba and bgra",
                          decodes ? "target" : "source", space_names[other], name);
    if (src->type != VISUM_U8)
        return VISUM_FAIL(VISUM_ERROR_TYPE, "src has type %s; for %s it must be u8",
                          visum_type_name(src->type), name);
    if (format == VISUM_COLOR_YUYV && src->width % 2)
        return VISUM_FAIL(VISUM_ERROR_SHAPE, "src is %s; for yuyv its width must be even",
                          visum_describe_shape(src).text);
    if (format != VISUM_COLOR_YUYV && (src->width % 2 || src->height % (decodes ? 3 : 2)))
        return VISUM_FAIL(VISUM_ERROR_SHAPE,
                          "src is %s; %s in one buffer has an even width, and 3 rows for every 2. "
                          "For odd sizes there is %s_to_%s",
                          visum_describe_shape(src).text, name, decodes ? name : "rgb",
                          decodes ? "rgb" : name);
    return VISUM_OK;
}

static visum_status plan_convert_color(const visum_op_def *op, const visum_image *const *inputs,
                                       const void *given, visum_image *outputs)
{
    const visum_convert_color_options *options = given;
    const visum_image *src = inputs[0];
    (void)op;
    VISUM_TRY(visum_check_rgb(src, options->source, "source"));
    if (is_frame(options->source) || is_frame(options->target))
        VISUM_TRY(check_frame(src, options));
    else if (options->matrix != VISUM_YUV_BT601 || options->range != VISUM_YUV_LIMITED)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT,
                          "matrix and range are for yuyv, nv12, nv21 and i420 alone");
    const int64_t height = options->source >= VISUM_COLOR_NV12   ? src->height / 3 * 2
                           : options->target >= VISUM_COLOR_NV12 ? src->height / 2 * 3
                                                                 : src->height;
    *outputs =
        visum_dense_image(src->type, src->width, height, channels_of(options->target), src->batch);
    return VISUM_OK;
}

static void suit_convert_color(int index, const void *given, visum_image *shape)
{
    const visum_convert_color_options *options = given;
    (void)index;
    shape->channels = channels_of(options->source);
    if (!is_frame(options->source) && !is_frame(options->target))
        return;
    shape->type = VISUM_U8;
    shape->width = visum_max(shape->width & ~1, 2);
    shape->height = visum_max(shape->height / 6 * 6, 6);
}

static int64_t convert_color_reach(const void *given)
{
    const visum_convert_color_options *options = given;
    return is_frame(options->source) || is_frame(options->target) ? -1 : 0;
}

static const visum_option convert_color_options[] = {
    {"source", "what the image holds", VISUM_OPTION_CHOICE,
     offsetof(visum_convert_color_options, source), VISUM_COLOR_RGB, .choices = space_names,
     .position = 1},
    {"target", "what the result is to hold", VISUM_OPTION_CHOICE,
     offsetof(visum_convert_color_options, target), VISUM_COLOR_GRAY, .choices = space_names,
     .position = 2},
    YUV_OPTIONS(convert_color),
};

static const visum_bench_case convert_color_bench[] = {
    {"RGB to gray", VISUM_U8, 3840, 2160, 3, 1, .gpu_target = 11, .cpu_target = 1},
    {"RGB to Lab", VISUM_U8, 3840, 2160, 3, 1, .options = "target=lab", .gpu_target = 36,
     .cpu_target = 1},
    {"RGB to HSV", VISUM_U8, 3840, 2160, 3, 1, .options = "target=hsv", .cpu_target = 1},
    {"RGB to BGRA", VISUM_U8, 3840, 2160, 3, 1, .options = "target=bgra", .cpu_target = 1},
    {0},
};

#define PLAIN "rgb|bgr|rgba|bgra|gray|gray_alpha"
#define OTHER "hsv|ycbcr|xyz|lab"
#define NO_FRAME " matrix=bt601 range=limited"

const visum_op_def visum_op_def_convert_color = {
    .info = {VISUM_OP_INFO(convert_color, 1, 1), .summary = "Converts between colour spaces",
             .details = "Floats span 0 to 1. The ranges of HSV and Lab are OpenCV's. yuyv, nv12, "
                        "nv21 and i420 are frames of u8 in one buffer; "
                        "planes that lie apart have operations of their own, such as nv12_to_rgb."},
    .inputs = {{.name = "src", .help = "the image", .types = VISUM_TYPES_PHOTO, .max_channels = 4}},
    .outputs = {{.name = "dst", .help = "the converted image", .mixes_channels = 1}},
    .options = convert_color_options,
    .flags = VISUM_OP_IN_PLACE,
    .plan = plan_convert_color,
    .reach = convert_color_reach,
    .reference = convert_color,
    .cpu = convert_color,
    .gpu = convert_color,
    .trials = (const char *const[]){"source=" PLAIN " target=" PLAIN NO_FRAME,
                                    "source=rgb|bgra target=gray" NO_FRAME,
                                    "source=" PLAIN " target=" OTHER NO_FRAME,
                                    "source=rgb|gray|gray_alpha target=" OTHER NO_FRAME,
                                    "source=" OTHER " target=rgb|" OTHER NO_FRAME,
                                    "source=" OTHER " target=bgra|gray|gray_alpha" NO_FRAME,
                                    "source=yuyv|nv12|nv21|i420 target=rgb|bgr|rgba|bgra",
                                    "source=rgb|bgr|rgba|bgra target=yuyv|nv12|nv21|i420", NULL},
    .bench = convert_color_bench,
    .suit = suit_convert_color,
};

VISUM_DEFINE_FUNCTIONS(convert_color)
