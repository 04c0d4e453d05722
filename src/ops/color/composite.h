/* Alpha compositing. Shared by C and CUDA. */
#ifndef VISUM_OPS_COLOR_COMPOSITE_H
#define VISUM_OPS_COLOR_COMPOSITE_H

#include "ops/color/spaces.h"

/* Each image counts for a constant plus a multiple of the other's alpha. */
typedef struct composite_rule {
    float src_base, src_slope, backdrop_base, backdrop_slope;
    float straight;  /* 1 if colour has yet to be multiplied by alpha, and otherwise 0 */
    int32_t divides; /* whether the result's colour is then divided by its alpha */
} composite_rule;

typedef struct composite_args {
    visum_view src, backdrop, dst;
    visum_type type;
    int32_t src_channels, channels;
    composite_rule rule;
    tile_grid grid;
} composite_args;

typedef struct pixel_shares {
    float src, backdrop, alpha;
} pixel_shares;

/* The alphas are in the type's units. */
VISUM_INLINE pixel_shares find_shares(composite_rule rule, float src_alpha, float backdrop_alpha,
                                      visum_type type)
{
    const float white = visum_sample_value(white_bits(type), type), src = src_alpha * (1 / white),
                backdrop = backdrop_alpha * (1 / white);
    const float src_part = rule.src_base + rule.src_slope * backdrop,
                backdrop_part = rule.backdrop_base + rule.backdrop_slope * src;
    const float alpha = lesser(src_part * src + backdrop_part * backdrop, 1);
    /* With no alpha both parts are 0, so any scale will do. */
    const float scale = rule.divides ? 1 / greater(alpha, 1e-30F) : 1;
    const pixel_shares shares = {
        src_part * (src * rule.straight + (1 - rule.straight)) * scale,
        backdrop_part * (backdrop * rule.straight + (1 - rule.straight)) * scale, alpha * white};
    return shares;
}

VISUM_INLINE float mix(pixel_shares shares, float src, float backdrop)
{
    return shares.src * src + shares.backdrop * backdrop;
}

/* The definition. */
VISUM_INLINE void composite_pixel(float results[4], const composite_args *args, const uint8_t *src,
                                  const uint8_t *backdrop, visum_type type)
{
    const int colors = args->src_channels - 1;
    const float backdrop_alpha = visum_sample_value(
        args->channels > colors ? visum_read_bits(backdrop, colors, type) : white_bits(type), type);
    const pixel_shares shares =
        find_shares(args->rule, visum_read_sample(src, colors, type), backdrop_alpha, type);
    VISUM_UNROLL
    for (int c = 0; c < 4; c++)
        results[c] = c < colors ? mix(shares, visum_read_sample(src, c, type),
                                      visum_read_sample(backdrop, c, type))
                                : shares.alpha;
}

#endif
