/* convert_color: for u8 with CHANNELS channels, or with none, for wider samples. Those that need
 * steps other than to gray have a module for each count of the RESULT's channels, which keeps the
 * driver's compiling short. */
#include "ops/color/pixels_device.h"

#if CHANNELS

enum { PLAIN = !RESULT };

VISUM_INLINE uint32_t convert_word(const color_args *args, uint32_t pixel, const int32_t *table)
{
    pixel = visum_permute(pixel, 255, args->src_order);
    if (PLAIN && args->target == VISUM_COLOR_GRAY) {
        /* With the weights doubled, the result is the third byte. */
        const uint32_t sum = visum_dot2(
            2 * GRAY_BLUE, pixel, true,
            visum_dot2(2U * GRAY_RED | 2U * GRAY_GREEN << 16, pixel, false, 1 << GRAY_BITS));
        return visum_permute(sum, pixel, 0x72);
    }
    if (PLAIN)
        return visum_permute(pixel, 0, args->dst_order);
    const whole_color given = {(int32_t)visum_byte(pixel, 0), (int32_t)visum_byte(pixel, 1),
                               (int32_t)visum_byte(pixel, 2)};
    const whole_color color = convert_steps(args, given, VISUM_U8, table);
    return visum_permute(
        visum_join_bytes((uint32_t)color.a, (uint32_t)color.b, (uint32_t)color.c, pixel >> 24, 0),
        0, args->dst_order);
}

/* Of that, the part that the conversion needs. */
VISUM_INLINE const int32_t *stage_table(const color_args *args)
{
    const int32_t first = args->target == VISUM_COLOR_LAB ? 0 : LAB_FY,
                  end = args->target == VISUM_COLOR_LAB ? LAB_FY : LAB_TABLE_SIZE;
    VISUM_NO_UNROLL
    for (int32_t i = 4 * visum_thread(); args->table && i < end - first; i += 4 * COLOR_THREADS)
        ((visum_words4 *)visum_shared())[i / 4] = visum_load16(args->table + first + i);
    visum_barrier();
    return (const int32_t *)visum_shared() - first;
}

/* `args` may have constants in place of its fields. */
VISUM_INLINE void convert_rows(const color_args *args, tile_place tile, uint32_t *words,
                               const int32_t *table, int dst_channels, int at_once)
{
    visum_runs runs = find_pixels(&args->dst, tile, dst_channels);
    VISUM_NO_UNROLL
    for (int first = 0; first < COLOR_ROWS; first += at_once) {
        uint32_t results[4 * COLOR_ROWS];
        VISUM_UNROLL
        for (int r = 0; r < at_once; r++) {
            uint32_t pixels[4];
            VISUM_UNROLL
            for (int i = 0; i < 4; i++)
                pixels[i] = convert_word(
                    args, pixel_in(words + (int32_t)(r * CHANNELS), i, CHANNELS), table);
            pack_pixels(results + (int32_t)(r * dst_channels), pixels, dst_channels);
        }
        visum_store_runs(&runs, results, dst_channels, at_once);
        VISUM_UNROLL
        for (int i = 0; i < (COLOR_ROWS - at_once) * CHANNELS; i++)
            words[i] = words[i + at_once * CHANNELS];
    }
}

/* From RGB to one space. */
VISUM_INLINE void convert_to(color_args args, visum_color_space target, tile_place tile,
                             uint32_t *words, const int32_t *table)
{
    args.source = VISUM_COLOR_RGB;
    args.target = target;
    convert_rows(&args, tile, words, table, target == VISUM_COLOR_GRAY ? 1 : 3,
                 PLAIN ? COLOR_ROWS : 2);
}

VISUM_KERNEL(KERNEL, color_args, COLOR_THREADS, 5)
{
    const tile_place tile = find_tile(&args.grid);
    uint32_t words[COLOR_ROWS * CHANNELS];
    visum_load_runs(words, find_pixels(&args.src, tile, CHANNELS), CHANNELS, COLOR_ROWS);
    const int32_t *table = PLAIN ? 0 : stage_table(&args);
    const bool is_usual = CHANNELS > 2 && args.source == VISUM_COLOR_RGB;
    if (PLAIN && is_usual && args.dst_channels == 1)
        convert_to(args, VISUM_COLOR_GRAY, tile, words, table);
    else if (RESULT == 3 && is_usual && args.target == VISUM_COLOR_LAB)
        convert_to(args, VISUM_COLOR_LAB, tile, words, table);
    else if (RESULT == 3 && is_usual && args.target == VISUM_COLOR_HSV)
        convert_to(args, VISUM_COLOR_HSV, tile, words, table);
    else if (RESULT)
        convert_rows(&args, tile, words, table, RESULT, 1);
    else if (args.dst_channels == 3)
        convert_rows(&args, tile, words, table, 3, 1);
    else if (args.dst_channels == 4)
        convert_rows(&args, tile, words, table, 4, 1);
    else if (args.dst_channels == 1)
        convert_rows(&args, tile, words, table, 1, 1);
    else
        convert_rows(&args, tile, words, table, 2, 1);
}

#else

VISUM_KERNEL(KERNEL, color_args, COLOR_THREADS, 8)
{
    const tile_place tile = find_tile(&args.grid);
    const int64_t x = tile.x + visum_lane();
    VISUM_NO_UNROLL
    for (int64_t y = tile.y + visum_warp();
         y < visum_min(tile.y + COLOR_TILE_ROWS, args.src.height) && x < args.src.width;
         y += COLOR_THREADS / 32) {
        const uint8_t *from = visum_row(&args.src, tile.image, y);
        uint8_t *to = visum_row(&args.dst, tile.image, y);
        if (args.type == VISUM_U16)
            convert_pixel(&args, from + 2 * x * args.src_channels, to + 2 * x * args.dst_channels,
                          VISUM_U16);
        else
            convert_pixel(&args, from + 4 * x * args.src_channels, to + 4 * x * args.dst_channels,
                          VISUM_F32);
    }
}

#endif
