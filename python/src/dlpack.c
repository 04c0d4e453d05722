/* DLPack, both ways. */
#include "module.h"

#include "dlpack.h"

/* A capsule with one of the first names owns its tensor; a consumer renames it. */
static const char plain_name[] = "dltensor", versioned_name[] = "dltensor_versioned";
static const char used_plain_name[] = "used_dltensor",
                  used_versioned_name[] = "used_dltensor_versioned";

/* A deleter may run Python code, which must not see an exception that is on its way. */
static void delete_unless_used(PyObject *capsule)
{
    PyObject *type = NULL, *value = NULL, *traceback = NULL;
    PyErr_Fetch(&type, &value, &traceback);
    if (PyCapsule_IsValid(capsule, versioned_name)) {
        dl_versioned *managed = PyCapsule_GetPointer(capsule, versioned_name);
        if (managed->deleter)
            managed->deleter(managed);
    } else if (PyCapsule_IsValid(capsule, plain_name)) {
        dl_managed *managed = PyCapsule_GetPointer(capsule, plain_name);
        if (managed->deleter)
            managed->deleter(managed);
    }
    PyErr_Restore(type, value, traceback);
}

static bool read_device(array_view *view, int device_type, int device_id, const char *name)
{
    const bool on_host = device_type == DL_CPU || device_type == DL_CUDA_HOST;
    if (!on_host && ((device_type != DL_CUDA && device_type != DL_CUDA_MANAGED) || device_id < 0))
        return fail(PyExc_ValueError,
                    "%s is on DLPack device (%d, %d); visum works on the CPU and on CUDA", name,
                    device_type, device_id);
    view->gpu = on_host ? HOST : device_id;
    view->memory = on_host                  ? VISUM_MEMORY_PAGEABLE
                   : device_type == DL_CUDA ? VISUM_MEMORY_DEVICE
                                            : VISUM_MEMORY_MANAGED;
    return true;
}

static bool read_tensor(array_view *view, const dl_tensor *tensor, const char *name)
{
    int type = 0;
    while (type < COUNT(element_types) && (element_types[type].dlpack_code != tensor->type_code ||
                                           8 * element_types[type].size != tensor->type_bits))
        type++;
    if (type == COUNT(element_types) || tensor->type_lanes != 1)
        return fail(PyExc_TypeError,
                    "%s has elements of DLPack type %d with %d bits; visum takes integers, floats "
                    "and bfloat16",
                    name, tensor->type_code, tensor->type_bits * tensor->type_lanes);
    view->type = type;
    view->data = tensor->data ? (uint8_t *)tensor->data + tensor->byte_offset : NULL;
    return read_device(view, tensor->device_type, tensor->device_id, name) &&
           set_shape(view, name, tensor->rank, tensor->shape, tensor->strides,
                     element_types[type].size);
}

/* The operand's keeper takes over the tensor, which is deleted even if that fails. */
static bool keep_versioned(operand *imported, dl_versioned *managed, const char *name)
{
    imported->keeper = PyCapsule_New(managed, versioned_name, delete_unless_used);
    if (!imported->keeper && managed->deleter)
        managed->deleter(managed);
    if (!imported->keeper)
        return false;
    if (managed->version.major != 1)
        return fail(PyExc_TypeError, "%s speaks DLPack %u; visum speaks 1", name,
                    managed->version.major);
    /* Writing to a copy would be lost. */
    imported->view.read_only = managed->flags & (DL_READ_ONLY | DL_IS_COPY);
    return read_tensor(&imported->view, &managed->tensor, name);
}

static bool consume(operand *imported, PyObject *capsule, const char *name)
{
    if (PyCapsule_IsValid(capsule, versioned_name)) {
        dl_versioned *managed = PyCapsule_GetPointer(capsule, versioned_name);
        PyCapsule_SetName(capsule, used_versioned_name);
        return keep_versioned(imported, managed, name);
    }
    if (!PyCapsule_IsValid(capsule, plain_name))
        return fail(PyExc_TypeError, "the __dlpack__ of %s gave no unused DLPack capsule", name);
    dl_managed *managed = PyCapsule_GetPointer(capsule, plain_name);
    imported->keeper = PyCapsule_New(managed, plain_name, delete_unless_used);
    return imported->keeper && PyCapsule_SetName(capsule, used_plain_name) == 0 &&
           read_tensor(&imported->view, &managed->tensor, name);
}

const dl_exchange *find_exchange(PyObject *capsule)
{
    static const char name[] = "dlpack_exchange_api";
    const dl_exchange *table =
        PyCapsule_IsValid(capsule, name) ? PyCapsule_GetPointer(capsule, name) : NULL;
    while (table && table->version.major != 1)
        table = table->older;
    return table;
}

/* What a producer cannot export, such as a sparse tensor, is of the wrong type for us. */
static bool refuse_export(const char *name)
{
    if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_BufferError) &&
        !PyErr_ExceptionMatches(PyExc_RuntimeError))
        return false;
    PyObject *type = NULL, *value = NULL, *traceback = NULL;
    PyErr_Fetch(&type, &value, &traceback);
    fail(PyExc_TypeError, "%s cannot be shared through DLPack: %.300S", name,
         value ? value : Py_None);
    Py_XDECREF(type);
    Py_XDECREF(value);
    Py_XDECREF(traceback);
    return false;
}

