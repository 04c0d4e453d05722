/* Each lane is a window, and a vector goes through the stages until its last window fails. A stage
 * costs a vector about what it would cost one window by itself, so nothing is compacted. */
#include "ops/detect/integrals_simd.h"

/* A vector of windows, side by side. */
typedef struct windows {
    const uint32_t *origin;
    vf32 norms;
} windows;

VISUM_INLINE vs32 sum_rects(const uint32_t *origin, const uint16_t places[4])
{
    return (vs32)(vu32_load(origin + places[0]) - vu32_load(origin + places[1]) -
                  vu32_load(origin + places[2]) + vu32_load(origin + places[3]));
}

VISUM_INLINE vs32 haar_goes_left(const placed_node *node, windows at)
{
    const float *weights = node->of.haar.weights;
    vf32 value = weights[0] * vf32_from_s32(sum_rects(at.origin, node->places)) +
                 weights[1] * vf32_from_s32(sum_rects(at.origin, node->places + 4));
    if (visum_float_bits(weights[2]))
        value += weights[2] * vf32_from_s32(sum_rects(at.origin, node->of.haar.third));
    return value * at.norms < node->threshold;
}

VISUM_INLINE vs32 lbp_goes_left(const placed_node *node, windows at)
{
    static const int32_t bits[] = {128, 64, 32, 1, 0, 16, 2, 4, 8};
    vu32 spans[4][3];
    VISUM_UNROLL
    for (int i = 0; i < 12; i++) {
        const uint32_t *row = at.origin + node->places[4 + i / 3];
        spans[i / 3][i % 3] =
            vu32_load(row + node->places[i % 3 + 1]) - vu32_load(row + node->places[i % 3]);
    }
    const vs32 centre = (vs32)(spans[2][1] - spans[1][1]);
    vs32 code = vs32_splat(255);
    VISUM_UNROLL
    for (int i = 0; i < 9; i++)
        code -= (centre > (vs32)(spans[i / 3 + 1][i % 3] - spans[i / 3][i % 3])) & bits[i];
    /* A wide vector also loads what follows the subset, which the tables always have. */
    const int32_t *subset = (const int32_t *)node->of.subset;
    const vs32 first = vs32_load(subset),
               words = vs32_pick(first, LANES32 < 8 ? vs32_load(subset + 4) : first, code >> 5);
    return (words >> (code & 31) & 1) != 0;
}

/* What each window gets from a tree: its vote, or with `leaves`, the bits of its leaf. */
VISUM_INLINE vs32 run_tree(const placed_cascade *cascade, const placed_node *nodes, int32_t tree,
                           windows at, const float *leaves, bool is_lbp, bool has_trees)
{
    const int32_t first = has_trees ? cascade->roots[tree] : tree,
                  end = has_trees ? cascade->roots[tree + 1] : tree + 1;
    vs32 result = {0}, reached = vs32_splat(first);
    for (int32_t i = first; i < end; i++) {
        const placed_node *node = &nodes[i];
        const int32_t *values = leaves ? (const int32_t *)leaves + (int64_t)2 * i : node->votes;
        const vs32 left = is_lbp ? lbp_goes_left(node, at) : haar_goes_left(node, at),
                   is_here = reached == i;
        result = vs32_select(
            is_here, vs32_select(left, vs32_splat(values[0]), vs32_splat(values[1])), result);
        reached +=
            is_here & vs32_select(left, vs32_splat(node->steps[0]), vs32_splat(node->steps[1]));
    }
    return result;
}

/* OpenCV's sums. Returns the lanes that pass. */
static uint32_t sum_exactly(double sums[LANES32], const placed_cascade *cascade,
                            const placed_node *nodes, const placed_stage *stage, const windows *at)
{
    uint32_t passes = 0;
    memset(sums, 0, LANES32 * sizeof *sums);
    for (int32_t tree = stage->first_tree; tree < stage->first_tree + stage->trees; tree++) {
        const vf32 leaves =
            (vf32)run_tree(cascade, nodes, tree, *at, cascade->leaves, cascade->is_lbp, true);
        for (int lane = 0; lane < LANES32; lane++)
            sums[lane] += leaves[lane];
    }
    for (int lane = 0; lane < LANES32; lane++)
        passes |= sums[lane] < stage->threshold ? 0 : 1U << lane;
    return passes;
}

/* Returns those of the lanes `alive` that pass. */
VISUM_INLINE uint32_t run_stage(const placed_cascade *cascade, const placed_node *nodes,
                                const placed_stage *stage, windows at, uint32_t alive, bool is_lbp,
                                bool has_trees)
{
    vs32 total = {0};
    for (int32_t tree = stage->first_tree, end = tree + stage->trees; tree < end; tree++)
        total += run_tree(cascade, nodes, tree, at, NULL, is_lbp, has_trees);
    alive &= ~vs32_signs(total < stage->fails_below);
    if (!(alive & vs32_signs(total < stage->passes_from)))
        return alive;
    double sums[LANES32];
    return alive & sum_exactly(sums, cascade, nodes, stage, &(windows){at.origin, at.norms});
}

