/* The part of warp.cu for linear warps of u8. */
#ifndef VISUM_OPS_GEOMETRY_WARP_BYTES_H
#define VISUM_OPS_GEOMETRY_WARP_BYTES_H

#include "ops/geometry/warp_box.h"

enum { AT_ONCE = 4 };

/* A position in a box: its pixel, and its fraction in BILINEAR_BITS. One far outside stays outside.
 */
typedef struct fixed_coordinate {
    uint32_t whole, fraction;
} fixed_coordinate;

VISUM_INLINE fixed_coordinate fix_coordinate(float value, int32_t origin, bool is_staged)
{
    /* The bits of a subnormal float are a whole number, so scaling down to one rounds. A fraction
     * that rounds up to the next pixel gives the same result there. Fractions count from the
     * origin, or if that may be far, from a pixel `near` and before the position. */
    const float one = visum_float_from_bits(1 << BILINEAR_BITS), near = value + 12582911.0F;
    const float start =
        is_staged ? (float)-origin * one : visum_fmaf(near, -one, 12582912.0F * one);
    const uint32_t bits = visum_float_bits(visum_fmaf(value, one, start));
    const uint32_t skipped = is_staged ? 0 : visum_float_bits(near) - 0x4b400000 - (uint32_t)origin;
    const fixed_coordinate found = {(bits >> BILINEAR_BITS) + skipped,
                                    bits & ((1 << BILINEAR_BITS) - 1)};
    return found;
}

VISUM_INLINE uint32_t load_word(const uint32_t *from, bool is_staged)
{
    return is_staged ? *from : visum_load4(from);
}

/* The bytes of two neighbouring pixels, in whole words. Only the low two bits of `byte` count. */
typedef struct neighbours {
    uint32_t words[3], byte;
} neighbours;

typedef struct pixel_taps {
    neighbours top, bottom;
    uint32_t right, down; /* the fractions */
    bool outside;
} pixel_taps;

VISUM_INLINE neighbours load_neighbours(const uint8_t *aligned, uint32_t byte, bool is_staged)
{
    const uint32_t *words = (const uint32_t *)aligned, skew = byte & 3;
    const uint32_t first = load_word(words, is_staged);
    const uint32_t second =
        CHANNELS > 2 || is_staged || skew + 2 * CHANNELS > 4 ? load_word(words + 1, is_staged) : 0;
    const uint32_t third =
        (is_staged ? CHANNELS == 3 : skew + 2 * CHANNELS > 8) ? load_word(words + 2, is_staged) : 0;
    const neighbours found = {{first, second, third}, byte};
    return found;
}

VISUM_INLINE visum_words2 align_neighbours(neighbours of)
{
    const visum_words2 found = {{visum_funnel_right(of.words[0], of.words[1], 8 * of.byte),
                                 visum_funnel_right(of.words[1], of.words[2], 8 * of.byte)}};
    return found;
}

VISUM_INLINE uint32_t blend_bytes(pixel_taps taps)
{
    const visum_words2 top = align_neighbours(taps.top), bottom = align_neighbours(taps.bottom);
    const uint32_t right = taps.right, down = taps.down;
    const uint32_t both = (right * down + (1 << (BILINEAR_BITS - 1))) >> BILINEAR_BITS;
    const uint32_t lower = both * 65535 + down,
                   upper = right * 65535 + (1 << BILINEAR_BITS) - lower;
    uint32_t sums[4] = {0, 0, 0, 0};
    VISUM_UNROLL
    for (int c = 0; c < CHANNELS; c++) {
        const uint32_t selector =
            (0x1100 + 0x1010 * CHANNELS + 0x1111 * (uint32_t)(c & 2)) & 0x7777;
        sums[c] = visum_dot2(upper, visum_permute(top.word[0], top.word[1], selector), c % 2,
                             1 << (BILINEAR_BITS - 1));
        sums[c] = visum_dot2(lower, visum_permute(bottom.word[0], bottom.word[1], selector), c % 2,
                             sums[c])
                  << (16 - BILINEAR_BITS);
    }
    if (CHANNELS == 3)
        return visum_permute(visum_permute(sums[0], sums[1], 0x62), sums[2], 0x0610);
    return CHANNELS == 1 ? sums[0] >> 16 : visum_join_bytes(sums[0], sums[1], sums[2], sums[3], 2);
}

/* Any taps stand in for those that the box lacks. An empty box is not read. */
VISUM_INLINE pixel_taps fetch_taps(const source_box *box, position at, bool is_staged)
{
    const fixed_coordinate x = fix_coordinate(at.x, box->x, is_staged),
                           y = fix_coordinate(at.y, box->y, is_staged);
    const bool outside = x.whole >= (uint32_t)box->width || y.whole >= (uint32_t)box->height;
    if (is_staged) {
        const uint32_t offset =
            outside ? 0
                    : y.whole * (uint32_t)box->stride +
                          (x.whole * CHANNELS + (uint32_t)(box->corner - visum_shared()));
        const uint8_t *top = visum_shared() + (offset & ~3U);
        const pixel_taps taps = {load_neighbours(top, offset, true),
                                 load_neighbours(top + box->stride, offset, true), x.fraction,
                                 y.fraction, outside};
        return taps;
    }
    const uint8_t *top = box->corner + (int64_t)(int32_t)(outside ? 0 : y.whole) * box->stride +
                         (outside ? 0 : x.whole * CHANNELS),
                  *bottom = top + box->stride;
    const uint32_t top_skew = (uint32_t)((uintptr_t)top & 3),
                   bottom_skew = (uint32_t)((uintptr_t)bottom & 3);
    const pixel_taps taps = {load_neighbours(top - top_skew, top_skew, false),
                             load_neighbours(bottom - bottom_skew, bottom_skew, false), x.fraction,
                             y.fraction, outside};
    return taps;
}

