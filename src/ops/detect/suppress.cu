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

VISUM_KERNEL(suppress_gather, suppress_task, LIST_THREADS, 4)
{
    const list_place at = list_item(args.lists.capacity);
    const int64_t place = at.image * args.lists.capacity + at.index;
    if (at.index < list_length(&args.lists, at.image))
        args.candidates[place] =
            read_candidate(&args, at.image, index_in_key(args.lists.sorted[place]));
}

/* A bit for each of up to 32 boxes that would suppress this one. */
VISUM_INLINE uint32_t find_rivals(const candidate *run, int32_t count, const candidate *own,
                                  float threshold)
{
    uint32_t rivals = 0;
    for (int32_t k = 0; k < visum_min32(count, 32); k++)
        rivals |= (uint32_t)suppresses(run + k, own, threshold) << k;
    return rivals;
}

/* A block's boxes, from `args.chunk` on, meet a run of those that the chunk before kept. Those of
 * the chunk also meet a run of the chunk itself. A box that goes meanwhile has no say later, so it
 * does not matter whether others see that. */
VISUM_KERNEL(suppress_compare, suppress_task, LIST_THREADS, 4)
{
    const int32_t first = args.chunk * SUPPRESS_CHUNK, runs = runs_in_chunk(&args);
    const list_place at = list_item(boxes_to_compare(&args));
    const int32_t image = (int32_t)at.image / runs, start = (int32_t)at.image % runs * 32,
                  i = (int32_t)at.index, left = (int32_t)list_length(&args.lists, image) - first,
                  kept = args.chunk ? (int32_t)args.kept[args.lists.batch + image] : 0;
    if (i - visum_thread() >= left || (i >= SUPPRESS_CHUNK && start >= kept))
        return;
    candidate *chunk = args.candidates + (int64_t)image * args.lists.capacity + first,
              *held = (candidate *)visum_shared();
    if (visum_warp() < 2 && start + visum_lane() < (visum_warp() ? left : kept))
        held[visum_thread()] = chunk[start + visum_lane() - (visum_warp() ? 0 : SUPPRESS_CHUNK)];
    const candidate own = chunk[visum_min32(i, left - 1)];
    visum_barrier();
    if (i >= left || !(own.area > 0))
        return;
    if (find_rivals(held, kept - start, &own, args.threshold))
        chunk[i].area = 0;
    else if (i < SUPPRESS_CHUNK && start < i)
        args.rivals[at.image * 32 * runs + i] =
            find_rivals(held + 32, i - start, &own, args.threshold);
}

/* The boxes that a chunk keeps go to its start. */
VISUM_KERNEL(suppress_settle, suppress_task, SUPPRESS_CHUNK, 1)
{
    const int64_t image = visum_block(), runs = runs_in_chunk(&args);
    const int32_t first = args.chunk * SUPPRESS_CHUNK, i = visum_thread(),
                  left = (int32_t)list_length(&args.lists, image) - first;
    if (left <= 0) {
        if (!args.chunk && !i)
            *(int64_t *)visum_row(&args.count, image, 0) = 0;
        return;
    }
    candidate *chunk = args.candidates + image * args.lists.capacity + first;
    const bool is_alive = i < left && chunk[i].area > 0;
    const uint32_t row = is_alive ? chunk[i].row : 0;
    uint32_t rivals[32];
    VISUM_UNROLL
    for (int run = 0; run < 32; run++)
        rivals[run] =
            is_alive && 32 * run < i ? args.rivals[(image * runs + run) * 32 * runs + i] : 0;
    const uint32_t done = args.kept[image], word = find_staying(rivals, is_alive),
                   in_warp = visum_shuffle(word, visum_warp()),
                   count = visum_warp_sum32((uint32_t)visum_count_bits(word)),
                   place = place_among(word);
    if (in_warp >> visum_lane() & 1) {
        chunk[place] = read_candidate(&args, image, row);
        write_index(&args, image, done + place, row);
    }
    if (!i) {
        args.kept[args.lists.batch + image] = count;
        *(int64_t *)visum_row(&args.count, image, 0) = args.kept[image] = done + count;
    }
}
