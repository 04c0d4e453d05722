#include "cuda/context.h"

#include <stdlib.h>

#include <visum/device.h>

#include "core/memory.h"
#include "core/status.h"

/* What the pool may hold on to at a wait, in use or not. Beyond it, memory goes back to the driver,
 * and takes milliseconds to get again. */
enum { POOL_KEEPS_BYTES = 512 << 20 };

static pthread_mutex_t contexts_lock = PTHREAD_MUTEX_INITIALIZER;
static visum_context *contexts;

/* On failure, `call` names the one that failed. */
static cu_result enter_handle(cu_context handle, visum_context_scope *scope, const char **call)
{
    cu_context current = NULL;
    *call = "cuCtxGetCurrent";
    cu_result result = visum_cu.cuCtxGetCurrent(&current);
    if (result == VCUDA_SUCCESS && current != handle) {
        *call = "cuCtxPushCurrent";
        result = visum_cu.cuCtxPushCurrent(handle);
        scope->pushed = result == VCUDA_SUCCESS;
    }
    scope->capture_mode = VCU_STREAM_CAPTURE_MODE_RELAXED;
    if (result == VCUDA_SUCCESS) {
        *call = "cuThreadExchangeStreamCaptureMode";
        result = visum_cu.cuThreadExchangeStreamCaptureMode(&scope->capture_mode);
    }
    scope->entered = result == VCUDA_SUCCESS;
    if (!scope->entered)
        visum_context_leave(scope);
    return result;
}

static visum_status enter_checked(cu_context handle, visum_context_scope *scope)
{
    *scope = (visum_context_scope){0};
    VISUM_TRY(visum_driver_check_fork());
    const char *call = NULL;
    const cu_result result = enter_handle(handle, scope, &call);
    return visum_cu_status(result, call, __FILE__, __LINE__);
}

visum_status visum_context_enter(const visum_context *context, visum_context_scope *scope)
{
    *scope = (visum_context_scope){0};
    return context ? enter_checked(context->handle, scope) : VISUM_OK;
}

bool visum_context_enter_to_release(const visum_context *context, visum_context_scope *scope)
{
    *scope = (visum_context_scope){0};
    const char *call = NULL;
    return !visum_driver_is_inherited() &&
           enter_handle(context->handle, scope, &call) == VCUDA_SUCCESS;
}

void visum_context_leave(visum_context_scope *scope)
{
    cu_context ours = NULL;
    if (scope->entered)
        visum_cu.cuThreadExchangeStreamCaptureMode(&scope->capture_mode);
    if (scope->pushed)
        visum_cu.cuCtxPopCurrent(&ours);
    *scope = (visum_context_scope){0};
}

static visum_status create_pool(visum_context *context)
{
    if (!context->gpu->has_pools)
        return VISUM_OK;
    const cu_pool_properties properties = {.allocation_type = VCU_MEM_ALLOCATION_TYPE_PINNED,
                                           .location_type = VCU_MEM_LOCATION_TYPE_DEVICE,
                                           .location_id = context->gpu->handle};
    VISUM_TRY(VISUM_CU(cuMemPoolCreate, &context->pool, &properties));
    /* If this fails, the pool keeps nothing, which only costs time. */
    uint64_t threshold = POOL_KEEPS_BYTES;
    visum_cu.cuMemPoolSetAttribute(context->pool, VCU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold);
    return VISUM_OK;
}

/* With the context current. */
static visum_status prepare(visum_context *context)
{
    cu_device device = 0;
    VISUM_TRY(VISUM_CU(cuCtxGetDevice, &device));
    if (device != context->gpu->handle)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "the stream is on cuda:%d, not on cuda:%d", device,
                          context->gpu->index);
    return create_pool(context);
}

static visum_status add_context(visum_context **context, const visum_context *wanted)
{
    visum_context *made = visum_new(sizeof *made);
    if (!made)
        return VISUM_ERROR_OUT_OF_MEMORY;
    *made = *wanted;
    visum_context_scope scope;
    visum_status status = enter_checked(made->handle, &scope);
    if (status >= 0)
        status = prepare(made);
    visum_context_leave(&scope);
    if (status < 0) {
        free(made);
        return status;
    }
    pthread_mutex_init(&made->modules.lock, NULL);
    made->next = contexts;
    *context = contexts = made;
    return VISUM_OK;
}

static visum_status find_or_add(visum_context **context, cu_context handle, const visum_gpu *gpu)
{
    visum_context wanted = {.handle = handle, .gpu = gpu};
    if (visum_cu.cuCtxGetId)
        VISUM_TRY(VISUM_CU(cuCtxGetId, handle, &wanted.id));

    pthread_mutex_lock(&contexts_lock);
    visum_context *found = contexts;
    while (found && (found->handle != handle || found->id != wanted.id || found->gpu != gpu))
        found = found->next;
    const visum_status status = found ? VISUM_OK : add_context(context, &wanted);
    pthread_mutex_unlock(&contexts_lock);
    if (found)
        *context = found;
    return status;
}

static visum_status find_capable_gpu(const visum_gpu **gpu, int index)
{
    VISUM_TRY(visum_gpu_find(gpu, index));
    if ((*gpu)->capability < visum_ptx_architecture)
        return VISUM_FAIL(
            VISUM_ERROR_NO_DEVICE,
            "cannot use cuda:%d: the %s is sm_%d, and this build of visum needs sm_%d", index,
            (*gpu)->model, (*gpu)->capability, visum_ptx_architecture);
    return VISUM_OK;
}

visum_status visum_context_primary(visum_context **context, int index)
{
    const visum_gpu *gpu = NULL;
    VISUM_TRY(find_capable_gpu(&gpu, index));
    /* Retained anew each time, since someone may have reset it. One reference is kept for good:
     * the last release would destroy everyone's memory. */
    cu_context handle = NULL;
    VISUM_TRY(VISUM_CU(cuDevicePrimaryCtxRetain, &handle, gpu->handle));
    const visum_status status = find_or_add(context, handle, gpu);
    if (status < 0 || atomic_exchange(&(*context)->retained, true))
        visum_cu.cuDevicePrimaryCtxRelease(gpu->handle);
    return status;
}

visum_status visum_context_of_stream(visum_context **context, cu_stream stream, int index)
{
    /* 0, 1 and 2 are the default streams of whichever context is current. */
    if ((uintptr_t)stream <= 2)
        return visum_context_primary(context, index);
    const visum_gpu *gpu = NULL;
    VISUM_TRY(find_capable_gpu(&gpu, index));
    cu_context handle = NULL;
    VISUM_TRY(VISUM_CU(cuStreamGetCtx, stream, &handle));
    return find_or_add(context, handle, gpu);
}

visum_status visum_gpu_synchronize(int32_t gpu)
{
    visum_context *context = NULL;
    VISUM_TRY(visum_context_primary(&context, gpu));
    visum_context_scope scope;
    VISUM_TRY(visum_context_enter(context, &scope));
    const visum_status status =
        visum_cu_status(visum_cu.cuCtxSynchronize(), "cuCtxSynchronize", __FILE__, __LINE__);
    visum_context_leave(&scope);
    return status;
}
