#include <stdlib.h>

#include "core/repack.h"
#include "simd/blocks.h"

VISUM_INLINE void move_pieces(const repack_plan *plan, const repack_span *span, int64_t first,
                              size_t size)
{
    const int64_t step = plan->step, pixel_bytes = plan->dst.pixel_bytes, width = span->width;
    const repack_pick *pick = plan->picks;
    for (int plane = 0; plane < plan->dst.count; plane++) {
        for (int piece = 0; piece < plan->pieces; piece++, pick++) {
            const uint8_t *from = span->src[pick->plane] + pick->byte;
            uint8_t *to = span->dst[plane] + (size_t)piece * size;
            for (int64_t x = first; x < width; x++)
                memcpy(to + x * pixel_bytes, from + x * step, size);
        }
    }
}

static void repack_rest(const repack_tables *tables, const repack_span *span, int64_t first)
{
    switch (tables->piece_bytes) {
    case 1: move_pieces(&tables->plan, span, first, 1); break;
    case 2: move_pieces(&tables->plan, span, first, 2); break;
    case 4: move_pieces(&tables->plan, span, first, 4); break;
    default: move_pieces(&tables->plan, span, first, 8); break;
    }
}

/* The blocks of a span's first group, and how far apart groups lie. */
typedef struct groups {
    const uint8_t *in[REPACK_MAX_INPUTS];
    uint8_t *out[REPACK_MAX_OUTPUTS];
    int64_t in_step, out_step, count;
    /* What to prefetch with each of those blocks, and how that moves with each group of input. */
    int64_t ahead_step;
    uintptr_t in_ahead[REPACK_MAX_INPUTS], out_ahead[REPACK_MAX_OUTPUTS];
} groups;

/* The processor's own prefetching starts anew at each page, and is slow to follow mirrored rows.
 * So we ask for the next row, in ascending order; or in a long row, for a place further on. */
static bool prefetches_next_row(const repack_plan *plan)
{
    enum { SHORT_ROW_BYTES = 32768 };
    return plan->height > 1 && plan->width * abs(plan->step) <= SHORT_ROW_BYTES;
}

/* From the span's first pixel in a plane, to the first place to ask for. */
static uintptr_t look_ahead(const repack_plan *plan, const repack_span *span,
                            const repack_plane *plane, int64_t step)
{
    enum { DISTANCE = 4096 };
    if (prefetches_next_row(plan))
        return (uintptr_t)(plane->row_stride + visum_min((span->width - 1) * step, 0));
    return (uintptr_t)(step < 0 ? -DISTANCE : DISTANCE);
}

static void next_block(int64_t *plane, int64_t *byte, int64_t group_bytes)
{
    *byte += BLOCK_BYTES;
    if (*byte == group_bytes) {
        *byte = 0;
        ++*plane;
    }
}

static void find_groups(groups *found, const repack_tables *tables, const repack_span *span)
{
    const repack_plan *plan = &tables->plan;
    found->in_step = (int64_t)tables->group * plan->step;
    found->out_step = (int64_t)tables->group * plan->dst.pixel_bytes;
    found->ahead_step = prefetches_next_row(plan) ? llabs(found->in_step) : found->in_step;
    const int64_t lowest = plan->step < 0 ? found->in_step - plan->step : 0;
    int64_t plane = 0, byte = 0;
    for (int i = 0; i < tables->inputs; i++) {
        found->in[i] = span->src[plane] + (lowest + byte);
        found->in_ahead[i] = (uintptr_t)span->src[plane] + (uintptr_t)(byte * BLOCKS) +
                             look_ahead(plan, span, &plan->src.planes[plane], plan->step);
        next_block(&plane, &byte, llabs(found->in_step));
    }
    plane = 0;
    for (int i = 0; i < tables->outputs; i++) {
        found->out[i] = span->dst[plane] + byte;
        found->out_ahead[i] =
            (uintptr_t)span->dst[plane] + (uintptr_t)(byte * BLOCKS) +
            look_ahead(plan, span, &plan->dst.planes[plane], plan->dst.pixel_bytes);
        next_block(&plane, &byte, found->out_step);
    }
}

