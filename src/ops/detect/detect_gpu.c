/* One launch scans all the levels, and a second lists the windows that passed. */
#include "ops/detect/detect.h"
#include "ops/detect/detect_kernels.h"
#include "ops/detect/sort_host.h"

extern const visum_module visum_module_scan_haar0, visum_module_scan_haar1, visum_module_scan_lbp0,
    visum_module_scan_large0, visum_module_scan_large1, visum_module_scan_hits;

/* Tiles that take more shared memory leave room for too few blocks. */
enum { WANTED_SHARED_BYTES = 56 << 10, LEAST_ROWS = 8, MOST_TILES = 1 << 18 };

static int64_t shared_bytes(const tile_layout *layout, bool with_entries)
{
    return shared_before_entries(layout) + (with_entries ? 4 * tile_entries(layout) : 0);
}

static tile_layout choose_layout(const visum_cascade *cascade, int32_t step, int64_t shared_limit)
{
    for (int32_t rows = SCAN_ROWS;; rows -= 8) {
        /* With an odd pitch, a thread for each row meets no conflict of banks. */
        const tile_layout layout = visum_tile_layout(cascade, step, (visum_size){32, rows}, 4, 1);
        if (rows == LEAST_ROWS ||
            shared_bytes(&layout, true) <= visum_min(WANTED_SHARED_BYTES, shared_limit))
            return layout;
    }
}

static void take_levels(scan_args *args, level_walk *walk, const tile_layout layouts[2])
{
    args->tiles = 0;
    for (args->level_count = 0; args->level_count < LEVELS_AT_ONCE && args->tiles < MOST_TILES &&
                                visum_next_level(walk, &args->levels[args->level_count]);
         args->level_count++) {
        scan_level *level = &args->levels[args->level_count];
        level->first_tile = args->tiles;
        args->tiles += (uint32_t)count_level_tiles(level, &layouts[level->step - 1]);
    }
}

static void scan_levels(visum_call *call, scan_args *args, const tile_layout layouts[2])
{
    static const visum_module *const modules[] = {
        &visum_module_scan_haar0, &visum_module_scan_haar1, &visum_module_scan_lbp0,
        &visum_module_scan_large0, &visum_module_scan_large1};
    const placed_cascade *cascade = &args->cascade;
    const int64_t batch = args->gray.batch, rows = (int64_t)args->tiles * SCAN_ROWS;
    const bool fits = visum_max(shared_bytes(layouts, true), shared_bytes(layouts + 1, true)) <=
                          call->gpu->shared_limit &&
                      !(cascade->is_lbp && cascade->has_trees);
    const visum_grid grid = {
        fits ? args->tiles * batch
             : visum_min(args->tiles * batch, (int64_t)4 * call->gpu->multiprocessors),
        SCAN_THREADS, visum_max(shared_bytes(layouts, fits), shared_bytes(layouts + 1, fits))};
    /* Each row of a tile may have one hit that will not count. */
    args->hit_capacity = (uint32_t)visum_min(args->groups.lists.capacity + rows + 1, 32 * rows);
    args->block_entries = visum_max32(tile_entries(layouts), tile_entries(layouts + 1));
    args->entries = fits ? NULL : visum_scratch(call, grid.blocks * args->block_entries * 4);
    args->failures = visum_scratch(call, rows * batch * 4);
    args->hits = visum_scratch(call, args->hit_capacity * batch * (int64_t)sizeof *args->hits);
    args->hit_counts = visum_scratch(call, batch * 4);
    visum_clear(call, args->hit_counts, batch * 4);
    const visum_module *module = modules[!fits             ? 3 + cascade->is_lbp
                                         : cascade->is_lbp ? 2
                                                           : cascade->has_trees];
    visum_launch(call, module, module->name, grid, args);
    visum_launch(call, &visum_module_scan_hits, "scan_hits",
                 grid_for_lists(args->hit_capacity, batch), args);
}

void visum_scan_gpu(visum_call *call, const scan_task *task)
{
    const tile_layout layouts[] = {choose_layout(task->cascade, 1, call->gpu->shared_limit),
                                   choose_layout(task->cascade, 2, call->gpu->shared_limit)};
    scan_args args = {visum_view_of(&task->gray),
                      visum_cascade_on_gpu(call, task->cascade, layouts), task->groups};
    const size_t mark = visum_scratch_mark(call);
    for (level_walk walk = task->levels; walk.left; visum_scratch_rewind(call, mark)) {
        take_levels(&args, &walk, layouts);
        if (args.tiles)
            scan_levels(call, &args, layouts);
    }
}
