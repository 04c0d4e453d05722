/* Chooses a container, and hands frames to its backend. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <visum/geometry.h>

#include "video.h"

typedef struct container {
    const char *extension, *name;
    bool holds_orientation;
} container;

static const container containers[] = {
    {"y4m", "y4m"},      {"mp4", "mp4", true}, {"m4v", "mp4", true}, {"mov", "mov", true},
    {"mkv", "matroska"}, {"webm", "webm"},     {"avi", "avi"},       {"ts", "mpegts"},
};

struct visum_video_writer {
    const video_backend *backend;
    void *state;
    io_output output;
    visum_video_format format;
    /* Where the container cannot say how frames are to be turned, we turn them. */
    visum_stream *cpu;
    visum_frame turned;
    int64_t count, last_time;
    bool has_ended;
    char path[];
};

static const container *find_container(const char *name)
{
    for (size_t i = 0; name && i < sizeof containers / sizeof *containers; i++)
        if (strcasecmp(name, containers[i].extension) == 0)
            return &containers[i];
    return NULL;
}

int32_t visum_video_is_named(const char *path, const visum_write_options *options)
{
    visum_write_options full;
    return path && visum_io_take_write_options(&full, options) >= 0 &&
           find_container(visum_io_format_name(path, &full));
}

static visum_status prepare_turning(visum_video_writer *writer, visum_video_format *stored)
{
    if (stored->orientation >= 5) {
        const visum_ratio aspect = stored->pixel_aspect;
        stored->width = writer->format.height;
        stored->height = writer->format.width;
        if (aspect.numerator)
            stored->pixel_aspect = (visum_ratio){aspect.denominator, aspect.numerator};
    }
    stored->orientation = 1;
    const visum_status status = visum_stream_create(&writer->cpu, "cpu");
    return status < 0 ? status : visum_frame_alloc(&writer->turned, NULL, stored);
}

static visum_status start(visum_video_writer *writer, const io_place *place,
                          visum_video_reader *source, const visum_write_options *options)
{
    const char *name = visum_io_format_name(writer->path, options);
    const container *kind = find_container(name || place->kind == IO_PLACE_FILE ? name : "y4m");
    if (!kind)
        return visum_set_error(VISUM_ERROR_ARGUMENT,
                               "a video is written as mp4, m4v, mov, mkv, webm, avi, ts or y4m");
    writer->backend = visum_io_video_backend(kind->name);
    if (!writer->backend)
        return VISUM_ERROR_FORMAT;
    visum_video_format stored = writer->format;
    visum_status status = stored.orientation == 1 || kind->holds_orientation
                              ? VISUM_OK
                              : prepare_turning(writer, &stored);
    if (status >= 0)
        status = visum_io_begin_output(&writer->output, place);
    if (status < 0)
        return status;
    visum_io_widen_pipe(writer->output.descriptor);
    const video_target target = {
        writer->output.descriptor, kind->name, place->kind == IO_PLACE_FILE,
        source && source->backend == writer->backend ? source->state : NULL, options};
    return writer->backend->create(&writer->state, &target, &stored);
}

static visum_status create(visum_video_writer **writer, const char *path,
                           const visum_video_format *format, visum_video_reader *source,
                           const visum_write_options *given)
{
    visum_write_options options;
    io_place place;
    visum_status status = visum_io_take_write_options(&options, given);
    if (status >= 0)
        status = visum_io_check_video_format(format);
    if (status >= 0)
        status = visum_io_find_place(&place, path);
    if (status < 0)
        return status;
    if (source && source->has_started)
        return visum_set_error(VISUM_ERROR_ARGUMENT, "source has already given a frame");
    visum_video_writer *made = calloc(1, sizeof *made + strlen(path) + 1);
    if (!made)
        return visum_io_no_memory("a writer");
    memcpy(made->path, path, strlen(path) + 1);
    made->format = *format;
    status = start(made, &place, source, &options);
    if (status >= 0)
        *writer = made;
    else
        visum_video_destroy(made);
    return status;
}

visum_status visum_video_create(visum_video_writer **writer, const char *path,
                                const visum_video_format *format, visum_video_reader *source,
                                const visum_write_options *options)
{
    if (!writer || !path || !format)
        return visum_set_error(VISUM_ERROR_ARGUMENT,
                               "video_create: writer, path or format is NULL");
    return visum_io_name_file(create(writer, path, format, source, options), path);
}

/* The chroma of 4:2:2 has another shape once it is turned; other planes are just copied. */
static visum_status turn(visum_video_writer *writer, const visum_frame *frame)
{
    visum_status status = VISUM_OK;
    for (int i = 0; status >= 0 && i < count_planes(&writer->format); i++) {
        const visum_image upright =
            visum_image_upright(&frame->planes[i], writer->format.orientation);
        status = visum_resize(writer->cpu, &upright, &writer->turned.planes[i], NULL);
    }
    writer->turned.time = frame->time;
    writer->turned.duration = frame->duration;
    return status;
}

static visum_status check_open(const visum_video_writer *writer)
{
    return writer->has_ended
               ? visum_set_error(VISUM_ERROR_ARGUMENT, "the video has been finished, or has failed")
               : VISUM_OK;
}

visum_status visum_video_write(visum_video_writer *writer, const visum_frame *frame)
{
    if (!writer || !frame)
        return visum_set_error(VISUM_ERROR_ARGUMENT, "video_write: writer or frame is NULL");
    visum_status status = check_open(writer);
    if (status >= 0)
        status = visum_io_check_frame(frame, &writer->format);
    if (status >= 0 && writer->count && frame->time <= writer->last_time)
        status = visum_set_error(VISUM_ERROR_ARGUMENT, "the frame is no later than the one before");
    if (status >= 0 && writer->cpu)
        status = turn(writer, frame);
    if (status >= 0) {
        status = writer->backend->write(writer->state, writer->cpu ? &writer->turned : frame);
        writer->has_ended = status < 0;
        writer->last_time = frame->time;
        writer->count++;
    }
    return visum_io_name_file(status, writer->path);
}

visum_status visum_video_finish(visum_video_writer *writer)
{
    if (!writer)
        return visum_set_error(VISUM_ERROR_ARGUMENT, "video_finish: writer is NULL");
    visum_status status = check_open(writer);
    writer->has_ended = true;
    if (status >= 0)
        status = writer->backend->finish(writer->state);
    return visum_io_name_file(visum_io_end_output(&writer->output, status), writer->path);
}

void visum_video_destroy(visum_video_writer *writer)
{
    if (!writer)
        return;
    if (writer->state)
        writer->backend->destroy(writer->state);
    (void)visum_io_end_output(&writer->output, VISUM_ERROR_FILE);
    visum_image_free(&writer->turned.data);
    visum_stream_destroy(writer->cpu);
    free(writer);
}