static vf32 find_norms(const uint32_t *entries, const uint32_t *squares, const uint16_t inner[4],
                       int32_t area)
{
    int32_t sums[LANES32], sums_of_squares[LANES32];
    float norms[LANES32];
    vs32_store(sums, sum_rects(entries, inner));
    vs32_store(sums_of_squares, sum_rects(squares, inner));
    VISUM_NO_UNROLL
    for (int lane = 0; lane < LANES32; lane++)
        norms[lane] = window_norm(area, sums[lane], sums_of_squares[lane]);
    return vf32_load(norms);
}

typedef struct tile {
    const scan_task *task;
    const scan_level *level;
    const tile_layout *layout;
    const placed_node *nodes;
    uint32_t *entries, *squares;
    int32_t column, row; /* of its first window */
    visum_size windows;
    uint32_t skips[CPU_TILE_ROWS]; /* whether each row's next window is not tried */
} tile;

static void report_windows(const tile *own, const windows *at, uint32_t alive, int32_t column,
                           int32_t row)
{
    const placed_cascade *cascade = &own->task->cascade->on_cpu;
    const group_task *groups = &own->task->groups;
    double sums[LANES32];
    sum_exactly(sums, cascade, own->nodes, &cascade->stages[cascade->stage_count - 1], at);
    for (; alive; alive &= alive - 1) {
        const int lane = __builtin_ctz(alive);
        /* The count stops soon after the list is full, and so never wraps around. */
        if (__atomic_load_n(groups->lists.counts, __ATOMIC_RELAXED) <=
            (uint32_t)groups->lists.capacity)
            add_member(groups, 0, __atomic_fetch_add(groups->lists.counts, 1, __ATOMIC_RELAXED),
                       member_of_window(own->level, cascade->window, own->column + column + lane,
                                        own->row + row, (float)sums[lane]));
    }
}

VISUM_INLINE void scan_tile(tile *own, bool is_lbp, bool has_trees)
{
    const placed_cascade *cascade = &own->task->cascade->on_cpu;
    const tile_layout *layout = own->layout;
    const int32_t right = cascade->window.width - 1, bottom = cascade->window.height - 1;
    const uint16_t inner[] = {
        (uint16_t)entry_at(layout, 1, 1), (uint16_t)entry_at(layout, right, 1),
        (uint16_t)entry_at(layout, 1, bottom), (uint16_t)entry_at(layout, right, bottom)};
    /* Down a column of vectors, what they read stays in the cache. */
    for (int32_t column = 0; column < own->windows.width; column += LANES32)
        for (int32_t row = 0; row < own->windows.height; row++) {
            const int32_t origin = row * layout->step * layout->pitch + column;
            const windows at = {own->entries + origin,
                                is_lbp ? vf32_splat(1)
                                       : find_norms(own->entries + origin, own->squares + origin,
                                                    inner, (right - 1) * (bottom - 1))};
            const uint32_t tried =
                vs32_signs((at.norms > 0) & (vs32_count() < own->windows.width - column)) &
                ~own->skips[row];
            uint32_t alive = tried ? run_stage(cascade, own->nodes, cascade->stages, at, tried,
                                               is_lbp, has_trees)
                                   : 0;
            const uint32_t skipped = seen_failures(tried & ~alive) << 1;
            own->skips[row] = skipped >> LANES32;
            alive &= ~skipped;
            for (int32_t s = 1; alive && s < cascade->stage_count; s++)
                alive = run_stage(cascade, own->nodes, cascade->stages + s, at, alive, is_lbp,
                                  has_trees);
            if (alive)
                report_windows(own, &(windows){at.origin, at.norms}, alive, column, row);
        }
}

void VISUM_SIMD(visum_scan_band)(const void *context, int64_t index, int worker)
{
    const scan_work *work = context;
    const placed_cascade *cascade = &work->task->cascade->on_cpu;
    int32_t i = work->count - 1;
    while (work->levels[i].first_tile > index)
        i--;
    const scan_level *level = &work->levels[i];
    const int32_t step = level->step;
    const tile_layout *layout = &cascade->layouts[step - 1];
    uint32_t *entries = work->memory + worker * work->worker_entries;
    tile own = {work->task, level,
                layout,     cascade->nodes[step - 1],
                entries,    cascade->is_lbp ? NULL : entries + work->worker_entries / 2,
                0,          (int32_t)(index - level->first_tile) * layout->rows};
    for (; own.column < level->columns; own.column += layout->columns) {
        own.windows = (visum_size){visum_min32(layout->columns, level->columns - own.column),
                                   visum_min32(layout->rows, level->rows - own.row)};
        integrate_tile(entries, own.squares,
                       visum_row(&work->images[i], 0, (int64_t)own.row * step) +
                           (int64_t)own.column * step,
                       level->width,
                       (visum_size){(own.windows.width - 1) * step + cascade->window.width,
                                    (own.windows.height - 1) * step + cascade->window.height},
                       layout);
        if (cascade->has_trees)
            scan_tile(&own, cascade->is_lbp, true);
        else if (cascade->is_lbp)
            scan_tile(&own, true, false);
        else
            scan_tile(&own, false, false);
    }
}
