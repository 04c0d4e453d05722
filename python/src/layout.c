/* Which dimension of an array is which of an image. */
#include "module.h"

static bool has_axis(axes order, char letter)
{
    return order.letters[0] == letter || order.letters[1] == letter || order.letters[2] == letter ||
           order.letters[3] == letter;
}

static bool parse_layout(axes *found, const array_view *view, const char *name, PyObject *layout)
{
    static const axes known[] = {{"hw"}, {"hwc"}, {"nhwc"}, {"nhw"}, {"chw"}, {"nchw"}};
    for (int i = 0; PyUnicode_Check(layout) && i < COUNT(known); i++) {
        if (PyUnicode_CompareWithASCIIString(layout, known[i].letters) != 0)
            continue;
        *found = known[i];
        return (int)strlen(found->letters) == view->rank ||
               fail(PyExc_ValueError, "layout is %R, but %s has %d dimensions", layout, name,
                    view->rank);
    }
    return fail(PyUnicode_Check(layout) ? PyExc_ValueError : PyExc_TypeError,
                "layout is %R; it must be 'hw', 'hwc', 'nhwc', 'nhw', 'chw' or 'nchw'", layout);
}

bool find_axes(axes *found, const array_view *view, const char *name, PyObject *layout)
{
    static const axes by_rank[] = {{""}, {"w"}, {"hw"}, {"hwc"}, {"nhwc"}};
    if (layout)
        return parse_layout(found, view, name, layout);
    *found = by_rank[view->rank];
    if (!view->rank)
        return fail(PyExc_ValueError, "%s has no dimensions", name);
    if (view->rank < 3 || view->shape[view->rank - 1] <= 4)
        return true;
    return fail(PyExc_ValueError,
                "%s would have %lld channels as %s; if that is meant, pass layout='%s', and "
                "otherwise layout=%s",
                name, (long long)view->shape[view->rank - 1], found->letters, found->letters,
                view->rank == 3 ? "'chw' or 'nhw'" : "'nchw'");
}

/* A mask may lack the channels of its image, or the batch, or both. */
axes find_mask_axes(const array_view *mask, axes image_axes, const visum_image *image)
{
    static const axes by_rank[] = {{""}, {"w"}, {"hw"}, {"hwc"}, {"nhwc"}};
    if (mask->rank == (int)strlen(image_axes.letters))
        return image_axes;
    if (mask->rank == 3 && mask->shape[1] == image->height && mask->shape[2] == image->width)
        return (axes){"nhw"};
    return by_rank[mask->rank];
}

/* The entries come first, or are one row. The image's layout does not apply. */
axes find_table_axes(const array_view *table)
{
    static const axes by_rank[] = {{""}, {"w"}, {"wc"}, {"hwc"}, {"nhwc"}};
    return table->rank == 2 && table->shape[0] == 1 ? (axes){"hw"} : by_rank[table->rank];
}

/* A map or a further plane has one channel or two, which come last whatever the image's layout. */
axes find_plane_axes(const array_view *plane)
{
    static const axes by_rank[] = {{""}, {"w"}, {"hw"}, {"hwc"}, {"nhwc"}};
    return plane->rank == 3 && plane->shape[2] > 2 ? (axes){"nhw"} : by_rank[plane->rank];
}

/* Its channels lie where the frames have theirs, or else last. */
axes find_flow_axes(const array_view *flow, axes frame_axes)
{
    static const axes by_rank[] = {{""}, {"w"}, {"hw"}, {"hwc"}, {"nhwc"}},
                      planar[] = {{"chw"}, {"nchw"}};
    return flow->rank > 2 && strstr(frame_axes.letters, "chw") ? planar[flow->rank - 3]
                                                               : by_rank[flow->rank];
}

/* Boxes and points are rows, and what goes with them has an element for each. */
axes find_list_axes(const array_view *list, visum_operand_kind kind)
{
    static const axes of_boxes[] = {{""}, {"w"}, {"hw"}, {"nhw"}, {"nhwc"}},
                      of_vectors[] = {{""}, {"w"}, {"nw"}, {"nhw"}, {"nhwc"}};
    return (kind == VISUM_OPERAND_VECTOR ? of_vectors : of_boxes)[list->rank];
}

