/* Operations built on running sums: integral images, what is read from them, and compaction. Each
 * gives the same bytes on every device. Operands must not overlap. NULL options mean all defaults.
 */
#ifndef VISUM_SCAN_H
#define VISUM_SCAN_H

#include <visum/image.h>
#include <visum/stream.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What entry (X, Y) of an integral image sums. */
typedef int32_t visum_integral_kind;
enum {
    VISUM_INTEGRAL_SUM = 0,     /* the pixels (x, y) with x < X and y < Y */
    VISUM_INTEGRAL_SQUARES = 1, /* their squares */
    VISUM_INTEGRAL_TILTED = 2   /* the pixels with y < Y and |x - X + 1| < Y - y */
};

typedef struct visum_integral_options {
    uint32_t size;
    visum_integral_kind kind; /* default VISUM_INTEGRAL_SUM */
    /* The table's type: u32, s32, u64 or s64 for an image of integers, or f64 for any image. The
     * default, VISUM_AUTO, picks one that no entry can overflow: s32 for sums of bytes, if that is
     * enough for the image's size; otherwise s64, if that is; otherwise f64. */
    visum_type dtype;
    uint32_t reserved;
} visum_integral_options;

VISUM_API void visum_integral_init(visum_integral_options *options, size_t size);

static inline visum_integral_options visum_integral_defaults(void)
{
    visum_integral_options options;
    visum_integral_init(&options, sizeof options);
    return options;
}

/* The integral image, or summed-area table, of each channel of each image, of any type. As in
 * OpenCV, `dst` is one pixel wider and taller than `src`.
 *
 * Tables of integers are modular: an entry that does not fit wraps around, and the sum over a
 * rectangle, taken from four entries in the same type, is still right if that sum fits. */
VISUM_API visum_status visum_integral(visum_stream *stream, const visum_image *src,
                                      const visum_image *dst,
                                      const visum_integral_options *options);

typedef struct visum_rect_stddev_options {
    uint32_t size;
    uint32_t reserved;
    visum_size window;  /* the rectangle; default 3x3 */
    visum_point offset; /* where it lies for the first pixel of `dst`; default 0, 0 */
} visum_rect_stddev_options;

VISUM_API void visum_rect_stddev_init(visum_rect_stddev_options *options, size_t size);

static inline visum_rect_stddev_options visum_rect_stddev_defaults(void)
{
    visum_rect_stddev_options options;
    visum_rect_stddev_init(&options, sizeof options);
    return options;
}

/* The population's standard deviation over a sliding rectangle, from an image's tables of sums and
 * of squares. They have one size, and each any type that visum_integral() makes; they may have
 * wrapped around, if each rectangle's own sums fit.
 *
 * `dst` is f32, with a pixel for each place where the rectangle fits: it is smaller than the
 * tables by the offset and the window. */
VISUM_API visum_status visum_rect_stddev(visum_stream *stream, const visum_image *sums,
                                         const visum_image *squares, const visum_image *dst,
                                         const visum_rect_stddev_options *options);

/* Lists the pixels of each image where `mask` is not 0, row by row, as NumPy's src[mask] does.
 *
 * `mask` is u8 with one channel and the size of `src`; one may serve a whole batch.
 * `values` has one row, and the type, channels and batch count of `src`. Its width is the list's
 * capacity: the first pixels are kept if there are more, and zeros follow if there are fewer.
 * `total` is an s64 vector of width 1, and gets the true count even if that is past the capacity;
 * <visum/stats.h> says where such results may lie.
 *
 * If a list overflows, the status is VISUM_WARNING_OVERFLOW on the CPU, and on a GPU if `total` is
 * in pageable memory. Other calls do not wait to find out. */
VISUM_API visum_status visum_compact(visum_stream *stream, const visum_image *src,
                                     const visum_image *mask, const visum_image *values,
                                     const visum_image *total);

#ifdef __cplusplus
}
#endif

#endif
