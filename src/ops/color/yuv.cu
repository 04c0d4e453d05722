/* From YUV with LUMA_STEP bytes to a pixel of its first plane, or with none to any YUV. A thread
 * takes four pixels of four rows. */
#include "ops/color/pixels_device.h"
#include "ops/color/yuv.h"

VISUM_INLINE visum_view luma_view(const yuv_args *args)
{
    const visum_view view = {args->y.data, 0, 0, 0, args->y.row_stride, args->y.batch_stride};
    return view;
}

/* In a plane of U and V in turn. */
VISUM_INLINE visum_runs find_pairs(const yuv_args *args, tile_place tile)
{
    const visum_view view = {args->u.data - (args->v.data < args->u.data),
                             0,
                             0,
                             0,
                             args->u.row_stride,
                             args->u.batch_stride};
    const tile_place half = {tile.image, tile.x, tile.y >> 1, (tile.room + 1) & ~1,
                             (tile.height + 1) >> 1};
    return visum_find_runs(&view, half, 1, COLOR_ROWS / 2 * visum_warp(), 1, COLOR_ROWS / 2);
}

/* Between that plane's order and U, V, U, V. */
VISUM_INLINE uint32_t pair_order(const yuv_args *args)
{
    return args->v.data < args->u.data ? 0x2301 : 0x3210;
}

#if LUMA_STEP

/* U, V, U and V. */
VISUM_INLINE uint32_t load_chroma(const yuv_args *args, tile_place tile, int32_t row)
{
    const int32_t last = (tile.room - 1) >> 1, own = 2 * visum_lane(),
                  next = own < last ? args->u.step : 0;
    const int64_t y = (tile.y + visum_min32(row, tile.height - 1)) >> 1,
                  first = ((tile.x >> 1) + visum_min32(own, last)) * args->u.step;
    const uint8_t *u = plane_row(&args->u, tile.image, y) + first,
                  *v = plane_row(&args->v, tile.image, y) + first;
    return visum_join_bytes(u[0], v[0], u[next], v[next], 0);
}

/* A word of luma and one of chroma for each row. */
VISUM_INLINE void load_frame(uint32_t luma[COLOR_ROWS], uint32_t chroma[COLOR_ROWS],
                             const yuv_args *args, tile_place tile)
{
    const visum_view plane = luma_view(args);
    const visum_runs pairs = find_pairs(args, tile);
    uint32_t words[2 * COLOR_ROWS];
    visum_load_runs(words, find_pixels(&plane, tile, LUMA_STEP), LUMA_STEP, COLOR_ROWS);
    if (LUMA_STEP == 1 && args->u.step == 2 && pairs.is_plain) {
        chroma[0] = chroma[1] = visum_permute(*(const uint32_t *)pairs.at, 0, pair_order(args));
        chroma[2] = chroma[3] =
            visum_permute(*(const uint32_t *)(pairs.at + pairs.stride), 0, pair_order(args));
    } else if (LUMA_STEP == 1) {
        chroma[0] = chroma[1] = load_chroma(args, tile, COLOR_ROWS * visum_warp());
        chroma[2] = chroma[3] = load_chroma(args, tile, COLOR_ROWS * visum_warp() + 2);
    }
    VISUM_UNROLL
    for (int r = 0; r < COLOR_ROWS; r++) {
        luma[r] = LUMA_STEP == 1 ? words[r]
                                 : visum_permute(words[(int32_t)(2 * r)], words[2 * r + 1], 0x6420);
        chroma[r] = LUMA_STEP == 1
                        ? chroma[r & 2]
                        : visum_permute(words[(int32_t)(2 * r)], words[2 * r + 1], 0x7531);
    }
}

VISUM_INLINE void decode_rows(const yuv_args *args, tile_place tile,
                              const uint32_t luma[COLOR_ROWS], const uint32_t chroma[COLOR_ROWS],
                              int channels)
{
    uint32_t words[4 * COLOR_ROWS];
    VISUM_UNROLL
    for (int r = 0; r < COLOR_ROWS; r++) {
        uint32_t bytes[16];
        VISUM_UNROLL
        for (int i = 0; i < 4 * channels; i++) {
            const int pixel = i / channels, c = i % channels;
            const chroma_terms terms =
                decode_chroma(&args->decoding, (int32_t)visum_byte(chroma[r], pixel & 2),
                              (int32_t)visum_byte(chroma[r], pixel | 1));
            bytes[i] = c == 3 ? UINT32_MAX
                              : (uint32_t)decode_finely(&args->decoding,
                                                        (int32_t)visum_byte(luma[r], pixel),
                                                        terms.of[c % 3])
                                    << (24 - YUV_BITS);
        }
        VISUM_UNROLL
        for (int i = 0; i < 4 * channels; i += 4)
            words[r * channels + i / 4] =
                visum_join_bytes(bytes[i], bytes[i + 1], bytes[i + 2], bytes[i + 3], 3);
    }
    visum_runs runs = find_pixels(&args->color, tile, channels);
    visum_store_runs(&runs, words, channels, COLOR_ROWS);
}

