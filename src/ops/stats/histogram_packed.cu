/* histogram over chunks. It is compiled as KERNEL for elements of each number of BITS: 8 and 16 are
 * integers, and 32 is f32. */
#include "ops/stats/chunks.h"
#include "ops/stats/histogram_table.h"

struct chunk_sink {
    const histogram_args *args;
    /* For each lane, the first cell of its channel; for bytes, the address of this thread's copy.
     */
    uint32_t starts[LANES];
};

VISUM_INLINE chunk_images find_images(const chunk_sink *of, uint32_t image)
{
    const histogram_task *task = &of->args->task;
    const uint8_t *mask = task->mask.data ? visum_row(&task->mask, image, 0) : 0;
    const chunk_images images = {
        visum_row(&task->src, image, 0), 0, mask, task->src.row_stride, 0, task->mask.row_stride};
    return images;
}

VISUM_INLINE void count_element(const histogram_args *args, uint32_t bits, uint32_t first_cell)
{
    const binning *rule = &args->task.rule;
    const uint32_t bin = BITS == 8    ? bits
                         : BITS == 16 ? bin_of_key(bits ^ args->plan.sign_bits >> 16, rule)
                                      : (uint32_t)bin_of(visum_float_from_bits(bits), rule);
    if (BITS == 8 || bin < (uint32_t)rule->bins)
        count_cell(first_cell + bin, args->copies);
}

VISUM_INLINE uint32_t first_cell_of(const histogram_args *args, uint32_t channel)
{
    return channel * (BITS == 8 ? 256 : (uint32_t)args->task.rule.bins);
}

/* One dot product takes a byte from its word and makes its address. */
VISUM_INLINE void count_byte(const chunk_sink *to, uint32_t word, int lane)
{
    const uint32_t address =
        visum_dot4(word, 4 * to->args->copies << lane % 4 * 8, to->starts[lane]);
    visum_atomic_add32((uint32_t *)(visum_shared() + address), 1);
}

VISUM_INLINE void add_chunk(chunk_sink *to, const chunk *from, uint32_t step, bool plain)
{
    (void)step;
    VISUM_UNROLL
    for (int lane = 0; lane < LANES; lane++) {
        if (!lane_counts(from, lane, plain))
            continue;
        if (BITS == 8)
            count_byte(to, from->src.word[lane / 4], lane);
        else
            count_element(to->args, lane_bits(from->src.word, lane), to->starts[lane]);
    }
}

VISUM_INLINE void add_edge(chunk_sink *to, uint32_t bits, uint32_t other, uint32_t index,
                           uint32_t channel)
{
    (void)other, (void)index;
    count_element(to->args, bits, first_cell_of(to->args, channel));
}

/* Returns the second table. */
VISUM_INLINE const uint32_t *bin_bytes(const histogram_args *args)
{
    const uint32_t values = 256 * args->plan.channels, sign = (uint32_t)args->task.format.sign;
    uint32_t *cells = count_table() + (uint64_t)values * args->copies;
    visum_barrier();
    VISUM_NO_UNROLL
    for (uint32_t i = (uint32_t)visum_thread(); i < values; i += visum_block_threads()) {
        const int32_t bin = bin_of((int32_t)((i % 256 ^ sign) - sign), &args->task.rule);
        const uint32_t count = sum_copies(count_table(), i, args->copies);
        if (bin >= 0)
            visum_atomic_add32(&cells[(int32_t)(i / 256) * args->task.rule.bins + bin], count);
    }
    return cells;
}

VISUM_KERNEL(KERNEL, histogram_args, HISTOGRAM_THREADS, 1)
{
    chunk_sink sink = {&args, {0}};
    const chunk_walk walk = start_chunks(&sink, &args.plan, (uint32_t)args.task.parts);
    uint32_t channel = first_channel(walk, &args.plan);
    VISUM_UNROLL
    for (int lane = 0; lane < LANES; lane++, channel = next_channel(channel, &args.plan)) {
        const uint32_t cell = first_cell_of(&args, channel);
        sink.starts[lane] =
            BITS == 8 ? 4 * (cell * args.copies + (visum_thread() & (args.copies - 1))) : cell;
    }
    clear_table(&args);
    walk_chunks(&sink, &args.plan, walk);
    walk_edges(&sink, &args.plan, walk);
    hand_in_table(&args, walk.share.image, BITS == 8 ? bin_bytes(&args) : count_table(),
                  BITS == 8 ? 1 : args.copies);
}
