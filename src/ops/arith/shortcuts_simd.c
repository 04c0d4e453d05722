/* The commonest functions of functions.c on f32, as straight code: several times as fast as their
 * nodes in a chain. Each must make the same roundings as its nodes do. */
#include <math.h>

#include "ops/arith/schedule.h"
#include "simd/simd.h"

VISUM_INLINE vf32 polynomial(vf32 x, const float *terms, int count)
{
    vf32 sum = vf32_splat(terms[count - 1]);
    VISUM_UNROLL
    for (int i = count - 2; i >= 0; i--)
        sum = sum * x + terms[i];
    return sum;
}

VISUM_INLINE vf32 power_of_two(vs32 exponent)
{
    return (vf32)((exponent + 127) << 23);
}

VISUM_INLINE vf32 exponential(vf32 x)
{
    static const float terms[] = {1,         1,          1.0F / 2,   1.0F / 6,
                                  1.0F / 24, 1.0F / 120, 1.0F / 720, 1.0F / 5040};
    const float limit = (float)(160 * 0.69);
    const vf32 bounded = vf32_min(vf32_max(x, vf32_splat(-limit)), vf32_splat(limit));
    const vs32 doublings = vs32_round(bounded * (float)M_LOG2E), half = doublings >> 1;
    const vf32 count = vf32_from_s32(doublings);
    const vf32 rest = bounded - count * (float)LN2_HIGH - count * (float)LN2_LOW;
    const vf32 result = polynomial(rest, terms, VISUM_COUNT(terms)) * power_of_two(half) *
                        power_of_two(doublings - half);
    return vf32_select(x == x, result, x); /* NOLINT(misc-redundant-expression) */
}

VISUM_INLINE vf32 logarithm(vf32 x)
{
    static const float terms[] = {1.0F / 3, 1.0F / 5, 1.0F / 7, 1.0F / 9};
    const int32_t root_half = 0x3f3504f3;
    const vs32 is_tiny = x < 0x1p-100F;
    const vs32 moved = (vs32)vf32_abs(vf32_select(is_tiny, x * 0x1p64F, x)) - root_half;
    const vf32 f = (vf32)((moved & 0x7fffff) + root_half) - 1;
    const vf32 exponent = vf32_from_s32((moved >> 23) - (is_tiny & 64));

    const vf32 s = f / (f + 2), square = s * s;
    const vf32 tail = square * 2 * polynomial(square, terms, VISUM_COUNT(terms));
    const vf32 small = exponent * (float)LN2_LOW - s * (f - tail);
    const vf32 result = vf32_select(x < INFINITY, exponent * (float)LN2_HIGH + (f + small), x);
    return vf32_select(x > 0, result, vf32_select(x == 0, vf32_splat(-INFINITY), vf32_splat(NAN)));
}

VISUM_INLINE vf32 angle_of(vf32 y, vf32 x)
{
    static const float terms[] = {1.0F / 3,  -1.0F / 5,  1.0F / 7,  -1.0F / 9,
                                  1.0F / 11, -1.0F / 13, 1.0F / 15, -1.0F / 17};
    const vf32 across = vf32_abs(x), up = vf32_abs(y);
    const vf32 small = vf32_min(across, up), large = vf32_max(up, across);
    const vf32 on_diagonal = (vf32)((small != 0) & (vs32)vf32_splat(1));
    const vf32 ratio = vf32_select(small == large, on_diagonal, small / large);

    const vs32 is_past_eighth = ratio > (float)(M_SQRT2 - 1);
    const vf32 t = vf32_select(is_past_eighth, (ratio - 1) / (ratio + 1), ratio), square = t * t;
    vf32 angle = t - t * square * polynomial(square, terms, VISUM_COUNT(terms));

    angle = vf32_select(is_past_eighth, angle + (float)M_PI_4, angle);
    angle = vf32_select(across < up, (float)M_PI_2 - angle, angle);
    angle = vf32_select((vs32)x >> 31, (float)M_PI - angle, angle);
    return (vf32)((vs32)angle ^ ((vs32)y & INT32_MIN));
}

VISUM_INLINE vf32 length_of(vf32 x, vf32 y)
{
    const vf32 large = vf32_max(vf32_abs(x), vf32_abs(y));
    const vf32 scale =
        vf32_select(large > 0x1p50F, vf32_splat(0x1p-90F),
                    vf32_select(large < 0x1p-50F, vf32_splat(0x1p90F), vf32_splat(1)));
    const vf32 inverse = (vf32)((254 << 23) - (vs32)scale);
    x *= scale;
    y *= scale;
    return vf32_sqrt(x * x + y * y) * inverse;
}

VISUM_INLINE vf32 apply(shortcut_kind kind, vf32 a, vf32 b)
{
    return kind == SHORTCUT_EXP     ? exponential(a)
           : kind == SHORTCUT_LOG   ? logarithm(a)
           : kind == SHORTCUT_ATAN2 ? angle_of(a, b)
                                    : length_of(a, b);
}

VISUM_INLINE void apply_to_all(shortcut_kind kind, float *result, const float *a, const float *b,
                               int64_t count)
{
    int64_t i = 0;
    for (; i + LANES32 <= count; i += LANES32)
        vf32_store(result + i, apply(kind, vf32_load(a + i), vf32_load(b + i)));
    if (i < count)
        vf32_store_part(
            result + i,
            apply(kind, vf32_load_part(a + i, count - i), vf32_load_part(b + i, count - i)),
            count - i);
}

void VISUM_SIMD(visum_run_shortcut)(shortcut_kind kind, float *result, const float *a,
                                    const float *b, int64_t count)
{
    switch (kind) {
    case SHORTCUT_EXP: apply_to_all(SHORTCUT_EXP, result, a, a, count); break;
    case SHORTCUT_LOG: apply_to_all(SHORTCUT_LOG, result, a, a, count); break;
    case SHORTCUT_ATAN2: apply_to_all(SHORTCUT_ATAN2, result, a, b, count); break;
    default: apply_to_all(SHORTCUT_HYPOT, result, a, b, count); break;
    }
}
