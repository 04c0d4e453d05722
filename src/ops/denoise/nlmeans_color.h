/* The 8-bit Lab of OpenCV's colour non-local means, which takes RGB as linear light. Shared by C
 * and CUDA. */
#ifndef VISUM_OPS_NLMEANS_COLOR_H
#define VISUM_OPS_NLMEANS_COLOR_H

#include "ops/color/lab.h"

typedef struct lab_conversion {
    visum_view color, lightness, chroma;
    const int32_t *table;
    int32_t channels, red; /* of `color`: how many, and which is red */
} lab_conversion;

VISUM_INLINE void lab_from_color(const lab_conversion *to, int64_t image, int64_t y, int64_t x)
{
    const uint8_t *pixel = visum_row(&to->color, image, y) + x * to->channels;
    const whole_color linear = {8 * pixel[to->red], 8 * pixel[1], 8 * pixel[2 - to->red]};
    const whole_color lab = lab_from_linear(to->table, linear);
    uint8_t *chroma = visum_row(&to->chroma, image, y) + 2 * x;
    visum_row(&to->lightness, image, y)[x] = (uint8_t)lab.a;
    chroma[0] = (uint8_t)lab.b;
    chroma[1] = (uint8_t)lab.c;
}

VISUM_INLINE void lab_to_color(const lab_conversion *from, int64_t image, int64_t y, int64_t x)
{
    const uint8_t *chroma = visum_row(&from->chroma, image, y) + 2 * x;
    const whole_color lab = {visum_row(&from->lightness, image, y)[x], chroma[0], chroma[1]};
    const whole_color linear = linear_from_lab(from->table, lab);
    uint8_t *pixel = visum_row(&from->color, image, y) + x * from->channels;
    pixel[from->red] = (uint8_t)(linear.a * 255 >> 12);
    pixel[1] = (uint8_t)(linear.b * 255 >> 12);
    pixel[2 - from->red] = (uint8_t)(linear.c * 255 >> 12);
    if (from->channels == 4)
        pixel[3] = 255;
}

#endif
