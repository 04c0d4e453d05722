/* preprocess: its checks, for one source through the table or for a list of them. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stddef.h>

#include <visum/layout.h>

#include "ops/color/yuv_host.h"
#include "ops/geometry/preprocess_host.h"

static void preprocess(visum_call *call)
{
    visum_run_preprocess(call,
                         &(preprocess_task){&call->in[0], call->in[1].width ? &call->in[1] : NULL,
                                            1, &call->out[0], call->options});
}

static visum_status check_boxes(const visum_matrix *boxes, const visum_image *src)
{
    if (boxes->rows && boxes->columns != 4)
        return VISUM_FAIL(VISUM_ERROR_SHAPE,
                          "boxes has rows of %" PRId64
                          " numbers; each must be x, y, width and height",
                          boxes->columns);
    if (boxes->rows && src->batch > 1)
        return VISUM_FAIL(VISUM_ERROR_SHAPE, "boxes are for one image, but src is %s",
                          visum_describe_shape(src).text);
    for (int64_t i = 0; i < boxes->rows; i++) {
        const pixel_box box = visum_cut_box(boxes, i, src);
        if (box.width <= 0 || box.height <= 0)
            return VISUM_FAIL(VISUM_ERROR_ARGUMENT,
                              "box %" PRId64 " holds no pixel of src, which is %s", i,
                              visum_describe_shape(src).text);
    }
    return VISUM_OK;
}

static visum_status plan_preprocess(const visum_op_def *op, const visum_image *const *inputs,
                                    const void *given, visum_image *outputs)
{
    const visum_preprocess_options *options = given;
    const visum_image *src = inputs[0];
    visum_image shape = visum_dense_image(src->type, 1, 1, inputs[1] ? 3 : src->channels, 1);
    const visum_image *step = &shape;
    (void)op;
    if (options->dst_size.width == VISUM_AUTO)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "size is missing");
    VISUM_TRY(visum_check_sides(src, "src", VISUM_MAX_RESIZE_SIDE));
    if (inputs[1])
        VISUM_TRY(visum_check_planes(src, inputs[1], "chroma", true));
    VISUM_TRY(check_boxes(&options->boxes, src));
    if (options->order.count) {
        VISUM_TRY(visum_op_def_reorder_channels.check(
            &step, &(visum_reorder_channels_options){.order = options->order}));
        shape.channels = options->order.count;
    }
    VISUM_TRY(visum_check_channel_list(&options->value, "value", shape.channels));
    VISUM_TRY(visum_op_def_to_tensor.check(
        &step, &(visum_to_tensor_options){
                   .dtype = options->dtype, .mean = options->mean, .std = options->std}));
    *outputs =
        visum_dense_image(options->dtype, options->dst_size.width, options->dst_size.height,
                          shape.channels, options->boxes.rows ? options->boxes.rows : src->batch);
    return visum_check_shape(outputs, "the tensor");
}

/* The full range marks the cases of NV12. */
static void suit_preprocess(int index, const void *given, visum_image *shape)
{
    const visum_preprocess_options *options = given;
    shape->batch = options->boxes.rows ? 1 : shape->batch;
    if (options->range == VISUM_YUV_FULL)
        visum_suit_plane(shape, index, true);
    else if (index)
        shape->width = 0;
}

#define FIELD(name) offsetof(visum_preprocess_options, name)

static const visum_option preprocess_options[] = {
    {"interpolation", "as for resize", VISUM_OPTION_CHOICE, FIELD(interpolation), VISUM_LINEAR,
     .choices = visum_interpolation_names},
    {"size", "the width and the height of the tensor", VISUM_OPTION_PAIR, FIELD(dst_size),
     VISUM_AUTO, 1, VISUM_MAX_RESIZE_SIDE, .position = 1},
    {"fit",
     "stretch to that size, keep the shape inside a letterbox, or keep it and crop to the middle",
     VISUM_OPTION_CHOICE, FIELD(fit),
     .choices = (const char *const[]){"stretch", "letterbox", "crop", NULL}},
    {"antialias", "as for resize; it is on, as in torchvision", VISUM_OPTION_SWITCH,
     FIELD(antialias), 1, 0, 1},
    {"boxes",
     "rows of x, y, width and height in one image, each of which gives an image of the tensor",
     VISUM_OPTION_MATRIX, FIELD(boxes), 0, -FLT_MAX, FLT_MAX},
    {"order",
     "for each channel of the tensor, the image's that it takes; 2, 1, 0 turns BGR into RGB",
     VISUM_OPTION_LIST, FIELD(order), 0, 0, INT32_MAX},
    {"value",
     "around a letterbox, in the image's units: one number, or one for each channel; by default 0",
     VISUM_OPTION_LIST, FIELD(value), 0, -INFINITY, INFINITY},
    {"mean", "as for to_tensor", VISUM_OPTION_LIST, FIELD(mean), 0, -FLT_MAX, FLT_MAX},
    {"std", "as for to_tensor", VISUM_OPTION_LIST, FIELD(std), 0, 0, FLT_MAX},
    {"scale", "as for to_tensor", VISUM_OPTION_REAL, FIELD(scale), VISUM_AUTO, 0, FLT_MAX},
    {"dtype", "the type of the tensor: f32 or f16", VISUM_OPTION_CHOICE, FIELD(dtype), VISUM_F32,
     .choices = visum_type_names},
    YUV_OPTIONS(preprocess),
};