static bool read_by_exchange(operand *imported, const dl_exchange *exchange, const char *name)
{
    if (!exchange->borrow) {
        dl_versioned *managed = NULL;
        return exchange->export_managed(imported->object, &managed)
                   ? refuse_export(name)
                   : keep_versioned(imported, managed, name);
    }
    dl_tensor tensor;
    imported->keeper = Py_NewRef(imported->object);
    return exchange->borrow(imported->object, &tensor)
               ? refuse_export(name)
               : read_tensor(&imported->view, &tensor, name);
}

bool import_by_exchange(operand *imported, const dl_exchange *exchange, const char *name,
                        placement *place)
{
    if (!read_by_exchange(imported, exchange, name))
        return false;
    const int gpu = imported->view.gpu;
    if (gpu == HOST || follows_already(place, exchange, gpu))
        return true;
    void *handle = NULL;
    if (exchange->current_stream(DL_CUDA, gpu, &handle))
        return refuse_export(name);
    stream_object *ready = foreign_stream(gpu, handle, NULL, true);
    const bool ok = ready && follow_array(place, name, gpu, ready);
    Py_XDECREF((PyObject *)ready);
    return ok;
}

/* The producer is told the stream, so that must be known first. */
static bool find_stream(operand *imported, const char *name, PyObject *current_stream,
                        placement *place)
{
    PyObject *device = PyObject_CallMethod(imported->object, "__dlpack_device__", NULL);
    int type = 0, id = 0;
    const bool found = device && PyArg_Parse(device, "(ii)", &type, &id) &&
                       read_device(&imported->view, type, id, name);
    Py_XDECREF(device);
    if (!found || imported->view.gpu == HOST)
        return found;
    imported->unordered = !current_stream;
    return follow_library(place, name, id, current_stream);
}

bool import_dlpack(operand *imported, const char *name, PyObject *current_stream, placement *place)
{
    if (!find_stream(imported, name, current_stream, place))
        return false;
    const int gpu = imported->view.gpu;
    PyObject *capsule =
        PyObject_CallMethod(shared.frameworks, "dlpack_capsule", "ON", imported->object,
                            gpu == HOST ? Py_NewRef(Py_None) : interchange_handle(place->stream));
    const bool ok = capsule ? consume(imported, capsule, name) : refuse_export(name);
    Py_XDECREF(capsule);
    return ok && (imported->view.gpu == gpu ||
                  fail(PyExc_ValueError, "%s is not on the device that it names", name));
}

typedef struct exported_tensor {
    union {
        dl_managed plain;
        dl_versioned versioned;
    } as;
    PyObject *owner;
    int64_t shape[MAX_RANK], strides[MAX_RANK];
} exported_tensor;

/* From any thread, and perhaps after Python has ended. */
static void delete_export(exported_tensor *gone)
{
    if (Py_IsInitialized()) {
        const PyGILState_STATE state = PyGILState_Ensure();
        Py_DECREF(gone->owner);
        PyGILState_Release(state);
    }
    free(gone);
}

static void delete_plain(dl_managed *managed)
{
    delete_export(managed->context);
}

static void delete_versioned(dl_versioned *managed)
{
    delete_export(managed->context);
}

static int device_type_of(const array_view *view)
{
    return view->gpu == HOST                      ? DL_CPU
           : view->memory == VISUM_MEMORY_MANAGED ? DL_CUDA_MANAGED
                                                  : DL_CUDA;
}

PyObject *dlpack_device(const array_view *view)
{
    return Py_BuildValue("ii", device_type_of(view), view->gpu == HOST ? 0 : view->gpu);
}

PyObject *export_dlpack(PyObject *owner, const array_view *view, bool versioned, bool is_copy)
{
    if (view->read_only && !versioned)
        return PyErr_Format(PyExc_BufferError, "a read-only image needs DLPack 1 or later");
    exported_tensor *made = malloc(sizeof *made);
    if (!made)
        return PyErr_NoMemory();
    const element_type *type = &element_types[view->type];
    for (int i = 0; i < view->rank; i++) {
        made->shape[i] = view->shape[i];
        made->strides[i] = view->strides[i] / type->size;
    }
    const dl_tensor tensor = {.data = view->data,
                              .device_type = device_type_of(view),
                              .device_id = view->gpu == HOST ? 0 : view->gpu,
                              .rank = view->rank,
                              .type_code = type->dlpack_code,
                              .type_bits = (uint8_t)(8 * type->size),
                              .type_lanes = 1,
                              .shape = made->shape,
                              .strides = made->strides};
    const uint64_t flags = (view->read_only ? DL_READ_ONLY : 0) | (is_copy ? DL_IS_COPY : 0);
    if (versioned)
        made->as.versioned = (dl_versioned){{1, 0}, made, delete_versioned, flags, tensor};
    else
        made->as.plain = (dl_managed){tensor, made, delete_plain};
    made->owner = Py_NewRef(owner);
    PyObject *capsule =
        PyCapsule_New(&made->as, versioned ? versioned_name : plain_name, delete_unless_used);
    if (!capsule)
        delete_export(made);
    return capsule;
}
