/* track_points on the CPU, for any width of `reals`. */
#ifndef VISUM_OPS_FLOW_TRACK_CPU_H
#define VISUM_OPS_FLOW_TRACK_CPU_H

#include "ops/flow/track.h"
#include "simd/dispatch.h"

enum { POINTS_IN_JOB = 32 };

/* Its context is a track_args, of one pair. */
VISUM_SIMD_DECLARE_JOB(visum_track_some)

static inline void track_some(const void *context, int64_t index, int worker)
{
    const track_args *args = context;
    const int64_t end = visum_min((index + 1) * POINTS_IN_JOB, args->points.height);
    gradient room[MAX_TRACK_ROWS * GRADIENTS_IN_ROW];
    (void)worker;
    for (int64_t i = index * POINTS_IN_JOB; i < end; i++)
        track_point(args, 0, i, room, true);
}

#endif
