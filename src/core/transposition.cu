/* Transposing, a tile for each block: cells of one byte, or larger ones by pieces of PIECE_BYTES.
 */
#include "core/move_device.h"
#include "core/transposition_kernels.h"

VISUM_INLINE transposition_tile own_tile(const transposition *work)
{
    const uint32_t band = (uint32_t)visum_block() / (uint32_t)work->tiles_across;
    const uint32_t matrix = band / (uint32_t)work->tiles_down;
    return find_tile(work, matrix, (uint32_t)visum_block() - band * (uint32_t)work->tiles_across,
                     band - matrix * (uint32_t)work->tiles_down);
}

enum { LOADS = 4 };

/* Given a conditional, the compiler may choose between addresses, and keep an array in memory. */
VISUM_INLINE uint32_t choose(bool first, uint32_t a, uint32_t b)
{
    return visum_permute(a, b, first ? 0x3210 : 0x7654);
}

/* 16 bytes at any alignment, from the aligned chunk that they start in and the next. Two wide loads
 * cost the cache less than five narrow ones. */
VISUM_INLINE visum_words4 load_straddling(const uint8_t *from)
{
    const uint32_t skew = (uint32_t)((uintptr_t)from & 15);
    const visum_words4 low = visum_load16(from - skew), high = visum_load16(from - skew + 16);
    uint32_t words[8];
    VISUM_UNROLL
    for (int i = 0; i < 4; i++) {
        words[i] = low.word[i];
        words[i + 4] = high.word[i];
    }
    VISUM_UNROLL
    for (int i = 0; i < 6; i++)
        words[i] = choose(skew & 8, words[i + 2], words[i]);
    VISUM_UNROLL
    for (int i = 0; i < 5; i++)
        words[i] = choose(skew & 4, words[i + 1], words[i]);
    return shift_words(words, skew & 3);
}

/* The first `count` of 16 bytes, and zeros. */
VISUM_INLINE visum_words4 load_by_bytes(const uint8_t *from, int32_t count)
{
    visum_words4 chunk = {{0, 0, 0, 0}};
    VISUM_UNROLL
    for (int i = 0; i < 16; i++)
        if (i < count)
            chunk.word[i / 4] |= (uint32_t)from[i] << (i % 4 * 8);
    return chunk;
}

/* Chunks that start at these bytes of these rows of the tile. No branch comes between the
 * loads, so that all are in flight at once. */
VISUM_INLINE void load_chunks(visum_words4 chunks[LOADS], const transposition *work,
                              const transposition_tile *tile, const int32_t rows[LOADS],
                              const int32_t bytes[LOADS])
{
    const int64_t first = tile->x * work->cell_bytes, size = work->width * work->cell_bytes;
    const uint8_t *starts[LOADS];
    bool inside = true;
    VISUM_UNROLL
    for (int i = 0; i < LOADS; i++) {
        starts[i] = tile->src_row + rows[i] * work->src.row_stride;
        inside &= first + bytes[i] > 0 && first + bytes[i] + 32 <= size;
    }
    if (work->src_is_aligned) {
        VISUM_UNROLL
        for (int i = 0; i < LOADS; i++)
            chunks[i] = visum_load16(starts[i] + first + bytes[i]);
    } else if (inside) {
        VISUM_UNROLL
        for (int i = 0; i < LOADS; i++)
            chunks[i] = load_straddling(starts[i] + first + bytes[i]);
    } else {
        VISUM_UNROLL
        for (int i = 0; i < LOADS; i++)
            chunks[i] = load_by_bytes(starts[i] + first + bytes[i],
                                      (int32_t)visum_min(size - first - bytes[i], 16));
    }
}

#ifndef PIECE_BYTES

enum { SIDE = TRANSPOSITION_BYTE_TILE };

/* A word of a row of the destination. The order of a row's chunks varies, to spread the banks. */
VISUM_INLINE uint32_t *staged_word(int32_t row, int32_t word)
{
    return (uint32_t *)visum_shared() + (row * (SIDE / 4) + (word ^ row >> 4 << 2));
}

