/* A stream's temporary memory. On a GPU, the block opens with a header that is kept all zeros. */
#include "core/call.h"
#include "core/memory.h"
#include "cuda/memory.h"

enum { KEPT_LIMIT = 256 << 20 };

/* What a call that does no work gets: not NULL, so that drivers may add offsets to it. */
static void *untouchable(void)
{
    return visum_cu_address(VISUM_SCRATCH_ALIGNMENT);
}

static visum_status allocate(const visum_stream *stream, void **block, size_t size)
{
    if (stream->device.context)
        return visum_cuda_allocate_ordered(block, stream->device.context, stream->native, size);
    return visum_pageable_allocator.allocate(&visum_pageable_allocator, size,
                                             VISUM_SCRATCH_ALIGNMENT, block);
}

static visum_status release(const visum_stream *stream, void *block)
{
    if (stream->device.context)
        return visum_cuda_release_ordered(block, stream->device.context, stream->native);
    return visum_pageable_allocator.release(&visum_pageable_allocator, block);
}

static void use_block(visum_scratch_stack *stack, void *block, size_t size, bool lent)
{
    stack->block = block;
    stack->size = size;
    stack->lent = lent;
    stack->header_is_zero = false;
}

visum_status visum_scratch_release(visum_stream *stream)
{
    void *block = stream->scratch.block;
    if (!block || stream->scratch.lent)
        return VISUM_OK;
    use_block(&stream->scratch, NULL, 0, false);
    return release(stream, block);
}

/* The stream's own block may be freed before a graph's last replay, so a graph never gets it. */
static bool block_holds(visum_call *call, size_t end)
{
    const visum_scratch_stack *stack = &call->stream->scratch;
    return end <= stack->size && (stack->lent || !visum_call_is_captured(call));
}

static visum_status overflow(visum_call *call, void **block, size_t offset, size_t size)
{
    visum_scratch_stack *stack = &call->stream->scratch;
    if (stack->lent)
        return VISUM_FAIL(VISUM_ERROR_OUT_OF_MEMORY,
                          "the stream's scratch block has %zu usable bytes, and this call needs "
                          "at least %zu; a counting stream gives the size",
                          stack->size, offset + size);
    if (call->gpu && !call->stream->device.context->pool &&
        !visum_call_may_wait(call, "on this GPU, scratch without visum_stream_set_scratch()"))
        return call->status;
    if (stack->overflow_count == VISUM_MAX_OVERFLOWS)
        return VISUM_FAIL(VISUM_ERROR_LIMIT, "more than %d pieces of scratch are in use",
                          VISUM_MAX_OVERFLOWS);
    VISUM_TRY(allocate(call->stream, block, size));
    stack->overflows[stack->overflow_count].block = *block;
    stack->overflows[stack->overflow_count++].offset = offset;
    return VISUM_OK;
}

static void need(visum_scratch_stack *stack, size_t end)
{
    if (end > stack->needed)
        stack->needed = end;
}

void *visum_scratch(visum_call *call, int64_t size)
{
    if (call->status < 0)
        return untouchable();
    visum_scratch_stack *stack = &call->stream->scratch;
    const size_t offset = stack->used || !call->gpu ? stack->used : VISUM_ZEROED_BYTES;
    stack->used = offset + (size_t)visum_round_up(visum_max(size, 1), VISUM_SCRATCH_ALIGNMENT);
    need(stack, stack->used);
    if (call->stream->counting)
        return untouchable();
    if (block_holds(call, stack->used))
        return stack->block + offset;
    void *block = NULL;
    return visum_note(call, overflow(call, &block, offset, (size_t)visum_max(size, 1)))
               ? block
               : untouchable();
}

visum_image visum_scratch_dense(visum_call *call, visum_image shape)
{
    shape.data = visum_scratch(call, shape.batch_stride * shape.batch);
    shape.memory = call->gpu ? VISUM_MEMORY_DEVICE : VISUM_MEMORY_PAGEABLE;
    shape.device = call->gpu ? call->gpu->index : 0;
    return shape;
}

visum_image visum_scratch_image(visum_call *call, visum_type type, int64_t width, int64_t height,
                                int64_t channels, int64_t batch)
{
    visum_image image = visum_dense_image(type, width, height, channels, batch);
    if (image.row_stride > 64)
        image.row_stride = visum_round_up(image.row_stride, 64);
    image.batch_stride = image.row_stride * height;
    return visum_scratch_dense(call, image);
}

void *visum_scratch_zeroed(visum_call *call, int64_t size)
{
    visum_scratch_stack *stack = &call->stream->scratch;
    if (size <= VISUM_ZEROED_BYTES) {
        need(stack, VISUM_ZEROED_BYTES);
        if (!visum_call_live(call))
            return untouchable();
        if (block_holds(call, VISUM_ZEROED_BYTES)) {
            if (!stack->header_is_zero) {
                visum_clear(call, stack->block, VISUM_ZEROED_BYTES);
                stack->header_is_zero = !visum_call_is_captured(call);
            }
            return stack->block;
        }
    }
    void *memory = visum_scratch(call, size);
    visum_clear(call, memory, size);
    return memory;
}

size_t visum_scratch_mark(const visum_call *call)
{
    return call->stream->scratch.used;
}

void visum_scratch_rewind(visum_call *call, size_t mark)
{
    visum_scratch_stack *stack = &call->stream->scratch;
    while (stack->overflow_count && stack->overflows[stack->overflow_count - 1].offset >= mark)
        visum_note(call, release(call->stream, stack->overflows[--stack->overflow_count].block));
    stack->used = mark;
}

/* The call has succeeded, so a failure here only means that the next one allocates too. */
static void grow(visum_stream *stream, size_t needed)
{
    const size_t ample = stream->scratch.size + stream->scratch.size / 4;
    const size_t size = needed > ample || ample > KEPT_LIMIT ? needed : ample;
    void *block = NULL;
    if (visum_scratch_release(stream) >= 0 && allocate(stream, &block, size) >= 0)
        use_block(&stream->scratch, block, size, false);
}

void visum_scratch_finish(visum_call *call)
{
    visum_scratch_stack *stack = &call->stream->scratch;
    if (!stack->needed)
        return;
    visum_scratch_rewind(call, 0);
    if (stack->needed > stack->peak)
        stack->peak = stack->needed;
    if (call->status < 0)
        stack->header_is_zero = false;
    if (stack->needed > stack->size && stack->needed <= KEPT_LIMIT && !stack->lent &&
        !visum_call_is_captured(call) && visum_call_live(call))
        grow(call->stream, stack->needed);
    stack->needed = 0;
}

size_t visum_stream_scratch_peak(const visum_stream *stream)
{
    /* With room to align a block that is not. */
    return stream && stream->scratch.peak ? stream->scratch.peak + VISUM_SCRATCH_ALIGNMENT : 0;
}

visum_status visum_stream_set_scratch(visum_stream *stream, void *block, size_t size)
{
    visum_call call;
    if (visum_call_begin(&call, stream, "stream_set_scratch") && stream->scratch.block &&
        !stream->scratch.lent && visum_call_may_wait(&call, "giving back the stream's own scratch"))
        visum_note(&call, visum_scratch_release(stream));
    if (visum_call_live(&call)) {
        const size_t padding = -(uintptr_t)block % VISUM_SCRATCH_ALIGNMENT;
        if (block && size > padding)
            use_block(&stream->scratch, (uint8_t *)block + padding, size - padding, true);
        else
            use_block(&stream->scratch, block, 0, block);
    }
    return visum_call_end(&call);
}
