/* Image views. */
#ifndef VISUM_IMAGE_H
#define VISUM_IMAGE_H

#include <visum/memory.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Element types. The first eight are for arithmetic, F16 and BF16 for storage, and U64 and S64 for
 * results and for moving data. */
typedef int32_t visum_type;
enum {
    VISUM_U8 = 0,
    VISUM_S8 = 1,
    VISUM_U16 = 2,
    VISUM_S16 = 3,
    VISUM_U32 = 4,
    VISUM_S32 = 5,
    VISUM_F32 = 6,
    VISUM_F64 = 7,
    VISUM_F16 = 8,
    VISUM_BF16 = 9,
    VISUM_U64 = 10,
    VISUM_S64 = 11
};

/* As an option, such as `dtype`, or as both numbers of a size: it is chosen from the inputs. */
enum { VISUM_AUTO = -1 };

/* Bytes in one element, or 0 for an unknown type. */
VISUM_API size_t visum_type_size(visum_type type);

/* "u8", "f32" and so on, or NULL for an unknown type. */
VISUM_API const char *visum_type_name(visum_type type);

enum { VISUM_IMAGE_SCALAR = 1 };

/* A plain view of a batch of images of one size. Channel c of pixel (x, y) of image n lies at
 *
 *     (char *)data + n * batch_stride + y * row_stride + x * pixel_stride + c * channel_stride
 *
 * Strides are in bytes, of either sign, and zero repeats an input. The pointer and the strides are
 * multiples of the element's size; nothing more is asked of them. Interleaved pixels that lie side
 * by side are used where they are. Any other layout gives the same result through a copy in
 * scratch. No operation touches a byte outside the view.
 *
 * Copy the struct and change its fields as you like. A vector is an image of one row. */
typedef struct visum_image {
    void *data;
    visum_type type;
    visum_memory memory;
    int32_t device;                         /* which GPU, for VISUM_MEMORY_DEVICE */
    uint32_t flags;                         /* zero, unless visum_scalar() made it */
    int64_t width, height, channels, batch; /* each at least 1 */
    int64_t pixel_stride, row_stride, channel_stride, batch_stride;
    /* What visum_image_free() gives back, and to whom: both NULL in a view that owns nothing. */
    void *block;
    const visum_allocator *allocator;
    int64_t reserved[3]; /* zero */
} visum_image;

/* A view of one interleaved image in pageable memory; a `row_stride` of 0 means no padding. Set
 * `memory` and `device` afterwards if it lies elsewhere, and `batch` if more images follow it.
 * Views are checked where they are used. */
VISUM_API visum_image visum_image_wrap(void *data, visum_type type, int64_t width, int64_t height,
                                       int64_t channels, int64_t row_stride);

/* Allocates interleaved images, uninitialised, from `allocator` (NULL: pageable memory). Rows are
 * aligned to 64 bytes, or to 128 where a GPU works on them. */
VISUM_API visum_status visum_image_alloc(visum_image *image, const visum_allocator *allocator,
                                         visum_type type, int64_t width, int64_t height,
                                         int64_t channels, int64_t batch);

/* The same, with the type and the sizes of `model`, which may be `image` itself. */
VISUM_API visum_status visum_image_alloc_like(visum_image *image, const visum_allocator *allocator,
                                              const visum_image *model);

/* Releases what the image owns, if anything, and zeroes the struct. NULL is ignored. */
VISUM_API visum_status visum_image_free(visum_image *image);

/* A view of a rectangle of each image of `parent`. It owns nothing. */
VISUM_API visum_status visum_image_crop(visum_image *view, const visum_image *parent, int64_t x,
                                        int64_t y, int64_t width, int64_t height);

/* A view of `count` images of the batch `parent`, from `first` on. It owns nothing. */
VISUM_API visum_status visum_image_slice(visum_image *view, const visum_image *parent,
                                         int64_t first, int64_t count);

#ifdef __cplusplus
}
#endif

#endif