/* One group at a time, in a short row. */
static void repack_group(const repack_tables *tables, const groups *all, int64_t group)
{
    for (int out = 0; out < tables->outputs; out++) {
        vu8 v = {0};
        for (int in = 0; in < tables->inputs; in++)
            v |= vu8_lookup(vu8_load_blocks(all->in[in] + group * all->in_step, 0),
                            vu8_load_blocks(tables->indices[out][in], 0));
        vu8_store_blocks(all->out[out] + group * all->out_step, 0, v);
    }
}

VISUM_INLINE vu8 load_groups(const uint8_t *from, int64_t step)
{
    return step == BLOCK_BYTES ? vu8_load(from) : vu8_load_blocks(from, step);
}

VISUM_INLINE void store_groups(uint8_t *to, int64_t step, vu8 v)
{
    if (step == BLOCK_BYTES)
        vu8_store(to, v);
    else
        vu8_store_blocks(to, step, v);
}

/* A vector holds a block from each of several groups. The last pass overlaps the one before. */
VISUM_INLINE void repack_groups(const repack_tables *tables, const groups *given, int inputs,
                                int outputs)
{
    const groups all = *given;
    vu8 indices[REPACK_MAX_OUTPUTS][REPACK_MAX_INPUTS], blocks[REPACK_MAX_INPUTS];
    for (int out = 0; out < outputs; out++)
        for (int in = 0; in < inputs; in++)
            indices[out][in] = vu8_load_blocks(tables->indices[out][in], 0);
    for (int64_t next = 0; next < all.count; next += BLOCKS) {
        const int64_t group = visum_min(next, all.count - BLOCKS);
#pragma GCC unroll 6
        for (int in = 0; in < inputs; in++) {
            prefetch(all.in_ahead[in], group * all.ahead_step);
            blocks[in] = load_groups(all.in[in] + group * all.in_step, all.in_step);
        }
#pragma GCC unroll 6
        for (int out = 0; out < outputs; out++) {
            vu8 v = {0};
#pragma GCC unroll 6
            for (int in = 0; in < inputs; in++)
                v |= vu8_lookup(blocks[in], indices[out][in]);
            prefetch(all.out_ahead[out], group * all.out_step);
            store_groups(all.out[out] + group * all.out_step, all.out_step, v);
        }
    }
}

/* The commonest counts keep their tables in registers. */
static void repack_vectors(const repack_tables *tables, const groups *all)
{
    switch (tables->inputs * 16 + tables->outputs) {
    case 0x11: repack_groups(tables, all, 1, 1); break;
    case 0x21: repack_groups(tables, all, 2, 1); break;
    case 0x22: repack_groups(tables, all, 2, 2); break;
    case 0x33: repack_groups(tables, all, 3, 3); break;
    case 0x63: repack_groups(tables, all, 6, 3); break;
    case 0x44: repack_groups(tables, all, 4, 4); break;
    default: repack_groups(tables, all, tables->inputs, tables->outputs); break;
    }
}

void VISUM_SIMD(visum_repack_span)(const repack_tables *tables, const repack_span *span)
{
    /* A group reads the gap beside each of its pixels, which the last one, or if the row is
     * mirrored the first, does not have. */
    const bool has_gaps = abs(tables->plan.step) > tables->plan.src.pixel_bytes;
    const bool by_groups =
        !(has_gaps && tables->plan.step < 0) && tables->group && VECTOR_HAS_LOOKUP;
    groups all;
    all.count = by_groups ? (span->width - has_gaps) / tables->group : 0;
    if (all.count)
        find_groups(&all, tables, span);
    if (all.count >= BLOCKS)
        repack_vectors(tables, &all);
    else
        for (int64_t group = 0; group < all.count; group++)
            repack_group(tables, &all, group);
    if (all.count * tables->group < span->width)
        repack_rest(tables, span, all.count * tables->group);
}
