/* EXIF, which is changed where it lies. A library would write it anew, and most cameras' own notes
 * in it hold offsets that no longer lead anywhere once they have moved. */
#include <string.h>

#include "metadata.h"

enum { HEADER = 8, ENTRY = 12, TYPE_AT = 2, COUNT_AT = 4, VALUE_AT = 8 };
enum { TYPE_TEXT = 2, TYPE_SHORT = 3, TYPE_LONG = 4, TYPE_DIRECTORY = 13 };
enum { THUMBNAIL = 0x201, THUMBNAIL_SIZE, WIDTH = 0xa002, HEIGHT, INTEROP_DIRECTORY = 0xa005 };
enum { MOST_GATHERED = 1 << 20 };

/* Description, make, model, software, date, artist and copyright. */
const uint16_t visum_io_exif_texts[] = {270, 271, 272, 305, 306, 315, 33432, 0};

bool visum_io_is_exif(const io_bytes *exif)
{
    return exif->size >= HEADER &&
           (memcmp(exif->data, "II*\0", 4) == 0 || memcmp(exif->data, "MM\0*", 4) == 0);
}

static bool holds(const io_bytes *exif, size_t at, size_t size)
{
    return visum_io_is_exif(exif) && at <= exif->size && size <= exif->size - at;
}

static size_t byte_at(const io_bytes *exif, size_t at, size_t size, size_t significance)
{
    return at + (exif->data[0] == 'I' ? significance : size - 1 - significance);
}

/* 0 beyond the end. */
static uint32_t get(const io_bytes *exif, size_t at, size_t size)
{
    uint32_t value = 0;
    for (size_t i = 0; i < size && holds(exif, at, size); i++)
        value |= (uint32_t)exif->data[byte_at(exif, at, size, i)] << 8 * i;
    return value;
}

static void put(const io_bytes *exif, size_t at, size_t size, size_t value)
{
    for (size_t i = 0; i < size && at >= HEADER && holds(exif, at, size); i++)
        exif->data[byte_at(exif, at, size, i)] = (uint8_t)(value >> 8 * i);
}

static size_t first_directory(const io_bytes *exif)
{
    return get(exif, 4, 4);
}

/* Where its entries end, and the link to the next directory is. */
static size_t end_of(const io_bytes *exif, size_t directory)
{
    return directory < HEADER ? 0 : directory + 2 + (size_t)ENTRY * get(exif, directory, 2);
}

/* 0 if there is none. */
static size_t find_entry(const io_bytes *exif, size_t directory, uint32_t tag)
{
    for (size_t entry = directory + 2; entry < end_of(exif, directory); entry += ENTRY)
        if (get(exif, entry, 2) == tag)
            return entry;
    return 0;
}

static uint32_t find_number(const io_bytes *exif, size_t directory, uint32_t tag)
{
    const size_t entry = find_entry(exif, directory, tag);
    const uint32_t type = entry ? get(exif, entry + TYPE_AT, 2) : 0;
    if (type != TYPE_SHORT && type != TYPE_LONG && type != TYPE_DIRECTORY)
        return 0;
    return get(exif, entry + VALUE_AT, type == TYPE_SHORT ? 2 : 4);
}

static void change_number(const io_bytes *exif, size_t directory, uint32_t tag, int64_t value)
{
    const size_t entry = find_entry(exif, directory, tag);
    if (!entry)
        return;
    const bool is_short = value <= UINT16_MAX && get(exif, entry + TYPE_AT, 2) == TYPE_SHORT;
    put(exif, entry + TYPE_AT, 2, is_short ? TYPE_SHORT : TYPE_LONG);
    put(exif, entry + COUNT_AT, 4, 1);
    put(exif, entry + VALUE_AT, is_short ? 2 : 4, (size_t)value);
}

static size_t value_size(const io_bytes *exif, size_t entry)
{
    static const uint8_t sizes[] = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4};
    const uint32_t type = get(exif, entry + TYPE_AT, 2);
    return type < sizeof sizes ? (size_t)sizes[type] * get(exif, entry + COUNT_AT, 4) : 0;
}

static size_t value_place(const io_bytes *exif, size_t entry)
{
    return value_size(exif, entry) <= 4 ? entry + VALUE_AT : get(exif, entry + VALUE_AT, 4);
}

uint32_t visum_io_exif_number(const io_bytes *exif, uint32_t tag)
{
    return find_number(exif, first_directory(exif), tag);
}

