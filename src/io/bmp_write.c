/* Writes BMP, with the newest header only where alpha or a profile needs it. */
#include <math.h>
#include <string.h>

#include "bmp.h"

static bmp_header make_header(const visum_image *image, const visum_metadata *metadata)
{
    const size_t profile_size = metadata->parts[VISUM_METADATA_PROFILE].size;
    const bool has_alpha = io_has_alpha(image->channels);
    bmp_header header = {.size = has_alpha || profile_size ? BMP_NEWEST : BMP_USUAL,
                         .width = (int32_t)image->width,
                         .height = (int32_t)image->height,
                         .planes = 1,
                         .bits = (uint16_t)(8 * image->channels),
                         .compression = has_alpha ? BMP_MASKS : BMP_PLAIN,
                         .colors = image->channels == 1 ? 256 : 0,
                         .masks = {0xff0000, 0xff00, 0xff, has_alpha ? 0xff000000 : 0},
                         .color_space = profile_size ? BMP_EMBEDDED_PROFILE : BMP_SRGB,
                         .intent = 4, /* as for photos */
                         .profile_size = (uint32_t)profile_size};
    for (int i = 0; i < 2; i++)
        header.dots_per_metre[i] = (int32_t)rint(metadata->dots_per_inch[i] / IO_METRES_PER_INCH);
    header.pixels_at = BMP_SIZE_AT + header.size + 4 * header.colors;
    header.pixels_size =
        (uint32_t)(bmp_row_size(image->width, header.bits) * (size_t)image->height);
    header.profile_at = profile_size ? header.pixels_at + header.pixels_size - BMP_SIZE_AT : 0;
    header.file_size = header.pixels_at + header.pixels_size + header.profile_size;
    return header;
}

static void write_row(uint8_t *to, const uint8_t *from, int64_t width, int64_t channels)
{
    memcpy(to, from, (size_t)(width * channels));
    for (int64_t i = 0; channels > 1 && i < width * channels; i += channels) {
        to[i] = from[i + 2];
        to[i + 2] = from[i];
    }
}

visum_status visum_io_encode_bmp(io_bytes *file, const visum_image *image,
                                 const visum_write_options *options)
{
    const io_bytes *profile = &options->metadata->parts[VISUM_METADATA_PROFILE];
    const bmp_header header = make_header(image, options->metadata);
    const size_t row_size = bmp_row_size(image->width, header.bits),
                 size = header.pixels_at + row_size * (size_t)image->height;
    if (size + profile->size > UINT32_MAX)
        return visum_set_error(VISUM_ERROR_LIMIT, "BMP holds up to 4 GiB; TIFF and PNG hold more");
    const visum_status status = visum_io_reserve(file, size + profile->size);
    if (status < 0)
        return status;
    uint8_t *data = memset(file->data, 0, size);
    file->size = size;
    memcpy(data, (char[]){'B', 'M'}, 2);
    memcpy(data + 2, &header, BMP_SIZE_AT - 2 + header.size);
    for (size_t i = 0; i < header.colors; i++)
        memset(data + BMP_SIZE_AT + header.size + 4 * i, (int)i, 3);
    for (int64_t y = 0; y < image->height; y++)
        write_row(data + header.pixels_at + row_size * (size_t)y,
                  io_row(image, image->height - 1 - y), image->width, image->channels);
    return visum_io_append(file, profile->data, profile->size);
}
