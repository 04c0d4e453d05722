/* Writing: the frames through an encoder, and the source's other streams beside them. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "module.h"

/* More than any encoder holds back. */
enum { REMEMBERED_FRAMES = 256 };

typedef struct stream_copy {
    AVStream *stream;           /* NULL if it is left out */
    int64_t earliest;           /* that its next packet may be */
    sound_converter *converter; /* NULL if it goes as it is */
} stream_copy;

typedef struct ffmpeg_writer {
    int descriptor;
    visum_video_format format;
    AVIOContext *io;
    AVFormatContext *file;
    AVCodecContext *encoder;
    AVPacket *packet;
    AVFrame *frame;
    frame_scaler scaler;
    ffmpeg_reader *source;
    stream_copy *copies; /* for each of the source's streams */
    unsigned copy_count;
    int64_t count;
    struct {
        int64_t time, duration;
    } sent[REMEMBERED_FRAMES]; /* a ring, since encoders forget how long a frame lasts */
} ffmpeg_writer;

#if LIBAVFORMAT_VERSION_MAJOR >= 61
typedef const uint8_t *written_bytes;
#else
typedef uint8_t *written_bytes;
#endif

static int write_bytes(void *state, written_bytes data, int size)
{
    const ffmpeg_writer *writer = state;
    for (int done = 0; done < size;) {
        const ssize_t count =
            TEMP_FAILURE_RETRY(write(writer->descriptor, data + done, (size_t)(size - done)));
        if (count < 0)
            return AVERROR(errno);
        done += (int)count;
    }
    return size;
}

static int64_t seek(void *state, int64_t offset, int from)
{
    const ffmpeg_writer *writer = state;
    return from & AVSEEK_SIZE ? AVERROR(ENOSYS)
                              : lseek(writer->descriptor, offset, from & ~AVSEEK_FORCE);
}

static visum_status outcome(const ffmpeg_writer *writer, int code)
{
    if (writer->io && writer->io->error < 0)
        return explain(writer->io->error, VISUM_ERROR_FILE, "cannot write");
    return code < 0 ? explain(code, VISUM_ERROR_FORMAT, "cannot encode") : VISUM_OK;
}

/* Matroska's writer notes these of a track, and they are no longer true. */
static int copy_tags(AVDictionary **to, const AVDictionary *from)
{
    static const char *const stale[] = {"encoder",    "BPS",          "DURATION",
                                        "NUMBER_OF_", "_STATISTICS_", "rotate"};
    const int code = av_dict_copy(to, from, 0);
    for (size_t i = 0; i < sizeof stale / sizeof *stale; i++)
        for (const AVDictionaryEntry *tag;
             (tag = av_dict_get(*to, stale[i], NULL, AV_DICT_IGNORE_SUFFIX));)
            if (av_dict_set(to, tag->key, NULL, 0) < 0)
                return AVERROR(ENOMEM);
    return code;
}

static int add_video(ffmpeg_writer *writer)
{
    static const enum AVPacketSideDataType kept[] = {AV_PKT_DATA_MASTERING_DISPLAY_METADATA,
                                                     AV_PKT_DATA_CONTENT_LIGHT_LEVEL,
                                                     AV_PKT_DATA_ICC_PROFILE};
    const ffmpeg_reader *source = writer->source;
    AVStream *stream = avformat_new_stream(writer->file, NULL);
    if (!stream || avcodec_parameters_from_context(stream->codecpar, writer->encoder) < 0 ||
        !write_orientation(stream, writer->format.orientation))
        return AVERROR(ENOMEM);
    stream->time_base = writer->encoder->time_base;
    stream->avg_frame_rate = writer->encoder->framerate;
    stream->sample_aspect_ratio = writer->encoder->sample_aspect_ratio;
    for (size_t i = 0; source && source->format.transfer == writer->format.transfer &&
                       i < sizeof kept / sizeof *kept;
         i++)
        if (!copy_side_data(stream, source->stream, kept[i]))
            return AVERROR(ENOMEM);
    return source ? copy_tags(&stream->metadata, source->stream->metadata) : 0;
}

