/* Chooses what is done to a video, and does it where that is the same to each frame by itself. */
#include "video.h"

#include <inttypes.h>
#include <strings.h>

visum_status add_image(video_job *video, visum_image *image, const visum_image *model)
{
    visum_image *owner = &video->images[video->image_count++];
    TRY(visum_image_alloc_like(owner, visum_stream_allocator(video->stream), model));
    *image = visum_image_upright(owner, 1);
    return VISUM_OK;
}

static bool takes_u16(const job *work)
{
    return visum_op_input(work->cmd->op, work->video_input)->types >> VISUM_U16 & 1;
}

visum_image picture_shape(const video_job *video)
{
    const command *cmd = video->work->cmd;
    const visum_operand *input = visum_op_input(cmd->op, video->work->video_input);
    const bool is_deep = video->in.bits > 8 && takes_u16(video->work),
               is_gray = input->max_channels == 1 ||
                         (video->in.layout == VISUM_VIDEO_GRAY && input->min_channels < 3);
    return visum_image_wrap(NULL, is_deep ? VISUM_U16 : VISUM_U8, video->in.width, video->in.height,
                            is_gray ? 1 : 3, 0);
}

bool keeps_planes(const video_job *video)
{
    return video->in.layout == video->out.layout;
}

visum_status start_video(video_job *video)
{
    return start_pipeline(&video->pipe, video->work, &video->in,
                          only_output(video->work->cmd) ? &video->out : NULL);
}

visum_status send_picture(video_job *video, const visum_image *picture, int64_t time,
                          int64_t duration)
{
    const visum_frame *frame = empty_frame(video->pipe);
    if (!frame)
        return VISUM_OK;
    TRY(from_picture(video, picture, frame));
    return send_frame(video->pipe, time, duration);
}

static visum_status check_result(const command *cmd, const visum_image *result)
{
    if (result->type == VISUM_F32 && !cmd->write.allow_loss)
        return suggest_allow_loss(
            cmd,
            visum_set_error(VISUM_ERROR_TYPE,
                            "a video cannot hold the result's f32 samples; ask for u8 or u16"));
    if ((result->type != VISUM_U8 && result->type != VISUM_U16 && result->type != VISUM_F32) ||
        (result->channels != 1 && result->channels != 3))
        return visum_set_error(VISUM_ERROR_TYPE,
                               "the result is %s with %" PRId64
                               " channels; a video holds gray or RGB, in u8 or u16",
                               visum_type_name(result->type), result->channels);
    if (result->width > VISUM_MAX_VIDEO_SIDE || result->height > VISUM_MAX_VIDEO_SIDE)
        return visum_set_error(VISUM_ERROR_LIMIT,
                               "the result is %" PRId64 "x%" PRId64
                               "; a video may have %d pixels a side",
                               result->width, result->height, VISUM_MAX_VIDEO_SIDE);
    return VISUM_OK;
}

visum_status plan_result(video_job *video, const visum_image *upright, visum_image *stored)
{
    visum_video_format *out = &video->out;
    TRY(name_inputs(video->work->cmd, check_result(video->work->cmd, upright)));
    out->width = (int32_t)(out->orientation >= 5 ? upright->height : upright->width);
    out->height = (int32_t)(out->orientation >= 5 ? upright->width : upright->height);
    if (upright->type == VISUM_U8)
        out->bits = 8;
    if (out->layout == VISUM_VIDEO_GRAY && upright->channels == 3)
        out->layout = VISUM_VIDEO_YUV420;
    const visum_image shape =
        visum_image_wrap(NULL, upright->type, out->width, out->height, upright->channels, 0);
    return add_image(video, stored, &shape);
}

/* An image goes to `result`, through the view `upright`; the rest to the host. */
static visum_status plan_outputs(video_job *video, visum_image *result, visum_image *upright)
{
    job *work = video->work;
    const command *cmd = work->cmd;
    visum_image *outputs = work->outputs.host;
    TRY(name_inputs(cmd, visum_op_shapes(cmd->op, work->inputs.in_use, cmd->options, outputs)));
    for (int32_t i = 0; i < work->outputs.count; i++) {
        work->outputs.in_use[i] = cmd->output_paths[i] ? upright : &outputs[i];
        TRY(cmd->output_paths[i] ? plan_result(video, &outputs[i], result)
                                 : visum_image_alloc_like(&outputs[i], NULL, &outputs[i]));
    }
    *upright = visum_image_upright(result, video->out.orientation);
    return VISUM_OK;
}

static bool prints_each_frame(const command *cmd)
{
    return cmd->op->output_count > count_image_outputs(cmd->op);
}

