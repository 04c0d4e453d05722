/* Grouping, as its callers ask for it. */
#ifndef VISUM_OPS_DETECT_GROUP_HOST_H
#define VISUM_OPS_DETECT_GROUP_HOST_H

#include "ops/detect/boxes_host.h"
#include "ops/detect/group.h"

/* About what a member takes of the scratch. */
enum { GROUP_MEMBER_BYTES = 180 };

/* With no members yet. It is for images `first` to `first + batch - 1` of the call, whose outputs
 * are the boxes, the count, the weights and, if it has a fourth, the scores. */
group_task visum_start_grouping(visum_call *call, group_rules rules, int64_t capacity,
                                int64_t first, int64_t batch);

/* On whatever the call runs on. */
void visum_finish_grouping(visum_call *call, const group_task *task);

/* The definition. */
void visum_group_reference(const group_task *task, int64_t image);

#endif
