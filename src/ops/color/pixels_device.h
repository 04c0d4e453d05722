/* Four pixels of bytes for each lane of a warp, as a word for each pixel. */
#ifndef VISUM_OPS_COLOR_PIXELS_DEVICE_H
#define VISUM_OPS_COLOR_PIXELS_DEVICE_H

#include "cuda/runs.h"
#include "ops/color/spaces.h"

/* Pixel `index` of some words, and after it any bytes. */
VISUM_INLINE uint32_t pixel_in(const uint32_t *words, int index, int channels)
{
    const int byte = index * channels;
    return byte % 4 ? visum_funnel_right(words[byte / 4], words[(byte + channels - 1) / 4],
                                         8 * (uint32_t)(byte % 4))
                    : words[byte / 4];
}

/* `x` is the lane's first pixel. */
VISUM_INLINE void store_four_pixels(const visum_view *dst, int64_t image, int64_t y, int64_t x,
                                    const uint32_t pixels[4], int channels)
{
    uint8_t *to = visum_row(dst, image, y) + x * channels;
    const int32_t room = visum_room(dst->width - x) * channels;
    if (channels == 1) {
        const uint32_t word = visum_join_bytes(pixels[0], pixels[1], pixels[2], pixels[3], 0);
        visum_store_run(to, room, &word, 1);
    } else if (channels == 2) {
        const uint32_t words[] = {visum_permute(pixels[0], pixels[1], 0x5410),
                                  visum_permute(pixels[2], pixels[3], 0x5410)};
        visum_store_run(to, room, words, 2);
    } else if (channels == 3) {
        const uint32_t words[] = {visum_permute(pixels[0], pixels[1], 0x4210),
                                  visum_permute(pixels[1], pixels[2], 0x5421),
                                  visum_permute(pixels[2], pixels[3], 0x6542)};
        visum_store_run(to, room, words, 3);
    } else {
        visum_store_run(to, room, pixels, 4);
    }
}

#endif
