/* What reads and writes videos of some kinds: y4m.c, and the module in ffmpeg/. */
#ifndef VISUM_IO_VIDEO_BACKEND_H
#define VISUM_IO_VIDEO_BACKEND_H

#include <stdbool.h>

#include <visum/video.h>

/* An open file, of which the first bytes have been read. */
typedef struct video_source {
    int descriptor;
    const char *container; /* FFmpeg's name for it */
    uint8_t head[16];
    size_t head_size;
    int64_t start, size; /* of the video in a regular file; the size is -1 in any other */
    int64_t max_pixels;
} video_source;

typedef struct video_target {
    int descriptor;
    const char *container;
    bool can_seek;
    void *source; /* the state of a reader of this backend, or NULL */
    const visum_write_options *options;
} video_target;

/* `close` and `destroy` follow `open` and `create` even if those fail. */
typedef struct video_backend {
    visum_status (*open)(void **state, const video_source *source, visum_video_format *format);
    visum_status (*read)(void *state, visum_frame *frame, int32_t *has_frame);
    void (*close)(void *state);
    visum_status (*create)(void **state, const video_target *target,
                           const visum_video_format *format);
    visum_status (*write)(void *state, const visum_frame *frame);
    visum_status (*finish)(void *state);
    void (*destroy)(void *state);
} video_backend;

/* The module links no part of visum, which its user may have linked statically. */
typedef visum_status video_error_setter(visum_status status, const char *format, ...);
typedef const video_backend *video_module_entry(video_error_setter *set_error);

enum { H273_RGB = 0, H273_BT709 = 1 };

static inline int count_planes(const visum_video_format *format)
{
    return format->layout == VISUM_VIDEO_GRAY ? 1 : 3;
}

#endif
