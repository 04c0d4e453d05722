/* A block takes a tile of windows through the whole cascade, and lists those that are left after
 * each stage. The integrals are in shared memory, unless the window is too LARGE. */
#include "ops/detect/trees_device.h"

/* A tile of a level, and how many windows it has there. */
typedef struct scan_tile {
    int64_t image;
    int32_t level;
    visum_point first;
    visum_size windows;
} scan_tile;

VISUM_INLINE scan_lists *lists(void)
{
    return (scan_lists *)tile_pixels();
}

VISUM_INLINE void find_norms(uint32_t *entries, const tile_view *view, const tile_layout *layout,
                             visum_size size, int32_t rows, int32_t height)
{
    const int32_t right = size.width - 1, bottom = size.height - 1;
    const uint32_t upper = (uint32_t)(entry_at(layout, 1, 1) | entry_at(layout, right, 1) << 16),
                   lower = (uint32_t)entry_at(layout, 1, bottom) |
                           (uint32_t)entry_at(layout, right, bottom) << 16;
    float *norms = scan_state()->norms;
    /* The squares' integral is needed only here, and so comes first in the same place. */
    VISUM_NO_UNROLL
    for (int turn = 0; turn < 2; turn++) {
        integrate(entries, layout, height, !turn);
        VISUM_NO_UNROLL
        for (int32_t i = visum_thread(); i < 32 * rows; i += SCAN_THREADS) {
            const int32_t sum = sum_rect(view, window_at(view, (uint32_t)i).origin, upper, lower);
            norms[i] = turn ? window_norm((right - 1) * (bottom - 1), sum,
                                          (int32_t)visum_float_bits(norms[i]))
                            : visum_float_from_bits((uint32_t)sum);
        }
        visum_barrier();
    }
}

/* For a whole warp. All that were ever listed in the tile are counted, and `before` of them
 * earlier. */
VISUM_INLINE void list_windows(uint16_t *list, uint32_t before, uint32_t lanes, uint32_t index)
{
    if (!lanes)
        return;
    const uint32_t first = visum_shuffle(
        visum_lane() ? 0
                     : visum_atomic_add32(&scan_state()->listed, (uint32_t)visum_count_bits(lanes)),
        0);
    if (lanes >> visum_lane() & 1)
        list[first - before + (uint32_t)visum_count_bits(lanes & ((1U << visum_lane()) - 1))] =
            (uint16_t)index;
}

/* Every window meets the first stage, which also tells which of them OpenCV would skip. */
VISUM_INLINE void run_first_stage(const tile_view *view, const placed_stage *stage,
                                  const scan_tile *tile, uint32_t *failures)
{
    VISUM_NO_UNROLL
    for (int32_t first = WIDE * visum_warp(); first < tile->windows.height;
         first += WIDE * SCAN_WARPS) {
        window at[WIDE];
        uint32_t totals[WIDE] = {0}, tried[WIDE], any = 0;
        VISUM_UNROLL
        for (int i = 0; i < WIDE; i++) {
            at[i] =
                window_at(view, (uint32_t)(32 * visum_min32(first + i, tile->windows.height - 1) +
                                           visum_lane()));
            any |= tried[i] = visum_ballot(at[i].norm > 0 && visum_lane() < tile->windows.width &&
                                           first + i < tile->windows.height);
        }
        VISUM_NO_UNROLL
        for (int32_t tree = 0; any && tree < stage->trees; tree++)
            run_tree(totals, view, tree, at, WIDE, false);
        VISUM_NO_UNROLL
        for (int i = 0; i < WIDE; i++) {
            const uint32_t index = (uint32_t)(32 * (first + i) + visum_lane()),
                           own = i ? tried[WIDE - 1] : tried[0];
            const uint32_t passes =
                               judge_windows(view, stage, index, i ? totals[WIDE - 1] : totals[0],
                                             own >> visum_lane() & 1),
                           fails = own & ~passes;
            /* A run from the tile's edge may have started further left. */
            list_windows(
                lists()->windows[0], 0,
                passes & ~(seen_failures(tile->first.x ? fails & (fails + 1) : fails) << 1), index);
            if (!visum_lane())
                failures[first + i] = fails;
        }
    }
}

