/* The steps of grouping, each for one item of a list. Threads may take the items in any order. The
 * atomics of cuda/device.h or core/serial_atomics.h must come first.
 *
 * The members are sorted so that those that are alike lie close, and a tree bounds runs of them. A
 * search skips nodes that are too far, and nodes that are one group with the seeker already. So
 * neither many groups nor large ones cost the square of the list. */
#ifndef VISUM_OPS_DETECT_GROUP_STEPS_H
#define VISUM_OPS_DETECT_GROUP_STEPS_H

#include "ops/detect/group.h"

/* One image's part of a task. Leaves, parents and totals are in the sorted order. */
typedef struct group_work {
    group_rules rules;
    int32_t capacity;
    uint32_t count, *kept;
    sort_key *keys, *sorted;
    const group_member *members;
    box_bounds *nodes;
    uint32_t *parents;
    group_totals *totals;
} group_work;

VISUM_INLINE group_work work_on(const group_task *task, int64_t image)
{
    const int32_t capacity = task->lists.capacity;
    const int64_t first = image * capacity;
    const group_work work = {task->rules,
                             capacity,
                             list_length(&task->lists, image),
                             task->kept + image,
                             task->lists.keys + first,
                             task->lists.sorted + first,
                             task->members + first,
                             task->nodes + image * nodes_below(capacity, TREE_TOP + 1),
                             task->parents + first,
                             task->totals + first};
    return work;
}

VISUM_INLINE box_bounds *node_at(const group_work *work, int32_t level, uint32_t index)
{
    return work->nodes + nodes_below(work->capacity, level) + index;
}

VISUM_INLINE box_bounds bounds_of(whole_box box, int32_t weight)
{
    const int32_t right = box.x + box.width, bottom = box.y + box.height;
    const box_bounds bounds = {{box.x, box.y, right, bottom},
                               {box.x, box.y, right, bottom},
                               box.width,
                               box.height,
                               weight,
                               1};
    return bounds;
}

VISUM_INLINE void plant_member(const group_work *work, uint32_t i)
{
    const group_totals zeros = {{0, 0, 0, 0}, 0, 0, 0};
    work->nodes[i] = bounds_of(work->members[index_in_key(work->sorted[i])].box, 1);
    work->parents[i] = i;
    work->totals[i] = zeros;
}

VISUM_INLINE void bound_node(const group_work *work, int32_t level, uint32_t index)
{
    const box_bounds *children = node_at(work, level - 1, 8 * index);
    const uint32_t last = ((work->count - 1) >> 3 * (level - 1)) - 8 * index;
    box_bounds all = children[0];
    VISUM_UNROLL
    for (uint32_t k = 1; k < 8; k++) {
        const box_bounds child = children[k < last ? k : last];
        VISUM_UNROLL
        for (int i = 0; i < 4; i++) {
            all.low[i] = visum_min32(all.low[i], child.low[i]);
            all.high[i] = visum_max32(all.high[i], child.high[i]);
        }
        all.least_width = visum_min32(all.least_width, child.least_width);
        all.least_height = visum_min32(all.least_height, child.least_height);
        all.most_weight = visum_max32(all.most_weight, child.most_weight);
    }
    const int32_t tolerance = edge_tolerance(work->rules.eps, all.least_width, all.least_height);
    VISUM_UNROLL
    for (int i = 0; i < 4; i++)
        all.are_alike = (!i || all.are_alike) && (int64_t)all.high[i] - all.low[i] <= tolerance;
    *node_at(work, level, index) = all;
}

/* A walk through the tree, depth first. */
typedef struct tree_walk {
    int32_t level;
    uint32_t index;
} tree_walk;

VISUM_INLINE uint32_t first_leaf(tree_walk at)
{
    return at.index << 3 * at.level;
}

/* From the lowest level that has few nodes. */
VISUM_INLINE tree_walk start_walk(uint32_t end)
{
    tree_walk at = {0, 0};
    while (at.level < TREE_TOP && (end - 1) >> 3 * at.level >= 8)
        at.level++;
    return at;
}

VISUM_INLINE tree_walk walk_on(tree_walk at, bool descends)
{
    at.level -= descends;
    at.index = descends ? 8 * at.index : at.index + 1;
    for (; !descends && at.level < TREE_TOP && at.index % 8 == 0; at.level++)
        at.index /= 8;
    return at;
}

/* Parents only ever move towards the root, so a stale one is still right. */
VISUM_INLINE uint32_t find_root(const group_work *work, uint32_t i)
{
    for (uint32_t parent; (parent = visum_load_fresh32(work->parents + i)) != i;) {
        const uint32_t further = visum_load_fresh32(work->parents + parent);
        if (further != parent)
            work->parents[i] = further;
        i = further;
    }
    return i;
}

/* Returns the root of both. */
VISUM_INLINE uint32_t unite(const group_work *work, uint32_t a, uint32_t b)
{
    for (;;) {
        a = find_root(work, a);
        b = find_root(work, b);
        const uint32_t low = a < b ? a : b, high = a ^ b ^ low;
        if (a == b || visum_atomic_replace32(work->parents + high, high, low) == high)
            return low;
    }
}

VISUM_INLINE bool may_be_within(const box_bounds *node, const box_bounds *own, int32_t tolerance)
{
    bool may = true;
    VISUM_UNROLL
    for (int i = 0; i < 4; i++)
        may &= node->low[i] - own->low[i] <= tolerance && own->low[i] - node->high[i] <= tolerance;
    return may;
}

