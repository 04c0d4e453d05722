/* The CPU's work for lut. */
#ifndef VISUM_OPS_ARITH_LUT_CPU_H
#define VISUM_OPS_ARITH_LUT_CPU_H

#include "ops/arith/lut.h"
#include "simd/dispatch.h"

enum { LUT_JOB_PIXELS = 1 << 16 };

/* The context is a lut_task whose entries have no gaps. A job takes the next so many pixels. */
VISUM_SIMD_DECLARE_JOB(visum_lut_job)

#endif
