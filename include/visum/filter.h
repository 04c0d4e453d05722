/* Filters: each result comes from a window of pixels.
 *
 * They take u8, u16, s16 and f32, any number of channels, and batches. `dst` has the size of `src`,
 * and must not overlap it. A window may be larger than the image. NULL options mean all defaults.
 *
 * These options mean the same wherever they stand:
 *   border  what lies beyond the edges; VISUM_BORDER_REFLECT101, unless it says otherwise
 *   value   each element of a constant border, narrowed to the type of `src`; default 0
 *   anchor  the place in the window of the result's pixel; by default the middle, rounded down
 *   dtype   the type of `dst`: u8, u16, s16 or f32
 *   delta   added to each result before it is narrowed; default 0 */
#ifndef VISUM_FILTER_H
#define VISUM_FILTER_H

#include <visum/image.h>
#include <visum/stream.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { VISUM_MAX_WINDOW = 2047 }; /* pixels a side */

typedef struct visum_gaussian_blur_options {
    uint32_t size;
    visum_border border;
    visum_size window; /* odd. A side of 0, the default, follows from its sigma. */
    double sigma;      /* in pixels. 0, the default, follows from the window. */
    double sigma_y;    /* 0, the default, means `sigma` */
    double value;
} visum_gaussian_blur_options;

VISUM_API void visum_gaussian_blur_init(visum_gaussian_blur_options *options, size_t size);

static inline visum_gaussian_blur_options visum_gaussian_blur_defaults(void)
{
    visum_gaussian_blur_options options;
    visum_gaussian_blur_init(&options, sizeof options);
    return options;
}

/* It needs a window, a sigma or both. On u8 and u16 it gives OpenCV's bytes. */
VISUM_API visum_status visum_gaussian_blur(visum_stream *stream, const visum_image *src,
                                           const visum_image *dst,
                                           const visum_gaussian_blur_options *options);

typedef struct visum_box_blur_options {
    uint32_t size;
    visum_border border;
    visum_size window; /* default 3x3 */
    visum_point anchor;
    double value;
} visum_box_blur_options;

VISUM_API void visum_box_blur_init(visum_box_blur_options *options, size_t size);

static inline visum_box_blur_options visum_box_blur_defaults(void)
{
    visum_box_blur_options options;
    visum_box_blur_init(&options, sizeof options);
    return options;
}

/* The mean of the window. For integers it is exact, and a half rounds up. */
VISUM_API visum_status visum_box_blur(visum_stream *stream, const visum_image *src,
                                      const visum_image *dst,
                                      const visum_box_blur_options *options);

typedef struct visum_separable_filter_options {
    uint32_t size;
    visum_border border;
    visum_type dtype; /* by default that of `src` */
    uint32_t reserved;
    visum_point anchor;
    visum_list taps_x, taps_y; /* empty, the default, leaves that direction as it is */
    double delta, value;
} visum_separable_filter_options;

VISUM_API void visum_separable_filter_init(visum_separable_filter_options *options, size_t size);

static inline visum_separable_filter_options visum_separable_filter_defaults(void)
{
    visum_separable_filter_options options;
    visum_separable_filter_init(&options, sizeof options);
    return options;
}

/* Correlates the columns with `taps_y`, and then the rows with `taps_x`, in f32. */
VISUM_API visum_status visum_separable_filter(visum_stream *stream, const visum_image *src,
                                              const visum_image *dst,
                                              const visum_separable_filter_options *options);

typedef struct visum_filter2d_options {
    uint32_t size;
    visum_border border;
    visum_type dtype; /* by default that of `src` */
    uint32_t reserved;
    visum_point anchor;
    visum_matrix kernel; /* at most 65,536 numbers */
    double delta, value;
} visum_filter2d_options;

VISUM_API void visum_filter2d_init(visum_filter2d_options *options, size_t size);

static inline visum_filter2d_options visum_filter2d_defaults(void)
{
    visum_filter2d_options options;
    visum_filter2d_init(&options, sizeof options);
    return options;
}

/* Correlates with the kernel, in f32. For a convolution, turn the kernel half way round. */
VISUM_API visum_status visum_filter2d(visum_stream *stream, const visum_image *src,
                                      const visum_image *dst,
                                      const visum_filter2d_options *options);

