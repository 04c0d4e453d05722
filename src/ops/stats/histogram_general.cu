/* histogram for any type, layout, and number of channels and bins. */
#include "ops/stats/histogram_table.h"

enum { LOADS = 4 };

typedef struct place {
    int64_t x, y, channel;
} place;

VISUM_INLINE place next_place(place at, const histogram_args *args)
{
    const histogram_task *task = &args->task;
    at.channel += args->step_channel;
    at.x += args->step_x + (at.channel >= task->channels);
    at.y += args->step_y + (at.x >= task->src.width);
    at.channel -= at.channel >= task->channels ? task->channels : 0;
    at.x -= at.x >= task->src.width ? task->src.width : 0;
    return at;
}

VISUM_INLINE void count_element(const histogram_args *args, int64_t image, int64_t channel,
                                uint64_t bits)
{
    const histogram_task *task = &args->task;
    const int32_t bin = bin_of(double_element(bits, task->format), &task->rule);
    const int64_t cell = channel * task->rule.bins + bin;
    if (bin >= 0 && args->copies)
        count_cell((uint32_t)cell, args->copies);
    else if (bin >= 0)
        visum_atomic_add64(args->totals + (image * task->channels * task->rule.bins + cell), 1);
}

VISUM_KERNEL(histogram_general, histogram_args, HISTOGRAM_THREADS, 1)
{
    const histogram_task *task = &args.task;
    const visum_block_share share = visum_find_block_share((uint32_t)task->parts);
    const int size = task->format.size;
    const int64_t pixel = share.thread / task->channels;
    place at = {pixel % task->src.width, pixel / task->src.width, share.thread % task->channels};
    clear_table(&args);
    while (at.y < task->src.height) {
        uint64_t bits[LOADS];
        int64_t channels[LOADS]; /* -1 for an element that does not count */
        VISUM_UNROLL
        for (int i = 0; i < LOADS; i++, at = next_place(at, &args)) {
            bits[i] = 0;
            channels[i] = -1;
            if (at.y >= task->src.height)
                continue;
            bits[i] = visum_load_bits(visum_row(&task->src, share.image, at.y) +
                                          (at.x * task->channels + at.channel) * size,
                                      size);
            if (!task->mask.data || visum_row(&task->mask, share.image, at.y)[at.x])
                channels[i] = at.channel;
        }
        VISUM_UNROLL
        for (int i = 0; i < LOADS; i++)
            if (channels[i] >= 0)
                count_element(&args, share.image, channels[i], bits[i]);
    }
    if (args.copies)
        hand_in_table(&args, share.image, count_table(), args.copies);
}

/* After counting in the totals: moves them to the result. */
VISUM_KERNEL(histogram_store, histogram_args, HISTOGRAM_THREADS, 1)
{
    const histogram_task *task = &args.task;
    const int64_t index = visum_global_thread(), row = index / task->rule.bins;
    if (row >= task->src.batch * task->channels)
        return;
    counts_of(task, row / task->channels, row % task->channels)[index - row * task->rule.bins] =
        (int64_t)args.totals[index];
    args.totals[index] = 0;
}
