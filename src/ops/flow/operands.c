#include "ops/flow/operands.h"

#include <inttypes.h>

#include "ops/geometry/resize_host.h"

visum_status visum_check_frame(const visum_image *frame, const char *name)
{
    VISUM_TRY(visum_check_sides(frame, name, VISUM_MAX_FLOW_SIDE));
    if (frame->width * frame->height > VISUM_MAX_FLOW_PIXELS)
        return VISUM_FAIL(VISUM_ERROR_LIMIT, "%s has %" PRId64 " pixels; it may have %d", name,
                          frame->width * frame->height, VISUM_MAX_FLOW_PIXELS);
    return VISUM_OK;
}

visum_status visum_check_frames(const visum_op_def *op, const visum_image *const *inputs)
{
    const visum_image *a = inputs[0], *b = inputs[1];
    if (a->width != b->width || a->height != b->height || a->batch != b->batch)
        return VISUM_FAIL(VISUM_ERROR_SHAPE, "%s is %s, but %s is %s; frames must have one size",
                          op->inputs[0].name, visum_describe_shape(a).text, op->inputs[1].name,
                          visum_describe_shape(b).text);
    return visum_check_frame(a, op->inputs[0].name);
}

visum_status visum_check_flows(const visum_op_def *op, const visum_image *const *inputs)
{
    const visum_image *frame = inputs[0];
    for (int i = 1; i < op->info.input_count; i++) {
        const visum_operand_kind kind = op->inputs[i].kind;
        const visum_image *flow = inputs[i];
        if (flow && (kind == VISUM_OPERAND_FLOW || kind == VISUM_OPERAND_MAP) &&
            (flow->width != frame->width || flow->height != frame->height ||
             (flow->batch != frame->batch && flow->batch != 1)))
            return VISUM_FAIL(VISUM_ERROR_SHAPE, "%s is %s, but %s is %s; their sizes must match",
                              op->inputs[i].name, visum_describe_shape(flow).text,
                              op->inputs[0].name, visum_describe_shape(frame).text);
    }
    return VISUM_OK;
}
