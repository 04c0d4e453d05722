/* exp, log and their kin as primitive nodes, since no two libraries of them agree to the bit. Each
 * reduces its argument to a short interval and sums a series there. */
#include <math.h>

#include "ops/arith/builder.h"

enum { MAX_TERMS = 24 };

static bool is_single(const builder *b, value x)
{
    return domain_of(b, x) == SINGLE;
}

static value scaled(builder *b, value x, double factor)
{
    return times(b, x, real(b, x, factor));
}

static value is_below(builder *b, value x, double limit)
{
    return is_less(b, x, real(b, x, limit));
}

static value is_above(builder *b, value x, double limit)
{
    return is_less(b, real(b, x, limit), x);
}

static value is_exactly(builder *b, value x, double constant)
{
    return is_equal(b, x, real(b, x, constant));
}

static value polynomial(builder *b, value x, const double *terms, int count)
{
    value sum = real(b, x, terms[count - 1]);
    for (int i = count - 2; i >= 0; i--)
        sum = plus(b, times(b, sum, x), real(b, x, terms[i]));
    return sum;
}

/* The sum of (sign * x)^i / (first + step * i)!, over `count` terms. */
static value factorial_series(builder *b, value x, int sign, int first, int step, int count)
{
    double terms[MAX_TERMS], next = 1;
    for (int i = 0, reached = 1; i < count; i++, next *= sign) {
        while (reached < first + step * i)
            next /= ++reached;
        terms[i] = next;
    }
    return polynomial(b, x, terms, count);
}

/* The sum of (sign * x)^i / (3 + 2 i). */
static value odd_series(builder *b, value x, int sign, int count)
{
    double terms[MAX_TERMS];
    for (int i = 0; i < count; i++)
        terms[i] = (i % 2 ? sign : 1) / (3.0 + 2 * i);
    return polynomial(b, x, terms, count);
}

/* For an exponent in the normal range. */
static value power_of_two(builder *b, value exponent, domain kind)
{
    const value biased = plus(b, exponent, whole(b, kind == SINGLE ? 127 : 1023));
    return from_bits(b, times(b, biased, whole(b, (int64_t)1 << (kind == SINGLE ? 23 : 52))), kind);
}

/* shortcuts_simd.c repeats the arithmetic of the functions that are marked so. */
static value with_shortcut(builder *b, value result, shortcut_kind kind, value first, value second)
{
    node *last = &b->nodes[result];
    if (!b->is_full && last->kind == SINGLE) {
        last->shortcut = kind;
        last->arguments[0] = first;
        last->arguments[1] = second;
    }
    return result;
}

/* `brief` is for a result that is to be a SINGLE. */
static value exponential(builder *b, value x, bool brief)
{
    const int limit = is_single(b, x) ? 160 : 1100;
    const value bounded =
        lesser(b, greater(b, x, real(b, x, -limit * 0.69)), real(b, x, limit * 0.69));
    const value doublings = visum_build_whole(b, scaled(b, bounded, M_LOG2E), -limit, limit);
    const value count = visum_build_real(b, doublings, domain_of(b, x));
    const value rest =
        minus(b, minus(b, bounded, scaled(b, count, LN2_HIGH)), scaled(b, count, LN2_LOW));
    const value near_one = factorial_series(b, rest, 1, 0, 1,
                                            is_single(b, x) ? 8
                                            : brief         ? 10
                                                            : 14);
    /* In two steps, so that the result may be subnormal or infinite. */
    const value half = shifted_right(b, doublings, whole(b, 1));
    const value other = visum_build_whole(b, minus(b, doublings, half), -limit / 2, limit / 2);
    const value result = times(b, times(b, near_one, power_of_two(b, half, domain_of(b, x))),
                               power_of_two(b, other, domain_of(b, x)));
    return choose(b, is_equal(b, x, x), result, x);
}

value visum_build_exp(builder *b, value x)
{
    return with_shortcut(b, exponential(b, x, false), SHORTCUT_EXP, x, x);
}