static int copy_stream(ffmpeg_writer *writer, const AVStream *from)
{
    AVStream *to = avformat_new_stream(writer->file, NULL);
    stream_copy *copy = &writer->copies[from->index];
    copy->stream = to;
    copy->earliest = INT64_MIN;
    if (!to)
        return AVERROR(ENOMEM);
    to->time_base = from->time_base;
    if ((copy->converter ? describe_converter(copy->converter, to)
                         : avcodec_parameters_copy(to->codecpar, from->codecpar)) < 0)
        return AVERROR(ENOMEM);
    to->codecpar->codec_tag = 0;
    to->disposition = from->disposition;
    return copy_tags(&to->metadata, from->metadata);
}

static int copy_chapters(AVFormatContext *to, const AVFormatContext *from)
{
    to->chapters = av_calloc(from->nb_chapters + 1, sizeof(AVChapter *));
    for (unsigned i = 0; to->chapters && i < from->nb_chapters; i++) {
        AVChapter *chapter = av_memdup(from->chapters[i], sizeof *chapter);
        if (!chapter)
            return AVERROR(ENOMEM);
        chapter->metadata = NULL;
        to->chapters[to->nb_chapters++] = chapter;
        if (av_dict_copy(&chapter->metadata, from->chapters[i]->metadata, 0) < 0)
            return AVERROR(ENOMEM);
    }
    return to->chapters ? copy_tags(&to->metadata, from->metadata) : AVERROR(ENOMEM);
}

static bool holds(const AVOutputFormat *container, enum AVCodecID codec)
{
    /* MPEG-TS does not answer, and takes anything, but as data that no player knows. */
    const int answer = avformat_query_codec(container, codec, FF_COMPLIANCE_NORMAL);
    return answer > 0 || (answer < 0 && (codec == AV_CODEC_ID_AAC || codec == AV_CODEC_ID_AC3 ||
                                         codec == AV_CODEC_ID_EAC3 || codec == AV_CODEC_ID_MP2 ||
                                         codec == AV_CODEC_ID_MP3 || codec == AV_CODEC_ID_OPUS ||
                                         codec == AV_CODEC_ID_DVB_SUBTITLE));
}

static bool can_convert(ffmpeg_writer *writer, const AVStream *from)
{
    sound_converter **converter = &writer->copies[from->index].converter;
    if (from->codecpar->codec_type == AVMEDIA_TYPE_AUDIO &&
        open_converter(converter, from, writer->file->oformat) < 0)
        free_converter(converter);
    return *converter;
}

static visum_status add_copies(ffmpeg_writer *writer, bool allow_loss)
{
    const AVFormatContext *from = writer->source->file;
    const AVOutputFormat *container = writer->file->oformat;
    if (writer->source->has_alpha && !allow_loss)
        return set_error(VISUM_ERROR_SHAPE,
                         "the video has alpha, which visum does not keep; take it out first");
    writer->copies = av_calloc(from->nb_streams, sizeof(stream_copy));
    int code = writer->copies ? copy_chapters(writer->file, from) : AVERROR(ENOMEM);
    for (; writer->copies && code >= 0 && writer->copy_count < from->nb_streams;
         writer->copy_count++) {
        const AVStream *stream = from->streams[writer->copy_count];
        const AVCodecParameters *kind = stream->codecpar;
        if (is_carried(stream) && (holds(container, kind->codec_id) || can_convert(writer, stream)))
            code = copy_stream(writer, stream);
        else if (is_carried(stream) && !allow_loss)
            return set_error(
                VISUM_ERROR_TYPE,
                "%s cannot hold the video's %s in %s; a file of the video's own kind can",
                container->name, av_get_media_type_string(kind->codec_type),
                avcodec_get_name(kind->codec_id));
    }
    return outcome(writer, code);
}

