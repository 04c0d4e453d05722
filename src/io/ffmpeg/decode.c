/* Reading: the frames of a file's main video, and the packets of its sound and subtitles. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "module.h"

/* Times are cut to this, so that they can be multiplied. */
#define FAR_TIME (INT64_MAX >> 16)

static int read_bytes(void *state, uint8_t *data, int size)
{
    ffmpeg_reader *reader = state;
    const size_t early = FFMIN(reader->source.head_size - reader->head_used, (size_t)size);
    if (early) {
        memcpy(data, reader->source.head + reader->head_used, early);
        reader->head_used += early;
        return (int)early;
    }
    const ssize_t count = TEMP_FAILURE_RETRY(read(reader->source.descriptor, data, (size_t)size));
    return count > 0 ? (int)count : count ? AVERROR(errno) : AVERROR_EOF;
}

static int64_t seek(void *state, int64_t offset, int from)
{
    ffmpeg_reader *reader = state;
    if (from & AVSEEK_SIZE)
        return reader->source.size;
    if ((from & ~AVSEEK_FORCE) != SEEK_SET || offset < 0 ||
        offset > INT64_MAX - reader->source.start)
        return AVERROR(EINVAL);
    reader->head_used = reader->source.head_size;
    return lseek(reader->source.descriptor, reader->source.start + offset, SEEK_SET) < 0
               ? AVERROR(errno)
               : offset;
}

static visum_status damaged(const ffmpeg_reader *reader, int code)
{
    char text[200];
    (void)snprintf(text, sizeof text,
                   "the video is truncated or damaged after %" PRId64 " frames%s", reader->count,
                   reader->source.size < 0 && !reader->count &&
                           strcmp(reader->source.container, "mov") == 0
                       ? ", or has its index at the end, where a pipe cannot reach it"
                       : "");
    return explain(code, VISUM_ERROR_FORMAT, text);
}

/* A file may name others, which are not opened. */
static int open_nothing(AVFormatContext *file, AVIOContext **io, const char *url, int flags,
                        AVDictionary **options)
{
    (void)file;
    (void)io;
    (void)url;
    (void)flags;
    (void)options;
    return AVERROR(EPERM);
}

static int open_container(ffmpeg_reader *reader)
{
    reader->packet = av_packet_alloc();
    reader->frame = av_frame_alloc();
    reader->file = avformat_alloc_context();
    reader->io = avio_alloc_context(av_malloc(IO_BUFFER_SIZE), IO_BUFFER_SIZE, 0, reader,
                                    read_bytes, NULL, reader->source.size < 0 ? NULL : seek);
    if (!reader->packet || !reader->frame || !reader->file || !reader->io || !reader->io->buffer)
        return AVERROR(ENOMEM);
    const AVInputFormat *kind = av_find_input_format(reader->source.container);
    if (!kind)
        return AVERROR_DEMUXER_NOT_FOUND;
    reader->file->pb = reader->io;
    reader->file->io_open = open_nothing;
    return avformat_open_input(&reader->file, "", kind, NULL);
}

/* Before any frame is decoded. */
static visum_status check_sizes(const ffmpeg_reader *reader)
{
    for (unsigned i = 0; i < reader->file->nb_streams; i++) {
        const AVCodecParameters *video = reader->file->streams[i]->codecpar;
        if ((int64_t)video->width * video->height > reader->source.max_pixels)
            return set_error(VISUM_ERROR_LIMIT,
                             "the header claims %dx%d pixels, more than the limit of %" PRId64,
                             video->width, video->height, reader->source.max_pixels);
    }
    return VISUM_OK;
}

static visum_status open_decoder(ffmpeg_reader *reader)
{
    const int index = av_find_best_stream(reader->file, AVMEDIA_TYPE_VIDEO, -1, -1, NULL, 0);
    if (index < 0 || reader->file->streams[index]->disposition & AV_DISPOSITION_ATTACHED_PIC)
        return set_error(VISUM_ERROR_FORMAT, "the file has no video in it");
    reader->stream = reader->file->streams[index];
    const AVCodecParameters *video = reader->stream->codecpar;
    const AVCodec *codec = avcodec_find_decoder(video->codec_id);
    if (!codec)
        return set_error(VISUM_ERROR_FORMAT, "this FFmpeg has no decoder for %s",
                         avcodec_get_name(video->codec_id));
    AVCodecContext *decoder = reader->decoder = avcodec_alloc_context3(codec);
    int code = decoder ? avcodec_parameters_to_context(decoder, video) : AVERROR(ENOMEM);
    if (decoder && code >= 0) {
        decoder->thread_count = 0;
        decoder->pkt_timebase = reader->stream->time_base;
        code = avcodec_open2(decoder, codec, NULL);
    }
    return code < 0 ? damaged(reader, code) : VISUM_OK;
}

