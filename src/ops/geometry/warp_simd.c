/* Each lane is a pixel. Lanes whose taps lie at or beyond the source's edges take the definition.
 */
#include <stdlib.h>

#include "ops/geometry/warp_host.h"
#include "simd/channels.h"

enum { ROWS_AHEAD = 4 };

typedef struct positions {
    vf32 x, y;
} positions;

/* As map_position(). */
VISUM_INLINE positions find_positions(const warp_args *args, const warp_matrix *matrix,
                                      int64_t image, int32_t x, int32_t y, int32_t count)
{
    const float *m = matrix->at, v = (float)y;
    const vf32 u = vf32_from_s32(vs32_count() + x);
    positions found = {m[0] * u + (m[1] * v + m[2]), m[3] * u + (m[4] * v + m[5])};
    if (reads_maps(args->kind)) {
        const float *xs =
            (const float *)visum_row(&args->map_x, image, y) + (int64_t)x * args->map_step;
        const float *ys =
            (const float *)visum_row(&args->map_y, image, y) + (int64_t)x * args->map_step;
        if (count < LANES32) {
            for (int64_t i = 0; i < count; i++) {
                found.x[i] = xs[i * args->map_step];
                found.y[i] = ys[i * args->map_step];
            }
        } else if (args->map_step == 1) {
            found = (positions){vf32_load(xs), vf32_load(ys)};
            prefetch((uintptr_t)xs, 2 * args->map_x.row_stride * ROWS_AHEAD);
            prefetch((uintptr_t)ys, 2 * args->map_y.row_stride * ROWS_AHEAD);
        } else {
            const vs32 first = (vs32)vf32_load(xs), second = (vs32)vf32_load(xs + LANES32);
            found = (positions){(vf32)vs32_even(first, second), (vf32)vs32_odd(first, second)};
        }
    } else if (args->kind == WARP_PERSPECTIVE) {
        const vf32 scale = 1 / (m[6] * u + (m[7] * v + m[8]));
        found = (positions){found.x * scale, found.y * scale};
    }
    if (args->kind == WARP_FLOW)
        found = (positions){found.x + u, found.y + v};
    const vf32 far = vf32_splat(WARP_FAR);
    return (positions){vf32_min(vf32_max(found.x, -far), far),
                       vf32_min(vf32_max(found.y, -far), far)};
}

typedef struct coordinates {
    vs32 whole;
    vf32 fraction;
} coordinates;

VISUM_INLINE coordinates split_coordinates(vf32 values, bool nearest)
{
    const vs32 near = vs32_round(values),
               whole = nearest ? near : near + (vf32_from_s32(near) > values);
    return (coordinates){whole, values - vf32_from_s32(whole)};
}

/* Channel c of the pixels in gathered words, as a sample's bits. */
VISUM_INLINE vs32 gathered_bits(const vs32 *words, int64_t c, visum_type type)
{
    const int size = visum_sample_size(type);
    const vs32 word = words[c * size / 4];
    return size == 4 ? word : word >> (int)(c * size % 4 * 8) & (size == 1 ? 0xff : 0xffff);
}

VISUM_INLINE vf32 gathered_values(const vs32 *words, int64_t c, visum_type type)
{
    const vs32 bits = gathered_bits(words, c, type);
    return type == VISUM_F32 ? (vf32)bits
                             : vf32_from_s32(type == VISUM_S16 ? (bits ^ 0x8000) - 0x8000 : bits);
}

VISUM_INLINE vf32 between_lanes(vf32 first, vf32 second, vf32 fraction)
{
    return vf32_select(fraction == 0, first, first + (second - first) * fraction);
}

VISUM_INLINE vf32 cubic_lanes(int tap, vf32 fraction)
{
    const vf32 t = vf32_abs((float)(tap - 1) - fraction);
    return tap == 0 || tap == 3 ? CUBIC_FAR(t, OPENCV_CUBIC) : CUBIC_NEAR(t, OPENCV_CUBIC);
}

/* The first taps of some pixels. */
typedef struct corners {
    const uint8_t *image;
    int64_t stride;
    const int32_t *offsets;
    vf32 x, y; /* fractions */
} corners;

enum { MOST_TAPS = 4, MOST_WORDS = 4 * MOST_TAPS };

