/* Nodes, their ranges, and conversions. */
#include "ops/arith/builder.h"

#include <string.h>

__extension__ typedef __int128 exact;

enum { SINGLE_HOLDS = 1 << 24 };

static void set_range(node *made, exact low, exact high)
{
    made->saturates = low < INT64_MIN || high > INT64_MAX;
    made->low = low < INT64_MIN ? INT64_MIN : low > INT64_MAX ? INT64_MAX : (int64_t)low;
    made->high = high > INT64_MAX ? INT64_MAX : high < INT64_MIN ? INT64_MIN : (int64_t)high;
}

static void set_range_of_corners(node *made, const exact corners[4])
{
    exact low = corners[0], high = corners[0];
    for (int i = 1; i < 4; i++) {
        low = corners[i] < low ? corners[i] : low;
        high = corners[i] > high ? corners[i] : high;
    }
    set_range(made, low, high);
}

static void set_range_of_bits(node *made, const node *x, const node *y)
{
    if (made->op == OP_AND && (x->low >= 0 || y->low >= 0)) {
        set_range(made, 0,
                  visum_min(x->low >= 0 ? x->high : INT64_MAX, y->low >= 0 ? y->high : INT64_MAX));
        return;
    }
    const int64_t largest = visum_max(visum_max(x->high, y->high), ~visum_min(x->low, y->low));
    const int64_t ones =
        largest > 0 ? (int64_t)(UINT64_MAX >> __builtin_clzll((uint64_t)largest)) : 0;
    set_range(made, x->low < 0 || y->low < 0 ? ~ones : 0, ones);
}

static void find_range(node *made, const node *x, const node *y, const node *z)
{
    switch (made->op) {
    case OP_ADD: set_range(made, (exact)x->low + y->low, (exact)x->high + y->high); break;
    case OP_SUBTRACT: set_range(made, (exact)x->low - y->high, (exact)x->high - y->low); break;
    case OP_MULTIPLY:
        set_range_of_corners(made, (exact[]){(exact)x->low * y->low, (exact)x->low * y->high,
                                             (exact)x->high * y->low, (exact)x->high * y->high});
        break;
    case OP_SHIFT_RIGHT:
        set_range_of_corners(made, (exact[]){x->low >> (y->low & 63), x->low >> (y->high & 63),
                                             x->high >> (y->low & 63), x->high >> (y->high & 63)});
        break;
    case OP_POWER_OF_TWO:
        set_range(made, (exact)1 << (x->low & 63), (exact)1 << (x->high & 63));
        break;
    case OP_MIN: set_range(made, visum_min(x->low, y->low), visum_min(x->high, y->high)); break;
    case OP_MAX: set_range(made, visum_max(x->low, y->low), visum_max(x->high, y->high)); break;
    case OP_SELECT: set_range(made, visum_min(y->low, z->low), visum_max(y->high, z->high)); break;
    case OP_AND:
    case OP_OR:
    case OP_XOR: set_range_of_bits(made, x, y); break;
    case OP_LESS:
    case OP_LESS_EQUAL:
    case OP_EQUAL: set_range(made, 0, 1); break;
    case OP_ADD_BYTES:
    case OP_SUBTRACT_BYTES:
    case OP_MULTIPLY_BYTES:
    case OP_DISTANCE_BYTES: set_range(made, 0, 255); break;
    default: break;
    }
}

static bool same_node(const node *a, const node *b)
{
    return a->op == b->op && a->value.whole == b->value.whole && a->kind == b->kind &&
           memcmp(a->operands, b->operands, sizeof a->operands) == 0 && a->slot == b->slot &&
           a->channel == b->channel && a->low == b->low && a->high == b->high;
}

value visum_build(builder *b, node made)
{
    if (b->is_full)
        return 0;
    if (made.kind == WHOLE)
        find_range(&made, &b->nodes[made.operands[0]], &b->nodes[made.operands[1]],
                   &b->nodes[made.operands[2]]);
    made.uniform = made.op == OP_LOAD ? made.uniform : made.op != OP_X && made.op != OP_Y;
    value earliest = 0;
    for (int i = 0; i < operand_count(&made); i++) {
        made.uniform &= b->nodes[made.operands[i]].uniform;
        earliest = visum_max32(earliest, made.operands[i]);
    }
    for (value other = earliest; other < b->count; other++)
        if (same_node(&b->nodes[other], &made))
            return other;
    b->nodes[b->count] = made;
    b->is_full = b->count + 1 == PROGRAM_MAX_NODES;
    return b->count++;
}

