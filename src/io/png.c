/* PNG, through libpng. It reports errors by longjmp(), so the functions that call it own nothing.
 */
#include <string.h>

#include <zlib.h>

#include "png_metadata.h"

enum { DEFLATE_MAX_RATIO = 1032 };

typedef struct png_codec {
    png_structp png;
    png_infop info;
    visum_status status; /* why the jump was taken */
    const uint8_t *next; /* the input that is left */
    size_t left;
    io_bytes *output;
} png_codec;

static _Noreturn void fail(png_structp png, visum_status status)
{
    png_codec *codec = png_get_error_ptr(png);
    codec->status = status;
    png_longjmp(png, 1);
}

static void on_read_error(png_structp png, png_const_charp message)
{
    fail(png, visum_set_error(VISUM_ERROR_FORMAT, "the PNG file is damaged: %s", message));
}

static void on_write_error(png_structp png, png_const_charp message)
{
    fail(png, visum_set_error(VISUM_ERROR_FORMAT, "cannot encode PNG: %s", message));
}

/* Warnings are about metadata; the default handler would print them. */
static void on_warning(png_structp png, png_const_charp message)
{
    (void)png;
    (void)message;
}

static void read_bytes(png_structp png, png_bytep data, size_t count)
{
    png_codec *codec = png_get_io_ptr(png);
    if (count > codec->left)
        fail(png, visum_set_error(VISUM_ERROR_FORMAT, "the PNG file is truncated"));
    memcpy(data, codec->next, count);
    codec->next += count;
    codec->left -= count;
}

static void write_bytes(png_structp png, png_bytep data, size_t count)
{
    png_codec *codec = png_get_io_ptr(png);
    visum_status status = visum_io_append(codec->output, data, count);
    if (status < 0)
        fail(png, status);
}

static void flush_nothing(png_structp png)
{
    (void)png;
}

static visum_status read_header(png_structp png, png_infop info, const io_decoding *file)
{
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    visum_io_ask_png_metadata(png);
    png_read_info(png, info);
    double bits = png_get_bit_depth(png, info) * png_get_channels(png, info);
    return visum_io_check_claim(file, png_get_image_width(png, info),
                                png_get_image_height(png, info), bits / DEFLATE_MAX_RATIO);
}

static visum_status read_pixels(png_structp png, png_infop info, visum_image *image)
{
    png_set_expand(png);
    if (io_little_endian())
        png_set_swap(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);

    visum_status status =
        visum_image_alloc(image, NULL, png_get_bit_depth(png, info) == 16 ? VISUM_U16 : VISUM_U8,
                          png_get_image_width(png, info), png_get_image_height(png, info),
                          png_get_channels(png, info), 1);
    if (status < 0)
        return status;
    for (int pass = 0; pass < passes; pass++)
        for (int64_t y = 0; y < image->height; y++)
            png_read_row(png, io_row(image, y), NULL);
    png_read_end(png, info);
    return VISUM_OK;
}

static visum_status read_png(png_codec *codec, io_decoding *file)
{
    if (setjmp(png_jmpbuf(codec->png)))
        return codec->status;
    png_set_read_fn(codec->png, codec, read_bytes);
    visum_status status = read_header(codec->png, codec->info, file);
    if (status >= 0)
        status = read_pixels(codec->png, codec->info, &file->image);
    return status < 0 ? status : visum_io_read_png_metadata(codec->png, codec->info, file);
}

static visum_status cannot_start(void)
{
    return visum_set_error(VISUM_ERROR_OUT_OF_MEMORY, "no memory to start libpng");
}

visum_status visum_io_decode_png(io_decoding *file)
{
    png_codec codec = {.next = file->data, .left = file->size};
    codec.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &codec, on_read_error, on_warning);
    codec.info = png_create_info_struct(codec.png);
    visum_status status = codec.info ? read_png(&codec, file) : cannot_start();
    png_destroy_read_struct(&codec.png, &codec.info, NULL);
    return status;
}

static void write_image(png_structp png, png_infop info, const visum_image *image,
                        const visum_metadata *metadata)
{
    int color_type = (io_has_color(image->channels) ? PNG_COLOR_MASK_COLOR : 0) |
                     (io_has_alpha(image->channels) ? PNG_COLOR_MASK_ALPHA : 0);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(png, info, (png_uint_32)image->width, (png_uint_32)image->height,
                 image->type == VISUM_U16 ? 16 : 8, color_type, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    /* A photo has few repeats worth a search. On photos this is 3 to 7 times as fast as libpng's
     * defaults, for files up to 8% larger. */
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_PAETH);
    png_set_compression_level(png, Z_BEST_SPEED);
    png_set_compression_strategy(png, Z_RLE);
    visum_io_write_png_info(png, info, metadata);
    if (io_little_endian())
        png_set_swap(png);
    for (int64_t y = 0; y < image->height; y++)
        png_write_row(png, io_row(image, y));
    png_write_end(png, NULL);
}

static visum_status write_png(png_codec *codec, const visum_image *image,
                              const visum_metadata *metadata)
{
    if (setjmp(png_jmpbuf(codec->png)))
        return codec->status;
    png_set_write_fn(codec->png, codec, write_bytes, flush_nothing);
    write_image(codec->png, codec->info, image, metadata);
    return VISUM_OK;
}

visum_status visum_io_encode_png(io_bytes *file, const visum_image *image,
                                 const visum_write_options *options)
{
    png_codec codec = {.output = file};
    codec.png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &codec, on_write_error, on_warning);
    codec.info = png_create_info_struct(codec.png);
    visum_status status = codec.info ? write_png(&codec, image, options->metadata) : cannot_start();
    png_destroy_write_struct(&codec.png, &codec.info);
    return status;
}
