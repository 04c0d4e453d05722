/* Runs a command on one photo, with the cheap checks first: check, read, compute, write, print. */
#include <sys/stat.h>

#include "job.h"

/* `shapes` is NULL while they are not known. */
static visum_status check_outputs(const command *cmd, const visum_image *shapes)
{
    visum_image picture;
    if (shapes && draws_flow(cmd)) {
        picture = *shapes;
        picture.type = VISUM_U8;
        picture.channels = 3;
        shapes = &picture;
    }
    for (int32_t i = 0; i < cmd->op->output_count; i++) {
        const char *path = cmd->output_paths[i];
        if (!path || (!shapes && visum_video_is_named(path, &cmd->write)))
            continue;
        if (visum_video_is_named(path, &cmd->write))
            return name_inputs(cmd, visum_set_error(VISUM_ERROR_ARGUMENT,
                                                    "a picture cannot be written as a video"));
        TRY(suggest_allow_loss(
            cmd, visum_image_check_write(shapes ? &shapes[i] : NULL, path, &cmd->write)));
    }
    return VISUM_OK;
}

static visum_status allocate_outputs(job *work)
{
    const command *cmd = work->cmd;
    visum_image *outputs = work->outputs.host;
    if (is_detect(cmd->op))
        return check_outputs(cmd, work->inputs.host);
    TRY(name_inputs(cmd, visum_op_shapes(cmd->op, work->inputs.in_use, cmd->options, outputs)));
    TRY(check_outputs(cmd, outputs));
    if (cmd->truth_path)
        TRY(read_truth(cmd, outputs, &work->truth));
    for (int32_t i = 0; i < work->outputs.count; i++) {
        TRY(name_inputs(cmd, visum_image_alloc_like(&outputs[i], NULL, &outputs[i])));
        work->outputs.in_use[i] = &outputs[i];
    }
    return VISUM_OK;
}

static visum_status write_image(const job *work, const visum_image *image, const char *path)
{
    visum_write_options options = work->cmd->write;
    options.metadata = is_optical_flow(work->cmd->op) ? NULL : work->metadata;
    const bool is_held = hold_interrupts(path);
    const visum_status status = visum_image_write(image, path, &options);
    release_interrupts(is_held);
    return suggest_allow_loss(work->cmd, status);
}

/* Of the boxes on the photo, or of a flow. */
static visum_status write_drawing(const job *work)
{
    const command *cmd = work->cmd;
    const visum_image *photo = work->inputs.host, *flow = work->outputs.host;
    visum_stream *cpu = NULL;
    visum_image picture = {0};
    visum_status status = visum_stream_create(&cpu, "cpu");
    if (status >= 0 && !is_detect(cmd->op))
        status = visum_image_alloc(&picture, NULL, VISUM_U8, flow->width, flow->height, 3, 1);
    if (status >= 0)
        status = picture.data ? visum_flow_to_color(cpu, flow, &picture, &cmd->coloring)
                              : draw_boxes(work, cpu, photo);
    if (status >= 0)
        status = write_image(work, picture.data ? &picture : photo, cmd->output_paths[0]);
    visum_image_free(&picture);
    visum_stream_destroy(cpu);
    return status;
}

static visum_status write_outputs(const job *work)
{
    const command *cmd = work->cmd;
    if (draws_flow(cmd) || (is_detect(cmd->op) && cmd->output_paths[0]))
        return write_drawing(work);
    for (int32_t i = 0; i < work->outputs.count; i++)
        if (cmd->output_paths[i])
            TRY(write_image(work, &work->outputs.host[i], cmd->output_paths[i]));
    return VISUM_OK;
}

static visum_status run_job(job *work)
{
    const command *cmd = work->cmd;
    TRY(read_inputs(work));
    if (work->video)
        return run_video(work);
    TRY(check_for_photos(cmd));
    TRY(allocate_outputs(work));
    TRY(take_device(work));
    TRY(run_operation(work));
    TRY(name_inputs(cmd, visum_stream_synchronize(work->stream)));
    leave_device(work);
    TRY(write_outputs(work));
    return print_results(work, NULL);
}

visum_status run_one(const command *cmd)
{
    job work = begin_job(cmd);
    return end_job(&work, run_job(&work));
}

static bool is_file(const char *path)
{
    struct stat facts;
    return !is_path(path, STANDARD_OUTPUT) && stat(path, &facts) == 0 && S_ISREG(facts.st_mode);
}

visum_status run_command(command *cmd)
{
    if (!takes_many(cmd))
        TRY(check_outputs(cmd, NULL));
    if (cmd->skips_existing && !takes_many(cmd) && only_output(cmd) && is_file(only_output(cmd)))
        return VISUM_OK;
    TRY(create_devices(&cmd->devices, cmd->device));
    if (is_detect(cmd->op))
        TRY(visum_cascade_load(&cmd->cascade, cmd->cascade_name));
    return takes_many(cmd) ? run_many(cmd) : run_one(cmd);
}
