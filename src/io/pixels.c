/* Rearranges pixels for files: turns them upright, and converts them to what a format holds. */
#include <math.h>

#include <visum/layout.h>
#include <visum/video.h>

#include "codec.h"

/* Allocates `result` as an interleaved copy of any view. */
static visum_status repack(visum_image *result, const visum_image *view)
{
    visum_stream *stream = NULL;
    visum_status status = visum_image_alloc_like(result, NULL, view);
    if (status >= 0)
        status = visum_stream_create(&stream, "cpu");
    if (status >= 0)
        status = visum_copy(stream, view, result);
    visum_stream_destroy(stream);
    return status;
}

visum_image visum_image_upright(const visum_image *stored, int32_t orientation)
{
    visum_image view = stored ? *stored : (visum_image){0};
    view.block = NULL;
    view.allocator = NULL;
    if (!stored)
        return view;
    if (orientation >= 5 && orientation <= 8) {
        view.width = stored->height;
        view.height = stored->width;
        view.pixel_stride = stored->row_stride;
        view.row_stride = stored->pixel_stride;
    }
    if (!view.data)
        return view;
    if (orientation == 2 || orientation == 3 || orientation == 6 || orientation == 7) {
        view.data = (char *)view.data + (view.width - 1) * view.pixel_stride;
        view.pixel_stride = -view.pixel_stride;
    }
    if (orientation == 3 || orientation == 4 || orientation == 7 || orientation == 8) {
        view.data = io_row(&view, view.height - 1);
        view.row_stride = -view.row_stride;
    }
    return view;
}

visum_status visum_io_turn_upright(visum_image *image, int orientation)
{
    if (orientation < 2 || orientation > 8)
        return VISUM_OK;
    visum_image view = visum_image_upright(image, orientation), upright = {0};
    visum_status status = repack(&upright, &view);
    visum_image_free(image);
    *image = upright;
    return status;
}

/* Samples that span 0 to 1. Gray repeats in all three colours. */
typedef struct pixel {
    double color[3], alpha;
} pixel;

static double load_sample(const void *sample, visum_type type)
{
    switch (type) {
    case VISUM_U8: return *(const uint8_t *)sample / 255.0;
    case VISUM_U16: return *(const uint16_t *)sample / 65535.0;
    default: return *(const float *)sample;
    }
}

static void store_sample(void *sample, visum_type type, double value)
{
    double clamped = value > 0 ? (value < 1 ? value : 1) : 0; /* NaN becomes 0 */
    switch (type) {
    case VISUM_U8: *(uint8_t *)sample = (uint8_t)rint(clamped * 255); break;
    case VISUM_U16: *(uint16_t *)sample = (uint16_t)rint(clamped * 65535); break;
    default: *(float *)sample = (float)value;
    }
}

static void *sample_at(const visum_image *image, int64_t x, int64_t y, int64_t channel)
{
    return (char *)io_row(image, y) + x * image->pixel_stride + channel * image->channel_stride;
}

static pixel load_pixel(const visum_image *image, int64_t x, int64_t y)
{
    pixel result = {.alpha = 1};
    for (int c = 0; c < 3; c++)
        result.color[c] =
            load_sample(sample_at(image, x, y, io_has_color(image->channels) ? c : 0), image->type);
    if (io_has_alpha(image->channels))
        result.alpha = load_sample(sample_at(image, x, y, image->channels - 1), image->type);
    return result;
}

static void store_pixel(const visum_image *image, int64_t x, int64_t y, pixel value)
{
    for (int c = 0; c < (io_has_color(image->channels) ? 3 : 1); c++)
        store_sample(sample_at(image, x, y, c), image->type, value.color[c]);
    if (io_has_alpha(image->channels))
        store_sample(sample_at(image, x, y, image->channels - 1), image->type, value.alpha);
}

void visum_io_unmultiply(const visum_image *image)
{
    for (int64_t y = 0; y < image->height; y++)
        for (int64_t x = 0; x < image->width; x++) {
            pixel p = load_pixel(image, x, y);
            for (int c = 0; p.alpha > 0 && c < 3; c++)
                p.color[c] /= p.alpha;
            store_pixel(image, x, y, p);
        }
}

void visum_io_negate(const visum_image *image)
{
    for (int64_t y = 0; y < image->height; y++)
        for (int64_t x = 0; x < image->width; x++) {
            pixel p = load_pixel(image, x, y);
            for (int c = 0; c < 3; c++)
                p.color[c] = 1 - p.color[c];
            store_pixel(image, x, y, p);
        }
}

static void convert_row(const visum_image *src, const visum_image *dst, int64_t y)
{
    bool over_white = io_has_alpha(src->channels) && !io_has_alpha(dst->channels);
    bool to_luma = io_has_color(src->channels) && !io_has_color(dst->channels);
    for (int64_t x = 0; x < src->width; x++) {
        pixel p = load_pixel(src, x, y);
        for (int c = 0; over_white && c < 3; c++)
            p.color[c] = p.color[c] * p.alpha + (1 - p.alpha);
        if (to_luma)
            p.color[0] = 0.299 * p.color[0] + 0.587 * p.color[1] + 0.114 * p.color[2];
        store_pixel(dst, x, y, p);
    }
}

visum_status visum_io_convert(visum_image *result, const visum_image *src, visum_type type,
                              int64_t channels)
{
    if (type == src->type && channels == src->channels)
        return repack(result, src);
    visum_status status =
        visum_image_alloc(result, NULL, type, src->width, src->height, channels, 1);
    for (int64_t y = 0; status >= 0 && y < src->height; y++)
        convert_row(src, result, y);
    return status;
}
