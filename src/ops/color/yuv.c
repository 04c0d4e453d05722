/* Converting YUV frames, in one buffer or with their planes apart. */
#include <math.h>

#include "core/move.h"
#include "ops/color/yuv_host.h"

extern const visum_module visum_module_yuv_decode, visum_module_yuyv_decode,
    visum_module_yuv_encode;

const char *const visum_yuv_matrix_names[] = {"bt601", "bt709", NULL};
const char *const visum_yuv_range_names[] = {"limited", "full", NULL};

/* The shares of red, green and blue in luma, and the ranges of luma and chroma in a byte. */
typedef struct yuv_standard {
    double shares[3], luma, chroma;
} yuv_standard;

static yuv_standard standard_of(visum_yuv_matrix matrix, visum_yuv_range range)
{
    const double red = matrix == VISUM_YUV_BT601 ? 0.299 : 0.2126,
                 blue = matrix == VISUM_YUV_BT601 ? 0.114 : 0.0722;
    return (yuv_standard){{red, 1 - red - blue, blue},
                          range == VISUM_YUV_FULL ? 1 : 219.0 / 255,
                          range == VISUM_YUV_FULL ? 1 : 224.0 / 255};
}

static int32_t fixed(double factor)
{
    return (int32_t)rint(ldexp(factor, YUV_BITS));
}

/* Limited BT.601 has OpenCV's factors, which come from three decimals. */

yuv_decoding visum_yuv_decoding(const visum_yuv_options *options)
{
    static const yuv_decoding opencv = {16, 1220542, {0, -409993, 2116026}, {1673527, -852492, 0}};
    const yuv_standard of = standard_of(options->matrix, options->range);
    const double red = 2 * (1 - of.shares[0]) / of.chroma,
                 blue = 2 * (1 - of.shares[2]) / of.chroma;
    const yuv_decoding exact = {options->range == VISUM_YUV_FULL ? 0 : 16,
                                fixed(1 / of.luma),
                                {0, fixed(-blue * of.shares[2] / of.shares[1]), fixed(blue)},
                                {fixed(red), fixed(-red * of.shares[0] / of.shares[1]), 0}};
    const yuv_decoding rgb =
        options->matrix == VISUM_YUV_BT601 && options->range == VISUM_YUV_LIMITED ? opencv : exact;
    return is_blue_first(options->order) ? (yuv_decoding){rgb.black,
                                                          rgb.luma,
                                                          {rgb.u[2], rgb.u[1], 0},
                                                          {0, rgb.v[1], rgb.v[0]}}
                                         : rgb;
}

static yuv_encoding encoding_of(const visum_yuv_options *options)
{
    static const yuv_encoding opencv = {
        16, {269484, 528482, 102760}, {-155188, -305135, 460324}, {460324, -385875, -74448}};
    const yuv_standard of = standard_of(options->matrix, options->range);
    const bool is_opencv =
        options->matrix == VISUM_YUV_BT601 && options->range == VISUM_YUV_LIMITED;
    yuv_encoding made = {options->range == VISUM_YUV_FULL ? 0 : 16};
    for (int c = 0; c < 3; c++) {
        const int i = is_blue_first(options->order) ? 2 - c : c;
        made.y[c] = is_opencv ? opencv.y[i] : fixed(of.shares[i] * of.luma);
        made.u[c] = is_opencv
                        ? opencv.u[i]
                        : fixed(((i == 2) - of.shares[i]) / (2 - 2 * of.shares[2]) * of.chroma);
        made.v[c] = is_opencv
                        ? opencv.v[i]
                        : fixed(((i == 0) - of.shares[i]) / (2 - 2 * of.shares[0]) * of.chroma);
    }
    return made;
}

static uint8_t *sample_at(const yuv_plane *plane, int64_t image, int64_t row, int64_t column)
{
    return plane_row(plane, image, row) + column * plane->step;
}

static void decode_pixel(const yuv_args *args, int64_t image, int64_t y, int64_t x)
{
    const chroma_terms terms =
        decode_chroma(&args->decoding, *sample_at(&args->u, image, y >> args->row_shift, x / 2),
                      *sample_at(&args->v, image, y >> args->row_shift, x / 2));
    for (int c = 0; c < args->channels; c++)
        visum_row(&args->color, image, y)[x * args->channels + c] =
            c == 3 ? 255
                   : (uint8_t)decode_channel(&args->decoding, *sample_at(&args->y, image, y, x),
                                             terms.of[c]);
}

