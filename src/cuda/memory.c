#include "cuda/memory.h"

#include "core/image.h"
#include "core/memory.h"
#include "core/status.h"

static visum_status name_request(visum_status status, visum_memory memory, size_t size)
{
    if (status >= 0)
        return status;
    const char *scope = visum_error_scope(NULL);
    visum_set_error(status, "%s: cannot allocate %zu bytes of %s", visum_last_error(), size,
                    visum_memory_name(memory));
    visum_error_scope(scope);
    return status;
}

visum_status visum_cuda_allocate(void **block, visum_memory memory, size_t size)
{
    if (memory == VISUM_MEMORY_PINNED)
        return name_request(VISUM_CU(cuMemHostAlloc, block, size,
                                     VCU_MEMHOSTALLOC_PORTABLE | VCU_MEMHOSTALLOC_DEVICEMAP),
                            memory, size);
    cu_pointer pointer = 0;
    VISUM_TRY(name_request(memory == VISUM_MEMORY_MANAGED
                               ? VISUM_CU(cuMemAllocManaged, &pointer, size, VCU_MEM_ATTACH_GLOBAL)
                               : VISUM_CU(cuMemAlloc, &pointer, size),
                           memory, size));
    *block = visum_cu_address(pointer);
    return VISUM_OK;
}

visum_status visum_cuda_release(void *block, visum_memory memory)
{
    if (memory == VISUM_MEMORY_PINNED)
        return VISUM_CU_RELEASE(cuMemFreeHost, block);
    return VISUM_CU_RELEASE(cuMemFree, visum_cu_pointer(block));
}

visum_status visum_cuda_allocate_ordered(void **block, const visum_context *context,
                                         cu_stream stream, size_t size)
{
    if (!context->pool)
        return visum_cuda_allocate(block, VISUM_MEMORY_DEVICE, size);
    cu_pointer pointer = 0;
    VISUM_TRY(name_request(VISUM_CU(cuMemAllocFromPoolAsync, &pointer, size, context->pool, stream),
                           VISUM_MEMORY_DEVICE, size));
    *block = visum_cu_address(pointer);
    return VISUM_OK;
}

visum_status visum_cuda_release_ordered(void *block, const visum_context *context, cu_stream stream)
{
    if (context->pool)
        return VISUM_CU_RELEASE(cuMemFreeAsync, visum_cu_pointer(block), stream);
    const visum_status waited = VISUM_CU_RELEASE(cuStreamSynchronize, stream);
    return visum_first_error(waited, visum_cuda_release(block, VISUM_MEMORY_DEVICE));
}

static visum_status allocate(const visum_allocator *self, size_t size, size_t alignment,
                             void **block)
{
    VISUM_TRY(visum_check_request(size, alignment, block));
    visum_context *context = NULL;
    VISUM_TRY(visum_context_primary(&context, self->device));
    visum_context_scope scope;
    VISUM_TRY(visum_context_enter(context, &scope));
    const visum_status status = visum_cuda_allocate(block, self->memory, size);
    visum_context_leave(&scope);
    return status;
}

static visum_status release(const visum_allocator *self, void *block)
{
    /* In a forked child, and in an exit handler that outlives the driver, nothing is left to free.
     */
    cu_context current = NULL;
    if (!block || visum_driver_is_inherited() ||
        visum_cu.cuCtxGetCurrent(&current) == VCUDA_ERROR_DEINITIALIZED)
        return VISUM_OK;
    visum_context *context = NULL;
    VISUM_TRY(visum_context_primary(&context, self->device));
    visum_context_scope scope;
    VISUM_TRY(visum_context_enter(context, &scope));
    /* The driver waits for queued work before it frees a plain block. */
    const visum_status status = visum_cuda_release(block, self->memory);
    visum_context_leave(&scope);
    return status;
}

visum_allocator visum_cuda_allocator(visum_memory memory, int device)
{
    return (visum_allocator){.size = sizeof(visum_allocator),
                             .memory = memory,
                             .device = device,
                             .allocate = allocate,
                             .release = release};
}

visum_status visum_memory_locate(const void *address, visum_memory *memory, int32_t *device)
{
    if (!memory || !device)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "memory_locate: %s is NULL",
                          memory ? "device" : "memory");
    const visum_gpu *first = NULL;
    VISUM_TRY(visum_gpu_find(&first, 0));
    int attributes[] = {VCU_POINTER_ATTRIBUTE_MEMORY_TYPE, VCU_POINTER_ATTRIBUTE_IS_MANAGED,
                        VCU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    int type = 0, managed = 0, ordinal = 0;
    void *values[] = {&type, &managed, &ordinal};
    VISUM_TRY(VISUM_CU(cuPointerGetAttributes, VISUM_COUNT(attributes), attributes, values,
                       visum_cu_pointer(address)));
    *memory = managed                         ? VISUM_MEMORY_MANAGED
              : type == VCU_MEMORYTYPE_DEVICE ? VISUM_MEMORY_DEVICE
              : type == VCU_MEMORYTYPE_HOST   ? VISUM_MEMORY_PINNED
                                              : VISUM_MEMORY_PAGEABLE;
    *device = visum_max32(ordinal, 0);
    return VISUM_OK;
}
