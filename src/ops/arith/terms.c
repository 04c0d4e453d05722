#include "ops/arith/terms.h"

enum { SINGLE_HOLDS = 1 << 24, LARGEST_PLAIN_POWER = 16 };

static value as_real(lowering *l, value x)
{
    return visum_build_real(&l->nodes, x, l->real_kind);
}

static value logical_not(builder *b, value truth)
{
    return differing(b, truth, whole(b, 1));
}

value visum_lower_truth(builder *b, value x)
{
    return node_within(&b->nodes[x], 0, 1) ? x : logical_not(b, is_equal(b, x, whole(b, 0)));
}

/* In a domain that holds both sides. A scalar beside floats is first rounded as they were. */
static value compare(lowering *l, primitive op, value x, value y)
{
    builder *b = &l->nodes;
    if (domain_of(b, x) != WHOLE && domain_of(b, y) != WHOLE)
        return visum_build_binary(b, op, settled(l, x), settled(l, y));
    const value integer = domain_of(b, x) == WHOLE ? x : y;
    if (domain_of(b, x) == domain_of(b, y) ||
        node_within(&b->nodes[integer], -SINGLE_HOLDS, SINGLE_HOLDS))
        return visum_build_binary(b, op, x, y);
    return visum_build_binary(b, op, visum_build_real(b, x, DOUBLE),
                              visum_build_real(b, y, DOUBLE));
}

static value floor_divide(lowering *l, value x, value y)
{
    builder *b = &l->nodes;
    if (domain_of(b, x) != WHOLE || domain_of(b, y) != WHOLE)
        return unary(b, OP_FLOOR, over(b, as_real(l, x), as_real(l, y)));
    /* The quotient of integers is never so near the next one that rounding reaches it. */
    const bool is_small = node_within(&b->nodes[x], -SINGLE_HOLDS / 2, SINGLE_HOLDS / 2);
    const domain kind = is_small ? SINGLE : DOUBLE;
    const value quotient =
        unary(b, OP_FLOOR, over(b, visum_build_real(b, x, kind), visum_build_real(b, y, kind)));
    const value exact = is_small
                            ? visum_build_whole(b, quotient, -SINGLE_HOLDS / 2, SINGLE_HOLDS / 2)
                            : visum_build_whole(b, quotient, INT64_MIN, INT64_MAX);
    return choose(b, is_equal(b, y, whole(b, 0)), whole(b, 0), exact);
}

static value power(lowering *l, value x, value y)
{
    builder *b = &l->nodes;
    const node exponent = b->nodes[y];
    if (exponent.op == OP_CONSTANT && exponent.kind != WHOLE && exponent.value.real == 0.5)
        return unary(b, OP_SQRT, as_real(l, x));
    if (exponent.op != OP_CONSTANT || !node_within(&exponent, 1, LARGEST_PLAIN_POWER))
        return visum_build_pow(b, as_real(l, x), as_real(l, y));
    value product = x;
    for (int bit = 62 - __builtin_clzll((uint64_t)exponent.low); bit >= 0; bit--) {
        product = times(b, product, product);
        product = exponent.low >> bit & 1 ? times(b, product, x) : product;
    }
    return product;
}

/* sqrt(1 - x^2), with no cancellation near 1. */
static value other_leg(builder *b, value x)
{
    return unary(b, OP_SQRT, times(b, minus(b, real(b, x, 1), x), plus(b, real(b, x, 1), x)));
}

static value lower_function(builder *b, term_kind kind, value x, value y)
{
    switch (kind) {
    case TERM_SQRT: return unary(b, OP_SQRT, x);
    case TERM_EXP: return visum_build_exp(b, x);
    case TERM_LOG: return visum_build_log(b, x);
    case TERM_SIN: return visum_build_sine(b, x, 0);
    case TERM_COS: return visum_build_sine(b, x, 1);
    case TERM_TAN: return over(b, visum_build_sine(b, x, 0), visum_build_sine(b, x, 1));
    case TERM_ASIN: return visum_build_atan2(b, x, other_leg(b, x));
    case TERM_ACOS: return visum_build_atan2(b, other_leg(b, x), x);
    case TERM_ATAN: return visum_build_atan2(b, x, real(b, x, 1));
    case TERM_ATAN2: return visum_build_atan2(b, x, y);
    case TERM_HYPOT: return visum_build_hypot(b, x, y);
    default: return over(b, x, y);
    }
}

