/* The primitives of lanes.h, for vectors. lanes_scalar.h describes them. */
#ifndef VISUM_OPS_FLOW_LANES_SIMD_H
#define VISUM_OPS_FLOW_LANES_SIMD_H

#include "simd/samples.h"

typedef vf32 reals;
typedef vs32 wholes;

enum { LANES = LANES32 };

VISUM_INLINE reals splat(float value)
{
    return vf32_splat(value);
}

VISUM_INLINE wholes lane_indices(void)
{
    return vs32_count();
}

VISUM_INLINE reals choose(wholes mask, reals yes, reals no)
{
    return vf32_select(mask, yes, no);
}

VISUM_INLINE reals least(reals a, reals b)
{
    return vf32_min(a, b);
}

VISUM_INLINE reals most(reals a, reals b)
{
    return vf32_max(a, b);
}

VISUM_INLINE reals absolute(reals x)
{
    return vf32_abs(x);
}

VISUM_INLINE reals root(reals x)
{
    return vf32_sqrt(x);
}

VISUM_INLINE reals fused(reals a, reals b, reals c)
{
    return vf32_fma(a, b, c);
}

VISUM_INLINE uint32_t lanes_in(wholes mask)
{
    return vs32_signs(mask);
}

VISUM_INLINE int32_t lane_of(wholes x, int lane)
{
    return x[lane];
}

VISUM_INLINE reals round_real(reals x)
{
    return vf32_from_s32(vs32_round(x));
}

VISUM_INLINE reals real_of(wholes x)
{
    return vf32_from_s32(x);
}

VISUM_INLINE wholes whole_of(reals x)
{
    return vs32_truncate(x);
}

VISUM_INLINE wholes bits_of(reals x)
{
    return (wholes)x;
}

VISUM_INLINE reals real_from_bits(wholes bits)
{
    return (reals)bits;
}

VISUM_INLINE reals low_half(reals x)
{
    return (reals)((vu32)x << 16);
}

VISUM_INLINE wholes clamp_whole(wholes x, int32_t high)
{
    return vs32_clamp(x, 0, high);
}

VISUM_INLINE reals load_real(const float *from)
{
    return vf32_load(from);
}

VISUM_INLINE void store_real(float *to, reals value)
{
    vf32_store(to, value);
}

VISUM_INLINE reals gather_real(const float *from, wholes index)
{
    return (reals)vs32_gather_bytes((const uint8_t *)from, index * 4);
}

VISUM_INLINE void gather_runs(reals runs[4], const float *from, wholes index, int count)
{
    /* Where motion is smooth, the lanes often read side by side. */
    const bool are_adjacent = !vs32_signs(index != lane_indices() + index[0]);
    int32_t offsets[LANES];
    vs32 words[4];
    if (!are_adjacent) {
        vs32_store_for_scalars(offsets, index * 4);
        vs32_gather_blocks(words, (const uint8_t *)from, offsets);
    }
    VISUM_UNROLL
    for (int i = 0; i < count; i++)
        runs[i] = are_adjacent ? vf32_load(from + index[0] + i) : (reals)words[i];
}

VISUM_INLINE float sum_lanes(reals x, int count)
{
    typedef float quad __attribute__((vector_size(16)));
    quad parts[LANES / 4];
    memcpy(parts, &x, sizeof x);
    VISUM_UNROLL
    for (int apart = visum_min32(count, LANES) / 8; apart; apart /= 2)
        for (int i = 0; i < apart; i++)
            parts[i] += parts[i + apart];
    return parts[0][0] + parts[0][2] + (parts[0][1] + parts[0][3]);
}

VISUM_INLINE reals load_samples(const uint8_t *row, int32_t x, int32_t width, int32_t channel,
                                int32_t channels, visum_type type)
{
    const uint8_t *from = row + (int64_t)x * channels * visum_sample_size(type);
    if (channels == 1 && x + LANES <= width)
        return vf32_load_samples(from, type);
    if (channels == 2 && type == VISUM_F32 && x + LANES <= width) {
        const vs32 first = (vs32)vu8_load(from), second = (vs32)vu8_load(from + VECTOR_BYTES);
        return (reals)(channel ? vs32_odd(first, second) : vs32_even(first, second));
    }
    if (VECTOR_HAS_LOOKUP && channels <= 4 && type == VISUM_U8 && x + LANES + 4 <= width)
        return real_of((vs32)vu8_lookup(vu8_load_blocks(from, 4 * (int64_t)channels),
                                        (vu8)((lane_indices() & 3) * channels + (channel - 256))));
    float samples[LANES];
    VISUM_NO_UNROLL
    for (int i = 0; i < LANES; i++)
        samples[i] = visum_read_sample(
            row, (int64_t)visum_min32(x + i, width - 1) * channels + channel, type);
    return vf32_load(samples);
}

/* It spoils the next four pixels. */
VISUM_INLINE void store_bytes(uint8_t *to, const reals samples[4], int32_t channels)
{
    static const uint8_t places[3][16] = {{0, 1, 4, 5, 8, 9, 12, 13},
                                          {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14},
                                          {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}};
    vu32 words = {0};
    VISUM_UNROLL
    for (int c = 0; c < 4; c++)
        if (c < channels)
            words |= (vu32)vs32_sample_bits(samples[c], VISUM_U8) << 8 * c;
    vu8_store_blocks(to, 4 * (int64_t)channels,
                     vu8_lookup((vu8)words, vu8_load_blocks(places[channels - 2], 0)));
}

VISUM_INLINE void store_pixels(uint8_t *to, const reals samples[4], int32_t channels,
                               visum_type type, int32_t room)
{
    if (channels == 1) {
        vf32_store_samples(to, type, samples[0], room);
    } else if (channels == 2 && type == VISUM_F32 && room >= LANES) {
        vu8_store(to, (vu8)vs32_zip_low((vs32)samples[0], (vs32)samples[1]));
        vu8_store(to + VECTOR_BYTES, (vu8)vs32_zip_high((vs32)samples[0], (vs32)samples[1]));
    } else if (VECTOR_HAS_LOOKUP && type == VISUM_U8 && room >= LANES + 4) {
        store_bytes(to, samples, channels);
    } else {
        for (int c = 0; c < channels; c++) {
            int32_t bits[LANES];
            vs32_store_for_scalars(bits, vs32_sample_bits(samples[c], type));
            VISUM_NO_UNROLL
            for (int64_t i = 0; i < visum_min32(room, LANES); i++)
                visum_write_bits(to, i * channels + c, type, (uint32_t)bits[i]);
        }
    }
}

#endif
