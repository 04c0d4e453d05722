/* Facts about image views, inside the library. */
#ifndef VISUM_CORE_IMAGE_H
#define VISUM_CORE_IMAGE_H

#include "core/element.h"

/* Neither a view's elements nor the bytes that it spans may be more, so offsets cannot overflow. */
#define VISUM_MAX_EXTENT ((int64_t)1 << 48)

/* The type and the sizes. `name` is the argument's, for the message. */
visum_status visum_check_shape(const visum_image *image, const char *name);

/* Those, the strides, the alignment and the reserved fields. The data may be NULL. */
visum_status visum_check_view(const visum_image *image, const char *name);

/* Whether two checked views share a byte. Layouts too tangled to tell quickly count as sharing. */
bool visum_views_overlap(const visum_image *a, const visum_image *b);

/* Whether the strides make elements of one view share memory, or interleave its rows or images. */
bool visum_view_overlaps_itself(const visum_image *image);

bool visum_same_view(const visum_image *a, const visum_image *b);

/* "pageable memory" and the like. */
const char *visum_memory_name(visum_memory memory);

/* Interleaved images with no padding and no data. */
visum_image visum_dense_image(visum_type type, int64_t width, int64_t height, int64_t channels,
                              int64_t batch);

static inline int64_t visum_pixel_bytes(const visum_image *image)
{
    return image->channels * visum_element_size(image->type);
}

static inline int64_t visum_row_bytes(const visum_image *image)
{
    return image->width * visum_pixel_bytes(image);
}

/* Whether each row is one ascending run of bytes, as kernels expect. */
static inline bool visum_is_interleaved(const visum_image *image)
{
    return (image->channels == 1 || image->channel_stride == visum_element_size(image->type)) &&
           (image->width == 1 || image->pixel_stride == visum_pixel_bytes(image));
}

static inline uint8_t *visum_element_at(const visum_image *image, int64_t n, int64_t y, int64_t x,
                                        int64_t c)
{
    return (uint8_t *)image->data + (n * image->batch_stride + y * image->row_stride +
                                     x * image->pixel_stride + c * image->channel_stride);
}

/* An interleaved image as kernels take it. */
static inline visum_view visum_view_of(const visum_image *image)
{
    return (visum_view){image->data,  image->width,      image->height,
                        image->batch, image->row_stride, image->batch_stride};
}

/* Whether every row of every image starts at a multiple of `unit`, a power of two. */
static inline bool visum_rows_are_aligned(const visum_view *view, int64_t unit)
{
    const int64_t row_stride = view->height > 1 ? view->row_stride : 0;
    return !(((uintptr_t)view->data | (uintptr_t)(row_stride | view->batch_stride)) &
             (uintptr_t)(unit - 1));
}

/* Whether the rows of each interleaved image follow one another with no gap. */
static inline bool visum_rows_are_contiguous(const visum_image *image)
{
    return image->height == 1 || image->row_stride == visum_row_bytes(image);
}

/* Makes each such image one long row, for work that does not care where a pixel lies. */
static inline void visum_join_rows(visum_image *image)
{
    image->width *= image->height;
    image->height = 1;
    image->row_stride = visum_row_bytes(image);
}

#endif
