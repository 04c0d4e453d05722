#ifndef VISUM_OPS_LAYOUT_TO_TENSOR_CPU_H
#define VISUM_OPS_LAYOUT_TO_TENSOR_CPU_H

#include <visum/layout.h>

#include "core/repack.h"
#include "ops/layout/to_tensor.h"

channel_map visum_map_channel(const visum_to_tensor_options *options, visum_type type,
                              int64_t channel);

enum { TENSOR_JOB_PIXELS = 32768 };

typedef struct tensor_work {
    repack_plan plan;
    repack_tables to_planes; /* the same repacking, to planes of the source's type */
    tensor_conversion conversion;
} tensor_work;

VISUM_SIMD_DECLARE_JOB(visum_to_tensor_job)

#endif
