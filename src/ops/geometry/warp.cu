/* A warp with TAPS a side: of u8 with CHANNELS channels, or with none of any samples. A warp of
 * threads takes 8x4 pixels at a time, which touch few lines of the source at any angle. */
#include "cuda/runs.h"
#include "ops/geometry/warp.h"

VISUM_INLINE warp_matrix matrix_of(const warp_args *args, int64_t image)
{
    warp_matrix matrix;
    VISUM_UNROLL
    for (int i = 0; i < 9; i++)
        matrix.at[i] = args->matrices
                           ? visum_float_from_bits(visum_load4(&args->matrices[image].at[i]))
                           : args->matrix.at[i];
    return matrix;
}

#if CHANNELS

/* The bytes of two neighbouring pixels, by whole words. */
VISUM_INLINE visum_words2 load_neighbours(const uint8_t *from)
{
    const uint32_t skew = (uint32_t)((uintptr_t)from & 3), *words = (const uint32_t *)(from - skew);
    const uint32_t first = visum_load4(words);
    const uint32_t second = CHANNELS > 2 || skew + 2 * CHANNELS > 4 ? words[1] : 0;
    const uint32_t third = CHANNELS > 2 && skew + 2 * CHANNELS > 8 ? words[2] : 0;
    const visum_words2 found = {
        {visum_funnel_right(first, second, 8 * skew), visum_funnel_right(second, third, 8 * skew)}};
    return found;
}

VISUM_INLINE uint32_t blend_bytes(visum_words2 top, visum_words2 bottom, bilinear_weights weights)
{
    const uint32_t upper = (uint32_t)(weights.top_left + 65536 * weights.top_right);
    const uint32_t lower = (uint32_t)(weights.bottom_left + 65536 * weights.bottom_right);
    uint32_t sums[4] = {0, 0, 0, 0};
    VISUM_UNROLL
    for (int c = 0; c < CHANNELS; c++) {
        const uint32_t selector =
            (0x1100 + 0x1010 * CHANNELS + 0x1111 * (uint32_t)(c & 2)) & 0x7777;
        sums[c] = visum_dot2(upper, visum_permute(top.word[0], top.word[1], selector), c % 2,
                             1 << (BILINEAR_BITS - 1));
        sums[c] = visum_dot2(lower, visum_permute(bottom.word[0], bottom.word[1], selector), c % 2,
                             sums[c])
                  << (16 - BILINEAR_BITS);
    }
    return visum_join_bytes(sums[0], sums[1], sums[2], sums[3], 2);
}

VISUM_INLINE void warp_rows(const warp_args *args, tile_place tile, uint32_t *pixels, int32_t kind)
{
    const warp_matrix matrix = matrix_of(args, tile.image);
    const uint8_t *image = visum_row(&args->src, tile.image, 0);
    const int32_t y = visum_min32((int32_t)tile.y + 4 * visum_warp() + visum_lane() / 8,
                                  (int32_t)args->dst.height - 1);
    /* Whole words stay inside a row this far from its ends. */
    const uint32_t margin = (3 + CHANNELS - 1) / CHANNELS,
                   inner_width = (uint32_t)visum_max(args->src.width - 1 - 2 * (int64_t)margin, 0);
    position at[4];
    visum_words2 top[4], bottom[4];
    bool inside[4];
    VISUM_UNROLL
    for (int i = 0; i < 4; i++)
        at[i] = find_position(
            args, &matrix, tile.image,
            visum_min32((int32_t)tile.x + 8 * i + visum_lane() % 8, (int32_t)args->dst.width - 1),
            y, kind);
    VISUM_UNROLL
    for (int i = 0; i < 4; i++) {
        const int32_t column = split_coordinate(at[i].x, false).whole,
                      row = split_coordinate(at[i].y, false).whole;
        const uint8_t *from =
            image + row * args->src.row_stride + (int32_t)((uint32_t)column * CHANNELS);
        const visum_words2 none = {{0, 0}};
        inside[i] = (uint32_t)column - margin < inner_width &&
                    (uint32_t)row < (uint32_t)args->src.height - 1;
        top[i] = bottom[i] = none;
        if (inside[i]) {
            top[i] = load_neighbours(from);
            bottom[i] = load_neighbours(from + args->src.row_stride);
        }
    }
    uint32_t edges = 0;
    VISUM_UNROLL
    for (int i = 0; i < 4; i++) {
        pixels[(int32_t)(8 * i)] =
            blend_bytes(top[i], bottom[i],
                        weigh_corners(split_coordinate(at[i].x, false).fraction,
                                      split_coordinate(at[i].y, false).fraction));
        edges |= (uint32_t)!inside[i] << i;
    }
    VISUM_NO_UNROLL
    for (int i = 0; edges >> i; i++) {
        uint32_t bits[4] = {0, 0, 0, 0};
        if (!(edges >> i & 1))
            continue;
        sample_pixel(bits, args, tile.image,
                     i < 2    ? (i ? at[1] : at[0])
                     : i == 2 ? at[2]
                              : at[3],
                     2, VISUM_U8, CHANNELS);
        pixels[(int32_t)(8 * i)] = visum_join_bytes(bits[0], bits[1], bits[2], bits[3], 0);
    }
}

/* The pixels pass through shared memory, to be stored a row at a time. */
VISUM_KERNEL(KERNEL, warp_args, WARP_THREADS, 5)
{
    const tile_place tile = find_tile(args.grid, WARP_SIDE, WARP_SIDE);
    uint32_t *rows = (uint32_t *)visum_shared() + (int32_t)(4 * visum_warp() * WARP_PITCH);
    warp_rows(&args, tile, rows + (visum_lane() / 8 * WARP_PITCH + visum_lane() % 8), KIND);
    visum_warp_barrier();
    const int32_t y = (int32_t)tile.y + 4 * visum_warp(),
                  room = (int32_t)visum_min(args.dst.width - tile.x, 32);
    uint8_t *to = visum_row(&args.dst, tile.image, y) + tile.x * CHANNELS;
    VISUM_UNROLL
    for (int r = 0; r < 4; r++)
        if (y + r < args.dst.height)
            visum_store_pixels(to + r * args.dst.row_stride, room,
                               rows[r * WARP_PITCH + visum_lane()], CHANNELS);
}

#else

VISUM_INLINE void warp_pixel(const warp_args *args, int64_t image, int32_t x, int32_t y,
                             position at, visum_type type)
{
    uint32_t bits[4] = {0, 0, 0, 0};
    sample_pixel(bits, args, image, at, TAPS, type, args->channels);
    VISUM_UNROLL
    for (int c = 0; c < 4; c++)
        if (c < args->channels)
            visum_write_bits(visum_row(&args->dst, image, y), (int32_t)(x * args->channels + c),
                             type, bits[c]);
}

VISUM_KERNEL(KERNEL, warp_args, WARP_THREADS, 3)
{
    const tile_place tile = find_tile(args.grid, WARP_SIDE, WARP_SIDE);
    const warp_matrix matrix = matrix_of(&args, tile.image);
    const int32_t y = (int32_t)tile.y + 4 * visum_warp() + visum_lane() / 8;
    VISUM_NO_UNROLL
    for (int32_t x = (int32_t)tile.x + visum_lane() % 8;
         x < visum_min(tile.x + WARP_SIDE, args.dst.width) && y < args.dst.height; x += 8) {
        const position at = find_position(&args, &matrix, tile.image, x, y, args.kind);
        VISUM_WITH_SAMPLE_TYPE(args.type, warp_pixel, &args, tile.image, x, y, at);
    }
}

#endif
