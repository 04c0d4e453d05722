/* How the GPU drivers of the statistics cut up their work. */
#ifndef VISUM_OPS_STATS_GPU_PLANS_H
#define VISUM_OPS_STATS_GPU_PLANS_H

#include "core/call.h"
#include "ops/stats/chunk_plan.h"

enum { WARP = 32 };

/* Into how many blocks to cut work that one block would do in `rounds` rounds of loads, beside
 * `peers` - 1 other such pieces: enough to fill the GPU, and more if they would run long. */
int64_t visum_count_parts(const visum_call *call, int resident, int64_t rounds, int64_t peers);

typedef struct chunk_request {
    visum_view src, other, mask;
    visum_type type;
    int64_t channels, images;
    int most_threads, resident; /* of the kernel's blocks */
} chunk_request;

/* Sets the plan, the threads of a block, and the blocks of one image, which are no more than those
 * threads. Returns false for images that are too large. */
bool visum_plan_chunks(const visum_call *call, const chunk_request *request, chunk_plan *plan,
                       int *threads, int64_t *parts);

#endif
