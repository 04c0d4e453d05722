/* Texture objects over images. */
#include <inttypes.h>

#include <visum/texture.h>

#include "core/op.h"

#define SWITCH(field)                                                                              \
    {                                                                                              \
        .name = #field, .kind = VISUM_OPTION_INT,                                                  \
        .offset = offsetof(visum_texture_options, field), .min = INT32_MIN, .max = INT32_MAX       \
    }

static const visum_option option_table[] = {
    {.name = "border",
     .kind = VISUM_OPTION_CHOICE,
     .offset = offsetof(visum_texture_options, border),
     .initial = VISUM_BORDER_REPLICATE,
     .choices = visum_border_names},
    SWITCH(linear),
    SWITCH(normalized_coordinates),
    SWITCH(normalized_values),
};

void visum_texture_init(visum_texture_options *options, size_t size)
{
    visum_init_options(option_table, VISUM_COUNT(option_table), sizeof *options, options, size);
}

static int format_of(visum_type type)
{
    switch (type) {
    case VISUM_U8: return VCU_AD_FORMAT_UNSIGNED_INT8;
    case VISUM_S8: return VCU_AD_FORMAT_SIGNED_INT8;
    case VISUM_U16: return VCU_AD_FORMAT_UNSIGNED_INT16;
    case VISUM_S16: return VCU_AD_FORMAT_SIGNED_INT16;
    case VISUM_U32: return VCU_AD_FORMAT_UNSIGNED_INT32;
    case VISUM_S32: return VCU_AD_FORMAT_SIGNED_INT32;
    case VISUM_F16: return VCU_AD_FORMAT_HALF;
    case VISUM_F32: return VCU_AD_FORMAT_FLOAT;
    default: return 0;
    }
}

static visum_status check_hardware_limits(const visum_gpu *gpu, const visum_image *image)
{
    int alignment = 1, row_alignment = 1, width = 0, height = 0, row_stride = 0;
    const struct {
        int *value;
        int attribute;
    } limits[] = {{&alignment, VCU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT},
                  {&row_alignment, VCU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT},
                  {&width, VCU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH},
                  {&height, VCU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT},
                  {&row_stride, VCU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH}};
    for (int i = 0; i < VISUM_COUNT(limits); i++)
        VISUM_TRY(
            VISUM_CU(cuDeviceGetAttribute, limits[i].value, limits[i].attribute, gpu->handle));

    if ((uintptr_t)image->data % (uintptr_t)alignment || image->row_stride % row_alignment ||
        image->row_stride < visum_row_bytes(image))
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT,
                          "image is at %p with a row stride of %" PRId64
                          "; a texture must be aligned to %d bytes, and its rows ascend by a "
                          "multiple of %d",
                          image->data, image->row_stride, alignment, row_alignment);
    if (image->width > width || image->height > height || image->row_stride > row_stride)
        return VISUM_FAIL(VISUM_ERROR_LIMIT,
                          "image is %" PRId64 "x%" PRId64 " with a row stride of %" PRId64
                          "; this GPU's textures go up to %dx%d and %d",
                          image->width, image->height, image->row_stride, width, height,
                          row_stride);
    return VISUM_OK;
}

static visum_status check_image(const visum_call *call, const visum_image *image)
{
    VISUM_TRY(visum_check_view(image, "image"));
    VISUM_TRY(visum_check_place(call->stream, image, "image"));
    if (!format_of(image->type))
        return VISUM_FAIL(VISUM_ERROR_TYPE,
                          "image has type %s; it must be f16, f32 or an integer of up to 32 bits",
                          visum_type_name(image->type));
    if (image->channels == 3 || image->channels > 4 || image->batch != 1 ||
        !visum_is_interleaved(image))
        return VISUM_FAIL(VISUM_ERROR_SHAPE,
                          "image has %" PRId64 " channels and a batch of %" PRId64
                          "; it must be one interleaved image of 1, 2 or 4 channels",
                          image->channels, image->batch);
    return check_hardware_limits(call->gpu, image);
}