static value lower_bits(lowering *l, const term *of, value x, value y)
{
    builder *b = &l->nodes;
    if (domain_of(b, x) != WHOLE || domain_of(b, y) != WHOLE) {
        if (l->status >= 0 && !b->is_full)
            l->status = visum_fail_at(VISUM_ERROR_TYPE, l->made->text, of->position,
                                      "a bit operation needs integers, and has a float");
        return x;
    }
    const visum_type type = l->facts[of->arguments[0]].type;
    switch (of->kind) {
    case TERM_AND: return both(b, x, y);
    case TERM_OR: return either(b, x, y);
    case TERM_XOR: return differing(b, x, y);
    case TERM_SHIFT_RIGHT: return shifted_right(b, x, visum_build_whole(b, y, 0, 63));
    case TERM_SHIFT_LEFT:
        return times(b, x, unary(b, OP_POWER_OF_TWO, visum_build_whole(b, y, 0, 62)));
    default:
        return differing(b, x,
                         whole(b, type == TYPE_TRUTH                          ? 1
                                  : type == TYPE_NONE || type_is_signed(type) ? -1
                                                                              : type_high(type)));
    }
}

static value lower_rounding(builder *b, term_kind kind, value x)
{
    if (domain_of(b, x) == WHOLE)
        return x;
    if (kind == TERM_CEIL)
        return negated(b, unary(b, OP_FLOOR, negated(b, x)));
    return unary(b, kind == TERM_FLOOR ? OP_FLOOR : OP_ROUND, x);
}

/* A negative literal or scalar stays as exact as a positive one. */
static value lower_negation(lowering *l, value x)
{
    builder *b = &l->nodes;
    const node of = b->nodes[x];
    if (of.op != OP_CONSTANT)
        return negated(b, x);
    return of.kind == WHOLE ? whole(b, of.low == INT64_MIN ? INT64_MAX : -of.low)
                            : real(b, x, -of.value.real);
}

static value lower_exactly(lowering *l, const term *of, value x, value y)
{
    builder *b = &l->nodes;
    switch (of->kind) {
    case TERM_LESS: return compare(l, OP_LESS, x, y);
    case TERM_LESS_EQUAL: return compare(l, OP_LESS_EQUAL, x, y);
    case TERM_GREATER: return compare(l, OP_LESS, y, x);
    case TERM_GREATER_EQUAL: return compare(l, OP_LESS_EQUAL, y, x);
    case TERM_EQUAL: return compare(l, OP_EQUAL, x, y);
    case TERM_UNEQUAL: return logical_not(b, compare(l, OP_EQUAL, x, y));
    case TERM_BOTH: return both(b, visum_lower_truth(b, x), visum_lower_truth(b, y));
    case TERM_EITHER: return either(b, visum_lower_truth(b, x), visum_lower_truth(b, y));
    case TERM_NOT: return logical_not(b, visum_lower_truth(b, x));
    case TERM_NEGATE: return lower_negation(l, x);
    case TERM_CAST:
        return visum_build_widening(b, visum_build_narrowing(b, x, (visum_type)of->whole),
                                    (visum_type)of->whole);
    default: return -1;
    }
}

value visum_lower_arithmetic(lowering *l, const term *of, const value *arguments)
{
    builder *b = &l->nodes;
    const value exactly = lower_exactly(l, of, arguments[0], arguments[of->count - 1]);
    if (exactly >= 0)
        return exactly;
    const value x = settled(l, arguments[0]), y = settled(l, arguments[of->count - 1]);
    switch (of->kind) {
    case TERM_ADD: return plus(b, x, y);
    case TERM_SUBTRACT: return minus(b, x, y);
    case TERM_MULTIPLY: return times(b, x, y);
    case TERM_FLOOR_DIVIDE: return floor_divide(l, x, y);
    case TERM_MODULO: return minus(b, x, times(b, floor_divide(l, x, y), y));
    case TERM_POW: return power(l, x, y);
    case TERM_MIN: return lesser(b, x, y);
    case TERM_MAX: return greater(b, x, y);
    case TERM_CLAMP: return lesser(b, greater(b, x, settled(l, arguments[1])), y);
    case TERM_SELECT: return choose(b, visum_lower_truth(b, x), settled(l, arguments[1]), y);
    case TERM_ABS: return visum_build_abs(b, x);
    case TERM_FLOOR:
    case TERM_CEIL:
    case TERM_ROUND: return lower_rounding(b, of->kind, x);
    case TERM_INVERT:
    case TERM_AND:
    case TERM_OR:
    case TERM_XOR:
    case TERM_SHIFT_LEFT:
    case TERM_SHIFT_RIGHT: return lower_bits(l, of, x, y);
    default: return lower_function(b, of->kind, as_real(l, x), as_real(l, y));
    }
}
