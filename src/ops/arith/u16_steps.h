/* Finds the nodes that the CPU can compute from u16 without widening it. Each stands for the last
 * of several, such as a sum and its saturation. */
#ifndef VISUM_OPS_U16_STEPS_H
#define VISUM_OPS_U16_STEPS_H

#include "ops/arith/schedule.h"

typedef struct u16_step {
    int action; /* 0 if there is none */
    int32_t operands[2];
} u16_step;

static inline bool is_whole_constant(const node *of, int64_t whole)
{
    return of->op == OP_CONSTANT && node_within(of, whole, whole);
}

/* What visum_build_abs() makes of a difference, before it rules out what is below 0. */
static inline bool is_distance(const node *nodes, const node *of)
{
    const node *negated = &nodes[of->operands[1]];
    return of->op == OP_MAX && nodes[of->operands[0]].op == OP_SUBTRACT &&
           negated->op == OP_SUBTRACT && negated->operands[1] == of->operands[0] &&
           is_whole_constant(&nodes[negated->operands[0]], 0);
}

static inline u16_step with_operands(int action, const node *of)
{
    return (u16_step){action, {of->operands[0], of->operands[1]}};
}

/* visum_build_whole() takes it by way of SINGLE. */
static inline u16_step match_product(const node *nodes, const node *of)
{
    const node *product = &nodes[of->operands[0]], *first = &nodes[product->operands[0]],
               *second = &nodes[product->operands[1]];
    const bool is_product = of->low == 0 && of->high == UINT16_MAX && product->op == OP_MULTIPLY &&
                            first->op == OP_TO_REAL && second->op == OP_TO_REAL;
    return (u16_step){is_product ? DO_MULTIPLY_U16 : 0, {first->operands[0], second->operands[0]}};
}

/* It holds if both of its operands lie within u16. */
static inline u16_step match_u16_step(const node *nodes, const node *of)
{
    const node *first = &nodes[of->operands[0]], *second = &nodes[of->operands[1]];
    switch (of->op) {
    case OP_MIN:
        if (is_whole_constant(second, UINT16_MAX) && first->op == OP_ADD)
            return with_operands(DO_ADD_U16, first);
        if (is_whole_constant(second, UINT16_MAX) && first->op == OP_MULTIPLY)
            return with_operands(DO_MULTIPLY_U16, first);
        return with_operands(DO_MIN_U16, of);
    case OP_MAX:
        if (is_whole_constant(second, 0) && first->op == OP_SUBTRACT)
            return with_operands(DO_SUBTRACT_U16, first);
        if (is_whole_constant(second, 0) && is_distance(nodes, first))
            return with_operands(DO_DISTANCE_U16, &nodes[first->operands[0]]);
        return with_operands(DO_MAX_U16, of);
    case OP_AND:
    case OP_OR:
    case OP_XOR: return with_operands((int)of->op, of);
    case OP_TO_WHOLE: return match_product(nodes, of);
    default: return (u16_step){0};
    }
}

#endif
