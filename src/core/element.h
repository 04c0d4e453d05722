/* Single elements of any type, for references and general paths. Shared by C and CUDA. */
#ifndef VISUM_CORE_ELEMENT_H
#define VISUM_CORE_ELEMENT_H

#include "core/portable.h"

/* Of a type that has been checked. */
VISUM_INLINE int visum_element_size(visum_type type)
{
    switch (type) {
    case VISUM_U8:
    case VISUM_S8: return 1;
    case VISUM_U16:
    case VISUM_S16:
    case VISUM_F16:
    case VISUM_BF16: return 2;
    case VISUM_U32:
    case VISUM_S32:
    case VISUM_F32: return 4;
    default: return 8;
    }
}

VISUM_INLINE float visum_float_from_f16(uint32_t half)
{
    const uint32_t sign = (half & 0x8000) << 16, rest = (half & 0x7fff) << 13;
    if ((half & 0x7c00) == 0x7c00)
        return visum_float_from_bits(sign | 0x7f800000 | rest);
    /* Scaling by 2^112 rebases the exponent, and normalises subnormals. */
    return visum_float_from_bits(sign | rest) * visum_float_from_bits(0x77800000);
}

/* Element `index` of an array. */
VISUM_INLINE double visum_load_double(const void *array, int64_t index, visum_type type)
{
    switch (type) {
    case VISUM_U8: return ((const uint8_t *)array)[index];
    case VISUM_S8: return ((const int8_t *)array)[index];
    case VISUM_U16: return ((const uint16_t *)array)[index];
    case VISUM_S16: return ((const int16_t *)array)[index];
    case VISUM_U32: return ((const uint32_t *)array)[index];
    case VISUM_S32: return ((const int32_t *)array)[index];
    case VISUM_F32: return ((const float *)array)[index];
    case VISUM_F16: return visum_float_from_f16(((const uint16_t *)array)[index]);
    case VISUM_BF16: return visum_float_from_bits((uint32_t)((const uint16_t *)array)[index] << 16);
    case VISUM_U64: return (double)((const uint64_t *)array)[index];
    case VISUM_S64: return (double)((const int64_t *)array)[index];
    default: return ((const double *)array)[index];
    }
}

/* The same for the types that photos have: u8, u16 and f32. */
VISUM_INLINE float visum_load_sample(const void *array, int64_t index, visum_type type)
{
    if (type == VISUM_U8)
        return ((const uint8_t *)array)[index];
    if (type == VISUM_U16)
        return ((const uint16_t *)array)[index];
    return ((const float *)array)[index];
}

VISUM_INLINE void visum_store_sample(void *array, int64_t index, visum_type type, float value)
{
    if (type == VISUM_U8)
        ((uint8_t *)array)[index] = (uint8_t)visum_narrow_unsigned(value, 255);
    else if (type == VISUM_U16)
        ((uint16_t *)array)[index] = (uint16_t)visum_narrow_unsigned(value, 65535);
    else
        ((float *)array)[index] = value;
}

/* The bits of an element of `size` bytes, zero-extended. */
VISUM_INLINE uint64_t visum_load_bits(const void *element, int size)
{
    if (size == 1)
        return *(const uint8_t *)element;
    if (size == 2)
        return *(const uint16_t *)element;
    return size == 4 ? *(const uint32_t *)element : *(const uint64_t *)element;
}

VISUM_INLINE void visum_store_bits(void *element, int size, uint64_t bits)
{
    if (size == 1)
        *(uint8_t *)element = (uint8_t)bits;
    else if (size == 2)
        *(uint16_t *)element = (uint16_t)bits;
    else if (size == 4)
        *(uint32_t *)element = (uint32_t)bits;
    else
        *(uint64_t *)element = bits;
}

/* Samples are the elements of u8, u16, s16 and f32, which a float holds exactly. */

/* Calls `function(..., type)` with the type of a sample as a constant. */
#define VISUM_WITH_SAMPLE_TYPE(type, function, ...)                                                \
    ((type) == VISUM_U8    ? function(__VA_ARGS__, VISUM_U8)                                       \
     : (type) == VISUM_U16 ? function(__VA_ARGS__, VISUM_U16)                                      \
     : (type) == VISUM_S16 ? function(__VA_ARGS__, VISUM_S16)                                      \
                           : function(__VA_ARGS__, VISUM_F32))

VISUM_INLINE int visum_sample_size(visum_type type)
{
    return type == VISUM_U8 ? 1 : type == VISUM_F32 ? 4 : 2;
}

VISUM_INLINE float visum_sample_value(uint32_t bits, visum_type type)
{
    if (type == VISUM_F32)
        return visum_float_from_bits(bits);
    return (float)(type == VISUM_S16 ? (int16_t)bits : (int32_t)bits);
}

VISUM_INLINE uint32_t visum_sample_bits(float value, visum_type type)
{
    if (type == VISUM_F32)
        return visum_float_bits(value);
    if (type == VISUM_S16)
        return (uint16_t)visum_narrow_s16(value);
    return (uint32_t)visum_narrow_unsigned(value, type == VISUM_U8 ? 255 : 65535);
}

VISUM_INLINE uint32_t visum_read_bits(const uint8_t *row, int64_t index, visum_type type)
{
    return (uint32_t)visum_load_bits(row + index * visum_sample_size(type),
                                     visum_sample_size(type));
}

VISUM_INLINE void visum_write_bits(uint8_t *row, int64_t index, visum_type type, uint32_t bits)
{
    visum_store_bits(row + index * visum_sample_size(type), visum_sample_size(type), bits);
}

VISUM_INLINE float visum_read_sample(const uint8_t *row, int64_t index, visum_type type)
{
    return visum_sample_value(visum_read_bits(row, index, type), type);
}

VISUM_INLINE void visum_write_sample(uint8_t *row, int64_t index, visum_type type, float value)
{
    visum_write_bits(row, index, type, visum_sample_bits(value, type));
}

#endif
