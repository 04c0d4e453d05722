/* Frames on their way through three threads. One decodes and uploads, the caller's works, and one
 * downloads and encodes. Each has a stream of its own, and between them lie rings of a few frames.
 */
#ifndef VISUM_CLI_PIPELINE_H
#define VISUM_CLI_PIPELINE_H

#include "job.h"

typedef struct pipeline pipeline;

/* `out` is NULL if nothing is written. End it even on failure. */
visum_status start_pipeline(pipeline **made, const job *work, const visum_video_format *in,
                            const visum_video_format *out);

/* These give frames where the job's stream works. NULL means that there is no more to do, be that
 * the end or a failure. A frame that was read lasts until the next is asked for. */
const visum_frame *next_frame(pipeline *pipe);
visum_frame *empty_frame(pipeline *pipe);

/* The one that empty_frame() gave. */
visum_status send_frame(pipeline *pipe, int64_t time, int64_t duration);

/* Finishes the output, or removes it if `status` or any thread has failed. NULL is allowed. */
visum_status end_pipeline(pipeline *pipe, visum_status status);

#endif