static void encode_pixel(const yuv_args *args, int64_t image, int64_t y, int64_t x)
{
    const visum_view *color = &args->color;
    const uint8_t *own = visum_row(color, image, y) + x * args->channels;
    int32_t sums[3] = {0};
    *sample_at(&args->y, image, y, x) =
        (uint8_t)encode_luma(&args->encoding, own[0], own[1], own[2]);
    if (x % 2 || y & args->row_shift)
        return;
    for (int i = 0; i < 12; i++)
        sums[i / 4] += visum_row(
            color, image,
            visum_min(y + (i & args->row_shift),
                      color->height -
                          1))[visum_min(x + i / 2 % 2, color->width - 1) * args->channels + i / 4];
    *sample_at(&args->u, image, y >> args->row_shift, x / 2) =
        (uint8_t)encode_chroma(args->encoding.u, sums[0], sums[1], sums[2]);
    *sample_at(&args->v, image, y >> args->row_shift, x / 2) =
        (uint8_t)encode_chroma(args->encoding.v, sums[0], sums[1], sums[2]);
}

/* `args` has its planes. */
static void run(visum_call *call, yuv_args args, const visum_yuv_options *options, bool decodes)
{
    const visum_image *color = decodes ? &call->out[0] : &call->in[0];
    args.color = visum_view_of(color);
    args.channels = (int32_t)color->channels;
    args.row_shift = args.y.step == 1;
    args.decoding = visum_yuv_decoding(options);
    args.encoding = encoding_of(options);
    const visum_view rows = chroma_rows(&args);
    if (call->gpu) {
        const visum_module *module = !decodes         ? &visum_module_yuv_encode
                                     : args.row_shift ? &visum_module_yuv_decode
                                                      : &visum_module_yuyv_decode;
        visum_launch(call, module, module->name, plan_color_tiles(&args.grid, &args.color, 128),
                     &args);
    } else if (call->stream->device.level != VISUM_CPU_REFERENCE) {
        visum_parallel(call, count_color_jobs(&rows),
                       decodes ? visum_decode_yuv_job_for(call) : visum_encode_yuv_job_for(call),
                       &args);
    } else {
        for (int64_t row = 0; row < color->batch * color->height && visum_call_live(call); row++)
            for (int64_t x = 0; x < color->width; x++)
                (decodes ? decode_pixel : encode_pixel)(&args, row / color->height,
                                                        row % color->height, x);
    }
}

/* From a row and a byte of an interleaved image on. */
static yuv_plane plane_in(const visum_image *image, int64_t row, int32_t byte, int32_t step)
{
    return (yuv_plane){
        visum_cu_address((uintptr_t)visum_data_at(image, row, 0, 0) + (uintptr_t)byte),
        image->row_stride, image->batch_stride, .step = step};
}

void visum_convert_frame(visum_call *call, visum_color_space format,
                         const visum_yuv_options *options, bool decodes)
{
    const visum_image *frame = decodes ? &call->in[0] : &call->out[0];
    const int64_t height = frame->height / 3 * 2;
    const int32_t u_byte = format == VISUM_COLOR_NV21;
    yuv_args args = {.y = plane_in(frame, 0, 0, 1),
                     .u = plane_in(frame, height, u_byte, 2),
                     .v = plane_in(frame, height, !u_byte, 2)};
    if (format == VISUM_COLOR_YUYV) {
        args = (yuv_args){.y = plane_in(frame, 0, 0, 2),
                          .u = plane_in(frame, 0, 1, 4),
                          .v = plane_in(frame, 0, 3, 4)};
    } else if (format == VISUM_COLOR_I420) {
        args.u.step = 1;
        args.u.fold = frame->width / 2;
        args.v = args.u;
        args.v.first = height / 2;
    }
    run(call, args, options, decodes);
}

/* The `context` of the operations on planes. */
static const visum_color_space nv12 = VISUM_COLOR_NV12, nv21 = VISUM_COLOR_NV21,
                               i420 = VISUM_COLOR_I420;

static void convert_planes(visum_call *call)
{
    const bool decodes = call->op->info.output_count == 1;
    const visum_image *planes = decodes ? call->in : call->out;
    const int32_t u_byte = call->op->context == &nv21;
    yuv_args args = {.y = plane_in(&planes[0], 0, 0, 1),
                     .u = plane_in(&planes[1], 0, u_byte, 2),
                     .v = plane_in(&planes[1], 0, !u_byte, 2)};
    if (call->op->context == &i420) {
        args.u.step = 1;
        args.v = plane_in(&planes[2], 0, 0, 1);
    }
    run(call, args, call->options, decodes);
}

static visum_image chroma_shape(const visum_image *luma, bool pairs)
{
    return visum_dense_image(VISUM_U8, (luma->width + 1) / 2, (luma->height + 1) / 2, pairs ? 2 : 1,
                             luma->batch);
}

