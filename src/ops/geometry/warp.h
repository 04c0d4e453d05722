/* Warps: where each result lies in the source, and its value there, for up to four channels. Shared
 * by C and CUDA. */
#ifndef VISUM_OPS_GEOMETRY_WARP_H
#define VISUM_OPS_GEOMETRY_WARP_H

#include "ops/geometry/weights.h"

/* A flow is a map of how far each position lies from its pixel. */
enum { WARP_AFFINE, WARP_PERSPECTIVE, WARP_MAPS, WARP_FLOW, WARP_KINDS };

VISUM_INLINE bool reads_maps(int32_t kind)
{
    return kind >= WARP_MAPS;
}

/* From the destination to the source. */
typedef struct warp_matrix {
    float at[9];
} warp_matrix;

enum {
    WARP_THREADS = 128,
    WARP_TILE_ROWS = 64,                      /* of 32 pixels */
    WARP_TERMS_BYTES = 3 * 4 * WARP_TILE_ROWS /* in shared memory, before the source's pixels */
};

typedef struct warp_args {
    visum_view src, dst;
    visum_view map_x, map_y;
    int32_t map_step; /* floats from one position of a map to the next */
    int32_t kind, channels;
    visum_type type;
    visum_interpolation interpolation;
    visum_border border;
    uint32_t outside[4];         /* the bits of a constant border's elements */
    const warp_matrix *matrices; /* one for each image; or NULL, if they share: */
    warp_matrix matrix;
    tile_grid grid;
    int32_t shared_bytes;
} warp_args;

typedef struct position {
    float x, y;
} position;

/* Positions are cut to this, and NaN lies at its negative. */
#define WARP_FAR 1073741824.0F

VISUM_INLINE float tame(float coordinate)
{
    return coordinate > -WARP_FAR ? (coordinate < WARP_FAR ? coordinate : WARP_FAR) : -WARP_FAR;
}

/* The part of each of a matrix's three sums that a whole row of results shares. */
typedef struct row_terms {
    float x, y, w;
} row_terms;

VISUM_INLINE row_terms find_row_terms(const warp_matrix *matrix, int32_t y)
{
    const float *m = matrix->at, v = (float)y;
    const row_terms found = {m[1] * v + m[2], m[4] * v + m[5], m[7] * v + m[8]};
    return found;
}

VISUM_INLINE position project(const warp_matrix *matrix, int32_t x, row_terms row, int32_t kind)
{
    const float *m = matrix->at, u = (float)x;
    position found = {m[0] * u + row.x, m[3] * u + row.y};
    if (kind == WARP_PERSPECTIVE) {
        const float scale = 1 / (m[6] * u + row.w);
        found.x *= scale;
        found.y *= scale;
    }
    return found;
}

VISUM_INLINE position map_position(const warp_args *args, const warp_matrix *matrix, int64_t image,
                                   int32_t x, int32_t y, int32_t kind)
{
    if (!reads_maps(kind))
        return project(matrix, x, find_row_terms(matrix, y), kind);
    position found = {
        ((const float *)visum_row(&args->map_x, image, y))[(int32_t)(x * args->map_step)],
        ((const float *)visum_row(&args->map_y, image, y))[(int32_t)(x * args->map_step)]};
    if (kind == WARP_FLOW) {
        found.x += (float)x;
        found.y += (float)y;
    }
    return found;
}

VISUM_INLINE int taps_of(visum_interpolation interpolation)
{
    return interpolation == VISUM_NEAREST ? 1 : 2 * interpolation;
}

/* A pixel's place along one axis. */
typedef struct coordinate {
    int32_t whole;
    float fraction;
} coordinate;

VISUM_INLINE coordinate split_coordinate(float value, bool nearest)
{
    value = tame(value);
    const float whole = nearest ? visum_rintf(value) : visum_floorf(value);
    const coordinate found = {(int32_t)whole, value - whole};
    return found;
}

/* As visum_border_index(), which is slower for having 64 bits. */
VISUM_INLINE int32_t source_index(int32_t i, int64_t size, visum_border border)
{
    return (uint32_t)i < (uint32_t)size ? i : (int32_t)visum_border_index(i, size, border);
}

