#include "core/transposition.h"
#include "simd/blocks.h"

/* Part of a matrix, and where its transpose goes. */
typedef struct region {
    const uint8_t *src;
    uint8_t *dst;
    int64_t src_stride, dst_stride, width, height;
} region;

/* Cells of 3 or 6 bytes are spread out to a power of two. */
VISUM_INLINE int spread_size(int size)
{
    return size % 3 ? size : size / 3 * 4;
}

VISUM_INLINE vu8 spread_cells(vu8 v, int size)
{
    static const uint8_t indices[2][BLOCK_BYTES] = {{0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0, 9, 10, 11},
                                                    {0, 1, 2, 3, 4, 5, 0, 0, 6, 7, 8, 9, 10, 11}};
    return size % 3 ? v : vu8_lookup(v, vu8_load_blocks(indices[size / 6], 0));
}

VISUM_INLINE void store_cells(uint8_t *to, vu8 v, int size)
{
    static const uint8_t indices[2][BLOCK_BYTES] = {{0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14},
                                                    {0, 1, 2, 3, 4, 5, 8, 9, 10, 11, 12, 13}};
    if (size % 3)
        vu8_store(to, v);
    else
        vu8_store_blocks(to, 12, vu8_lookup(v, vu8_load_blocks(indices[size / 6], 0)));
}

/* Rows of 16 bytes, as many as a vector has cells, become whole vectors of the destination. Spread
 * cells read 4 bytes past those, and write 4. */
VISUM_INLINE void transpose_strip(const region *part, int64_t x, int64_t y, int size)
{
    const int side = BLOCK_BYTES / spread_size(size);
    const uint8_t *from = part->src + y * part->src_stride + x * size;
    vu8 rows[BLOCK_BYTES], zipped[BLOCK_BYTES];
    VISUM_UNROLL
    for (int i = 0; i < side; i++)
        rows[i] = spread_cells(
            vu8_load_blocks(from + i * part->src_stride, side * part->src_stride), size);
    VISUM_UNROLL
    for (int round = 0; round < __builtin_ctz((unsigned)side); round++) {
        VISUM_UNROLL
        for (int i = 0; i < side; i++)
            zipped[i] =
                vu8_zip_blocks(rows[i / 2], rows[i / 2 + side / 2], spread_size(size), i % 2);
        VISUM_UNROLL
        for (int i = 0; i < side; i++)
            rows[i] = zipped[i];
    }
    VISUM_UNROLL
    for (int i = 0; i < side; i++)
        store_cells(part->dst + (x + i) * part->dst_stride + y * size, rows[i], size);
}

/* Moves `moved` bytes for each cell, which is quicker if they are a power of two. The excess is
 * read from the next column and overwritten by the next row, so the last of each moves exactly. */
VISUM_INLINE void transpose_cells(const region *given, size_t size, size_t moved)
{
    enum { BAND = 64 };
    const region part = *given;
    for (int64_t top = 0; top < part.height; top += BAND) {
        const int64_t bottom = visum_min(top + BAND, part.height);
        for (int64_t x = 0; x < part.width; x++) {
            const uint8_t *from = part.src + x * (int64_t)size;
            uint8_t *to = part.dst + x * part.dst_stride;
            const int64_t loose = x + 1 < part.width ? visum_min(bottom, part.height - 1) : 0;
            int64_t y = top;
#pragma GCC unroll 4
            for (; y < loose; y++)
                memcpy(to + y * (int64_t)size, from + y * part.src_stride, moved);
            for (; y < bottom; y++)
                memcpy(to + y * (int64_t)size, from + y * part.src_stride, size);
        }
    }
}

/* The processor cannot follow so many rows by itself. A source's line serves several strips, so
 * each asks for its share of them. Of the destination, only the line where a strip ends is new. */
VISUM_INLINE void prefetch_strips(const region *part, int64_t x, int64_t y, int size)
{
    enum { CELLS_AHEAD = 16, BYTES_AHEAD = 192 };
    const int64_t side = BLOCK_BYTES / spread_size(size), share = x / side % BLOCKS * side;
    const int64_t last_byte = (y + side * BLOCKS) * size - 1 + (size % 3 ? 0 : 4);
    for (int64_t i = 0; i < side; i++) {
        prefetch((uintptr_t)part->dst, (x + CELLS_AHEAD + i) * part->dst_stride + last_byte);
        prefetch((uintptr_t)part->src, (y + share + i) * part->src_stride + x * size + BYTES_AHEAD);
    }
}

VISUM_INLINE void transpose_rest(region part, int64_t x, int64_t y, int size)
{
    part.src += y * part.src_stride + x * size;
    part.dst += x * part.dst_stride + y * size;
    part.width -= x;
    part.height -= y;
    transpose_cells(&part, (size_t)size, (size_t)size);
}

/* The last strip along each axis overlaps the one before. */
VISUM_INLINE void transpose_vectors(const region *given, int size)
{
    const region part = *given;
    const int64_t across = BLOCK_BYTES / spread_size(size), down = across * BLOCKS;
    const int64_t margin = size % 3 ? 0 : 2;
    const int64_t width = part.width - margin, height = part.height - margin;
    if (width < across || height < down || (margin && !VECTOR_HAS_LOOKUP)) {
        transpose_cells(given, (size_t)size, (size_t)spread_size(size));
        return;
    }
    for (int64_t y = 0; y < height; y += down) {
        for (int64_t x = 0; x < width; x += across) {
            prefetch_strips(&part, x, y, size);
            transpose_strip(&part, visum_min(x, width - across), visum_min(y, height - down), size);
        }
    }
    if (margin) {
        transpose_rest(part, width, 0, size);
        transpose_rest(part, 0, height, size);
    }
}

void VISUM_SIMD(visum_transpose_tile)(const void *context, int64_t index, int worker)
{
    (void)worker;
    const transposition *work = context;
    const int64_t band = index / work->tiles_across;
    const transposition_tile tile = find_tile(work, band / work->tiles_down,
                                              index % work->tiles_across, band % work->tiles_down);
    const region part = {tile.src_row + tile.x * work->cell_bytes,
                         tile.dst,
                         work->src.row_stride,
                         work->dst.row_stride,
                         tile.width,
                         tile.height};
    switch (work->cell_bytes) {
    case 1: transpose_vectors(&part, 1); break;
    case 2: transpose_vectors(&part, 2); break;
    case 3: transpose_vectors(&part, 3); break;
    case 4: transpose_vectors(&part, 4); break;
    case 6: transpose_vectors(&part, 6); break;
    case 8: transpose_vectors(&part, 8); break;
    case 12: transpose_cells(&part, 12, 16); break;
    case 16: transpose_cells(&part, 16, 16); break;
    default: transpose_cells(&part, (size_t)work->cell_bytes, (size_t)work->cell_bytes); break;
    }
}