visum_image visum_as_pairs(const visum_image *chroma)
{
    visum_image pairs = *chroma;
    if (chroma->channels == 1) {
        pairs.width /= 2;
        pairs.channels = 2;
        pairs.channel_stride = chroma->pixel_stride;
        pairs.pixel_stride *= 2;
    }
    return pairs;
}

visum_status visum_check_planes(const visum_image *luma, const visum_image *chroma,
                                const char *name, bool pairs)
{
    const visum_image wanted = chroma_shape(luma, pairs),
                      given = pairs && chroma->width % 2 == 0 ? visum_as_pairs(chroma) : *chroma;
    if (luma->type != VISUM_U8 || luma->channels != 1)
        return VISUM_FAIL(luma->channels == 1 ? VISUM_ERROR_TYPE : VISUM_ERROR_SHAPE,
                          "with %s, the image must be a Y plane: u8 with 1 channel", name);
    if (given.width != wanted.width || given.height != wanted.height ||
        given.channels != wanted.channels || given.batch != wanted.batch)
        return VISUM_FAIL(VISUM_ERROR_SHAPE, "%s is %s; for a Y plane of %s it must be %s", name,
                          visum_describe_shape(chroma).text, visum_describe_shape(luma).text,
                          visum_describe_shape(&wanted).text);
    return VISUM_OK;
}

static visum_status plan_decoding(const visum_op_def *op, const visum_image *const *inputs,
                                  const void *options, visum_image *outputs)
{
    const visum_image *luma = inputs[0];
    for (int i = 1; i < op->info.input_count; i++)
        VISUM_TRY(visum_check_planes(luma, inputs[i], op->inputs[i].name, op->context != &i420));
    *outputs = visum_dense_image(VISUM_U8, luma->width, luma->height,
                                 channels_of_order(((const visum_yuv_options *)options)->order),
                                 luma->batch);
    return VISUM_OK;
}

static visum_status plan_encoding(const visum_op_def *op, const visum_image *const *inputs,
                                  const void *options, visum_image *outputs)
{
    const visum_image *src = inputs[0];
    outputs[0] = visum_dense_image(VISUM_U8, src->width, src->height, 1, src->batch);
    for (int i = 1; i < op->info.output_count; i++)
        outputs[i] = chroma_shape(src, op->context != &i420);
    return visum_check_rgb(src, ((const visum_yuv_options *)options)->order, "order");
}

void visum_suit_plane(visum_image *shape, int index, bool pairs)
{
    *shape = index ? chroma_shape(shape, pairs)
                   : visum_dense_image(VISUM_U8, shape->width, shape->height, 1, shape->batch);
}

static void suit_pairs(int index, const void *options, visum_image *shape)
{
    (void)options;
    visum_suit_plane(shape, index, true);
}

static void suit_planes(int index, const void *options, visum_image *shape)
{
    (void)options;
    visum_suit_plane(shape, index, false);
}

static void suit_color(int index, const void *options, visum_image *shape)
{
    (void)index;
    shape->channels =
        visum_max(shape->channels, channels_of_order(((const visum_yuv_options *)options)->order));
}

static const visum_option yuv_options[] = {
    {"order", "of the colour image's channels", VISUM_OPTION_CHOICE,
     offsetof(visum_yuv_options, order), .choices = visum_rgb_order_names},
    YUV_OPTIONS(yuv),
};

static const char *const every_choice[] = {"", NULL};

#define YUV_OP(operation, format, text, input_count, output_count, ...)                            \
    const visum_op_def visum_op_def_##operation = {                                                \
        .info = {#operation, text,                                                                 \
                 "The planes lie apart, and may have any size: the chroma has half of it, "        \
                 "rounded up. For a frame in one buffer there is convert_color.",                  \
                 input_count, output_count, VISUM_COUNT(yuv_options), sizeof(visum_yuv_options)},  \
        .options = yuv_options,                                                                    \
        .context = &(format),                                                                      \
        .reference = convert_planes,                                                               \
        .cpu = convert_planes,                                                                     \
        .gpu = convert_planes,                                                                     \
        .trials = every_choice,                                                                    \
        __VA_ARGS__}

#define LUMA_INPUT                                                                                 \
    {                                                                                              \
        "y", "the Y plane", .types = 1 << VISUM_U8, .max_channels = 1                              \
    }
#define CHROMA_INPUT(name, help, channels)                                                         \
    {                                                                                              \
        name, help, VISUM_OPERAND_PLANE, .types = 1 << VISUM_U8, .max_channels = (channels)        \
    }
#define PLANE_OUTPUT(name, help)                                                                   \
    {                                                                                              \
        name, help, .mixes_channels = 1                                                            \
    }
#define DECODING .outputs = {{"dst", "the colour image"}}, .plan = plan_decoding
#define ENCODING                                                                                   \
    .inputs = {{"src", "the colour image", .types = 1 << VISUM_U8, .min_channels = 3,              \
                .max_channels = 4}},                                                               \
    .plan = plan_encoding, .suit = suit_color