VISUM_INLINE uint32_t source_bits(const warp_args *args, int64_t image, int32_t row, int32_t column,
                                  int c, visum_type type, int channels)
{
    if (row < 0 || column < 0)
        return visum_in_register(args->outside[c]);
    return visum_read_bits(visum_row(&args->src, image, row), (int32_t)(column * channels + c),
                           type);
}

/* For u8, the weights of the four pixels of a linear sample, which add up to 2^14. */
enum { BILINEAR_BITS = 14 };

typedef struct bilinear_weights {
    int32_t top_left, top_right, bottom_left, bottom_right;
} bilinear_weights;

VISUM_INLINE bilinear_weights weigh_corners(float x_fraction, float y_fraction)
{
    const int32_t one = 1 << BILINEAR_BITS;
    /* Adding 2^23 rounds a float to a whole number, which is then in its low bits. */
    const int32_t right =
        (int32_t)(visum_float_bits(x_fraction * (float)one + 8388608.0F) & 0xffff);
    const int32_t bottom =
        (int32_t)(visum_float_bits(y_fraction * (float)one + 8388608.0F) & 0xffff);
    const int32_t both = (right * bottom + one / 2) >> BILINEAR_BITS;
    const bilinear_weights found = {one - right - bottom + both, right - both, bottom - both, both};
    return found;
}

/* With a fraction of 0 the second does not count, even if it is NaN. */
VISUM_INLINE float between(float first, float second, float fraction)
{
    return fraction == 0 ? first : first + (second - first) * fraction;
}

VISUM_INLINE uint32_t blend_corners(uint32_t a, uint32_t b, uint32_t c, uint32_t d, float x,
                                    float y, visum_type type)
{
    const bilinear_weights weights = weigh_corners(x, y);
    if (type == VISUM_U8)
        return (a * (uint32_t)weights.top_left + b * (uint32_t)weights.top_right +
                c * (uint32_t)weights.bottom_left + d * (uint32_t)weights.bottom_right +
                (1 << (BILINEAR_BITS - 1))) >>
               BILINEAR_BITS;
    return visum_sample_bits(
        between(between(visum_sample_value(a, type), visum_sample_value(b, type), x),
                between(visum_sample_value(c, type), visum_sample_value(d, type), x), y),
        type);
}

VISUM_INLINE void sample_linearly(uint32_t bits[4], const warp_args *args, int64_t image,
                                  coordinate x, coordinate y, visum_type type, int channels)
{
    const int32_t left = source_index(x.whole, args->src.width, args->border),
                  right = source_index(x.whole + 1, args->src.width, args->border);
    const int32_t top = source_index(y.whole, args->src.height, args->border),
                  bottom = source_index(y.whole + 1, args->src.height, args->border);
    VISUM_UNROLL
    for (int c = 0; c < 4; c++)
        bits[c] = c >= channels
                      ? 0
                      : blend_corners(source_bits(args, image, top, left, c, type, channels),
                                      source_bits(args, image, top, right, c, type, channels),
                                      source_bits(args, image, bottom, left, c, type, channels),
                                      source_bits(args, image, bottom, right, c, type, channels),
                                      x.fraction, y.fraction, type);
}

VISUM_INLINE float tap_weight(int tap, float fraction, int taps)
{
    const float distance = (float)(tap + 1 - (taps >> 1)) - fraction;
    if (taps == 8)
        return lanczos_weight(distance, 4);
    return tap == 0 || tap == 3 ? CUBIC_FAR(visum_fabsf(distance), OPENCV_CUBIC)
                                : CUBIC_NEAR(visum_fabsf(distance), OPENCV_CUBIC);
}