static const visum_bench_case preprocess_bench[] = {
    {"64 of 1080p to 224x224", VISUM_U8, 1920, 1080, 3, 64,
     .options = "size=224 mean=0.45 std=0.225", .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_preprocess = {
    .info = {VISUM_OP_INFO(preprocess, 2, 1),
             .summary = "Crops, resizes and normalises images into one tensor for a network",
             .details = "The result is exactly that of resize and then to_tensor. From Python, "
                        "image and chroma may be lists of "
                        "images of any sizes."},
    .inputs = {{.name = "src",
                .help = "the image, or the Y plane of NV12",
                .types = VISUM_TYPES_SAMPLE},
               {"chroma", "the UV plane of NV12", VISUM_OPERAND_PLANE, .optional = 1,
                .types = 1 << VISUM_U8, .max_channels = 2}},
    .outputs = {{.name = "dst", .help = "the tensor, NCHW", .planar = 1, .batched = 1}},
    .options = preprocess_options,
    .flags = VISUM_OP_FITS_DST | VISUM_OP_ANY_LAYOUT,
    .plan = plan_preprocess,
    .reference = preprocess,
    .cpu = preprocess,
    .gpu = preprocess,
    .trials =
        (const char *const[]){
            "size=1..70x1..40 range=limited dtype=f32|f16 value=0..300 mean=0..1 std=0.1..1",
            "size=1..40x1..40 range=limited dtype=f32 order=[1..5x1]0 "
            "boxes=0,0,1..50,1..50/-3..0.4,0|1,4..99,9",
            "size=1..40x1..40 range=full dtype=f32|f16 order=2,1,0 "
            "boxes=0|1,0|1,1..50,1..50/0,0,999,999",
            NULL},
    .bench = preprocess_bench,
    .suit = suit_preprocess,
};

VISUM_DEFINE_INIT(preprocess)

/* `shape` is that of the images of the tensor that this source gives. */
static visum_status check_source(const preprocess_task *task, const visum_stream *stream,
                                 int64_t index, visum_any_options *resolved, visum_image *shape)
{
    const visum_image *src = &task->srcs[index],
                      *inputs[] = {src, task->chromas ? &task->chromas[index] : NULL};
    VISUM_TRY(
        visum_op_plan(&visum_op_def_preprocess, inputs, task->dst, task->options, resolved, shape));
    if (src->type != task->srcs->type || src->channels != task->srcs->channels)
        return VISUM_FAIL(
            VISUM_ERROR_SHAPE,
            "src is %s of %s, but the first is %s of %s; their types and channels must match",
            visum_describe_shape(src).text, visum_type_name(src->type),
            visum_describe_shape(task->srcs).text, visum_type_name(task->srcs->type));
    visum_image whole = *shape;
    whole.batch = task->dst ? task->dst->batch : 1;
    return visum_op_check_operands(&visum_op_def_preprocess, stream, inputs, &task->dst, &whole);
}

static visum_status check_sources(const preprocess_task *task, const visum_stream *stream,
                                  visum_any_options *resolved)
{
    if (!task->srcs || task->count < 1)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "there are no sources");
    int64_t images = 0;
    for (int64_t i = 0; i < task->count; i++) {
        visum_image shape;
        const char *outer = visum_error_scope(NULL);
        const visum_status status = check_source(task, stream, i, resolved, &shape);
        visum_error_scope(outer);
        if (status < 0)
            return VISUM_FAIL(status, "source %" PRId64 ": %s", i, visum_last_error());
        images += shape.batch;
    }
    if (task->count > 1 && ((const visum_preprocess_options *)resolved)->boxes.rows)
        return VISUM_FAIL(VISUM_ERROR_SHAPE, "boxes are for one image, but there are %" PRId64,
                          task->count);
    if (images != task->dst->batch)
        return VISUM_FAIL(VISUM_ERROR_SHAPE, "dst is %s; it must have %" PRId64 " images",
                          visum_describe_shape(task->dst).text, images);
    return VISUM_OK;
}

visum_status visum_preprocess(visum_stream *stream, const visum_image *srcs,
                              const visum_image *chromas, int64_t count, const visum_image *dst,
                              const visum_preprocess_options *options)
{
    preprocess_task task = {srcs, chromas, count, dst, options};
    visum_any_options resolved;
    visum_call call;
    visum_call_begin(&call, stream, "preprocess");
    if (call.status >= 0)
        call.status = check_sources(&task, stream, &resolved);
    task.options = (const visum_preprocess_options *)&resolved;
    if (call.status >= 0)
        visum_run_preprocess(&call, &task);
    return visum_call_end(&call);
}
