/* compact on the GPU. A block takes a part, and each of its threads a run at a time. */
#include "cuda/reduce.h"
#include "cuda/scan.h"
#include "ops/stats/compact.h"

/* A thread's run; one past the end of the part is in no row. */
typedef struct cursor {
    int32_t image, part;
    int64_t left;                /* runs of the part, from that of the block's first thread on */
    int64_t y, across;           /* its row, and which of that row's runs it is */
    int32_t step_y, step_across; /* to the thread's next */
} cursor;

VISUM_INLINE cursor first_run(const compact_task *task)
{
    cursor at;
    at.image = visum_block() / (int32_t)task->parts;
    at.part = visum_block() % (int32_t)task->parts;
    const int64_t first = at.part * task->part_runs, run = first + visum_thread();
    at.left = compact_part_end(task, at.part) - first;
    at.y = run / task->row_runs;
    at.across = run - at.y * task->row_runs;
    const int32_t row_runs = (int32_t)visum_min(task->row_runs, COMPACT_THREADS + 1);
    at.step_y = visum_block_threads() / row_runs;
    at.step_across = visum_block_threads() % row_runs;
    return at;
}

VISUM_INLINE void advance(const compact_task *task, cursor *at)
{
    at->left -= visum_block_threads();
    at->across += at->step_across;
    const bool wraps = at->across >= task->row_runs;
    at->across -= wraps ? task->row_runs : 0;
    at->y += at->step_y + wraps;
}

VISUM_INLINE visum_words4 load_mask(const compact_task *task, const cursor *at)
{
    const visum_words4 nothing = {{0, 0, 0, 0}};
    if (visum_thread() >= at->left)
        return nothing;
    return visum_load16_within(visum_row(&task->mask, at->image, at->y),
                               at->across * COMPACT_GPU_RUN, task->mask.width);
}

/* Makes each byte 0 or 1, and returns their sum. */
VISUM_INLINE uint32_t count_kept(visum_words4 *mask)
{
    uint32_t count = 0;
    VISUM_UNROLL
    for (int i = 0; i < 4; i++) {
        const uint32_t bytes = mask->word[i];
        mask->word[i] = (((bytes & 0x7f7f7f7f) + 0x7f7f7f7f) | bytes) >> 7 & 0x01010101;
        count = visum_dot4(mask->word[i], 0x01010101, count);
    }
    return count;
}

VISUM_KERNEL(compact_count, compact_task, COMPACT_THREADS, COMPACT_RESIDENT)
{
    compact_shared *shared = (compact_shared *)visum_shared();
    uint64_t count = 0;
    VISUM_NO_UNROLL
    for (cursor at = first_run(&args); at.left > 0; advance(&args, &at)) {
        visum_words4 mask = load_mask(&args, &at);
        count += count_kept(&mask);
    }
    visum_block_put(shared->sums, 0, count);
    visum_block_sums(shared->sums, 1, false);
    if (visum_thread() == 0)
        args.kept[visum_block()] = (int64_t)visum_block_total(shared->sums, 0);
}

/* Leaves two totals in shared->sums: of the parts before this one, and of all. */
VISUM_INLINE void sum_parts(const compact_task *task, const cursor *at, compact_shared *shared)
{
    uint64_t before = 0, all = 0;
    VISUM_UNROLL
    for (int i = 0; i < COMPACT_MAX_PARTS / COMPACT_THREADS; i++) {
        const int32_t part = visum_thread() + i * visum_block_threads();
        const int64_t kept = part < task->parts ? task->kept[at->image * task->parts + part] : 0;
        before += part < at->part ? (uint64_t)kept : 0;
        all += (uint64_t)kept;
    }
    visum_block_put(shared->sums, 0, before);
    visum_block_put(shared->sums, 1, all);
    visum_block_sums(shared->sums, 2, false);
}

/* Pieces of 16 bytes are swizzled, so that threads with full runs do not all write to one bank. */
VISUM_INLINE uint8_t *staged(compact_shared *shared, uint32_t byte)
{
    return shared->stage + (byte ^ (byte >> 3 & 0x70));
}

