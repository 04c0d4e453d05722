/* A thread's walk over its chunks; see chunk_plan.h. A kernel defines BITS, the width of an
 * element, and struct chunk_sink, find_images(), add_chunk() and add_edge(), which are declared
 * here. */
#ifndef VISUM_OPS_STATS_CHUNKS_H
#define VISUM_OPS_STATS_CHUNKS_H

#include "core/element.h"
#include "cuda/reduce.h"
#include "ops/stats/chunk_plan.h"

enum { ELEMENT_BYTES = BITS / 8, LANES = CHUNK_BYTES / ELEMENT_BYTES, QUADS = LANES / 4 };

typedef struct chunk {
    visum_words4 src, other; /* `other` is zeros if there is none */
    uint32_t mask[QUADS];    /* a byte for each lane */
} chunk;

/* One image of each operand. Those that are absent are NULL. */
typedef struct chunk_images {
    const uint8_t *src, *other, *mask;
    int64_t src_stride, other_stride, mask_stride;
} chunk_images;

typedef struct chunk_walk {
    visum_block_share share;
    chunk_images images;
    uint32_t x, y;  /* the first chunk's first element */
    uint32_t first; /* its index in the image */
    uint32_t end;   /* no chunk starts here or later; 0 if the thread has none */
} chunk_walk;

typedef struct chunk_sink chunk_sink;

VISUM_INLINE chunk_images find_images(const chunk_sink *of, uint32_t image);

/* `step` counts the thread's chunks. A plain chunk has nothing but `src`. */
VISUM_INLINE void add_chunk(chunk_sink *to, const chunk *from, uint32_t step, bool plain);

/* Element `index` of the image, which the mask lets count. */
VISUM_INLINE void add_edge(chunk_sink *to, uint32_t bits, uint32_t other, uint32_t index,
                           uint32_t channel);

VISUM_INLINE uint32_t lane_bits(const uint32_t *words, int lane)
{
    return words[lane * BITS / 32] >> lane * BITS % 32 & 0xffffffff >> (32 - BITS);
}

VISUM_INLINE bool lane_counts(const chunk *of, int lane, bool plain)
{
    return plain || of->mask[lane / 4] & 0xffU << lane % 4 * 8;
}

/* The top bit of each byte that is not 0, among others. */
VISUM_INLINE uint32_t flag_nonzero_bytes(uint32_t bytes)
{
    return ((bytes & 0x7f7f7f7f) + 0x7f7f7f7f) | bytes;
}

/* All ones in the elements of a word that count. */
VISUM_INLINE uint32_t counted_bits(const chunk *of, int word, bool plain)
{
    if (plain)
        return 0xffffffff;
    const uint32_t selector = BITS == 8    ? 0xba98
                              : BITS == 16 ? 0x9988 + word % 2 * 0x2222
                                           : 0x8888 + word * 0x1111;
    return visum_permute(flag_nonzero_bytes(of->mask[word * QUADS / 4]), 0, selector);
}

/* The element where the first chunk of a row starts. */
VISUM_INLINE uint32_t first_chunk(const uint8_t *row, uint32_t margin)
{
    return margin + (0 - (uint32_t)(uintptr_t)row / ELEMENT_BYTES - margin) % LANES;
}

VISUM_INLINE void start_rows(chunk_walk *walk, const chunk_plan *plan)
{
    const uint32_t thread = walk->share.thread;
    walk->y = thread < plan->across ? 0 : thread / plan->across;
    walk->x = first_chunk(walk->images.src + walk->y * walk->images.src_stride, plan->margin) +
              (thread - walk->y * plan->across) * LANES;
    walk->first = walk->y * plan->row_elements + walk->x;
    if (walk->y < plan->down && walk->x + LANES + plan->margin <= plan->row_elements)
        walk->end = plan->height * plan->row_elements - LANES - plan->margin + 1;
}

VISUM_INLINE chunk_walk start_chunks(const chunk_sink *sink, const chunk_plan *plan, uint32_t parts)
{
    chunk_walk walk = {{0, 0, 0}, {plan->flat, 0, 0, 0, 0, 0}, 0, 0, 0, 0};
    if (plan->flat) {
        walk.share.part = (uint32_t)visum_block();
        walk.share.thread = (uint32_t)visum_global_thread();
        walk.first = walk.x = walk.share.thread * LANES;
        walk.end = walk.share.thread < plan->across ? plan->row_elements : 0;
    } else {
        walk.share = visum_find_block_share(parts);
        walk.images = find_images(sink, walk.share.image);
        start_rows(&walk, plan);
    }
    return walk;
}

/* That of lane 0. */
VISUM_INLINE uint32_t first_channel(chunk_walk walk, const chunk_plan *plan)
{
    return plan->channels == 3 ? walk.x % 3 : walk.x & (plan->channels - 1);
}

VISUM_INLINE uint32_t next_channel(uint32_t channel, const chunk_plan *plan)
{
    return channel + 1 < plan->channels ? channel + 1 : 0;
}

