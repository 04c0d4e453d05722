/* Runs a command, with the cheap checks first: check, read, compute, write, print. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

/* An operation's inputs or outputs. An absent one is all zeros. */
typedef struct image_set {
    int32_t count;
    visum_image *host;
    visum_image *gpu;
    const visum_image **in_use; /* what the operation is given: one of those two, or NULL */
} image_set;

typedef struct job {
    const command *cmd;
    visum_stream *stream;
    image_set inputs, outputs;
    visum_image truth;
} job;

static image_set make_set(int32_t count)
{
    return (image_set){count, allocate((size_t)count, sizeof(visum_image)),
                       allocate((size_t)count, sizeof(visum_image)),
                       allocate((size_t)count, sizeof(visum_image *))};
}

static void free_set(image_set *set)
{
    for (int32_t i = 0; i < set->count; i++) {
        if (set->host[i].flags == VISUM_IMAGE_SCALAR)
            free(set->host[i].data);
        visum_image_free(&set->host[i]);
        visum_image_free(&set->gpu[i]);
    }
    free(set->host);
    free(set->gpu);
    free((void *)set->in_use);
}

/* The library's messages name arguments; the user knows files. */
visum_status name_inputs(const command *cmd, visum_status status)
{
    const char *separator = ": ";
    for (int32_t i = cmd->op->input_count - 1; status < 0 && i >= 0; i--) {
        if (cmd->input_paths[i]) {
            visum_set_error(status, "%s%s%s", cmd->input_paths[i], separator, visum_last_error());
            separator = ", ";
        }
    }
    return status;
}

/* Writing gives these two statuses when the format would lose something. */
visum_status suggest_allow_loss(const command *cmd, visum_status status)
{
    if (cmd->write.allow_loss || (status != VISUM_ERROR_TYPE && status != VISUM_ERROR_SHAPE))
        return status;
    return visum_set_error(status, "%s, or add --allow-loss to convert the image",
                           visum_last_error());
}

/* `shapes` is NULL while they are not known. */
static visum_status check_outputs(const command *cmd, const visum_image *shapes)
{
    visum_status status = VISUM_OK;
    visum_image picture;
    if (shapes && draws_flow(cmd)) {
        picture = *shapes;
        picture.type = VISUM_U8;
        picture.channels = 3;
        shapes = &picture;
    }
    for (int32_t i = 0; status >= 0 && i < cmd->op->output_count; i++)
        if (cmd->output_paths[i])
            status = visum_image_check_write(shapes ? &shapes[i] : NULL, cmd->output_paths[i],
                                             &cmd->write);
    return suggest_allow_loss(cmd, status);
}

visum_status check_device(const char *device)
{
    visum_device_info info = {.size = sizeof info};
    return strcmp(device, "auto") == 0 ? VISUM_OK : visum_device_describe(&info, device);
}

static visum_status read_input(const command *cmd, int32_t index, visum_image *image)
{
    const visum_operand_kind kind = visum_op_input(cmd->op, index)->kind;
    const char *path = cmd->input_paths[index];
    const visum_list numbers = kind == VISUM_OPERAND_VALUE ? read_numbers(path) : (visum_list){0};
    if (!numbers.values)
        return (kind == VISUM_OPERAND_FLOW ? visum_image_read_flow : visum_image_read)(image, path,
                                                                                       &cmd->read);
    *image = visum_scalar(numbers.values, numbers.count);
    return VISUM_OK;
}

static visum_status read_inputs(job *work)
{
    const command *cmd = work->cmd;
    for (int32_t i = 0; i < work->inputs.count; i++) {
        if (!cmd->input_paths[i])
            continue;
        const visum_status status = read_input(cmd, i, &work->inputs.host[i]);
        if (status < 0)
            return status;
        work->inputs.in_use[i] = &work->inputs.host[i];
    }
    return VISUM_OK;
}

