/* For kernels that work on tiles: bytes of a row, at any alignment, as words in a thread's
 * registers. */
#ifndef VISUM_CUDA_RUNS_H
#define VISUM_CUDA_RUNS_H

#include "core/element.h"
#include "cuda/device.h"

/* The corner of the block's tile, in the units of its size. */
typedef struct tile_place {
    int64_t image, x, y;
} tile_place;

VISUM_INLINE tile_place find_tile(tile_grid grid, int32_t width, int32_t height)
{
    const uint32_t row = (uint32_t)visum_block() / grid.across, image = row / grid.down;
    const tile_place place = {image, (int64_t)((uint32_t)visum_block() - row * grid.across) * width,
                              (int64_t)(row - image * grid.down) * height};
    return place;
}

/* How much of a row is left, cut to what a warp can tell apart. */
VISUM_INLINE int32_t visum_room(int64_t bytes)
{
    return (int32_t)visum_clamp(bytes, -4096, 4096);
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

/* A word from `offset` on, of a row of `size` bytes, with zeros past its end. */
VISUM_INLINE uint32_t visum_load_word_within(const uint8_t *row, int64_t offset, int64_t size)
{
    const int32_t room = visum_room(size - offset);
    uint32_t word = 0;
    VISUM_UNROLL
    for (int i = 0; i < 4; i++)
        word |= (uint32_t)(i < room ? row[offset + i] : 0) << 8 * i;
    return word;
}

/* `count` such words from each of `rows` rows, all in flight at once. The image's last row stands
 * for any below it. No byte outside a row is read. */
VISUM_INLINE void visum_load_rows(uint32_t *words, int count, int rows, const visum_view *view,
                                  int64_t image, int64_t y, int64_t offset, int64_t size)
{
    const uint8_t *first = visum_row(view, image, visum_min(y, view->height - 1));
    const int32_t last = visum_max32(visum_room(view->height - 1 - y), 0),
                  room = visum_room(size - offset);
    const uintptr_t alignment = (uintptr_t)(first + offset) | (uintptr_t)view->row_stride;
    if (count == 4 && !(alignment & 15) && room >= 16) {
        VISUM_UNROLL
        for (int r = 0; r < rows; r++) {
            const visum_words4 four =
                *(const visum_words4 *)(first + visum_min32(r, last) * view->row_stride + offset);
            VISUM_UNROLL
            for (int i = 0; i < 4; i++)
                words[4 * r + i] = four.word[i];
        }
    } else if (count != 4 && !(alignment & 3) && room >= 4 * count) {
        VISUM_UNROLL
        for (int i = 0; i < rows * count; i++)
            words[i] = ((const uint32_t *)(first + visum_min32(i / count, last) * view->row_stride +
                                           offset))[i % count];
    } else if (offset >= 4 && room >= 4 * count + 4) {
        VISUM_UNROLL
        for (int i = 0; i < rows * count; i++) {
            const uint8_t *start = first + visum_min32(i / count, last) * view->row_stride + offset;
            const uint32_t skew = (uint32_t)((uintptr_t)start & 3),
                           *from = (const uint32_t *)(start - skew);
            words[i] = visum_funnel_right(from[i % count], from[i % count + 1], 8 * skew);
        }
    } else {
        VISUM_UNROLL
        for (int i = 0; i < rows * count; i++)
            words[i] =
                visum_load_word_within(first + visum_min32(i / count, last) * view->row_stride,
                                       offset + (int32_t)(i % count * 4), size);
    }
}

/* Bytes `first` to `end` - 1 of an aligned word. */
VISUM_INLINE void visum_store_within_word(uint8_t *at, uint32_t word, int32_t first, int32_t end)
{
    if (first <= 0 && end >= 4) {
        *(uint32_t *)at = word;
    } else {
        VISUM_NO_UNROLL
        for (int32_t i = visum_max32(first, 0); i < visum_min32(end, 4); i++)
            at[i] = (uint8_t)(word >> 8 * i);
    }
}

/* Whether `count` words at this address can be stored at once, or one by one if that is odd. */
VISUM_INLINE bool visum_suits_words(uintptr_t address, int count)
{
    return !(address & (count % 4 == 0 ? 15 : count % 2 == 0 ? 7 : 3));
}

VISUM_INLINE void visum_store_words(uint8_t *at, const uint32_t *words, int count)
{
    VISUM_UNROLL
    for (int i = 0; i < count; i++) {
        if (count % 4 == 0 && i % 4 == 0) {
            const visum_words4 four = {{words[i], words[i + 1], words[i + 2], words[i + 3]}};
            visum_store16((uint32_t *)at + i, four);
        } else if (count % 4 == 2 && i % 2 == 0) {
            visum_store8((uint32_t *)at + i, words[i], words[i + 1]);
        } else if (count % 2) {
            ((uint32_t *)at)[i] = words[i];
        }
    }
}

/* For a whole warp, whose lanes hold runs of `count` words that follow one another. `at` and `room`
 * are the lane's own. Bytes pass between the lanes, so that nearly all stores are of words. */
VISUM_INLINE void visum_store_in_turn(uint8_t *at, int32_t room, const uint32_t *words, int count)
{
    const int32_t skew = (int32_t)((uintptr_t)at & 3);
    if (visum_suits_words((uintptr_t)at, count) && room >= 4 * count) {
        visum_store_words(at, words, count);
        return;
    }
    const uint32_t before = skew ? visum_shuffle(words[count - 1], visum_lane() - 1) : 0;
    const uint32_t selector = 0x7654 - 0x1111 * (uint32_t)skew;
    VISUM_UNROLL
    for (int i = 0; i < count; i++)
        visum_store_within_word(at + (4 * i - skew),
                                visum_permute(i ? words[i - 1] : before, words[i], selector),
                                i || visum_lane() ? 0 : skew, room + skew - 4 * i);
    if (visum_lane() == 31)
        visum_store_within_word(at + (4 * count - skew),
                                visum_permute(words[count - 1], 0, selector), 0,
                                visum_min32(skew, room + skew - 4 * count));
}

/* The same. Runs of three words are first dealt out, since stores that each fill a third of every
 * sector are slow. */
VISUM_INLINE void visum_store_run(uint8_t *at, int32_t room, const uint32_t *words, int count)
{
    if (count != 3) {
        visum_store_in_turn(at, room, words, count);
        return;
    }
    const int32_t lane = visum_lane(), phase = lane % 3, third = lane / 3;
    uint32_t dealt[3]; /* word i of some lane, which is this lane's in store (phase - i) mod 3 */
    VISUM_UNROLL
    for (int i = 0; i < 3; i++) {
        const int32_t store = phase >= i ? phase - i : phase - i + 3;
        dealt[i] = visum_shuffle(words[i], third + 11 * store - (phase < i));
    }
    VISUM_UNROLL
    for (int store = 0; store < 3; store++) {
        const uint32_t word = phase == store             ? dealt[0]
                              : phase == (store + 1) % 3 ? dealt[1]
                                                         : dealt[2];
        visum_store_in_turn(at + (128 * store - 8 * lane), room - (128 * store - 8 * lane), &word,
                            1);
    }
}

/* For a whole warp, whose lanes hold one pixel each, of 1 to 4 bytes. `start` and `pixels` are
 * where the first lane's goes and how many of the 32 are stored. */
VISUM_INLINE void visum_store_pixels(uint8_t *start, int32_t pixels, uint32_t pixel, int channels)
{
    const int32_t lane = visum_lane(), skew = (int32_t)((uintptr_t)start & 3);
    if (channels == 4) {
        visum_store_run(start + (int64_t)4 * lane, 4 * (pixels - lane), &pixel, 1);
    } else if (channels == 3) {
        const int32_t byte = 4 * lane - skew, first = (byte + 3) * 171 / 512 - 1;
        const int32_t phase = byte - 3 * first;
        const uint32_t word =
            visum_permute(visum_shuffle(pixel, first), visum_shuffle(pixel, first + 1),
                          0x654210U >> 4 * phase & 0xffff);
        visum_store_within_word(start + byte, word, -byte, 3 * pixels - byte);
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
