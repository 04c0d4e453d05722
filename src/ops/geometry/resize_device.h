/* A block's tile of a resize of u8 with CHANNELS channels. */
#ifndef VISUM_OPS_GEOMETRY_RESIZE_DEVICE_H
#define VISUM_OPS_GEOMETRY_RESIZE_DEVICE_H

#include "ops/geometry/resize.h"
#include "ops/geometry/resize_words.h"

enum { ROWS_AT_ONCE = 4 };

typedef struct resize_tile {
    resize_axis x, y;
    int32_t left, top; /* the axes' results at its corner; those outside an axis take its nearest */
    int32_t column_bits, rows;
    int32_t column;        /* the thread's */
    int32_t group, groups; /* the threads of a column take its rows in turn */
    /* In shared memory. */
    uint8_t *sums; /* for each slot and column, as u16 */
    uint32_t *x_weights, *y_weights;
    int32_t *x_firsts, *y_firsts;
} resize_tile;

VISUM_INLINE resize_tile start_tile(const resize_tiling *tiling, resize_axis x, resize_axis y,
                                    int32_t left, int32_t top)
{
    const int32_t bits = tiling->column_bits;
    resize_tile tile = {x,
                        y,
                        left,
                        top,
                        bits,
                        tiling->rows,
                        visum_thread() & ((1 << bits) - 1),
                        visum_thread() >> bits,
                        RESIZE_THREADS >> bits,
                        visum_shared(),
                        0,
                        0,
                        0,
                        0};
    tile.x_weights =
        (uint32_t *)(tile.sums + (((tiling->slots * slot_pixel_bytes(CHANNELS) << bits) + 3) & ~3));
    tile.x_firsts = (int32_t *)tile.x_weights + (tiling->x_pairs << bits);
    tile.y_firsts = tile.x_firsts + (1 << bits);
    tile.y_weights = (uint32_t *)tile.y_firsts + tile.rows;
    const int32_t row = visum_thread() - RESIZE_THREADS / 2;
    if (!tile.group)
        tile.x_firsts[tile.column] =
            make_whole_weights(tile.x_weights + tile.column, 1 << bits, &x,
                               visum_clamp32(left + tile.column, 0, x.dst - 1));
    else if (row >= 0 && row < tile.rows)
        tile.y_firsts[row] = make_whole_weights(tile.y_weights + row, tile.rows, &y,
                                                visum_clamp32(top + row, 0, y.dst - 1));
    visum_barrier();
    return tile;
}

VISUM_INLINE int32_t count_slots(const resize_tile *tile)
{
    return skips_rows(&tile->y) ? tile->rows * tile->y.taps
                                : tile->y_firsts[tile->rows - 1] - tile->y_firsts[0] + tile->y.taps;
}

VISUM_INLINE int32_t row_of_slot(const resize_tile *tile, int32_t slot)
{
    if (!skips_rows(&tile->y))
        return tile->y_firsts[0] + slot;
    const uint32_t row = (uint32_t)slot / (uint32_t)tile->y.taps;
    return tile->y_firsts[row] + slot - (int32_t)row * tile->y.taps;
}

VISUM_INLINE uint8_t *slot_pixel(const resize_tile *tile, int32_t slot)
{
    return tile->sums +
           (int32_t)(((slot << tile->column_bits) + tile->column) * slot_pixel_bytes(CHANNELS));
}

VISUM_INLINE int32_t x_weight(const resize_tile *tile, int32_t tap)
{
    return ((const int16_t *)(tile->x_weights +
                              ((tap >> 1 << tile->column_bits) + tile->column)))[tap & 1];
}

/* Row sums start from this, to end up unsigned. */
VISUM_INLINE uint32_t row_start(const resize_tile *tile)
{
    const byte_rounding rounding = rounding_for(tile->x.filter);
    return (uint32_t)(rounding.row_start + (32768 << rounding.row_shift));
}

VISUM_INLINE void keep_sums(const resize_tile *tile, int32_t slot, const uint32_t sums[CHANNELS])
{
    const byte_rounding rounding = rounding_for(tile->x.filter);
    uint32_t kept[4] = {0, 0, 0, 0};
    VISUM_UNROLL
    for (int c = 0; c < CHANNELS; c++)
        kept[c] = (uint32_t)((int32_t)sums[c] >> rounding.row_shift);
    if (clips_between(tile->x.filter)) {
        VISUM_UNROLL
        for (int c = 0; c < CHANNELS; c++)
            kept[c] = (uint32_t)visum_clamp32((int32_t)kept[c], rounding.low + 32768,
                                              rounding.high + 32768);
    }
    const visum_words2 words = {
        {visum_permute(kept[0], kept[1], 0x5410),
         CHANNELS == 3 ? kept[2] : visum_permute(kept[2], kept[3], 0x5410)}};
    if (CHANNELS == 1)
        *(uint16_t *)slot_pixel(tile, slot) = (uint16_t)kept[0];
    else if (CHANNELS == 2)
        *(uint32_t *)slot_pixel(tile, slot) = words.word[0];
    else
        *(visum_words2 *)slot_pixel(tile, slot) = words;
}

