/* A session with NVIDIA's optical flow engine, which fixes a size and owns its buffers. These
 * functions need the GPU's context to be current. */
#ifndef VISUM_OPS_FLOW_ENGINE_SESSION_H
#define VISUM_OPS_FLOW_ENGINE_SESSION_H

#include "core/call.h"
#include "ops/flow/engine_api.h"

/* The first two are the frames. */
enum { ENGINE_VECTORS = 2, ENGINE_HINTS, ENGINE_COSTS, ENGINE_BUFFERS };

typedef struct engine_session {
    engine_settings wanted;
    engine_settings settings; /* as the engine can have them: perhaps larger, or with no regions */
    int32_t most_regions;
    engine_handle handle;
    engine_buffer buffers[ENGINE_BUFFERS];
    visum_view views[ENGINE_BUFFERS];
    int32_t latest;   /* which of the frames came last */
    bool has_history; /* its last flow led up to that one */
    visum_event done; /* with all the work on its buffers */
} engine_session;

/* `wanted` has no hint_grid. */
visum_status visum_engine_open(engine_session **session, const visum_context *context,
                               engine_settings wanted);

/* Of a session, whose work it waits for. NULL does nothing. */
void visum_engine_close(void *object);

/* From the frame before the latest to that one. */
visum_status visum_engine_execute(const engine_session *session, cu_stream stream, bool forgets,
                                  engine_region *regions, int32_t region_count);

static inline visum_size region_unit(int32_t grid)
{
    return (visum_size){32 * grid, 8 * visum_max32(grid, 2)};
}

#endif
