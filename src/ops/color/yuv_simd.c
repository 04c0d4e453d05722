/* A turn of these loops takes a vector of chroma samples, and so two of pixels in each row. */
#include "ops/color/pixels_simd.h"
#include "ops/color/yuv_host.h"

/* The rows that share a row of chroma. */
typedef struct frame_rows {
    uint8_t *color[2], *luma[2], *u, *v;
    int count;
} frame_rows;

static frame_rows find_rows(const yuv_args *args, int64_t index, int64_t chroma_height)
{
    const int64_t image = index / chroma_height, row = index % chroma_height,
                  y = row << args->row_shift;
    const int64_t second = visum_min(y + args->row_shift, args->color.height - 1);
    return (frame_rows){{visum_row(&args->color, image, y), visum_row(&args->color, image, second)},
                        {plane_row(&args->y, image, y), plane_row(&args->y, image, second)},
                        plane_row(&args->u, image, row),
                        plane_row(&args->v, image, row),
                        second > y ? 2 : 1};
}

/* `room` is how many samples the row has left. */
VISUM_INLINE vs32 load_samples(const uint8_t *from, int64_t room, int32_t step)
{
    if (room > LANES32)
        return step == 1
                   ? vs32_load_u8(from)
                   : (step == 2 ? vs32_load_samples(from, VISUM_U16) : (vs32)vu8_load(from)) & 255;
    int32_t last[LANES32] = {0};
    VISUM_NO_UNROLL
    for (int64_t i = 0; i < room; i++)
        last[i] = from[i * step];
    return vs32_load(last);
}

VISUM_INLINE void decode_rows(const yuv_args *args, frame_rows rows, vu8 weaver, int32_t luma_step,
                              int32_t chroma_step)
{
    const yuv_decoding by = args->decoding;
    const int64_t width = args->color.width, channels = args->channels;
    for (int64_t x = 0; x < width; x += (int64_t)2 * LANES32) {
        const int64_t samples = (width - x + 1) / 2;
        const vs32 u = load_samples(rows.u + x / 2 * chroma_step, samples, chroma_step) - 128;
        const vs32 v = load_samples(rows.v + x / 2 * chroma_step, samples, chroma_step) - 128;
        const vs32 half = vs32_splat(1 << (YUV_BITS - 1));
        const vs32 terms[] = {half + by.u[0] * u + by.v[0] * v, half + by.u[1] * u + by.v[1] * v,
                              half + by.u[2] * u + by.v[2] * v};
        VISUM_UNROLL
        for (int64_t part = 0; part < 2; part++) {
            const int64_t at = x + part * LANES32;
            vs32 own[3];
            VISUM_UNROLL
            for (int c = 0; c < 3; c++)
                own[c] =
                    part ? vs32_zip_high(terms[c], terms[c]) : vs32_zip_low(terms[c], terms[c]);
            VISUM_UNROLL
            for (int r = 0; r < 2; r++) {
                if (r >= rows.count || at >= width)
                    continue;
                const vs32 luma =
                    vs32_max(load_samples(rows.luma[r] + at * luma_step, width - at, luma_step) -
                                 by.black,
                             vs32_splat(0)) *
                    by.luma;
                store_pixels(rows.color[r] + at * channels, width - at, channels, weaver,
                             (luma + own[0]) >> YUV_BITS, (luma + own[1]) >> YUV_BITS,
                             (luma + own[2]) >> YUV_BITS, vs32_splat(255));
            }
        }
    }
}

void VISUM_SIMD(visum_decode_yuv_job)(const void *context, int64_t index, int worker)
{
    const yuv_args *args = context;
    const visum_view all = chroma_rows(args);
    const vu8 weaver = pixel_weaver(args->channels, 0x3210);
    const int64_t count = color_job_rows(&all);
    (void)worker;
    for (int64_t row = index * count; row < visum_min((index + 1) * count, all.height * all.batch);
         row++) {
        const frame_rows rows = find_rows(args, row, all.height);
        if (args->u.step == 1)
            decode_rows(args, rows, weaver, 1, 1);
        else if (args->u.step == 2)
            decode_rows(args, rows, weaver, 1, 2);
        else
            decode_rows(args, rows, weaver, 2, 4);
    }
}

/* The last pixel stands for any past the end. */
VISUM_INLINE vu8 load_color(const uint8_t *row, int64_t x, int64_t width, int64_t channels)
{
    if (x + LANES32 + 2 <= width)
        return vu8_load_blocks(row + x * channels, 4 * channels);
    uint8_t last[VECTOR_BYTES] = {0};
    VISUM_NO_UNROLL
    for (int64_t i = 0; i < LANES32; i++)
        memcpy(last + i * channels, row + visum_min(x + i, width - 1) * channels, 3);
    return vu8_load_blocks(last, 4 * channels);
}

