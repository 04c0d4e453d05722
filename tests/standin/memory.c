/* Blocks, pools, copies and textures. */
#include <stdlib.h>
#include <string.h>

#include "cuda/driver.h"
#include "standin/standin.h"

typedef struct allocation {
    guarded_pages pages;
    visum_memory memory;
    cu_context context;
    cu_graph owner; /* if it was allocated under capture */
    struct allocation *next;
} allocation;

struct CUmemPoolHandle_st {
    cu_pool next;
};

static allocation *blocks;
static bool device_memory_is_exposed;

void standin_expose_device_memory(bool exposed)
{
    if (exposed == device_memory_is_exposed)
        return;
    device_memory_is_exposed = exposed;
    for (const allocation *each = blocks; each; each = each->next)
        if (each->memory == VISUM_MEMORY_DEVICE)
            pages_set_reachable(&each->pages, exposed);
}

static allocation *find_block(cu_pointer address)
{
    allocation *found = blocks;
    while (found && address - visum_cu_pointer(found->pages.data) >= found->pages.size)
        found = found->next;
    return found;
}

static allocation *find_block_at(cu_pointer start)
{
    allocation *found = find_block(start);
    return found && visum_cu_pointer(found->pages.data) == start ? found : NULL;
}

bool standin_owns(cu_pointer start, size_t size)
{
    const allocation *found = find_block(start);
    return found && start + size <= visum_cu_pointer(found->pages.data) + found->pages.size;
}

cu_result
standin_cuPointerGetAttributes(unsigned count,
                               int *attributes, /* NOLINT(readability-non-const-parameter) */
                               void **values, cu_pointer address)
{
    STANDIN_CALL(NEEDS_INIT);
    const allocation *found = find_block(address);
    for (unsigned i = 0; i < count; i++) {
        int *value = values[i];
        *value = 0;
        if (found && attributes[i] == VCU_POINTER_ATTRIBUTE_MEMORY_TYPE)
            *value =
                found->memory == VISUM_MEMORY_PINNED ? VCU_MEMORYTYPE_HOST : VCU_MEMORYTYPE_DEVICE;
        if (found && attributes[i] == VCU_POINTER_ATTRIBUTE_IS_MANAGED)
            *value = found->memory == VISUM_MEMORY_MANAGED;
        if (attributes[i] == VCU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)
            *value = found ? (int)(found->context - standin_gpu(0)) : -2;
    }
    return VCUDA_SUCCESS;
}

static cu_result allocate(cu_pointer *block, size_t size, visum_memory memory)
{
    if (!size)
        return VCUDA_ERROR_INVALID_VALUE;
    const size_t capacity = standin_current_context()->memory_size;
    guarded_pages pages;
    if ((visum_standin.fail_allocation && !--visum_standin.fail_allocation) || size > capacity ||
        size + (size_t)visum_standin.live.bytes > capacity ||
        !pages_map(&pages, size, STANDIN_BLOCK_ALIGNMENT))
        return VCUDA_ERROR_OUT_OF_MEMORY;
    if (memory == VISUM_MEMORY_DEVICE)
        pages_set_reachable(&pages, device_memory_is_exposed);
    allocation *made = standin_new(sizeof *made);
    *made = (allocation){
        .pages = pages, .memory = memory, .context = standin_current_context(), .next = blocks};
    blocks = made;
    visum_standin.allocations++;
    visum_standin.live.blocks++;
    visum_standin.live.bytes += (int64_t)size;
    *block = visum_cu_pointer(pages.data);
    return VCUDA_SUCCESS;
}

static void release(allocation *gone)
{
    allocation **link = &blocks;
    while (*link && *link != gone)
        link = &(*link)->next;
    if (!*link)
        standin_fault("a block is freed twice");
    *link = gone->next;
    visum_standin.live.blocks--;
    visum_standin.live.bytes -= (int64_t)gone->pages.size;
    pages_unmap(&gone->pages);
    free(gone);
}

void standin_free_blocks_of(cu_graph graph)
{
    for (allocation *each = blocks, *next; each; each = next) {
        next = each->next;
        if (each->owner == graph)
            release(each);
    }
}

static cu_result allocate_now(cu_pointer *block, size_t size, visum_memory memory)
{
    STANDIN_TRY(standin_check_unsafe_call());
    return allocate(block, size, memory);
}

static cu_result release_now(cu_pointer start, bool pinned)
{
    STANDIN_TRY(standin_check_unsafe_call());
    visum_standin.waits++;
    standin_run_everything();
    allocation *found = find_block_at(start);
    if (!found || pinned != (found->memory == VISUM_MEMORY_PINNED))
        return VCUDA_ERROR_INVALID_VALUE;
    release(found);
    return VCUDA_SUCCESS;
}

