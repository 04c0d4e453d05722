/* Reads the Netpbm family: PBM, PGM and PPM as text (P1 to P3) or binary (P4 to P6), PAM (P7), and
 * PFM (Pf, PF). */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "codec.h"

typedef struct cursor {
    const uint8_t *start, *next, *end;
} cursor;

typedef struct word {
    const char *text;
    size_t length;
} word;

typedef struct header {
    enum { TEXT_BITS, TEXT_NUMBERS, PACKED_BITS, INTEGERS, FLOATS } encoding;
    int64_t width, height, channels, maxval;
    bool little_endian; /* of floats */
} header;

static bool is_space(uint8_t c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool is_digit(int c)
{
    return c >= '0' && c <= '9';
}

static size_t bytes_left(const cursor *in)
{
    return (size_t)(in->end - in->next);
}

/* Stops before the line's end. */
static void skip_line(cursor *in)
{
    while (in->next < in->end && *in->next != '\n' && *in->next != '\r')
        in->next++;
}

static void skip_spaces_and_comments(cursor *in)
{
    while (in->next < in->end && (is_space(*in->next) || *in->next == '#')) {
        if (*in->next == '#')
            skip_line(in);
        else
            in->next++;
    }
}

/* Empty at the end of the file. */
static word next_word(cursor *in, size_t max_length)
{
    skip_spaces_and_comments(in);
    word result = {(const char *)in->next, 0};
    while (in->next < in->end && result.length < max_length && !is_space(*in->next) &&
           *in->next != '#') {
        in->next++;
        result.length++;
    }
    return result;
}

static bool word_is(word given, const char *text)
{
    return given.length == strlen(text) && memcmp(given.text, text, given.length) == 0;
}

static visum_status truncated(void)
{
    return visum_set_error(VISUM_ERROR_FORMAT, "the PNM file is truncated");
}

static visum_status bad_word(const cursor *in, const char *name, word given, const char *expected)
{
    if (given.length == 0)
        return truncated();
    size_t line = 1;
    for (const uint8_t *c = in->start; c < (const uint8_t *)given.text; c++)
        line += *c == '\n' || (*c == '\r' && c[1] != '\n');
    char shown[24] = "";
    for (size_t i = 0; i < given.length && i < sizeof shown - 1; i++)
        shown[i] = (char)(given.text[i] >= ' ' && given.text[i] <= '~' ? given.text[i] : '?');
    return visum_set_error(
        VISUM_ERROR_FORMAT, "the PNM file is %s: %s on line %zu is '%s'; it must be %s",
        bytes_left(in) > 0 ? "damaged" : "truncated or damaged", name, line, shown, expected);
}

static visum_status parse_number(const cursor *in, word given, const char *name, int64_t min,
                                 int64_t max, int64_t *value)
{
    size_t i = 0;
    for (*value = 0; i < given.length && is_digit(given.text[i]) && *value <= max; i++)
        *value = *value * 10 + (given.text[i] - '0');
    if (i > 0 && i == given.length && *value >= min && *value <= max)
        return VISUM_OK;
    char expected[80];
    (void)snprintf(expected, sizeof expected, "a whole number from %" PRId64 " to %" PRId64, min,
                   max);
    return bad_word(in, name, given, expected);
}

static visum_status read_field(cursor *in, const char *name, int64_t max, int64_t *value)
{
    return parse_number(in, next_word(in, SIZE_MAX), name, 1, max, value);
}

static visum_status read_tuple_type(cursor *in)
{
    /* The depth tells gray from RGB, and whether there is alpha. It cannot tell CMYK from RGBA. */
    cursor line = *in;
    skip_line(in);
    line.end = in->next;
    if (word_is(next_word(&line, 4), "CMYK"))
        return visum_set_error(VISUM_ERROR_FORMAT,
                               "the file is CMYK PAM, which is not supported; convert it to RGB");
    return VISUM_OK;
}

static visum_status read_pam_field(cursor *in, word key, header *head)
{
    if (word_is(key, "WIDTH"))
        return read_field(in, "the width", INT32_MAX, &head->width);
    if (word_is(key, "HEIGHT"))
        return read_field(in, "the height", INT32_MAX, &head->height);
    if (word_is(key, "DEPTH"))
        return read_field(in, "the depth", 4, &head->channels);
    if (word_is(key, "MAXVAL"))
        return read_field(in, "the maxval", UINT16_MAX, &head->maxval);
    if (word_is(key, "TUPLTYPE"))
        return read_tuple_type(in);
    return bad_word(in, "a keyword", key, "WIDTH, HEIGHT, DEPTH, MAXVAL, TUPLTYPE or ENDHDR");
}

static visum_status read_pam_header(cursor *in, header *head)
{
    head->encoding = INTEGERS;
    for (word key; !word_is(key = next_word(in, SIZE_MAX), "ENDHDR");) {
        visum_status status = read_pam_field(in, key, head);
        if (status < 0)
            return status;
    }
    if (!head->width || !head->height || !head->channels || !head->maxval)
        return visum_set_error(VISUM_ERROR_FORMAT, "the PNM file is damaged: its header must give "
                                                   "WIDTH, HEIGHT, DEPTH and MAXVAL");
    return VISUM_OK;
}

/* Its sign is the byte order. Its size is a unit of measure, which leaves the samples alone. */
static visum_status read_pfm_scale(cursor *in, header *head)
{
    word scale = next_word(in, SIZE_MAX);
    bool is_number = scale.length > 0;
    for (size_t i = 0; i < scale.length; i++)
        is_number &= scale.text[i] != '\0' && strchr("0123456789+-.eE", scale.text[i]);
    if (!is_number)
        return bad_word(in, "the scale", scale, "a number");
    head->little_endian = scale.text[0] == '-';
    return VISUM_OK;
}

static visum_status read_header(cursor *in, header *head)
{
    uint8_t kind = in->start[1];
    word magic = next_word(in, SIZE_MAX);
    if (magic.length != 2)
        return bad_word(in, "the signature", magic, "P1 to P7, Pf or PF");
    if (kind == '7')
        return read_pam_header(in, head);

    head->channels = kind == '3' || kind == '6' || kind == 'F' ? 3 : 1;
    head->maxval = 1;
    visum_status status = read_field(in, "the width", INT32_MAX, &head->width);
    if (status >= 0)
        status = read_field(in, "the height", INT32_MAX, &head->height);
    if (status < 0)
        return status;
    switch (kind) {
    case '1': head->encoding = TEXT_BITS; return VISUM_OK;
    case '4': head->encoding = PACKED_BITS; return VISUM_OK;
    case 'f':
    case 'F': head->encoding = FLOATS; return read_pfm_scale(in, head);
    default:
        head->encoding = kind < '4' ? TEXT_NUMBERS : INTEGERS;
        return read_field(in, "the maxval", UINT16_MAX, &head->maxval);
    }
}

static visum_type type_of(const header *head)
{
    if (head->encoding == FLOATS)
        return VISUM_F32;
    return head->maxval > UINT8_MAX ? VISUM_U16 : VISUM_U8;
}

/* Stores a sample, scaled to span its type. */
static inline void store_sample(void *row, int64_t index, uint32_t value, uint32_t maxval)
{
    if (maxval == UINT16_MAX)
        ((uint16_t *)row)[index] = (uint16_t)value;
    else if (maxval > UINT8_MAX)
        ((uint16_t *)row)[index] = (uint16_t)((value * UINT16_MAX + maxval / 2) / maxval);
    else
        ((uint8_t *)row)[index] = (uint8_t)((value * UINT8_MAX + maxval / 2) / maxval);
}

static visum_status read_text_row(cursor *in, const header *head, void *row)
{
    bool bits = head->encoding == TEXT_BITS; /* 1 is black, and digits need no space between */
    for (int64_t i = 0; i < head->width * head->channels; i++) {
        int64_t value = 0;
        word digits = next_word(in, bits ? 1 : SIZE_MAX);
        visum_status status = parse_number(in, digits, "a sample", 0, head->maxval, &value);
        if (status < 0)
            return status;
        store_sample(row, i, (uint32_t)(bits ? 1 - value : value), (uint32_t)head->maxval);
    }
    return VISUM_OK;
}

static visum_status read_text(cursor *in, const header *head, const visum_image *image)
{
    for (int64_t y = 0; y < head->height; y++) {
        visum_status status = read_text_row(in, head, io_row(image, y));
        if (status < 0)
            return status;
    }
    word rest = next_word(in, 1);
    if (rest.length > 0 && is_digit(rest.text[0]))
        return visum_set_error(VISUM_ERROR_FORMAT,
                               "the PNM file is damaged: it has more samples than its %" PRId64
                               "x%" PRId64 " pixels take",
                               head->width, head->height);
    return VISUM_OK;
}

static void unpack_bits(const uint8_t *stored, int64_t count, uint8_t *row)
{
    for (int64_t i = 0; i < count; i++)
        row[i] = stored[i / 8] & (0x80 >> i % 8) ? 0 : UINT8_MAX;
}

static void unpack_floats(const uint8_t *stored, int64_t count, bool little_endian, uint8_t *row)
{
    int64_t reversal = little_endian == io_little_endian() ? 0 : 3;
    for (int64_t i = 0; i < count * 4; i++)
        row[i] = stored[i ^ reversal];
}

static visum_status unpack_integers(const uint8_t *stored, int64_t count, uint32_t maxval,
                                    void *row)
{
    if (maxval == UINT8_MAX) {
        memcpy(row, stored, (size_t)count);
        return VISUM_OK;
    }
    for (int64_t i = 0; i < count; i++) {
        uint32_t value = maxval > UINT8_MAX ? stored[2 * i] * 256U + stored[2 * i + 1] : stored[i];
        if (value > maxval)
            return visum_set_error(VISUM_ERROR_FORMAT,
                                   "the PNM file is damaged: a sample is %u, above the maxval %u",
                                   value, maxval);
        store_sample(row, i, value, maxval);
    }
    return VISUM_OK;
}

/* One white space ends the header, and the first sample may look like another. Files from Windows
 * have CR LF there: the first line, or else a spare byte, tells that from a CR and a sample of 10.
 */
static visum_status find_raster(cursor *in, size_t raster_size)
{
    if (in->next < in->end && *in->next == '#')
        skip_line(in);
    bool crlf = bytes_left(in) >= 2 && memcmp(in->next, "\r\n", 2) == 0 &&
                (memcmp(in->start + 2, "\r\n", 2) == 0 || bytes_left(in) >= 2 + raster_size);
    size_t gap = crlf ? 2 : 1;
    if (bytes_left(in) < gap + raster_size)
        return truncated();
    in->next += gap;

    cursor rest = {in->start, in->next + raster_size, in->end};
    word after = next_word(&rest, 1);
    if (crlf && after.length > 0 && !word_is(after, "P"))
        return visum_set_error(VISUM_ERROR_FORMAT,
                               "the PNM file is damaged: it has CR LF line ends and too many "
                               "bytes, as if it was written or copied as text");
    return VISUM_OK;
}

static visum_status read_binary(cursor *in, const header *head, const visum_image *image)
{
    int64_t count = head->width * head->channels;
    size_t row_size = head->encoding == PACKED_BITS ? (size_t)(count + 7) / 8
                                                    : (size_t)count * visum_type_size(image->type);
    visum_status status = find_raster(in, row_size * (size_t)head->height);
    for (int64_t y = 0; status >= 0 && y < head->height; y++) {
        const uint8_t *stored = in->next + (size_t)y * row_size;
        if (head->encoding == PACKED_BITS)
            unpack_bits(stored, count, io_row(image, y));
        else if (head->encoding == FLOATS)
            unpack_floats(stored, count, head->little_endian, io_row(image, head->height - 1 - y));
        else
            status = unpack_integers(stored, count, (uint32_t)head->maxval, io_row(image, y));
    }
    return status;
}

visum_status visum_io_decode_pnm(io_decoding *file)
{
    cursor in = {file->data, file->data, file->data + file->size};
    header head = {0};
    visum_status status = read_header(&in, &head);
    if (status < 0)
        return status;

    visum_type type = type_of(&head);
    double least_bits =
        head.encoding == PACKED_BITS ? 1 : 8.0 * (double)visum_type_size(type) * (int)head.channels;
    status = visum_io_check_claim(file, head.width, head.height, least_bits);
    if (status >= 0)
        status =
            visum_image_alloc(&file->image, NULL, type, head.width, head.height, head.channels, 1);
    if (status < 0)
        return status;
    bool is_text = head.encoding == TEXT_BITS || head.encoding == TEXT_NUMBERS;
    return is_text ? read_text(&in, &head, &file->image) : read_binary(&in, &head, &file->image);
}
