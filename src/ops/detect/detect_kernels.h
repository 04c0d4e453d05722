/* The kernels of scanning, as C and CUDA both see them. */
#ifndef VISUM_OPS_DETECT_DETECT_KERNELS_H
#define VISUM_OPS_DETECT_DETECT_KERNELS_H

#include "ops/detect/tiles.h"

/* A tile is a warp of windows wide. */
enum {
    SCAN_THREADS = 256,
    SCAN_WARPS = SCAN_THREADS / 32,
    SCAN_ROWS = 32,
    SCAN_WINDOWS = 32 * SCAN_ROWS
};

/* A window that passed. If it is the first of its tile's row not to fail the first stage, only the
 * tiles to its left can tell whether OpenCV would have tried it. */
typedef struct __attribute__((aligned(16))) scan_hit {
    int32_t level, column, row;
    float score;
} scan_hit;

/* Shared memory holds this, the tile's pixels, and then its integrals if they fit. */
typedef struct scan_shared {
    float norms[SCAN_WINDOWS];
    uint32_t row_taps[2 * SCAN_ROWS + 128][2];
    uint32_t listed, unused[3];
} scan_shared;

/* Once the integrals are made, this takes the pixels' place. */
typedef struct scan_lists {
    uint16_t windows[2][SCAN_WINDOWS]; /* that are left before a stage, and after it */
    uint32_t totals[SCAN_WINDOWS];     /* of their votes */
} scan_lists;

/* An odd number of words, so that the rows lie in different banks. */
VISUM_INLINE int32_t pixel_pitch(const tile_layout *layout)
{
    return layout->width | 4;
}

/* Where the integrals start. */
VISUM_INLINE int32_t shared_before_entries(const tile_layout *layout)
{
    return (int32_t)sizeof(scan_shared) +
           visum_max32(pixel_pitch(layout) * layout->height, (int32_t)sizeof(scan_lists));
}

typedef struct scan_args {
    visum_view gray;
    placed_cascade cascade;
    group_task groups;
    uint32_t
        *failures; /* for each tile, a word for each row: the windows that fail the first stage */
    scan_hit *hits;
    uint32_t *hit_counts;
    uint32_t hit_capacity, tiles; /* of an image */
    uint32_t *entries;            /* for each block, if they do not fit in shared memory */
    int32_t block_entries, level_count;
    scan_level levels[LEVELS_AT_ONCE];
} scan_args;

#endif
