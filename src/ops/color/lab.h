/* CIE Lab under D65: in floats, and in OpenCV's 8-bit integers. Shared by C and CUDA. */
#ifndef VISUM_OPS_COLOR_LAB_H
#define VISUM_OPS_COLOR_LAB_H

#include "core/portable.h"

typedef struct whole_color {
    int32_t a, b, c;
} whole_color;

typedef struct real_color {
    float a, b, c;
} real_color;

VISUM_INLINE int32_t descale(int32_t value, int bits)
{
    return (value + (1 << (bits - 1))) >> bits;
}

/* NaN becomes 0. */
VISUM_INLINE float clip_to_unit(float value)
{
    return value > 0 ? (value < 1 ? value : 1) : 0;
}

/* x to the power -1/n, for an n of 3 or 5: a guess from its bits, and three of Newton's steps. */
VISUM_INLINE float inverse_root(float x, int n)
{
    const float share = 1 / (float)n;
    float root =
        visum_float_from_bits((n == 3 ? 0x54a21d2aU : 0x4c2b8500U) -
                              (uint32_t)(int32_t)((float)(int32_t)visum_float_bits(x) * share));
    VISUM_UNROLL
    for (int step = 0; step < 3; step++) {
        const float square = root * root;
        root += root * share * (1 - x * root * (n == 3 ? square : square * square));
    }
    return root;
}

VISUM_INLINE float cube_root(float x)
{
    const float inverse = inverse_root(x, 3);
    return x * inverse * inverse;
}

/* sRGB's curve, both ways, from 0 to 1. */

VISUM_INLINE float to_linear(float value)
{
    const float base = (value + 0.055F) * (1 / 1.055F), power = base * inverse_root(base, 5);
    return value <= 0.04045F ? value * (1 / 12.92F) : power * power * power;
}

VISUM_INLINE float from_linear(float value)
{
    const float root = cube_root(value > 0.003F ? value : 0.003F);
    return value <= 0.0031308F
               ? value * 12.92F
               : clip_to_unit(root * visum_sqrtf(visum_sqrtf(root)) * 1.055F - 0.055F);
}

VISUM_INLINE float lab_curve(float share)
{
    const float root = cube_root(share > 0.008F ? share : 0.008F);
    return share > 216.0F / 24389 ? root : share * (841.0F / 108) + 16.0F / 116;
}

VISUM_INLINE float undo_lab_curve(float f)
{
    return f > 6.0F / 29 ? f * f * f : (f - 16.0F / 116) * (108.0F / 841);
}

VISUM_INLINE real_color xyz_from_rgb(real_color rgb)
{
    const real_color xyz = {0.412453F * rgb.a + 0.357580F * rgb.b + 0.180423F * rgb.c,
                            0.212671F * rgb.a + 0.715160F * rgb.b + 0.072169F * rgb.c,
                            0.019334F * rgb.a + 0.119193F * rgb.b + 0.950227F * rgb.c};
    return xyz;
}

VISUM_INLINE real_color rgb_from_xyz(real_color xyz)
{
    const real_color rgb = {3.240479F * xyz.a - 1.537150F * xyz.b - 0.498535F * xyz.c,
                            -0.969256F * xyz.a + 1.875991F * xyz.b + 0.041556F * xyz.c,
                            0.055648F * xyz.a - 0.204043F * xyz.b + 1.057311F * xyz.c};
    return rgb;
}

#define WHITE_X 0.950456F
#define WHITE_Z 1.088754F

VISUM_INLINE real_color lab_from_rgb(real_color rgb)
{
    const real_color linear = {to_linear(clip_to_unit(rgb.a)), to_linear(clip_to_unit(rgb.b)),
                               to_linear(clip_to_unit(rgb.c))};
    const real_color xyz = xyz_from_rgb(linear);
    const float fy = lab_curve(xyz.b);
    const real_color lab = {116 * (fy - 16.0F / 116), 500 * (lab_curve(xyz.a * (1 / WHITE_X)) - fy),
                            200 * (fy - lab_curve(xyz.c * (1 / WHITE_Z)))};
    return lab;
}

VISUM_INLINE real_color rgb_from_lab(real_color lab)
{
    const float fy = (lab.a + 16) * (1.0F / 116);
    const real_color xyz = {undo_lab_curve(fy + lab.b * 0.002F) * WHITE_X, undo_lab_curve(fy),
                            undo_lab_curve(fy - lab.c * 0.005F) * WHITE_Z};
    const real_color linear = rgb_from_xyz(xyz);
    const real_color rgb = {from_linear(clip_to_unit(linear.a)),
                            from_linear(clip_to_unit(linear.b)),
                            from_linear(clip_to_unit(linear.c))};
    return rgb;
}

/* The integers' round trip loses several levels, so only this very arithmetic gives OpenCV's bytes.
 * One table holds all that it looks up. */
