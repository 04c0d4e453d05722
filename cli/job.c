#include "job.h"

#include <stdlib.h>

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
    }
    free(set->host);
    free(set->gpu);
    free((void *)set->in_use);
}

job begin_job(const command *cmd)
{
    return (job){cmd, .inputs = make_set(cmd->op->input_count),
                 .outputs = make_set(cmd->op->output_count)};
}

visum_status end_job(job *work, visum_status status)
{
    const saved_error cause = save_error();
    leave_device(work);
    free_set(&work->inputs);
    free_set(&work->outputs);
    visum_image_free(&work->truth);
    visum_metadata_destroy(work->metadata);
    visum_video_close(work->video);
    return restore_error(status, &cause);
}

/* The first file may be a video, and it is the one whose metadata goes on. */
static visum_status read_first_file(job *work, int32_t index)
{
    const command *cmd = work->cmd;
    visum_read_options options = cmd->read;
    TRY(visum_metadata_create(&work->metadata));
    options.metadata = cmd->strips ? NULL : work->metadata;
    work->video_input = index;
    return cmd->is_one_of_many
               ? visum_image_read(&work->inputs.host[index], cmd->input_paths[index], &options)
               : visum_video_open(&work->video, &work->inputs.host[index], cmd->input_paths[index],
                                  &options);
}

static visum_status read_input(job *work, int32_t index)
{
    const command *cmd = work->cmd;
    const visum_operand_kind kind = visum_op_input(cmd->op, index)->kind;
    const char *path = cmd->input_paths[index];
    visum_image *image = &work->inputs.host[index];
    const bool may_be_number = kind == VISUM_OPERAND_VALUE && !(cmd->is_one_of_many && !index);
    const visum_list numbers = may_be_number ? read_numbers(path) : (visum_list){0};
    if (numbers.values) {
        *image = visum_scalar(numbers.values, numbers.count);
        return VISUM_OK;
    }
    if (kind == VISUM_OPERAND_FLOW)
        return visum_image_read_flow(image, path, &cmd->read);
    return work->metadata ? visum_image_read(image, path, &cmd->read)
                          : read_first_file(work, index);
}

visum_status read_inputs(job *work)
{
    for (int32_t i = 0; i < work->inputs.count; i++) {
        if (!work->cmd->input_paths[i])
            continue;
        TRY(read_input(work, i));
        work->inputs.in_use[i] = &work->inputs.host[i];
    }
    return VISUM_OK;
}

static visum_status place_on_gpu(visum_stream *stream, image_set *set, bool upload)
{
    for (int32_t i = 0; i < set->count; i++) {
        if (!set->host[i].block)
            continue;
        set->in_use[i] = &set->gpu[i];
        TRY(visum_image_alloc_like(&set->gpu[i], visum_stream_ordered_allocator(stream),
                                   &set->host[i]));
        if (upload)
            TRY(visum_copy(stream, &set->host[i], &set->gpu[i]));
    }
    return VISUM_OK;
}

visum_status take_device(job *work)
{
    TRY(take_stream(work->cmd->devices, &work->stream));
    work->gpu = visum_stream_gpu(work->stream);
    if (work->gpu < 0)
        return VISUM_OK;
    TRY(name_inputs(work->cmd, place_on_gpu(work->stream, &work->inputs, true)));
    return name_inputs(work->cmd, place_on_gpu(work->stream, &work->outputs, false));
}

void leave_device(job *work)
{
    if (!work->stream)
        return;
    for (int32_t i = 0; i < work->inputs.count; i++)
        visum_image_free(&work->inputs.gpu[i]);
    for (int32_t i = 0; i < work->outputs.count; i++)
        visum_image_free(&work->outputs.gpu[i]);
    give_back_stream(work->cmd->devices, work->stream);
    work->stream = NULL;
}

static visum_status run_and_download(job *work)
{
    const command *cmd = work->cmd;
    const image_set *outputs = &work->outputs;
    for (int32_t i = 0; i < outputs->count; i++)
        if (visum_op_keeps_output(cmd->op, work->inputs.in_use, i))
            TRY(visum_fill(work->stream, outputs->in_use[i], &(double){0}, 1));
    TRY(visum_op_run(cmd->op, work->stream, work->inputs.in_use, outputs->in_use, cmd->options));
    for (int32_t i = 0; i < outputs->count; i++)
        if (outputs->gpu[i].data)
            TRY(visum_copy(work->stream, &outputs->gpu[i], &outputs->host[i]));
    return VISUM_OK;
}

visum_status run_operation(job *work)
{
    return name_inputs(work->cmd,
                       is_detect(work->cmd->op) ? find_boxes(work) : run_and_download(work));
}
