/* What a file says beside its pixels. */
#ifndef VISUM_IO_METADATA_H
#define VISUM_IO_METADATA_H

#include <visum/io.h>

#include "file.h"

/* These follow the public kinds. Chunks are PNG's text, each as its length, its name and its data.
 */
enum { IO_COMMENT = VISUM_METADATA_IPTC + 1, IO_CHUNKS, IO_PARTS };

struct visum_metadata {
    io_bytes parts[IO_PARTS];
    double dots_per_inch[2]; /* 0 if the file does not say */
};

void visum_io_clear_metadata(visum_metadata *metadata);

/* Takes a part, unless it has one of that kind. */
visum_status visum_io_keep(visum_metadata *metadata, int kind, const void *data, size_t size);

/* For an image that has been turned upright from that orientation. */
void visum_io_mark_upright(visum_metadata *metadata, int orientation);

/* Copies what is true of `image`. Clear the result even on failure. */
visum_status visum_io_fit_metadata(visum_metadata *result, const visum_metadata *given,
                                   const visum_image *image);

/* EXIF is kept from its TIFF header on. Damaged parts of it are passed over. */

enum { EXIF_ORIENTATION = 0x112, EXIF_DIRECTORY = 0x8769, EXIF_GPS_DIRECTORY = 0x8825 };

bool visum_io_is_exif(const io_bytes *exif);

/* Of a tag in the first directory; 0 or NULL if there is none. */
uint32_t visum_io_exif_number(const io_bytes *exif, uint32_t tag);
const char *visum_io_exif_text(const io_bytes *exif, uint32_t tag);

/* Makes it say that the image is upright and of this size, and erases its thumbnail. */
void visum_io_renew_exif(io_bytes *exif, const visum_image *image);

/* The tags of a first directory that tell of the photo, and not of how it is stored; ended by 0. */
extern const uint16_t visum_io_exif_texts[];

/* Gathers those, and the directories of EXIF and GPS, from a TIFF file. */
visum_status visum_io_exif_from_tiff(io_bytes *exif, const uint8_t *data, size_t size);

/* Colour profiles. */

/* `space` is the four letters of ICC's, such as "RGB ". */
bool visum_io_profile_is_for(const io_bytes *profile, const char *space);

/* From PNG's gamma, and its x and y of white, red, green and blue. It makes none for sRGB's. */
visum_status visum_io_make_profile(io_bytes *profile, double gamma, const double points[8],
                                   bool has_color);

/* Replaces an image of four inks by RGB: sRGB if they have a profile, which is used up. */
visum_status visum_io_inks_to_rgb(visum_image *image, io_bytes *profile, bool is_inverted);

#endif
