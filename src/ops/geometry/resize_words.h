/* Weighing packed pixels of u8 with CHANNELS channels. */
#ifndef VISUM_OPS_GEOMETRY_RESIZE_WORDS_H
#define VISUM_OPS_GEOMETRY_RESIZE_WORDS_H

#include "cuda/runs.h"

/* Adds a pair of pixels, which are the first or the second of those in `words`. */
VISUM_INLINE void add_pair(uint32_t sums[CHANNELS], const uint32_t *words, int pair,
                           uint32_t weights)
{
    if (CHANNELS == 1) {
        sums[0] = visum_dot2_mixed(weights, words[0], pair, sums[0]);
        return;
    }
    VISUM_UNROLL
    for (int c = 0; c < CHANNELS; c += 2) {
        const int byte = 2 * pair * CHANNELS + c, word = byte / 4;
        const uint32_t bytes =
            visum_permute(words[word], words[(byte + CHANNELS + (c + 1 < CHANNELS)) / 4],
                          (0x1100 + 0x1010 * CHANNELS + 0x1111 * (uint32_t)(byte % 4)) & 0x7777);
        sums[c] = visum_dot2_mixed(weights, bytes, false, sums[c]);
        if (c + 1 < CHANNELS)
            sums[c + 1] = visum_dot2_mixed(weights, bytes, true, sums[c + 1]);
    }
}

#endif
