/* Importing an array of any library, with no copy. */
#include "module.h"

/* How the arrays of one type are read; visum._frameworks decides. */
typedef struct reader {
    bool is_numpy, has_dlpack, is_torch;
    const dl_exchange *exchange;
    PyObject *framework, *current_stream; /* the second may be NULL */
} reader;

enum { KEPT_READERS = 256 };

/* From a type to a capsule with its reader. */
static PyObject *readers;

int64_t element_count(const array_view *view)
{
    uint64_t count = 1;
    for (int i = 0; i < view->rank; i++)
        count *= (uint64_t)view->shape[i];
    return (int64_t)count;
}

int64_t make_dense(array_view *view)
{
    /* Absurd sizes wrap around here, and the library then refuses them. */
    uint64_t size = (uint64_t)element_types[view->type].size;
    for (int i = view->rank - 1; i >= 0; i--) {
        view->strides[i] = (int64_t)size;
        size *= (uint64_t)view->shape[i];
    }
    return (int64_t)size;
}

static bool check_rank(const char *name, int64_t rank)
{
    return (rank >= 0 && rank <= MAX_RANK) ||
           fail(PyExc_ValueError, "%s has %lld dimensions; the most is %d", name, (long long)rank,
                MAX_RANK);
}

bool set_shape(array_view *view, const char *name, int64_t rank, const int64_t *shape,
               const int64_t *strides, int64_t unit)
{
    if (!check_rank(name, rank))
        return false;
    view->rank = (int)rank;
    for (int i = 0; i < rank; i++) {
        if (shape[i] < 0)
            return fail(PyExc_ValueError, "%s has a negative size", name);
        view->shape[i] = shape[i];
        view->strides[i] = strides ? (int64_t)((uint64_t)strides[i] * (uint64_t)unit) : 0;
    }
    if (!strides)
        make_dense(view);
    return true;
}

bool read_sizes(PyObject *sequence, const char *name, int64_t *values, int *count)
{
    PyObject *tuple = PySequence_Tuple(sequence);
    bool ok = tuple && check_rank(name, PyTuple_Size(tuple));
    *count = ok ? (int)PyTuple_Size(tuple) : 0;
    for (int i = 0; ok && i < *count; i++) {
        values[i] = PyLong_AsLongLong(PyTuple_GetItem(tuple, i));
        ok = values[i] != -1 || !PyErr_Occurred();
    }
    Py_XDECREF(tuple);
    return ok;
}

bool follow_array(placement *place, const char *name, int gpu, stream_object *ready)
{
    if (!place->stream)
        place->stream = place->requested ? stream_from_object(place->requested, gpu)
                        : ready          ? (stream_object *)Py_NewRef((PyObject *)ready)
                                         : default_stream(gpu);
    if (!place->stream)
        return false;
    if (place->stream->gpu != gpu)
        return fail(PyExc_ValueError, "%s is on cuda:%d, but the work is on cuda:%d", name, gpu,
                    place->stream->gpu);
    return !ready || ready == place->stream || order_after(place->stream, ready);
}

bool follow_library(placement *place, const char *name, int gpu, PyObject *current_stream)
{
    if (!current_stream || follows_already(place, current_stream, gpu))
        return follow_array(place, name, gpu, NULL);
    PyObject *answer = PyObject_CallFunction(current_stream, "i", gpu), *owner = NULL;
    unsigned long long handle = 0;
    stream_object *ready = NULL;
    if (answer && PyArg_ParseTuple(answer, "KO", &handle, &owner))
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        ready = foreign_stream(gpu, (void *)(uintptr_t)handle, owner, true);
    const bool ok = ready && follow_array(place, name, gpu, ready);
    Py_XDECREF((PyObject *)ready);
    Py_XDECREF(answer);
    return ok;
}

static bool import_image(operand *imported, const char *name, placement *place)
{
    image_object *image = (image_object *)imported->object;
    imported->kind = ARRAY_IMAGE;
    imported->view = image->view;
    imported->keeper = Py_NewRef((PyObject *)root_of(image));
    return image->view.gpu == HOST ||
           follow_array(place, name, image->view.gpu, root_of(image)->ready);
}

static void free_reader(PyObject *capsule)
{
    reader *gone = PyCapsule_GetPointer(capsule, NULL);
    Py_XDECREF(gone->framework);
    Py_XDECREF(gone->current_stream);
    PyMem_Free(gone);
}