static int open_container(ffmpeg_writer *writer, const video_target *target)
{
    writer->packet = av_packet_alloc();
    writer->frame = av_frame_alloc();
    writer->io = avio_alloc_context(av_malloc(IO_BUFFER_SIZE), IO_BUFFER_SIZE, 1, writer, NULL,
                                    write_bytes, target->can_seek ? seek : NULL);
    if (!writer->packet || !writer->frame || !writer->io || !writer->io->buffer)
        return AVERROR(ENOMEM);
    const int code = avformat_alloc_output_context2(&writer->file, NULL, target->container, NULL);
    if (code >= 0)
        writer->file->pb = writer->io;
    return code;
}

static int write_header(ffmpeg_writer *writer, bool can_seek)
{
    AVDictionary *options = NULL;
    if (!can_seek)
        av_dict_set(&options, "movflags", "frag_keyframe+empty_moov", 0);
    writer->file->strict_std_compliance = FF_COMPLIANCE_EXPERIMENTAL; /* for FLAC in MP4 */
    const int code = avformat_write_header(writer->file, &options);
    av_dict_free(&options);
    return code;
}

visum_status create_file(void **state, const video_target *target, const visum_video_format *format)
{
    ffmpeg_writer *writer = *state = av_mallocz(sizeof *writer);
    if (!writer)
        return explain(AVERROR(ENOMEM), VISUM_ERROR_FORMAT, "cannot write");
    writer->descriptor = target->descriptor;
    writer->format = *format;
    writer->source = target->source;
    const int code = open_container(writer, target);
    if (code < 0)
        return outcome(writer, code);
    visum_status status =
        open_encoder(&writer->encoder, writer->file->oformat, format, target->options);
    if (status >= 0)
        status = outcome(writer, add_video(writer));
    if (status >= 0 && writer->source)
        status = add_copies(writer, target->options->allow_loss);
    if (status >= 0)
        status = outcome(writer, write_header(writer, target->can_seek));
    if (status >= 0 && writer->source)
        writer->source->has_writer = true;
    return status;
}

/* Recordings have packets whose time steps back a little, which no container takes. */
static int write_copy(ffmpeg_writer *writer, stream_copy *copy, AVPacket *packet)
{
    av_packet_rescale_ts(packet, packet->time_base, copy->stream->time_base);
    if (packet->dts != AV_NOPTS_VALUE) {
        packet->dts = FFMAX(packet->dts, copy->earliest);
        packet->pts = FFMAX(packet->pts, packet->dts);
        copy->earliest = packet->dts + (copy->stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO);
    }
    packet->time_base = copy->stream->time_base;
    packet->stream_index = copy->stream->index;
    packet->pos = -1;
    return av_interleaved_write_frame(writer->file, packet);
}

/* NULL drains it. */
static int write_converted(ffmpeg_writer *writer, stream_copy *copy, const AVPacket *packet)
{
    int code = send_sound(copy->converter, packet);
    while (code >= 0 && (code = receive_sound(copy->converter, writer->packet)) >= 0)
        code = write_copy(writer, copy, writer->packet);
    return code == AVERROR(EAGAIN) || code == AVERROR_EOF ? 0 : code;
}

static int pass_on(ffmpeg_writer *writer, AVPacket *packet)
{
    if ((unsigned)packet->stream_index >= writer->copy_count)
        return 0;
    stream_copy *copy = &writer->copies[packet->stream_index];
    return copy->converter ? write_converted(writer, copy, packet)
           : copy->stream  ? write_copy(writer, copy, packet)
                           : 0;
}

static int write_carried(ffmpeg_writer *writer)
{
    int code = 0;
    for (AVPacket *packet; writer->source && code >= 0 && (packet = take_carried(writer->source));
         av_packet_free(&packet))
        code = pass_on(writer, packet);
    return code;
}

