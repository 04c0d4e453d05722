/* Trees on a GPU: of LBP or of Haar features, and with TREES of more than one node. A thread takes
 * a few windows through each node that it loads. */
#ifndef VISUM_OPS_DETECT_TREES_DEVICE_H
#define VISUM_OPS_DETECT_TREES_DEVICE_H

#include "ops/detect/integrals_device.h"

enum { WIDE = TREES ? 1 : 2 };

/* A tile's integrals, and the cascade for them. */
typedef struct tile_view {
    const uint8_t *base;       /* that windows' origins count from */
    uint32_t first, row_bytes; /* the first window's origin, and the way to the next row's */
    const placed_node *nodes;
    const int32_t *roots;
    const float *leaves;
} tile_view;

typedef struct window {
    uint32_t origin;
    float norm;
} window;

VISUM_INLINE window window_at(const tile_view *tile, uint32_t index)
{
    const window found = {tile->first + index / 32 * tile->row_bytes + index % 32 * 4,
                          LBP ? 1 : scan_state()->norms[index]};
    return found;
}

/* `origin` plus the bytes of one of two places. */
VISUM_INLINE uint32_t add_place(uint32_t origin, uint32_t pair, int which)
{
    return visum_dot2(pair, 0x04000004, which, origin);
}

VISUM_INLINE uint32_t entry_of(const tile_view *tile, uint32_t offset)
{
    return *(const uint32_t *)(tile->base + offset);
}

VISUM_INLINE int32_t sum_rect(const tile_view *tile, uint32_t origin, uint32_t first_pair,
                              uint32_t second_pair)
{
    return (int32_t)(entry_of(tile, add_place(origin, first_pair, 0)) -
                     entry_of(tile, add_place(origin, first_pair, 1)) -
                     entry_of(tile, add_place(origin, second_pair, 0)) +
                     entry_of(tile, add_place(origin, second_pair, 1)));
}

VISUM_INLINE void test_haar(bool *left, const tile_view *tile, const placed_node *node,
                            visum_words4 places, float threshold, const window *at, int count)
{
    const visum_words4 weights = visum_load16(node->of.haar.weights);
    float values[WIDE];
    VISUM_UNROLL
    for (int i = 0; i < count; i++)
        values[i] = visum_float_from_bits(weights.word[0]) *
                        (float)sum_rect(tile, at[i].origin, places.word[0], places.word[1]) +
                    visum_float_from_bits(weights.word[1]) *
                        (float)sum_rect(tile, at[i].origin, places.word[2], places.word[3]);
    if (weights.word[2]) {
        const uint32_t first = visum_load4(node->of.haar.third),
                       second = visum_load4(node->of.haar.third + 2);
        VISUM_UNROLL
        for (int i = 0; i < count; i++)
            values[i] += visum_float_from_bits(weights.word[2]) *
                         (float)sum_rect(tile, at[i].origin, first, second);
    }
    VISUM_UNROLL
    for (int i = 0; i < count; i++)
        left[i] = values[i] * at[i].norm < threshold;
}

VISUM_INLINE bool test_lbp(const tile_view *tile, const placed_node *node, visum_words4 places,
                           window at)
{
    uint32_t spans[4][3], below = 0;
    VISUM_UNROLL
    for (int j = 0; j < 4; j++) {
        const uint32_t row = add_place(at.origin, places.word[2 + j / 2], j % 2);
        VISUM_UNROLL
        for (int i = 0; i < 3; i++)
            spans[j][i] = entry_of(tile, add_place(row, places.word[(i + 1) / 2], (i + 1) % 2)) -
                          entry_of(tile, add_place(row, places.word[i / 2], i % 2));
    }
    const uint32_t centre = spans[2][1] - spans[1][1];
    VISUM_UNROLL
    for (int k = 0; k < 8; k++) {
        const int cell = 0x36785210 >> 4 * k & 15; /* clockwise */
        below = visum_funnel_right(
            spans[cell / 3 + 1][cell % 3] - spans[cell / 3][cell % 3] - centre, below, 31);
    }
    const uint32_t code = below ^ 255;
    return visum_load4(node->of.subset + code / 32) >> code % 32 & 1;
}

/* Adds to `sums` the votes of a tree; or if `is_exact`, the bits of its leaves. */
VISUM_INLINE void run_tree(uint32_t *sums, const tile_view *tile, int32_t tree, const window *at,
                           int count, bool is_exact)
{
    for (uint32_t index = TREES ? visum_load4(tile->roots + tree) : (uint32_t)tree;;) {
        const placed_node *node = tile->nodes + index;
        const visum_words4 places = visum_load16(node->places), rest = visum_load16(node->votes);
        bool left[WIDE];
        if (!LBP)
            test_haar(left, tile, node, places, visum_float_from_bits(rest.word[3]), at, count);
        VISUM_UNROLL
        for (int i = 0; i < count && LBP; i++)
            left[i] = test_lbp(tile, node, places, at[i]);
        const uint32_t step = !TREES ? 0 : left[0] ? rest.word[2] & 0xffff : rest.word[2] >> 16;
        index += step;
        if (step)
            continue;
        VISUM_UNROLL
        for (int i = 0; i < count; i++)
            sums[i] += is_exact  ? visum_load4(tile->leaves + 2 * index + !left[i])
                       : left[i] ? rest.word[0]
                                 : rest.word[1];
        return;
    }
}

VISUM_INLINE float leaf_of(const tile_view *tile, int32_t tree, window at)
{
    uint32_t bits = 0;
    run_tree(&bits, tile, tree, &at, 1, true);
    return visum_float_from_bits(bits);
}

/* For a whole warp: OpenCV's sum for one window, to which each lane brings a tree. */
VISUM_INLINE double sum_exactly(const tile_view *tile, const placed_stage *stage, window at)
{
    double sum = 0;
    VISUM_NO_UNROLL
    for (int32_t first = 0; first < stage->trees; first += 32) {
        const float leaf = leaf_of(
            tile, stage->first_tree + visum_min32(first + visum_lane(), stage->trees - 1), at);
        VISUM_NO_UNROLL
        for (int32_t lane = 0; lane < visum_min32(stage->trees - first, 32); lane++)
            sum += visum_shuffle_float(leaf, lane);
    }
    return sum;
}

/* For a whole warp: the lanes that are `alive` and whose windows pass, given their totals. */
VISUM_INLINE uint32_t judge_windows(const tile_view *tile, const placed_stage *stage,
                                    uint32_t index, uint32_t total, bool alive)
{
    uint32_t passes = visum_ballot(alive && (int32_t)total >= stage->fails_below);
    VISUM_NO_UNROLL
    for (uint32_t unsure = passes & visum_ballot((int32_t)total < stage->passes_from); unsure;
         unsure &= unsure - 1)
        if (sum_exactly(tile, stage,
                        window_at(tile, visum_shuffle(index, visum_lowest_bit(unsure)))) <
            stage->threshold)
            passes ^= unsure & (0 - unsure);
    return passes;
}

#endif
