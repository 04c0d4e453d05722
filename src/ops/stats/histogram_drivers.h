/* The three ways to run histogram. */
#ifndef VISUM_OPS_STATS_HISTOGRAM_DRIVERS_H
#define VISUM_OPS_STATS_HISTOGRAM_DRIVERS_H

#include <visum/stats.h>

#include "ops/stats/histogram.h"
#include "ops/stats/pixel_span.h"
#include "simd/dispatch.h"

void visum_histogram_reference(visum_call *call);
void visum_histogram_gpu(visum_call *call);

/* The options, with the range of the type in place of a range that is not given. */
visum_histogram_options visum_histogram_range(const visum_call *call);

/* The call's operands, with their rows joined where all of them allow it. It has no parts yet. */
histogram_task visum_histogram_task(const visum_call *call);

/* Adds a span of fewer than 2^32 pixels to the counts, a row for each channel, of image 0 of `to`.
 */
VISUM_SIMD_DECLARE(void, visum_histogram_span,
                   (const histogram_task *task, pixel_span span, const visum_view *to))

#endif
