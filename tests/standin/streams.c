/* Streams and events. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "standin/standin.h"

/* A real queue is finite too. This bounds the memory that waits to be freed. */
enum { QUEUE_LIMIT = 1024 };

/* A place in a stream's queue. */
typedef struct queue_point {
    uint64_t stream_id, ticket;
} queue_point;

struct CUevent_st {
    cu_context context;
    bool timed;
    queue_point recorded; /* zeros if it never was */
    cu_graph capture;     /* if it was recorded under capture */
    double milliseconds;  /* 0 until the stream has passed it */
};

cu_stream standin_streams;
static uint64_t last_ticket;

static cu_stream add_stream(void)
{
    cu_stream stream = standin_new(sizeof *stream);
    *stream = (struct CUstream_st){
        .context = standin_current_context(), .id = ++last_ticket, .next = standin_streams};
    return standin_streams = stream;
}

static cu_result resolve_stream(cu_stream *stream)
{
    if ((uintptr_t)*stream <= 2) {
        cu_context context = standin_current_context();
        if (!context)
            return VCUDA_ERROR_INVALID_CONTEXT;
        if (!context->default_stream)
            context->default_stream = add_stream();
        *stream = context->default_stream;
    }
    for (cu_stream known = standin_streams; known; known = known->next)
        if (known == *stream)
            return VCUDA_SUCCESS;
    standin_fault("%p is not a stream, or has been destroyed", (void *)*stream);
}

cu_result standin_find_stream(cu_stream *stream)
{
    STANDIN_TRY(resolve_stream(stream));
    const bool spoilt = (*stream)->capture && (*stream)->capture->spoilt;
    return spoilt ? VCUDA_ERROR_STREAM_CAPTURE_INVALIDATED : VCUDA_SUCCESS;
}

void standin_run_until(uint64_t stream_id, uint64_t ticket)
{
    cu_stream stream = standin_streams;
    while (stream && stream->id != stream_id)
        stream = stream->next;
    while (stream && stream->queue.first && stream->queue.first->ticket <= ticket) {
        work *next = stream->queue.first;
        stream->queue.first = next->next;
        visum_standin.queued--;
        standin_expose_device_memory(true);
        next->run(next->argument);
        free(next);
    }
}

void standin_run_everything(void)
{
    for (cu_stream stream = standin_streams; stream; stream = stream->next)
        standin_run_until(stream->id, UINT64_MAX);
}

void standin_enqueue(cu_stream stream, void (*run)(const void *), const void *argument, size_t size)
{
    if (visum_standin.queued >= QUEUE_LIMIT)
        standin_run_everything();
    work *added = standin_new(sizeof *added + size);
    added->ticket = ++last_ticket;
    added->run = run;
    memcpy(added->argument, argument, size);
    work_list *list = stream->capture ? &stream->capture->nodes : &stream->queue;
    *(list->first ? &list->last->next : &list->first) = added;
    list->last = added;
    visum_standin.queued += !stream->capture;
}

cu_result standin_cuStreamCreate(cu_stream *stream, unsigned flags)
{
    STANDIN_CALL(NEEDS_CONTEXT);
    if (flags != VCU_STREAM_NON_BLOCKING)
        standin_fault("streams that order with the default stream are not modelled");
    *stream = add_stream();
    visum_standin.live.streams++;
    return VCUDA_SUCCESS;
}

cu_result standin_cuStreamDestroy(cu_stream stream)
{
    STANDIN_CALL(NEEDS_CONTEXT);
    if ((uintptr_t)stream <= 2)
        return VCUDA_ERROR_INVALID_HANDLE;
    STANDIN_TRY(resolve_stream(&stream));
    standin_run_until(stream->id, UINT64_MAX);
    cu_stream *link = &standin_streams;
    while (*link != stream)
        link = &(*link)->next;
    *link = stream->next;
    free(stream);
    visum_standin.live.streams--;
    return VCUDA_SUCCESS;
}

cu_result standin_cuStreamGetCtx(cu_stream stream, cu_context *context)
{
    STANDIN_CALL(NEEDS_INIT);
    STANDIN_TRY(resolve_stream(&stream));
    *context = stream->context;
    return VCUDA_SUCCESS;
}

cu_result standin_cuStreamIsCapturing(cu_stream stream, int *status)
{
    STANDIN_CALL(NEEDS_CONTEXT);
    STANDIN_TRY(resolve_stream(&stream));
    *status = stream->capture ? 1 + stream->capture->spoilt : 0;
    return VCUDA_SUCCESS;
}

