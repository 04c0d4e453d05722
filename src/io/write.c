/* Chooses a format, fits the image to it, and hands it to the encoder. The whole file is encoded in
 * memory first, so that only storing it can fail halfway. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "codec.h"

enum {
    HOLDS_GRAY = 1,
    HOLDS_COLOR = 2,
    HOLDS_ALPHA = 4,
    HOLDS_ALL = 7,
    HOLDS_FLOW = 8,
    ALPHA_NEEDS_COLOR = 16,
    ONLY_DEEPEST = 32
};

typedef struct format {
    const char *extension;
    const char *name;
    io_encoder *encode;
    visum_type deepest;
    unsigned holds;
    int64_t max_side;
} format;

static const format formats[] = {
    {"png", "PNG", visum_io_encode_png, VISUM_U16, HOLDS_ALL, INT32_MAX},
    {"jpg", "JPEG", visum_io_encode_jpeg, VISUM_U8, HOLDS_GRAY | HOLDS_COLOR, 65500},
    {"jpeg", "JPEG", visum_io_encode_jpeg, VISUM_U8, HOLDS_GRAY | HOLDS_COLOR, 65500},
    {"jpe", "JPEG", visum_io_encode_jpeg, VISUM_U8, HOLDS_GRAY | HOLDS_COLOR, 65500},
    {"jfif", "JPEG", visum_io_encode_jpeg, VISUM_U8, HOLDS_GRAY | HOLDS_COLOR, 65500},
    {"tif", "TIFF", visum_io_encode_tiff, VISUM_F32, HOLDS_ALL, INT32_MAX},
    {"tiff", "TIFF", visum_io_encode_tiff, VISUM_F32, HOLDS_ALL, INT32_MAX},
    {"webp", "WebP", visum_io_encode_webp, VISUM_U8, HOLDS_COLOR | HOLDS_ALPHA, 16383},
    {"bmp", "BMP", visum_io_encode_bmp, VISUM_U8, HOLDS_ALL | ALPHA_NEEDS_COLOR, INT32_MAX},
    {"pbm", "PBM", visum_io_encode_pbm, VISUM_U8, HOLDS_GRAY, INT32_MAX},
    {"pgm", "PGM", visum_io_encode_pnm, VISUM_U16, HOLDS_GRAY, INT32_MAX},
    {"ppm", "PPM", visum_io_encode_pnm, VISUM_U16, HOLDS_COLOR, INT32_MAX},
    {"pnm", "PNM", visum_io_encode_pnm, VISUM_U16, HOLDS_ALL, INT32_MAX},
    {"pam", "PAM", visum_io_encode_pam, VISUM_U16, HOLDS_ALL, INT32_MAX},
    {"pfm", "PFM", visum_io_encode_pfm, VISUM_F32, HOLDS_GRAY | HOLDS_COLOR | ONLY_DEEPEST,
     INT32_MAX},
    {"flo", ".flo", visum_io_encode_flo, VISUM_F32, HOLDS_FLOW, INT32_MAX},
    {"kitti", "KITTI's PNG", visum_io_encode_kitti, VISUM_F32, HOLDS_FLOW, INT32_MAX},
};
static const char writable[] = "visum writes png, jpg, jpeg, tif, tiff, webp, bmp, pbm, pgm, ppm, "
                               "pnm, pam, pfm, flo and kitti";

/* All that is decided before a pixel is read. */
typedef struct write_plan {
    visum_write_options options;
    io_place place;
    const format *format;
    visum_type type;  /* as stored */
    int64_t channels; /* likewise */
} write_plan;

void visum_write_init(visum_write_options *options, size_t size)
{
    static const visum_write_options defaults = {.size = sizeof defaults, .quality = 95};
    visum_io_init_options(options, size, &defaults);
}

