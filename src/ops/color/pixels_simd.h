/* Interleaved pixels of up to four channels, as a lane of 32 bits for each sample. */
#ifndef VISUM_OPS_COLOR_PIXELS_SIMD_H
#define VISUM_OPS_COLOR_PIXELS_SIMD_H

#include "simd/channels.h"
#include "simd/triples.h"

/* Each block holds four pixels of bytes. `room` is how many the row has left, and at least 1. */
VISUM_INLINE vu8 load_pixel_blocks(const uint8_t *from, int64_t room, int64_t channels)
{
    if ((room - LANES32 + 4) * channels >= BLOCK_BYTES)
        return vu8_load_blocks(from, 4 * channels);
    uint8_t last[VECTOR_BYTES] = {0};
    memcpy(last, from, (size_t)(visum_min(room, LANES32) * channels));
    return vu8_load_blocks(last, 4 * channels);
}

/* For vu8_lookup(): one channel of those pixels, or two as the halves of each lane. */
VISUM_INLINE vu8 channel_picker(int64_t channels, int low, int high)
{
    return (vu8)((vu32)(vs32_count() & 3) * (uint32_t)(channels * 0x10001) +
                 (0x80008000U | (uint32_t)low | (uint32_t)high << 16));
}

enum { NO_CHANNEL = 0x80 };

/* For store_pixels(): channel c of the result is the lanes that hex digit c of `order` names. */
VISUM_INLINE vu8 pixel_weaver(int64_t channels, uint32_t order)
{
    uint8_t index[BLOCK_BYTES] = {0};
    for (int64_t i = 0; i < 4 * channels; i++)
        index[i] = (uint8_t)((int64_t)(order >> 4 * (i % channels) & 3) * 4 + i / channels);
    return vu8_load_blocks(index, 0);
}

/* It may write anything to the rest of the `room`, which must be filled after. */
VISUM_INLINE void store_pixel_blocks(uint8_t *to, int64_t room, int64_t channels, vu8 blocks)
{
    uint8_t last[VECTOR_BYTES];
    const bool fits = (room - LANES32 + 4) * channels >= BLOCK_BYTES;
    vu8_store_blocks(fits ? to : last, 4 * channels, blocks);
    if (!fits && room > 0)
        memcpy(to, last, (size_t)(visum_min(room, LANES32) * channels));
}

/* The same from lanes, which saturate. */
VISUM_INLINE void store_pixels(uint8_t *to, int64_t room, int64_t channels, vu8 weaver, vs32 a,
                               vs32 b, vs32 c, vs32 d)
{
    store_pixel_blocks(
        to, room, channels,
        vu8_lookup(vu8_pack_blocks(vs16_pack_blocks(a, b), vs16_pack_blocks(c, d)), weaver));
}

/* A vector of pixels from three planes of bytes. A fourth channel is opaque. */
VISUM_INLINE void store_byte_planes(uint8_t *to, int64_t room, int64_t channels, vu8 a, vu8 b,
                                    vu8 c)
{
    uint8_t last[4 * VECTOR_BYTES], *place = room >= VECTOR_BYTES ? to : last;
    if (channels == 3) {
        store_triples(place, a, b, c);
    } else {
        VISUM_UNROLL
        for (int64_t k = 0; k < 4; k++)
            vu8_store_blocks(place + k * BLOCK_BYTES, (int64_t)4 * BLOCK_BYTES,
                             vu8_zip_blocks(vu8_zip_blocks(a, b, 1, k / 2),
                                            vu8_zip_blocks(c, vu8_splat(255), 1, k / 2), 2, k % 2));
    }
    if (room < VECTOR_BYTES)
        memcpy(to, last, (size_t)(room * channels));
}

/* A run of pixels as planes, in which the compiler vectorises arithmetic on one pixel. */
enum { RUN_PIXELS = 128 };

typedef struct pixel_planes {
    _Alignas(64) int32_t of[4][RUN_PIXELS];
} pixel_planes;

/* Channel c goes to `to[c]`. */
VISUM_INLINE void read_wide(int32_t *const to[4], const uint8_t *from, int64_t count, int channels,
                            visum_type type)
{
    const int64_t pixel_bytes = (int64_t)channels * visum_sample_size(type);
    for (int64_t i = 0; i < count; i += LANES32) {
        const uint8_t *pixels = from + i * pixel_bytes;
        _Alignas(4) uint8_t last[4 * VECTOR_BYTES];
        if (count - i < LANES32)
            pixels =
                memcpy(memset(last, 0, sizeof last), pixels, (size_t)((count - i) * pixel_bytes));
        vs32 lanes[4];
        vs32_load_channels(lanes, pixels, type, channels);
        prefetch_in_order((uintptr_t)from, i * pixel_bytes, LANES32 * pixel_bytes);
        VISUM_UNROLL
        for (int c = 0; c < channels; c++)
            vs32_store(to[c] + i, lanes[c]);
    }
}