/* Gathers all that the taps hold, row by row. */
VISUM_INLINE void gather_taps(vs32 words[][MOST_WORDS], const corners *at, int taps,
                              int64_t pixel_bytes)
{
    for (int j = 0; j < taps; j++)
        for (int64_t i = 0; i < taps * pixel_bytes; i += BLOCK_BYTES)
            vs32_gather_blocks(words[j] + i / 4, at->image + j * at->stride + i, at->offsets);
}

VISUM_INLINE vs32 sample_channel(vs32 words[][MOST_WORDS], const corners *at, int64_t c,
                                 int64_t channels, int taps, visum_type type)
{
    vf32 rows[MOST_TAPS], sum = {0};
    VISUM_UNROLL
    for (int j = 0; j < taps; j++) {
        vf32 values[MOST_TAPS];
        rows[j] = vf32_splat(0);
        VISUM_UNROLL
        for (int i = 0; i < taps; i++) {
            values[i] = gathered_values(words[j], i * channels + c, type);
            rows[j] += cubic_lanes(i, at->x) * values[i];
        }
        rows[j] = taps == 2 ? between_lanes(values[0], values[1], at->x) : rows[j];
        sum += cubic_lanes(j, at->y) * rows[j];
    }
    return vs32_sample_bits(taps == 2 ? between_lanes(rows[0], rows[1], at->y) : sum, type);
}

/* A linear sample of u8, as the bytes of each lane. */
VISUM_INLINE vs32 blend_bytes(const corners *at, int channels)
{
    const int32_t one = 1 << BILINEAR_BITS;
    const vs32 right = vs32_round(at->x * (float)one), bottom = vs32_round(at->y * (float)one);
    const vs32 both = (vs32_dot2((vs16)right, (vs16)bottom) + one / 2) >> BILINEAR_BITS;
    const vs32 weights[] = {(one - right - bottom + both) | (right - both) << 16,
                            (bottom - both) | both << 16};
    vs32 sums[4], pixels = {0};
    VISUM_UNROLL
    for (int j = 0; j < 2; j++) {
        vs32 words[4];
        vs32_gather_blocks(words, at->image + j * at->stride, at->offsets);
        const vu32 first = (vu32)words[0];
        const vu32 second = channels <= 2   ? first >> 8 * channels
                            : channels == 3 ? first >> 24 | (vu32)words[1] << 8
                                            : (vu32)words[1];
        const vu32 low = (first & 0xffff) | second << 16,
                   high = first >> 16 | (second & 0xffff0000);
        VISUM_UNROLL
        for (int c = 0; c < channels; c++)
            sums[c] = (j ? sums[c] : vs32_splat(one / 2)) +
                      vs32_dot2((vs16)(c % 2 ? (vu16)(c < 2 ? low : high) >> 8
                                             : (vu16)(c < 2 ? low : high) & 255),
                                (vs16)weights[j]);
    }
    VISUM_UNROLL
    for (int c = 0; c < channels; c++)
        pixels |= (vs32)((vu32)sums[c] >> BILINEAR_BITS << 8 * c);
    return pixels;
}

VISUM_INLINE void store_bytes(uint8_t *to, vs32 pixels, int32_t count, int channels)
{
    static const uint8_t without_fourth[] = {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0};
    if (channels == 4) {
        vu8_store_within(to, (vu8)pixels, 4 * (int64_t)count);
    } else if (channels != 3) {
        vs32_store_samples(to, channels == 1 ? VISUM_U8 : VISUM_U16, pixels, count);
    } else if (VECTOR_HAS_LOOKUP && count >= LANES32 + 2) {
        vu8_store_blocks(to, 12, vu8_lookup((vu8)pixels, vu8_load_blocks(without_fourth, 0)));
    } else {
        for (int64_t i = 0; i < visum_min(count, LANES32); i++)
            memcpy(to + 3 * i, (const int32_t *)&pixels + i, 3);
    }
}

VISUM_INLINE void copy_pixels(uint8_t *to, const corners *at, int32_t count, int64_t size)
{
    for (int64_t i = 0; i < visum_min(count, LANES32); i++)
        memcpy(to + i * size, at->image + at->offsets[i], (size_t)size);
}