axes find_result_axes(const visum_operand *output, axes input_axes, const visum_image *result)
{
    const visum_operand_kind kind = output->kind;
    const bool batched = has_axis(input_axes, 'n') || result->batch > 1 || output->batched;
    if (output->planar)
        return batched ? (axes){"nchw"} : (axes){"chw"};
    if (kind == VISUM_OPERAND_BOXES || kind == VISUM_OPERAND_POINTS ||
        (kind == VISUM_OPERAND_VECTOR && result->height > 1))
        return batched ? (axes){"nhw"} : (axes){"hw"};
    if (kind == VISUM_OPERAND_VECTOR)
        return batched ? (axes){"nw"} : (axes){"w"};
    if (kind == VISUM_OPERAND_SCALAR)
        return batched ? (axes){"n"} : (axes){""};
    if (output->mixes_channels && result->channels == 1 && strcmp(input_axes.letters, "hwc") == 0 &&
        !batched)
        return (axes){"hw"};
    if ((result->channels > 1 && !has_axis(input_axes, 'c')) ||
        (batched && !has_axis(input_axes, 'n')))
        return batched ? (axes){"nhwc"} : (axes){"hwc"};
    return result->height > 1 && !has_axis(input_axes, 'h') ? (axes){"hw"} : input_axes;
}

void set_image(visum_image *image, const array_view *view, axes order)
{
    static const visum_image one_element = {.width = 1, .height = 1, .channels = 1, .batch = 1};
    *image = one_element;
    image->data = view->data;
    image->type = view->type == TYPE_BOOL ? VISUM_U8 : view->type;
    image->memory = view->memory;
    image->device = view->gpu == HOST ? 0 : view->gpu;
    for (int i = 0; i < view->rank; i++) {
        const char letter = order.letters[i];
        *(letter == 'n'   ? &image->batch
          : letter == 'h' ? &image->height
          : letter == 'w' ? &image->width
                          : &image->channels) = view->shape[i];
        *(letter == 'n'   ? &image->batch_stride
          : letter == 'h' ? &image->row_stride
          : letter == 'w' ? &image->pixel_stride
                          : &image->channel_stride) = view->strides[i];
    }
}

void describe_result(array_view *view, const visum_image *result, axes order)
{
    view->type = result->type;
    for (view->rank = 0; order.letters[view->rank]; view->rank++) {
        const char letter = order.letters[view->rank];
        view->shape[view->rank] = letter == 'n'   ? result->batch
                                  : letter == 'h' ? result->height
                                  : letter == 'w' ? result->width
                                                  : result->channels;
    }
}

static bool refuse_shape(const array_view *view, const array_view *model, const char *name)
{
    PyObject *given = tuple_of(view->shape, view->rank);
    PyObject *wanted = given ? tuple_of(model->shape, model->rank) : NULL;
    if (wanted)
        fail(PyExc_ValueError, "%s has shape %R; it must be %R", name, given, wanted);
    Py_XDECREF(given);
    Py_XDECREF(wanted);
    return false;
}

bool conform(array_view *view, const array_view *model, const char *name)
{
    if (view->type != model->type)
        return fail(PyExc_TypeError, "%s has type %s; it must be %s", name,
                    element_types[view->type].name, element_types[model->type].name);
    int64_t strides[MAX_RANK] = {0};
    int at = 0;
    for (int i = 0; i <= model->rank; i++) {
        while (at < view->rank && view->shape[at] == 1)
            at++;
        if (i == model->rank || model->shape[i] == 1)
            continue;
        if (at == view->rank || view->shape[at] != model->shape[i])
            return refuse_shape(view, model, name);
        strides[i] = view->strides[at++];
    }
    return at == view->rank ? set_shape(view, name, model->rank, model->shape, strides, 1)
                            : refuse_shape(view, model, name);
}
