/* Kernels that exist only for tests: one that uses each primitive, and one that breaks rules. */
#ifndef VISUM_TESTS_PROBE_H
#define VISUM_TESTS_PROBE_H

#include "core/portable.h"

enum { PROBE_THREADS = 96, PROBE_BLOCKS = 5, PROBE_ROW_BYTES = 61 };

/* What one thread is given, and what it finds. */
typedef struct probe_thread {
    uint32_t a, b, c;
    uint32_t neighbour, shuffled, ballot, sum32, dot, difference, permuted, funnelled, ticket;
    uint64_t sum64, shuffled64, largest;
    int64_t product;
    uint32_t loaded[4], halves;
    uint32_t mixed_dot, pair_dots[3], rounded, saturated, swapped, replaced;
} probe_thread;

/* Any float, or a quarter near the range of a byte. */
VISUM_INLINE float probe_float(uint32_t a, uint32_t b)
{
    return b & 1 ? visum_float_from_bits(a) : (float)(a % 1100) / 4 - 9;
}

typedef struct probe_memory {
    probe_thread threads[PROBE_BLOCKS * PROBE_THREADS];
    uint64_t total;
    uint32_t tickets;
    uint8_t row[PROBE_ROW_BYTES + 16];
} probe_memory;

enum {
    OFFENCE_NONE,
    OFFENCE_MISALIGNED_WORD,
    OFFENCE_MISALIGNED_WIDE_LOAD,
    OFFENCE_WIDE_LOAD_FROM_SHARED,
    OFFENCE_PAST_SHARED,
    OFFENCE_BEFORE_SHARED,
    OFFENCE_PAST_BLOCK,
    OFFENCE_DIVERGENT_SHUFFLE,
    OFFENCE_NO_BARRIER
};

typedef struct probe_args {
    probe_memory *memory;
    int32_t offence;
} probe_args;

#endif
