#include <inttypes.h>
#include <math.h>
#include <string.h>

#include <visum/layout.h>

#include "core/move.h"
#include "core/op.h"
#include "ops/layout/fill.h"

/* Rounds once, straight from double, to a 16-bit float with `fraction_bits` stored bits. */
static uint64_t narrow_to_half(double value, int fraction_bits)
{
    const int bias = (1 << (14 - fraction_bits)) - 1;
    const uint64_t sign = signbit(value) ? 0x8000 : 0;
    const uint64_t infinity = (uint64_t)(2 * bias + 1) << fraction_bits;
    if (!isfinite(value))
        return sign | infinity | (isnan(value) ? 1U << (fraction_bits - 1) : 0);
    const int exponent = value == 0 ? 1 - bias : visum_max32(ilogb(value), 1 - bias);
    const uint64_t significand = (uint64_t)rint(ldexp(fabs(value), fraction_bits - exponent));
    const uint64_t bits = ((uint64_t)(exponent + bias - 1) << fraction_bits) + significand;
    return sign | (bits < infinity ? bits : infinity);
}

static uint64_t narrow_to_integer(double value, int bits, bool is_signed)
{
    const uint64_t most = UINT64_MAX >> (64 - bits + is_signed);
    const double beyond = ldexp(1, bits - is_signed), rounded = rint(value);
    if (rounded >= beyond)
        return most;
    if (rounded >= 0)
        return (uint64_t)rounded;
    if (!is_signed || isnan(value))
        return 0;
    return rounded <= -beyond ? ~most : (uint64_t)(int64_t)rounded;
}

static uint64_t narrow(double value, visum_type type)
{
    uint64_t bits = 0;
    switch (type) {
    case VISUM_F64: memcpy(&bits, &value, sizeof bits); return bits;
    case VISUM_F32: return visum_float_bits((float)value);
    case VISUM_F16: return narrow_to_half(value, 10);
    case VISUM_BF16: return narrow_to_half(value, 7);
    default:
        return narrow_to_integer(value, 8 * visum_element_size(type),
                                 type == VISUM_S8 || type == VISUM_S16 || type == VISUM_S32 ||
                                     type == VISUM_S64);
    }
}

static visum_status check(const visum_stream *stream, const visum_image *dst, const double *values,
                          int64_t count)
{
    VISUM_TRY(visum_check_view(dst, "dst"));
    VISUM_TRY(visum_check_writable(dst, "dst"));
    if (!values)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "values is NULL");
    if (count != 1 && count != dst->channels)
        return VISUM_FAIL(VISUM_ERROR_SHAPE,
                          "there are %" PRId64 " values for %" PRId64
                          " channels; give one, or one for each",
                          count, dst->channels);
    return visum_check_place(stream, dst, "dst");
}

void visum_narrow_values(uint8_t *pixel, visum_type type, int64_t channels, const double *values,
                         int64_t count)
{
    const int size = visum_element_size(type);
    for (int64_t c = 0; c < channels; c++)
        visum_store_bits(pixel + c * size, size, narrow(values[count == 1 ? 0 : c], type));
}

/* A kernel's arguments hold only so large a pixel, so a larger one is filled in parts. */
void visum_fill_values(visum_call *call, const visum_image *dst, const double *values,
                       int64_t count)
{
    const int size = visum_element_size(dst->type);
    uint64_t storage[FILL_MAX_PIXEL_BYTES / sizeof(uint64_t)];
    uint8_t *pixel = (uint8_t *)storage;
    visum_image part = *dst;
    for (int64_t first = 0; first < dst->channels; first += part.channels) {
        part.data = visum_element_at(dst, 0, 0, 0, first);
        part.channels = visum_min(FILL_MAX_PIXEL_BYTES / size, dst->channels - first);
        visum_narrow_values(pixel, dst->type, part.channels, values + (count == 1 ? 0 : first),
                            count);
        visum_fill_pixels(call, &part, pixel);
    }
}

visum_status visum_fill(visum_stream *stream, const visum_image *dst, const double *values,
                        int64_t count)
{
    visum_call call;
    visum_call_begin(&call, stream, "fill");
    if (call.status >= 0 && visum_note(&call, check(stream, dst, values, count)))
        visum_fill_values(&call, dst, values, count);
    return visum_call_end(&call);
}
