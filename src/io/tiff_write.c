/* Writes TIFF, through libtiff. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "tiff_memory.h"

enum { HEADER_SIZE = 8, STRIP_BYTES = 1 << 18 };

static bool describe_pixels(TIFF *tiff, const visum_image *image)
{
    const bool is_real = image->type == VISUM_F32;
    const int64_t rows = STRIP_BYTES / (image->width * image->pixel_stride) + 1;
    return TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, (uint32_t)image->width) &&
           TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, (uint32_t)image->height) &&
           TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, (int)image->channels) &&
           TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, (int)(8 * image->channel_stride)) &&
           TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT,
                        is_real ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT) &&
           TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
                        io_has_color(image->channels) ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK) &&
           (!io_has_alpha(image->channels) ||
            TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &(uint16_t){EXTRASAMPLE_UNASSALPHA})) &&
           TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) &&
           TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, (uint32_t)rows) &&
           TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE) &&
           TIFFSetField(tiff, TIFFTAG_ZIPQUALITY, 1) &&
           (is_real || TIFFSetField(tiff, TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL));
}

/* EXIF counts its offsets from a TIFF header, so it goes right after ours, as it is. */
static bool add_exif(TIFF *tiff, io_bytes *file, const io_bytes *exif)
{
    static const uint32_t links[] = {EXIF_DIRECTORY, EXIF_GPS_DIRECTORY};
    bool is_done = true;
    for (const uint16_t *tag = visum_io_exif_texts; *tag; tag++)
        if (visum_io_exif_text(exif, *tag))
            is_done &= TIFFSetField(tiff, *tag, visum_io_exif_text(exif, *tag));
    if (!exif->size || TIFFIsBigTIFF(tiff))
        return is_done;
    for (int i = 0; i < 2; i++) {
        const uint64_t directory = visum_io_exif_number(exif, links[i]);
        if (directory >= HEADER_SIZE && directory < exif->size)
            is_done &= TIFFSetField(tiff, links[i], directory);
    }
    return is_done &&
           visum_io_append(file, exif->data + HEADER_SIZE, exif->size - HEADER_SIZE) >= 0;
}

static bool add_metadata(TIFF *tiff, const visum_metadata *metadata)
{
    bool is_done = true;
    for (int kind = 0; kind <= VISUM_METADATA_IPTC; kind++)
        if (tiff_metadata_tags[kind] && metadata->parts[kind].size)
            is_done &=
                TIFFSetField(tiff, tiff_metadata_tags[kind], (uint32_t)metadata->parts[kind].size,
                             metadata->parts[kind].data);
    for (uint32_t i = 0; i < 2 && metadata->dots_per_inch[i]; i++)
        is_done &= TIFFSetField(tiff, TIFFTAG_XRESOLUTION + i, metadata->dots_per_inch[i]) &&
                   TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
    return is_done;
}

/* Through a copy, since libtiff works in the buffer that it is given. */
static bool write_strips(TIFF *tiff, const visum_image *image)
{
    const int64_t row_size = image->width * image->pixel_stride, rows = STRIP_BYTES / row_size + 1;
    uint8_t *strip = malloc((size_t)(rows * row_size));
    bool is_done = strip != NULL;
    for (int64_t top = 0; is_done && top < image->height; top += rows) {
        const int64_t count = io_least(rows, image->height - top);
        for (int64_t y = 0; y < count; y++)
            memcpy(strip + y * row_size, io_row(image, top + y), (size_t)row_size);
        is_done = TIFFWriteEncodedStrip(tiff, (uint32_t)(top / rows), strip, count * row_size) >= 0;
    }
    free(strip);
    return is_done;
}

visum_status visum_io_encode_tiff(io_bytes *file, const visum_image *image,
                                  const visum_write_options *options)
{
    const io_bytes *exif = &options->metadata->parts[VISUM_METADATA_EXIF];
    const bool is_big = (double)(image->width * image->pixel_stride) * (double)image->height > 4e9;
    tiff_memory memory = {file, .is_writing = true};
    TIFF *tiff = visum_io_open_tiff(&memory, is_big                             ? "w8"
                                             : exif->size && *exif->data == 'M' ? "wb"
                                                                                : "wl");
    const bool is_done = tiff && describe_pixels(tiff, image) && add_exif(tiff, file, exif) &&
                         add_metadata(tiff, options->metadata) && write_strips(tiff, image) &&
                         TIFFWriteDirectory(tiff);
    if (tiff) {
        /* Or else it would write what a failure has left half made, and crash. */
        TIFFSetMode(tiff, O_RDONLY);
        TIFFClose(tiff);
    }
    if (is_done)
        return VISUM_OK;
    return *memory.cause
               ? visum_set_error(VISUM_ERROR_FORMAT, "cannot encode TIFF: %s", memory.cause)
               : visum_io_no_memory("the TIFF file");
}
