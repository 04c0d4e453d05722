/* Separable filters on the CPU. For each row of results, the columns are summed straight from the
 * source into one row, which gets its border and is then summed along. */
#ifndef VISUM_OPS_FILTER_SEPARABLE_CPU_H
#define VISUM_OPS_FILTER_SEPARABLE_CPU_H

#include "ops/filter/separable.h"

/* The lanes that the sums take. */
typedef enum separable_path {
    PATH_FLOATS,
    PATH_DOUBLES, /* for integers, which they hold exactly */
    PATH_SHORTS,  /* u8, and all sums fit 16 bits */
    PATH_PAIRS,   /* u8, and those of the columns do */
    PATH_WORDS,   /* 16 bits, and all sums fit 32 */
    PATH_RUNNING  /* a box of integers: sums of 32 bits that move down with the window */
} separable_path;

/* The source's rows must have this many elements, or memory after them that may be read. */
enum { SEPARABLE_BLOCK = 64 };

typedef struct separable_work {
    const separable_filter *filter;
    const byte_taps *bytes;
    separable_path path;
    visum_view src;
    int32_t twos_x, twos_y;        /* the factors of two that PATH_WORDS drops from the taps */
    const uint8_t *outside_row;    /* of a constant border */
    const int64_t *border_columns; /* for each pixel that a row gains; -1 for a constant */
    int64_t band_rows, bands;      /* of each image */
    uint8_t *memory;
    int64_t buffer_bytes; /* a worker has SEPARABLE_BUFFERS of these */
} separable_work;

enum { SEPARABLE_BUFFERS = 3 };

VISUM_SIMD_DECLARE_JOB(visum_separable_band)

#endif
