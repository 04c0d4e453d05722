/* A separable filter of TAPS by TAPS on u8 with CHANNELS channels, at every STEPth pixel. With
 * DIVIDES the result is u8, and otherwise s16 or f32. A thread takes a few words of SMALL_ROWS rows
 * of the source. */
#include "ops/filter/linear.h"
#include "ops/filter/tile_device.h"

enum {
    WORDS = STEP == 2 && CHANNELS == 3 ? 3 : 2, /* as small_words() */
    RESULTS = 4 * WORDS,
    ROWS = SMALL_ROWS / STEP,
    REACH = TAPS / 2 * CHANNELS,
    SIDE_WORDS = (REACH + 3) / 4,
    PAIRS = ((ROWS - 1) * STEP + TAPS + 1) / 2
};

VISUM_INLINE void sum_row(uint32_t sums[RESULTS], const small_filter_args *args, int32_t at)
{
    uint32_t words[WORDS * STEP + 2 * SIDE_WORDS];
    const visum_words2 *own = (const visum_words2 *)(visum_shared() + at);
    VISUM_UNROLL
    for (int i = -SIDE_WORDS; i < WORDS * STEP + SIDE_WORDS; i++) {
        const visum_words2 two = own[i >> 1];
        words[i + SIDE_WORDS] = two.word[i & 1];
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

VISUM_INLINE void store_row(const small_filter_args *args, int64_t image, int64_t y, int64_t x,
                            const uint32_t sums[RESULTS])
{
    const uint32_t by = args->multiplier;
    uint32_t words[RESULTS];
    if (DIVIDES) {
        VISUM_UNROLL
        for (int e = 0; e < RESULTS; e += 4)
            words[e / 4] = visum_join_bytes(sums[e] * by, sums[e + 1] * by, sums[e + 2] * by,
                                            sums[e + 3] * by, 3);
        store_result(&args->frame, image, y, x, words, WORDS);
    } else if (args->frame.dst_type == VISUM_S16) {
        VISUM_UNROLL
        for (int e = 0; e < RESULTS; e += 2)
            words[e / 2] = visum_permute(sums[e], sums[e + 1], 0x5410);
        store_result(&args->frame, image, y, 2 * x, words, RESULTS / 2);
    } else {
        VISUM_UNROLL
        for (int e = 0; e < RESULTS; e++)
            words[e] = visum_float_bits((float)(int32_t)sums[e]);
        store_result(&args->frame, image, y, 4 * x, words, RESULTS);
    }
}

VISUM_KERNEL(KERNEL, small_filter_args, SMALL_THREADS, 4)
{
    const tile_place tile = stage_tile(&args.frame, &args.plan);
    const int32_t pitch = args.plan.pitch;
    const int32_t at =
        visum_warp() * SMALL_ROWS * pitch + args.plan.margin + visum_lane() * RESULTS * STEP;
    const int64_t x = (int64_t)((uint64_t)tile.x / STEP) + (int32_t)(visum_lane() * RESULTS);
    const int64_t y = (int64_t)((uint64_t)tile.y / STEP) + (int32_t)(visum_warp() * ROWS);
    uint32_t pairs[PAIRS][RESULTS]; /* the sums of two rows */
    VISUM_UNROLL
    for (int p = 0; p < PAIRS; p++) {
        uint32_t upper[RESULTS], lower[RESULTS];
        sum_row(upper, &args, at + 2 * p * pitch);
        if (2 * p + 1 < (ROWS - 1) * STEP + TAPS)
            sum_row(lower, &args, at + (2 * p + 1) * pitch);
        VISUM_UNROLL
        for (int e = 0; e < RESULTS; e++)
            pairs[p][e] = 2 * p + 1 < (ROWS - 1) * STEP + TAPS
                              ? visum_permute(upper[e], lower[e], 0x5410)
                              : upper[e];

        /* This pair completes the results whose windows start in pair `first`. */
        const int first = p - TAPS / 2;
        VISUM_UNROLL
        for (int odd = 0; odd < (first < 0 ? 0 : 2 / STEP); odd++) {
            uint32_t sums[RESULTS];
            VISUM_UNROLL
            for (int e = 0; e < RESULTS; e++) {
                sums[e] = args.start;
                VISUM_UNROLL
                for (int k = 0; k <= TAPS / 2; k++)
                    sums[e] = visum_dot2_signed(pairs[first + k][e], args.down[k], odd, sums[e]);
            }
            store_row(&args, tile.image, y + (2 * first + odd) / STEP, x, sums);
        }
    }
}
