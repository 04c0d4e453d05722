#include "ops/arith/named.h"

#include "ops/arith/builder.h"

static visum_status choose_dtype(formula *own, result_rule rule)
{
    if (own->dtype != VISUM_AUTO)
        return VISUM_OK;
    int first = -1;
    for (int i = 0; i < own->count; i++) {
        if (visum_is_scalar(own->variables[i]))
            continue;
        first = first < 0 ? i : first;
        if (rule <= REAL_RESULT && own->variables[i]->type != own->variables[first]->type)
            return VISUM_FAIL(
                VISUM_ERROR_TYPE,
                "%s has type %s, but %s has type %s; to mix them, give the result's dtype",
                own->names[first], visum_type_name(own->variables[first]->type), own->names[i],
                visum_type_name(own->variables[i]->type));
    }
    own->dtype = first < 0 || rule == BYTE_RESULT ? VISUM_U8 : own->variables[first]->type;
    if (rule == REAL_RESULT && !type_is_real(own->dtype))
        own->dtype = visum_element_size(own->dtype) < 4 ? VISUM_F32 : VISUM_F64;
    return VISUM_OK;
}

static void read_option(named_formula *made, const naming *meaning, const visum_option *option,
                        const uint8_t *field, int inputs)
{
    formula *own = &made->own;
    if (option->kind == VISUM_OPTION_REAL) {
        const int index = own->count - inputs;
        made->numbers[index] = *(const double *)field;
        made->scalars[index] = visum_scalar(&made->numbers[index], 1);
        own->names[own->count] = option->name;
        own->variables[own->count++] = &made->scalars[index];
    } else if (option->choices == visum_type_names) {
        own->dtype = *(const int32_t *)field;
    } else if (!own->text) {
        own->text = meaning->texts[*(const int32_t *)field];
    }
}

static visum_status make_formula(named_formula *made, const visum_op_def *op,
                                 const visum_image *const *inputs, const uint8_t *options)
{
    const naming *meaning = op->context;
    const int count = op->info.input_count - 1;
    made->own = (formula){NULL, true, VISUM_AUTO, count, .mask = inputs[count]};
    for (int i = 0; i < count; i++) {
        made->own.variables[i] = inputs[i];
        made->own.names[i] = op->inputs[i].name;
    }
    for (int i = 0; i < op->info.option_count; i++)
        read_option(made, meaning, &op->options[i], options + op->options[i].offset, count);
    made->own.text = made->own.text ? made->own.text : meaning->texts[0];
    VISUM_TRY(choose_dtype(&made->own, meaning->rule));
    if (meaning->adjust)
        meaning->adjust(made);
    return VISUM_OK;
}

visum_status visum_named_plan(const visum_op_def *op, const visum_image *const *inputs,
                              const void *options, visum_image *outputs)
{
    named_formula made;
    VISUM_TRY(make_formula(&made, op, inputs, options));
    return visum_formula_shapes(&made.own, outputs);
}

bool visum_named_formula(named_formula *made, visum_call *call)
{
    const visum_image *inputs[VISUM_MAX_OPERANDS] = {NULL};
    visum_formula_inputs(call, inputs);
    visum_note(call, make_formula(made, call->op, inputs, call->options));
    return call->status >= 0;
}

void visum_named_run(visum_call *call)
{
    named_formula made;
    if (visum_named_formula(&made, call))
        visum_formula_run(call, &made.own, call->out);
}

const char *const visum_named_trials[] = {"", NULL};

const visum_bench_case visum_byte_rows[] = {{"u8", VISUM_U8, 3840, 2160, 1, 1, .cpu_target = 1},
                                            {0}};
const visum_bench_case visum_float_rows[] = {{"f32", VISUM_F32, 3840, 2160, 1, 1, .cpu_target = 1},
                                             {0}};
const visum_bench_case visum_masked_rows[] = {
    {"3 channels", VISUM_U8, 3840, 2160, 3, 1, true, .cpu_target = 1}, {0}};
