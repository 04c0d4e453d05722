/* Demosaicing, which SHARPENS or not. A thread takes a pixel in each of a few rows. */
#include "cuda/runs.h"
#include "ops/color/demosaic.h"

/* Far from the edges, the rows of a thread share their loads. */
VISUM_INLINE void find_inner(whole_color colors[COLOR_ROWS], const demosaic_args *args,
                             int64_t image, int64_t y, int64_t x, visum_type type)
{
    const visum_view *src = &args->frame.src;
    const uint8_t *own = visum_row(src, image, y) + x * visum_sample_size(type);
#define NEIGHBOUR(dx, dy) visum_read_sample(own + (r + (dy)) * src->row_stride, dx, type)
    VISUM_UNROLL
    for (int r = 0; r < COLOR_ROWS; r++) {
        const mosaic_sums near = MOSAIC_SUMS(NEIGHBOUR, SHARPENS);
        colors[r] =
            demosaic_pixel(near, r % 2 == args->red_y, (x & 1) == args->red_x, SHARPENS, type);
    }
}

VISUM_INLINE void store_color(const demosaic_args *args, tile_place tile, int64_t y,
                              whole_color rgb, visum_type type)
{
    const int32_t room = tile.room;
    uint8_t *row = visum_row(&args->frame.dst, tile.image, y);
    const uint32_t pixel =
        visum_permute(visum_join_bytes((uint32_t)rgb.a, (uint32_t)rgb.b, (uint32_t)rgb.c, 255, 0),
                      0, args->order);
    if (type == VISUM_U8)
        visum_store_pixels(row + tile.x * args->channels, room, pixel, args->channels == 3 ? 3 : 4,
                           false);
    else if (visum_lane() < room)
        write_demosaiced(args, row, tile.x + visum_lane(), rgb, type);
}

VISUM_INLINE void demosaic_tile(const demosaic_args *args, visum_type type)
{
    const visum_view *src = &args->frame.src;
    const tile_place tile = find_tile(&args->plan.grid);
    const int64_t y = tile.y + (int32_t)(COLOR_ROWS * visum_warp());
    if (tile.x && y && tile.x + 34 <= src->width && y + COLOR_ROWS + 2 <= src->height) {
        whole_color colors[COLOR_ROWS];
        find_inner(colors, args, tile.image, y, tile.x + visum_lane(), type);
        VISUM_UNROLL
        for (int r = 0; r < COLOR_ROWS; r++)
            store_color(args, tile, y + r, colors[r], type);
        return;
    }
    VISUM_NO_UNROLL
    for (int64_t row = y; row < visum_min(y + COLOR_ROWS, src->height); row++)
        store_color(args, tile, row,
                    demosaic_at(args, tile.image, row,
                                visum_min(tile.x + visum_lane(), src->width - 1), SHARPENS, type),
                    type);
}

VISUM_KERNEL(KERNEL, demosaic_args, COLOR_THREADS, 5)
{
    if (SHARPENS && args.frame.type == VISUM_U8)
        demosaic_tile(&args, VISUM_U8);
    else if (args.frame.type == VISUM_U16)
        demosaic_tile(&args, VISUM_U16);
    else
        demosaic_tile(&args, VISUM_F32);
}
