/* A job owns a band of the result, and looks through the rows that reach it. */
#include "simd/samples.h"

#include "ops/flow/splat_cpu.h"

typedef int64_t pixel_sums __attribute__((vector_size(32), aligned(8)));
typedef int32_t four_wholes __attribute__((vector_size(16)));
typedef float four_reals __attribute__((vector_size(16)));

void VISUM_SIMD(visum_splat_spans)(const void *context, int64_t index, int worker)
{
    const splat_args args = *(const splat_args *)context;
    site at = site_in(&args.grid, 0, 0, (int32_t)index * args.band_rows);
    (void)worker;
    for (const int32_t end = visum_min32(at.y + args.band_rows, at.shape.height); at.y < end;
         at.y++) {
        vs32 low = vs32_splat(INT32_MAX), high = vs32_splat(-2);
        for (at.x = 0; at.x < at.shape.width; at.x += LANES) {
            const landing own = aim(&args, at, &(motion){0});
            low = vs32_select(own.counts, vs32_min(low, own.top), low);
            high = vs32_select(own.counts, vs32_max(high, own.top), high);
        }
        int32_t *span = args.spans + 2 * (int64_t)at.y;
        for (int i = 0; i < LANES; i++) {
            span[0] = i ? visum_min32(span[0], low[i]) : low[i];
            span[1] = i ? visum_max32(span[1], high[i]) : high[i];
        }
    }
}

/* Most instruction sets convert vectors of floats only to 32 bits, which is enough for bytes. */
VISUM_INLINE void add_tap(pixel_sums *to, four_reals weighted, bool is_narrow)
{
    *to += is_narrow
               ? __builtin_convertvector(__builtin_convertvector(weighted, four_wholes), pixel_sums)
               : __builtin_convertvector(weighted, pixel_sums);
}

VISUM_INLINE void scatter_row(const splat_args *args, site at, pixel_sums *band, int32_t top,
                              bool is_narrow)
{
    const int32_t pitch = at.shape.width + 2;
    for (; at.x < at.shape.width; at.x += LANES) {
        motion fractions;
        landing own = aim(args, at, &fractions);
        uint32_t lanes =
            lanes_in(own.counts & (own.top >= top - 1) & (own.top < top + args->band_rows));
        if (!lanes)
            continue;
        load_cargo(&own, args, at, fractions);
        __asm__("" : "+m"(own)); /* as in vs32_store_for_scalars() */
        for (; lanes; lanes &= lanes - 1) {
            const int i = visum_lowest_bit(lanes);
            const four_reals pixel = {own.samples[0][i], own.samples[1][i], own.samples[2][i], 1};
            pixel_sums *corner = band + ((own.top[i] - top + 1) * pitch + own.left[i] + 1);
            VISUM_UNROLL
            for (int tap = 0; tap < 4; tap++)
                add_tap(corner + (tap / 2 * pitch + tap % 2), pixel * own.weights[tap][i],
                        is_narrow);
        }
    }
}

VISUM_INLINE void finish_row(const splat_args *args, int32_t y, const int64_t *sums,
                             visum_type type)
{
    const float scale = sample_scale(args, 0);
    uint8_t *row = visum_row(&args->dst, 0, y);
    for (int32_t x = 0; x < args->grid.shape.width; x++, sums += SPLAT_SUMS)
        finish_pixel(args, row, x, scale, sums, 1, type);
}

void VISUM_SIMD(visum_splat_band)(const void *context, int64_t index, int worker)
{
    const splat_args args = *(const splat_args *)context;
    const plane_shape *shape = &args.grid.shape;
    const int32_t top = (int32_t)index * args.band_rows,
                  end = visum_min32(top + args.band_rows, shape->height);
    int64_t *band = args.sums + worker * band_sums(&args);
    memset(band, 0, (size_t)band_sums(&args) * sizeof *band);
    for (int32_t y = 0; y < shape->height; y++) {
        const int32_t *span = args.spans + 2 * (int64_t)y;
        if (span[0] >= end || span[1] < top - 1)
            continue;
        if (args.type == VISUM_U8)
            scatter_row(&args, site_in(&args.grid, 0, 0, y), (pixel_sums *)band, top, true);
        else
            scatter_row(&args, site_in(&args.grid, 0, 0, y), (pixel_sums *)band, top, false);
    }
    for (int32_t y = top; y < end; y++)
        VISUM_WITH_SAMPLE_TYPE(args.type, finish_row, &args, y,
                               band +
                                   ((int64_t)(y - top + 1) * (shape->width + 2) + 1) * SPLAT_SUMS);
}
