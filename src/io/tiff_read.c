/* Reads TIFF, through libtiff. Gray, RGB and inks keep their depth; libtiff turns the rest into 8
 * bits of RGB. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tiff_memory.h"

enum { MOST_PAGES_SEEN = 64, LARGEST_SPARE_TILE = 1 << 24 };

typedef struct tiff_layout {
    uint32_t width, height;
    uint32_t block_width, block_height; /* of a strip or a tile */
    uint16_t photometric, compression, bits, format, samples, planar;
    uint16_t colors, alpha; /* the latter is the kind of the first further sample */
} tiff_layout;

static visum_status damaged(const tiff_memory *memory)
{
    return visum_set_error(VISUM_ERROR_FORMAT, "the TIFF file is truncated or damaged%s%s",
                           *memory->cause ? ": " : "", memory->cause);
}

static uint16_t short_field(TIFF *tiff, uint32_t tag)
{
    uint16_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

static uint32_t long_field(TIFF *tiff, uint32_t tag)
{
    uint32_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

static double area_of(TIFF *tiff)
{
    return (double)long_field(tiff, TIFFTAG_IMAGEWIDTH) * long_field(tiff, TIFFTAG_IMAGELENGTH);
}

/* To take the first page of a stack for the whole would lose the rest. Previews do not count. */
static visum_status check_pages(TIFF *tiff, const tiff_memory *memory)
{
    if (long_field(tiff, TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE ||
        short_field(tiff, TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_CFA)
        return visum_set_error(
            VISUM_ERROR_FORMAT,
            "the file is a camera's raw data or a preview, which is not supported");
    const double area = area_of(tiff);
    for (int page = 0; page < MOST_PAGES_SEEN && TIFFReadDirectory(tiff); page++)
        if (!(long_field(tiff, TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) &&
            area_of(tiff) > area / 3)
            return visum_set_error(VISUM_ERROR_FORMAT,
                                   "the TIFF file has several pages, and visum takes one at a "
                                   "time; libtiff's tiffsplit makes a file of each");
    return TIFFSetDirectory(tiff, 0) ? VISUM_OK : damaged(memory);
}

/* 0 if they are not gray, RGB or inks. */
static uint16_t count_colors(TIFF *tiff, const tiff_layout *layout)
{
    switch (layout->photometric) {
    case PHOTOMETRIC_MINISWHITE:
    case PHOTOMETRIC_MINISBLACK: return layout->samples == 3 || layout->samples == 4 ? 3 : 1;
    case PHOTOMETRIC_RGB: return 3;
    case PHOTOMETRIC_SEPARATED: return 4;
    case PHOTOMETRIC_YCBCR:
        return layout->compression == COMPRESSION_JPEG && layout->planar == PLANARCONFIG_CONTIG &&
                       TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB)
                   ? 3
                   : 0;
    default: return 0;
    }
}

static tiff_layout read_layout(TIFF *tiff)
{
    tiff_layout layout = {.width = long_field(tiff, TIFFTAG_IMAGEWIDTH),
                          .height = long_field(tiff, TIFFTAG_IMAGELENGTH),
                          .photometric = PHOTOMETRIC_MINISBLACK,
                          .compression = short_field(tiff, TIFFTAG_COMPRESSION),
                          .bits = short_field(tiff, TIFFTAG_BITSPERSAMPLE),
                          .format = short_field(tiff, TIFFTAG_SAMPLEFORMAT),
                          .samples = short_field(tiff, TIFFTAG_SAMPLESPERPIXEL),
                          .planar = short_field(tiff, TIFFTAG_PLANARCONFIG)};
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &layout.photometric);
    const uint32_t rows = long_field(tiff, TIFFTAG_ROWSPERSTRIP);
    layout.block_width = TIFFIsTiled(tiff) ? long_field(tiff, TIFFTAG_TILEWIDTH) : layout.width;
    layout.block_height = TIFFIsTiled(tiff)      ? long_field(tiff, TIFFTAG_TILELENGTH)
                          : rows < layout.height ? rows
                                                 : layout.height;
    layout.colors = count_colors(tiff, &layout);
    uint16_t extras = 0, *kinds = NULL;
    if (TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &extras, &kinds) && extras)
        layout.alpha = kinds[0];
    return layout;
}

static visum_type type_of(const tiff_layout *layout)
{
    if (layout->format == SAMPLEFORMAT_INT || layout->format == SAMPLEFORMAT_IEEEFP ||
        layout->bits > 16)
        return VISUM_F32;
    return layout->bits > 8 ? VISUM_U16 : VISUM_U8;
}

static visum_status check_samples(const tiff_layout *layout)
{
    const int bits = layout->bits, least = layout->format == SAMPLEFORMAT_IEEEFP ? 16 : 8;
    const bool is_readable = layout->format <= SAMPLEFORMAT_VOID &&
                             (type_of(layout) != VISUM_F32 ||
                              (bits >= least && bits <= 64 &&
                               __builtin_popcount(layout->bits) == 1 && layout->colors < 4));
    if (!is_readable || !bits)
        return visum_set_error(VISUM_ERROR_FORMAT,
                               "TIFF with samples of %d bits in format %d is not supported", bits,
                               layout->format);
    if (layout->samples < layout->colors || layout->samples > 4)
        return visum_set_error(VISUM_ERROR_FORMAT,
                               "TIFF with %d samples to a pixel is not supported", layout->samples);
    return VISUM_OK;
}

static visum_status check_layout(const tiff_layout *layout, const io_decoding *file)
{
    if (!TIFFIsCODECConfigured(layout->compression))
        return visum_set_error(VISUM_ERROR_FORMAT,
                               "the TIFF file has compression %d, which this libtiff lacks",
                               layout->compression);
    const double block = (double)layout->block_width * layout->block_height;
    if (!layout->width || !layout->height || !block ||
        block > fmax(4.0 * layout->width * layout->height, LARGEST_SPARE_TILE))
        return visum_set_error(VISUM_ERROR_FORMAT, "the TIFF file is damaged in its sizes");
    const visum_status status =
        visum_io_check_claim(file, layout->width, layout->height,
                             layout->compression == COMPRESSION_NONE ? layout->bits : 0);
    return status < 0 ? status : check_samples(layout);
}

static float from_half(uint64_t bits)
{
    const int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    const float magnitude = exponent == 31 ? (fraction ? NAN : INFINITY)
                            : exponent     ? ldexpf((float)(1024 + fraction), exponent - 25)
                                           : ldexpf((float)fraction, -24);
    return bits >> 15 ? -magnitude : magnitude;
}

static float real_sample(const tiff_layout *layout, const uint8_t *row, int64_t index)
{
    const int bits = layout->bits;
    union {
        uint64_t whole;
        float single;
        double wide;
    } sample = {0};
    memcpy(&sample, row + index * bits / 8, (size_t)bits / 8);
    if (layout->format == SAMPLEFORMAT_IEEEFP)
        return bits == 16   ? from_half(sample.whole)
               : bits == 32 ? sample.single
                            : (float)sample.wide;
    return layout->format == SAMPLEFORMAT_INT
               ? (float)((int64_t)(sample.whole << (64 - bits)) >> (64 - bits))
               : (float)sample.whole;
}

/* `count` samples go to every `step`th of the image's, from `to` on. */
static void unpack_row(const tiff_layout *layout, const uint8_t *from, void *to, int64_t count,
                       int64_t step)
{
    const visum_type type = type_of(layout);
    const uint32_t most = type == VISUM_F32 || layout->bits < 2 ? 1 : (1U << layout->bits) - 1,
                   top = type == VISUM_U8 ? UINT8_MAX : UINT16_MAX;
    if (step == 1 &&
        (most == top || (layout->format == SAMPLEFORMAT_IEEEFP && layout->bits == 32))) {
        memcpy(to, from, (size_t)count * visum_type_size(type));
        return;
    }
    for (int64_t i = 0; i < count; i++)
        if (type == VISUM_F32)
            ((float *)to)[i * step] = real_sample(layout, from, i);
        else
            io_put_whole(to, i * step, type,
                         most == top
                             ? io_get_whole(from, i, type)
                             : (io_get_packed(from, i, layout->bits) * top + most / 2) / most);
}

static bool read_block(TIFF *tiff, const tiff_layout *layout, uint8_t *block,
                       const visum_image *part, int64_t x, int64_t y, uint16_t plane)
{
    const bool is_tiled = TIFFIsTiled(tiff), is_apart = layout->planar == PLANARCONFIG_SEPARATE;
    const int64_t row_size = is_tiled ? TIFFTileRowSize(tiff) : TIFFScanlineSize(tiff),
                  count = part->width * (is_apart ? 1 : part->channels);
    const tmsize_t size =
        is_tiled
            ? TIFFReadTile(tiff, block, (uint32_t)x, (uint32_t)y, 0, plane)
            : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, (uint32_t)y, plane), block, -1);
    if (size < row_size * part->height || 8 * row_size < count * layout->bits)
        return false;
    for (int64_t row = 0; row < part->height; row++)
        unpack_row(layout, block + row * row_size,
                   (char *)io_row(part, row) + plane * part->channel_stride, count,
                   is_apart ? part->channels : 1);
    return true;
}

