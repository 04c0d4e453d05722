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
    io_decoder *decode; /* NULL for what is only known in order to refuse it by name */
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
    {PATTERN("II*\0"), "TIFF", NULL},
    {PATTERN("MM\0*"), "TIFF", NULL},
    {PATTERN("II+\0"), "BigTIFF", NULL},
    {PATTERN("MM\0+"), "BigTIFF", NULL},
    {PATTERN("RIFF????WEBP"), "WebP", NULL},
    {PATTERN("BM????\0\0\0\0"), "BMP", NULL},
    {PATTERN("GIF8"), "GIF", NULL},
    {PATTERN("????ftypavi"), "AVIF", NULL},
    {PATTERN("????ftyphe"), "HEIF", NULL},
    {PATTERN("????ftypmif"), "HEIF", NULL},
    {PATTERN("????ftypcrx"), "Canon raw", NULL},
    {PATTERN("????ftyp"), "MP4 or QuickTime video", NULL},
    {PATTERN("RIFF????AVI "), "AVI video", NULL},
    {PATTERN("\x1a\x45\xdf\xa3"), "Matroska or WebM video", NULL},
    {PATTERN("YUV4MPEG2"), "Y4M video", NULL},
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

/* NULL and a message if there is none. */
static io_decoder *find_decoder(const uint8_t *data, size_t size)
{
    static const char readable[] = "visum reads PNG, JPEG, PNM, PFM and .flo";
    for (size_t i = 0; i < sizeof signatures / sizeof *signatures; i++) {
        const signature *known = &signatures[i];
        if (!matches(known, data, size))
            continue;
        if (!known->decode)
            visum_set_error(VISUM_ERROR_FORMAT, "the file is %s, which is not supported; %s",
                            known->name, readable);
        return known->decode;
    }
    if (size == 0)
        visum_set_error(VISUM_ERROR_FORMAT, "the file is empty");
    else
        visum_set_error(VISUM_ERROR_FORMAT, "not an image of a known format; %s", readable);
    return NULL;
}

visum_status visum_io_check_claim(const io_decoding *file, int64_t width, int64_t height,
                                  double least_bits_per_pixel)
{
    if (width > file->options->max_pixels / height)
        return visum_set_error(VISUM_ERROR_LIMIT,
                               "the header claims %" PRId64 "x%" PRId64
                               " pixels, more than the limit of %" PRId64,
                               width, height, file->options->max_pixels);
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
    if (status >= 0)
        status = visum_io_turn_upright(&file.image, file.orientation);
    if (status >= 0)
        *image = file.image;
    else
        visum_image_free(&file.image);
    return status;
}

/* Ends an endless pipe. It leaves room for pixels written as text, and for metadata. */
static size_t max_file_size(const visum_read_options *options)
{
    double size = 32.0 * (double)options->max_pixels + (64 << 20);
    return size < (double)(SIZE_MAX / 4) ? (size_t)size : SIZE_MAX / 4;
}

/* Looks at the start first, so that a long video is refused without being read. */
static visum_status load(io_bytes *bytes, int descriptor, size_t limit)
{
    visum_status status = visum_io_read_up_to(bytes, descriptor, SIGNATURE_SIZE);
    if (status < 0)
        return status;
    if (!find_decoder(bytes->data, bytes->size))
        return VISUM_ERROR_FORMAT;
    status = visum_io_read_up_to(bytes, descriptor, limit + 1);
    if (status >= 0 && bytes->size > limit)
        return visum_set_error(VISUM_ERROR_LIMIT, "the file is longer than the limit of %zu bytes",
                               limit);
    return status;
}

static visum_status read_file(visum_image *image, const char *path,
                              const visum_read_options *options)
{
    int descriptor;
    visum_status status = visum_io_open_input(&descriptor, path);
    if (status < 0)
        return status;
    io_bytes bytes = {0};
    status = load(&bytes, descriptor, max_file_size(options));
    (void)close(descriptor);
    if (status >= 0)
        status = decode(image, bytes.data, bytes.size, options);
    free(bytes.data);
    return status;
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

visum_status visum_image_read(visum_image *image, const char *path,
                              const visum_read_options *options)
{
    if (!image || !path)
        return visum_set_error(VISUM_ERROR_ARGUMENT, "image_read: %s is NULL",
                               image ? "path" : "image");
    visum_read_options full;
    visum_status status = take_options(&full, options);
    return visum_io_name_file(status < 0 ? status : read_file(image, path, &full), path);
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
