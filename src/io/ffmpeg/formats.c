/* Between our formats and FFmpeg's. */
#include <stdio.h>
#include <stdlib.h>

#include <libavutil/imgutils.h>
#include <libavutil/opt.h>

#include "module.h"

/* FFmpeg 6.1 moved a stream's side data into its codec's parameters. */
#define HAS_CODED_SIDE_DATA (LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100))

static bool is_rgb(enum AVPixelFormat pixels)
{
    return av_pix_fmt_desc_get(pixels)->flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL);
}

/* JPEG's formats are the plain ones in the full range. */
static enum AVPixelFormat without_range(enum AVPixelFormat pixels)
{
    switch (pixels) {
    case AV_PIX_FMT_YUVJ420P: return AV_PIX_FMT_YUV420P;
    case AV_PIX_FMT_YUVJ422P: return AV_PIX_FMT_YUV422P;
    case AV_PIX_FMT_YUVJ444P: return AV_PIX_FMT_YUV444P;
    default: return pixels;
    }
}

void describe_pixels(visum_video_format *format, const AVFrame *frame)
{
    const AVPixFmtDescriptor *pixels = av_pix_fmt_desc_get(frame->format);
    const int depth = pixels->comp[0].depth;
    format->width = frame->width;
    format->height = frame->height;
    format->bits = depth <= 8 ? 8 : depth > 16 ? 16 : depth + (depth % 2 && depth != 9);
    format->layout = is_rgb(frame->format)       ? VISUM_VIDEO_RGB
                     : pixels->nb_components < 3 ? VISUM_VIDEO_GRAY
                     : !pixels->log2_chroma_w    ? VISUM_VIDEO_YUV444
                     : !pixels->log2_chroma_h    ? VISUM_VIDEO_YUV422
                                                 : VISUM_VIDEO_YUV420;
    format->full_range =
        frame->color_range == AVCOL_RANGE_JPEG || format->layout == VISUM_VIDEO_RGB ||
        without_range(frame->format) != frame->format ||
        (format->layout == VISUM_VIDEO_GRAY && frame->color_range != AVCOL_RANGE_MPEG);
    format->matrix = format->layout == VISUM_VIDEO_RGB ? H273_RGB : (int32_t)frame->colorspace;
    format->primaries = frame->color_primaries;
    format->transfer = frame->color_trc;
    format->chroma_site = frame->chroma_location;
}

enum AVPixelFormat pixel_format_of(const visum_video_format *format)
{
    static const char *const names[] = {"gray", "yuv420p", "yuv422p", "yuv444p", "gbrp"};
    char name[32];
    (void)snprintf(name, sizeof name, "%s%.0d", names[format->layout],
                   format->bits > 8 ? format->bits : 0);
    return av_get_pix_fmt(name);
}

AVFrame frame_view(const visum_frame *frame, const visum_video_format *format)
{
    AVFrame view = {
        .format = pixel_format_of(format), .width = format->width, .height = format->height};
    for (int i = 0; i < count_planes(format); i++) {
        const visum_image *plane =
            &frame->planes[format->layout == VISUM_VIDEO_RGB ? (i + 1) % 3 : i];
        view.data[i] = plane->data;
        view.linesize[i] = (int)plane->row_stride;
    }
    return view;
}

/* swscale takes gray to be in the full range, so all else is said to be, and none is converted. */
static bool prepare_scaler(struct SwsContext **scaler, const AVFrame *from, const AVFrame *to)
{
    const bool leaves_rgb = is_rgb(from->format) && !is_rgb(to->format);
    const struct {
        const char *name;
        int value;
    } settings[] = {{"srcw", from->width},
                    {"srch", from->height},
                    {"dstw", to->width},
                    {"dsth", to->height},
                    {"src_range", 1},
                    {"dst_range", !leaves_rgb},
                    {"src_format", without_range(from->format)},
                    {"dst_format", without_range(to->format)}};
    sws_freeContext(*scaler);
    *scaler = sws_alloc_context();
    bool is_done =
        *scaler && av_opt_set(*scaler, "sws_flags", "bicubic+accurate_rnd+full_chroma_int", 0) >= 0;
    for (size_t i = 0; is_done && i < sizeof settings / sizeof *settings; i++)
        is_done = av_opt_set_int(*scaler, settings[i].name, settings[i].value, 0) >= 0;
    if (!is_done || sws_init_context(*scaler, NULL, NULL) < 0)
        return false;
    const int *matrix = sws_getCoefficients(SWS_CS_ITU709);
    return !leaves_rgb ||
           sws_setColorspaceDetails(*scaler, matrix, 1, matrix, 0, 0, 1 << 16, 1 << 16) >= 0;
}

