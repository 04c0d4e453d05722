/* The text of an expression, as a tree. docs/expressions.md gives the grammar. */
#ifndef VISUM_OPS_SYNTAX_H
#define VISUM_OPS_SYNTAX_H

#include "core/op.h"

enum {
    EXPRESSION_MAX_LENGTH = 4096,
    EXPRESSION_MAX_NESTING = 64,
    EXPRESSION_MAX_TERMS = 1024,
    EXPRESSION_MAX_VARIABLES = VISUM_MAX_OPERANDS - 1, /* the mask is an input too */
    EXPRESSION_MAX_RESULTS = 8,
    EXPRESSION_NAME_SIZE = 32,
    TERM_MAX_ARGUMENTS = 4
};

typedef enum term_kind {
    TERM_WHOLE,
    TERM_REAL,
    TERM_VARIABLE,
    TERM_X,
    TERM_Y,
    /* These choose or mix channels. */
    TERM_CHANNEL,
    TERM_STACK,
    TERM_ALL,
    TERM_ANY,
    TERM_CAST,
    TERM_SELECT,
    TERM_CLAMP,
    TERM_NEGATE,
    TERM_NOT,
    TERM_INVERT,
    TERM_ABS,
    TERM_FLOOR,
    TERM_CEIL,
    TERM_ROUND,
    TERM_SQRT,
    TERM_EXP,
    TERM_LOG,
    TERM_SIN,
    TERM_COS,
    TERM_TAN,
    TERM_ASIN,
    TERM_ACOS,
    TERM_ATAN,
    TERM_ADD,
    TERM_SUBTRACT,
    TERM_MULTIPLY,
    TERM_DIVIDE,
    TERM_FLOOR_DIVIDE,
    TERM_MODULO,
    TERM_POW,
    TERM_MIN,
    TERM_MAX,
    TERM_ATAN2,
    TERM_HYPOT,
    TERM_LESS,
    TERM_LESS_EQUAL,
    TERM_GREATER,
    TERM_GREATER_EQUAL,
    TERM_EQUAL,
    TERM_UNEQUAL,
    TERM_BOTH,
    TERM_EITHER,
    TERM_AND,
    TERM_OR,
    TERM_XOR,
    TERM_SHIFT_LEFT,
    TERM_SHIFT_RIGHT,
    /* Reductions, each of which is a whole result. */
    TERM_SUM,
    TERM_MEAN,
    TERM_COUNT,
    TERM_LEAST,
    TERM_GREATEST
} term_kind;

typedef struct term {
    term_kind kind;
    int position;                             /* in the text, from 0 */
    int count, arguments[TERM_MAX_ARGUMENTS]; /* earlier terms */
    int64_t whole;                            /* a number; or which variable, channel or type */
    double real;
} term;

typedef struct syntax {
    term terms[EXPRESSION_MAX_TERMS];
    int results[EXPRESSION_MAX_RESULTS];
    char names[EXPRESSION_MAX_VARIABLES][EXPRESSION_NAME_SIZE]; /* as they first appear */
    int term_count, result_count, name_count;
} syntax;

/* Gives a tree to free(). If `lettered`, the variables are a, b, c and so on, in that order. */
visum_status visum_parse_expression(syntax **tree, const char *text, bool lettered);

/* Fails with a message that points at a place in the text. */
visum_status visum_fail_at(visum_status status, const char *text, int position,
                           const char *problem);

static inline bool term_is_reduction(const term *of)
{
    return of->kind >= TERM_SUM;
}

#endif
