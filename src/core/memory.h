/* Allocators, inside the library. */
#ifndef VISUM_CORE_MEMORY_H
#define VISUM_CORE_MEMORY_H

#include <visum/memory.h>

/* What the driver's own blocks have, and textures need. */
enum { VISUM_MAX_ALIGNMENT = 512 };

extern const visum_allocator visum_pageable_allocator;

/* Turns NULL into the pageable allocator, and checks a caller's. */
visum_status visum_resolve_allocator(const visum_allocator **allocator);

/* The arguments of an allocator's `allocate`. */
visum_status visum_check_request(size_t size, size_t alignment, void **block);

/* calloc() for the library's own objects; on failure, NULL and a message. */
void *visum_new(size_t size);

#endif
