/* The kernels of a resize, as C and CUDA both see them. */
#ifndef VISUM_OPS_GEOMETRY_RESIZE_H
#define VISUM_OPS_GEOMETRY_RESIZE_H

#include "ops/filter/window.h"
#include "ops/geometry/resize_axis.h"

/* Rows are resampled first. A pixel of weight 0 does not count, even if it is NaN. */

/* A table of an axis: for each result its first pixel, and its weights `count` apart. */
typedef struct axis_table {
    resize_axis axis;
    int32_t offset, count; /* which of the axis's results it holds */
    int32_t *firsts;
    float *weights; /* or pairs of whole ones */
} axis_table;

/* How sums in floats become results. */
typedef struct float_rounding {
    float low, high; /* of a row's sum, if `clips` */
    int32_t clips;
    int32_t halves_up; /* rather than to even */
} float_rounding;

VISUM_INLINE float clip_row_sum(float sum, const float_rounding *rounding)
{
    return !rounding->clips       ? sum
           : sum < rounding->low  ? rounding->low
           : sum > rounding->high ? rounding->high
                                  : sum;
}

/* The sums of a pyramid are whole 64ths. */
#define HALF_UP_NUDGE (1.0F / 128)

enum { RESIZE_THREADS = 256, GENERAL_ROWS = 4 };

typedef struct resize_general_args {
    visum_view src, dst;
    int64_t channels;
    visum_type type, dst_type;
    axis_table x, y; /* with no firsts, an axis is left as it is */
    float_rounding rounding;
    tile_grid grid;
} resize_general_args;

/* Means of whole blocks of u8 need no weights. Such a mean is a tie only where the weights are
 * exact, and is otherwise too far from one for their error to show. */
enum { BLOCKS_MAX_FACTOR = 4 };

#define BLOCKS_THREADS(factor) ((factor) == 4 ? 128 : 256)
#define BLOCKS_ROWS(factor) ((factor) == 2 ? 2 : 1)               /* of a warp's results */
#define BLOCKS_WORDS(channels) ((channels) == 1 ? 2 : (channels)) /* of a thread's in a row */

typedef struct resize_blocks_args {
    window_frame frame;
    tile_plan plan;
} resize_blocks_args;

/* With few taps, a block makes its own weights, and each thread takes a column. */
enum {
    NARROW_THREADS = 128,
    NARROW_MAX_ROWS = 64,
    NARROW_MAX_TAPS = 4,
    NARROW_SHARED_BYTES = 32 * NARROW_MAX_ROWS + 16 * NARROW_THREADS
};

typedef struct resize_narrow_args {
    visum_view src, dst;
    resize_axis x, y;
    int32_t left, top; /* the axes' first results that `dst` holds */
    int32_t channels;
    visum_type type;
    int32_t halves_up;
    tile_grid grid;
} resize_narrow_args;

/* Otherwise, for u8 with up to four channels, a block makes its own weights, resamples the rows
 * that its tile needs into shared memory, and then sums down those. */
enum { MAX_BYTE_TAPS = 1600 };

typedef struct resize_tiling {
    tile_grid grid;
    int32_t column_bits, rows; /* of a tile */
    int32_t x_pairs, y_pairs;  /* room for each result's weights */
    int32_t slots;             /* room for the resampled rows */
} resize_tiling;

/* With a scale above the taps, most rows are not needed, and each result has slots of its own. */
VISUM_INLINE bool skips_rows(const resize_axis *y)
{
    return y->scale > y->taps;
}

VISUM_INLINE int32_t slot_pixel_bytes(int32_t channels)
{
    return channels == 1 ? 2 : channels == 2 ? 4 : 8;
}

typedef struct resize_bytes_args {
    visum_view src, dst;
    resize_axis x, y;
    int32_t left, top; /* the axes' first results that `dst` holds */
    resize_tiling tiling;
} resize_bytes_args;

#endif
