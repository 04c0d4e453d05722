/* The CPU's work for Canny's detector. */
#ifndef VISUM_OPS_FILTER_CANNY_CPU_H
#define VISUM_OPS_FILTER_CANNY_CPU_H

#include "ops/filter/canny.h"
#include "ops/filter/filter.h"

typedef struct canny_work {
    canny_rule rule;
    /* The maps, with a ring of empty words around each image. */
    uint64_t *weak, *strong;
    int64_t pitch, image_words;
    uint32_t
        *next; /* for each word of an image: what follows it on a list, or 0 if it is on none */
    int64_t band_rows, bands;
    uint8_t *memory;
    int64_t buffer_bytes; /* a worker has CANNY_BUFFERS of these */
} canny_work;

enum { CANNY_BUFFERS = 11 };

/* The first word of a row. */
static inline int64_t map_row(const canny_work *work, int64_t image, int64_t y)
{
    return image * work->image_words + (y + 1) * work->pitch + 1;
}

VISUM_SIMD_DECLARE_JOB(visum_canny_crests)
VISUM_SIMD_DECLARE_JOB(visum_canny_write)

#endif
