/* Bilinear demosaicing of u8 to CHANNELS channels. A thread takes four pixels of each of some rows,
 * as two pairs of 16 bits: those in red columns, and the others. */
#include "ops/color/demosaic.h"
#include "ops/color/pixels_device.h"
#include "ops/filter/tile_device.h"

enum { PITCH = 128 + 2 * 16, AT_ONCE = 4 };

/* Index 0 is for the pixels in red columns. */
typedef struct mosaic_row {
    uint32_t own[2], across[2];
} mosaic_row;

VISUM_INLINE mosaic_row read_row(const uint8_t *from, uint32_t red_x)
{
    const uint32_t *words = (const uint32_t *)from;
    const uint32_t left = visum_funnel_right(words[-1], words[0], 24),
                   right = visum_funnel_right(words[0], words[1], 8);
    mosaic_row row;
    VISUM_UNROLL
    for (uint32_t i = 0; i < 2; i++) {
        const uint32_t picker = 0x4240 + 0x101 * (i ^ red_x);
        row.own[i] = visum_permute(words[0], 0, picker);
        row.across[i] = visum_permute(left, 0, picker) + visum_permute(right, 0, picker);
    }
    return row;
}

/* Bytes 1 and 3 of a sum of four, or of twice a sum of two, become the rounded means. */
VISUM_INLINE uint32_t mean_of(uint32_t sum, uint32_t count)
{
    return sum * (256 / count) + 0x00800080;
}

VISUM_INLINE void make_pixels(uint32_t *words, const demosaic_args *args, const mosaic_row rows[3],
                              bool in_red_row)
{
    uint32_t pixels[2][2]; /* for each kind of column */
    VISUM_UNROLL
    for (int i = 0; i < 2; i++) {
        const bool is_green = in_red_row == i;
        const uint32_t down = rows[0].own[i] + rows[2].own[i], own = rows[1].own[i] << 8;
        const uint32_t of_row = is_green ? mean_of(rows[1].across[i], 2) : own,
                       other = is_green ? mean_of(down, 2)
                                        : mean_of(rows[0].across[i] + rows[2].across[i], 4),
                       green = is_green ? own : mean_of(rows[1].across[i] + down, 4);
        const uint32_t red = in_red_row ? of_row : other, blue = in_red_row ? other : of_row;
        const uint32_t red_green = visum_permute(red, green, 0x7351),
                       order = digit_of(args->order, 0) ? 0x4015 : 0x4510;
        pixels[i][0] = visum_permute(red_green, blue | 0xff, order);
        pixels[i][1] = visum_permute(red_green, blue | 0xff, order + 0x222);
    }
    uint32_t in_turn[4];
    VISUM_UNROLL
    for (int x = 0; x < 4; x++)
        in_turn[x] = args->red_x ? pixels[1 - x % 2][x / 2] : pixels[x % 2][x / 2];
    pack_pixels(words, in_turn, CHANNELS);
}

/* The outermost pixels of the image are made again, by the definition. */
VISUM_INLINE void mend_edges(const demosaic_args *args, tile_place tile)
{
    const int32_t width = visum_min32(tile.room, 128);
    const visum_view *dst = &args->frame.dst;
    if (tile.x && tile.y && tile.room > 128 && tile.y + tile.height < dst->height)
        return;
    visum_barrier();
    VISUM_NO_UNROLL
    for (int side = 0; side < 4; side++) {
        const int32_t end = side % 2 ? (side < 2 ? width : tile.height) - 1 : 0;
        const int32_t column = side < 2 ? end : visum_thread(),
                      row = side < 2 ? visum_thread() : end;
        const int64_t x = tile.x + column, y = tile.y + row;
        const bool is_edge = side < 2 ? !x || x == dst->width - 1
                                      : (!y || y == dst->height - 1) && x && x < dst->width - 1;
        if (column < width && row < tile.height && is_edge)
            write_demosaiced(args, visum_row(dst, tile.image, y), x,
                             demosaic_at(args, tile.image, y, x, false, VISUM_U8), VISUM_U8);
    }
}

VISUM_INLINE void demosaic_rows(const demosaic_args *args, tile_place tile, int red_y)
{
    const uint8_t *own =
        visum_shared() + (visum_warp() * MOSAIC_ROWS * PITCH + 16 + 4 * visum_lane());
    visum_runs runs = visum_find_runs(&args->frame.dst, tile, CHANNELS, visum_warp() * MOSAIC_ROWS,
                                      CHANNELS, MOSAIC_ROWS);
    mosaic_row rows[AT_ONCE + 2];
    rows[AT_ONCE] = read_row(own, (uint32_t)args->red_x);
    rows[AT_ONCE + 1] = read_row(own + PITCH, (uint32_t)args->red_x);
    VISUM_NO_UNROLL
    for (int32_t first = 0; first < MOSAIC_ROWS; first += AT_ONCE, own += AT_ONCE * PITCH) {
        uint32_t words[AT_ONCE * CHANNELS];
        VISUM_UNROLL
        for (int r = 0; r < AT_ONCE + 2; r++)
            rows[r] = r < 2 ? rows[r + AT_ONCE]
                            : read_row(own + (int32_t)(r * PITCH), (uint32_t)args->red_x);
        VISUM_UNROLL
        for (int r = 0; r < AT_ONCE; r++)
            make_pixels(words + (int32_t)(r * CHANNELS), args, rows + r, r % 2 == red_y);
        visum_store_runs(&runs, words, CHANNELS, AT_ONCE);
    }
}

VISUM_KERNEL(KERNEL, demosaic_args, MOSAIC_THREADS, 7)
{
    const tile_place tile = stage_tile(&args.frame, &args.plan);
    if (args.red_y)
        demosaic_rows(&args, tile, 1);
    else
        demosaic_rows(&args, tile, 0);
    mend_edges(&args, tile);
}
