/* Statistics.
 *
 * Results are vectors: images of one channel and mostly one row, with the batch count of the
 * source. They go where the caller puts them. On a GPU stream, results in device or pinned memory
 * are ready in stream order; results in pageable memory make the call wait, which is refused under
 * capture. */
#ifndef VISUM_STATS_H
#define VISUM_STATS_H

#include <visum/image.h>
#include <visum/stream.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The mean and the population's standard deviation of each channel of each image, of any type.
 *
 * `mask` is NULL, or u8 with one channel and the size of `src`; pixels count where it is not 0. One
 * mask may serve a whole batch. If no pixel counts, both results are 0.
 * `mean` and `stddev` are f64 vectors as wide as `src` has channels.
 *
 *     double mean[3], stddev[3];
 *     visum_image m = visum_image_wrap(mean, VISUM_F64, 3, 1, 1, 0);
 *     visum_image s = visum_image_wrap(stddev, VISUM_F64, 3, 1, 1, 0);
 *     visum_mean_stddev(stream, &rgb, NULL, &m, &s);
 *
 * Integers of up to 32 bits are summed exactly, so every device gives the same bytes. Other types
 * are summed in double precision, about a value near their mean, so a large offset costs no
 * accuracy. A NaN or an infinity among the counted values spreads to that channel's results. */
VISUM_API visum_status visum_mean_stddev(visum_stream *stream, const visum_image *src,
                                         const visum_image *mask, const visum_image *mean,
                                         const visum_image *stddev);

/* The functions below take a mask as visum_mean_stddev() does. */

/* The minimum and the maximum of each channel of each image, of any type, and where they are.
 *
 * `min` and `max` are f64 vectors as wide as `src` has channels. The positions are s64, 2 wide,
 * with a row of x and y for each channel. NaN is skipped, and of equal values the first in the
 * order of the rows wins. If no value counts, both values are 0 and both positions (-1, -1). */
VISUM_API visum_status visum_min_max(visum_stream *stream, const visum_image *src,
                                     const visum_image *mask, const visum_image *min,
                                     const visum_image *max, const visum_image *min_position,
                                     const visum_image *max_position);

/* The sum of each channel of each image, of any type. `sum` is a vector as wide as `src` has
 * channels: f64 for floats, u64 for u64, and s64 for other integers. Integers are summed exactly,
 * and floats in double precision. A sum that does not fit saturates. */
VISUM_API visum_status visum_sum(visum_stream *stream, const visum_image *src,
                                 const visum_image *mask, const visum_image *sum);

/* How many elements of each image are not zero, in all channels together. A NaN is not zero, and -0
 * is. `count` is an s64 vector of width 1. */
VISUM_API visum_status visum_count_nonzero(visum_stream *stream, const visum_image *src,
                                           const visum_image *mask, const visum_image *count);

typedef struct visum_norm_options {
    uint32_t size;
    visum_norm_kind kind; /* default VISUM_NORM_L2: the root of the sum of squares */
} visum_norm_options;

VISUM_API void visum_norm_init(visum_norm_options *options, size_t size);

static inline visum_norm_options visum_norm_defaults(void)
{
    visum_norm_options options;
    visum_norm_init(&options, sizeof options);
    return options;
}

/* The norm of each image, over all its channels; or, unless `other` is NULL, that of src - other,
 * which must have one type and shape. It takes every type but u64 and s64. `norm` is an f64 vector
 * of width 1. Differences and sums of integers are exact. A NaN spreads to the result. */
VISUM_API visum_status visum_norm(visum_stream *stream, const visum_image *src,
                                  const visum_image *other, const visum_image *mask,
                                  const visum_image *norm, const visum_norm_options *options);

typedef struct visum_histogram_options {
    uint32_t size;
    int32_t bins; /* of equal width, up to 1,048,576; default 256 */
    /* Where the first bin starts and the last one ends. If both are 0, the default, the bins span
     * all the values of an integer type, and 0 to 1 for floats. */
    double low, high;
} visum_histogram_options;

VISUM_API void visum_histogram_init(visum_histogram_options *options, size_t size);

static inline visum_histogram_options visum_histogram_defaults(void)
{
    visum_histogram_options options;
    visum_histogram_init(&options, sizeof options);
    return options;
}

/* Counts the values of each channel of each image, of any type but u64 and s64. `counts` is s64, as
 * wide as there are bins, with a row for each channel.
 *
 * The bin of v is floor((v - low) * bins / (high - low)). Values outside the range, and NaN, are
 * not counted. An integer that equals `high` is outside; a float that does is in the last bin. */
VISUM_API visum_status visum_histogram(visum_stream *stream, const visum_image *src,
                                       const visum_image *mask, const visum_image *counts,
                                       const visum_histogram_options *options);

/* The threshold of each channel by Otsu's method: the least that gives the greatest variance
 * between the values up to it and those above; 0 with fewer than two different values. `src` is u8
 * or u16, and `threshold` an s64 vector. */
VISUM_API visum_status visum_otsu_threshold(visum_stream *stream, const visum_image *src,
                                            const visum_image *mask, const visum_image *threshold);

typedef int32_t visum_reduce_target;
enum {
    VISUM_REDUCE_TO_ROW = 0,   /* a result for each column: OpenCV's dim 0, NumPy's axis 0 */
    VISUM_REDUCE_TO_COLUMN = 1 /* a result for each row */
};

typedef int32_t visum_reduction;
enum {
    VISUM_REDUCE_SUM = 0,  /* of the type that visum_sum() gives */
    VISUM_REDUCE_MEAN = 1, /* f64 */
    VISUM_REDUCE_MIN = 2,  /* of the source's type; NaN is skipped, unless there is nothing else */
    VISUM_REDUCE_MAX = 3   /* likewise */
};

typedef struct visum_reduce_options {
    uint32_t size;
    visum_reduce_target to; /* default VISUM_REDUCE_TO_ROW */
    visum_reduction op;     /* default VISUM_REDUCE_SUM */
    uint32_t reserved;
} visum_reduce_options;

VISUM_API void visum_reduce_init(visum_reduce_options *options, size_t size);

static inline visum_reduce_options visum_reduce_defaults(void)
{
    visum_reduce_options options;
    visum_reduce_init(&options, sizeof options);
    return options;
}

/* Reduces each image, of any type, to one row or one column with the same channels. `dst` is an
 * image like any other, and lies where the stream works. */
VISUM_API visum_status visum_reduce(visum_stream *stream, const visum_image *src,
                                    const visum_image *dst, const visum_reduce_options *options);

#ifdef __cplusplus
}
#endif

#endif