typedef struct visum_sobel_options {
    uint32_t size;
    visum_border border;
    visum_type dtype; /* by default s16 for u8, and otherwise f32 */
    int32_t dx, dy;   /* the orders of the derivative, of which one must be set */
    int32_t window;   /* odd, up to 31; default 3. 1 means no smoothing. */
    double scale;     /* default 1 */
    double delta, value;
} visum_sobel_options;

VISUM_API void visum_sobel_init(visum_sobel_options *options, size_t size);

static inline visum_sobel_options visum_sobel_defaults(void)
{
    visum_sobel_options options;
    visum_sobel_init(&options, sizeof options);
    return options;
}

VISUM_API visum_status visum_sobel(visum_stream *stream, const visum_image *src,
                                   const visum_image *dst, const visum_sobel_options *options);

typedef struct visum_scharr_options {
    uint32_t size;
    visum_border border;
    visum_type dtype; /* by default s16 for u8, and otherwise f32 */
    int32_t dx, dy;   /* set one of them to 1 */
    uint32_t reserved;
    double scale; /* default 1 */
    double delta, value;
} visum_scharr_options;

VISUM_API void visum_scharr_init(visum_scharr_options *options, size_t size);

static inline visum_scharr_options visum_scharr_defaults(void)
{
    visum_scharr_options options;
    visum_scharr_init(&options, sizeof options);
    return options;
}

/* A 3x3 first derivative whose direction is truer than Sobel's. */
VISUM_API visum_status visum_scharr(visum_stream *stream, const visum_image *src,
                                    const visum_image *dst, const visum_scharr_options *options);

typedef struct visum_laplacian_options {
    uint32_t size;
    visum_border border;
    visum_type dtype; /* by default s16 for u8, and otherwise f32 */
    int32_t window;   /* odd, up to 31. 1, the default, takes the four neighbours. */
    double scale;     /* default 1 */
    double delta, value;
} visum_laplacian_options;

VISUM_API void visum_laplacian_init(visum_laplacian_options *options, size_t size);

static inline visum_laplacian_options visum_laplacian_defaults(void)
{
    visum_laplacian_options options;
    visum_laplacian_init(&options, sizeof options);
    return options;
}

/* The sum of Sobel's two second derivatives. */
VISUM_API visum_status visum_laplacian(visum_stream *stream, const visum_image *src,
                                       const visum_image *dst,
                                       const visum_laplacian_options *options);

typedef struct visum_median_blur_options {
    uint32_t size;
    visum_border border; /* default VISUM_BORDER_REPLICATE */
    int32_t window;      /* odd; default 3. Up to 255 for u8, and 63 for other types. */
    uint32_t reserved;
    double value;
} visum_median_blur_options;

VISUM_API void visum_median_blur_init(visum_median_blur_options *options, size_t size);

static inline visum_median_blur_options visum_median_blur_defaults(void)
{
    visum_median_blur_options options;
    visum_median_blur_init(&options, sizeof options);
    return options;
}

/* Of each channel by itself. NaN counts as larger than any number. */
VISUM_API visum_status visum_median_blur(visum_stream *stream, const visum_image *src,
                                         const visum_image *dst,
                                         const visum_median_blur_options *options);

typedef struct visum_bilateral_options {
    uint32_t size;
    visum_border border;
    int32_t diameter; /* of the round window, up to 255. 0, the default, is 3 * sigma_space. */
    uint32_t reserved;
    /* How unlike two pixels may be and still mix, as the sum of their channels' differences. By
     * default a tenth of the type's range, which for f32 is 0 to 1. */
    double sigma_color;
    double sigma_space; /* in pixels; default 3 */
    double value;
} visum_bilateral_options;

VISUM_API void visum_bilateral_init(visum_bilateral_options *options, size_t size);

static inline visum_bilateral_options visum_bilateral_defaults(void)
{
    visum_bilateral_options options;
    visum_bilateral_init(&options, sizeof options);
    return options;
}

/* Smooths, but not across edges. A value that is not finite stays, and is not spread. */
VISUM_API visum_status visum_bilateral(visum_stream *stream, const visum_image *src,
                                       const visum_image *dst,
                                       const visum_bilateral_options *options);

