/* The primitives that C has no operator for, for the reference and the CPU's steps. */
#ifndef VISUM_OPS_ARITH_PRIMITIVES_H
#define VISUM_OPS_ARITH_PRIMITIVES_H

#include "core/portable.h"

VISUM_INLINE int64_t add_saturating(int64_t a, int64_t b)
{
    int64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? a < 0 ? INT64_MIN : INT64_MAX : sum;
}

VISUM_INLINE int64_t subtract_saturating(int64_t a, int64_t b)
{
    int64_t difference;
    return __builtin_sub_overflow(a, b, &difference) ? a < 0 ? INT64_MIN : INT64_MAX : difference;
}

VISUM_INLINE int64_t multiply_saturating(int64_t a, int64_t b)
{
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? (a < 0) != (b < 0) ? INT64_MIN : INT64_MAX
                                                  : product;
}

VISUM_INLINE int64_t round_saturating(double x, int64_t low, int64_t high)
{
    return x != x ? 0 : x >= (double)high ? high : x <= (double)low ? low : (int64_t)visum_rint(x);
}

#endif
