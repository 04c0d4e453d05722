/* What Python sees of a visum.Image. */
#include "module.h"

#include "dlpack.h"

static const array_view *view_of(PyObject *self)
{
    return &((image_object *)self)->view;
}

static PyObject *image_new(PyTypeObject *Py_UNUSED(type), PyObject *args, PyObject *keywords)
{
    static char *names[] = {"array", NULL};
    PyObject *array = NULL;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O:Image", names, &array))
        return NULL;
    operand imported = {0};
    placement place = {0};
    image_object *self = import_array(&imported, array, "array", false, &place)
                             ? wrap_operand(&imported, place.stream)
                             : NULL;
    clear_operand(&imported);
    Py_XDECREF((PyObject *)place.stream);
    return (PyObject *)self;
}

/* Where `device` and `stream`, which may be NULL, put an image: a new reference to a GPU's stream,
 * or NULL for the host. */
static bool find_destination(stream_object **destination, PyObject *device, PyObject *stream)
{
    int gpu = stream ? 0 : HOST;
    PyObject *name = device ? device_from_object(device) : NULL;
    const bool found = !device || find_device(&gpu, name);
    Py_XDECREF(name);
    if (!found)
        return false;
    *destination = gpu == HOST ? NULL
                   : stream    ? stream_from_object(stream, gpu)
                               : default_stream(gpu);
    if (!*destination)
        return gpu == HOST;
    const int actual = (*destination)->gpu;
    if (actual == HOST || (device && actual != gpu))
        Py_CLEAR(*destination);
    return !device || actual == gpu ||
           fail(PyExc_ValueError, "the stream is not on device %R", device);
}

static PyObject *move_image(PyObject *self, stream_object *destination)
{
    const int from = view_of(self)->gpu, to = destination ? destination->gpu : HOST;
    if (from == to)
        return Py_NewRef(self);
    if (from == HOST || to == HOST)
        return (PyObject *)copy_image((image_object *)self, destination);
    /* Memory from a pool is not open to other GPUs. */
    image_object *on_host = copy_image((image_object *)self, NULL);
    image_object *moved = on_host ? copy_image(on_host, destination) : NULL;
    Py_XDECREF((PyObject *)on_host);
    return (PyObject *)moved;
}

static PyObject *image_to(PyObject *self, PyObject *args, PyObject *keywords)
{
    static char *names[] = {"device", "stream", NULL};
    PyObject *device = NULL, *stream = NULL;
    stream_object *destination = NULL;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O|$O:to", names, &device, &stream) ||
        !find_destination(&destination, device, unless_none(stream)))
        return NULL;
    PyObject *moved = move_image(self, destination);
    Py_XDECREF((PyObject *)destination);
    return moved;
}

static PyObject *image_empty(PyObject *Py_UNUSED(type), PyObject *args, PyObject *keywords)
{
    static char *names[] = {"shape", "dtype", "device", "stream", NULL};
    PyObject *shape = NULL, *dtype = NULL, *device = NULL, *stream = NULL;
    array_view model = {0};
    stream_object *destination = NULL;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "OO|O$O:empty", names, &shape, &dtype, &device,
                                     &stream) ||
        !read_sizes(shape, "shape", model.shape, &model.rank) || !read_dtype(&model.type, dtype) ||
        !find_destination(&destination, unless_none(device), unless_none(stream)))
        return NULL;
    image_object *made = new_image(&model, destination);
    Py_XDECREF((PyObject *)destination);
    return (PyObject *)made;
}

static PyObject *image_numpy(PyObject *self, PyObject *Py_UNUSED(unused))
{
    if (!element_types[view_of(self)->type].kind)
        return PyErr_Format(PyExc_TypeError, "NumPy has no %s",
                            element_types[view_of(self)->type].name);
    PyObject *on_host = move_image(self, NULL);
    return on_host ? PyObject_CallMethod(shared.frameworks, "numpy_view", "(N)", on_host) : NULL;
}

static PyObject *image_array(PyObject *self, PyObject *args, PyObject *keywords)
{
    static char *names[] = {"dtype", "copy", NULL};
    PyObject *dtype = Py_None, *copy = Py_None;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "|OO:__array__", names, &dtype, &copy))
        return NULL;
    if (copy == Py_False && view_of(self)->gpu != HOST)
        return PyErr_Format(PyExc_ValueError, "an image on a GPU cannot be read with no copy");
    PyObject *array = image_numpy(self, NULL);
    return array ? PyObject_CallMethod(shared.frameworks, "numpy_view", "NOO", array, dtype, copy)
                 : NULL;
}

