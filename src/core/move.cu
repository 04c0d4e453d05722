/* Copying and filling. */
#include "core/element.h"
#include "core/move_kernels.h"
#include "cuda/device.h"

VISUM_INLINE int64_t item_index(int item)
{
    return ((int64_t)visum_block() * MOVE_ITEMS_PER_THREAD + item) * MOVE_THREADS + visum_thread();
}

/* Bytes first..end-1 of a row; all 16 are in the row unless the chunk is at one of its ends. */
typedef struct chunk {
    int64_t image, y, first;
    int32_t size;
    uint8_t *address;
} chunk;

VISUM_INLINE chunk find_chunk(const chunked_rows *rows, int64_t index)
{
    chunk found = {0, 0, 0, 0, rows->view.data};
    if (index >= rows->chunks)
        return found;
    const int64_t row = rows->chunks == rows->chunks_per_row ? 0 : index / rows->chunks_per_row;
    found.image = rows->view.batch == 1 ? 0 : row / rows->view.height;
    found.y = row - found.image * rows->view.height;
    uint8_t *start = visum_row(&rows->view, found.image, found.y);
    const int64_t first = (index - row * rows->chunks_per_row) * 16 - ((uintptr_t)start & 15);
    found.first = visum_max(first, 0);
    found.size = (int32_t)(visum_min(first + 16, rows->view.width) - found.first);
    found.address = start + found.first;
    return found;
}

VISUM_INLINE void store_chunk(const chunk *to, visum_words4 bytes)
{
    if (to->size == 16) {
        visum_store16(to->address, bytes);
        return;
    }
    VISUM_UNROLL
    for (int i = 0; i < 15; i++)
        if (i < to->size)
            to->address[i] = (uint8_t)(bytes.word[i / 4] >> (i % 4 * 8));
}

VISUM_KERNEL(move_rows, move_rows_args, MOVE_THREADS, 1)
{
    chunk chunks[MOVE_ITEMS_PER_THREAD];
    visum_words4 bytes[MOVE_ITEMS_PER_THREAD];
    VISUM_UNROLL
    for (int i = 0; i < MOVE_ITEMS_PER_THREAD; i++) {
        chunks[i] = find_chunk(&args.dst, item_index(i));
        if (chunks[i].size > 0)
            bytes[i] = visum_load16_within(visum_row(&args.src, chunks[i].image, chunks[i].y),
                                           chunks[i].first, args.dst.view.width);
    }
    VISUM_UNROLL
    for (int i = 0; i < MOVE_ITEMS_PER_THREAD; i++)
        if (chunks[i].size > 0)
            store_chunk(&chunks[i], bytes[i]);
}

VISUM_KERNEL(fill_rows, fill_rows_args, MOVE_THREADS, 1)
{
    for (int i = 0; i < MOVE_ITEMS_PER_THREAD; i++) {
        const chunk to = find_chunk(&args.dst, item_index(i));
        if (to.size <= 0)
            continue;
        const uint32_t phase = (uint32_t)((uint64_t)to.first % args.pixel_bytes);
        visum_words4 bytes;
        VISUM_UNROLL
        for (int k = 0; k < 4; k++)
            bytes.word[k] = visum_funnel_right(args.pattern[phase / 4 + k],
                                               args.pattern[phase / 4 + k + 1], phase % 4 * 8);
        store_chunk(&to, bytes);
    }
}

VISUM_INLINE void find_element(const move_elements_args *move, int64_t index, int64_t position[4])
{
    VISUM_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const int64_t rest = index / move->sizes[axis];
        position[axis] = index - rest * move->sizes[axis];
        index = rest;
    }
    position[3] = index;
}

VISUM_INLINE uint8_t *element_address(const strided_elements *of, const int64_t position[4])
{
    return of->data + (position[0] * of->strides[0] + position[1] * of->strides[1] +
                       position[2] * of->strides[2] + position[3] * of->strides[3]);
}

VISUM_KERNEL(move_elements, move_elements_args, MOVE_THREADS, 1)
{
    for (int i = 0; i < MOVE_ITEMS_PER_THREAD && item_index(i) < args.count; i++) {
        int64_t position[4];
        find_element(&args, item_index(i), position);
        visum_store_bits(element_address(&args.dst, position), args.element_size,
                         visum_load_bits(element_address(&args.src, position), args.element_size));
    }
}

VISUM_KERNEL(fill_elements, fill_elements_args, MOVE_THREADS, 1)
{
    for (int i = 0; i < MOVE_ITEMS_PER_THREAD && item_index(i) < args.move.count; i++) {
        int64_t position[4];
        find_element(&args.move, item_index(i), position);
        const int32_t byte = (int32_t)position[0] * args.move.element_size;
        visum_store_bits(element_address(&args.move.dst, position), args.move.element_size,
                         args.pixel[byte / 8] >> (byte % 8 * 8));
    }
}

VISUM_KERNEL(write_table, write_table_args, MOVE_THREADS, 1)
{
    if (visum_global_thread() < args.count)
        args.to[visum_global_thread()] = args.words[visum_global_thread()];
}
