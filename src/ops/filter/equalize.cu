#include "cuda/runs.h"
#include "cuda/scan.h"
#include "ops/filter/equalize.h"

/* Bytes are counted in shared memory. With 32 copies of the bins, each lane has a bank of its own.
 */
VISUM_INLINE void count_value(const equalize_args *args, const tile_part *part, uint32_t value,
                              visum_type type, uint32_t copies)
{
    if (type == VISUM_U8)
        visum_atomic_add32(
            (uint32_t *)visum_shared() + (value * copies + (uint32_t)visum_lane() % copies), 1);
    else
        visum_atomic_add64(args->counts + part->tile * 65536 + value, 1);
}

VISUM_INLINE void count_part(const equalize_args *args, const tile_part *part, visum_type type,
                             uint64_t threads, uint32_t copies)
{
    enum { LOADS = 4 };
    const int size = visum_sample_size(type);
    const uint64_t chunks = (uint64_t)(part->inside * size) / 16,
                   rows = (uint64_t)(part->end_row - part->first_row);
    VISUM_NO_UNROLL
    for (uint64_t first = (uint64_t)visum_thread(); first < chunks * rows;
         first += LOADS * threads) {
        visum_words4 loaded[LOADS];
        VISUM_UNROLL
        for (uint64_t k = 0; k < LOADS; k++) {
            const uint64_t i = first + k * threads < chunks * rows ? first + k * threads : first,
                           row = i / chunks;
            const uint8_t *from = visum_row(
                &args->src, part->image, reflect(part->first_row + (int64_t)row, args->src.height));
            loaded[k] = visum_load16_within(from, part->x * size + 16 * (int64_t)(i - row * chunks),
                                            args->src.width * size);
        }
        VISUM_UNROLL
        for (uint64_t k = 0; k < LOADS; k++) {
            VISUM_UNROLL
            for (int byte = 0; byte < 16; byte += size)
                if (first + k * threads < chunks * rows)
                    count_value(args, part,
                                loaded[k].word[byte / 4] >> byte % 4 * 8 &
                                    (size == 1 ? 0xff : 0xffff),
                                type, copies);
        }
    }
    const uint64_t done = chunks * 16 / (uint64_t)size, rest = (uint64_t)args->tile_width - done;
    VISUM_NO_UNROLL
    for (uint64_t i = (uint64_t)visum_thread(); i < rest * rows; i += threads) {
        const uint8_t *from =
            visum_row(&args->src, part->image,
                      reflect(part->first_row + (int64_t)(i / rest), args->src.height));
        count_value(args, part,
                    visum_read_bits(
                        from, reflect(part->x + (int64_t)(done + i % rest), args->src.width), type),
                    type, copies);
    }
}

VISUM_KERNEL(tone_count, equalize_args, COUNT_THREADS, 2)
{
    const tile_part part = find_part(&args, (uint32_t)visum_block());
    uint32_t *copies = (uint32_t *)visum_shared();
    if (args.type != VISUM_U8) {
        count_part(&args, &part, VISUM_U16, COUNT_THREADS, 1);
        return;
    }
    const visum_words4 zeros = {{0, 0, 0, 0}};
    VISUM_UNROLL
    for (int i = 0; i < 256 * 8; i += COUNT_THREADS)
        ((visum_words4 *)copies)[i + visum_thread()] = zeros;
    visum_barrier();
    count_part(&args, &part, VISUM_U8, COUNT_THREADS, 32);
    visum_barrier();
    uint32_t count = 0;
    VISUM_UNROLL
    for (int i = 0; i < 16; i++)
        count += copies[visum_thread() * 16 + ((i + visum_thread() / 2) & 15)];
    count += visum_shuffle_xor(count, 1);
    if (count && visum_thread() % 2 == 0)
        visum_atomic_add64(args.counts + part.tile * 256 + visum_thread() / 2, count);
}

/* For a whole block: the sum of the values of the threads before this one, and of all. */
VISUM_INLINE int64_t scan_block(int64_t value, int64_t *total)
{
    uint64_t *totals = (uint64_t *)visum_shared();
    const uint64_t in_warp = visum_warp_scan64((uint64_t)value, 1);
    if (visum_lane() == 31)
        totals[visum_warp()] = in_warp;
    visum_barrier();
    int64_t before = (int64_t)in_warp - value;
    *total = 0;
    VISUM_UNROLL
    for (int warp = 0; warp < EQUALIZE_THREADS / 32; warp++) {
        before += warp < visum_warp() ? (int64_t)totals[warp] : 0;
        *total += (int64_t)totals[warp];
    }
    return before;
}

/* For a whole block, from each thread's sum of limited counts, and its first count that is not 0.
 * `before` is the sum of the threads before this one. */
VISUM_INLINE count_summary summarise(const equalize_args *args, int64_t own, int64_t own_first,
                                     int64_t *before)
{
    int64_t *least = (int64_t *)visum_shared() + EQUALIZE_THREADS / 32, total = 0;
    *before = scan_block(own, &total);
    if (own && !*before)
        *least = own_first;
    visum_barrier();
    const count_summary summary = {args->tile_width * args->tile_height - total, *least};
    return summary;
}

/* A block takes a tile, and leaves its counts at zero. */
VISUM_KERNEL(tone_table, equalize_args, EQUALIZE_THREADS, 4)
{
    const int32_t each = args.bins / EQUALIZE_THREADS, first = visum_thread() * each;
    int64_t *counts = (int64_t *)args.counts + (int64_t)visum_block() * args.bins + first;
    int64_t own = 0, own_first = 0, sum = 0;
    VISUM_NO_UNROLL
    for (int32_t i = 0; i < each; i++) {
        own_first = own ? own_first : counts[i];
        own += visum_min(counts[i], args.limit);
    }
    const count_summary summary = summarise(&args, own, own_first, &sum);
    VISUM_NO_UNROLL
    for (int32_t i = 0; i < each; i++) {
        sum += visum_min(counts[i], args.limit);
        counts[i] = 0;
        visum_put_sample(args.tables, (int64_t)visum_block() * args.bins + first + i, args.type,
                         table_entry(&args, summary, first + i, sum));
    }
}

/* Both steps for a tile of u8 that is one part. It has too few pixels to pay for copies of the
 * bins. A thread takes a bin. */
VISUM_KERNEL(tone_small_table, equalize_args, EQUALIZE_THREADS, 6)
{
    const tile_part part = find_part(&args, (uint32_t)visum_block());
    uint32_t *bin = (uint32_t *)visum_shared() + visum_thread();
    *bin = 0;
    visum_barrier();
    count_part(&args, &part, VISUM_U8, EQUALIZE_THREADS, 1);
    visum_barrier();
    const int64_t count = *bin, limited = visum_min(count, args.limit);
    int64_t before = 0;
    visum_barrier();
    const count_summary summary = summarise(&args, limited, count, &before);
    visum_put_sample(args.tables, part.tile * 256 + visum_thread(), VISUM_U8,
                     table_entry(&args, summary, visum_thread(), before + limited));
}
