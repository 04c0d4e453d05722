/* Rounding floats to f16. Shared by C and CUDA. */
#ifndef VISUM_CORE_HALF_H
#define VISUM_CORE_HALF_H

#include "core/portable.h"

/* Bits of floats. */
enum {
    F16_OVERFLOW = 0x47800000,     /* 65536 */
    F16_LEAST_NORMAL = 0x38800000, /* 2^-14 */
    F16_REBIAS = 0x38000000,
    F32_HALF = 0x3f000000,
    F32_INFINITY = 0x7f800000
};

/* To nearest, ties to even. Adding a half rounds a subnormal, by leaving just its bits. */
VISUM_INLINE uint32_t round_to_f16(float value)
{
    const uint32_t bits = visum_float_bits(value), magnitude = bits & 0x7fffffff;
    const uint32_t subnormal = visum_float_bits(visum_fabsf(value) + 0.5F) - F32_HALF;
    const uint32_t normal = (magnitude - F16_REBIAS + 0xfff + (magnitude >> 13 & 1)) >> 13;
    const uint32_t finite = magnitude < F16_LEAST_NORMAL ? subnormal : normal;
    const uint32_t beyond = magnitude > F32_INFINITY ? 0x7e00 : 0x7c00;
    return (bits >> 16 & 0x8000) | (magnitude < F16_OVERFLOW ? finite : beyond);
}

#endif
