/* Colour spaces, one pixel at a time, by way of RGB. Shared by C and CUDA. Where OpenCV computes in
 * integers, this is its arithmetic. */
#ifndef VISUM_OPS_COLOR_SPACES_H
#define VISUM_OPS_COLOR_SPACES_H

#include <visum/color.h>

#include "core/element.h"
#include "ops/color/lab.h"

enum { GRAY_RED = 9798, GRAY_GREEN = 19235, GRAY_BLUE = 3735, GRAY_BITS = 15 };

VISUM_INLINE float greater(float a, float b)
{
    return a > b ? a : b;
}

VISUM_INLINE float lesser(float a, float b)
{
    return a < b ? a : b;
}

/* Of a number that is small enough. */
VISUM_INLINE int32_t nearest_whole(float value)
{
    return (int32_t)(visum_float_bits(value + 12582912.0F) - 0x4b400000);
}

VISUM_INLINE real_color hsv_from_rgb(real_color rgb)
{
    const float tiny = 1.1920929e-7F, value = greater(greater(rgb.a, rgb.b), rgb.c),
                range = value - lesser(lesser(rgb.a, rgb.b), rgb.c);
    const float rise = value == rgb.a   ? rgb.b - rgb.c
                       : value == rgb.b ? rgb.c - rgb.a
                                        : rgb.a - rgb.b;
    const float hue = rise * (60 / (range + tiny)) + (value == rgb.a   ? 0.0F
                                                      : value == rgb.b ? 120.0F
                                                                       : 240.0F);
    const real_color hsv = {hue < 0 ? hue + 360 : hue, range / (visum_fabsf(value) + tiny), value};
    return hsv;
}

/* `sixths` is the hue's distance from the channel's own, around the circle. */
VISUM_INLINE float hsv_channel(real_color hsv, float sixths)
{
    const float turns = sixths * (1.0F / 6),
                distance = visum_fabsf(sixths - 6 * ((turns + 12582912.0F) - 12582912.0F));
    return hsv.c * (1 - hsv.b * clip_to_unit(distance - 1));
}

VISUM_INLINE real_color rgb_from_hsv(real_color hsv)
{
    const float sixths = hsv.a * (1.0F / 60);
    const real_color rgb = {hsv_channel(hsv, sixths), hsv_channel(hsv, sixths - 2),
                            hsv_channel(hsv, sixths - 4)};
    return rgb;
}

VISUM_INLINE real_color real_from_rgb(visum_color_space space, real_color rgb)
{
    const float luma = 0.299F * rgb.a + 0.587F * rgb.b + 0.114F * rgb.c;
    const real_color ycbcr = {luma, (rgb.c - luma) * 0.564F + 0.5F, (rgb.a - luma) * 0.713F + 0.5F};
    return space == VISUM_COLOR_HSV   ? hsv_from_rgb(rgb)
           : space == VISUM_COLOR_XYZ ? xyz_from_rgb(rgb)
           : space == VISUM_COLOR_LAB ? lab_from_rgb(rgb)
                                      : ycbcr;
}

VISUM_INLINE real_color real_to_rgb(visum_color_space space, real_color color)
{
    const float blue = color.b - 0.5F, red = color.c - 0.5F;
    const real_color rgb = {color.a + 1.403F * red, color.a - 0.344F * blue - 0.714F * red,
                            color.a + 1.773F * blue};
    return space == VISUM_COLOR_HSV   ? rgb_from_hsv(color)
           : space == VISUM_COLOR_XYZ ? rgb_from_xyz(color)
           : space == VISUM_COLOR_LAB ? rgb_from_lab(color)
                                      : rgb;
}

VISUM_INLINE whole_color saturate(int32_t a, int32_t b, int32_t c, int32_t white)
{
    const whole_color color = {visum_clamp32(a, 0, white), visum_clamp32(b, 0, white),
                               visum_clamp32(c, 0, white)};
    return color;
}