static bool read_plane(TIFF *tiff, const tiff_layout *layout, uint8_t *block,
                       const visum_image *image, uint16_t plane)
{
    for (int64_t y = 0; y < image->height; y += layout->block_height)
        for (int64_t x = 0; x < image->width; x += layout->block_width) {
            visum_image part;
            if (visum_image_crop(&part, image, x, y,
                                 io_least(layout->block_width, image->width - x),
                                 io_least(layout->block_height, image->height - y)) < 0 ||
                !read_block(tiff, layout, block, &part, x, y, plane))
                return false;
        }
    return true;
}

static visum_status read_samples(TIFF *tiff, const tiff_layout *layout, io_decoding *file,
                                 const tiff_memory *memory)
{
    visum_image *image = &file->image;
    const tmsize_t size = TIFFIsTiled(tiff) ? TIFFTileSize(tiff) : TIFFStripSize(tiff);
    if (size <= 0)
        return damaged(memory);
    uint8_t *block = calloc(1, (size_t)size);
    visum_status status = block ? visum_image_alloc(image, NULL, type_of(layout), layout->width,
                                                    layout->height, layout->samples, 1)
                                : visum_io_no_memory("a strip");
    const int planes = layout->planar == PLANARCONFIG_SEPARATE ? layout->samples : 1;
    for (int plane = 0; block && status >= 0 && plane < planes; plane++)
        if (!read_plane(tiff, layout, block, image, (uint16_t)plane))
            status = damaged(memory);
    free(block);
    if (status < 0 || layout->colors == 4)
        return status < 0 ? status
                          : visum_io_inks_to_rgb(
                                image, &file->metadata.parts[VISUM_METADATA_PROFILE], false);
    if (layout->samples > layout->colors && layout->alpha == EXTRASAMPLE_ASSOCALPHA)
        visum_io_unmultiply(image);
    if (layout->photometric == PHOTOMETRIC_MINISWHITE)
        visum_io_negate(image);
    return VISUM_OK;
}

