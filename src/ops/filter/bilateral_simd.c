#include "ops/filter/bilateral_cpu.h"
#include "simd/samples.h"

/* As bilateral_weight(). */
VISUM_INLINE vf32 weigh(vf32 distance, float rate)
{
    const vf32 exponent = vf32_max(distance * distance * rate, vf32_splat(-127));
    const vf32 rounded = exponent + BILATERAL_ROUNDER, f = exponent - (rounded - BILATERAL_ROUNDER);
    const vf32 inner = vf32_fma(f, vf32_fma(f, vf32_splat(BILATERAL_C), vf32_splat(BILATERAL_B)),
                                vf32_splat(BILATERAL_A));
    return (vf32)((vu32)vf32_fma(f, inner, vf32_splat(1)) + ((vu32)rounded << 23));
}

/* Gives what each pixel gains, interleaved. `plane` and `pitch` are in floats. */
VISUM_INLINE void filter_vector(const bilateral_args *args, const float *middle, int64_t plane,
                                int64_t pitch, float *changes, int channels)
{
    const int32_t radius = args->frame.left;
    vf32 own[4], sums[4] = {{0}}, total = {0};
    for (int c = 0; c < channels; c++)
        own[c] = vf32_load(middle + c * plane);
    for (int32_t x = -radius; x <= radius; x++) {
        const int32_t height = args->heights[x < 0 ? -x : x];
        for (int32_t y = -height; y <= height; y++) {
            vf32 differences[4], distance = {0};
            VISUM_UNROLL
            for (int c = 0; c < channels; c++) {
                differences[c] = vf32_load(middle + y * pitch + x + c * plane) - own[c];
                distance = c ? distance + vf32_abs(differences[c]) : vf32_abs(differences[c]);
            }
            const vf32 weight = weigh(distance, args->color_rate) * space_weight(args, x, y);
            VISUM_UNROLL
            for (int c = 0; c < channels; c++)
                sums[c] = vf32_fma(weight, differences[c], sums[c]);
            total += weight;
        }
    }
    for (int c = 0; c < channels; c++) {
        const vf32 change = sums[c] / total;
        for (int i = 0; i < LANES32; i++)
            changes[i * channels + c] = change[i];
    }
}

VISUM_INLINE void filter_tile(const bilateral_work *work, const cpu_tile *tile, int channels)
{
    const cpu_tiles *tiles = &work->tiles;
    const window_frame *frame = &tiles->frame;
    const int64_t pitch = tiles->pitch / 4, plane = tile->staged_width,
                  count = tile->width * channels;
    float *staged = (float *)tile->staged, *values = (float *)tile->spare,
          *changes = values + pitch;
    for (int64_t row = 0; row < tile->staged_height; row++) {
        visum_read_tile_row(tiles, tile, row, (uint8_t *)changes);
        widen_samples(values, (const uint8_t *)changes, plane * channels, frame->type);
        for (int64_t x = 0; x < plane; x++)
            for (int c = 0; c < channels; c++)
                staged[row * pitch + c * plane + x] = bilateral_value(values[x * channels + c]);
        vf32_store(staged + row * pitch + channels * plane, vf32_splat(0));
    }
    for (int64_t row = 0; row < tile->height; row++) {
        for (int64_t x = 0; x < tile->width; x += LANES32)
            filter_vector(work->args, staged + (row + frame->top) * pitch + frame->left + x, plane,
                          pitch, changes + x * channels, channels);
        widen_samples(values,
                      visum_row(&frame->src, tile->image, tile->y + row) +
                          tile->x * frame_pixel_bytes(frame),
                      count, frame->type);
        for (int64_t i = 0; i < count; i++)
            changes[i] += values[i];
        narrow_samples(tile_result_row(tiles, tile, row), changes, count, frame->type);
    }
}

void VISUM_SIMD(visum_bilateral_tile)(const void *context, int64_t index, int worker)
{
    const bilateral_work *work = context;
    const cpu_tile tile = visum_find_cpu_tile(&work->tiles, index, worker);
    switch (work->tiles.frame.channels) {
    case 1: filter_tile(work, &tile, 1); break;
    case 2: filter_tile(work, &tile, 2); break;
    case 3: filter_tile(work, &tile, 3); break;
    default: filter_tile(work, &tile, 4); break;
    }
}