static visum_status allocate_outputs(job *work)
{
    const command *cmd = work->cmd;
    visum_image *outputs = work->outputs.host;
    visum_status status =
        name_inputs(cmd, visum_op_shapes(cmd->op, work->inputs.in_use, cmd->options, outputs));
    if (status >= 0)
        status = check_outputs(cmd, outputs);
    if (status >= 0 && cmd->truth_path)
        status = read_truth(cmd, outputs, &work->truth);
    for (int32_t i = 0; status >= 0 && i < work->outputs.count; i++) {
        status = name_inputs(cmd, visum_image_alloc_like(&outputs[i], NULL, &outputs[i]));
        work->outputs.in_use[i] = &outputs[i];
    }
    return status;
}

static visum_status place_on_gpu(visum_stream *stream, image_set *set, bool upload)
{
    visum_status status = VISUM_OK;
    for (int32_t i = 0; status >= 0 && i < set->count; i++) {
        if (!set->in_use[i] || set->in_use[i]->flags == VISUM_IMAGE_SCALAR)
            continue;
        set->in_use[i] = &set->gpu[i];
        status =
            visum_image_alloc_like(&set->gpu[i], visum_stream_allocator(stream), &set->host[i]);
        if (status >= 0 && upload)
            status = visum_copy(stream, &set->host[i], &set->gpu[i]);
    }
    return status;
}

static visum_status run_op(const job *work)
{
    visum_status status = VISUM_OK;
    for (int32_t i = 0; status >= 0 && i < work->outputs.count; i++)
        if (visum_op_keeps_output(work->cmd->op, work->inputs.in_use, i))
            status = visum_fill(work->stream, work->outputs.in_use[i], &(double){0}, 1);
    return status < 0 ? status
                      : visum_op_run(work->cmd->op, work->stream, work->inputs.in_use,
                                     work->outputs.in_use, work->cmd->options);
}

static visum_status run_op_on_gpu(job *work)
{
    visum_status status = place_on_gpu(work->stream, &work->inputs, true);
    if (status >= 0)
        status = place_on_gpu(work->stream, &work->outputs, false);
    if (status >= 0)
        status = run_op(work);
    for (int32_t i = 0; status >= 0 && i < work->outputs.count; i++)
        status = visum_copy(work->stream, &work->outputs.gpu[i], &work->outputs.host[i]);
    return status < 0 ? status : visum_stream_synchronize(work->stream);
}

static visum_status compute(job *work)
{
    visum_status status = visum_stream_create(&work->stream, work->cmd->device);
    if (status < 0)
        return status;
    status = visum_stream_gpu(work->stream) < 0 ? run_op(work) : run_op_on_gpu(work);
    return name_inputs(work->cmd, status);
}

static visum_status deliver(const job *work)
{
    const command *cmd = work->cmd;
    visum_status status = VISUM_OK;
    for (int32_t i = 0; status >= 0 && i < work->outputs.count; i++)
        if (draws_flow(cmd))
            status = write_flow_picture(cmd, work->outputs.host);
        else if (cmd->output_paths[i])
            status = visum_image_write(&work->outputs.host[i], cmd->output_paths[i], &cmd->write);
    if (status < 0)
        return suggest_allow_loss(cmd, status);
    return print_results(cmd, work->stream, work->outputs.host, &work->truth);
}

saved_error save_error(void)
{
    saved_error saved;
    snprintf(saved.text, sizeof saved.text, "%s", visum_last_error());
    return saved;
}

static visum_status end_job(job *work, visum_status status)
{
    const saved_error cause = save_error();
    free_set(&work->inputs);
    free_set(&work->outputs);
    visum_image_free(&work->truth);
    visum_stream_destroy(work->stream);
    return restore_error(status, &cause);
}

visum_status run_command(const command *cmd)
{
    job work = {.cmd = cmd,
                .inputs = make_set(cmd->op->input_count),
                .outputs = make_set(cmd->op->output_count)};
    visum_status status = check_outputs(cmd, NULL);
    if (status >= 0)
        status = check_device(cmd->device);
    if (status >= 0)
        status = read_inputs(&work);
    if (status >= 0)
        status = allocate_outputs(&work);
    if (status >= 0)
        status = compute(&work);
    if (status >= 0)
        status = deliver(&work);
    return end_job(&work, status);
}