/* What is taken off a stream's times, so that the file starts at 0. */
static int64_t start_of(const ffmpeg_reader *reader, const AVStream *stream)
{
    return av_clip64(
        av_rescale_q(FFMAX(reader->file->start_time, 0), AV_TIME_BASE_Q, stream->time_base), 0,
        FAR_TIME);
}

static int64_t since(int64_t start, int64_t time)
{
    return time == AV_NOPTS_VALUE ? time : av_clip64(time, -FAR_TIME, FAR_TIME) - start;
}

static int carry(ffmpeg_reader *reader, const AVStream *stream)
{
    reader->packet->pts = since(start_of(reader, stream), reader->packet->pts);
    reader->packet->dts = since(start_of(reader, stream), reader->packet->dts);
    reader->packet->time_base = stream->time_base;
    carried_packet *link = av_mallocz(sizeof *link);
    if (!link || !(link->packet = av_packet_clone(reader->packet))) {
        av_free(link);
        return AVERROR(ENOMEM);
    }
    pthread_mutex_lock(&reader->lock);
    *reader->end_of_carried = link;
    reader->end_of_carried = &link->next;
    pthread_mutex_unlock(&reader->lock);
    return 0;
}

AVPacket *take_carried(ffmpeg_reader *reader)
{
    pthread_mutex_lock(&reader->lock);
    carried_packet *link = reader->first_carried;
    reader->first_carried = link ? link->next : NULL;
    if (!reader->first_carried)
        reader->end_of_carried = &reader->first_carried;
    pthread_mutex_unlock(&reader->lock);
    AVPacket *packet = link ? link->packet : NULL;
    av_free(link);
    return packet;
}

/* Some containers just end where a file was cut off. Only the length that they declare tells. */
static bool ends_early(const ffmpeg_reader *reader)
{
    const AVFormatContext *file = reader->file;
    const double slack = 1 + 2 / av_q2d(rational_of(reader->format.rate));
    return reader->count && file->duration_estimation_method == AVFMT_DURATION_FROM_STREAM &&
           reader->latest + slack < (double)file->duration / AV_TIME_BASE;
}

static int feed_decoder(ffmpeg_reader *reader)
{
    AVPacket *packet = reader->packet;
    int code = av_read_frame(reader->file, packet);
    if (code < 0)
        return code == AVERROR_EOF ? avcodec_send_packet(reader->decoder, NULL) : code;
    const AVStream *stream = reader->file->streams[packet->stream_index];
    const int64_t time = packet->pts != AV_NOPTS_VALUE ? packet->pts : packet->dts;
    reader->latest = FFMAX(reader->latest,
                           ((double)time + (double)packet->duration) * av_q2d(stream->time_base));
    if (stream == reader->stream)
        code = packet->flags & AV_PKT_FLAG_CORRUPT ? AVERROR_INVALIDDATA
                                                   : avcodec_send_packet(reader->decoder, packet);
    else if (is_carried(stream) && (reader->has_writer || !reader->count))
        code = carry(reader, stream);
    av_packet_unref(packet);
    /* A recording may start between two key frames. */
    return code == AVERROR_INVALIDDATA && !reader->count ? 0 : code;
}

/* AVERROR_EOF at the end. */
static int decode_next(ffmpeg_reader *reader)
{
    int code;
    while ((code = avcodec_receive_frame(reader->decoder, reader->frame)) == AVERROR(EAGAIN) ||
           (code == AVERROR_INVALIDDATA && !reader->count))
        if (code == AVERROR(EAGAIN) && (code = feed_decoder(reader)) < 0)
            break;
    return code;
}

