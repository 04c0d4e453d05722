/* A block is one warp, and takes a point: some take far longer than others. More of them on a
 * multiprocessor would leave too little of its cache. */
#include "cuda/device.h"

#include "ops/flow/track.h"

VISUM_KERNEL(flow_track, track_args, TRACK_COLUMNS, 20)
{
    const int32_t points = (int32_t)args.points.height;
    track_point(&args, visum_block() / points, visum_block() % points, (gradient *)visum_shared(),
                !visum_lane());
}
