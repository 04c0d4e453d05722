#include "support/guarded.h"

#include <stdlib.h>
#include <string.h>
#ifdef _WIN32
#include <windows.h>
#else
#include <sys/mman.h>
#endif

#include "core/call.h"
#include "core/memory.h"
#include "core/system.h"
#include "support/devices.h"
#include "support/poison.h"

enum { GUARD_BYTES = 64 << 10 };

static uint8_t *host_bytes(int64_t size)
{
    void *bytes = NULL;
    must(visum_pageable_allocator.allocate(&visum_pageable_allocator, (size_t)size, 64, &bytes));
    return bytes;
}

visum_image dense_host_image(const visum_image *shape)
{
    visum_image image =
        visum_dense_image(shape->type, shape->width, shape->height, shape->channels, shape->batch);
    image.data = image.block = host_bytes(image.batch_stride * image.batch);
    image.allocator = &visum_pageable_allocator;
    return image;
}

static size_t mapping_size(const guarded_image *guarded)
{
    return (size_t)guarded->where.size + 2 * (size_t)GUARD_BYTES;
}

/* NULL on failure. */
static uint8_t *map_between_guards(const guarded_image *guarded)
{
    const size_t size = (size_t)guarded->where.size;
#ifdef _WIN32
    uint8_t *guard = VirtualAlloc(NULL, mapping_size(guarded), MEM_RESERVE, PAGE_NOACCESS);
    return guard ? VirtualAlloc(guard + GUARD_BYTES, size, MEM_COMMIT, PAGE_READWRITE) : NULL;
#else
    uint8_t *guard =
        mmap(NULL, mapping_size(guarded), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return guard == MAP_FAILED || mprotect(guard + GUARD_BYTES, size, PROT_READ | PROT_WRITE)
               ? NULL
               : guard + GUARD_BYTES;
#endif
}

static void unmap(const guarded_image *guarded)
{
#ifdef _WIN32
    VirtualFree(guarded->block - GUARD_BYTES, 0, MEM_RELEASE);
#else
    munmap(guarded->block - GUARD_BYTES, mapping_size(guarded));
#endif
}

static uint8_t *allocate_block(const guarded_image *guarded)
{
    const size_t size = (size_t)guarded->where.size;
    if (guarded->image.memory != VISUM_MEMORY_PAGEABLE) {
        const visum_allocator *allocator = allocator_for(guarded->stream, guarded->image.memory);
        void *block = NULL;
        must(allocator->allocate(allocator, size, VISUM_MAX_ALIGNMENT, &block));
        return block;
    }
    uint8_t *block = map_between_guards(guarded);
    if (!block)
        must(visum_set_error(VISUM_ERROR_OUT_OF_MEMORY, "cannot map %zu bytes", size));
    return block;
}

static bool sanitizer_sees(const guarded_image *guarded)
{
    return VISUM_TESTS_ASAN && (guarded->image.memory == VISUM_MEMORY_PAGEABLE || standin());
}

static void forbid_gaps(const guarded_image *guarded)
{
    const visum_image *image = &guarded->image;
    if (!sanitizer_sees(guarded) || !visum_is_interleaved(image))
        return;
    forbid_bytes(guarded->block, (size_t)guarded->where.size);
    for (int64_t n = 0; n < image->batch; n++)
        for (int64_t y = 0; y < image->height; y++)
            allow_bytes(visum_element_at(image, n, y, 0, 0), (size_t)visum_row_bytes(image));
}

static void allow_gaps(const guarded_image *guarded)
{
    must(visum_stream_synchronize(guarded->stream));
    if (sanitizer_sees(guarded))
        allow_bytes(guarded->block, (size_t)guarded->where.size);
}

static void copy_block(const guarded_image *guarded, uint8_t *to, const uint8_t *from)
{
    const size_t size = (size_t)guarded->where.size;
    allow_gaps(guarded);
    if (guarded->image.memory == VISUM_MEMORY_DEVICE) {
        visum_call call;
        if (visum_call_begin(&call, guarded->stream, "a test's own copy"))
            visum_note(&call, VISUM_CU(cuMemcpyAsync, visum_cu_pointer(to), visum_cu_pointer(from),
                                       size, guarded->stream->native));
        visum_call_wait(&call, "waiting");
        must(visum_call_end(&call));
    } else {
        memcpy(to, from, size);
    }
    forbid_gaps(guarded);
}

guarded_image guarded_create(visum_stream *stream, const layout *where, visum_memory memory,
                             const visum_image *contents)
{
    guarded_image made = {.image.memory = memory, .stream = stream, .where = *where};
    made.block = allocate_block(&made);
    made.image = view_in(where, made.block);
    made.image.memory = memory;
    made.image.device = memory == VISUM_MEMORY_PAGEABLE ? 0 : visum_stream_gpu(stream);

    /* The sentinels are random, so that one that is read changes the result. */
    made.initial = host_bytes(where->size);
    random_state random = {(uint64_t)(where->size + where->offset)};
    for (int64_t i = 0; i < where->size; i += 8)
        visum_store_bits(made.initial + i, 8, random_bits(&random));
    const visum_image initial = view_in(where, made.initial);
    if (contents)
        copy_elements(contents, &initial);
    guarded_reset(&made);
    return made;
}

void guarded_reset(const guarded_image *guarded)
{
    copy_block(guarded, guarded->block, guarded->initial);
}

bool guarded_read(const guarded_image *guarded, const visum_image *contents)
{
    uint8_t *bytes = host_bytes(guarded->where.size);
    copy_block(guarded, bytes, guarded->block);
    if (contents) {
        const visum_image now = view_in(&guarded->where, bytes);
        const visum_image initial = view_in(&guarded->where, guarded->initial);
        copy_elements(&now, contents);
        copy_elements(&initial, &now);
    }
    const bool intact = memcmp(bytes, guarded->initial, (size_t)guarded->where.size) == 0;
    visum_free_aligned(bytes);
    return intact;
}

void guarded_destroy(guarded_image *guarded)
{
    if (!guarded->block)
        return;
    allow_gaps(guarded);
    if (guarded->image.memory == VISUM_MEMORY_PAGEABLE) {
        unmap(guarded);
    } else {
        const visum_allocator *allocator = allocator_for(guarded->stream, guarded->image.memory);
        must(allocator->release(allocator, guarded->block));
    }
    visum_free_aligned(guarded->initial);
    *guarded = (guarded_image){0};
}