static visum_status describe_sampling(cu_sampling *sampling, visum_type type,
                                      const visum_texture_options *options)
{
    static const int address_modes[] = {[VISUM_BORDER_CONSTANT] = VCU_TR_ADDRESS_MODE_BORDER,
                                        [VISUM_BORDER_REPLICATE] = VCU_TR_ADDRESS_MODE_CLAMP,
                                        [VISUM_BORDER_REFLECT] = VCU_TR_ADDRESS_MODE_MIRROR,
                                        [VISUM_BORDER_WRAP] = VCU_TR_ADDRESS_MODE_WRAP};
    const bool is_float = type == VISUM_F16 || type == VISUM_F32;
    if (options->border >
        (options->normalized_coordinates ? VISUM_BORDER_WRAP : VISUM_BORDER_REPLICATE))
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT,
                          "border is %s; it must be constant or replicate, or with "
                          "normalized_coordinates also reflect or wrap",
                          visum_border_names[options->border]);
    if (options->normalized_values && (is_float || visum_element_size(type) > 2))
        return VISUM_FAIL(VISUM_ERROR_TYPE,
                          "normalized_values is for 8- and 16-bit integers, and image has type %s",
                          visum_type_name(type));
    if (options->linear && !is_float && !options->normalized_values)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT,
                          "linear needs a float image or normalized_values, and image has type %s",
                          visum_type_name(type));
    const int mode = address_modes[options->border];
    *sampling = (cu_sampling){
        .address_modes = {mode, mode, mode},
        .filter = options->linear ? VCU_TR_FILTER_MODE_LINEAR : 0,
        .flags = (is_float || options->normalized_values ? 0 : VCU_TRSF_READ_AS_INTEGER) |
                 (options->normalized_coordinates ? VCU_TRSF_NORMALIZED_COORDINATES : 0)};
    return VISUM_OK;
}

static visum_status require_gpu(const visum_call *call)
{
    if (!call->gpu || call->stream->counting)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "textures need a stream that runs on a GPU");
    return VISUM_OK;
}

static visum_status create(const visum_call *call, const visum_image *image, uint64_t *texture,
                           const visum_texture_options *options)
{
    VISUM_TRY(require_gpu(call));
    if (!texture)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "texture is NULL");
    VISUM_TRY(check_image(call, image));
    visum_any_options resolved;
    VISUM_TRY(visum_resolve_options(option_table, VISUM_COUNT(option_table), sizeof *options,
                                    options, &resolved));
    cu_sampling sampling;
    VISUM_TRY(describe_sampling(&sampling, image->type, (const void *)&resolved));
    const cu_pitched_resource resource = {.kind = VCU_RESOURCE_TYPE_PITCH2D,
                                          .pointer = visum_cu_pointer(image->data),
                                          .format = format_of(image->type),
                                          .channels = (unsigned)image->channels,
                                          .width = (size_t)image->width,
                                          .height = (size_t)image->height,
                                          .pitch = (size_t)image->row_stride};
    cu_texture made = 0;
    VISUM_TRY(VISUM_CU(cuTexObjectCreate, &made, &resource, &sampling, NULL));
    *texture = made;
    return VISUM_OK;
}

visum_status visum_texture_create(visum_stream *stream, const visum_image *image, uint64_t *texture,
                                  const visum_texture_options *options)
{
    visum_call call;
    visum_call_begin(&call, stream, "texture_create");
    if (call.status >= 0)
        visum_note(&call, create(&call, image, texture, options));
    return visum_call_end(&call);
}

visum_status visum_texture_destroy(visum_stream *stream, uint64_t texture)
{
    visum_call call;
    visum_call_begin(&call, stream, "texture_destroy");
    if (call.status >= 0 && visum_note(&call, require_gpu(&call)))
        visum_note(&call, VISUM_CU_RELEASE(cuTexObjectDestroy, texture));
    return visum_call_end(&call);
}