value visum_build_real(builder *b, value x, domain kind)
{
    const node from = b->nodes[x];
    if (from.kind == kind)
        return x;
    if (from.op != OP_CONSTANT)
        return visum_build(b, (node){OP_TO_REAL, kind, {x}});
    const double wide = from.kind == WHOLE ? (double)from.value.whole : from.value.real;
    const float narrow = from.kind == WHOLE ? (float)from.value.whole : (float)from.value.real;
    return visum_build(b, (node){OP_CONSTANT, kind, .value.real = kind == SINGLE ? narrow : wide});
}

static domain unify(builder *b, value *x, value *y)
{
    const domain kind = domain_of(b, *x) > domain_of(b, *y) ? domain_of(b, *x) : domain_of(b, *y);
    if (kind != WHOLE) {
        *x = visum_build_real(b, *x, kind);
        *y = visum_build_real(b, *y, kind);
    }
    return kind;
}

static bool is_on_bytes(const builder *b, const node *of, primitive op)
{
    return of->op == op && node_within(&b->nodes[of->operands[0]], 0, 255) &&
           node_within(&b->nodes[of->operands[1]], 0, 255);
}

/* A minimum or a maximum of integers that their ranges decide, or that is a byte operation; or -1.
 */
static value simplify_extreme(builder *b, primitive op, value x, value y)
{
    const node first = b->nodes[x], second = b->nodes[y];
    if (first.high <= second.low || second.high <= first.low)
        return (first.high <= second.low) == (op == OP_MIN) ? x : y;
    if (!node_within(&second, 0, 255))
        return -1;
    const bool is_end = op == OP_MIN ? second.low == 255 : second.high == 0;
    if (op == OP_MIN && is_end && first.op == OP_MULTIPLY &&
        node_within(&b->nodes[first.operands[0]], 0, 255) && b->nodes[first.operands[1]].low >= 0) {
        const value factor = b->nodes[first.operands[1]].high <= 255
                                 ? first.operands[1]
                                 : visum_build(b, (node){OP_MIN, WHOLE, {first.operands[1], y}});
        return visum_build(b, (node){OP_MULTIPLY_BYTES, WHOLE, {first.operands[0], factor}});
    }
    if (!is_on_bytes(b, &first, op == OP_MIN ? OP_ADD : OP_SUBTRACT))
        return -1;
    /* What the saturation cuts off would have lost against any byte. */
    const value saturated = visum_build(b, (node){op == OP_MIN ? OP_ADD_BYTES : OP_SUBTRACT_BYTES,
                                                  WHOLE,
                                                  {first.operands[0], first.operands[1]}});
    return is_end ? saturated : visum_build(b, (node){op, WHOLE, {saturated, y}});
}

value visum_build_binary(builder *b, primitive op, value x, value y)
{
    const domain kind = unify(b, &x, &y);
    const value simpler =
        kind == WHOLE && (op == OP_MIN || op == OP_MAX) ? simplify_extreme(b, op, x, y) : -1;
    const bool compares = op == OP_LESS || op == OP_LESS_EQUAL || op == OP_EQUAL;
    return simpler >= 0 ? simpler : visum_build(b, (node){op, compares ? WHOLE : kind, {x, y}});
}

value visum_build_select(builder *b, value condition, value yes, value no)
{
    const domain kind = unify(b, &yes, &no);
    return visum_build(b, (node){OP_SELECT, kind, {condition, yes, no}});
}

value visum_build_abs(builder *b, value x)
{
    const node of = b->nodes[x];
    if (of.kind != WHOLE)
        return unary(b, OP_ABS, x);
    if (is_on_bytes(b, &of, OP_SUBTRACT))
        return visum_build(b, (node){OP_DISTANCE_BYTES, WHOLE, {of.operands[0], of.operands[1]}});
    return of.low >= 0 ? x : greater(b, greater(b, x, negated(b, x)), whole(b, 0));
}

static bool fits_s32(const builder *b, value x)
{
    return node_within(&b->nodes[x], INT32_MIN, INT32_MAX);
}

/* For a product that saturates at `limit` or less, either way: a shift need go no further. */
static value limited_factor(builder *b, value factor, int64_t limit)
{
    const node of = b->nodes[factor];
    if (of.op != OP_POWER_OF_TWO)
        return factor;
    const int bits = 64 - __builtin_clzll((uint64_t)limit - 1);
    return unary(b, OP_POWER_OF_TWO, lesser(b, of.operands[0], whole(b, bits)));
}

/* What saturates at `limit` as `x` does, in narrower lanes than s64 if it can. A SINGLE holds each
 * product that is kept, and rounds the others to no less than the limit. */
static value narrower_product(builder *b, value x, int64_t limit)
{
    const node of = b->nodes[x];
    if (of.kind != WHOLE || of.op != OP_MULTIPLY || fits_s32(b, x))
        return x;
    const value first = limited_factor(b, of.operands[0], limit),
                second = limited_factor(b, of.operands[1], limit),
                product = times(b, first, second);
    if (fits_s32(b, product) || !fits_s32(b, first) || !fits_s32(b, second))
        return product;
    return times(b, visum_build_real(b, first, SINGLE), second);
}

