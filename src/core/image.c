/* Image views: making them and checking them. */
#include "core/image.h"

#include <inttypes.h>
#include <string.h>

#include "core/memory.h"
#include "core/status.h"

enum { HOST_ROW_ALIGNMENT = 64, GPU_ROW_ALIGNMENT = 128 };

size_t visum_type_size(visum_type type)
{
    return visum_type_name(type) ? (size_t)visum_element_size(type) : 0;
}

const char *const visum_type_names[] = {"u8",  "s8",  "u16",  "s16", "u32", "s32", "f32",
                                        "f64", "f16", "bf16", "u64", "s64", NULL};

const char *visum_type_name(visum_type type)
{
    return type >= 0 && type < VISUM_COUNT(visum_type_names) ? visum_type_names[type] : NULL;
}

const char *visum_memory_name(visum_memory memory)
{
    static const char *const names[] = {"pageable memory", "pinned memory", "managed memory",
                                        "device memory"};
    return memory >= 0 && memory < VISUM_COUNT(names) ? names[memory] : NULL;
}

/* Unchecked sizes may be absurd; the product is then refused with them, and must only not trap. */
static int64_t wrapping_product(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a * (uint64_t)b);
}

static inline visum_image interleaved(void *data, visum_type type, int64_t width, int64_t height,
                                      int64_t channels, int64_t batch, int64_t row_stride)
{
    const int64_t pixel_stride = wrapping_product(channels, visum_element_size(type));
    row_stride = row_stride ? row_stride : wrapping_product(width, pixel_stride);
    /* Every field is given, or the compiler clears the struct first, and slowly. */
    return (visum_image){data,
                         type,
                         VISUM_MEMORY_PAGEABLE,
                         0,
                         0,
                         width,
                         height,
                         channels,
                         batch,
                         pixel_stride,
                         row_stride,
                         visum_element_size(type),
                         wrapping_product(height, row_stride),
                         NULL,
                         NULL,
                         {0, 0, 0}};
}

visum_image visum_image_wrap(void *data, visum_type type, int64_t width, int64_t height,
                             int64_t channels, int64_t row_stride)
{
    return interleaved(data, type, width, height, channels, 1, row_stride);
}

visum_image visum_dense_image(visum_type type, int64_t width, int64_t height, int64_t channels,
                              int64_t batch)
{
    return interleaved(NULL, type, width, height, channels, batch, 0);
}

visum_status visum_check_shape(const visum_image *image, const char *name)
{
    if (!image)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "%s is NULL", name);
    if (!visum_type_size(image->type))
        return VISUM_FAIL(VISUM_ERROR_TYPE, "%s has type %d, which is not a visum_type", name,
                          image->type);

    static const char *const size_names[] = {"width", "height", "channels", "batch"};
    const int64_t sizes[] = {image->width, image->height, image->channels, image->batch};
    int64_t bytes = visum_element_size(image->type);
    for (int i = 0; i < VISUM_COUNT(sizes); i++) {
        if (sizes[i] < 1)
            return VISUM_FAIL(VISUM_ERROR_SHAPE, "%s has %s %" PRId64 "; it must be at least 1",
                              name, size_names[i], sizes[i]);
        if (__builtin_mul_overflow(bytes, sizes[i], &bytes) || bytes > VISUM_MAX_EXTENT)
            return VISUM_FAIL(VISUM_ERROR_LIMIT,
                              "%s is %" PRId64 "x%" PRId64 " with %" PRId64
                              " channels and a batch of %" PRId64 "; the limit is 2^48 bytes",
                              name, sizes[0], sizes[1], sizes[2], sizes[3]);
    }
    return VISUM_OK;
}

static visum_status check_strides(const visum_image *image, const char *name)
{
    static const char *const stride_names[] = {"pixel", "row", "channel", "batch"};
    const int64_t sizes[] = {image->width, image->height, image->channels, image->batch};
    const int64_t strides[] = {image->pixel_stride, image->row_stride, image->channel_stride,
                               image->batch_stride};
    const int element = visum_element_size(image->type);
    for (int i = 0; i < VISUM_COUNT(sizes); i++) {
        int64_t span = 0;
        if (__builtin_mul_overflow(strides[i], sizes[i] - 1, &span) || span > VISUM_MAX_EXTENT ||
            span < -VISUM_MAX_EXTENT)
            return VISUM_FAIL(VISUM_ERROR_LIMIT,
                              "%s has a %s stride of %" PRId64 "; a view may span 2^48 bytes", name,
                              stride_names[i], strides[i]);
        if (sizes[i] > 1 && strides[i] & (element - 1))
            return VISUM_FAIL(VISUM_ERROR_ARGUMENT,
                              "%s has a %s stride of %" PRId64
                              " bytes; it must be a multiple of %d, the size of %s",
                              name, stride_names[i], strides[i], element,
                              visum_type_name(image->type));
    }
    if ((uintptr_t)image->data & (uintptr_t)(element - 1))
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "%s is at %p; %s must be aligned to %d bytes", name,
                          image->data, visum_type_name(image->type), element);
    return VISUM_OK;
}

