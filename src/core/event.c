/* Events. They only read a stream, so they make no visum_call. */
#include <stdlib.h>

#include "core/memory.h"
#include "core/status.h"
#include "core/stream.h"

visum_status visum_event_create(visum_event **event)
{
    if (!event)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "event_create: event is NULL");
    visum_event *made = visum_new(sizeof *made);
    if (!made)
        return VISUM_ERROR_OUT_OF_MEMORY;
    *event = made;
    return VISUM_OK;
}

void visum_event_clear(visum_event *event)
{
    visum_context_scope scope = {0};
    if (event->context && visum_context_enter_to_release(event->context, &scope))
        visum_cu.cuEventDestroy(event->handle);
    visum_context_leave(&scope);
    *event = (visum_event){0};
}

void visum_event_destroy(visum_event *event)
{
    if (event)
        visum_event_clear(event);
    free(event);
}

static visum_status record(visum_event *event, const visum_stream *stream)
{
    if (!event->context)
        VISUM_TRY(VISUM_CU(cuEventCreate, &event->handle, VCU_EVENT_DISABLE_TIMING));
    event->context = stream->device.context;
    return VISUM_CU(cuEventRecord, event->handle, stream->native);
}

visum_status visum_event_record(visum_event *event, const visum_stream *stream)
{
    if (!event || !stream)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "event_record: %s is NULL",
                          event ? "stream" : "event");
    if (event->context != stream->device.context || stream->counting)
        visum_event_clear(event);
    if (!visum_stream_queues_work(stream))
        return VISUM_OK;
    visum_context_scope scope;
    VISUM_TRY(visum_context_enter(stream->device.context, &scope));
    const visum_status status = record(event, stream);
    visum_context_leave(&scope);
    return status;
}

visum_status visum_event_query(const visum_event *event, int32_t *reached)
{
    if (!event || !reached)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "event_query: %s is NULL",
                          event ? "reached" : "event");
    visum_context_scope scope;
    VISUM_TRY(visum_context_enter(event->context, &scope));
    const cu_result result = event->context ? visum_cu.cuEventQuery(event->handle) : VCUDA_SUCCESS;
    visum_context_leave(&scope);
    if (result != VCUDA_ERROR_NOT_READY)
        VISUM_TRY(visum_cu_status(result, "cuEventQuery", __FILE__, __LINE__));
    *reached = result == VCUDA_SUCCESS;
    return VISUM_OK;
}

visum_status visum_event_wait(const visum_event *event, const visum_stream *stream)
{
    if (!event)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "event_wait: event is NULL");
    if (!event->context || (stream && stream->counting))
        return VISUM_OK;
    const bool on_gpu = stream && stream->device.context;
    visum_context_scope scope;
    VISUM_TRY(visum_context_enter(on_gpu ? stream->device.context : event->context, &scope));
    const visum_status status = on_gpu
                                    ? VISUM_CU(cuStreamWaitEvent, stream->native, event->handle, 0)
                                    : VISUM_CU(cuEventSynchronize, event->handle);
    visum_context_leave(&scope);
    return status;
}
