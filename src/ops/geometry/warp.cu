/* A warp with TAPS a side, whose positions are of KIND: of u8 with CHANNELS channels, or with none
 * of any samples, unless their TYPE and the SAMPLES in a pixel are given. A thread takes a pixel in
 * each of some rows.
 *
 * A turned row crosses many lines of the cache, so a block first copies the box that a matrix takes
 * its tile to into shared memory, if that has room. Pixels whose taps lie outside the box, or
 * without one near the source's edges, take the definition. */
#include "cuda/runs.h"
#include "ops/geometry/warp.h"

#define KIND_OF(args) (CHANNELS ? KIND : (args)->kind)
#if CHANNELS || defined(TYPE)
#define IS_SPECIAL true
#else
#define IS_SPECIAL false
#endif

enum {
    ROWS = WARP_TILE_ROWS / (WARP_THREADS / 32),
    AT_ONCE = CHANNELS ? 4 : 1,
    REACH = (TAPS - 1) / 2
};

/* Where the first tap of a pixel may lie to be read from `corner`, which is pixel (x, y). */
typedef struct source_box {
    const uint8_t *corner;
    int32_t stride;
    int32_t x, y, width, height;
} source_box;

VISUM_INLINE int32_t pixel_bytes_of(const warp_args *args)
{
    return CHANNELS ? CHANNELS : args->channels * visum_sample_size(args->type);
}

/* Whole words stay inside a row this far from its ends. It is empty past the sides that
 * fix_coordinate() can count. */
VISUM_INLINE source_box whole_source(const warp_args *args, int64_t image)
{
    const int32_t margin = CHANNELS ? (2 + CHANNELS) / (CHANNELS + !CHANNELS) : 0,
                  stride = (int32_t)args->src.row_stride;
    const source_box box = {visum_row(&args->src, image, 0) + (int32_t)(margin * CHANNELS),
                            stride,
                            margin,
                            0,
                            stride == args->src.row_stride &&
                                    visum_max(args->src.width, args->src.height) < 1 << 21
                                ? visum_max32((int32_t)args->src.width - TAPS + 1 - 2 * margin, 0)
                                : 0,
                            visum_max32((int32_t)args->src.height - TAPS + 1, 0)};
    return box;
}

/* For a whole warp: the least and the greatest of four lanes' whole positions. */
VISUM_INLINE void find_range(int32_t *least, int32_t *most, float value)
{
    *least = *most = (int32_t)visum_floorf(tame(value));
    VISUM_UNROLL
    for (int lanes = 1; lanes <= 2; lanes++) {
        *least = visum_min32(*least, (int32_t)visum_shuffle_xor((uint32_t)*least, lanes));
        *most = visum_max32(*most, (int32_t)visum_shuffle_xor((uint32_t)*most, lanes));
    }
}

VISUM_INLINE void copy_box(const uint8_t *from, int64_t stride, int32_t pitch, int32_t chunks,
                           int32_t rows, bool is_aligned)
{
    enum { LOADS = 5 };
    const uint32_t reciprocal = (uint32_t)(1048576.0F / (float)chunks) + 1;
    VISUM_NO_UNROLL
    for (int32_t first = visum_thread(); first < chunks * rows; first += LOADS * WARP_THREADS) {
        visum_words4 loaded[LOADS];
        int32_t places[LOADS];
        VISUM_UNROLL
        for (int i = 0; i < LOADS; i++) {
            const int32_t index = first + i * WARP_THREADS,
                          row = (int32_t)((uint32_t)index * reciprocal >> 20),
                          byte = 16 * (index - row * chunks);
            places[i] = row * pitch + byte;
            if (index < chunks * rows)
                loaded[i] = visum_load_chunk(from + row * stride + byte, is_aligned);
        }
        VISUM_UNROLL
        for (int i = 0; i < LOADS; i++)
            if (first + i * WARP_THREADS < chunks * rows)
                *(visum_words4 *)(visum_shared() + places[i]) = loaded[i];
    }
}

