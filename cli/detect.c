/* visum detect: finds objects, prints their boxes, and may draw them. */
#include "cli.h"

enum { FIRST_CAPACITY = 16384 };

typedef struct detection {
    const command *cmd;
    visum_cascade *cascade;
    visum_stream *stream;
    visum_image photo, on_gpu;
    visum_image found[FOUND_PARTS]; /* on the host */
} detection;

/* The cheap checks come first. */
static visum_status prepare(detection *work)
{
    const command *cmd = work->cmd;
    const char *drawing = cmd->drawing_path;
    visum_status status =
        drawing ? suggest_allow_loss(cmd, visum_image_check_write(NULL, drawing, &cmd->write))
                : VISUM_OK;
    if (status >= 0)
        status = check_device(cmd->device);
    if (status >= 0)
        status = visum_cascade_load(&work->cascade, cmd->cascade);
    if (status >= 0)
        status = visum_image_read(&work->photo, cmd->input_paths[0], &cmd->read);
    if (status >= 0 && drawing)
        status =
            suggest_allow_loss(cmd, visum_image_check_write(&work->photo, drawing, &cmd->write));
    return status < 0 ? status : visum_stream_create(&work->stream, cmd->device);
}

static void free_found(detection *work)
{
    for (int i = 0; i < FOUND_PARTS; i++)
        visum_image_free(&work->found[i]);
}

static visum_status find_up_to(detection *work, const visum_image *src, int64_t capacity)
{
    visum_detect_options *options = work->cmd->options;
    visum_image *found = work->found;
    options->capacity = (int32_t)capacity;
    free_found(work);
    visum_status status = visum_op_shapes(visum_cascade_op(work->cascade), &src, options, found);
    for (int i = 0; status >= 0 && i < FOUND_PARTS; i++)
        status = visum_image_alloc_like(&found[i], NULL, &found[i]);
    return status < 0 ? status
                      : visum_detect(work->stream, work->cascade, src, &found[FOUND_BOXES],
                                     &found[FOUND_COUNT], &found[FOUND_NEIGHBORS],
                                     &found[FOUND_SCORES], options);
}

static int64_t count_found(const detection *work)
{
    return *(const int64_t *)work->found[FOUND_COUNT].data;
}

static visum_status find(detection *work)
{
    const visum_image *src = &work->photo;
    visum_status status = VISUM_OK;
    if (visum_stream_gpu(work->stream) >= 0) {
        status = visum_image_alloc_like(&work->on_gpu, visum_stream_allocator(work->stream), src);
        if (status >= 0)
            status = visum_copy(work->stream, src, &work->on_gpu);
        src = &work->on_gpu;
    }
    if (status >= 0)
        status = find_up_to(work, src, FIRST_CAPACITY);
    return status == VISUM_WARNING_OVERFLOW ? find_up_to(work, src, count_found(work)) : status;
}

static visum_status draw(const detection *work)
{
    const command *cmd = work->cmd;
    const visum_image *photo = &work->photo;
    visum_draw_rectangles_options options = cmd->drawing;
    if (!options.thickness)
        options.thickness = (int32_t)(2 + (photo->width + photo->height) / 2000);
    visum_stream *cpu = NULL;
    visum_status status = visum_stream_create(&cpu, "cpu");
    if (status >= 0)
        status = visum_draw_rectangles(cpu, photo, &work->found[FOUND_BOXES], photo, &options);
    visum_stream_destroy(cpu);
    return status < 0
               ? name_inputs(cmd, status)
               : suggest_allow_loss(cmd, visum_image_write(photo, cmd->drawing_path, &cmd->write));
}

visum_status run_detect(const command *cmd)
{
    detection work = {cmd};
    visum_status status = prepare(&work);
    if (status >= 0)
        status = name_inputs(cmd, find(&work));
    if (status >= 0 && cmd->drawing_path)
        status = draw(&work);
    visum_cascade_info info = {sizeof info};
    if (status >= 0)
        status = visum_cascade_describe(work.cascade, &info);
    if (status >= 0 && !draws_to_standard_output(cmd))
        print_detections(cmd, info.path, work.stream, work.found);
    const saved_error cause = save_error();
    free_found(&work);
    visum_image_free(&work.photo);
    visum_image_free(&work.on_gpu);
    visum_cascade_destroy(work.cascade);
    visum_stream_destroy(work.stream);
    return restore_error(status, &cause);
}
