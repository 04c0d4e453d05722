/* Drawing on images. NULL options mean all defaults. */
#ifndef VISUM_DRAW_H
#define VISUM_DRAW_H

#include <visum/detect.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { VISUM_FILLED = -1 };

typedef struct visum_draw_rectangles_options {
    uint32_t size;
    /* In pixels, or VISUM_FILLED. A line of 1 covers the box's outermost pixels, and a thicker one
     * has half of its pixels, rounded down, outside them. Default 1. */
    int32_t thickness;
    /* One value, or one for each channel; an image with alpha may leave that out, for opaque. By
     * default green, or white in an image of fewer than three channels. */
    visum_list color;
    visum_box_format format; /* default VISUM_BOXES_XYWH */
    uint32_t reserved;
} visum_draw_rectangles_options;

VISUM_API void visum_draw_rectangles_init(visum_draw_rectangles_options *options, size_t size);

static inline visum_draw_rectangles_options visum_draw_rectangles_defaults(void)
{
    visum_draw_rectangles_options options;
    visum_draw_rectangles_init(&options, sizeof options);
    return options;
}

/* `dst` gets `src` with the boxes on it, clipped. It may be the same view, and then only the lines
 * are written. `boxes` is a list of <visum/detect.h> of s32, s64, f32 or f64, which are rounded;
 * one may serve a whole batch. */
VISUM_API visum_status visum_draw_rectangles(visum_stream *stream, const visum_image *src,
                                             const visum_image *boxes, const visum_image *dst,
                                             const visum_draw_rectangles_options *options);

#ifdef __cplusplus
}
#endif

#endif
