/* Folds over chunks. It is compiled as KERNEL for each FAMILY, and for elements of each number of
 * BITS: 8 and 16 are integers, and 32 is f32. A thread has SLOTS accumulators, and lane i goes to
 * slot i % SLOTS, so the channels must divide that number, unless every lane has a slot.
 * Sums of bytes use as many of their slots as their weights say. */
#include "cuda/reduce.h"
#include "ops/stats/chunks.h"
#include "ops/stats/fold.h"

#define FAMILY_SUM 0
#define FAMILY_EXTREMES 1
#define FAMILY_NORM 2

/* Each family has its own `slots`, and turns them into words that the block and the grid merge:
 * WORDS for each result. */
#if FAMILY == FAMILY_SUM
#include "ops/stats/fold_packed_sum.h"
#elif FAMILY == FAMILY_EXTREMES
#include "ops/stats/fold_packed_extremes.h"
#else
#include "ops/stats/fold_packed_norm.h"
#endif

struct chunk_sink {
    const fold_packed_args *args;
    slots sums;
};

/* The first word of shared memory is a flag. */
VISUM_INLINE uint64_t *word_table(void)
{
    return (uint64_t *)visum_shared() + 1;
}

VISUM_INLINE chunk_images find_images(const chunk_sink *of, uint32_t image)
{
    const fold_task *task = &of->args->task;
    const bool has_other = FAMILY == FAMILY_NORM && task->other.data;
    const chunk_images images = {
        fold_image(&task->src, FAMILY == FAMILY_NORM ? 1 : task->lines, image),
        has_other ? visum_row(&task->other, image, 0) : 0,
        task->mask.data ? visum_row(&task->mask, image, 0) : 0,
        task->src.row_stride,
        task->other.row_stride,
        task->mask.row_stride};
    return images;
}

VISUM_INLINE void add_chunk(chunk_sink *to, const chunk *from, uint32_t step, bool plain)
{
    add_to_slots(&to->sums, from, step, plain, to->args);
}

VISUM_INLINE void add_edge(chunk_sink *to, uint32_t bits, uint32_t other, uint32_t index,
                           uint32_t channel)
{
    const int32_t result = SLOTS == 1 ? 0 : (int32_t)channel;
    VISUM_UNROLL
    for (int i = 0; i < WORDS; i++) {
        uint64_t *mine =
            word_table() + ((result * WORDS + i) * visum_block_threads() + visum_thread());
        *mine = visum_merge_words(*mine, edge_word(bits, other, index, i, to->args),
                                  merge_kind(to->args));
    }
}

VISUM_INLINE void put_slots(const chunk_sink *from, chunk_walk walk, int32_t results)
{
    const fold_packed_args *args = from->args;
    VISUM_NO_UNROLL
    for (int32_t result = 0; result < results; result++) {
        VISUM_UNROLL
        for (int i = 0; i < WORDS; i++) {
            uint64_t word = 0;
            uint32_t channel = first_channel(walk, &args->plan);
            VISUM_UNROLL
            for (int slot = 0; slot < SLOTS; slot++, channel = next_channel(channel, &args->plan))
                if (SLOTS == 1 || channel == (uint32_t)result)
                    word = visum_merge_words(word, slot_word(&from->sums, slot, i, walk, args),
                                             merge_kind(args));
            visum_block_put(word_table(), result * WORDS + i, word);
        }
    }
}

/* Returns true in the threads that hold the image's words: thread i has word i. */
VISUM_INLINE bool merge_words(uint64_t *word, const fold_packed_args *args, uint32_t image,
                              uint32_t part, int32_t count)
{
    uint64_t *table = word_table();
    uint64_t *exchange =
        args->exchange ? args->exchange + (uint64_t)image * args->exchange_words : 0;
    const uint32_t parts = (uint32_t)args->task.parts;
    const bool atomically = FAMILY != FAMILY_EXTREMES && BITS < 32 && args->adds_atomically;
    const uint64_t earlier = parts > 1 && !atomically ? visum_grid_arrive(exchange) : 0;
    /* A loop, so that the code of the block's merge is not there twice. */
    VISUM_NO_UNROLL
    for (bool whole = parts == 1 || atomically;; whole = true) {
        visum_block_merge(table, count, merge_kind(args));
        if (whole)
            break;
        if (!visum_grid_gather(table, count, exchange, earlier, part, parts,
                               (uint32_t *)visum_shared()))
            return false;
    }
    if (visum_warp())
        return false;
    *word = visum_lane() < count ? visum_block_total(table, visum_lane()) : 0;
    return (!atomically || visum_grid_sums(word, exchange, count, parts)) && visum_lane() < count;
}

VISUM_KERNEL(KERNEL, fold_packed_args, FOLD_PACKED_THREADS, 1)
{
    const int32_t results = SLOTS == 1 ? 1 : (int32_t)args.plan.channels;
    chunk_sink sink = {&args, empty_slots()};
    const chunk_walk walk = start_chunks(&sink, &args.plan, (uint32_t)args.task.parts);
    walk_chunks(&sink, &args.plan, walk);
    put_slots(&sink, walk, results);
    walk_edges(&sink, &args.plan, walk);
    uint64_t word = 0;
    if (merge_words(&word, &args, walk.share.image, walk.share.part, results * WORDS))
        store_word(&args.task, walk.share.image, visum_lane(), word);
}
