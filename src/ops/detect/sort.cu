/* Each chunk is sorted by a bitonic network. Runs are then merged many at a time: a key's place is
 * the sum of its ranks in them. */
#include "ops/detect/lists_device.h"

VISUM_KERNEL(sort_chunks, sort_pass, SORT_CHUNK / 2, 2)
{
    const list_place at = list_part(args.lists.capacity, SORT_CHUNK);
    const int64_t start = at.image * args.lists.capacity + at.index;
    const int32_t count =
        visum_min32((int32_t)list_length(&args.lists, at.image) - (int32_t)at.index, SORT_CHUNK);
    sort_key *held = (sort_key *)visum_shared();
    for (int32_t i = visum_thread(); i < count; i += SORT_CHUNK / 2)
        held[i] = args.from[start + i];
    /* Every comparison puts the lesser key first, so those past the end need not exist. */
    for (int32_t half = 1; half < count; half *= 2)
        for (int32_t gap = half; gap; gap /= 2) {
            const int32_t first = 2 * visum_thread() - (visum_thread() & (gap - 1)),
                          second = first ^ (gap == half ? 2 * gap - 1 : gap);
            visum_barrier();
            if (second >= count)
                continue;
            const sort_key a = held[first], b = held[second];
            if (comes_before(b, a)) {
                held[first] = b;
                held[second] = a;
            }
        }
    visum_barrier();
    for (int32_t i = visum_thread(); i < count; i += SORT_CHUNK / 2)
        args.to[start + i] = held[i];
}

VISUM_KERNEL(sort_merge, sort_pass, LIST_THREADS, 2)
{
    const list_place at = list_item(args.lists.capacity);
    const uint32_t run = args.run, first = at.index & ~(MERGE_WAYS * run - 1),
                   length = list_length(&args.lists, at.image);
    if (at.index >= length)
        return;
    const int64_t start = at.image * args.lists.capacity + first;
    const sort_key *keys = args.from + start, own = keys[at.index - first];
    uint32_t ranks[MERGE_WAYS] = {0}, place = 0;
    /* The searches go side by side, so that their loads overlap. The last step is taken twice, to
     * pass a whole run. */
    VISUM_NO_UNROLL
    for (uint32_t span = length - first > run ? run : 0; span; span /= 2) {
        const uint32_t step = (span + 1) / 2;
        VISUM_UNROLL
        for (uint32_t way = 0; way < MERGE_WAYS; way++) {
            const uint32_t probe = way * run + ranks[way] + step - 1;
            ranks[way] += comes_before(keys[probe < length - first ? probe : at.index - first], own)
                              ? step
                              : 0;
        }
    }
    VISUM_UNROLL
    for (int way = 0; way < MERGE_WAYS; way++)
        place += ranks[way];
    args.to[start + (length - first > run ? place : at.index - first)] = own;
}
