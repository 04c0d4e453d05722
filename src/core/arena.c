/* The stack arena. Its books are kept on the host, since the block may lie on a GPU. */
#include <stdlib.h>

#include "core/image.h"
#include "core/memory.h"
#include "core/status.h"

typedef struct piece {
    void *start;
    size_t used_before;
} piece;

struct visum_arena {
    visum_allocator allocator;
    const visum_allocator *parent; /* NULL if the block is the caller's */
    uint8_t *block;
    size_t size, used, peak;
    piece *pieces;
    size_t piece_count, piece_capacity;
};

static visum_status make_room_for_piece(visum_arena *arena)
{
    if (arena->piece_count < arena->piece_capacity)
        return VISUM_OK;
    const size_t capacity = arena->piece_capacity ? 2 * arena->piece_capacity : 64;
    piece *pieces = realloc(arena->pieces, capacity * sizeof *pieces);
    if (!pieces)
        return VISUM_FAIL(VISUM_ERROR_OUT_OF_MEMORY, "arena: no host memory to record a piece");
    arena->pieces = pieces;
    arena->piece_capacity = capacity;
    return VISUM_OK;
}

static visum_status allocate(const visum_allocator *self, size_t size, size_t alignment,
                             void **block)
{
    visum_arena *arena = self->context;
    VISUM_TRY(visum_check_request(size, alignment, block));
    const size_t padding = -(uintptr_t)(arena->block + arena->used) & (alignment - 1);
    const size_t left = arena->size - arena->used;
    if (padding > left || size > left - padding)
        return VISUM_FAIL(VISUM_ERROR_OUT_OF_MEMORY,
                          "arena: %zu bytes, aligned to %zu, do not fit in the %zu left of %zu",
                          size, alignment, left, arena->size);
    VISUM_TRY(make_room_for_piece(arena));

    *block = arena->block + arena->used + padding;
    arena->pieces[arena->piece_count++] = (piece){*block, arena->used};
    arena->used += padding + size;
    if (arena->used > arena->peak)
        arena->peak = arena->used;
    return VISUM_OK;
}

static visum_status release(const visum_allocator *self, void *block)
{
    visum_arena *arena = self->context;
    if (!arena->piece_count)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "arena: %p is released, but no piece is in use",
                          block);
    const piece *last = &arena->pieces[arena->piece_count - 1];
    if (last->start != block)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT,
                          "arena: %p is released out of order; the latest piece, %p, must go first",
                          block, last->start);
    arena->used = last->used_before;
    arena->piece_count--;
    return VISUM_OK;
}

visum_status visum_arena_wrap(visum_arena **arena, void *block, size_t size, visum_memory memory,
                              int32_t device)
{
    if (!arena || !block)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "arena_wrap: %s is NULL",
                          arena ? "block" : "arena");
    if (!visum_memory_name(memory))
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT,
                          "arena_wrap: memory is %d, which is not a visum_memory", memory);
    visum_arena *made = visum_new(sizeof *made);
    if (!made)
        return VISUM_ERROR_OUT_OF_MEMORY;
    made->allocator = (visum_allocator){.size = sizeof(visum_allocator),
                                        .memory = memory,
                                        .device = device,
                                        .context = made,
                                        .allocate = allocate,
                                        .release = release};
    made->block = block;
    made->size = size;
    *arena = made;
    return VISUM_OK;
}

visum_status visum_arena_create(visum_arena **arena, const visum_allocator *parent, size_t size)
{
    if (!arena)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "arena_create: arena is NULL");
    VISUM_TRY(visum_resolve_allocator(&parent));
    void *block = NULL;
    VISUM_TRY(parent->allocate(parent, size, VISUM_MAX_ALIGNMENT, &block));
    const visum_status status =
        visum_arena_wrap(arena, block, size, parent->memory, parent->device);
    if (status < 0)
        parent->release(parent, block);
    else
        (*arena)->parent = parent;
    return status;
}

const visum_allocator *visum_arena_allocator(visum_arena *arena)
{
    return &arena->allocator;
}

size_t visum_arena_peak(const visum_arena *arena)
{
    return arena->peak;
}

void visum_arena_destroy(visum_arena *arena)
{
    if (!arena)
        return;
    if (arena->parent)
        arena->parent->release(arena->parent, arena->block);
    free(arena->pieces);
    free(arena);
}
