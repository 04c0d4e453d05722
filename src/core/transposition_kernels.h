/* Transposing, as C and CUDA both see it. */
#ifndef VISUM_CORE_TRANSPOSITION_KERNELS_H
#define VISUM_CORE_TRANSPOSITION_KERNELS_H

#include "core/portable.h"

enum {
    TRANSPOSITION_MAX_CELL_BYTES = 128,
    TRANSPOSITION_THREADS = 256,
    TRANSPOSITION_BYTE_TILE = 128,   /* the side of a tile, for cells of one byte */
    TRANSPOSITION_TILE_WIDTH = 64,   /* for larger cells */
    TRANSPOSITION_COLUMN_BYTES = 256 /* the most that a column of such a tile holds */
};

/* Matrices whose cells lie side by side in rows. There are two axes of them. */
typedef struct cell_matrices {
    uint8_t *data;
    int64_t row_stride, outer_strides[2];
} cell_matrices;

typedef struct transposition {
    cell_matrices src, dst;
    int64_t width, height; /* of the source */
    int64_t outer_sizes[2];
    int32_t cell_bytes;
    int32_t tile_width, tile_height;
    int64_t tiles_across, tiles_down;
    /* For the kernels. */
    bool src_is_aligned;      /* its rows start and end at multiples of 16 bytes */
    bool dst_is_aligned;      /* its rows start at such */
    uint32_t cell_reciprocal; /* in units of 2^-20 */
} transposition;

typedef struct transposition_tile {
    const uint8_t *src_row; /* the start of its first row */
    uint8_t *dst;
    int64_t x;
    int32_t width, height;
} transposition_tile;

VISUM_INLINE transposition_tile find_tile(const transposition *work, int64_t matrix, int64_t across,
                                          int64_t down)
{
    const int64_t second = work->outer_sizes[1] == 1 ? 0 : matrix / work->outer_sizes[0];
    const int64_t first = matrix - second * work->outer_sizes[0];
    const int64_t x = across * work->tile_width, y = down * work->tile_height;
    transposition_tile tile;
    tile.src_row =
        work->src.data + (first * work->src.outer_strides[0] + second * work->src.outer_strides[1] +
                          y * work->src.row_stride);
    tile.dst =
        work->dst.data + (first * work->dst.outer_strides[0] + second * work->dst.outer_strides[1] +
                          x * work->dst.row_stride + y * work->cell_bytes);
    tile.x = x;
    tile.width = (int32_t)visum_min(work->tile_width, work->width - x);
    tile.height = (int32_t)visum_min(work->tile_height, work->height - y);
    return tile;
}

#endif
