/* libtiff on a file in memory, with its messages kept for the caller. */
#ifndef VISUM_IO_TIFF_MEMORY_H
#define VISUM_IO_TIFF_MEMORY_H

#include <tiffio.h>

#include "codec.h"

typedef struct tiff_memory {
    io_bytes *bytes;
    size_t position;
    bool is_writing;
    bool has_lost_pixels; /* libtiff has gone on by making some up */
    char cause[200];      /* its first complaint */
} tiff_memory;

/* `mode` is TIFFOpen()'s. NULL on failure. */
TIFF *visum_io_open_tiff(tiff_memory *memory, const char *mode);

/* The tags of visum_metadata's public kinds; 0 for EXIF. */
static const uint32_t tiff_metadata_tags[] = {[VISUM_METADATA_PROFILE] = TIFFTAG_ICCPROFILE,
                                              [VISUM_METADATA_XMP] = TIFFTAG_XMLPACKET,
                                              [VISUM_METADATA_IPTC] = TIFFTAG_RICHTIFFIPTC};

#endif
