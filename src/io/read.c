/* Knows a file by its content, holds it to the limits, and hands it to its decoder. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "codec.h"

enum { SIGNATURE_SIZE = 16 };

typedef struct signature {
    const char *pattern; /* '?' matches any byte */
    size_t length;
    const char *name;
    io_decoder *decode;    /* NULL for what is only known in order to refuse it by name */
    const char *container; /* FFmpeg's name, for a video */
} signature;

#define PATTERN(text) text, sizeof(text) - 1

static const signature signatures[] = {
    {PATTERN("\x89PNG"), "PNG", visum_io_decode_png},
    {PATTERN("\xff\xd8\xff"), "JPEG", visum_io_decode_jpeg},
    {PATTERN("P1"), "PBM", visum_io_decode_pnm},
    {PATTERN("P2"), "PGM", visum_io_decode_pnm},
    {PATTERN("P3"), "PPM", visum_io_decode_pnm},
    {PATTERN("P4"), "PBM", visum_io_decode_pnm},
    {PATTERN("P5"), "PGM", visum_io_decode_pnm},
    {PATTERN("P6"), "PPM", visum_io_decode_pnm},
    {PATTERN("P7"), "PAM", visum_io_decode_pnm},
    {PATTERN("Pf"), "PFM", visum_io_decode_pnm},
    {PATTERN("PF"), "PFM", visum_io_decode_pnm},
    {PATTERN("PIEH"), ".flo", visum_io_decode_flo},
    {PATTERN("II*\0\x10\0\0\0CR"), "Canon raw", NULL},
    {PATTERN("II*\0"), "TIFF", visum_io_decode_tiff},
    {PATTERN("MM\0*"), "TIFF", visum_io_decode_tiff},
    {PATTERN("II+\0"), "BigTIFF", visum_io_decode_tiff},
    {PATTERN("MM\0+"), "BigTIFF", visum_io_decode_tiff},
    {PATTERN("RIFF????WEBP"), "WebP", visum_io_decode_webp},
    {PATTERN("BM?????????????\0"), "BMP", visum_io_decode_bmp},
    {PATTERN("GIF8"), "GIF", NULL},
    {PATTERN("????ftypavi"), "AVIF", NULL},
    {PATTERN("????ftyphe"), "HEIF", NULL},
    {PATTERN("????ftypmif"), "HEIF", NULL},
    {PATTERN("????ftypcrx"), "Canon raw", NULL},
    {PATTERN("????ftyp"), "MP4 or QuickTime", NULL, "mov"},
    {PATTERN("????moov"), "QuickTime", NULL, "mov"},
    {PATTERN("????mdat"), "QuickTime", NULL, "mov"},
    {PATTERN("????wide"), "QuickTime", NULL, "mov"},
    {PATTERN("RIFF????AVI "), "AVI", NULL, "avi"},
    {PATTERN("\x1a\x45\xdf\xa3"), "Matroska or WebM", NULL, "matroska"},
    {PATTERN("YUV4MPEG2"), "Y4M", NULL, "y4m"},
    {PATTERN("G@"), "MPEG-TS", NULL, "mpegts"},
    {PATTERN("????G@"), "MPEG-TS", NULL, "mpegts"},
    {PATTERN("\0\0\1\xba"), "MPEG", NULL, "mpeg"},
    {PATTERN("FLV\1"), "Flash", NULL, "flv"},
    {PATTERN("\x30\x26\xb2\x75"), "Windows Media", NULL, "asf"},
    {PATTERN("\x06\x0e\x2b\x34"), "MXF", NULL, "mxf"},
    {PATTERN("OggS"), "Ogg", NULL, "ogg"},
    {PATTERN("????jP  "), "JPEG 2000", NULL},
    {PATTERN("\xff\x4f\xff\x51"), "JPEG 2000", NULL},
    {PATTERN("????JXL "), "JPEG XL", NULL},
    {PATTERN("\xff\x0a"), "JPEG XL", NULL},
    {PATTERN("\x76\x2f\x31\x01"), "OpenEXR", NULL},
    {PATTERN("8BPS"), "Photoshop", NULL},
    {PATTERN("%PDF"), "PDF", NULL},
    {PATTERN("\x1f\x8b"), "gzip", NULL},
    {PATTERN("PK\x03\x04"), "ZIP", NULL},
    {PATTERN("\xef\xbb\xbf"), "text with a byte-order mark", NULL},
    {PATTERN("\xff\xfe"), "UTF-16 text", NULL},
    {PATTERN("\xfe\xff"), "UTF-16 text", NULL},
};

static bool matches(const signature *known, const uint8_t *data, size_t size)
{
    if (size < known->length)
        return false;
    for (size_t i = 0; i < known->length; i++)
        if (known->pattern[i] != '?' && (uint8_t)known->pattern[i] != data[i])
            return false;
    return true;
}

static const signature *find_signature(const uint8_t *data, size_t size)
{
    for (size_t i = 0; i < sizeof signatures / sizeof *signatures; i++)
        if (matches(&signatures[i], data, size))
            return &signatures[i];
    return NULL;
}

/* NULL and a message if there is none. */
static io_decoder *find_decoder(const uint8_t *data, size_t size)
{
    static const char readable[] = "visum reads PNG, JPEG, TIFF, WebP, BMP, PNM, PFM and .flo";
    const signature *known = find_signature(data, size);
    if (known && known->decode)
        return known->decode;
    if (known && known->container)
        visum_set_error(VISUM_ERROR_FORMAT, "the file is %s video, where a picture is needed",
                        known->name);
    else if (known)
        visum_set_error(VISUM_ERROR_FORMAT, "the file is %s, which is not supported; %s",
                        known->name, readable);
    else if (size == 0)
        visum_set_error(VISUM_ERROR_FORMAT, "the file is empty");
    else
        visum_set_error(VISUM_ERROR_FORMAT, "not an image of a known format; %s", readable);
    return NULL;
}

