/* JPEG's metadata. libjpeg may leave these functions by longjmp(), so they own nothing then. */
#include "jpeg_metadata.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PROFILE_MARKER = JPEG_APP0 + 2, PHOTOSHOP_MARKER = JPEG_APP0 + 13, MOST_IN_SEGMENT = 65533 };
enum { PER_INCH = 1, PER_CENTIMETRE = 2, MOST_IN_PROFILE = 255 * (MOST_IN_SEGMENT - 14) };

/* The segments that are a prefix and then a part. */
static const struct {
    int marker, kind;
    const char *prefix;
    size_t length;
} segments[] = {{JPEG_APP0 + 1, VISUM_METADATA_EXIF, "Exif\0", 6},
                {JPEG_APP0 + 1, VISUM_METADATA_XMP, "http://ns.adobe.com/xap/1.0/", 29},
                {JPEG_COM, IO_COMMENT, "", 0}};

/* IPTC is one of Photoshop's resources: its number, an even name, a size, and even data. */
static const char photoshop[] = "Photoshop 3.0", iptc[] = "8BIM\4\4\0";

void visum_io_ask_jpeg_metadata(j_decompress_ptr jpeg)
{
    static const int markers[] = {JPEG_APP0 + 1, PROFILE_MARKER, PHOTOSHOP_MARKER, JPEG_COM};
    for (size_t i = 0; i < sizeof markers / sizeof *markers; i++)
        jpeg_save_markers(jpeg, markers[i], 0xffff);
}

static visum_status read_iptc(visum_metadata *metadata, const uint8_t *data, size_t size)
{
    for (size_t at = sizeof photoshop; at + 12 <= size && memcmp(data + at, iptc, 4) == 0;) {
        const size_t start = at + 6 + ((size_t)data[at + 6] + 2) / 2 * 2 + 4;
        if (start > size)
            break;
        size_t length = 0;
        for (size_t i = start - 4; i < start; i++)
            length = length << 8 | data[i];
        if (length <= size - start && memcmp(data + at, iptc, 6) == 0)
            return visum_io_keep(metadata, VISUM_METADATA_IPTC, data + start, length);
        at = start + length + length % 2;
    }
    return VISUM_OK;
}

static visum_status read_segment(visum_metadata *metadata, jpeg_saved_marker_ptr found)
{
    if (found->marker == PHOTOSHOP_MARKER)
        return read_iptc(metadata, found->data, found->data_length);
    for (size_t i = 0; i < sizeof segments / sizeof *segments; i++) {
        const size_t length = segments[i].length;
        /* Not all cameras end the prefix with a zero. */
        if (found->marker == segments[i].marker && found->data_length > length &&
            memcmp(found->data, segments[i].prefix, length ? length - 1 : 0) == 0)
            return visum_io_keep(metadata, segments[i].kind, found->data + length,
                                 found->data_length - length);
    }
    return VISUM_OK;
}

visum_status visum_io_read_jpeg_metadata(j_decompress_ptr jpeg, visum_metadata *metadata)
{
    const double unit =
        jpeg->density_unit == PER_CENTIMETRE ? 2.54 : jpeg->density_unit == PER_INCH;
    metadata->dots_per_inch[0] = jpeg->X_density * unit;
    metadata->dots_per_inch[1] = jpeg->Y_density * unit;
    JOCTET *profile = NULL;
    unsigned size = 0;
    jpeg_read_icc_profile(jpeg, &profile, &size);
    visum_status status = visum_io_keep(metadata, VISUM_METADATA_PROFILE, profile, size);
    free(profile);
    for (jpeg_saved_marker_ptr found = jpeg->marker_list; found && status >= 0; found = found->next)
        status = read_segment(metadata, found);
    return status;
}

static void write_bytes(j_compress_ptr jpeg, const void *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        jpeg_write_m_byte(jpeg, ((const uint8_t *)data)[i]);
}

static void write_iptc(j_compress_ptr jpeg, const io_bytes *part)
{
    const uint8_t length[] = {0, 0, (uint8_t)(part->size >> 8), (uint8_t)part->size};
    const size_t size =
        sizeof photoshop + sizeof iptc + sizeof length + part->size + part->size % 2;
    if (!part->size || size > MOST_IN_SEGMENT)
        return;
    jpeg_write_m_header(jpeg, PHOTOSHOP_MARKER, (unsigned)size);
    write_bytes(jpeg, photoshop, sizeof photoshop);
    write_bytes(jpeg, iptc, sizeof iptc);
    write_bytes(jpeg, length, sizeof length);
    write_bytes(jpeg, part->data, part->size);
    write_bytes(jpeg, "", part->size % 2);
}

void visum_io_start_jpeg(j_compress_ptr jpeg, const visum_metadata *metadata)
{
    if (metadata->dots_per_inch[0]) {
        jpeg->density_unit = PER_INCH;
        jpeg->X_density = (UINT16)rint(metadata->dots_per_inch[0]);
        jpeg->Y_density = (UINT16)rint(metadata->dots_per_inch[1]);
    }
    jpeg_start_compress(jpeg, TRUE);
    for (size_t i = 0; i < sizeof segments / sizeof *segments; i++) {
        const io_bytes *part = &metadata->parts[segments[i].kind];
        if (!part->size || segments[i].length + part->size > MOST_IN_SEGMENT)
            continue;
        jpeg_write_m_header(jpeg, segments[i].marker, (unsigned)(segments[i].length + part->size));
        write_bytes(jpeg, segments[i].prefix, segments[i].length);
        write_bytes(jpeg, part->data, part->size);
    }
    const io_bytes *profile = &metadata->parts[VISUM_METADATA_PROFILE];
    if (profile->size && profile->size <= MOST_IN_PROFILE)
        jpeg_write_icc_profile(jpeg, profile->data, (unsigned)profile->size);
    write_iptc(jpeg, &metadata->parts[VISUM_METADATA_IPTC]);
}
