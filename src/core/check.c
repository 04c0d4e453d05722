/* The checks of operands that every operation shares. */
#include <inttypes.h>

#include "core/op.h"

visum_shape_text visum_describe_shape(const visum_image *image)
{
    visum_shape_text shape = {""};
    visum_append(shape.text, sizeof shape.text,
                 "%" PRId64 "x%" PRId64 " with %" PRId64 " channel%s", image->width, image->height,
                 image->channels, image->channels == 1 ? "" : "s");
    if (image->batch > 1)
        visum_append(shape.text, sizeof shape.text, " in a batch of %" PRId64, image->batch);
    return shape;
}

static visum_status check_type(const visum_operand *operand, visum_type type)
{
    if (operand->types >> type & 1)
        return VISUM_OK;
    char allowed[128] = "";
    for (visum_type other = 0; visum_type_name(other); other++) {
        const char *joint = !allowed[0] ? "" : operand->types >> (other + 1) ? ", " : " or ";
        if (operand->types >> other & 1)
            visum_append(allowed, sizeof allowed, "%s%s", joint, visum_type_name(other));
    }
    return VISUM_FAIL(VISUM_ERROR_TYPE, "%s has type %s; it must be %s", operand->name,
                      visum_type_name(type), allowed);
}

static visum_status check_channels(const visum_operand *operand, int64_t channels)
{
    const int64_t least = visum_max(operand->min_channels, 1), most = operand->max_channels;
    if (channels >= least && (!most || channels <= most))
        return VISUM_OK;
    char allowed[64] = "";
    visum_append(allowed, sizeof allowed, "%" PRId64 "%s", least, most ? "" : " or more");
    if (most > least)
        visum_append(allowed, sizeof allowed, " %s %" PRId64, most > least + 1 ? "to" : "or", most);
    return VISUM_FAIL(VISUM_ERROR_SHAPE, "%s has %" PRId64 " channel%s; it must have %s",
                      operand->name, channels, channels == 1 ? "" : "s", allowed);
}

static visum_status check_scalar(const visum_operand *operand, const visum_image *scalar)
{
    if (operand->kind != VISUM_OPERAND_VALUE)
        return VISUM_FAIL(VISUM_ERROR_TYPE, "%s is a scalar; it must be an image", operand->name);
    if (!scalar->data || scalar->channels < 1 || scalar->type != VISUM_F64)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "%s is a scalar with no values", operand->name);
    return VISUM_OK;
}

static visum_status check_input(const visum_op_def *op, const visum_image *const *inputs, int index)
{
    const visum_operand *operand = &op->inputs[index];
    const visum_image *image = inputs[index], *first = inputs[0];
    if (!image)
        return operand->optional ? VISUM_OK
                                 : VISUM_FAIL(VISUM_ERROR_ARGUMENT, "%s is NULL", operand->name);
    if (visum_is_scalar(image))
        return check_scalar(operand, image);
    VISUM_TRY(visum_check_view(image, operand->name));
    VISUM_TRY(check_type(operand, image->type));
    VISUM_TRY(check_channels(operand, image->channels));
    if (operand->kind == VISUM_OPERAND_MASK && !op->plan &&
        (image->width != first->width || image->height != first->height ||
         (image->batch != first->batch && image->batch != 1)))
        return VISUM_FAIL(VISUM_ERROR_SHAPE, "%s is %s, but %s is %s; their sizes must match",
                          operand->name, visum_describe_shape(image).text, op->inputs[0].name,
                          visum_describe_shape(first).text);
    return VISUM_OK;
}

static void take_size_of(const visum_image *dst, const visum_op_def *op, visum_any_options *options)
{
    const visum_option *option = op->options;
    while (option->kind != VISUM_OPTION_PAIR)
        option++;
    visum_size *size = (visum_size *)(options->bytes + option->offset);
    if (size->width == VISUM_AUTO && visum_min(dst->width, dst->height) > 0 &&
        (double)visum_max(dst->width, dst->height) <= option->max)
        *size = (visum_size){(int32_t)dst->width, (int32_t)dst->height};
}

visum_status visum_op_plan(const visum_op_def *op, const visum_image *const *inputs,
                           const visum_image *dst, const void *options, visum_any_options *resolved,
                           visum_image *shapes)
{
    if (!inputs)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "inputs is NULL");
    for (int i = 0; i < op->info.input_count; i++)
        VISUM_TRY(check_input(op, inputs, i));
    VISUM_TRY(visum_resolve_options(op->options, op->info.option_count, op->info.options_size,
                                    options, resolved));
    if (op->flags & VISUM_OP_FITS_DST && dst)
        take_size_of(dst, op, resolved);
    if (op->plan)
        return op->plan(op, inputs, resolved, shapes);
    if (op->check)
        VISUM_TRY(op->check(inputs, resolved));
    const visum_image *first = inputs[0];
    for (int i = 0; i < op->info.output_count; i++)
        shapes[i] = visum_dense_image(first->type, first->width, first->height, first->channels,
                                      first->batch);
    if (op->shapes)
        op->shapes(inputs, resolved, shapes);
    return VISUM_OK;
}