VISUM_INLINE void walk_plain_chunks(chunk_sink *to, const chunk_plan *plan, const uint8_t *src,
                                    chunk_walk walk)
{
    VISUM_NO_UNROLL
    for (uint32_t step = 0, index = walk.first; index < walk.end; step += CHUNKS_IN_FLIGHT) {
        chunk chunks[CHUNKS_IN_FLIGHT];
        VISUM_UNROLL
        for (uint32_t i = 0; i < CHUNKS_IN_FLIGHT; i++, src += plan->src_step)
            if (index + i * plan->step < walk.end)
                chunks[i].src = visum_load16(src);
        VISUM_UNROLL
        for (uint32_t i = 0; i < CHUNKS_IN_FLIGHT; i++, index += plan->step)
            if (index < walk.end)
                add_chunk(to, &chunks[i], step + i, true);
    }
}

VISUM_INLINE visum_words4 load_unaligned(const uint8_t *from)
{
    if ((uint32_t)(uintptr_t)from % 16 == 0)
        return visum_load16(from);
    const uint32_t skew = (uint32_t)(uintptr_t)from % 4;
    const uint32_t *words = (const uint32_t *)(from - skew);
    visum_words4 bytes;
    VISUM_UNROLL
    for (int i = 0; i < 4; i++)
        bytes.word[i] = visum_funnel_right(words[i], words[i + 1], 8 * skew);
    return bytes;
}

/* The mask's bytes for four lanes lie within two words, from which `selector` picks them. */
typedef struct mask_quad {
    uint32_t word, selector;
} mask_quad;

/* For the lanes from `channel` on, which may be past the last, of the pixel whose mask is `byte`.
 */
VISUM_INLINE mask_quad find_mask_quad(const chunk_plan *plan, uint32_t byte, uint32_t channel)
{
    const uint32_t pixels = channel * plan->inverse_channels >> 8;
    const uint32_t digits = plan->pixel_digits >> 4 * (channel - pixels * plan->channels);
    const mask_quad quad = {(byte + pixels) / 4, digits + (byte + pixels) % 4 * 0x1111};
    return quad;
}

VISUM_INLINE void walk_other_chunks(chunk_sink *to, const chunk_plan *plan, const uint8_t *src,
                                    chunk_walk walk)
{
    const chunk_images *images = &walk.images;
    const uintptr_t mask_start =
        (uintptr_t)images->mask + walk.y * images->mask_stride + walk.x / plan->channels;
    mask_quad quads[QUADS];
    VISUM_UNROLL
    for (int quad = 0; quad < QUADS; quad++)
        quads[quad] = find_mask_quad(plan, mask_start % 4, first_channel(walk, plan) + 4 * quad);
    int64_t mask_at = (int64_t)(mask_start - mask_start % 4 - (uintptr_t)images->mask);
    int64_t other_at = walk.y * images->other_stride + (int64_t)walk.x * ELEMENT_BYTES;
    VISUM_NO_UNROLL
    for (uint32_t step = 0, index = walk.first; index < walk.end; step++, index += plan->step) {
        chunk loaded = {visum_load16(src), {{0, 0, 0, 0}}, {0}};
        if (images->other)
            loaded.other = load_unaligned(images->other + other_at);
        VISUM_UNROLL
        for (int quad = 0; quad < QUADS; quad++) {
            loaded.mask[quad] = 0xffffffff;
            if (!images->mask)
                continue;
            const uint32_t *words = (const uint32_t *)(images->mask + mask_at) + quads[quad].word;
            loaded.mask[quad] = visum_permute(
                words[0], quads[quad].selector & 0x4000 ? words[1] : 0, quads[quad].selector);
        }
        add_chunk(to, &loaded, step, false);
        src += plan->src_step;
        other_at += plan->other_step;
        mask_at += plan->mask_step;
    }
}

VISUM_INLINE void walk_chunks(chunk_sink *to, const chunk_plan *plan, chunk_walk walk)
{
    const chunk_images *images = &walk.images;
    const uint8_t *src =
        images->src + (walk.y * images->src_stride + (int64_t)walk.x * ELEMENT_BYTES);
    if (images->other || images->mask)
        walk_other_chunks(to, plan, src, walk);
    else
        walk_plain_chunks(to, plan, src, walk);
}

VISUM_INLINE void walk_edges(chunk_sink *to, const chunk_plan *plan, chunk_walk walk)
{
    const chunk_images *images = &walk.images;
    VISUM_NO_UNROLL
    for (uint32_t i = walk.share.thread; i < plan->edge_elements * plan->height;
         i += plan->threads) {
        const uint32_t y = i / plan->edge_elements, edge = i - y * plan->edge_elements;
        const uint8_t *row = images->src + y * images->src_stride;
        const uint32_t start = first_chunk(row, plan->margin);
        const uint32_t room =
            (uint32_t)visum_max32((int32_t)(plan->row_elements - start - plan->margin), 0);
        const uint32_t x = edge < start ? edge : edge + room / LANES * LANES;
        if (x >= plan->row_elements)
            continue;
        const int64_t offset = (int64_t)x * ELEMENT_BYTES;
        const uint32_t bits = (uint32_t)visum_load_bits(row + offset, ELEMENT_BYTES);
        const uint32_t other =
            images->other ? (uint32_t)visum_load_bits(
                                images->other + (y * images->other_stride + offset), ELEMENT_BYTES)
                          : 0;
        if (!images->mask || images->mask[y * images->mask_stride + x / plan->channels])
            add_edge(to, bits, other, y * plan->row_elements + x, x % plan->channels);
    }
}

#endif
