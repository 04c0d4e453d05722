#include "ops/layout/pad.h"
#include "simd/dispatch.h"
#include "simd/simd.h"

VISUM_SIMD_DECLARE_JOB(visum_pad_rows)

VISUM_INLINE void gather(uint8_t *to, const uint8_t *row, const int64_t *offsets, int64_t count,
                         int64_t size)
{
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * size, row + offsets[i], (size_t)size);
}

/* Adds `count` pixels, of which the first is number `first` of those that each row gains. */
static void add_pixels(const pad_work *work, uint8_t *to, const uint8_t *row, int64_t first,
                       int64_t count)
{
    const int64_t size = work->frame.pixel_bytes;
    if (work->constant_row) {
        memcpy(to, work->constant_row, (size_t)(count * size));
        return;
    }
    switch (size) {
    case 1: gather(to, row, work->offsets + first, count, 1); break;
    case 2: gather(to, row, work->offsets + first, count, 2); break;
    case 3: gather(to, row, work->offsets + first, count, 3); break;
    case 4: gather(to, row, work->offsets + first, count, 4); break;
    default: gather(to, row, work->offsets + first, count, size); break;
    }
}

void VISUM_SIMD(visum_pad_rows)(const void *context, int64_t index, int worker)
{
    (void)worker;
    const pad_work *work = context;
    const pad_frame *frame = &work->frame;
    const int64_t size = frame->pixel_bytes, beyond = frame->left + frame->src.width;
    const int64_t end =
        visum_min((index + 1) * work->job_rows, frame->dst.height * frame->dst.batch);
    for (int64_t row = index * work->job_rows; row < end; row++) {
        const int64_t image = row / frame->dst.height, y = row % frame->dst.height;
        const uint8_t *from = pad_source_row(frame, image, y);
        uint8_t *to = visum_row(&frame->dst, image, y);
        if (!from) {
            memcpy(to, work->constant_row, (size_t)(frame->dst.width * size));
            continue;
        }
        memcpy(to + frame->left * size, from, (size_t)(frame->src.width * size));
        add_pixels(work, to, from, 0, frame->left);
        add_pixels(work, to + beyond * size, from, frame->left, frame->dst.width - beyond);
    }
}