static visum_status map_frames(video_job *video)
{
    job *work = video->work;
    const command *cmd = work->cmd;
    visum_image picture = picture_shape(video), result = {0}, upright_result;
    TRY(add_image(video, &picture, &picture));
    const visum_image upright = visum_image_upright(&picture, video->in.orientation);
    work->inputs.in_use[work->video_input] = &upright;
    if (!is_detect(cmd->op))
        TRY(plan_outputs(video, &result, &upright_result));
    TRY(start_video(video));
    const visum_frame *frame;
    for (int64_t index = 0; (frame = next_frame(video->pipe)); index++) {
        TRY(to_picture(video, frame, &picture));
        TRY(run_operation(work));
        if (prints_each_frame(cmd))
            TRY(print_results(work,
                              &(moment){index, (double)frame->time * video->in.tick.numerator /
                                                   video->in.tick.denominator}));
        if (only_output(cmd) && is_detect(cmd->op))
            TRY(draw_boxes(work, video->stream, &upright));
        if (only_output(cmd))
            TRY(send_picture(video, result.data ? &result : &picture, frame->time,
                             frame->duration));
    }
    return VISUM_OK;
}

static visum_status copy_frames(video_job *video)
{
    TRY(start_video(video));
    const visum_frame *from, *to;
    while ((from = next_frame(video->pipe)) && (to = empty_frame(video->pipe))) {
        TRY(visum_copy(video->stream, &from->data, &to->data));
        TRY(send_frame(video->pipe, from->time, from->duration));
    }
    return VISUM_OK;
}

static visum_status take_frames(video_job *video)
{
    const visum_op *op = video->work->cmd->op;
    if (is_optical_flow(op))
        return draw_flows(video);
    if (is_op(op, "interpolate_frames"))
        return interpolate_video(video);
    if (is_op(op, "denoise") || is_op(op, "denoise_temporal") || is_op(op, "nlmeans_temporal"))
        return denoise_frames(video);
    return is_op(op, "copy") && keeps_planes(video) ? copy_frames(video) : map_frames(video);
}

static visum_status check_for_video(const command *cmd)
{
    const char *output = only_output(cmd);
    if (count_image_outputs(cmd->op) > 1)
        return visum_set_error(VISUM_ERROR_ARGUMENT,
                               "%s has several outputs, and so takes no video",
                               dashed(cmd->op->name).text);
    if (cmd->truth_path || cmd->strips || (takes_frame_pairs(cmd->op) && cmd->input_paths[1]))
        return visum_set_error(VISUM_ERROR_ARGUMENT, "%s is for photos, not for a video",
                               cmd->truth_path ? "--truth"
                               : cmd->strips   ? "--strip"
                                               : "a second input");
    if (output && !visum_video_is_named(output, &cmd->write) &&
        (cmd->write.format || *extension_of(output)))
        return visum_set_error(VISUM_ERROR_ARGUMENT,
                               "a video is written as mp4, m4v, mov, mkv, webm, avi, ts or y4m");
    return VISUM_OK;
}

static visum_status check_depth(const video_job *video)
{
    const command *cmd = video->work->cmd;
    if (video->in.bits == 8 || takes_u16(video->work) || !only_output(cmd) || cmd->write.allow_loss)
        return VISUM_OK;
    return visum_set_error(
        VISUM_ERROR_TYPE,
        "%s takes 8 bits, and the video has %d; --allow-loss does without the rest",
        dashed(cmd->op->name).text, video->in.bits);
}

static bool writes_y4m(const command *cmd)
{
    const char *output = only_output(cmd);
    return output && (!visum_video_is_named(output, &cmd->write) ||
                      strcasecmp(cmd->write.format ? cmd->write.format : extension_of(output) + 1,
                                 "y4m") == 0);
}

visum_status run_video(job *work)
{
    video_job video = {work, .in = {sizeof video.in}};
    TRY(name_inputs(work->cmd, check_for_video(work->cmd)));
    TRY(visum_video_describe(work->video, &video.in));
    TRY(name_inputs(work->cmd, check_depth(&video)));
    TRY(take_device(work));
    video.stream = work->stream;
    video.out = video.in;
    if (video.in.layout == VISUM_VIDEO_RGB && writes_y4m(work->cmd)) {
        video.out.layout = VISUM_VIDEO_YUV444;
        video.out.full_range = false;
    }
    visum_status status = take_frames(&video);
    status = end_pipeline(video.pipe, status);
    if (status >= 0 && !prints_each_frame(work->cmd))
        status = print_results(work, NULL);
    const saved_error cause = save_error();
    for (int i = 0; i < video.image_count; i++)
        visum_image_free(&video.images[i]);
    return restore_error(status, &cause);
}
