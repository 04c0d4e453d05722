/* A resize, as its relatives ask for it and as its drivers take it. */
#ifndef VISUM_OPS_GEOMETRY_RESIZE_HOST_H
#define VISUM_OPS_GEOMETRY_RESIZE_HOST_H

#include "core/op.h"
#include "ops/geometry/resize.h"
#include "simd/dispatch.h"

extern const char *const visum_interpolation_names[];

static inline int32_t filter_of(visum_interpolation interpolation, bool antialias)
{
    return antialias && !is_nearest(interpolation) ? FILTER_PILLOW + interpolation : interpolation;
}

/* `dst` is the part, from `corner` on, of the source resized to `size`. */
void visum_resize_part(visum_call *call, const visum_image *src, const visum_image *dst,
                       int32_t filter, visum_size size, visum_point corner);

/* That an image's sides are no more than `most`. */
visum_status visum_check_sides(const visum_image *image, const char *name, int32_t most);

static inline bool resizes_in_integers(visum_type type, const resize_axis *x, const resize_axis *y)
{
    return type == VISUM_U8 && visum_max32(x->span, y->span) <= MAX_BYTE_TAPS;
}

/* The options that a driver is given. */
typedef struct resize_task {
    axis_table x, y;
    bool in_integers;
    float_rounding rounding;
} resize_task;

static inline bool takes_blocks(const axis_table *table, int32_t factor)
{
    const resize_axis *axis = &table->axis;
    return axis->src == factor * table->count && table->count == axis->dst &&
           (axis->filter % FILTER_PILLOW == VISUM_AREA ||
            (axis->filter == VISUM_LINEAR && factor == 2));
}

/* The side of the blocks of u8 whose means are the results; or 0. */
static inline int32_t block_factor(const resize_task *task)
{
    const int32_t factor = task->x.axis.src / task->x.axis.dst;
    return task->in_integers && takes_blocks(&task->x, factor) && takes_blocks(&task->y, factor)
               ? factor
               : 0;
}

/* Gives a table memory on the host, and fills it. */
void visum_fill_axis_table(visum_call *call, axis_table *table, bool in_integers);

void visum_resize_cpu(visum_call *call, resize_task task);
void visum_resize_gpu(visum_call *call, resize_task task);

/* The most that any of some images asks of a tile. Start from zeros. */
typedef struct resize_needs {
    int32_t x_taps, y_taps;
    double rows_per_result;
} resize_needs;

void visum_add_needs(resize_needs *needs, const resize_axis *x, const resize_axis *y);
visum_grid visum_plan_resize_tiles(resize_tiling *tiling, const resize_needs *needs,
                                   int32_t channels, visum_size size, int64_t batch);

#endif
