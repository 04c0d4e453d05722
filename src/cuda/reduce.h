/* Reductions over a block and over a grid. Blocks are whole warps. Values are always combined in
 * the same order, so floats come out the same on every run. */
#ifndef VISUM_CUDA_REDUCE_H
#define VISUM_CUDA_REDUCE_H

#include "cuda/device.h"

/* The number of the lowest bit that is set, in a word that is not 0. */
VISUM_INLINE int32_t visum_lowest_bit(uint32_t bits)
{
    return (int32_t)(visum_float_bits((float)(bits & (0 - bits))) >> 23) - 127;
}

/* Two integers, or the bits of two doubles. */
VISUM_INLINE uint64_t visum_add_words(uint64_t a, uint64_t b, bool real)
{
    return real ? visum_double_bits(visum_double_from_bits(a) + visum_double_from_bits(b)) : a + b;
}

/* Sums of several values over a block. Each thread puts its values in `table`, which is shared
 * memory of one word for each thread and value. */
VISUM_INLINE void visum_block_put(uint64_t *table, int32_t index, uint64_t value)
{
    table[index * visum_block_threads() + visum_thread()] = value;
}

/* Then this sums the first `count` values: integers, or if `real`, the bits of doubles. It starts
 * and ends with a barrier.
 *
 * One warp sums each value. A shuffle tree in every warp would be slower, since all the warps come
 * here at once and share one shuffle unit. */
VISUM_INLINE void visum_block_sums(uint64_t *table, int count, bool real)
{
    const int32_t threads = visum_block_threads();
    visum_barrier();
    VISUM_NO_UNROLL
    for (int32_t i = visum_warp(); i < count; i += threads >> 5) {
        uint64_t *row = table + (int64_t)i * threads;
        uint64_t sum = 0;
        for (int32_t warp = 0; warp < threads >> 5; warp++)
            sum = visum_add_words(sum, row[32 * warp + visum_lane()], real);
        VISUM_UNROLL
        for (int lanes = 16; lanes; lanes /= 2)
            sum = visum_add_words(sum, visum_shuffle_xor64(sum, lanes), real);
        if (visum_lane() == 0)
            row[0] = sum;
    }
    visum_barrier();
}

/* The sum of value `index`, afterwards. */
VISUM_INLINE uint64_t visum_block_total(const uint64_t *table, int32_t index)
{
    return table[(int64_t)index * visum_block_threads()];
}

enum { VISUM_GRID_SUM_BITS = 52 };

/* For one whole warp of each of `blocks` blocks, at most 4,095: sums the values of its first
 * `count` lanes over those blocks. Returns true in one of the warps, whose values have become the
 * sums, which must be under 2^52. `totals` is zeros, and is left so.
 *
 * Each total counts its own arrivals in its top bits, which spares a fence and a second atomic. */
VISUM_INLINE bool visum_grid_sums(uint64_t *value, uint64_t *totals, int count, uint32_t blocks)
{
    const uint64_t arrival = (uint64_t)1 << VISUM_GRID_SUM_BITS;
    const int32_t lane = visum_lane();
    uint64_t total = *value + arrival;
    if (lane < count)
        total += visum_atomic_add64(&totals[lane], total);
    if (!visum_ballot(lane == 0 && total >> VISUM_GRID_SUM_BITS == blocks))
        return false;
    if (lane < count) {
        /* Every block has reached its atomics, but some may still be on their way. */
        while (total >> VISUM_GRID_SUM_BITS != blocks)
            total = visum_load_fresh64(&totals[lane]);
        totals[lane] = 0;
        *value = total & (arrival - 1);
    }
    return true;
}

/* Hands a double to another block with no fence, through a slot that is zero until it holds it. */
VISUM_INLINE void visum_post(uint64_t *slot, double value)
{
    const uint64_t inverse = ~visum_double_bits(value);
    visum_atomic_add64(slot, inverse ? inverse : 1); /* one NaN stands for another */
}

/* The value in a slot that visum_load_fresh64() has found not to be zero. */
VISUM_INLINE double visum_posted_value(uint64_t slot)
{
    return visum_double_from_bits(~slot);
}

/* For every thread of `blocks` blocks. Returns true in the last block to come, which can then read
 * with visum_load_fresh64() what the others wrote before. `arrivals` is zero, and is left so;
 * `flag` is in shared memory. */
VISUM_INLINE bool visum_block_is_last(uint32_t *arrivals, uint32_t blocks, uint32_t *flag)
{
    visum_barrier();
    if (visum_thread() == 0) {
        visum_fence();
        *flag = visum_atomic_add32(arrivals, 1) == blocks - 1;
        if (*flag) {
            *arrivals = 0;
            visum_fence();
        }
    }
    visum_barrier();
    return *flag;
}

#endif
