/* Reads BMP: palettes, runs and masks, with the headers of Windows and of OS/2. */
#include <stdlib.h>
#include <string.h>

#include "bmp.h"

typedef struct bmp_file {
    bmp_header header;
    const uint8_t *pixels, *end;
    uint8_t palette[256][3]; /* entries that the file lacks are black */
    bool is_gray;
    const visum_image *image;
} bmp_file;

static visum_status refuse(const char *cause)
{
    return visum_set_error(VISUM_ERROR_FORMAT, "the BMP file %s", cause);
}

static visum_status read_header(bmp_header *header, const io_decoding *file)
{
    memcpy(header, file->data + 2,
           file->size - 2 < sizeof *header ? file->size - 2 : sizeof *header);
    if (file->size < (size_t)BMP_SIZE_AT + header->size || file->size < header->pixels_at ||
        file->size < BMP_SIZE_AT + BMP_OLDEST)
        return refuse("is truncated");
    if (header->size == BMP_OLDEST) {
        uint16_t fields[4];
        memcpy(fields, &header->width, sizeof fields);
        *header = (bmp_header){
            .pixels_at = header->pixels_at, BMP_OLDEST, fields[0], fields[1], .bits = fields[3]};
    } else if (header->size < BMP_USUAL) {
        return refuse("has a header of an unknown kind");
    }
    if (header->width < 1 || header->height == 0 || header->pixels_at < BMP_SIZE_AT + header->size)
        return refuse("is damaged in its header");
    return VISUM_OK;
}

static bool has_runs(const bmp_header *header)
{
    return header->compression == BMP_RUNS8 || header->compression == BMP_RUNS4;
}

static bool is_supported(const bmp_header *header)
{
    const int bits = header->bits;
    switch (header->compression) {
    case BMP_PLAIN: return bits == 24 || (bits <= 32 && __builtin_popcount(header->bits) == 1);
    case BMP_RUNS8: return bits == 8;
    case BMP_RUNS4: return bits == 4;
    case BMP_MASKS:
    case BMP_MASKS_WITH_ALPHA: return bits == 16 || bits == 32;
    default: return false;
    }
}

/* The usual header is followed by its masks, where a longer one has them. */
static void settle_masks(bmp_header *header)
{
    static const uint32_t usual[][3] = {{0x7c00, 0x3e0, 0x1f}, {0xff0000, 0xff00, 0xff}};
    if (header->compression == BMP_PLAIN)
        memcpy(header->masks, usual[header->bits > 16], sizeof *usual);
    if (header->compression != BMP_MASKS_WITH_ALPHA &&
        (header->size < BMP_USUAL + sizeof header->masks ||
         (header->compression == BMP_PLAIN && header->bits != 32)))
        header->masks[3] = 0;
}

static void read_palette(bmp_file *bmp, const uint8_t *data)
{
    const bmp_header *header = &bmp->header;
    const size_t step = header->size == BMP_OLDEST ? 3 : 4,
                 count = header->colors && header->colors < 256 ? header->colors : 256;
    const uint8_t *entry = data + BMP_SIZE_AT + header->size;
    bmp->is_gray = true;
    for (size_t i = 0; i < count && !(i >> header->bits) && (size_t)(bmp->pixels - entry) >= step;
         i++, entry += step) {
        memcpy(bmp->palette[i], (uint8_t[]){entry[2], entry[1], entry[0]}, 3);
        bmp->is_gray &= entry[0] == entry[1] && entry[1] == entry[2];
    }
}

/* `y` counts as the file does. */
static uint8_t *row_of(const bmp_file *bmp, int64_t y)
{
    return io_row(bmp->image, bmp->header.height < 0 ? y : bmp->image->height - 1 - y);
}

static void put_index(const bmp_file *bmp, int64_t x, int64_t y, uint32_t index)
{
    const visum_image *image = bmp->image;
    if (x < image->width && y < image->height)
        memcpy(row_of(bmp, y) + x * image->channels, bmp->palette[index], (size_t)image->channels);
}

static uint8_t under_mask(uint32_t pixel, uint32_t mask)
{
    return mask ? (uint8_t)(((uint64_t)(pixel & mask) * 255 + mask / 2) / mask) : 0;
}

static void read_row(const bmp_file *bmp, const uint8_t *from, int64_t y)
{
    const int bits = bmp->header.bits;
    const int64_t width = bmp->image->width, channels = bmp->image->channels;
    uint8_t *to = row_of(bmp, y);
    for (int64_t x = 0; bits <= 8 && x < width; x++)
        put_index(bmp, x, y, io_get_packed(from, x, bits));
    for (int64_t x = 0; bits == 24 && x < width; x++)
        for (int c = 0; c < 3; c++)
            to[3 * x + c] = from[3 * x + 2 - c];
    for (int64_t x = 0; bits % 16 == 0 && x < width; x++) {
        uint32_t pixel = 0;
        memcpy(&pixel, from + x * bits / 8, (size_t)bits / 8);
        for (int c = 0; c < channels; c++)
            *to++ = under_mask(pixel, bmp->header.masks[c]);
    }
}

