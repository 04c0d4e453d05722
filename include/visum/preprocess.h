/* Making a network's input from images of any size. */
#ifndef VISUM_PREPROCESS_H
#define VISUM_PREPROCESS_H

#include <visum/color.h>
#include <visum/geometry.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t visum_fit;
enum {
    VISUM_FIT_STRETCH = 0,   /* to the size of `dst`, whatever its shape */
    VISUM_FIT_LETTERBOX = 1, /* as large as fits, in the middle, with `value` around it */
    VISUM_FIT_CROP = 2       /* as small as covers `dst`, and cut to its middle */
};

typedef struct visum_preprocess_options {
    uint32_t size;
    visum_interpolation interpolation; /* default VISUM_LINEAR */
    visum_size dst_size;               /* by default that of `dst` */
    visum_fit fit;                     /* default VISUM_FIT_STRETCH */
    int32_t antialias; /* as for visum_resize(), but by default 1, as in torchvision */
    /* Rows of x, y, width and height, which are rounded and cut to the image. Each gives one image
     * of `dst`. They need a single source. */
    visum_matrix boxes;
    visum_list order; /* for each channel of `dst`, the source's that it takes; by default all */
    visum_list value; /* around a letterbox, in the source's units; by default 0 */
    visum_list mean, std; /* these four are as for visum_to_tensor() */
    double scale;
    visum_type dtype;
    visum_yuv_matrix matrix; /* these two are for NV12, as for visum_nv12_to_rgb() */
    visum_yuv_range range;
    uint32_t reserved;
} visum_preprocess_options;

VISUM_API void visum_preprocess_init(visum_preprocess_options *options, size_t size);

static inline visum_preprocess_options visum_preprocess_defaults(void)
{
    visum_preprocess_options options;
    visum_preprocess_init(&options, sizeof options);
    return options;
}

/* Crops, resizes, reorders and normalises `count` sources, each of which may be a batch, into the
 * images of `dst`. They have one type and count of channels, and any sizes. The result is exactly
 * that of visum_resize() and then visum_to_tensor().
 *
 * For NV12, `srcs` are the Y planes and `chromas` as many UV planes; otherwise that is NULL.
 *
 * On a GPU, 64 images of u8 with up to four channels take one launch. */
VISUM_API visum_status visum_preprocess(visum_stream *stream, const visum_image *srcs,
                                        const visum_image *chromas, int64_t count,
                                        const visum_image *dst,
                                        const visum_preprocess_options *options);

#ifdef __cplusplus
}
#endif

#endif
