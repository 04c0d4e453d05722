/* The table of operations. */
#include <string.h>

#include "core/op.h"

static const visum_op_def *const table[] = {
#define VISUM_OP(name) &visum_op_def_##name,
#include "core/ops.def"
#undef VISUM_OP
};

static const visum_op_def *const unlisted[] = {&visum_op_def_split,
                                               &visum_op_def_merge,
                                               &visum_op_def_detect,
                                               &visum_op_def_group_rectangles,
                                               &visum_op_def_non_max_suppression,
                                               &visum_op_def_draw_rectangles,
                                               &visum_op_def_good_features,
                                               &visum_op_def_track_points};

const visum_op *visum_op_at(int32_t index)
{
    return index >= 0 && index < VISUM_COUNT(table) ? &table[index]->info : NULL;
}

const visum_op *visum_op_find(const char *name)
{
    for (int i = 0; name && i < VISUM_COUNT(table); i++)
        if (strcmp(table[i]->info.name, name) == 0)
            return &table[i]->info;
    for (int i = 0; name && i < VISUM_COUNT(unlisted); i++)
        if (strcmp(unlisted[i]->info.name, name) == 0)
            return &unlisted[i]->info;
    return NULL;
}

const visum_operand *visum_op_input(const visum_op *op, int32_t index)
{
    return op && index >= 0 && index < op->input_count ? &visum_op_def_of(op)->inputs[index] : NULL;
}

const visum_operand *visum_op_output(const visum_op *op, int32_t index)
{
    return op && index >= 0 && index < op->output_count ? &visum_op_def_of(op)->outputs[index]
                                                        : NULL;
}

const visum_option *visum_op_option(const visum_op *op, int32_t index)
{
    return op && index >= 0 && index < op->option_count ? &visum_op_def_of(op)->options[index]
                                                        : NULL;
}

int32_t visum_op_keeps_output(const visum_op *op, const visum_image *const *inputs, int32_t index)
{
    const visum_operand *output = visum_op_output(op, index);
    for (int i = 0; inputs && output && output->kept_outside_mask && i < op->input_count; i++)
        if (inputs[i] && visum_op_input(op, i)->kind == VISUM_OPERAND_MASK)
            return 1;
    return 0;
}

void visum_op_init_options(const visum_op *op, void *options, size_t size)
{
    if (op && options)
        visum_init_options(visum_op_def_of(op)->options, op->option_count, op->options_size,
                           options, size);
}

visum_status visum_op_shapes(const visum_op *op, const visum_image *const *inputs,
                             const void *options, visum_image *outputs)
{
    if (!op || !outputs)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "op_shapes: %s is NULL", op ? "outputs" : "op");
    const char *outer = visum_error_scope(op->name);
    visum_any_options resolved;
    const visum_status status =
        visum_op_plan(visum_op_def_of(op), inputs, NULL, options, &resolved, outputs);
    visum_error_scope(outer);
    return status;
}

int64_t visum_reach_of_one_pixel(const void *options)
{
    (void)options;
    return 0;
}

visum_status visum_op_reach(const visum_op *op, const void *options, int64_t *reach)
{
    if (!op || !reach)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "op_reach: %s is NULL", op ? "reach" : "op");
    const visum_op_def *def = visum_op_def_of(op);
    const char *outer = visum_error_scope(op->name);
    visum_any_options resolved;
    const visum_status status =
        visum_resolve_options(def->options, op->option_count, op->options_size, options, &resolved);
    visum_error_scope(outer);
    if (status >= 0)
        *reach = def->reach ? def->reach(&resolved) : -1;
    return status;
}
