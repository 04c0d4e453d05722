/* Writes the Netpbm family, in its binary forms. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "codec.h"

/* Writes the header, and makes room for the rows. */
VISUM_PRINTF(3, 4)
static visum_status begin(io_bytes *file, size_t raster_size, const char *format, ...)
{
    char header[128];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(header, sizeof header, format, arguments);
    va_end(arguments);
    visum_status status = visum_io_append(file, header, (size_t)length);
    return status < 0 ? status : visum_io_reserve(file, raster_size);
}

static uint8_t *take_room(io_bytes *file, size_t size)
{
    file->size += size;
    return file->data + file->size - size;
}

static size_t row_size(const visum_image *image)
{
    return (size_t)(image->width * image->pixel_stride);
}

static size_t raster_size(const visum_image *image)
{
    return row_size(image) * (size_t)image->height;
}

static int maxval(const visum_image *image)
{
    return image->type == VISUM_U16 ? UINT16_MAX : UINT8_MAX;
}

static void put_big_endian_rows(io_bytes *file, const visum_image *image)
{
    size_t size = row_size(image);
    for (int64_t y = 0; y < image->height; y++) {
        const uint8_t *row = io_row(image, y);
        uint8_t *stored = take_room(file, size);
        if (image->type == VISUM_U16 && io_little_endian())
            for (size_t i = 0; i < size; i++)
                stored[i] = row[i ^ 1];
        else
            memcpy(stored, row, size);
    }
}

visum_status visum_io_encode_pam(io_bytes *file, const visum_image *image,
                                 const visum_write_options *options)
{
    (void)options;
    visum_status status = begin(file, raster_size(image),
                                "P7\nWIDTH %" PRId64 "\nHEIGHT %" PRId64 "\nDEPTH %" PRId64
                                "\nMAXVAL %d\nTUPLTYPE %s%s\nENDHDR\n",
                                image->width, image->height, image->channels, maxval(image),
                                io_has_color(image->channels) ? "RGB" : "GRAYSCALE",
                                io_has_alpha(image->channels) ? "_ALPHA" : "");
    if (status >= 0)
        put_big_endian_rows(file, image);
    return status;
}

visum_status visum_io_encode_pnm(io_bytes *file, const visum_image *image,
                                 const visum_write_options *options)
{
    if (io_has_alpha(image->channels))
        return visum_io_encode_pam(file, image, options);
    visum_status status = begin(file, raster_size(image), "P%c\n%" PRId64 " %" PRId64 "\n%d\n",
                                io_has_color(image->channels) ? '6' : '5', image->width,
                                image->height, maxval(image));
    if (status >= 0)
        put_big_endian_rows(file, image);
    return status;
}

visum_status visum_io_encode_pfm(io_bytes *file, const visum_image *image,
                                 const visum_write_options *options)
{
    (void)options;
    visum_status status = begin(file, raster_size(image), "P%c\n%" PRId64 " %" PRId64 "\n%s\n",
                                io_has_color(image->channels) ? 'F' : 'f', image->width,
                                image->height, io_little_endian() ? "-1.0" : "1.0");
    for (int64_t y = image->height - 1; status >= 0 && y >= 0; y--)
        memcpy(take_room(file, row_size(image)), io_row(image, y), row_size(image));
    return status;
}

static visum_status pack_bits(uint8_t *stored, const uint8_t *row, int64_t width, bool allow_loss)
{
    for (int64_t x = 0; x < width; x++) {
        if (row[x] != 0 && row[x] != UINT8_MAX && !allow_loss)
            return visum_set_error(VISUM_ERROR_TYPE,
                                   "PBM cannot hold the image's shades of gray; PGM can");
        if (row[x] < 128)
            stored[x / 8] |= (uint8_t)(0x80 >> x % 8);
    }
    return VISUM_OK;
}

visum_status visum_io_encode_pbm(io_bytes *file, const visum_image *image,
                                 const visum_write_options *options)
{
    size_t size = (size_t)(image->width + 7) / 8;
    visum_status status = begin(file, size * (size_t)image->height, "P4\n%" PRId64 " %" PRId64 "\n",
                                image->width, image->height);
    for (int64_t y = 0; status >= 0 && y < image->height; y++)
        status = pack_bits(memset(take_room(file, size), 0, size), io_row(image, y), image->width,
                           options->allow_loss);
    return status;
}