value visum_build_whole(builder *b, value x, int64_t low, int64_t high)
{
    if (low >= -SINGLE_HOLDS && high <= SINGLE_HOLDS)
        x = narrower_product(b, x, visum_max(visum_max(-low, high), 2));
    if (domain_of(b, x) == WHOLE)
        return lesser(b, greater(b, x, whole(b, low)), whole(b, high));
    /* So that the bounds are numbers of the operand's own domain. */
    if (low < -SINGLE_HOLDS || high > SINGLE_HOLDS)
        x = visum_build_real(b, x, DOUBLE);
    return visum_build(b, (node){OP_TO_WHOLE, WHOLE, {x}, .low = low, .high = high});
}

/* Flips the sign of a SINGLE if bit 15 of `half` is set. */
static value with_sign_of_half(builder *b, value magnitude_bits, value half)
{
    const value sign = times(b, shifted_right(b, half, whole(b, 15)), whole(b, INT32_MIN));
    return from_bits(b, either(b, magnitude_bits, sign), SINGLE);
}

value visum_build_widening(builder *b, value element, visum_type type)
{
    if (type != VISUM_F16 && type != VISUM_BF16)
        return element;
    const value magnitude = both(b, element, whole(b, 0x7fff));
    if (type == VISUM_BF16)
        return with_sign_of_half(b, times(b, magnitude, whole(b, 1 << 16)), element);
    /* Scaling by 2^112 rebases the exponent, and normalises subnormals. */
    const value moved = times(b, magnitude, whole(b, 1 << 13)), small = from_bits(b, moved, SINGLE);
    const value finite = bits_of(b, times(b, small, real(b, small, 0x1p112)));
    const value is_finite = is_less(b, magnitude, whole(b, 0x7c00));
    return with_sign_of_half(
        b, choose(b, is_finite, finite, either(b, moved, whole(b, 0x7f800000))), element);
}

/* The bits of a magnitude as a SINGLE, rounded to odd, which a second rounding cannot get wrong. */
static value magnitude_rounded_to_odd(builder *b, value x)
{
    const value magnitude = unary(b, OP_ABS, x), nearest = visum_build_real(b, magnitude, SINGLE);
    const value bits = both(b, bits_of(b, nearest), whole(b, INT32_MAX));
    if (domain_of(b, x) == SINGLE)
        return bits;
    const value below = greater(b, minus(b, bits, is_less(b, magnitude, nearest)), whole(b, 0));
    return choose(b, is_equal(b, magnitude, nearest), bits, either(b, below, whole(b, 1)));
}

/* Drops the low `count` bits, rounding to nearest, ties to even. */
static value round_off_bits(builder *b, value bits, int count)
{
    const value is_odd = both(b, shifted_right(b, bits, whole(b, count)), whole(b, 1));
    return shifted_right(b, plus(b, plus(b, bits, whole(b, (1 << (count - 1)) - 1)), is_odd),
                         whole(b, count));
}

static value narrow_to_half(builder *b, value x, visum_type type)
{
    if (domain_of(b, x) == WHOLE)
        x = visum_build_real(
            b, x, node_within(&b->nodes[x], -SINGLE_HOLDS, SINGLE_HOLDS) ? SINGLE : DOUBLE);
    const value bits = lesser(b, magnitude_rounded_to_odd(b, x),
                              whole(b, type == VISUM_F16 ? 0x47800000 : 0x7f800000));
    value half = round_off_bits(b, bits, 16);
    if (type == VISUM_F16) {
        const value single = from_bits(b, bits, SINGLE);
        const value subnormal =
            visum_build_whole(b, times(b, single, real(b, single, 0x1p24)), 0, 1024);
        const value normal = round_off_bits(b, minus(b, bits, whole(b, 112 << 23)), 13);
        half = choose(b, is_less(b, bits, whole(b, 113 << 23)), subnormal, normal);
    }
    const value sign = times(b, is_less(b, bits_of(b, x), whole(b, 0)), whole(b, 0x8000));
    return choose(b, is_equal(b, x, x), either(b, both(b, half, whole(b, 0x7fff)), sign),
                  whole(b, 0x7fff));
}

value visum_build_narrowing(builder *b, value x, visum_type type)
{
    if (type == VISUM_F32 || type == VISUM_F64)
        return visum_build_real(b, x, type == VISUM_F32 ? SINGLE : DOUBLE);
    if (type_is_real(type))
        return narrow_to_half(b, x, type);
    return visum_build_whole(b, x, type_low(type), type_high(type));
}
