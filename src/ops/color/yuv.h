/* YUV frames of 8 bits. Shared by C and CUDA. */
#ifndef VISUM_OPS_COLOR_YUV_H
#define VISUM_OPS_COLOR_YUV_H

#include "core/portable.h"

enum { YUV_BITS = 20 }; /* of all the factors */

typedef struct yuv_decoding {
    int32_t black, luma;
    int32_t u[3], v[3]; /* their factors in each of the first three channels */
} yuv_decoding;

/* What a chroma sample adds to those channels, with the half that rounds them. */
typedef struct chroma_terms {
    int32_t of[3];
} chroma_terms;

VISUM_INLINE chroma_terms decode_chroma(const yuv_decoding *by, int32_t u, int32_t v)
{
    chroma_terms terms;
    VISUM_UNROLL
    for (int c = 0; c < 3; c++)
        terms.of[c] = (1 << (YUV_BITS - 1)) + by->u[c] * (u - 128) + by->v[c] * (v - 128);
    return terms;
}

/* With YUV_BITS of fraction. */
VISUM_INLINE int32_t decode_finely(const yuv_decoding *by, int32_t luma, int32_t term)
{
    return visum_clamp32(visum_max32(luma - by->black, 0) * by->luma + term, 0, 255 << YUV_BITS);
}

VISUM_INLINE int32_t decode_channel(const yuv_decoding *by, int32_t luma, int32_t term)
{
    return decode_finely(by, luma, term) >> YUV_BITS;
}

/* The factors of an image's first three channels. */
typedef struct yuv_encoding {
    int32_t black, y[3], u[3], v[3];
} yuv_encoding;

VISUM_INLINE int32_t encode_luma(const yuv_encoding *by, int32_t a, int32_t b, int32_t c)
{
    return (by->y[0] * a + by->y[1] * b + by->y[2] * c + ((2 * by->black + 1) << (YUV_BITS - 1))) >>
           YUV_BITS;
}

/* From the sums of four pixels. */
VISUM_INLINE int32_t encode_chroma(const int32_t factors[3], int32_t a, int32_t b, int32_t c)
{
    return visum_min32(
        (factors[0] * a + factors[1] * b + factors[2] * c + (257 << (YUV_BITS + 1))) >>
            (YUV_BITS + 2),
        255);
}

/* The samples of Y, U or V. In I420's one buffer, each row holds two rows of chroma. */
typedef struct yuv_plane {
    uint8_t *data;
    int64_t row_stride, batch_stride;
    int64_t fold;  /* there, where the second starts; and otherwise 0 */
    int64_t first; /* of its rows, when they are counted so */
    int32_t step;  /* bytes from one sample to the next */
} yuv_plane;

VISUM_INLINE uint8_t *plane_row(const yuv_plane *plane, int64_t image, int64_t row)
{
    row += plane->first;
    return plane->data + image * plane->batch_stride +
           (plane->fold ? (row >> 1) * plane->row_stride + (row & 1) * plane->fold
                        : row * plane->row_stride);
}

typedef struct yuv_args {
    visum_view color;
    yuv_plane y, u, v;
    int32_t channels;
    int32_t row_shift; /* 1 if a chroma sample serves two rows */
    yuv_decoding decoding;
    yuv_encoding encoding;
    tile_grid grid;
} yuv_args;

#endif
