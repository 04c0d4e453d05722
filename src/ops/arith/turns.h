/* Finds the angles that are brought within a whole turn, as polar.c does it. With one shortcut for
 * both, the CPU writes results while it reads arguments; with two steps it does each in turn. */
#ifndef VISUM_OPS_TURNS_H
#define VISUM_OPS_TURNS_H

#include <math.h>

#include "ops/arith/program.h"

#define TURN_IN_RADIANS (2 * (float)M_PI)
#define DEGREES_IN_RADIAN (180 / (float)M_PI)

static inline float plain_constant(const node *of)
{
    return of->op != OP_CONSTANT ? NAN
           : of->kind == WHOLE   ? (float)of->value.whole
                                 : (float)of->value.real;
}

/* Of a constant, or of the product or the quotient of two in f32; otherwise NaN. */
static inline float constant_at(const node *nodes, int32_t index)
{
    const node *of = &nodes[index];
    const float a = plain_constant(&nodes[of->operands[0]]),
                b = plain_constant(&nodes[of->operands[1]]);
    return of->kind == SINGLE && of->op == OP_MULTIPLY ? a * b
           : of->kind == SINGLE && of->op == OP_DIVIDE ? a / b
                                                       : plain_constant(of);
}

/* select(y < 0, turn, 0) */
static inline bool is_turn_if_negative(const node *nodes, const node *of, int32_t y, float turn)
{
    of = of->op == OP_TO_REAL ? &nodes[of->operands[0]] : of;
    const node *condition = &nodes[of->operands[0]];
    const float otherwise = constant_at(nodes, of->operands[2]);
    return of->op == OP_SELECT && condition->op == OP_LESS && condition->operands[0] == y &&
           constant_at(nodes, condition->operands[1]) == 0 &&
           constant_at(nodes, of->operands[1]) == turn && otherwise == 0 && !signbit(otherwise);
}

static inline void mark_whole_turn(const node *nodes, node *sum)
{
    if (sum->op != OP_ADD)
        return;
    const node *first = &nodes[sum->operands[0]];
    const bool in_degrees =
        first->op == OP_MULTIPLY && constant_at(nodes, first->operands[1]) == DEGREES_IN_RADIAN;
    const node *angle = in_degrees ? &nodes[first->operands[0]] : first;
    if (angle->shortcut != SHORTCUT_ATAN2 ||
        !is_turn_if_negative(nodes, &nodes[sum->operands[1]], angle->arguments[0],
                             in_degrees ? 360 : TURN_IN_RADIANS))
        return;
    sum->shortcut = in_degrees ? SHORTCUT_DEGREES : SHORTCUT_RADIANS;
    sum->arguments[0] = angle->arguments[0];
    sum->arguments[1] = angle->arguments[1];
}

#endif
