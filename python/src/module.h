/* The insides of the Python module, which is C on the limited API.
 *
 * Unless it says otherwise, a function here needs the GIL, and fails by returning false or NULL
 * with an exception set. The GIL also guards all of the module's own state. */
#ifndef VISUM_PYTHON_MODULE_H
#define VISUM_PYTHON_MODULE_H

#include <Python.h>

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <visum/visum.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* ISO C has no conversion between these pointers, which Python's tables need. */
#define SLOT(function) (__extension__(void *)(function))
#define METHOD(function) ((PyCFunction)(void (*)(void))(function))

enum { HOST = -1 }; /* in place of a GPU's index */

/* module.c */

extern struct shared_objects {
    PyObject *device_error;
    PyObject *frameworks; /* the module visum._frameworks */
    PyObject *ndarray, *numpy_scalar, *numpy_empty, *empty_tuple;
    int knows_ndarray_layout;
} shared;

/* Raises the library's message if `status` is an error. */
bool succeeded(visum_status status);

/* PyErr_Format(), as false. */
bool fail(PyObject *exception, const char *format, ...);

/* The name of an object's type, for a message's %s. It lasts until the next call. */
const char *type_name_of(PyObject *object);

/* "cpu" or "cuda:N". */
PyObject *device_name(int gpu);

PyObject *tuple_of(const int64_t *values, int count);

static inline PyObject *unless_none(PyObject *object)
{
    return object == Py_None ? NULL : object;
}

/* types.c */

enum { TYPE_COUNT = VISUM_S64 + 1, TYPE_BOOL = TYPE_COUNT };

/* An element type in each of the words that others have for it. */
typedef struct element_type {
    const char *name;   /* NumPy's and PyTorch's */
    char kind;          /* NumPy's: u, i, f or b; 0 for bfloat16, which it lacks */
    const char *format; /* of the buffer protocol */
    uint8_t dlpack_code;
    int size;
    PyObject *dtype; /* NumPy's, or else the name */
} element_type;

extern element_type element_types[TYPE_COUNT + 1];

bool load_dtypes(PyObject *numpy);

/* Each gives an index of that table, or -1 with no exception. */
int type_of_kind(char kind, int64_t size);
int type_of_format(const char *format, int64_t size);

/* From one of the library's names, such as "f32", or a dtype of NumPy or PyTorch. */
bool read_dtype(int *type, PyObject *dtype);

/* stream.c */

enum { SPARE_BLOCKS = 8 };

typedef struct spare_block {
    void *block;
    int64_t size;
} spare_block;

/* Of images that are gone, the newest last. */
typedef struct spare_list {
    spare_block at[SPARE_BLOCKS];
    int count;
} spare_list;

/* A visum.Stream. */
typedef struct stream_object {
    PyObject ob_base;
    visum_stream *stream;
    int gpu;
    PyObject *name;  /* the device as it was asked for; NULL if the stream is another's */
    PyObject *owner; /* what keeps another's stream alive, if anything */
    pthread_mutex_t lock;
    unsigned forks; /* as counted when the lock was made */
    spare_list spares;
} stream_object;

extern PyTypeObject *stream_type;

bool add_stream_type(PyObject *module);

/* These give new references. */

/* Where visum.Image's work goes unless it is told otherwise. */
stream_object *default_stream(int gpu);

/* A stream for one call that ends with its work done. `name` is a device; NULL is the CPU. */
stream_object *take_idle_stream(PyObject *name);
void return_idle_stream(stream_object *stream);

/* The GPU that a name stands for, or HOST. */
bool find_device(int *gpu, PyObject *name);

/* Another's stream. Only one that `lasts`, by itself or through `owner`, is kept for later calls.
 */
stream_object *foreign_stream(int gpu, void *handle, PyObject *owner, bool lasts);

/* A stream= argument; `gpu` is where one of another library lies. */
stream_object *stream_from_object(PyObject *object, int gpu);

/* A device= argument as a str. */
PyObject *device_from_object(PyObject *object);

/* The handle as DLPack and the CUDA array interface give it, where 1 stands for 0. */
PyObject *interchange_handle(const stream_object *stream);

/* Makes later work on one GPU stream wait for the work queued on another so far. */
bool order_after(stream_object *later, stream_object *earlier);

