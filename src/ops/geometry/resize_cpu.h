/* A resize on the CPU. A job takes a band of results, and keeps the resampled rows in a ring. */
#ifndef VISUM_OPS_GEOMETRY_RESIZE_CPU_H
#define VISUM_OPS_GEOMETRY_RESIZE_CPU_H

#include "ops/geometry/resize_host.h"

/* For u8, each block of a vector looks up the taps of a group of neighbouring elements in 16 bytes
 * of the source. Groups of fewer than four leave gaps in a resampled row. */
typedef struct group_tables {
    int32_t size;    /* elements of a group */
    int64_t vectors; /* of 32-bit sums in a row; a multiple of 4 */
    int64_t safe; /* so many read no byte past the source's row; the rest read a copy of its end */
    int64_t tail; /* where that starts */
    int32_t *offsets; /* for each block */
    uint8_t *data;    /* for each vector its indices, and then its weights for each pair of taps */
} group_tables;

typedef struct resize_work {
    resize_task task;
    visum_view src, dst;
    int64_t channels;
    visum_type type;
    group_tables groups;
    /* For floats, and whole vectors: each element's first in the source, and its weights. */
    int32_t *element_firsts;
    float *element_weights;
    int64_t elements;
    int64_t pixel_lanes; /* the channels; or 4, if each block of a vector takes one pixel */
    int64_t band_rows, bands;
    uint8_t *memory;
    int64_t row_bytes, spare_bytes; /* a worker has a ring of those, and this */
} resize_work;

/* One more than the taps, so that rows can be resampled two at a time. */
static inline int64_t ring_rows(const resize_work *work)
{
    return work->task.y.axis.taps + 1;
}

/* Gives the work its tables for the rows, and the size of a resampled row. */
VISUM_SIMD_DECLARE(void, visum_plan_resize_rows, (visum_call * call, resize_work *work))
VISUM_SIMD_DECLARE_JOB(visum_resize_band)

/* For means of 2x2 blocks, with up to four channels. It needs no tables. */
VISUM_SIMD_DECLARE_JOB(visum_halve_band)

#endif
