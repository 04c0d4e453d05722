/* Bayer mosaics. Shared by C and CUDA. Floats hold every sum of integers here exactly. */
#ifndef VISUM_OPS_COLOR_DEMOSAIC_H
#define VISUM_OPS_COLOR_DEMOSAIC_H

#include "ops/color/spaces.h"
#include "ops/filter/window.h"

typedef struct demosaic_args {
    window_frame frame;
    int32_t red_x, red_y; /* in the pattern */
    int32_t sharpens;     /* by Malvar, He and Cutler's method */
    int32_t channels;
    uint32_t order; /* for each of those, a hex digit for red, green, blue or alpha */
    tile_plan plan; /* of which the general kernels use only the grid */
} demosaic_args;

enum { MOSAIC_THREADS = 128, MOSAIC_ROWS = 8 /* of a warp */ }; /* for bilinear u8 */

/* A pixel, and the sums of its neighbours. */
typedef struct mosaic_sums {
    float own, across, down, corners;
    float far_across, far_down; /* two pixels off */
} mosaic_sums;

/* As in OpenCV, the bilinear method's outermost pixels repeat those beside them. */
VISUM_INLINE int64_t mosaic_position(const demosaic_args *args, int64_t position, int64_t size)
{
    return args->sharpens || size < 3 ? position : visum_clamp(position, 1, size - 2);
}

/* The bits of red, green and blue. `in_red_row` and `in_red_column` say where the pixel lies. */
VISUM_INLINE whole_color demosaic_pixel(mosaic_sums near, bool in_red_row, bool in_red_column,
                                        bool sharpens, visum_type type)
{
    const float far = near.far_across + near.far_down, sides = near.across + near.down,
                base = 0.625F * near.own - 0.125F * near.corners;
    const float green = 0.25F * sides + (sharpens ? 0.5F * near.own - 0.125F * far : 0);
    const float opposite = 0.25F * near.corners + (sharpens ? 0.75F * near.own - 0.1875F * far : 0);
    const float of_row = 0.5F * near.across +
                         (sharpens ? base - 0.125F * near.far_across + 0.0625F * near.far_down : 0);
    const float of_column =
        0.5F * near.down +
        (sharpens ? base - 0.125F * near.far_down + 0.0625F * near.far_across : 0);
    const bool is_green = in_red_row != in_red_column;
    const float row_color = is_green ? of_row : near.own,
                other_color = is_green ? of_column : opposite;
    const float values[] = {in_red_row ? row_color : other_color, is_green ? near.own : green,
                            in_red_row ? other_color : row_color};
    if (type == VISUM_F32) {
        const whole_color bits = {(int32_t)visum_float_bits(values[0]),
                                  (int32_t)visum_float_bits(values[1]),
                                  (int32_t)visum_float_bits(values[2])};
        return bits;
    }
    return saturate((int32_t)(values[0] + 0.5F), (int32_t)(values[1] + 0.5F),
                    (int32_t)(values[2] + 0.5F), (int32_t)white_bits(type));
}

/* Their initialiser, from `value`(dx, dy). */
#define MOSAIC_SUMS(value, sharpens)                                                               \
    {                                                                                              \
        value(0, 0), value(-1, 0) + value(1, 0), value(0, -1) + value(0, 1),                       \
            (value(-1, -1) + value(1, -1)) + (value(-1, 1) + value(1, 1)),                         \
            (sharpens) ? value(-2, 0) + value(2, 0) : 0,                                           \
            (sharpens) ? value(0, -2) + value(0, 2) : 0                                            \
    }

/* The definition, for any pixel. */
VISUM_INLINE whole_color demosaic_at(const demosaic_args *args, int64_t image, int64_t y, int64_t x,
                                     bool sharpens, visum_type type)
{
    const visum_view *src = &args->frame.src;
    x = mosaic_position(args, x, src->width);
    y = mosaic_position(args, y, src->height);
    /* Offsets of the reflected neighbours. An image is at least two pixels a side. */
    const int32_t left = x ? -1 : 1, right = x < src->width - 1 ? 1 : -1, up = y ? -1 : 1,
                  down = y < src->height - 1 ? 1 : -1;
    const int32_t columns[] = {x > 1                  ? -2
                               : x || src->width == 2 ? 0
                                                      : 2,
                               left, 0, right,
                               x < src->width - 2             ? 2
                               : right > 0 || src->width == 2 ? 0
                                                              : -2};
    const int32_t rows[] = {y > 1                   ? -2
                            : y || src->height == 2 ? 0
                                                    : 2,
                            up, 0, down,
                            y < src->height - 2            ? 2
                            : down > 0 || src->height == 2 ? 0
                                                           : -2};
    const uint8_t *own = visum_row(src, image, y) + x * visum_sample_size(type);
#define NEIGHBOUR(dx, dy)                                                                          \
    visum_read_sample(own + rows[(dy) + 2] * src->row_stride, columns[(dx) + 2], type)
    const mosaic_sums near = MOSAIC_SUMS(NEIGHBOUR, sharpens);
#undef NEIGHBOUR
    return demosaic_pixel(near, (y & 1) == args->red_y, (x & 1) == args->red_x, sharpens, type);
}

VISUM_INLINE void write_demosaiced(const demosaic_args *args, uint8_t *row, int64_t x,
                                   whole_color rgb, visum_type type)
{
    const bool swaps = digit_of(args->order, 0);
    visum_write_bits(row, x * args->channels, type, (uint32_t)(swaps ? rgb.c : rgb.a));
    visum_write_bits(row, x * args->channels + 1, type, (uint32_t)rgb.b);
    visum_write_bits(row, x * args->channels + 2, type, (uint32_t)(swaps ? rgb.a : rgb.c));
    if (args->channels == 4)
        visum_write_bits(row, 4 * x + 3, type, white_bits(type));
}

#endif
