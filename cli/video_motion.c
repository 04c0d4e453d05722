/* What is made of the motion in a video: pictures of its flow, and frames between its own. */
#include "video.h"

static visum_status draw_each_flow(video_job *video, visum_flow *follower)
{
    const command *cmd = video->work->cmd;
    visum_image picture = picture_shape(video), flow, colors;
    TRY(add_image(video, &picture, &picture));
    const visum_image upright = visum_image_upright(&picture, video->in.orientation),
                      *inputs[] = {&upright, video->work->inputs.in_use[2]};
    TRY(name_inputs(cmd,
                    visum_op_shapes(visum_flow_op(follower, false), inputs, cmd->options, &flow)));
    TRY(add_image(video, &flow, &flow));
    const visum_image shape = visum_image_wrap(NULL, VISUM_U8, flow.width, flow.height, 3, 0);
    TRY(plan_result(video, &shape, &colors));
    const visum_image upright_colors = visum_image_upright(&colors, video->out.orientation);
    video->out.primaries = video->out.transfer = VISUM_VIDEO_UNSPECIFIED;
    /* A scale that followed each frame would flicker. */
    visum_flow_to_color_options coloring = cmd->coloring;
    if (coloring.max_length < 0)
        coloring.max_length = (video->in.width + video->in.height) / 150.0;
    TRY(start_video(video));
    for (const visum_frame *frame; (frame = next_frame(video->pipe));) {
        TRY(to_picture(video, frame, &picture));
        TRY(visum_flow_next(video->stream, follower, inputs[0], inputs[1], &flow, NULL,
                            cmd->options));
        TRY(visum_flow_to_color(video->stream, &flow, &upright_colors, &coloring));
        TRY(send_picture(video, &colors, frame->time, frame->duration));
    }
    return VISUM_OK;
}

visum_status draw_flows(video_job *video)
{
    visum_flow *follower;
    TRY(visum_flow_create(&follower));
    const visum_status status = draw_each_flow(video, follower);
    const saved_error cause = save_error();
    visum_flow_destroy(follower);
    return restore_error(status, &cause);
}

typedef struct in_betweens {
    video_job *video;
    int32_t factor;
    int32_t finer; /* how many of the output's ticks one of the input's is */
    visum_image pictures[2], between, forward, backward, returned;
    visum_frame earlier; /* only its data and its times */
} in_betweens;

/* Across a cut, 80% or more of the vectors do not lead back along the other flow; from a fast car,
 * 40%. */
static visum_status find_flows(in_betweens *frames, bool *is_cut)
{
    visum_stream *stream = frames->video->stream;
    const visum_interpolate_frames_options *given = frames->video->work->cmd->options;
    visum_optical_flow_options options = visum_optical_flow_defaults();
    options.method = given->method;
    options.preset = given->preset;
    TRY(visum_optical_flow(stream, &frames->pictures[0], &frames->pictures[1], NULL,
                           &frames->forward, &options));
    TRY(visum_optical_flow(stream, &frames->pictures[1], &frames->pictures[0], NULL,
                           &frames->backward, &options));
    TRY(visum_warp_flow(stream, &frames->backward, &frames->forward, &frames->returned, NULL));
    double astray = 0;
    const visum_image result = visum_image_wrap(&astray, VISUM_F64, 1, 1, 1, 0);
    TRY(visum_evaluate(stream, "mean(hypot(f[0] + b[0], f[1] + b[1]) > 1 + 0.1*hypot(f[0], f[1]))",
                       (visum_binding[]){{"f", &frames->forward}, {"b", &frames->returned}}, 2,
                       NULL, (const visum_image *[]){&result}, 1, NULL));
    *is_cut = astray > 0.65;
    return VISUM_OK;
}

