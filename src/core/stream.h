/* Streams, inside the library. */
#ifndef VISUM_CORE_STREAM_H
#define VISUM_CORE_STREAM_H

#include <visum/stream.h>

#include "core/device.h"

enum { VISUM_MAX_OVERFLOWS = 32, VISUM_STAGING_SLOTS = 4 };

/* A stack of temporary memory. What does not fit in the block gets a block of its own until the
 * call ends; the stream's own block then grows, so that the next such call allocates nothing. */
typedef struct visum_scratch_stack {
    uint8_t *block;
    size_t size;
    bool lent;           /* the block is the caller's */
    bool header_is_zero; /* see visum_scratch_zeroed() */
    size_t used, needed; /* by the present call: now, and at most */
    size_t peak;         /* by any call */
    struct {
        void *block;
        size_t offset;
    } overflows[VISUM_MAX_OVERFLOWS];
    int overflow_count;
} visum_scratch_stack;

/* Pinned memory between a GPU and pageable memory. */
typedef struct visum_staging {
    uint8_t *slots;                     /* for images, in turn */
    cu_event done[VISUM_STAGING_SLOTS]; /* the GPU has finished with the slot */
    int next_slot;
    uint8_t *mailbox; /* for small results, which kernels write there themselves */
    size_t mailbox_size;
} visum_staging;

/* The driver's event is made by the first record in its context. */
struct visum_event {
    const visum_context *context; /* NULL if there is none */
    cu_event handle;
};

/* Leaves the event as new. */
void visum_event_clear(visum_event *event);

/* Something of an operation's on a GPU, which is slow to make and so outlives a call. */
typedef struct visum_kept {
    void *object;
    void (*release)(void *object);
} visum_kept;

/* It needs the context to be current. */
static inline void visum_release_kept(visum_kept *kept)
{
    if (kept->object)
        kept->release(kept->object);
    kept->object = NULL;
}

struct visum_stream {
    visum_device device;
    cu_stream native;
    bool owns_native, counting;
    visum_event marker; /* for other streams to wait on */
    visum_allocator ordered_allocator;
    visum_scratch_stack scratch;
    visum_staging staging;
    visum_kept engine;  /* the last session with the optical flow engine */
    int64_t iterations; /* that TV-L1 has run on the CPU, for the benchmark */
    /* If set, it is told each kernel and each instruction set that runs, so that tests can see that
     * the fast path was taken. */
    void (*trace)(void *context, const char *path);
    void *trace_context;
};

static inline bool visum_stream_queues_work(const visum_stream *stream)
{
    return stream->device.context && !stream->counting;
}

/* These need the stream's context to be current, if it has one. */

visum_status visum_stream_is_capturing(const visum_stream *stream, bool *capturing);

/* Gives back the stream's own block, in stream order. */
visum_status visum_scratch_release(visum_stream *stream);

/* Waits for the copies that use the staging memory, and gives it back. */
visum_status visum_staging_release(visum_staging *staging);

#endif
