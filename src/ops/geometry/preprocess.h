/* The kernel of preprocess, as C and CUDA both see it. */
#ifndef VISUM_OPS_GEOMETRY_PREPROCESS_H
#define VISUM_OPS_GEOMETRY_PREPROCESS_H

#include "ops/color/yuv.h"
#include "ops/geometry/resize.h"
#include "ops/layout/to_tensor.h"

enum { ITEMS_AT_ONCE = 64 };

/* The part of a source that makes one image of the tensor. */
typedef struct preprocess_item {
    const uint8_t *data, *chroma;
    int32_t row_stride, chroma_stride;
    visum_size size, resized;
    visum_point corner; /* of the resized image, in the tensor's */
    visum_point phase;  /* 1 where it starts in the middle of a chroma sample */
} preprocess_item;

typedef struct preprocess_args {
    uint8_t *dst;
    int64_t pixel_stride, row_stride, channel_stride, batch_stride;
    visum_size size;
    int32_t channels, is_half, filter;
    uint32_t order;   /* a hex digit for each channel */
    uint32_t outside; /* a byte for each */
    channel_map maps[4];
    yuv_decoding decoding;
    resize_tiling tiling;
    preprocess_item items[ITEMS_AT_ONCE];
} preprocess_args;

#endif
