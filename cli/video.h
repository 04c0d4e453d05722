/* A command on a video. Most operations see its frames as pictures: gray or RGB, in u8 or in all of
 * u16's range. */
#ifndef VISUM_CLI_VIDEO_H
#define VISUM_CLI_VIDEO_H

#include "pipeline.h"

enum { MOST_VIDEO_IMAGES = 12 };

typedef struct video_job {
    job *work;
    visum_stream *stream;
    visum_video_format in, out;
    pipeline *pipe;
    visum_image wide_chroma[2][2]; /* of the input and of the output, at the size of a frame */
    visum_image images[MOST_VIDEO_IMAGES];
    int image_count;
} video_job;

/* One like `model` where the stream works, which lasts as long as the job. */
visum_status add_image(video_job *video, visum_image *image, const visum_image *model);

/* With no data. */
visum_image picture_shape(const video_job *video);

/* Once `out` is settled. */
visum_status start_video(video_job *video);

/* The inputs' and the outputs' frames, as they are stored. A picture that goes out may also be f32.
 */
visum_status to_picture(video_job *video, const visum_frame *frame, const visum_image *picture);
visum_status from_picture(video_job *video, const visum_image *picture, const visum_frame *frame);

/* from_picture() and send_frame(). */
visum_status send_picture(video_job *video, const visum_image *picture, int64_t time,
                          int64_t duration);

/* Whether a frame of the input can go out as it is. */
bool keeps_planes(const video_job *video);

/* Each takes all the frames. */
visum_status denoise_frames(video_job *video);
visum_status draw_flows(video_job *video);
visum_status interpolate_video(video_job *video);

/* Sets the output's size and depth for a result that is upright, and gives that its place. */
visum_status plan_result(video_job *video, const visum_image *upright, visum_image *stored);

#endif
