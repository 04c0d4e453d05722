/* Shrinks u8 with CHANNELS channels by a whole FACTOR, to the mean of each block of pixels. A
 * thread makes a few words of each of a few rows. */
#include "ops/filter/tile_device.h"
#include "ops/geometry/resize.h"

enum {
    WORDS = BLOCKS_WORDS(CHANNELS),
    ROWS = BLOCKS_ROWS(FACTOR),
    PITCH = 128 * WORDS * FACTOR,
    AREA = FACTOR * FACTOR
};

/* Ones in the bytes of word `index` that result `e` covers. */
VISUM_INLINE uint32_t covered_bytes(int e, int index)
{
    uint32_t ones = 0;
    VISUM_UNROLL
    for (int k = 0; k < FACTOR; k++) {
        const int byte = (e / CHANNELS * FACTOR + k) * CHANNELS + e % CHANNELS;
        ones |= byte / 4 == index ? 1U << byte % 4 * 8 : 0;
    }
    return ones;
}

VISUM_INLINE void add_row(uint32_t sums[4 * WORDS], const uint8_t *own)
{
    VISUM_UNROLL
    for (int i = 0; i < WORDS * FACTOR; i++) {
        const uint32_t word = WORDS * FACTOR % 2 ? ((const uint32_t *)own)[i]
                                                 : ((const visum_words2 *)own)[i / 2].word[i % 2];
        VISUM_UNROLL
        for (int e = 0; e < 4 * WORDS; e++)
            if (covered_bytes(e, i))
                sums[e] = visum_dot4(word, covered_bytes(e, i), sums[e]);
    }
}

VISUM_KERNEL(KERNEL, resize_blocks_args, BLOCKS_THREADS(FACTOR), 4)
{
    const tile_place staged = stage_tile(&args.frame, &args.plan);
    const tile_place tile = {staged.image, (uint32_t)staged.x / FACTOR, (uint32_t)staged.y / FACTOR,
                             staged.room / FACTOR, staged.height / FACTOR};
    const uint8_t *own =
        visum_shared() + (visum_warp() * ROWS * FACTOR * PITCH + visum_lane() * 4 * WORDS * FACTOR);
    visum_runs runs = visum_find_runs(&args.frame.dst, tile, 1, visum_warp() * ROWS, WORDS, ROWS);
    uint32_t words[ROWS * WORDS];
    VISUM_UNROLL
    for (int r = 0; r < ROWS; r++) {
        uint32_t sums[4 * WORDS];
        VISUM_UNROLL
        for (int e = 0; e < 4 * WORDS; e++)
            sums[e] = AREA / 2;
        VISUM_UNROLL
        for (int k = 0; k < FACTOR; k++, own += PITCH)
            add_row(sums, own);
        VISUM_UNROLL
        for (int e = 0; e < 4 * WORDS; e++)
            sums[e] *= (65536 + AREA - 1) / AREA;
        VISUM_UNROLL
        for (int e = 0; e < 4 * WORDS; e += 4)
            words[r * WORDS + e / 4] =
                visum_join_bytes(sums[e], sums[e + 1], sums[e + 2], sums[e + 3], 2);
    }
    visum_store_runs(&runs, words, WORDS, ROWS);
}
