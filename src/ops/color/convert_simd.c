#include "ops/color/color.h"
#include "ops/color/pixels_simd.h"

VISUM_INLINE whole_color color_at(const pixel_planes *planes, int64_t i)
{
    return (whole_color){planes->of[0][i], planes->of[1][i], planes->of[2][i]};
}

VISUM_INLINE void set_color(pixel_planes *planes, int64_t i, whole_color color)
{
    planes->of[0][i] = color.a;
    planes->of[1][i] = color.b;
    planes->of[2][i] = color.c;
}

static void look_up_colors(pixel_planes *planes, int64_t count, const int32_t *table)
{
    for (int64_t i = 0; i < count; i += LANES32)
        for (int p = 0; p < 3; p++)
            vs32_store(planes->of[p] + i, vs32_gather(table, vs32_load(planes->of[p] + i)));
}

/* Where eight vectors hold the table, two entries to a lane, picking from those beats gathering. */
static void linearize_colors(pixel_planes *planes, int64_t count, const int32_t *table)
{
    if (16 * LANES32 != 256) {
        look_up_colors(planes, count, table);
        return;
    }
    vs32 held[8];
    for (int64_t k = 0; k < 8; k++)
        held[k] = vs32_load(table + k * LANES32) | vs32_load(table + 128 + k * LANES32) << 16;
    for (int64_t i = 0; i < count; i += LANES32)
        for (int p = 0; p < 3; p++) {
            const vs32 byte = vs32_load(planes->of[p] + i), index = byte & 31;
            vs32 both = vs32_pick(held[0], held[1], index);
            VISUM_UNROLL
            for (int k = 2; k < 8; k += 2)
                both = vs32_select((byte & 96) == 16 * k, vs32_pick(held[k], held[k + 1], index),
                                   both);
            vs32_store(planes->of[p] + i, both >> (byte >> 3 & 16) & 0xffff);
        }
}

/* In passes, since compilers gather lane by lane. The lanes past `count` hold bytes too. */
static void bytes_to_lab(pixel_planes *planes, int64_t count, const int32_t *table)
{
    count = visum_round_up(count, LANES32);
    linearize_colors(planes, count, table + LAB_LINEAR);
    for (int64_t i = 0; i < count; i++)
        set_color(planes, i, shares_of_white(color_at(planes, i)));
    look_up_colors(planes, count, table + LAB_F);
    for (int64_t i = 0; i < count; i++)
        set_color(planes, i, lab_from_curves(color_at(planes, i)));
}

VISUM_INLINE void step_planes(pixel_planes *restrict planes, int64_t count,
                              const int32_t *restrict table, visum_color_space space, bool to_rgb,
                              visum_type type)
{
    if (space == VISUM_COLOR_LAB && !to_rgb && type == VISUM_U8) {
        bytes_to_lab(planes, count, table);
        return;
    }
    VISUM_INDEPENDENT
    for (int64_t i = 0; i < count; i++)
        set_color(planes, i, convert_step(space, to_rgb, color_at(planes, i), type, table));
}

/* These make the space, the direction and the type constants of the loop. */

VISUM_INLINE void step_space(pixel_planes *planes, int64_t count, const int32_t *table,
                             visum_color_space space, bool to_rgb, visum_type type)
{
    switch (space) {
    case VISUM_COLOR_HSV: step_planes(planes, count, table, VISUM_COLOR_HSV, to_rgb, type); break;
    case VISUM_COLOR_YCBCR:
        step_planes(planes, count, table, VISUM_COLOR_YCBCR, to_rgb, type);
        break;
    case VISUM_COLOR_XYZ: step_planes(planes, count, table, VISUM_COLOR_XYZ, to_rgb, type); break;
    case VISUM_COLOR_LAB: step_planes(planes, count, table, VISUM_COLOR_LAB, to_rgb, type); break;
    case VISUM_COLOR_GRAY:
        step_planes(planes, to_rgb ? 0 : count, table, VISUM_COLOR_GRAY, false, type);
        break;
    default: break;
    }
}

VISUM_INLINE void step_type(pixel_planes *planes, int64_t count, const color_args *args,
                            visum_type type)
{
    step_space(planes, count, args->table, args->source, true, type);
    step_space(planes, count, args->table, args->target, false, type);
}

static void convert_run(pixel_planes *planes, int64_t count, const color_args *args)
{
    if (args->type == VISUM_U8)
        step_type(planes, count, args, VISUM_U8);
    else if (args->type == VISUM_U16)
        step_type(planes, count, args, VISUM_U16);
    else
        step_type(planes, count, args, VISUM_F32);
}

VISUM_INLINE vs32 gray_lanes(const uint8_t *from, int64_t room, int64_t channels, vu8 red_green,
                             vu8 blue)
{
    const vu8 pixels = load_pixel_blocks(from, room, channels);
    return (vs32_dot2((vs16)vu8_lookup(pixels, red_green),
                      (vs16)vs32_splat(GRAY_RED | GRAY_GREEN << 16)) +
            vs32_dot2((vs16)vu8_lookup(pixels, blue), (vs16)vs32_splat(GRAY_BLUE)) +
            (1 << (GRAY_BITS - 1))) >>
           GRAY_BITS;
}

