/* The definition of scanning: one window at a time, on the integral images of whole levels. */
#include <visum/scan.h>

#include "ops/detect/detect.h"
#include "ops/geometry/resize_host.h"

typedef struct window_sums {
    const visum_image *integrals; /* in the order of visum_integral_kind */
    int32_t x, y;
} window_sums;

static uint32_t entry(const window_sums *at, visum_integral_kind kind, int32_t x, int32_t y)
{
    return *(const uint32_t *)visum_element_at(&at->integrals[kind], 0, at->y + y, at->x + x, 0);
}

static int32_t sum_of(const window_sums *at, visum_integral_kind kind, feature_rect rect)
{
    const int32_t x = rect.x, y = rect.y, width = rect.width, height = rect.height;
    if (kind == VISUM_INTEGRAL_TILTED)
        return (int32_t)(entry(at, kind, x, y) - entry(at, kind, x - height, y + height) -
                         entry(at, kind, x + width, y + width) +
                         entry(at, kind, x + width - height, y + width + height));
    return (int32_t)(entry(at, kind, x, y) - entry(at, kind, x + width, y) -
                     entry(at, kind, x, y + height) + entry(at, kind, x + width, y + height));
}

static bool haar_goes_left(const window_sums *at, const model_node *node, float norm)
{
    float value = 0;
    for (int i = 0; i < 3; i++)
        value += node->rects[i].weight *
                 (float)sum_of(at, node->is_tilted ? VISUM_INTEGRAL_TILTED : VISUM_INTEGRAL_SUM,
                               node->rects[i]);
    return value * norm < node->threshold;
}

static int32_t cell_sum(const window_sums *at, feature_rect cell, int32_t index)
{
    cell.x += index % 3 * cell.width;
    cell.y += index / 3 * cell.height;
    return sum_of(at, VISUM_INTEGRAL_SUM, cell);
}

static bool lbp_goes_left(const window_sums *at, const model_node *node)
{
    static const int32_t clockwise[] = {0, 1, 2, 5, 8, 7, 6, 3};
    const int32_t centre = cell_sum(at, node->rects[0], 4);
    uint32_t code = 0;
    for (int i = 0; i < 8; i++)
        code = 2 * code + (cell_sum(at, node->rects[0], clockwise[i]) >= centre);
    return node->subset[code / 32] >> code % 32 & 1;
}

static float leaf_of(const cascade_model *model, int32_t tree, const window_sums *at, float norm)
{
    for (const model_node *node = &model->nodes[model->roots[tree]];;) {
        const int side =
            !(model->is_lbp ? lbp_goes_left(at, node) : haar_goes_left(at, node, norm));
        if (!node->steps[side])
            return node->leaves[side];
        node += node->steps[side];
    }
}

/* Returns how many stages it passes, or -1 if it is too flat. */
static int32_t try_window(const cascade_model *model, const window_sums *at, double *sum)
{
    const feature_rect inner = {1, 1, model->window.width - 2, model->window.height - 2};
    const float norm = model->is_lbp ? 1
                                     : window_norm(inner.width * inner.height,
                                                   sum_of(at, VISUM_INTEGRAL_SUM, inner),
                                                   sum_of(at, VISUM_INTEGRAL_SQUARES, inner));
    if (norm == 0)
        return -1;
    for (int32_t s = 0; s < model->stage_count; s++) {
        const model_stage *stage = &model->stages[s];
        *sum = 0;
        for (int32_t tree = 0; tree < stage->trees; tree++)
            *sum += leaf_of(model, stage->first_tree + tree, at, norm);
        if (*sum < stage->threshold)
            return s;
    }
    return model->stage_count;
}

static void scan_level_plainly(visum_call *call, const scan_task *task, const scan_level *level)
{
    const cascade_model *model = &task->cascade->model;
    const visum_image small =
        visum_scratch_image(call, VISUM_U8, level->width, level->height, 1, 1);
    visum_resize_part(call, &task->gray, &small, VISUM_LINEAR,
                      (visum_size){level->width, level->height}, (visum_point){0, 0});
    visum_image integrals[3];
    for (int kind = 0; kind < 3; kind++) {
        const visum_integral_options options = {sizeof options, kind, VISUM_U32};
        integrals[kind] =
            visum_scratch_image(call, VISUM_U32, level->width + 1, level->height + 1, 1, 1);
        if (kind != VISUM_INTEGRAL_TILTED || task->cascade->has_tilted)
            visum_run_within(call, &visum_op_def_integral, &small, &integrals[kind], &options);
    }
    for (int32_t row = 0; row < level->rows && visum_call_live(call); row++)
        for (int32_t column = 0; column < level->columns; column++) {
            double sum = 0;
            const int32_t passed = try_window(
                model, &(window_sums){integrals, column * level->step, row * level->step}, &sum);
            if (passed == model->stage_count)
                add_member(&task->groups, 0, task->groups.lists.counts[0]++,
                           member_of_window(level, model->window, column, row, (float)sum));
            column += !passed;
        }
}

void visum_scan_reference(visum_call *call, const scan_task *task)
{
    level_walk levels = task->levels;
    const size_t mark = visum_scratch_mark(call);
    for (scan_level level; visum_next_level(&levels, &level); visum_scratch_rewind(call, mark))
        scan_level_plainly(call, task, &level);
}
