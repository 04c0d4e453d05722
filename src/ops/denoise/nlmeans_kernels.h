/* The shapes and the arguments of the non-local means kernels. In both kinds a thread has a column
 * of pixels, as long as its registers allow. */
#ifndef VISUM_OPS_NLMEANS_KERNELS_H
#define VISUM_OPS_NLMEANS_KERNELS_H

#include "ops/denoise/nlmeans.h"

enum { NLMEANS_THREADS = 128 };

/* nlmeans_general.cu. A block is one row of threads; those at its ends only measure. */
enum { NLMEANS_GENERAL_ROWS = 8 };

typedef struct nlmeans_general_args {
    nlmeans_pass pass;
    /* The source with its border, filled up to whole tiles. Each of its rows is a line of each
     * channel in turn. */
    visum_view extended;
    int64_t line_bytes;
    int32_t tiles_across, tiles_down;
} nlmeans_general_args;

/* nlmeans_bytes.cu. A block is 32 columns wide, and its warps lie one above another. */
enum { NLMEANS_GROUP = 3, NLMEANS_LOADED_ROWS = 4 };

typedef struct nlmeans_bytes_args {
    nlmeans_pass pass;
    int32_t tiles_across, tiles_down;
    int32_t search_side;
    int32_t cell_columns, cell_rows, cell_pitch;
    int32_t table_offset; /* in shared memory, after the cells */
} nlmeans_bytes_args;

/* The words that a row of a patch takes. Three channels are spread to four bytes. */
#define NLMEANS_ROW_WORDS(patch, channels)                                                         \
    ((channels) > 2 ? (patch) : ((patch) * (channels) + 3) / 4)

/* The words of a cell, the unit of shared memory: a whole pixel, or else a whole row of a patch. */
#define NLMEANS_CELL_WORDS(patch, channels)                                                        \
    ((channels) > 2                            ? 1                                                 \
     : NLMEANS_ROW_WORDS(patch, channels) == 3 ? 4                                                 \
                                               : NLMEANS_ROW_WORDS(patch, channels))

#define NLMEANS_BYTES_ROWS(channels) ((channels) > 2 ? 12 : 16)

#endif
