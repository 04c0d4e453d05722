/* Between pixels of three bytes and planes, which compilers do badly. The functions with a count
 * take whole vectors of pixels, and return how many pixels those were. */
#ifndef VISUM_SIMD_TRIPLES_H
#define VISUM_SIMD_TRIPLES_H

#include "simd/blocks.h"

enum { TRIPLE_BYTES = 3 * BLOCK_BYTES };

VISUM_INLINE vu8 places_in_block(void)
{
    static const uint8_t places[BLOCK_BYTES] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                8, 9, 10, 11, 12, 13, 14, 15};
    return vu8_load_blocks(places, 0);
}

/* 16 pixels are three blocks, in which a channel has every place once. So the three can be blended
 * into one block, and that looked up. These are the places of a channel in one of the three. */
VISUM_INLINE vu8 channel_places(int64_t channel, int block)
{
    static const uint8_t cycle[BLOCK_BYTES + 2] = {255, 0, 0, 255, 0, 0, 255, 0, 0,
                                                   255, 0, 0, 255, 0, 0, 255, 0, 0};
    return vu8_load_blocks(cycle + (block + 3 - channel) % 3, 0);
}

static inline int64_t gather_triples(uint8_t *plane, const uint8_t *pixels, int64_t channel,
                                     int64_t count)
{
    const vu8 order = (places_in_block() * 3 + (uint8_t)channel) & 15;
    const vu8 places[] = {channel_places(channel, 0), channel_places(channel, 1),
                          channel_places(channel, 2)};
    const int64_t whole = VECTOR_HAS_LOOKUP ? count & -(int64_t)VECTOR_BYTES : 0;
    for (int64_t x = 0; x < whole; x += VECTOR_BYTES) {
        vu8 blended = {0};
        VISUM_UNROLL
        for (int64_t i = 0; i < 3; i++)
            blended |= vu8_load_blocks(pixels + 3 * x + i * BLOCK_BYTES, TRIPLE_BYTES) & places[i];
        vu8_store(plane + x, vu8_lookup(blended, order));
    }
    return whole;
}

VISUM_INLINE void store_triples(uint8_t *pixels, vu8 a, vu8 b, vu8 c)
{
    vu8 spread[] = {a, b, c};
    VISUM_UNROLL
    for (int i = 0; i < 3; i++) /* modulo 16, 11 is the inverse of 3 */
        spread[i] = vu8_lookup(spread[i], (places_in_block() - (uint8_t)i) * 11 & 15);
    VISUM_UNROLL
    for (int64_t i = 0; i < 3; i++)
        vu8_store_blocks(pixels + i * BLOCK_BYTES, TRIPLE_BYTES,
                         (spread[0] & channel_places(0, (int)i)) |
                             (spread[1] & channel_places(1, (int)i)) |
                             (spread[2] & channel_places(2, (int)i)));
}

static inline int64_t interleave_triples(uint8_t *pixels, const void *const *planes, int64_t count)
{
    const uint8_t *const from[] = {planes[0], planes[1], planes[2]};
    const int64_t whole = VECTOR_HAS_LOOKUP ? count & -(int64_t)VECTOR_BYTES : 0;
    for (int64_t x = 0; x < whole; x += VECTOR_BYTES)
        store_triples(pixels + 3 * x, vu8_load(from[0] + x), vu8_load(from[1] + x),
                      vu8_load(from[2] + x));
    return whole;
}

#endif
