/* A separable filter on u8 whose taps are bytes. Rows are summed into shared memory, two to a word,
 * and then the columns of that. In both passes a thread takes four bytes of four rows. */
#include "ops/filter/linear.h"
#include "ops/filter/tile_device.h"

enum { WARPS = LARGE_THREADS / 32 };

VISUM_INLINE visum_words4 *pair_of_rows(const large_filter_args *args, int32_t pair)
{
    return (visum_words4 *)(visum_shared() + args->sums_offset) + (pair * 32 + visum_lane());
}

VISUM_INLINE void sum_rows(const large_filter_args *args, int32_t row)
{
    const int32_t pitch = args->plan.pitch;
    const int32_t first =
        (args->plan.margin - args->frame.left * (int32_t)args->frame.channels) & ~3;
    const uint8_t *from = visum_shared() + (row * pitch + first + 4 * visum_lane());
    uint32_t sums[4][4] = {{0}};
    for (int32_t i = 0; i < args->words; i++, from += 4) {
        VISUM_UNROLL
        for (int r = 0; r < 4; r++) {
            const uint32_t word = *(const uint32_t *)(from + (int32_t)(r * pitch));
            VISUM_UNROLL
            for (int e = 0; e < 4; e++)
                sums[r][e] = visum_dot4(word, args->across[i][e], sums[r][e]);
        }
    }
    VISUM_UNROLL
    for (int r = 0; r < 4; r += 2) {
        visum_words4 pair;
        VISUM_UNROLL
        for (int e = 0; e < 4; e++)
            pair.word[e] = visum_permute(sums[r][e], sums[r + 1][e], 0x5410);
        *pair_of_rows(args, (row + r) / 2) = pair;
    }
}

VISUM_INLINE uint32_t divide(const large_filter_args *args, uint32_t sum)
{
    return (uint32_t)((uint64_t)sum * args->multiplier >> 32) >> args->shift;
}

VISUM_INLINE void sum_columns(const large_filter_args *args, tile_place tile, int32_t row)
{
    uint32_t sums[4][4], earlier = 0;
    VISUM_UNROLL
    for (int i = 0; i < 16; i++)
        sums[i / 4][i % 4] = args->half;
    for (int32_t i = 0; i < args->pairs; i++) {
        const visum_words4 pair = *pair_of_rows(args, row / 2 + i);
        const uint32_t taps = args->down[i];
        VISUM_UNROLL
        for (int k = 0; k < 16; k++)
            sums[k / 4][k % 4] =
                visum_dot2(pair.word[k % 4], k < 8 ? taps : earlier, k / 4 % 2, sums[k / 4][k % 4]);
        earlier = taps;
    }
    uint32_t words[4];
    VISUM_UNROLL
    for (int r = 0; r < 4; r++)
        words[r] = visum_join_bytes(divide(args, sums[r][0]), divide(args, sums[r][1]),
                                    divide(args, sums[r][2]), divide(args, sums[r][3]), 0);
    visum_runs runs = visum_find_runs(&args->frame.dst, tile, 1, row, 1, 4);
    visum_store_runs(&runs, words, 1, 4);
}

VISUM_KERNEL(blur_large, large_filter_args, LARGE_THREADS, 4)
{
    const tile_place tile = stage_tile(&args.frame, &args.plan);
    const int32_t rows = tile.height;
    VISUM_NO_UNROLL
    for (int32_t row = 4 * visum_warp(); row < rows + args.frame.height - 1; row += 4 * WARPS)
        sum_rows(&args, row);
    visum_barrier();
    VISUM_NO_UNROLL
    for (int32_t row = 4 * visum_warp(); row < rows; row += 4 * WARPS)
        sum_columns(&args, tile, row);
}
