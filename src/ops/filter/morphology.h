/* Erosion, and dilation as erosion of reversed keys. Shared by C and CUDA. */
#ifndef VISUM_OPS_FILTER_MORPHOLOGY_H
#define VISUM_OPS_FILTER_MORPHOLOGY_H

#include "ops/filter/keys.h"

enum { EXTREMES_THREADS = 256, EXTREMES_BYTES = 128, EXTREMES_ROWS = 64, INLINE_POINTS = 256 };

typedef struct extremes_args {
    window_frame frame;
    tile_plan plan;
    uint32_t flip;
    int32_t rows_offset; /* of a rectangle's first pass, in shared memory */
    /* The element's pixels, as x + 65536 * y. A count of 0 stands for the whole window. */
    int32_t count;
    const uint32_t *table; /* or NULL, if they are few enough to be here: */
    uint32_t points[INLINE_POINTS];
} extremes_args;

/* For small squares on u8. A warp takes so many rows. */
enum { SQUARE_THREADS = 128, SQUARE_ROWS = 16, SQUARE_MAX_SIDE = 7 };

typedef struct square_args {
    window_frame frame;
    tile_plan plan;
} square_args;

#endif
