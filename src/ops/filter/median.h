/* The median's kernels, as C and CUDA both see them. */
#ifndef VISUM_OPS_FILTER_MEDIAN_H
#define VISUM_OPS_FILTER_MEDIAN_H

#include "ops/filter/keys.h"

/* In tiles: by a network, or for wide keys by finding the median's bits one by one. */
enum { MEDIAN_THREADS = 128, MEDIAN_BYTES = 128, NETWORK_ROWS = 16, BITWISE_ROWS = 2 };

typedef struct median_args {
    window_frame frame;
    tile_plan plan;
} median_args;

/* For u8 in larger windows: each thread moves a histogram down a column. */
enum { COUNTING_THREADS = 64, COUNTING_BATCH = 4 };

typedef struct median_counting_args {
    window_frame frame;
    tile_grid grid; /* each channel's tiles follow the others' across */
    int32_t rows;
} median_counting_args;

#endif