const char *visum_io_exif_text(const io_bytes *exif, uint32_t tag)
{
    const size_t entry = find_entry(exif, first_directory(exif), tag),
                 at = value_place(exif, entry), size = value_size(exif, entry);
    if (!entry || get(exif, entry + TYPE_AT, 2) != TYPE_TEXT || !holds(exif, at, size))
        return NULL;
    return memchr(exif->data + at, '\0', size) ? (const char *)exif->data + at : NULL;
}

/* It shows the image as it was, with whatever has since been cut off or blurred. */
static void erase_thumbnail(io_bytes *exif)
{
    const size_t link = end_of(exif, first_directory(exif)), second = link ? get(exif, link, 4) : 0,
                 start = find_number(exif, second, THUMBNAIL),
                 size = find_number(exif, second, THUMBNAIL_SIZE);
    put(exif, link, 4, 0);
    if (start < HEADER || !holds(exif, start, size))
        return;
    memset(exif->data + start, 0, size);
    if (start + size == exif->size)
        exif->size = start;
}

void visum_io_renew_exif(io_bytes *exif, const visum_image *image)
{
    const size_t details = visum_io_exif_number(exif, EXIF_DIRECTORY);
    change_number(exif, first_directory(exif), EXIF_ORIENTATION, 1);
    change_number(exif, details, WIDTH, image->width);
    change_number(exif, details, HEIGHT, image->height);
    erase_thumbnail(exif);
}

static bool is_worth_gathering(const io_bytes *file, size_t entry, bool is_first)
{
    const uint32_t tag = get(file, entry, 2);
    bool is_wanted = !is_first || tag == EXIF_DIRECTORY || tag == EXIF_GPS_DIRECTORY;
    for (const uint16_t *text = visum_io_exif_texts; *text; text++)
        is_wanted |= tag == *text;
    return is_wanted && tag != INTEROP_DIRECTORY && holds(file, entry, ENTRY) &&
           holds(file, value_place(file, entry), value_size(file, entry)) &&
           value_size(file, entry) < MOST_GATHERED;
}

/* What follows must start at an even offset. */
static visum_status append_evenly(io_bytes *exif, const void *data, size_t size)
{
    const visum_status status = visum_io_append(exif, data, size);
    return status < 0 ? status : visum_io_append(exif, "", exif->size % 2);
}

/* Appends the entries of a directory, and then their values. */
static visum_status gather(io_bytes *exif, const io_bytes *file, size_t directory, bool is_first)
{
    const size_t start = exif->size;
    visum_status status = visum_io_append(exif, "\0", 2);
    for (size_t entry = directory + 2; status >= 0 && entry < end_of(file, directory);
         entry += ENTRY)
        if (is_worth_gathering(file, entry, is_first))
            status = visum_io_append(exif, file->data + entry, ENTRY);
    const size_t end = exif->size;
    put(exif, start, 2, (end - start) / ENTRY);
    if (status >= 0)
        status = visum_io_append(exif, "\0\0\0", 4);
    for (size_t entry = start + 2; status >= 0 && entry < end; entry += ENTRY) {
        const size_t size = value_size(exif, entry), from = value_place(exif, entry);
        if (size <= 4 || exif->size > MOST_GATHERED)
            continue;
        put(exif, entry + VALUE_AT, 4, exif->size);
        status = append_evenly(exif, file->data + from, size);
    }
    return status;
}

visum_status visum_io_exif_from_tiff(io_bytes *exif, const uint8_t *data, size_t size)
{
    static const uint32_t links[] = {EXIF_DIRECTORY, EXIF_GPS_DIRECTORY};
    const io_bytes file = {(uint8_t *)data, size};
    if (!visum_io_is_exif(&file))
        return VISUM_OK;
    visum_status status =
        visum_io_append(exif, data[0] == 'I' ? "II*\0\x08\0\0\0" : "MM\0*\0\0\0\x08", HEADER);
    if (status >= 0)
        status = gather(exif, &file, first_directory(&file), true);
    for (int i = 0; status >= 0 && i < 2; i++) {
        if (!find_entry(exif, HEADER, links[i]))
            continue;
        change_number(exif, HEADER, links[i], (int64_t)exif->size);
        status = gather(exif, &file, visum_io_exif_number(&file, links[i]), false);
    }
    if (!get(exif, HEADER, 2) || exif->size > MOST_GATHERED)
        exif->size = 0;
    return status;
}
