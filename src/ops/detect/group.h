/* Grouping boxes: what its callers and its kernels share. */
#ifndef VISUM_OPS_DETECT_GROUP_H
#define VISUM_OPS_DETECT_GROUP_H

#include "ops/detect/boxes.h"
#include "ops/detect/sort.h"

/* A box that is to be grouped; or a group. */
typedef struct group_member {
    whole_box box;
    uint64_t order; /* of 54 bits; a group takes its first member's place */
    float score;    /* a group has its members' best */
    int32_t weight;
} group_member;

/* Bounds on the left, top, right and bottom edges of some boxes. */
typedef struct __attribute__((aligned(16))) box_bounds {
    int32_t low[4], high[4];
    int32_t least_width, least_height, most_weight;
    int32_t are_alike; /* every two of them */
} box_bounds;

/* Each is a sum or a maximum, and starts as 0. */
typedef struct group_totals {
    uint64_t sums[4], count, inverse_order, score_key;
} group_totals;

/* A node of the tree bounds 8 of the level below. The top level has any number. */
enum { TREE_TOP = 4, TREE_LEAVES = 1 << 3 * TREE_TOP /* under a top node */, TREE_THREADS = 512 };

typedef struct group_rules {
    double eps;
    int32_t threshold;
    int32_t keeps_largest;
    visum_size clip; /* 0 for none */
} group_rules;

/* Lists are `lists.capacity` apart, and have the members in any order. */
typedef struct group_task {
    group_rules rules;
    key_lists lists;
    uint32_t *kept; /* a count for each image */
    group_member *members;
    box_bounds *nodes;
    uint32_t *parents;
    group_totals *totals;
    visum_view boxes, count, weights, scores; /* the last two may have no data */
} group_task;

typedef struct group_list_args {
    group_task task;
    box_list list;
} group_list_args;

/* For each list, on a GPU: up to a warp for each member, while those all run at once. */
VISUM_INLINE int32_t threads_for_steps(const key_lists *lists)
{
    return visum_clamp32((1 << 17) / lists->batch, lists->capacity, 32 * lists->capacity);
}

/* Each level may end in a node that is not full. */
VISUM_INLINE int64_t nodes_below(int32_t capacity, int32_t level)
{
    const uint32_t leaves = (uint32_t)capacity;
    return (leaves - (leaves >> 3 * level)) / 7 * 8 + 9 * (uint32_t)level;
}

VISUM_INLINE uint64_t spread_13_bits(uint64_t bits)
{
    bits = ((bits & 0x1fff) | (bits & 0x1fff) << 24) & 0xff000000ffULL;
    bits = (bits | bits << 12) & 0x000f000f000f000fULL;
    bits = (bits | bits << 6) & 0x0303030303030303ULL;
    return (bits | bits << 3) & 0x1111111111111111ULL;
}

/* Morton's order of the four edges, in which boxes that are alike mostly lie close. */
VISUM_INLINE sort_key key_of_edges(whole_box box, uint32_t index)
{
    const int32_t edges[] = {box.x, box.y, box.x + box.width, box.y + box.height};
    sort_key key = {0, 0};
    VISUM_UNROLL
    for (int i = 0; i < 4; i++) {
        const uint32_t edge = (uint32_t)edges[i] + (1 << 25);
        key.high |= spread_13_bits(edge >> 11) << i | (uint64_t)(edge >> 24 & 7) << (52 + 3 * i);
        key.low |= spread_13_bits(edge & 0x7ff) << (KEY_INDEX_BITS + i);
    }
    key.low |= index;
    return key;
}

/* `slot` is what an atomic addition to the image's count gave. */
VISUM_INLINE void add_member(const group_task *task, int64_t image, uint32_t slot,
                             group_member member)
{
    if (slot >= (uint32_t)task->lists.capacity)
        return;
    task->members[image * task->lists.capacity + slot] = member;
    task->lists.keys[image * task->lists.capacity + slot] = key_of_edges(member.box, slot);
}

/* How far the edges of two boxes may differ, if these are the lesser of their sides. */
VISUM_INLINE int32_t edge_tolerance(double eps, int32_t width, int32_t height)
{
    return (int32_t)(eps * (width + height) * 0.5);
}

/* OpenCV's mean, which is in floats. */
VISUM_INLINE int32_t mean_of_sum(int64_t sum, int32_t count)
{
    return (int32_t)visum_rintf((float)sum * (1 / (float)count));
}

/* A group hides weak ones that lie in this. */
VISUM_INLINE whole_box widen_box(whole_box box, double eps)
{
    const int32_t across = (int32_t)visum_rint(box.width * eps),
                  down = (int32_t)visum_rint(box.height * eps);
    const whole_box wide = {box.x - across, box.y - down, box.width + 2 * across,
                            box.height + 2 * down};
    return wide;
}

VISUM_INLINE bool outweighs(int32_t outer, int32_t inner)
{
    return inner < 3 || outer > inner;
}

VISUM_INLINE whole_box clip_box(whole_box box, visum_size clip)
{
    if (clip.width) {
        box.width = visum_min32(box.width, clip.width - box.x);
        box.height = visum_min32(box.height, clip.height - box.y);
    }
    return box;
}

VISUM_INLINE void write_group(const group_task *task, int64_t image, int64_t row,
                              group_member group)
{
    const whole_box box = group.weight ? clip_box(group.box, task->rules.clip) : group.box;
    int32_t *numbers = (int32_t *)visum_row(&task->boxes, image, row);
    numbers[0] = box.x;
    numbers[1] = box.y;
    numbers[2] = box.width;
    numbers[3] = box.height;
    if (task->weights.data)
        ((int32_t *)visum_row(&task->weights, image, 0))[row] = group.weight;
    if (task->scores.data)
        ((float *)visum_row(&task->scores, image, 0))[row] = group.score;
}

VISUM_INLINE void write_count(const group_task *task, int64_t image, int64_t count)
{
    *(int64_t *)visum_row(&task->count, image, 0) =
        task->lists.counts[image] > (uint32_t)task->lists.capacity ? -1 : count;
}

#endif