/* Each thread transposes 16 columns of 4 rows in its registers. */
VISUM_INLINE void stage_transposed(const transposition *work, const transposition_tile *tile)
{
    const int32_t x = visum_thread() % 8 * 16, word = visum_thread() / 8;
    if (x >= tile->width)
        return;
    int32_t ys[LOADS];
    const int32_t xs[LOADS] = {x, x, x, x};
    VISUM_UNROLL
    for (int i = 0; i < LOADS; i++)
        ys[i] = visum_min32(word * 4 + i, tile->height - 1);
    visum_words4 rows[LOADS];
    load_chunks(rows, work, tile, ys, xs);
    VISUM_UNROLL
    for (int i = 0; i < 8; i++) {
        const uint32_t pairs = i % 2 ? 0x7362 : 0x5140;
        const uint32_t upper = visum_permute(rows[0].word[i / 2], rows[1].word[i / 2], pairs);
        const uint32_t lower = visum_permute(rows[2].word[i / 2], rows[3].word[i / 2], pairs);
        *staged_word(x + 2 * i, word) = visum_permute(upper, lower, 0x5410);
        *staged_word(x + 2 * i + 1, word) = visum_permute(upper, lower, 0x7632);
    }
}

VISUM_INLINE void store_chunks(const transposition *work, const transposition_tile *tile)
{
    const int32_t byte = visum_thread() % 8 * 16;
    VISUM_UNROLL
    for (int i = 0; i < 4; i++) {
        const int32_t row = i * 32 + visum_thread() / 8;
        if (row < tile->width && byte < tile->height)
            visum_store16(tile->dst + (row * work->dst.row_stride + byte),
                          *(const visum_words4 *)staged_word(row, byte / 4));
    }
}

/* A thread's rows are all aligned alike. It stores an aligned chunk of each, and its share of the
 * single bytes around the chunks. */
VISUM_INLINE void store_unaligned(const transposition *work, const transposition_tile *tile)
{
    const int32_t rank = visum_thread() % 8, first_row = visum_thread() / 8;
    uint8_t *to = tile->dst + first_row * work->dst.row_stride;
    const int32_t head = visum_min32((int32_t)(-(uintptr_t)to & 15), tile->height);
    const int32_t body = (tile->height - head) & ~15, byte = head + rank * 16;
    VISUM_NO_UNROLL
    for (int32_t row = first_row; row < tile->width; row += 32, to += 32 * work->dst.row_stride) {
        uint32_t words[5];
        VISUM_UNROLL
        for (int i = 0; i < 5; i++)
            words[i] = *staged_word(row, ((byte >> 2) + i) & 31);
        if (rank * 16 < body)
            visum_store16(to + byte, shift_words(words, (uint32_t)head & 3));
        VISUM_NO_UNROLL
        for (int32_t i = rank; i < tile->height - body; i += 8) {
            const int32_t single = i < head ? i : i + body;
            to[single] = ((const uint8_t *)staged_word(row, single >> 2))[single & 3];
        }
    }
}

VISUM_KERNEL(transposition_bytes, transposition, TRANSPOSITION_THREADS, 4)
{
    const transposition_tile tile = own_tile(&args);
    stage_transposed(&args, &tile);
    visum_barrier();
    if (args.dst_is_aligned && tile.height % 16 == 0)
        store_chunks(&args, &tile);
    else
        store_unaligned(&args, &tile);
}

#else

enum { IN_WORD = 4 / PIECE_BYTES, TEAMS = 4, TEAM = TRANSPOSITION_THREADS / TEAMS };

/* An odd number of words, so that a column spreads over the banks. */
VISUM_INLINE int32_t tile_pitch(const transposition *work)
{
    return TRANSPOSITION_TILE_WIDTH * work->cell_bytes + 4;
}

VISUM_INLINE int32_t whole_cells(const transposition *work, int32_t bytes)
{
    return (int32_t)((uint32_t)bytes * work->cell_reciprocal >> 20);
}

