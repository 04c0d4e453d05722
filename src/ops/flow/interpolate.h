/* A frame between two others. The pixels of each claim the places that their flow takes them to by
 * then, and the one that its flow explains best wins. A place is then seen in each frame whose own
 * flow agrees with the winner's, and is hidden in one that disagrees. */
#ifndef VISUM_OPS_FLOW_INTERPOLATE_H
#define VISUM_OPS_FLOW_INTERPOLATE_H

#include "ops/flow/atomics.h"
#include "ops/flow/frame_steps.h"

/* Each frame has these planes, and then one for each channel. A claim is a uint64_t: its merit, and
 * below that where in its frame the pixel is. */
enum { SIDE_CLAIMS = 0, SIDE_FLOW = 2, SIDE_GRAY = 4, SIDE_CHANNELS };

typedef struct between_args {
    step_grid grid;
    plane_id sides[2];
    float times[2]; /* how far the result is from each frame */
    visum_view dst;
    visum_type type;
    int32_t channels;
} between_args;

VISUM_INLINE const float *side_plane(const between_args *args, site at, int side, int index)
{
    return at.block + nth_plane(args->sides[side], &at.shape, index);
}

VISUM_INLINE motion sample_side_flow(const between_args *args, site at, int side,
                                     position_taps taps)
{
    const motion found = {
        sample_linear(side_plane(args, at, side, SIDE_FLOW), at.shape.pitch, taps),
        sample_linear(side_plane(args, at, side, SIDE_FLOW + 1), at.shape.pitch, taps)};
    return found;
}

VISUM_INLINE void claim_from(const between_args *args, site at, int side)
{
    const motion flow = read_motion(at, nth_plane(args->sides[side], &at.shape, SIDE_FLOW));
    const position_taps taps = find_taps(&at.shape, lane_x(at) + flow.u, (float)at.y + flow.v, 2);
    const motion back = sample_side_flow(args, at, !side, taps);
    const reals seen = sample_linear(side_plane(args, at, !side, SIDE_GRAY), at.shape.pitch, taps),
                cost = absolute(seen - read_own(at, args->sides[side], SIDE_GRAY)) +
                       (absolute(flow.u + back.u) + absolute(flow.v + back.v)) * 2;
    const reals x = lane_x(at) + flow.u * args->times[side] + 0.5F,
                y = (float)at.y + flow.v * args->times[side] + 0.5F;
    const wholes lands = lanes_within(at) & (x >= 0) & (y >= 0) & (x < (float)at.shape.width) &
                         (y < (float)at.shape.height),
                 place = whole_of(choose(lands, y, splat(0))) * at.shape.pitch +
                         whole_of(choose(lands, x, splat(0))),
                 merit = 0x7f000000 - bits_of(least(cost, splat(FLOW_FAR)));
    uint64_t *claims = (uint64_t *)(at.block + args->sides[side]);
    for (uint32_t lanes = lanes_in(lands); lanes; lanes &= lanes - 1) {
        const int lane = LANES > 1 ? visum_lowest_bit(lanes) : 0;
        raise_to(claims + lane_of(place, lane),
                 (uint64_t)lane_of(merit, lane) << 32 |
                     (uint32_t)(at.y * at.shape.pitch + at.x + lane));
    }
}

VISUM_INLINE void claim_step(const between_args *args, site at)
{
    claim_from(args, at, 0);
    claim_from(args, at, 1);
}

/* From the first frame to the second. Where none has a claim, something was uncovered, which is
 * taken to be the slower of the two things that the frames have there. */
VISUM_INLINE motion find_winner(const between_args *args, site at)
{
    wholes merits[2];
    motion flows[2];
    VISUM_UNROLL
    for (int side = 0; side < 2; side++) {
        const uint8_t *claims = (const uint8_t *)(side_plane(args, at, side, SIDE_CLAIMS) +
                                                  2 * (int64_t)(at.y * at.shape.pitch));
        const reals source = load_samples(claims, at.x, at.shape.pitch, 0, 2, VISUM_F32),
                    own = real_from_bits(lane_indices() + (at.y * at.shape.pitch + at.x));
        merits[side] = bits_of(load_samples(claims, at.x, at.shape.pitch, 1, 2, VISUM_F32));
        const wholes from = bits_of(choose(merits[side] > 0, source, own));
        flows[side].u = gather_real(side_plane(args, at, side, SIDE_FLOW), from);
        flows[side].v = gather_real(side_plane(args, at, side, SIDE_FLOW + 1), from);
    }
    const wholes is_slower = absolute(flows[1].u) + absolute(flows[1].v) <
                             absolute(flows[0].u) + absolute(flows[0].v),
                 second = (merits[1] > merits[0]) | ((merits[0] == 0) & is_slower);
    const motion found = {choose(second, -flows[1].u, flows[0].u),
                          choose(second, -flows[1].v, flows[0].v)};
    return found;
}

VISUM_INLINE void blend_step(const between_args *args, site at)
{
    if (at.x >= args->dst.width || at.y >= args->dst.height)
        return;
    const motion winner = find_winner(args, at);
    position_taps taps[2];
    reals weights[2], samples[4];
    VISUM_UNROLL
    for (int side = 0; side < 2; side++) {
        const motion flow = {side ? -winner.u : winner.u, side ? -winner.v : winner.v};
        const reals x = lane_x(at) - flow.u * args->times[side],
                    y = (float)at.y - flow.v * args->times[side];
        const motion own = sample_side_flow(args, at, side, find_taps(&at.shape, x, y, 2));
        const reals miss =
            (own.u - flow.u) * (own.u - flow.u) + (own.v - flow.v) * (own.v - flow.v);
        weights[side] = choose(lies_within(&at.shape, x, y), splat(1), splat(1e-6F)) *
                        args->times[!side] / (miss + 4);
        taps[side] = find_taps(&at.shape, x, y, 4);
    }
    const reals share = weights[1] / (weights[0] + weights[1]);
    VISUM_UNROLL
    for (int c = 0; c < 4; c++)
        samples[c] = c >= args->channels
                         ? share
                         : sample_cubic(side_plane(args, at, 0, SIDE_CHANNELS + c), at.shape.pitch,
                                        taps[0]) *
                                   (1 - share) +
                               sample_cubic(side_plane(args, at, 1, SIDE_CHANNELS + c),
                                            at.shape.pitch, taps[1]) *
                                   share +
                               0;
    write_pixels(at, &args->dst, samples, args->channels, args->type);
}

#endif
