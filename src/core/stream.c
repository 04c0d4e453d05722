#include "core/stream.h"

#include <stdlib.h>

#include "core/call.h"
#include "core/memory.h"
#include "cuda/memory.h"

/* A block from a capture would belong to the graph, and a release would spoil it. */
static visum_status refuse_capture(const visum_stream *stream)
{
    bool capturing = false;
    VISUM_TRY(visum_stream_is_capturing(stream, &capturing));
    if (capturing)
        return VISUM_FAIL(
            VISUM_ERROR_CAPTURE,
            "memory cannot be allocated or released on a stream that is being captured");
    return VISUM_OK;
}

static visum_status allocate_in_order(const visum_allocator *self, size_t size, size_t alignment,
                                      void **block)
{
    const visum_stream *stream = self->context;
    VISUM_TRY(visum_check_request(size, alignment, block));
    visum_context_scope scope;
    VISUM_TRY(visum_context_enter(stream->device.context, &scope));
    visum_status status = refuse_capture(stream);
    if (status >= 0)
        status = visum_cuda_allocate_ordered(block, stream->device.context, stream->native, size);
    visum_context_leave(&scope);
    return status;
}

static visum_status release_in_order(const visum_allocator *self, void *block)
{
    const visum_stream *stream = self->context;
    visum_context_scope scope;
    if (!block || !visum_context_enter_to_release(stream->device.context, &scope))
        return VISUM_OK;
    visum_status status = refuse_capture(stream);
    if (status >= 0)
        status = visum_cuda_release_ordered(block, stream->device.context, stream->native);
    visum_context_leave(&scope);
    return status;
}

static visum_status create(visum_stream **stream, const visum_stream *model)
{
    if (!stream)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "the place for the new stream is NULL");
    visum_stream *made = visum_new(sizeof *made);
    if (!made)
        return VISUM_ERROR_OUT_OF_MEMORY;
    *made = *model;
    made->ordered_allocator = (visum_allocator){.size = sizeof(visum_allocator),
                                                .memory = VISUM_MEMORY_DEVICE,
                                                .device = visum_stream_gpu(made),
                                                .context = made,
                                                .allocate = allocate_in_order,
                                                .release = release_in_order};
    visum_status status = VISUM_OK;
    if (made->owns_native) {
        visum_call call;
        if (visum_call_begin(&call, made, "stream_create"))
            visum_note(&call, VISUM_CU(cuStreamCreate, &made->native, VCU_STREAM_NON_BLOCKING));
        status = visum_call_end(&call);
    }
    if (status < 0)
        free(made);
    else
        *stream = made;
    return status;
}

visum_status visum_stream_create(visum_stream **stream, const char *device)
{
    visum_stream model = {0};
    VISUM_TRY(visum_device_open(&model.device, device));
    model.owns_native = model.device.context;
    return create(stream, &model);
}

visum_status visum_stream_wrap(visum_stream **stream, void *native, int32_t device)
{
    visum_stream model = {.native = native, .device.level = visum_cpu_default_level()};
    VISUM_TRY(visum_context_of_stream(&model.device.context, native, device));
    return create(stream, &model);
}

visum_status visum_stream_create_counting(visum_stream **stream, const char *device)
{
    visum_stream model = {.counting = true};
    VISUM_TRY(visum_device_open(&model.device, device));
    return create(stream, &model);
}

static void release_gpu_resources(visum_stream *stream)
{
    /* A free that is queued during a capture would spoil it. */
    int capture = 0;
    if (((stream->scratch.block && !stream->scratch.lent) || stream->engine.object) &&
        visum_cu.cuStreamIsCapturing(stream->native, &capture) == VCUDA_SUCCESS && !capture) {
        visum_scratch_release(stream);
        visum_release_kept(&stream->engine);
    }
    visum_staging_release(&stream->staging);
    visum_event_clear(&stream->marker);
    if (stream->owns_native)
        visum_cu.cuStreamDestroy(stream->native);
}

void visum_stream_destroy(visum_stream *stream)
{
    if (!stream)
        return;
    visum_context_scope scope = {0};
    if (!stream->device.context)
        visum_scratch_release(stream);
    else if (visum_context_enter_to_release(stream->device.context, &scope))
        release_gpu_resources(stream);
    visum_context_leave(&scope);
    free(stream);
}

visum_status visum_stream_is_capturing(const visum_stream *stream, bool *capturing)
{
    int capture = 0;
    if (visum_stream_queues_work(stream))
        VISUM_TRY(VISUM_CU(cuStreamIsCapturing, stream->native, &capture));
    *capturing = capture;
    return VISUM_OK;
}

visum_status visum_stream_synchronize(visum_stream *stream)
{
    visum_call call;
    if (visum_call_begin(&call, stream, "stream_synchronize"))
        visum_call_wait(&call, "waiting");
    return visum_call_end(&call);
}

visum_status visum_stream_wait(visum_stream *stream, visum_stream *other)
{
    if (!stream || !other)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "stream_wait: %s is NULL",
                          stream ? "other" : "stream");
    if (stream == other || stream->counting)
        return VISUM_OK;
    if (!visum_stream_queues_work(stream))
        return visum_stream_synchronize(other);
    VISUM_TRY(visum_event_record(&other->marker, other));
    return visum_event_wait(&other->marker, stream);
}

int32_t visum_stream_is_captured(const visum_stream *stream)
{
    bool capturing = false;
    visum_context_scope scope = {0};
    if (stream && visum_context_enter(stream->device.context, &scope) >= 0)
        visum_stream_is_capturing(stream, &capturing);
    visum_context_leave(&scope);
    return capturing;
}

int32_t visum_stream_gpu(const visum_stream *stream)
{
    return stream && stream->device.context ? stream->device.context->gpu->index : -1;
}

void *visum_stream_native(const visum_stream *stream)
{
    return stream ? stream->native : NULL;
}

const visum_allocator *visum_stream_allocator(const visum_stream *stream)
{
    if (visum_stream_gpu(stream) < 0)
        return &visum_pageable_allocator;
    return &stream->device.context->gpu->allocators[VISUM_MEMORY_DEVICE];
}

const visum_allocator *visum_stream_ordered_allocator(const visum_stream *stream)
{
    return stream && visum_stream_queues_work(stream) ? &stream->ordered_allocator
                                                      : visum_stream_allocator(stream);
}

visum_status visum_stream_trim(visum_stream *stream)
{
    visum_call call;
    if (visum_call_begin(&call, stream, "stream_trim") && visum_call_may_wait(&call, "trimming")) {
        visum_note(&call, visum_scratch_release(stream));
        visum_call_wait(&call, "trimming");
        visum_note(&call, visum_staging_release(&stream->staging));
        visum_release_kept(&stream->engine);
        if (call.gpu && stream->device.context->pool)
            visum_note(&call, VISUM_CU(cuMemPoolTrimTo, stream->device.context->pool, 0));
    }
    return visum_call_end(&call);
}
