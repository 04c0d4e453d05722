/* Padding, as C and CUDA both see it. */
#ifndef VISUM_OPS_LAYOUT_PAD_H
#define VISUM_OPS_LAYOUT_PAD_H

#include "core/move_kernels.h"

enum {
    PAD_THREADS = 128,
    PAD_ITEMS = 4,                             /* of each thread: chunks, or single bytes */
    PAD_INNER_BYTES = 32 * PAD_ITEMS * 16,     /* that a warp takes from the inside of a row */
    PAD_OUTER_BYTES = 32 * PAD_ITEMS,          /* or from its ends */
    PAD_MARGIN = 4,                            /* bytes of the source that count as each end */
    PAD_MAX_PIXEL_BYTES = FILL_MAX_PIXEL_BYTES /* of a constant border */
};

typedef struct pad_frame {
    visum_view src, dst;
    int64_t top, left, pixel_bytes;
    visum_border border;
} pad_frame;

/* The source's row for a row of the destination, or NULL for one of a constant border. */
VISUM_INLINE const uint8_t *pad_source_row(const pad_frame *frame, int64_t image, int64_t y)
{
    const int64_t from = visum_border_index(y - frame->top, frame->src.height, frame->border);
    return from < 0 ? 0 : visum_row(&frame->src, image, from);
}

typedef struct pad_args {
    pad_frame frame;
    int64_t outer_warps, row_warps;                /* in each row: for its ends, and in all */
    uint32_t pattern[PAD_MAX_PIXEL_BYTES / 4 + 5]; /* the constant pixel, over and over */
} pad_args;

/* For the CPU. */
typedef struct pad_work {
    pad_frame frame;
    int64_t job_rows;
    const uint8_t *constant_row; /* as wide as the destination, for that border */
    const int64_t *offsets;      /* for others: where in its row each added pixel's source lies */
} pad_work;

#endif
