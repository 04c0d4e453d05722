#include "ops/detect/detect_kernels.h"
#include "ops/detect/lists_device.h"

/* A window is tried if the run of failures before it is even. */
VISUM_INLINE bool was_tried(const scan_args *args, const scan_level *level, int64_t image,
                            scan_hit hit)
{
    const int32_t rows = args->cascade.layouts[level->step - 1].rows,
                  across = (level->columns + 31) / 32;
    const uint32_t *words =
        args->failures + hit.row % rows +
        (image * args->tiles + level->first_tile + (int64_t)(hit.row / rows) * across) * SCAN_ROWS;
    int32_t column = hit.column;
    while (column && words[(int64_t)((column - 1) / 32) * SCAN_ROWS] >> (column - 1) % 32 & 1)
        column--;
    return (hit.column - column) % 2 == 0;
}

VISUM_KERNEL(scan_hits, scan_args, LIST_THREADS, 4)
{
    const list_place at = list_item(args.hit_capacity);
    if (at.index >= args.hit_capacity || at.index >= args.hit_counts[at.image])
        return;
    const scan_hit hit = args.hits[at.image * args.hit_capacity + at.index];
    const scan_level level = args.levels[hit.level];
    if (was_tried(&args, &level, at.image, hit))
        add_member(&args.groups, at.image,
                   visum_atomic_add32(args.groups.lists.counts + at.image, 1),
                   member_of_window(&level, args.cascade.window, hit.column, hit.row, hit.score));
}
