/* What the drivers of detection share. Each scans gray images, and adds the windows that pass to a
 * grouping task with as many images. */
#ifndef VISUM_OPS_DETECT_DETECT_H
#define VISUM_OPS_DETECT_DETECT_H

#include "ops/detect/cascade.h"
#include "ops/detect/levels.h"

typedef struct scan_task {
    const visum_cascade *cascade;
    visum_image gray;
    level_walk levels;
    group_task groups;
} scan_task;

void visum_scan_reference(visum_call *call, const scan_task *task);
void visum_scan_cpu(visum_call *call, const scan_task *task);
void visum_scan_gpu(visum_call *call, const scan_task *task);

#endif
