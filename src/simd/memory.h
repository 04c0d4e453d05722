/* Hints to the caches. */
#ifndef VISUM_SIMD_MEMORY_H
#define VISUM_SIMD_MEMORY_H

#include "core/cpu.h"
#include "simd/simd.h"

/* To the second level, which can wait for more lines at once than the first. The address may lie
 * anywhere. */
VISUM_INLINE void prefetch(uintptr_t address, int64_t offset)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    __builtin_prefetch((const void *)(address + (uintptr_t)offset), 0, 2);
}

VISUM_INLINE void prefetch_bytes(uintptr_t address, int64_t offset, int64_t count)
{
    for (int64_t line = 0; line < count; line += CACHE_LINE)
        prefetch(address, offset + line);
}

/* For `count` bytes that are reached now, of memory that is gone through in order. */
VISUM_INLINE void prefetch_in_order(uintptr_t address, int64_t offset, int64_t count)
{
    for (int64_t line = 0; line < count; line += CACHE_LINE) {
        const uintptr_t reached = address + (uintptr_t)(offset + line);
        prefetch(reached, visum_prefetch_leads[reached / CACHE_LINE % LEAD_LINES]);
    }
}

/* A store, to an aligned vector, that goes past the caches and so need not read the line first. */
VISUM_INLINE void vu8_stream(uint8_t *to, vu8 v)
{
#if defined(VISUM_ISA_avx512)
    _mm512_stream_si512((void *)to, (__m512i)v);
#elif defined(VISUM_ISA_avx2)
    _mm256_stream_si256((void *)to, (__m256i)v);
#elif defined(VISUM_ISA_baseline)
    _mm_stream_si128((void *)to, (__m128i)v);
#else
    vu8_store(to, v); /* these processors notice a stream by themselves */
#endif
}

/* memcpy(), with such stores for the whole lines. */
VISUM_INLINE void stream_bytes(uint8_t *to, const uint8_t *from, int64_t count)
{
    const int64_t head = visum_min((int64_t)(-(uintptr_t)to % CACHE_LINE), count);
    const int64_t end = count - (count - head) % CACHE_LINE;
    if (head)
        memcpy(to, from, (size_t)head);
    for (int64_t i = head; i < end; i += VECTOR_BYTES)
        vu8_stream(to + i, vu8_load(from + i));
    if (end < count)
        memcpy(to + end, from + end, (size_t)(count - end));
}

/* Other threads may not see what was streamed until this. */
VISUM_INLINE void finish_streaming(void)
{
#ifndef VISUM_ISA_neon
    _mm_sfence();
#endif
}

#endif