/* Stages the numbers of the run's pixels that are kept, from place `next` on. */
VISUM_INLINE void stage_numbers(compact_shared *shared, visum_words4 mask, uint32_t next)
{
    uint32_t bits = visum_dot4(mask.word[0] | mask.word[1] << 4, 0x08040201, 0) |
                    visum_dot4(mask.word[2] | mask.word[3] << 4, 0x08040201, 0) << 8;
    VISUM_NO_UNROLL
    for (int32_t pixel = visum_thread() * COMPACT_GPU_RUN; bits; bits >>= 4, pixel += 4) {
        VISUM_UNROLL
        for (int i = 0; i < 4; i++)
            if (bits >> i & 1)
                *(uint16_t *)staged(shared, 2 * next++) = (uint16_t)(pixel + i);
    }
}

VISUM_INLINE const uint8_t *chosen_pixel(const compact_task *task, compact_shared *shared,
                                         int32_t index)
{
    const uint32_t pixel = *(const uint16_t *)staged(shared, 2 * (uint32_t)index);
    return task->src.data +
           (shared->runs[pixel / COMPACT_GPU_RUN] + pixel % COMPACT_GPU_RUN * task->pixel_size);
}

/* Neighbouring threads write neighbouring pixels, each several at once to have loads in flight. */
VISUM_INLINE void move_pixels(const compact_task *task, compact_shared *shared, uint8_t *list,
                              int32_t count, int unit)
{
    enum { AT_ONCE = 4 };
    const int32_t threads = visum_block_threads();
    VISUM_NO_UNROLL
    for (int32_t first = visum_thread(); first < count; first += AT_ONCE * threads) {
        const uint8_t *from[AT_ONCE];
        VISUM_UNROLL
        for (int i = 0; i < AT_ONCE; i++)
            from[i] = chosen_pixel(task, shared, visum_min32(first + i * threads, count - 1));
        uint8_t *to = list + first * task->pixel_size;
        VISUM_NO_UNROLL
        for (int64_t at = 0; at < task->pixel_size; at += unit) {
            uint64_t bits[AT_ONCE];
            VISUM_UNROLL
            for (int i = 0; i < AT_ONCE; i++)
                bits[i] = visum_load_bits(from[i] + at, unit);
            VISUM_UNROLL
            for (int i = 0; i < AT_ONCE; i++)
                if (first + i * threads < count)
                    visum_store_bits(to + at + i * (threads * task->pixel_size), unit, bits[i]);
        }
    }
}

VISUM_INLINE void move_in_units(const compact_task *task, compact_shared *shared, uint8_t *list,
                                int32_t count)
{
    if (task->unit == 1)
        move_pixels(task, shared, list, count, 1);
    else if (task->unit == 2)
        move_pixels(task, shared, list, count, 2);
    else
        move_pixels(task, shared, list, count, 4);
}

/* Writes zeros, or else staged bytes, which start as far past a multiple of 16 as `start` does. */
VISUM_INLINE void write_bytes(uint8_t *start, int64_t size, compact_shared *shared, bool zeros)
{
    const visum_words4 nothing = {{0, 0, 0, 0}};
    const uint32_t skew = (uintptr_t)start & 15;
    const int64_t head = visum_min(-skew & 15, size), body_end = size - ((size - head) & 15);
    VISUM_NO_UNROLL
    for (int64_t at = head + (int64_t)16 * visum_thread(); at < body_end;
         at += (int64_t)16 * visum_block_threads())
        visum_store16(start + at,
                      zeros ? nothing : *(const visum_words4 *)staged(shared, skew + (uint32_t)at));
    const int64_t at = visum_thread() < head ? visum_thread() : body_end + visum_thread() - head;
    if (at < size)
        start[at] = zeros ? 0 : *staged(shared, skew + (uint32_t)at);
}

/* Each of these two adds the threads' runs to a list that holds `written` pixels, as far as they
 * fit, and returns how many they keep. */