visum_status visum_io_check_pixels(int64_t width, int64_t height, int64_t max_pixels)
{
    if (width > max_pixels / height)
        return visum_set_error(VISUM_ERROR_LIMIT,
                               "the header claims %" PRId64 "x%" PRId64
                               " pixels, more than the limit of %" PRId64,
                               width, height, max_pixels);
    return VISUM_OK;
}

visum_status visum_io_check_claim(const io_decoding *file, int64_t width, int64_t height,
                                  double least_bits_per_pixel)
{
    const visum_status status = visum_io_check_pixels(width, height, file->options->max_pixels);
    if (status < 0)
        return status;
    if ((double)(width * height) * least_bits_per_pixel > (double)file->size * 8)
        return visum_set_error(VISUM_ERROR_FORMAT,
                               "the file is truncated or damaged: its header claims %" PRId64
                               "x%" PRId64 " pixels, which its %zu bytes cannot hold",
                               width, height, file->size);
    return VISUM_OK;
}

static visum_status decode(visum_image *image, const uint8_t *data, size_t size,
                           const visum_read_options *options)
{
    io_decoder *decoder = find_decoder(data, size);
    if (!decoder)
        return VISUM_ERROR_FORMAT;
    io_decoding file = {.data = data, .size = size, .options = options};
    visum_status status = decoder(&file);
    if (!file.orientation)
        file.orientation = (uint16_t)visum_io_exif_number(&file.metadata.parts[VISUM_METADATA_EXIF],
                                                          EXIF_ORIENTATION);
    if (status >= 0)
        status = visum_io_turn_upright(&file.image, file.orientation);
    if (status >= 0)
        *image = file.image;
    else
        visum_image_free(&file.image);
    if (status >= 0 && options->metadata) {
        visum_io_mark_upright(&file.metadata, file.orientation);
        visum_io_clear_metadata(options->metadata);
        *options->metadata = file.metadata;
    } else {
        visum_io_clear_metadata(&file.metadata);
    }
    return status;
}

/* Ends an endless pipe. It leaves room for pixels written as text, and for metadata. */
static size_t max_file_size(const visum_read_options *options)
{
    double size = 32.0 * (double)options->max_pixels + (64 << 20);
    return size < (double)(SIZE_MAX / 4) ? (size_t)size : SIZE_MAX / 4;
}

void visum_read_init(visum_read_options *options, size_t size)
{
    static const visum_read_options defaults = {.size = sizeof defaults, .max_pixels = 1 << 30};
    visum_io_init_options(options, size, &defaults);
}

static visum_status take_options(visum_read_options *options, const visum_read_options *given)
{
    *options = visum_read_defaults();
    visum_status status = visum_io_take_options(options, given);
    if (status < 0)
        return status;
    if (options->reserved != 0)
        return visum_set_error(VISUM_ERROR_ARGUMENT, "options.reserved must be 0");
    if (options->max_pixels < 1)
        return visum_set_error(VISUM_ERROR_ARGUMENT,
                               "max_pixels is %" PRId64 "; it must be at least 1",
                               options->max_pixels);
    return VISUM_OK;
}

visum_status visum_io_begin_input(io_input *input, const char *path,
                                  const visum_read_options *options)
{
    *input = (io_input){.descriptor = -1};
    visum_status status = take_options(&input->options, options);
    if (status >= 0)
        status = visum_io_open_input(&input->descriptor, path);
    if (status >= 0)
        status = visum_io_read_up_to(&input->bytes, input->descriptor, SIGNATURE_SIZE);
    const signature *known = find_signature(input->bytes.data, input->bytes.size);
    input->container = known ? known->container : NULL;
    return status;
}

visum_status visum_io_read_still(visum_image *image, io_input *input)
{
    io_bytes *bytes = &input->bytes;
    if (!find_decoder(bytes->data, bytes->size))
        return VISUM_ERROR_FORMAT;
    const size_t limit = max_file_size(&input->options);
    const visum_status status = visum_io_read_up_to(bytes, input->descriptor, limit + 1);
    if (status >= 0 && bytes->size > limit)
        return visum_set_error(VISUM_ERROR_LIMIT, "the file is longer than the limit of %zu bytes",
                               limit);
    return status < 0 ? status : decode(image, bytes->data, bytes->size, &input->options);
}

void visum_io_end_input(io_input *input)
{
    if (input->descriptor >= 0)
        (void)close(input->descriptor);
    free(input->bytes.data);
}

visum_status visum_image_read(visum_image *image, const char *path,
                              const visum_read_options *options)
{
    if (!image || !path)
        return visum_set_error(VISUM_ERROR_ARGUMENT, "image_read: %s is NULL",
                               image ? "path" : "image");
    io_input input;
    visum_status status = visum_io_begin_input(&input, path, options);
    if (status >= 0)
        status = visum_io_read_still(image, &input);
    visum_io_end_input(&input);
    return visum_io_name_file(status, path);
}

visum_status visum_image_decode(visum_image *image, const void *data, size_t size,
                                const visum_read_options *options)
{
    if (!image || (!data && size > 0))
        return visum_set_error(VISUM_ERROR_ARGUMENT, "image_decode: %s is NULL",
                               image ? "data" : "image");
    visum_read_options full;
    visum_status status = take_options(&full, options);
    return visum_io_name_file(status < 0 ? status : decode(image, data, size, &full),
                              "image_decode");
}