VISUM_INLINE void stage_tile(const transposition *work, const transposition_tile *tile)
{
    enum { CHUNKS_PER_CELL_BYTE = TRANSPOSITION_TILE_WIDTH / 16 };
    const int32_t last_chunk = (tile->width * work->cell_bytes - 1) & ~15;
    int32_t rows[LOADS], bytes[LOADS];
    bool wanted[LOADS];
    VISUM_UNROLL
    for (int i = 0; i < LOADS; i++) {
        /* Past the tile's edge, a thread loads another's chunk and drops it. */
        const int32_t chunk = i * TRANSPOSITION_THREADS + visum_thread();
        const int32_t y = whole_cells(work, chunk / CHUNKS_PER_CELL_BYTE);
        const int32_t byte = chunk * 16 - y * TRANSPOSITION_TILE_WIDTH * work->cell_bytes;
        rows[i] = visum_min32(y, tile->height - 1);
        bytes[i] = visum_min32(byte, last_chunk);
        wanted[i] = rows[i] == y && bytes[i] == byte;
    }
    visum_words4 chunks[LOADS];
    load_chunks(chunks, work, tile, rows, bytes);
    VISUM_UNROLL
    for (int i = 0; i < LOADS; i++) {
        uint32_t *to = (uint32_t *)(visum_shared() + (rows[i] * tile_pitch(work) + bytes[i]));
        VISUM_UNROLL
        for (int k = 0; k < 4; k++)
            if (wanted[i])
                to[k] = chunks[i].word[k];
    }
}

/* Where a byte of the destination's first row lies in shared memory. */
VISUM_INLINE int32_t locate_byte(const transposition *work, int32_t byte)
{
    return byte + whole_cells(work, byte) * (tile_pitch(work) - work->cell_bytes);
}

/* The same word of every fourth row, from `row` on. */
VISUM_INLINE void store_words(const transposition *work, uint8_t *to, int32_t byte, int32_t row,
                              int32_t rows)
{
    int32_t places[IN_WORD];
    VISUM_UNROLL
    for (int i = 0; i < IN_WORD; i++)
        places[i] = locate_byte(work, byte + i * PIECE_BYTES);
    for (; row < rows; row += 4 * TEAMS) {
        uint32_t words[4];
        VISUM_UNROLL
        for (int i = 0; i < 4; i++)
            words[i] = gather_word(places, (row + i * TEAMS) * work->cell_bytes, PIECE_BYTES);
        VISUM_UNROLL
        for (int i = 0; i < 4; i++, to += TEAMS * work->dst.row_stride)
            if (row + i * TEAMS < rows)
                *(uint32_t *)(to + byte) = words[i];
    }
}

VISUM_INLINE void store_pieces(const transposition *work, uint8_t *to, int32_t byte, int32_t row,
                               int32_t rows)
{
    const int32_t place = locate_byte(work, byte);
    for (; row < rows; row += TEAMS, to += TEAMS * work->dst.row_stride)
        visum_store_bits(to + byte, PIECE_BYTES,
                         load_staged(place + row * work->cell_bytes, PIECE_BYTES));
}

/* A team stores every fourth row, since those are aligned alike: as aligned words, and single
 * pieces around them, which its last threads take. */
VISUM_KERNEL(KERNEL, transposition, TRANSPOSITION_THREADS, 4)
{
    const transposition_tile tile = own_tile(&args);
    stage_tile(&args, &tile);
    visum_barrier();

    const int32_t team = visum_thread() / TEAM, rank = visum_thread() % TEAM;
    uint8_t *to = tile.dst + team * args.dst.row_stride;
    const int32_t size = tile.height * args.cell_bytes;
    const int32_t head = visum_min32((int32_t)(-(uintptr_t)to & 3), size);
    const int32_t words = (size - head) / 4, piece = (TEAM - 1 - rank) * PIECE_BYTES;
    const int32_t single = piece < head ? piece : piece + 4 * words;
    if (rank < words)
        store_words(&args, to, head + 4 * rank, team, tile.width);
    if (single < size)
        store_pieces(&args, to, single, team, tile.width);
}

#endif