cu_result standin_cuStreamSynchronize(cu_stream stream)
{
    STANDIN_CALL(NEEDS_CONTEXT);
    STANDIN_TRY(standin_find_stream(&stream));
    if (stream->capture)
        return standin_spoil(stream->capture, VCUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    STANDIN_TRY(standin_check_unsafe_call());
    visum_standin.waits++;
    standin_run_until(stream->id, UINT64_MAX);
    return VCUDA_SUCCESS;
}

static void run_until_point(const void *argument)
{
    const queue_point *point = argument;
    standin_run_until(point->stream_id, point->ticket);
}

/* The capture that the event belongs to, unless that has ended. */
static cu_graph open_capture_of(cu_event event)
{
    for (cu_stream stream = standin_streams; stream; stream = stream->next)
        if (stream->capture == event->capture)
            return event->capture;
    return NULL;
}

cu_result standin_cuStreamWaitEvent(cu_stream stream, cu_event event, unsigned flags)
{
    STANDIN_CALL(NEEDS_CONTEXT);
    STANDIN_TRY(standin_find_stream(&stream));
    cu_graph capture = open_capture_of(event);
    if (flags || capture != event->capture)
        return VCUDA_ERROR_INVALID_VALUE;
    if (stream->capture && stream->capture != capture)
        return standin_spoil(stream->capture, VCUDA_ERROR_STREAM_CAPTURE_ISOLATION);
    /* A graph's nodes run in the order of their capture, so joining it is all that it takes. */
    if (capture)
        stream->capture = capture;
    else
        standin_enqueue(stream, run_until_point, &event->recorded, sizeof event->recorded);
    return VCUDA_SUCCESS;
}

cu_result standin_cuEventCreate(cu_event *event, unsigned flags)
{
    STANDIN_CALL(NEEDS_CONTEXT);
    *event = standin_new(sizeof **event);
    (*event)->context = standin_current_context();
    (*event)->timed = !(flags & VCU_EVENT_DISABLE_TIMING);
    visum_standin.live.events++;
    return VCUDA_SUCCESS;
}

cu_result standin_cuEventDestroy(cu_event event)
{
    STANDIN_CALL(NEEDS_CONTEXT);
    if (event->timed)
        standin_run_everything();
    free(event);
    visum_standin.live.events--;
    return VCUDA_SUCCESS;
}

static void note_time(const void *argument)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    (*(const cu_event *)argument)->milliseconds =
        (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

cu_result standin_cuEventRecord(cu_event event, cu_stream stream)
{
    STANDIN_CALL(NEEDS_CONTEXT);
    STANDIN_TRY(standin_find_stream(&stream));
    if (event->context != stream->context)
        return VCUDA_ERROR_INVALID_HANDLE;
    event->capture = stream->capture;
    event->milliseconds = 0;
    if (event->timed && !stream->capture)
        standin_enqueue(stream, note_time, &event, sizeof(cu_event));
    event->recorded = (queue_point){stream->id, last_ticket};
    return VCUDA_SUCCESS;
}

cu_result standin_cuCtxSynchronize(void)
{
    STANDIN_CALL(NEEDS_CONTEXT);
    for (cu_stream stream = standin_streams; stream; stream = stream->next)
        if (stream->capture)
            return standin_spoil(stream->capture, VCUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    visum_standin.waits++;
    standin_run_everything();
    return VCUDA_SUCCESS;
}

cu_result standin_cuEventQuery(cu_event event)
{
    STANDIN_CALL(NEEDS_CONTEXT);
    if (event->capture)
        return standin_spoil(open_capture_of(event), VCUDA_ERROR_CAPTURED_EVENT);
    STANDIN_TRY(standin_check_unsafe_call());
    for (cu_stream stream = standin_streams; stream; stream = stream->next)
        if (stream->id == event->recorded.stream_id && stream->queue.first &&
            stream->queue.first->ticket <= event->recorded.ticket)
            return VCUDA_ERROR_NOT_READY;
    return VCUDA_SUCCESS;
}

cu_result standin_cuEventSynchronize(cu_event event)
{
    STANDIN_CALL(NEEDS_CONTEXT);
    if (event->capture)
        return standin_spoil(open_capture_of(event), VCUDA_ERROR_CAPTURED_EVENT);
    STANDIN_TRY(standin_check_unsafe_call());
    visum_standin.waits++;
    run_until_point(&event->recorded);
    return VCUDA_SUCCESS;
}

cu_result standin_cuEventElapsedTime(float *milliseconds, cu_event start, cu_event stop)
{
    STANDIN_CALL(NEEDS_CONTEXT);
    if (!start->timed || !stop->timed || !start->recorded.ticket || !stop->recorded.ticket)
        return VCUDA_ERROR_INVALID_HANDLE;
    if (start->milliseconds == 0 || stop->milliseconds == 0)
        return VCUDA_ERROR_NOT_READY;
    *milliseconds = (float)(stop->milliseconds - start->milliseconds);
    return VCUDA_SUCCESS;
}
