/* The median of u8 by Huang's method: a histogram moves down each column, and its median is found
 * from the one before. A block takes neighbouring pixels of one channel. */
#include "cuda/runs.h"
#include "ops/filter/median.h"

/* A thread's counts lie two to a word, all in one bank. */
VISUM_INLINE uint32_t *counts_of(uint32_t value)
{
    return (uint32_t *)visum_shared() + (value / 2 * COUNTING_THREADS + (uint32_t)visum_thread());
}

VISUM_INLINE int32_t count_of(uint32_t value)
{
    return (int32_t)(*counts_of(value) >> value % 2 * 16 & 0xffff);
}

typedef struct running_median {
    uint32_t value;
    int32_t below; /* how many in the window are less */
} running_median;

VISUM_INLINE void count_row(running_median *median, const uint8_t *row, int32_t side,
                            int32_t change)
{
    for (int32_t x = 0; x < side; x++) {
        const uint32_t value = row[x];
        visum_atomic_add32(counts_of(value), (uint32_t)change << value % 2 * 16);
        median->below += value < median->value ? change : 0;
    }
}

VISUM_INLINE void settle(running_median *median, int32_t half)
{
    VISUM_NO_UNROLL
    while (median->below > half)
        median->below -= count_of(--median->value);
    VISUM_NO_UNROLL
    for (int32_t count = count_of(median->value); median->below + count <= half;
         count = count_of(++median->value))
        median->below += count;
}

/* The rows that enter the window in the next turns, and then those that leave it. */
VISUM_INLINE void stage_rows(uint8_t *staged, const window_frame *frame, tile_place tile,
                             int64_t channel, int32_t turn)
{
    const int32_t span = COUNTING_THREADS + frame->width - 1;
    VISUM_NO_UNROLL
    for (int32_t x = visum_thread(); x < span; x += COUNTING_THREADS) {
        uint32_t values[2 * COUNTING_BATCH];
        VISUM_UNROLL
        for (int i = 0; i < 2 * COUNTING_BATCH; i++)
            values[i] = window_bits(frame, tile.image,
                                    tile.y - frame->top + turn + i % COUNTING_BATCH -
                                        (i < COUNTING_BATCH ? 0 : frame->height),
                                    tile.x - frame->left + x, channel);
        VISUM_UNROLL
        for (int i = 0; i < 2 * COUNTING_BATCH; i++)
            staged[i * span + x] = (uint8_t)values[i];
    }
}

VISUM_KERNEL(median_blur_counting, median_counting_args, COUNTING_THREADS, 7)
{
    window_frame frame = args.frame;
    frame.type = VISUM_U8;
    tile_place tile = find_tile(&args.grid);
    const int64_t channel = (uint32_t)tile.x % (uint32_t)frame.channels;
    tile.x = (int64_t)((uint32_t)tile.x / (uint32_t)frame.channels) * COUNTING_THREADS;
    const int32_t side = frame.width, span = COUNTING_THREADS + side - 1;
    const int32_t turns = (int32_t)visum_min(args.rows, frame.src.height - tile.y) + side - 1;
    uint8_t *staged = visum_shared() + (int64_t)512 * COUNTING_THREADS;
    running_median median = {0, 0};
    for (uint32_t value = 0; value < 256; value += 2)
        *counts_of(value) = 0;
    VISUM_NO_UNROLL
    for (int32_t turn = 0; turn < turns; turn++) {
        if (turn % COUNTING_BATCH == 0) {
            visum_barrier();
            stage_rows(staged, &frame, tile, channel, turn);
            visum_barrier();
        }
        const uint8_t *enters = staged + (turn % COUNTING_BATCH * span + visum_thread());
        if (turn >= side)
            count_row(&median, enters + (int32_t)(COUNTING_BATCH * span), side, -1);
        count_row(&median, enters, side, 1);
        if (turn < side - 1 || tile.x + visum_thread() >= frame.src.width)
            continue;
        settle(&median, side * side / 2);
        visum_row(&frame.dst, tile.image,
                  tile.y + turn -
                      (side - 1))[(tile.x + visum_thread()) * frame.channels + channel] =
            (uint8_t)median.value;
    }
}