/* Releases the GIL and takes the streams, of which `second` may be NULL or `first`; and back. */
PyThreadState *enter_streams(stream_object *first, stream_object *second);
void leave_streams(stream_object *first, stream_object *second, PyThreadState *thread);

/* A bit for each GPU that a stream has been made for. */
uint64_t gpus_in_use(void);

/* blocks.c */

/* Memory for an image, in the order of a GPU stream; NULL stands for the host. */
void *take_block(stream_object *stream, int64_t size);
void return_block(stream_object *stream, void *block, int64_t size);
void release_spare_blocks(stream_object *stream);

/* hold.c */

enum { HELD_AT_ONCE = 32 };

/* Keeps at most that many objects alive until the work queued on the stream so far is done. */
bool hold_until_done(stream_object *stream, PyObject *const *objects, int count, int64_t bytes);

/* Lets go of those whose work is done. Returns whether any is left, and never fails. */
bool release_finished(void);
PyObject *module_release_finished(PyObject *module, PyObject *unused);

/* array.c */

enum { MAX_RANK = 4 };

/* Strides are in bytes. */
typedef struct array_view {
    uint8_t *data;
    int type; /* an index of element_types */
    bool read_only;
    visum_memory memory;
    int gpu;
    int rank;
    int64_t shape[MAX_RANK], strides[MAX_RANK];
} array_view;

/* Returns the size in bytes. */
int64_t make_dense(array_view *view);
int64_t element_count(const array_view *view);

/* The GPU stream of a call, which its first array on a GPU decides unless the caller did. */
typedef struct placement {
    PyObject *requested;   /* a stream= argument that is not a CPU stream; borrowed */
    stream_object *stream; /* owned */
    const void *asked;     /* the hook or table whose stream it follows already */
} placement;

/* Notes an array on a GPU, whose contents are ready on `ready` if that is known. */
bool follow_array(placement *place, const char *name, int gpu, stream_object *ready);

/* Whether the work already follows the current stream of the library that `source` speaks for. */
static inline bool follows_already(placement *place, const void *source, int gpu)
{
    const bool follows = place->asked == source && place->stream && place->stream->gpu == gpu;
    place->asked = source;
    return follows;
}

/* Notes an array on a GPU, of a library whose hook gives its current stream; or of none, if NULL.
 */
bool follow_library(placement *place, const char *name, int gpu, PyObject *current_stream);

typedef enum array_kind {
    ARRAY_IMAGE,
    ARRAY_NUMPY,    /* or something that NumPy reads */
    ARRAY_SCALAR,   /* no array: the doubles of a number or of a list of them */
    ARRAY_FRAMEWORK /* anything else; visum._frameworks makes its results */
} array_kind;

/* An argument, imported. */
typedef struct operand {
    array_view view;
    array_kind kind;
    PyObject *object;    /* owned */
    PyObject *keeper;    /* owned; while it lives, so does the memory */
    PyObject *framework; /* owned */
    bool unordered;      /* its library has no stream that we know of */
} operand;

/* `imported` starts as zeros, and must be cleared even after a failure. */
bool import_array(operand *imported, PyObject *object, const char *name, bool is_output,
                  placement *place);
void clear_operand(operand *imported);

/* Fills in the shape, with `strides` in units of `unit` bytes, or NULL if the array is dense. */
bool set_shape(array_view *view, const char *name, int64_t rank, const int64_t *shape,
               const int64_t *strides, int64_t unit);

/* Reads a sequence of at most MAX_RANK integers. */
bool read_sizes(PyObject *sequence, const char *name, int64_t *values, int *count);

/* numpy.c */

bool import_numpy(operand *imported, const char *name, bool is_output);

/* cuda_interface.c */

bool import_cuda_interface(operand *imported, PyObject *interface, const char *name,
                           PyObject *current_stream, placement *place);
PyObject *export_cuda_interface(const array_view *view, const stream_object *ready);

/* dlpack.c */

typedef struct dl_exchange dl_exchange;

/* NULL, with no exception, unless the capsule holds a table that we can use. */
const dl_exchange *find_exchange(PyObject *capsule);
bool import_by_exchange(operand *imported, const dl_exchange *exchange, const char *name,
                        placement *place);