static PyObject *make_reader(PyObject *type)
{
    PyObject *facts = PyObject_CallMethod(shared.frameworks, "reader_of", "(O)", type);
    PyObject *framework = NULL, *exchange = NULL, *current_stream = NULL, *capsule = NULL;
    int is_numpy = 0, has_dlpack = 0, is_torch = 0;
    if (facts && PyArg_ParseTuple(facts, "OpppOO", &framework, &is_numpy, &has_dlpack, &is_torch,
                                  &exchange, &current_stream)) {
        reader *made = PyMem_Malloc(sizeof *made);
        capsule = made ? PyCapsule_New(made, NULL, free_reader) : PyErr_NoMemory();
        if (capsule)
            *made = (reader){is_numpy,
                             has_dlpack,
                             is_torch,
                             find_exchange(exchange),
                             Py_NewRef(framework),
                             Py_XNewRef(unless_none(current_stream))};
        else
            PyMem_Free(made);
    }
    Py_XDECREF(facts);
    return capsule;
}

/* A new reference to the capsule. */
static PyObject *find_reader(PyObject *type)
{
    if (!readers && !(readers = PyDict_New()))
        return NULL;
    PyObject *capsule = PyDict_GetItemWithError(readers, type);
    if (capsule || PyErr_Occurred())
        return Py_XNewRef(capsule);
    if (PyDict_Size(readers) >= KEPT_READERS)
        PyDict_Clear(readers);
    capsule = make_reader(type);
    if (capsule && PyDict_SetItem(readers, type, capsule) < 0)
        Py_CLEAR(capsule);
    return capsule;
}

static bool is_real(const array_view *view)
{
    return element_types[view->type].kind == 'f' || view->type == VISUM_BF16;
}

/* Floats alone can be either of these. DLPack cannot say so, and PyTorch's exchange table does not
 * refuse them. */
static bool check_tensor(PyObject *tensor, const char *name)
{
    static PyObject *requires_grad, *is_neg;
    if (!is_neg && (requires_grad = PyUnicode_InternFromString("requires_grad")))
        is_neg = PyUnicode_InternFromString("is_neg");
    PyObject *tracked = is_neg ? PyObject_GetAttr(tensor, requires_grad) : NULL;
    PyObject *negated = tracked ? PyObject_CallMethodObjArgs(tensor, is_neg, NULL) : NULL;
    const bool ok =
        negated &&
        (tracked != Py_True ||
         fail(PyExc_ValueError,
              "%s requires a gradient, which visum does not compute; pass %s.detach()", name,
              name)) &&
        (negated != Py_True ||
         fail(PyExc_ValueError, "%s is negated lazily; pass %s.resolve_neg()", name, name));
    Py_XDECREF(tracked);
    Py_XDECREF(negated);
    return ok;
}

static bool import_by_reader(operand *imported, const reader *how, const char *name, bool is_output,
                             placement *place)
{
    if (how->is_numpy)
        return import_numpy(imported, name, is_output);
    imported->kind = ARRAY_FRAMEWORK;
    imported->framework = Py_NewRef(how->framework);
    if (how->exchange)
        return import_by_exchange(imported, how->exchange, name, place) &&
               (!how->is_torch || !is_real(&imported->view) ||
                check_tensor(imported->object, name));
    if (how->is_torch && !check_tensor(imported->object, name))
        return false;
    if (how->has_dlpack)
        return import_dlpack(imported, name, how->current_stream, place);
    PyObject *interface = PyObject_GetAttrString(imported->object, "__cuda_array_interface__");
    if (!interface && PyErr_ExceptionMatches(PyExc_AttributeError)) {
        PyErr_Clear();
        return import_numpy(imported, name, is_output);
    }
    const bool ok =
        interface && import_cuda_interface(imported, interface, name, how->current_stream, place);
    Py_XDECREF(interface);
    return ok;
}

static bool import_any(operand *imported, const char *name, bool is_output, placement *place)
{
    PyObject *type = (PyObject *)Py_TYPE(imported->object);
    if (type == (PyObject *)image_type)
        return import_image(imported, name, place);
    if (type == shared.ndarray)
        return import_numpy(imported, name, is_output);
    PyObject *capsule = find_reader(type);
    const bool ok = capsule && import_by_reader(imported, PyCapsule_GetPointer(capsule, NULL), name,
                                                is_output, place);
    Py_XDECREF(capsule);
    return ok;
}

bool import_array(operand *imported, PyObject *object, const char *name, bool is_output,
                  placement *place)
{
    imported->object = Py_NewRef(object);
    return import_any(imported, name, is_output, place) &&
           (!is_output || !imported->view.read_only ||
            fail(PyExc_ValueError, "%s is read-only", name));
}

void clear_operand(operand *imported)
{
    Py_CLEAR(imported->keeper);
    Py_CLEAR(imported->object);
    Py_CLEAR(imported->framework);
}
