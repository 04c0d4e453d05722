/* A cascade as it runs on tiles of a level. A tile has its own integral images, and so every corner
 * of a feature lies a constant number of entries from a window's origin. Shared by C and CUDA. */
#ifndef VISUM_OPS_DETECT_TILES_H
#define VISUM_OPS_DETECT_TILES_H

#include "ops/detect/group.h"

/* The image at one scale. */
typedef struct scan_level {
    int32_t index;
    float scale;
    int32_t step;          /* between windows: 1 or 2 */
    int32_t width, height; /* in pixels */
    int32_t columns, rows; /* of windows */
    uint32_t first_tile;   /* among the levels that are scanned together */
} scan_level;

enum { LEVELS_AT_ONCE = 96 };

/* With a step of 2, a row of an integral image has its even entries and then its odd ones, so that
 * neighbouring windows read neighbouring entries. The tilted integral follows the upright one. */
typedef struct tile_layout {
    int32_t step;
    int32_t columns, rows; /* of windows */
    int32_t width, height; /* in pixels, which is one less than the entries */
    int32_t pitch, odd, tilted;
} tile_layout;

VISUM_INLINE int32_t entry_at(const tile_layout *layout, int32_t x, int32_t y)
{
    return y * layout->pitch + (layout->step == 2 ? (x & 1) * layout->odd + (x >> 1) : x);
}

typedef struct __attribute__((aligned(16))) placed_node {
    /* The corners of two rectangles, whose sum is the first less the next two plus the last. For
     * LBP, the columns of the grid and then its rows. */
    uint16_t places[8];
    int32_t votes[2]; /* the leaves, in the stage's units */
    uint16_t steps[2];
    float threshold;
    union {
        struct {
            float weights[4];
            uint16_t third[4];
        } haar;
        uint32_t subset[8];
    } of;
} placed_node;

/* OpenCV adds the leaves up in a double. Whole votes are quicker, and may be added in any order.
 * Their sum settles every window but the rare one that is close to the threshold. */
typedef struct placed_stage {
    int32_t first_tree, trees;
    int32_t fails_below, passes_from;
    float threshold;
} placed_stage;

typedef struct placed_cascade {
    visum_size window;
    int32_t stage_count;
    int32_t is_lbp, has_trees;
    tile_layout layouts[2]; /* for each step */
    const placed_node *nodes[2];
    const placed_stage *stages;
    const int32_t *roots;
    const float *leaves; /* two for each node */
} placed_cascade;

/* For Haar features, of the window less its outermost pixels; 0 if that is too flat to try. */
VISUM_INLINE float window_norm(int32_t area, int32_t sum, int32_t squares)
{
    const double variance = (double)area * squares - (double)sum * sum;
    const float norm = (float)(1 / visum_sqrtd(variance > 1 ? variance : 1));
    return (double)area * norm < 0.1 ? norm : 0;
}

/* OpenCV does not try the window after one that it tried and that failed the first stage. Given a
 * bit for each window that would fail, these are the failures that it sees: of each run, the first
 * and every other one. */
VISUM_INLINE uint32_t seen_failures(uint32_t failures)
{
    const uint32_t even = 0x55555555, starts = failures & ~(failures << 1);
    const uint32_t in_odd_runs = failures & (failures + (starts & even));
    return (failures & ~in_odd_runs & even) | (in_odd_runs & ~even);
}

VISUM_INLINE group_member member_of_window(const scan_level *level, visum_size window,
                                           int32_t column, int32_t row, float score)
{
    const float scale = level->scale;
    const group_member member = {{(int32_t)visum_rintf((float)(column * level->step) * scale),
                                  (int32_t)visum_rintf((float)(row * level->step) * scale),
                                  (int32_t)visum_rintf((float)window.width * scale),
                                  (int32_t)visum_rintf((float)window.height * scale)},
                                 (uint64_t)level->index << 40 | (uint64_t)row << 20 |
                                     (uint64_t)column,
                                 score,
                                 1};
    return member;
}

#endif
