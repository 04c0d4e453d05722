/* A flow in the colours of Baker, Scharstein, Lewis, Roth, Black and Szeliski (2011). */
#ifndef VISUM_OPS_FLOW_PICTURE_H
#define VISUM_OPS_FLOW_PICTURE_H

#include "ops/flow/lanes.h"

/* A mask. Middlebury's files mark what is not known by a huge number, and visum by NaN. */
VISUM_INLINE wholes is_known(motion flow)
{
    return (absolute(flow.u) < 1e9F) & (absolute(flow.v) < 1e9F);
}

typedef struct magnitude_args {
    step_grid grid;
    visum_view src;
    int32_t channels, is_flow;
} magnitude_args;

/* To the first plane: a flow's length, or else a pixel's greatest finite magnitude. */
VISUM_INLINE void magnitude_step(const magnitude_args *args, site at)
{
    reals greatest = splat(0);
    if (args->is_flow) {
        const motion flow = read_flow(at, &args->src);
        greatest = choose(is_known(flow), root(flow.u * flow.u + flow.v * flow.v), greatest);
    }
    for (int32_t c = 0; !args->is_flow && c < args->channels; c++) {
        const reals size = absolute(read_samples(at, &args->src, c, args->channels, VISUM_F32));
        greatest = choose((size <= 0x1.fffffep127F) & (size > greatest), size, greatest);
    }
    write_own(at, 0, 0, greatest);
}

typedef struct paint_args {
    step_grid grid; /* with no planes */
    visum_view flow, dst;
    const double *longest; /* for each flow; or NULL, and then the next holds */
    float max_length;
    int32_t is_blue_first;
} paint_args;

/* From the right, through down, in turns from 0 to 1; good to 0.00002. */
VISUM_INLINE reals direction_of(motion flow)
{
    const reals x = absolute(flow.u), y = absolute(flow.v),
                t = least(x, y) / most(most(x, y), splat(1e-30F)), s = t * t;
    reals turns = t * (0.15902982F + s * (-0.05111658F + s * (0.02327871F + s * -0.00620489F)));
    turns = choose(y > x, 0.25F - turns, turns);
    turns = choose(flow.u < 0, 0.5F - turns, turns);
    return choose(flow.v < 0, 1 - turns, turns);
}

/* The wheel has 55 hues: red at 0, then yellow at 15, green 21, cyan 25, blue 36 and magenta 49. */
VISUM_INLINE void paint_step(const paint_args *args, site at)
{
    const motion flow = read_flow(at, &args->flow);
    const float max_length = args->longest ? (float)args->longest[at.pair] : args->max_length;
    const reals hue = direction_of(flow) * 54, length = root(flow.u * flow.u + flow.v * flow.v),
                strength = length * (1 / visum_fmaxf(max_length, 1e-30F));
    const reals red = most((21 - hue) * (1.0F / 6), (hue - 36) * (1.0F / 13)),
                green = least(hue * (1.0F / 15), (36 - hue) * (1.0F / 11)),
                blue = least((hue - 21) * 0.25F, (55 - hue) * (1.0F / 6));
    reals samples[4] = {args->is_blue_first ? blue : red, green, args->is_blue_first ? red : blue};
    VISUM_UNROLL
    for (int c = 0; c < 3; c++) {
        const reals pure = clamp_real(samples[c], 0, 1),
                    shown = choose(length > max_length, pure * 0.75F, 1 - strength * (1 - pure));
        samples[c] = choose(is_known(flow), shown * 255, splat(0));
    }
    write_pixels(at, &args->dst, samples, 3, VISUM_U8);
}

#endif
