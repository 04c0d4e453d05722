/* A block's table of counts in shared memory. For histogram's kernels. */
#ifndef VISUM_OPS_STATS_HISTOGRAM_TABLE_H
#define VISUM_OPS_STATS_HISTOGRAM_TABLE_H

#include "cuda/reduce.h"
#include "ops/stats/histogram.h"

VISUM_INLINE uint32_t *count_table(void)
{
    return (uint32_t *)visum_shared();
}

VISUM_INLINE void clear_table(const histogram_args *args)
{
    const visum_words4 zeros = {{0, 0, 0, 0}};
    VISUM_NO_UNROLL
    for (int32_t i = visum_thread(); i < (int32_t)args->table_words / 4; i += visum_block_threads())
        ((visum_words4 *)visum_shared())[i] = zeros;
    visum_barrier();
}

VISUM_INLINE void count_cell(uint32_t cell, uint32_t copies)
{
    visum_atomic_add32(count_table() + (cell * copies + (visum_thread() & (copies - 1))), 1);
}

/* Each thread starts at another copy, and so at another bank. */
VISUM_INLINE uint32_t sum_copies(const uint32_t *table, uint32_t cell, uint32_t copies)
{
    uint32_t sum = 0;
    for (uint32_t i = 0; i < copies; i++)
        sum += table[cell * copies + ((cell + i) & (copies - 1))];
    return sum;
}

/* Adds a table to the image's totals. Each total counts its arrivals in its top bits, and the last
 * block to reach it stores it. */
VISUM_INLINE void hand_in_table(const histogram_args *args, uint32_t image, const uint32_t *table,
                                uint32_t copies)
{
    const uint64_t arrival = (uint64_t)1 << VISUM_GRID_SUM_BITS;
    const uint32_t bins = (uint32_t)args->task.rule.bins, parts = (uint32_t)args->task.parts;
    const uint32_t cells = (uint32_t)args->task.channels * bins;
    visum_barrier();
    VISUM_NO_UNROLL
    for (uint32_t cell = (uint32_t)visum_thread(); cell < cells; cell += visum_block_threads()) {
        uint64_t total = sum_copies(table, cell, copies);
        if (parts > 1) {
            uint64_t *shared_total = args->totals + ((uint64_t)image * cells + cell);
            total += arrival + visum_atomic_add64(shared_total, total + arrival);
            if (total >> VISUM_GRID_SUM_BITS != parts)
                continue;
            *shared_total = 0;
        }
        counts_of(&args->task, image, cell / bins)[cell % bins] = (int64_t)(total & (arrival - 1));
    }
}

#endif