visum_status convert_frame(frame_scaler *scaler, const AVFrame *from, AVFrame *to)
{
    if (without_range(from->format) == without_range(to->format) && from->width == to->width &&
        from->height == to->height) {
        av_image_copy(to->data, to->linesize, (const uint8_t **)from->data, from->linesize,
                      to->format, to->width, to->height);
        return VISUM_OK;
    }
    const int source[] = {from->format, from->width, from->height};
    const bool is_ready = memcmp(scaler->source, source, sizeof source) == 0 ||
                          prepare_scaler(&scaler->context, from, to);
    if (!is_ready || sws_scale(scaler->context, (const uint8_t *const *)from->data, from->linesize,
                               0, from->height, to->data, to->linesize) < 0)
        return set_error(VISUM_ERROR_FORMAT, "FFmpeg cannot convert frames from %s to %s",
                         av_get_pix_fmt_name(from->format), av_get_pix_fmt_name(to->format));
    memcpy(scaler->source, source, sizeof source);
    return VISUM_OK;
}

static const void *find_side_data(const AVStream *stream, enum AVPacketSideDataType type,
                                  size_t *size)
{
#if HAS_CODED_SIDE_DATA
    const AVPacketSideData *list = stream->codecpar->coded_side_data;
    const int count = stream->codecpar->nb_coded_side_data;
#else
    const AVPacketSideData *list = stream->side_data;
    const int count = stream->nb_side_data;
#endif
    for (int i = 0; i < count; i++)
        if (list[i].type == type) {
            *size = (size_t)list[i].size;
            return list[i].data;
        }
    return NULL;
}

static bool add_side_data(AVStream *stream, enum AVPacketSideDataType type, const void *data,
                          size_t size)
{
#if HAS_CODED_SIDE_DATA
    const AVPacketSideData *added = av_packet_side_data_new(
        &stream->codecpar->coded_side_data, &stream->codecpar->nb_coded_side_data, type, size, 0);
    uint8_t *room = added ? added->data : NULL;
#else
    uint8_t *room = av_stream_new_side_data(stream, type, size);
#endif
    return room && memcpy(room, data, size);
}

bool copy_side_data(AVStream *to, const AVStream *from, enum AVPacketSideDataType type)
{
    size_t size = 0;
    const void *data = find_side_data(from, type, &size);
    return !data || add_side_data(to, type, data, size);
}

/* For each orientation, the a, b, c and d of the matrix that shows (x, y) at (ax + cy, bx + dy). */
static const int32_t turns[8][4] = {{1, 0, 0, 1}, {-1, 0, 0, 1}, {-1, 0, 0, -1}, {1, 0, 0, -1},
                                    {0, 1, 1, 0}, {0, 1, -1, 0}, {0, -1, -1, 0}, {0, -1, 1, 0}};

/* The nearest one. */
int32_t read_orientation(const AVStream *stream)
{
    size_t size = 0;
    const int32_t *matrix = find_side_data(stream, AV_PKT_DATA_DISPLAYMATRIX, &size);
    int32_t best = 0;
    int64_t best_fit = 0;
    for (int32_t i = 0; matrix && size >= sizeof(int32_t[9]) && i < 8; i++) {
        int64_t fit = 0;
        for (int k = 0; k < 4; k++)
            fit += (int64_t)turns[i][k] * matrix[k + k / 2];
        if (fit > best_fit) {
            best = i;
            best_fit = fit;
        }
    }
    return best + 1;
}

bool write_orientation(AVStream *stream, int32_t orientation)
{
    int32_t matrix[9] = {[8] = 1 << 30};
    for (int k = 0; k < 4; k++)
        matrix[k + k / 2] = turns[orientation - 1][k] * (1 << 16);
    return orientation == 1 ||
           add_side_data(stream, AV_PKT_DATA_DISPLAYMATRIX, matrix, sizeof matrix);
}
