/* lut on the CPU. One table of bytes is looked up in registers, and any other in memory. */
#include "ops/arith/lut_cpu.h"
#include "simd/blocks.h"

enum { SECTIONS = 256 / BLOCK_BYTES, AHEAD_BYTES = 2048 };

typedef struct span {
    const uint8_t *src, *mask;
    uint8_t *dst;
    int64_t pixels;
} span;

/* Each section of the table is looked up by the low four bits, and the high four then choose. */
VISUM_INLINE vu8 translate(const vu8 *sections, vu8 index)
{
    const vu8 lower = index & 0x8f, upper = lower ^ 0x80;
    vu8 found[SECTIONS / 2];
    VISUM_UNROLL
    for (int i = 0; i < SECTIONS / 2; i++)
        found[i] = vu8_lookup(sections[i], lower) | vu8_lookup(sections[i + SECTIONS / 2], upper);
    VISUM_UNROLL
    for (int level = 2; level >= 0; level--) {
        const vu8 is_clear = (vu8)((index & (uint8_t)(16 << level)) == 0);
        VISUM_UNROLL
        for (int i = 0; i < 1 << level; i++)
            found[i] = (found[i] & is_clear) | (found[i + (1 << level)] & ~is_clear);
    }
    return found[0];
}

static void translate_bytes(const uint8_t *table, span run)
{
    vu8 sections[SECTIONS];
    for (int64_t i = 0; i < SECTIONS; i++)
        sections[i] = vu8_load_blocks(table + i * BLOCK_BYTES, 0);
    int64_t x = 0;
    for (; x + VECTOR_BYTES <= run.pixels; x += VECTOR_BYTES) {
        prefetch((uintptr_t)run.src, x + AHEAD_BYTES);
        prefetch((uintptr_t)run.dst, x + AHEAD_BYTES);
        vu8_store(run.dst + x, translate(sections, vu8_load(run.src + x)));
    }
    for (; x < run.pixels; x++)
        run.dst[x] = table[run.src[x]];
}

VISUM_INLINE void look_up(lut_task task, span run)
{
    _Pragma("GCC unroll 4") for (int64_t x = 0; x < run.pixels; x++)
    {
        if (run.mask && !run.mask[x])
            continue;
        for (int64_t c = 0; c < task.channels; c++)
            visum_store_bits(run.dst + (x * task.channels + c) * task.value_bytes, task.value_bytes,
                             lut_value(&task, run.src, x, c, task.value_bytes));
    }
}

/* These make the commonest layouts constants of the loop. */

VISUM_INLINE void look_up_pixels(lut_task task, span run, int64_t channels, bool src_has_channels)
{
    task.channels = channels;
    task.entry_stride = channels * task.value_bytes;
    task.src_has_channels = src_has_channels;
    task.table_has_channels = true;
    run.mask = NULL;
    look_up(task, run);
}

VISUM_INLINE void look_up_sizes(lut_task task, span run, int index_bytes, int value_bytes)
{
    const bool are_bytes = !run.mask && index_bytes == 1 && value_bytes == 1;
    task.index_bytes = index_bytes;
    task.value_bytes = value_bytes;
    if (!run.mask && task.channels == 1)
        look_up_pixels(task, run, 1, true);
    else if (are_bytes && task.channels == 3 && task.src_has_channels)
        look_up_pixels(task, run, 3, true);
    else if (are_bytes && task.channels == 4 && task.src_has_channels)
        look_up_pixels(task, run, 4, true);
    else if (are_bytes && task.channels == 3)
        look_up_pixels(task, run, 3, false);
    else
        look_up(task, run);
}

static void look_up_span(const lut_task *task, span run)
{
    const bool is_plain = VECTOR_HAS_LOOKUP && !run.mask && task->channels == 1;
    switch (task->index_bytes << 4 | task->value_bytes) {
    case 0x11:
        if (is_plain)
            translate_bytes(task->table, run);
        else
            look_up_sizes(*task, run, 1, 1);
        break;
    case 0x12: look_up_sizes(*task, run, 1, 2); break;
    case 0x14: look_up_sizes(*task, run, 1, 4); break;
    case 0x18: look_up_sizes(*task, run, 1, 8); break;
    case 0x21: look_up_sizes(*task, run, 2, 1); break;
    case 0x22: look_up_sizes(*task, run, 2, 2); break;
    case 0x24: look_up_sizes(*task, run, 2, 4); break;
    default: look_up_sizes(*task, run, 2, 8); break;
    }
}

void VISUM_SIMD(visum_lut_job)(const void *context, int64_t index, int worker)
{
    (void)worker;
    const lut_task *task = context;
    const int64_t width = task->dst.width, height = task->dst.height;
    const int64_t src_bytes = task->index_bytes * (task->src_has_channels ? task->channels : 1);
    const int64_t end = visum_min((index + 1) * LUT_JOB_PIXELS, width * height * task->dst.batch);
    for (int64_t pixel = index * LUT_JOB_PIXELS; pixel < end;) {
        const int64_t x = pixel % width, y = pixel / width % height, n = pixel / width / height;
        const span run = {visum_row(&task->src, n, y) + x * src_bytes,
                          task->mask.data ? visum_row(&task->mask, n, y) + x : NULL,
                          visum_row(&task->dst, n, y) + x * task->channels * task->value_bytes,
                          visum_min(width - x, end - pixel)};
        look_up_span(task, run);
        pixel += run.pixels;
    }
}
