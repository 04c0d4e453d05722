/* Keeping others' arrays alive while a GPU may still use them.
 *
 * Calls that follow one another on a stream share a batch, and so an event and its query. Batches
 * are let go by later calls, by waits, and by a thread that lives only while any is left. */
#include "module.h"

enum { BATCH_OBJECTS = HELD_AT_ONCE, BATCH_BYTES = 64 << 20 };

/* The host may run thousands of calls ahead of a GPU, whose inputs their owners could otherwise
 * have reused. Past this much, in more than the newest batches, a call waits for the oldest. */
enum { HELD_BYTES_LIMIT = 1 << 30, NEVER_AWAITED_BATCHES = 2 };

typedef struct batch {
    visum_event *event;
    int gpu;
    void *handle; /* of its stream */
    PyObject *objects[BATCH_OBJECTS];
    int count;
    int64_t bytes;
    struct batch *next;
} batch;

static struct {
    batch *oldest, *newest, *spare;
    int64_t batches, bytes;
    bool has_thread;
} held;

/* An error means that the GPU is lost, and with it the work. */
static bool is_finished(const batch *queued)
{
    int32_t reached = 1;
    return visum_event_query(queued->event, &reached) < 0 || reached;
}

static batch *detach(batch *previous)
{
    batch **link = previous ? &previous->next : &held.oldest;
    batch *gone = *link;
    *link = gone->next;
    if (held.newest == gone)
        held.newest = previous;
    held.batches--;
    held.bytes -= gone->bytes;
    return gone;
}

/* Dropping an object may run any code, this file's too, so the batch must be in no list. */
static void release(batch *gone)
{
    while (gone->count)
        Py_DECREF(gone->objects[--gone->count]);
    gone->bytes = 0;
    gone->next = held.spare;
    held.spare = gone;
}

bool release_finished(void)
{
    batch *finished = NULL;
    for (batch *previous = NULL, *each = held.oldest, *next; each; each = next) {
        next = each->next;
        if (is_finished(each)) {
            detach(previous)->next = finished;
            finished = each;
        } else {
            previous = each;
        }
    }
    for (batch *next; finished; finished = next) {
        next = finished->next;
        release(finished);
    }
    return held.oldest;
}

PyObject *module_release_finished(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused))
{
    held.has_thread = release_finished();
    return PyBool_FromLong(held.has_thread);
}

static void release_oldest(void)
{
    while (held.batches > 1 && is_finished(held.oldest))
        release(detach(NULL));
    while (held.bytes > HELD_BYTES_LIMIT && held.batches > NEVER_AWAITED_BATCHES) {
        batch *oldest = detach(NULL);
        PyThreadState *thread = PyEval_SaveThread();
        visum_event_wait(oldest->event, NULL);
        PyEval_RestoreThread(thread);
        release(oldest);
    }
}

static batch *open_batch(int gpu, void *handle)
{
    batch *opened = held.spare ? held.spare : PyMem_Calloc(1, sizeof *opened);
    if (!opened)
        return (batch *)PyErr_NoMemory();
    if (!opened->event && !succeeded(visum_event_create(&opened->event))) {
        PyMem_Free(opened);
        return NULL;
    }
    held.spare = opened->next;
    opened->gpu = gpu;
    opened->handle = handle;
    opened->next = NULL;
    *(held.newest ? &held.newest->next : &held.oldest) = opened;
    held.batches++;
    return held.newest = opened;
}

/* Python starts no thread once it is shutting down, and then none is needed. */
static void start_thread(void)
{
    held.has_thread = true;
    PyObject *result = PyObject_CallMethod(shared.frameworks, "release_in_background", NULL);
    if (!result) {
        PyErr_Clear();
        held.has_thread = false;
    }
    Py_XDECREF(result);
}

bool hold_until_done(stream_object *stream, PyObject *const *objects, int count, int64_t bytes)
{
    /* As with any graph, its owner keeps its arrays alive. The default stream is never captured. */
    void *handle = visum_stream_native(stream->stream);
    if (!count || (handle && visum_stream_is_captured(stream->stream)))
        return true;
    batch *last = held.newest;
    /* Handle 2 is another stream in each thread. */
    const bool joins = last && last->gpu == stream->gpu && last->handle == handle &&
                       (uintptr_t)handle != 2 && last->count + count <= BATCH_OBJECTS &&
                       last->bytes < BATCH_BYTES;
    if (!joins && !(last = open_batch(stream->gpu, handle)))
        return false;
    for (int i = 0; i < count; i++)
        last->objects[last->count++] = Py_NewRef(objects[i]);
    last->bytes += bytes;
    held.bytes += bytes;
    if (!succeeded(visum_event_record(last->event, stream->stream)))
        return false;
    if (!joins)
        release_oldest();
    if (!held.has_thread)
        start_thread();
    return true;
}
