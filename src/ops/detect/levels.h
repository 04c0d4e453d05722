/* The scales that OpenCV tries, and the windows of each. */
#ifndef VISUM_OPS_DETECT_LEVELS_H
#define VISUM_OPS_DETECT_LEVELS_H

#include <visum/detect.h>

#include "ops/detect/tiles.h"

typedef struct level_walk {
    visum_size image, window;
    double factor, scale_factor;
    int32_t index, left; /* how many are past, and to come */
    int32_t stripes;
} level_walk;

level_walk visum_start_levels(visum_size image, visum_size window,
                              const visum_detect_options *options);

/* Returns false after the last. Every level has a window. */
bool visum_next_level(level_walk *walk, scan_level *level);

static inline int64_t count_level_tiles(const scan_level *level, const tile_layout *layout)
{
    return visum_div_up(level->columns, layout->columns) * visum_div_up(level->rows, layout->rows);
}

#endif
