/* The jobs of the CPU, for any width of `reals`. */
#ifndef VISUM_OPS_FLOW_STEPS_CPU_H
#define VISUM_OPS_FLOW_STEPS_CPU_H

#include "ops/flow/steps_host.h"

/* The arguments are copied, so that no store can seem to change them. */
#define DEFINE_STEP_ROW(name, args_type)                                                           \
    static void name##_row(const step_grid *grid, int32_t pair, int32_t y)                         \
    {                                                                                              \
        const args_type args = *(const args_type *)grid;                                           \
        for (site at = site_in(&args.grid, pair, 0, y); at.x < at.shape.width; at.x += LANES) {    \
            for (at.is_inside = true; LANES > 1 && at.x >= args.grid.reach &&                      \
                                      at.x + LANES + args.grid.reach < at.shape.width;             \
                 at.x += LANES)                                                                    \
                name##_step(&args, at);                                                            \
            at.is_inside = false;                                                                  \
            name##_step(&args, at);                                                                \
        }                                                                                          \
    }

#define STEP_ROW(name, args_type) [STEP_##name] = name##_row,

typedef void (*step_row)(const step_grid *grid, int32_t pair, int32_t y);

static inline void run_step_job(const step_row *rows, const step_job *job, int64_t index)
{
    const step_grid *grid = job->grid;
    const int64_t end =
        visum_min((index + 1) * job->rows, (int64_t)grid->pairs * grid->shape.height);
    for (int64_t row = index * job->rows; row < end; row++)
        rows[job->step](grid, (int32_t)(row / grid->shape.height),
                        (int32_t)(row % grid->shape.height));
}

VISUM_INLINE void search_row_of(const dis_args *args, int64_t index, int side)
{
    const int32_t row = (int32_t)(index % args->patches.height);
    const site at = site_in(&args->grid, (int32_t)(index / args->patches.height), 0, 0);
    for (int32_t column = 0; column < args->patches.width; column++)
        write_match(args, at, row * args->patches.width + column,
                    search_patch(args, at, column, row, side));
}

static inline void search_row(const dis_args *given, int64_t index)
{
    const dis_args args = *given;
    if (args.side == 8)
        search_row_of(&args, index, 8);
    else if (args.side == 12)
        search_row_of(&args, index, 12);
    else
        search_row_of(&args, index, 16);
}

#endif
