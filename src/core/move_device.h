/* What the kernels that move pixels have in common. */
#ifndef VISUM_CORE_MOVE_DEVICE_H
#define VISUM_CORE_MOVE_DEVICE_H

#include "core/element.h"
#include "cuda/device.h"

/* The 16 bytes that start 0 to 3 bytes into five words. */
VISUM_INLINE visum_words4 shift_words(const uint32_t words[5], uint32_t bytes)
{
    visum_words4 chunk;
    VISUM_UNROLL
    for (int i = 0; i < 4; i++)
        chunk.word[i] = visum_funnel_right(words[i], words[i + 1], 8 * bytes);
    return chunk;
}

VISUM_INLINE uint32_t load_staged(int32_t at, int size)
{
    return (uint32_t)visum_load_bits(visum_shared() + at, size);
}

/* A word from pieces of `size` bytes, each of which lies `moved` bytes after its place. */
VISUM_INLINE uint32_t gather_word(const int32_t *places, int32_t moved, int size)
{
    const uint32_t first = load_staged(places[0] + moved, size);
    if (size == 4)
        return first;
    const uint32_t second = load_staged(places[1] + moved, size);
    if (size == 2)
        return visum_permute(first, second, 0x5410);
    const uint32_t high =
        visum_permute(load_staged(places[2] + moved, 1), load_staged(places[3] + moved, 1), 0x40);
    return visum_permute(visum_permute(first, second, 0x40), high, 0x5410);
}

#endif
