#include "support/cascades.h"

#include <stdlib.h>

#include "ops/detect/model.h"
#include "support/devices.h"
#include "support/random.h"

enum { STAGES = 7, MOST_TREES = 40, MOST_NODES = 3 };

typedef struct cascade_kind {
    visum_size window;
    bool is_lbp, has_tilted, has_trees;
} cascade_kind;

static int32_t draw(random_state *random, int32_t least, int32_t most)
{
    return (int32_t)random_between(random, least, most);
}

/* Of `cells` by `cells` such rectangles. */
static feature_rect draw_rect(random_state *random, visum_size window, int32_t cells,
                              bool is_tilted)
{
    const int32_t side = window.width < window.height ? window.width : window.height;
    feature_rect rect = {.width = draw(random, 1, is_tilted ? side - 1 : window.width / cells)};
    rect.height = draw(random, 1, is_tilted ? side - rect.width : window.height / cells);
    rect.x = draw(random, is_tilted ? rect.height : 0, window.width - cells * rect.width);
    rect.y = draw(random, 0, window.height - cells * rect.height - (is_tilted ? rect.width : 0));
    rect.weight = 1 / (float)(rect.width * rect.height);
    return rect;
}

/* With whole leaves, sums often lie right on the threshold. */
static model_node draw_node(random_state *random, cascade_kind kind, int32_t later, bool is_whole)
{
    model_node node = {.is_tilted = kind.has_tilted && random_one_in(random, 2)};
    const int rects = kind.is_lbp ? 1 : draw(random, 2, 3);
    for (int i = 0; i < rects; i++)
        node.rects[i] = draw_rect(random, kind.window, kind.is_lbp ? 3 : 1, node.is_tilted);
    node.rects[0].weight *= (float)(1 - rects);
    node.threshold = (float)(random_unit(random) - 0.5) * 1e-5F;
    for (int i = 0; i < 8; i++)
        node.subset[i] = (uint32_t)random_bits(random);
    for (int side = 0; side < 2; side++) {
        node.steps[side] = draw(random, 0, later);
        node.leaves[side] = (side ? 1.0F : -1.0F) * (is_whole ? 1 : (float)random_unit(random));
    }
    return node;
}

visum_cascade *random_cascade(int kind)
{
    static const cascade_kind kinds[RANDOM_CASCADES] = {
        {{8, 6}},
        {{7, 12}, .has_tilted = true, .has_trees = true},
        {{9, 9}, .is_lbp = true},
        {{6, 10}, .is_lbp = true, .has_trees = true},
        {{13, 5}, .has_tilted = true},
        {{128, 121}, .has_tilted = true}};
    random_state random = {(uint64_t)kind};
    cascade_model model = {
        kinds[kind].window, kinds[kind].is_lbp, .stages = calloc(STAGES, sizeof(model_stage)),
        .roots = calloc(STAGES * MOST_TREES + 1, sizeof(int32_t)),
        .nodes = calloc((size_t)STAGES * MOST_TREES * MOST_NODES, sizeof(model_node))};
    if (!model.stages || !model.roots || !model.nodes)
        abort();
    for (int s = 0; s < STAGES; s++) {
        const bool is_whole = s % 3 == kind % 3;
        const int32_t trees = s == STAGES - 1 ? MOST_TREES : draw(&random, 2, 4 + 2 * s);
        model.stages[model.stage_count++] = (model_stage){model.tree_count, trees, s ? -1 : 0};
        for (int32_t tree = 0; tree < trees; tree++) {
            for (int32_t later = kinds[kind].has_trees ? draw(&random, 0, MOST_NODES - 1) : 0;
                 later >= 0; later--)
                model.nodes[model.node_count++] = draw_node(&random, kinds[kind], later, is_whole);
            model.roots[++model.tree_count] = model.node_count;
        }
    }
    visum_cascade *cascade = NULL;
    must(visum_cascade_from_model(&cascade, &model, NULL));
    return cascade;
}
