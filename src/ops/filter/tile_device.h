/* Staging a tile in shared memory. Whatever the image's alignment and border, byte i of row r of
 * the tile is then at (r + top) * pitch + margin + i, for all i and r that its windows reach. */
#ifndef VISUM_OPS_FILTER_TILE_DEVICE_H
#define VISUM_OPS_FILTER_TILE_DEVICE_H

#include "cuda/runs.h"
#include "ops/filter/window.h"

enum { STAGE_LOADS = 5 }; /* that a thread has in flight */

/* The part of a tile that is one thread's, as 16 bytes in every `step`th row. */
typedef struct staged_column {
    const uint8_t *from; /* in the image's row 0 */
    uint8_t *to;         /* in staged row 0 */
    int32_t first, step;
} staged_column;

VISUM_INLINE visum_words4 load_chunk(const uint8_t *from, bool is_aligned)
{
    if (is_aligned)
        return visum_load16(from);
    const uint32_t skew = (uint32_t)((uintptr_t)from & 3);
    uint32_t words[5];
    visum_words4 chunk;
    VISUM_UNROLL
    for (int i = 0; i < 5; i++)
        words[i] = visum_load4((const uint32_t *)(from - skew) + i);
    VISUM_UNROLL
    for (int i = 0; i < 4; i++)
        chunk.word[i] = visum_funnel_right(words[i], words[i + 1], 8 * skew);
    return chunk;
}

/* Staged rows `first` to `end` - 1 lie in the image, and staged row 0 is its row `y`. */
VISUM_INLINE void stage_inner_rows(const staged_column *column, int64_t stride, int32_t pitch,
                                   int64_t y, int32_t first, int32_t end, bool is_aligned)
{
    VISUM_NO_UNROLL
    for (int32_t row = first + column->first; row < end; row += STAGE_LOADS * column->step) {
        const uint8_t *from = column->from + (y + row) * stride;
        visum_words4 chunks[STAGE_LOADS];
        VISUM_UNROLL
        for (int i = 0; i < STAGE_LOADS; i++)
            chunks[i] = load_chunk(
                from + (row + i * column->step < end ? i * column->step : 0) * stride, is_aligned);
        VISUM_UNROLL
        for (int i = 0; i < STAGE_LOADS; i++)
            if (row + i * column->step < end)
                *(visum_words4 *)(column->to + (int32_t)((row + i * column->step) * pitch)) =
                    chunks[i];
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
            chunk = load_chunk(column->from + from * frame->src.row_stride, plan->is_aligned);
        *(visum_words4 *)(column->to + (int32_t)(row * plan->pitch)) = chunk;
    }
}

/* What is needed of each row but for staged bytes `first` to `end` - 1, element by element. */
VISUM_INLINE void stage_ends(const window_frame *frame, const tile_plan *plan, tile_place tile,
                             int32_t first, int32_t end, int32_t rows)
{
    const int32_t size = visum_sample_size(frame->type),
                  pixel_bytes = (int32_t)frame_pixel_bytes(frame);
    const int64_t row_bytes = frame->src.width * frame_pixel_bytes(frame);
    const int32_t begin = plan->margin - frame->left * pixel_bytes;
    const int32_t limit = plan->margin + (int32_t)visum_min(plan->bytes, row_bytes - tile.x) +
                          (frame->width - 1 - frame->left) * pixel_bytes;
    first = visum_clamp32(first, begin, limit);
    end = visum_clamp32(end, first, limit);
    const int32_t count = (limit - begin - (end - first)) / size;
    VISUM_NO_UNROLL
    for (int32_t i = visum_thread(); i < count * rows; i += visum_block_threads()) {
        const int32_t row = (int32_t)((uint32_t)i / (uint32_t)count),
                      nth = begin + (i - row * count) * size;
        const int32_t at = nth < first ? nth : nth + end - first;
        /* Counted from the window's reach to the left of the row, it is not negative. */
        const uint64_t element = (uint64_t)(tile.x + at - begin) >> size / 2;
        const uint64_t pixel = element / (uint64_t)frame->channels;
        visum_store_bits(visum_shared() + (row * plan->pitch + at), size,
                         window_bits(frame, tile.image, tile.y - frame->top + row,
                                     (int64_t)pixel - frame->left,
                                     (int64_t)(element - pixel * (uint64_t)frame->channels)));
    }
}

/* For the whole block, which it leaves at a barrier. `x` of the result is in bytes. */
VISUM_INLINE tile_place stage_tile(const window_frame *frame, const tile_plan *plan)
{
    const tile_place tile = find_tile(plan->grid, plan->bytes, plan->rows);
    const int64_t x = tile.x - plan->margin, y = tile.y - frame->top;
    const int32_t rows =
        (int32_t)visum_min(plan->rows, frame->src.height - tile.y) + frame->height - 1;

    /* Unaligned chunks are loaded as words, which reach a little beyond them. */
    const int32_t guard = plan->is_aligned ? 0 : 4;
    const int32_t first = (int32_t)visum_max(guard - x + 15, 0) & ~15;
    const int32_t end =
        (int32_t)visum_clamp(frame->src.width * frame_pixel_bytes(frame) - guard - x, 0,
                             plan->pitch) &
        ~15;

    const int32_t row = (int32_t)((uint32_t)visum_thread() * plan->pitch_reciprocal >> 20);
    const int32_t step = (int32_t)((uint32_t)visum_block_threads() * plan->pitch_reciprocal >> 20);
    const int32_t at = 16 * visum_thread() - row * plan->pitch;
    if (row < step && at >= first && at < end) {
        const staged_column column = {visum_row(&frame->src, tile.image, 0) + (x + at),
                                      visum_shared() + at, row, step};
        const int32_t top = (int32_t)visum_max(-y, 0),
                      bottom = (int32_t)visum_min(frame->src.height - y, rows);
        if (plan->is_aligned)
            stage_inner_rows(&column, frame->src.row_stride, plan->pitch, y, top, bottom, true);
        else
            stage_inner_rows(&column, frame->src.row_stride, plan->pitch, y, top, bottom, false);
        if (bottom - top < rows)
            stage_outer_rows(frame, plan, &column, y, top, bottom, rows);
    }
    if (first > 0 || end < plan->pitch)
        stage_ends(frame, plan, tile, first, end, rows);
    visum_barrier();
    return tile;
}

/* For a whole warp: each lane stores `count` words at byte `x` of a row of the destination, as far
 * as that has them. */
VISUM_INLINE void store_result(const window_frame *frame, int64_t image, int64_t y, int64_t x,
                               const uint32_t *words, int count)
{
    const int64_t row_bytes =
        frame->dst.width * frame->channels * visum_sample_size(frame->dst_type);
    if (y < frame->dst.height)
        visum_store_run(visum_row(&frame->dst, image, y) + x, visum_room(row_bytes - x), words,
                        count);
}

#endif