static PyObject *read_by(PyObject *self, const char *method)
{
    PyObject *array = image_numpy(self, NULL);
    PyObject *result = array ? PyObject_CallMethod(array, method, NULL) : NULL;
    Py_XDECREF(array);
    return result;
}

static PyObject *image_tolist(PyObject *self, PyObject *Py_UNUSED(unused))
{
    return read_by(self, "tolist");
}

static PyObject *image_float(PyObject *self)
{
    PyObject *item = read_by(self, "item");
    PyObject *number = item ? PyNumber_Float(item) : NULL;
    Py_XDECREF(item);
    return number;
}

/* Without this, any result would be true, whatever its value. */
static int image_bool(PyObject *self)
{
    PyObject *truth = read_by(self, "__bool__");
    const int result = truth ? truth == Py_True : -1;
    Py_XDECREF(truth);
    return result;
}

static Py_ssize_t image_length(PyObject *self)
{
    if (view_of(self)->rank)
        return view_of(self)->shape[0];
    fail(PyExc_TypeError, "an image with no dimensions has no length");
    return -1;
}

/* Applies one index to dimension `axis` of `whole`, and adds what remains of it to `part`. */
static bool apply_index(array_view *part, const array_view *whole, int axis, PyObject *index)
{
    Py_ssize_t first = 0, stop = whole->shape[axis], step = 1;
    if (index && !PySlice_Check(index)) {
        first = PyNumber_AsSsize_t(index, PyExc_IndexError);
        if (PyErr_Occurred())
            return false;
        if (first < -stop || first >= stop)
            return fail(PyExc_IndexError, "index %zd is outside a dimension of size %zd", first,
                        stop);
        part->data += (first < 0 ? first + stop : first) * whole->strides[axis];
        return true;
    }
    if (index && PySlice_Unpack(index, &first, &stop, &step) < 0)
        return false;
    const Py_ssize_t size = PySlice_AdjustIndices(whole->shape[axis], &first, &stop, step);
    part->data += size ? first * whole->strides[axis] : 0;
    part->shape[part->rank] = size;
    part->strides[part->rank++] = whole->strides[axis] * (size > 1 ? step : 1);
    return true;
}

/* Lays a key over the dimensions, leaving NULL for those that it takes whole. */
static bool spread_key(PyObject *indices[MAX_RANK], PyObject *key, int rank)
{
    const bool is_tuple = PyTuple_Check(key);
    const Py_ssize_t count = is_tuple ? PyTuple_Size(key) : 1;
    bool skipped = false;
    for (Py_ssize_t i = 0, axis = 0; i < count; i++) {
        PyObject *index = is_tuple ? PyTuple_GetItem(key, i) : key;
        if (index == Py_Ellipsis && !skipped && count - 1 <= rank) {
            axis += rank - (count - 1);
            skipped = true;
        } else if (axis < rank) {
            indices[axis++] = index;
        } else {
            return fail(PyExc_IndexError, "too many indices for %d dimensions", rank);
        }
    }
    return true;
}

static PyObject *image_subscript(PyObject *self, PyObject *key)
{
    const array_view *whole = view_of(self);
    PyObject *indices[MAX_RANK] = {NULL};
    if (!spread_key(indices, key, whole->rank))
        return NULL;
    array_view part = *whole;
    part.rank = 0;
    for (int axis = 0; axis < whole->rank; axis++)
        if (!apply_index(&part, whole, axis, indices[axis]))
            return NULL;
    return (PyObject *)slice_image((image_object *)self, &part);
}

static PyObject *image_item(PyObject *self, Py_ssize_t index)
{
    PyObject *key = PyLong_FromSsize_t(index);
    PyObject *item = key ? image_subscript(self, key) : NULL;
    Py_XDECREF(key);
    return item;
}

static bool asks(int flags, int request)
{
    return (flags & request) == request;
}