VISUM_KERNEL(KERNEL, yuv_args, COLOR_THREADS, 6)
{
    const tile_place tile = find_tile(&args.grid);
    uint32_t luma[COLOR_ROWS], chroma[COLOR_ROWS] = {0, 0, 0, 0};
    load_frame(luma, chroma, &args, tile);
    if (args.channels == 3)
        decode_rows(&args, tile, luma, chroma, 3);
    else
        decode_rows(&args, tile, luma, chroma, 4);
}

#else

/* The last pixel stands for one past an odd width. */
VISUM_INLINE void load_pixels(uint32_t pixels[COLOR_ROWS][4], const visum_view *color,
                              tile_place tile, int channels)
{
    uint32_t words[COLOR_ROWS * 4];
    visum_load_runs(words, find_pixels(color, tile, channels), channels, COLOR_ROWS);
    VISUM_UNROLL
    for (int i = 0; i < 4 * COLOR_ROWS; i++) {
        const uint32_t own = pixel_in(words + (int32_t)(i / 4 * channels), i % 4, channels);
        pixels[i / 4][i % 4] =
            i % 2 && 4 * visum_lane() + i % 4 == tile.room ? pixels[i / 4][i % 4 & 2] : own;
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

VISUM_INLINE void store_chroma(const yuv_args *args, tile_place tile,
                               uint32_t pixels[COLOR_ROWS][4])
{
    uint32_t pairs[] = {encode_pairs(&args->encoding, pixels[0], pixels[1]),
                        encode_pairs(&args->encoding, pixels[2], pixels[3])};
    visum_runs runs = find_pairs(args, tile);
    if (args->u.step == 2) {
        pairs[0] = visum_permute(pairs[0], 0, pair_order(args));
        pairs[1] = visum_permute(pairs[1], 0, pair_order(args));
        visum_store_runs(&runs, pairs, 1, 2);
        return;
    }
    const int64_t x = (tile.x >> 1) + (int32_t)(2 * visum_lane()),
                  y = (tile.y >> 1) + (int32_t)(2 * visum_warp());
    VISUM_UNROLL
    for (int i = 0; i < 8; i++)
        if (i / 4 < runs.rows && (i & 2) < runs.room)
            plane_row(i % 2 ? &args->v : &args->u, tile.image, y + i / 4)[x + i / 2 % 2] =
                (uint8_t)(pairs[i / 4] >> i % 4 * 8);
}

VISUM_KERNEL(KERNEL, yuv_args, COLOR_THREADS, 5)
{
    const tile_place tile = find_tile(&args.grid);
    const visum_view plane = luma_view(&args);
    uint32_t pixels[COLOR_ROWS][4], luma[COLOR_ROWS], words[2 * COLOR_ROWS];
    if (args.channels == 3)
        load_pixels(pixels, &args.color, tile, 3);
    else
        load_pixels(pixels, &args.color, tile, 4);
    VISUM_UNROLL
    for (int r = 0; r < COLOR_ROWS; r++)
        luma[r] = encode_row(&args.encoding, pixels[r]);
    if (args.row_shift) {
        visum_runs runs = find_pixels(&plane, tile, 1);
        visum_store_runs(&runs, luma, 1, COLOR_ROWS);
        store_chroma(&args, tile, pixels);
        return;
    }
    VISUM_UNROLL
    for (int i = 0; i < 2 * COLOR_ROWS; i++)
        words[i] =
            visum_permute(luma[i / 2], encode_pairs(&args.encoding, pixels[i / 2], pixels[i / 2]),
                          i % 2 ? 0x7362 : 0x5140);
    visum_runs runs = find_pixels(&plane, tile, 2);
    visum_store_runs(&runs, words, 2, COLOR_ROWS);
}

#endif