visum_status visum_check_same_shape(const visum_image *image, const char *name,
                                    const visum_image *model, const char *model_name)
{
    if (image->width != model->width || image->height != model->height ||
        image->channels != model->channels || image->batch != model->batch)
        return VISUM_FAIL(VISUM_ERROR_SHAPE, "%s is %s, but %s is %s; they must match", name,
                          visum_describe_shape(image).text, model_name,
                          visum_describe_shape(model).text);
    return VISUM_OK;
}

visum_status visum_check_channel_list(const visum_list *list, const char *name, int64_t channels)
{
    if (list->count <= 1 || list->count == channels)
        return VISUM_OK;
    return VISUM_FAIL(VISUM_ERROR_SHAPE,
                      "%s has %" PRId64 " numbers for %" PRId64
                      " channel%s; give one, or one for each",
                      name, list->count, channels, channels == 1 ? "" : "s");
}

visum_status visum_check_writable(const visum_image *image, const char *name)
{
    if (visum_view_overlaps_itself(image))
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT,
                          "%s has strides that make its elements share memory, so it cannot be "
                          "written",
                          name);
    return VISUM_OK;
}

static visum_status check_output(const visum_image *image, const char *name,
                                 const visum_image *shape)
{
    VISUM_TRY(visum_check_view(image, name));
    if (image->type != shape->type)
        return VISUM_FAIL(VISUM_ERROR_TYPE, "%s has type %s; it must be %s", name,
                          visum_type_name(image->type), visum_type_name(shape->type));
    if (image->width != shape->width || image->height != shape->height ||
        image->channels != shape->channels || image->batch != shape->batch)
        return VISUM_FAIL(VISUM_ERROR_SHAPE, "%s is %s; it must be %s", name,
                          visum_describe_shape(image).text, visum_describe_shape(shape).text);
    return visum_check_writable(image, name);
}

static visum_status check_data(const visum_stream *stream, const visum_image *image,
                               const char *name)
{
    if (!image->data && !stream->counting)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "%s has no data", name);
    return VISUM_OK;
}

visum_status visum_check_place(const visum_stream *stream, const visum_image *image,
                               const char *name)
{
    VISUM_TRY(check_data(stream, image, name));
    const int gpu = visum_stream_gpu(stream);
    const int owner = image->memory == VISUM_MEMORY_DEVICE ? visum_max32(image->device, 0) : -1;
    if (!image->data || image->memory == VISUM_MEMORY_MANAGED || owner == gpu)
        return VISUM_OK;
    char place[32] = "", worker[32] = "";
    if (owner >= 0)
        visum_append(place, sizeof place, " on cuda:%d", owner);
    visum_append(worker, sizeof worker, gpu < 0 ? "the CPU" : "cuda:%d", gpu);
    return VISUM_FAIL(
        VISUM_ERROR_WRONG_MEMORY,
        "%s is in %s%s, but the stream runs on %s; move it with visum_copy() on a GPU "
        "stream",
        name, visum_memory_name(image->memory), place, worker);
}

static visum_status check_operand_place(const visum_op_def *op, const visum_stream *stream,
                                        const visum_operand *operand, const visum_image *image)
{
    const bool anywhere = op->flags & VISUM_OP_MOVES ||
                          (visum_is_small(operand) && image->memory != VISUM_MEMORY_DEVICE);
    if (anywhere && visum_stream_gpu(stream) >= 0)
        return check_data(stream, image, operand->name);
    return visum_check_place(stream, image, operand->name);
}

static visum_status check_apart(const visum_image *output, const char *output_name,
                                const visum_image *other, const char *other_name, bool may_be_same)
{
    if (!other || !other->data || !output->data || !visum_views_overlap(output, other) ||
        (may_be_same && visum_same_view(output, other)))
        return VISUM_OK;
    return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "%s overlaps %s; they must %sshare no memory",
                      output_name, other_name, may_be_same ? "be the same view or " : "");
}

visum_status visum_op_check_operands(const visum_op_def *op, const visum_stream *stream,
                                     const visum_image *const *inputs,
                                     const visum_image *const *outputs, const visum_image *shapes)
{
    for (int i = 0; i < op->info.input_count; i++)
        if (inputs[i] && !visum_is_scalar(inputs[i]))
            VISUM_TRY(check_operand_place(op, stream, &op->inputs[i], inputs[i]));
    for (int i = 0; i < op->info.output_count; i++) {
        const char *name = op->outputs[i].name;
        if (!outputs[i] && op->outputs[i].optional)
            continue;
        if (!outputs[i])
            return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "%s is NULL", name);
        VISUM_TRY(check_output(outputs[i], name, &shapes[i]));
        VISUM_TRY(check_operand_place(op, stream, &op->outputs[i], outputs[i]));
        for (int j = 0; j < op->info.input_count; j++)
            VISUM_TRY(check_apart(outputs[i], name, inputs[j], op->inputs[j].name,
                                  op->flags & VISUM_OP_IN_PLACE));
        for (int j = 0; j < i; j++)
            VISUM_TRY(check_apart(outputs[i], name, outputs[j], op->outputs[j].name, false));
    }
    return VISUM_OK;
}
