/* Kernels that take a list for each image. */
#ifndef VISUM_OPS_DETECT_LISTS_DEVICE_H
#define VISUM_OPS_DETECT_LISTS_DEVICE_H

#include "cuda/device.h"
#include "ops/detect/sort.h"

typedef struct list_place {
    int64_t image;
    uint32_t index;
} list_place;

/* The block's first item, where each list has so many, and blocks take `share` each. */
VISUM_INLINE list_place list_part(int64_t items, uint32_t share)
{
    const uint32_t blocks = ((uint32_t)items + share - 1) / share, block = (uint32_t)visum_block();
    const list_place place = {block / blocks, block % blocks * share};
    return place;
}

/* The thread's, which may lie past the end. */
VISUM_INLINE list_place list_item(int64_t items)
{
    list_place place = list_part(items, LIST_THREADS);
    place.index += (uint32_t)visum_thread();
    return place;
}

#endif
