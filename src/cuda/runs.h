/* For kernels that work on tiles: bytes of a row, at any alignment, as words in a thread's
 * registers.
 *
 * Such kernels are bound by their count of instructions, so each has a plain path, which asks
 * nothing, for the warps that lie whole and aligned in the image. */
#ifndef VISUM_CUDA_RUNS_H
#define VISUM_CUDA_RUNS_H

#include "core/element.h"
#include "cuda/device.h"

/* The block's tile, in the units of its grid. */
typedef struct tile_place {
    int64_t image, x, y;
    int32_t room;   /* what the image has from `x` on, but less than three tiles */
    int32_t height; /* what it has of the tile */
} tile_place;

VISUM_INLINE uint32_t visum_divide(uint32_t number, visum_divisor by)
{
    return (uint32_t)((uint64_t)number * by.multiplier >> by.shift);
}

VISUM_INLINE tile_place tile_of_block(const tile_grid *grid, uint32_t block)
{
    const uint32_t row = visum_divide(block, grid->by_across),
                   image = visum_divide(row, grid->by_down);
    const uint32_t x = block - row * grid->across, y = row - image * grid->down;
    const tile_place place = {
        image, (int64_t)((uint64_t)x * (uint32_t)grid->tile.width),
        (int64_t)((uint64_t)y * (uint32_t)grid->tile.height),
        grid->last.width +
            (int32_t)(grid->across - x > 2 ? 2 : grid->across - x - 1) * grid->tile.width,
        y + 1 < grid->down ? (int32_t)visum_in_register((uint32_t)grid->tile.height)
                           : grid->last.height};
    return place;
}

VISUM_INLINE tile_place find_tile(const tile_grid *grid)
{
    return tile_of_block(grid, (uint32_t)visum_block());
}

VISUM_INLINE uint32_t visum_byte(uint32_t word, int index)
{
    return visum_permute(word, 0, 0x4440 + (uint32_t)index);
}

/* A word from byte `index` of each of four. */
VISUM_INLINE uint32_t visum_join_bytes(uint32_t a, uint32_t b, uint32_t c, uint32_t d, int index)
{
    const uint32_t pair = 0x40 + 0x11 * (uint32_t)index;
    return visum_permute(visum_permute(a, b, pair), visum_permute(c, d, pair), 0x5410);
}

/* The low bits that some row's address has. */
VISUM_INLINE uint32_t visum_row_alignment(const visum_view *view)
{
    return (uint32_t)(uintptr_t)view->data | (uint32_t)view->row_stride |
           (uint32_t)view->batch_stride;
}

/* Unless they are aligned, 16 bytes are loaded as words, which reach up to 4 bytes beyond them. */
VISUM_INLINE visum_words4 visum_load_chunk(const uint8_t *from, bool is_aligned)
{
    if (is_aligned)
        return visum_load16(from);
    const uint32_t skew = (uint32_t)((uintptr_t)from & 3);
    uint32_t words[5];
    visum_words4 chunk;
    VISUM_UNROLL
    for (int i = 0; i < 5; i++)
        words[i] = visum_load4((const uint32_t *)(from - skew) + i);
    VISUM_UNROLL
    for (int i = 0; i < 4; i++)
        chunk.word[i] = visum_funnel_right(words[i], words[i + 1], 8 * skew);
    return chunk;
}

/* A lane's share of a tile that is one warp wide: a run of `count` words in each of some rows. */
typedef struct visum_runs {
    uint8_t *at;
    int64_t stride;
    int32_t rows, room; /* that the image has from there on; either may be negative */
    bool starts_row;
    bool is_plain; /* the same in all the lanes */
} visum_runs;

/* From `row` of the tile on, where a unit of its width is `unit` bytes. */
VISUM_INLINE visum_runs visum_find_runs(const visum_view *view, tile_place tile, int32_t unit,
                                        int32_t row, int count, int rows)
{
    const int32_t byte = 4 * count * visum_lane();
    const uint32_t alignment = count % 4 == 0 ? 15 : count % 2 == 0 ? 7 : 3;
    const visum_runs runs = {visum_row(view, tile.image, tile.y + row) + (tile.x * unit + byte),
                             view->row_stride,
                             tile.height - row,
                             tile.room * unit - byte,
                             !tile.x && !byte,
                             !(visum_row_alignment(view) & alignment) &&
                                 tile.room * unit >= 128 * count && tile.height - row >= rows};
    return runs;
}

