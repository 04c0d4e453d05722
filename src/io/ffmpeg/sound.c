/* Sound that a container cannot hold as it is becomes AAC, or for WebM Opus. */
#include <libavutil/audio_fifo.h>
#include <libswresample/swresample.h>

#include "module.h"

enum { BITS_PER_CHANNEL = 96000, CD_RATE = 44100, USUAL_RATE = 48000 };

struct sound_converter {
    AVCodecContext *decoder, *encoder;
    SwrContext *resampler;
    AVAudioFifo *samples;
    AVFrame *decoded, *frame;
    int64_t time; /* of the first of the samples */
    bool is_ending;
};

static int open_sound_encoder(AVCodecContext *encoder, const AVCodecParameters *from,
                              const AVOutputFormat *container)
{
    const bool is_opus = encoder->codec_id == AV_CODEC_ID_OPUS;
    av_channel_layout_default(&encoder->ch_layout, from->ch_layout.nb_channels);
    encoder->sample_fmt = is_opus ? AV_SAMPLE_FMT_FLT : AV_SAMPLE_FMT_FLTP;
    encoder->sample_rate = from->sample_rate == CD_RATE && !is_opus ? CD_RATE : USUAL_RATE;
    encoder->time_base = (AVRational){1, encoder->sample_rate};
    encoder->bit_rate = (int64_t)BITS_PER_CHANNEL * from->ch_layout.nb_channels;
    if (container->flags & AVFMT_GLOBALHEADER)
        encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    return avcodec_open2(encoder, NULL, NULL);
}

int open_converter(sound_converter **made, const AVStream *from, const AVOutputFormat *container)
{
    const AVCodec *decoder = avcodec_find_decoder(from->codecpar->codec_id),
                  *encoder = avcodec_find_encoder_by_name(
                      strcmp(container->name, "webm") == 0 ? "libopus" : "aac");
    if (!decoder || !encoder)
        return AVERROR_ENCODER_NOT_FOUND;
    sound_converter *own = *made = av_mallocz(sizeof *own);
    if (!own)
        return AVERROR(ENOMEM);
    *own = (sound_converter){avcodec_alloc_context3(decoder),
                             avcodec_alloc_context3(encoder),
                             swr_alloc(),
                             NULL,
                             av_frame_alloc(),
                             av_frame_alloc(),
                             AV_NOPTS_VALUE};
    if (!own->decoder || !own->encoder || !own->resampler || !own->decoded || !own->frame)
        return AVERROR(ENOMEM);
    own->decoder->pkt_timebase = from->time_base;
    int code = avcodec_parameters_to_context(own->decoder, from->codecpar);
    if (code >= 0)
        code = avcodec_open2(own->decoder, NULL, NULL);
    if (code >= 0)
        code = open_sound_encoder(own->encoder, from->codecpar, container);
    if (code < 0)
        return code;
    own->samples =
        av_audio_fifo_alloc(own->encoder->sample_fmt, own->encoder->ch_layout.nb_channels, 1);
    return own->samples ? 0 : AVERROR(ENOMEM);
}

int describe_converter(const sound_converter *own, AVStream *to)
{
    to->time_base = own->encoder->time_base;
    return avcodec_parameters_from_context(to->codecpar, own->encoder);
}

static int renew_frame(const sound_converter *own)
{
    av_frame_unref(own->frame);
    own->frame->format = own->encoder->sample_fmt;
    own->frame->sample_rate = own->encoder->sample_rate;
    return av_channel_layout_copy(&own->frame->ch_layout, &own->encoder->ch_layout);
}

/* NULL takes what the resampler has held back. */
static int resample(sound_converter *own, AVFrame *decoded)
{
    if (decoded && decoded->ch_layout.order == AV_CHANNEL_ORDER_UNSPEC)
        av_channel_layout_default(&decoded->ch_layout, decoded->ch_layout.nb_channels);
    if (decoded && own->time == AV_NOPTS_VALUE)
        own->time =
            decoded->pts == AV_NOPTS_VALUE
                ? 0
                : av_rescale_q(decoded->pts, own->decoder->pkt_timebase, own->encoder->time_base);
    int code = renew_frame(own);
    if (code >= 0)
        code = swr_convert_frame(own->resampler, own->frame, decoded);
    return code < 0 ? code
                    : av_audio_fifo_write(own->samples, (void **)own->frame->extended_data,
                                          own->frame->nb_samples);
}

int send_sound(sound_converter *own, const AVPacket *packet)
{
    int code = avcodec_send_packet(own->decoder, packet);
    while (code >= 0 && (code = avcodec_receive_frame(own->decoder, own->decoded)) >= 0)
        code = resample(own, own->decoded);
    if (code != AVERROR_EOF)
        return code == AVERROR(EAGAIN) ? 0 : code;
    own->is_ending = true;
    return swr_is_initialized(own->resampler) ? resample(own, NULL) : 0;
}

static int feed_encoder(sound_converter *own)
{
    const int count = FFMIN(av_audio_fifo_size(own->samples), own->encoder->frame_size);
    if (count < own->encoder->frame_size && !own->is_ending)
        return AVERROR(EAGAIN);
    if (!count)
        return avcodec_send_frame(own->encoder, NULL);
    int code = renew_frame(own);
    own->frame->nb_samples = count;
    own->frame->pts = own->time;
    own->time += count;
    if (code >= 0)
        code = av_frame_get_buffer(own->frame, 0);
    if (code >= 0)
        code = av_audio_fifo_read(own->samples, (void **)own->frame->extended_data, count);
    return code < 0 ? code : avcodec_send_frame(own->encoder, own->frame);
}

int receive_sound(sound_converter *own, AVPacket *packet)
{
    int code;
    while ((code = avcodec_receive_packet(own->encoder, packet)) == AVERROR(EAGAIN))
        if ((code = feed_encoder(own)) < 0)
            break;
    packet->time_base = own->encoder->time_base;
    return code;
}

void free_converter(sound_converter **converter)
{
    sound_converter *own = *converter;
    if (!own)
        return;
    avcodec_free_context(&own->decoder);
    avcodec_free_context(&own->encoder);
    swr_free(&own->resampler);
    if (own->samples)
        av_audio_fifo_free(own->samples);
    av_frame_free(&own->decoded);
    av_frame_free(&own->frame);
    av_freep((void *)converter);
}
