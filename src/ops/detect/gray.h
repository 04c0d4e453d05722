/* The 8-bit gray that a cascade sees. Shared by C and CUDA. */
#ifndef VISUM_OPS_DETECT_GRAY_H
#define VISUM_OPS_DETECT_GRAY_H

#include "ops/color/spaces.h"

typedef struct gray_args {
    visum_view src, dst;
    int32_t channels, red; /* the channel of that */
    tile_grid grid;
} gray_args;

/* u16 becomes u8 first, so that an image gives the same boxes at either depth. */
VISUM_INLINE void narrow_to_gray(const gray_args *args, int64_t image, int64_t y, int64_t x)
{
    const uint16_t *pixel = (const uint16_t *)visum_row(&args->src, image, y) + x * args->channels;
    const int32_t first = (pixel[args->channels < 3 ? 0 : args->red] + 128) / 257;
    visum_row(&args->dst, image, y)[x] =
        (uint8_t)(args->channels < 3
                      ? first
                      : descale(GRAY_RED * first + GRAY_GREEN * ((pixel[1] + 128) / 257) +
                                    GRAY_BLUE * ((pixel[2 - args->red] + 128) / 257),
                                GRAY_BITS));
}

#endif
