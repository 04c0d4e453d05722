#include "core/call.h"

#include <inttypes.h>

#include <visum/device.h>

bool visum_call_begin(visum_call *call, visum_stream *stream, const char *name)
{
    call->stream = stream;
    call->options = NULL;
    call->gpu = stream && stream->device.context ? stream->device.context->gpu : NULL;
    call->workers = visum_threads();
    call->capture_known = call->capturing = false;
    call->scope = (visum_context_scope){0};
    call->outer_name = visum_error_scope(name);
    call->status = stream ? visum_context_enter(stream->device.context, &call->scope)
                          : VISUM_FAIL(VISUM_ERROR_ARGUMENT, "stream is NULL");
    return visum_call_live(call);
}

visum_status visum_call_end(visum_call *call)
{
    if (call->stream)
        visum_scratch_finish(call);
    visum_context_leave(&call->scope);
    visum_error_scope(call->outer_name);
    return call->status;
}

bool visum_call_is_captured(visum_call *call)
{
    if (!call->capture_known && visum_call_live(call))
        call->capture_known =
            visum_note(call, visum_stream_is_capturing(call->stream, &call->capturing));
    return call->capturing;
}

bool visum_call_may_wait(visum_call *call, const char *reason)
{
    if (visum_call_is_captured(call) && visum_call_live(call))
        visum_note(call,
                   VISUM_FAIL(VISUM_ERROR_CAPTURE,
                              "%s is not possible while the stream is being captured", reason));
    return visum_call_live(call);
}

bool visum_call_wait(visum_call *call, const char *reason)
{
    if (visum_call_may_wait(call, reason) && call->gpu)
        visum_note(call, VISUM_CU(cuStreamSynchronize, call->stream->native));
    return visum_call_live(call);
}

visum_divisor visum_make_divisor(int64_t value)
{
    const uint32_t shift =
        31 + (value > 1 ? 64 - (uint32_t)__builtin_clzll((uint64_t)value - 1) : 0);
    return (visum_divisor){(uint32_t)(((visum_u128)1 << shift) / (uint64_t)value + 1), shift};
}

int64_t visum_plan_grid(tile_grid *grid, int64_t columns, int64_t rows, visum_size tile,
                        int64_t batch)
{
    const int64_t across = visum_div_up(columns, tile.width),
                  down = visum_div_up(rows, tile.height);
    *grid = (tile_grid){(uint32_t)across,
                        (uint32_t)down,
                        visum_make_divisor(across),
                        visum_make_divisor(down),
                        tile,
                        {(int32_t)(columns - (across - 1) * tile.width),
                         (int32_t)(rows - (down - 1) * tile.height)}};
    return across * down * batch;
}

static visum_status launch(visum_stream *stream, cu_function function, visum_grid grid,
                           const void *arguments)
{
    if (grid.blocks > INT32_MAX)
        return VISUM_FAIL(VISUM_ERROR_LIMIT, "%" PRId64 " blocks are more than a GPU can launch",
                          grid.blocks);
    void *parameters[] = {(void *)arguments};
    const unsigned blocks = (unsigned)grid.blocks, threads = (unsigned)grid.threads,
                   shared = (unsigned)grid.shared_bytes;
    if (!stream->device.context->gpu->is_retargeted)
        return VISUM_CU(cuLaunchKernel, function, blocks, 1, 1, threads, 1, 1, shared,
                        stream->native, parameters, NULL);
    static const cu_launch_attribute overlaps = {
        VCU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, .value = 1};
    const cu_launch how = {blocks, 1, 1, threads, 1, 1, shared, stream->native, &overlaps, 1};
    return VISUM_CU(cuLaunchKernelEx, &how, function, parameters, NULL);
}

void visum_launch_function(visum_call *call, cu_function function, const char *name,
                           visum_grid grid, const void *arguments)
{
    visum_trace(call, name);
    if (visum_call_live(call))
        visum_note(call, launch(call->stream, function, grid, arguments));
}

void visum_launch(visum_call *call, const visum_module *module, const char *kernel, visum_grid grid,
                  const void *arguments)
{
    cu_function function = NULL;
    if (visum_call_live(call))
        visum_note(call, visum_module_find_kernel(&function, &call->stream->device.context->modules,
                                                  call->gpu, module, kernel));
    visum_launch_function(call, function, kernel, grid, arguments);
}

void visum_clear(visum_call *call, void *memory, int64_t size)
{
    if (visum_call_live(call))
        visum_note(call, VISUM_CU(cuMemsetD8Async, visum_cu_pointer(memory), 0, (size_t)size,
                                  call->stream->native));
}
