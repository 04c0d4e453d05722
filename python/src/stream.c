/* visum.Stream, and the streams that calls use when they are given none. */
#include "module.h"

/* Each stream that is kept may keep scratch too. */
enum { MAX_GPUS = 64, KEPT_FOREIGN_STREAMS = 16, KEPT_IDLE_STREAMS = 16 };
enum { LEGACY_HANDLE = 1, PER_THREAD_HANDLE = 2 };

PyTypeObject *stream_type;

static stream_object *defaults[MAX_GPUS], *foreign[KEPT_FOREIGN_STREAMS];
static struct {
    stream_object *streams[KEPT_IDLE_STREAMS];
    int count;
} idle;
static PyObject *cpu_name;
static visum_event *ordering_event;
static uint64_t used_gpus;
static unsigned forks;

static void count_fork(void)
{
    forks++;
    used_gpus = 0;
}

uint64_t gpus_in_use(void)
{
    return used_gpus;
}

/* Takes over `stream`. */
static stream_object *adopt(visum_stream *stream, PyObject *name, PyObject *owner)
{
    const int gpu = visum_stream_gpu(stream);
    stream_object *self =
        gpu < MAX_GPUS
            ? (stream_object *)PyType_GenericAlloc(stream_type, 0)
            : (stream_object *)PyErr_Format(
                  shared.device_error, "the last GPU that Python can use is cuda:%d", MAX_GPUS - 1);
    if (!self) {
        visum_stream_destroy(stream);
        return NULL;
    }
    self->stream = stream;
    self->gpu = gpu;
    self->name = Py_XNewRef(name);
    self->owner = Py_XNewRef(owner);
    self->forks = forks;
    pthread_mutex_init(&self->lock, NULL);
    used_gpus |= gpu == HOST ? 0 : (uint64_t)1 << gpu;
    return self;
}

static stream_object *create(PyObject *name)
{
    const char *text = NULL;
    if (!name || !PyArg_Parse(name, "s", &text))
        return NULL;
    visum_stream *stream = NULL;
    /* The first use of a GPU takes some tenths of a second. */
    PyThreadState *thread = PyEval_SaveThread();
    const visum_status status = visum_stream_create(&stream, text);
    PyEval_RestoreThread(thread);
    return succeeded(status) ? adopt(stream, name, NULL) : NULL;
}

static void free_stream(PyObject *object)
{
    stream_object *self = (stream_object *)object;
    release_spare_blocks(self);
    visum_stream_destroy(self->stream);
    Py_XDECREF(self->name);
    Py_XDECREF(self->owner);
    PyObject_Free(self);
    Py_DECREF(stream_type);
}

stream_object *default_stream(int gpu)
{
    if (gpu >= 0 && gpu < MAX_GPUS && defaults[gpu])
        return (stream_object *)Py_NewRef((PyObject *)defaults[gpu]);
    PyObject *name = PyUnicode_FromFormat("cuda:%d", gpu);
    stream_object *made = create(name);
    Py_XDECREF(name);
    if (made && !defaults[gpu])
        defaults[gpu] = (stream_object *)Py_NewRef((PyObject *)made);
    return made;
}

stream_object *take_idle_stream(PyObject *name)
{
    name = name ? name : cpu_name;
    for (int i = idle.count - 1; i >= 0; i--) {
        stream_object *stream = idle.streams[i];
        /* After a fork, "auto" must choose again. */
        if ((stream->name == name || PyUnicode_Compare(stream->name, name) == 0) &&
            (stream->gpu == HOST || stream->forks == forks)) {
            idle.streams[i] = idle.streams[--idle.count];
            return stream;
        }
    }
    return create(name);
}

void return_idle_stream(stream_object *stream)
{
    if (idle.count == KEPT_IDLE_STREAMS) {
        Py_DECREF(idle.streams[0]);
        memmove(idle.streams, idle.streams + 1, --idle.count * sizeof(stream_object *));
    }
    idle.streams[idle.count++] = stream;
}

bool find_device(int *gpu, PyObject *name)
{
    stream_object *stream = name ? take_idle_stream(name) : NULL;
    if (stream) {
        *gpu = stream->gpu;
        return_idle_stream(stream);
    }
    return stream;
}

