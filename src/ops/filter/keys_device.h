/* Ordering words of keys of KEY_BYTES on the GPU. */
#ifndef VISUM_OPS_FILTER_KEYS_DEVICE_H
#define VISUM_OPS_FILTER_KEYS_DEVICE_H

#include "ops/filter/keys.h"
#include "ops/filter/tile_device.h"

typedef uint32_t keys;

/* There is no instruction for bytes, but there is one for their difference d, and the least is
 * (a + b - d) / 2. The word's sum loses only its top bit. */
VISUM_INLINE keys keys_min(keys a, keys b, int size)
{
    if (size == 1)
        return ((a + b - visum_absdiff4(a, b)) >> 1) + (a & b & 0x80000000);
    const keys whole = (keys)visum_min32((int32_t)a, (int32_t)b);
    return size == 4 ? whole
                     : visum_permute((keys)visum_min32((int32_t)(a << 16), (int32_t)(b << 16)),
                                     whole, 0x7632);
}

VISUM_INLINE keys keys_max(keys a, keys b, int size)
{
    if (size == 1)
        return ((a + b + visum_absdiff4(a, b)) >> 1) + ((a | b) & 0x80000000);
    const keys whole = (keys)visum_max32((int32_t)a, (int32_t)b);
    return size == 4 ? whole
                     : visum_permute((keys)visum_max32((int32_t)(a << 16), (int32_t)(b << 16)),
                                     whole, 0x7632);
}

VISUM_INLINE void keys_order(keys *low, keys *high, int size)
{
    const keys least = keys_min(*low, *high, size);
    *high = size == 4 ? keys_max(*low, *high, size) : *low ^ *high ^ least;
    *low = least;
}

/* At any byte of shared memory, plus `below`, which is a multiple of 4. */
VISUM_INLINE keys staged_keys_below(int32_t at, int32_t below, uint32_t flip)
{
    const uint32_t *words = (const uint32_t *)(visum_shared() + ((at & ~3) + below));
    return word_to_keys(
        KEY_BYTES == 4 ? words[0] : visum_funnel_right(words[0], words[1], 8 * (uint32_t)(at & 3)),
        flip, KEY_BYTES);
}

/* For a whole warp: a word of keys for each of some rows. */
VISUM_INLINE void store_keys(visum_runs *runs, keys *results, int rows, uint32_t flip)
{
    VISUM_UNROLL
    for (int r = 0; r < rows; r++)
        results[r] = word_from_keys(results[r], flip, KEY_BYTES);
    visum_store_runs(runs, results, 1, rows);
}

#endif
