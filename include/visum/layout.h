/* Moving pixels. */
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

/* The operations below take every type, any number of channels, and batches. A source and its
 * destination must not overlap, unless it says so. NULL options mean all defaults. */

/* Swaps rows and columns: `dst` is as wide as `src` is high. */
VISUM_API visum_status visum_transpose(visum_stream *stream, const visum_image *src,
                                       const visum_image *dst);

typedef int32_t visum_flip_direction;
enum {
    VISUM_FLIP_HORIZONTAL = 0, /* left becomes right; OpenCV's code 1 */
    VISUM_FLIP_VERTICAL = 1,   /* top becomes bottom; OpenCV's code 0 */
    VISUM_FLIP_BOTH = 2
};

typedef struct visum_flip_options {
    uint32_t size;
    visum_flip_direction direction; /* default VISUM_FLIP_HORIZONTAL */
} visum_flip_options;

VISUM_API void visum_flip_init(visum_flip_options *options, size_t size);

static inline visum_flip_options visum_flip_defaults(void)
{
    visum_flip_options options;
    visum_flip_init(&options, sizeof options);
    return options;
}

VISUM_API visum_status visum_flip(visum_stream *stream, const visum_image *src,
                                  const visum_image *dst, const visum_flip_options *options);

typedef struct visum_rotate90_options {
    uint32_t size;
    int32_t k; /* quarter turns counter-clockwise, as in NumPy; default 1. -1 is clockwise. */
} visum_rotate90_options;

VISUM_API void visum_rotate90_init(visum_rotate90_options *options, size_t size);

static inline visum_rotate90_options visum_rotate90_defaults(void)
{
    visum_rotate90_options options;
    visum_rotate90_init(&options, sizeof options);
    return options;
}

/* If k is odd, `dst` is as wide as `src` is high. */
VISUM_API visum_status visum_rotate90(visum_stream *stream, const visum_image *src,
                                      const visum_image *dst,
                                      const visum_rotate90_options *options);

typedef struct visum_reorder_channels_options {
    uint32_t size;
    uint32_t reserved;
    /* For each channel of `dst`, the channel of `src` that it takes. Channels may be repeated or
     * left out. Empty, the default, reverses them, which turns RGB into BGR. */
    visum_list order;
} visum_reorder_channels_options;

VISUM_API void visum_reorder_channels_init(visum_reorder_channels_options *options, size_t size);

static inline visum_reorder_channels_options visum_reorder_channels_defaults(void)
{
    visum_reorder_channels_options options;
    visum_reorder_channels_init(&options, sizeof options);
    return options;
}

/* `dst` may be the very view that `src` is. */
VISUM_API visum_status visum_reorder_channels(visum_stream *stream, const visum_image *src,
                                              const visum_image *dst,
                                              const visum_reorder_channels_options *options);

typedef struct visum_decimate_options {
    uint32_t size;
    int32_t step;   /* between the pixels that are kept; default 2 */
    int32_t step_y; /* between the rows that are kept; 0, the default, means `step` */
    uint32_t reserved;
} visum_decimate_options;

VISUM_API void visum_decimate_init(visum_decimate_options *options, size_t size);

static inline visum_decimate_options visum_decimate_defaults(void)
{
    visum_decimate_options options;
    visum_decimate_init(&options, sizeof options);
    return options;
}

/* Keeps pixel (0, 0) and every nth after it, with no filtering. The sizes of `dst` are those of
 * `src` divided by the steps and rounded up. */
VISUM_API visum_status visum_decimate(visum_stream *stream, const visum_image *src,
                                      const visum_image *dst,
                                      const visum_decimate_options *options);

typedef struct visum_pad_options {
    uint32_t size;
    int32_t top, bottom, left, right; /* pixels to add, which may be more than the image has */
    visum_border border;              /* default VISUM_BORDER_CONSTANT */
    /* For that border: one number, or one for each channel, narrowed as by visum_fill(). Empty, the
     * default, means 0. */
    visum_list value;
} visum_pad_options;

VISUM_API void visum_pad_init(visum_pad_options *options, size_t size);

static inline visum_pad_options visum_pad_defaults(void)
{
    visum_pad_options options;
    visum_pad_init(&options, sizeof options);
    return options;
}

/* Surrounds an image with a border, as OpenCV's copyMakeBorder() does. */
VISUM_API visum_status visum_pad(visum_stream *stream, const visum_image *src,
                                 const visum_image *dst, const visum_pad_options *options);

typedef struct visum_to_tensor_options {
    uint32_t size;
    visum_type dtype; /* VISUM_F32, the default, or VISUM_F16 */
    /* Negative, the default, means 1/255 for u8, 1/65535 for u16 and 1 for other types. */
    double scale;
    /* Each has one number, or one for each channel. Empty, the default, they mean 0 and 1. */
    visum_list mean, std;
} visum_to_tensor_options;

VISUM_API void visum_to_tensor_init(visum_to_tensor_options *options, size_t size);

static inline visum_to_tensor_options visum_to_tensor_defaults(void)
{
    visum_to_tensor_options options;
    visum_to_tensor_init(&options, sizeof options);
    return options;
}

/* Makes a network's input: (src * scale - mean) / std, computed in f32 as src * a + b. Like any
 * image, `dst` may have any layout. A contiguous NCHW tensor has a pixel stride of one element, and
 * a channel stride of width * height elements. */
VISUM_API visum_status visum_to_tensor(visum_stream *stream, const visum_image *src,
                                       const visum_image *dst,
                                       const visum_to_tensor_options *options);

/* Deals the channels of `src`, in order, to an array of `count` images of its type and size. Each
 * takes as many as it has, and together they must take all. */
VISUM_API visum_status visum_split(visum_stream *stream, const visum_image *src,
                                   const visum_image *dsts, int64_t count);

/* The reverse. The sources may overlap one another. */
VISUM_API visum_status visum_merge(visum_stream *stream, const visum_image *srcs, int64_t count,
                                   const visum_image *dst);

#ifdef __cplusplus
}
#endif

#endif
