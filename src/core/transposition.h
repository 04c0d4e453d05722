/* Transposing: the fast way to copy between views whose neighbours in memory lie along different
 * axes. It covers rotated and Fortran-order views, and planar images of many channels. */
#ifndef VISUM_CORE_TRANSPOSITION_H
#define VISUM_CORE_TRANSPOSITION_H

#include "core/transposition_kernels.h"
#include "simd/dispatch.h"

/* Returns false, having done nothing, if the layouts do not suit. `gpu` chooses the device. */
bool visum_move_transposed(visum_call *call, bool gpu, const visum_image *src,
                           const visum_image *dst);

/* One tile of a `transposition`. */
VISUM_SIMD_DECLARE_JOB(visum_transpose_tile)

#endif
