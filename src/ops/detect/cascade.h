/* A loaded cascade, and its tables for each device. */
#ifndef VISUM_OPS_DETECT_CASCADE_H
#define VISUM_OPS_DETECT_CASCADE_H

#include "core/op.h"
#include "ops/detect/model.h"
#include "ops/detect/tiles.h"

struct visum_cascade {
    visum_op_def op; /* whose context is the cascade */
    cascade_model model;
    bool has_tilted;
    char *path;
    placed_cascade on_cpu;
    struct gpu_copies *on_gpus;
};

/* Rows are padded to a multiple of `granule` pixels, and then by `padding` entries. */
tile_layout visum_tile_layout(const visum_cascade *cascade, int32_t step, visum_size windows,
                              int32_t granule, int32_t padding);

/* Of both integrals. A node's places reach no more than 65,536. */
static inline int32_t tile_entries(const tile_layout *layout)
{
    return layout->tilted + layout->pitch * (layout->height + 1);
}

size_t visum_placed_bytes(const cascade_model *model);

/* Fills a block of so many bytes, which will be used at `address`. */
placed_cascade visum_place_cascade(const cascade_model *model, const tile_layout layouts[2],
                                   uint8_t *block, const uint8_t *address);

/* For the call's GPU. The first call in each context uploads the tables. */
placed_cascade visum_cascade_on_gpu(visum_call *call, const visum_cascade *cascade,
                                    const tile_layout layouts[2]);

#endif
