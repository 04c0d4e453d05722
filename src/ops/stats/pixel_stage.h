/* A buffer for pixels that are masked, or that do not fill whole vectors. A filler, which must
 * change no result, stands in for those that do not count. For *_simd.c files. */
#ifndef VISUM_OPS_STATS_PIXEL_STAGE_H
#define VISUM_OPS_STATS_PIXEL_STAGE_H

#include "ops/stats/moment_columns.h"
#include "ops/stats/pixel_span.h"

enum { PREFETCH_BYTES = 4096 };

typedef struct pixel_stage {
    uint8_t *pixels;
    uint8_t *filler; /* one pixel */
    int64_t pixel_bytes;
    int64_t staged, capacity; /* in pixels */
    int64_t count;            /* of the pixels that have counted */
} pixel_stage;

/* In `size` bytes and one pixel more. It holds a multiple of `period` pixels, a power of two. */
static inline pixel_stage open_stage(uint8_t *memory, int64_t size, int64_t pixel_bytes,
                                     int64_t period)
{
    return (pixel_stage){memory, memory + size, pixel_bytes, 0, size / pixel_bytes & -period, 0};
}

/* Fills up the last period, and returns how many there are. The next pixel starts afresh. */
static inline int64_t close_stage(pixel_stage *stage, int64_t period)
{
    const int64_t periods = visum_div_up(stage->staged, period);
    for (int64_t i = stage->staged; i < periods * period; i++)
        memcpy(stage->pixels + i * stage->pixel_bytes, stage->filler, (size_t)stage->pixel_bytes);
    stage->staged = 0;
    return periods;
}

/* All ones in each lane of 1, 2 or 4 bytes whose byte of the mask is 0. */
VISUM_INLINE vs32 dropped_lanes(const uint8_t *mask, int size)
{
    return size == 1   ? (vs32)(vu8_load(mask) == 0)
           : size == 2 ? (vs32)(vs16_load_u8(mask) == 0)
                       : vs32_load_u8(mask) == 0;
}

/* Stages whole vectors of pixels of 1, 2 or 4 bytes. Returns how many pixels those were. */
VISUM_INLINE int64_t stage_vectors(pixel_stage *to, const uint8_t *pixels, const uint8_t *mask,
                                   int64_t count, int size)
{
    uint8_t *stage = to->pixels + to->staged * size;
    const uint32_t copies = size == 1 ? 0x01010101 : size == 2 ? 0x00010001 : 1;
    const vs32 filler = (vs32)vu32_splat((uint32_t)visum_load_bits(to->filler, size) * copies);
    const int64_t taken = count - count % (VECTOR_BYTES / size);
    vu64 dropped_bytes = {0};
    for (int64_t x = 0; x < taken; x += VECTOR_BYTES / size) {
        prefetch_in_order((uintptr_t)pixels, x * size, 1);
        prefetch_in_order((uintptr_t)mask, x, 1);
        const vs32 drop = dropped_lanes(mask + x, size);
        vu8_store(stage + x * size,
                  (vu8)vs32_select(drop, filler, (vs32)vu8_load(pixels + x * size)));
        dropped_bytes += vu64_sum_bytes((vu8)drop & 1);
    }
    uint64_t dropped = 0;
    for (int i = 0; i < LANES64; i++)
        dropped += dropped_bytes[i];
    to->staged += taken;
    to->count += taken - (int64_t)dropped / size;
    return taken;
}

/* Returns how many pixels counted. Each is copied regardless, which spares a branch. */
VISUM_INLINE int64_t copy_counted(uint8_t *stage, const uint8_t *pixels, const uint8_t *mask,
                                  int64_t count, int64_t size)
{
    int64_t kept = 0;
    for (int64_t x = 0; x < count; x++) {
        memcpy(stage + kept * size, pixels + x * size, (size_t)size);
        kept += mask[x] != 0;
    }
    return kept;
}

enum { MASK_BLOCK = 32 };

/* Most masks are regions, so in most blocks either all pixels count or none does. */
VISUM_INLINE int64_t copy_counted_block(uint8_t *stage, const uint8_t *pixels, const uint8_t *mask,
                                        int64_t size)
{
    const uint64_t ones = UINT64_MAX / 255;
    uint64_t any = 0, zeros = 0;
    VISUM_UNROLL
    for (int i = 0; i < MASK_BLOCK; i += 8) {
        uint64_t word;
        memcpy(&word, mask + i, sizeof word);
        any |= word;
        zeros |= (word - ones) & ~word & ones << 7;
    }
    if (zeros)
        return any ? copy_counted(stage, pixels, mask, MASK_BLOCK, size) : 0;
    memcpy(stage, pixels, (size_t)(MASK_BLOCK * size));
    return MASK_BLOCK;
}

/* Stages only the pixels that count. */
VISUM_INLINE void stage_counted(pixel_stage *to, const uint8_t *pixels, const uint8_t *mask,
                                int64_t count, int64_t size)
{
    uint8_t *stage = to->pixels + to->staged * size;
    int64_t kept = 0, x = 0;
    for (; x + MASK_BLOCK <= count; x += MASK_BLOCK)
        kept += copy_counted_block(stage + kept * size, pixels + x * size, mask + x, size);
    kept += copy_counted(stage + kept * size, pixels + x * size, mask + x, count - x, size);
    to->staged += kept;
    to->count += kept;
}

static inline void stage_pixels(pixel_stage *to, const uint8_t *pixels, const uint8_t *mask,
                                int64_t count)
{
    switch (to->pixel_bytes) {
    case 3: stage_counted(to, pixels, mask, count, 3); break;
    case 6: stage_counted(to, pixels, mask, count, 6); break;
    case 8: stage_counted(to, pixels, mask, count, 8); break;
    case 12: stage_counted(to, pixels, mask, count, 12); break;
    case 16: stage_counted(to, pixels, mask, count, 16); break;
    default: stage_counted(to, pixels, mask, count, to->pixel_bytes); break;
    }
}

/* Inlined, its loops would lack registers. */
__attribute__((noinline)) static void stage_masked(pixel_stage *to, const uint8_t *pixels,
                                                   const uint8_t *mask, int64_t count)
{
    const int64_t size = to->pixel_bytes;
    const int64_t done = size == 1   ? stage_vectors(to, pixels, mask, count, 1)
                         : size == 2 ? stage_vectors(to, pixels, mask, count, 2)
                         : size == 4 ? stage_vectors(to, pixels, mask, count, 4)
                                     : 0;
    stage_pixels(to, pixels + done * size, mask + done, count - done);
}

/* Stages what there is room for, from pixel `first` of a run on. Returns how many pixels that took.
 */
static inline int64_t stage_run(pixel_stage *to, pixel_run run, int64_t first)
{
    const uint8_t *pixels = run.pixels + first * to->pixel_bytes;
    const int64_t count = visum_min(run.count - first, to->capacity - to->staged);
    if (run.mask) {
        stage_masked(to, pixels, run.mask + first, count);
        return count;
    }
    memcpy(to->pixels + to->staged * to->pixel_bytes, pixels, (size_t)(count * to->pixel_bytes));
    to->staged += count;
    to->count += count;
    return count;
}

#endif
