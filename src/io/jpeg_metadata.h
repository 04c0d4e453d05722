#ifndef VISUM_IO_JPEG_METADATA_H
#define VISUM_IO_JPEG_METADATA_H

#include <stdio.h>

#include <jpeglib.h>

#include "codec.h"

/* Before the header is read, and after. */
void visum_io_ask_jpeg_metadata(j_decompress_ptr jpeg);
visum_status visum_io_read_jpeg_metadata(j_decompress_ptr jpeg, visum_metadata *metadata);

/* jpeg_start_compress(), with the metadata. */
void visum_io_start_jpeg(j_compress_ptr jpeg, const visum_metadata *metadata);

#endif
