/* The choice of an encoder, and its settings. */
#include <libavutil/opt.h>

#include "module.h"

enum { LOSSLESS = 100 };

/* In the order of preference. FFV1 is lossless, and comes first at that quality. */
static const char *const usual_encoders[] = {"ffv1",       "libx264", "libx265",
                                             "libvpx-vp9", "ffv1",    "mpeg4"};

static const enum AVPixelFormat *pixel_formats(const AVCodec *codec)
{
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(61, 13, 100)
    const void *list = NULL;
    avcodec_get_supported_config(NULL, codec, AV_CODEC_CONFIG_PIX_FORMAT, 0, &list, NULL);
    return list;
#else
    return codec->pix_fmts;
#endif
}

/* Few players show gray or RGB from a lossy codec, and those take half the chroma only of even
 * sides. */
static enum AVPixelFormat choose_pixels(const AVCodec *codec, visum_video_format wanted)
{
    const bool is_lossy = avcodec_descriptor_get(codec->id)->props & AV_CODEC_PROP_LOSSY;
    if (is_lossy && wanted.layout == VISUM_VIDEO_GRAY)
        wanted.layout = VISUM_VIDEO_YUV420;
    if (is_lossy && (wanted.layout == VISUM_VIDEO_RGB || wanted.width % 2 ||
                     (wanted.height % 2 && wanted.layout == VISUM_VIDEO_YUV420)))
        wanted.layout = VISUM_VIDEO_YUV444;
    const enum AVPixelFormat own = pixel_format_of(&wanted), *list = pixel_formats(codec);
    return list ? avcodec_find_best_pix_fmt_of_list(list, own, false, NULL) : own;
}

static bool holds_depth(const AVCodec *codec, const visum_video_format *format)
{
    return av_pix_fmt_desc_get(choose_pixels(codec, *format))->comp[0].depth >= format->bits;
}

static bool suits(const AVCodec *codec, const AVOutputFormat *container)
{
    const int answer = codec ? avformat_query_codec(container, codec->id, FF_COMPLIANCE_NORMAL) : 0;
    /* MPEG-TS does not answer. */
    return answer > 0 ||
           (answer < 0 && codec->id != AV_CODEC_ID_FFV1 && codec->id != AV_CODEC_ID_VP9);
}

/* The first that holds the depth, or else the first. */
static const AVCodec *choose_encoder(const AVOutputFormat *container,
                                     const visum_video_format *format, int quality)
{
    const AVCodec *first = NULL;
    for (size_t i = quality != LOSSLESS || strcmp(container->name, "matroska") != 0;
         i < sizeof usual_encoders / sizeof *usual_encoders; i++) {
        const AVCodec *codec = avcodec_find_encoder_by_name(usual_encoders[i]);
        if (suits(codec, container) && holds_depth(codec, format))
            return codec;
        if (!first && suits(codec, container))
            first = codec;
    }
    return first;
}

/* An encoder ignores the options that it lacks. */
static void set_quality(AVCodecContext *encoder, int quality)
{
    const int lost = LOSSLESS - quality;
    const bool is_x26 = strncmp(encoder->codec->name, "libx26", 6) == 0;
    void *own = encoder->codec->priv_class ? encoder->priv_data : NULL;
    encoder->bit_rate = 0;
    const int rate_factor = lost ? 16 + lost * (is_x26 ? 35 : 47) / 100 : 0;
    if (!own || av_opt_set_int(own, "crf", rate_factor, 0) < 0) {
        encoder->flags |= AV_CODEC_FLAG_QSCALE;
        encoder->global_quality = FF_QP2LAMBDA * (2 + lost / 4);
    }
    if (!own)
        return;
    if (is_x26)
        av_opt_set(own, "preset", "veryfast", 0);
    av_opt_set(own, "x265-params", lost ? "log-level=none" : "log-level=none:lossless=1", 0);
    if (!lost)
        av_opt_set(own, "x264-params", "qp=0", 0);
    if (encoder->codec_id == AV_CODEC_ID_VP9) {
        av_opt_set_int(own, "lossless", !lost, 0);
        av_opt_set_int(own, "cpu-used", 4, 0);
        av_opt_set_int(own, "row-mt", 1, 0);
    }
}

