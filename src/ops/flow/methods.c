/* The way down the pyramid. */
#include "ops/flow/level.h"

/* From the level above; the top one starts with no change. */
static void carry_light(const flow_level *level, const pyramids *all, int32_t index)
{
    if (index == all->rules.levels - 1) {
        run_filter(level, STEP_clear, 0, level->light, 1);
        return;
    }
    resample_args args = visum_flow_resampling(level->grid, all->shapes[index + 1],
                                               light_at(all, index + 1), level->light);
    args.count = 1;
    visum_run_step(level->call, STEP_shrink, &args.grid, 0);
}

void visum_find_flow(visum_call *call, const pyramids *all, const flow_pair *pair,
                     const flow_options *settled)
{
    const visum_image *initial = pair->initial.width ? &pair->initial : NULL, *flow = &pair->flow;
    static level_method *const methods[] = {visum_dis_level, visum_farneback_level,
                                            visum_tvl1_level, visum_brox_level};
    const size_t mark = visum_scratch_mark(call);
    plane_shape shape = all->shapes[0];
    plane_id found = all->entrance;
    if (initial)
        visum_import_planes(call, grid_at(all, 0), initial, 1, found);
    for (int32_t i = all->rules.levels - 1; i >= all->rules.finest; shape = all->shapes[i--]) {
        const flow_level level = {call,
                                  settled,
                                  grid_at(all, i),
                                  all->frames[i][0],
                                  all->frames[i][1],
                                  work_at(all, i),
                                  light_at(all, i)};
        resample_args args = visum_flow_resampling(level.grid, shape, found, level.work);
        if (initial || i < all->rules.levels - 1)
            visum_run_step(call, STEP_rescale, &args.grid, 0);
        else
            run_filter(&level, STEP_clear, 0, level.work, 2);
        if (all->rules.has_light)
            carry_light(&level, all, i);
        found = methods[settled->method](&level);
        visum_scratch_rewind(call, mark);
    }
    resample_args args = visum_flow_resampling(grid_at(all, 0), shape, found, 0);
    args.dst = visum_view_of(flow);
    args.grid.shape = visum_plane_shape(flow->width, flow->height);
    visum_run_step(call, STEP_export, &args.grid, 0);
}
