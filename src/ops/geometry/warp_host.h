/* Running a warp. */
#ifndef VISUM_OPS_GEOMETRY_WARP_HOST_H
#define VISUM_OPS_GEOMETRY_WARP_HOST_H

#include "core/op.h"
#include "ops/geometry/warp.h"
#include "simd/dispatch.h"

/* A job takes a tile, so that what it reads stays in the cache at any angle. */
enum { CPU_WARP_COLUMNS = 512, CPU_WARP_ROWS = 32 };

/* Its context is a warp_args. */
VISUM_SIMD_DECLARE_JOB(visum_warp_tile)

/* One pixel, by the definition. */
void visum_warp_pixel(const warp_args *args, int64_t image, int32_t x, int32_t y, position at);

/* `args` says where the positions come from, the interpolation and the border. */
void visum_run_warp(visum_call *call, warp_args args, visum_list value);

#endif