VISUM_INLINE int64_t append_large(const compact_task *task, const cursor *at, visum_words4 mask,
                                  int64_t written)
{
    compact_shared *shared = (compact_shared *)visum_shared();
    uint32_t count = count_kept(&mask);
    stage_numbers(shared, mask, visum_block_scan32(count, shared->warp_totals, &count));
    shared->runs[visum_thread()] = at->image * task->src.batch_stride +
                                   at->y * task->src.row_stride +
                                   at->across * COMPACT_GPU_RUN * task->pixel_size;
    visum_barrier();
    if (written < task->dst.width)
        move_in_units(task, shared,
                      visum_row(&task->dst, at->image, 0) + written * task->pixel_size,
                      (int32_t)visum_min(task->dst.width - written, count));
    return count;
}

VISUM_INLINE void stage_pixels(compact_shared *shared, visum_words4 mask,
                               const visum_words4 pixels[COMPACT_SMALL_PIXEL], uint32_t byte,
                               int size)
{
    VISUM_UNROLL
    for (int i = 0; i < COMPACT_GPU_RUN; i++) {
        const uint32_t bits = pixels[i * size / 16].word[i * size / 4 % 4] >> (i * size % 4 * 8);
        const uint32_t kept = mask.word[i / 4] >> (i % 4 * 8) & 1;
        if (kept)
            visum_store_bits(staged(shared, byte), size, bits);
        byte += kept * (uint32_t)size;
    }
}

/* Pixels of 1, 2 or 4 bytes, aligned to their size, are read and written 16 bytes at a time. */
VISUM_INLINE int64_t append_small(const compact_task *task, const cursor *at, visum_words4 mask,
                                  int64_t written)
{
    compact_shared *shared = (compact_shared *)visum_shared();
    const int size = (int)task->pixel_size;
    uint32_t count = count_kept(&mask);
    visum_words4 pixels[COMPACT_SMALL_PIXEL] = {{{0, 0, 0, 0}}};
    VISUM_UNROLL
    for (int i = 0; i < COMPACT_SMALL_PIXEL; i++)
        if (count && i < size)
            pixels[i] = visum_load16_within(visum_row(&task->src, at->image, at->y),
                                            16 * (at->across * size + i), task->src.width * size);
    const int64_t first = visum_min(written, task->dst.width);
    uint8_t *list = visum_row(&task->dst, at->image, 0) + first * size;
    const uint32_t byte = ((uintptr_t)list & 15) +
                          (uint32_t)size * visum_block_scan32(count, shared->warp_totals, &count);
    if (size == 1)
        stage_pixels(shared, mask, pixels, byte, 1);
    else if (size == 2)
        stage_pixels(shared, mask, pixels, byte, 2);
    else
        stage_pixels(shared, mask, pixels, byte, 4);
    visum_barrier();
    write_bytes(list, visum_min(task->dst.width - first, count) * size, shared, false);
    return count;
}

VISUM_KERNEL(compact_move, compact_task, COMPACT_THREADS, COMPACT_RESIDENT)
{
    const compact_task *task = &args;
    const bool small = task->pixel_size <= COMPACT_SMALL_PIXEL && task->unit == task->pixel_size;
    compact_shared *shared = (compact_shared *)visum_shared();
    cursor next = first_run(task);
    visum_words4 next_mask = load_mask(task, &next);
    int64_t written = 0;
    if (task->parts > 1) {
        sum_parts(task, &next, shared);
        written = (int64_t)visum_block_total(shared->sums, 0);
    }
    VISUM_NO_UNROLL
    while (next.left > 0) {
        const cursor at = next;
        const visum_words4 mask = next_mask;
        advance(task, &next);
        next_mask = load_mask(task, &next);
        written +=
            small ? append_small(task, &at, mask, written) : append_large(task, &at, mask, written);
    }
    const int64_t total = task->parts > 1 ? (int64_t)visum_block_total(shared->sums, 1) : written;
    const compact_tail tail = compact_tail_of(task, next.part, total);
    write_bytes(visum_row(&task->dst, next.image, 0) + tail.first, tail.end - tail.first, shared,
                true);
    if (next.part == 0 && visum_thread() == 0)
        *(int64_t *)visum_row(&task->count, next.image, 0) = total;
}
