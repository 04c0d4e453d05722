/* The headers of a BMP file, which are little-endian. */
#ifndef VISUM_IO_BMP_H
#define VISUM_IO_BMP_H

#include "codec.h"

/* Its place is after "BM". Older files have only the first `size` bytes from that field on. */
typedef struct bmp_header {
    uint32_t file_size, unused, pixels_at;
    uint32_t size;
    int32_t width, height; /* a negative height puts the top row first */
    uint16_t planes, bits;
    uint32_t compression, pixels_size;
    int32_t dots_per_metre[2];
    uint32_t colors, important_colors;
    uint32_t masks[4];
    uint32_t color_space, calibration[12], intent;
    uint32_t profile_at, profile_size, reserved; /* the first counts from `size` */
} bmp_header;

enum { BMP_SIZE_AT = 14, BMP_OLDEST = 12, BMP_USUAL = 40, BMP_NEWEST = 124 };
enum { BMP_PLAIN = 0, BMP_RUNS8 = 1, BMP_RUNS4 = 2, BMP_MASKS = 3, BMP_MASKS_WITH_ALPHA = 6 };
enum { BMP_SRGB = 0x73524742, BMP_EMBEDDED_PROFILE = 0x4d424544 };

_Static_assert(2 + sizeof(bmp_header) == BMP_SIZE_AT + BMP_NEWEST, "it has no padding");

static inline size_t bmp_row_size(int64_t width, int64_t bits)
{
    return (size_t)((width * bits + 31) / 32 * 4);
}

#endif
