/* Repacking, as C and CUDA both see it. */
#ifndef VISUM_CORE_REPACK_KERNELS_H
#define VISUM_CORE_REPACK_KERNELS_H

#include "core/portable.h"

enum {
    REPACK_MAX_PLANES = 8,
    REPACK_MAX_PIXEL_BYTES = 64, /* of a plane of the source, and of the whole destination */
    REPACK_MAX_THREADS = 32 * REPACK_MAX_PLANES,
    REPACK_LOADS = 4,                           /* of 16 bytes, by each thread */
    REPACK_HEADER_BYTES = 4 * REPACK_MAX_PLANES /* of shared memory, before the staged pixels */
};

/* Rows of pixels that lie side by side. */
typedef struct repack_plane {
    uint8_t *data;
    int64_t row_stride, batch_stride;
} repack_plane;

/* An interleaved image is one plane, and a planar image has one for each channel. */
typedef struct repack_side {
    repack_plane planes[REPACK_MAX_PLANES];
    int32_t count;
    int32_t pixel_bytes; /* in each plane */
} repack_side;

/* Where a piece of a destination's pixel lies in the source's. */
typedef struct repack_pick {
    uint8_t plane, byte;
} repack_pick;

/* Each pixel of the destination is picked from one pixel of the source's row. */
typedef struct repack_plan {
    repack_side src, dst;
    int64_t width, height, batch; /* of the destination */
    int32_t step;                 /* bytes between the source's pixels; negative mirrors */
    int32_t pieces;               /* in a pixel of one plane of the destination */
    repack_pick picks[REPACK_MAX_PIXEL_BYTES]; /* plane after plane */
} repack_plan;

/* A block takes a segment of a row. Its threads form a team for each plane of the source, and then
 * one for each plane of the destination. */
typedef struct repack_teams {
    int32_t size, shift; /* thread >> shift is the team */
} repack_teams;

typedef struct repack_args {
    repack_plan plan;
    repack_teams loaders, storers;
    uint32_t segments; /* in a row */
    int32_t segment_width;
    int32_t pitch;              /* between planes in shared memory */
    uint32_t pieces_reciprocal; /* in units of 2^-31 */
    /* So many of a team store words, that between them they cover whole pixels. So each finds its
     * next word's pieces `advance` bytes after the last's. */
    int32_t word_storers, advance;
} repack_args;

#endif
