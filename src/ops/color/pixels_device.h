/* Four pixels of bytes for each lane of a warp, as a word for each pixel. */
#ifndef VISUM_OPS_COLOR_PIXELS_DEVICE_H
#define VISUM_OPS_COLOR_PIXELS_DEVICE_H

#include "cuda/runs.h"
#include "ops/color/spaces.h"

/* The lane's pixels in the warp's COLOR_ROWS rows. */
VISUM_INLINE visum_runs find_pixels(const visum_view *view, tile_place tile, int channels)
{
    return visum_find_runs(view, tile, channels, COLOR_ROWS * visum_warp(), channels, COLOR_ROWS);
}

/* Pixel `index` of some words, and after it any bytes. */
VISUM_INLINE uint32_t pixel_in(const uint32_t *words, int index, int channels)
{
    const int byte = index * channels;
    return byte % 4 ? visum_funnel_right(words[byte / 4], words[(byte + channels - 1) / 4],
                                         8 * (uint32_t)(byte % 4))
                    : words[byte / 4];
}

/* The reverse, for four. */
VISUM_INLINE void pack_pixels(uint32_t *words, const uint32_t pixels[4], int channels)
{
    VISUM_UNROLL
    for (int i = 0; i < channels; i++)
        words[i] = channels == 1 ? visum_join_bytes(pixels[0], pixels[1], pixels[2], pixels[3], 0)
                   : channels == 2
                       ? visum_permute(pixels[2 * i & 3], pixels[(2 * i + 1) & 3], 0x5410)
                   : channels == 3
                       ? visum_permute(pixels[i], pixels[(i + 1) & 3], 0x654210U >> 4 * i & 0xffff)
                       : pixels[i];
}

#endif