/* The warps share out the trees of all the runs of windows evenly. */
VISUM_INLINE void vote_on_many(const tile_view *view, const placed_stage *stage,
                               const uint16_t *list, int32_t count)
{
    const int32_t work = (count + 32 * WIDE - 1) / (32 * WIDE) * stage->trees,
                  start = work * visum_warp() / SCAN_WARPS;
    int32_t left = work * (visum_warp() + 1) / SCAN_WARPS - start, first = start / stage->trees,
            tree = start - first * stage->trees;
    VISUM_NO_UNROLL
    for (first = first * 32 * WIDE + visum_lane(); left > 0; first += 32 * WIDE, tree = 0) {
        const int32_t end = visum_min32(tree + left, stage->trees);
        window at[WIDE];
        uint32_t totals[WIDE] = {0};
        VISUM_UNROLL
        for (int i = 0; i < WIDE; i++)
            at[i] = window_at(view, list[visum_min32(first + 32 * i, count - 1)]);
        left -= end - tree;
        VISUM_NO_UNROLL
        for (; tree < end; tree++)
            run_tree(totals, view, stage->first_tree + tree, at, WIDE, false);
        VISUM_UNROLL
        for (int i = 0; i < WIDE; i++)
            if (first + 32 * i < count)
                visum_atomic_add32(&lists()->totals[first + 32 * i], totals[i]);
    }
}

/* For up to 32 windows, the lanes share out the trees too. */
VISUM_INLINE void vote_on_few(const tile_view *view, const placed_stage *stage,
                              const uint16_t *list, int32_t count)
{
    int32_t bits = 0;
    while (1 << bits < count)
        bits++;
    const int32_t own = visum_lane() & ((1 << bits) - 1);
    const window at = window_at(view, list[visum_min32(own, count - 1)]);
    uint32_t total = 0;
    if (32 * visum_warp() >> bits >= stage->trees)
        return;
    VISUM_NO_UNROLL
    for (int32_t tree = visum_thread() >> bits; tree < stage->trees; tree += SCAN_THREADS >> bits)
        run_tree(&total, view, stage->first_tree + tree, &at, 1, false);
    VISUM_NO_UNROLL
    for (int32_t lanes = 16; lanes >> bits; lanes /= 2)
        total += visum_shuffle_xor(total, lanes);
    if (visum_lane() < count)
        visum_atomic_add32(&lists()->totals[own], total);
}

VISUM_INLINE void keep_passing(const tile_view *view, const placed_stage *stage,
                               const uint16_t *list, uint16_t *next, int32_t count, uint32_t listed)
{
    VISUM_NO_UNROLL
    for (int32_t i = visum_thread(); i - visum_lane() < count; i += SCAN_THREADS) {
        const uint32_t index = i < count ? list[i] : 0, total = lists()->totals[i];
        lists()->totals[i] = 0;
        list_windows(next, listed, judge_windows(view, stage, index, total, i < count), index);
    }
}

VISUM_INLINE void report_windows(const scan_args *args, const tile_view *view,
                                 const scan_tile *tile, const uint16_t *list, int32_t count)
{
    const placed_stage last = args->cascade.stages[args->cascade.stage_count - 1];
    uint32_t *counter = args->hit_counts + tile->image;
    VISUM_NO_UNROLL
    for (int32_t i = visum_warp(); i < count; i += SCAN_WARPS) {
        const scan_hit hit = {tile->level, tile->first.x + list[i] % 32,
                              tile->first.y + list[i] / 32,
                              (float)sum_exactly(view, &last, window_at(view, list[i]))};
        /* The count stops soon after the list is full, and so never wraps around. */
        const uint32_t slot = visum_lane() || visum_load_fresh32(counter) > args->hit_capacity
                                  ? UINT32_MAX
                                  : visum_atomic_add32(counter, 1);
        if (slot < args->hit_capacity)
            args->hits[tile->image * args->hit_capacity + slot] = hit;
    }
}