cu_result standin_cuMemAlloc(cu_pointer *block, size_t size)
{
    STANDIN_CALL(NEEDS_CONTEXT);
    return allocate_now(block, size, VISUM_MEMORY_DEVICE);
}

cu_result standin_cuMemAllocManaged(cu_pointer *block, size_t size, unsigned flags)
{
    STANDIN_CALL(NEEDS_CONTEXT);
    if (flags != VCU_MEM_ATTACH_GLOBAL)
        return VCUDA_ERROR_INVALID_VALUE;
    return allocate_now(block, size, VISUM_MEMORY_MANAGED);
}

cu_result standin_cuMemHostAlloc(void **block, size_t size, unsigned flags)
{
    STANDIN_CALL(NEEDS_CONTEXT);
    if (flags != (VCU_MEMHOSTALLOC_PORTABLE | VCU_MEMHOSTALLOC_DEVICEMAP))
        standin_fault("only pinned memory that every GPU can reach is modelled");
    cu_pointer pointer = 0;
    STANDIN_TRY(allocate_now(&pointer, size, VISUM_MEMORY_PINNED));
    *block = visum_cu_address(pointer);
    return VCUDA_SUCCESS;
}

cu_result standin_cuMemFree(cu_pointer block)
{
    STANDIN_CALL(NEEDS_CONTEXT);
    return release_now(block, false);
}

cu_result standin_cuMemFreeHost(void *block)
{
    STANDIN_CALL(NEEDS_CONTEXT);
    return release_now(visum_cu_pointer(block), true);
}

/* Pools keep nothing, so that a use after the free faults. */

cu_result standin_cuMemPoolCreate(cu_pool *pool, const cu_pool_properties *properties)
{
    STANDIN_CALL(NEEDS_INIT);
    cu_context gpu = standin_gpu(properties->location_id);
    if (!gpu || properties->allocation_type != VCU_MEM_ALLOCATION_TYPE_PINNED ||
        properties->location_type != VCU_MEM_LOCATION_TYPE_DEVICE)
        return VCUDA_ERROR_INVALID_VALUE;
    if (!gpu->has_pools)
        return VCUDA_ERROR_NOT_SUPPORTED;
    *pool = standin_new(sizeof **pool);
    (*pool)->next = gpu->pools;
    gpu->pools = *pool;
    return VCUDA_SUCCESS;
}

cu_result standin_cuMemPoolSetAttribute(cu_pool pool, int attribute, void *value)
{
    STANDIN_CALL(NEEDS_INIT);
    const bool valid = pool && value && attribute == VCU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
    return valid ? VCUDA_SUCCESS : VCUDA_ERROR_INVALID_VALUE;
}

cu_result standin_cuMemPoolTrimTo(cu_pool pool, size_t keep)
{
    (void)keep;
    STANDIN_CALL(NEEDS_INIT);
    return pool ? VCUDA_SUCCESS : VCUDA_ERROR_INVALID_VALUE;
}

cu_result standin_cuMemAllocFromPoolAsync(cu_pointer *block, size_t size, cu_pool pool,
                                          cu_stream stream)
{
    STANDIN_CALL(NEEDS_CONTEXT);
    STANDIN_TRY(standin_find_stream(&stream));
    if (!pool)
        return VCUDA_ERROR_INVALID_VALUE;
    STANDIN_TRY(allocate(block, size, VISUM_MEMORY_DEVICE));
    blocks->owner = stream->capture;
    return VCUDA_SUCCESS;
}

/* A graph's block stays until the graph goes, but holds nothing from one replay to the next. */
static void release_in_order(const void *argument)
{
    allocation *gone = find_block_at(*(const cu_pointer *)argument);
    if (!gone)
        standin_fault("a block is freed twice");
    if (gone->owner)
        pages_poison(&gone->pages);
    else
        release(gone);
}

cu_result standin_cuMemFreeAsync(cu_pointer block, cu_stream stream)
{
    STANDIN_CALL(NEEDS_CONTEXT);
    STANDIN_TRY(standin_find_stream(&stream));
    const allocation *found = find_block_at(block);
    if (!found || found->owner != stream->capture)
        return standin_spoil(stream->capture, VCUDA_ERROR_INVALID_VALUE);
    standin_enqueue(stream, release_in_order, &block, sizeof block);
    return VCUDA_SUCCESS;
}

