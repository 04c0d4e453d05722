/* A block makes its tile's pixels straight from the image, and their integrals from those. */
#ifndef VISUM_OPS_DETECT_INTEGRALS_DEVICE_H
#define VISUM_OPS_DETECT_INTEGRALS_DEVICE_H

#include "cuda/device.h"
#include "ops/detect/detect_kernels.h"

VISUM_INLINE scan_shared *scan_state(void)
{
    return (scan_shared *)visum_shared();
}

VISUM_INLINE uint8_t *tile_pixels(void)
{
    return visum_shared() + sizeof(scan_shared);
}

/* As resize: the first of two pixels, and the weight of the second in 256ths. */
VISUM_INLINE visum_words2 find_taps(int32_t position, int32_t size, int32_t source_size)
{
    const double place = 1 / ((double)size / source_size) * (position + 0.5) - 0.5;
    const int32_t first = visum_clamp32((int32_t)visum_floor(place), 0, source_size - 2);
    const visum_words2 taps = {
        {(uint32_t)first,
         (uint32_t)visum_clamp32((int32_t)visum_rint((place - first) * 256), 0, 256)}};
    return taps;
}

/* `corner` is the tile's in the level. A thread takes a column of some rows. */
VISUM_INLINE void shrink_tile(const visum_view *gray, int64_t image, const scan_level *level,
                              visum_point corner, visum_size size, int32_t pitch)
{
    visum_words2 *row_taps = (visum_words2 *)scan_state()->row_taps;
    const int32_t shares = SCAN_THREADS / size.width, share = visum_thread() / size.width,
                  x = visum_thread() - share * size.width;
    if (visum_thread() < size.height)
        row_taps[visum_thread()] = find_taps(visum_min32(corner.y + visum_thread(), level->height),
                                             level->height, (int32_t)gray->height);
    const visum_words2 across =
        find_taps(visum_min32(corner.x + x, level->width), level->width, (int32_t)gray->width);
    const uint8_t *column = visum_row(gray, image, 0) + across.word[0];
    const uint32_t right = across.word[1], left = 256 - right;
    visum_barrier();
    enum { AT_ONCE = 4 };
    VISUM_NO_UNROLL
    for (int32_t first = share; first < size.height && share < shares; first += AT_ONCE * shares) {
        uint32_t results[AT_ONCE];
        VISUM_UNROLL
        for (int i = 0; i < AT_ONCE; i++) {
            const visum_words2 down = row_taps[visum_min32(first + i * shares, size.height - 1)];
            const uint8_t *upper = column + down.word[0] * gray->row_stride,
                          *lower = upper + gray->row_stride;
            const uint32_t top = visum_load1(upper) * left + visum_load1(upper + 1) * right,
                           bottom = visum_load1(lower) * left + visum_load1(lower + 1) * right;
            results[i] = (top * (256 - down.word[1]) + bottom * down.word[1] + 32768) >> 16;
        }
        VISUM_UNROLL
        for (int i = 0; i < AT_ONCE; i++)
            tile_pixels()[visum_min32(first + i * shares, size.height - 1) * pitch + x] =
                (uint8_t)results[i];
    }
    visum_barrier();
}

/* A thread sums a row, and then a column. That takes the fewest instructions, and other blocks fill
 * the time. */
VISUM_INLINE void integrate(uint32_t *entries, const tile_layout *layout, int32_t height,
                            bool squares)
{
    const int32_t pitch = layout->pitch;
    if (visum_thread() < height) {
        const uint32_t *words =
            (const uint32_t *)(tile_pixels() + visum_thread() * pixel_pitch(layout));
        uint32_t *row = entries + (visum_thread() + 1) * pitch, sum = 0, word = *words;
        const int32_t places[] = {entry_at(layout, 1, 0), entry_at(layout, 2, 0),
                                  entry_at(layout, 3, 0), entry_at(layout, 4, 0)};
        *row = 0;
        VISUM_NO_UNROLL
        for (int32_t x = 0; x < layout->width; x += 4, row += places[3]) {
            const uint32_t own = word, factors = squares ? own : 0x01010101;
            word = *++words;
            VISUM_UNROLL
            for (int i = 0; i < 4; i++)
                row[places[i]] = visum_dot4(own, factors & UINT32_MAX >> (24 - 8 * i), sum);
            sum = visum_dot4(own, factors, sum);
        }
    }
    visum_barrier();
    if (visum_thread() < pitch) {
        enum { AT_ONCE = 8 };
        uint32_t *column = entries + visum_thread(), sum = 0;
        int32_t y = 0;
        *column = 0;
        VISUM_NO_UNROLL
        for (; y + AT_ONCE <= height; y += AT_ONCE, column += AT_ONCE * pitch) {
            uint32_t terms[AT_ONCE];
            VISUM_UNROLL
            for (int i = 0; i < AT_ONCE; i++)
                terms[i] = column[(i + 1) * pitch];
            VISUM_UNROLL
            for (int i = 0; i < AT_ONCE; i++)
                column[(i + 1) * pitch] = sum += terms[i];
        }
        VISUM_NO_UNROLL
        for (; y < height; y++, column += pitch)
            column[pitch] = sum += column[pitch];
    }
    visum_barrier();
}

/* As on the CPU: the rows' sums are added up along each diagonal, from any start. So a thread may
 * go on with another diagonal where one leaves the tile. */
VISUM_INLINE void integrate_tilted(uint32_t *entries, const tile_layout *layout, int32_t height)
{
    const int32_t pitch = layout->pitch;
    VISUM_NO_UNROLL
    for (int32_t slope = -1; slope <= 1; slope += 2) {
        uint32_t sum = 0;
        VISUM_NO_UNROLL
        for (int32_t y = 0, x = visum_thread(); y <= height && visum_thread() < pitch; y++) {
            const uint32_t *upright =
                entries + entry_at(layout, slope < 0 ? x : visum_max32(x - 1, 0), y);
            uint32_t *tilted = entries + layout->tilted + entry_at(layout, x, y);
            sum += y ? *upright - upright[-pitch] : 0;
            *tilted = slope < 0 ? sum : *tilted - sum;
            x += slope;
            x = x < 0 ? pitch - 1 : x == pitch ? 0 : x;
        }
        visum_barrier();
    }
}

#endif
