#include "ops/color/composite.h"
#include "ops/color/pixels_device.h"

/* A thread takes four pixels of colour in each of a few rows. */
VISUM_INLINE void composite_rows(const composite_args *args, int channels)
{
    const tile_place tile = find_tile(&args->grid);
    uint32_t src[4 * COLOR_ROWS], backdrop[4 * COLOR_ROWS];
    visum_load_runs(src, find_pixels(&args->src, tile, 4), 4, COLOR_ROWS);
    visum_load_runs(backdrop, find_pixels(&args->backdrop, tile, channels), channels, COLOR_ROWS);
    composite_rule rule = args->rule;
    rule.divides = channels == 4 && rule.divides;
    VISUM_UNROLL
    for (int r = 0; r < COLOR_ROWS; r++) {
        uint32_t pixels[4];
        VISUM_UNROLL
        for (int i = 0; i < 4; i++) {
            const uint32_t above = src[4 * r + i],
                           below = pixel_in(backdrop + (int32_t)(r * channels), i, channels);
            const pixel_shares shares =
                find_shares(rule, (float)visum_byte(above, 3),
                            channels == 4 ? (float)visum_byte(below, 3) : 255, VISUM_U8);
            uint32_t bytes[3];
            VISUM_UNROLL
            for (int c = 0; c < 3; c++)
                bytes[c] = visum_round_to_u8(
                    mix(shares, (float)visum_byte(above, c), (float)visum_byte(below, c)));
            pixels[i] = visum_join_bytes(bytes[0], bytes[1], bytes[2],
                                         channels == 4 ? visum_round_to_u8(shares.alpha) : 0, 0);
        }
        pack_pixels(backdrop + (int32_t)(r * channels), pixels, channels);
    }
    visum_runs runs = find_pixels(&args->dst, tile, channels);
    visum_store_runs(&runs, backdrop, channels, COLOR_ROWS);
}

VISUM_KERNEL(composite_bytes, composite_args, COLOR_THREADS, 4)
{
    if (args.channels == 3)
        composite_rows(&args, 3);
    else
        composite_rows(&args, 4);
}

VISUM_KERNEL(composite_samples, composite_args, COLOR_THREADS, 8)
{
    const tile_place tile = find_tile(&args.grid);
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
