/* Kernels that take a list for each image. */
#ifndef VISUM_OPS_DETECT_LISTS_DEVICE_H
#define VISUM_OPS_DETECT_LISTS_DEVICE_H

#include "cuda/device.h"
#include "ops/detect/sort.h"

typedef struct list_place {
    int64_t image;
    uint32_t index;
} list_place;

/* The block's first item, where each list has so many, and blocks take `share` each. */
VISUM_INLINE list_place list_part(int64_t items, uint32_t share)
{
    const uint32_t blocks = ((uint32_t)items + share - 1) / share, block = (uint32_t)visum_block();
    const list_place place = {block / blocks, block % blocks * share};
    return place;
}

/* The thread's, which may lie past the end. */
VISUM_INLINE list_place list_item(int64_t items)
{
    list_place place = list_part(items, LIST_THREADS);
    place.index += (uint32_t)visum_thread();
    return place;
}

/* For a block of 1,024, with 64 words of shared memory. An item stays if none of its rivals does;
 * each round makes that true of one more link of every chain of them. Each lane gets a word of the
 * result. */
VISUM_INLINE uint32_t find_staying(const uint32_t rivals[32], bool is_alive)
{
    uint32_t own = visum_ballot(is_alive), seen = 0;
    for (int32_t round = 0;; round ^= 1) {
        uint32_t *words = (uint32_t *)visum_shared() + 32 * round, beaten = 0;
        if (!visum_lane())
            words[visum_warp()] = own;
        visum_barrier();
        if (!visum_ballot(words[visum_lane()] != seen))
            return seen;
        seen = words[visum_lane()];
        VISUM_UNROLL
        for (int run = 0; run < 32; run++)
            beaten |= rivals[run] & words[run];
        own = visum_ballot(is_alive && !beaten);
    }
}

/* How many of those that stay come before the thread's own. */
VISUM_INLINE uint32_t place_among(uint32_t staying)
{
    const uint32_t in_word = (uint32_t)visum_count_bits(staying),
                   earlier = visum_shuffle(staying, visum_warp()) & ((1U << visum_lane()) - 1);
    return visum_warp_sum32(visum_lane() < visum_warp() ? in_word : 0) +
           (uint32_t)visum_count_bits(earlier);
}

#endif
