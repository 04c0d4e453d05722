/* The three ways to run mean_stddev. */
#ifndef VISUM_OPS_STATS_MEAN_STDDEV_DRIVERS_H
#define VISUM_OPS_STATS_MEAN_STDDEV_DRIVERS_H

#include "ops/stats/mean_stddev.h"
#include "ops/stats/pixel_span.h"
#include "simd/dispatch.h"

void visum_mean_stddev_reference(visum_call *call);
void visum_mean_stddev_gpu(visum_call *call);

/* The call's operands, with their rows joined where all of them allow it. It has no parts yet. */
mean_stddev_task visum_mean_stddev_task(const visum_call *call);

/* Sets task->parts, and takes the scratch for their sums. */
void visum_mean_stddev_divide(visum_call *call, mean_stddev_task *task, int64_t parts);

/* No span is longer, so that no lane overflows. */
enum { SPAN_MAX_PIXELS = 1 << 18 };

/* The bytes that visum_span_moments() works in. */
VISUM_SIMD_DECLARE(int64_t, visum_span_workspace_size, (int64_t channels))

/* Sets the moments of each channel. */
VISUM_SIMD_DECLARE(void, visum_span_moments,
                   (const mean_stddev_task *task, pixel_span span, void *workspace,
                    moments *result))

#endif
