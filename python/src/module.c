/* The module visum._visum, its errors, and its functions that are not operations. */
#include "module.h"

struct shared_objects shared;

static PyObject *exception_for(visum_status status)
{
    switch (status) {
    case VISUM_ERROR_TYPE: return PyExc_TypeError;
    case VISUM_ERROR_ARGUMENT:
    case VISUM_ERROR_SHAPE:
    case VISUM_ERROR_WRONG_MEMORY:
    case VISUM_ERROR_LIMIT:
    case VISUM_ERROR_FORMAT: return PyExc_ValueError;
    case VISUM_ERROR_OUT_OF_MEMORY: return PyExc_MemoryError;
    case VISUM_ERROR_FILE: return PyExc_OSError;
    default: return shared.device_error;
    }
}

bool succeeded(visum_status status)
{
    return status >= 0 || fail(exception_for(status), "%s", visum_last_error());
}

bool fail(PyObject *exception, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    PyErr_FormatV(exception, format, values);
    va_end(values);
    return false;
}

const char *type_name_of(PyObject *object)
{
    static char text[64];
    PyObject *name = PyType_GetName(Py_TYPE(object));
    const char *utf8 = name ? PyUnicode_AsUTF8AndSize(name, NULL) : NULL;
    snprintf(text, sizeof text, "%s", utf8 ? utf8 : "?");
    Py_XDECREF(name);
    return text;
}

PyObject *device_name(int gpu)
{
    return gpu == HOST ? PyUnicode_FromString("cpu") : PyUnicode_FromFormat("cuda:%d", gpu);
}

PyObject *tuple_of(const int64_t *values, int count)
{
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple && i < count; i++) {
        PyObject *number = PyLong_FromLongLong(values[i]);
        if (!number || PyTuple_SetItem(tuple, i, number) < 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

static PyObject *module_gpu_count(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused))
{
    PyThreadState *thread = PyEval_SaveThread();
    const int32_t count = visum_gpu_count();
    PyEval_RestoreThread(thread);
    return PyLong_FromLong(count);
}

static PyObject *module_describe(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *device = NULL;
    visum_device_info info = {.size = sizeof info};
    if (!PyArg_ParseTuple(args, "s", &device) || !succeeded(visum_device_describe(&info, device)))
        return NULL;
    return Py_BuildValue("sssiLi", info.name, info.model, info.architecture, info.processors,
                         (long long)info.memory_size, info.driver_version);
}

static PyObject *module_set_threads(PyObject *Py_UNUSED(module), PyObject *args)
{
    int count = 0;
    if (!PyArg_ParseTuple(args, "i:set_threads", &count) || !succeeded(visum_set_threads(count)))
        return NULL;
    Py_RETURN_NONE;
}

static PyObject *module_threads(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused))
{
    return PyLong_FromLong(visum_threads());
}

static PyObject *module_synchronize(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused))
{
    const uint64_t gpus = gpus_in_use();
    visum_status status = VISUM_OK;
    PyThreadState *thread = PyEval_SaveThread();
    for (int gpu = 0; gpu < 64 && status >= 0; gpu++)
        if (gpus >> gpu & 1)
            status = visum_gpu_synchronize(gpu);
    PyEval_RestoreThread(thread);
    if (!succeeded(status))
        return NULL;
    release_finished();
    Py_RETURN_NONE;
}

/* Apart from the import, so that a build can read the table of operations with no NumPy. */
static PyObject *module_configure(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *numpy = NULL, *frameworks = NULL;
    if (!PyArg_ParseTuple(args, "OOp", &numpy, &frameworks, &shared.knows_ndarray_layout) ||
        !load_dtypes(numpy))
        return NULL;
    shared.frameworks = Py_NewRef(frameworks);
    shared.empty_tuple = PyTuple_New(0);
    shared.numpy_scalar = PyObject_GetAttrString(numpy, "generic");
    shared.ndarray = shared.numpy_scalar ? PyObject_GetAttrString(numpy, "ndarray") : NULL;
    shared.numpy_empty = shared.ndarray ? PyObject_GetAttrString(numpy, "empty") : NULL;
    return shared.numpy_empty ? Py_NewRef(Py_None) : NULL;
}

static PyMethodDef functions[] = {
    {"set_threads", module_set_threads, METH_VARARGS,
     "set_threads($module, count, /)\n--\n\n"
     "Sets how many threads CPU operations may use, in the whole process. 0 restores the default:\n"
     "VISUM_THREADS, or else all that the process may use. Results never depend on it."},
    {"threads", module_threads, METH_NOARGS,
     "threads($module, /)\n--\n\nHow many threads CPU operations may use."},
    {"synchronize", module_synchronize, METH_NOARGS,
     "synchronize($module, /)\n--\n\nWaits for all the work on each GPU that visum has used."},
    {"gpu_count", module_gpu_count, METH_NOARGS, NULL},
    {"describe", module_describe, METH_VARARGS, NULL},
    {"configure", module_configure, METH_VARARGS, NULL},
    {"operation", module_operation, METH_O, NULL},
    {"operations", module_operations, METH_NOARGS, NULL},
    {"expression", module_expression, METH_VARARGS, NULL},
    {"cascade", module_cascade, METH_VARARGS, NULL},
    {"video", module_video, METH_NOARGS, NULL},
    {"reach", module_reach, METH_VARARGS, NULL},
    {"bind", module_bind, METH_VARARGS, NULL},
    {"release_finished", module_release_finished, METH_NOARGS, NULL},
    {NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "visum._visum", NULL, -1, functions};

PyMODINIT_FUNC PyInit__visum(void);

PyMODINIT_FUNC PyInit__visum(void)
{
    PyObject *module = PyModule_Create(&definition);
    if (!module)
        return NULL;
    shared.device_error = PyErr_NewExceptionWithDoc(
        "visum.DeviceError", "A GPU is absent or unusable, or its driver refused a call.",
        PyExc_RuntimeError, NULL);
    if (PyModule_AddObjectRef(module, "DeviceError", shared.device_error) < 0 ||
        PyModule_AddStringConstant(module, "version", visum_version()) < 0 ||
        !add_stream_type(module) || !add_image_type(module))
        Py_CLEAR(module);
    return module;
}
