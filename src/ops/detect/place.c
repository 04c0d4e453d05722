/* From a cascade's model to its tables for tiles. */
#include <math.h>
#include <string.h>

#include "ops/detect/cascade.h"

tile_layout visum_tile_layout(const visum_cascade *cascade, int32_t step, visum_size windows,
                              int32_t granule, int32_t padding)
{
    const visum_size window = cascade->model.window;
    const int32_t width =
                      (int32_t)visum_round_up((windows.width - 1) * step + window.width, granule),
                  height = (windows.height - 1) * step + window.height, pitch = width + padding;
    return (tile_layout){
        step,   windows.width, windows.height,  width,
        height, pitch,         (pitch + 1) / 2, cascade->has_tilted ? pitch * (height + 1) : 0};
}

static void place_rect(uint16_t places[4], feature_rect rect, bool is_tilted,
                       const tile_layout *layout)
{
    const int32_t x = rect.x, y = rect.y, width = rect.width, height = rect.height;
    const int32_t corners[2][4][2] = {
        {{x, y}, {x + width, y}, {x, y + height}, {x + width, y + height}},
        {{x, y},
         {x - height, y + height},
         {x + width, y + width},
         {x + width - height, y + width + height}}};
    for (int i = 0; i < 4; i++)
        places[i] =
            (uint16_t)(entry_at(layout, corners[is_tilted][i][0], corners[is_tilted][i][1]) +
                       is_tilted * layout->tilted);
}

static placed_node place_node(const model_node *node, bool is_lbp, int vote_bits,
                              const tile_layout *layout)
{
    const feature_rect *rects = node->rects;
    placed_node placed = {.threshold = node->threshold};
    for (int side = 0; side < 2; side++) {
        placed.votes[side] = (int32_t)rint(ldexp(node->leaves[side], vote_bits));
        placed.steps[side] = (uint16_t)node->steps[side];
    }
    for (int i = 0; is_lbp && i < 4; i++) {
        placed.places[i] = (uint16_t)entry_at(layout, rects->x + i * rects->width, 0);
        placed.places[4 + i] = (uint16_t)entry_at(layout, 0, rects->y + i * rects->height);
    }
    if (is_lbp)
        memcpy(placed.of.subset, node->subset, sizeof node->subset);
    for (int64_t i = 0; !is_lbp && i < 3; i++) {
        place_rect(i < 2 ? placed.places + 4 * i : placed.of.haar.third, rects[i], node->is_tilted,
                   layout);
        placed.of.haar.weights[i] = rects[i].weight;
    }
    return placed;
}

/* As many bits of fraction as keep any sum of the stage's votes below 2^30. */
static int find_vote_bits(const cascade_model *model, const model_stage *stage)
{
    const int32_t *roots = model->roots + stage->first_tree;
    double most = 1e-30;
    for (int32_t i = roots[0]; i < roots[stage->trees]; i++)
        most += fmaxf(fabsf(model->nodes[i].leaves[0]), fabsf(model->nodes[i].leaves[1]));
    return 29 - ilogb(most);
}

static placed_stage place_stage(const model_stage *stage, int vote_bits)
{
    /* A vote is off by at most a half, and OpenCV's own sum by far less than one in all. */
    const double threshold = ldexp(stage->threshold, vote_bits), doubt = stage->trees * 0.5 + 1;
    return (placed_stage){stage->first_tree, stage->trees,
                          (int32_t)fmin(fmax(floor(threshold - doubt), INT32_MIN), INT32_MAX),
                          (int32_t)fmin(fmax(ceil(threshold + doubt), INT32_MIN), INT32_MAX),
                          stage->threshold};
}

/* The block holds the nodes for both steps, the leaves, the roots and the stages. */
size_t visum_placed_bytes(const cascade_model *model)
{
    return (size_t)model->node_count * 2 * (sizeof(placed_node) + sizeof(float)) +
           (size_t)(model->tree_count + 1) * sizeof(int32_t) +
           (size_t)model->stage_count * sizeof(placed_stage);
}

placed_cascade visum_place_cascade(const cascade_model *model, const tile_layout layouts[2],
                                   uint8_t *block, const uint8_t *address)
{
    const int64_t count = model->node_count;
    placed_node *nodes = (placed_node *)block;
    float *leaves = (float *)(nodes + 2 * count);
    int32_t *roots = (int32_t *)(leaves + 2 * count);
    placed_stage *stages = (placed_stage *)(roots + model->tree_count + 1);
    memcpy(roots, model->roots, (size_t)(model->tree_count + 1) * sizeof *roots);
    for (int32_t s = 0; s < model->stage_count; s++) {
        const model_stage *stage = &model->stages[s];
        const int vote_bits = find_vote_bits(model, stage);
        stages[s] = place_stage(stage, vote_bits);
        for (int64_t i = roots[stage->first_tree]; i < roots[stage->first_tree + stage->trees];
             i++) {
            nodes[i] = place_node(&model->nodes[i], model->is_lbp, vote_bits, &layouts[0]);
            nodes[count + i] = place_node(&model->nodes[i], model->is_lbp, vote_bits, &layouts[1]);
            memcpy(leaves + 2 * i, model->nodes[i].leaves, 2 * sizeof *leaves);
        }
    }
    return (placed_cascade){model->window,
                            model->stage_count,
                            model->is_lbp,
                            model->node_count > model->tree_count,
                            {layouts[0], layouts[1]},
                            {(const placed_node *)address, (const placed_node *)address + count},
                            (const placed_stage *)(address + ((uint8_t *)stages - block)),
                            (const int32_t *)(address + ((uint8_t *)roots - block)),
                            (const float *)(address + ((uint8_t *)leaves - block))};
}