static int image_get_buffer(PyObject *self, Py_buffer *buffer, int flags)
{
    array_view *view = &((image_object *)self)->view;
    const element_type *type = &element_types[view->type];
    *buffer = (Py_buffer){.buf = view->data,
                          .len = element_count(view) * type->size,
                          .itemsize = type->size,
                          .readonly = view->read_only,
                          .ndim = view->rank,
                          .format = flags & PyBUF_FORMAT ? (char *)type->format : NULL,
                          .shape = view->shape,
                          .strides = view->strides};
    const bool wants_dense = !asks(flags, PyBUF_STRIDES) || asks(flags, PyBUF_C_CONTIGUOUS) ||
                             asks(flags, PyBUF_ANY_CONTIGUOUS);
    const char *problem = view->gpu != HOST                           ? "is on a GPU"
                          : flags & PyBUF_FORMAT && !type->format     ? "has a type with no format"
                          : flags & PyBUF_WRITABLE && view->read_only ? "is read-only"
                          : wants_dense && !PyBuffer_IsContiguous(buffer, 'C') ? "is not contiguous"
                          : asks(flags, PyBUF_F_CONTIGUOUS) && !PyBuffer_IsContiguous(buffer, 'F')
                              ? "is not in Fortran order"
                              : NULL;
    if (problem) {
        fail(PyExc_BufferError, "the image %s", problem);
        return -1;
    }
    buffer->obj = Py_NewRef(self);
    return 0;
}

/* A consumer on a GPU names its stream; None is the default one, and -1 asks for no order. */
static bool hand_over(image_object *image, PyObject *stream)
{
    if (image->view.gpu == HOST)
        return true;
    root_of(image)->exported = true;
    if (stream && PyLong_Check(stream) && PyLong_AsLongLong(stream) == -1)
        return !PyErr_Occurred();
    stream_object *consumer = stream ? stream_from_object(stream, image->view.gpu)
                                     : foreign_stream(image->view.gpu, NULL, NULL, true);
    const bool ok = consumer && order_after(consumer, root_of(image)->ready);
    Py_XDECREF((PyObject *)consumer);
    return ok;
}

static PyObject *image_dlpack(PyObject *object, PyObject *args, PyObject *keywords)
{
    static char *names[] = {"stream", "max_version", "dl_device", "copy", NULL};
    PyObject *stream = Py_None, *version = Py_None, *device = Py_None, *copy = Py_None;
    int major = 0, minor = 0, device_type = 0, device_id = 0;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "|$OOOO:__dlpack__", names, &stream, &version,
                                     &device, &copy) ||
        (version != Py_None && !PyArg_Parse(version, "(ii)", &major, &minor)) ||
        (device != Py_None && !PyArg_Parse(device, "(ii)", &device_type, &device_id)))
        return NULL;
    image_object *self = (image_object *)object;
    const int gpu = device == Py_None ? self->view.gpu : device_type == DL_CPU ? HOST : device_id;
    if (gpu != self->view.gpu && (gpu != HOST || copy == Py_False))
        return PyErr_Format(PyExc_BufferError, "the image is not on DLPack device %R; use to()",
                            device);
    const bool copies = gpu != self->view.gpu || copy == Py_True;
    image_object *given = copies ? copy_image(self, gpu == HOST ? NULL : root_of(self)->ready)
                                 : (image_object *)Py_NewRef(object);
    PyObject *capsule = given && hand_over(given, unless_none(stream))
                            ? export_dlpack((PyObject *)given, &given->view, major >= 1, copies)
                            : NULL;
    Py_XDECREF((PyObject *)given);
    return capsule;
}

static PyObject *image_dlpack_device(PyObject *self, PyObject *Py_UNUSED(unused))
{
    return dlpack_device(view_of(self));
}

static PyObject *get_cuda_interface(PyObject *self, void *Py_UNUSED(closure))
{
    if (view_of(self)->gpu == HOST)
        return PyErr_Format(PyExc_AttributeError,
                            "an image on the CPU has no __cuda_array_interface__");
    image_object *root = root_of((image_object *)self);
    root->exported = true;
    return export_cuda_interface(view_of(self), root->ready);
}

static PyObject *get_shape(PyObject *self, void *Py_UNUSED(closure))
{
    return tuple_of(view_of(self)->shape, view_of(self)->rank);
}

static PyObject *get_dtype(PyObject *self, void *Py_UNUSED(closure))
{
    return Py_NewRef(element_types[view_of(self)->type].dtype);
}

static PyObject *get_device(PyObject *self, void *Py_UNUSED(closure))
{
    return device_name(view_of(self)->gpu);
}

static PyObject *image_repr(PyObject *self)
{
    return PyObject_CallMethod(shared.frameworks, "describe_image", "(O)", self);
}

