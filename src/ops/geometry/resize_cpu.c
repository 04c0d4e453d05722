#include "ops/geometry/resize_cpu.h"

#include <string.h>

enum { BAND_ELEMENTS = 1 << 17 };

VISUM_INLINE void pick_pixels(uint8_t *to, const uint8_t *from, const int32_t *firsts,
                              int64_t count, int64_t size)
{
    for (int64_t x = 0; x < count; x++)
        memcpy(to + x * size, from + firsts[x] * size, (size_t)size);
}

static void pick_band(const void *context, int64_t index, int worker)
{
    const resize_work *work = context;
    const int64_t image = index / work->bands, first = index % work->bands * work->band_rows;
    const int64_t size = work->channels * visum_element_size(work->type), width = work->dst.width;
    const int32_t *firsts = work->task.x.firsts;
    (void)worker;
    for (int64_t y = first; y < visum_min(first + work->band_rows, work->dst.height); y++) {
        const uint8_t *from = visum_row(&work->src, image, work->task.y.firsts[y]);
        uint8_t *to = visum_row(&work->dst, image, y);
        if (y > first && work->task.y.firsts[y] == work->task.y.firsts[y - 1]) {
            memcpy(to, to - work->dst.row_stride, (size_t)(width * size));
            continue;
        }
        switch (size) {
        case 2: pick_pixels(to, from, firsts, width, 2); break;
        case 4: pick_pixels(to, from, firsts, width, 4); break;
        case 6: pick_pixels(to, from, firsts, width, 6); break;
        case 8: pick_pixels(to, from, firsts, width, 8); break;
        case 12: pick_pixels(to, from, firsts, width, 12); break;
        case 16: pick_pixels(to, from, firsts, width, 16); break;
        default: pick_pixels(to, from, firsts, width, size); break;
        }
    }
}

void visum_resize_cpu(visum_call *call, resize_task task)
{
    const visum_image *src = &call->in[0];
    resize_work work = {task, visum_view_of(src), visum_view_of(&call->out[0]), src->channels,
                        src->type};
    const double row_elements =
        (double)(work.dst.width * work.channels) * (1 + task.x.axis.taps * task.y.axis.scale / 2);
    /* A band starts by resampling a whole window of rows. */
    work.band_rows = 1 + (int64_t)(BAND_ELEMENTS / row_elements +
                                   16 * (task.y.axis.taps - 1) / task.y.axis.scale);
    work.bands = visum_div_up(work.dst.height, work.band_rows);
    const int64_t jobs = work.bands * work.dst.batch;
    if (work.channels <= 4 && takes_blocks(&task.x, 2) && takes_blocks(&task.y, 2)) {
        visum_parallel(call, jobs, visum_halve_band_for(call), &work);
        return;
    }
    /* Pixels of fewer bytes go faster through the tables, many at a time. */
    const bool picks = is_nearest(task.x.axis.filter) && (!task.in_integers || work.channels == 4);
    visum_fill_axis_table(call, &work.task.x, task.in_integers && !picks);
    visum_fill_axis_table(call, &work.task.y, task.in_integers && !picks);
    if (picks) {
        visum_parallel(call, jobs, pick_band, &work);
        return;
    }
    visum_plan_resize_rows_for(call)(call, &work);
    work.memory = visum_scratch(call, (ring_rows(&work) * work.row_bytes + work.spare_bytes) *
                                          visum_workers(call, jobs));
    visum_parallel(call, jobs, visum_resize_band_for(call), &work);
}
