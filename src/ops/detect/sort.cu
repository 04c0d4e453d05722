/* Each chunk is sorted by a bitonic network. A key's place is then its ranks in all the chunks. */
#include "ops/detect/lists_device.h"

VISUM_KERNEL(sort_chunks, key_lists, SORT_CHUNK / 2, 2)
{
    const list_place at = list_part(args.capacity, SORT_CHUNK);
    const int32_t count =
        visum_min32((int32_t)list_length(&args, at.image) - (int32_t)at.index, SORT_CHUNK);
    if (count < 2)
        return;
    sort_key *keys = args.keys + at.image * args.capacity + at.index,
             *held = (sort_key *)visum_shared();
    for (int32_t i = visum_thread(); i < count; i += SORT_CHUNK / 2)
        held[i] = keys[i];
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
        keys[i] = held[i];
}

VISUM_KERNEL(sort_merge, key_lists, LIST_THREADS, 4)
{
    const list_place at = list_item(args.capacity);
    const uint32_t count = list_length(&args, at.image);
    if (at.index >= count)
        return;
    const sort_key *keys = args.keys + at.image * args.capacity, own = keys[at.index];
    uint32_t rank = at.index % SORT_CHUNK;
    for (uint32_t first = 0; first < count; first += SORT_CHUNK) {
        uint32_t end = first;
        VISUM_NO_UNROLL
        for (uint32_t step = at.index - first < SORT_CHUNK ? 0 : SORT_CHUNK; step; step /= 2)
            if (end + step <= count && end + step <= first + SORT_CHUNK &&
                comes_before(keys[end + step - 1], own))
                end += step;
        rank += end - first;
    }
    args.sorted[at.image * args.capacity + rank] = own;
}
