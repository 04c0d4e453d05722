/* The memory of a visum.Image, and its order among streams. */
#include "module.h"

PyTypeObject *image_type;

static image_object *new_object(const array_view *view, stream_object *ready)
{
    image_object *self = (image_object *)PyType_GenericAlloc(image_type, 0);
    if (self) {
        self->view = *view;
        self->ready = (stream_object *)Py_XNewRef((PyObject *)ready);
    }
    return self;
}

static bool check_size(const array_view *view)
{
    int64_t bytes = element_types[view->type].size;
    for (int i = 0; i < view->rank; i++) {
        if (view->shape[i] < 0)
            return fail(PyExc_ValueError, "an image has no dimension of size %lld",
                        (long long)view->shape[i]);
        if (__builtin_mul_overflow(bytes, view->shape[i], &bytes))
            return fail(PyExc_MemoryError, "an image of that shape has more bytes than any memory");
    }
    return true;
}

/* Makes the view dense. Even an empty list of boxes has an address. */
static int64_t block_size(array_view *view)
{
    const int64_t size = make_dense(view);
    return size ? size : 1;
}

image_object *new_image(const array_view *model, stream_object *stream)
{
    image_object *self = check_size(model) ? new_object(model, stream) : NULL;
    if (!self)
        return NULL;
    self->block = take_block(stream, block_size(&self->view));
    if (!self->block) {
        Py_DECREF(self);
        return NULL;
    }
    self->home = (stream_object *)Py_XNewRef((PyObject *)stream);
    self->view.data = self->block;
    self->view.read_only = false;
    self->view.memory = stream ? VISUM_MEMORY_DEVICE : VISUM_MEMORY_PAGEABLE;
    self->view.gpu = stream ? stream->gpu : HOST;
    return self;
}

image_object *wrap_operand(const operand *imported, stream_object *stream)
{
    if (imported->kind == ARRAY_IMAGE)
        return (image_object *)Py_NewRef(imported->object);
    image_object *self = check_size(&imported->view) ? new_object(&imported->view, stream) : NULL;
    if (self)
        self->keeper = Py_NewRef(imported->keeper);
    return self;
}

image_object *slice_image(image_object *image, const array_view *part)
{
    image_object *self = check_size(part) ? new_object(part, NULL) : NULL;
    if (self)
        self->root = (image_object *)Py_NewRef((PyObject *)root_of(image));
    return self;
}

void free_image(PyObject *object)
{
    image_object *self = (image_object *)object;
    if (self->block && self->home && self->exported) {
        PyThreadState *thread = PyEval_SaveThread();
        visum_gpu_synchronize(self->view.gpu);
        PyEval_RestoreThread(thread);
    }
    if (self->block)
        return_block(self->home, self->block, block_size(&self->view));
    Py_XDECREF((PyObject *)self->root);
    Py_XDECREF(self->keeper);
    Py_XDECREF((PyObject *)self->home);
    Py_XDECREF((PyObject *)self->ready);
    PyObject_Free(self);
    Py_DECREF(image_type);
}

bool needs_holding(const operand *used, const stream_object *stream)
{
    return used->keeper && used->view.gpu != HOST &&
           (used->kind != ARRAY_IMAGE || ((image_object *)used->keeper)->home != stream);
}

/* Any reading of the dimensions copies the same elements, but whole rows go fastest. */
static axes axes_for_copy(const array_view *view)
{
    static const axes by_rank[] = {{""}, {"w"}, {"hw"}, {"hwc"}, {"nhwc"}};
    const int last = view->rank - 1;
    if (view->rank < 3 || view->strides[last - 1] == view->shape[last] * view->strides[last])
        return by_rank[view->rank];
    return view->rank == 3 ? (axes){"nhw"} : by_rank[view->rank];
}

static bool copy_on(stream_object *worker, image_object *from, image_object *to)
{
    const axes order = axes_for_copy(&from->view);
    visum_image src, dst;
    set_image(&src, &from->view, order);
    set_image(&dst, &to->view, order);
    const operand source = {
        .view = from->view, .kind = ARRAY_IMAGE, .keeper = (PyObject *)root_of(from)};
    if (from->view.gpu != HOST && !order_after(worker, root_of(from)->ready))
        return false;
    PyThreadState *thread = enter_streams(worker, NULL);
    const visum_status status = visum_copy(worker->stream, &src, &dst);
    leave_streams(worker, NULL, thread);
    /* A copy to the host has finished. */
    const bool in_flight = to->view.gpu != HOST && needs_holding(&source, worker);
    return succeeded(status) &&
           hold_until_done(worker, &source.keeper, in_flight,
                           element_count(&from->view) * element_types[from->view.type].size);
}

image_object *copy_image(image_object *image, stream_object *stream)
{
    stream_object *gpu_stream = stream ? stream : root_of(image)->ready;
    stream_object *worker =
        gpu_stream ? (stream_object *)Py_NewRef((PyObject *)gpu_stream) : take_idle_stream(NULL);
    if (!worker)
        return NULL;
    image_object *copy = new_image(&image->view, stream);
    if (copy && element_count(&copy->view) && !copy_on(worker, image, copy))
        Py_CLEAR(copy);
    if (gpu_stream)
        Py_DECREF(worker);
    else
        return_idle_stream(worker);
    return copy;
}
