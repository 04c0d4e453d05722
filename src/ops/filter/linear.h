/* The arithmetic of linear filters, and their kernels' arguments. Shared by C and CUDA. */
#ifndef VISUM_OPS_FILTER_LINEAR_H
#define VISUM_OPS_FILTER_LINEAR_H

#include "ops/filter/window.h"

/* From a window's sum to the result. */
typedef struct linear_finish {
    float scale, delta; /* of a sum in floats */
    int64_t divisor;    /* if it is not 0, the sum is in integers, and is rounded with a half up */
    double reciprocal;
} linear_finish;

/* Integer sums take s16 as u16, with this bit flipped before and after. */
VISUM_INLINE uint32_t sign_bit_of(visum_type type)
{
    return type == VISUM_S16 ? 0x8000 : 0;
}

/* What a sum gets before it is multiplied by the reciprocal and truncated. The extra half keeps the
 * product's error from crossing a whole number. */
VISUM_INLINE double rounding_term(int64_t divisor)
{
    return (double)(divisor >> 1) + 0.5;
}

/* The general kernels. A thread takes one element in each of some rows. */

enum { LINEAR_THREADS = 256, LINEAR_ROWS = 8, INLINE_TAPS = 256 };

typedef struct linear_args {
    window_frame frame;
    tile_grid grid;
    int32_t columns; /* elements of a block */
    linear_finish finish;
    /* For a separable filter, those of y and then those of x; otherwise column after column. */
    const float *table; /* or NULL, if they are few enough to be here: */
    float taps[INLINE_TAPS];
} linear_args;

/* The kernels for u8 with small whole taps, which multiply packed bytes. */

/* With a square window of up to 15 and signed taps, all in registers. */
enum {
    SMALL_THREADS = 128,
    SMALL_RESIDENT = 6,
    SMALL_ROWS = 16,
    SMALL_MAX_TAPS = 15,
    SMALL_SPAN = 28
};

/* Of the source, for a thread of a separable filter. */
#define SEPARABLE_ROWS(taps, step) ((taps) > 7 || (step) == 2 ? SMALL_ROWS : SMALL_ROWS / 2)

/* Of a thread's results in a row. */
#define SMALL_WORDS(taps, step, channels)                                                          \
    ((step) == 2 && (channels) == 3 ? 3 : (taps) > 7 || (step) == 2 ? 1 : 2)

typedef struct small_filter_args {
    window_frame frame;
    tile_plan plan;
    uint32_t resident_blocks;    /* on the whole GPU */
    uint32_t across[SMALL_SPAN]; /* the taps over a word that starts i - 3 bytes into the window */
    uint32_t down[SMALL_MAX_TAPS / 2 + 1]; /* taps 2i and 2i + 1, and then 2i - 1 and 2i */
    uint32_t row_start, start; /* of a row's sum, which then fits s16, and of the whole sum */
    uint32_t multiplier;
    uint32_t picker; /* of the results' bytes from two sums */
} small_filter_args;

/* Any 3x3 kernel, in floats, on the same tiles. */
typedef struct small_kernel_args {
    window_frame frame;
    tile_plan plan;
    float taps[9]; /* column after column */
    float scale, delta;
} small_kernel_args;

/* With larger windows and unsigned taps, in two passes through shared memory. */
enum { LARGE_THREADS = 256, LARGE_BYTES = 128, LARGE_ROWS = 64, LARGE_MAX_WORDS = 96 };

typedef struct large_filter_args {
    window_frame frame;
    tile_plan plan;
    int32_t sums_offset;              /* in shared memory */
    int32_t words, pairs;             /* of the two tables that count */
    uint32_t half, multiplier, shift; /* the result is (sum + half) * multiplier >> 32 >> shift */
    uint32_t across[LARGE_MAX_WORDS]
                   [4];             /* the taps over each word, for each byte of a result's word */
    uint32_t down[LARGE_MAX_WORDS]; /* as above */
} large_filter_args;

#endif
