/* Denoising. Each operation gives the same bytes on every device. A source and its destination have
 * one type and size, and must not overlap. NULL options mean all defaults. */
#ifndef VISUM_DENOISE_H
#define VISUM_DENOISE_H

#include <visum/color.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct visum_denoise_options {
    uint32_t size;
    uint32_t reserved;
    /* The standard deviation of the noise, in the image's own units: about 5 for a little grain in
     * an 8-bit photo, 25 for a lot. Negative, the default, means that it is estimated. */
    double sigma;
    /* For a part of a photo: the least and the greatest sample of the whole, alpha aside. With that
     * and a sigma, a part that starts on an even row has the bytes of the whole, but for 16 pixels
     * along the cuts. Empty by default. */
    visum_list range;
    int32_t gray; /* with a range: nonzero says that the whole photo's three colours are equal */
    uint32_t reserved2;
} visum_denoise_options;

VISUM_API void visum_denoise_init(visum_denoise_options *options, size_t size);

static inline visum_denoise_options visum_denoise_defaults(void)
{
    visum_denoise_options options;
    visum_denoise_init(&options, sizeof options);
    return options;
}

/* Removes noise from a photo, and leaves a clean one alone. It takes u8, u16 and f32, as gray, gray
 * and alpha, RGB or RGBA; alpha is kept. Its contract is the best result that we can give, so later
 * releases may give other bytes. */
VISUM_API visum_status visum_denoise(visum_stream *stream, const visum_image *src,
                                     const visum_image *dst, const visum_denoise_options *options);

/* Estimates the standard deviation of the noise in each image, in the image's own units. `sigma` is
 * an f64 vector of width 1; <visum/stats.h> says where such results may lie. */
VISUM_API visum_status visum_estimate_noise(visum_stream *stream, const visum_image *src,
                                            const visum_image *sigma);

typedef struct visum_nlmeans_options {
    uint32_t size;
    /* The side of the patches that are compared, up to 63; default 7. An even side grows by one.
     * Larger patches suit stronger noise. */
    int32_t patch;
    /* The side of the window in which they are sought, up to 255; default 21. An even side grows by
     * one. Time grows with its square. */
    int32_t search;
    visum_border border;  /* default VISUM_BORDER_REFLECT101 */
    visum_norm_kind norm; /* default VISUM_NORM_L2 */
    uint32_t reserved;
    /* The strength, in the image's own units; default 3. Start near the noise's standard deviation:
     * more removes more noise, and more detail. */
    double h;
    /* If not empty, one strength for each channel, in place of h. Each distinct value costs a pass.
     */
    visum_list h_channels;
} visum_nlmeans_options;

VISUM_API void visum_nlmeans_init(visum_nlmeans_options *options, size_t size);

static inline visum_nlmeans_options visum_nlmeans_defaults(void)
{
    visum_nlmeans_options options;
    visum_nlmeans_init(&options, sizeof options);
    return options;
}

/* Non-local means: each pixel becomes an average of those nearby whose surroundings look like its
 * own. It takes u8, u16 and f32 with 1 to 4 channels. For u8, and for u16 with the L1 norm, it
 * gives the bytes of OpenCV's fastNlMeansDenoising() on the CPU, which refuses the rest. */
VISUM_API visum_status visum_nlmeans(visum_stream *stream, const visum_image *src,
                                     const visum_image *dst, const visum_nlmeans_options *options);

typedef struct visum_nlmeans_color_options {
    uint32_t size;
    int32_t patch;           /* as for visum_nlmeans() */
    int32_t search;          /* likewise */
    visum_border border;     /* likewise */
    visum_color_space order; /* default VISUM_COLOR_RGB; a cv::Mat is VISUM_COLOR_BGR */
    uint32_t reserved;
    double h;       /* the strength for lightness; default 3 */
    double h_color; /* the strength for colour; default 3. 10 removes most colour noise. */
} visum_nlmeans_color_options;

VISUM_API void visum_nlmeans_color_init(visum_nlmeans_color_options *options, size_t size);

static inline visum_nlmeans_color_options visum_nlmeans_color_defaults(void)
{
    visum_nlmeans_color_options options;
    visum_nlmeans_color_init(&options, sizeof options);
    return options;
}

/* Non-local means on lightness and on colour apart, in 8-bit Lab. It takes u8 with 3 or 4 channels,
 * and gives the colour bytes of OpenCV's fastNlMeansDenoisingColored() on the CPU. A fourth channel
 * becomes 255, as it does there; visum_denoise() keeps it. */
VISUM_API visum_status visum_nlmeans_color(visum_stream *stream, const visum_image *src,
                                           const visum_image *dst,
                                           const visum_nlmeans_color_options *options);

/* Video. The batch of `src` is consecutive frames, and each is denoised with the help of those
 * around it, of which there are fewer near the batch's ends. To go through a long video, pass the
 * frames around one, with its `index`; `dst` is then one image. */

enum { VISUM_MAX_TEMPORAL_FRAMES = 31 };

typedef struct visum_denoise_temporal_options {
    uint32_t size;
    int32_t frames; /* how many decide each one, itself among them; odd, and by default 5 */
    int32_t index;  /* the one frame that is wanted; default VISUM_AUTO, for all */
    uint32_t reserved;
    double sigma; /* as for visum_denoise() */
} visum_denoise_temporal_options;

VISUM_API void visum_denoise_temporal_init(visum_denoise_temporal_options *options, size_t size);

static inline visum_denoise_temporal_options visum_denoise_temporal_defaults(void)
{
    visum_denoise_temporal_options options;
    visum_denoise_temporal_init(&options, sizeof options);
    return options;
}

/* It takes what visum_denoise() takes, and has its contract. */
VISUM_API visum_status visum_denoise_temporal(visum_stream *stream, const visum_image *src,
                                              const visum_image *dst,
                                              const visum_denoise_temporal_options *options);

typedef struct visum_nlmeans_temporal_options {
    uint32_t size;
    int32_t frames, index; /* as for visum_denoise_temporal() */
    int32_t patch, search; /* these and the rest are as for visum_nlmeans() */
    visum_border border;
    visum_norm_kind norm;
    uint32_t reserved;
    double h;
    visum_list h_channels;
} visum_nlmeans_temporal_options;

VISUM_API void visum_nlmeans_temporal_init(visum_nlmeans_temporal_options *options, size_t size);

static inline visum_nlmeans_temporal_options visum_nlmeans_temporal_defaults(void)
{
    visum_nlmeans_temporal_options options;
    visum_nlmeans_temporal_init(&options, sizeof options);
    return options;
}

/* It takes u8, and u16 with the L1 norm. Where a frame has all its neighbours, it gives the bytes
 * of OpenCV's fastNlMeansDenoisingMulti(). */
VISUM_API visum_status visum_nlmeans_temporal(visum_stream *stream, const visum_image *src,
                                              const visum_image *dst,
                                              const visum_nlmeans_temporal_options *options);

#ifdef __cplusplus
}
#endif

#endif