/* Row after row, with zeros past the end of each. The image's last row stands for any below it. No
 * byte outside a row is read. */
VISUM_INLINE void visum_load_runs(uint32_t *words, visum_runs runs, int count, int rows)
{
    if (runs.is_plain) {
        VISUM_UNROLL
        for (int r = 0; r < rows; r++, runs.at += runs.stride) {
            visum_words4 four = {{0, 0, 0, 0}};
            if (count == 4)
                four = *(const visum_words4 *)runs.at;
            VISUM_UNROLL
            for (int i = 0; i < count; i++)
                words[r * count + i] = count == 4 ? four.word[i] : ((const uint32_t *)runs.at)[i];
        }
    } else if (!runs.starts_row && runs.room >= 4 * count + 4) {
        VISUM_UNROLL
        for (int i = 0; i < rows * count; i++) {
            const uint8_t *start = runs.at + visum_min32(i / count, runs.rows - 1) * runs.stride;
            const uint32_t skew = (uint32_t)((uintptr_t)start & 3),
                           *from = (const uint32_t *)(start - skew);
            words[i] = visum_funnel_right(from[i % count], from[i % count + 1], 8 * skew);
        }
    } else {
        VISUM_UNROLL
        for (int i = 0; i < rows * count; i++) {
            const uint8_t *start = runs.at + visum_min32(i / count, runs.rows - 1) * runs.stride;
            words[i] = 0;
            VISUM_UNROLL
            for (int byte = i % count * 4; byte < i % count * 4 + 4; byte++)
                words[i] |= (uint32_t)(byte < runs.room ? start[byte] : 0) << byte % 4 * 8;
        }
    }
}

/* Bytes `first` to `end` - 1 of an aligned word. */
VISUM_INLINE void visum_store_within_word(uint8_t *at, uint32_t word, int32_t first, int32_t end)
{
    if (first <= 0 && end >= 4) {
        *(uint32_t *)at = word;
        return;
    }
    VISUM_UNROLL
    for (int i = 0; i < 4; i++)
        if (i >= first && i < end)
            at[i] = (uint8_t)(word >> 8 * i);
}

/* For a whole warp, whose lanes hold runs of `count` words that follow one another. `at` and `room`
 * are the lane's own. Bytes pass between the lanes, so that nearly all stores are of words. */
VISUM_INLINE void visum_store_any_run(uint8_t *at, int32_t room, const uint32_t *words, int count)
{
    const int32_t skew = (int32_t)((uintptr_t)at & 3);
    const uint32_t before = visum_shuffle(words[count - 1], visum_lane() - 1),
                   selector = 0x7654 - 0x1111 * (uint32_t)skew;
    VISUM_UNROLL
    for (int i = 0; i < count; i++)
        visum_store_within_word(at + (4 * i - skew),
                                visum_permute(i ? words[i - 1] : before, words[i], selector),
                                i || visum_lane() ? 0 : skew, room + skew - 4 * i);
    if (skew && visum_lane() == 31)
        visum_store_within_word(at + (4 * count - skew),
                                visum_permute(words[count - 1], 0, selector), 0,
                                visum_min32(skew, room + skew - 4 * count));
}

/* Stores that each fill a third of a sector are slow, so these words are first dealt out. */
VISUM_INLINE void visum_store_three_words(uint8_t *at, const uint32_t *words)
{
    const int32_t lane = visum_lane(), third = lane * 43 >> 7, phase = lane - 3 * third;
    uint32_t dealt[3]; /* word i of some lane, which is this lane's in store (phase - i) modulo 3 */
    VISUM_UNROLL
    for (int i = 0; i < 3; i++)
        dealt[i] = visum_shuffle(words[i], third + 11 * (phase - i) + (phase < i ? 32 : 0));
    VISUM_UNROLL
    for (int i = 0; i < 3; i++)
        *(uint32_t *)(at + (128 * i - 8 * lane)) = phase == i             ? dealt[0]
                                                   : phase == (i + 1) % 3 ? dealt[1]
                                                                          : dealt[2];
}

