/* Opens a video, and hands it to its backend. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "video.h"

static visum_status start(visum_video_reader *reader, const io_input *input)
{
    video_source *source = &reader->source;
    *source = (video_source){input->descriptor, input->container, .head_size = input->bytes.size,
                             .size = -1, .max_pixels = input->options.max_pixels};
    memcpy(source->head, input->bytes.data, input->bytes.size);
    struct stat facts;
    if (fstat(source->descriptor, &facts) == 0 && S_ISREG(facts.st_mode)) {
        source->start = lseek(source->descriptor, 0, SEEK_CUR) - (int64_t)source->head_size;
        source->size = facts.st_size - source->start;
    }
    visum_io_widen_pipe(source->descriptor);
    reader->backend = visum_io_video_backend(source->container);
    if (!reader->backend)
        return VISUM_ERROR_FORMAT;
    visum_video_format *format = &reader->format;
    *format = (visum_video_format){sizeof *format, .matrix = VISUM_VIDEO_UNSPECIFIED,
                                   .primaries = VISUM_VIDEO_UNSPECIFIED,
                                   .transfer = VISUM_VIDEO_UNSPECIFIED, .orientation = 1};
    visum_status status = reader->backend->open(&reader->state, source, format);
    if (status >= 0)
        status = visum_io_check_video_format(format);
    return status < 0 ? status
                      : visum_io_check_pixels(format->width, format->height, source->max_pixels);
}

/* The reader takes over the input's descriptor. */
static visum_status open_video(visum_video_reader **reader, io_input *input, const char *path)
{
    visum_video_reader *made = calloc(1, sizeof *made + strlen(path) + 1);
    if (!made)
        return visum_io_no_memory("a reader");
    memcpy(made->path, path, strlen(path) + 1);
    const visum_status status = start(made, input);
    input->descriptor = -1;
    if (status >= 0)
        *reader = made;
    else
        visum_video_close(made);
    return status;
}

visum_status visum_video_open(visum_video_reader **reader, visum_image *still, const char *path,
                              const visum_read_options *options)
{
    if (!reader || !path)
        return visum_set_error(VISUM_ERROR_ARGUMENT, "video_open: %s is NULL",
                               reader ? "path" : "reader");
    *reader = NULL;
    io_input input;
    visum_status status = visum_io_begin_input(&input, path, options);
    if (status >= 0 && input.container)
        status = open_video(reader, &input, path);
    else if (status >= 0)
        status = still ? visum_io_read_still(still, &input)
                       : visum_set_error(VISUM_ERROR_FORMAT, "the file is a picture, not a video");
    visum_io_end_input(&input);
    return visum_io_name_file(status, path);
}

visum_status visum_video_describe(const visum_video_reader *reader, visum_video_format *format)
{
    if (!reader || !format || format->size < sizeof *format)
        return visum_set_error(VISUM_ERROR_ARGUMENT,
                               "video_describe: an argument is NULL, or format->size is not set");
    visum_io_init_options(format, format->size, &reader->format);
    return VISUM_OK;
}

visum_status visum_video_read(visum_video_reader *reader, visum_frame *frame, int32_t *has_frame)
{
    if (!reader || !has_frame)
        return visum_set_error(VISUM_ERROR_ARGUMENT, "video_read: %s is NULL",
                               reader ? "has_frame" : "reader");
    *has_frame = 0;
    visum_status status = visum_io_check_frame(frame, &reader->format);
    reader->has_started |= status >= 0;
    if (status >= 0)
        status = reader->backend->read(reader->state, frame, has_frame);
    return visum_io_name_file(status, reader->path);
}

void visum_video_close(visum_video_reader *reader)
{
    if (!reader)
        return;
    if (reader->state)
        reader->backend->close(reader->state);
    (void)close(reader->source.descriptor);
    free(reader);
}
