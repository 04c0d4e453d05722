/* Video through FFmpeg's libraries. It is a module of its own because they take long to load. Files
 * reach them only as descriptors, so no name is ever taken for a URL. */
#ifndef VISUM_IO_FFMPEG_MODULE_H
#define VISUM_IO_FFMPEG_MODULE_H

#include <pthread.h>

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>

#include "../video_backend.h"

extern video_error_setter *set_error;

/* With the words of one of FFmpeg's codes after the text. */
visum_status explain(int code, visum_status status, const char *text);

typedef struct frame_scaler {
    struct SwsContext *context;
    int source[3]; /* the format and the size that it is for */
} frame_scaler;

typedef struct carried_packet {
    AVPacket *packet;
    struct carried_packet *next;
} carried_packet;

typedef struct ffmpeg_reader {
    video_source source;
    size_t head_used;
    AVIOContext *io;
    AVFormatContext *file;
    AVStream *stream;
    AVCodecContext *decoder;
    AVPacket *packet;
    AVFrame *frame;
    frame_scaler scaler;
    visum_video_format format;
    bool has_alpha;
    bool holds_first; /* the first frame is decoded early, since only it tells the format */
    int64_t count, last_time, last_duration;
    double latest; /* the seconds that any packet has reached */

    /* The packets of the other streams, on their way to a writer that may be on another thread. */
    pthread_mutex_t lock;
    bool has_writer;
    carried_packet *first_carried, **end_of_carried;
} ffmpeg_reader;

visum_status open_file(void **state, const video_source *source, visum_video_format *format);
visum_status read_frame(void *state, visum_frame *frame, int32_t *has_frame);
void close_file(void *state);

/* The oldest, with its time base, to av_packet_free(); or NULL. */
AVPacket *take_carried(ffmpeg_reader *reader);

visum_status create_file(void **state, const video_target *target,
                         const visum_video_format *format);
visum_status write_frame(void *state, const visum_frame *frame);
visum_status finish_file(void *state);
void destroy_file(void *state);

/* Chooses an encoder for the container, and opens it. Free it even on failure. */
visum_status open_encoder(AVCodecContext **encoder, const AVOutputFormat *container,
                          const visum_video_format *format, const visum_write_options *options);

/* These give FFmpeg's codes, and send and receive as its codecs do. Free one even if it did not
 * open. */
typedef struct sound_converter sound_converter;
int open_converter(sound_converter **made, const AVStream *from, const AVOutputFormat *container);
int describe_converter(const sound_converter *own, AVStream *to);
int send_sound(sound_converter *own, const AVPacket *packet);
int receive_sound(sound_converter *own, AVPacket *packet);
void free_converter(sound_converter **converter);

/* Between our formats and FFmpeg's. */

void describe_pixels(visum_video_format *format, const AVFrame *frame);
enum AVPixelFormat pixel_format_of(const visum_video_format *format);
AVFrame frame_view(const visum_frame *frame, const visum_video_format *format);

/* The range stays as it is, except that RGB becomes limited BT.709. */
visum_status convert_frame(frame_scaler *scaler, const AVFrame *from, AVFrame *to);

int32_t read_orientation(const AVStream *stream);
bool write_orientation(AVStream *stream, int32_t orientation);

/* Of a stream's side data, such as that of HDR. */
bool copy_side_data(AVStream *to, const AVStream *from, enum AVPacketSideDataType type);

static inline bool is_carried(const AVStream *stream)
{
    /* A phone may add a second kind of sound, that FFmpeg does not know. */
    const AVCodecParameters *kind = stream->codecpar;
    return kind->codec_id != AV_CODEC_ID_NONE &&
           (kind->codec_type == AVMEDIA_TYPE_AUDIO || kind->codec_type == AVMEDIA_TYPE_SUBTITLE);
}

static inline AVRational rational_of(visum_ratio ratio)
{
    return (AVRational){ratio.numerator, ratio.denominator};
}

static inline visum_ratio ratio_of(AVRational rational)
{
    return (visum_ratio){rational.num, rational.den};
}

static inline void free_io(AVIOContext **io)
{
    if (*io)
        av_freep((void *)&(*io)->buffer);
    avio_context_free(io);
}

enum { IO_BUFFER_SIZE = 1 << 16 };

#endif
