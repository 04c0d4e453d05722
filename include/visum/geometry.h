/* Resizing and warping.
 *
 * These take u8, u16, s16 and f32, any number of channels, and batches. A source and its
 * destination must not overlap. NULL options mean all defaults. `dst_size` may be left at its
 * default, which in C is the size of `dst`. */
#ifndef VISUM_GEOMETRY_H
#define VISUM_GEOMETRY_H

#include <visum/image.h>
#include <visum/stream.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { VISUM_MAX_RESIZE_SIDE = 1 << 28, VISUM_MAX_WARP_SIDE = 1 << 24 };

typedef int32_t visum_interpolation;
enum {
    VISUM_NEAREST = 0,
    VISUM_LINEAR = 1,
    VISUM_CUBIC = 2,        /* 4 pixels a side, with OpenCV's a = -0.75 */
    VISUM_AREA = 3,         /* the mean of what a pixel covers; not for warps */
    VISUM_LANCZOS = 4,      /* 8 pixels a side */
    VISUM_NEAREST_EXACT = 5 /* for a resize: the pixel under the result's centre, not its corner */
};

typedef struct visum_resize_options {
    uint32_t size;
    visum_interpolation interpolation; /* default VISUM_LINEAR */
    visum_size dst_size;
    /* In place of a size: one factor, or one for x and one for y. The size is rounded. */
    visum_list scale;
    /* Nonzero: the filters are Pillow's, and widen as the image shrinks. Default 0. */
    int32_t antialias;
    /* Nonzero: the result has the image's proportions, and is the largest that fits the size. */
    int32_t keep_aspect;
} visum_resize_options;

VISUM_API void visum_resize_init(visum_resize_options *options, size_t size);

static inline visum_resize_options visum_resize_defaults(void)
{
    visum_resize_options options;
    visum_resize_init(&options, sizeof options);
    return options;
}

/* The outer edges of the two images are aligned. The two nearest interpolations take every type. On
 * u8, VISUM_LINEAR gives the bytes of OpenCV's INTER_LINEAR_EXACT. */
VISUM_API visum_status visum_resize(visum_stream *stream, const visum_image *src,
                                    const visum_image *dst, const visum_resize_options *options);

/* In warps, pixel (x, y) has its centre at (x, y). Any position is safe: one that is infinite or
 * NaN lies far outside. */

typedef struct visum_warp_options {
    uint32_t size;
    visum_interpolation interpolation; /* default VISUM_LINEAR */
    visum_size dst_size;
    /* From places in `src` to places in `dst`: 2x3 for an affine warp, or 3x3 with a last row of 0,
     * 0, 1; and 3x3 for a perspective. With that many rows for each image, each has its own. */
    visum_matrix matrix;
    int32_t inverse;     /* nonzero: the matrix leads from `dst` to `src`, and may be singular */
    visum_border border; /* default VISUM_BORDER_CONSTANT */
    visum_list value;    /* of that border: one number, or one for each channel; by default 0 */
} visum_warp_options;

VISUM_API void visum_warp_init(visum_warp_options *options, size_t size);

static inline visum_warp_options visum_warp_defaults(void)
{
    visum_warp_options options;
    visum_warp_init(&options, sizeof options);
    return options;
}

VISUM_API visum_status visum_warp_affine(visum_stream *stream, const visum_image *src,
                                         const visum_image *dst, const visum_warp_options *options);
VISUM_API visum_status visum_warp_perspective(visum_stream *stream, const visum_image *src,
                                              const visum_image *dst,
                                              const visum_warp_options *options);

typedef struct visum_remap_options {
    uint32_t size;
    visum_interpolation interpolation; /* these three are as for warps */
    visum_border border;
    uint32_t reserved;
    visum_list value;
} visum_remap_options;

VISUM_API void visum_remap_init(visum_remap_options *options, size_t size);

static inline visum_remap_options visum_remap_defaults(void)
{
    visum_remap_options options;
    visum_remap_init(&options, sizeof options);
    return options;
}

/* Each pixel of `dst` is `src` at the position that the maps hold there. They are f32, of the size
 * of `dst`, and one may serve a whole batch. If `map_x` has two channels, x and y, `map_y` is NULL.
 */
VISUM_API visum_status visum_remap(visum_stream *stream, const visum_image *src,
                                   const visum_image *map_x, const visum_image *map_y,
                                   const visum_image *dst, const visum_remap_options *options);

typedef struct visum_rotate_options {
    uint32_t size;
    visum_interpolation interpolation; /* as for warps, like `border` and `value` */
    double angle;                      /* in degrees, counter-clockwise */
    double scale;                      /* default 1 */
    visum_list center;                 /* x and y; by default the middle of the image */
    /* Nonzero: `dst` is just large enough for the whole image, as visum_op_shapes() tells.
     * Otherwise it has the size of `src`. */
    int32_t expand;
    visum_border border;
    visum_list value;
} visum_rotate_options;

VISUM_API void visum_rotate_init(visum_rotate_options *options, size_t size);

static inline visum_rotate_options visum_rotate_defaults(void)
{
    visum_rotate_options options;
    visum_rotate_init(&options, sizeof options);
    return options;
}

VISUM_API visum_status visum_rotate(visum_stream *stream, const visum_image *src,
                                    const visum_image *dst, const visum_rotate_options *options);

typedef struct visum_pyr_down_options {
    uint32_t size;
    visum_border border; /* default VISUM_BORDER_REFLECT101 */
    double value;        /* of a constant border */
} visum_pyr_down_options;

VISUM_API void visum_pyr_down_init(visum_pyr_down_options *options, size_t size);

static inline visum_pyr_down_options visum_pyr_down_defaults(void)
{
    visum_pyr_down_options options;
    visum_pyr_down_init(&options, sizeof options);
    return options;
}

/* Blurs with the taps 1, 4, 6, 4, 1 and keeps every other pixel. `dst` has half the size of `src`,
 * rounded up. */
VISUM_API visum_status visum_pyr_down(visum_stream *stream, const visum_image *src,
                                      const visum_image *dst,
                                      const visum_pyr_down_options *options);

/* Makes each of an array of `count` levels from the one before, and the first from `src`. */
VISUM_API visum_status visum_pyramid(visum_stream *stream, const visum_image *src,
                                     const visum_image *levels, int64_t count,
                                     const visum_pyr_down_options *options);

typedef struct visum_pyr_up_options {
    uint32_t size;
    uint32_t reserved;
    visum_size dst_size; /* each side is twice that of `src`, or one less */
} visum_pyr_up_options;

VISUM_API void visum_pyr_up_init(visum_pyr_up_options *options, size_t size);

static inline visum_pyr_up_options visum_pyr_up_defaults(void)
{
    visum_pyr_up_options options;
    visum_pyr_up_init(&options, sizeof options);
    return options;
}

/* The reverse: doubles the size, and blurs with the same taps. */
VISUM_API visum_status visum_pyr_up(visum_stream *stream, const visum_image *src,
                                    const visum_image *dst, const visum_pyr_up_options *options);

#ifdef __cplusplus
}
#endif

#endif