static const visum_bench_case nv12_rows[] = {
    {"u8", VISUM_U8, 3840, 2160, 1, 1, .gpu_target = 15, .cpu_target = 1}, {0}};
static const visum_bench_case decoding_rows[] = {
    {"u8", VISUM_U8, 3840, 2160, 1, 1, .cpu_target = 1}, {0}};
static const visum_bench_case encoding_rows[] = {
    {"u8", VISUM_U8, 3840, 2160, 3, 1, .cpu_target = 1}, {0}};

YUV_OP(nv12_to_rgb, nv12, "Converts planes of Y and of UV to colour", 2, 1, DECODING,
       .inputs = {LUMA_INPUT, CHROMA_INPUT("uv", "U and V in turn", 2)}, .suit = suit_pairs,
       .bench = nv12_rows);
YUV_OP(nv21_to_rgb, nv21, "Converts planes of Y and of VU to colour", 2, 1, DECODING,
       .inputs = {LUMA_INPUT, CHROMA_INPUT("vu", "V and U in turn", 2)}, .suit = suit_pairs,
       .bench = decoding_rows);
YUV_OP(i420_to_rgb, i420, "Converts planes of Y, U and V to colour", 3, 1, DECODING,
       .inputs = {LUMA_INPUT, CHROMA_INPUT("u", "the U plane", 1),
                  CHROMA_INPUT("v", "the V plane", 1)},
       .suit = suit_planes, .bench = decoding_rows);
YUV_OP(rgb_to_nv12, nv12, "Converts colour to planes of Y and of UV", 1, 2, ENCODING,
       .outputs = {PLANE_OUTPUT("y", "the Y plane"),
                   PLANE_OUTPUT("uv", "U and V, as two channels")},
       .bench = encoding_rows);
YUV_OP(rgb_to_nv21, nv21, "Converts colour to planes of Y and of VU", 1, 2, ENCODING,
       .outputs = {PLANE_OUTPUT("y", "the Y plane"),
                   PLANE_OUTPUT("vu", "V and U, as two channels")},
       .bench = encoding_rows);
YUV_OP(rgb_to_i420, i420, "Converts colour to planes of Y, U and V", 1, 3, ENCODING,
       .outputs = {PLANE_OUTPUT("y", "the Y plane"), PLANE_OUTPUT("u", "the U plane"),
                   PLANE_OUTPUT("v", "the V plane")},
       .bench = encoding_rows);

void visum_yuv_init(visum_yuv_options *options, size_t size)
{
    visum_op_init_options(&visum_op_def_nv12_to_rgb.info, options, size);
}

visum_status visum_nv12_to_rgb(visum_stream *stream, const visum_image *y, const visum_image *uv,
                               const visum_image *dst, const visum_yuv_options *options)
{
    return visum_op_run(&visum_op_def_nv12_to_rgb.info, stream, (const visum_image *[]){y, uv},
                        &dst, options);
}

visum_status visum_nv21_to_rgb(visum_stream *stream, const visum_image *y, const visum_image *vu,
                               const visum_image *dst, const visum_yuv_options *options)
{
    return visum_op_run(&visum_op_def_nv21_to_rgb.info, stream, (const visum_image *[]){y, vu},
                        &dst, options);
}

visum_status visum_i420_to_rgb(visum_stream *stream, const visum_image *y, const visum_image *u,
                               const visum_image *v, const visum_image *dst,
                               const visum_yuv_options *options)
{
    return visum_op_run(&visum_op_def_i420_to_rgb.info, stream, (const visum_image *[]){y, u, v},
                        &dst, options);
}

visum_status visum_rgb_to_nv12(visum_stream *stream, const visum_image *src, const visum_image *y,
                               const visum_image *uv, const visum_yuv_options *options)
{
    return visum_op_run(&visum_op_def_rgb_to_nv12.info, stream, &src,
                        (const visum_image *[]){y, uv}, options);
}

visum_status visum_rgb_to_nv21(visum_stream *stream, const visum_image *src, const visum_image *y,
                               const visum_image *vu, const visum_yuv_options *options)
{
    return visum_op_run(&visum_op_def_rgb_to_nv21.info, stream, &src,
                        (const visum_image *[]){y, vu}, options);
}

visum_status visum_rgb_to_i420(visum_stream *stream, const visum_image *src, const visum_image *y,
                               const visum_image *u, const visum_image *v,
                               const visum_yuv_options *options)
{
    return visum_op_run(&visum_op_def_rgb_to_i420.info, stream, &src,
                        (const visum_image *[]){y, u, v}, options);
}
