/* The primitives of lanes.h, for one lane. */
#ifndef VISUM_OPS_FLOW_LANES_SCALAR_H
#define VISUM_OPS_FLOW_LANES_SCALAR_H

#include "core/element.h"

/* Masks are joined by & and |, since vectors have no other way. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wbitwise-instead-of-logical"
#endif

typedef float reals;
typedef int32_t wholes;

enum { LANES = 1 };

VISUM_INLINE reals splat(float value)
{
    return value;
}

VISUM_INLINE wholes lane_indices(void)
{
    return 0;
}

/* `mask` is made of comparisons. */
VISUM_INLINE reals choose(wholes mask, reals yes, reals no)
{
    return mask ? yes : no;
}

/* In these two, only `a` may be NaN, and then gives `b`. */

VISUM_INLINE reals least(reals a, reals b)
{
#ifdef __CUDA_ARCH__
    return VISUM_MATH(fminf)(a, b);
#else
    return a < b ? a : b;
#endif
}

VISUM_INLINE reals most(reals a, reals b)
{
#ifdef __CUDA_ARCH__
    return visum_fmaxf(a, b);
#else
    return a > b ? a : b;
#endif
}

VISUM_INLINE reals absolute(reals x)
{
    return visum_fabsf(x);
}

VISUM_INLINE reals root(reals x)
{
    return visum_sqrtf(x);
}

/* a b + c, rounded once. */
VISUM_INLINE reals fused(reals a, reals b, reals c)
{
    return visum_fmaf(a, b, c);
}

/* A bit for each lane of a mask. */
VISUM_INLINE uint32_t lanes_in(wholes mask)
{
    return mask != 0;
}

VISUM_INLINE int32_t lane_of(wholes x, int lane)
{
    (void)lane;
    return x;
}

/* To the nearest, with ties to even. It must fit a whole. */
VISUM_INLINE reals round_real(reals x)
{
    return visum_rintf(x);
}

VISUM_INLINE reals real_of(wholes x)
{
    return (float)x;
}

/* Towards zero. */
VISUM_INLINE wholes whole_of(reals x)
{
    return (int32_t)x;
}

VISUM_INLINE wholes bits_of(reals x)
{
    return (int32_t)visum_float_bits(x);
}

VISUM_INLINE reals real_from_bits(wholes bits)
{
    return visum_float_from_bits((uint32_t)bits);
}

/* The float whose high 16 bits are the low ones of x. */
VISUM_INLINE reals low_half(reals x)
{
    return visum_float_from_bits(visum_float_bits(x) << 16);
}

/* From 0 to `high`. */
VISUM_INLINE wholes clamp_whole(wholes x, int32_t high)
{
    return visum_clamp32(x, 0, high);
}

VISUM_INLINE reals load_real(const float *from)
{
    return *from;
}

VISUM_INLINE void store_real(float *to, reals value)
{
    *to = value;
}

VISUM_INLINE reals gather_real(const float *from, wholes index)
{
    return from[index];
}

/* For each lane, `count` floats from its index on. Vectors read four, whatever the count. */
VISUM_INLINE void gather_runs(reals runs[4], const float *from, wholes index, int count)
{
    VISUM_UNROLL
    for (int i = 0; i < count; i++)
        runs[i] = (from + index)[i];
}

/* Of the first `count`, a power of 2 from 4 on, or of all. Each turn adds the second half to the
 * first. */
VISUM_INLINE float sum_lanes(reals x, int count)
{
    (void)count;
    return x;
}

/* A channel of the pixels from `x` on, in a row of so many. The last stands for any beyond it. */
VISUM_INLINE reals load_samples(const uint8_t *row, int32_t x, int32_t width, int32_t channel,
                                int32_t channels, visum_type type)
{
    return visum_read_sample(row, (int64_t)visum_min32(x, width - 1) * channels + channel, type);
}

/* Pixels of up to 4 channels, for as many lanes as there is room. */
VISUM_INLINE void store_pixels(uint8_t *to, const reals samples[4], int32_t channels,
                               visum_type type, int32_t room)
{
    (void)room;
    VISUM_UNROLL
    for (int c = 0; c < 4; c++)
        if (c < channels)
            visum_write_sample(to, c, type, samples[c]);
}

#endif