visum_status visum_check_view(const visum_image *image, const char *name)
{
    VISUM_TRY(visum_check_shape(image, name));
    if (!visum_memory_name(image->memory))
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "%s has memory %d, which is not a visum_memory",
                          name, image->memory);
    if (image->flags || image->reserved[0] || image->reserved[1] || image->reserved[2])
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT,
                          "%s has flags or reserved fields that are not zero; start from "
                          "visum_image_wrap() or a zeroed struct",
                          name);
    return check_strides(image, name);
}

visum_status visum_image_alloc(visum_image *image, const visum_allocator *allocator,
                               visum_type type, int64_t width, int64_t height, int64_t channels,
                               int64_t batch)
{
    if (!image)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "image_alloc: image is NULL");
    visum_image made = visum_dense_image(type, width, height, channels, batch);
    VISUM_TRY(visum_check_shape(&made, "image_alloc: the image"));
    VISUM_TRY(visum_resolve_allocator(&allocator));

    const bool for_gpu =
        allocator->memory == VISUM_MEMORY_DEVICE || allocator->memory == VISUM_MEMORY_MANAGED;
    made.row_stride =
        visum_round_up(made.row_stride, for_gpu ? GPU_ROW_ALIGNMENT : HOST_ROW_ALIGNMENT);
    made.batch_stride = made.row_stride * height;
    VISUM_TRY(allocator->allocate(allocator, (size_t)(made.batch_stride * batch),
                                  for_gpu ? VISUM_MAX_ALIGNMENT : HOST_ROW_ALIGNMENT, &made.block));
    made.data = made.block;
    made.allocator = allocator;
    made.memory = allocator->memory;
    made.device = allocator->device;
    *image = made;
    return VISUM_OK;
}

visum_status visum_image_alloc_like(visum_image *image, const visum_allocator *allocator,
                                    const visum_image *model)
{
    if (!model)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "image_alloc_like: model is NULL");
    return visum_image_alloc(image, allocator, model->type, model->width, model->height,
                             model->channels, model->batch);
}

visum_status visum_image_free(visum_image *image)
{
    if (!image)
        return VISUM_OK;
    if (image->allocator)
        VISUM_TRY(image->allocator->release(image->allocator, image->block));
    memset(image, 0, sizeof *image);
    return VISUM_OK;
}

static visum_image borrow(const visum_image *parent, int64_t image, int64_t y, int64_t x)
{
    visum_image view = *parent;
    view.data = parent->data ? visum_element_at(parent, image, y, x, 0) : NULL;
    view.block = NULL;
    view.allocator = NULL;
    return view;
}

static bool range_fits(int64_t first, int64_t count, int64_t size)
{
    return first >= 0 && count >= 1 && count <= size - first;
}

visum_status visum_image_crop(visum_image *view, const visum_image *parent, int64_t x, int64_t y,
                              int64_t width, int64_t height)
{
    if (!view)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "image_crop: view is NULL");
    VISUM_TRY(visum_check_view(parent, "image_crop: parent"));
    if (!range_fits(x, width, parent->width) || !range_fits(y, height, parent->height))
        return VISUM_FAIL(VISUM_ERROR_SHAPE,
                          "image_crop: %" PRId64 "x%" PRId64 " at (%" PRId64 ", %" PRId64
                          ") is empty or not inside the %" PRId64 "x%" PRId64 " parent",
                          width, height, x, y, parent->width, parent->height);
    *view = borrow(parent, 0, y, x);
    view->width = width;
    view->height = height;
    return VISUM_OK;
}

visum_status visum_image_slice(visum_image *view, const visum_image *parent, int64_t first,
                               int64_t count)
{
    if (!view)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "image_slice: view is NULL");
    VISUM_TRY(visum_check_view(parent, "image_slice: parent"));
    if (!range_fits(first, count, parent->batch))
        return VISUM_FAIL(VISUM_ERROR_SHAPE,
                          "image_slice: %" PRId64 " images from %" PRId64
                          " on are none, or not inside the batch of %" PRId64,
                          count, first, parent->batch);
    *view = borrow(parent, first, 0, 0);
    view->batch = count;
    return VISUM_OK;
}
