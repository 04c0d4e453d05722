/* Decimation by 2, as C and CUDA both see it. */
#ifndef VISUM_OPS_LAYOUT_DECIMATE_H
#define VISUM_OPS_LAYOUT_DECIMATE_H

#include "core/portable.h"

/* A thread writes a tile of so many bytes by so many rows. */
enum { DECIMATE_THREADS = 256, DECIMATE_BYTES = 8, DECIMATE_ROWS = 2 };

typedef struct decimate_args {
    visum_view src, dst; /* the source has only the rows that are kept */
    int64_t src_row_bytes;
    tile_grid tiles;
    uint32_t tile_count;
    int32_t pixel_bytes; /* 1, 2 or 4 */
    uint32_t selector;   /* for visum_permute(): the bytes that are kept of two words */
} decimate_args;

#endif
