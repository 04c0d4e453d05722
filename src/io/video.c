/* Frames, and the choice of a backend. */
#include "video.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static const video_backend *ffmpeg;
static char why_no_ffmpeg[400] = "this build has none";

static void load_ffmpeg(void)
{
#ifdef VISUM_FFMPEG_MODULE
    video_module_entry *entry = NULL;
    void *module = dlopen(VISUM_FFMPEG_MODULE, RTLD_NOW | RTLD_LOCAL);
    if (module)
        *(void **)&entry = dlsym(module, "visum_ffmpeg_backend");
    if (entry)
        ffmpeg = entry(visum_set_error);
    else
        (void)snprintf(why_no_ffmpeg, sizeof why_no_ffmpeg, "%s", dlerror());
#endif
}

const video_backend *visum_io_video_backend(const char *container)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (strcmp(container, "y4m") == 0)
        return &visum_io_y4m;
    pthread_once(&once, load_ffmpeg);
    if (!ffmpeg)
        visum_set_error(VISUM_ERROR_FORMAT,
                        "video other than Y4M needs FFmpeg's libraries (%s); Y4M also goes through "
                        "pipes, as from `ffmpeg -i FILE -f yuv4mpegpipe -`",
                        why_no_ffmpeg);
    return ffmpeg;
}

static bool is_positive(visum_ratio ratio)
{
    return ratio.numerator > 0 && ratio.denominator > 0;
}

visum_status visum_io_check_video_format(const visum_video_format *format)
{
    if (!format || format->size < sizeof *format)
        return visum_set_error(VISUM_ERROR_ARGUMENT, "the format is NULL, or its size is not set");
    if (format->width < 1 || format->height < 1 || format->width > VISUM_MAX_VIDEO_SIDE ||
        format->height > VISUM_MAX_VIDEO_SIDE)
        return visum_set_error(VISUM_ERROR_LIMIT,
                               "the frames are %dx%d; a video may have 1 to %d pixels a side",
                               format->width, format->height, VISUM_MAX_VIDEO_SIDE);
    const int bits = format->bits;
    if (bits < 8 || bits > 16 || (bits % 2 && bits != 9))
        return visum_set_error(VISUM_ERROR_FORMAT,
                               "the samples have %d bits; they may have 8, 9, 10, 12, 14 or 16",
                               bits);
    if (format->layout < 0 || format->layout > VISUM_VIDEO_RGB || format->orientation < 1 ||
        format->orientation > 8 || format->fields < 0 ||
        format->fields > VISUM_VIDEO_BOTTOM_FIRST || !is_positive(format->rate) ||
        !is_positive(format->tick))
        return visum_set_error(
            VISUM_ERROR_ARGUMENT,
            "the format's layout, orientation, fields, rate or tick is out of range");
    return VISUM_OK;
}

static visum_image plane_shape(const visum_video_format *format, int index)
{
    const int is_short = index && format->layout == VISUM_VIDEO_YUV420,
              is_narrow = is_short || (index && format->layout == VISUM_VIDEO_YUV422);
    return visum_image_wrap(NULL, format->bits > 8 ? VISUM_U16 : VISUM_U8,
                            (format->width + is_narrow) >> is_narrow,
                            (format->height + is_short) >> is_short, 1, 0);
}

static size_t size_of(const visum_image plane)
{
    return (size_t)(plane.row_stride * plane.height);
}

size_t visum_io_frame_size(const visum_video_format *format)
{
    return size_of(plane_shape(format, 0)) +
           (size_t)(count_planes(format) - 1) * size_of(plane_shape(format, 1));
}

visum_status visum_frame_alloc(visum_frame *frame, const visum_allocator *allocator,
                               const visum_video_format *format)
{
    if (!frame)
        return visum_set_error(VISUM_ERROR_ARGUMENT, "frame_alloc: frame is NULL");
    visum_frame made = {0};
    visum_status status = visum_io_check_video_format(format);
    if (status >= 0)
        status = visum_image_alloc(&made.data, allocator, VISUM_U8,
                                   (int64_t)visum_io_frame_size(format), 1, 1, 1);
    if (status < 0)
        return status;
    char *data = made.data.data;
    for (int i = 0; i < count_planes(format); data += size_of(made.planes[i++])) {
        made.planes[i] = plane_shape(format, i);
        made.planes[i].data = data;
        made.planes[i].memory = made.data.memory;
        made.planes[i].device = made.data.device;
    }
    *frame = made;
    return VISUM_OK;
}

visum_status visum_io_check_frame(const visum_frame *frame, const visum_video_format *format)
{
    if (!frame || !frame->data.data || (size_t)frame->data.width != visum_io_frame_size(format) ||
        frame->planes->width != format->width || frame->planes->height != format->height ||
        frame->planes->type != plane_shape(format, 0).type)
        return visum_set_error(
            VISUM_ERROR_ARGUMENT,
            "the frame is not one of visum_frame_alloc() for the video's format");
    if (frame->data.memory == VISUM_MEMORY_DEVICE)
        return visum_set_error(VISUM_ERROR_WRONG_MEMORY, "the frame is in a GPU's memory");
    return VISUM_OK;
}