/* For the whole block. Returns false if there is no room. */
VISUM_INLINE bool stage_box(source_box *box, const warp_args *args, const warp_matrix *matrix,
                            tile_place tile)
{
    const position corner = map_position(
        args, matrix, tile.image, (int32_t)tile.x + (visum_lane() & 1) * 31,
        (int32_t)tile.y + (visum_lane() >> 1 & 1) * (WARP_TILE_ROWS - 1), KIND_OF(args));
    const int32_t pixel_bytes = pixel_bytes_of(args),
                  row_bytes = (int32_t)args->src.width * pixel_bytes;
    const bool is_aligned = !(visum_row_alignment(&args->src) & 15);
    int32_t left, right, top, bottom;
    find_range(&left, &right, corner.x);
    find_range(&top, &bottom, corner.y);
    left = visum_clamp32(left - REACH, is_aligned ? 0 : 16, (int32_t)args->src.width);
    top = visum_max32(top - REACH, 0);
    right = visum_clamp32(right + 1 + TAPS - REACH, 0, (int32_t)args->src.width);
    bottom = visum_min32(bottom + 1 + TAPS - REACH, (int32_t)args->src.height);
    const int32_t first = left * pixel_bytes & ~15,
                  end =
                      visum_min32(right * pixel_bytes + 15, row_bytes - (is_aligned ? 0 : 4)) & ~15;
    const int32_t chunks = (end - first) >> 4, rows = bottom - top, pitch = (end - first) | 16;
    if (chunks > 128 || rows > 256 || right - left > 256 ||
        (chunks > 0 && rows > 0 && pitch * rows + 16 > args->shared_bytes))
        return false;
    if (chunks > 0 && rows > 0 && is_aligned)
        copy_box(visum_row(&args->src, tile.image, top) + first, args->src.row_stride, pitch,
                 chunks, rows, true);
    else if (chunks > 0 && rows > 0)
        copy_box(visum_row(&args->src, tile.image, top) + first, args->src.row_stride, pitch,
                 chunks, rows, false);
    visum_barrier();
    const source_box staged = {
        visum_shared() + (left * pixel_bytes - first),
        pitch,
        left,
        top,
        visum_max32(
            visum_min32(right, (int32_t)((uint32_t)visum_max32(end, 0) / (uint32_t)pixel_bytes)) -
                left - TAPS + 1,
            0),
        rows > 0 ? visum_max32(rows - TAPS + 1, 0) : 0};
    *box = staged;
    return true;
}

#if CHANNELS

/* A position in a box: its pixel, and its fraction in BILINEAR_BITS. One far outside stays outside.
 */
typedef struct fixed_coordinate {
    uint32_t whole, fraction;
} fixed_coordinate;

VISUM_INLINE fixed_coordinate fix_coordinate(float value, int32_t origin, bool is_staged)
{
    /* Adding 2^23 rounds a float to a whole number, which is then in its low bits. A fraction that
     * rounds up to the next pixel gives the same result there. Fractions count from the origin, or
     * if that may be far, from a pixel `near` and before the position. */
    const float one = 1 << BILINEAR_BITS, near = value + 12582911.0F;
    const float start =
        is_staged ? (float)(512 - origin) * one : visum_fmaf(near, -one, (12582912.0F + 512) * one);
    const uint32_t bits = visum_float_bits(visum_fmaf(value, one, start)) - 0x4b000000;
    const uint32_t skipped = is_staged ? 0 : visum_float_bits(near) - 0x4b400000 - (uint32_t)origin;
    const fixed_coordinate found = {(bits >> BILINEAR_BITS) + skipped,
                                    bits & ((1 << BILINEAR_BITS) - 1)};
    return found;
}

VISUM_INLINE uint32_t load_word(const uint32_t *from, bool is_staged)
{
    return is_staged ? *from : visum_load4(from);
}

/* The bytes of two neighbouring pixels, by whole words. */
VISUM_INLINE visum_words2 load_neighbours(const uint8_t *from, uint32_t skew, bool is_staged)
{
    const uint32_t *words = (const uint32_t *)(from - skew);
    const uint32_t first = load_word(words, is_staged);
    const uint32_t second =
        CHANNELS > 2 || is_staged || skew + 2 * CHANNELS > 4 ? load_word(words + 1, is_staged) : 0;
    const uint32_t third =
        CHANNELS > 2 && skew + 2 * CHANNELS > 8 ? load_word(words + 2, is_staged) : 0;
    const visum_words2 found = {
        {visum_funnel_right(first, second, 8 * skew), visum_funnel_right(second, third, 8 * skew)}};
    return found;
}

