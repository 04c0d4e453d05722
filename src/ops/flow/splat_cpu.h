/* splat_flow on the CPU, an image at a time. */
#ifndef VISUM_OPS_FLOW_SPLAT_CPU_H
#define VISUM_OPS_FLOW_SPLAT_CPU_H

#include "ops/flow/splat.h"
#include "simd/dispatch.h"

/* Their context is a splat_args. The first fills in the spans of a band's rows. */
VISUM_SIMD_DECLARE_JOB(visum_splat_spans)
VISUM_SIMD_DECLARE_JOB(visum_splat_band)

/* A band has a rim of one pixel, which takes the taps that miss it. */
static inline int64_t band_sums(const splat_args *args)
{
    return (int64_t)(args->band_rows + 2) * (args->grid.shape.width + 2) * SPLAT_SUMS;
}

#endif
