/* Colour: spaces, YUV, Bayer mosaics and alpha.
 *
 * These take u8, u16 and f32, whose colours span 0 to 1, and batches. YUV is u8. NULL options mean
 * all defaults. docs/color.md gives each space's ranges. */
#ifndef VISUM_COLOR_H
#define VISUM_COLOR_H

#include <visum/image.h>
#include <visum/stream.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t visum_color_space;
enum {
    VISUM_COLOR_RGB = 0, /* as a source, these two may have alpha as well */
    VISUM_COLOR_BGR = 1,
    VISUM_COLOR_RGBA = 2,
    VISUM_COLOR_BGRA = 3,
    VISUM_COLOR_GRAY = 4,
    VISUM_COLOR_GRAY_ALPHA = 5,
    VISUM_COLOR_HSV = 6,
    VISUM_COLOR_YCBCR = 7, /* JPEG's. OpenCV's YCrCb has the last two the other way round. */
    VISUM_COLOR_XYZ = 8,
    VISUM_COLOR_LAB = 9,
    /* A frame in one buffer, to or from the first four. Its width is even. */
    VISUM_COLOR_YUYV = 10, /* two channels: Y, and U and V in turn */
    VISUM_COLOR_NV12 = 11, /* one channel, with the chroma below: 3 rows for every 2 of the frame */
    VISUM_COLOR_NV21 = 12,
    VISUM_COLOR_I420 = 13
};

typedef int32_t visum_yuv_matrix;
enum { VISUM_YUV_BT601 = 0, VISUM_YUV_BT709 = 1 };

typedef int32_t visum_yuv_range;
enum {
    VISUM_YUV_LIMITED = 0, /* Y from 16 to 235, as in most video */
    VISUM_YUV_FULL = 1
};

typedef struct visum_convert_color_options {
    uint32_t size;
    visum_color_space source; /* default VISUM_COLOR_RGB */
    visum_color_space target; /* default VISUM_COLOR_GRAY */
    visum_yuv_matrix matrix;  /* for frames; default VISUM_YUV_BT601 */
    visum_yuv_range range;    /* likewise; default VISUM_YUV_LIMITED */
    uint32_t reserved;
} visum_convert_color_options;

VISUM_API void visum_convert_color_init(visum_convert_color_options *options, size_t size);

static inline visum_convert_color_options visum_convert_color_defaults(void)
{
    visum_convert_color_options options;
    visum_convert_color_init(&options, sizeof options);
    return options;
}

/* Alpha is kept, dropped, or added as opaque. `dst` may be the very view that `src` is. */
VISUM_API visum_status visum_convert_color(visum_stream *stream, const visum_image *src,
                                           const visum_image *dst,
                                           const visum_convert_color_options *options);

/* Frames whose planes lie apart. They may have any size: the chroma has half of it, rounded up. A
 * plane of U and V in turn has two channels; as an input, it may have one and be twice as wide. */

typedef struct visum_yuv_options {
    uint32_t size;
    visum_color_space order; /* of the colour image: VISUM_COLOR_RGB, the default, to _BGRA */
    visum_yuv_matrix matrix; /* default VISUM_YUV_BT601 */
    visum_yuv_range range;   /* default VISUM_YUV_LIMITED */
} visum_yuv_options;

VISUM_API void visum_yuv_init(visum_yuv_options *options, size_t size);

static inline visum_yuv_options visum_yuv_defaults(void)
{
    visum_yuv_options options;
    visum_yuv_init(&options, sizeof options);
    return options;
}

VISUM_API visum_status visum_nv12_to_rgb(visum_stream *stream, const visum_image *y,
                                         const visum_image *uv, const visum_image *dst,
                                         const visum_yuv_options *options);
VISUM_API visum_status visum_nv21_to_rgb(visum_stream *stream, const visum_image *y,
                                         const visum_image *vu, const visum_image *dst,
                                         const visum_yuv_options *options);
VISUM_API visum_status visum_i420_to_rgb(visum_stream *stream, const visum_image *y,
                                         const visum_image *u, const visum_image *v,
                                         const visum_image *dst, const visum_yuv_options *options);

/* The chroma is that of the mean of its pixels. */
VISUM_API visum_status visum_rgb_to_nv12(visum_stream *stream, const visum_image *src,
                                         const visum_image *y, const visum_image *uv,
                                         const visum_yuv_options *options);
VISUM_API visum_status visum_rgb_to_nv21(visum_stream *stream, const visum_image *src,
                                         const visum_image *y, const visum_image *vu,
                                         const visum_yuv_options *options);
VISUM_API visum_status visum_rgb_to_i420(visum_stream *stream, const visum_image *src,
                                         const visum_image *y, const visum_image *u,
                                         const visum_image *v, const visum_yuv_options *options);

/* The colours of the first two pixels of the first two rows, as sensors' data sheets give them. */
typedef int32_t visum_bayer_pattern;
enum { VISUM_BAYER_RGGB = 0, VISUM_BAYER_GRBG = 1, VISUM_BAYER_GBRG = 2, VISUM_BAYER_BGGR = 3 };

typedef int32_t visum_demosaic_method;
enum {
    VISUM_DEMOSAIC_BILINEAR = 0,
    VISUM_DEMOSAIC_MALVAR = 1 /* Malvar, He and Cutler's: sharper, with fewer false colours */
};

typedef struct visum_demosaic_options {
    uint32_t size;
    visum_bayer_pattern pattern;  /* default VISUM_BAYER_RGGB */
    visum_demosaic_method method; /* default VISUM_DEMOSAIC_BILINEAR */
    visum_color_space order;      /* of `dst`: VISUM_COLOR_RGB, the default, to _BGRA */
} visum_demosaic_options;

VISUM_API void visum_demosaic_init(visum_demosaic_options *options, size_t size);

static inline visum_demosaic_options visum_demosaic_defaults(void)
{
    visum_demosaic_options options;
    visum_demosaic_init(&options, sizeof options);
    return options;
}

/* `src` has one channel. */
VISUM_API visum_status visum_demosaic(visum_stream *stream, const visum_image *src,
                                      const visum_image *dst,
                                      const visum_demosaic_options *options);

/* Porter and Duff's operators, on a source and its backdrop. */
typedef int32_t visum_composite_op;
enum {
    VISUM_COMPOSITE_OVER = 0,
    VISUM_COMPOSITE_IN = 1,
    VISUM_COMPOSITE_OUT = 2,
    VISUM_COMPOSITE_ATOP = 3,
    VISUM_COMPOSITE_XOR = 4,
    VISUM_COMPOSITE_PLUS = 5
};

typedef struct visum_composite_options {
    uint32_t size;
    visum_composite_op op; /* default VISUM_COMPOSITE_OVER */
    int32_t premultiplied; /* nonzero: all three images hold colour times alpha. Default 0. */
    uint32_t reserved;
} visum_composite_options;

VISUM_API void visum_composite_init(visum_composite_options *options, size_t size);

static inline visum_composite_options visum_composite_defaults(void)
{
    visum_composite_options options;
    visum_composite_init(&options, sizeof options);
    return options;
}

/* `src` has two or four channels, of which the last is alpha. `backdrop` has its type and size, and
 * as many channels, or one fewer if it is opaque. `dst` is like `backdrop`, and may be the very
 * view that either is. */
VISUM_API visum_status visum_composite(visum_stream *stream, const visum_image *src,
                                       const visum_image *backdrop, const visum_image *dst,
                                       const visum_composite_options *options);

#ifdef __cplusplus
}
#endif

#endif
