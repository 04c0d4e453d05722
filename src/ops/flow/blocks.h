/* Blocks of planes in scratch, and the ways of images into them. */
#ifndef VISUM_OPS_FLOW_BLOCKS_H
#define VISUM_OPS_FLOW_BLOCKS_H

#include "core/move.h"
#include "ops/flow/operands.h"
#include "ops/flow/steps_host.h"

plane_shape visum_plane_shape(int64_t width, int64_t height);

/* How many images of a batch to take at once, if each needs so much scratch. */
int64_t visum_images_at_once(const visum_call *call, int64_t bytes, int64_t batch);

static inline visum_view view_of_some(const visum_image *image, int64_t first, int64_t count)
{
    const visum_image some = visum_some_images(image, first, count);
    return visum_view_of(&some);
}

/* A block of so many planes for each of `pairs`. */
step_grid visum_scratch_planes(visum_call *call, plane_shape shape, int64_t planes, int64_t pairs);

/* For a step that works on images alone. */
static inline step_grid visum_grid_alone(plane_shape shape, int64_t pairs)
{
    static float no_planes;
    return (step_grid){&no_planes, 0, shape, (int32_t)pairs};
}

/* The frame itself if it is gray, and otherwise in scratch. */
visum_image visum_gray_frame(visum_call *call, const visum_image *frame, visum_color_space order);

/* What takes a frame's samples to levels from 0 to 255. */
static inline double level_factor(visum_type type)
{
    return type == VISUM_U8 ? 1 : type == VISUM_U16 ? 1.0 / 257 : 255;
}

/* The channels of an image, times `factor`, to planes of the grid. */
void visum_import_planes(visum_call *call, step_grid grid, const visum_image *image, double factor,
                         plane_id to);

/* Its gray levels. */
void visum_import_frame(visum_call *call, step_grid grid, const visum_image *frame,
                        visum_color_space order, plane_id to);

/* The greatest magnitude in a plane of each block, in scratch. */
const double *visum_find_peaks(visum_call *call, step_grid grid, plane_id plane);

/* The same, of what magnitude_step() makes of each f32 image. */
const double *visum_find_magnitudes(visum_call *call, const visum_image *image, bool is_flow);

#endif
