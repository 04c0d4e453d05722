/* Between a frame's planes and a picture. The commonest format has operations of its own; for the
 * rest, an expression applies the matrix. */
#include "video.h"

/* Each of three values, from three others and 1. */
typedef struct affine {
    double at[3][4];
} affine;

/* The shares of red and blue in luma. A format that does not say is taken as players take it. */
typedef struct luma_shares {
    double red, blue;
} luma_shares;

static const luma_shares bt601 = {0.299, 0.114}, bt709 = {0.2126, 0.0722};

static const luma_shares *shares_of(const visum_video_format *format)
{
    static const luma_shares fcc = {0.3, 0.11}, smpte240 = {0.212, 0.087},
                             bt2020 = {0.2627, 0.0593};
    switch (format->matrix) {
    case 1: return &bt709;
    case 4: return &fcc;
    case 5:
    case 6: return &bt601;
    case 7: return &smpte240;
    case 9:
    case 10: return &bt2020;
    default: return format->width >= 1280 || format->height > 576 ? &bt709 : &bt601;
    }
}

static double top_of(visum_type type)
{
    return type == VISUM_U8 ? UINT8_MAX : type == VISUM_U16 ? UINT16_MAX : 1;
}

/* The code of 0 in a plane, and the codes from there to 1. */
static void find_range(const visum_video_format *format, int plane, double *zero, double *span)
{
    const double unit = 1 << (format->bits - 8);
    const bool is_chroma = plane && format->layout != VISUM_VIDEO_RGB;
    *zero = unit * (is_chroma ? 128 : format->full_range ? 0 : 16);
    *span = format->full_range ? 256 * unit - 1 : unit * (is_chroma ? 224 : 219);
}

static affine decoding(const visum_video_format *format, const visum_image *picture)
{
    const double r = shares_of(format)->red, b = shares_of(format)->blue, g = 1 - r - b;
    affine map = {
        {{1, 0, 2 - 2 * r}, {1, (2 * b - 2) * b / g, (2 * r - 2) * r / g}, {1, 2 - 2 * b, 0}}};
    if (format->layout == VISUM_VIDEO_RGB)
        map = picture->channels == 1
                  ? (affine){{{bt601.red, 1 - bt601.red - bt601.blue, bt601.blue}}}
                  : (affine){{{1}, {0, 1}, {0, 0, 1}}};
    else if (format->layout == VISUM_VIDEO_GRAY || picture->channels == 1)
        map = (affine){{{1}, {1}, {1}}};
    for (int plane = 0; plane < 3; plane++) {
        double zero, span;
        find_range(format, plane, &zero, &span);
        for (int c = 0; c < 3; c++) {
            map.at[c][plane] *= top_of(picture->type) / span;
            map.at[c][3] -= map.at[c][plane] * zero;
        }
    }
    return map;
}

static affine encoding(const visum_video_format *format, const visum_image *picture)
{
    const double r = shares_of(format)->red, b = shares_of(format)->blue, g = 1 - r - b;
    affine map = {{{r, g, b},
                   {r / (2 * b - 2), g / (2 * b - 2), 0.5},
                   {0.5, g / (2 * r - 2), b / (2 * r - 2)}}};
    if (format->layout == VISUM_VIDEO_RGB)
        map = (affine){{{1}, {0, 1}, {0, 0, 1}}};
    for (int plane = 0; plane < 3; plane++) {
        double span;
        find_range(format, plane, &map.at[plane][3], &span);
        for (int c = 0; c < 3; c++)
            map.at[plane][c] *= span / top_of(picture->type);
    }
    return map;
}

static phrase spell_row(const double row[4], const char *const names[3])
{
    return make_phrase("%.9g*%s + %.9g*%s + %.9g*%s + %.9g", row[0], names[0], row[1], names[1],
                       row[2], names[2], row[3]);
}

static bool is_common(const visum_video_format *format, const visum_image *picture)
{
    return format->layout == VISUM_VIDEO_YUV420 && format->bits == 8 && picture->type == VISUM_U8 &&
           (shares_of(format) == &bt601 || shares_of(format) == &bt709);
}

