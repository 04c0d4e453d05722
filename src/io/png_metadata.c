/* PNG's metadata. libpng may leave these functions by longjmp(), so they own nothing. */
#include "png_metadata.h"

#include <math.h>
#include <string.h>

/* Text is left as it is stored, so that no time goes into inflating it. */
static const char text_chunks[] = "tEXt\0zTXt\0iTXt";
static const char parsed_chunks[] = "eXIf\0iCCP\0sRGB\0gAMA\0cHRM\0pHYs";
/* The keyword, and no compression, language or translation. */
static const char xmp_start[] = "XML:com.adobe.xmp\0\0\0\0";

enum { NAME_SIZE = 5 };

void visum_io_ask_png_metadata(png_structp png)
{
    png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, (png_const_bytep)parsed_chunks,
                                sizeof parsed_chunks / NAME_SIZE);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS, (png_const_bytep)text_chunks,
                                sizeof text_chunks / NAME_SIZE);
}

static visum_status read_profile(png_structp png, png_infop info, io_decoding *file)
{
    png_charp name;
    png_bytep data;
    png_uint_32 size;
    int method;
    if (png_get_iCCP(png, info, &name, &method, &data, &size))
        return visum_io_keep(&file->metadata, VISUM_METADATA_PROFILE, data, size);
    if (png_get_valid(png, info, PNG_INFO_sRGB))
        return VISUM_OK;
    double gamma = 0, at[8] = {0};
    png_get_gAMA(png, info, &gamma);
    png_get_cHRM(png, info, at, at + 1, at + 2, at + 3, at + 4, at + 5, at + 6, at + 7);
    return visum_io_make_profile(&file->metadata.parts[VISUM_METADATA_PROFILE], gamma, at,
                                 io_has_color(file->image.channels));
}

static visum_status keep_text(visum_metadata *metadata, const png_unknown_chunk *chunk)
{
    if (chunk->size >= sizeof xmp_start && memcmp(chunk->name, "iTXt", 4) == 0 &&
        memcmp(chunk->data, xmp_start, sizeof xmp_start) == 0)
        return visum_io_keep(metadata, VISUM_METADATA_XMP, chunk->data + sizeof xmp_start,
                             chunk->size - sizeof xmp_start);
    png_byte start[8];
    png_save_uint_32(start, (png_uint_32)chunk->size);
    memcpy(start + 4, chunk->name, 4);
    const visum_status status = visum_io_append(&metadata->parts[IO_CHUNKS], start, sizeof start);
    return status < 0 ? status
                      : visum_io_append(&metadata->parts[IO_CHUNKS], chunk->data, chunk->size);
}

visum_status visum_io_read_png_metadata(png_structp png, png_infop info, io_decoding *file)
{
    visum_metadata *metadata = &file->metadata;
    png_uint_32 size, dots[2];
    png_bytep data;
    int unit;
    if (png_get_pHYs(png, info, dots, dots + 1, &unit) && unit == PNG_RESOLUTION_METER)
        for (int i = 0; i < 2; i++)
            metadata->dots_per_inch[i] = dots[i] * IO_METRES_PER_INCH;
    visum_status status = read_profile(png, info, file);
    if (status >= 0 && png_get_eXIf_1(png, info, &size, &data))
        status = visum_io_keep(metadata, VISUM_METADATA_EXIF, data, size);
    png_unknown_chunkp chunks;
    const int count = png_get_unknown_chunks(png, info, &chunks);
    for (int i = 0; status >= 0 && i < count; i++)
        status = keep_text(metadata, &chunks[i]);
    return status;
}

void visum_io_write_png_info(png_structp png, png_infop info, const visum_metadata *metadata)
{
    const io_bytes *profile = &metadata->parts[VISUM_METADATA_PROFILE],
                   *exif = &metadata->parts[VISUM_METADATA_EXIF],
                   *xmp = &metadata->parts[VISUM_METADATA_XMP],
                   *chunks = &metadata->parts[IO_CHUNKS];
    const double *dots = metadata->dots_per_inch;
    png_set_benign_errors(png, 1); /* a profile that libpng finds damaged is left out */
    png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
    if (profile->size)
        png_set_iCCP(png, info, "ICC profile", 0, profile->data, (png_uint_32)profile->size);
    if (dots[0])
        png_set_pHYs(png, info, (png_uint_32)rint(dots[0] / IO_METRES_PER_INCH),
                     (png_uint_32)rint(dots[1] / IO_METRES_PER_INCH), PNG_RESOLUTION_METER);
    png_write_info(png, info);
    if (exif->size)
        png_write_chunk(png, (png_const_bytep) "eXIf", exif->data, exif->size);
    if (xmp->size) {
        png_write_chunk_start(png, (png_const_bytep) "iTXt",
                              (png_uint_32)(sizeof xmp_start + xmp->size));
        png_write_chunk_data(png, (png_const_bytep)xmp_start, sizeof xmp_start);
        png_write_chunk_data(png, xmp->data, xmp->size);
        png_write_chunk_end(png);
    }
    for (size_t at = 0; at < chunks->size; at += 8 + png_get_uint_32(chunks->data + at))
        png_write_chunk(png, chunks->data + at + 4, chunks->data + at + 8,
                        png_get_uint_32(chunks->data + at));
}