VISUM_INLINE whole_color hsv_from_bytes(whole_color rgb)
{
    const int32_t value = visum_max32(visum_max32(rgb.a, rgb.b), rgb.c),
                  range = value - visum_min32(visum_min32(rgb.a, rgb.b), rgb.c);
    const int32_t rise = value == rgb.a   ? rgb.b - rgb.c
                         : value == rgb.b ? rgb.c - rgb.a + 2 * range
                                          : rgb.a - rgb.b + 4 * range;
    const int32_t hue =
        descale(rise * nearest_whole((30 << 12) / (float)visum_max32(range, 1)), 12);
    const whole_color hsv = {
        hue < 0 ? hue + 180 : hue,
        descale(range * nearest_whole((255 << 12) / (float)visum_max32(value, 1)), 12), value};
    return hsv;
}

/* What OpenCV has no integers for goes through floats. A hue takes 180 steps in u8 and 65,536 in
 * u16, and Lab in u16 is that of u8 times 257. */

VISUM_INLINE whole_color whole_from_rgb_by_floats(visum_color_space space, whole_color rgb)
{
    const real_color unit = {(float)rgb.a * (1.0F / 65535), (float)rgb.b * (1.0F / 65535),
                             (float)rgb.c * (1.0F / 65535)};
    const real_color real = real_from_rgb(space, unit);
    if (space == VISUM_COLOR_HSV)
        return saturate(nearest_whole(real.a * (65536.0F / 360)) & 65535,
                        nearest_whole(real.b * 65535), nearest_whole(real.c * 65535), 65535);
    return saturate(nearest_whole(real.a * 655.35F), nearest_whole((real.b + 128) * 257),
                    nearest_whole((real.c + 128) * 257), 65535);
}

VISUM_INLINE whole_color whole_to_rgb_by_floats(visum_color_space space, whole_color color,
                                                int32_t white)
{
    const float unit = 1 / (float)white;
    const real_color hsv = {(float)color.a * (white == 255 ? 2 : 360.0F / 65536),
                            (float)color.b * unit, (float)color.c * unit};
    const real_color lab = {(float)color.a * (1 / 655.35F), (float)color.b * (1.0F / 257) - 128,
                            (float)color.c * (1.0F / 257) - 128};
    const real_color rgb = space == VISUM_COLOR_HSV ? rgb_from_hsv(hsv) : rgb_from_lab(lab);
    return saturate(nearest_whole(rgb.a * (float)white), nearest_whole(rgb.b * (float)white),
                    nearest_whole(rgb.c * (float)white), white);
}

/* `white` is 255 or 65535. Gray is the first of the three. */
VISUM_INLINE whole_color whole_from_rgb(visum_color_space space, whole_color rgb, int32_t white,
                                        const int32_t *table)
{
    if (space == VISUM_COLOR_GRAY) {
        const whole_color gray = {
            descale(GRAY_RED * rgb.a + GRAY_GREEN * rgb.b + GRAY_BLUE * rgb.c, GRAY_BITS), 0, 0};
        return gray;
    }
    if (space == VISUM_COLOR_YCBCR) {
        const int32_t luma = descale(4899 * rgb.a + 9617 * rgb.b + 1868 * rgb.c, 14),
                      half = white / 2 + 1;
        return saturate(luma, descale((rgb.c - luma) * 9241, 14) + half,
                        descale((rgb.a - luma) * 11682, 14) + half, white);
    }
    if (space == VISUM_COLOR_XYZ)
        return saturate(descale(1689 * rgb.a + 1465 * rgb.b + 739 * rgb.c, 12),
                        descale(871 * rgb.a + 2929 * rgb.b + 296 * rgb.c, 12),
                        descale(79 * rgb.a + 488 * rgb.b + 3892 * rgb.c, 12), white);
    if (white != 255)
        return whole_from_rgb_by_floats(space, rgb);
    if (space == VISUM_COLOR_HSV)
        return hsv_from_bytes(rgb);
    const whole_color linear = {table[LAB_LINEAR + rgb.a], table[LAB_LINEAR + rgb.b],
                                table[LAB_LINEAR + rgb.c]};
    return lab_from_linear(table, linear);
}

