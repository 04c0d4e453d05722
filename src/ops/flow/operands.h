/* What the descriptors of operations on frames and flows share. */
#ifndef VISUM_OPS_FLOW_OPERANDS_H
#define VISUM_OPS_FLOW_OPERANDS_H

#include <visum/track.h>

#include "core/op.h"
#include "ops/color/color.h"

#define FRAME_INPUT(name, help)                                                                    \
    {                                                                                              \
        name, help, .types = VISUM_TYPES_PHOTO, .max_channels = 4                                  \
    }
#define FLOW_INPUT(name, help, is_optional)                                                        \
    {                                                                                              \
        name, help, VISUM_OPERAND_FLOW, is_optional, 1 << VISUM_F32, 2, 2                          \
    }
#define ORDER_OPTION(type)                                                                         \
    {                                                                                              \
        "order", "of a colour image's channels", VISUM_OPTION_CHOICE, offsetof(type, order),       \
            .choices = visum_rgb_order_names                                                       \
    }

/* That an image is within the limits of <visum/flow.h>. */
visum_status visum_check_frame(const visum_image *frame, const char *name);

/* That, and that the first two inputs have one size. */
visum_status visum_check_frames(const visum_op_def *op, const visum_image *const *inputs);

/* That each flow and map among the inputs fits the first input. */
visum_status visum_check_flows(const visum_op_def *op, const visum_image *const *inputs);

#endif
