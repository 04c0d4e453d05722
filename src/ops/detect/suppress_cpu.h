/* The CPU's work for non-maximum suppression. */
#ifndef VISUM_OPS_DETECT_SUPPRESS_CPU_H
#define VISUM_OPS_DETECT_SUPPRESS_CPU_H

#include "ops/detect/suppress.h"
#include "simd/dispatch.h"

/* An image has four planes of so many, for the edges of the boxes that are kept. */
static inline int64_t edge_plane_floats(const suppress_task *task)
{
    return visum_round_up(task->lists.capacity, 16);
}

typedef struct suppress_work {
    suppress_task task;
    float *edges;
} suppress_work;

/* A job is an image, whose keys are sorted. */
VISUM_SIMD_DECLARE_JOB(visum_suppress_image)

#endif
