/* The filters of interpolation, as functions of distance. Shared by C and CUDA. */
#ifndef VISUM_OPS_GEOMETRY_WEIGHTS_H
#define VISUM_OPS_GEOMETRY_WEIGHTS_H

#include <visum/geometry.h>

#include "core/element.h"

#define OPENCV_CUBIC (-0.75F)

/* Keys's cubic, whose slope at a distance of 1 is `a`. The two pieces serve vectors too. */
#define CUBIC_NEAR(t, a) ((((a) + 2) * (t) - ((a) + 3)) * (t) * (t) + 1)
#define CUBIC_FAR(t, a) (((((t)-5) * (t) + 8) * (t)-4) * (a))

VISUM_INLINE float cubic_weight(float distance, float a)
{
    const float t = visum_fabsf(distance);
    return t < 1 ? CUBIC_NEAR(t, a) : t < 2 ? CUBIC_FAR(t, a) : 0;
}

/* sin(pi t) / (pi t), by its series around the nearest whole number. */
VISUM_INLINE float sinc(float t)
{
    const float whole = visum_rintf(t), rest = t - whole, z = rest * rest;
    const float series =
        1 + z * (-1.6449341F +
                 z * (0.81174243F + z * (-0.19075182F + z * (0.026147847F + z * -0.0023460810F))));
    return whole == 0 ? series : ((int32_t)whole & 1 ? -series : series) * (rest / t);
}

VISUM_INLINE float lanczos_weight(float distance, float lobes)
{
    return visum_fabsf(distance) < lobes ? sinc(distance) * sinc(distance / lobes) : 0;
}

#endif
