/* The native allocators. Those that need the driver are in cuda/memory.c. */
#include "core/memory.h"

#include <stdlib.h>

#include "core/image.h"
#include "core/status.h"
#include "core/system.h"
#include "cuda/context.h"

static visum_status out_of_host_memory(size_t size)
{
    return VISUM_FAIL(VISUM_ERROR_OUT_OF_MEMORY, "cannot allocate %zu bytes of host memory", size);
}

void *visum_new(size_t size)
{
    void *object = calloc(1, size);
    if (!object)
        out_of_host_memory(size);
    return object;
}

visum_status visum_check_request(size_t size, size_t alignment, void **block)
{
    if (!block)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "allocate: block is NULL");
    if (!alignment || alignment & (alignment - 1) || alignment > VISUM_MAX_ALIGNMENT)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT,
                          "allocate: alignment is %zu; it must be a power of two up to %d",
                          alignment, VISUM_MAX_ALIGNMENT);
    if (!size)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "allocate: size is 0; it must be at least 1");
    return VISUM_OK;
}

static visum_status allocate_pageable(const visum_allocator *self, size_t size, size_t alignment,
                                      void **block)
{
    (void)self;
    VISUM_TRY(visum_check_request(size, alignment, block));
    void *made = visum_allocate_aligned(size, alignment);
    if (!made)
        return out_of_host_memory(size);
    *block = made;
    return VISUM_OK;
}

static visum_status release_pageable(const visum_allocator *self, void *block)
{
    (void)self;
    visum_free_aligned(block);
    return VISUM_OK;
}

const visum_allocator visum_pageable_allocator = {.size = sizeof(visum_allocator),
                                                  .memory = VISUM_MEMORY_PAGEABLE,
                                                  .allocate = allocate_pageable,
                                                  .release = release_pageable};

visum_status visum_resolve_allocator(const visum_allocator **allocator)
{
    const visum_allocator *given = *allocator;
    if (!given)
        *allocator = &visum_pageable_allocator;
    else if (given->size < sizeof *given || given->reserved || !given->allocate ||
             !given->release || !visum_memory_name(given->memory))
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT,
                          "an allocator needs its size, a kind of memory and both functions");
    return VISUM_OK;
}

visum_status visum_native_allocator(const visum_allocator **allocator, visum_memory memory,
                                    int32_t device)
{
    if (!allocator)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "native_allocator: allocator is NULL");
    if (!visum_memory_name(memory))
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT,
                          "native_allocator: memory is %d, which is not a visum_memory", memory);
    if (memory == VISUM_MEMORY_PAGEABLE) {
        *allocator = &visum_pageable_allocator;
        return VISUM_OK;
    }
    const visum_gpu *gpu = NULL;
    VISUM_TRY(visum_gpu_find(&gpu, device));
    *allocator = &gpu->allocators[memory];
    return VISUM_OK;
}
