/* A separable filter of TAPS by TAPS on u8 with CHANNELS channels, at every STEPth pixel. With
 * DIVIDES the result is a byte of the sum, after it MULTIPLIES or not, and otherwise s16 or f32. A
 * thread takes a few words of some rows of the source. */
#include "ops/filter/linear.h"
#include "ops/filter/tile_device.h"

enum {
    WORDS = SMALL_WORDS(TAPS, STEP, CHANNELS),
    RESULTS = 4 * WORDS,
    ROWS = SEPARABLE_ROWS(TAPS, STEP) / STEP,
    REACH = TAPS / 2 * CHANNELS,
    SIDE_WORDS = (REACH + 3) / 4,
    SOURCE_ROWS = (ROWS - 1) * STEP + TAPS,
    KEPT_WORDS = DIVIDES ? WORDS : 2 * WORDS, /* of a row of results */
    KEPT_ROWS = 4
};

VISUM_INLINE void sum_row(uint32_t sums[RESULTS], const small_filter_args *args, const uint8_t *own)
{
    uint32_t words[WORDS * STEP + 2 * SIDE_WORDS];
    VISUM_UNROLL
    for (int i = -SIDE_WORDS; i < WORDS * STEP + SIDE_WORDS; i++) {
        visum_words2 two = {{0, 0}};
        if (WORDS * STEP % 2 == 0)
            two = ((const visum_words2 *)own)[i >> 1];
        words[i + SIDE_WORDS] = WORDS * STEP % 2 ? ((const uint32_t *)own)[i] : two.word[i & 1];
    }
    VISUM_UNROLL
    for (int e = 0; e < RESULTS; e++) {
        const int first = e / CHANNELS * STEP * CHANNELS + e % CHANNELS - REACH;
        sums[e] = args->row_start;
        VISUM_UNROLL
        for (int i = -SIDE_WORDS; i < WORDS * STEP + SIDE_WORDS; i++)
            if (4 * i - first >= -3 && 4 * i - first <= 2 * REACH)
                sums[e] = visum_dot4_mixed(words[i + SIDE_WORDS], args->across[4 * i - first + 3],
                                           sums[e]);
    }
}

VISUM_INLINE void pack_row(uint32_t words[KEPT_WORDS], const small_filter_args *args,
                           uint32_t sums[RESULTS])
{
    VISUM_UNROLL
    for (int e = 0; e < RESULTS && MULTIPLIES; e++)
        sums[e] *= args->multiplier;
    VISUM_UNROLL
    for (int e = 0; e < RESULTS; e += DIVIDES ? 4 : 2) {
        if (DIVIDES)
            words[e / 4] =
                visum_permute(visum_permute(sums[e], sums[e + 1], args->picker),
                              visum_permute(sums[e + 2], sums[e + 3], args->picker), 0x5410);
        else
            words[e / 2] = visum_permute(sums[e], sums[e + 1], 0x5410);
    }
}

VISUM_INLINE void store_rows(visum_runs *runs, const small_filter_args *args, uint32_t *kept)
{
    if (DIVIDES || args->frame.dst_type == VISUM_S16) {
        visum_store_runs(runs, kept, KEPT_WORDS, KEPT_ROWS);
        return;
    }
    VISUM_NO_UNROLL
    for (int r = 0; r < KEPT_ROWS; r++) {
        uint32_t floats[RESULTS];
        VISUM_UNROLL
        for (int e = 0; e < RESULTS; e++)
            floats[e] = visum_float_bits((float)(int16_t)(kept[e / 2] >> e % 2 * 16));
        visum_store_runs(runs, floats, RESULTS, 1);
        VISUM_UNROLL
        for (int i = 0; i < (KEPT_ROWS - 1) * KEPT_WORDS; i++)
            kept[i] = kept[i + KEPT_WORDS];
    }
}

VISUM_INLINE visum_runs find_results(const small_filter_args *args, tile_place tile)
{
    const int32_t row = visum_warp() * ROWS;
    if (STEP == 2) {
        const int64_t room = args->frame.dst.width * CHANNELS - (tile.x >> 1);
        const tile_place half = {tile.image, tile.x >> 1, tile.y >> 1,
                                 (int32_t)visum_min(room, 4096), (tile.height + 1) >> 1};
        tile = half;
    }
    if (DIVIDES || args->frame.dst_type == VISUM_S16)
        return visum_find_runs(&args->frame.dst, tile, DIVIDES ? 1 : 2, row, KEPT_WORDS, ROWS);
    return visum_find_runs(&args->frame.dst, tile, 4, row, RESULTS, ROWS);
}

/* Blocks that start together also load together, and would leave the memory idle while they work.
 * So each asks for the tile of the block that will take its place. */
VISUM_INLINE void prefetch_later_tile(const small_filter_args *args)
{
    const uint32_t block = (uint32_t)visum_block() + args->resident_blocks;
    if (block >= (uint32_t)visum_blocks())
        return;
    const tile_place tile = tile_of_block(&args->plan.grid, block);
    const int32_t y = visum_thread() / (WORDS * STEP), x = visum_thread() % (WORDS * STEP) * 128;
    if (y < tile.height && x < tile.room)
        visum_prefetch(visum_row(&args->frame.src, tile.image, tile.y + y) + (tile.x + x));
}

VISUM_KERNEL(KERNEL, small_filter_args, SMALL_THREADS, SMALL_RESIDENT)
{
    const tile_place tile = stage_tile(&args.frame, &args.plan);
    prefetch_later_tile(&args);
    const int32_t pitch =
        128 * WORDS * STEP + 2 * ((REACH + 15) & ~15); /* the plan's, as a constant */
    const uint8_t *own = visum_shared() + (visum_warp() * ROWS * STEP * pitch +
                                           ((REACH + 15) & ~15) + visum_lane() * RESULTS * STEP);
    visum_runs runs = find_results(&args, tile);
    uint32_t pairs[(SOURCE_ROWS + 1) / 2][RESULTS]; /* the sums of two rows */
    uint32_t kept[KEPT_ROWS * KEPT_WORDS];
    VISUM_UNROLL
    for (int p = 0; 2 * p < SOURCE_ROWS; p++) {
        uint32_t upper[RESULTS], lower[RESULTS];
        sum_row(upper, &args, own + (int32_t)(2 * p * pitch));
        sum_row(lower, &args, own + (int32_t)(visum_min32(2 * p + 1, SOURCE_ROWS - 1) * pitch));
        VISUM_UNROLL
        for (int e = 0; e < RESULTS; e++)
            pairs[p][e] = visum_permute(upper[e], lower[e], 0x5410);

        /* This pair completes the results whose windows start in pair `first`. */
        const int first = p - TAPS / 2;
        VISUM_UNROLL
        for (int odd = 0; odd < (first < 0 ? 0 : 2 / STEP); odd++) {
            const int row = (2 * first + odd) / STEP;
            uint32_t sums[RESULTS];
            VISUM_UNROLL
            for (int e = 0; e < RESULTS; e++) {
                sums[e] = args.start;
                VISUM_UNROLL
                for (int k = 0; k <= TAPS / 2; k++)
                    sums[e] = visum_dot2_signed(pairs[first + k][e], args.down[k], odd, sums[e]);
            }
            pack_row(kept + (int32_t)(row % KEPT_ROWS * KEPT_WORDS), &args, sums);
            if (row % KEPT_ROWS == KEPT_ROWS - 1)
                store_rows(&runs, &args, kept);
        }
    }
}