VISUM_INLINE whole_color whole_to_rgb(visum_color_space space, whole_color color, int32_t white,
                                      const int32_t *table)
{
    if (space == VISUM_COLOR_YCBCR) {
        const int32_t blue = color.b - white / 2 - 1, red = color.c - white / 2 - 1;
        return saturate(color.a + descale(22987 * red, 14),
                        color.a + descale(-5636 * blue - 11698 * red, 14),
                        color.a + descale(29049 * blue, 14), white);
    }
    if (space == VISUM_COLOR_XYZ)
        return saturate(descale(13273 * color.a - 6296 * color.b - 2042 * color.c, 12),
                        descale(-3970 * color.a + 7684 * color.b + 170 * color.c, 12),
                        descale(228 * color.a - 836 * color.b + 4331 * color.c, 12), white);
    if (space == VISUM_COLOR_HSV || white != 255)
        return whole_to_rgb_by_floats(space, color, white);
    const whole_color linear = linear_from_lab(table, color);
    const whole_color rgb = {table[LAB_BYTE + linear.a], table[LAB_BYTE + linear.b],
                             table[LAB_BYTE + linear.c]};
    return rgb;
}

/* One step to or from RGB, on the bits of samples. */
VISUM_INLINE whole_color convert_step(visum_color_space space, bool to_rgb, whole_color bits,
                                      visum_type type, const int32_t *table)
{
    if (type != VISUM_F32)
        return to_rgb ? whole_to_rgb(space, bits, type == VISUM_U8 ? 255 : 65535, table)
                      : whole_from_rgb(space, bits, type == VISUM_U8 ? 255 : 65535, table);
    const real_color given = {visum_float_from_bits((uint32_t)bits.a),
                              visum_float_from_bits((uint32_t)bits.b),
                              visum_float_from_bits((uint32_t)bits.c)};
    const real_color real = to_rgb ? real_to_rgb(space, given) : real_from_rgb(space, given);
    const whole_color result = {(int32_t)visum_float_bits(real.a),
                                (int32_t)visum_float_bits(real.b),
                                (int32_t)visum_float_bits(real.c)};
    return result;
}

VISUM_INLINE uint32_t white_bits(visum_type type)
{
    return type == VISUM_U8 ? 255 : type == VISUM_U16 ? 65535 : 0x3f800000;
}

/* Kernels take tiles of so many pixels, a thread for every four of bytes or every one otherwise. */
enum { COLOR_THREADS = 256, COLOR_ROWS = 4, COLOR_TILE_ROWS = COLOR_THREADS / 32 * COLOR_ROWS };

/* A pixel's channels are picked, converted to RGB, converted from it, and picked again. */
typedef struct color_args {
    visum_view src, dst;
    visum_type type;
    int32_t src_channels, dst_channels;
    uint32_t
        src_order; /* for the three colours and alpha, a hex digit: a channel, or 4 for opaque */
    uint32_t dst_order;               /* for each channel of the result, which of those it takes */
    visum_color_space source, target; /* VISUM_COLOR_RGB where there is no step */
    const int32_t *table;
    tile_grid grid;
} color_args;

VISUM_INLINE int digit_of(uint32_t order, int index)
{
    return (int)(order >> 4 * index & 15);
}

VISUM_INLINE whole_color convert_steps(const color_args *args, whole_color bits, visum_type type,
                                       const int32_t *table)
{
    if (args->source != VISUM_COLOR_RGB)
        bits = convert_step(args->source, true, bits, type, table);
    return args->target == VISUM_COLOR_RGB ? bits
                                           : convert_step(args->target, false, bits, type, table);
}

VISUM_INLINE uint32_t read_channel(const color_args *args, const uint8_t *pixel, int index,
                                   visum_type type)
{
    return digit_of(args->src_order, index) == 4
               ? white_bits(type)
               : visum_read_bits(pixel, digit_of(args->src_order, index), type);
}

/* The definition. */
VISUM_INLINE void convert_pixel(const color_args *args, const uint8_t *from, uint8_t *to,
                                visum_type type)
{
    const whole_color given = {(int32_t)read_channel(args, from, 0, type),
                               (int32_t)read_channel(args, from, 1, type),
                               (int32_t)read_channel(args, from, 2, type)};
    const uint32_t alpha = read_channel(args, from, 3, type);
    const whole_color color = convert_steps(args, given, type, args->table);
    VISUM_UNROLL
    for (int c = 0; c < 4; c++) {
        const int pick = digit_of(args->dst_order, c);
        if (c < args->dst_channels)
            visum_write_bits(to, c, type,
                             pick == 3 ? alpha
                                       : (uint32_t)(pick == 0   ? color.a
                                                    : pick == 1 ? color.b
                                                                : color.c));
    }
}

#endif
