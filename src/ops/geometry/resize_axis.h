/* What a resize does along one axis: which pixels of the source make each result, and their
 * weights. Shared by C and CUDA. */
#ifndef VISUM_OPS_GEOMETRY_RESIZE_AXIS_H
#define VISUM_OPS_GEOMETRY_RESIZE_AXIS_H

#include "ops/geometry/weights.h"

/* A filter is a visum_interpolation, or one of these. */
enum {
    FILTER_PYRAMID = VISUM_NEAREST_EXACT + 1,
    FILTER_PILLOW = 8 /* plus the interpolation: it widens, and is cut off at the edges */
};

enum { WEIGHT_BITS = 14 }; /* for u8 */

typedef struct resize_axis {
    double scale; /* pixels of the source to one of the result */
    int32_t src, dst, filter;
    int32_t span; /* of the filter */
    int32_t
        taps; /* the same, cut to the source; what lies beyond that counts for the edge's pixel */
} resize_axis;

VISUM_INLINE bool is_nearest(int32_t filter)
{
    return filter == VISUM_NEAREST || filter == VISUM_NEAREST_EXACT;
}

VISUM_INLINE bool overshoots(int32_t filter)
{
    return filter % FILTER_PILLOW == VISUM_CUBIC || filter % FILTER_PILLOW == VISUM_LANCZOS;
}

/* As Pillow does, these cut the values to their type's range between the two passes. */
VISUM_INLINE bool clips_between(int32_t filter)
{
    return filter >= FILTER_PILLOW && overshoots(filter);
}

/* Half the width of one of Pillow's filters. */
VISUM_INLINE double pillow_reach(int32_t filter, double scale)
{
    const int32_t kind = filter - FILTER_PILLOW;
    return (kind == VISUM_AREA ? 0.5 : kind == VISUM_LANCZOS ? 3 : kind) * (scale > 1 ? scale : 1);
}

VISUM_INLINE resize_axis make_axis(int32_t src, int32_t dst, int32_t filter)
{
    /* Each library's own way to round it. */
    const double scale = filter >= FILTER_PILLOW ? (double)src / dst : 1 / ((double)dst / src);
    int32_t span = is_nearest(filter) ? 1 : filter == FILTER_PYRAMID ? 3 : 2 * filter;
    if (filter >= FILTER_PILLOW)
        span = (int32_t)-visum_floor(-2 * pillow_reach(filter, scale)) +
               (filter == FILTER_PILLOW + VISUM_AREA && src % dst);
    else if (filter == VISUM_AREA)
        span = src / dst + (src % dst ? 2 : 0);
    const resize_axis axis = {scale, src, dst, filter, span, visum_min32(span, src)};
    return axis;
}

/* The filter of one result. */
typedef struct axis_window {
    int32_t start; /* its first pixel, which may lie before the source */
    int32_t first; /* that of its taps, which does not */
    double centre; /* in pixels from `start`; for an area, its left edge times `dst` */
} axis_window;

VISUM_INLINE axis_window find_window(const resize_axis *axis, int32_t i)
{
    const uint64_t src = (uint64_t)axis->src, dst = (uint64_t)axis->dst;
    const double centre = (i + 0.5) * axis->scale;
    axis_window found = {0, 0, centre - 0.5};
    if (axis->filter == VISUM_NEAREST || axis->filter == VISUM_AREA)
        found.start = (int32_t)((uint64_t)i * src / dst);
    else if (axis->filter == VISUM_NEAREST_EXACT)
        found.start = (int32_t)((2 * (uint64_t)i + 1) * src / (2 * dst));
    else if (axis->filter == FILTER_PYRAMID)
        found.start = i / 2 - 1;
    else if (axis->filter >= FILTER_PILLOW)
        found.start =
            visum_max32((int32_t)(centre - pillow_reach(axis->filter, axis->scale) + 0.5), 0);
    else
        found.start = (int32_t)visum_floor(found.centre) + 1 - axis->span / 2;
    found.first = visum_clamp32(found.start, 0, axis->src - axis->taps);
    found.centre = axis->filter == VISUM_AREA
                       ? (double)((uint64_t)i * src - (uint64_t)found.start * dst)
                       : found.centre - found.start;
    return found;
}

VISUM_INLINE float pillow_weight(const resize_axis *axis, axis_window window, int32_t i, int32_t k,
                                 float squeeze)
{
    const int32_t kind = axis->filter - FILTER_PILLOW;
    const float t = (float)(k - window.centre) * squeeze;
    if (window.start + k >= axis->src)
        return 0;
    if (kind == VISUM_AREA) { /* a step, so it is found by Pillow's very arithmetic */
        const double centre = (i + 0.5) * axis->scale, width = axis->scale > 1 ? axis->scale : 1;
        const double place = (window.start + k - centre + 0.5) * (1 / width);
        return place > -0.5 && place <= 0.5 &&
                       window.start + k < (int32_t)(centre + width / 2 + 0.5)
                   ? 1
                   : 0;
    }
    return kind == VISUM_LINEAR  ? visum_fmaxf(1 - visum_fabsf(t), 0)
           : kind == VISUM_CUBIC ? cubic_weight(t, -0.5F)
                                 : lanczos_weight(t, 3);
}

