/* visum detect: finds objects, and may draw their boxes. */
#include "job.h"

enum { FIRST_CAPACITY = 1024 };

static visum_status find_up_to(job *work, int64_t capacity)
{
    const visum_cascade *cascade = work->cmd->cascade;
    visum_detect_options options = *(const visum_detect_options *)work->cmd->options;
    visum_image *found = work->outputs.host;
    options.capacity = (int32_t)capacity;
    for (int i = 0; i < FOUND_PARTS; i++)
        visum_image_free(&found[i]);
    TRY(visum_op_shapes(visum_cascade_op(cascade), work->inputs.in_use, &options, found));
    for (int i = 0; i < FOUND_PARTS; i++)
        TRY(visum_image_alloc_like(&found[i], NULL, &found[i]));
    return visum_detect(work->stream, cascade, work->inputs.in_use[0], &found[FOUND_BOXES],
                        &found[FOUND_COUNT], &found[FOUND_NEIGHBORS], &found[FOUND_SCORES],
                        &options);
}

visum_status find_boxes(job *work)
{
    const visum_status status = find_up_to(work, FIRST_CAPACITY);
    return status == VISUM_WARNING_OVERFLOW
               ? find_up_to(work, *(const int64_t *)work->outputs.host[FOUND_COUNT].data)
               : status;
}

visum_status draw_boxes(const job *work, visum_stream *stream, const visum_image *image)
{
    visum_draw_rectangles_options options = work->cmd->drawing;
    if (!options.thickness)
        options.thickness = (int32_t)(2 + (image->width + image->height) / 2000);
    return name_inputs(
        work->cmd,
        visum_draw_rectangles(stream, image, &work->outputs.host[FOUND_BOXES], image, &options));
}