/* None is ever given up, since its owner may have destroyed it by then. */
stream_object *foreign_stream(int gpu, void *handle, PyObject *owner, bool lasts)
{
    handle = (uintptr_t)handle == LEGACY_HANDLE ? NULL : handle;
    int slot = 0;
    for (; slot < KEPT_FOREIGN_STREAMS && foreign[slot]; slot++)
        if (foreign[slot]->gpu == gpu && visum_stream_native(foreign[slot]->stream) == handle)
            return (stream_object *)Py_NewRef((PyObject *)foreign[slot]);
    visum_stream *stream = NULL;
    if (!succeeded(visum_stream_wrap(&stream, handle, gpu)))
        return NULL;
    stream_object *made = adopt(stream, NULL, owner);
    if (made && slot < KEPT_FOREIGN_STREAMS && (lasts || !handle) &&
        (uintptr_t)handle != PER_THREAD_HANDLE)
        foreign[slot] = (stream_object *)Py_NewRef((PyObject *)made);
    return made;
}

stream_object *stream_from_object(PyObject *object, int gpu)
{
    if (Py_IS_TYPE(object, stream_type))
        return (stream_object *)Py_NewRef(object);
    const bool is_number = PyLong_CheckExact(object);
    PyObject *number = is_number
                           ? Py_NewRef(object)
                           : PyObject_CallMethod(shared.frameworks, "stream_handle", "(O)", object);
    void *handle = number ? PyLong_AsVoidPtr(number) : NULL;
    Py_XDECREF(number);
    if (PyErr_Occurred())
        return NULL;
    /* No stream lies in the first page of memory, and the driver would crash on such a handle. */
    if ((intptr_t)handle < 0 || ((uintptr_t)handle > PER_THREAD_HANDLE && (uintptr_t)handle < 4096))
        return (stream_object *)PyErr_Format(PyExc_ValueError, "%R is not the handle of a stream",
                                             object);
    return foreign_stream(gpu, handle, is_number ? NULL : object, !is_number);
}

PyObject *device_from_object(PyObject *object)
{
    if (PyUnicode_CheckExact(object))
        return Py_NewRef(object);
    return PyObject_CallMethod(shared.frameworks, "device_name", "(O)", object);
}

PyObject *interchange_handle(const stream_object *stream)
{
    void *handle = visum_stream_native(stream->stream);
    return handle ? PyLong_FromVoidPtr(handle) : PyLong_FromLong(LEGACY_HANDLE);
}

bool order_after(stream_object *later, stream_object *earlier)
{
    if (later->gpu == earlier->gpu &&
        visum_stream_native(later->stream) == visum_stream_native(earlier->stream))
        return true;
    /* A graph cannot wait for work outside it; that must be done before a replay. */
    if (visum_stream_is_captured(later->stream) && !visum_stream_is_captured(earlier->stream))
        return true;
    return succeeded(visum_event_record(ordering_event, earlier->stream)) &&
           succeeded(visum_event_wait(ordering_event, later->stream));
}

/* A thread that held the lock at a fork is not there to release it. */
static void renew_lock(stream_object *stream)
{
    if (stream->forks != forks)
        pthread_mutex_init(&stream->lock, NULL);
    stream->forks = forks;
}

PyThreadState *enter_streams(stream_object *first, stream_object *second)
{
    const bool both = second && second != first;
    renew_lock(first);
    if (both)
        renew_lock(second);
    PyThreadState *thread = PyEval_SaveThread();
    pthread_mutex_lock(&first->lock);
    if (both)
        pthread_mutex_lock(&second->lock);
    return thread;
}

void leave_streams(stream_object *first, stream_object *second, PyThreadState *thread)
{
    if (second && second != first)
        pthread_mutex_unlock(&second->lock);
    pthread_mutex_unlock(&first->lock);
    PyEval_RestoreThread(thread);
}

static PyObject *stream_new(PyTypeObject *Py_UNUSED(type), PyObject *args, PyObject *keywords)
{
    static char *names[] = {"device", NULL};
    PyObject *device = NULL;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "|O:Stream", names, &device))
        return NULL;
    PyObject *name = device ? device_from_object(device) : PyUnicode_FromString("auto");
    stream_object *made = create(name);
    Py_XDECREF(name);
    return (PyObject *)made;
}