/* With 4 taps or 8 a side. Only Lanczos's weights need dividing by their sum. */
VISUM_INLINE void sample_widely(uint32_t bits[4], const warp_args *args, int64_t image,
                                coordinate x, coordinate y, int taps, visum_type type, int channels)
{
    float weights[8], sums[4] = {0, 0, 0, 0}, x_total = 0, y_total = 0;
    int32_t columns[8];
    VISUM_UNROLL
    for (int i = 0; i < taps; i++) {
        weights[i] = tap_weight(i, x.fraction, taps);
        columns[i] = source_index(x.whole + i + 1 - taps / 2, args->src.width, args->border);
        x_total += weights[i];
    }
    VISUM_NO_UNROLL
    for (int j = 0; j < taps; j++) {
        const int32_t row =
            source_index(y.whole + j + 1 - taps / 2, args->src.height, args->border);
        const float weight = tap_weight(j, y.fraction, taps);
        y_total += weight;
        VISUM_UNROLL
        for (int c = 0; c < 4; c++) {
            float sum = 0;
            VISUM_UNROLL
            for (int i = 0; i < taps; i++)
                if (c < channels)
                    sum += weights[i] *
                           visum_sample_value(
                               source_bits(args, image, row, columns[i], c, type, channels), type);
            sums[c] += weight * sum;
        }
    }
    VISUM_UNROLL
    for (int c = 0; c < 4; c++)
        bits[c] = visum_sample_bits(taps == 8 ? sums[c] / (x_total * y_total) : sums[c], type);
}

/* The same for one channel whose taps all lie in the source, `step` elements apart from `corner`
 * on. */
VISUM_INLINE uint32_t sample_inside(const uint8_t *corner, int64_t stride, int32_t step, float x,
                                    float y, int taps, visum_type type)
{
    if (taps == 1)
        return visum_read_bits(corner, 0, type);
    if (taps == 2)
        return blend_corners(visum_read_bits(corner, 0, type), visum_read_bits(corner, step, type),
                             visum_read_bits(corner + stride, 0, type),
                             visum_read_bits(corner + stride, step, type), x, y, type);
    float weights[8], sum = 0, x_total = 0, y_total = 0;
    VISUM_UNROLL
    for (int i = 0; i < taps; i++)
        x_total += weights[i] = tap_weight(i, x, taps);
    /* The samples of all 8 rows at once would not fit in a GPU's registers. */
    const int at_once = taps == 8 ? 1 : 4;
    VISUM_NO_UNROLL
    for (int first = 0; first < taps; first += at_once) {
        VISUM_UNROLL
        for (int j = 0; j < at_once; j++, corner += stride) {
            const float weight = tap_weight(first + j, y, taps);
            float row = 0;
            VISUM_UNROLL
            for (int i = 0; i < taps; i++)
                row += weights[i] * visum_read_sample(corner, (int32_t)(i * step), type);
            sum += weight * row;
            y_total += weight;
        }
    }
    return visum_sample_bits(taps == 8 ? sum / (x_total * y_total) : sum, type);
}

/* Whether all the taps lie in a constant border. */
VISUM_INLINE bool is_outside(const warp_args *args, coordinate x, coordinate y, int taps)
{
    return args->border == VISUM_BORDER_CONSTANT &&
           ((uint32_t)(x.whole + taps / 2) >= (uint32_t)args->src.width + (uint32_t)taps - 1 ||
            (uint32_t)(y.whole + taps / 2) >= (uint32_t)args->src.height + (uint32_t)taps - 1);
}

/* The definition: the bits of each channel at a position. */
VISUM_INLINE void sample_pixel(uint32_t bits[4], const warp_args *args, int64_t image, position at,
                               int taps, visum_type type, int channels)
{
    const coordinate x = split_coordinate(at.x, taps == 1), y = split_coordinate(at.y, taps == 1);
    if (taps == 1 || is_outside(args, x, y, taps)) {
        const int32_t row = taps == 1 ? source_index(y.whole, args->src.height, args->border) : -1;
        const int32_t column =
            taps == 1 ? source_index(x.whole, args->src.width, args->border) : -1;
        VISUM_UNROLL
        for (int c = 0; c < 4; c++)
            bits[c] = c < channels ? source_bits(args, image, row, column, c, type, channels) : 0;
    } else if (taps == 2) {
        sample_linearly(bits, args, image, x, y, type, channels);
    } else {
        sample_widely(bits, args, image, x, y, taps, type, channels);
    }
}

#endif