static void describe(ffmpeg_reader *reader, visum_video_format *format)
{
    const AVStream *stream = reader->stream;
    const enum AVFieldOrder order = stream->codecpar->field_order;
    const AVRational rate = av_guess_frame_rate(reader->file, reader->stream, reader->frame),
                     mean = stream->avg_frame_rate;
    describe_pixels(format, reader->frame);
    format->orientation = read_orientation(stream);
    format->fields = order == AV_FIELD_TT || order == AV_FIELD_TB   ? VISUM_VIDEO_TOP_FIRST
                     : order == AV_FIELD_BB || order == AV_FIELD_BT ? VISUM_VIDEO_BOTTOM_FIRST
                                                                    : VISUM_VIDEO_PROGRESSIVE;
    /* The mean is the better one only if frames come unevenly. */
    const bool is_uneven = mean.num > 0 && mean.den > 0 && av_q2d(mean) < 0.99 * av_q2d(rate);
    format->rate = ratio_of(is_uneven                      ? mean
                            : rate.num > 0 && rate.den > 0 ? rate
                                                           : (AVRational){25, 1});
    format->tick = ratio_of(stream->time_base);
    format->pixel_aspect =
        ratio_of(av_guess_sample_aspect_ratio(reader->file, reader->stream, reader->frame));
    const double frames =
        (double)reader->file->duration / AV_TIME_BASE * av_q2d(rational_of(format->rate));
    format->frames =
        stream->nb_frames > 0 ? stream->nb_frames : (int64_t)av_clipd(frames + 0.5, 0, 1e15);
    reader->format = *format;
    reader->has_alpha = av_pix_fmt_desc_get(reader->frame->format)->nb_components % 2 == 0;
}

visum_status open_file(void **state, const video_source *source, visum_video_format *format)
{
    ffmpeg_reader *reader = *state = av_mallocz(sizeof *reader);
    if (!reader)
        return explain(AVERROR(ENOMEM), VISUM_ERROR_FORMAT, "cannot read");
    reader->source = *source;
    reader->end_of_carried = &reader->first_carried;
    pthread_mutex_init(&reader->lock, NULL);
    int code = open_container(reader);
    visum_status status = code < 0 ? damaged(reader, code) : check_sizes(reader);
    if (status >= 0)
        status = (code = avformat_find_stream_info(reader->file, NULL)) < 0 ? damaged(reader, code)
                                                                            : open_decoder(reader);
    if (status < 0)
        return status;
    code = decode_next(reader);
    if (code < 0)
        return damaged(reader, code);
    reader->holds_first = true;
    describe(reader, format);
    return VISUM_OK;
}

static void find_time(ffmpeg_reader *reader, visum_frame *frame)
{
#if LIBAVUTIL_VERSION_MAJOR >= 58
    const int64_t duration = reader->frame->duration;
#else
    const int64_t duration = reader->frame->pkt_duration;
#endif
    const int64_t usual = av_rescale_q(1, av_inv_q(rational_of(reader->format.rate)),
                                       reader->stream->time_base),
                  given = reader->frame->best_effort_timestamp;
    frame->duration = av_clip64(duration > 0 ? duration : usual, 1, INT32_MAX);
    frame->time = given == AV_NOPTS_VALUE ? reader->last_time + reader->last_duration
                                          : since(start_of(reader, reader->stream), given);
    if (reader->count++ && frame->time <= reader->last_time)
        frame->time = reader->last_time + reader->last_duration;
    reader->last_time = frame->time;
    reader->last_duration = frame->duration;
}

visum_status read_frame(void *state, visum_frame *frame, int32_t *has_frame)
{
    ffmpeg_reader *reader = state;
    const int code = reader->holds_first ? 0 : decode_next(reader);
    reader->holds_first = false;
    if (code < 0)
        return code == AVERROR_EOF && !ends_early(reader) ? VISUM_OK : damaged(reader, code);
    AVFrame view = frame_view(frame, &reader->format);
    find_time(reader, frame);
    const visum_status status = convert_frame(&reader->scaler, reader->frame, &view);
    *has_frame = status >= 0;
    return status;
}

void close_file(void *state)
{
    ffmpeg_reader *reader = state;
    for (AVPacket *packet; (packet = take_carried(reader));)
        av_packet_free(&packet);
    pthread_mutex_destroy(&reader->lock);
    sws_freeContext(reader->scaler.context);
    av_frame_free(&reader->frame);
    av_packet_free(&reader->packet);
    avcodec_free_context(&reader->decoder);
    avformat_close_input(&reader->file);
    free_io(&reader->io);
    av_free(reader);
}
