/* compact on the CPU. The mask is read 64 pixels at a time, as the bits of a word. */
#include "ops/stats/compact.h"
#include "simd/dispatch.h"
#include "simd/simd.h"

VISUM_SIMD_DECLARE_JOB(visum_compact_count)
VISUM_SIMD_DECLARE_JOB(visum_compact_move)

typedef struct run {
    const uint8_t *src, *mask;
    int64_t pixels;
} run;

static run run_at(const compact_task *task, int64_t image, int64_t index)
{
    const int64_t y = index / task->row_runs, x = index % task->row_runs * COMPACT_CPU_RUN;
    return (run){visum_row(&task->src, image, y) + x * task->pixel_size,
                 visum_row(&task->mask, image, y) + x,
                 visum_min(task->src.width - x, COMPACT_CPU_RUN)};
}

static int64_t count_kept(run of)
{
    vu64 counts = {0};
    int64_t x = 0, count = 0;
    for (; x + VECTOR_BYTES <= of.pixels; x += VECTOR_BYTES)
        counts += vu64_sum_bytes((vu8)(vu8_load(of.mask + x) != 0) & 1);
    for (int lane = 0; lane < LANES64; lane++)
        count += (int64_t)counts[lane];
    for (; x < of.pixels; x++)
        count += of.mask[x] != 0;
    return count;
}

void VISUM_SIMD(visum_compact_count)(const void *context, int64_t index, int worker)
{
    (void)worker;
    const compact_task *task = context;
    const int64_t image = index / task->parts, part = index % task->parts;
    int64_t count = 0;
    for (int64_t i = part * task->part_runs; i < compact_part_end(task, part); i++)
        count += count_kept(run_at(task, image, i));
    task->kept[index] = count;
}

VISUM_INLINE uint64_t mask_bits(const uint8_t *mask)
{
    const vu8 weights = (vu8)vu64_splat(0x8040201008040201);
    uint64_t bits = 0;
    VISUM_UNROLL
    for (int x = 0; x < 64; x += VECTOR_BYTES) {
        const vu64 bytes = vu64_sum_bytes((vu8)(vu8_load(mask + x) != 0) & weights);
        VISUM_UNROLL
        for (int lane = 0; lane < LANES64; lane++)
            bits |= bytes[lane] << (x + 8 * lane);
    }
    return bits;
}

/* Adds a run's pixels to a list that holds `count`, as far as they fit. Returns the true count. */
VISUM_INLINE int64_t append_sized(run of, uint8_t *list, int64_t count, int64_t capacity,
                                  int64_t size)
{
    int64_t x = 0;
    for (; x + 64 <= of.pixels && count + 64 <= capacity; x += 64) {
        uint64_t bits = mask_bits(of.mask + x);
        if (bits == UINT64_MAX) {
            memcpy(list + count * size, of.src + x * size, (size_t)(64 * size));
            count += 64;
            continue;
        }
        for (; bits; bits &= bits - 1)
            memcpy(list + count++ * size, of.src + (x + __builtin_ctzll(bits)) * size,
                   (size_t)size);
    }
    for (; x < of.pixels && count < capacity; x++)
        if (of.mask[x])
            memcpy(list + count++ * size, of.src + x * size, (size_t)size);
    return x == of.pixels ? count : count + count_kept((run){NULL, of.mask + x, of.pixels - x});
}

static int64_t append(const compact_task *task, run of, uint8_t *list, int64_t count)
{
    const int64_t capacity = task->dst.width;
    switch (task->pixel_size) {
    case 1: return append_sized(of, list, count, capacity, 1);
    case 2: return append_sized(of, list, count, capacity, 2);
    case 3: return append_sized(of, list, count, capacity, 3);
    case 4: return append_sized(of, list, count, capacity, 4);
    case 8: return append_sized(of, list, count, capacity, 8);
    case 12: return append_sized(of, list, count, capacity, 12);
    case 16: return append_sized(of, list, count, capacity, 16);
    default: return append_sized(of, list, count, capacity, task->pixel_size);
    }
}

static void move_part(const compact_task *task, int64_t image, int64_t part)
{
    uint8_t *list = visum_row(&task->dst, image, 0);
    int64_t count = 0, total = 0;
    for (int64_t other = 0; task->kept && other < task->parts; other++) {
        count = other == part ? total : count;
        total += task->kept[image * task->parts + other];
    }
    for (int64_t i = part * task->part_runs; i < compact_part_end(task, part); i++)
        count = append(task, run_at(task, image, i), list, count);
    total = task->kept ? total : count;
    const compact_tail tail = compact_tail_of(task, part, total);
    memset(list + tail.first, 0, (size_t)(tail.end - tail.first));
    if (part == 0)
        *(int64_t *)visum_row(&task->count, image, 0) = total;
}

void VISUM_SIMD(visum_compact_move)(const void *context, int64_t index, int worker)
{
    (void)worker;
    const compact_task *task = context;
    const int64_t first = index / task->parts * task->images_per_job;
    const int64_t end = visum_min(first + task->images_per_job, task->src.batch);
    for (int64_t image = first; image < end; image++)
        move_part(task, image, index % task->parts);
}