/* A pickle is a call of Image._from_bytes(), which later releases must keep. */
static PyObject *image_reduce(PyObject *self, PyObject *Py_UNUSED(unused))
{
    image_object *dense = copy_image((image_object *)self, NULL);
    if (!dense)
        return NULL;
    PyObject *bytes = PyBytes_FromStringAndSize(dense->block, make_dense(&dense->view));
    Py_DECREF(dense);
    return bytes ? Py_BuildValue("N(NNsN)",
                                 PyObject_GetAttrString((PyObject *)image_type, "_from_bytes"),
                                 bytes, get_shape(self, NULL),
                                 element_types[view_of(self)->type].name, get_device(self, NULL))
                 : NULL;
}

static PyObject *image_from_bytes(PyObject *Py_UNUSED(type), PyObject *args)
{
    PyObject *bytes = NULL, *shape = NULL, *dtype = NULL, *device = NULL;
    array_view model = {0};
    if (!PyArg_ParseTuple(args, "SOOO", &bytes, &shape, &dtype, &device) ||
        !read_sizes(shape, "shape", model.shape, &model.rank) || !read_dtype(&model.type, dtype))
        return NULL;
    if (make_dense(&model) != PyBytes_Size(bytes))
        return PyErr_Format(PyExc_ValueError, "the bytes are not those of an image of shape %R",
                            shape);
    image_object *on_host = new_image(&model, NULL);
    if (!on_host)
        return NULL;
    memcpy(on_host->block, PyBytes_AsString(bytes), (size_t)PyBytes_Size(bytes));
    PyObject *moved = PyObject_CallMethod((PyObject *)on_host, "to", "(O)", device);
    Py_DECREF(on_host);
    return moved;
}

static PyMethodDef methods[] = {
    {"empty", METHOD(image_empty), METH_VARARGS | METH_KEYWORDS | METH_CLASS,
     "empty($type, /, shape, dtype, device=None, *, stream=None)\n--\n\n"
     "An uninitialised image, on the CPU unless `device` or `stream` says otherwise."},
    {"to", METHOD(image_to), METH_VARARGS | METH_KEYWORDS,
     "to($self, /, device, *, stream=None)\n--\n\n"
     "A copy on that device, or the image itself if it is there. An upload is queued on `stream`."},
    {"numpy", image_numpy, METH_NOARGS,
     "numpy($self, /)\n--\n\nA NumPy array: a view on the CPU, and from a GPU a copy, which "
     "waits."},
    {"tolist", image_tolist, METH_NOARGS, "tolist($self, /)\n--\n\nThe values, as nested lists."},
    {"__array__", METHOD(image_array), METH_VARARGS | METH_KEYWORDS, NULL},
    {"__dlpack__", METHOD(image_dlpack), METH_VARARGS | METH_KEYWORDS, NULL},
    {"__dlpack_device__", image_dlpack_device, METH_NOARGS, NULL},
    {"__reduce__", image_reduce, METH_NOARGS, NULL},
    {"_from_bytes", image_from_bytes, METH_VARARGS | METH_CLASS, NULL},
    {NULL},
};

static PyGetSetDef properties[] = {
    {"shape", get_shape, NULL, "The size of each dimension."},
    {"dtype", get_dtype, NULL, "A NumPy dtype, or the string 'bfloat16'."},
    {"device", get_device, NULL, "'cpu' or 'cuda:N'."},
    {"__cuda_array_interface__", get_cuda_interface, NULL, NULL},
    {NULL},
};

bool add_image_type(PyObject *module)
{
    PyType_Slot slots[] = {
        {Py_tp_doc,
         "Image(array)\n--\n\n"
         "An array of up to four dimensions, on the CPU or a GPU. It wraps any array that\n"
         "operations take, with no copy. Integers and slices give views of it."},
        {Py_tp_new, SLOT(image_new)},
        {Py_tp_dealloc, SLOT(free_image)},
        {Py_tp_repr, SLOT(image_repr)},
        {Py_tp_methods, methods},
        {Py_tp_getset, properties},
        {Py_nb_float, SLOT(image_float)},
        {Py_nb_bool, SLOT(image_bool)},
        {Py_sq_length, SLOT(image_length)},
        {Py_sq_item, SLOT(image_item)},
        {Py_mp_subscript, SLOT(image_subscript)},
        {Py_bf_getbuffer, SLOT(image_get_buffer)},
        {0},
    };
    PyType_Spec spec = {"visum.Image", sizeof(image_object), 0,
                        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE, slots};
    image_type = (PyTypeObject *)PyType_FromSpec(&spec);
    return image_type && PyModule_AddType(module, image_type) == 0;
}
