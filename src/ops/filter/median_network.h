/* Medians of 3x3 and 5x5 by networks, on the `keys` of keys_device.h or keys_simd.h, which must
 * come first. Each row of a window is sorted once, and two results, one above the other, share the
 * work on the rows that they have in common. */
#ifndef VISUM_OPS_FILTER_MEDIAN_NETWORK_H
#define VISUM_OPS_FILTER_MEDIAN_NETWORK_H

#include "core/portable.h"

/* Pairs to put in order; and for Batcher's merges of two sorted halves, where the ranks end up. */
VISUM_TABLE uint8_t sort_3[3][2] = {{0, 1}, {1, 2}, {0, 1}};
VISUM_TABLE uint8_t sort_5[9][2] = {{0, 1}, {3, 4}, {2, 4}, {2, 3}, {0, 3},
                                    {0, 2}, {1, 4}, {1, 3}, {1, 2}};
VISUM_TABLE uint8_t merge_10[13][2] = {{0, 5}, {4, 9}, {4, 5}, {2, 7}, {2, 4}, {7, 5}, {1, 6},
                                       {3, 8}, {3, 6}, {1, 2}, {3, 4}, {6, 7}, {8, 5}};
VISUM_TABLE uint8_t ranks_of_10[10] = {0, 1, 2, 3, 4, 6, 7, 8, 5, 9};
VISUM_TABLE uint8_t merge_middle_of_20[25][2] = {
    {0, 10}, {8, 18},  {8, 10}, {4, 14},  {4, 8},  {14, 10}, {2, 12}, {6, 16},  {6, 12},
    {6, 8},  {12, 14}, {1, 11}, {9, 19},  {9, 11}, {5, 15},  {5, 9},  {15, 11}, {3, 13},
    {7, 17}, {7, 13},  {7, 9},  {13, 15}, {7, 8},  {9, 12},  {13, 14}};
VISUM_TABLE uint8_t ranks_7_to_12[6] = {7, 8, 9, 12, 13, 14};

/* VISUM_UNROLL leaves it to the host's compiler, or stops at 16. */
#if defined(VISUM_SANITIZED) || defined(VISUM_STANDIN)
#define UNROLL_NETWORK
#elif defined(__NVCC__) || defined(__clang__)
#define UNROLL_NETWORK _Pragma("unroll")
#else
#define UNROLL_NETWORK _Pragma("GCC unroll 40")
#endif

#define RUN_NETWORK(values, network, size)                                                         \
    do {                                                                                           \
        UNROLL_NETWORK                                                                             \
        for (unsigned i = 0; i < sizeof(network) / 2; i++)                                         \
            keys_order(&(values)[(network)[i][0]], &(values)[(network)[i][1]], size);              \
    } while (0)

VISUM_INLINE void copy_keys(keys *to, const keys *from, int count)
{
    VISUM_UNROLL
    for (int i = 0; i < count; i++)
        to[i] = from[i];
}

/* A window on its way down, two rows at a time. */
typedef struct median_state {
    keys top[5];    /* the upper result's first row */
    keys second[5]; /* for 3x3 its second row, and for 5x5 its third */
    keys last[5];   /* for 5x5 its fourth row */
    keys pair[10];  /* for 5x5 its second and third, merged */
} median_state;

VISUM_INLINE keys median_of_three(keys a, keys b, keys c, int size)
{
    keys_order(&a, &b, size);
    return keys_max(a, keys_min(b, c, size), size);
}

VISUM_INLINE void advance_3(median_state *state, keys rows[2][5], keys results[2], int size)
{
    keys *shared = rows[0];
    const keys low = keys_max(state->second[0], shared[0], size),
               high = keys_min(state->second[2], shared[2], size);
    keys below = state->second[1], above = shared[1];
    keys_order(&below, &above, size);
    VISUM_UNROLL
    for (int i = 0; i < 2; i++) {
        const keys *own = i ? rows[1] : state->top;
        results[i] = median_of_three(keys_max(low, own[0], size),
                                     keys_max(below, keys_min(above, own[1], size), size),
                                     keys_min(high, own[2], size), size);
    }
    copy_keys(state->top, shared, 3);
    copy_keys(state->second, rows[1], 3);
}

VISUM_INLINE void advance_5(median_state *state, keys rows[2][5], keys results[2], int size)
{
    keys both[10], all[20];
    copy_keys(both, state->last, 5);
    copy_keys(both + 5, rows[0], 5);
    RUN_NETWORK(both, merge_10, size);
    VISUM_UNROLL
    for (int i = 0; i < 10; i++) {
        all[i] = state->pair[i];
        all[10 + i] = state->pair[i] = both[ranks_of_10[i]];
    }
    RUN_NETWORK(all, merge_middle_of_20, size);
    /* Only six of the shared keys can be a median, which is the sixth of those and a row. */
    VISUM_UNROLL
    for (int i = 0; i < 2; i++) {
        const keys *own = i ? rows[1] : state->top;
        results[i] = all[ranks_7_to_12[5]];
        VISUM_UNROLL
        for (int k = 0; k < 5; k++)
            results[i] =
                keys_min(results[i], keys_max(all[ranks_7_to_12[k]], own[4 - k], size), size);
    }
    copy_keys(state->top, state->second, 5);
    copy_keys(state->second, rows[0], 5);
    copy_keys(state->last, rows[1], 5);
}

/* Takes the next two rows of a window of `side`, and gives the two medians that end in them. Those
 * of the first side / 2 turns mean nothing. */
VISUM_INLINE void advance_median(median_state *state, keys rows[2][5], keys results[2], int side,
                                 int size)
{
    VISUM_UNROLL
    for (int r = 0; r < 2; r++) {
        if (side == 3)
            RUN_NETWORK(rows[r], sort_3, size);
        else
            RUN_NETWORK(rows[r], sort_5, size);
    }
    if (side == 3)
        advance_3(state, rows, results, size);
    else
        advance_5(state, rows, results, size);
}

#endif
