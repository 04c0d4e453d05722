/* Operations that are an expression with a name. Its variables a, b, c and so on are the inputs,
 * and then the options that are real numbers. */
#ifndef VISUM_OPS_NAMED_H
#define VISUM_OPS_NAMED_H

#include <float.h>

#include <visum/arith.h>

#include "ops/arith/formula.h"

typedef enum result_rule {
    LIKE_IMAGES, /* which must have one type */
    REAL_RESULT, /* the same, but a float */
    BYTE_RESULT,
    LIKE_FIRST
} result_rule;

/* A formula with the memory that it points to. */
typedef struct named_formula {
    formula own;
    double numbers[3];
    visum_image scalars[3];
    char text[64];
} named_formula;

/* The `context` of such an operation. */
typedef struct naming {
    const char *texts[6]; /* by its first choice other than dtype, if it has one */
    result_rule rule;
    /* May change the formula, whose dtype is now decided. */
    void (*adjust)(named_formula *made);
} naming;

visum_status visum_named_plan(const visum_op_def *op, const visum_image *const *inputs,
                              const void *options, visum_image *outputs);
void visum_named_run(visum_call *call);

/* What that runs. Returns false if the call has failed. */
bool visum_named_formula(named_formula *made, visum_call *call);

/* The descriptor of `op`, whose options are `table`, of the struct `type`. The rest are its fields.
 */
#define NAMED_OP(op, summary, details, input_count, output_count, table, type, ...)                \
    const visum_op_def visum_op_def_##op = {.info = {#op, summary, details, (input_count) + 1,     \
                                                     output_count, VISUM_COUNT(table),             \
                                                     sizeof(type)},                                \
                                            .options = (table),                                    \
                                            NAMED_FIELDS,                                          \
                                            __VA_ARGS__}

#define NAMED_FIELDS NAMED_FIELDS_WITH(visum_named_run)
#define NAMED_FIELDS_WITH(on_cpu)                                                                  \
    .flags = FORMULA_FLAGS, .plan = visum_named_plan, .reach = visum_formula_reach,                \
    .reference = visum_named_run, .cpu = (on_cpu), .gpu = visum_named_run

#define MEANING(...)                                                                               \
    .context = &(const naming)                                                                     \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }
#define RESULT(name, help)                                                                         \
    {                                                                                              \
        name, help, .kept_outside_mask = 1                                                         \
    }
#define REAL_OPTION(type, field, help, value)                                                      \
    {                                                                                              \
#field, help, VISUM_OPTION_REAL, offsetof(type, field), value, -DBL_MAX, DBL_MAX           \
    }

/* For the tests and the benchmark. */
extern const char *const visum_named_trials[];
extern const visum_bench_case visum_byte_rows[], visum_float_rows[], visum_masked_rows[];

#define ONE_INPUT(types) .inputs = {VALUE_INPUT("src", types), MASK_INPUT(1)}
#define TWO_INPUTS(first, second, types)                                                           \
    .inputs = {VALUE_INPUT(first, types), VALUE_INPUT(second, types), MASK_INPUT(1)}
#define ONE_RESULT .outputs = {RESULT("dst", "the result")}

#endif
