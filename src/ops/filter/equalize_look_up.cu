/* Looks pixels up in their tile's table, or if it BLENDS, in those of four tiles. */
#include "cuda/runs.h"
#include "ops/filter/equalize.h"

/* A thread takes 8 bytes of a few rows. */
VISUM_INLINE void look_up(const equalize_args *args, visum_type type, bool blends)
{
    const int size = visum_sample_size(type);
    const tile_place tile = find_tile(&args->grid);
    const int64_t x = tile.x + (int32_t)(8 * visum_lane()),
                  y = tile.y + (int32_t)(LOOKUP_ROWS * visum_warp());
    uint32_t words[2 * LOOKUP_ROWS];
    visum_load_runs(
        words, visum_find_runs(&args->src, tile, 1, LOOKUP_ROWS * visum_warp(), 2, LOOKUP_ROWS), 2,
        LOOKUP_ROWS);
    VISUM_UNROLL
    for (int r = 0; r < LOOKUP_ROWS; r++) {
        const blend down = find_blend(y + r, args->per_height, args->down);
        const uint8_t *upper = tables_of_row(args, tile.image, blends ? down.first : 0);
        const uint8_t *lower = tables_of_row(args, tile.image, down.second);
        uint32_t results[2] = {0, 0};
        VISUM_UNROLL
        for (int byte = 0; byte < 8; byte += size) {
            const uint32_t value =
                words[2 * r + byte / 4] >> byte % 4 * 8 & (size == 1 ? 0xff : 0xffff);
            const blend across =
                find_blend((x + byte) >> (size - 1), args->per_width, args->across);
            const float mixed =
                blends ? blend_entries(upper, lower, across, down.share, value, type) : 0;
            results[byte / 4] |= (!blends     ? visum_read_bits(upper, value, type)
                                  : size == 1 ? visum_round_to_u8(mixed)
                                              : visum_sample_bits(mixed, type))
                                 << byte % 4 * 8;
        }
        words[(int32_t)(2 * r)] = results[0];
        words[2 * r + 1] = results[1];
    }
    visum_runs runs =
        visum_find_runs(&args->dst, tile, 1, LOOKUP_ROWS * visum_warp(), 2, LOOKUP_ROWS);
    visum_store_runs(&runs, words, 2, LOOKUP_ROWS);
}

VISUM_KERNEL(KERNEL, equalize_args, EQUALIZE_THREADS, BLENDS ? 4 : 6)
{
    if (args.type == VISUM_U8)
        look_up(&args, VISUM_U8, BLENDS);
    else
        look_up(&args, VISUM_U16, BLENDS);
}
