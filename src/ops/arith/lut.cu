/* lut for results of VALUE_BYTES. A block has part of one row, cut into chunks that are aligned in
 * the result. */
#include "cuda/device.h"
#include "ops/arith/lut.h"

enum { RUN = LUT_CHUNK_BYTES / VALUE_BYTES, WHOLE_CHUNK = (1 << RUN) - 1 };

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

/* A chunk that may be masked, or cut by an end of the row. All its loads come before its stores, so
 * that they overlap. */
VISUM_INLINE void look_up_chunk(const lut_task *task, const row_part *row, int64_t first)
{
    const int64_t start = visum_max(first, 0);
    int64_t x = task->channels == 1 ? start : start / task->channels;
    int64_t c = start - x * task->channels;
    visum_words4 chunk = {{0, 0, 0, 0}};
    uint32_t wanted = 0;
    VISUM_UNROLL
    for (int i = 0; i < RUN; i++) {
        /* In place of an element outside the row, the nearest is read. */
        const bool is_inside = first + i >= 0 && first + i < row->elements;
        const uint64_t bits = lut_value(task, row->src, x, c, VALUE_BYTES);
        chunk.word[i * VALUE_BYTES / 4] |= (uint32_t)bits << i * VALUE_BYTES % 4 * 8;
        if (VALUE_BYTES == 8)
            chunk.word[i * VALUE_BYTES / 4 | 1] = (uint32_t)(bits >> 32);
        wanted |= (uint32_t)(is_inside && (!row->mask || row->mask[x])) << i;
        c += is_inside && first + i + 1 < row->elements;
        x += c == task->channels;
        c = c == task->channels ? 0 : c;
    }
    if (wanted == WHOLE_CHUNK) {
        visum_store16(row->dst + first * VALUE_BYTES, chunk);
        return;
    }
    VISUM_UNROLL
    for (int i = 0; i < RUN; i++) {
        const int word = i * VALUE_BYTES / 4;
        const uint64_t bits = (uint64_t)chunk.word[word | 1] << 32 | chunk.word[word];
        if (wanted >> i & 1)
            visum_store_bits(row->dst + (first + i) * VALUE_BYTES, VALUE_BYTES,
                             bits >> i * VALUE_BYTES % 4 * 8);
    }
}

VISUM_KERNEL(KERNEL, lut_task, LUT_THREADS, VALUE_BYTES == 1 ? 2 : 4)
{
    const row_part row = find_row_part(&args, 1);
    if (row.first < row.elements)
        look_up_chunk(&args, &row, row.first);
}

#if VALUE_BYTES == 1

VISUM_INLINE bool is_whole(const row_part *row, int64_t first)
{
    return first >= 0 && first + RUN <= row->elements;
}

/* The element outside the row's whole chunks that is this thread's, or -1. */
VISUM_INLINE int64_t find_edge(const row_part *row)
{
    const int64_t start = row->first - (int64_t)visum_thread() * RUN;
    const int64_t head = start < 0 ? visum_min(start + RUN, row->elements) : 0;
    const int64_t tail = row->elements - (row->elements - head) % RUN + visum_thread() - RUN;
    if (start > 0 || visum_thread() >= 2 * RUN)
        return -1;
    if (visum_thread() < RUN)
        return visum_thread() < head ? visum_thread() : -1;
    return tail < row->elements ? tail : -1;
}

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
    const int64_t edge = find_edge(&row);
    const uint32_t edge_index = edge < 0 ? 0 : row.src[edge];
    for (int32_t i = visum_thread(); i < 256 * (int32_t)channels; i += visum_block_threads())
        visum_shared()[i] = args.table[i % 256 * args.entry_stride + i / 256];
    visum_barrier();
    if (edge >= 0)
        row.dst[edge] = visum_shared()[(channels == 1 ? 0 : edge % channels * 256) + edge_index];
    VISUM_UNROLL
    for (int i = 0; i < LUT_BYTE_CHUNKS; i++) {
        const int64_t first = row.first + i * step;
        if (!is_whole(&row, first))
            continue;
        if (channels == 1)
            visum_store16(row.dst + first, translate(indices[i], 0, 1));
        else
            visum_store16(row.dst + first,
                          translate(indices[i], (uint32_t)(first % channels), channels));
    }
}

#endif
