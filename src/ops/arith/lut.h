/* What the C and CUDA code of lut share. */
#ifndef VISUM_OPS_ARITH_LUT_H
#define VISUM_OPS_ARITH_LUT_H

#include "core/element.h"

enum { LUT_THREADS = 256, LUT_CHUNK_BYTES = 16, LUT_BYTE_CHUNKS = 2, LUT_BYTE_CHANNELS = 16 };

typedef struct lut_task {
    visum_view src, mask, dst; /* the mask has no data if there is none */
    const uint8_t *table;
    int64_t entry_stride;
    int64_t channels; /* of the result */
    int64_t parts;    /* the jobs or blocks that share a row */
    int32_t index_bytes, value_bytes;
    bool src_has_channels, table_has_channels; /* otherwise one channel serves all */
} lut_task;

/* The bits of the result's channel `c` at pixel `x`, from a row of the source. */
VISUM_INLINE uint64_t lut_value(const lut_task *task, const uint8_t *row, int64_t x, int64_t c,
                                int value_bytes)
{
    const int64_t at = task->src_has_channels ? x * task->channels + c : x;
    const int64_t index = task->index_bytes == 1 ? row[at] : ((const uint16_t *)row)[at];
    const uint8_t *entry = task->table + index * task->entry_stride;
    return visum_load_bits(entry + (task->table_has_channels ? c * value_bytes : 0), value_bytes);
}

#endif
