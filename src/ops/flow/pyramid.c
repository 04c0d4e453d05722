#include "ops/flow/pyramid.h"

#include <math.h>

static plane_id take_planes(pyramids *all, int64_t floats)
{
    all->block_floats += floats;
    return (plane_id)(all->block_floats - floats);
}

pyramids visum_plan_pyramids(const visum_image *frame, pyramid_rules rules)
{
    pyramids all = {rules};
    const int64_t width = visum_max(frame->width, LEAST_SIDE),
                  height = visum_max(frame->height, LEAST_SIDE);
    int32_t level = 0;
    for (double scale = 1; level < visum_min(rules.levels, MAX_LEVELS); level++) {
        const plane_shape shape =
            visum_plane_shape(llrint((double)width * scale), llrint((double)height * scale));
        if (level && visum_min(shape.width, shape.height) < LEAST_SIDE)
            break;
        all.shapes[level] = shape;
        for (int i = 0; i < 2; i++)
            all.frames[level][i] = take_planes(&all, shape.area);
        scale *= rules.scale;
    }
    all.rules.levels = level;
    all.rules.finest = visum_min32(rules.finest, level - 1);
    const int64_t area = all.shapes[all.rules.finest].area;
    const int64_t above = all.rules.finest + 1 < level ? all.shapes[all.rules.finest + 1].area : 0,
                  most = visum_max(rules.work_planes * area, 4 * area + rules.work_planes * above);
    all.lights = take_planes(&all, rules.has_light ? 2 * area : 0);
    all.work = take_planes(
        &all, rules.work_planes ? visum_max(most, 8 * area + 2 * (int64_t)all.shapes->area) : 0);
    take_planes(&all, PITCH_FLOATS); /* vectors may read past the last plane */
    all.entrance = all.work + (plane_id)(8 * area);
    return all;
}

int64_t visum_place_pyramids(visum_call *call, pyramids *all, int64_t batch)
{
    const int64_t bytes = all->block_floats * (int64_t)sizeof(float),
                  at_once = visum_images_at_once(call, bytes, batch);
    all->blocks = visum_scratch(call, at_once * bytes);
    return at_once;
}

resample_args visum_flow_resampling(step_grid grid, plane_shape source, plane_id from, plane_id to)
{
    const double across = (double)source.width / grid.shape.width,
                 down = (double)source.height / grid.shape.height;
    return (resample_args){grid,
                           source,
                           {(float)across, (float)down},
                           {(float)(1 / across), (float)(1 / down)},
                           .from = {from, nth_plane(from, &source, 1)},
                           .to = {to}};
}

void visum_build_pyramids(visum_call *call, const pyramids *all, const visum_image *a,
                          const visum_image *b, visum_color_space order)
{
    const visum_image *frames[] = {a, b};
    const pyramid_rules *rules = &all->rules;
    const int first = a ? 0 : 1;
    const bool is_smoothed = rules->blur > 0;
    for (int i = first; i < 2; i++)
        visum_import_frame(call, grid_at(all, 0), frames[i], order,
                           is_smoothed ? nth_plane(all->entrance, all->shapes, i)
                                       : all->frames[0][i]);
    for (int32_t level = !is_smoothed; level < rules->levels; level++) {
        resample_args args =
            visum_flow_resampling(grid_at(all, level), all->shapes[level ? level - 1 : 0], 0, 0);
        /* Each level is then about as sharp, in its own pixels, as the one below. */
        args.blur = level ? (float)fmin(0.083F * (1 / (rules->scale * rules->scale) - 1), 1.0 / 3)
                          : rules->blur;
        for (int i = first; i < 2; i++, args.count++) {
            args.from[args.count] =
                level ? all->frames[level - 1][i] : nth_plane(all->entrance, all->shapes, i);
            args.to[args.count] = all->frames[level][i];
        }
        visum_run_step(call, STEP_shrink, &args.grid, 0);
    }
}
