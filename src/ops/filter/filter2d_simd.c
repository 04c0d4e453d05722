#include "ops/filter/filter2d.h"
#include "simd/samples.h"

enum { WIDE = 4 };

typedef struct result_row {
    const uint8_t *staged;
    uint8_t *dst;
    int64_t count;
    uintptr_t next_source, next_result; /* to prefetch */
} result_row;

VISUM_INLINE void fetch_ahead(const result_row *row, int64_t first, int64_t count, int64_t src_size,
                              int64_t dst_size)
{
    prefetch_bytes(row->next_source, first * src_size, count * src_size);
    prefetch_bytes(row->next_result, first * dst_size, count * dst_size);
}

VISUM_INLINE void filter_floats(const kernel_work *work, result_row row, visum_type type)
{
    const placed_tap *taps = work->taps, *end = taps + work->count;
    const float scale = work->scale, delta = work->delta;
    const int size = visum_sample_size(type), src_size = visum_sample_size(work->tiles.frame.type);
    for (int64_t i = 0; i < row.count; i += (int64_t)WIDE * LANES32) {
        vf32 sum[WIDE] = {{0}};
        fetch_ahead(&row, i, (int64_t)WIDE * LANES32, src_size, size);
        for (const placed_tap *tap = taps; tap < end; tap++) {
            VISUM_UNROLL
            for (int64_t v = 0; v < WIDE; v++)
                sum[v] += tap->weight *
                          vf32_load((const float *)(row.staged + tap->offset) + i + v * LANES32);
        }
        VISUM_UNROLL
        for (int64_t v = 0; v < WIDE; v++)
            vf32_store_samples(row.dst + (i + v * LANES32) * size, type, sum[v] * scale + delta,
                               row.count - i - v * LANES32);
    }
}

static void filter_shorts(const kernel_work *work, result_row row)
{
    const placed_tap *taps = work->taps, *end = taps + work->count;
    const vs16 delta = vs16_splat((int16_t)work->delta);
    const int size = visum_sample_size(work->tiles.frame.dst_type);
    for (int64_t i = 0; i < row.count; i += (int64_t)WIDE * LANES16) {
        vs16 sum[WIDE] = {delta, delta, delta, delta};
        fetch_ahead(&row, i, (int64_t)WIDE * LANES16, 1, size);
        for (const placed_tap *tap = taps; tap < end; tap++) {
            VISUM_UNROLL
            for (int64_t v = 0; v < WIDE; v++)
                sum[v] +=
                    (int16_t)tap->weight * vs16_load_u8(row.staged + tap->offset + i + v * LANES16);
        }
        VISUM_UNROLL
        for (int64_t v = 0; v < WIDE; v++) {
            const int64_t at = (i + v * LANES16) * size;
            if (size == 2 || v % 2 == 0)
                vu8_store_within(row.dst + at,
                                 size == 2 ? (vu8)sum[v] : vu8_pack(sum[v], sum[v | 1]),
                                 row.count * size - at);
        }
    }
}

void VISUM_SIMD(visum_filter2d_tile)(const void *context, int64_t index, int worker)
{
    const kernel_work *work = context;
    const cpu_tiles *tiles = &work->tiles;
    const window_frame *frame = &tiles->frame;
    const cpu_tile tile = visum_find_cpu_tile(tiles, index, worker);
    for (int64_t y = 0; y < tile.staged_height; y++) {
        const int64_t ready = y - (frame->height - 1);
        uint8_t *staged = tile.staged + y * tiles->pitch;
        visum_read_tile_row(tiles, &tile, y, work->in_shorts ? staged : tile.spare);
        if (!work->in_shorts)
            widen_samples((float *)staged, tile.spare,
                          tile.staged_width * frame->channels + (int64_t)WIDE * LANES32,
                          frame->type);
        if (ready < 0)
            continue;
        uint8_t *dst = tile_result_row(tiles, &tile, ready);
        const result_row row = {tile.staged + ready * tiles->pitch, dst,
                                tile.width * frame->channels,
                                tile_source_address(tiles, &tile, y - frame->top + 2),
                                (uintptr_t)dst + (uintptr_t)frame->dst.row_stride};
        if (work->in_shorts)
            filter_shorts(work, row);
        else
            VISUM_WITH_SAMPLE_TYPE(frame->dst_type, filter_floats, work, row);
    }
}
