/* Ordering vectors of keys of `size` bytes on the CPU. */
#ifndef VISUM_OPS_FILTER_KEYS_SIMD_H
#define VISUM_OPS_FILTER_KEYS_SIMD_H

#include "ops/filter/filter.h"
#include "ops/filter/keys.h"
#include "simd/samples.h"

typedef vu8 keys;

VISUM_INLINE keys keys_min(keys a, keys b, int size)
{
    return size == 1   ? vu8_min(a, b)
           : size == 2 ? (keys)vs16_min((vs16)a, (vs16)b)
                       : (keys)vs32_min((vs32)a, (vs32)b);
}

VISUM_INLINE keys keys_max(keys a, keys b, int size)
{
    return size == 1   ? vu8_max(a, b)
           : size == 2 ? (keys)vs16_max((vs16)a, (vs16)b)
                       : (keys)vs32_max((vs32)a, (vs32)b);
}

VISUM_INLINE void keys_order(keys *low, keys *high, int size)
{
    const keys least = keys_min(*low, *high, size);
    *high = keys_max(*low, *high, size);
    *low = least;
}

VISUM_INLINE vu32 order_float_lanes(vu32 bits)
{
    return bits ^ (vu32)((vs32)bits >> 31) >> 1;
}

/* Stages one row of a tile as keys. */
VISUM_INLINE void stage_keys(const cpu_tiles *tiles, const cpu_tile *tile, int64_t row,
                             uint32_t flip, int size)
{
    uint8_t *to = tile->staged + row * tiles->pitch;
    const int64_t bytes =
        flip || size == 4 ? tile->staged_width * frame_pixel_bytes(&tiles->frame) : 0;
    visum_read_tile_row(tiles, tile, row, to);
    for (int64_t i = 0; i < bytes; i += VECTOR_BYTES) {
        const vu32 bits = (vu32)vu8_load(to + i);
        vu8_store(to + i, size < 4 ? (keys)(bits ^ flip)
                                   : (keys)vs32_select((vs32)(bits & INT32_MAX) > 0x7f800000,
                                                       vs32_splat(INT32_MAX),
                                                       (vs32)(order_float_lanes(bits) ^ flip)));
    }
}

VISUM_INLINE void store_keys(uint8_t *to, keys result, int64_t room, uint32_t flip, int size)
{
    const vu32 bits = (vu32)result ^ flip;
    vu8_store_within(to, (vu8)(size < 4 ? bits : order_float_lanes(bits)), room);
}

#endif
