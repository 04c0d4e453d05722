/* The commonest functions of functions.c on f32, as straight code: several times as fast as their
 * nodes in a chain. Each must make the same roundings as its nodes do. */
#include <math.h>

#include "ops/arith/schedule.h"
#include "ops/arith/turns.h"
#include "simd/memory.h"

VISUM_INLINE vf32 polynomial(vf32 x, const float *terms, int count)
{
    vf32 sum = vf32_splat(terms[count - 1]);
    VISUM_UNROLL
    for (int i = count - 2; i >= 0; i--)
        sum = sum * x + terms[i];
    return sum;
}

/* Rounded once, also to a subnormal. */
VISUM_INLINE vf32 times_power_of_two(vf32 x, vs32 exponent)
{
#ifdef VISUM_ISA_avx512
    return _mm512_scalef_ps(x, vf32_from_s32(exponent));
#else
    const vu32 half = (vu32)(exponent >> 1), rest = (vu32)exponent - half;
    return x * (vf32)((half + 127) << 23) * (vf32)((rest + 127) << 23);
#endif
}

VISUM_INLINE vf32 exponential(vf32 x)
{
    static const float terms[] = {1,         1,          1.0F / 2,   1.0F / 6,
                                  1.0F / 24, 1.0F / 120, 1.0F / 720, 1.0F / 5040};
    const float limit = (float)(160 * 0.69);
    const vf32 bounded =
        vf32_min(vf32_splat(limit), vf32_max(vf32_splat(-limit), x)); /* keeps a NaN */
    const vs32 doublings = vs32_round(bounded * (float)M_LOG2E);
    const vf32 count = vf32_from_s32(doublings);
    const vf32 rest = bounded - count * (float)LN2_HIGH - count * (float)LN2_LOW;
    return times_power_of_two(polynomial(rest, terms, VISUM_COUNT(terms)), doublings);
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
    static const float terms[] = {ARCTANGENT_TERMS};
    const vf32 across = vf32_abs(x), up = vf32_abs(y);
    const vf32 small = vf32_min(across, up), large = vf32_max(up, across);
    const vf32 on_diagonal = (vf32)((small != 0) & (vs32)vf32_splat(1));
    const vf32 ratio = vf32_select(small == large, on_diagonal, small / large);

    const vf32 square = ratio * ratio;
    vf32 angle = ratio - ratio * square * polynomial(square, terms, VISUM_COUNT(terms));
    angle = vf32_select(across < up, (float)M_PI_2 - angle, angle);
    angle = vf32_select((vs32)x >> 31, (float)M_PI - angle, angle);
    return (vf32)((vs32)angle ^ ((vs32)y & INT32_MIN));
}

VISUM_INLINE vf32 within_turn(vf32 angle, vf32 y, float turn)
{
    return angle + (vf32)((y < 0) & (vs32)vf32_splat(turn));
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
    switch (kind) {
    case SHORTCUT_EXP: return exponential(a);
    case SHORTCUT_LOG: return logarithm(a);
    case SHORTCUT_ATAN2: return angle_of(a, b);
    case SHORTCUT_RADIANS: return within_turn(angle_of(a, b), a, TURN_IN_RADIANS);
    case SHORTCUT_DEGREES: return within_turn(angle_of(a, b) * DEGREES_IN_RADIAN, a, 360);
    default: return length_of(a, b);
    }
}

/* Several vectors at a time, since each is one long series of dependent steps. */
VISUM_INLINE void apply_to_all(shortcut_kind kind, float *result, const float *a, const float *b,
                               int64_t count, bool streams)
{
    enum { TOGETHER = VECTOR_BYTES == 64 ? 4 : 2, STEP = TOGETHER * LANES32 };
    streams &= (uintptr_t)result % VECTOR_BYTES == 0;
    int64_t i = 0;
    for (; i + STEP <= count; i += STEP) {
        prefetch_bytes((uintptr_t)(a + i), visum_prefetch_distance, STEP * sizeof *a);
        if (kind != SHORTCUT_EXP && kind != SHORTCUT_LOG)
            prefetch_bytes((uintptr_t)(b + i), visum_prefetch_distance, STEP * sizeof *b);
        vf32 values[TOGETHER];
        VISUM_UNROLL
        for (int64_t k = 0; k < TOGETHER; k++)
            values[k] = apply(kind, vf32_load(a + i + k * LANES32), vf32_load(b + i + k * LANES32));
        VISUM_UNROLL
        for (int64_t k = 0; k < TOGETHER; k++)
            if (streams)
                vu8_stream((uint8_t *)(result + i + k * LANES32), (vu8)values[k]);
            else
                vf32_store(result + i + k * LANES32, values[k]);
    }
    for (; i < count; i += LANES32) {
        const int64_t rest = visum_min(count - i, LANES32);
        vf32_store_part(result + i,
                        apply(kind, vf32_load_part(a + i, rest), vf32_load_part(b + i, rest)),
                        rest);
    }
}

/* The rest go by way of f64. They are for one element, and the compiler vectorises their loops. */

