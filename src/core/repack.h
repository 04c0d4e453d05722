/* Repacking: the fast way to move pixels within their rows. It covers planar to interleaved and
 * back, mirroring, reordered channels and every nth pixel, in any combination. */
#ifndef VISUM_CORE_REPACK_H
#define VISUM_CORE_REPACK_H

#include "core/repack_kernels.h"
#include "simd/dispatch.h"

/* The channels of a list of images count as those of one. All have one type, and those of a list
 * one size. */
typedef struct repack_request {
    const visum_image *srcs, *dsts;
    int64_t src_count, dst_count;
    const double *order; /* the source's channel for each of the destination's; NULL: the same */
    int64_t step;        /* pixel x is the source's pixel x * step; at least 1 */
} repack_request;

/* Returns false, having done nothing, if the layouts do not suit. `gpu` chooses the device. */
bool visum_repack(visum_call *call, bool gpu, const repack_request *request);

/* The rest is for operations that convert as they repack, and so may have two types. */

/* The pieces are elements. Returns false if the layouts do not suit. */
bool visum_plan_repack(repack_plan *plan, const repack_request *request);

/* Returns the grid, whose count of blocks may be too large to launch. */
visum_grid visum_plan_repack_kernel(repack_args *args, const repack_plan *plan);

enum { REPACK_MAX_INPUTS = 16, REPACK_MAX_OUTPUTS = 8 };

/* A group of pixels fills whole 16-byte blocks on both sides, and each block of output is the
 * union of a lookup in each block of input. Blocks are counted plane after plane. */
typedef struct repack_tables {
    repack_plan plan;
    int32_t piece_bytes;
    int32_t group; /* 0 if that would take too many blocks */
    int32_t inputs, outputs;
    uint8_t indices[REPACK_MAX_OUTPUTS][REPACK_MAX_INPUTS][16];
} repack_tables;

void visum_make_repack_tables(repack_tables *tables, const repack_plan *plan);

/* Part of a row, in each plane. */
typedef struct repack_span {
    uint8_t *src[REPACK_MAX_PLANES], *dst[REPACK_MAX_PLANES];
    int64_t width;
} repack_span;

/* From pixel `first` of the whole batch, up to pixel `end` or the end of the row. */
repack_span visum_find_repack_span(const repack_plan *plan, int64_t first, int64_t end);

VISUM_SIMD_DECLARE(void, visum_repack_span, (const repack_tables *tables, const repack_span *span))

#endif
