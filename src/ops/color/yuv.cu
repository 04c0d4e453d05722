/* From YUV with LUMA_STEP bytes to a pixel of its first plane, or with none to any YUV. A thread
 * takes four pixels of four rows. */
#include "ops/color/pixels_device.h"
#include "ops/color/yuv.h"

#if LUMA_STEP

/* As a word for each row. */
VISUM_INLINE void load_luma(uint32_t luma[COLOR_ROWS], const yuv_args *args, int64_t image,
                            int64_t y, int64_t x)
{
    const visum_view plane = {args->y.data,       args->color.width,   args->color.height, 0,
                              args->y.row_stride, args->y.batch_stride};
    uint32_t words[2 * COLOR_ROWS];
    visum_load_rows(words, LUMA_STEP, COLOR_ROWS, &plane, image, y, LUMA_STEP * x,
                    LUMA_STEP * plane.width);
    VISUM_UNROLL
    for (int r = 0; r < COLOR_ROWS; r++)
        luma[r] = LUMA_STEP == 1 ? words[r]
                                 : visum_permute(words[(int32_t)(2 * r)], words[2 * r + 1], 0x6420);
}

/* U, V, U and V. */
VISUM_INLINE uint32_t load_chroma(const yuv_args *args, int64_t image, int64_t y, int64_t x)
{
    const int64_t row = visum_min(y, args->color.height - 1) >> (2 - LUMA_STEP),
                  last = (args->color.width - 1) >> 1;
    const int64_t first = visum_min(x >> 1, last) * args->u.step;
    const int32_t next = x >> 1 < last ? args->u.step : 0;
    const uint8_t *u = plane_row(&args->u, image, row) + first,
                  *v = plane_row(&args->v, image, row) + first;
    return visum_join_bytes(u[0], v[0], u[next], v[next], 0);
}

VISUM_INLINE void decode_row(const yuv_args *args, int64_t image, int64_t y, int64_t x,
                             uint32_t luma, const chroma_terms terms[2])
{
    uint32_t pixels[4];
    VISUM_UNROLL
    for (int i = 0; i < 4; i++) {
        uint32_t rgb[3];
        VISUM_UNROLL
        for (int c = 0; c < 3; c++)
            rgb[c] = (uint32_t)decode_channel(&args->decoding, (int32_t)visum_byte(luma, i),
                                              terms[i / 2].of[c]);
        pixels[i] = visum_permute(rgb[0] + 256 * rgb[1], rgb[2] + 0xff00,
                                  args->order == 0x3210 ? 0x5410 : 0x5014);
    }
    if (y < args->color.height)
        store_four_pixels(&args->color, image, y, x, pixels, args->channels == 3 ? 3 : 4);
}

VISUM_KERNEL(KERNEL, yuv_args, COLOR_THREADS, 6)
{
    const tile_place tile = find_tile(args.grid, 128, COLOR_TILE_ROWS);
    const int64_t x = tile.x + (int32_t)(4 * visum_lane()),
                  y = tile.y + (int32_t)(COLOR_ROWS * visum_warp());
    uint32_t luma[COLOR_ROWS], chroma[COLOR_ROWS];
    VISUM_UNROLL
    for (int r = 0; r < COLOR_ROWS; r++)
        chroma[r] = r % 2 && LUMA_STEP == 1 ? 0 : load_chroma(&args, tile.image, y + r, x);
    load_luma(luma, &args, tile.image, y, x);
    chroma_terms terms[2] = {{{0, 0, 0}}, {{0, 0, 0}}};
    VISUM_UNROLL
    for (int r = 0; r < COLOR_ROWS; r++) {
        if (r % 2 == 0 || LUMA_STEP == 2) {
            terms[0] = decode_chroma(&args.decoding, (int32_t)visum_byte(chroma[r], 0),
                                     (int32_t)visum_byte(chroma[r], 1));
            terms[1] = decode_chroma(&args.decoding, (int32_t)visum_byte(chroma[r], 2),
                                     (int32_t)visum_byte(chroma[r], 3));
        }
        decode_row(&args, tile.image, y + r, x, luma[r], terms);
    }
}

#else