visum_status visum_io_take_write_options(visum_write_options *options,
                                         const visum_write_options *given)
{
    *options = visum_write_defaults();
    visum_status status = visum_io_take_options(options, given);
    if (status < 0)
        return status;
    if (options->reserved != 0)
        return visum_set_error(VISUM_ERROR_ARGUMENT, "options.reserved must be 0");
    if (options->quality < 1 || options->quality > 100)
        return visum_set_error(VISUM_ERROR_ARGUMENT, "quality is %d; it must be from 1 to 100",
                               options->quality);
    return VISUM_OK;
}

const char *visum_io_format_name(const char *path, const visum_write_options *options)
{
    const char *dot = strrchr(path, '.');
    return options->format ? options->format : dot && !strchr(dot, '/') ? dot + 1 : NULL;
}

/* NULL and a message if there is none. */
static const format *find_format(const char *name)
{
    if (!name) {
        visum_set_error(VISUM_ERROR_ARGUMENT, "the name has no extension to give the format; %s",
                        writable);
        return NULL;
    }
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        if (strcasecmp(name, formats[i].extension) == 0)
            return &formats[i];
    visum_set_error(VISUM_ERROR_ARGUMENT, "cannot write the format '%s'; %s", name, writable);
    return NULL;
}

static visum_status check_model(const visum_image *model, const format *target)
{
    if (model->type != VISUM_U8 && model->type != VISUM_U16 && model->type != VISUM_F32) {
        const char *name = visum_type_name(model->type);
        return visum_set_error(VISUM_ERROR_TYPE, "the image is %s; a file takes u8, u16 or f32",
                               name ? name : "of an unknown type");
    }
    if (model->channels < 1 || model->channels > 4)
        return visum_set_error(VISUM_ERROR_SHAPE,
                               "the image has %" PRId64 " channels; a file takes 1 to 4",
                               model->channels);
    if (model->batch != 1)
        return visum_set_error(VISUM_ERROR_SHAPE,
                               "the batch has %" PRId64 " images; a file takes one", model->batch);
    bool empty = model->width < 1 || model->height < 1;
    if (empty || model->width > target->max_side || model->height > target->max_side)
        return visum_set_error(empty ? VISUM_ERROR_SHAPE : VISUM_ERROR_LIMIT,
                               "the image is %" PRId64 "x%" PRId64 "; %s holds 1 to %" PRId64
                               " pixels a side",
                               model->width, model->height, target->name, target->max_side);
    return VISUM_OK;
}

static visum_status refuse_loss(visum_status status, const format *target, const char *what,
                                const char *better)
{
    return visum_set_error(status, "%s cannot hold the image's %s; %s can", target->name, what,
                           better);
}

/* Chooses the type and the channels that are stored. */
static visum_status fit(write_plan *plan, const visum_image *model)
{
    const format *target = plan->format;
    if (target->holds == HOLDS_FLOW) {
        plan->type = VISUM_F32;
        plan->channels = 2;
        return io_is_flow(model)
                   ? VISUM_OK
                   : visum_set_error(VISUM_ERROR_FORMAT,
                                     "%s holds only a flow, which is f32 with 2 channels",
                                     target->name);
    }
    bool loses_depth = visum_type_size(model->type) > visum_type_size(target->deepest);
    bool loses_alpha = io_has_alpha(model->channels) && !(target->holds & HOLDS_ALPHA);
    bool loses_color = io_has_color(model->channels) && !(target->holds & HOLDS_COLOR);
    bool gains_color = !io_has_color(model->channels) &&
                       (!(target->holds & HOLDS_GRAY) ||
                        (io_has_alpha(model->channels) && target->holds & ALPHA_NEEDS_COLOR));
    plan->type = loses_depth || target->holds & ONLY_DEEPEST ? target->deepest : model->type;
    plan->channels = model->channels - loses_alpha + (gains_color ? 2 : 0) - (loses_color ? 2 : 0);

    if (plan->options.allow_loss)
        return VISUM_OK;
    if (loses_depth && model->type == VISUM_F32)
        return refuse_loss(VISUM_ERROR_TYPE, target, "f32 samples", "TIFF");
    if (loses_depth)
        return refuse_loss(VISUM_ERROR_TYPE, target, "16-bit samples", "PNG");
    if (loses_alpha)
        return refuse_loss(VISUM_ERROR_SHAPE, target, "alpha channel", "PNG");
    if (loses_color)
        return refuse_loss(VISUM_ERROR_SHAPE, target, "colour", "PPM");
    return VISUM_OK;
}

