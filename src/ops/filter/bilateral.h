/* The bilateral filter's arithmetic. Shared by C and CUDA.
 *
 * A result is its own value plus the weighted mean of the differences from that, so a flat image
 * stays as it is. The sums run down each column of the round window in turn. */
#ifndef VISUM_OPS_FILTER_BILATERAL_H
#define VISUM_OPS_FILTER_BILATERAL_H

#include "ops/filter/window.h"

/* Stands for any value that is not finite, or as large: it is so far off that it weighs nothing. */
#define BILATERAL_FAR 1e30F

/* Adding it leaves the nearest whole number in the low bits. */
#define BILATERAL_ROUNDER 12582912.0F

/* 1 + f * (A + f * (B + f * C)) is 2^f to 1e-4, for f within a half of 0. */
#define BILATERAL_A 0.69328293F
#define BILATERAL_B 0.24221097F
#define BILATERAL_C 0.05500893F

enum { BILATERAL_THREADS = 256, BILATERAL_SIDE = 32, BILATERAL_MAX_RADIUS = 127 };

/* For u8, a kernel looks up the weight of each distance. */
enum { BILATERAL_TABLE_BYTES = 4 * 4 * 256 };

typedef struct bilateral_args {
    window_frame frame;
    tile_grid grid;
    float color_rate; /* a weight is 2 to this times the square of the colours' distance, */
    float falls[BILATERAL_MAX_RADIUS + 1];     /* times these, for the offsets in x and in y */
    uint8_t heights[BILATERAL_MAX_RADIUS + 1]; /* how far up and down each column reaches */
} bilateral_args;

VISUM_INLINE float bilateral_value(float value)
{
    return visum_fabsf(value) < BILATERAL_FAR ? value : BILATERAL_FAR;
}

VISUM_INLINE float space_weight(const bilateral_args *args, int32_t x, int32_t y)
{
    return args->falls[x < 0 ? -x : x] * args->falls[y < 0 ? -y : y];
}

/* 2 to the rate times the square of the distance. At -127 the power's bits are 0. */
VISUM_INLINE float bilateral_weight(float distance, float rate)
{
    const float exponent = visum_fmaxf(distance * distance * rate, -127);
    const float rounded = exponent + BILATERAL_ROUNDER,
                f = exponent - (rounded - BILATERAL_ROUNDER);
    const float power =
        visum_fmaf(f, visum_fmaf(f, visum_fmaf(f, BILATERAL_C, BILATERAL_B), BILATERAL_A), 1);
    return visum_float_from_bits(visum_float_bits(power) + (visum_float_bits(rounded) << 23));
}

/* The definition, which also serves where the fast paths do not. */
VISUM_INLINE uint32_t bilateral_element(const bilateral_args *args, element_place at)
{
    const window_frame *frame = &args->frame;
    const float own = window_value(frame, at.image, at.y, at.x, at.channel);
    float sum = 0, total = 0;
    VISUM_NO_UNROLL
    for (int32_t x = -frame->left; x <= frame->left; x++) {
        const int32_t height = args->heights[x < 0 ? -x : x];
        VISUM_NO_UNROLL
        for (int32_t y = -height; y <= height; y++) {
            float distance = 0, change = 0;
            VISUM_NO_UNROLL
            for (int64_t c = 0; c < frame->channels; c++) {
                const float difference =
                    bilateral_value(window_value(frame, at.image, at.y + y, at.x + x, c)) -
                    bilateral_value(window_value(frame, at.image, at.y, at.x, c));
                distance += visum_fabsf(difference);
                change = c == at.channel ? difference : change;
            }
            const float weight =
                bilateral_weight(distance, args->color_rate) * space_weight(args, x, y);
            sum = visum_fmaf(weight, change, sum);
            total += weight;
        }
    }
    return visum_sample_bits(own + sum / total, frame->type);
}

#endif
