/* Running an expression on images: what `evaluate` and the named operations share. */
#ifndef VISUM_OPS_FORMULA_H
#define VISUM_OPS_FORMULA_H

#include "ops/arith/syntax.h"

enum { FORMULA_TYPES = VISUM_TYPES_ALL & ~(1 << VISUM_U64) };

enum { FORMULA_FLAGS = VISUM_OP_IN_PLACE | VISUM_OP_GENERATED };

/* Rows of the tables of a descriptor. */
#define DTYPE_OPTION(type)                                                                         \
    {                                                                                              \
        "dtype", "the result's type; by default it follows from the inputs", VISUM_OPTION_CHOICE,  \
            offsetof(type, dtype), VISUM_AUTO, .choices = visum_type_names                         \
    }
#define VALUE_INPUT(name, allowed)                                                                 \
    {                                                                                              \
        name, "an image, or a number for all channels or for each", VISUM_OPERAND_VALUE,           \
            .types = (allowed)                                                                     \
    }
#define MASK_INPUT(is_optional)                                                                    \
    {                                                                                              \
        "mask", "the pixels to work on: where it is not 0", VISUM_OPERAND_MASK, is_optional,       \
            1 << VISUM_U8, 1, 1                                                                    \
    }

typedef struct formula {
    const char *text;
    bool lettered; /* its variables are a, b, c and so on, in that order */
    visum_type dtype;
    int count;
    const visum_image *variables[EXPRESSION_MAX_VARIABLES]; /* checked images or scalars */
    const char *names[EXPRESSION_MAX_VARIABLES];            /* for messages */
    const visum_image *mask;
} formula;

visum_status visum_formula_check_dtype(visum_type dtype);

/* Checks that the operands fit together, and describes the results. */
visum_status visum_formula_shapes(const formula *of, visum_image *results);

/* On interleaved images, for which that has succeeded. */
void visum_formula_run(visum_call *call, const formula *of, const visum_image *results);

/* A call's inputs as its plan got them. Only the last, the mask, can be absent. */
void visum_formula_inputs(const visum_call *call, const visum_image **inputs);

int64_t visum_formula_reach(const void *options);

#endif
