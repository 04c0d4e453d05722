#include "ops/detect/lists_device.h"

#include "ops/detect/group_steps.h"

VISUM_KERNEL(group_enlist, group_list_args, LIST_THREADS, 4)
{
    const list_place at = list_item(args.list.view.height);
    if (at.index < args.list.view.height)
        enlist_box(&args, at.image, at.index);
}

/* A block builds all that lies under a top node. */
VISUM_INLINE void build_tree(const group_task *task, bool of_groups)
{
    const list_place at = list_part(task->lists.capacity, TREE_LEAVES);
    const group_work work = work_on(task, at.image);
    if (at.index >= work.count)
        return;
    const uint32_t last = (uint32_t)visum_min(at.index + TREE_LEAVES, work.count) - 1;
    VISUM_NO_UNROLL
    for (uint32_t i = at.index + (uint32_t)visum_thread(); i <= last; i += TREE_THREADS) {
        if (of_groups)
            plant_group(&work, i);
        else
            plant_member(&work, i);
    }
    VISUM_NO_UNROLL
    for (int32_t level = 1; level <= start_walk(work.count).level; level++) {
        const uint32_t index = (at.index >> 3 * level) + (uint32_t)visum_thread();
        visum_barrier();
        if (index <= last >> 3 * level)
            bound_node(&work, level, index);
    }
}

VISUM_KERNEL(group_plant_members, group_task, TREE_THREADS, 1)
{
    build_tree(&args, false);
}

VISUM_KERNEL(group_plant_groups, group_task, TREE_THREADS, 1)
{
    build_tree(&args, true);
}

/* Walks that share a warp wait for each other, so a short list is spread over the threads. Returns
 * false if this one has no item. */
VISUM_INLINE bool find_item(group_work *work, uint32_t *index, const group_task *task)
{
    const uint32_t threads = (uint32_t)threads_for_steps(&task->lists);
    const list_place at = list_item(threads);
    uint32_t bits = 0;
    *work = work_on(task, at.image);
    while (bits < 5 && work->count << (bits + 1) <= threads)
        bits++;
    *index = at.index >> bits;
    return *index << bits == at.index && *index < work->count;
}

#define STEP_KERNEL(name, step)                                                                    \
    VISUM_KERNEL(name, group_task, LIST_THREADS, 2)                                                \
    {                                                                                              \
        group_work work;                                                                           \
        uint32_t index;                                                                            \
        if (find_item(&work, &index, &args))                                                       \
            step(&work, index);                                                                    \
    }

STEP_KERNEL(group_link, link_member)
STEP_KERNEL(group_total, total_member)
STEP_KERNEL(group_select, select_group)

VISUM_KERNEL(group_deliver, group_task, LIST_THREADS, 4)
{
    const list_place at = list_item(args.boxes.height);
    if (at.index < args.boxes.height)
        deliver_group(&args, at.image, at.index);
}