typedef int32_t visum_morphology_op;
enum {
    VISUM_MORPHOLOGY_OPEN = 0,     /* erodes, then dilates: removes bright specks */
    VISUM_MORPHOLOGY_CLOSE = 1,    /* dilates, then erodes: fills dark holes */
    VISUM_MORPHOLOGY_GRADIENT = 2, /* the dilation less the erosion */
    VISUM_MORPHOLOGY_TOPHAT = 3,   /* the image less its opening */
    VISUM_MORPHOLOGY_BLACKHAT = 4  /* its closing less the image */
};

typedef int32_t visum_element_shape;
enum { VISUM_ELEMENT_RECTANGLE = 0, VISUM_ELEMENT_CROSS = 1, VISUM_ELEMENT_ELLIPSE = 2 };

/* For visum_erode() and visum_dilate() too. */
typedef struct visum_morphology_options {
    uint32_t size;
    visum_border border;       /* default VISUM_BORDER_CONSTANT */
    visum_morphology_op op;    /* for visum_morphology() alone; default VISUM_MORPHOLOGY_OPEN */
    visum_element_shape shape; /* default VISUM_ELEMENT_RECTANGLE */
    visum_size window;         /* default 3x3. Any other shape has at most 65,536 pixels. */
    visum_point anchor;
    int32_t iterations; /* of each erosion and each dilation; default 1 */
    uint32_t reserved;
    visum_matrix
        element;      /* in place of `shape` and `window`: its pixels are those that are not 0 */
    visum_list value; /* one number. Empty, the default, means that the border does not count. */
} visum_morphology_options;

VISUM_API void visum_morphology_init(visum_morphology_options *options, size_t size);

static inline visum_morphology_options visum_morphology_defaults(void)
{
    visum_morphology_options options;
    visum_morphology_init(&options, sizeof options);
    return options;
}

/* The least and the greatest value under the element. NaN is skipped. */
VISUM_API visum_status visum_erode(visum_stream *stream, const visum_image *src,
                                   const visum_image *dst, const visum_morphology_options *options);
VISUM_API visum_status visum_dilate(visum_stream *stream, const visum_image *src,
                                    const visum_image *dst,
                                    const visum_morphology_options *options);

VISUM_API visum_status visum_morphology(visum_stream *stream, const visum_image *src,
                                        const visum_image *dst,
                                        const visum_morphology_options *options);

typedef struct visum_canny_options {
    uint32_t size;
    visum_border border;  /* default VISUM_BORDER_REPLICATE */
    int32_t window;       /* of Sobel's derivatives: 3, the default, 5 or 7 */
    visum_norm_kind norm; /* of the gradient; default VISUM_NORM_L1 */
    /* An edge starts where the gradient is above `high`, and goes on while it is above `low`. The
     * defaults, 50 and 150, suit u8. */
    double low, high;
    double value;
} visum_canny_options;

VISUM_API void visum_canny_init(visum_canny_options *options, size_t size);

static inline visum_canny_options visum_canny_defaults(void)
{
    visum_canny_options options;
    visum_canny_init(&options, sizeof options);
    return options;
}

/* `dst` is u8 with one channel: 255 on edges, and 0 elsewhere. Each pixel of `src` counts with the
 * channel whose gradient is steepest there. */
VISUM_API visum_status visum_canny(visum_stream *stream, const visum_image *src,
                                   const visum_image *dst, const visum_canny_options *options);

/* These two take u8 and u16, treat each channel by itself, and may work in place. */

/* Spreads the values evenly over the type's range. */
VISUM_API visum_status visum_equalize_hist(visum_stream *stream, const visum_image *src,
                                           const visum_image *dst);

typedef struct visum_clahe_options {
    uint32_t size;
    uint32_t reserved;
    /* How many times the mean count a tile's histogram may reach, which limits the gain in
     * contrast. Default 40; 2 to 4 suits photos, and 0 means no limit. */
    double clip_limit;
    visum_size tiles; /* how many, across and down; default 8x8 */
} visum_clahe_options;

VISUM_API void visum_clahe_init(visum_clahe_options *options, size_t size);

static inline visum_clahe_options visum_clahe_defaults(void)
{
    visum_clahe_options options;
    visum_clahe_init(&options, sizeof options);
    return options;
}

/* Contrast-limited adaptive histogram equalisation. */
VISUM_API visum_status visum_clahe(visum_stream *stream, const visum_image *src,
                                   const visum_image *dst, const visum_clahe_options *options);

#ifdef __cplusplus
}
#endif

#endif