static visum_yuv_options yuv_options_of(const visum_video_format *format)
{
    visum_yuv_options options = visum_yuv_defaults();
    options.matrix = shares_of(format) == &bt709 ? VISUM_YUV_BT709 : VISUM_YUV_BT601;
    options.range = format->full_range ? VISUM_YUV_FULL : VISUM_YUV_LIMITED;
    return options;
}

static visum_status resize_plane(const video_job *video, const visum_image *from,
                                 const visum_image *to, visum_interpolation how)
{
    visum_resize_options options = visum_resize_defaults();
    options.interpolation = how;
    return visum_resize(video->stream, from, to, &options);
}

/* The plane itself if it is as large as the first. */
static visum_status find_wide(video_job *video, const visum_frame *frame, int plane, bool is_output,
                              const visum_image **wide)
{
    *wide = &frame->planes[plane];
    if ((*wide)->width == frame->planes->width && (*wide)->height == frame->planes->height)
        return VISUM_OK;
    visum_image *spare = &video->wide_chroma[is_output][plane == 2];
    *wide = spare;
    return spare->data ? VISUM_OK : add_image(video, spare, frame->planes);
}

visum_status to_picture(video_job *video, const visum_frame *frame, const visum_image *picture)
{
    static const char *const names[] = {"a", "b", "c"};
    const visum_video_format *format = &video->in;
    const visum_image *planes = frame->planes;
    const visum_yuv_options options = yuv_options_of(format);
    if (is_common(format, picture) && picture->channels == 3)
        return visum_i420_to_rgb(video->stream, planes, planes + 1, planes + 2, picture, &options);
    const affine map = decoding(format, picture);
    visum_binding bindings[] = {{"a", planes}, {"b", planes}, {"c", planes}};
    for (int i = 1; i < 3 && (map.at[0][i] != 0 || map.at[1][i] != 0 || map.at[2][i] != 0); i++) {
        TRY(find_wide(video, frame, i, false, &bindings[i].value));
        if (bindings[i].value != &planes[i])
            TRY(resize_plane(video, &planes[i], bindings[i].value, VISUM_NEAREST));
    }
    char text[3 * sizeof(phrase) + 16];
    snprintf(text, sizeof text, "stack(%s, %s, %s)", spell_row(map.at[0], names).text,
             spell_row(map.at[1], names).text, spell_row(map.at[2], names).text);
    return visum_evaluate(
        video->stream, picture->channels == 1 ? spell_row(map.at[0], names).text : text, bindings,
        3, NULL, &picture, 1, &(visum_arith_options){sizeof(visum_arith_options), picture->type});
}

visum_status from_picture(video_job *video, const visum_image *picture, const visum_frame *frame)
{
    static const char *const names[] = {"f32(p[0])", "f32(p[1])", "f32(p[2])"};
    const visum_video_format *format = &video->out;
    const visum_image *planes = frame->planes;
    visum_image rgb = *picture;
    rgb.channel_stride = rgb.channels == 1 ? 0 : rgb.channel_stride;
    rgb.channels = 3;
    const visum_yuv_options options = yuv_options_of(format);
    if (is_common(format, picture))
        return visum_rgb_to_i420(video->stream, &rgb, planes, planes + 1, planes + 2, &options);
    const affine map = encoding(format, picture);
    for (int i = 0; i < 3 && planes[i].data; i++) {
        const visum_image *wide;
        TRY(find_wide(video, frame, i, true, &wide));
        TRY(visum_evaluate(video->stream,
                           make_phrase("clamp(%s, 0, %d)", spell_row(map.at[i], names).text,
                                       (1 << format->bits) - 1)
                               .text,
                           &(visum_binding){"p", &rgb}, 1, NULL, &wide, 1,
                           &(visum_arith_options){sizeof(visum_arith_options), wide->type}));
        if (wide != &planes[i])
            TRY(resize_plane(video, wide, &planes[i], VISUM_AREA));
    }
    return VISUM_OK;
}