/* NULL drains the encoder. */
static int encode(ffmpeg_writer *writer, const AVFrame *frame)
{
    AVPacket *packet = writer->packet;
    int code = avcodec_send_frame(writer->encoder, frame);
    while (code >= 0 && (code = avcodec_receive_packet(writer->encoder, packet)) >= 0) {
        for (int i = 0; i < FFMIN(writer->count, REMEMBERED_FRAMES); i++)
            if (writer->sent[i].time == packet->pts)
                packet->duration = writer->sent[i].duration;
        av_packet_rescale_ts(packet, writer->encoder->time_base,
                             writer->file->streams[0]->time_base);
        code = av_interleaved_write_frame(writer->file, packet);
    }
    return code == AVERROR(EAGAIN) || code == AVERROR_EOF ? write_carried(writer) : code;
}

static int prepare_frame(ffmpeg_writer *writer, const visum_frame *from)
{
    const AVCodecContext *encoder = writer->encoder;
    const AVRational tick = rational_of(writer->format.tick);
    const int64_t earliest =
        writer->count ? writer->sent[(writer->count - 1) % REMEMBERED_FRAMES].time + 1 : INT64_MIN;
    AVFrame *frame = writer->frame;
    av_frame_unref(frame);
    frame->format = encoder->pix_fmt;
    frame->width = encoder->width;
    frame->height = encoder->height;
    frame->color_range = encoder->color_range;
    frame->colorspace = encoder->colorspace;
    frame->color_primaries = encoder->color_primaries;
    frame->color_trc = encoder->color_trc;
    frame->sample_aspect_ratio = encoder->sample_aspect_ratio;
    frame->quality = encoder->global_quality;
#ifdef AV_FRAME_FLAG_INTERLACED
    frame->flags |=
        (writer->format.fields ? AV_FRAME_FLAG_INTERLACED : 0) |
        (writer->format.fields == VISUM_VIDEO_TOP_FIRST ? AV_FRAME_FLAG_TOP_FIELD_FIRST : 0);
#else
    frame->interlaced_frame = writer->format.fields != VISUM_VIDEO_PROGRESSIVE;
    frame->top_field_first = writer->format.fields == VISUM_VIDEO_TOP_FIRST;
#endif
    frame->pts = FFMAX(av_rescale_q(from->time, tick, encoder->time_base), earliest);
    writer->sent[writer->count % REMEMBERED_FRAMES].time = frame->pts;
    writer->sent[writer->count++ % REMEMBERED_FRAMES].duration =
        FFMAX(av_rescale_q(from->duration, tick, encoder->time_base), 1);
    return av_frame_get_buffer(frame, 0);
}

visum_status write_frame(void *state, const visum_frame *frame)
{
    ffmpeg_writer *writer = state;
    const AVFrame view = frame_view(frame, &writer->format);
    visum_status status = outcome(writer, prepare_frame(writer, frame));
    if (status >= 0)
        status = convert_frame(&writer->scaler, &view, writer->frame);
    return status < 0 ? status : outcome(writer, encode(writer, writer->frame));
}

visum_status finish_file(void *state)
{
    ffmpeg_writer *writer = state;
    int code = encode(writer, NULL);
    for (unsigned i = 0; code >= 0 && i < writer->copy_count; i++)
        if (writer->copies[i].converter)
            code = write_converted(writer, &writer->copies[i], NULL);
    return outcome(writer, code < 0 ? code : av_write_trailer(writer->file));
}

void destroy_file(void *state)
{
    ffmpeg_writer *writer = state;
    sws_freeContext(writer->scaler.context);
    av_frame_free(&writer->frame);
    av_packet_free(&writer->packet);
    avcodec_free_context(&writer->encoder);
    avformat_free_context(writer->file);
    free_io(&writer->io);
    for (unsigned i = 0; i < writer->copy_count; i++)
        free_converter(&writer->copies[i].converter);
    av_free(writer->copies);
    av_free(writer);
}
