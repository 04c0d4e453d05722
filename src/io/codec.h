/* What the codecs have in common. A new format costs its own file, a line in read.c's table of
 * signatures and a line in write.c's table of formats. */
#ifndef VISUM_IO_CODEC_H
#define VISUM_IO_CODEC_H

#include <visum/io.h>

#include "metadata.h"

/* One file being decoded. The caller frees `image` and `metadata`, whatever the outcome. */
typedef struct io_decoding {
    const uint8_t *data;
    size_t size;
    const visum_read_options *options;
    visum_image image; /* as stored */
    visum_metadata metadata;
    int orientation; /* from 1 to 8, or 0 for that of its EXIF */
} io_decoding;

typedef visum_status io_decoder(io_decoding *file);
io_decoder visum_io_decode_png, visum_io_decode_jpeg, visum_io_decode_pnm, visum_io_decode_flo,
    visum_io_decode_tiff, visum_io_decode_webp, visum_io_decode_bmp;

/* A file that is open, and has been told by its first bytes. End it even after a failure. */
typedef struct io_input {
    visum_read_options options;
    int descriptor;
    io_bytes bytes;
    const char *container; /* FFmpeg's name for its kind, if it is a video */
} io_input;

visum_status visum_io_begin_input(io_input *input, const char *path,
                                  const visum_read_options *options);
visum_status visum_io_read_still(visum_image *image, io_input *input);
void visum_io_end_input(io_input *input);

visum_status visum_io_check_pixels(int64_t width, int64_t height, int64_t max_pixels);

/* Refuses a size past the limit, or one that the file is too short for, given the fewest bits in
 * which its format can store a pixel. */
visum_status visum_io_check_claim(const io_decoding *file, int64_t width, int64_t height,
                                  double least_bits_per_pixel);

/* `image` has interleaved pixels, and a type and channels that the format holds. The options have
 * metadata that fits it. */
typedef visum_status io_encoder(io_bytes *file, const visum_image *image,
                                const visum_write_options *options);
io_encoder visum_io_encode_png, visum_io_encode_jpeg, visum_io_encode_pbm, visum_io_encode_pnm,
    visum_io_encode_pam, visum_io_encode_pfm, visum_io_encode_flo, visum_io_encode_kitti,
    visum_io_encode_tiff, visum_io_encode_webp, visum_io_encode_bmp;

visum_status visum_io_take_write_options(visum_write_options *options,
                                         const visum_write_options *given);

/* That of the options, or else the path's extension; or NULL. */
const char *visum_io_format_name(const char *path, const visum_write_options *options);

#define IO_METRES_PER_INCH 0.0254

/* In place: divides the colours by alpha, and turns white into black. */
void visum_io_unmultiply(const visum_image *image);
void visum_io_negate(const visum_image *image);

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

static inline int64_t io_least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* These two are for u8 and u16. */
static inline uint32_t io_get_whole(const void *row, int64_t index, visum_type type)
{
    return type == VISUM_U8 ? ((const uint8_t *)row)[index] : ((const uint16_t *)row)[index];
}

static inline void io_put_whole(void *row, int64_t index, visum_type type, uint32_t value)
{
    if (type == VISUM_U8)
        ((uint8_t *)row)[index] = (uint8_t)value;
    else
        ((uint16_t *)row)[index] = (uint16_t)value;
}

/* Of samples of up to 16 bits that follow one another, the highest bit first. */
static inline uint32_t io_get_packed(const uint8_t *row, int64_t index, int bits)
{
    const int64_t first = index * bits, end = first + bits;
    uint32_t word = 0;
    for (int64_t byte = first / 8; byte * 8 < end; byte++)
        word = word << 8 | row[byte];
    return word >> (-end & 7) & ((1U << bits) - 1);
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