/* The last pixel stands for one past an odd width. */
VISUM_INLINE void load_pixels(uint32_t pixels[COLOR_ROWS][4], const visum_view *color,
                              int64_t image, int64_t y, int64_t x, int channels)
{
    uint32_t words[COLOR_ROWS * 4];
    visum_load_rows(words, channels, COLOR_ROWS, color, image, y, x * channels,
                    color->width * channels);
    VISUM_UNROLL
    for (int i = 0; i < 4 * COLOR_ROWS; i++) {
        const uint32_t own = pixel_in(words + (int32_t)(i / 4 * channels), i % 4, channels);
        pixels[i / 4][i % 4] = i % 2 && x + i % 4 == color->width ? pixels[i / 4][i % 4 & 2] : own;
    }
}

/* U, V, U and V, from two rows. */
VISUM_INLINE uint32_t encode_pairs(const yuv_encoding *by, const uint32_t upper[4],
                                   const uint32_t lower[4])
{
    uint32_t samples[4];
    VISUM_UNROLL
    for (int i = 0; i < 4; i += 2) {
        int32_t sums[3];
        VISUM_UNROLL
        for (int c = 0; c < 3; c++)
            sums[c] = (int32_t)visum_dot4(
                visum_join_bytes(upper[i], upper[i + 1], lower[i], lower[i + 1], c), 0x01010101, 0);
        samples[i] = (uint32_t)encode_chroma(by->u, sums[0], sums[1], sums[2]);
        samples[i + 1] = (uint32_t)encode_chroma(by->v, sums[0], sums[1], sums[2]);
    }
    return visum_join_bytes(samples[0], samples[1], samples[2], samples[3], 0);
}

VISUM_INLINE uint32_t encode_row(const yuv_encoding *by, const uint32_t pixels[4])
{
    uint32_t luma[4];
    VISUM_UNROLL
    for (int i = 0; i < 4; i++)
        luma[i] = (uint32_t)encode_luma(by, (int32_t)visum_byte(pixels[i], 0),
                                        (int32_t)visum_byte(pixels[i], 1),
                                        (int32_t)visum_byte(pixels[i], 2));
    return visum_join_bytes(luma[0], luma[1], luma[2], luma[3], 0);
}

VISUM_INLINE void store_chroma(const yuv_args *args, int64_t image, int64_t row, int64_t x,
                               int32_t room, uint32_t pairs)
{
    uint8_t *u = plane_row(&args->u, image, row), *v = plane_row(&args->v, image, row);
    if (args->u.step == 2) {
        const uint32_t word = u < v ? pairs : visum_permute(pairs, 0, 0x2301);
        visum_store_run((u < v ? u : v) + x, (room + 1) & ~1, &word, 1);
        return;
    }
    VISUM_UNROLL
    for (int i = 0; i < 4; i++)
        if ((i & 2) < room)
            (i % 2 ? v : u)[(x >> 1) + i / 2] = (uint8_t)(pairs >> 8 * i);
}

VISUM_KERNEL(KERNEL, yuv_args, COLOR_THREADS, 5)
{
    const tile_place tile = find_tile(args.grid, 128, COLOR_TILE_ROWS);
    const int64_t x = tile.x + (int32_t)(4 * visum_lane()),
                  y = tile.y + (int32_t)(COLOR_ROWS * visum_warp());
    const int32_t room = visum_room(args.color.width - x);
    uint32_t pixels[COLOR_ROWS][4];
    if (args.channels == 3)
        load_pixels(pixels, &args.color, tile.image, y, x, 3);
    else
        load_pixels(pixels, &args.color, tile.image, y, x, 4);
    VISUM_UNROLL
    for (int r = 0; r < COLOR_ROWS; r++) {
        const uint32_t luma = encode_row(&args.encoding, pixels[r]);
        uint8_t *row = plane_row(&args.y, tile.image, y + r);
        if (y + r < args.color.height && args.row_shift) {
            visum_store_run(row + x, room, &luma, 1);
            if (r % 2 == 0)
                store_chroma(&args, tile.image, (y + r) >> 1, x, room,
                             encode_pairs(&args.encoding, pixels[r], pixels[r | 1]));
        } else if (y + r < args.color.height) {
            const uint32_t pairs = encode_pairs(&args.encoding, pixels[r], pixels[r]);
            const uint32_t words[] = {visum_permute(luma, pairs, 0x5140),
                                      visum_permute(luma, pairs, 0x7362)};
            visum_store_run(row + 2 * x, 2 * room, words, 2);
        }
    }
}

#endif