static void copy_nearest(uint8_t *to, const corners *at, int32_t count, int64_t pixel_bytes)
{
    switch (pixel_bytes) {
    case 1: copy_pixels(to, at, count, 1); break;
    case 2: copy_pixels(to, at, count, 2); break;
    case 3: copy_pixels(to, at, count, 3); break;
    case 4: copy_pixels(to, at, count, 4); break;
    case 6: copy_pixels(to, at, count, 6); break;
    case 8: copy_pixels(to, at, count, 8); break;
    case 12: copy_pixels(to, at, count, 12); break;
    default: copy_pixels(to, at, count, 16); break;
    }
}

VISUM_INLINE void store_planes_as(uint8_t *to, const vs32 planes[4], int channels, int32_t count,
                                  visum_type type)
{
    switch (channels) {
    case 2: vs32_store_channels(to, type, planes, 2, count); break;
    case 3: vs32_store_channels(to, type, planes, 3, count); break;
    default: vs32_store_channels(to, type, planes, 4, count); break;
    }
}

static void store_planes(uint8_t *to, const vs32 planes[4], int channels, int32_t count,
                         visum_type type)
{
    VISUM_WITH_SAMPLE_TYPE(type, store_planes_as, to, planes, channels, count);
}

/* `channels` is 0 unless it is a constant, for u8. `count` is how many pixels the tile's row has
 * left. */
VISUM_INLINE void store_lanes(uint8_t *to, const warp_args *args, const corners *at,
                              bool is_constant, int32_t count, int taps, visum_type type,
                              int channels)
{
    if (channels) {
        const uint32_t *outside = args->outside;
        store_bytes(to,
                    is_constant ? vs32_splat((int32_t)(outside[0] | outside[1] << 8 |
                                                       outside[2] << 16 | outside[3] << 24))
                                : blend_bytes(at, channels),
                    count, channels);
        return;
    }
    const int64_t pixel_bytes = (int64_t)args->channels * visum_sample_size(type);
    if (taps == 1 && !is_constant) {
        copy_nearest(to, at, count, pixel_bytes);
        return;
    }
    vs32 words[MOST_TAPS][MOST_WORDS], planes[4];
    if (!is_constant)
        gather_taps(words, at, taps, pixel_bytes);
    for (int c = 0; c < args->channels; c++)
        planes[c] = is_constant ? vs32_splat((int32_t)args->outside[c])
                                : sample_channel(words, at, c, args->channels, taps, type);
    if (args->channels == 1)
        vs32_store_samples(to, type, planes[0], count);
    else
        store_planes(to, planes, args->channels, count, type);
}

/* Offsets have 32 bits, so they count from a row near the first lane's, and reach only so far. */
typedef struct inner_area {
    int32_t width, height; /* where the first tap may lie */
    int32_t rows;          /* that offsets reach */
} inner_area;

static inner_area find_inner_area(const warp_args *args, int taps)
{
    const int64_t pixel_bytes = (int64_t)args->channels * visum_sample_size(args->type);
    const int64_t stride = visum_max(llabs(args->src.row_stride), 1),
                  columns = taps == 1
                                ? 1
                                : visum_div_up(visum_round_up(taps * pixel_bytes, BLOCK_BYTES),
                                               pixel_bytes);
    return (inner_area){
        taps > MOST_TAPS ? 0 : (int32_t)(args->src.width - columns + 1),
        (int32_t)(args->src.height - taps + 1),
        (int32_t)visum_min((INT32_MAX - args->src.width * pixel_bytes) / stride, args->src.height)};
}

/* The processor cannot foresee a path across the source's rows. */
VISUM_INLINE void fetch_ahead(const warp_args *args, const warp_matrix *matrix, int64_t image,
                              int32_t x, int32_t y, int64_t pixel_bytes)
{
    const position at = map_position(args, matrix, image, x, y, args->kind);
    prefetch_bytes((uintptr_t)visum_row(&args->src, image, 0),
                   (int64_t)((uint64_t)(int64_t)tame(at.y) * (uint64_t)args->src.row_stride) +
                       (int64_t)tame(at.x) * pixel_bytes,
                   LANES32 * pixel_bytes);
    prefetch_bytes((uintptr_t)visum_row(&args->dst, image, y), x * pixel_bytes,
                   LANES32 * pixel_bytes);
}

