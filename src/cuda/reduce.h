/* Reductions over a block and over a grid. Blocks are whole warps. Values are always combined in
 * the same order, so floats come out the same on every run. */
#ifndef VISUM_CUDA_REDUCE_H
#define VISUM_CUDA_REDUCE_H

#include "cuda/device.h"

/* Two integers, or the bits of two doubles. */
VISUM_INLINE uint64_t visum_add_words(uint64_t a, uint64_t b, bool real)
{
    return real ? visum_double_bits(visum_double_from_bits(a) + visum_double_from_bits(b)) : a + b;
}

typedef int32_t visum_merge_kind;
enum { VISUM_MERGE_INTEGERS, VISUM_MERGE_REALS, VISUM_MERGE_LARGEST };

/* Their sum, or the larger of two unsigned integers. A word of 0 changes nothing. */
VISUM_INLINE uint64_t visum_merge_words(uint64_t a, uint64_t b, visum_merge_kind kind)
{
    return kind == VISUM_MERGE_LARGEST ? (a > b ? a : b)
                                       : visum_add_words(a, b, kind == VISUM_MERGE_REALS);
}

/* Merging several values over a block. Each thread puts its values in `table`, which is shared
 * memory of one word for each thread and value. */
VISUM_INLINE void visum_block_put(uint64_t *table, int32_t index, uint64_t value)
{
    table[index * visum_block_threads() + visum_thread()] = value;
}

/* Then this sums each of the first `count` values: integers, or if `real`, the bits of doubles. It
 * starts and ends with a barrier.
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

/* Or this finds the largest of each. It ends with a barrier. */
VISUM_INLINE void visum_block_maxima(uint64_t *table, int count)
{
    const int32_t threads = visum_block_threads(), lane = visum_lane();
    VISUM_NO_UNROLL
    for (int32_t i = 0; i < count; i += 2) {
        /* Two at a time, so that their waits overlap. */
        uint64_t *own = table + (i * threads + visum_thread());
        const uint64_t first = own[0], second = i + 1 < count ? own[threads] : 0;
        own[0] = visum_warp_max64(first);
        if (i + 1 < count)
            own[threads] = visum_warp_max64(second);
    }
    visum_barrier();
    VISUM_NO_UNROLL
    for (int32_t i = visum_warp(); i < count; i += threads >> 5) {
        uint64_t *row = table + (int64_t)i * threads;
        /* Each of these words is another warp's, and lies in another bank. */
        const uint64_t largest =
            visum_warp_max64(lane < threads >> 5 ? row[33 * (int64_t)lane] : 0);
        if (lane == 0)
            row[0] = largest;
    }
    visum_barrier();
}

VISUM_INLINE void visum_block_merge(uint64_t *table, int count, visum_merge_kind kind)
{
    if (kind == VISUM_MERGE_LARGEST)
        visum_block_maxima(table, count);
    else
        visum_block_sums(table, count, kind == VISUM_MERGE_REALS);
}

/* The result for value `index`, afterwards. */
VISUM_INLINE uint64_t visum_block_total(const uint64_t *table, int32_t index)
{
    return table[(int64_t)index * visum_block_threads()];
}

/* A block's place in a grid that gives each image `parts` blocks. */
typedef struct visum_block_share {
    uint32_t image, part;
    uint32_t thread; /* through all the blocks of the image */
} visum_block_share;

VISUM_INLINE visum_block_share visum_find_block_share(uint32_t parts)
{
    const uint32_t block = (uint32_t)visum_block();
    const uint32_t image = block < parts ? 0 : block / parts, part = block - image * parts;
    const visum_block_share share = {
        image, part, part * (uint32_t)visum_block_threads() + (uint32_t)visum_thread()};
    return share;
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

/* Words are posted XORed with this, so that none is 0. No total may equal it: as a double it is a
 * NaN that no f32 gives, and as an integer -2^48 + 1. */
#define VISUM_POSTED 0xffff000000000001

VISUM_INLINE uint64_t visum_collect_posted(uint64_t *slot, uint64_t seen)
{
    /* Every block has arrived, so each is running and will post its words. */
    while (!seen)
        seen = visum_load_fresh64(slot);
    *slot = 0;
    return seen ^ VISUM_POSTED;
}

/* For every thread of `blocks` blocks, before visum_block_merge(), which hides the time that this
 * takes. Its result is for visum_grid_gather(). */
VISUM_INLINE uint64_t visum_grid_arrive(uint64_t *exchange)
{
    /* The offset is 0. If ptxas saw that, it would pool the warp's atomics and wait for the result.
     */
    const int32_t offset = visum_thread() - (visum_block_threads() - 1);
    return offset >= 0 ? visum_atomic_add64(exchange + offset, 1) : 0;
}

/* Then, after the merge, this returns true in the last block to have arrived, whose table holds the
 * totals of all, ready to be merged. The blocks are no more than the threads of one. `exchange` is
 * 1 + count * blocks zeros, and is left so; `flag` is in shared memory. It waits for no fence. */
VISUM_INLINE bool visum_grid_gather(uint64_t *table, int count, uint64_t *exchange,
                                    uint64_t earlier, uint32_t block, uint32_t blocks,
                                    uint32_t *flag)
{
    const uint32_t thread = (uint32_t)visum_thread();
    if (thread < (uint32_t)count)
        visum_atomic_add64(&exchange[1 + thread * blocks + block],
                           visum_block_total(table, (int32_t)thread) ^ VISUM_POSTED);
    if (visum_thread() == visum_block_threads() - 1)
        *flag = earlier == blocks - 1;
    visum_barrier();
    if (!*flag)
        return false;
    if (thread == 0)
        *exchange = 0;
    VISUM_NO_UNROLL
    for (int i = 0; i < count; i += 2) {
        /* Two at a time, so that their loads overlap. */
        uint64_t *slot = exchange + (1 + (uint32_t)i * blocks + thread);
        const bool has_first = thread < blocks, has_second = has_first && i + 1 < count;
        const uint64_t first = has_first ? visum_load_fresh64(slot) : 0;
        const uint64_t second = has_second ? visum_load_fresh64(slot + blocks) : 0;
        visum_block_put(table, i, has_first ? visum_collect_posted(slot, first) : 0);
        if (i + 1 < count)
            visum_block_put(table, i + 1,
                            has_second ? visum_collect_posted(slot + blocks, second) : 0);
    }
    return true;
}

#endif