VISUM_INLINE void write_wide(uint8_t *to, const int32_t *const from[4], int64_t count, int channels,
                             visum_type type)
{
    const int64_t pixel_bytes = (int64_t)channels * visum_sample_size(type);
    for (int64_t i = 0; i < count; i += LANES32) {
        vs32 lanes[4];
        VISUM_UNROLL
        for (int c = 0; c < channels; c++)
            lanes[c] = vs32_load(from[c] + i);
        prefetch_in_order((uintptr_t)to, i * pixel_bytes, LANES32 * pixel_bytes);
        vs32_store_channels(to + i * pixel_bytes, type, lanes, channels, count - i);
    }
}

VISUM_INLINE void read_bytes(pixel_planes *planes, const uint8_t *from, int64_t count,
                             int64_t channels, uint32_t order, uint32_t other)
{
    vu8 pickers[4];
    vs32 fills[4];
    VISUM_UNROLL
    for (int p = 0; p < 4; p++) {
        const int channel = (int)(order >> 4 * p & 15);
        pickers[p] = channel_picker(channels, channel == 4 ? NO_CHANNEL : channel, NO_CHANNEL);
        fills[p] = vs32_splat(channel == 4 ? (int32_t)other : 0);
    }
    for (int64_t i = 0; i < count; i += LANES32) {
        const vu8 pixels = load_pixel_blocks(from + i * channels, count - i, channels);
        prefetch_in_order((uintptr_t)from, i * channels, 1);
        VISUM_UNROLL
        for (int p = 0; p < 4; p++)
            vs32_store(planes->of[p] + i, (vs32)vu8_lookup(pixels, pickers[p]) | fills[p]);
    }
}

/* Plane i gets the channel that hex digit i of `order` names, or for 4 the bits `other`. */
static inline void read_planes(pixel_planes *planes, const uint8_t *from, int64_t count,
                               visum_type type, int64_t channels, uint32_t order, uint32_t other)
{
    if (type == VISUM_U8) {
        read_bytes(planes, from, count, channels, order, other);
        return;
    }
    /* Each channel goes to the first plane that names it, and is copied from there to any other. */
    int32_t unused[RUN_PIXELS], *to[] = {unused, unused, unused, unused, NULL};
    for (int p = 3; p >= 0; p--)
        to[order >> 4 * p & 15] = planes->of[p];
    switch (type == VISUM_U16 ? channels : 4 + channels) {
    case 1: read_wide(to, from, count, 1, VISUM_U16); break;
    case 2: read_wide(to, from, count, 2, VISUM_U16); break;
    case 3: read_wide(to, from, count, 3, VISUM_U16); break;
    case 4: read_wide(to, from, count, 4, VISUM_U16); break;
    case 5: read_wide(to, from, count, 1, VISUM_F32); break;
    case 6: read_wide(to, from, count, 2, VISUM_F32); break;
    case 7: read_wide(to, from, count, 3, VISUM_F32); break;
    default: read_wide(to, from, count, 4, VISUM_F32); break;
    }
    for (int p = 0; p < 4; p++) {
        const int64_t channel = order >> 4 * p & 15;
        for (int64_t i = 0; i < count && (channel == 4 || to[channel] != planes->of[p]);
             i += LANES32)
            vs32_store(planes->of[p] + i,
                       channel == 4 ? vs32_splat((int32_t)other) : vs32_load(to[channel] + i));
    }
}

/* Channel c gets the plane that hex digit c of `order` names. */
static inline void write_planes(uint8_t *to, const pixel_planes *planes, int64_t count,
                                visum_type type, int64_t channels, uint32_t order, vu8 weaver)
{
    const int32_t *const from[] = {planes->of[order & 3], planes->of[order >> 4 & 3],
                                   planes->of[order >> 8 & 3], planes->of[order >> 12 & 3]};
    for (int64_t i = 0; i < count && type == VISUM_U8; i += LANES32) {
        prefetch_in_order((uintptr_t)to, i * channels, 1);
        store_pixels(to + i * channels, count - i, channels, weaver, vs32_load(planes->of[0] + i),
                     vs32_load(planes->of[1] + i), vs32_load(planes->of[2] + i),
                     vs32_load(planes->of[3] + i));
    }
    switch (type == VISUM_U8 ? 0 : type == VISUM_U16 ? channels : 4 + channels) {
    case 0: break;
    case 1: write_wide(to, from, count, 1, VISUM_U16); break;
    case 2: write_wide(to, from, count, 2, VISUM_U16); break;
    case 3: write_wide(to, from, count, 3, VISUM_U16); break;
    case 4: write_wide(to, from, count, 4, VISUM_U16); break;
    case 5: write_wide(to, from, count, 1, VISUM_F32); break;
    case 6: write_wide(to, from, count, 2, VISUM_F32); break;
    case 7: write_wide(to, from, count, 3, VISUM_F32); break;
    default: write_wide(to, from, count, 4, VISUM_F32); break;
    }
}

#endif
