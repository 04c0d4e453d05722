/* EXIF metadata, through libexif. */
#include <stdlib.h>

#include <libexif/exif-data.h>

#include "codec.h"

static int orientation_of(ExifData *exif)
{
    const ExifEntry *entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    ExifByteOrder order = exif_data_get_byte_order(exif);
    if (entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2)
        return exif_get_short(entry->data, order);
    /* Against the standard, but some phones write it. */
    if (entry && entry->format == EXIF_FORMAT_LONG && entry->size >= 4)
        return exif_get_slong(entry->data, order);
    return 0;
}

static visum_status parse(int *orientation, const io_bytes *block)
{
    ExifData *exif = exif_data_new();
    if (!exif)
        return visum_set_error(VISUM_ERROR_OUT_OF_MEMORY, "no memory for the EXIF data");
    exif_data_unset_option(exif, EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
    exif_data_load_data(exif, block->data, (unsigned)block->size);
    *orientation = orientation_of(exif);
    exif_data_unref(exif);
    return VISUM_OK;
}

visum_status visum_io_exif_orientation(int *orientation, const uint8_t *tiff, size_t size)
{
    /* libexif wants the prefix that the block has in a JPEG. */
    io_bytes block = {0};
    visum_status status = visum_io_append(&block, "Exif\0\0", 6);
    if (status >= 0)
        status = visum_io_append(&block, tiff, size);
    if (status >= 0)
        status = parse(orientation, &block);
    free(block.data);
    return status;
}
