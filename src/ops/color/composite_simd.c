#include "ops/color/color.h"
#include "ops/color/composite.h"
#include "ops/color/pixels_simd.h"

VISUM_INLINE int32_t narrow(float value, visum_type type)
{
    return type == VISUM_F32 ? (int32_t)visum_float_bits(value)
                             : nearest_whole(lesser(value, (float)white_bits(type)));
}

/* Alpha is the last plane. The results take the backdrop's place. */
VISUM_INLINE void mix_planes(const pixel_planes *restrict src, pixel_planes *restrict backdrop,
                             int64_t count, composite_rule rule, visum_type type)
{
    for (int64_t i = 0; i < count; i++) {
        const pixel_shares shares =
            find_shares(rule, visum_sample_value((uint32_t)src->of[3][i], type),
                        visum_sample_value((uint32_t)backdrop->of[3][i], type), type);
        VISUM_UNROLL
        for (int c = 0; c < 3; c++)
            backdrop->of[c][i] =
                narrow(mix(shares, visum_sample_value((uint32_t)src->of[c][i], type),
                           visum_sample_value((uint32_t)backdrop->of[c][i], type)),
                       type);
        backdrop->of[3][i] = narrow(shares.alpha, type);
    }
}

void VISUM_SIMD(visum_composite_job)(const void *context, int64_t index, int worker)
{
    const composite_args *args = context;
    const visum_view *dst = &args->dst;
    const int64_t rows = color_job_rows(dst), size = visum_sample_size(args->type);
    const uint32_t src_order = args->src_channels == 2 ? 0x1440 : 0x3210,
                   dst_order = args->src_channels == 2 ? 0x30 : 0x3210;
    const uint32_t backdrop_order = args->channels % 2 ? 0x4000 | (src_order & 0xfff) : src_order;
    const vu8 weaver = pixel_weaver(args->channels, dst_order);
    pixel_planes src = {0}, backdrop = {0};
    (void)worker;
    for (int64_t row = index * rows; row < visum_min((index + 1) * rows, dst->height * dst->batch);
         row++) {
        for (int64_t x = 0, n = row / dst->height, y = row % dst->height; x < dst->width;
             x += RUN_PIXELS) {
            const int64_t count = visum_min(dst->width - x, RUN_PIXELS),
                          at = x * size * args->channels;
            read_planes(&src, visum_row(&args->src, n, y) + x * size * args->src_channels, count,
                        args->type, args->src_channels, src_order, 0);
            read_planes(&backdrop, visum_row(&args->backdrop, n, y) + at, count, args->type,
                        args->channels, backdrop_order, white_bits(args->type));
            if (args->type == VISUM_U8)
                mix_planes(&src, &backdrop, count, args->rule, VISUM_U8);
            else if (args->type == VISUM_U16)
                mix_planes(&src, &backdrop, count, args->rule, VISUM_U16);
            else
                mix_planes(&src, &backdrop, count, args->rule, VISUM_F32);
            write_planes(visum_row(dst, n, y) + at, &backdrop, count, args->type, args->channels,
                         dst_order, weaver);
        }
    }
}
