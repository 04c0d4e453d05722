/* Sorting lists whose lengths only the device knows. Shared by C and CUDA. */
#ifndef VISUM_OPS_DETECT_SORT_H
#define VISUM_OPS_DETECT_SORT_H

#include "core/portable.h"

/* No two of a list are equal, since the low bits hold an index. */
typedef struct __attribute__((aligned(16))) sort_key {
    uint64_t high, low;
} sort_key;

enum { KEY_INDEX_BITS = 20, SORT_CHUNK = 1024, MERGE_WAYS = 16, LIST_THREADS = 256 };

VISUM_INLINE uint32_t index_in_key(sort_key key)
{
    return (uint32_t)key.low & ((1 << KEY_INDEX_BITS) - 1);
}

VISUM_INLINE bool comes_before(sort_key a, sort_key b)
{
    return (a.high < b.high) | ((a.high == b.high) & (a.low < b.low));
}

/* A list for each image, `capacity` apart. */
typedef struct key_lists {
    sort_key *keys, *sorted; /* sorting spoils the first */
    uint32_t *counts;        /* a list that has outgrown its capacity is taken as empty */
    int32_t capacity, batch;
} key_lists;

/* One launch: it sorts runs of so many keys, or merges such runs. */
typedef struct sort_pass {
    key_lists lists;
    const sort_key *from;
    sort_key *to;
    uint32_t run;
} sort_pass;

VISUM_INLINE uint32_t list_length(const key_lists *lists, int64_t image)
{
    return lists->counts[image] > (uint32_t)lists->capacity ? 0 : lists->counts[image];
}

#endif