VISUM_INLINE void warp_row(const warp_args *args, int64_t image, int32_t first, int32_t end,
                           int32_t y, int taps, visum_type type, int channels)
{
    const warp_matrix matrix = args->matrices ? args->matrices[image] : args->matrix;
    const inner_area inner = find_inner_area(args, taps);
    const int64_t pixel_bytes =
                      channels ? channels : (int64_t)args->channels * visum_sample_size(type),
                  stride = args->src.row_stride;
    const int32_t width = (int32_t)args->src.width, height = (int32_t)args->src.height,
                  reach = (taps - 1) / 2;
    const int32_t later = (int32_t)visum_min(y + ROWS_AHEAD, args->dst.height - 1);
    uint8_t *row = visum_row(&args->dst, image, y);
    for (int32_t x = first; x < end; x += LANES32) {
        const positions at = find_positions(args, &matrix, image, x, y, end - x);
        const coordinates u = split_coordinates(at.x, taps == 1),
                          v = split_coordinates(at.y, taps == 1);
        const vs32 left = u.whole - reach, top = v.whole - reach;
        const int32_t base =
            inner.rows == height ? 0 : visum_clamp32(top[0] - inner.rows / 2, 0, height - 1);
        const vs32 inside = (left >= 0) & (left < inner.width) & (top >= base) &
                            (top < visum_min32(inner.height, base + inner.rows));
        int32_t offsets[LANES32];
        vs32_store_for_scalars(offsets, (vs32)((vu32)(top - base) * (uint32_t)stride +
                                               (vu32)left * (uint32_t)pixel_bytes) &
                                            inside);
        const corners taken = {visum_row(&args->src, image, base), stride, offsets, u.fraction,
                               v.fraction};
        fetch_ahead(args, &matrix, image, x, later, pixel_bytes);
        uint32_t rest = vs32_signs(~inside);
        if (rest != (1U << LANES32) - 1 && taps <= MOST_TAPS && base < inner.height) {
            store_lanes(row + x * pixel_bytes, args, &taken, false, end - x, taps, type, channels);
        } else if (args->border == VISUM_BORDER_CONSTANT) {
            store_lanes(row + x * pixel_bytes, args, &taken, true, end - x, taps, type, channels);
            rest = vs32_signs((left > -taps) & (left < width) & (top > -taps) & (top < height));
        }
        for (; rest && x + __builtin_ctz(rest) < end; rest &= rest - 1) {
            const int lane = __builtin_ctz(rest);
            visum_warp_pixel(args, image, x + lane, y, (position){at.x[lane], at.y[lane]});
        }
    }
}

VISUM_INLINE void warp_row_of_samples(const warp_args *args, int64_t image, int32_t first,
                                      int32_t end, int32_t y, visum_type type)
{
    const int taps = taps_of(args->interpolation);
    if (taps == 1)
        warp_row(args, image, first, end, y, 1, type == VISUM_S16 ? VISUM_U16 : type, 0);
    else if (taps == 2 && type != VISUM_U8)
        warp_row(args, image, first, end, y, 2, type, 0);
    else if (taps == 4)
        warp_row(args, image, first, end, y, 4, type, 0);
    else
        warp_row(args, image, first, end, y, 8, args->type, 0);
}

static void warp_any_row(const warp_args *args, int64_t image, int32_t first, int32_t end,
                         int32_t y)
{
    switch (args->type == VISUM_U8 && args->interpolation == VISUM_LINEAR ? args->channels : 0) {
    case 1: warp_row(args, image, first, end, y, 2, VISUM_U8, 1); break;
    case 2: warp_row(args, image, first, end, y, 2, VISUM_U8, 2); break;
    case 3: warp_row(args, image, first, end, y, 2, VISUM_U8, 3); break;
    case 4: warp_row(args, image, first, end, y, 2, VISUM_U8, 4); break;
    default: VISUM_WITH_SAMPLE_TYPE(args->type, warp_row_of_samples, args, image, first, end, y);
    }
}

void VISUM_SIMD(visum_warp_tile)(const void *context, int64_t index, int worker)
{
    const warp_args *args = context;
    const int64_t band = index / args->grid.across;
    const int32_t x = (int32_t)(index % args->grid.across) * CPU_WARP_COLUMNS,
                  top = (int32_t)(band % args->grid.down) * CPU_WARP_ROWS;
    (void)worker;
    for (int32_t y = top; y < visum_min(top + CPU_WARP_ROWS, args->dst.height); y++)
        warp_any_row(args, band / args->grid.down, x,
                     (int32_t)visum_min(x + CPU_WARP_COLUMNS, args->dst.width), y);
}
