/* What the drivers of this family share, and what it offers to others. */
#ifndef VISUM_OPS_COLOR_COLOR_H
#define VISUM_OPS_COLOR_COLOR_H

#include <stddef.h>

#include "core/op.h"
#include "ops/color/spaces.h"
#include "simd/dispatch.h"

/* The table of lab.h, where the call works. */
const int32_t *visum_lab_table(visum_call *call);

/* The first four of visum_color_space. */
extern const char *const visum_rgb_order_names[];

static inline int32_t channels_of_order(visum_color_space order)
{
    return order == VISUM_COLOR_RGBA || order == VISUM_COLOR_BGRA ? 4 : 3;
}

static inline bool is_blue_first(visum_color_space order)
{
    return order == VISUM_COLOR_BGR || order == VISUM_COLOR_BGRA;
}

/* That an image has the channels of an RGB order, where "rgb" and "bgr" may have alpha too. */
visum_status visum_check_rgb(const visum_image *src, visum_color_space order, const char *option);

/* On the CPU a job takes so many rows of a batch, counted through its images. */
static inline int64_t color_job_rows(const visum_view *view)
{
    return visum_round_up(visum_div_up(1 << 16, view->width), 2);
}

static inline int64_t count_color_jobs(const visum_view *view)
{
    return visum_div_up(view->height * view->batch, color_job_rows(view));
}

/* Their contexts are a color_args and a composite_args. */
VISUM_SIMD_DECLARE_JOB(visum_convert_color_job)
VISUM_SIMD_DECLARE_JOB(visum_composite_job)

/* A launch over tiles of `columns` by COLOR_TILE_ROWS. */
static inline visum_grid plan_color_tiles(tile_grid *grid, const visum_view *view, int32_t columns)
{
    return (visum_grid){visum_plan_grid(grid, view->width, view->height,
                                        (visum_size){columns, COLOR_TILE_ROWS}, view->batch),
                        COLOR_THREADS, 0};
}

#endif
