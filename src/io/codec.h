/* What the codecs have in common. A new format costs its own file, a line in read.c's table of
 * signatures and a line in write.c's table of formats. */
#ifndef VISUM_IO_CODEC_H
#define VISUM_IO_CODEC_H

#include <visum/io.h>

#include "file.h"

/* One file being decoded. The caller frees `image`, whatever the outcome. */
typedef struct io_decoding {
    const uint8_t *data;
    size_t size;
    const visum_read_options *options;
    visum_image image; /* as stored */
    int orientation;   /* EXIF's, from 1 to 8; anything else means upright */
} io_decoding;

typedef visum_status io_decoder(io_decoding *file);
io_decoder visum_io_decode_png, visum_io_decode_jpeg, visum_io_decode_pnm, visum_io_decode_flo;

/* Refuses a size past the limit, or one that the file is too short for, given the fewest bits in
 * which its format can store a pixel. */
visum_status visum_io_check_claim(const io_decoding *file, int64_t width, int64_t height,
                                  double least_bits_per_pixel);

/* `image` has interleaved pixels, and a type and channels that the format holds. */
typedef visum_status io_encoder(io_bytes *file, const visum_image *image,
                                const visum_write_options *options);
io_encoder visum_io_encode_png, visum_io_encode_jpeg, visum_io_encode_pbm, visum_io_encode_pnm,
    visum_io_encode_pam, visum_io_encode_pfm, visum_io_encode_flo, visum_io_encode_kitti;

/* The orientation in an EXIF block that starts at its TIFF header, or 0 if it has none. */
visum_status visum_io_exif_orientation(int *orientation, const uint8_t *tiff, size_t size);

/* Replaces an image that owns its pixels with the upright one. */
visum_status visum_io_turn_upright(visum_image *image, int orientation);

/* Allocates `result`, even if it then fails, and fills it with `src` in another type and number of
 * channels, by the rules of visum_write_options. */
visum_status visum_io_convert(visum_image *result, const visum_image *src, visum_type type,
                              int64_t channels);

/* The caller's options over the defaults that are in `full`; both open with their size. */
visum_status visum_io_take_options(void *full, const void *given);

/* Fills the `size` bytes of a caller's options struct, which may be older or newer than ours. */
void visum_io_init_options(void *options, size_t size, const void *defaults);

static inline void *io_row(const visum_image *image, int64_t y)
{
    return (char *)image->data + y * image->row_stride;
}

static inline bool io_has_alpha(int64_t channels)
{
    return channels == 2 || channels == 4;
}

static inline bool io_is_flow(const visum_image *image)
{
    return image->type == VISUM_F32 && image->channels == 2;
}

static inline bool io_has_color(int64_t channels)
{
    return channels >= 3;
}

static inline bool io_little_endian(void)
{
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
}

#endif
