/* The insides of the stand-in driver: a libcuda.so.1 that runs visum's kernels on the host.
 * One lock is held through every call, so nothing here is concurrent. */
#ifndef VISUM_STANDIN_STANDIN_H
#define VISUM_STANDIN_STANDIN_H

#include <stdbool.h>

#include "standin/control.h"
#include "standin/kernel.h"
#include "standin/pages.h"
#include "support/graph_api.h"

#define STANDIN_FUNCTIONS(X)                                                                       \
    VISUM_CU_FUNCTIONS(X) VISUM_CU_OPTIONAL_FUNCTIONS(X) VISUM_CU_GRAPH_FUNCTIONS(X)

/* Entry point cuInit is defined as standin_cuInit; exports.c gives it its public name. */
#define STANDIN_DECLARE(name, suffix, parameters) cu_result standin_##name parameters;
STANDIN_FUNCTIONS(STANDIN_DECLARE)

enum {
    VCUDA_ERROR_INVALID_VALUE = 1,
    VCUDA_ERROR_INVALID_DEVICE = 101,
    VCUDA_ERROR_INVALID_CONTEXT = 201,
    VCUDA_ERROR_INVALID_PTX = 218,
    VCUDA_ERROR_INVALID_HANDLE = 400,
    VCUDA_ERROR_ILLEGAL_STATE = 401,
    VCUDA_ERROR_NOT_FOUND = 500,
    VCUDA_ERROR_ILLEGAL_ADDRESS = 700,
    VCUDA_ERROR_LAUNCH_FAILED = 719,
    VCUDA_ERROR_NOT_SUPPORTED = 801,
    VCUDA_ERROR_STREAM_CAPTURE_INVALIDATED = 901,
    VCUDA_ERROR_STREAM_CAPTURE_ISOLATION = 905,
    VCUDA_ERROR_CAPTURED_EVENT = 907,
    VCUDA_ERROR_UNKNOWN = 999
};

enum {
    STANDIN_MAX_THREADS = 1024,
    STANDIN_PLAIN_SHARED_LIMIT = 48 << 10,
    STANDIN_BLOCK_ALIGNMENT = 512,
    STANDIN_PITCH_ALIGNMENT = 32
};

extern __attribute__((visibility("default"))) standin_control visum_standin;

/* A piece of queued work: a function, and a copy of its argument. */
typedef struct work {
    struct work *next;
    uint64_t ticket;
    void (*run)(const void *argument);
    _Alignas(16) uint8_t argument[];
} work;

typedef struct work_list {
    work *first, *last;
} work_list;

struct CUstream_st {
    cu_context context;
    uint64_t id;
    work_list queue;
    cu_graph capture;
    cu_stream next;
};

struct CUgraph_st {
    cu_stream origin; /* until the capture ends */
    bool spoilt;
    int references;
    work_list nodes;
};

/* A GPU and its primary context, the only one that it has. */
struct CUctx_st {
    int capability, multiprocessors, shared_limit, has_pools;
    size_t memory_size;
    int references;
    cu_stream default_stream;
    cu_module modules;
    cu_pool pools;
};

/* Calls. */

typedef enum standin_need { NEEDS_NOTHING, NEEDS_INIT, NEEDS_CONTEXT } standin_need;

cu_result standin_enter(const char *function, standin_need need);
void standin_leave(const cu_result *entered);

/* Opens an entry point: holds the lock until it returns, and returns any fault that is due. */
#define STANDIN_CALL(need)                                                                         \
    __attribute__((cleanup(standin_leave))) const cu_result entered =                              \
        standin_enter(__func__, need);                                                             \
    if (entered)                                                                                   \
    return entered

#define STANDIN_TRY(expression)                                                                    \
    do {                                                                                           \
        const cu_result tried = (expression);                                                      \
        if (tried)                                                                                 \
            return tried;                                                                          \
    } while (0)

/* The number in the environment variable VISUM_STANDIN_`name`. */
int64_t standin_setting(const char *name, int64_t otherwise);

/* Zeroed, and never NULL. */
void *standin_new(size_t size);

cu_context standin_current_context(void);

/* NULL if there is no such GPU. */
cu_context standin_gpu(cu_device device);

/* Streams. Work runs only when something waits for it, so a missing wait shows. */

/* Turns the default handles into a stream, and refuses one that is gone or whose capture is spoilt.
 */
cu_result standin_find_stream(cu_stream *stream);
void standin_enqueue(cu_stream stream, void (*run)(const void *), const void *argument,
                     size_t size);

/* Runs the work, up to a ticket, of the stream with that id, if it still exists. */
void standin_run_until(uint64_t stream_id, uint64_t ticket);
void standin_run_everything(void);
extern cu_stream standin_streams;

/* Graphs. */

/* For a call that may wait for the device, which spoils captures unless the thread is relaxed. */
cu_result standin_check_unsafe_call(void);
cu_result standin_spoil(cu_graph graph, cu_result result);

/* Memory. */

/* The host can reach device memory only while queued work runs. */
void standin_expose_device_memory(bool exposed);
void standin_free_blocks_of(cu_graph graph);

/* Whether the bytes lie in one block from the driver. */
bool standin_owns(cu_pointer start, size_t size);

#endif
