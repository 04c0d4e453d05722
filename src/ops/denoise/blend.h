/* The mean of a frame and its neighbours, where they show the same thing. Shared by C and CUDA.
 *
 * A neighbour is compared with the guide, which is the frame denoised by itself, over 7x7 pixels.
 * Where it differs by more than noise, the guide stands in for it. So what moves, or lies beyond a
 * cut, leaves no ghost, and the mean is nowhere noisier than where all stands still.
 *
 * A window's sums go rightwards and then downwards, and the edges are replicated. */
#ifndef VISUM_OPS_DENOISE_BLEND_H
#define VISUM_OPS_DENOISE_BLEND_H

#include "ops/denoise/denoise.h"

enum { BLEND_RADIUS = 3, BLEND_SIDE = 2 * BLEND_RADIUS + 1 };

typedef struct blend_args {
    denoise_args first; /* which has made the guide from the frame */
    visum_view frames, mean;
    int32_t own;
    tile_grid tiles;
} blend_args;

/* Over some pixels' channels. */
typedef struct misfit {
    float sum, squares;
} misfit;

VISUM_INLINE misfit add_misfits(misfit a, misfit b)
{
    const misfit total = {a.sum + b.sum, a.squares + b.squares};
    return total;
}

VISUM_INLINE int32_t count_colors(int32_t channels)
{
    return channels < 3 ? 1 : 3;
}

VISUM_INLINE float blend_difference(const uint8_t *frame, const uint8_t *guide, int64_t index,
                                    visum_type type)
{
    return load_measurement(frame, index, type) - load_measurement(guide, index, type);
}

/* Of a pixel of these rows, in sigmas. */
VISUM_INLINE misfit pixel_misfit(const uint8_t *frame, const uint8_t *guide, int64_t x,
                                 float per_sigma, visum_type type, int32_t channels)
{
    misfit total = {0, 0};
    for (int32_t c = 0; c < count_colors(channels); c++) {
        const float difference = blend_difference(frame, guide, x * channels + c, type) * per_sigma;
        const misfit own = {difference, difference * difference};
        total = c ? add_misfits(total, own) : own;
    }
    return total;
}

/* Noise alone has a mean square a little over 1. A faint change shows sooner in the mean. */
VISUM_INLINE float neighbour_weight(misfit window, int32_t channels)
{
    const float share = 1.0F / (float)(BLEND_SIDE * BLEND_SIDE * count_colors(channels)),
                mean = window.sum * share,
                weight = (3 - (window.squares * share + 3 * mean * mean)) * (1 / 1.4F);
    return weight > 0 ? (weight < 1 ? weight : 1) : 0;
}

/* `sum` is of the neighbours' weighted differences from the guide. */
VISUM_INLINE void store_mean(const blend_args *args, float sigma, int64_t x, int64_t y, int32_t c,
                             float sum, visum_type type, int32_t channels)
{
    const uint8_t *own = visum_row(&args->first.src.view, 0, y),
                  *guide = visum_row(&args->first.dst, 0, y);
    uint8_t *to = visum_row(&args->mean, 0, y);
    const int64_t i = x * channels + c;
    const int size = visum_element_size(type);
    if (c >= count_colors(channels) || sigma == 0 ||
        !is_measurement(visum_load_sample(own, i, type)))
        visum_store_bits(to + i * size, size, visum_load_bits(own + i * size, size));
    else
        visum_store_sample(to, i, type,
                           load_measurement(guide, i, type) +
                               (sum + blend_difference(own, guide, i, type)) *
                                   (1 / (float)args->frames.batch));
}

/* On a GPU, a thread has some rows of a column. */
enum {
    BLEND_WIDTH = 32,
    BLEND_ROWS = 4,
    BLEND_THREADS = 256,
    BLEND_HEIGHT = BLEND_THREADS / BLEND_WIDTH * BLEND_ROWS
};

typedef struct blend_shared {
    misfit pixels[BLEND_HEIGHT + 2 * BLEND_RADIUS][BLEND_WIDTH + 2 * BLEND_RADIUS];
    misfit rows[BLEND_HEIGHT + 2 * BLEND_RADIUS][BLEND_WIDTH];
} blend_shared;

enum { CPU_BLEND_WIDTH = 256, CPU_BLEND_HEIGHT = 32 };

#endif
