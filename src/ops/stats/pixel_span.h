/* The CPU's walk over a part of an image, row by row. */
#ifndef VISUM_OPS_STATS_PIXEL_SPAN_H
#define VISUM_OPS_STATS_PIXEL_SPAN_H

#include <string.h>

#include "core/portable.h"

/* Pixels first..end-1 of one image, counted along its rows. */
typedef struct pixel_span {
    int64_t image, first, end;
} pixel_span;

/* Pixels that lie side by side. */
typedef struct pixel_run {
    const uint8_t *pixels, *mask;
    int64_t count;
} pixel_run;

typedef struct span_walk {
    const visum_view *src, *mask; /* the mask has no data if there is none */
    int64_t pixel_bytes, image, x, y, left;
} span_walk;

VISUM_INLINE span_walk start_walk(const visum_view *src, const visum_view *mask,
                                  int64_t pixel_bytes, pixel_span span)
{
    const int64_t y = span.first < src->width ? 0 : span.first / src->width;
    return (span_walk){
        src, mask, pixel_bytes, span.image, span.first - y * src->width, y, span.end - span.first};
}

VISUM_INLINE pixel_run next_run(span_walk *walk)
{
    const pixel_run run = {visum_row(walk->src, walk->image, walk->y) + walk->x * walk->pixel_bytes,
                           walk->mask->data ? visum_row(walk->mask, walk->image, walk->y) + walk->x
                                            : NULL,
                           visum_min(walk->left, walk->src->width - walk->x)};
    walk->left -= run.count;
    walk->x = 0;
    walk->y++;
    return run;
}

/* NULL if none does. */
static inline const uint8_t *first_counted_pixel(span_walk walk)
{
    while (walk.left) {
        const pixel_run run = next_run(&walk);
        int64_t x = 0;
        while (run.mask && x + 8 <= run.count && !memcmp(run.mask + x, &(uint64_t){0}, 8))
            x += 8;
        for (; x < run.count; x++)
            if (!run.mask || run.mask[x])
                return run.pixels + x * walk.pixel_bytes;
    }
    return NULL;
}

#endif
