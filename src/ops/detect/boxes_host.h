/* What the descriptors of operations on boxes share. */
#ifndef VISUM_OPS_DETECT_BOXES_HOST_H
#define VISUM_OPS_DETECT_BOXES_HOST_H

#include <stddef.h>

#include <visum/detect.h>

#include "core/op.h"
#include "ops/detect/boxes.h"

#define BOXES_INPUT                                                                                \
    {                                                                                              \
        "boxes", "a row of four numbers for each", VISUM_OPERAND_BOXES,                            \
            .types = 1 << VISUM_S32 | 1 << VISUM_S64 | 1 << VISUM_F32 | 1 << VISUM_F64,            \
            .max_channels = 1                                                                      \
    }
#define COUNT_OUTPUT                                                                               \
    {                                                                                              \
        "count", "how many there are", VISUM_OPERAND_SCALAR                                        \
    }
#define FORMAT_OPTION(name)                                                                        \
    {                                                                                              \
        "format", "xywh is x, y, width and height; xyxy is left, top, right and bottom",           \
            VISUM_OPTION_CHOICE, offsetof(visum_##name##_options, format),                         \
            .choices = visum_box_format_names                                                      \
    }
#define CAPACITY_OPTION(name, initial)                                                             \
    {                                                                                              \
        "capacity", "how many results the lists hold", VISUM_OPTION_INT,                           \
            offsetof(visum_##name##_options, capacity), initial, 1, VISUM_MAX_BOXES                \
    }

extern const char *const visum_box_format_names[];

static inline box_list box_list_of(const visum_image *boxes, visum_box_format format)
{
    return (box_list){visum_view_of(boxes), boxes->type, format == VISUM_BOXES_XYXY};
}

visum_status visum_check_boxes(const visum_image *boxes);

/* The public function of an operation whose first output is a list, with its count as the second.
 * The list's length stands in for the option `capacity`, which is the last. */
visum_status visum_run_for_list(const visum_op_def *op, visum_stream *stream,
                                const visum_image *const *inputs, const visum_image *const *outputs,
                                const void *options);

#endif
