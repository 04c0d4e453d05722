/* Importing NumPy's arrays, and whatever it can read. */
#include "module.h"

/* How an ndarray begins, in the ABI of NumPy 1 and 2. Reading it saves the buffer protocol's tenth
 * of a microsecond or two, for each array of each call. */
typedef struct ndarray_head {
    PyObject ob_base;
    uint8_t *data;
    int rank;
    const int64_t *shape, *strides;
    PyObject *base, *dtype;
    int flags;
} ndarray_head;

enum { NDARRAY_WRITABLE = 0x400 };

static bool is_aligned(const array_view *view)
{
    int64_t offsets = (intptr_t)view->data;
    for (int i = 0; i < view->rank; i++)
        offsets |= view->shape[i] > 1 ? view->strides[i] : 0;
    return !(offsets & (element_types[view->type].size - 1));
}

/* False, with no exception, unless the array can be used where it is. An ndarray's memory lasts as
 * long as it does, so the buffer need not be kept. */
static bool read_buffer(array_view *view, PyObject *array, const char *name)
{
    Py_buffer buffer;
    if (PyObject_GetBuffer(array, &buffer, PyBUF_RECORDS_RO) < 0) {
        PyErr_Clear();
        return false;
    }
    *view = (array_view){.data = buffer.buf,
                         .type = type_of_format(buffer.format, buffer.itemsize),
                         .read_only = buffer.readonly,
                         .gpu = HOST};
    const bool usable = view->type >= 0 && buffer.ndim <= MAX_RANK &&
                        set_shape(view, name, buffer.ndim, buffer.shape, buffer.strides, 1) &&
                        is_aligned(view);
    PyBuffer_Release(&buffer);
    return usable;
}

static bool read_ndarray(array_view *view, PyObject *object, const char *name)
{
    const ndarray_head *array = (const ndarray_head *)object;
    int type = shared.knows_ndarray_layout && array->rank <= MAX_RANK ? 0 : COUNT(element_types);
    while (type < COUNT(element_types) && element_types[type].dtype != array->dtype)
        type++;
    if (type == COUNT(element_types))
        return read_buffer(view, object, name);
    view->data = array->data;
    view->type = type;
    view->read_only = !(array->flags & NDARRAY_WRITABLE);
    view->gpu = HOST;
    return set_shape(view, name, array->rank, array->shape, array->strides, 1) && is_aligned(view);
}

bool import_numpy(operand *imported, const char *name, bool is_output)
{
    PyObject *object = imported->object;
    imported->kind = ARRAY_NUMPY;
    if (Py_IS_TYPE(object, (PyTypeObject *)shared.ndarray) &&
        read_ndarray(&imported->view, object, name)) {
        imported->keeper = Py_NewRef(object);
        return true;
    }
    imported->keeper =
        PyObject_CallMethod(shared.frameworks, "as_ndarray", "Osi", object, name, is_output);
    return imported->keeper && (read_ndarray(&imported->view, imported->keeper, name) ||
                                fail(PyExc_TypeError, "%s cannot be read", name));
}
