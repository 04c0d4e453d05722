/* Making the nodes of a program. A value is a node's number. Past the limit, `is_full` is set and
 * any value may come back, so that callers need no checks. */
#ifndef VISUM_OPS_BUILDER_H
#define VISUM_OPS_BUILDER_H

#include "ops/arith/program.h"

typedef int32_t value;

typedef struct builder {
    node *nodes;
    int32_t count;
    bool is_full;
} builder;

/* builder.c */

/* Finds the range of a WHOLE, unless the node has no operands or converts; and reuses an equal
 * node. */
value visum_build(builder *b, node made);

/* Operands of two domains are taken to the wider. */
value visum_build_binary(builder *b, primitive op, value x, value y);
value visum_build_select(builder *b, value condition, value yes, value no);
value visum_build_real(builder *b, value x, domain kind);
value visum_build_abs(builder *b, value x);

/* Saturates; a real is rounded first. */
value visum_build_whole(builder *b, value x, int64_t low, int64_t high);

/* Between a number and an element as it is loaded and stored, where f16 and bf16 are u16. */
value visum_build_widening(builder *b, value element, visum_type type);
value visum_build_narrowing(builder *b, value x, visum_type type);

/* functions.c, on reals of one domain. */

value visum_build_exp(builder *b, value x);
value visum_build_log(builder *b, value x);
value visum_build_pow(builder *b, value x, value y);
value visum_build_sine(builder *b, value x, int quarter_turns);
value visum_build_atan2(builder *b, value y, value x);
value visum_build_hypot(builder *b, value x, value y);

static inline bool type_is_real(visum_type type)
{
    return type >= VISUM_F32 && type <= VISUM_BF16;
}

static inline bool type_is_signed(visum_type type)
{
    return type == VISUM_S8 || type == VISUM_S16 || type == VISUM_S32 || type == VISUM_S64;
}

/* Of an integer type other than u64. */
static inline int64_t type_high(visum_type type)
{
    return (int64_t)(UINT64_MAX >> (64 - 8 * visum_element_size(type) + type_is_signed(type)));
}

static inline int64_t type_low(visum_type type)
{
    return type_is_signed(type) ? ~type_high(type) : 0;
}

static inline domain domain_of(const builder *b, value x)
{
    return b->nodes[x].kind;
}

static inline value whole(builder *b, int64_t constant)
{
    return visum_build(
        b, (node){OP_CONSTANT, WHOLE, .value.whole = constant, .low = constant, .high = constant});
}

/* A constant in the domain of the real `like`. */
static inline value real(builder *b, value like, double constant)
{
    const domain kind = domain_of(b, like);
    return visum_build(
        b, (node){OP_CONSTANT, kind, .value.real = kind == SINGLE ? (float)constant : constant});
}

static inline value unary(builder *b, primitive op, value x)
{
    return visum_build(b, (node){op, domain_of(b, x), {x}});
}

static inline value bits_of(builder *b, value x)
{
    const int64_t high = domain_of(b, x) == SINGLE ? INT32_MAX : INT64_MAX;
    return visum_build(b, (node){OP_TO_BITS, WHOLE, {x}, .low = ~high, .high = high});
}

/* For a SINGLE, the bits must be an s32. */
static inline value from_bits(builder *b, value bits, domain kind)
{
    return visum_build(b, (node){OP_FROM_BITS, kind, {bits}});
}

#define BUILD_BINARY(name, op)                                                                     \
    static inline value name(builder *b, value x, value y)                                         \
    {                                                                                              \
        return visum_build_binary(b, op, x, y);                                                    \
    }

BUILD_BINARY(plus, OP_ADD)
BUILD_BINARY(minus, OP_SUBTRACT)
BUILD_BINARY(times, OP_MULTIPLY)
BUILD_BINARY(over, OP_DIVIDE)
BUILD_BINARY(lesser, OP_MIN)
BUILD_BINARY(greater, OP_MAX)
BUILD_BINARY(both, OP_AND)
BUILD_BINARY(either, OP_OR)
BUILD_BINARY(differing, OP_XOR)
BUILD_BINARY(shifted_right, OP_SHIFT_RIGHT)
BUILD_BINARY(is_less, OP_LESS)
BUILD_BINARY(is_at_most, OP_LESS_EQUAL)
BUILD_BINARY(is_equal, OP_EQUAL)

static inline value choose(builder *b, value condition, value yes, value no)
{
    return visum_build_select(b, condition, yes, no);
}

static inline value negated(builder *b, value x)
{
    return domain_of(b, x) == WHOLE ? minus(b, whole(b, 0), x) : times(b, x, real(b, x, -1));
}

#endif
