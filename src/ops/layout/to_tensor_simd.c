/* A little of a row at a time is repacked into planes that stay in the cache, and converted. */
#include "ops/layout/to_tensor_cpu.h"
#include "simd/simd.h"

enum { PLANE_BYTES = 2048 };

/* As round_to_f16(). */
VISUM_INLINE void store_f16(uint16_t *to, vf32 v)
{
#if defined(VISUM_ISA_avx512)
    _mm256_storeu_si256((void *)to, _mm512_cvtps_ph(v, _MM_FROUND_TO_NEAREST_INT));
#else
    const vs32 magnitude = (vs32)vf32_abs(v);
    const vs32 subnormal = (vs32)(vf32_abs(v) + 0.5F) - F32_HALF;
    const vs32 normal = (magnitude - F16_REBIAS + 0xfff + (magnitude >> 13 & 1)) >> 13;
    const vs32 finite = vs32_select(magnitude < F16_LEAST_NORMAL, subnormal, normal);
    const vs32 beyond = ((magnitude > F32_INFINITY) & 0x200) | 0x7c00;
    vs32_store_u16(to, ((vs32)v >> 16 & 0x8000) |
                           vs32_select(magnitude < F16_OVERFLOW, finite, beyond));
#endif
}

VISUM_INLINE vf32 load_floats(const uint8_t *from, int64_t x, visum_type type)
{
    if (type == VISUM_U8)
        return vf32_from_s32(vs32_load_u8(from + x));
    if (type == VISUM_U16)
        return vf32_from_s32(vs32_load_u16((const uint16_t *)from + x));
    if (type == VISUM_F32)
        return vf32_load((const float *)from + x);
    vf32 v = {0};
    for (int i = 0; i < LANES32; i++)
        v[i] = (float)visum_load_double(from, x + i, type);
    return v;
}

/* The last vector overlaps the one before. */
VISUM_INLINE void convert_vectors(uint8_t *to, const uint8_t *from, int64_t width, visum_type type,
                                  bool to_f16, channel_map map)
{
    for (int64_t next = 0; next < width; next += LANES32) {
        const int64_t x = visum_min(next, width - LANES32);
        const vf32 v = load_floats(from, x, type) * map.gain + map.offset;
        if (to_f16)
            store_f16((uint16_t *)to + x, v);
        else
            vf32_store((float *)to + x, v);
    }
}

static void convert_plane(const tensor_conversion *conversion, int plane, uint8_t *to,
                          const uint8_t *from, int64_t width)
{
    const visum_type type = conversion->src_type;
    const bool to_f16 = conversion->dst_type == VISUM_F16;
    const channel_map map = conversion->maps[plane];
    if (width >= LANES32) {
        switch (type) {
        case VISUM_U8: convert_vectors(to, from, width, VISUM_U8, to_f16, map); return;
        case VISUM_U16: convert_vectors(to, from, width, VISUM_U16, to_f16, map); return;
        case VISUM_F32: convert_vectors(to, from, width, VISUM_F32, to_f16, map); return;
        default: convert_vectors(to, from, width, type, to_f16, map); return;
        }
    }
    for (int64_t x = 0; x < width; x++) {
        const float value = normalise(from + x * visum_element_size(type), type, map);
        if (to_f16)
            ((uint16_t *)to)[x] = (uint16_t)round_to_f16(value);
        else
            ((float *)to)[x] = value;
    }
}

void VISUM_SIMD(visum_to_tensor_job)(const void *context, int64_t index, int worker)
{
    (void)worker;
    const tensor_work *work = context;
    const repack_plan *plan = &work->plan;
    const int64_t end =
        visum_min((index + 1) * TENSOR_JOB_PIXELS, plan->width * plan->height * plan->batch);
    const int64_t most = PLANE_BYTES / work->to_planes.piece_bytes;
    _Alignas(64) uint8_t planes[REPACK_MAX_PLANES][PLANE_BYTES];
    for (int64_t first = index * TENSOR_JOB_PIXELS; first < end;) {
        const repack_span span = visum_find_repack_span(plan, first, visum_min(first + most, end));
        repack_span staged = span;
        for (int i = 0; i < plan->dst.count; i++)
            staged.dst[i] = planes[i];
        VISUM_SIMD(visum_repack_span)(&work->to_planes, &staged);
        for (int i = 0; i < plan->dst.count; i++)
            convert_plane(&work->conversion, i, span.dst[i], planes[i], span.width);
        first += span.width;
    }
}