static void set_format(AVCodecContext *encoder, const visum_video_format *format)
{
    static const enum AVFieldOrder orders[] = {AV_FIELD_PROGRESSIVE, AV_FIELD_TT, AV_FIELD_BB};
    encoder->pix_fmt = choose_pixels(encoder->codec, *format);
    const bool is_rgb = av_pix_fmt_desc_get(encoder->pix_fmt)->flags & AV_PIX_FMT_FLAG_RGB,
               leaves_rgb = format->layout == VISUM_VIDEO_RGB && !is_rgb;
    encoder->width = format->width;
    encoder->height = format->height;
    encoder->color_range =
        is_rgb || (format->full_range && !leaves_rgb) ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
    encoder->colorspace = is_rgb ? H273_RGB : leaves_rgb ? H273_BT709 : format->matrix;
    encoder->color_primaries = format->primaries;
    encoder->color_trc = format->transfer;
    encoder->chroma_sample_location = format->chroma_site;
    encoder->field_order = orders[format->fields];
    if (format->fields != VISUM_VIDEO_PROGRESSIVE)
        encoder->flags |= AV_CODEC_FLAG_INTERLACED_DCT;
    if (format->pixel_aspect.numerator > 0 && format->pixel_aspect.denominator > 0)
        encoder->sample_aspect_ratio = rational_of(format->pixel_aspect);
    encoder->framerate = rational_of(format->rate);
}

static visum_status check_encoder(const AVCodec *codec, const AVOutputFormat *container,
                                  const visum_video_format *format,
                                  const visum_write_options *options)
{
    if (options->codec && (!codec || codec->type != AVMEDIA_TYPE_VIDEO))
        return set_error(VISUM_ERROR_ARGUMENT,
                         "FFmpeg has no video encoder '%s'; `ffmpeg -encoders` lists them",
                         options->codec);
    if (!codec)
        return set_error(VISUM_ERROR_FORMAT,
                         "this FFmpeg has no usual encoder for %s; name one as the codec",
                         container->name);
    if (!avformat_query_codec(container, codec->id, FF_COMPLIANCE_NORMAL))
        return set_error(VISUM_ERROR_ARGUMENT, "%s cannot hold what %s makes", container->name,
                         codec->name);
    if (!holds_depth(codec, format) && !options->allow_loss)
        return set_error(VISUM_ERROR_TYPE, "%s cannot hold the video's %d bits; FFV1 in mkv can",
                         codec->name, format->bits);
    return VISUM_OK;
}

visum_status open_encoder(AVCodecContext **encoder, const AVOutputFormat *container,
                          const visum_video_format *format, const visum_write_options *options)
{
    const AVCodec *codec = options->codec ? avcodec_find_encoder_by_name(options->codec)
                                          : choose_encoder(container, format, options->quality);
    const visum_status status = check_encoder(codec, container, format, options);
    if (status < 0)
        return status;
    AVCodecContext *made = *encoder = avcodec_alloc_context3(codec);
    if (!made)
        return explain(AVERROR(ENOMEM), VISUM_ERROR_FORMAT, "cannot encode");
    set_format(made, format);
    set_quality(made, options->quality);
    /* AVI and the older codecs count time in frames. */
    const bool counts_frames = strcmp(container->name, "avi") == 0 ||
                               codec->id == AV_CODEC_ID_MPEG4 ||
                               codec->id == AV_CODEC_ID_MPEG2VIDEO;
    made->time_base = counts_frames ? av_inv_q(av_d2q(av_q2d(made->framerate), UINT16_MAX))
                                    : rational_of(format->tick);
    made->thread_count = 0;
    made->strict_std_compliance = FF_COMPLIANCE_UNOFFICIAL; /* for MJPEG in the limited range */
    if (container->flags & AVFMT_GLOBALHEADER)
        made->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    const int code = avcodec_open2(made, codec, NULL);
    if (code >= 0)
        return VISUM_OK;
    char text[100];
    (void)snprintf(text, sizeof text, "%s does not start for %dx%d in %s", codec->name, made->width,
                   made->height, av_get_pix_fmt_name(made->pix_fmt));
    return explain(code, VISUM_ERROR_FORMAT, text);
}
