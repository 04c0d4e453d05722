#include <stdlib.h>
#include <string.h>

#include "ops/detect/sort_host.h"

extern const visum_module visum_module_sort;

key_lists visum_make_key_lists(visum_call *call, int64_t capacity, int64_t batch, int counters)
{
    const int64_t count_bytes = counters * batch * (int64_t)sizeof(uint32_t);
    sort_key *keys = visum_scratch(call, 2 * capacity * batch * (int64_t)sizeof *keys);
    const key_lists lists = {keys, keys + capacity * batch, visum_scratch(call, count_bytes),
                             (int32_t)capacity, (int32_t)batch};
    if (call->gpu)
        visum_clear(call, lists.counts, count_bytes);
    else if (visum_call_live(call))
        memset(lists.counts, 0, (size_t)count_bytes);
    return lists;
}

static int compare_keys(const void *a, const void *b)
{
    return comes_before(*(const sort_key *)a, *(const sort_key *)b) ? -1 : a != b;
}

/* Passes go to and fro between the two arrays, and the last ends in `sorted`. */
static void sort_on_gpu(visum_call *call, const key_lists *lists)
{
    sort_key *arrays[] = {lists->sorted, lists->keys};
    int merges = 0;
    for (int32_t run = SORT_CHUNK; run < lists->capacity; run *= MERGE_WAYS)
        merges++;
    sort_pass pass = {*lists, lists->keys, arrays[merges % 2], SORT_CHUNK};
    visum_launch(call, &visum_module_sort, "sort_chunks",
                 (visum_grid){visum_div_up(lists->capacity, SORT_CHUNK) * lists->batch,
                              SORT_CHUNK / 2, SORT_CHUNK * sizeof(sort_key)},
                 &pass);
    for (; merges--; pass.run *= MERGE_WAYS) {
        pass.from = pass.to;
        pass.to = arrays[merges % 2];
        visum_launch(call, &visum_module_sort, "sort_merge",
                     grid_for_lists(lists->capacity, lists->batch), &pass);
    }
}

void visum_sort_keys(visum_call *call, const key_lists *lists)
{
    if (call->gpu) {
        sort_on_gpu(call, lists);
        return;
    }
    for (int64_t image = 0; image < lists->batch && visum_call_live(call); image++) {
        const size_t count = list_length(lists, image);
        sort_key *sorted = lists->sorted + image * lists->capacity;
        memcpy(sorted, lists->keys + image * lists->capacity, count * sizeof *sorted);
        qsort(sorted, count, sizeof *sorted, compare_keys);
    }
}