VISUM_INLINE void find_positions(position at[AT_ONCE], const warp_args *args,
                                 const warp_matrix *matrix, tile_place tile, int32_t row,
                                 bool is_staged)
{
    const int32_t x = (int32_t)tile.x + visum_min32(visum_lane(), tile.room - 1);
    if (is_staged) {
        const visum_words4 *table = (const visum_words4 *)(visum_shared() + (int32_t)(4 * row));
        const visum_words4 terms[] = {table[0], table[WARP_TILE_ROWS / 4],
                                      table[WARP_TILE_ROWS / 2]};
        VISUM_UNROLL
        for (int r = 0; r < AT_ONCE; r++) {
            const row_terms own = {visum_float_from_bits(terms[0].word[r]),
                                   visum_float_from_bits(terms[1].word[r]),
                                   visum_float_from_bits(terms[2].word[r])};
            at[r] = project(matrix, x, own, KIND);
        }
        return;
    }
    VISUM_UNROLL
    for (int r = 0; r < AT_ONCE; r++)
        at[r] = map_position(
            args, matrix, tile.image, x,
            (int32_t)tile.y + (reads_maps(KIND) ? visum_min32(row + r, tile.height - 1) : row + r),
            KIND);
}

/* Gives a constant border's value to the pixels that lie well outside. Returns a bit for each. */
VISUM_INLINE uint32_t take_border(uint32_t pixels[AT_ONCE], const warp_args *args,
                                  const position at[AT_ONCE])
{
    const float width = (float)(int32_t)args->src.width, height = (float)(int32_t)args->src.height;
    const uint32_t border =
        visum_join_bytes(args->outside[0], args->outside[1], args->outside[2], args->outside[3], 0);
    uint32_t taken = 0;
    VISUM_UNROLL
    for (int r = 0; r < AT_ONCE; r++) {
        const bool is_beyond =
            (at[r].x < -1) | (at[r].y < -1) | (at[r].x > width) | (at[r].y > height);
        pixels[r] = is_beyond ? border : pixels[r];
        taken |= is_beyond ? 1U << r : 0;
    }
    return taken;
}

/* Returns a bit for each pixel that is left to the definition. */
VISUM_INLINE uint32_t sample_rows(uint32_t pixels[AT_ONCE], const warp_args *args,
                                  const position at[AT_ONCE], const source_box *box, bool is_staged)
{
    uint32_t left_out = box->width && box->height ? 0 : (1 << AT_ONCE) - 1;
    if (!left_out) {
        pixel_taps taps[AT_ONCE];
        VISUM_UNROLL
        for (int r = 0; r < AT_ONCE; r++)
            taps[r] = fetch_taps(box, at[r], is_staged);
        VISUM_UNROLL
        for (int r = 0; r < AT_ONCE; r++) {
            pixels[r] = blend_bytes(taps[r]);
            left_out |= taps[r].outside ? 1U << r : 0;
        }
    }
    if (left_out && args->border == VISUM_BORDER_CONSTANT)
        left_out &= ~take_border(pixels, args, at);
    return left_out;
}

/* Returns a bit for each of the thread's rows whose pixel it stored wrongly. */
VISUM_INLINE uint32_t warp_from_box(const warp_args *args, const warp_matrix *matrix,
                                    tile_place tile, const source_box *box, bool is_staged)
{
    const int32_t first = ROWS * visum_warp(), end = visum_min32(first + ROWS, tile.height);
    const bool is_plain =
        !(visum_row_alignment(&args->dst) & 3) && tile.room >= 32 && first + ROWS <= tile.height;
    uint8_t *to = visum_row(&args->dst, tile.image, tile.y + first) + tile.x * CHANNELS;
    uint32_t left_out = 0;
    position at[AT_ONCE], next[AT_ONCE]; /* maps are loaded a turn ahead */
    if (reads_maps(KIND))
        find_positions(next, args, matrix, tile, first, false);
    VISUM_NO_UNROLL
    for (int32_t row = first; row < end; row += AT_ONCE) {
        uint32_t pixels[AT_ONCE] = {0};
        VISUM_UNROLL
        for (int r = 0; r < AT_ONCE && reads_maps(KIND); r++)
            at[r] = next[r];
        if (!reads_maps(KIND))
            find_positions(at, args, matrix, tile, row, is_staged);
        else if (row + AT_ONCE < end)
            find_positions(next, args, matrix, tile, row + AT_ONCE, false);
        left_out |= sample_rows(pixels, args, at, box, is_staged) << (row - first);
        if (is_plain) {
            VISUM_UNROLL
            for (int r = 0; r < AT_ONCE; r++, to += args->dst.row_stride)
                visum_store_pixels(to, 32, pixels[r], CHANNELS, true);
        } else {
            VISUM_UNROLL
            for (int r = 0; r < AT_ONCE; r++, to += args->dst.row_stride)
                visum_store_pixels(to, row + r < tile.height ? tile.room : 0, pixels[r], CHANNELS,
                                   false);
        }
    }
    return left_out;
}

#endif
