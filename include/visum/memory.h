/* Kinds of memory, allocators, and a stack arena. */
#ifndef VISUM_MEMORY_H
#define VISUM_MEMORY_H

#include <visum/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t visum_memory;
enum {
    VISUM_MEMORY_PAGEABLE = 0, /* ordinary host memory */
    VISUM_MEMORY_PINNED = 1,   /* page-locked host memory, which a GPU copies without a wait */
    VISUM_MEMORY_MANAGED = 2,  /* unified memory, usable from CPU and GPU streams */
    VISUM_MEMORY_DEVICE = 3    /* one GPU's own memory */
};

/* A source of memory. To supply your own, fill every field; the struct must outlive its blocks. */
typedef struct visum_allocator {
    uint32_t size;       /* sizeof(visum_allocator) */
    visum_memory memory; /* where its blocks live */
    int32_t device;      /* which GPU, unless the memory is pageable */
    int32_t reserved;    /* zero */
    void *context;       /* yours */
    /* `alignment` is a power of two, at most 512. Fail through visum_set_error(). */
    visum_status (*allocate)(const struct visum_allocator *self, size_t size, size_t alignment,
                             void **block);
    visum_status (*release)(const struct visum_allocator *self, void *block);
} visum_allocator;

/* The system's or the driver's allocator for a kind of memory. It lasts for ever and any thread may
 * use it. All but the pageable one load the driver. Releasing a block that a GPU can reach waits
 * for the work queued on that GPU. */
VISUM_API visum_status visum_native_allocator(const visum_allocator **allocator,
                                              visum_memory memory, int32_t device);

/* Asks the driver, which it loads, where an address lies. What that does not know is pageable. */
VISUM_API visum_status visum_memory_locate(const void *address, visum_memory *memory,
                                           int32_t *device);

/* Hands out pieces of one block, which are released in the reverse order. A release out of order is
 * refused and changes nothing. For one thread at a time; it never waits for a GPU. */
typedef struct visum_arena visum_arena;

/* An arena over `size` bytes taken from `parent` (NULL: pageable memory). */
VISUM_API visum_status visum_arena_create(visum_arena **arena, const visum_allocator *parent,
                                          size_t size);

/* An arena over the caller's block, which it does not own. */
VISUM_API visum_status visum_arena_wrap(visum_arena **arena, void *block, size_t size,
                                        visum_memory memory, int32_t device);

VISUM_API const visum_allocator *visum_arena_allocator(visum_arena *arena);

/* The most bytes that were in use at once, padding included. */
VISUM_API size_t visum_arena_peak(const visum_arena *arena);

/* Ends the arena and every piece still in use. NULL is ignored. */
VISUM_API void visum_arena_destroy(visum_arena *arena);

#ifdef __cplusplus
}
#endif

#endif