static visum_status make_plan(write_plan *plan, const visum_image *model, const char *path,
                              const visum_write_options *options)
{
    visum_status status = visum_io_take_write_options(&plan->options, options);
    if (status >= 0)
        status = visum_io_find_place(&plan->place, path);
    if (status < 0)
        return status;
    const char *name = visum_io_format_name(path, &plan->options);
    plan->format = find_format(name || plan->place.kind == IO_PLACE_FILE ? name : "png");
    if (!plan->format)
        return VISUM_ERROR_ARGUMENT;
    if (!model)
        return VISUM_OK;
    status = check_model(model, plan->format);
    return status < 0 ? status : fit(plan, model);
}

static visum_status check_pixels(const visum_image *image)
{
    if (image->memory == VISUM_MEMORY_DEVICE)
        return visum_set_error(VISUM_ERROR_WRONG_MEMORY,
                               "the image is in a GPU's memory; download it with visum_copy()");
    if (!image->data)
        return visum_set_error(VISUM_ERROR_ARGUMENT, "the image has no data");
    uint64_t offsets = (uintptr_t)image->data |
                       (uint64_t)(image->pixel_stride | image->row_stride | image->channel_stride);
    if (offsets % visum_type_size(image->type) != 0)
        return visum_set_error(VISUM_ERROR_ARGUMENT,
                               "the image's data and strides must be multiples of %zu",
                               visum_type_size(image->type));
    return VISUM_OK;
}

static bool is_ready(const visum_image *image, const write_plan *plan)
{
    int64_t element = (int64_t)visum_type_size(image->type);
    return image->type == plan->type && image->channels == plan->channels &&
           image->channel_stride == element && image->pixel_stride == element * image->channels;
}

static visum_status encode_ready(io_bytes *file, const visum_image *image, const write_plan *plan)
{
    visum_metadata metadata = {0};
    visum_write_options options = plan->options;
    options.metadata = &metadata;
    visum_status status = visum_io_fit_metadata(&metadata, plan->options.metadata, image);
    if (status >= 0)
        status = plan->format->encode(file, image, &options);
    visum_io_clear_metadata(&metadata);
    return status;
}

static visum_status encode(io_bytes *file, const visum_image *image, const write_plan *plan)
{
    if (is_ready(image, plan))
        return encode_ready(file, image, plan);
    visum_image converted = {0};
    visum_status status = visum_io_convert(&converted, image, plan->type, plan->channels);
    if (status >= 0)
        status = encode_ready(file, &converted, plan);
    visum_image_free(&converted);
    return status;
}

visum_status visum_image_write(const visum_image *image, const char *path,
                               const visum_write_options *options)
{
    if (!image || !path)
        return visum_set_error(VISUM_ERROR_ARGUMENT, "image_write: %s is NULL",
                               image ? "path" : "image");
    write_plan plan = {0};
    io_bytes file = {0};
    visum_status status = make_plan(&plan, image, path, options);
    if (status >= 0)
        status = check_pixels(image);
    if (status >= 0)
        status = encode(&file, image, &plan);
    if (status >= 0)
        status = visum_io_store(&plan.place, &file);
    free(file.data);
    return visum_io_name_file(status, path);
}

visum_status visum_image_check_write(const visum_image *model, const char *path,
                                     const visum_write_options *options)
{
    if (!path)
        return visum_set_error(VISUM_ERROR_ARGUMENT, "image_check_write: path is NULL");
    write_plan plan = {0};
    return visum_io_name_file(make_plan(&plan, model, path, options), path);
}
