/* Denoising across a video's frames. denoise works on Y, U and V as they are stored, so that no
 * conversion touches them; non-local means, and a video in RGB, need pictures. */
#include "video.h"

typedef struct window {
    video_job *video;
    const visum_op *op;
    visum_denoise_temporal_options denoise;
    visum_nlmeans_temporal_options nlmeans;
    int32_t size;
    /* For each plane, or for the picture. A ring holds each frame twice, `size` apart, so that any
     * run of frames is a batch. */
    visum_image rings[3], result;
    int ring_count;
    int64_t count, times[VISUM_MAX_TEMPORAL_FRAMES], durations[VISUM_MAX_TEMPORAL_FRAMES];
} window;

static visum_status plan_window(window *frames)
{
    const command *cmd = frames->video->work->cmd;
    const bool is_nlmeans = is_op(cmd->op, "nlmeans_temporal");
    frames->op = visum_op_find(is_nlmeans ? "nlmeans_temporal" : "denoise_temporal");
    frames->denoise = visum_denoise_temporal_defaults();
    if (is_nlmeans)
        frames->nlmeans = *(const visum_nlmeans_temporal_options *)cmd->options;
    else if (cmd->op == frames->op)
        frames->denoise = *(const visum_denoise_temporal_options *)cmd->options;
    else
        frames->denoise.sigma = ((const visum_denoise_options *)cmd->options)->sigma;
    if (is_op(cmd->op, "denoise") && ((const visum_denoise_options *)cmd->options)->range.count)
        return visum_set_error(VISUM_ERROR_ARGUMENT,
                               "--range is for a part of a photo, not for a video");
    frames->size = is_nlmeans ? frames->nlmeans.frames : frames->denoise.frames;
    visum_image shape = picture_shape(frames->video);
    TRY(name_inputs(cmd, visum_op_shapes(cmd->op, (const visum_image *[]){&shape}, cmd->options,
                                         &(visum_image){0})));
    return is_nlmeans || frames->video->in.layout == VISUM_VIDEO_RGB
               ? add_image(frames->video, &frames->result, &shape)
               : VISUM_OK;
}

static visum_status make_rings(window *frames, const visum_frame *first)
{
    const visum_image *models = frames->result.data ? &frames->result : first->planes;
    frames->ring_count = frames->result.data || !first->planes[1].data ? 1 : 3;
    for (int i = 0; i < frames->ring_count; i++) {
        visum_image shape = models[i];
        shape.batch = 2 * (int64_t)frames->size;
        TRY(add_image(frames->video, &frames->rings[i], &shape));
    }
    return VISUM_OK;
}

static visum_status take_in(window *frames, const visum_frame *frame)
{
    video_job *video = frames->video;
    if (!frames->count)
        TRY(make_rings(frames, frame));
    const int64_t place = frames->count++ % frames->size;
    frames->times[place] = frame->time;
    frames->durations[place] = frame->duration;
    for (int i = 0; i < frames->ring_count; i++) {
        visum_image first, second;
        TRY(visum_image_slice(&first, &frames->rings[i], place, 1));
        TRY(visum_image_slice(&second, &frames->rings[i], place + frames->size, 1));
        TRY(frames->result.data ? to_picture(video, frame, &first)
                                : visum_copy(video->stream, &frame->planes[i], &first));
        TRY(visum_copy(video->stream, &first, &second));
    }
    return VISUM_OK;
}

/* No frame beyond its neighbours has come in yet. */
static visum_status give_out(window *frames, int64_t index)
{
    video_job *video = frames->video;
    const visum_frame *frame = empty_frame(video->pipe);
    if (!frame)
        return VISUM_OK;
    const int64_t first = index < frames->size / 2 ? 0 : index - frames->size / 2;
    frames->denoise.index = frames->nlmeans.index = (int32_t)(index - first);
    for (int i = 0; i < frames->ring_count; i++) {
        visum_image near;
        const visum_image *to = frames->result.data ? &frames->result : &frame->planes[i];
        TRY(visum_image_slice(&near, &frames->rings[i], first % frames->size,
                              frames->count - first));
        TRY(visum_op_run(frames->op, video->stream, (const visum_image *[]){&near}, &to,
                         frames->nlmeans.size ? (const void *)&frames->nlmeans : &frames->denoise));
    }
    if (frames->result.data)
        TRY(from_picture(video, &frames->result, frame));
    return send_frame(video->pipe, frames->times[index % frames->size],
                      frames->durations[index % frames->size]);
}

visum_status denoise_frames(video_job *video)
{
    window frames = {video};
    TRY(plan_window(&frames));
    TRY(start_video(video));
    int64_t given = 0;
    for (const visum_frame *frame; (frame = next_frame(video->pipe));) {
        TRY(take_in(&frames, frame));
        if (frames.count > frames.size / 2)
            TRY(give_out(&frames, given++));
    }
    while (given < frames.count)
        TRY(give_out(&frames, given++));
    return VISUM_OK;
}
