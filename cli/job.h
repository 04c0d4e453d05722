/* The operands of one run: a photo, or one after another the frames of a video. */
#ifndef VISUM_CLI_JOB_H
#define VISUM_CLI_JOB_H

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
    visum_stream *stream; /* while it has one */
    int32_t gpu;
    image_set inputs, outputs;
    visum_image truth;
    visum_metadata *metadata;  /* of the first file */
    visum_video_reader *video; /* if an input is one */
    int32_t video_input;
} job;

job begin_job(const command *cmd);
visum_status end_job(job *work, visum_status status);

visum_status read_inputs(job *work);

/* The first takes a stream, and gives the inputs that were read a place there. */
visum_status take_device(job *work);
void leave_device(job *work);

/* On `in_use`. */
visum_status run_operation(job *work);

/* For detect, whose outputs on the host are as long as they need to be. */
visum_status find_boxes(job *work);
visum_status draw_boxes(const job *work, visum_stream *stream, const visum_image *image);

visum_status run_video(job *work);

typedef struct moment {
    int64_t frame;
    double seconds;
} moment;

/* `when` is NULL for a photo. */
visum_status print_results(const job *work, const moment *when);

#endif
