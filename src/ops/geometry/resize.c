/* resize, with its definition. */
#include <float.h>
#include <math.h>
#include <stddef.h>
#include <string.h>

#include "core/move.h"
#include "ops/geometry/resize_host.h"

const char *const visum_interpolation_names[] = {"nearest", "linear",        "cubic", "area",
                                                 "lanczos", "nearest_exact", NULL};

void visum_fill_axis_table(visum_call *call, axis_table *table, bool in_integers)
{
    const int64_t count = table->count;
    table->firsts = visum_scratch(call, 4 * count);
    table->weights = visum_scratch(call, 4 * count * table->axis.taps);
    for (int32_t i = 0; i < count && visum_call_live(call); i++)
        table->firsts[i] =
            in_integers ? make_whole_weights((uint32_t *)table->weights + i, count, &table->axis,
                                             table->offset + i)
                        : make_weights(table->weights + i, count, &table->axis, table->offset + i);
}

static int32_t whole_weight(const axis_table *table, int64_t i, int64_t tap)
{
    return ((const int16_t *)(table->weights + tap / 2 * table->count + i))[tap % 2];
}

/* `corner` is the element of the first taps. */
static uint8_t sum_in_integers(const resize_task *task, const visum_image *src,
                               const uint8_t *corner, int64_t x, int64_t y)
{
    const byte_rounding rounding = rounding_for(task->x.axis.filter);
    int32_t sum = rounding.start;
    for (int64_t j = 0; j < task->y.axis.taps; j++) {
        int32_t row = rounding.row_start;
        for (int64_t i = 0; i < task->x.axis.taps; i++)
            row += whole_weight(&task->x, x, i) * corner[j * src->row_stride + i * src->channels];
        sum += whole_weight(&task->y, y, j) *
               visum_clamp32(row >> rounding.row_shift, rounding.low, rounding.high);
    }
    return (uint8_t)visum_clamp32(sum >> rounding.shift, 0, 255);
}

static float sum_in_floats(const resize_task *task, const visum_image *src, const uint8_t *corner,
                           int64_t x, int64_t y)
{
    float sum = 0;
    for (int64_t j = 0; j < task->y.axis.taps; j++) {
        float row = 0;
        for (int64_t i = 0; i < task->x.axis.taps; i++) {
            const float weight = task->x.weights[i * task->x.count + x];
            row += weight != 0 ? weight * visum_read_sample(corner + j * src->row_stride,
                                                            i * src->channels, src->type)
                               : 0;
        }
        const float weight = task->y.weights[j * task->y.count + y];
        sum += weight != 0 ? weight * clip_row_sum(row, &task->rounding) : 0;
    }
    return task->rounding.halves_up ? sum + HALF_UP_NUDGE : sum;
}

static void resize_reference(visum_call *call, resize_task task)
{
    const visum_image *src = &call->in[0], *dst = &call->out[0];
    visum_fill_axis_table(call, &task.x, task.in_integers);
    visum_fill_axis_table(call, &task.y, task.in_integers);
    for (int64_t row = 0; row < dst->batch * dst->height && visum_call_live(call); row++) {
        for (int64_t i = 0; i < dst->width * dst->channels; i++) {
            const int64_t image = row / dst->height, y = row % dst->height, x = i / dst->channels,
                          c = i % dst->channels;
            const uint8_t *corner =
                visum_element_at(src, image, task.y.firsts[y], task.x.firsts[x], c);
            uint8_t *to = visum_element_at(dst, image, y, x, c);
            if (is_nearest(task.x.axis.filter))
                memcpy(to, corner, visum_type_size(src->type));
            else if (task.in_integers)
                *to = sum_in_integers(&task, src, corner, x, y);
            else
                visum_write_sample(to, 0, src->type, sum_in_floats(&task, src, corner, x, y));
        }
    }
}

static void resize_channels(visum_call *call, int64_t first_channel)
{
    const resize_task *task = call->options;
    (void)first_channel;
    if (call->gpu)
        visum_resize_gpu(call, *task);
    else if (call->stream->device.level == VISUM_CPU_REFERENCE)
        resize_reference(call, *task);
    else
        visum_resize_cpu(call, *task);
}

