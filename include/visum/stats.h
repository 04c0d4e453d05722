/* Statistics.
 *
 * Results are vectors: images of one row and one channel, with the batch count of the source. They
 * go where the caller puts them. On a GPU stream, results in device or pinned memory are ready in
 * stream order; results in pageable memory make the call wait, which is refused under capture. */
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

#ifdef __cplusplus
}
#endif

#endif
