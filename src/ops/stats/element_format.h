/* Elements of any type as plain bits, with the type known only at run time. Shared by C and CUDA.
 */
#ifndef VISUM_OPS_STATS_ELEMENT_FORMAT_H
#define VISUM_OPS_STATS_ELEMENT_FORMAT_H

#include "core/element.h"

typedef struct element_format {
    uint64_t sign;     /* the sign bit; 0 for unsigned integers */
    uint64_t infinity; /* 0 for integers */
    visum_type type;
    int32_t size;
} element_format;

VISUM_INLINE element_format format_of(visum_type type)
{
    const int size = visum_element_size(type);
    const bool is_unsigned =
        type == VISUM_U8 || type == VISUM_U16 || type == VISUM_U32 || type == VISUM_U64;
    const uint64_t infinity = type == VISUM_F16    ? 0x7c00
                              : type == VISUM_BF16 ? 0x7f80
                              : type == VISUM_F32  ? 0x7f800000
                              : type == VISUM_F64  ? 0x7ff0000000000000
                                                   : 0;
    const element_format format = {(uint64_t)!is_unsigned << (8 * size - 1), infinity, type, size};
    return format;
}

VISUM_INLINE uint64_t all_bits(element_format format)
{
    return UINT64_MAX >> (64 - 8 * format.size);
}

/* An element is zero if these are. */
VISUM_INLINE uint64_t value_bits(element_format format)
{
    return format.infinity ? format.sign - 1 : all_bits(format);
}

VISUM_INLINE bool is_nan_element(uint64_t bits, element_format format)
{
    return format.infinity && (bits & (format.sign - 1)) > format.infinity;
}

/* Keys are unsigned, as wide as the elements, and in their order. Both zeros have one key. */
VISUM_INLINE uint64_t key_of_element(uint64_t bits, element_format format)
{
    return format.infinity && bits & format.sign ? 2 * format.sign - bits : bits ^ format.sign;
}

VISUM_INLINE uint64_t element_of_key(uint64_t key, element_format format)
{
    return format.infinity && key < format.sign ? 2 * format.sign - key : key ^ format.sign;
}

VISUM_INLINE double float_element(uint64_t bits, element_format format)
{
    if (format.size == 8)
        return visum_double_from_bits(bits);
    if (format.type == VISUM_F16)
        return visum_float_from_f16((uint32_t)bits);
    return visum_float_from_bits((uint32_t)bits << (format.size == 2 ? 16 : 0));
}

VISUM_INLINE double double_element(uint64_t bits, element_format format)
{
    if (format.infinity)
        return float_element(bits, format);
    return format.sign ? (double)(int64_t)((bits ^ format.sign) - format.sign) : (double)bits;
}

#endif