static PyObject *wait_with(PyObject *object, visum_status (*waiting_call)(visum_stream *))
{
    stream_object *self = (stream_object *)object;
    PyThreadState *thread = enter_streams(self, NULL);
    const visum_status status = waiting_call(self->stream);
    leave_streams(self, NULL, thread);
    if (!succeeded(status))
        return NULL;
    release_finished();
    Py_RETURN_NONE;
}

static PyObject *stream_synchronize(PyObject *self, PyObject *Py_UNUSED(unused))
{
    return wait_with(self, visum_stream_synchronize);
}

static PyObject *stream_trim(PyObject *self, PyObject *Py_UNUSED(unused))
{
    release_spare_blocks((stream_object *)self);
    return wait_with(self, visum_stream_trim);
}

static PyObject *stream_wait(PyObject *object, PyObject *argument)
{
    stream_object *self = (stream_object *)object;
    stream_object *other = stream_from_object(argument, self->gpu == HOST ? 0 : self->gpu);
    if (!other)
        return NULL;
    PyObject *result = self->gpu == HOST          ? stream_synchronize((PyObject *)other, NULL)
                       : order_after(self, other) ? Py_NewRef(Py_None)
                                                  : NULL;
    Py_DECREF(other);
    return result;
}

static PyObject *get_device(PyObject *self, void *Py_UNUSED(closure))
{
    return device_name(((stream_object *)self)->gpu);
}

static PyObject *get_handle(PyObject *self, void *Py_UNUSED(closure))
{
    return PyLong_FromVoidPtr(visum_stream_native(((stream_object *)self)->stream));
}

static PyObject *stream_protocol(PyObject *self, PyObject *Py_UNUSED(unused))
{
    if (((stream_object *)self)->gpu == HOST)
        return PyErr_Format(PyExc_TypeError, "a CPU stream is not a CUDA stream");
    return Py_BuildValue("iN", 0, get_handle(self, NULL));
}

static PyObject *stream_reduce(PyObject *object, PyObject *Py_UNUSED(unused))
{
    const stream_object *self = (stream_object *)object;
    return Py_BuildValue("O(N)", stream_type,
                         self->name ? Py_NewRef(self->name) : device_name(self->gpu));
}

static PyObject *stream_repr(PyObject *object)
{
    const int gpu = ((stream_object *)object)->gpu;
    return gpu == HOST ? PyUnicode_FromString("visum.Stream('cpu')")
                       : PyUnicode_FromFormat("visum.Stream('cuda:%d')", gpu);
}

static PyMethodDef methods[] = {
    {"synchronize", stream_synchronize, METH_NOARGS,
     "synchronize($self, /)\n--\n\nWaits for all the work queued so far."},
    {"wait", stream_wait, METH_O,
     "wait($self, other, /)\n--\n\nMakes later work wait for the work queued on `other` so far."},
    {"trim", stream_trim, METH_NOARGS,
     "trim($self, /)\n--\n\nWaits, and gives back the memory that was kept for later calls."},
    {"__cuda_stream__", stream_protocol, METH_NOARGS, NULL},
    {"__reduce__", stream_reduce, METH_NOARGS, NULL},
    {NULL},
};

static PyGetSetDef properties[] = {
    {"device", get_device, NULL, "'cpu' or 'cuda:N'."},
    {"handle", get_handle, NULL, "The cudaStream_t as an integer; 0 on the CPU."},
    {NULL},
};

bool add_stream_type(PyObject *module)
{
    PyType_Slot slots[] = {
        {Py_tp_doc,
         "Stream(device='auto')\n--\n\nWhere operations run, in order: pass it as stream=."},
        {Py_tp_new, SLOT(stream_new)},
        {Py_tp_dealloc, SLOT(free_stream)},
        {Py_tp_repr, SLOT(stream_repr)},
        {Py_tp_methods, methods},
        {Py_tp_getset, properties},
        {0},
    };
    PyType_Spec spec = {"visum.Stream", sizeof(stream_object), 0,
                        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE, slots};
    pthread_atfork(NULL, NULL, count_fork);
    cpu_name = PyUnicode_InternFromString("cpu");
    stream_type = cpu_name ? (PyTypeObject *)PyType_FromSpec(&spec) : NULL;
    return stream_type && succeeded(visum_event_create(&ordering_event)) &&
           PyModule_AddType(module, stream_type) == 0;
}