/* Of an f32 that is not negative. */
VISUM_INLINE double wide_logarithm(double x)
{
    const uint64_t root_half = 0x3fe6a09e667f3bcd, fraction_mask = (UINT64_C(1) << 52) - 1;
    const uint64_t moved = visum_double_bits(x) - root_half + visum_double_bits(1);
    const double f = visum_double_from_bits((moved & fraction_mask) + root_half) - 1;
    const double exponent =
        visum_double_from_bits(moved >> 52 | visum_double_bits(0x1p52)) - (0x1p52 + 1023);

    const double s = f / (f + 2), square = s * s;
    double series = 1.0 / 13;
    VISUM_UNROLL
    for (int odd = 11; odd >= 3; odd -= 2)
        series = series * square + 1.0 / odd;
    const double small = exponent * LN2_LOW - s * (f - square * 2 * series);
    const double result = x < INFINITY ? exponent * LN2_HIGH + (f + small) : x;
    return x == 0 ? -INFINITY : result;
}

/* Past 200, either way, an f32 is 0 or infinite. */
VISUM_INLINE float wide_exponential(double x)
{
    static const double terms[] = {1,
                                   1,
                                   1.0 / 2,
                                   1.0 / 2 / 3,
                                   1.0 / 2 / 3 / 4,
                                   1.0 / 2 / 3 / 4 / 5,
                                   1.0 / 2 / 3 / 4 / 5 / 6,
                                   1.0 / 2 / 3 / 4 / 5 / 6 / 7,
                                   1.0 / 2 / 3 / 4 / 5 / 6 / 7 / 8,
                                   1.0 / 2 / 3 / 4 / 5 / 6 / 7 / 8 / 9};
    x = x < -200 ? -200 : x;
    x = x > 200 ? 200 : x;
    const double shifted = x * M_LOG2E + 0x1.8p52, count = shifted - 0x1.8p52;
    const double rest = x - count * LN2_HIGH - count * LN2_LOW;
    double near_one = terms[VISUM_COUNT(terms) - 1];
    VISUM_UNROLL
    for (int i = VISUM_COUNT(terms) - 2; i >= 0; i--)
        near_one = near_one * rest + terms[i];
    return (float)(near_one * visum_double_from_bits((visum_double_bits(shifted) + 1023) << 52));
}

static void powers(float *result, const float *a, const float *b, int64_t count)
{
    /* In two passes, since the processor cannot overlap the turns of so long a loop. */
    double products[TILE_BYTES / sizeof(float)];
    for (int64_t i = 0; i < count; i++)
        products[i] = b[i] * wide_logarithm(a[i]);
    for (int64_t i = 0; i < count; i++)
        result[i] = wide_exponential(products[i]);
}

static void sines(float *result, const float *a, int32_t quarter_turns, int64_t count)
{
    float angles[TILE_BYTES / sizeof(float)];
    int32_t quadrants[VISUM_COUNT(angles)];
    for (int64_t i = 0; i < count; i++) {
        const double x = a[i], turns = __builtin_rint(x * M_2_PI);
        angles[i] = (float)(x - turns * QUARTER_TURN_HIGH - turns * QUARTER_TURN_MIDDLE -
                            turns * QUARTER_TURN_LOW);
        quadrants[i] =
            (int32_t)visum_double_bits(turns - __builtin_floor(turns * 0.25) * 4 + 0x1p52);
    }
    for (int64_t i = 0; i < count; i++) {
        const float angle = __builtin_fabsf(angles[i]) > 1 ? 0 : angles[i], square = angle * angle;
        const float odd =
            ((-1.0F / 362880 * square + 1.0F / 5040) * square - 1.0F / 120) * square + 1.0F / 6;
        const float even =
            ((-1.0F / 3628800 * square + 1.0F / 40320) * square - 1.0F / 720) * square + 1.0F / 24;
        const float sine = angle - angle * square * odd,
                    cosine = (even * square - 0.5F) * square + 1;
        const int32_t quadrant = (quadrants[i] & 3) + quarter_turns;
        result[i] = (quadrant & 1 ? cosine : sine) * (quadrant & 2 ? -1.0F : 1.0F);
    }
}

void VISUM_SIMD(visum_run_shortcut)(shortcut_kind kind, float *result, const float *a,
                                    const float *b, int64_t count, bool streams)
{
    switch (kind) {
    case SHORTCUT_EXP: apply_to_all(SHORTCUT_EXP, result, a, a, count, streams); break;
    case SHORTCUT_LOG: apply_to_all(SHORTCUT_LOG, result, a, a, count, streams); break;
    case SHORTCUT_ATAN2: apply_to_all(SHORTCUT_ATAN2, result, a, b, count, streams); break;
    case SHORTCUT_RADIANS: apply_to_all(SHORTCUT_RADIANS, result, a, b, count, streams); break;
    case SHORTCUT_DEGREES: apply_to_all(SHORTCUT_DEGREES, result, a, b, count, streams); break;
    case SHORTCUT_SIN: sines(result, a, 0, count); break;
    case SHORTCUT_COS: sines(result, a, 1, count); break;
    case SHORTCUT_POW: powers(result, a, b, count); break;
    default: apply_to_all(SHORTCUT_HYPOT, result, a, b, count, streams); break;
    }
}
