/* Copies between checked views of one type and size, in any layouts. */
#ifndef VISUM_CORE_MOVE_H
#define VISUM_CORE_MOVE_H

#include <stdlib.h>

#include "core/call.h"
#include "core/move_kernels.h"

enum { MOVE_JOB_BYTES = 512 << 10 };

/* Other views of the same elements, which make a copy do more. */

/* In integers, since in a dry run the address is of no object, and may wrap around. */
static inline void *visum_bytes_on(const visum_image *image, int64_t offset)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return (void *)((uintptr_t)image->data + (uintptr_t)offset);
}

static inline void *visum_data_at(const visum_image *image, int64_t y, int64_t x, int64_t c)
{
    return visum_bytes_on(image, y * image->row_stride + x * image->pixel_stride +
                                     c * image->channel_stride);
}

/* A batch of one, or an image that is absent, stays as it is. */
static inline visum_image visum_some_images(const visum_image *image, int64_t first, int64_t count)
{
    visum_image view = *image;
    if (image->batch > 1) {
        view.data = visum_bytes_on(image, first * image->batch_stride);
        view.batch = count;
    }
    return view;
}

static inline visum_image visum_transposed(const visum_image *image)
{
    visum_image view = *image;
    view.width = image->height;
    view.height = image->width;
    view.pixel_stride = image->row_stride;
    view.row_stride = image->pixel_stride;
    return view;
}

static inline visum_image visum_mirrored(const visum_image *image)
{
    visum_image view = *image;
    view.data = visum_data_at(image, 0, image->width - 1, 0);
    view.pixel_stride = image->width > 1 ? -image->pixel_stride : 0;
    return view;
}

static inline visum_image visum_upside_down(const visum_image *image)
{
    visum_image view = *image;
    view.data = visum_data_at(image, image->height - 1, 0, 0);
    view.row_stride = image->height > 1 ? -image->row_stride : 0;
    return view;
}

static inline visum_image visum_channels_of(const visum_image *image, int64_t first, int64_t count)
{
    visum_image view = *image;
    view.data = visum_data_at(image, 0, 0, first);
    view.channels = count;
    return view;
}

/* A batch of planes, as a smaller batch of planar images. */
static inline visum_image visum_as_planes(const visum_image *stacked, int64_t channels)
{
    visum_image view = *stacked;
    view.channels = channels;
    view.channel_stride = stacked->batch_stride;
    view.batch /= channels;
    view.batch_stride *= channels;
    return view;
}

/* Whether the view is interleaved, but for the direction of its channels and of its rows. */
static inline bool visum_pixels_are_packed(const visum_image *image)
{
    return (image->channels == 1 ||
            llabs(image->channel_stride) == visum_element_size(image->type)) &&
           (image->width == 1 || llabs(image->pixel_stride) == visum_pixel_bytes(image));
}

/* Where the stream works: on a GPU, by a kernel, between any memory that it can reach. */
void visum_move(visum_call *call, const visum_image *src, const visum_image *dst);

/* Runs a driver that treats all channels alike on at most `most` of them at a time. */
void visum_by_channels(visum_call *call, int64_t most,
                       void (*driver)(visum_call *call, int64_t first_channel));

/* By the CPU and at once, whatever the stream. */
void visum_move_on_host(visum_call *call, const visum_image *src, const visum_image *dst);

/* Repeats one pixel, of at most FILL_MAX_PIXEL_BYTES, from host memory, where the stream works. */
void visum_fill_pixels(visum_call *call, const visum_image *dst, const uint8_t *pixel);

/* On a GPU stream, between any two kinds of memory. */
void visum_transfer(visum_call *call, const visum_image *src, const visum_image *dst);

/* Pinned memory for results that the call will wait for; NULL unless the call is live. */
uint8_t *visum_mailbox(visum_call *call, size_t size);

/* Sizes along channels, width, height and batch, that cut an image into pieces. */
typedef struct visum_cut {
    int64_t piece[4];
    int64_t count;
} visum_cut;

/* The largest pieces of at most `bytes`: whole images, rows, pixels or elements. */
visum_cut visum_cut_image(const visum_image *image, int64_t bytes);
visum_image visum_piece(const visum_image *image, const visum_cut *cut, int64_t index);

/* Gives two interleaved views fewer, longer rows, as far as both allow. */
void visum_join_views(visum_image *a, visum_image *b);

extern const visum_module visum_module_move;

#endif