/* Of pixel `start` + k, before the weights are divided by their sum. */
VISUM_INLINE float raw_weight(const resize_axis *axis, axis_window window, int32_t i, int32_t k,
                              float squeeze)
{
    const float t = (float)(k - window.centre);
    if (axis->filter >= FILTER_PILLOW)
        return pillow_weight(axis, window, i, k, squeeze);
    if (axis->filter == VISUM_AREA) {
        const int64_t left = (int64_t)window.centre - (int64_t)k * axis->dst;
        return (float)visum_max(visum_min(left + axis->src, axis->dst) - visum_max(left, 0), 0);
    }
    if (axis->filter == FILTER_PYRAMID) /* before the first pixel lies the second, as in OpenCV */
        return (float)(i % 2 ? (k ? 4 : 0) : k == 1 ? 6 : i ? 1 : k);
    return axis->filter == VISUM_CUBIC     ? cubic_weight(t, OPENCV_CUBIC)
           : axis->filter == VISUM_LANCZOS ? lanczos_weight(t, 4)
           : axis->filter == VISUM_LINEAR  ? 1 - visum_fabsf(t)
                                           : 1;
}

VISUM_INLINE float squeeze_of(const resize_axis *axis)
{
    return axis->filter >= FILTER_PILLOW && axis->scale > 1 ? 1 / (float)axis->scale : 1;
}

VISUM_INLINE float sum_raw_weights(const resize_axis *axis, axis_window window, int32_t i)
{
    const float squeeze = squeeze_of(axis);
    double sum = 0;
    VISUM_NO_UNROLL
    for (int32_t k = 0; k < axis->span; k++)
        sum += raw_weight(axis, window, i, k, squeeze);
    return (float)sum;
}

VISUM_INLINE int32_t tap_of(const resize_axis *axis, axis_window window, int32_t k)
{
    return visum_clamp32(window.start + k, 0, axis->src - 1) - window.first;
}

/* Writes the weights of result `i`, `stride` apart, and returns its first pixel. */
VISUM_INLINE int32_t make_weights(float *weights, int64_t stride, const resize_axis *axis,
                                  int32_t i)
{
    const axis_window window = find_window(axis, i);
    const float sum = sum_raw_weights(axis, window, i), squeeze = squeeze_of(axis);
    VISUM_NO_UNROLL
    for (int32_t k = 0; k < axis->taps; k++)
        weights[k * stride] = 0;
    VISUM_NO_UNROLL
    for (int32_t k = 0; k < axis->span; k++)
        weights[tap_of(axis, window, k) * stride] += raw_weight(axis, window, i, k, squeeze) / sum;
    return window.first;
}

/* The same for u8, where they add up to 2^WEIGHT_BITS because it is their running sum that is
 * rounded. They come in pairs, `stride` apart, and a zero completes the last. */
VISUM_INLINE int32_t make_whole_weights(uint32_t *pairs, int64_t stride, const resize_axis *axis,
                                        int32_t i)
{
    const axis_window window = find_window(axis, i);
    if (axis->filter == VISUM_LINEAR) { /* OpenCV's have 8 bits */
        const int32_t second = (int32_t)visum_rint(window.centre * 256) << (WEIGHT_BITS - 8);
        pairs[0] = (uint32_t)((1 << WEIGHT_BITS) - second) << 16 * tap_of(axis, window, 0);
        pairs[0] += (uint32_t)second << 16 * tap_of(axis, window, 1);
        return window.first;
    }
    const float unit = (1 << WEIGHT_BITS) / sum_raw_weights(axis, window, i),
                squeeze = squeeze_of(axis);
    float running = 0;
    int32_t given = 0;
    VISUM_NO_UNROLL
    for (int32_t k = 0; k < (axis->taps + 1) / 2; k++)
        pairs[k * stride] = 0;
    VISUM_NO_UNROLL
    for (int32_t k = 0; k < axis->span; k++) {
        running += raw_weight(axis, window, i, k, squeeze);
        const int32_t tap = tap_of(axis, window, k);
        const int32_t due =
            k + 1 < axis->span ? (int32_t)visum_rintf(running * unit) : 1 << WEIGHT_BITS;
        int16_t *weight = (int16_t *)(pairs + tap / 2 * stride) + tap % 2;
        *weight = (int16_t)(*weight + due - given);
        given = due;
    }
    return window.first;
}

/* For u8, a row's sum is kept in 16 bits, centred on 128, with room for any overshoot. */
typedef struct byte_rounding {
    int32_t row_start, row_shift;
    int32_t start, shift; /* of the sum of those */
    int32_t low, high;    /* of a row's */
} byte_rounding;

VISUM_INLINE byte_rounding rounding_for(int32_t filter)
{
    const int32_t fraction = overshoots(filter) ? 7 : 8, row_shift = WEIGHT_BITS - fraction,
                  shift = WEIGHT_BITS + fraction;
    const byte_rounding found = {(1 << (row_shift - 1)) - (128 << WEIGHT_BITS),
                                 row_shift,
                                 (1 << (shift - 1)) + (128 << shift),
                                 shift,
                                 clips_between(filter) ? -(128 << fraction) : INT16_MIN,
                                 clips_between(filter) ? 127 << fraction : INT16_MAX};
    return found;
}

#endif
