/* The count, sum and sum of squares of some values, in forms that merge without overflow or
 * cancellation. All zeros is the empty set. Shared by C and CUDA. */
#ifndef VISUM_OPS_STATS_MOMENTS_H
#define VISUM_OPS_STATS_MOMENTS_H

#include "core/element.h"

typedef struct mean_and_stddev {
    double mean, stddev;
} mean_and_stddev;

/* Integers of up to 32 bits. Flipping the sign bit of signed ones makes them all unsigned. */

typedef struct exact_moments {
    visum_u128 sum, squares;
    int64_t count;
} exact_moments;

VISUM_INLINE bool sums_exactly(visum_type type)
{
    return type >= VISUM_U8 && type <= VISUM_S32;
}

VISUM_INLINE uint32_t sign_bit_of(visum_type type)
{
    return type == VISUM_S8 ? 0x80 : type == VISUM_S16 ? 0x8000 : type == VISUM_S32 ? 1U << 31 : 0;
}

/* That, in every element of a word. */
VISUM_INLINE uint32_t sign_bits_of(visum_type type)
{
    return type == VISUM_S8 ? 0x80808080 : type == VISUM_S16 ? 0x80008000 : sign_bit_of(type);
}

VISUM_INLINE void exact_add(exact_moments *to, uint32_t value)
{
    const uint64_t square = (uint64_t)value * value;
    to->sum += value;
    to->squares += square;
    to->count++;
}

VISUM_INLINE void exact_merge(exact_moments *to, exact_moments other)
{
    to->sum += other.sum;
    to->squares += other.squares;
    to->count += other.count;
}

/* By halves, because the plain conversion crashes clang 14 in a kernel. */
VISUM_INLINE double double_from_u128(visum_u128 value)
{
    return (double)(uint64_t)(value >> 64) * 0x1p64 + (double)(uint64_t)value;
}

/* The sums are moved, exactly, to the integer nearest the mean. About that, the subtraction in the
 * variance cancels one bit at most. */
VISUM_INLINE mean_and_stddev exact_finish(exact_moments of, visum_type type)
{
    mean_and_stddev result = {0, 0};
    if (!of.count)
        return result;
    const double count = (double)of.count;
    const visum_u128 bias = (visum_u128)(uint64_t)of.count * sign_bit_of(type);
    const double sum =
        of.sum < bias ? -double_from_u128(bias - of.sum) : double_from_u128(of.sum - bias);
    result.mean = sum / count;

    const uint64_t centre = (uint64_t)(visum_rint(result.mean) + sign_bit_of(type));
    const visum_u128 centred_sum = of.sum - (visum_u128)(uint64_t)of.count * centre;
    const double squares = double_from_u128(of.squares - (of.sum + centred_sum) * centre);
    const double excess = (double)(int64_t)centred_sum;
    result.stddev = visum_sqrtd(count * squares - excess * excess) / count;
    return result;
}

/* All other types, as differences from a finite pivot that lies among the values. */

/* The square of an f64 may overflow or vanish, so f64 values are scaled by a power of two that
 * suits the range of the largest so far. Other types are not scaled, and keep the range 0. */
enum { RANGE_TINY, RANGE_ORDINARY, RANGE_HUGE };

typedef struct real_moments {
    double pivot, sum, squares;
    int64_t count, range;
} real_moments;

VISUM_INLINE int64_t range_of(double value)
{
    const double magnitude = VISUM_MATH(fabs)(value);
    return magnitude > 0x1p400 ? RANGE_HUGE : magnitude > 0x1p-400 ? RANGE_ORDINARY : RANGE_TINY;
}

VISUM_INLINE double scale_of(int64_t range)
{
    return range == RANGE_ORDINARY ? 1 : range == RANGE_TINY ? 0x1p600 : 0x1p-600;
}

VISUM_INLINE void real_raise_range(real_moments *of, int64_t range)
{
    VISUM_NO_UNROLL
    for (; of->range < range; of->range++) {
        of->pivot *= 0x1p-600;
        of->sum *= 0x1p-600;
        of->squares = of->squares * 0x1p-600 * 0x1p-600;
    }
}

VISUM_INLINE double pivot_from(double value)
{
    return visum_is_finite(value) ? value : 0;
}

VISUM_INLINE void real_move_pivot(real_moments *of, double pivot)
{
    const double shift = of->pivot - pivot, sum = of->sum + (double)of->count * shift;
    of->squares += shift * (of->sum + sum);
    of->sum = sum;
    of->pivot = pivot;
}

/* Moves the pivot to the mean, so that an outlier that came first does not stay the pivot. */
VISUM_INLINE void real_centre(real_moments *of)
{
    if (of->count)
        real_move_pivot(of, pivot_from(of->pivot + of->sum / (double)of->count));
}

/* A long series needs real_centre() now and then. */
VISUM_INLINE void real_add(real_moments *to, double value, visum_type type)
{
    if (type == VISUM_F64) {
        real_raise_range(to, range_of(value));
        value *= scale_of(to->range);
    }
    if (!to->count++)
        to->pivot = pivot_from(value);
    const double difference = value - to->pivot;
    to->sum += difference;
    to->squares += difference * difference;
}

VISUM_INLINE void real_merge(real_moments *to, real_moments other)
{
    real_raise_range(to, other.range);
    real_raise_range(&other, to->range);
    if (!to->count)
        to->pivot = other.pivot;
    real_move_pivot(&other, to->pivot);
    to->sum += other.sum;
    to->squares += other.squares;
    to->count += other.count;
}

/* Rounding must not carry a result of finite values to infinity. */
VISUM_INLINE double unscale(double value, int64_t range)
{
    return visum_scale_saturating(value, scale_of(RANGE_HUGE - range));
}

VISUM_INLINE mean_and_stddev real_finish(real_moments of, visum_type type)
{
    mean_and_stddev result = {0, 0};
    if (!of.count)
        return result;
    const double offset = of.sum / (double)of.count;
    const double variance = of.squares / (double)of.count - offset * offset;
    /* The last term is 0, or a NaN that spreads. */
    result.stddev = (variance > 0 ? visum_sqrtd(variance) : 0) + (offset * 0 + 0);
    result.mean = of.pivot + offset;
    if (type == VISUM_F64) {
        result.mean = unscale(result.mean, of.range);
        result.stddev = unscale(result.stddev, of.range);
    }
    return result;
}

/* Either kind, as sums_exactly() decides. */

enum { MOMENTS_WORDS = 6 };

typedef union moments {
    uint64_t words[MOMENTS_WORDS];
    exact_moments exact;
    real_moments real;
} moments;

VISUM_INLINE void moments_merge(moments *to, const moments *other, bool exact)
{
    if (exact)
        exact_merge(&to->exact, other->exact);
    else
        real_merge(&to->real, other->real);
}

#endif
