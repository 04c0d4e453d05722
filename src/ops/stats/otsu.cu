/* A block searches one histogram, and a thread a stretch of it. */
#include "cuda/scan.h"
#include "ops/stats/otsu.h"

/* The sum of the values of the threads before this one. Sets `total` to that of all. */
VISUM_INLINE uint64_t scan_block(uint64_t value, uint64_t *of_warps, uint64_t *total)
{
    const uint64_t in_warp = visum_warp_scan64(value, 1);
    if (visum_lane() == 31)
        of_warps[visum_warp()] = in_warp;
    visum_barrier();
    const uint64_t own = visum_lane() < visum_block_threads() / 32 ? of_warps[visum_lane()] : 0;
    const uint64_t so_far = visum_warp_scan64(own, 1);
    *total = visum_shuffle64(so_far, 31);
    return visum_shuffle64(so_far - own, visum_warp()) + in_warp - value;
}

VISUM_INLINE otsu_split best_in_warp(otsu_split best)
{
    VISUM_UNROLL
    for (int lanes = 16; lanes; lanes /= 2) {
        const otsu_split other = {
            visum_double_from_bits(visum_shuffle_xor64(visum_double_bits(best.score), lanes)),
            (int32_t)visum_shuffle_xor((uint32_t)best.level, lanes)};
        if (other.score > best.score || (other.score == best.score && other.level < best.level))
            best = other;
    }
    return best;
}

VISUM_KERNEL(otsu, otsu_args, OTSU_MAX_THREADS, 1)
{
    otsu_shared *shared = (otsu_shared *)visum_shared();
    const uint64_t *counts = args.counts + (int64_t)visum_block() * args.bins;
    const int32_t stretch = args.bins / visum_block_threads(), first = visum_thread() * stretch;
    const otsu_class own = otsu_gather(counts, first, first + stretch);
    otsu_class below, all;
    below.count = scan_block(own.count, shared->counts, &all.count);
    below.sum = scan_block(own.sum, shared->sums, &all.sum);
    otsu_split best = best_in_warp(otsu_search(counts, first, first + stretch, below, all));
    if (visum_lane() == 0)
        shared->best[visum_warp()] = best;
    visum_barrier();
    best = best_in_warp(shared->best[visum_lane() % (visum_block_threads() / 32)]);
    if (visum_thread() == 0)
        otsu_store(&args, visum_block(), best.level);
}
