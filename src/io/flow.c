/* Optical flow in Middlebury's .flo, and in the 16-bit PNG of KITTI. What is not known is NaN. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "codec.h"

/* A .flo file is this, and then u and v of each pixel. All of it is little-endian. */
typedef struct flo_header {
    char tag[4];
    int32_t width, height;
} flo_header;

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, ".flo is read and written as it lies");

/* KITTI's red and green are u and v in these steps, and its blue is 0 where they are not known. */
enum { KITTI_STEPS = 64, KITTI_ZERO = 32768 };

static bool is_known(const float vector[2])
{
    return fabsf(vector[0]) < 1e9F && fabsf(vector[1]) < 1e9F;
}

static void copy_vectors(void *to, const void *from, int64_t count, float unknown)
{
    for (int64_t i = 0; i < count; i++) {
        float vector[2];
        memcpy(vector, (const char *)from + i * 8, sizeof vector);
        memcpy((char *)to + i * 8, is_known(vector) ? vector : (float[]){unknown, unknown},
               sizeof vector);
    }
}

visum_status visum_io_decode_flo(io_decoding *file)
{
    flo_header header = {0};
    if (file->size < sizeof header)
        return visum_set_error(VISUM_ERROR_FORMAT, "the file is truncated: it ends in its header");
    memcpy(&header, file->data, sizeof header);
    const int64_t width = header.width, height = header.height;
    if (width < 1 || height < 1)
        return visum_set_error(
            VISUM_ERROR_FORMAT,
            "the file is damaged: its header claims %" PRId64 "x%" PRId64 " pixels", width, height);
    visum_status status = visum_io_check_claim(file, width, height, 64);
    if (status >= 0 && file->size - sizeof header != (size_t)(8 * width * height))
        status = visum_set_error(
            VISUM_ERROR_FORMAT,
            "the file is truncated or damaged: its %zu bytes are not those of %" PRId64 "x%" PRId64
            " pixels",
            file->size, width, height);
    if (status >= 0)
        status = visum_image_alloc(&file->image, NULL, VISUM_F32, width, height, 2, 1);
    for (int64_t y = 0; status >= 0 && y < height; y++)
        copy_vectors(io_row(&file->image, y), file->data + sizeof header + 8 * width * y, width,
                     NAN);
    return status;
}

visum_status visum_io_encode_flo(io_bytes *file, const visum_image *image,
                                 const visum_write_options *options)
{
    const flo_header header = {{'P', 'I', 'E', 'H'}, (int32_t)image->width, (int32_t)image->height};
    const size_t row_size = 8 * (size_t)image->width;
    (void)options;
    visum_status status = visum_io_append(file, &header, sizeof header);
    if (status >= 0)
        status = visum_io_reserve(file, row_size * (size_t)image->height);
    for (int64_t y = 0; status >= 0 && y < image->height; y++, file->size += row_size)
        copy_vectors(file->data + file->size, io_row(image, y), image->width, 1e10F);
    return status;
}

static visum_status code_for_kitti(uint16_t *to, const float *from, int64_t width, bool allow_loss)
{
    for (int64_t x = 0; x < width; x++, to += 3, from += 2) {
        to[2] = is_known(from);
        for (int i = 0; i < 2; i++) {
            const float coded = to[2] ? rintf(from[i] * KITTI_STEPS) + KITTI_ZERO : 0;
            if ((coded < 0 || coded > UINT16_MAX) && !allow_loss)
                return visum_set_error(VISUM_ERROR_TYPE,
                                       "KITTI's PNG cannot hold a motion of %g pixels; .flo can",
                                       from[i]);
            to[i] = (uint16_t)fminf(fmaxf(coded, 0), UINT16_MAX);
        }
    }
    return VISUM_OK;
}

visum_status visum_io_encode_kitti(io_bytes *file, const visum_image *image,
                                   const visum_write_options *options)
{
    visum_image coded = {0};
    visum_status status =
        visum_image_alloc(&coded, NULL, VISUM_U16, image->width, image->height, 3, 1);
    for (int64_t y = 0; status >= 0 && y < image->height; y++)
        status =
            code_for_kitti(io_row(&coded, y), io_row(image, y), image->width, options->allow_loss);
    if (status >= 0)
        status = visum_io_encode_png(file, &coded, options);
    visum_image_free(&coded);
    return status;
}

/* Returns false for a row whose blue is no mark: 0, 1, or all ones. */
static bool decode_kitti_row(float *to, const uint16_t *from, int64_t width)
{
    bool is_marked = true;
    for (int64_t x = 0; x < width; x++, to += 2, from += 3) {
        is_marked &= from[2] <= 1 || from[2] == UINT16_MAX;
        for (int i = 0; i < 2; i++)
            to[i] = from[2] ? (float)(from[i] - KITTI_ZERO) / KITTI_STEPS : NAN;
    }
    return is_marked;
}

static visum_status decode_kitti(visum_image *flow, const visum_image *coded)
{
    bool is_flow = coded->type == VISUM_U16 && coded->channels == 3;
    const visum_status status =
        is_flow ? visum_image_alloc(flow, NULL, VISUM_F32, coded->width, coded->height, 2, 1)
                : VISUM_OK;
    for (int64_t y = 0; status >= 0 && is_flow && y < coded->height; y++)
        is_flow = decode_kitti_row(io_row(flow, y), io_row(coded, y), coded->width);
    return is_flow ? status
                   : visum_set_error(VISUM_ERROR_FORMAT, "the file is a picture; a flow is a .flo "
                                                         "file, or a 16-bit PNG in KITTI's format");
}

visum_status visum_image_read_flow(visum_image *flow, const char *path,
                                   const visum_read_options *options)
{
    visum_image stored = {0}, decoded = {0};
    visum_status status = visum_image_read(flow ? &stored : NULL, path, options);
    if (status < 0 || !flow)
        return status;
    if (io_is_flow(&stored)) {
        *flow = stored;
        return status;
    }
    status = decode_kitti(&decoded, &stored);
    if (status >= 0)
        *flow = decoded;
    else
        visum_image_free(&decoded);
    visum_image_free(&stored);
    return visum_io_name_file(status, path);
}
