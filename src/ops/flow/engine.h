/* The ways into and out of the engine's buffers. Shared by C and CUDA. */
#ifndef VISUM_OPS_FLOW_ENGINE_H
#define VISUM_OPS_FLOW_ENGINE_H

#include "core/element.h"

/* A vector is two s16, in these parts of a pixel. */
enum { ENGINE_UNITS = 32 };

/* A thread takes 4 pixels of a frame, or else one vector. */
enum { ENGINE_THREADS = 256, ENGINE_TILE_ROWS = ENGINE_THREADS / 32, ENGINE_MAX_AREAS = 64 };

/* The grid has an image for each frame. Beyond a frame's edges, they are replicated. */
typedef struct engine_frame_args {
    tile_grid tiles;
    struct {
        visum_view src, dst;
        visum_type type;
        float factor;
    } frames[2];
} engine_frame_args;

typedef struct engine_hint_args {
    tile_grid tiles;
    visum_view flow, hints;
    int32_t grid;
} engine_hint_args;

/* The right and the bottom are outside. */
typedef struct engine_area {
    int32_t left, top, right, bottom;
} engine_area;

typedef struct engine_flow_args {
    tile_grid tiles;
    visum_view vectors, costs, flow, cost; /* the last may have no data */
    int32_t shift;                         /* from the flow's pixels to cells */
    int32_t area_count;
    engine_area areas[ENGINE_MAX_AREAS]; /* of the flow; only their cells have vectors */
} engine_flow_args;

#endif
