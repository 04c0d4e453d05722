#ifndef VISUM_OPS_DETECT_SORT_HOST_H
#define VISUM_OPS_DETECT_SORT_HOST_H

#include "core/call.h"
#include "ops/detect/sort.h"

/* In scratch, and empty. Each image has `counters` counts, of which the lists use the first; the
 * others follow those of the whole batch. */
key_lists visum_make_key_lists(visum_call *call, int64_t capacity, int64_t batch, int counters);

void visum_sort_keys(visum_call *call, const key_lists *lists);

/* A thread for each of so many items of each list: see list_item(). */
static inline visum_grid grid_for_lists(int64_t items, int64_t batch)
{
    return (visum_grid){visum_div_up(items, LIST_THREADS) * batch, LIST_THREADS, 0};
}

#endif
