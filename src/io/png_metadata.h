#ifndef VISUM_IO_PNG_METADATA_H
#define VISUM_IO_PNG_METADATA_H

#include <png.h>

#include "codec.h"

/* Before the header is read, and after the pixels are. */
void visum_io_ask_png_metadata(png_structp png);
visum_status visum_io_read_png_metadata(png_structp png, png_infop info, io_decoding *file);

/* png_write_info(), with the metadata. */
void visum_io_write_png_info(png_structp png, png_infop info, const visum_metadata *metadata);

#endif
