/* The prelude of every kernel. A .cu file is in the subset of C that is also C++, so that the
 * stand-in driver of the tests can compile it for the host. */
#ifndef VISUM_CUDA_DEVICE_H
#define VISUM_CUDA_DEVICE_H

#include <cuda/primitives.h>

VISUM_INLINE int32_t visum_lane(void)
{
    return visum_thread() & 31;
}

VISUM_INLINE int32_t visum_warp(void)
{
    return visum_thread() >> 5;
}

/* The thread's number in the whole grid. */
VISUM_INLINE int64_t visum_global_thread(void)
{
    return (int64_t)visum_block() * visum_block_threads() + visum_thread();
}

VISUM_INLINE float visum_shuffle_float(float value, int32_t lane)
{
    return visum_float_from_bits(visum_shuffle(visum_float_bits(value), lane));
}

VISUM_INLINE uint64_t visum_shuffle64(uint64_t value, int32_t lane)
{
    const uint64_t high = visum_shuffle((uint32_t)(value >> 32), lane);
    return high << 32 | visum_shuffle((uint32_t)value, lane);
}

VISUM_INLINE uint64_t visum_shuffle_xor64(uint64_t value, int32_t lanes)
{
    return (uint64_t)visum_shuffle_xor((uint32_t)(value >> 32), lanes) << 32 |
           visum_shuffle_xor((uint32_t)value, lanes);
}

/* Sums over a warp, given to each of its lanes. */

VISUM_INLINE uint32_t visum_warp_sum32(uint32_t value)
{
    VISUM_UNROLL
    for (int lanes = 16; lanes; lanes /= 2)
        value += visum_shuffle_xor(value, lanes);
    return value;
}

VISUM_INLINE uint64_t visum_warp_sum64(uint64_t value)
{
    VISUM_UNROLL
    for (int lanes = 16; lanes; lanes /= 2)
        value += visum_shuffle_xor64(value, lanes);
    return value;
}

/* The largest, likewise. */
VISUM_INLINE uint64_t visum_warp_max64(uint64_t value)
{
    const uint32_t own = (uint32_t)(value >> 32), high = visum_warp_max32(own);
    return (uint64_t)high << 32 | visum_warp_max32(own == high ? (uint32_t)value : 0);
}

/* The 16 bytes of a row of `size` bytes from `offset` on, at any alignment, with zeros past its
 * end. No byte outside the row is read. The launch must not write the row. */
VISUM_INLINE visum_words4 visum_load16_within(const uint8_t *row, int64_t offset, int64_t size)
{
    const uint8_t *start = row + offset;
    const int32_t skew = (int32_t)((uintptr_t)start & 3);
    if (offset + 16 <= size && !((uintptr_t)start & 15))
        return visum_load16(start);
    visum_words4 bytes = {{0, 0, 0, 0}};
    if (offset >= skew && offset + (skew ? 20 - skew : 16) <= size) {
        const uint32_t *words = (const uint32_t *)(start - skew);
        VISUM_UNROLL
        for (int i = 0; i < 4; i++)
            bytes.word[i] =
                visum_funnel_right(words[i], i < 3 || skew ? words[i + 1] : 0, 8 * (uint32_t)skew);
        return bytes;
    }
    VISUM_UNROLL
    for (int i = 0; i < 16; i++)
        if (offset + i < size)
            bytes.word[i / 4] |= (uint32_t)start[i] << (i % 4 * 8);
    return bytes;
}

#endif
