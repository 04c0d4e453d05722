/* One call on a stream, and all that an operation's drivers may ask of it.
 *
 * A call keeps its first error. After one, and on a counting stream, visum_parallel() and
 * visum_launch() do nothing, and scratch is an address that must not be touched. So a driver is
 * straight-line code with no checks, and the same code sizes its scratch in a dry run. It touches
 * memory itself only if visum_call_live(). It takes its scratch before it writes an output, so that
 * a call that is refused has written nothing. */
#ifndef VISUM_CORE_CALL_H
#define VISUM_CORE_CALL_H

#include "core/image.h"
#include "core/pool.h"
#include "core/status.h"
#include "core/stream.h"

enum { VISUM_MAX_OPERANDS = 16 };

typedef struct visum_call {
    /* For drivers. The operands are checked and interleaved; one that is absent is all zeros. A
     * mask that serves a whole batch has a batch stride of 0. Options are complete and checked. */
    visum_image in[VISUM_MAX_OPERANDS], out[VISUM_MAX_OPERANDS];
    const void *options;
    const struct visum_op_def *op;
    const visum_gpu *gpu; /* NULL on the CPU */
    int workers;          /* how many threads may serve it */

    visum_stream *stream;
    visum_status status;
    bool capture_known, capturing;
    visum_context_scope scope;
    const char *outer_name;
} visum_call;

/* Makes the stream's context current, and `name` the first word of messages. Returns
 * visum_call_live(). Whatever it returns, visum_call_end() must follow, and gives the status. */
bool visum_call_begin(visum_call *call, visum_stream *stream, const char *name);
visum_status visum_call_end(visum_call *call);

static inline bool visum_call_live(const visum_call *call)
{
    return call->status >= 0 && !call->stream->counting;
}

/* For a loop over `total` things, `step` at a time. Once it has met every alignment, a call that
 * does no work skips to the last part, since those between need no other scratch. */
static inline int64_t visum_next_part(const visum_call *call, int64_t first, int64_t step,
                                      int64_t total)
{
    const bool skips = !visum_call_live(call) && first / step >= 256;
    return visum_max(first + step, skips ? (total - 1) / step * step : 0);
}

/* Keeps the outcome of a step. Returns visum_call_live(). */
static inline bool visum_note(visum_call *call, visum_status status)
{
    call->status = visum_first_error(call->status, status);
    return visum_call_live(call);
}

bool visum_call_is_captured(visum_call *call);

/* Fails the call under capture, saying that `reason` needs a wait. Returns visum_call_live(). */
bool visum_call_may_wait(visum_call *call, const char *reason);

/* That, and then waits for the stream. */
bool visum_call_wait(visum_call *call, const char *reason);

static inline void visum_trace(const visum_call *call, const char *path)
{
    if (call->stream->trace && visum_call_live(call))
        call->stream->trace(call->stream->trace_context, path);
}

/* Scratch lies where the stream works, is uninitialised, and lasts until the call ends. */

enum { VISUM_SCRATCH_ALIGNMENT = 256, VISUM_ZEROED_BYTES = 65536 };

void *visum_scratch(visum_call *call, int64_t size);

/* Interleaved images, with rows aligned to 64 bytes if they are longer than that. */
visum_image visum_scratch_image(visum_call *call, visum_type type, int64_t width, int64_t height,
                                int64_t channels, int64_t batch);

/* Gives a visum_dense_image() its memory, with no padding. */
visum_image visum_scratch_dense(visum_call *call, visum_image shape);

/* GPU memory that is all zeros, for counters and atomic sums; for one step at a time. The last
 * kernel that uses it must leave it all zeros, which saves the next call a clearing launch. */
void *visum_scratch_zeroed(visum_call *call, int64_t size);

/* Rewinding gives back all that was taken since the mark. */
size_t visum_scratch_mark(const visum_call *call);
void visum_scratch_rewind(visum_call *call, size_t mark);

/* For visum_call_end(). */
void visum_scratch_finish(visum_call *call);

/* The CPU. */

/* The instruction set to use; simd/dispatch.h asks. */
static inline visum_cpu_level visum_call_level(const visum_call *call)
{
    if (!call->gpu)
        visum_trace(call, visum_cpu_level_name(call->stream->device.level));
    return call->stream->device.level;
}

/* How many threads will share `count` jobs, and so how many need scratch of their own. */
static inline int visum_workers(const visum_call *call, int64_t count)
{
    return (int)visum_min(call->workers, count);
}

/* A job should take some tens of microseconds or more, so that small work stays on one thread. */
static inline void visum_parallel(visum_call *call, int64_t count, visum_job job,
                                  const void *context)
{
    if (visum_call_live(call))
        visum_pool_run(visum_workers(call, count), count, job, context);
}

/* The GPU. */

/* Grids and blocks have one dimension: the others stop at 65,535. */
typedef struct visum_grid {
    int64_t blocks;
    int threads;
    int64_t shared_bytes; /* at most gpu->shared_limit, which is at least 48 KB */
} visum_grid;

/* For visum_divide(), of a value from 1 to 2^31 - 1. */
visum_divisor visum_make_divisor(int64_t value);

/* Fills in a grid of tiles that cover `columns` by `rows` in each image. Returns how many. */
int64_t visum_plan_grid(tile_grid *grid, int64_t columns, int64_t rows, visum_size tile,
                        int64_t batch);

/* `arguments` is the kernel's one struct, which is copied. */
void visum_launch(visum_call *call, const visum_module *module, const char *kernel, visum_grid grid,
                  const void *arguments);

/* The same for a kernel that was not built in. `name` is for the trace. */
void visum_launch_function(visum_call *call, cu_function function, const char *name,
                           visum_grid grid, const void *arguments);

/* Copies from the host to scratch that is aligned to a word, at once or in stream order. On a GPU
 * the bytes travel as kernels' arguments, so a graph's replay does not read them again. */
void visum_write_table(visum_call *call, void *scratch, const void *from, int64_t size);

/* Sets GPU memory to zero, in stream order. */
void visum_clear(visum_call *call, void *memory, int64_t size);

#endif
