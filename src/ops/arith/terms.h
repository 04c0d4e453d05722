/* The meaning of each term, as nodes. */
#ifndef VISUM_OPS_TERMS_H
#define VISUM_OPS_TERMS_H

#include "ops/arith/builder.h"

/* A truth, which has one bit, beside the visum_types. */
enum { TYPE_NONE = -1, TYPE_TRUTH = -2 };

/* What is known of a term before any channel of it is lowered. */
typedef struct term_facts {
    int64_t channels;
    visum_type type; /* if it is an image, a cast, a truth or bits of those; it gives ~ its width */
} term_facts;

typedef struct lowering {
    builder nodes;
    program *made;
    const syntax *tree;
    term_facts facts[EXPRESSION_MAX_TERMS];
    domain real_kind;
    visum_status status;
    int64_t visits;
} lowering;

/* A term of arithmetic, from the values of its arguments. */
value visum_lower_arithmetic(lowering *l, const term *of, const value *arguments);

/* 1 where `x` is not zero. */
value visum_lower_truth(builder *b, value x);

/* Real scalars and literals stay DOUBLE until arithmetic needs them, so that they compare exactly.
 */
static inline value settled(lowering *l, value x)
{
    return domain_of(&l->nodes, x) == WHOLE ? x : visum_build_real(&l->nodes, x, l->real_kind);
}

#endif
