/* Scanning on the CPU. A job takes a band of a level, tile by tile from the left. */
#ifndef VISUM_OPS_DETECT_DETECT_CPU_H
#define VISUM_OPS_DETECT_DETECT_CPU_H

#include "ops/detect/detect.h"
#include "simd/dispatch.h"

enum { CPU_TILE_ROWS = 32, CPU_TILE_MAX_WIDTH = 384, CPU_TILE_MAX_HEIGHT = 192 };

typedef struct scan_work {
    const scan_task *task;
    int32_t count;
    scan_level levels[LEVELS_AT_ONCE]; /* whose tiles are bands */
    visum_view images[LEVELS_AT_ONCE];
    uint32_t *memory;
    int64_t worker_entries; /* for the integrals, and then that of the squares */
} scan_work;

tile_layout visum_cpu_layout(const visum_cascade *cascade, int32_t step);

VISUM_SIMD_DECLARE_JOB(visum_scan_band)

#endif
