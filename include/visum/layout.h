/* Moving pixels without changing them. */
#ifndef VISUM_LAYOUT_H
#define VISUM_LAYOUT_H

#include <visum/image.h>
#include <visum/stream.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Copies between images of one type and size, in any layouts and any two kinds of memory. This is
 * the only operation that moves an image to or from a GPU, and for that it takes a GPU stream.
 *
 * Between device, managed and pinned memory it is queued like any other operation. With pageable
 * memory on either side it goes through the stream's pinned staging and is refused under capture:
 * a pageable source has been consumed, and a pageable destination filled, when it returns.
 * An image on another GPU than the stream's needs interleaved rows in ascending order. */
VISUM_API visum_status visum_copy(visum_stream *stream, const visum_image *src,
                                  const visum_image *dst);

/* Sets every pixel. `values` holds one number for all channels, or one for each. They are rounded
 * to nearest, ties to even. Integers saturate, and NaN becomes 0; floats overflow to infinity. */
VISUM_API visum_status visum_fill(visum_stream *stream, const visum_image *dst,
                                  const double *values, int64_t count);

#ifdef __cplusplus
}
#endif

#endif