static visum_status send_earlier(in_betweens *frames, int64_t time, int64_t duration)
{
    video_job *video = frames->video;
    if (!keeps_planes(video))
        return send_picture(video, &frames->pictures[0], time, duration);
    const visum_frame *frame = empty_frame(video->pipe);
    if (!frame)
        return VISUM_OK;
    TRY(visum_copy(video->stream, &frames->earlier.data, &frame->data));
    return send_frame(video->pipe, time, duration);
}

/* The earlier frame, and those until `end`, which repeat it if nothing leads on from it. */
static visum_status fill_gap(in_betweens *frames, int64_t end, bool repeats)
{
    visum_interpolate_frames_options options =
        *(const visum_interpolate_frames_options *)frames->video->work->cmd->options;
    const int64_t start = frames->earlier.time * frames->finer, span = end * frames->finer - start;
    for (int32_t i = 0; i < frames->factor; i++) {
        const int64_t time = start + span * i / frames->factor,
                      duration = start + span * (i + 1) / frames->factor - time;
        if (!duration)
            continue;
        if (!i || repeats) {
            TRY(send_earlier(frames, time, duration));
            continue;
        }
        options.t = (double)i / frames->factor;
        TRY(visum_interpolate_frames(frames->video->stream, &frames->pictures[0],
                                     &frames->pictures[1], &frames->forward, &frames->backward,
                                     &frames->between, &options));
        TRY(send_picture(frames->video, &frames->between, time, duration));
    }
    return VISUM_OK;
}

static visum_status take_in(in_betweens *frames, const visum_frame *frame)
{
    video_job *video = frames->video;
    bool is_cut = false;
    TRY(to_picture(video, frame, &frames->pictures[1]));
    if (frames->earlier.data.data) {
        TRY(find_flows(frames, &is_cut));
        TRY(fill_gap(frames, frame->time, is_cut));
    } else {
        TRY(add_image(video, &frames->earlier.data, &frame->data));
    }
    const visum_image spare = frames->pictures[0];
    frames->pictures[0] = frames->pictures[1];
    frames->pictures[1] = spare;
    frames->earlier.time = frame->time;
    frames->earlier.duration = frame->duration;
    return visum_copy(video->stream, &frame->data, &frames->earlier.data);
}

/* Of a ratio. Returns the factor, or 1 if it has no room for that. */
static int32_t multiply(int32_t *above, int32_t *below, int32_t factor)
{
    if (*below % factor == 0)
        *below /= factor;
    else if (*above > INT32_MAX / factor)
        return 1;
    else
        *above *= factor;
    return factor;
}

visum_status interpolate_video(video_job *video)
{
    const command *cmd = video->work->cmd;
    visum_video_format *out = &video->out;
    if (((const visum_interpolate_frames_options *)cmd->options)->t != 0.5 || cmd->input_paths[2] ||
        cmd->input_paths[3])
        return visum_set_error(
            VISUM_ERROR_ARGUMENT,
            "--t, --forward and --backward are for a pair of photos; a video takes --factor");
    in_betweens frames = {video, cmd->factor ? cmd->factor : 2};
    frames.finer = multiply(&out->tick.denominator, &out->tick.numerator, frames.factor);
    if (multiply(&out->rate.numerator, &out->rate.denominator, frames.factor) == 1)
        out->rate.denominator = out->rate.denominator / frames.factor + 1;
    const visum_image picture = picture_shape(video),
                      flow = visum_image_wrap(NULL, VISUM_F32, picture.width, picture.height, 2, 0);
    visum_image *images[] = {frames.pictures, frames.pictures + 1, &frames.between,
                             &frames.forward, &frames.backward,    &frames.returned};
    for (int i = 0; i < 6; i++)
        TRY(add_image(video, images[i], i < 3 ? &picture : &flow));
    TRY(start_video(video));
    for (const visum_frame *frame; (frame = next_frame(video->pipe));)
        TRY(take_in(&frames, frame));
    return frames.earlier.data.data
               ? fill_gap(&frames, frames.earlier.time + frames.earlier.duration, true)
               : VISUM_OK;
}
