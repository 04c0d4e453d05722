/* Videos, inside libvisum-io. */
#ifndef VISUM_IO_VIDEO_H
#define VISUM_IO_VIDEO_H

#include "codec.h"
#include "video_backend.h"

struct visum_video_reader {
    const video_backend *backend;
    void *state;
    video_source source;
    visum_video_format format;
    bool has_started;
    char path[];
};

extern const video_backend visum_io_y4m;

/* For a container by FFmpeg's name. NULL and a message if it needs a module that is missing. */
const video_backend *visum_io_video_backend(const char *container);

visum_status visum_io_check_video_format(const visum_video_format *format);
visum_status visum_io_check_frame(const visum_frame *frame, const visum_video_format *format);

/* In bytes. */
size_t visum_io_frame_size(const visum_video_format *format);

#endif
