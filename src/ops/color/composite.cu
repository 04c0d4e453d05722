#include "ops/color/composite.h"
#include "ops/color/pixels_device.h"

/* A thread takes four pixels of colour in each of a few rows. */
VISUM_INLINE void composite_rows(const composite_args *args, int channels)
{
    const tile_place tile = find_tile(args->grid, 128, COLOR_TILE_ROWS);
    const int64_t x = tile.x + (int32_t)(4 * visum_lane());
    VISUM_NO_UNROLL
    for (int64_t y = tile.y + visum_warp();
         y < visum_min(tile.y + COLOR_TILE_ROWS, args->dst.height); y += COLOR_THREADS / 32) {
        uint32_t src[4], backdrop[4], pixels[4];
        visum_load_rows(src, 4, 1, &args->src, tile.image, y, 4 * x, 4 * args->dst.width);
        visum_load_rows(backdrop, channels, 1, &args->backdrop, tile.image, y, channels * x,
                        channels * args->dst.width);
        VISUM_UNROLL
        for (int i = 0; i < 4; i++) {
            const uint32_t below = pixel_in(backdrop, i, channels);
            const pixel_shares shares =
                find_shares(args->rule, (float)(src[i] >> 24),
                            channels == 4 ? (float)(below >> 24) : 255, VISUM_U8);
            uint32_t bytes[3];
            VISUM_UNROLL
            for (int c = 0; c < 3; c++)
                bytes[c] = visum_round_to_u8(
                    mix(shares, (float)visum_byte(src[i], c), (float)visum_byte(below, c)));
            pixels[i] =
                visum_join_bytes(bytes[0], bytes[1], bytes[2], visum_round_to_u8(shares.alpha), 0);
        }
        store_four_pixels(&args->dst, tile.image, y, x, pixels, channels);
    }
}

VISUM_KERNEL(composite_bytes, composite_args, COLOR_THREADS, 6)
{
    if (args.channels == 3)
        composite_rows(&args, 3);
    else
        composite_rows(&args, 4);
}

VISUM_KERNEL(composite_samples, composite_args, COLOR_THREADS, 8)
{
    const tile_place tile = find_tile(args.grid, 32, COLOR_TILE_ROWS);
    const int64_t x = tile.x + visum_lane(), at = x * visum_sample_size(args.type);
    VISUM_NO_UNROLL
    for (int64_t y = tile.y + visum_warp();
         y < visum_min(tile.y + COLOR_TILE_ROWS, args.dst.height) && x < args.dst.width;
         y += COLOR_THREADS / 32) {
        float results[4];
        composite_pixel(results, &args,
                        visum_row(&args.src, tile.image, y) + at * args.src_channels,
                        visum_row(&args.backdrop, tile.image, y) + at * args.channels, args.type);
        VISUM_UNROLL
        for (int c = 0; c < 4; c++)
            if (c < args.channels)
                visum_put_sample(visum_row(&args.dst, tile.image, y), x * args.channels + c,
                                 args.type, results[c]);
    }
}