VISUM_INLINE void visum_store_plain_run(uint8_t *at, const uint32_t *words, int count)
{
    if (count == 1)
        *(uint32_t *)at = words[0];
    if (count == 2)
        visum_store8(at, words[0], words[1]);
    if (count == 3)
        visum_store_three_words(at, words);
    VISUM_UNROLL
    for (int i = 0; i + 4 <= count; i += 4) {
        const visum_words4 four = {{words[i], words[i + 1], words[i + 2], words[i + 3]}};
        visum_store16((uint32_t *)at + i, four);
    }
}

/* For a whole warp. It spoils the words, and moves the runs on to the rows below. */
VISUM_INLINE void visum_store_runs(visum_runs *runs, uint32_t *words, int count, int rows)
{
    if (runs->is_plain) {
        VISUM_UNROLL
        for (int r = 0; r < rows; r++, runs->at += runs->stride)
            visum_store_plain_run(runs->at, words + (int32_t)(r * count), count);
        return;
    }
    VISUM_NO_UNROLL
    for (int r = 0; r < rows && runs->rows > 0; r++, runs->rows--, runs->at += runs->stride) {
        visum_store_any_run(runs->at, runs->room, words, count);
        VISUM_UNROLL
        for (int i = 0; i < (rows - 1) * count; i++)
            words[i] = words[i + count];
    }
}

/* For a whole warp: the word from `byte` on, of the lanes' pixels of three bytes. */
VISUM_INLINE uint32_t visum_word_of_triples(uint32_t pixel, int32_t byte)
{
    const int32_t first = ((byte + 3) * 171 >> 9) - 1, phase = byte - 3 * first;
    return visum_permute(visum_shuffle(pixel, first), visum_shuffle(pixel, first + 1),
                         0x654210U >> 4 * phase & 0xffff);
}

/* At any alignment, 32 such pixels are 23 aligned words, and 4 bytes around those. */
VISUM_INLINE void visum_store_all_triples(uint8_t *start, uint32_t pixel)
{
    const int32_t lane = visum_lane(), head = (int32_t)(-(uintptr_t)start & 3), single = lane - 23;
    const int32_t byte = single < 0 ? head + 4 * lane : single < head ? single : 92 + single;
    const uint32_t word = visum_word_of_triples(pixel, byte);
    if (single < 0)
        *(uint32_t *)(start + byte) = word;
    else if (single < 4)
        start[byte] = (uint8_t)word;
}

/* For a whole warp, whose lanes hold one pixel each, of 1 to 4 bytes. `start` and `pixels` are
 * where the first lane's goes and how many of the 32 are stored. They are plain if that is aligned,
 * and all. */
VISUM_INLINE void visum_store_pixels(uint8_t *start, int32_t pixels, uint32_t pixel, int channels,
                                     bool is_plain)
{
    const int32_t lane = visum_lane(),
                  byte = 4 * lane - (is_plain ? 0 : (int32_t)((uintptr_t)start & 3));
    if (channels == 3 && !is_plain && pixels >= 32) {
        visum_store_all_triples(start, pixel);
    } else if (channels == 3) {
        const uint32_t word = visum_word_of_triples(pixel, byte);
        if (!is_plain)
            visum_store_within_word(start + byte, word, -byte, 3 * pixels - byte);
        else if (lane < 24)
            *(uint32_t *)(start + byte) = word;
    } else if (is_plain) {
        visum_store_bits(start + (int32_t)(lane * channels), channels, pixel);
    } else if (channels == 4) {
        visum_store_any_run(start + (int32_t)(4 * lane), 4 * (pixels - lane), &pixel, 1);
    } else if (lane < pixels) {
        VISUM_UNROLL
        for (int c = 0; c < channels; c++)
            start[lane * channels + c] = (uint8_t)(pixel >> 8 * c);
    }
}

/* As visum_write_sample(). */
VISUM_INLINE void visum_put_sample(uint8_t *row, int64_t index, visum_type type, float value)
{
    if (type == VISUM_U8)
        row[index] = (uint8_t)visum_round_to_u8(value);
    else
        visum_write_sample(row, index, type, value);
}

#endif
