/* The definition of grouping, which compares every two boxes. */
#include <math.h>
#include <stdlib.h>

#include "ops/detect/group_host.h"

static int compare_order(const void *a, const void *b)
{
    const uint64_t first = ((const group_member *)a)->order,
                   second = ((const group_member *)b)->order;
    return (first > second) - (first < second);
}

static bool are_alike(whole_box a, whole_box b, double eps)
{
    const double most =
        eps * (visum_min32(a.width, b.width) + visum_min32(a.height, b.height)) * 0.5;
    return abs(a.x - b.x) <= most && abs(a.y - b.y) <= most &&
           abs(a.x + a.width - b.x - b.width) <= most &&
           abs(a.y + a.height - b.y - b.height) <= most;
}

/* Takes the members that are linked to the first, which lose their weight. */
static group_member take_group(group_member *members, uint32_t count, uint32_t *queue, double eps)
{
    group_member group = members[0];
    int64_t sums[4] = {0};
    queue[0] = 0;
    members[0].weight = 0;
    for (int32_t at = 0; at < group.weight; at++) {
        const group_member *member = &members[queue[at]];
        sums[0] += member->box.x;
        sums[1] += member->box.y;
        sums[2] += member->box.width;
        sums[3] += member->box.height;
        group.score = fmaxf(group.score, member->score);
        for (uint32_t i = 0; i < count; i++)
            if (members[i].weight && are_alike(member->box, members[i].box, eps)) {
                members[i].weight = 0;
                queue[group.weight++] = i;
            }
    }
    group.box = (whole_box){mean_of_sum(sums[0], group.weight), mean_of_sum(sums[1], group.weight),
                            mean_of_sum(sums[2], group.weight), mean_of_sum(sums[3], group.weight)};
    return group;
}

static bool is_hidden(const group_member *groups, uint32_t count, uint32_t index, double eps)
{
    const whole_box box = groups[index].box;
    for (uint32_t i = 0; i < count; i++) {
        const whole_box wide = widen_box(groups[i].box, eps);
        if (i != index && box.x >= wide.x && box.y >= wide.y &&
            box.x + box.width <= wide.x + wide.width &&
            box.y + box.height <= wide.y + wide.height &&
            outweighs(groups[i].weight, groups[index].weight))
            return true;
    }
    return false;
}

static int64_t clipped_area(group_member group, visum_size clip)
{
    const whole_box box = clip_box(group.box, clip);
    return (int64_t)box.width * box.height;
}

void visum_group_reference(const group_task *task, int64_t image)
{
    const group_rules rules = task->rules;
    group_member *members = task->members + image * task->lists.capacity, largest = {0};
    const uint32_t count = list_length(&task->lists, image);
    uint32_t groups = rules.threshold ? 0 : count;
    qsort(members, count, sizeof *members, compare_order);
    for (uint32_t i = 0; rules.threshold && i < count; i++) {
        if (!members[i].weight)
            continue;
        const group_member group = take_group(members + i, count - i, task->parents, rules.eps);
        if (group.weight > rules.threshold)
            members[groups++] = group;
    }
    int64_t kept = 0;
    for (int64_t row = 0; row < task->boxes.height; row++)
        write_group(task, image, row, (group_member){0});
    for (uint32_t i = 0; i < groups; i++) {
        if (rules.threshold && is_hidden(members, groups, i, rules.eps))
            continue;
        if (!kept || clipped_area(members[i], rules.clip) > clipped_area(largest, rules.clip))
            largest = members[i];
        kept = rules.keeps_largest ? 1 : kept + 1;
        if (kept <= task->boxes.height)
            write_group(task, image, kept - 1, rules.keeps_largest ? largest : members[i]);
    }
    write_count(task, image, kept);
}
