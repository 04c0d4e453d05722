/* Streams, their scratch memory, and timers. */
#ifndef VISUM_STREAM_H
#define VISUM_STREAM_H

#include <visum/memory.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Where operations run, in order. On the CPU an operation has finished when it returns. On a GPU it
 * is queued, with no wait and, once warm, no allocation, so it can be captured in a CUDA graph.
 * A stream serves one thread at a time; separate streams are safe from separate threads. */
typedef struct visum_stream visum_stream;

/* `device` is a name from <visum/device.h>; NULL means "auto". A GPU stream lives in the device's
 * primary context and does not order with CUDA's default stream. */
VISUM_API visum_status visum_stream_create(visum_stream **stream, const char *device);

/* Queues work on the caller's CUstream or cudaStream_t, which belongs to GPU `device` and must
 * outlive the wrapper. NULL is the legacy default stream. */
VISUM_API visum_status visum_stream_wrap(visum_stream **stream, void *native, int32_t device);

/* A stream for a dry run: operations check their arguments, do no work, and record the scratch that
 * they would need on `device` with the present number of threads. Images may have no data. */
VISUM_API visum_status visum_stream_create_counting(visum_stream **stream, const char *device);

/* Work that is already queued still finishes. NULL is ignored. */
VISUM_API void visum_stream_destroy(visum_stream *stream);

/* Waits for all the work queued so far. */
VISUM_API visum_status visum_stream_synchronize(visum_stream *stream);

/* Makes later work on `stream` wait for the work queued on `other` so far. The calling thread waits
 * only if `stream` is a CPU stream. It counts as a use of both streams. */
VISUM_API visum_status visum_stream_wait(visum_stream *stream, visum_stream *other);

/* The GPU's index, or -1 for the CPU. */
VISUM_API int32_t visum_stream_gpu(const visum_stream *stream);

/* The CUstream or cudaStream_t, for kernels of your own; NULL for the CPU. */
VISUM_API void *visum_stream_native(const visum_stream *stream);

/* The native allocator for the memory that this stream works on: pageable, or its GPU's. */
VISUM_API const visum_allocator *visum_stream_allocator(const visum_stream *stream);

/* An allocator for that memory which, on a GPU, works in stream order: it takes microseconds and
 * never waits. A block is for work that is queued on the stream between its allocation and its
 * release, or is ordered with those. Both are refused under capture. The stream must outlive the
 * blocks; any thread may use the allocator at any time. */
VISUM_API const visum_allocator *visum_stream_ordered_allocator(const visum_stream *stream);

/* Nonzero while the stream's work is being captured in a CUDA graph. Any thread may ask. */
VISUM_API int32_t visum_stream_is_captured(const visum_stream *stream);

/* Operations take their temporary memory, "scratch", from the stream, which keeps up to 256 MB for
 * the next call. Under capture, scratch belongs to the graph instead. */

/* The size of a block that would have served every call so far. */
VISUM_API size_t visum_stream_scratch_peak(const visum_stream *stream);

/* Makes the stream take all scratch from `block`, which lies in the memory that the stream works
 * on. It then allocates none, and a call that needs more is refused. The block is the stream's
 * until its queued work is done and the graphs captured from it have had their last replay, and
 * those graphs must not run at the same time as each other or the stream. NULL ends the loan. */
VISUM_API visum_status visum_stream_set_scratch(visum_stream *stream, void *block, size_t size);

/* Waits for the stream, and gives back the scratch, the staging memory and the session with the
 * optical flow engine that it has kept. */
VISUM_API visum_status visum_stream_trim(visum_stream *stream);

/* A point in a stream. It serves one thread at a time, but does not count as a use of a stream, and
 * may outlive it. One that was never recorded, or was recorded on the CPU, has been reached. */
typedef struct visum_event visum_event;

VISUM_API visum_status visum_event_create(visum_event **event);

/* Moves the event to the end of the work queued on `stream` so far. */
VISUM_API visum_status visum_event_record(visum_event *event, const visum_stream *stream);

/* Sets `reached` to 1 if all the work before the event is done, and otherwise to 0. */
VISUM_API visum_status visum_event_query(const visum_event *event, int32_t *reached);

/* Makes later work on `stream` wait for the event. With NULL or a CPU stream, the caller waits. */
VISUM_API visum_status visum_event_wait(const visum_event *event, const visum_stream *stream);
VISUM_API void visum_event_destroy(visum_event *event);

/* Measures the time between two points of a stream, which must outlive the timer. */
typedef struct visum_timer visum_timer;

VISUM_API visum_status visum_timer_create(visum_timer **timer, visum_stream *stream);
VISUM_API visum_status visum_timer_start(visum_timer *timer);
VISUM_API visum_status visum_timer_stop(visum_timer *timer);

/* Waits until the stream has passed the stop. */
VISUM_API visum_status visum_timer_elapsed(visum_timer *timer, double *seconds);
VISUM_API void visum_timer_destroy(visum_timer *timer);

#ifdef __cplusplus
}
#endif

#endif