/* Adds one pair of taps or two, from `first_pair` on, in each row. */
VISUM_INLINE void add_words(uint32_t sums[ROWS_AT_ONCE][CHANNELS], const resize_tile *tile,
                            const uint8_t *const from[ROWS_AT_ONCE], int32_t first_pair, int pairs)
{
    const int count = (2 * pairs * CHANNELS + 3) / 4;
    uint32_t loaded[ROWS_AT_ONCE][CHANNELS + 1];
    VISUM_UNROLL
    for (int i = 0; i < ROWS_AT_ONCE * (count + 1); i++)
        loaded[i / (count + 1)][i % (count + 1)] = visum_load4(
            (const uint32_t *)(from[i / (count + 1)] - ((uintptr_t)from[i / (count + 1)] & 3)) +
            (first_pair / 2 * CHANNELS + i % (count + 1)));
    VISUM_UNROLL
    for (int r = 0; r < ROWS_AT_ONCE; r++) {
        uint32_t words[CHANNELS];
        VISUM_UNROLL
        for (int i = 0; i < count; i++)
            words[i] = visum_funnel_right(loaded[r][i], loaded[r][i + 1],
                                          8 * (uint32_t)((uintptr_t)from[r] & 3));
        VISUM_UNROLL
        for (int pair = 0; pair < pairs; pair++)
            add_pair(sums[r], words, pair,
                     tile->x_weights[((first_pair + pair) << tile->column_bits) + tile->column]);
    }
}

/* Fills the slots from an interleaved image. Words are loaded whole, except where they would reach
 * outside a row. */
VISUM_INLINE void resample_rows(const resize_tile *tile, const uint8_t *image, int64_t stride)
{
    const int32_t slots = count_slots(tile), pairs = (tile->x.taps + 1) / 2,
                  first = tile->x_firsts[tile->column] * CHANNELS;
    const bool by_words = (first >= 3 || !(((uintptr_t)image | (uintptr_t)stride) & 3)) &&
                          first + 2 * pairs * CHANNELS + 6 <= tile->x.src * CHANNELS;
    VISUM_NO_UNROLL
    for (int32_t slot = tile->group; slot < slots; slot += ROWS_AT_ONCE * tile->groups) {
        const uint8_t *from[ROWS_AT_ONCE];
        uint32_t sums[ROWS_AT_ONCE][CHANNELS];
        VISUM_UNROLL
        for (int r = 0; r < ROWS_AT_ONCE; r++)
            from[r] = image + first +
                      row_of_slot(tile, visum_min32(slot + r * tile->groups, slots - 1)) * stride;
        VISUM_UNROLL
        for (int i = 0; i < ROWS_AT_ONCE * CHANNELS; i++)
            sums[i / CHANNELS][i % CHANNELS] = row_start(tile);
        if (by_words) {
            VISUM_NO_UNROLL
            for (int32_t pair = 0; pair + 1 < pairs; pair += 2)
                add_words(sums, tile, from, pair, 2);
            if (pairs % 2)
                add_words(sums, tile, from, pairs - 1, 1);
        } else {
            VISUM_NO_UNROLL
            for (int32_t tap = 0; tap < tile->x.taps; tap++) {
                VISUM_UNROLL
                for (int i = 0; i < ROWS_AT_ONCE * CHANNELS; i++)
                    sums[i / CHANNELS][i % CHANNELS] +=
                        (uint32_t)(x_weight(tile, tap) *
                                   from[i / CHANNELS][tap * CHANNELS + i % CHANNELS]);
            }
        }
        VISUM_UNROLL
        for (int r = 0; r < ROWS_AT_ONCE; r++)
            if (slot + r * tile->groups < slots)
                keep_sums(tile, slot + r * tile->groups, sums[r]);
    }
    visum_barrier();
}

/* A word's two sums are weighed together, and the high one's part is taken out at the end. */
VISUM_INLINE void add_slot(uint32_t sums[4], const resize_tile *tile, int32_t slot, int32_t weight)
{
    visum_words2 kept = {{0, 0}};
    if (CHANNELS > 2)
        kept = *(const visum_words2 *)slot_pixel(tile, slot);
    else
        kept.word[0] = (uint32_t)visum_load_bits(slot_pixel(tile, slot), 2 * CHANNELS);
    VISUM_UNROLL
    for (int c = 0; c < CHANNELS; c++)
        sums[c] += (uint32_t)weight * (c % 2 ? kept.word[c / 2] >> 16 : kept.word[c / 2]);
}

/* The thread's pixel in a row of the tile, as bytes of a word. */
VISUM_INLINE uint32_t sum_slots(const resize_tile *tile, int32_t row)
{
    const byte_rounding rounding = rounding_for(tile->x.filter);
    const int32_t taps = tile->y.taps, first = skips_rows(&tile->y)
                                                   ? row * taps
                                                   : tile->y_firsts[row] - tile->y_firsts[0];
    uint32_t sums[4] = {0, 0, 0, 0}, bytes[4] = {0, 0, 0, 0};
    VISUM_NO_UNROLL
    for (int32_t tap = 0; tap < taps; tap += 2) {
        const int32_t weights = (int32_t)tile->y_weights[(tap >> 1) * tile->rows + row];
        add_slot(sums, tile, first + tap, (int16_t)weights);
        add_slot(sums, tile, first + tap + 1, weights >> 16);
    }
    VISUM_UNROLL
    for (int c = 0; c < CHANNELS; c++) {
        const uint32_t sum = c % 2 || c + 1 == CHANNELS ? sums[c] : sums[c] - (sums[c + 1] << 16);
        bytes[c] = (uint32_t)visum_clamp32(
            (int32_t)(sum + (uint32_t)(rounding.start - (32768 << WEIGHT_BITS))) >> rounding.shift,
            0, 255);
    }
    return CHANNELS == 1 ? bytes[0] : visum_join_bytes(bytes[0], bytes[1], bytes[2], bytes[3], 0);
}

#endif
