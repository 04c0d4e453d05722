#include "ops/geometry/resize_device.h"

VISUM_KERNEL(KERNEL, resize_bytes_args, RESIZE_THREADS, CHANNELS == 4 ? 4 : 5)
{
    const tile_place place = find_tile(&args.tiling.grid);
    const resize_tile tile = start_tile(&args.tiling, args.x, args.y, args.left + (int32_t)place.x,
                                        args.top + (int32_t)place.y);
    resample_rows(&tile, visum_row(&args.src, place.image, 0), args.src.row_stride);

    const bool in_warps = tile.column_bits >= 5;
    const int32_t rows = (int32_t)visum_min(tile.rows, args.dst.height - place.y);
    const int32_t x = (int32_t)place.x + (in_warps ? tile.column & ~31 : tile.column),
                  room = visum_min32((int32_t)args.dst.width - x, 32);
    uint8_t *to = visum_row(&args.dst, place.image, place.y + tile.group) + (int32_t)(x * CHANNELS);
    VISUM_NO_UNROLL
    for (int32_t row = tile.group; row < rows;
         row += tile.groups, to += tile.groups * args.dst.row_stride) {
        const uint32_t pixel = sum_slots(&tile, row);
        if (in_warps)
            visum_store_pixels(to, room, pixel, CHANNELS, false);
        VISUM_UNROLL
        for (int c = 0; c < CHANNELS; c++)
            if (!in_warps && room > 0)
                to[c] = (uint8_t)(pixel >> 8 * c);
    }
}
