/* The arithmetic of to_tensor, and its work as the CPU and the GPU take it. */
#ifndef VISUM_OPS_LAYOUT_TO_TENSOR_H
#define VISUM_OPS_LAYOUT_TO_TENSOR_H

#include "core/element.h"
#include "core/half.h"
#include "core/repack_kernels.h"

typedef struct channel_map {
    float gain, offset;
} channel_map;

VISUM_INLINE float normalise(const void *element, visum_type type, channel_map map)
{
    const float value = type == VISUM_U8 || type == VISUM_U16 || type == VISUM_F32
                            ? visum_load_sample(element, 0, type)
                            : (float)visum_load_double(element, 0, type);
    return value * map.gain + map.offset;
}

/* For as many channels as a repacking has planes. */
typedef struct tensor_conversion {
    visum_type src_type, dst_type;
    channel_map maps[REPACK_MAX_PLANES];
} tensor_conversion;

typedef struct to_tensor_args {
    repack_args repack;
    tensor_conversion conversion;
} to_tensor_args;

#endif
