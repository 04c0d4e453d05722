/* Means of 2x2 blocks of u8, with up to four channels. */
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

void VISUM_SIMD(visum_halve_band)(const void *context, int64_t index, int worker)
{
    const resize_work *work = context;
    const int64_t image = index / work->bands, first = index % work->bands * work->band_rows;
    const int64_t channels = work->channels, stride = work->src.row_stride, width = work->dst.width;
    const vu8 picker = pair_picker(channels);
    (void)worker;
    for (int64_t y = first; y < visum_min(first + work->band_rows, work->dst.height); y++) {
        const uint8_t *from = visum_row(&work->src, image, 2 * y);
        uint8_t *to = visum_row(&work->dst, image, y);
        const int64_t done = VECTOR_HAS_LOOKUP ? halve_vectors(work, from, to, picker) : 0;
        for (int64_t x = done / channels; x < width; x++)
            for (int64_t c = 0; c < channels; c++) {
                const uint8_t *block = from + 2 * x * channels + c;
                to[x * channels + c] = (uint8_t)((block[0] + block[channels] + block[stride] +
                                                  block[stride + channels] + 2) >>
                                                 2);
            }
    }
}