/* Pixels that the runs pass over have the palette's first colour. */
static visum_status read_runs(const bmp_file *bmp)
{
    enum { END_OF_ROW, END_OF_IMAGE, JUMP };
    const int bits = bmp->header.bits;
    for (int64_t i = 0; i < bmp->image->width * bmp->image->height; i++)
        put_index(bmp, i % bmp->image->width, i / bmp->image->width, 0);
    const uint8_t *at = bmp->pixels;
    for (int64_t x = 0, y = 0; y < bmp->image->height;) {
        if (bmp->end - at < 2)
            return refuse("is truncated");
        const int count = at[0], code = at[1];
        const int64_t more = count || code < JUMP ? 0
                             : code == JUMP       ? 2
                                                  : (code * bits + 15) / 16 * 2;
        if (bmp->end - at < 2 + more)
            return refuse("is truncated");
        for (int i = 0; i < count; i++)
            put_index(bmp, x++, y, io_get_packed(at + 1, i % (8 / bits), bits));
        for (int i = 0; !count && code > JUMP && i < code; i++)
            put_index(bmp, x++, y, io_get_packed(at + 2, i, bits));
        if (!count && code == END_OF_IMAGE)
            break;
        if (!count && code <= JUMP) {
            x = code == JUMP ? x + at[2] : 0;
            y += code == JUMP ? at[3] : 1;
        }
        at += 2 + more;
    }
    return VISUM_OK;
}

static visum_status read_rows(const bmp_file *bmp)
{
    const int64_t width = bmp->image->width, height = bmp->image->height, bits = bmp->header.bits;
    const size_t row_size = bmp_row_size(width, bits);
    /* Some writers leave out the last row's padding. */
    if ((size_t)(bmp->end - bmp->pixels) <
        row_size * (size_t)(height - 1) + (size_t)(width * bits + 7) / 8)
        return refuse("is truncated");
    for (int64_t y = 0; y < height; y++)
        read_row(bmp, bmp->pixels + row_size * (size_t)y, y);
    return VISUM_OK;
}

/* Many programs declare alpha and leave it all 0, and viewers take that for opaque. */
static void mend_unused_alpha(const visum_image *image)
{
    for (int64_t y = 0; y < image->height; y++)
        for (int64_t x = 0; x < image->width; x++)
            if (((uint8_t *)io_row(image, y))[4 * x + 3])
                return;
    for (int64_t y = 0; y < image->height; y++)
        for (int64_t x = 0; x < image->width; x++)
            ((uint8_t *)io_row(image, y))[4 * x + 3] = UINT8_MAX;
}

static visum_status read_metadata(io_decoding *file, const bmp_header *header)
{
    for (int i = 0; i < 2; i++)
        file->metadata.dots_per_inch[i] = header->dots_per_metre[i] * IO_METRES_PER_INCH;
    const size_t start = (size_t)BMP_SIZE_AT + header->profile_at;
    if (header->size < BMP_NEWEST || header->color_space != BMP_EMBEDDED_PROFILE ||
        start + header->profile_size > file->size)
        return VISUM_OK;
    return visum_io_keep(&file->metadata, VISUM_METADATA_PROFILE, file->data + start,
                         header->profile_size);
}

visum_status visum_io_decode_bmp(io_decoding *file)
{
    bmp_file bmp = {.end = file->data + file->size, .image = &file->image};
    bmp_header *header = &bmp.header;
    visum_status status = read_header(header, file);
    if (status < 0)
        return status;
    if (!is_supported(header))
        return visum_set_error(VISUM_ERROR_FORMAT,
                               "BMP of %d bits with compression %u is not supported", header->bits,
                               header->compression);
    bmp.pixels = file->data + header->pixels_at;
    settle_masks(header);
    if (header->bits <= 8)
        read_palette(&bmp, file->data);
    const int64_t height = llabs(header->height), channels = bmp.is_gray ? 1
                                                             : header->bits > 8 && header->masks[3]
                                                                 ? 4
                                                                 : 3;
    status = visum_io_check_claim(file, header->width, height, has_runs(header) ? 0 : header->bits);
    if (status >= 0)
        status =
            visum_image_alloc(&file->image, NULL, VISUM_U8, header->width, height, channels, 1);
    if (status >= 0)
        status = has_runs(header) ? read_runs(&bmp) : read_rows(&bmp);
    if (status >= 0 && channels == 4)
        mend_unused_alpha(&file->image);
    return status < 0 ? status : read_metadata(file, header);
}
