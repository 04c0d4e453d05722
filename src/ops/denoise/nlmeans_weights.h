/* Vectors of non-local means weights, for *_simd.c files. */
#ifndef VISUM_OPS_NLMEANS_WEIGHTS_H
#define VISUM_OPS_NLMEANS_WEIGHTS_H

#include "ops/denoise/nlmeans_host.h"
#include "simd/simd.h"

/* As nlmeans_float_weight(). */
VISUM_INLINE vs32 float_weights(vf32 distance, float exponent_scale, bool l1)
{
    const vf32 scaled = distance * exponent_scale, t = l1 ? scaled * scaled : scaled;
    const vf32 rounded = t + NLMEANS_ROUNDER, fraction = rounded - NLMEANS_ROUNDER - t;
    return (vs32)((vu32)NLMEANS_EXP2(fraction) - ((vu32)rounded << 23)) &
           (t <= NLMEANS_LAST_EXPONENT);
}

VISUM_INLINE vs32 table_weights(const nlmeans_pass *pass, vs32 index)
{
    return vs32_gather(pass->table, vs32_min(index, vs32_splat(pass->last_index)));
}

/* Replaces indices by their weights. Whole halvings come off the exponent, and a polynomial gives
 * the rest. Its chain is long, so several vectors go through it side by side. */
VISUM_INLINE void curve_weights(const nlmeans_curve *curve, vs32 *values, int count)
{
    const vf32 slope = vf32_splat(curve->halvings_per_index);
    vf32 rounded[NLMEANS_BUNCH], fraction[NLMEANS_BUNCH], weight[NLMEANS_BUNCH];
    VISUM_UNROLL
    for (int k = 0; k < count; k++) {
        rounded[k] = vf32_fma(vf32_from_s32(values[k]), slope, vf32_splat(NLMEANS_ROUNDER));
        weight[k] = vf32_splat(curve->terms[NLMEANS_CURVE_TERMS - 1]);
    }
    VISUM_UNROLL
    for (int k = 0; k < count; k++)
        fraction[k] = vf32_fma(vf32_from_s32(values[k]), slope, NLMEANS_ROUNDER - rounded[k]);
    VISUM_UNROLL
    for (int i = NLMEANS_CURVE_TERMS - 2; i >= 0; i--) {
        VISUM_UNROLL
        for (int k = 0; k < count; k++)
            weight[k] = vf32_fma(weight[k], fraction[k], vf32_splat(curve->terms[i]));
    }
    VISUM_UNROLL
    for (int k = 0; k < count; k++)
        values[k] = vs32_round((vf32)(((vu32)weight[k] - ((vu32)rounded[k] << 23)) &
                                      (vu32)(values[k] < curve->first_zero)));
}

#endif