static void copy_rows(const void *argument)
{
    const cu_copy_2d *copy = argument;
    for (size_t y = 0; y < copy->height; y++)
        memcpy(visum_cu_address(copy->dst.pointer + y * copy->dst.pitch),
               visum_cu_address(copy->src.pointer + y * copy->src.pitch), copy->row_bytes);
}

static bool overruns_block(const cu_copy_2d *copy, const cu_copy_side *side)
{
    return find_block(side->pointer) &&
           !standin_owns(side->pointer, (copy->height - 1) * side->pitch + copy->row_bytes);
}

/* With pageable memory, and from host memory to host memory. */
static bool blocks_the_host(const cu_copy_2d *copy)
{
    const allocation *src = find_block(copy->src.pointer), *dst = find_block(copy->dst.pointer);
    return !src || !dst ||
           (src->memory == VISUM_MEMORY_PINNED && dst->memory == VISUM_MEMORY_PINNED);
}

static cu_result queue_copy(const cu_copy_2d *copy, cu_stream stream)
{
    STANDIN_TRY(standin_find_stream(&stream));
    if (overruns_block(copy, &copy->src) || overruns_block(copy, &copy->dst))
        return VCUDA_ERROR_INVALID_VALUE;
    standin_enqueue(stream, copy_rows, copy, sizeof *copy);
    if (!stream->capture && blocks_the_host(copy)) {
        visum_standin.waits++;
        standin_run_until(stream->id, UINT64_MAX);
    }
    return VCUDA_SUCCESS;
}

cu_result standin_cuMemcpyAsync(cu_pointer dst, cu_pointer src, size_t size, cu_stream stream)
{
    STANDIN_CALL(NEEDS_CONTEXT);
    return queue_copy(&(cu_copy_2d){{.pointer = src}, {.pointer = dst}, size, 1}, stream);
}

static bool side_is_valid(const cu_copy_side *side, size_t row_bytes)
{
    return side->memory_type == VCU_MEMORYTYPE_UNIFIED && !side->x && !side->y &&
           side->pitch >= row_bytes && side->pitch <= INT32_MAX;
}

cu_result standin_cuMemcpy2DAsync(const cu_copy_2d *copy, cu_stream stream)
{
    STANDIN_CALL(NEEDS_CONTEXT);
    if (!side_is_valid(&copy->src, copy->row_bytes) || !side_is_valid(&copy->dst, copy->row_bytes))
        return VCUDA_ERROR_INVALID_VALUE;
    return queue_copy(copy, stream);
}

typedef struct byte_fill {
    cu_pointer start;
    size_t size;
    unsigned char value;
} byte_fill;

static void fill_bytes(const void *argument)
{
    const byte_fill *fill = argument;
    memset(visum_cu_address(fill->start), fill->value, fill->size);
}

cu_result standin_cuMemsetD8Async(cu_pointer dst, unsigned char value, size_t size,
                                  cu_stream stream)
{
    STANDIN_CALL(NEEDS_CONTEXT);
    STANDIN_TRY(standin_find_stream(&stream));
    if (!standin_owns(dst, size))
        return VCUDA_ERROR_INVALID_VALUE;
    standin_enqueue(stream, fill_bytes, &(byte_fill){dst, size, value}, sizeof(byte_fill));
    return VCUDA_SUCCESS;
}

/* No kernel of visum's samples a texture, so one is only checked and counted. */

cu_result standin_cuTexObjectCreate(cu_texture *texture, const cu_pitched_resource *resource,
                                    const cu_sampling *sampling, const void *view)
{
    STANDIN_CALL(NEEDS_CONTEXT);
    const bool filters_integers =
        sampling->filter == VCU_TR_FILTER_MODE_LINEAR && sampling->flags & VCU_TRSF_READ_AS_INTEGER;
    if (view || filters_integers || resource->kind != VCU_RESOURCE_TYPE_PITCH2D ||
        resource->pointer % STANDIN_BLOCK_ALIGNMENT || resource->pitch % STANDIN_PITCH_ALIGNMENT ||
        resource->channels == 3 || resource->channels > 4 ||
        !standin_owns(resource->pointer, (resource->height - 1) * resource->pitch + 1))
        return VCUDA_ERROR_INVALID_VALUE;
    static cu_texture last_texture;
    *texture = ++last_texture;
    visum_standin.live.textures++;
    return VCUDA_SUCCESS;
}

cu_result standin_cuTexObjectDestroy(cu_texture texture)
{
    STANDIN_CALL(NEEDS_CONTEXT);
    if (!texture || !visum_standin.live.textures)
        return VCUDA_ERROR_INVALID_VALUE;
    visum_standin.live.textures--;
    return VCUDA_SUCCESS;
}
