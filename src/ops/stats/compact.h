/* compact: what the CPU and the GPU share.
 *
 * Rows are cut into runs of pixels, and an image's runs into parts. If there are several parts, a
 * first pass counts what each keeps, so that in the second each knows where to write. */
#ifndef VISUM_OPS_STATS_COMPACT_H
#define VISUM_OPS_STATS_COMPACT_H

#include "core/element.h"

enum {
    COMPACT_CPU_RUN = 1 << 14,
    COMPACT_GPU_RUN = 16,
    COMPACT_THREADS = 256,
    COMPACT_SMALL_PIXEL = 4, /* bytes */
    COMPACT_RESIDENT = 3,
    COMPACT_MAX_PARTS = 4 * COMPACT_THREADS
};

typedef struct compact_task {
    visum_view src, mask, dst, count;
    int64_t pixel_size;
    int64_t row_runs, part_runs, parts; /* how many in a row, in a part, and in an image */
    int64_t *kept;                      /* by each part of each image */
    int64_t images_per_job;             /* on the CPU */
    int64_t unit;                       /* on the GPU: how many bytes a thread moves at once */
} compact_task;

/* A block's shared memory. */
typedef struct compact_shared {
    uint64_t sums[2 * COMPACT_THREADS];
    int64_t runs[COMPACT_THREADS]; /* where they start in the source, in bytes */
    /* What the threads' runs keep: small pixels themselves, and otherwise their 16-bit numbers. */
    uint8_t stage[COMPACT_THREADS * COMPACT_GPU_RUN * COMPACT_SMALL_PIXEL + 128];
    uint32_t warp_totals[COMPACT_THREADS / 32];
} compact_shared;

VISUM_INLINE int64_t compact_part_end(const compact_task *task, int64_t part)
{
    return visum_min((part + 1) * task->part_runs, task->row_runs * task->src.height);
}

/* The bytes first..end-1 of the list that a part sets to zero, when the image keeps `total`. */
typedef struct compact_tail {
    int64_t first, end;
} compact_tail;

VISUM_INLINE compact_tail compact_tail_of(const compact_task *task, int64_t part, int64_t total)
{
    const int64_t size = task->dst.width * task->pixel_size;
    const int64_t used = visum_min(total * task->pixel_size, size);
    const int64_t share = visum_round_up(visum_div_up(size - used, task->parts), 16);
    const compact_tail tail = {visum_min(used + part * share, size),
                               visum_min(used + (part + 1) * share, size)};
    return tail;
}

#endif