/* Factors have too many bits for a dot product of 16, so each is taken in two parts. */
typedef struct split_factors {
    vs16 high[2], low[2]; /* for the first two channels, and for the third */
} split_factors;

static split_factors split(const int32_t factors[3])
{
    const int32_t pairs[2][2] = {{factors[0], factors[1]}, {factors[2], 0}};
    split_factors made;
    for (int i = 0; i < LANES16; i++)
        for (int k = 0; k < 2; k++) {
            made.high[k][i] = (int16_t)(pairs[k][i % 2] >> 5);
            made.low[k][i] = (int16_t)(pairs[k][i % 2] & 31);
        }
    return made;
}

/* `third` has that channel in its low halves. */
VISUM_INLINE vs32 weigh(const split_factors *by, vs32 first_two, vs32 third)
{
    const vs32 high = vs32_dot2((vs16)first_two, by->high[0]) + vs32_dot2((vs16)third, by->high[1]);
    return high * 32 + vs32_dot2((vs16)first_two, by->low[0]) + vs32_dot2((vs16)third, by->low[1]);
}

typedef struct encoder {
    split_factors y, u, v;
    vu8 first_two, third;
} encoder;

VISUM_INLINE void encode_rows(const yuv_args *args, const encoder *by, frame_rows rows,
                              int32_t chroma_step)
{
    const int64_t width = args->color.width, channels = args->channels;
    const int32_t luma_start = (2 * args->encoding.black + 1) << (YUV_BITS - 1);
    for (int64_t x = 0; x < width; x += (int64_t)2 * LANES32) {
        const int64_t samples = (width - x + 1) / 2;
        vs32 first_two[2] = {{0}}, third[2] = {{0}}, luma[2];
        VISUM_UNROLL
        for (int r = 0; r < 2; r++) {
            prefetch_in_order((uintptr_t)rows.color[r], x * channels, 1);
            VISUM_UNROLL
            for (int64_t part = 0; part < 2; part++) {
                const vu8 pixels = load_color(rows.color[r], x + part * LANES32, width, channels);
                const vs32 two = (vs32)vu8_lookup(pixels, by->first_two),
                           one = (vs32)vu8_lookup(pixels, by->third);
                first_two[part] += two;
                third[part] += one;
                luma[part] = (weigh(&by->y, two, one) + luma_start) >> YUV_BITS;
                if (chroma_step < 4 && x + part * LANES32 < width)
                    vs32_store_samples(rows.luma[r] + x + part * LANES32, VISUM_U8, luma[part],
                                       width - x - part * LANES32);
            }
        }
        const vs32 two =
            vs32_even(first_two[0], first_two[1]) + vs32_odd(first_two[0], first_two[1]);
        const vs32 one = vs32_even(third[0], third[1]) + vs32_odd(third[0], third[1]);
        const vs32 u = vs32_min(
            (weigh(&by->u, two, one) + (257 << (YUV_BITS + 1))) >> (YUV_BITS + 2), vs32_splat(255));
        const vs32 v = vs32_min(
            (weigh(&by->v, two, one) + (257 << (YUV_BITS + 1))) >> (YUV_BITS + 2), vs32_splat(255));
        if (chroma_step == 1) {
            vs32_store_samples(rows.u + x / 2, VISUM_U8, u, samples);
            vs32_store_samples(rows.v + x / 2, VISUM_U8, v, samples);
        } else if (chroma_step == 2) {
            vs32_store_samples((rows.u < rows.v ? rows.u : rows.v) + x, VISUM_U16,
                               rows.u < rows.v ? u | v << 8 : v | u << 8, samples);
        } else {
            vu8_store_within(rows.luma[0] + 2 * x,
                             (vu8)((vu32)(vs32_even(luma[0], luma[1]) | u << 8 |
                                          vs32_odd(luma[0], luma[1]) << 16) |
                                   (vu32)v << 24),
                             4 * samples);
        }
    }
}

void VISUM_SIMD(visum_encode_yuv_job)(const void *context, int64_t index, int worker)
{
    const yuv_args *args = context;
    const visum_view all = chroma_rows(args);
    const encoder by = {split(args->encoding.y), split(args->encoding.u), split(args->encoding.v),
                        channel_picker(args->channels, 0, 1),
                        channel_picker(args->channels, 2, NO_CHANNEL)};
    const int64_t count = color_job_rows(&all);
    (void)worker;
    for (int64_t row = index * count; row < visum_min((index + 1) * count, all.height * all.batch);
         row++) {
        const frame_rows rows = find_rows(args, row, all.height);
        if (args->u.step == 1)
            encode_rows(args, &by, rows, 1);
        else if (args->u.step == 2)
            encode_rows(args, &by, rows, 2);
        else
            encode_rows(args, &by, rows, 4);
    }
}
