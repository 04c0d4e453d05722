#include <inttypes.h>
#include <string.h>

#include "ops/detect/boxes_host.h"

const char *const visum_box_format_names[] = {"xywh", "xyxy", NULL};

visum_status visum_check_boxes(const visum_image *boxes)
{
    if (boxes->width != 4)
        return VISUM_FAIL(VISUM_ERROR_SHAPE, "boxes has rows of %" PRId64 " numbers; a box has 4",
                          boxes->width);
    if (boxes->height > VISUM_MAX_BOXES)
        return VISUM_FAIL(VISUM_ERROR_LIMIT, "boxes has %" PRId64 " rows; it may have %d",
                          boxes->height, VISUM_MAX_BOXES);
    return VISUM_OK;
}

static visum_status judge_counts(const visum_image *counts, int64_t capacity, const char *list)
{
    visum_status status = VISUM_OK;
    for (int64_t image = 0; image < counts->batch; image++) {
        const int64_t count = *(const int64_t *)visum_element_at(counts, image, 0, 0, 0);
        if (count < 0)
            return VISUM_FAIL(VISUM_ERROR_LIMIT,
                              "the cascade passes too many windows of image %" PRId64
                              "; raise min_size or scale_factor, or train more stages",
                              image);
        if (count > capacity && !status)
            status = visum_set_error(VISUM_WARNING_OVERFLOW,
                                     "image %" PRId64 " has %" PRId64
                                     " results, but %s holds only the first %" PRId64,
                                     image, count, list, capacity);
    }
    return status;
}

static visum_status run_for_list(const visum_op_def *op, visum_stream *stream,
                                 const visum_image *const *inputs,
                                 const visum_image *const *outputs, const void *options)
{
    const visum_image *list = outputs[0];
    const bool has_rows = op->outputs[0].kind != VISUM_OPERAND_VECTOR;
    const int32_t capacity =
        list ? (int32_t)visum_clamp(has_rows ? list->height : list->width, 1, INT32_MAX) : 1;
    visum_any_options resolved;
    VISUM_TRY(visum_resolve_options(op->options, op->info.option_count, op->info.options_size,
                                    options, &resolved));
    memcpy(resolved.bytes + op->options[op->info.option_count - 1].offset, &capacity,
           sizeof capacity);
    VISUM_TRY(visum_op_run(&op->info, stream, inputs, outputs, &resolved));
    if (stream->counting ||
        (visum_stream_gpu(stream) >= 0 && outputs[1]->memory != VISUM_MEMORY_PAGEABLE))
        return VISUM_OK;
    return judge_counts(outputs[1], capacity, op->outputs[0].name);
}

visum_status visum_run_for_list(const visum_op_def *op, visum_stream *stream,
                                const visum_image *const *inputs, const visum_image *const *outputs,
                                const void *options)
{
    const char *outer = visum_error_scope(op->info.name);
    const visum_status status = run_for_list(op, stream, inputs, outputs, options);
    visum_error_scope(outer);
    return status;
}
