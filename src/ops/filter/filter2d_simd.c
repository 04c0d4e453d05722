#include "ops/filter/filter2d.h"
#include "simd/samples.h"

enum { WIDE = 4 };

VISUM_INLINE void filter_row(const kernel_work *work, const uint8_t *staged, uint8_t *dst,
                             int64_t count, visum_type type)
{
    const placed_tap *taps = work->taps, *end = taps + work->count;
    const float scale = work->scale, delta = work->delta;
    for (int64_t i = 0; i < count; i += (int64_t)WIDE * LANES32) {
        vf32 sum[WIDE] = {{0}};
        for (const placed_tap *tap = taps; tap < end; tap++) {
            VISUM_UNROLL
            for (int64_t v = 0; v < WIDE; v++)
                sum[v] += tap->weight *
                          vf32_load((const float *)(staged + tap->offset) + i + v * LANES32);
        }
        VISUM_UNROLL
        for (int64_t v = 0; v < WIDE; v++)
            vf32_store_samples(dst + (i + v * LANES32) * visum_sample_size(type), type,
                               sum[v] * scale + delta, count - i - v * LANES32);
    }
}

void VISUM_SIMD(visum_filter2d_tile)(const void *context, int64_t index, int worker)
{
    const kernel_work *work = context;
    const cpu_tiles *tiles = &work->tiles;
    const window_frame *frame = &tiles->frame;
    const cpu_tile tile = visum_find_cpu_tile(tiles, index, worker);
    for (int64_t row = 0; row < tile.staged_height; row++) {
        const int64_t ready = row - (frame->height - 1);
        visum_read_tile_row(tiles, &tile, row, tile.spare);
        widen_samples((float *)(tile.staged + row * tiles->pitch), tile.spare,
                      tile.staged_width * frame->channels + (int64_t)WIDE * LANES32, frame->type);
        if (ready >= 0)
            VISUM_WITH_SAMPLE_TYPE(
                frame->dst_type, filter_row, work, tile.staged + ready * tiles->pitch,
                tile_result_row(tiles, &tile, ready), tile.width * frame->channels);
    }
}
