/* The 8-bit Lab of OpenCV's colour non-local means, which takes RGB as linear light. Its round trip
 * loses several levels, so only this very arithmetic gives its bytes. Shared by C and CUDA. */
#ifndef VISUM_OPS_NLMEANS_COLOR_H
#define VISUM_OPS_NLMEANS_COLOR_H

#include "core/portable.h"

/* One table holds three: Lab's f() of i / 2040 in units of 2^-15, and for each L its f(Y) and its Y
 * in units of 2^-14. */
enum { LAB_F = 0, LAB_FY = 2041, LAB_Y = LAB_FY + 256, LAB_TABLE_SIZE = LAB_Y + 256 };
enum { LAB_THREADS = 256 };

typedef struct lab_conversion {
    visum_view color, lightness, chroma;
    int32_t *table;
    int32_t channels, red; /* of `color`: how many, and which is red */
} lab_conversion;

/* In integers, since cbrt() is not the same everywhere. */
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

VISUM_INLINE int32_t lab_table_entry(int32_t i)
{
    /* OpenCV's single-precision arithmetic rounds these two the other way. */
    if (i == 49 || i == 628)
        return i == 49 ? 9454 : 22126;
    if (i / 2040.0 < 216.0 / 24389)
        return (int32_t)visum_rint(32768 * (i / 2040.0 * 841 / 108 + 16.0 / 116));
    if (i < LAB_FY)
        return lab_cube_root(i);
    const int32_t level = (i - LAB_FY) % 256;
    const double lightness = level * 100.0 / 255, fy = (lightness + 16) / 116;
    const double y = level <= 20 ? lightness * 27 / 24389 : fy * fy * fy;
    return (int32_t)visum_rint(16384 * (i < LAB_Y ? fy : y));
}

VISUM_INLINE int32_t lab_descale(int32_t value, int bits)
{
    return (value + (1 << (bits - 1))) >> bits;
}

VISUM_INLINE uint8_t lab_byte(int32_t value)
{
    return (uint8_t)visum_clamp32(lab_descale(value, 15), 0, 255);
}

VISUM_INLINE void lab_from_color(const lab_conversion *to, int64_t image, int64_t y, int64_t x)
{
    const uint8_t *pixel = visum_row(&to->color, image, y) + x * to->channels;
    const int32_t r = 8 * pixel[to->red], g = 8 * pixel[1], b = 8 * pixel[2 - to->red];
    const int32_t fx = to->table[LAB_F + lab_descale(1777 * r + 1541 * g + 778 * b, 12)];
    const int32_t fy = to->table[LAB_F + lab_descale(871 * r + 2929 * g + 296 * b, 12)];
    const int32_t fz = to->table[LAB_F + lab_descale(73 * r + 448 * g + 3575 * b, 12)];
    uint8_t *chroma = visum_row(&to->chroma, image, y) + 2 * x;
    visum_row(&to->lightness, image, y)[x] = lab_byte(296 * fy - 1336934);
    chroma[0] = lab_byte(500 * (fx - fy) + 128 * 32768);
    chroma[1] = lab_byte(200 * (fy - fz) + 128 * 32768);
}

VISUM_INLINE int32_t lab_undo_f(int32_t f)
{
    return f <= 3390 ? f * 108 / 841 - 290 : f * f / 16384 * f / 16384;
}

VISUM_INLINE uint8_t lab_color_byte(int32_t value)
{
    return (uint8_t)(visum_clamp32(lab_descale(value, 14), 0, 4095) * 255 >> 12);
}

VISUM_INLINE void lab_to_color(const lab_conversion *from, int64_t image, int64_t y, int64_t x)
{
    const int32_t level = visum_row(&from->lightness, image, y)[x];
    const uint8_t *chroma = visum_row(&from->chroma, image, y) + 2 * x;
    const int32_t fy = from->table[LAB_FY + level], cie_y = from->table[LAB_Y + level];
    const int32_t cie_x = lab_undo_f(fy + ((268435 * chroma[0] + 128) >> 13) - 4194);
    const int32_t cie_z = lab_undo_f(fy - ((41943 * chroma[1] + 16) >> 9) + 10484);
    uint8_t *pixel = visum_row(&from->color, image, y) + x * from->channels;
    pixel[from->red] = lab_color_byte(12615 * cie_x - 6296 * cie_y - 2223 * cie_z);
    pixel[1] = lab_color_byte(-3773 * cie_x + 7684 * cie_y + 185 * cie_z);
    pixel[2 - from->red] = lab_color_byte(217 * cie_x - 836 * cie_y + 4715 * cie_z);
    if (from->channels == 4)
        pixel[3] = 255;
}

#endif
