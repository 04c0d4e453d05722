/* The two transforms under which a photo is sparse and white noise stays white: opponent colours,
 * and the DCT of 8 points. Shared by C and CUDA. */
#ifndef VISUM_OPS_DENOISE_NOISE_TRANSFORM_H
#define VISUM_OPS_DENOISE_NOISE_TRANSFORM_H

#include "ops/denoise/noise_lanes.h"

/* Plane 0 is luma, and planes 1 and 2 are chroma. Swapping red and blue only negates plane 1, so
 * RGB and BGR give the same bytes. A macro, because SIMD code needs it for floats and for lanes. */
VISUM_TABLE float opponent_green[3] = {1, 0, -2}, opponent_blue[3] = {1, -1, 1};
#define OPPONENT(plane, red, green, blue)                                                          \
    (((red) + (blue)*opponent_blue[plane]) + (green)*opponent_green[plane])

/* The factors that make those planes orthonormal. */
VISUM_TABLE float opponent_scale[3] = {0.57735027f, 0.70710678f, 0.40824829f};

/* The factorisation of Arai, Agui and Nakajima, in place. It leaves each coefficient scaled. */
VISUM_INLINE void dct8(lanes x[8])
{
    const lanes sum0 = x[0] + x[7], sum1 = x[1] + x[6], sum2 = x[2] + x[5], sum3 = x[3] + x[4];
    const lanes gap0 = x[0] - x[7], gap1 = x[1] - x[6], gap2 = x[2] - x[5], gap3 = x[3] - x[4];

    const lanes outer = sum0 + sum3, inner = sum1 + sum2, bend = sum0 - sum3;
    const lanes turn = ((sum1 - sum2) + bend) * 0.70710678f;
    x[0] = outer + inner;
    x[4] = outer - inner;
    x[2] = bend + turn;
    x[6] = bend - turn;

    const lanes near = gap3 + gap2, far = gap1 + gap0, middle = (gap2 + gap1) * 0.70710678f;
    const lanes common = (near - far) * 0.38268343f;
    const lanes minor = near * 0.54119610f + common, major = far * 1.30656296f + common;
    x[1] = (gap0 + middle) + major;
    x[7] = (gap0 + middle) - major;
    x[5] = (gap0 - middle) + minor;
    x[3] = (gap0 - middle) - minor;
}

/* The square of coefficient k, times this, is that of the orthonormal DCT: 1 / (16 cos^2(k pi/16)),
 * and 1/8 for the mean. */
VISUM_TABLE float dct8_power[8] = {0.125f, 0.06497288f, 0.07322330f, 0.09040392f,
                                   0.125f, 0.20248932f, 0.42677670f, 1.64213390f};

/* Gives 8 times what dct8() was given. */
VISUM_INLINE void inverse_dct8(lanes x[8])
{
    const lanes outer = x[0] + x[4], inner = x[0] - x[4], bend = x[2] + x[6];
    const lanes turn = (x[2] - x[6]) * 1.41421356f - bend;
    const lanes sum0 = outer + bend, sum1 = inner + turn, sum2 = inner - turn, sum3 = outer - bend;

    const lanes plus = x[1] + x[7], minus = x[5] + x[3], major = x[1] - x[7], minor = x[5] - x[3];
    const lanes common = (minor + major) * 1.84775907f;
    const lanes gap0 = plus + minus;
    const lanes gap1 = (common - minor * 2.61312593f) - gap0;
    const lanes gap2 = (plus - minus) * 1.41421356f - gap1;
    const lanes gap3 = (common - major * 1.08239220f) - gap2;

    x[0] = sum0 + gap0;
    x[7] = sum0 - gap0;
    x[1] = sum1 + gap1;
    x[6] = sum1 - gap1;
    x[2] = sum2 + gap2;
    x[5] = sum2 - gap2;
    x[3] = sum3 + gap3;
    x[4] = sum3 - gap3;
}

#endif
