/* Staging a tile in shared memory. Whatever the image's alignment and border, byte i of row r of
 * the tile is then at (r + top) * pitch + margin + i, for all i and r that its windows reach. */
#ifndef VISUM_OPS_FILTER_TILE_DEVICE_H
#define VISUM_OPS_FILTER_TILE_DEVICE_H

#include "cuda/runs.h"
#include "ops/filter/window.h"

/* The part of a tile that is one thread's, as 16 bytes in every `step`th row. */
typedef struct staged_column {
    const uint8_t *from; /* in the image's row 0 */
    int32_t to;          /* in staged row 0 */
    int32_t first, step;
} staged_column;

/* Staged rows `first` to `end` - 1 lie in the image, and staged row 0 is its row `y`. So many
 * `loads` are in flight. */
VISUM_INLINE void stage_inner_rows(const staged_column *column, int64_t stride, int32_t pitch,
                                   int64_t y, int32_t first, int32_t end, bool is_aligned,
                                   int loads)
{
    const uint8_t *from = column->from + (y + (first + column->first)) * stride;
    uint32_t to = (uint32_t)(column->to + (first + column->first) * pitch);
    stride *= column->step;
    pitch *= column->step;
    VISUM_NO_UNROLL
    for (int32_t left = end - first - column->first; left > 0; left -= loads * column->step) {
        visum_words4 chunks[8];
        VISUM_UNROLL
        for (int i = 0; i < loads; i++, from = visum_single_pointer(from + stride))
            if (i * column->step < left)
                chunks[i] = visum_load_chunk(from, is_aligned);
        visum_keep_order();
        VISUM_UNROLL
        for (int i = 0; i < loads; i++, to = visum_in_register(to + (uint32_t)pitch))
            if (i * column->step < left)
                *(visum_words4 *)(visum_shared() + to) = chunks[i];
    }
}

/* The others, up to `rows`. */
VISUM_INLINE void stage_outer_rows(const window_frame *frame, const tile_plan *plan,
                                   const staged_column *column, int64_t y, int32_t first,
                                   int32_t end, int32_t rows)
{
    const int size = visum_sample_size(frame->type);
    const uint32_t word = frame->outside * (size == 1 ? 0x01010101 : size == 2 ? 0x10001 : 1);
    VISUM_NO_UNROLL
    for (int32_t i = column->first; i < rows - (end - first); i += column->step) {
        const int32_t row = i < first ? i : i + end - first;
        const int64_t from = visum_border_index(y + row, frame->src.height, frame->border);
        visum_words4 chunk = {{word, word, word, word}};
        if (from >= 0)
            chunk = visum_load_chunk(column->from + from * frame->src.row_stride, plan->is_aligned);
        *(visum_words4 *)(visum_shared() + (column->to + row * plan->pitch)) = chunk;
    }
}

/* To byte `at` of every `step`th row from `row` on. */
VISUM_INLINE void stage_element(const window_frame *frame, const tile_plan *plan, tile_place tile,
                                uint64_t element, int32_t at, int32_t row, int32_t step,
                                int32_t rows)
{
    const int size = visum_sample_size(frame->type);
    const uint64_t pixel = element / (uint64_t)frame->channels;
    const int64_t column =
        visum_border_index((int64_t)pixel - frame->left, frame->src.width, frame->border);
    const uint8_t *from = visum_row(&frame->src, tile.image, 0) +
                          ((int64_t)element + (column - (int64_t)pixel) * frame->channels) * size;
    VISUM_NO_UNROLL
    for (; row < rows; row += step) {
        const int64_t y =
            visum_border_index(tile.y - frame->top + row, frame->src.height, frame->border);
        visum_store_bits(visum_shared() + (row * plan->pitch + at), size,
                         (y | column) < 0
                             ? visum_in_register(frame->outside)
                             : visum_load_bits(from + y * frame->src.row_stride, size));
    }
}

/* What is needed of each row but for staged bytes `first` to `end` - 1, element by element. */
VISUM_INLINE void stage_ends(const window_frame *frame, const tile_plan *plan, tile_place tile,
                             int32_t room, int32_t first, int32_t end, int32_t rows)
{
    const int32_t size = visum_sample_size(frame->type),
                  pixel_bytes = (int32_t)frame_pixel_bytes(frame);
    const int32_t begin = plan->margin - frame->left * pixel_bytes;
    const int32_t limit = plan->margin + visum_min32(plan->grid.tile.width, room) +
                          (frame->width - 1 - frame->left) * pixel_bytes;
    first = visum_clamp32(first, begin, limit);
    end = visum_clamp32(end, first, limit);
    const int32_t count = (limit - begin - (end - first)) >> size / 2;
    /* A tile at an edge is the last to end, so each thread works out a column only once. */
    const int32_t step = visum_max32(visum_block_threads() / visum_max32(count, 1), 1);
    VISUM_NO_UNROLL
    for (int32_t i = visum_thread(); i < count * step; i += visum_block_threads()) {
        const int32_t row = (int32_t)((uint32_t)i / (uint32_t)count),
                      nth = begin + (i - row * count) * size;
        const int32_t at = nth < first ? nth : nth + end - first;
        /* Counted from the window's reach to the left of the row, it is not negative. */
        stage_element(frame, plan, tile, (uint64_t)(tile.x + at - begin) >> size / 2, at, row, step,
                      rows);
    }
}

/* For the whole block, which it leaves at a barrier. The tile's units are bytes. */
VISUM_INLINE tile_place stage_tile(const window_frame *frame, const tile_plan *plan)
{
    const tile_place tile = find_tile(&plan->grid);
    const int64_t x = tile.x - plan->margin, y = tile.y - frame->top;
    const int32_t rows = tile.height + frame->height - 1, guard = plan->is_aligned ? 0 : 4;
    const int32_t room = (int32_t)visum_min(plan->row_bytes - tile.x, 1 << 20);
    const int32_t first = x >= guard ? 0 : (guard - (int32_t)x + 15) & ~15,
                  end = (plan->margin + room - guard) & ~15;

    const int32_t row = (int32_t)((uint32_t)visum_thread() * plan->pitch_reciprocal >> 20);
    const int32_t at = 16 * visum_thread() - row * plan->pitch;
    if (row < plan->step && at >= first && at < end) {
        const staged_column column = {visum_row(&frame->src, tile.image, 0) + (x + at), at, row,
                                      plan->step};
        const int32_t top = y < 0 ? -(int32_t)y : 0,
                      bottom = (int32_t)visum_min(frame->src.height - y, rows);
        if (plan->is_aligned)
            stage_inner_rows(&column, frame->src.row_stride, plan->pitch, y, top, bottom, true, 8);
        else
            stage_inner_rows(&column, frame->src.row_stride, plan->pitch, y, top, bottom, false, 5);
        if (bottom - top < rows)
            stage_outer_rows(frame, plan, &column, y, top, bottom, rows);
    }
    if (first > 0 || end < plan->pitch)
        stage_ends(frame, plan, tile, room, first, end, rows);
    visum_barrier();
    return tile;
}

#endif