void visum_resize_part(visum_call *call, const visum_image *src, const visum_image *dst,
                       int32_t filter, visum_size size, visum_point corner)
{
    const bool is_whole = src->type != VISUM_F32;
    resize_task task = {
        {make_axis((int32_t)src->width, size.width, filter), corner.x, (int32_t)dst->width},
        {make_axis((int32_t)src->height, size.height, filter), corner.y, (int32_t)dst->height},
        .rounding = {src->type == VISUM_S16 ? INT16_MIN : 0,
                     src->type == VISUM_U8    ? 255.0F
                     : src->type == VISUM_U16 ? 65535.0F
                                              : 32767.0F,
                     is_whole && clips_between(filter), is_whole && filter == FILTER_PYRAMID}};
    task.in_integers = resizes_in_integers(src->type, &task.x.axis, &task.y.axis) &&
                       (src->channels <= 4 || !is_nearest(filter));
    const size_t mark = visum_scratch_mark(call);
    visum_call inner = *call;
    inner.in[0] = *src;
    inner.out[0] = *dst;
    inner.options = &task;
    visum_by_channels(&inner, task.in_integers ? 4 : src->channels, resize_channels);
    call->status = inner.status;
    visum_scratch_rewind(call, mark);
}

static void resize(visum_call *call)
{
    const visum_resize_options *options = call->options;
    const visum_image *dst = &call->out[0];
    visum_resize_part(call, &call->in[0], dst,
                      filter_of(options->interpolation, options->antialias),
                      (visum_size){(int32_t)dst->width, (int32_t)dst->height}, (visum_point){0, 0});
}

visum_status visum_check_sides(const visum_image *image, const char *name, int32_t most)
{
    if (visum_max(image->width, image->height) <= most)
        return VISUM_OK;
    return VISUM_FAIL(VISUM_ERROR_LIMIT, "%s is %s; a side may have %d pixels", name,
                      visum_describe_shape(image).text, most);
}

static visum_status scale_size(visum_size *size, const visum_image *src,
                               const visum_resize_options *options)
{
    const visum_list *scale = &options->scale;
    if (scale->count > 2)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "scale has more than two numbers");
    const double x = scale->values[0], y = scale->values[scale->count - 1];
    const double width = rint((double)src->width * (options->keep_aspect ? fmin(x, y) : x)),
                 height = rint((double)src->height * (options->keep_aspect ? fmin(x, y) : y));
    if (fmin(width, height) < 1 || fmax(width, height) > VISUM_MAX_RESIZE_SIDE)
        return VISUM_FAIL(fmin(width, height) < 1 ? VISUM_ERROR_ARGUMENT : VISUM_ERROR_LIMIT,
                          "scale gives a size of %.0fx%.0f; each side must be from 1 to %d", width,
                          height, VISUM_MAX_RESIZE_SIDE);
    if (size->width != VISUM_AUTO && (size->width != width || size->height != height))
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT,
                          "scale gives a size of %.0fx%.0f, but size is %dx%d", width, height,
                          size->width, size->height);
    *size = (visum_size){(int32_t)width, (int32_t)height};
    return VISUM_OK;
}

/* A size that has the proportions, to the nearest pixel of either side, stays as it is. */
static visum_size fit_within(visum_size bound, const visum_image *src)
{
    const double width = fmax(1, rint((double)(src->width * bound.height) / (double)src->height)),
                 height = fmax(1, rint((double)(src->height * bound.width) / (double)src->width));
    if (width == bound.width || height == bound.height)
        return bound;
    return (visum_size){(int32_t)fmin(width, bound.width), (int32_t)fmin(height, bound.height)};
}

static visum_status plan_resize(const visum_op_def *op, const visum_image *const *inputs,
                                const void *given, visum_image *outputs)
{
    const visum_resize_options *options = given;
    const visum_image *src = inputs[0];
    visum_size size = options->dst_size;
    (void)op;
    if (!is_nearest(options->interpolation) && !(VISUM_TYPES_SAMPLE >> src->type & 1))
        return VISUM_FAIL(VISUM_ERROR_TYPE,
                          "src has type %s; for %s interpolation it must be u8, u16, s16 or f32",
                          visum_type_name(src->type),
                          visum_interpolation_names[options->interpolation]);
    VISUM_TRY(visum_check_sides(src, "src", VISUM_MAX_RESIZE_SIDE));
    if (options->scale.count)
        VISUM_TRY(scale_size(&size, src, options));
    if (size.width == VISUM_AUTO)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "size is missing; give it, or scale");
    if (options->keep_aspect && !options->scale.count)
        size = fit_within(size, src);
    *outputs = visum_dense_image(src->type, size.width, size.height, src->channels, src->batch);
    return visum_check_shape(outputs, "the resized image");
}

