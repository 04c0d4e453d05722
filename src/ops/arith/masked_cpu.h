/* copy_masked and fill_masked on the CPU, where they only choose between whole pixels. */
#ifndef VISUM_OPS_ARITH_MASKED_CPU_H
#define VISUM_OPS_ARITH_MASKED_CPU_H

#include "simd/dispatch.h"

enum { BLEND_MAX_PIXEL_BYTES = 32 };

typedef struct blend_task {
    visum_view chosen, other, mask, dst;
    int64_t pixel_bytes;
    const uint8_t *pixel; /* stands for all of `chosen`, unless it is NULL */
} blend_task;

/* Returns false, having done nothing, if it has no quick way for such pixels. */
VISUM_SIMD_DECLARE(bool, visum_blend_by_mask, (visum_call * call, const blend_task *task))

#endif
