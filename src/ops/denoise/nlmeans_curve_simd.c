/* The search for a formula that gives a table of weights exactly. Single precision rounds a weight
 * the wrong way about once in some thousands, so near misses are tried in turn. */
#include <math.h>

#include "ops/denoise/nlmeans_weights.h"

/* 2^-f for f within 1/2 of 0, to 2 parts in 10^9. */
static const double halving_terms[NLMEANS_CURVE_TERMS] = {1,
                                                          -0.69314720558,
                                                          0.24022648462,
                                                          -0.055503290352,
                                                          0.0096183732514,
                                                          -0.0013399848291,
                                                          0.00015370704817};

enum { NUDGES = 5, NUDGED_VALUES = 4, ATTEMPTS = NUDGES * NUDGES * NUDGES * NUDGES };

static bool gives_table(const nlmeans_curve *curve, const nlmeans_pass *pass)
{
    vs32 index;
    for (int lane = 0; lane < LANES32; lane++)
        index[lane] = lane;
    for (; index[0] < curve->first_zero; index += (int32_t)LANES32) {
        vs32 weights = index;
        curve_weights(curve, &weights, 1);
        const int32_t count = visum_min32(curve->first_zero - index[0], LANES32);
        if (memcmp(&weights, pass->table + index[0], (size_t)count * sizeof(int32_t)) != 0)
            return false;
    }
    return true;
}

/* Each digit of `attempt` moves one value by up to two units in its last place. */
static void nudge(nlmeans_curve *curve, int attempt)
{
    static const int32_t steps[NUDGES] = {0, 1, -1, 2, -2};
    float *const values[NUDGED_VALUES] = {&curve->terms[2], &curve->terms[1], &curve->terms[0],
                                          &curve->halvings_per_index};
    for (int i = 0; i < NUDGED_VALUES; i++, attempt /= NUDGES)
        *values[i] =
            visum_float_from_bits(visum_float_bits(*values[i]) + (uint32_t)steps[attempt % NUDGES]);
}

void VISUM_SIMD(visum_nlmeans_fit_curve)(nlmeans_curve *curve, const nlmeans_pass *pass)
{
    curve->fits = false;
    if (!VECTOR_HAS_FMA || pass->type != VISUM_U8 || pass->l1)
        return;
    nlmeans_curve ideal = {.fits = true,
                           .first_zero = pass->last_index + (pass->table[pass->last_index] != 0),
                           .halvings_per_index =
                               (float)fmin(pass->mean_per_index / pass->strength * M_LOG2E, 100)};
    for (int i = 0; i < NLMEANS_CURVE_TERMS; i++)
        ideal.terms[i] = (float)(halving_terms[i] * pass->unit_weight);
    for (int attempt = 0; attempt < ATTEMPTS && !curve->fits; attempt++) {
        *curve = ideal;
        nudge(curve, attempt);
        curve->fits = gives_table(curve, pass);
    }
}
