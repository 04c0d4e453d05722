/* An image as a filter sees it, with its window and its border. Shared by C and CUDA. */
#ifndef VISUM_OPS_FILTER_WINDOW_H
#define VISUM_OPS_FILTER_WINDOW_H

#include "core/element.h"

typedef struct window_frame {
    visum_view src, dst;
    int64_t channels; /* of the source */
    visum_type type, dst_type;
    visum_border border;
    uint32_t outside;                 /* the bits of a constant border's element */
    int32_t width, height, left, top; /* of the window, and its anchor */
} window_frame;

VISUM_INLINE int64_t frame_pixel_bytes(const window_frame *frame)
{
    return frame->channels * visum_sample_size(frame->type);
}

/* The bits of an element of the source, at any position. */
VISUM_INLINE uint32_t window_bits(const window_frame *frame, int64_t image, int64_t y, int64_t x,
                                  int64_t channel)
{
    const int64_t row = visum_border_index(y, frame->src.height, frame->border);
    const int64_t column = visum_border_index(x, frame->src.width, frame->border);
    if (row < 0 || column < 0)
        return visum_in_register(frame->outside);
    return visum_read_bits(visum_row(&frame->src, image, row), column * frame->channels + channel,
                           frame->type);
}

VISUM_INLINE float window_value(const window_frame *frame, int64_t image, int64_t y, int64_t x,
                                int64_t channel)
{
    return visum_sample_value(window_bits(frame, image, y, x, channel), frame->type);
}

/* The place of an element of the destination. */
typedef struct element_place {
    int64_t image, y, x, channel;
} element_place;

VISUM_INLINE element_place find_place(const window_frame *frame, int64_t index)
{
    const int64_t pixel = index / frame->channels, row = pixel / frame->dst.width;
    const int64_t image = row / frame->dst.height;
    const element_place place = {image, row - image * frame->dst.height,
                                 pixel - row * frame->dst.width, index - pixel * frame->channels};
    return place;
}

VISUM_INLINE void write_place(const window_frame *frame, element_place at, uint32_t bits)
{
    visum_write_bits(visum_row(&frame->dst, at.image, at.y), at.x * frame->channels + at.channel,
                     frame->dst_type, bits);
}

VISUM_INLINE int64_t count_places(const window_frame *frame)
{
    return frame->dst.batch * frame->dst.height * frame->dst.width * frame->channels;
}

/* A tile that a block stages in shared memory, as bytes, with all that its windows reach. */
typedef struct tile_plan {
    tile_grid grid;
    int64_t row_bytes; /* of the source */
    int32_t step;      /* rows that a block's threads stage at a time */
    int32_t margin;    /* the bytes that are staged to the left of a tile; a multiple of 16 */
    int32_t pitch;     /* of the staged rows; likewise */
    uint32_t pitch_reciprocal; /* a thread's number times this, over 2^20, is its first row */
    int32_t is_aligned;        /* whether every row of the source starts at a multiple of 16 */
} tile_plan;

#endif
