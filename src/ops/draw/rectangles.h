/* The pixels of a box's outline. Shared by C and CUDA. */
#ifndef VISUM_OPS_DRAW_RECTANGLES_H
#define VISUM_OPS_DRAW_RECTANGLES_H

#include "ops/detect/boxes.h"

enum { DRAW_THREADS = 128, DRAW_MAX_CHANNELS = 16 };

typedef struct draw_args {
    visum_view dst;
    box_list boxes;
    int32_t thickness;
    int32_t channels, element_size;
    uint64_t color[DRAW_MAX_CHANNELS]; /* the bits of each channel */
} draw_args;

/* From `left` up to `right`, but for a gap, which may be empty. */
typedef struct outline_row {
    int32_t left, gap, gap_end, right;
} outline_row;

/* The outer edge of the line. */
VISUM_INLINE whole_box outline_of(const draw_args *args, int64_t image, int64_t index)
{
    const whole_box box = read_whole_box(&args->boxes, image, index);
    const int32_t margin = args->thickness > 0 && is_a_box(box) ? args->thickness / 2 : 0;
    const whole_box outer = {box.x - margin, box.y - margin, box.width + 2 * margin,
                             is_a_box(box) ? box.height + 2 * margin : 0};
    return outer;
}

VISUM_INLINE bool covers_row(whole_box outline, int64_t y)
{
    return y >= outline.y && y < outline.y + outline.height;
}

/* Of a row that it covers, clipped. */
VISUM_INLINE outline_row cut_outline(const draw_args *args, whole_box outline, int64_t y)
{
    const int32_t line = args->thickness, end = outline.x + outline.width,
                  width = (int32_t)visum_min(args->dst.width, INT32_MAX);
    const bool has_gap = line > 0 && y >= outline.y + line &&
                         y < outline.y + outline.height - line && outline.width > 2 * line;
    const outline_row row = {visum_clamp32(outline.x, 0, width),
                             visum_clamp32(has_gap ? outline.x + line : end, 0, width),
                             visum_clamp32(has_gap ? end - line : end, 0, width),
                             visum_clamp32(end, 0, width)};
    return row;
}

#endif
