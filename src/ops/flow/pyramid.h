/* The pyramids of a pair of frames, and the room to work on them. */
#ifndef VISUM_OPS_FLOW_PYRAMID_H
#define VISUM_OPS_FLOW_PYRAMID_H

#include "ops/flow/blocks.h"

enum { MAX_LEVELS = 160 };

typedef struct pyramid_rules {
    double scale;
    int32_t levels;
    int32_t finest;      /* the lowest level that is worked on, if there are as many */
    int32_t work_planes; /* of that level's size */
    float blur;          /* for the frames themselves, as in resample_args */
    bool has_light;      /* whether a change of light goes down the levels beside the flow */
} pyramid_rules;

typedef struct pyramids {
    pyramid_rules rules; /* with the levels as they came out */
    float *blocks;
    int64_t block_floats;
    int32_t pairs;
    plane_shape shapes[MAX_LEVELS];
    plane_id frames[MAX_LEVELS][2];
    plane_id work;
    plane_id lights;   /* two planes of the finest level's size, if the rules ask for them */
    plane_id entrance; /* two planes of the frames' size, among the work planes but past any flow */
} pyramids;

/* All but `blocks` and `pairs`. At any scale, the limit on pixels keeps a block within a plane_id.
 */
pyramids visum_plan_pyramids(const visum_image *frame, pyramid_rules rules);

/* How many pairs of a batch to take at once. Their blocks are then in scratch. */
int64_t visum_place_pyramids(visum_call *call, pyramids *all, int64_t batch);

static inline step_grid grid_at(const pyramids *all, int32_t level)
{
    return (step_grid){all->blocks, all->block_floats, all->shapes[level], all->pairs};
}

/* Levels take turns at two places, so that a flow may go from the first planes of one to the next.
 */
static inline plane_id work_at(const pyramids *all, int32_t level)
{
    return nth_plane(all->work, &all->shapes[all->rules.finest],
                     (level - all->rules.finest) % 2 * 4);
}

static inline plane_id light_at(const pyramids *all, int32_t level)
{
    return nth_plane(all->lights, &all->shapes[all->rules.finest], level % 2);
}

/* Of the two frames, in levels from 0 to 255. The first may be NULL, and is then left as it is. */
void visum_build_pyramids(visum_call *call, const pyramids *all, const visum_image *a,
                          const visum_image *b, visum_color_space order);

/* The arguments that take a flow from planes of one shape to a grid of another. */
resample_args visum_flow_resampling(step_grid grid, plane_shape source, plane_id from, plane_id to);

#endif
