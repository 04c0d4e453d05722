/* What the drivers of preprocess take. */
#ifndef VISUM_OPS_GEOMETRY_PREPROCESS_HOST_H
#define VISUM_OPS_GEOMETRY_PREPROCESS_HOST_H

#include <visum/preprocess.h>

#include "ops/geometry/resize_host.h"

/* All of it has been checked. The images have any layout. */
typedef struct preprocess_task {
    const visum_image *srcs, *chromas;
    int64_t count;
    const visum_image *dst;
    const visum_preprocess_options *options;
} preprocess_task;

typedef struct pixel_box {
    int64_t x, y, width, height;
} pixel_box;

/* Box `index`, cut to the image, and so perhaps empty. With no boxes, the whole image. */
pixel_box visum_cut_box(const visum_matrix *boxes, int64_t index, const visum_image *src);

void visum_run_preprocess(visum_call *call, const preprocess_task *task);

#endif
