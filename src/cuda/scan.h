/* Running sums over a warp and over a block. Blocks are whole warps. Sums wrap around. */
#ifndef VISUM_CUDA_SCAN_H
#define VISUM_CUDA_SCAN_H

#include "cuda/device.h"

/* For a whole warp: the sum of this lane's value and those of the lanes `stride`, 2 * `stride` and
 * so on before it. A stride of 1 is the usual inclusive scan; n scans n interleaved channels. */
VISUM_INLINE uint32_t visum_warp_scan32(uint32_t value, int32_t stride)
{
    VISUM_UNROLL
    for (int step = 0; step < 5; step++) {
        const int32_t from = visum_lane() - (stride << step);
        const uint32_t earlier = visum_shuffle(value, from);
        value += from >= 0 ? earlier : 0;
    }
    return value;
}

VISUM_INLINE uint64_t visum_warp_scan64(uint64_t value, int32_t stride)
{
    VISUM_UNROLL
    for (int step = 0; step < 5; step++) {
        const int32_t from = visum_lane() - (stride << step);
        const uint64_t earlier = visum_shuffle64(value, from);
        value += from >= 0 ? earlier : 0;
    }
    return value;
}

/* For a whole block: the sum of the values of the threads before this one. Sets `total` to that of
 * all. `warp_totals` is shared memory of a word for each warp, which is free to be written again
 * after the block's next barrier. */
VISUM_INLINE uint32_t visum_block_scan32(uint32_t value, uint32_t *warp_totals, uint32_t *total)
{
    const uint32_t in_warp = visum_warp_scan32(value, 1);
    if (visum_lane() == 31)
        warp_totals[visum_warp()] = in_warp;
    visum_barrier();
    uint32_t before = 0;
    *total = 0;
    VISUM_NO_UNROLL
    for (int32_t warp = 0; warp < visum_block_threads() >> 5; warp++) {
        before = warp == visum_warp() ? *total : before;
        *total += warp_totals[warp];
    }
    return before + in_warp - value;
}

/* For a whole block, 32 scans side by side: `carry` plus the values of this lane in the warps
 * before this one. Those of all the warps are then added to `carry`. `values` is shared memory of a
 * word for each thread, which is free likewise. */
VISUM_INLINE uint32_t visum_scan_warps32(uint32_t value, uint32_t *values, uint32_t *carry)
{
    values[visum_thread()] = value;
    visum_barrier();
    uint32_t before = 0;
    for (int32_t warp = 0; warp < visum_block_threads() >> 5; warp++) {
        before = warp == visum_warp() ? *carry : before;
        *carry += values[32 * warp + visum_lane()];
    }
    return before;
}

VISUM_INLINE uint64_t visum_scan_warps64(uint64_t value, uint64_t *values, uint64_t *carry)
{
    values[visum_thread()] = value;
    visum_barrier();
    uint64_t before = 0;
    for (int32_t warp = 0; warp < visum_block_threads() >> 5; warp++) {
        before = warp == visum_warp() ? *carry : before;
        *carry += values[32 * warp + visum_lane()];
    }
    return before;
}

#endif
