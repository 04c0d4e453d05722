/* Non-local means: the weights, and what the kernels are given. Shared by C and CUDA.
 *
 * u8, and u16 with the L1 norm, follow OpenCV: integer distances, a table of integer weights, and
 * integer sums, whose order cannot matter. The rest is in f32, in this order: a pixel's distance
 * sums its channels, a column's sums its pixels downwards, a patch's sums its columns rightwards;
 * and candidates come in the order given at nlmeans_first_dx(). */
#ifndef VISUM_OPS_NLMEANS_H
#define VISUM_OPS_NLMEANS_H

#include "core/element.h"

enum { NLMEANS_MAX_CHANNELS = 4 };

/* One strength, over all the channels. */
typedef struct nlmeans_pass {
    visum_view src, dst;
    visum_type type;
    int32_t channels;
    uint32_t written_channels; /* a bit for each */
    int32_t patch_radius, search_radius;
    visum_border border;
    bool l1, in_floats;

    /* In integers, the weight of a distance is table[min(distance >> shift, last_index)]. */
    int32_t *table;
    int32_t shift, last_index, unit_weight;
    double mean_per_index, strength;

    /* In floats, samples are first scaled by a power of two that brings h near 1, so that squares
     * neither overflow nor vanish. */
    float prescale, exponent_scale;

    /* For a video, in integers: `src` is one of these frames, and the others hold candidates too.
     */
    visum_view frames;
    int32_t own_frame, other_frames;
} nlmeans_pass;

VISUM_INLINE int32_t nlmeans_other_frame(const nlmeans_pass *pass, int32_t index)
{
    return index + (index >= pass->own_frame);
}

/* exp(-x) for x from 0 to 700, within an ulp or two. libm's is not the same on a GPU. */
VISUM_INLINE double nlmeans_exp_negative(double x)
{
    const double ln2_high = 6.93147180369123816490e-01, ln2_low = 1.90821492927058770002e-10;
    const double halvings = visum_rint(x * 1.4426950408889634);
    const double rest = halvings * ln2_high - x + halvings * ln2_low;
    double sum = 1;
    VISUM_UNROLL
    for (int term = 14; term > 0; term--)
        sum = 1 + sum * (rest * (1.0 / term));
    for (int i = 0; i < (int)halvings; i++)
        sum *= 0.5;
    return sum;
}

VISUM_INLINE int32_t nlmeans_table_entry(const nlmeans_pass *pass, int32_t index)
{
    const double mean = index * pass->mean_per_index;
    const double exponent = index ? (pass->l1 ? mean * mean : mean) / pass->strength : 0;
    const double weight =
        exponent < 8 ? visum_rint(pass->unit_weight * nlmeans_exp_negative(exponent)) : 0;
    return weight < 0.001 * pass->unit_weight ? 0 : (int32_t)weight;
}

/* A float weight is 2^-t, or 0 from 0.001 down, as in the table. */
#define NLMEANS_LAST_EXPONENT 9.965784F
/* Adding this leaves a float's nearest integer in its low bits. */
#define NLMEANS_ROUNDER 12582912.0F
/* 2^f for f within 1/2 of 0, for a float or a vector of them. */
#define NLMEANS_EXP2(f)                                                                            \
    (1 + (f) * (0.6931472F + (f) * (0.2402265F + (f) * (0.05550411F + (f) * (0.009618129F +        \
                                                                             (f)*0.001333356F)))))

VISUM_INLINE float nlmeans_float_weight(float distance, float exponent_scale, bool l1)
{
    const float scaled = distance * exponent_scale, t = l1 ? scaled * scaled : scaled;
    const float rounded = t + NLMEANS_ROUNDER, fraction = rounded - NLMEANS_ROUNDER - t;
    const uint32_t bits =
        visum_float_bits(NLMEANS_EXP2(fraction)) - (visum_float_bits(rounded) << 23);
    return t <= NLMEANS_LAST_EXPONENT ? visum_float_from_bits(bits) : 0;
}

/* Floats average the differences from the centre, so that a constant stays what it is, and a NaN or
 * an infinity stays where it is. */
VISUM_INLINE float nlmeans_float_result(float centre, float sum, float weights, float prescale)
{
    return centre + sum / weights / prescale;
}

/* Candidates other than the centre come in mirrored pairs, which share a distance: for each dy from
 * 0 down, first those at (-dx, -dy), then those at (dx, dy), dx ascending from this value. */
VISUM_INLINE int32_t nlmeans_first_dx(int32_t search_radius, int32_t dy)
{
    return dy ? -search_radius : 1;
}

#endif
