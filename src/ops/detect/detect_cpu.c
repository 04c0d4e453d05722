#include "ops/detect/detect_cpu.h"

#include "ops/geometry/resize_host.h"

/* So many bytes of levels are made before they are scanned. */
enum { LEVEL_BYTES = 32 << 20 };

tile_layout visum_cpu_layout(const visum_cascade *cascade, int32_t step)
{
    for (visum_size windows = {256 / step, CPU_TILE_ROWS};;) {
        /* A row is written by pairs of vectors, the last of which holds its last entry. */
        const tile_layout layout = visum_tile_layout(cascade, step, windows, 32, 32);
        if (tile_entries(&layout) <= 65536)
            return layout;
        *(windows.width > 32 ? &windows.width : &windows.height) /= 2;
    }
}

/* Takes as many of the levels as are made at once, and returns their bands. */
static int64_t make_levels(visum_call *call, scan_work *work, level_walk *walk)
{
    const scan_task *task = work->task;
    int64_t bytes = 0, bands = 0;
    for (work->count = 0; work->count < LEVELS_AT_ONCE && bytes < LEVEL_BYTES &&
                          visum_next_level(walk, &work->levels[work->count]);
         work->count++) {
        scan_level *level = &work->levels[work->count];
        level->first_tile = (uint32_t)bands;
        bands += visum_div_up(level->rows, task->cascade->on_cpu.layouts[level->step - 1].rows);
        bytes += (int64_t)level->width * level->height;
    }
    /* Tiles read whole vectors, and so past the end. */
    uint8_t *memory = visum_scratch(call, bytes + (int64_t)2 * CPU_TILE_MAX_WIDTH);
    for (int32_t i = 0; i < work->count; i++) {
        const visum_size size = {work->levels[i].width, work->levels[i].height};
        visum_image image = visum_dense_image(VISUM_U8, size.width, size.height, 1, 1);
        image.data = memory;
        memory += image.batch_stride;
        work->images[i] = visum_view_of(&image);
        visum_resize_part(call, &task->gray, &image, VISUM_LINEAR, size, (visum_point){0, 0});
    }
    return bands;
}

void visum_scan_cpu(visum_call *call, const scan_task *task)
{
    const tile_layout *layouts = task->cascade->on_cpu.layouts;
    scan_work work = {task, .worker_entries = (int64_t)2 * visum_max32(tile_entries(layouts),
                                                                       tile_entries(layouts + 1))};
    const size_t mark = visum_scratch_mark(call);
    for (level_walk walk = task->levels; walk.left; visum_scratch_rewind(call, mark)) {
        const int64_t bands = make_levels(call, &work, &walk);
        work.memory = visum_scratch(call, work.worker_entries * (int64_t)sizeof *work.memory *
                                              visum_workers(call, bands));
        visum_parallel(call, bands, visum_scan_band_for(call), &work);
    }
}
