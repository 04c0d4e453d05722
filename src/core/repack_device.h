/* The steps of a kernel that repacks. A block stages its segment of the source in shared memory, by
 * aligned loads and at the same alignment, and then picks from that the pieces of aligned words. So
 * neither side's alignment costs anything. */
#ifndef VISUM_CORE_REPACK_DEVICE_H
#define VISUM_CORE_REPACK_DEVICE_H

#include "core/move_device.h"
#include "core/repack_kernels.h"

typedef struct repack_segment {
    uint32_t image, y;
    int64_t x;
    int32_t width;
} repack_segment;

VISUM_INLINE repack_segment find_segment(const repack_args *args)
{
    const uint32_t row = (uint32_t)visum_block() / args->segments;
    repack_segment segment;
    segment.image = args->plan.batch == 1 ? 0 : row / (uint32_t)args->plan.height;
    segment.y = row - segment.image * (uint32_t)args->plan.height;
    segment.x = (int64_t)((uint32_t)visum_block() - row * args->segments) * args->segment_width;
    segment.width = (int32_t)visum_min(args->segment_width, args->plan.width - segment.x);
    return segment;
}

VISUM_INLINE uint8_t *segment_in_plane(const repack_segment *segment, const repack_plane *plane,
                                       int32_t step)
{
    return plane->data + (segment->image * plane->batch_stride + segment->y * plane->row_stride +
                          segment->x * step);
}

/* Where the segment's first pixel of each plane lies in shared memory. */
VISUM_INLINE int32_t *staged_origins(void)
{
    return (int32_t *)visum_shared();
}

VISUM_INLINE void stage_segment(const repack_args *args, const repack_segment *segment)
{
    const int32_t team = visum_thread() >> args->loaders.shift;
    const int32_t rank = visum_thread() - team * args->loaders.size;
    const int32_t last = (segment->width - 1) * args->plan.step, lowest = visum_min32(last, 0);
    const uint8_t *from =
        segment_in_plane(segment, &args->plan.src.planes[team], args->plan.step) + lowest;
    /* Bytes skew..end-1 from here on are the segment's, and begin..whole-1 whole chunks. */
    const int32_t skew = (int32_t)((uintptr_t)from & 15), begin = skew ? 16 : 0;
    const int32_t end = skew + last - 2 * lowest + args->plan.src.pixel_bytes;
    const int32_t whole = visum_max32(end & ~15, begin);
    const int32_t home = REPACK_HEADER_BYTES + team * args->pitch;
    from -= skew;

    visum_words4 chunks[REPACK_LOADS];
    VISUM_UNROLL
    for (int i = 0; i < REPACK_LOADS; i++) {
        const int32_t at = begin + (i * args->loaders.size + rank) * 16;
        if (at < whole)
            chunks[i] = visum_load16(from + at);
    }
    const int32_t edge = rank < 16 ? rank : whole + rank - 16;
    if (edge >= skew && edge < end && (rank < begin || rank >= 16))
        visum_shared()[home + edge] = from[edge];
    VISUM_UNROLL
    for (int i = 0; i < REPACK_LOADS; i++) {
        const int32_t at = begin + (i * args->loaders.size + rank) * 16;
        if (at < whole)
            *(visum_words4 *)(visum_shared() + home + at) = chunks[i];
    }
    if (!rank)
        staged_origins()[team] = home + skew - lowest;
    visum_barrier();
}

/* A thread's part in storing one plane of a segment: `head` single pieces, which bring it to a
 * multiple of 32 bytes, then words, then single pieces again. */
typedef struct repack_share {
    uint8_t *data;
    int32_t plane, rank;
    int32_t head, words; /* no words for a thread that stores none */
    int32_t single;      /* the piece that this thread stores alone, or -1 */
    int32_t last_single; /* likewise, after the words */
} repack_share;

VISUM_INLINE repack_share find_share(const repack_args *args, const repack_segment *segment,
                                     int32_t piece_bytes)
{
    repack_share share;
    share.plane = visum_thread() >> args->storers.shift;
    share.rank = visum_thread() - share.plane * args->storers.size;
    share.data =
        segment_in_plane(segment, &args->plan.dst.planes[share.plane], args->plan.dst.pixel_bytes);
    const int32_t pieces = segment->width * args->plan.pieces, in_word = 4 / piece_bytes;
    share.head = visum_min32((int32_t)(-(uintptr_t)share.data & 31) / piece_bytes, pieces);
    const int32_t words = (int32_t)((uint32_t)(pieces - share.head) / in_word);
    const int32_t last = share.head + words * in_word + share.rank;
    share.words = share.rank < args->word_storers ? words : 0;
    share.single = share.rank < share.head ? share.rank : -1;
    share.last_single = last < pieces ? last : -1;
    return share;
}

/* Where a piece of that plane lies in shared memory. */
VISUM_INLINE int32_t locate_piece(const repack_args *args, int32_t plane, int32_t piece)
{
    const int32_t x = (int32_t)((uint64_t)(uint32_t)piece * args->pieces_reciprocal >> 31);
    const repack_pick *pick = &args->plan.picks[(plane - x) * args->plan.pieces + piece];
    return staged_origins()[pick->plane] + pick->byte + x * args->plan.step;
}

#endif
