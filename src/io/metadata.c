#include "metadata.h"

#include <stdlib.h>
#include <string.h>

#include "codec.h"

visum_status visum_metadata_create(visum_metadata **metadata)
{
    if (!metadata)
        return visum_set_error(VISUM_ERROR_ARGUMENT, "metadata_create: metadata is NULL");
    *metadata = calloc(1, sizeof **metadata);
    return *metadata ? VISUM_OK : visum_io_no_memory("metadata");
}

void visum_io_clear_metadata(visum_metadata *metadata)
{
    for (int i = 0; i < IO_PARTS; i++)
        free(metadata->parts[i].data);
    *metadata = (visum_metadata){0};
}

void visum_metadata_destroy(visum_metadata *metadata)
{
    if (metadata)
        visum_io_clear_metadata(metadata);
    free(metadata);
}

size_t visum_metadata_get(const visum_metadata *metadata, visum_metadata_kind kind,
                          const void **data)
{
    const bool is_known = metadata && kind >= 0 && kind <= VISUM_METADATA_IPTC;
    const size_t size = is_known ? metadata->parts[kind].size : 0;
    if (data)
        *data = size ? metadata->parts[kind].data : NULL;
    return size;
}

visum_status visum_io_keep(visum_metadata *metadata, int kind, const void *data, size_t size)
{
    return metadata->parts[kind].size ? VISUM_OK
                                      : visum_io_append(&metadata->parts[kind], data, size);
}

/* It may be an attribute or an element. */
static void mark_xmp_upright(const io_bytes *xmp)
{
    static const char name[] = "tiff:Orientation";
    uint8_t *at = xmp->size ? memmem(xmp->data, xmp->size, name, strlen(name)) : NULL;
    if (!at)
        return;
    const uint8_t *end = xmp->data + xmp->size;
    for (at += strlen(name); at < end && *at && strchr("=\"'> ", *at);)
        at++;
    if (at < end && *at >= '2' && *at <= '8')
        *at = '1';
}

void visum_io_mark_upright(visum_metadata *metadata, int orientation)
{
    double *dots = metadata->dots_per_inch;
    if (orientation >= 2 && orientation <= 8)
        mark_xmp_upright(&metadata->parts[VISUM_METADATA_XMP]);
    if (orientation >= 5 && orientation <= 8)
        memcpy(dots, (double[]){dots[1], dots[0]}, sizeof metadata->dots_per_inch);
}

static bool fits(const visum_metadata *metadata, int kind, const visum_image *image)
{
    const io_bytes *part = &metadata->parts[kind];
    if (kind == VISUM_METADATA_PROFILE)
        return visum_io_profile_is_for(part, io_has_color(image->channels) ? "RGB " : "GRAY");
    return kind != VISUM_METADATA_EXIF || visum_io_is_exif(part);
}

visum_status visum_io_fit_metadata(visum_metadata *result, const visum_metadata *given,
                                   const visum_image *image)
{
    visum_status status = VISUM_OK;
    for (int kind = 0; given && status >= 0 && kind < IO_PARTS; kind++)
        if (fits(given, kind, image))
            status = visum_io_keep(result, kind, given->parts[kind].data, given->parts[kind].size);
    visum_io_renew_exif(&result->parts[VISUM_METADATA_EXIF], image);
    /* JPEG has 16 bits for each. */
    const double *dots = given ? given->dots_per_inch : result->dots_per_inch;
    if (dots[0] >= 1 && dots[1] >= 1 && dots[0] <= UINT16_MAX && dots[1] <= UINT16_MAX)
        memcpy(result->dots_per_inch, dots, sizeof result->dots_per_inch);
    return status;
}