bool import_dlpack(operand *imported, const char *name, PyObject *current_stream, placement *place);

/* A capsule over the view, which keeps `owner` alive. */
PyObject *export_dlpack(PyObject *owner, const array_view *view, bool versioned, bool is_copy);
PyObject *dlpack_device(const array_view *view);

/* layout.c */

/* The letters n, h, w and c, one for each dimension of an array. */
typedef struct axes {
    char letters[MAX_RANK + 1];
} axes;

/* `layout` is the argument, or NULL. */
bool find_axes(axes *found, const array_view *view, const char *name, PyObject *layout);
axes find_mask_axes(const array_view *mask, axes image_axes, const visum_image *image);
axes find_table_axes(const array_view *table);
axes find_plane_axes(const array_view *plane);
axes find_flow_axes(const array_view *flow, axes frame_axes);
axes find_list_axes(const array_view *list, visum_operand_kind kind);
axes find_result_axes(const visum_operand *output, axes input_axes, const visum_image *result);

void set_image(visum_image *image, const array_view *view, axes order);

/* Sets only the type and the shape. */
void describe_result(array_view *view, const visum_image *result, axes order);

/* Gives `view` the shape of `model` if they differ only in dimensions of size 1. */
bool conform(array_view *view, const array_view *model, const char *name);

/* image.c */

/* A visum.Image. */
typedef struct image_object {
    PyObject ob_base;
    array_view view;
    struct image_object *root; /* owned, in a slice; the rest is for roots alone */
    PyObject *keeper;          /* of another's memory */
    void *block;               /* or our own, which is released in the order of `home` */
    stream_object *home;
    stream_object *ready; /* where it was last written; NULL on the host */
    bool exported;        /* others may have queued work on it, on streams that we do not know */
} image_object;

extern PyTypeObject *image_type;

static inline image_object *root_of(image_object *image)
{
    return image->root ? image->root : image;
}

/* Uninitialised and dense, with the type and shape of `model`. No stream means the host. */
image_object *new_image(const array_view *model, stream_object *stream);

/* Over an imported array, which is ready on `stream`. */
image_object *wrap_operand(const operand *imported, stream_object *stream);
image_object *slice_image(image_object *image, const array_view *part);
void free_image(PyObject *object);

/* A dense copy on the host, or on the GPU of `stream`, which must not be another than the image's.
 */
image_object *copy_image(image_object *image, stream_object *stream);

/* Whether work on `stream` needs hold_until_done() for this operand's memory. */
bool needs_holding(const operand *used, const stream_object *stream);

/* image_type.c */

bool add_image_type(PyObject *module);

/* options.c */

/* An operation's options struct, with the memory of its lists. */
typedef struct option_values {
    union {
        double aligned;
        uint8_t bytes[256];
    } data;
    PyObject *lists;
} option_values;

/* A number or a sequence of them, as a bytearray of doubles. */
PyObject *read_numbers(PyObject *value, const char *name);

/* None keeps the default. */
bool set_option(option_values *values, const visum_option *option, PyObject *value);

/* call.c */

enum { MAX_OPERANDS = 16 };

/* The arguments of one call, borrowed; NULL where they are absent. */
typedef struct arguments {
    const char *const *input_names;
    PyObject *inputs[MAX_OPERANDS];
    PyObject *out, *device, *stream, *layout;
    option_values *options;
} arguments;

/* Gives the one result, or a tuple of them. */
PyObject *run_operation(const visum_op *op, const arguments *given);

/* For preprocess. `objects` are `length` images, and then as many chroma planes or NULLs. */
PyObject *run_on_lists(const visum_op *op, const arguments *given, PyObject *const *objects,
                       int length);

/* function.c */

PyObject *module_operation(PyObject *module, PyObject *name);
PyObject *module_operations(PyObject *module, PyObject *unused);
PyObject *module_expression(PyObject *module, PyObject *args);
PyObject *module_cascade(PyObject *module, PyObject *args);
PyObject *module_video(PyObject *module, PyObject *unused);
PyObject *module_bind(PyObject *module, PyObject *args);
PyObject *module_reach(PyObject *module, PyObject *args);

#endif
