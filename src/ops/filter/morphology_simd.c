#include "ops/filter/keys_simd.h"
#include "ops/filter/morphology_cpu.h"

enum { WIDE = 4, MOST_SPANS = 5 };

/* What a row of results needs beyond its keys. */
typedef struct finish {
    uint32_t flip;
    uintptr_t next_source, next_result; /* to prefetch */
} finish;

static finish finish_of(const extremes_work *work, const cpu_tile *tile, int64_t row)
{
    const window_frame *frame = &work->tiles.frame;
    return (finish){
        work->flip, tile_source_address(&work->tiles, tile, row + frame->height - frame->top + 1),
        (uintptr_t)tile_result_row(&work->tiles, tile, row) + (uintptr_t)frame->dst.row_stride};
}

/* The least keys at some offsets. Forwards in place is safe. With `last`, `to` gets values. */
VISUM_INLINE void take_least(uint8_t *to, const uint8_t *from, const int64_t *offsets,
                             int64_t count, int64_t bytes, const finish *last, int size)
{
    for (int64_t i = 0; i < bytes; i += (int64_t)WIDE * VECTOR_BYTES) {
        if (last) {
            prefetch_bytes(last->next_source, i, (int64_t)WIDE * VECTOR_BYTES);
            prefetch_bytes(last->next_result, i, (int64_t)WIDE * VECTOR_BYTES);
        }
        keys least[WIDE];
        VISUM_UNROLL
        for (int64_t v = 0; v < WIDE; v++)
            least[v] = vu8_load(from + offsets[0] + i + v * VECTOR_BYTES);
        for (int64_t k = 1; k < count; k++) {
            VISUM_UNROLL
            for (int64_t v = 0; v < WIDE; v++)
                least[v] =
                    keys_min(least[v], vu8_load(from + offsets[k] + i + v * VECTOR_BYTES), size);
        }
        VISUM_UNROLL
        for (int64_t v = 0; v < WIDE; v++) {
            if (last)
                store_keys(to + i + v * VECTOR_BYTES, least[v], bytes - i - v * VECTOR_BYTES,
                           last->flip, size);
            else
                vu8_store(to + i + v * VECTOR_BYTES, least[v]);
        }
    }
}

/* A length as a few spans, which may overlap, each of which is a power of 4. */
typedef struct spans {
    int64_t length, count, offsets[MOST_SPANS];
} spans;

static spans find_spans(int64_t length, int64_t unit)
{
    spans found = {1};
    while (found.length * MOST_SPANS < length)
        found.length *= 4;
    found.count = visum_div_up(length, found.length);
    for (int64_t i = 0; i < found.count; i++)
        found.offsets[i] = visum_min(i * found.length, length - found.length) * unit;
    return found;
}

/* Each key becomes the least of four spans of `step` bytes, from its own on. */
VISUM_INLINE void quadruple(uint8_t *row, int64_t step, int64_t bytes, int size)
{
    take_least(row, row, (const int64_t[]){0, step, 2 * step, 3 * step}, 4, bytes, NULL, size);
}

VISUM_INLINE void erode_rectangle(const extremes_work *work, const cpu_tile *tile, int size)
{
    const cpu_tiles *tiles = &work->tiles;
    const window_frame *frame = &tiles->frame;
    const int64_t pixel_bytes = frame_pixel_bytes(frame), bytes = tile->staged_width * pixel_bytes,
                  pitch = tiles->pitch;
    const spans down = find_spans(frame->height, pitch),
                across = find_spans(frame->width, pixel_bytes);
    for (int64_t row = 0; row < tile->staged_height; row++) {
        const int64_t ready = row - (frame->height - 1);
        stage_keys(tiles, tile, row, work->flip, size);
        for (int64_t span = 1; span < down.length && row >= 4 * span - 1; span *= 4)
            quadruple(tile->staged + (row - (4 * span - 1)) * pitch, span * pitch, bytes, size);
        if (ready < 0)
            continue;
        take_least(tile->spare, tile->staged + ready * pitch, down.offsets, down.count, bytes, NULL,
                   size);
        for (int64_t span = 1; span < across.length; span *= 4)
            quadruple(tile->spare, span * pixel_bytes, bytes - (4 * span - 1) * pixel_bytes, size);
        const finish last = finish_of(work, tile, ready);
        take_least(tile_result_row(tiles, tile, ready), tile->spare, across.offsets, across.count,
                   tile->width * pixel_bytes, &last, size);
    }
}

VISUM_INLINE void erode_in_steps(const extremes_work *work, cpu_tile tile, int size)
{
    const cpu_tiles *tiles = &work->tiles;
    const int64_t pixel_bytes = frame_pixel_bytes(&tiles->frame);
    tile.staged += STEP_ROWS * tiles->pitch;
    for (int64_t row = 0; row < tile.staged_height; row++) {
        const int64_t ready = row - (tiles->frame.height - 1);
        stage_keys(tiles, &tile, row, work->flip, size);
        if (ready < 0)
            continue;
        uint8_t *corner = tile.staged + ready * tiles->pitch;
        const extremes_step *step = work->steps;
        for (; step < work->steps + work->count - 1; step++)
            take_least(corner + step->target, corner, step->places, step->count,
                       (step->target == -tiles->pitch ? tile.staged_width : tile.width) *
                           pixel_bytes,
                       NULL, size);
        const finish last = finish_of(work, &tile, ready);
        take_least(tile_result_row(tiles, &tile, ready), corner, step->places, step->count,
                   tile.width * pixel_bytes, &last, size);
    }
}

VISUM_INLINE void erode_tile(const extremes_work *work, const cpu_tile *tile, int size)
{
    if (work->count)
        erode_in_steps(work, *tile, size);
    else
        erode_rectangle(work, tile, size);
}

void VISUM_SIMD(visum_extremes_tile)(const void *context, int64_t index, int worker)
{
    const extremes_work *work = context;
    const cpu_tile tile = visum_find_cpu_tile(&work->tiles, index, worker);
    switch (visum_sample_size(work->tiles.frame.type)) {
    case 1: erode_tile(work, &tile, 1); break;
    case 2: erode_tile(work, &tile, 2); break;
    default: erode_tile(work, &tile, 4); break;
    }
}
