/* Colour profiles, through Little CMS. They are carried along, and only those of inks applied. */
#include <math.h>
#include <string.h>

#include <lcms2.h>

#include "codec.h"

enum { HEADER_SIZE = 132, SPACE_AT = 16, DATE_AT = 24, DATE_SIZE = 12, SIGNATURE_AT = 36 };

bool visum_io_profile_is_for(const io_bytes *profile, const char *space)
{
    return profile->size >= HEADER_SIZE && memcmp(profile->data + SIGNATURE_AT, "acsp", 4) == 0 &&
           memcmp(profile->data + SPACE_AT, space, 4) == 0;
}

/* With a fixed date, so that the same input gives the same file. */
static visum_status save_profile(io_bytes *profile, cmsHPROFILE made)
{
    cmsUInt32Number size = 0;
    const visum_status status = cmsSaveProfileToMem(made, NULL, &size) && size >= HEADER_SIZE
                                    ? visum_io_reserve(profile, size)
                                    : VISUM_OK;
    if (status >= 0 && profile->data && cmsSaveProfileToMem(made, profile->data, &size)) {
        profile->size = size;
        memcpy(profile->data + DATE_AT, "\x07\xd0\0\1\0\1\0\0\0\0\0", DATE_SIZE);
    }
    cmsCloseProfile(made);
    return status;
}

visum_status visum_io_make_profile(io_bytes *profile, double gamma, const double points[8],
                                   bool has_color)
{
    static const double usual[] = {0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06};
    const double *at = points[1] > 0 ? points : usual, exponent = gamma > 0 ? 1 / gamma : 2.2;
    bool is_usual = fabs(exponent - 2.2) < 0.05;
    for (int i = 0; has_color && i < 8; i++)
        is_usual &= fabs(at[i] - usual[i]) < 0.002;
    if (is_usual)
        return VISUM_OK;
    const cmsCIExyY white = {at[0], at[1], 1};
    const cmsCIExyYTRIPLE primaries = {{at[2], at[3], 1}, {at[4], at[5], 1}, {at[6], at[7], 1}};
    cmsToneCurve *curve = cmsBuildGamma(NULL, exponent);
    if (!curve)
        return visum_io_no_memory("a colour profile");
    cmsHPROFILE made =
        has_color ? cmsCreateRGBProfile(&white, &primaries, (cmsToneCurve *[]){curve, curve, curve})
                  : cmsCreateGrayProfile(&white, curve);
    cmsFreeToneCurve(curve);
    return made ? save_profile(profile, made) : VISUM_OK;
}

/* NULL if the profile is absent or damaged. */
static cmsHTRANSFORM transform_for(const io_bytes *profile, visum_type type, bool is_inverted)
{
    if (!visum_io_profile_is_for(profile, "CMYK"))
        return NULL;
    cmsHPROFILE inks = cmsOpenProfileFromMem(profile->data, (cmsUInt32Number)profile->size),
                screen = cmsCreate_sRGBProfile();
    const bool is_deep = type == VISUM_U16;
    cmsHTRANSFORM transform =
        inks && screen
            ? cmsCreateTransform(inks,
                                 (is_deep ? TYPE_CMYK_16 : TYPE_CMYK_8) | FLAVOR_SH(is_inverted),
                                 screen, is_deep ? TYPE_RGB_16 : TYPE_RGB_8,
                                 INTENT_RELATIVE_COLORIMETRIC, cmsFLAGS_BLACKPOINTCOMPENSATION)
            : NULL;
    if (inks)
        cmsCloseProfile(inks);
    if (screen)
        cmsCloseProfile(screen);
    return transform;
}

/* Each ink lets its share of the light through. */
static void multiply_inks(const visum_image *inks, const visum_image *rgb, int64_t y,
                          bool is_inverted)
{
    const uint32_t top = inks->type == VISUM_U8 ? UINT8_MAX : UINT16_MAX,
                   flip = is_inverted ? 0 : top;
    const void *from = io_row(inks, y);
    for (int64_t x = 0; x < inks->width; x++) {
        const uint32_t light = io_get_whole(from, 4 * x + 3, inks->type) ^ flip;
        for (int c = 0; c < 3; c++)
            io_put_whole(io_row(rgb, y), 3 * x + c, inks->type,
                         ((io_get_whole(from, 4 * x + c, inks->type) ^ flip) * light + top / 2) /
                             top);
    }
}

visum_status visum_io_inks_to_rgb(visum_image *image, io_bytes *profile, bool is_inverted)
{
    visum_image rgb;
    const visum_status status =
        visum_image_alloc(&rgb, NULL, image->type, image->width, image->height, 3, 1);
    if (status < 0)
        return status;
    cmsHTRANSFORM transform = transform_for(profile, image->type, is_inverted);
    for (int64_t y = 0; y < image->height; y++)
        if (transform)
            cmsDoTransform(transform, io_row(image, y), io_row(&rgb, y),
                           (cmsUInt32Number)image->width);
        else
            multiply_inks(image, &rgb, y, is_inverted);
    if (transform)
        cmsDeleteTransform(transform);
    profile->size = 0;
    visum_image_free(image);
    *image = rgb;
    return VISUM_OK;
}