VISUM_INLINE uint32_t blend_bytes(visum_words2 top, visum_words2 bottom, uint32_t right,
                                  uint32_t down)
{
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

/* Sets `outside` if the box lacks the pixel's taps. An empty box is not read. */
VISUM_INLINE uint32_t sample_box(const source_box *box, position at, bool is_staged, bool *outside)
{
    const fixed_coordinate x = fix_coordinate(at.x, box->x, is_staged),
                           y = fix_coordinate(at.y, box->y, is_staged);
    *outside = x.whole >= (uint32_t)box->width || y.whole >= (uint32_t)box->height;
    if (is_staged) {
        const uint32_t offset =
            (uint32_t)(box->corner - visum_shared()) +
            (*outside ? 0 : y.whole * (uint32_t)box->stride + x.whole * CHANNELS);
        return blend_bytes(load_neighbours(visum_shared() + offset, offset & 3, true),
                           load_neighbours(visum_shared() + offset + box->stride, offset & 3, true),
                           x.fraction, y.fraction);
    }
    const uint8_t *top = box->corner + (int64_t)(int32_t)(*outside ? 0 : y.whole) * box->stride +
                         (*outside ? 0 : x.whole * CHANNELS),
                  *bottom = top + box->stride;
    return blend_bytes(load_neighbours(top, (uint32_t)((uintptr_t)top & 3), false),
                       load_neighbours(bottom, (uint32_t)((uintptr_t)bottom & 3), false),
                       x.fraction, y.fraction);
}

VISUM_INLINE uint32_t sample_anywhere(const warp_args *args, int64_t image, position at)
{
    uint32_t bits[4] = {0, 0, 0, 0};
    sample_pixel(bits, args, image, at, 2, VISUM_U8, CHANNELS);
    return visum_join_bytes(bits[0], bits[1], bits[2], bits[3], 0);
}

VISUM_INLINE void find_positions(position at[AT_ONCE], const warp_args *args,
                                 const warp_matrix *matrix, tile_place tile, int32_t row)
{
    const int32_t x = (int32_t)tile.x + visum_min32(visum_lane(), tile.room - 1);
    VISUM_UNROLL
    for (int r = 0; r < AT_ONCE; r++)
        at[r] = map_position(
            args, matrix, tile.image, x,
            (int32_t)tile.y + (reads_maps(KIND) ? visum_min32(row + r, tile.height - 1) : row + r),
            KIND);
}

VISUM_INLINE void warp_rows(const warp_args *args, const warp_matrix *matrix, tile_place tile,
                            const source_box *box, bool is_staged)
{
    const int32_t first = ROWS * visum_warp(), end = visum_min32(first + ROWS, tile.height);
    const bool is_plain =
        !(visum_row_alignment(&args->dst) & 3) && tile.room >= 32 && first + ROWS <= tile.height;
    uint8_t *to = visum_row(&args->dst, tile.image, tile.y + first) + tile.x * CHANNELS;
    position at[AT_ONCE], next[AT_ONCE]; /* maps are loaded a turn ahead */
    if (reads_maps(KIND))
        find_positions(next, args, matrix, tile, first);
    VISUM_NO_UNROLL
    for (int32_t row = first; row < end; row += AT_ONCE) {
        uint32_t pixels[AT_ONCE] = {0},
                 left_out = box->width && box->height ? 0 : (1 << AT_ONCE) - 1;
        VISUM_UNROLL
        for (int r = 0; r < AT_ONCE && reads_maps(KIND); r++)
            at[r] = next[r];
        if (!reads_maps(KIND))
            find_positions(at, args, matrix, tile, row);
        else if (row + AT_ONCE < end)
            find_positions(next, args, matrix, tile, row + AT_ONCE);
        if (!left_out) {
            VISUM_UNROLL
            for (int r = 0; r < AT_ONCE; r++) {
                bool outside = false;
                pixels[r] = sample_box(box, at[r], is_staged, &outside);
                left_out |= outside ? 1U << r : 0;
            }
        }
        VISUM_NO_UNROLL
        for (; left_out; left_out &= left_out - 1) {
            const uint32_t bit = left_out & (0 - left_out);
            position own = at[0];
            VISUM_UNROLL
            for (int r = 1; r < AT_ONCE; r++) {
                own.x = bit >> r & 1 ? at[r].x : own.x;
                own.y = bit >> r & 1 ? at[r].y : own.y;
            }
            const uint32_t pixel = sample_anywhere(args, tile.image, own);
            VISUM_UNROLL
            for (int r = 0; r < AT_ONCE; r++)
                pixels[r] = bit >> r & 1 ? pixel : pixels[r];
        }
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
}

#else

VISUM_INLINE void sample_box(uint8_t *to, int32_t channels, const uint8_t *corner, int32_t stride,
                             coordinate x, coordinate y, visum_type type)
{
    VISUM_NO_UNROLL
    for (int32_t c = 0; c < channels; c++)
        visum_write_bits(to, c, type,
                         sample_inside(corner + (int32_t)(c * visum_sample_size(type)), stride,
                                       channels, x.fraction, y.fraction, TAPS, type));
}

VISUM_INLINE void warp_rows(const warp_args *args, const warp_matrix *matrix, tile_place tile,
                            const source_box *box, bool is_staged)
{
    const int32_t pixel_bytes = pixel_bytes_of(args), first = ROWS * visum_warp();
    uint8_t *to =
        visum_row(&args->dst, tile.image, tile.y + first) + (tile.x + visum_lane()) * pixel_bytes;
    VISUM_NO_UNROLL
    for (int32_t row = first;
         row < visum_min32(first + ROWS, tile.height) && visum_lane() < tile.room;
         row++, to += args->dst.row_stride) {
        const position at = map_position(args, matrix, tile.image, (int32_t)tile.x + visum_lane(),
                                         (int32_t)tile.y + row, KIND_OF(args));
        const coordinate x = split_coordinate(at.x, TAPS == 1),
                         y = split_coordinate(at.y, TAPS == 1);
        const uint32_t left = (uint32_t)(x.whole - REACH - box->x),
                       top = (uint32_t)(y.whole - REACH - box->y);
        if (left < (uint32_t)box->width && top < (uint32_t)box->height) {
            const uint8_t *corner =
                box->corner + (int64_t)(int32_t)top * box->stride + left * (uint32_t)pixel_bytes;
            /* With known channels in shared memory, a row's taps lie at constant offsets. */
            if (is_staged && (IS_SPECIAL || (args->channels == 1 && TAPS <= 4)))
                VISUM_WITH_SAMPLE_TYPE(args->type, sample_box, to, IS_SPECIAL ? args->channels : 1,
                                       visum_shared() + (uint32_t)(corner - visum_shared()),
                                       box->stride, x, y);
            else
                VISUM_WITH_SAMPLE_TYPE(args->type, sample_box, to, args->channels, corner,
                                       box->stride, x, y);
            continue;
        }
        uint32_t bits[4] = {0, 0, 0, 0};
        sample_pixel(bits, args, tile.image, at, TAPS, args->type, args->channels);
        VISUM_UNROLL
        for (int c = 0; c < 4; c++)
            if (c < args->channels)
                visum_write_bits(to, c, args->type, bits[c]);
    }
}

#endif

VISUM_INLINE void warp_tile(const warp_args *args)
{
    const tile_place tile = find_tile(&args->grid);
    warp_matrix matrix;
    VISUM_UNROLL
    for (int i = 0; i < 9; i++)
        matrix.at[i] = args->matrices
                           ? visum_float_from_bits(visum_load4(&args->matrices[tile.image].at[i]))
                           : args->matrix.at[i];
    source_box box = whole_source(args, tile.image);
    const bool is_staged = !reads_maps(KIND_OF(args)) && stage_box(&box, args, &matrix, tile);
    if (IS_SPECIAL && is_staged)
        warp_rows(args, &matrix, tile, &box, true);
    else
        warp_rows(args, &matrix, tile, &box, !IS_SPECIAL && is_staged);
}

VISUM_KERNEL(KERNEL, warp_args, WARP_THREADS, IS_SPECIAL ? 6 : TAPS == 8 ? 3 : 5)
{
#ifdef TYPE
    warp_args known = args;
    known.type = TYPE;
    known.channels = SAMPLES;
    warp_tile(&known);
#else
    warp_tile(&args);
#endif
}
