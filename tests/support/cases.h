/* Random calls of any operation, drawn from its descriptor. */
#ifndef VISUM_TESTS_CASES_H
#define VISUM_TESTS_CASES_H

#include "support/contents.h"
#include "support/layouts.h"
#include "support/option_text.h"

typedef struct case_operand {
    visum_image values;  /* dense, on the host; for an output, the reference's. No data: absent. */
    visum_image initial; /* of an output that a mask leaves partly as it was; or no data */
    layout where;
    visum_memory gpu_memory; /* where it lies for a GPU stream */
} case_operand;

/* It points into itself, so it cannot be copied. */
typedef struct test_case {
    const visum_op_def *op;
    case_operand in[VISUM_MAX_OPERANDS], out[VISUM_MAX_OPERANDS];
    contents_kind contents;
    bool in_place; /* the first output is the first input */
    parsed_options options;
    random_state random; /* for further choices */
} test_case;

/* The operations of the table, some expressions, detection with some cascades, and the operations
 * on boxes; NULL past the end. */
const visum_op_def *tested_op(int index);
void release_tested_ops(void);

/* The stand-in driver cannot run kernels that are written at run time. */
static inline bool standin_can_run(const visum_op_def *op)
{
    return !(op->flags & VISUM_OP_GENERATED);
}

/* What an output holds before the call, or NULL if that does not matter. */
static inline const visum_image *initial_contents(const case_operand *output)
{
    return output->initial.data ? &output->initial : NULL;
}

/* In the results' units, once the reference has run. */
double case_tolerance(const test_case *drawn);

/* How many cases it takes to pair each of the operation's trials with each type and with each count
 * of channels up to 4. */
int64_t cases_in_round(const visum_op_def *op);

/* The same arguments always give the same case, whose sizes grow with `scale`, 1 being usual.
 * Returns false if the operation's checks refuse what was drawn. Either way, free it. */
bool draw_case(test_case *drawn, const visum_op_def *op, uint64_t seed, int64_t index,
               double scale);
bool draw_case_of_size(test_case *drawn, const visum_op_def *op, int64_t index, visum_size size);
void free_case(test_case *drawn);

/* Fills in the values of the outputs. */
void compute_reference(const test_case *drawn);

/* Appends a line for each operand, and the options. */
void describe_case(const test_case *drawn, char *text, size_t size);

/* The index of the first element of two dense images that differs by more than `tolerance`, or -1.
 * With a tolerance of 0 the bytes must be the same, though any NaN may stand for any other. */
int64_t first_difference(const visum_image *a, const visum_image *b, double tolerance);

#endif