static void suit_resize(int index, const void *given, visum_image *shape)
{
    static const visum_type samples[] = {VISUM_U8, VISUM_U16, VISUM_U8, VISUM_F32, VISUM_S16};
    const visum_resize_options *options = given;
    (void)index;
    if (!is_nearest(options->interpolation) && !(VISUM_TYPES_SAMPLE >> shape->type & 1))
        shape->type = samples[shape->type % VISUM_COUNT(samples)];
    if (options->scale.count == 1 && options->scale.values[0] <= 0.5) { /* whole blocks */
        const int64_t factor = lrint(1 / options->scale.values[0]);
        shape->width = visum_round_up(shape->width, factor);
        shape->height = visum_round_up(shape->height, factor);
    }
}

static const visum_option resize_options[] = {
    {"interpolation", "how values between pixels are found", VISUM_OPTION_CHOICE,
     offsetof(visum_resize_options, interpolation), VISUM_LINEAR,
     .choices = visum_interpolation_names, .position = 2},
    {"size", "the width and the height of the result", VISUM_OPTION_PAIR,
     offsetof(visum_resize_options, dst_size), VISUM_AUTO, 1, VISUM_MAX_RESIZE_SIDE, .position = 1},
    {"scale", "in place of size: one factor, or one for x and one for y", VISUM_OPTION_LIST,
     offsetof(visum_resize_options, scale), 0, 0, FLT_MAX},
    {"antialias", "use Pillow's filters, which widen as the image shrinks", VISUM_OPTION_SWITCH,
     offsetof(visum_resize_options, antialias), 0, 0, 1},
    {"keep_aspect", "keep the proportions, and give the largest result that fits the size",
     VISUM_OPTION_SWITCH, offsetof(visum_resize_options, keep_aspect), 0, 0, 1},
};

static const visum_bench_case resize_bench[] = {
    {"to 1080p, linear", VISUM_U8, 3840, 2160, 3, 1, .options = "scale=[1]0.5", .gpu_target = 11,
     .cpu_target = 1},
    {"to 720p, area", VISUM_U8, 3840, 2160, 3, 1,
     .options = "scale=[1]0.33333333 interpolation=area", .gpu_target = 10.5, .cpu_target = 1},
    {"from 1080p, cubic", VISUM_U8, 1920, 1080, 3, 1, .options = "scale=[1]2 interpolation=cubic",
     .gpu_target = 36, .cpu_target = 1},
    {"by 0.7, linear", VISUM_U8, 3840, 2160, 3, 1, .options = "scale=[1]0.7", .cpu_target = 1},
    {"by 0.7, linear, gray", VISUM_U8, 3840, 2160, 1, 1, .options = "scale=[1]0.7",
     .cpu_target = 1},
    {"by 0.7, linear, f32", VISUM_F32, 3840, 2160, 1, 1, .options = "scale=[1]0.7",
     .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_resize = {
    .info = {VISUM_OP_INFO(resize, 1, 1), .summary = "Changes an image's size",
             .details = "To shrink without aliasing, use area or antialias. nearest takes the "
                        "pixel at each result's top left corner, "
                        "and nearest_exact, which suits label masks, the one under its centre. "
                        "Those two take every type."},
    .inputs = {{.name = "src", .help = "the image", .types = VISUM_TYPES_ALL}},
    .outputs = {{.name = "dst", .help = "the resized image"}},
    .options = resize_options,
    .flags = VISUM_OP_FITS_DST,
    .plan = plan_resize,
    .reference = resize,
    .cpu = resize,
    .gpu = resize,
    .trials =
        (const char *const[]){"scale=[1..2x1]0.5|0.4..2.5", "size=1..70x1..40",
                              "size=1..3|100..300x1..3", "scale=[1]0.5 interpolation=linear|area",
                              "scale=[1]0.33333333 interpolation=area",
                              "scale=[1]0.25 interpolation=area",
                              "scale=[1]0.54..0.62 interpolation=linear|area", NULL},
    .bench = resize_bench,
    .suit = suit_resize,
};

VISUM_DEFINE_FUNCTIONS(resize)
