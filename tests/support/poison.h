/* Marks memory as out of bounds for AddressSanitizer. In other builds these do nothing. */
#ifndef VISUM_TESTS_POISON_H
#define VISUM_TESTS_POISON_H

#include <stddef.h>

#if defined(__SANITIZE_ADDRESS__)
#define VISUM_TESTS_ASAN 1
#elif defined(__has_feature)
#define VISUM_TESTS_ASAN __has_feature(address_sanitizer)
#else
#define VISUM_TESTS_ASAN 0
#endif

#if VISUM_TESTS_ASAN
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#endif

static inline void forbid_bytes(const void *start, size_t size)
{
    ASAN_POISON_MEMORY_REGION(start, size);
}

static inline void allow_bytes(const void *start, size_t size)
{
    ASAN_UNPOISON_MEMORY_REGION(start, size);
}

#endif
