/* lut for results of VALUE_BYTES. A block has part of one row, cut into chunks that are aligned in
 * the result. */
#include "cuda/device.h"
#include "ops/arith/lut.h"

enum { RUN = LUT_CHUNK_BYTES / VALUE_BYTES };

typedef struct row_part {
    const uint8_t *src, *mask;
    uint8_t *dst;
    int64_t first; /* the element at which the thread's first chunk starts; perhaps negative */
    int64_t elements;
} row_part;

VISUM_INLINE row_part find_row_part(const lut_task *task, int chunks)
{
    const uint32_t block = (uint32_t)visum_block(), row = block / (uint32_t)task->parts;
    const uint32_t n = row / (uint32_t)task->dst.height, y = row - n * (uint32_t)task->dst.height;
    const int64_t part = block - row * (uint32_t)task->parts;
    row_part found;
    found.src = visum_row(&task->src, n, y);
    found.mask = task->mask.data ? visum_row(&task->mask, n, y) : task->mask.data;
    found.dst = visum_row(&task->dst, n, y);
    found.first = (part * chunks * visum_block_threads() + visum_thread()) * RUN -
                  (int64_t)((uintptr_t)found.dst % LUT_CHUNK_BYTES / VALUE_BYTES);
    found.elements = task->dst.width * task->channels;
    return found;
}

VISUM_INLINE bool is_whole(const row_part *row, int64_t first)
{
    return first >= 0 && first + RUN <= row->elements;
}

VISUM_INLINE void step_channel(int64_t *x, int64_t *c, int64_t channels)
{
    const bool wraps = ++*c == channels;
    *x += wraps;
    *c = wraps ? 0 : *c;
}

VISUM_INLINE void look_up_elements(const lut_task *task, const row_part *row, int64_t first)
{
    const int64_t start = visum_max(first, 0), end = visum_min(first + RUN, row->elements);
    int64_t x = start / task->channels, c = start - x * task->channels;
    VISUM_NO_UNROLL
    for (int64_t i = start; i < end; i++, step_channel(&x, &c, task->channels))
        if (!row->mask || row->mask[x])
            visum_store_bits(row->dst + i * VALUE_BYTES, VALUE_BYTES,
                             lut_value(task, row->src, x, c, VALUE_BYTES));
}

VISUM_KERNEL(KERNEL, lut_task, LUT_THREADS, 4)
{
    const row_part row = find_row_part(&args, 1);
    if (row.mask || !is_whole(&row, row.first)) {
        look_up_elements(&args, &row, row.first);
        return;
    }
    int64_t x = args.channels == 1 ? row.first : row.first / args.channels;
    int64_t c = row.first - x * args.channels;
    visum_words4 chunk = {{0, 0, 0, 0}};
    VISUM_UNROLL
    for (int byte = 0; byte < LUT_CHUNK_BYTES; byte += VALUE_BYTES) {
        const uint64_t bits = lut_value(&args, row.src, x, c, VALUE_BYTES);
        chunk.word[byte / 4] |= (uint32_t)bits << byte % 4 * 8;
        if (VALUE_BYTES == 8)
            chunk.word[byte / 4 | 1] = (uint32_t)(bits >> 32);
        step_channel(&x, &c, args.channels);
    }
    visum_store16(row.dst + row.first * VALUE_BYTES, chunk);
}

#if VALUE_BYTES == 1

/* Shared memory has each channel's table in turn. */
VISUM_INLINE visum_words4 translate(visum_words4 indices, uint32_t channel, uint32_t channels)
{
    visum_words4 chunk = {{0, 0, 0, 0}};
    VISUM_UNROLL
    for (int byte = 0; byte < LUT_CHUNK_BYTES; byte++) {
        const uint32_t index = visum_permute(indices.word[byte / 4], channel, 0x5540 + byte % 4);
        chunk.word[byte / 4] |= (uint32_t)visum_shared()[index] << byte % 4 * 8;
        channel = channel + 1 == channels ? 0 : channel + 1;
    }
    return chunk;
}

/* From bytes to as many bytes, with no mask. In place, a thread reads only what it then writes. */
VISUM_KERNEL(lut_bytes, lut_task, LUT_THREADS, 8)
{
    const row_part row = find_row_part(&args, LUT_BYTE_CHUNKS);
    const int64_t step = (int64_t)visum_block_threads() * RUN;
    const uint32_t channels = (uint32_t)args.channels;
    visum_words4 indices[LUT_BYTE_CHUNKS] = {{{0, 0, 0, 0}}};
    VISUM_UNROLL
    for (int i = 0; i < LUT_BYTE_CHUNKS; i++)
        if (is_whole(&row, row.first + i * step))
            indices[i] = visum_load16_within(row.src, row.first + i * step, row.elements);
    for (int32_t i = visum_thread(); i < 256 * (int32_t)channels; i += visum_block_threads())
        visum_shared()[i] = args.table[i % 256 * args.entry_stride + i / 256];
    visum_barrier();
    VISUM_UNROLL
    for (int i = 0; i < LUT_BYTE_CHUNKS; i++) {
        const int64_t first = row.first + i * step;
        if (!is_whole(&row, first))
            look_up_elements(&args, &row, first);
        else if (channels == 1)
            visum_store16(row.dst + first, translate(indices[i], 0, 1));
        else
            visum_store16(row.dst + first,
                          translate(indices[i], (uint32_t)(first % channels), channels));
    }
}

#endif