static void bytes_to_gray(const color_args *args, const uint8_t *from, uint8_t *to)
{
    const int64_t channels = args->src_channels, width = args->src.width;
    const vu8 red_green =
        channel_picker(channels, digit_of(args->src_order, 0), digit_of(args->src_order, 1));
    const vu8 blue = channel_picker(channels, digit_of(args->src_order, 2), NO_CHANNEL);
    int64_t x = 0;
    for (; x + VECTOR_BYTES + 2 <= width; x += VECTOR_BYTES) {
        vs32 gray[4];
        VISUM_UNROLL
        for (int64_t v = 0; v < 4; v++)
            gray[v] = gray_lanes(from + (x + v * LANES32) * channels, RUN_PIXELS,
                                 channels < 3 ? 3 : channels, red_green, blue);
        prefetch_in_order((uintptr_t)from, x * channels, (int64_t)4 * VECTOR_BYTES);
        vu8_store(to + x, vu8_pack(vs16_pack(gray[0], gray[1]), vs16_pack(gray[2], gray[3])));
    }
    for (; x < width; x += LANES32)
        vs32_store_samples(to + x, VISUM_U8,
                           gray_lanes(from + x * channels, width - x, channels, red_green, blue),
                           width - x);
}

/* For pixels that only change the order or the count of their channels. Each block of a vector
 * takes 4 bytes for each channel: four pixels of u8, two of u16 or one of f32. */
typedef struct shuffler {
    vs32 spread, packed; /* the words of a vector for each block, and back */
    vu8 index, opaque;
} shuffler;

static shuffler shuffler_of(const color_args *args)
{
    const int size = visum_sample_size(args->type), pixel_bytes = size * args->dst_channels;
    uint8_t index[BLOCK_BYTES] = {0}, opaque[BLOCK_BYTES] = {0};
    for (int i = 0; i < 4 * args->dst_channels; i++) {
        const int channel =
            digit_of(args->src_order, digit_of(args->dst_order, i % pixel_bytes / size));
        const int first = (i / pixel_bytes * args->src_channels + channel) * size;
        index[i] = (uint8_t)(channel == 4 ? NO_CHANNEL : first + i % size);
        opaque[i] = (uint8_t)(channel == 4 ? white_bits(args->type) >> 8 * (i % size) : 0);
    }
    const vs32 word = vs32_count();
    return (shuffler){(word >> 2) * args->src_channels + (word & 3),
                      (word / args->dst_channels * 4 + word % args->dst_channels) & (LANES32 - 1),
                      vu8_load_blocks(index, 0), vu8_load_blocks(opaque, 0)};
}

/* Not in place. It counts in bytes of a channel. */
static void shuffle_row(const color_args *args, const uint8_t *from, uint8_t *to, shuffler how)
{
    const int64_t width = args->src.width * visum_sample_size(args->type),
                  src_channels = args->src_channels, dst_channels = args->dst_channels;
    int64_t x = 0;
    for (; BLOCKS > 1 && x + VECTOR_BYTES <= width; x += LANES32) {
        prefetch_in_order((uintptr_t)from, x * src_channels, 1);
        prefetch_in_order((uintptr_t)to, x * dst_channels, 1);
        const vs32 blocks = vs32_permute((vs32)vu8_load(from + x * src_channels), how.spread);
        vu8_store(
            to + x * dst_channels,
            (vu8)vs32_permute((vs32)(vu8_lookup((vu8)blocks, how.index) | how.opaque), how.packed));
    }
    for (; x < width; x += LANES32)
        store_pixel_blocks(
            to + x * dst_channels, width - x, dst_channels,
            vu8_lookup(load_pixel_blocks(from + x * src_channels, width - x, src_channels),
                       how.index) |
                how.opaque);
}

void VISUM_SIMD(visum_convert_color_job)(const void *context, int64_t index, int worker)
{
    const color_args *args = context;
    const visum_view *src = &args->src;
    const int64_t rows = color_job_rows(src), size = visum_sample_size(args->type);
    const bool is_plain = args->source == VISUM_COLOR_RGB, is_bytes = args->type == VISUM_U8;
    const vu8 weaver = pixel_weaver(args->dst_channels, args->dst_order);
    const shuffler shuffles = shuffler_of(args);
    pixel_planes planes = {0};
    (void)worker;
    for (int64_t row = index * rows; row < visum_min((index + 1) * rows, src->height * src->batch);
         row++) {
        const uint8_t *from = visum_row(src, row / src->height, row % src->height);
        uint8_t *to = visum_row(&args->dst, row / src->height, row % src->height);
        if (is_plain && is_bytes && args->target == VISUM_COLOR_GRAY && args->dst_channels == 1) {
            bytes_to_gray(args, from, to);
        } else if (is_plain && args->target == VISUM_COLOR_RGB && from != to &&
                   (is_bytes || VECTOR_HAS_LOOKUP)) {
            shuffle_row(args, from, to, shuffles);
        } else {
            for (int64_t x = 0; x < src->width; x += RUN_PIXELS) {
                const int64_t count = visum_min(src->width - x, RUN_PIXELS);
                read_planes(&planes, from + x * size * args->src_channels, count, args->type,
                            args->src_channels, args->src_order, white_bits(args->type));
                convert_run(&planes, count, args);
                write_planes(to + x * size * args->dst_channels, &planes, count, args->type,
                             args->dst_channels, args->dst_order, weaver);
            }
        }
    }
}
