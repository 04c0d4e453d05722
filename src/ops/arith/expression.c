/* A user's expression, as an operation. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <visum/arith.h>

#include "core/memory.h"
#include "ops/arith/formula.h"

struct visum_expression {
    visum_op_def op; /* first, so that its callbacks find the rest */
    char names[EXPRESSION_MAX_VARIABLES][EXPRESSION_NAME_SIZE];
    char text[];
};

visum_image visum_scalar(const double *values, int64_t count)
{
    visum_image scalar = visum_image_wrap((void *)values, VISUM_F64, 1, 1, count, 0);
    scalar.flags = VISUM_IMAGE_SCALAR;
    return scalar;
}

static formula formula_of(const visum_op_def *op, const visum_image *const *inputs,
                          const visum_arith_options *options)
{
    formula made = {((const visum_expression *)op)->text, .dtype = options->dtype,
                    .count = op->info.input_count - 1};
    for (int i = 0; i < made.count; i++) {
        made.variables[i] = inputs[i];
        made.names[i] = op->inputs[i].name;
    }
    made.mask = inputs[made.count];
    return made;
}

static visum_status plan(const visum_op_def *op, const visum_image *const *inputs,
                         const void *options, visum_image *outputs)
{
    const formula own = formula_of(op, inputs, options);
    return visum_formula_shapes(&own, outputs);
}

static void run(visum_call *call)
{
    const visum_image *inputs[VISUM_MAX_OPERANDS] = {NULL};
    visum_formula_inputs(call, inputs);
    const formula own = formula_of(call->op, inputs, call->options);
    visum_formula_run(call, &own, call->out);
}

static const visum_option option_table[] = {DTYPE_OPTION(visum_arith_options)};

void visum_arith_init(visum_arith_options *options, size_t size)
{
    visum_init_options(option_table, VISUM_COUNT(option_table), sizeof *options, options, size);
}

static void describe(visum_expression *made, const syntax *tree)
{
    static const char *const result_names[] = {"result",  "result2", "result3", "result4",
                                               "result5", "result6", "result7", "result8"};
    made->op = (visum_op_def){.info = {"evaluate", "Computes an expression in one pass", made->text,
                                       tree->name_count + 1, tree->result_count,
                                       VISUM_COUNT(option_table), sizeof(visum_arith_options)},
                              .options = option_table,
                              .flags = FORMULA_FLAGS,
                              .plan = plan,
                              .reference = run,
                              .cpu = run,
                              .gpu = run};
    bool looks_around = false;
    for (int i = 0; i < tree->term_count; i++)
        looks_around |= tree->terms[i].kind == TERM_X || tree->terms[i].kind == TERM_Y ||
                        term_is_reduction(&tree->terms[i]);
    made->op.reach = looks_around ? NULL : visum_formula_reach;
    memcpy(made->names, tree->names, sizeof made->names);
    for (int i = 0; i < tree->name_count; i++)
        made->op.inputs[i] = (visum_operand)VALUE_INPUT(made->names[i], FORMULA_TYPES);
    made->op.inputs[tree->name_count] = (visum_operand)MASK_INPUT(1);
    for (int i = 0; i < tree->result_count; i++) {
        const bool is_reduction = term_is_reduction(&tree->terms[tree->results[i]]);
        made->op.outputs[i] = (visum_operand){
            result_names[i], "a result", is_reduction ? VISUM_OPERAND_VECTOR : VISUM_OPERAND_IMAGE,
            .kept_outside_mask = !is_reduction};
    }
}

static visum_status create(visum_expression **expression, const char *text)
{
    if (!expression || !text)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "%s is NULL", text ? "expression" : "text");
    syntax *tree = NULL;
    VISUM_TRY(visum_parse_expression(&tree, text, false));
    visum_expression *made = visum_new(sizeof *made + strlen(text) + 1);
    if (made) {
        memcpy(made->text, text, strlen(text) + 1);
        describe(made, tree);
        *expression = made;
    }
    free(tree);
    return made ? VISUM_OK : VISUM_ERROR_OUT_OF_MEMORY;
}

visum_status visum_expression_create(visum_expression **expression, const char *text)
{
    const char *outer = visum_error_scope("evaluate");
    const visum_status status = create(expression, text);
    visum_error_scope(outer);
    return status;
}

const visum_op *visum_expression_op(const visum_expression *expression)
{
    return expression ? &expression->op.info : NULL;
}

void visum_expression_destroy(visum_expression *expression)
{
    free(expression);
}

static visum_status bind(const visum_op_def *op, const visum_binding *bindings, int64_t count,
                         const visum_image **inputs)
{
    const int variables = op->info.input_count - 1;
    for (int64_t i = 0; bindings && i < count; i++) {
        const char *name = bindings[i].name ? bindings[i].name : "";
        int index = 0;
        while (index < variables && strcmp(op->inputs[index].name, name) != 0)
            index++;
        if (index == variables || inputs[index])
            return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "evaluate: '%.40s' %s", name,
                              index == variables ? "is not a variable of the expression"
                                                 : "is bound twice");
        inputs[index] = bindings[i].value;
    }
    for (int i = 0; i < variables; i++)
        if (!inputs[i])
            return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "evaluate: %s has no value",
                              op->inputs[i].name);
    return VISUM_OK;
}

visum_status visum_evaluate(visum_stream *stream, const char *text, const visum_binding *bindings,
                            int64_t binding_count, const visum_image *mask,
                            const visum_image *const *results, int64_t result_count,
                            const visum_arith_options *options)
{
    visum_expression *expression = NULL;
    VISUM_TRY(visum_expression_create(&expression, text));
    const visum_op *op = &expression->op.info;
    const visum_image *inputs[VISUM_MAX_OPERANDS] = {NULL};
    inputs[op->input_count - 1] = mask;
    visum_status status = bind(&expression->op, bindings, binding_count, inputs);
    if (status >= 0 && result_count != op->output_count)
        status = VISUM_FAIL(VISUM_ERROR_SHAPE,
                            "evaluate: the expression has %d results, and %" PRId64 " were given",
                            op->output_count, result_count);
    if (status >= 0)
        status = visum_op_run(op, stream, inputs, results, options);
    visum_expression_destroy(expression);
    return status;
}