static value logarithm(builder *b, value x, bool brief)
{
    const domain kind = domain_of(b, x);
    const int fraction_bits = kind == SINGLE ? 23 : 52;
    const int64_t root_half = kind == SINGLE ? 0x3f3504f3 : 0x3fe6a09e667f3bcd;
    const value is_tiny = is_below(b, x, 0x1p-100);
    const value bits = both(b, bits_of(b, choose(b, is_tiny, scaled(b, x, 0x1p64), x)),
                            whole(b, kind == SINGLE ? INT32_MAX : INT64_MAX));

    /* x is 2^exponent * (1 + f), with 1 + f between the roots of 1/2 and of 2. */
    const value moved = minus(b, bits, whole(b, root_half));
    const value fraction = both(b, moved, whole(b, ((int64_t)1 << fraction_bits) - 1));
    const value f =
        minus(b, from_bits(b, plus(b, fraction, whole(b, root_half)), kind), real(b, x, 1));
    const value exponent = visum_build_real(
        b,
        minus(b, shifted_right(b, moved, whole(b, fraction_bits)), times(b, is_tiny, whole(b, 64))),
        kind);

    /* log(1 + f) is 2 atanh(s), arranged so that f itself carries no rounding. */
    const value s = over(b, f, plus(b, f, real(b, x, 2))), square = times(b, s, s);
    const value tail = times(b, scaled(b, square, 2),
                             odd_series(b, square, 1,
                                        kind == SINGLE ? 4
                                        : brief        ? 6
                                                       : 10));
    const value small = minus(b, scaled(b, exponent, LN2_LOW), times(b, s, minus(b, f, tail)));
    const value result = plus(b, scaled(b, exponent, LN2_HIGH), plus(b, f, small));

    const value special = choose(b, is_exactly(b, x, 0), real(b, x, -INFINITY),
                                 choose(b, is_below(b, x, 0), real(b, x, NAN), x));
    return choose(b, both(b, is_above(b, x, 0), is_below(b, x, INFINITY)), result, special);
}

value visum_build_log(builder *b, value x)
{
    return with_shortcut(b, logarithm(b, x, false), SHORTCUT_LOG, x, x);
}

value visum_build_pow(builder *b, value x, value y)
{
    /* The logarithm's error grows with the exponent, so a SINGLE goes by way of DOUBLE. */
    const bool brief = is_single(b, x);
    const value size = unary(b, OP_ABS, x), one = real(b, x, 1);
    const value product = times(b, y, logarithm(b, visum_build_real(b, size, DOUBLE), brief));
    const value general = visum_build_real(b, exponential(b, product, brief), domain_of(b, x));
    with_shortcut(b, general, SHORTCUT_POW, size, y);
    const value magnitude = choose(b, is_exactly(b, y, 2), times(b, x, x),
                                   choose(b, is_exactly(b, y, 1), size, general));

    const value half = scaled(b, y, 0.5);
    const value sign =
        choose(b, is_equal(b, half, unary(b, OP_FLOOR, half)), one,
               choose(b, is_equal(b, y, unary(b, OP_FLOOR, y)), real(b, x, -1), real(b, x, NAN)));
    const value result = choose(b, is_below(b, x, 0), times(b, magnitude, sign), magnitude);
    return choose(b, either(b, is_exactly(b, y, 0), is_exactly(b, x, 1)), one, result);
}

