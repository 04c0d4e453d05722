/* Filters that order values work on keys: integers of an element's size that order as the values
 * do, with -0 before 0 and NaN last. Keys of one byte are unsigned, and the others signed. */
#ifndef VISUM_OPS_FILTER_KEYS_H
#define VISUM_OPS_FILTER_KEYS_H

#include "ops/filter/window.h"

/* Some kernels' tiles are a warp of words wide, with windows that reach no more than a margin to
 * either side, so that their rows lie a constant apart. */
enum { NARROW_MARGIN = 16, NARROW_PITCH = 128 + 2 * NARROW_MARGIN };

/* The bits that differ between a word of elements and their keys. Reversed keys put the greatest
 * value first, and NaN still last. */
VISUM_INLINE uint32_t key_flip(visum_type type, bool reversed)
{
    return (type == VISUM_U16 ? 0x80008000 : 0) ^ (reversed ? UINT32_MAX : 0);
}

VISUM_INLINE uint32_t order_float_bits(uint32_t bits)
{
    return bits ^ (uint32_t)((int32_t)bits >> 31) >> 1;
}

/* For a word of elements of `size` bytes. */
VISUM_INLINE uint32_t word_to_keys(uint32_t word, uint32_t flip, int size)
{
    if (size < 4)
        return word ^ flip;
    return (word & INT32_MAX) > 0x7f800000 ? INT32_MAX : order_float_bits(word) ^ flip;
}

VISUM_INLINE uint32_t word_from_keys(uint32_t word, uint32_t flip, int size)
{
    return size < 4 ? word ^ flip : order_float_bits(word ^ flip);
}

VISUM_INLINE int32_t window_key(const window_frame *frame, element_place at, int32_t x, int32_t y,
                                uint32_t flip)
{
    const int size = visum_sample_size(frame->type);
    const uint32_t key = word_to_keys(
        window_bits(frame, at.image, at.y - frame->top + y, at.x - frame->left + x, at.channel),
        flip, size);
    return size == 1 ? (uint8_t)key : size == 2 ? (int16_t)key : (int32_t)key;
}

#endif