/* Unites a member with all before it that are like it. */
VISUM_INLINE void link_member(const group_work *work, uint32_t i)
{
    const box_bounds own = work->nodes[i];
    const int32_t most = edge_tolerance(work->rules.eps, own.least_width, own.least_height);
    uint32_t root = i;
    for (tree_walk at = start_walk(i); first_leaf(at) < i;) {
        const box_bounds node = *node_at(work, at.level, at.index);
        bool matters = may_be_within(&node, &own, most);
        if (matters && !at.level)
            matters = may_be_within(
                &node, &own,
                edge_tolerance(work->rules.eps, visum_min32(own.least_width, node.least_width),
                               visum_min32(own.least_height, node.least_height)));
        if (matters && node.are_alike) {
            const uint32_t other = find_root(work, first_leaf(at));
            root = other == root ? root : find_root(work, root);
            matters = other != root;
        }
        if (matters && !at.level)
            root = unite(work, root, at.index);
        at = walk_on(at, matters && at.level);
    }
}

/* Floats as unsigned numbers in the same order, and back. */
VISUM_INLINE uint32_t flip_score(uint32_t bits, bool to_key)
{
    return bits ^ ((bits >> 31 != 0) == to_key ? UINT32_MAX : 1U << 31);
}

VISUM_INLINE void total_member(const group_work *work, uint32_t i)
{
    const group_member member = work->members[index_in_key(work->sorted[i])];
    const int64_t numbers[] = {member.box.x, member.box.y, member.box.width, member.box.height};
    group_totals *totals = work->totals + find_root(work, i);
    VISUM_UNROLL
    for (int k = 0; k < 4; k++)
        visum_atomic_add64(&totals->sums[k], (uint64_t)numbers[k]);
    visum_atomic_add64(&totals->count, 1);
    visum_atomic_max64(&totals->inverse_order, ~member.order);
    visum_atomic_max64(&totals->score_key, flip_score(visum_float_bits(member.score), true));
}

/* Its weight is 0 unless it is kept. With no threshold, each member is a group. */
VISUM_INLINE group_member group_at(const group_work *work, uint32_t i)
{
    if (!work->rules.threshold)
        return work->members[i];
    const group_totals totals = work->totals[i];
    const int32_t count = visum_max32((int32_t)totals.count, 1);
    const group_member group = {
        {mean_of_sum((int64_t)totals.sums[0], count), mean_of_sum((int64_t)totals.sums[1], count),
         mean_of_sum((int64_t)totals.sums[2], count), mean_of_sum((int64_t)totals.sums[3], count)},
        ~totals.inverse_order,
        visum_float_from_bits(flip_score((uint32_t)totals.score_key, false)),
        count > work->rules.threshold ? count : 0};
    return group;
}

/* A group lies close to its root, so the order serves again. */
VISUM_INLINE void plant_group(const group_work *work, uint32_t i)
{
    const group_member group = group_at(work, i);
    const box_bounds none = {
        {INT32_MAX, INT32_MAX, 0, 0}, {0, 0, INT32_MIN, INT32_MIN}, 0, 0, 0, 0};
    work->nodes[i] = none;
    if (group.weight) {
        work->nodes[i] = bounds_of(widen_box(group.box, work->rules.eps), group.weight);
        work->nodes[i].least_width = work->nodes[i].least_height = 0;
    }
}

VISUM_INLINE bool is_hidden(const group_work *work, uint32_t i, group_member group)
{
    const whole_box box = group.box;
    for (tree_walk at = start_walk(work->count); first_leaf(at) < work->count;) {
        const box_bounds node = *node_at(work, at.level, at.index);
        const bool may_hide =
            node.low[0] <= box.x && node.low[1] <= box.y && node.high[2] >= box.x + box.width &&
            node.high[3] >= box.y + box.height && outweighs(node.most_weight, group.weight);
        if (may_hide && !at.level && at.index != i)
            return true;
        at = walk_on(at, may_hide && at.level);
    }
    return false;
}

VISUM_INLINE void select_group(const group_work *work, uint32_t i)
{
    const group_member group = group_at(work, i);
    if (!group.weight || (work->rules.threshold && is_hidden(work, i, group)))
        return;
    const whole_box box = clip_box(group.box, work->rules.clip);
    const uint64_t smallness =
        work->rules.keeps_largest ? ~((uint64_t)box.width * (uint64_t)box.height) : 0;
    const sort_key key = {smallness << 10 | group.order >> (64 - KEY_INDEX_BITS),
                          group.order << KEY_INDEX_BITS | i};
    work->keys[visum_atomic_add32(work->kept, 1)] = key;
}

VISUM_INLINE void deliver_group(const group_task *task, int64_t image, uint32_t row)
{
    const group_work work = work_on(task, image);
    const uint32_t count = work.rules.keeps_largest && *work.kept ? 1 : *work.kept;
    const group_member none = {{0, 0, 0, 0}, 0, 0, 0};
    if (row < count)
        write_group(task, image, row, group_at(&work, index_in_key(work.sorted[row])));
    else
        write_group(task, image, row, none);
    if (!row)
        write_count(task, image, count);
}

VISUM_INLINE void enlist_box(const group_list_args *args, int64_t image, uint32_t row)
{
    const group_member member = {read_whole_box(&args->list, image, row), row, 0, 1};
    if (is_a_box(member.box))
        add_member(&args->task, image, visum_atomic_add32(args->task.lists.counts + image, 1),
                   member);
}

#endif
