/* `lanes` is a vector of floats in a file that has included simd.h, and one float anywhere else.
 * Arithmetic that is written with it happens in one order on every device. */
#ifndef VISUM_OPS_DENOISE_NOISE_LANES_H
#define VISUM_OPS_DENOISE_NOISE_LANES_H

#include "core/portable.h"

#ifdef VISUM_SIMD

typedef vf32 lanes;
typedef vs32 lane_bits; /* also what a comparison gives */

#define lanes_splat vf32_splat
#define lanes_load vf32_load
#define lanes_store vf32_store
#define lanes_select vf32_select
#define lanes_min vf32_min
#define lanes_max vf32_max

VISUM_INLINE lane_bits lanes_to_bits(lanes x)
{
    return (lane_bits)x;
}

VISUM_INLINE lanes lanes_from_bits(lane_bits bits)
{
    return (lanes)bits;
}

#else

typedef float lanes;
typedef int32_t lane_bits;

VISUM_INLINE lanes lanes_splat(float value)
{
    return value;
}

VISUM_INLINE lanes lanes_load(const float *from)
{
    return *from;
}

VISUM_INLINE void lanes_store(float *to, lanes x)
{
    *to = x;
}

VISUM_INLINE lanes lanes_select(lane_bits mask, lanes yes, lanes no)
{
    return mask ? yes : no;
}

VISUM_INLINE lanes lanes_min(lanes a, lanes b)
{
    return a < b ? a : b;
}

VISUM_INLINE lanes lanes_max(lanes a, lanes b)
{
    return a > b ? a : b;
}

VISUM_INLINE lane_bits lanes_to_bits(lanes x)
{
    return (lane_bits)visum_float_bits(x);
}

VISUM_INLINE lanes lanes_from_bits(lane_bits bits)
{
    return visum_float_from_bits((uint32_t)bits);
}

#endif

VISUM_INLINE float lane_of(const lanes *values, int lane)
{
    return ((const float *)values)[lane];
}

#endif
