#include "ops/detect/lists_device.h"
#include "ops/detect/suppress.h"

VISUM_KERNEL(suppress_enlist, suppress_task, LIST_THREADS, 4)
{
    const list_place at = list_item(visum_max(args.lists.capacity, args.indices.width));
    sort_key key;
    write_index(&args, at.image, at.index, -1);
    if (at.index < (uint32_t)args.lists.capacity && find_score_key(&key, &args, at.image, at.index))
        args.lists.keys[at.image * args.lists.capacity +
                        visum_atomic_add32(args.lists.counts + at.image, 1)] = key;
}

/* For a whole block, whose threads hold a chunk. In each turn the first warp with boxes left
 * settles those among themselves, and the others then compare theirs with what it kept. Returns how
 * many were kept, which are first in `held`. */
VISUM_INLINE uint32_t settle_chunk(candidate own, candidate *held, float threshold)
{
    uint32_t *alive = (uint32_t *)(held + SUPPRESS_CHUNK), *ends = alive + 32, count = 0;
    bool is_alive = own.area > 0;
    for (;;) {
        uint32_t left = visum_ballot(is_alive);
        if (!visum_lane())
            alive[visum_warp()] = left;
        visum_barrier();
        const int32_t warp = visum_lowest_bit(visum_ballot(alive[visum_lane()] != 0));
        if (warp == 32)
            return count;
        for (uint32_t end = count; warp == visum_warp() && left; end++) {
            if (visum_lane() == visum_lowest_bit(left)) {
                held[end] = own;
                *ends = end + 1;
                is_alive = false;
            }
            visum_warp_barrier();
            is_alive = is_alive && !suppresses(&held[end], &own, threshold);
            left = visum_ballot(is_alive);
        }
        visum_barrier();
        for (const uint32_t end = *ends; count < end; count++)
            is_alive = is_alive && !suppresses(&held[count], &own, threshold);
    }
}

/* Every chunk from `args.chunk` on meets the boxes that the one before it kept, which that left at
 * its start. The first is then settled. */
VISUM_KERNEL(suppress_chunk, suppress_task, SUPPRESS_CHUNK, 1)
{
    const uint32_t first = (uint32_t)args.chunk * SUPPRESS_CHUNK, thread = (uint32_t)visum_thread();
    const list_place part = list_part(args.lists.capacity - (int32_t)first, SUPPRESS_CHUNK);
    const uint32_t length = list_length(&args.lists, part.image), i = first + part.index + thread;
    if (first + part.index >= (length ? length : 1))
        return;
    candidate *all = args.candidates + part.image * args.lists.capacity,
              *held = (candidate *)visum_shared(), own = {0, 0, 0, 0, 0, 0, 0};
    uint32_t *total = args.kept + part.image, *of_chunks = total + args.lists.batch;
    const uint32_t before = args.chunk ? of_chunks[(args.chunk - 1) % 2 * args.lists.batch] : 0;
    if (thread < before)
        held[thread] = all[first - SUPPRESS_CHUNK + thread];
    if (i < length && args.chunk)
        own = all[i];
    else if (i < length)
        own = read_candidate(&args, part.image,
                             index_in_key(args.lists.sorted[part.image * args.lists.capacity + i]));
    visum_barrier();
    for (uint32_t k = 0; k < before && own.area > 0; k++)
        own.area = suppresses(&held[k], &own, args.threshold) ? 0 : own.area;
    if (part.index) {
        if (i < length)
            all[i] = own;
        return;
    }
    const uint32_t done = *total, count = settle_chunk(own, held, args.threshold);
    if (thread < count) {
        all[i] = held[thread];
        write_index(&args, part.image, done + thread, held[thread].row);
    }
    if (!thread) {
        of_chunks[args.chunk % 2 * args.lists.batch] = count;
        *(int64_t *)visum_row(&args.count, part.image, 0) = *total = done + count;
    }
}