enum {
    LAB_LINEAR = 0,           /* a byte of sRGB as linear light, in 2040ths */
    LAB_F = LAB_LINEAR + 256, /* Lab's curve of i / 2040, in units of 2^-15 */
    LAB_FY = LAB_F + 2048,    /* the rest leads back: for each L that curve of Y, */
    LAB_Y = LAB_FY + 256,     /* and Y, both in units of 2^-14 */
    LAB_BYTE = LAB_Y + 256,   /* linear light in 4096ths, as a byte of sRGB */
    LAB_TABLE_SIZE = LAB_BYTE + 4096,
    LAB_THREADS = 256
};

/* In integers, for the last bit. */
VISUM_INLINE int32_t lab_cube_root(int64_t i)
{
    int64_t root = 0;
    for (int64_t bit = 32768; bit; bit /= 2) {
        const int64_t twice_halfway = 2 * (root + bit) - 1;
        if (twice_halfway * twice_halfway * twice_halfway * 2040 <= i << 48)
            root += bit;
    }
    return (int32_t)root;
}

VISUM_INLINE int32_t lab_curve_entry(int32_t i)
{
    /* OpenCV's single-precision arithmetic rounds these two the other way. */
    if (i == 49 || i == 628)
        return i == 49 ? 9454 : 22126;
    return i / 2040.0 < 216.0 / 24389
               ? (int32_t)visum_rint(32768 * (i / 2040.0 * 841 / 108 + 16.0 / 116))
               : lab_cube_root(i);
}

VISUM_INLINE int32_t lab_table_entry(int32_t i)
{
    if (i < LAB_F)
        return (int32_t)visum_rintf(2040 * to_linear((float)i / 255));
    if (i < LAB_FY)
        return lab_curve_entry(i - LAB_F);
    if (i >= LAB_BYTE)
        return (int32_t)visum_rintf(255 * from_linear((float)(i - LAB_BYTE) / 4096));
    const int32_t level = (i - LAB_FY) % 256;
    const double lightness = level * 100.0 / 255, fy = (lightness + 16) / 116;
    const double y = level <= 20 ? lightness * 27 / 24389 : fy * fy * fy;
    return (int32_t)visum_rint(16384 * (i < LAB_Y ? fy : y));
}

VISUM_INLINE int32_t lab_byte(int32_t value)
{
    return visum_clamp32(descale(value, 15), 0, 255);
}

/* From linear light to X, Y and Z as shares of white's, all in 2040ths. */
VISUM_INLINE whole_color shares_of_white(whole_color rgb)
{
    const whole_color xyz = {descale(1777 * rgb.a + 1541 * rgb.b + 778 * rgb.c, 12),
                             descale(871 * rgb.a + 2929 * rgb.b + 296 * rgb.c, 12),
                             descale(73 * rgb.a + 448 * rgb.b + 3575 * rgb.c, 12)};
    return xyz;
}

VISUM_INLINE whole_color lab_from_curves(whole_color f)
{
    const whole_color lab = {lab_byte(296 * f.b - 1336934),
                             lab_byte(500 * (f.a - f.b) + 128 * 32768),
                             lab_byte(200 * (f.b - f.c) + 128 * 32768)};
    return lab;
}

VISUM_INLINE whole_color lab_from_linear(const int32_t *table, whole_color rgb)
{
    const whole_color xyz = shares_of_white(rgb);
    const whole_color f = {table[LAB_F + xyz.a], table[LAB_F + xyz.b], table[LAB_F + xyz.c]};
    return lab_from_curves(f);
}

VISUM_INLINE int32_t undo_whole_curve(int32_t f)
{
    const int32_t cube = (f * f >> 14) * f >> 14;
    return f <= 3390 ? f * 108 / 841 - 290 : cube;
}

VISUM_INLINE int32_t linear_4096ths(int32_t value)
{
    return visum_clamp32(descale(value, 14), 0, 4095);
}

/* To linear light in 4096ths. */
VISUM_INLINE whole_color linear_from_lab(const int32_t *table, whole_color lab)
{
    const int32_t fy = table[LAB_FY + lab.a], y = table[LAB_Y + lab.a];
    const int32_t x = undo_whole_curve(fy + ((268435 * lab.b + 128) >> 13) - 4194);
    const int32_t z = undo_whole_curve(fy - ((41943 * lab.c + 16) >> 9) + 10484);
    const whole_color rgb = {linear_4096ths(12615 * x - 6296 * y - 2223 * z),
                             linear_4096ths(-3773 * x + 7684 * y + 185 * z),
                             linear_4096ths(217 * x - 836 * y + 4715 * z)};
    return rgb;
}

typedef struct lab_table_args {
    int32_t *table;
} lab_table_args;

#endif