value visum_build_sine(builder *b, value x, int quarter_turns)
{
    static const double parts[] = {QUARTER_TURN_HIGH, QUARTER_TURN_MIDDLE, QUARTER_TURN_LOW};
    value rest = visum_build_real(b, x, DOUBLE);
    const value turns = unary(b, OP_ROUND, scaled(b, rest, M_2_PI));
    for (int i = 0; i < VISUM_COUNT(parts); i++)
        rest = minus(b, rest, scaled(b, turns, parts[i]));
    const value within_circle =
        minus(b, turns, scaled(b, unary(b, OP_FLOOR, scaled(b, turns, 0.25)), 4));
    const value quadrant =
        plus(b, visum_build_whole(b, within_circle, 0, 3), whole(b, quarter_turns));

    /* An absurd angle leaves a large rest; its sine is then at least between -1 and 1. */
    rest = visum_build_real(b, rest, domain_of(b, x));
    const value angle = choose(b, is_above(b, unary(b, OP_ABS, rest), 1), real(b, x, 0), rest);
    const value square = times(b, angle, angle);
    const int count = is_single(b, x) ? 4 : 8;
    const value sine = minus(
        b, angle, times(b, times(b, angle, square), factorial_series(b, square, -1, 3, 2, count)));
    const value cosine = factorial_series(b, square, -1, 0, 2, count + 2);
    const value result = choose(b, both(b, quadrant, whole(b, 1)), cosine, sine);
    const value signed_result = choose(b, is_equal(b, both(b, quadrant, whole(b, 2)), whole(b, 0)),
                                       result, negated(b, result));
    return with_shortcut(b, signed_result, quarter_turns ? SHORTCUT_COS : SHORTCUT_SIN, x, x);
}

static value has_sign_bit(builder *b, value x)
{
    return is_less(b, bits_of(b, x), whole(b, 0));
}

/* From 0 to 1. A DOUBLE would need too many terms for all of that. */
static value arctangent(builder *b, value ratio)
{
    static const double terms[] = {ARCTANGENT_TERMS};
    if (is_single(b, ratio)) {
        const value square = times(b, ratio, ratio);
        return minus(
            b, ratio,
            times(b, times(b, ratio, square), polynomial(b, square, terms, VISUM_COUNT(terms))));
    }
    const value is_past_eighth = is_above(b, ratio, M_SQRT2 - 1), one = real(b, ratio, 1);
    const value t =
        choose(b, is_past_eighth, over(b, minus(b, ratio, one), plus(b, ratio, one)), ratio);
    const value square = times(b, t, t);
    const value angle = minus(b, t, times(b, times(b, t, square), odd_series(b, square, -1, 20)));
    return choose(b, is_past_eighth, plus(b, angle, real(b, t, M_PI_4)), angle);
}

value visum_build_atan2(builder *b, value y, value x)
{
    const value across = unary(b, OP_ABS, x), up = unary(b, OP_ABS, y), one = real(b, x, 1);
    const value is_steep = is_less(b, across, up);
    const value small = choose(b, is_steep, across, up), large = choose(b, is_steep, up, across);
    const value on_diagonal = choose(b, is_exactly(b, small, 0), small, one);
    const value ratio = choose(b, is_equal(b, small, large), on_diagonal, over(b, small, large));

    value angle = arctangent(b, ratio);
    angle = choose(b, is_steep, minus(b, real(b, x, M_PI_2), angle), angle);
    angle = choose(b, has_sign_bit(b, x), minus(b, real(b, x, M_PI), angle), angle);
    angle = choose(b, has_sign_bit(b, y), negated(b, angle), angle);
    return with_shortcut(b, angle, SHORTCUT_ATAN2, y, x);
}

value visum_build_hypot(builder *b, value x, value y)
{
    /* Scaling by a power of two keeps the squares in range, and changes no other result. */
    const double far = is_single(b, x) ? 0x1p50 : 0x1p500,
                 step = is_single(b, x) ? 0x1p90 : 0x1p700;
    const value large = greater(b, unary(b, OP_ABS, x), unary(b, OP_ABS, y));
    const value is_huge = is_above(b, large, far), is_tiny = is_below(b, large, 1 / far);
    const value up = real(b, x, step), down = real(b, x, 1 / step), one = real(b, x, 1);
    const value scale = choose(b, is_huge, down, choose(b, is_tiny, up, one));
    const value u = times(b, x, scale), v = times(b, y, scale);
    const value root = unary(b, OP_SQRT, plus(b, times(b, u, u), times(b, v, v)));
    const value length = times(b, root, choose(b, is_huge, up, choose(b, is_tiny, down, one)));
    return with_shortcut(b, length, SHORTCUT_HYPOT, x, y);
}
