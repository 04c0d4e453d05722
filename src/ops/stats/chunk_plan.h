/* How a kernel's threads share an image in chunks, which are aligned loads of 16 bytes.
 *
 * A thread steps down its rows, or along the only row, by an amount that keeps its alignment in
 * every operand and the channel of each of its lanes. So one kernel serves any offset and
 * stride, and several numbers of channels. What no chunk holds, at the edges of the rows, goes
 * element by element. */
#ifndef VISUM_OPS_STATS_CHUNK_PLAN_H
#define VISUM_OPS_STATS_CHUNK_PLAN_H

#include "core/portable.h"

enum {
    CHUNK_BYTES = 16,
    CHUNKS_IN_FLIGHT = 4,
    CHUNK_MAX_CHANNELS = 4,
    CHUNK_MAX_STEPS = 4096,      /* for one thread, so that its sums fit 32 bits */
    CHUNK_MAX_ELEMENTS = 1 << 30 /* in one image, so that their indices do too */
};

typedef struct chunk_plan {
    /* The source, if all the work is one aligned row of whole chunks with no other operand; else
     * NULL. That is the usual case, and its loads can start sooner. */
    const uint8_t *flat;
    int64_t src_step, other_step, mask_step; /* in bytes, from a thread's chunk to its next */
    uint32_t step;                           /* the same in elements */
    uint32_t across, down;                   /* the threads that take chunks */
    uint32_t threads;                        /* in all the blocks of one image */
    uint32_t row_elements, height, channels;
    /* Elements at each end of a row that no chunk holds, since operands that are not aligned as the
     * source is are read in whole words. */
    uint32_t margin;
    uint32_t edge_elements;    /* in one row, at most */
    uint32_t inverse_channels; /* in 256ths, rounded up */
    uint32_t pixel_digits;     /* hex digit i is i / channels */
    uint32_t sign_bits;        /* of every element in a word */
} chunk_plan;

#endif