static visum_status read_as_rgb(TIFF *tiff, const tiff_layout *layout, io_decoding *file,
                                const tiff_memory *memory)
{
    char cause[1024];
    if (!TIFFRGBAImageOK(tiff, cause))
        return visum_set_error(VISUM_ERROR_FORMAT, "this kind of TIFF is not supported: %s", cause);
    void *words = calloc((size_t)layout->width * layout->height, sizeof(uint32_t));
    if (!words)
        return visum_io_no_memory("the image");
    visum_image view = visum_image_wrap(words, VISUM_U8, layout->width, layout->height, 4, 0);
    view.channels = 3;
    /* Asked for the file's own orientation, it turns nothing. */
    const visum_status status =
        TIFFReadRGBAImageOriented(tiff, layout->width, layout->height, words, file->orientation, 1)
            ? visum_io_convert(&file->image, &view, VISUM_U8, 3)
            : damaged(memory);
    free(words);
    return status;
}

static visum_status read_metadata(TIFF *tiff, io_decoding *file)
{
    visum_metadata *metadata = &file->metadata;
    const uint16_t unit = short_field(tiff, TIFFTAG_RESOLUTIONUNIT);
    for (uint32_t i = 0; i < 2 && unit != RESUNIT_NONE; i++) {
        float dots = 0;
        TIFFGetField(tiff, TIFFTAG_XRESOLUTION + i, &dots);
        metadata->dots_per_inch[i] = unit == RESUNIT_CENTIMETER ? dots * 2.54 : dots;
    }
    file->orientation = short_field(tiff, TIFFTAG_ORIENTATION);
    visum_status status =
        visum_io_exif_from_tiff(&metadata->parts[VISUM_METADATA_EXIF], file->data, file->size);
    for (int kind = 0; status >= 0 && kind <= VISUM_METADATA_IPTC; kind++) {
        uint32_t size = 0;
        const void *data = NULL;
        if (tiff_metadata_tags[kind] && TIFFGetField(tiff, tiff_metadata_tags[kind], &size, &data))
            status = visum_io_keep(metadata, kind, data, size);
    }
    return status;
}

static visum_status read_tiff(TIFF *tiff, io_decoding *file, tiff_memory *memory)
{
    visum_status status = check_pages(tiff, memory);
    if (status < 0)
        return status;
    const tiff_layout layout = read_layout(tiff);
    status = check_layout(&layout, file);
    if (status >= 0)
        status = read_metadata(tiff, file);
    *memory->cause = '\0';
    if (status >= 0)
        status = (layout.colors ? read_samples : read_as_rgb)(tiff, &layout, file, memory);
    return status >= 0 && memory->has_lost_pixels ? damaged(memory) : status;
}

visum_status visum_io_decode_tiff(io_decoding *file)
{
    tiff_memory memory = {&(io_bytes){(uint8_t *)file->data, file->size}};
    TIFF *tiff = visum_io_open_tiff(&memory, "rm");
    if (!tiff)
        return damaged(&memory);
    const visum_status status = read_tiff(tiff, file, &memory);
    TIFFClose(tiff);
    return status;
}
