/* The arguments of the kernels in move.cu. */
#ifndef VISUM_CORE_MOVE_KERNELS_H
#define VISUM_CORE_MOVE_KERNELS_H

#include "core/portable.h"

enum { MOVE_THREADS = 256, MOVE_ITEMS_PER_THREAD = 4, FILL_MAX_PIXEL_BYTES = 1024 };

/* Rows of bytes, taken in the aligned 16-byte chunks that the destination touches. */
typedef struct chunked_rows {
    visum_view view; /* its width is in bytes */
    int64_t chunks_per_row, chunks;
} chunked_rows;

typedef struct move_rows_args {
    visum_view src;
    chunked_rows dst;
} move_rows_args;

typedef struct fill_rows_args {
    chunked_rows dst;
    uint32_t pixel_bytes;
    uint32_t pattern[FILL_MAX_PIXEL_BYTES / 4 + 5]; /* the pixel, over and over */
} fill_rows_args;

/* Along channels, width, height and batch. */
typedef struct strided_elements {
    uint8_t *data;
    int64_t strides[4];
} strided_elements;

typedef struct move_elements_args {
    strided_elements src, dst;
    int64_t sizes[4], count;
    int32_t element_size;
} move_elements_args;

typedef struct fill_elements_args {
    move_elements_args move; /* with no source */
    uint64_t pixel[FILL_MAX_PIXEL_BYTES / 8];
} fill_elements_args;

enum { TABLE_PIECE_WORDS = 1000 };

typedef struct write_table_args {
    uint32_t *to;
    int32_t count;
    uint32_t words[TABLE_PIECE_WORDS];
} write_table_args;

#endif
