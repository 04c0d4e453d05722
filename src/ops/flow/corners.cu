/* A block takes an image's peaks from the best down, a chunk at a time. */
#include "ops/detect/lists_device.h"

#include "ops/flow/corners.h"

/* A bit for each of the first `count` of 32 that is too near. */
VISUM_INLINE uint32_t find_rivals(const corner_args *args, corner_place own,
                                  const corner_place *others, int32_t count)
{
    uint32_t found = 0;
    VISUM_NO_UNROLL
    for (int32_t first = 24; first >= 0; first -= 8) {
        VISUM_UNROLL
        for (int32_t i = 7; i >= 0; i--)
            found =
                visum_funnel_right((uint32_t)spare_room(args, own, others[first + i]), found, 31);
    }
    return count < 32 ? found & ((1U << count) - 1) : found;
}

/* Returns a word of those that stay, as find_staying() does. Those that are not crowded already
 * close ranks first, since late chunks have few. */
VISUM_INLINE uint32_t settle_chunk(const corner_args *args, sort_key *own, bool is_alive)
{
    uint32_t *words = (uint32_t *)visum_shared() + 64, rivals[32];
    uint64_t *held = (uint64_t *)(words + 32);
    corner_place *places = (corner_place *)(held + CORNER_CHUNK);
    const uint32_t in_warp = visum_ballot(is_alive);
    if (!visum_lane())
        words[visum_warp()] = in_warp;
    visum_barrier();
    const uint32_t alive = words[visum_lane()], place = place_among(alive);
    const int32_t count = (int32_t)visum_warp_sum32((uint32_t)visum_count_bits(alive)),
                  i = visum_thread();
    if (is_alive)
        held[place] = own->high;
    if (i >= count)
        held[i] = 0;
    visum_barrier();
    own->high = held[i];
    places[i] = unpack_place(place_in_key(*own));
    visum_barrier();
    VISUM_UNROLL
    for (int run = 0; run < 32; run++)
        rivals[run] = i < count && 32 * run < i
                          ? find_rivals(args, places[i], places + 32 * (int64_t)run, i - 32 * run)
                          : 0;
    return find_staying(rivals, i < count);
}

VISUM_KERNEL(flow_choose_corners, corner_args, CORNER_CHUNK, 1)
{
    const int64_t image = visum_block();
    const sort_key *sorted = args.lists.sorted + image * args.lists.capacity;
    const uint32_t length = list_length(&args.lists, image), room = (uint32_t)args.points.height;
    uint32_t done = 0;
    for (uint32_t first = 0; first < length && done < room; first += CORNER_CHUNK) {
        const uint32_t i = first + (uint32_t)visum_thread();
        sort_key own = sorted[i < length ? i : first];
        const uint32_t staying =
            settle_chunk(&args, &own, i < length && !is_crowded(&args, image, place_in_key(own)));
        const uint32_t index = done + place_among(staying);
        if (visum_shuffle(staying, visum_warp()) >> visum_lane() & 1 && index < room)
            accept_corner(&args, image, index, own);
        done += visum_warp_sum32((uint32_t)visum_count_bits(staying));
        visum_barrier();
    }
    done = done < room ? done : room;
    pad_corners(&args, image, (int64_t)done + visum_thread(), CORNER_CHUNK);
    if (!visum_thread())
        *(int64_t *)visum_row(&args.count, image, 0) = done;
}
