/* Launching the general kernels of linear filters. */
#ifndef VISUM_OPS_FILTER_LINEAR_GPU_H
#define VISUM_OPS_FILTER_LINEAR_GPU_H

#include <string.h>

#include "ops/filter/filter.h"
#include "ops/filter/linear.h"

/* Room for `count` taps, to be filled by put_taps(). */
static inline void make_room_for_taps(visum_call *call, linear_args *args, int64_t count)
{
    args->table = count > INLINE_TAPS ? visum_scratch(call, count * (int64_t)sizeof(float)) : NULL;
}

static inline void put_taps(visum_call *call, linear_args *args, int64_t first, const float *taps,
                            int64_t count)
{
    if (!args->table)
        memcpy(args->taps + first, taps, (size_t)count * sizeof *taps);
    else if (visum_call_live(call))
        visum_write_table(call, (float *)args->table + first, taps, count * (int64_t)sizeof *taps);
}

/* Shared memory has the taps, a row of sums for each row of results, and the source's rows. */
static inline void launch_linear(visum_call *call, const visum_module *module, linear_args *args,
                                 int32_t step)
{
    const window_frame *frame = &args->frame;
    const int64_t blocks =
        visum_plan_grid(&args->grid, frame->src.width * frame->channels, frame->dst.height,
                        (visum_size){args->columns, LINEAR_ROWS}, frame->dst.batch);
    const int64_t shared =
        4 * (INLINE_TAPS + LINEAR_ROWS * LINEAR_THREADS) + 8 * (frame->height + LINEAR_ROWS * step);
    visum_launch(call, module, module->name, (visum_grid){blocks, LINEAR_THREADS, shared}, args);
}

#endif
