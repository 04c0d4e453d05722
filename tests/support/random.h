/* Seeded random numbers (SplitMix64), the same on every machine. */
#ifndef VISUM_TESTS_RANDOM_H
#define VISUM_TESTS_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

typedef struct random_state {
    uint64_t counter;
} random_state;

static inline uint64_t random_bits(random_state *random)
{
    uint64_t bits = random->counter += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

/* From low to high, both included. */
static inline int64_t random_between(random_state *random, int64_t low, int64_t high)
{
    return low + (int64_t)(random_bits(random) % (uint64_t)(high - low + 1));
}

static inline bool random_one_in(random_state *random, int64_t chances)
{
    return random_between(random, 1, chances) == 1;
}

/* From 0 to just under 1. */
static inline double random_unit(random_state *random)
{
    return (double)(random_bits(random) >> 11) * 0x1p-53;
}

#endif