VISUM_INLINE void run_stages(const scan_args *args, const tile_view *view, const scan_tile *tile,
                             uint32_t *failures)
{
    placed_stage stage = args->cascade.stages[0];
    VISUM_UNROLL
    for (int i = 0; i < SCAN_WINDOWS; i += SCAN_THREADS)
        lists()->totals[i + visum_thread()] = 0;
    run_first_stage(view, &stage, tile, failures);
    VISUM_NO_UNROLL
    for (uint32_t s = 1, earlier = 0;; s++) {
        const uint16_t *list = lists()->windows[(s - 1) % 2];
        stage = args->cascade.stages[visum_min32((int32_t)s, args->cascade.stage_count - 1)];
        visum_barrier();
        const uint32_t listed = scan_state()->listed;
        const int32_t count = (int32_t)(listed - earlier);
        if (!count || (int32_t)s == args->cascade.stage_count) {
            report_windows(args, view, tile, list, count);
            return;
        }
        if (count > 32)
            vote_on_many(view, &stage, list, count);
        else
            vote_on_few(view, &stage, list, count);
        visum_barrier();
        keep_passing(view, &stage, list, lists()->windows[s % 2], count, listed);
        earlier = listed;
    }
}

VISUM_INLINE int32_t find_level(const scan_args *args, uint32_t tile)
{
    int32_t level = 0;
    VISUM_UNROLL
    for (int32_t step = 64; step; step /= 2)
        level += level + step < args->level_count && args->levels[level + step].first_tile <= tile
                     ? step
                     : 0;
    return level;
}

VISUM_INLINE void scan(const scan_args *args, uint32_t number)
{
    const uint32_t in_image = number % args->tiles;
    const int32_t index = find_level(args, in_image);
    const scan_level level = args->levels[index];
    const tile_layout layout = args->cascade.layouts[level.step - 1];
    const visum_size size = args->cascade.window;
    const uint32_t across = (uint32_t)(level.columns + 31) / 32,
                   in_level = in_image - level.first_tile;
    const visum_point first = {(int32_t)(in_level % across) * 32,
                               (int32_t)(in_level / across) * layout.rows},
                      corner = {first.x * level.step, first.y * level.step};
    const scan_tile tile = {
        number / args->tiles,
        index,
        first,
        {visum_min32(level.columns - first.x, 32), visum_min32(level.rows - first.y, layout.rows)}};
    const visum_size pixels = {layout.width, (tile.windows.height - 1) * level.step + size.height};
    uint8_t *base = LARGE
                        ? (uint8_t *)(args->entries + (int64_t)visum_block() * args->block_entries)
                        : visum_shared();
    const tile_view view = {base,
                            LARGE ? 0 : (uint32_t)shared_before_entries(&layout),
                            (uint32_t)(4 * level.step * layout.pitch),
                            args->cascade.nodes[level.step - 1],
                            args->cascade.roots,
                            args->cascade.leaves};
    uint32_t *entries = (uint32_t *)(base + view.first);
    if (!visum_thread())
        scan_state()->listed = 0;
    shrink_tile(&args->gray, tile.image, &level, corner, pixels, pixel_pitch(&layout));
    if (LBP)
        integrate(entries, &layout, pixels.height, false);
    else
        find_norms(entries, &view, &layout, size, tile.windows.height, pixels.height);
    if (!LBP && layout.tilted)
        integrate_tilted(entries, &layout, pixels.height);
    run_stages(args, &view, &tile, args->failures + (int64_t)number * SCAN_ROWS);
}

VISUM_KERNEL(KERNEL, scan_args, SCAN_THREADS, LARGE ? 3 : 5)
{
    if (!LARGE)
        scan(&args, (uint32_t)visum_block());
    for (int64_t number = visum_block(); LARGE && number < args.tiles * args.gray.batch;
         number += visum_blocks()) {
        scan(&args, (uint32_t)number);
        visum_barrier();
    }
}
