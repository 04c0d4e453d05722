/* Means of 2x2 blocks, with up to four channels. */
#include "ops/geometry/resize_cpu.h"
#include "simd/samples.h"

/* A block of the source holds so many results. */
static int64_t results_in_block(int64_t channels)
{
    return channels == 3 ? 6 : 8;
}

/* For vu8_lookup(): the two elements of each result, side by side. */
static vu8 pair_picker(int64_t channels)
{
    uint8_t index[BLOCK_BYTES];
    for (int64_t i = 0; i < BLOCK_BYTES; i++)
        index[i] = (uint8_t)((i / 2 + (i / 2 / channels + i % 2) * channels) % BLOCK_BYTES);
    return vu8_load_blocks(index, 0);
}

VISUM_INLINE vs16 block_means(const uint8_t *from, int64_t stride, int64_t step, vu8 picker)
{
    const vu16 upper = (vu16)vu8_lookup(vu8_load_blocks(from, step), picker),
               lower = (vu16)vu8_lookup(vu8_load_blocks(from + stride, step), picker);
    return (vs16)(((upper & 255) + (upper >> 8) + (lower & 255) + (lower >> 8) + 2) >> 2);
}

/* Returns how many elements are done. */
static int64_t halve_vectors(const resize_work *work, const uint8_t *from, uint8_t *to, vu8 picker)
{
    static const uint8_t without_gaps[] = {0, 1, 2, 3, 4, 5, 8, 9, 10, 11, 12, 13, 0, 0, 0, 0};
    const int64_t stride = work->src.row_stride, dst_stride = work->dst.row_stride,
                  step = 2 * results_in_block(work->channels),
                  count = work->dst.width * work->channels;
    int64_t i = 0;
    for (; i + VECTOR_BYTES <= count; i += BLOCKS * step) {
        prefetch_bytes((uintptr_t)from, 2 * stride + 2 * i, (int64_t)2 * VECTOR_BYTES);
        prefetch_bytes((uintptr_t)from, 3 * stride + 2 * i, (int64_t)2 * VECTOR_BYTES);
        prefetch((uintptr_t)to, dst_stride + i);
        const vu8 means =
            vu8_pack_blocks(block_means(from + 2 * i, stride, 2 * step, picker),
                            block_means(from + 2 * i + step, stride, 2 * step, picker));
        if (step == BLOCK_BYTES)
            vu8_store(to + i, means);
        else
            vu8_store_blocks(to + i, step, vu8_lookup(means, vu8_load_blocks(without_gaps, 0)));
    }
    return i;
}

static void halve_bytes(const resize_work *work, const uint8_t *from, uint8_t *to, vu8 picker)
{
    const int64_t channels = work->channels, stride = work->src.row_stride, width = work->dst.width;
    const int64_t done = VECTOR_HAS_LOOKUP ? halve_vectors(work, from, to, picker) : 0;
    for (int64_t x = done / channels; x < width; x++)
        for (int64_t c = 0; c < channels; c++) {
            const uint8_t *block = from + 2 * x * channels + c;
            to[x * channels + c] = (uint8_t)((block[0] + block[channels] + block[stride] +
                                              block[stride + channels] + 2) >>
                                             2);
        }
}

/* With the roundings of any other resize, where a sum starts from 0. */
VISUM_INLINE vf32 mean_of_two(vf32 a, vf32 b)
{
    return 0 + 0.5F * a + 0.5F * b;
}

/* `room` is how many samples the row has left. */
VISUM_INLINE vf32 means_along(const uint8_t *from, int64_t room, vs32 lefts, int32_t channels,
                              visum_type type)
{
    const int64_t size = visum_sample_size(type);
    _Alignas(4) uint8_t last[2 * VECTOR_BYTES];
    if (room < (int64_t)2 * LANES32)
        from = memcpy(memset(last, 0, sizeof last), from, (size_t)(room * size));
    const vs32 a = (vs32)vf32_load_samples(from, type),
               b = (vs32)vf32_load_samples(from + LANES32 * size, type);
    return mean_of_two((vf32)vs32_pick(a, b, lefts),
                       (vf32)vs32_pick(a, b, (lefts + channels) & (2 * LANES32 - 1)));
}

/* A turn takes whole pixels, so with three channels the next overwrites its last lanes. */
VISUM_INLINE void halve_samples(const resize_work *work, const uint8_t *from, uint8_t *to,
                                vs32 lefts, visum_type type)
{
    const int32_t channels = (int32_t)work->channels;
    const int64_t size = visum_sample_size(type), stride = work->src.row_stride,
                  count = work->dst.width * channels, step = LANES32 - LANES32 % channels;
    for (int64_t i = 0; i < count; i += step) {
        const uint8_t *upper = from + 2 * i * size;
        prefetch_bytes((uintptr_t)upper, 2 * stride, 2 * size * LANES32);
        prefetch_bytes((uintptr_t)upper, 3 * stride, 2 * size * LANES32);
        const vf32 means =
            mean_of_two(means_along(upper, 2 * (count - i), lefts, channels, type),
                        means_along(upper + stride, 2 * (count - i), lefts, channels, type));
        vf32_store_samples(to + i * size, type, means, count - i);
    }
}

void VISUM_SIMD(visum_halve_band)(const void *context, int64_t index, int worker)
{
    const resize_work *work = context;
    const int64_t image = index / work->bands, first = index % work->bands * work->band_rows;
    const vu8 picker = pair_picker(work->channels);
    const vs32 lefts = 2 * vs32_count() - vs32_count() % (int32_t)work->channels;
    (void)worker;
    for (int64_t y = first; y < visum_min(first + work->band_rows, work->dst.height); y++) {
        const uint8_t *from = visum_row(&work->src, image, 2 * y);
        uint8_t *to = visum_row(&work->dst, image, y);
        if (work->type == VISUM_U8)
            halve_bytes(work, from, to, picker);
        else
            VISUM_WITH_SAMPLE_TYPE(work->type, halve_samples, work, from, to, lefts);
    }
}
