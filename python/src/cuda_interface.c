/* __cuda_array_interface__, both ways. */
#include "module.h"

/* Borrowed; NULL if it is absent or None. */
static PyObject *entry(PyObject *interface, const char *key)
{
    return unless_none(PyDict_GetItemString(interface, key));
}

static bool read_type(array_view *view, PyObject *typestr, const char *name)
{
    const char *text = PyUnicode_AsUTF8AndSize(typestr, NULL);
    if (!text)
        return false;
    const bool is_native = strlen(text) == 3 && strchr("<|=", text[0]);
    view->type = is_native ? type_of_kind(text[1], text[2] - '0') : -1;
    return view->type >= 0 ||
           fail(PyExc_TypeError, "%s has elements of type %R, which visum does not take", name,
                typestr);
}

static bool read_view(array_view *view, PyObject *interface, const char *name)
{
    PyObject *shape = PyDict_Check(interface) ? entry(interface, "shape") : NULL;
    PyObject *typestr = shape ? entry(interface, "typestr") : NULL;
    PyObject *data = typestr ? entry(interface, "data") : NULL;
    if (!data || !PyTuple_Check(data) || PyTuple_Size(data) != 2 || entry(interface, "mask"))
        return fail(PyExc_TypeError,
                    "the __cuda_array_interface__ of %s must be a dict with shape, typestr and "
                    "data, and no mask",
                    name);
    view->data = PyLong_AsVoidPtr(PyTuple_GetItem(data, 0));
    view->read_only = PyErr_Occurred() || PyObject_IsTrue(PyTuple_GetItem(data, 1));

    PyObject *strides = entry(interface, "strides");
    int64_t sizes[MAX_RANK], steps[MAX_RANK];
    int rank = 0, step_count = 0;
    if (PyErr_Occurred() || !read_type(view, typestr, name) ||
        !read_sizes(shape, name, sizes, &rank) ||
        (strides && !read_sizes(strides, name, steps, &step_count)))
        return false;
    if (strides && step_count != rank)
        return fail(PyExc_ValueError, "%s has %d sizes but %d strides", name, rank, step_count);
    return set_shape(view, name, rank, sizes, strides ? steps : NULL, 1);
}

/* The interface does not say which GPU it means. */
static bool locate(array_view *view, const char *name)
{
    if (!element_count(view))
        return fail(PyExc_ValueError, "%s is empty", name);
    if (!succeeded(visum_memory_locate(view->data, &view->memory, &view->gpu)))
        return false;
    if (view->memory == VISUM_MEMORY_PAGEABLE)
        return fail(
            PyExc_ValueError,
            "the __cuda_array_interface__ of %s points to memory that the driver does not know",
            name);
    /* A GPU works on mapped host memory as it does on managed memory. */
    if (view->memory == VISUM_MEMORY_PINNED)
        view->memory = VISUM_MEMORY_MANAGED;
    return true;
}

bool import_cuda_interface(operand *imported, PyObject *interface, const char *name,
                           PyObject *current_stream, placement *place)
{
    array_view *view = &imported->view;
    imported->keeper = Py_NewRef(imported->object);
    if (!read_view(view, interface, name) || !locate(view, name))
        return false;
    PyObject *handle = entry(interface, "stream");
    imported->unordered = !current_stream && !handle;
    if (current_stream || !handle)
        return follow_library(place, name, view->gpu, current_stream);
    stream_object *ready = stream_from_object(handle, view->gpu);
    const bool ok = ready && follow_array(place, name, view->gpu, ready);
    Py_XDECREF((PyObject *)ready);
    return ok;
}

PyObject *export_cuda_interface(const array_view *view, const stream_object *ready)
{
    const element_type *type = &element_types[view->type];
    if (!type->kind)
        return PyErr_Format(PyExc_AttributeError, "the CUDA array interface has no %s", type->name);
    const char typestr[] = {type->size == 1 ? '|' : '<', type->kind, (char)('0' + type->size), 0};
    return Py_BuildValue("{si sN sN ss s(NN) sN}", "version", 3, "shape",
                         tuple_of(view->shape, view->rank), "strides",
                         tuple_of(view->strides, view->rank), "typestr", typestr, "data",
                         PyLong_FromVoidPtr(view->data), PyBool_FromLong(view->read_only), "stream",
                         interchange_handle(ready));
}
