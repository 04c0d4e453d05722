/* Between a vector's worth of interleaved pixels and a vector for each of their channels, with the
 * bits of a sample in each lane. The type and the count of channels, 1 to 4, should be constants.
 */
#ifndef VISUM_SIMD_CHANNELS_H
#define VISUM_SIMD_CHANNELS_H

#include "simd/samples.h"

/* Lane i is lane index[i] of the three, one after another. */
VISUM_INLINE vs32 pick_of_three(const vs32 three[3], vs32 index)
{
    return vs32_select(index < 2 * LANES32,
                       vs32_pick(three[0], three[1], index & (2 * LANES32 - 1)),
                       vs32_permute(three[2], index & (LANES32 - 1)));
}

VISUM_INLINE void split_lanes(vs32 planes[], const vs32 mixed[], int channels)
{
    VISUM_UNROLL
    for (int c = 0; c < channels; c++) {
        if (channels == 1) {
            planes[c] = mixed[0];
        } else if (channels == 3) {
            planes[c] = pick_of_three(mixed, 3 * vs32_count() + c);
        } else {
            const vs32 a = c % 2 ? vs32_odd(mixed[0], mixed[1]) : vs32_even(mixed[0], mixed[1]),
                       *rest = mixed + channels - 2,
                       b = c % 2 ? vs32_odd(rest[0], rest[1]) : vs32_even(rest[0], rest[1]);
            planes[c] = channels == 2 ? a : c < 2 ? vs32_even(a, b) : vs32_odd(a, b);
        }
    }
}

VISUM_INLINE vs32 zip_half(vs32 a, vs32 b, int half)
{
    return half ? vs32_zip_high(a, b) : vs32_zip_low(a, b);
}

/* Vector k of the interleaved samples. */
VISUM_INLINE vs32 mix_lanes(const vs32 planes[], int k, int channels)
{
    const vs32 sample = vs32_count() + k * LANES32;
    switch (channels) {
    case 1: return planes[0];
    case 2: return zip_half(planes[0], planes[1], k);
    case 3: return pick_of_three(planes, sample % 3 * LANES32 + sample / 3);
    default:
        return zip_half(zip_half(planes[0], planes[2], k / 2),
                        zip_half(planes[1], planes[3], k / 2), k % 2);
    }
}

/* Of u8, u16 or f32. */
VISUM_INLINE void vs32_load_channels(vs32 planes[], const uint8_t *from, visum_type type,
                                     int channels)
{
    vs32 mixed[4];
    VISUM_UNROLL
    for (int64_t k = 0; k < channels; k++, from += (int64_t)LANES32 * visum_sample_size(type))
        mixed[k] = type == VISUM_F32 ? (vs32)vu8_load(from) : vs32_load_samples(from, type);
    split_lanes(planes, mixed, channels);
}

/* Stores no more than `room` pixels, which is at least 1. */
VISUM_INLINE void vs32_store_channels(uint8_t *to, visum_type type, const vs32 planes[],
                                      int channels, int64_t room)
{
    const int64_t size = visum_sample_size(type);
    _Alignas(4) uint8_t spare[4 * VECTOR_BYTES];
    uint8_t *place = room >= LANES32 ? to : spare;
    VISUM_UNROLL
    for (int k = 0; k < channels; k++)
        vs32_store_samples(place + k * size * LANES32, type, mix_lanes(planes, k, channels),
                           LANES32);
    if (room < LANES32)
        memcpy(to, spare, (size_t)(room * channels * size));
}

#endif
