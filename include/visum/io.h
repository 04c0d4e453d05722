/* Image files. These functions are in a library of their own, libvisum-io, so that libvisum needs
 * no codec. Any thread may call them. NULL options mean all defaults. Messages name the file.
 *
 * The paths /dev/stdin, /dev/stdout and /dev/fd/N stand for those descriptors, which are used at
 * their present position and left open. */
#ifndef VISUM_IO_H
#define VISUM_IO_H

#include <visum/image.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What a file says beside its pixels: the kinds below, its resolution, and its comments. Reading
 * fills it in, and writing carries it to another file. */
typedef struct visum_metadata visum_metadata;

typedef int32_t visum_metadata_kind;
enum {
    VISUM_METADATA_PROFILE = 0, /* ICC's */
    VISUM_METADATA_EXIF = 1,    /* from its TIFF header on */
    VISUM_METADATA_XMP = 2,
    VISUM_METADATA_IPTC = 3
};

VISUM_API visum_status visum_metadata_create(visum_metadata **metadata);
VISUM_API void visum_metadata_destroy(visum_metadata *metadata);

/* Returns the size of a part, or 0 if there is none. Its bytes last until the next reading. */
VISUM_API size_t visum_metadata_get(const visum_metadata *metadata, visum_metadata_kind kind,
                                    const void **data);

typedef struct visum_read_options {
    uint32_t size;
    uint32_t reserved;
    /* An image of more pixels is refused on the word of its header, before anything is allocated
     * for it; default 2^30. Lower it for files from strangers. */
    int64_t max_pixels;
    visum_metadata *metadata; /* unless NULL, the default, it gets the file's */
} visum_read_options;

VISUM_API void visum_read_init(visum_read_options *options, size_t size);

static inline visum_read_options visum_read_defaults(void)
{
    visum_read_options options;
    visum_read_init(&options, sizeof options);
    return options;
}

/* Reads a PNG, JPEG, TIFF, WebP, BMP, PNM (P1 to P7), PFM or .flo file, which is known by its
 * content. The image is allocated in pageable memory: end it with visum_image_free(). After a
 * failure, `image` is as it was.
 *
 * The result is gray, gray and alpha, RGB or RGBA, upright by its EXIF orientation. Its type is u8,
 * u16 for samples of more than 8 bits, or f32 for floats and for signed or wider integers. Palettes
 * are expanded, a transparent colour becomes alpha, CMYK becomes RGB, and unsigned integers of
 * other depths are scaled to span their type. Only CMYK has its colour profile applied. A .flo file
 * gives a flow, as below. */
VISUM_API visum_status visum_image_read(visum_image *image, const char *path,
                                        const visum_read_options *options);

/* The same, for the bytes of a file in host memory. */
VISUM_API visum_status visum_image_decode(visum_image *image, const void *data, size_t size,
                                          const visum_read_options *options);

/* Reads an optical flow, from Middlebury's .flo or from a 16-bit PNG in KITTI's format. It is f32
 * with 2 channels, and NaN where it is not known. */
VISUM_API visum_status visum_image_read_flow(visum_image *flow, const char *path,
                                             const visum_read_options *options);

typedef struct visum_write_options {
    uint32_t size;
    /* For JPEG, WebP and video, from 1 to 100; default 95. Below 90, JPEG stores colour at half the
     * resolution. At 100, the other two are lossless. */
    int32_t quality;
    /* What to do with an image that the format cannot hold. 0, the default, refuses it. Nonzero
     * converts it: alpha is laid over white, colour becomes BT.601 luma, and samples are scaled and
     * rounded to the deepest type that the format has, floats being taken to span 0 to 1. */
    int32_t allow_loss;
    uint32_t reserved;
    /* One of these names, in either case. NULL, the default, takes the path's extension; a device
     * or a pipe that has none gets PNG.
     *
     *     png        u8, u16; gray or RGB, with or without alpha
     *     jpg, jpeg  u8; gray or RGB; up to 65,500 pixels a side; also jpe and jfif
     *     tif, tiff  u8, u16, f32; gray or RGB, with or without alpha
     *     webp       u8; RGB, with or without alpha; up to 16,383 pixels a side
     *     bmp        u8; gray, RGB or RGBA
     *     pbm        u8 gray, all 0 or 255
     *     pgm        u8, u16; gray
     *     ppm        u8, u16; RGB, to which gray is widened
     *     pam        as png
     *     pnm        as png: the simplest of pgm, ppm and pam that holds the image
     *     pfm        f32, to which u8 and u16 are scaled as 0 to 1; gray or RGB
     *     flo        a flow
     *     kitti      a flow, as a 16-bit PNG: in steps of 1/64, up to 512 pixels */
    const char *format;
    /* NULL, the default, or that of the file which the image came from. The format takes what it
     * can hold and what is still true: no thumbnail, and no profile for other channels. */
    const visum_metadata *metadata;
    /* For <visum/video.h>: the name of one of FFmpeg's encoders, or NULL for the usual one. */
    const char *codec;
} visum_write_options;

VISUM_API void visum_write_init(visum_write_options *options, size_t size);

static inline visum_write_options visum_write_defaults(void)
{
    visum_write_options options;
    visum_write_init(&options, sizeof options);
    return options;
}

/* Writes one image of u8, u16 or f32 with 1 to 4 channels, from host memory in any layout.
 *
 * A file is written whole or not at all: a temporary file in its folder is renamed over it, and
 * takes its permissions. Symbolic links are followed. Devices and pipes are written directly. */
VISUM_API visum_status visum_image_write(const visum_image *image, const char *path,
                                         const visum_write_options *options);

/* Writes nothing, and says whether visum_image_write() would refuse: call it before slow work. It
 * checks the options, the format and the place, and, unless `model` is NULL, that the format holds
 * an image of that type and size. `model` needs no data. */
VISUM_API visum_status visum_image_check_write(const visum_image *model, const char *path,
                                               const visum_write_options *options);

#ifdef __cplusplus
}
#endif

#endif
