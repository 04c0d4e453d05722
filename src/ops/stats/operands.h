/* What the descriptors of the statistics have in common. */
#ifndef VISUM_OPS_STATS_OPERANDS_H
#define VISUM_OPS_STATS_OPERANDS_H

#include "core/op.h"

/* The types whose every value an f64 holds. */
enum { STATS_TYPES_IN_F64 = VISUM_TYPES_ALL & ~(1 << VISUM_U64 | 1 << VISUM_S64) };

#define STATS_SOURCE                                                                               \
    {                                                                                              \
        .name = "src", .help = "the image", .types = VISUM_TYPES_ALL                               \
    }
#define STATS_MASK                                                                                 \
    {                                                                                              \
        .name = "mask", .help = "pixels count where it is not 0", .kind = VISUM_OPERAND_MASK,      \
        .optional = 1, .types = 1 << VISUM_U8, .max_channels = 1                                   \
    }

#endif
