/* Every other pixel of aligned rows. They are picked in registers, which spares the barrier and the
 * pass through shared memory that repacking needs. */
#include "cuda/runs.h"
#include "ops/layout/decimate.h"

VISUM_INLINE void pick_by_words(const decimate_args *args, const uint8_t *from, uint8_t *to)
{
    visum_words4 rows[DECIMATE_ROWS];
    VISUM_UNROLL
    for (int y = 0; y < DECIMATE_ROWS; y++)
        rows[y] = visum_load16(from + y * args->src.row_stride);
    VISUM_UNROLL
    for (int y = 0; y < DECIMATE_ROWS; y++)
        visum_store8(to + y * args->dst.row_stride,
                     visum_permute(rows[y].word[0], rows[y].word[1], args->selector),
                     visum_permute(rows[y].word[2], rows[y].word[3], args->selector));
}

VISUM_INLINE void pick_by_bytes(const decimate_args *args, const uint8_t *from, uint8_t *to,
                                const tile_place *tile)
{
    uint32_t bytes[DECIMATE_ROWS * DECIMATE_BYTES];
    VISUM_UNROLL
    for (int i = 0; i < DECIMATE_ROWS * DECIMATE_BYTES; i++) {
        const int y = i / DECIMATE_BYTES, x = i % DECIMATE_BYTES;
        if (y < tile->height && x < tile->room)
            bytes[i] = visum_load1(from + y * args->src.row_stride + x + (x & -args->pixel_bytes));
    }
    VISUM_UNROLL
    for (int i = 0; i < DECIMATE_ROWS * DECIMATE_BYTES; i++) {
        const int y = i / DECIMATE_BYTES, x = i % DECIMATE_BYTES;
        if (y < tile->height && x < tile->room)
            to[y * args->dst.row_stride + x] = (uint8_t)bytes[i];
    }
}

VISUM_KERNEL(decimate2, decimate_args, DECIMATE_THREADS, 6)
{
    const uint32_t index = (uint32_t)visum_global_thread();
    if (index >= args.tile_count)
        return;
    const tile_place tile = tile_of_block(&args.tiles, index);
    const uint8_t *from = visum_row(&args.src, tile.image, tile.y) + 2 * tile.x;
    uint8_t *to = visum_row(&args.dst, tile.image, tile.y) + tile.x;
    if (tile.height == DECIMATE_ROWS && 2 * (tile.x + DECIMATE_BYTES) <= args.src_row_bytes)
        pick_by_words(&args, from, to);
    else
        pick_by_bytes(&args, from, to, &tile);
}
