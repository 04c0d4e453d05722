#include "support/contents.h"

#include <math.h>
#include <string.h>

const char *const contents_names[] = {"photo",    "uniform",    "extremes",
                                      "constant", "non-finite", "mask"};

static bool is_signed_integer(visum_type type)
{
    return type == VISUM_S8 || type == VISUM_S16 || type == VISUM_S32 || type == VISUM_S64;
}

static uint64_t top_bit(visum_type type)
{
    return (uint64_t)1 << (8 * visum_element_size(type) - 1);
}

/* An element near `value`, which the type can hold. */
static uint64_t bits_near(double value, visum_type type)
{
    uint64_t bits = 0;
    switch (type) {
    case VISUM_F64: memcpy(&bits, &value, sizeof bits); return bits;
    case VISUM_F32: return visum_float_bits((float)value);
    case VISUM_BF16: return visum_float_bits((float)value) >> 16;
    case VISUM_F16:
        return (value < 0) << 15 | visum_float_bits((float)fabs(value) * 0x1p-112F) >> 13;
    default: return (uint64_t)(int64_t)value;
    }
}

static uint64_t infinity_bits(visum_type type)
{
    return type == VISUM_F16 ? 0x7c00 : bits_near(INFINITY, type);
}

static uint64_t draw_uniform(visum_type type, random_state *random)
{
    return is_float_type(type) ? bits_near(512 * random_unit(random) - 256, type)
                               : random_bits(random);
}

static uint64_t draw_extreme(visum_type type, random_state *random)
{
    if (!is_float_type(type))
        return (random_one_in(random, 2) ? UINT64_MAX : 0) ^
               (is_signed_integer(type) ? top_bit(type) : 0);
    const uint64_t magnitudes[] = {0, 1, bits_near(1, type), infinity_bits(type) - 1};
    const uint64_t sign = random_one_in(random, 2) ? top_bit(type) : 0;
    return sign | magnitudes[random_between(random, 0, 3)];
}

/* Strengths are in an image's own units, so wide types get the 8-bit scale as well as their own. */
static double draw_white(visum_type type, random_state *random)
{
    if (random_one_in(random, 2))
        return type == VISUM_S8 ? 127 : 255;
    if (is_float_type(type))
        return 1;
    return ldexp(1, visum_min32(8 * visum_element_size(type), 52) - is_signed_integer(type)) - 1;
}

static double triangle_wave(double phase)
{
    return 4 * fabs(phase - floor(phase) - 0.5) - 1;
}

static void draw_photo(const visum_image *image, random_state *random)
{
    const double white = draw_white(image->type, random);
    const double noise = random_one_in(random, 8) ? 0 : 0.01 + 0.15 * random_unit(random);
    const double across = random_unit(random) / 90, down = random_unit(random) / 90;
    const int64_t edge = random_between(random, 0, image->width + image->height);
    const int size = visum_element_size(image->type);
    for (int64_t n = 0; n < image->batch; n++) {
        for (int64_t y = 0; y < image->height; y++) {
            for (int64_t i = 0; i < image->width * image->channels; i++) {
                const int64_t x = i / image->channels, c = i % image->channels;
                const double phase = across * (double)x + down * (double)y + 0.37 * (double)(c + n);
                const double grain = random_unit(random);
                const double value = (x + y < edge ? 0.35 : 0.65) + 0.33 * triangle_wave(phase) +
                                     noise * (grain - random_unit(random));
                visum_store_bits(visum_element_at(image, n, y, x, c), size,
                                 bits_near(white * fmin(fmax(value, 0), 1), image->type));
            }
        }
    }
}

static void set_element(const visum_image *image, int64_t index, uint64_t bits)
{
    const int size = visum_element_size(image->type);
    visum_store_bits((uint8_t *)image->data + index * size, size, bits);
}

static void scatter_non_finite(const visum_image *image, random_state *random)
{
    const uint64_t infinity = infinity_bits(image->type), sign = top_bit(image->type);
    const uint64_t values[] = {infinity, sign | infinity, sign - 1};
    for (int64_t left = random_between(random, 1, 4); left; left--) {
        const int64_t index = random_between(random, 0, element_count(image) - 1);
        set_element(image, index, values[random_between(random, 0, 2)]);
    }
}

static void draw_mask(const visum_image *image, random_state *random)
{
    static const double densities[] = {0, 0.02, 0.5, 0.5, 0.9, 1};
    const double density = densities[random_between(random, 0, 5)];
    for (int64_t i = 0; i < element_count(image); i++)
        set_element(image, i,
                    random_unit(random) < density ? (uint64_t)random_between(random, 1, 255) : 0);
}

void draw_contents(const visum_image *image, contents_kind kind, random_state *random)
{
    const visum_type type = image->type;
    if (kind == CONTENTS_MASK) {
        draw_mask(image, random);
    } else if (kind == CONTENTS_PHOTO || kind == CONTENTS_NON_FINITE) {
        draw_photo(image, random);
        if (kind == CONTENTS_NON_FINITE && is_float_type(type))
            scatter_non_finite(image, random);
    } else {
        const uint64_t constant =
            random_one_in(random, 2) ? draw_extreme(type, random) : draw_uniform(type, random);
        for (int64_t i = 0; i < element_count(image); i++)
            set_element(image, i,
                        kind == CONTENTS_CONSTANT  ? constant
                        : kind == CONTENTS_UNIFORM ? draw_uniform(type, random)
                                                   : draw_extreme(type, random));
    }
}

void draw_positions(const visum_image *map, const visum_image *image, int first_axis,
                    random_state *random)
{
    const double sizes[] = {(double)image->width, (double)image->height};
    const bool are_whole = random_one_in(random, 4);
    for (int64_t i = 0; i < element_count(map); i++) {
        const double share = random_one_in(random, 30) ? 3 * random_unit(random) - 1
                                                       : 0.1 + 0.8 * random_unit(random);
        const double position =
            share * sizes[(first_axis + i % (map->width == 2 ? 2 : map->channels)) % 2];
        set_element(map, i, bits_near(are_whole ? rint(position) : position, map->type));
    }
}

void draw_flow(const visum_image *flow, random_state *random)
{
    const double size = pow(30, random_unit(random)),
                 roughness = random_one_in(random, 2) ? 0.01 : 1,
                 means[] = {random_unit(random) - 0.5, random_unit(random) - 0.5};
    for (int64_t i = 0; i < element_count(flow); i++)
        set_element(
            flow, i,
            bits_near(size * (means[i % 2] + roughness * (random_unit(random) - 0.5)), flow->type));
}

void draw_next_frame(const visum_image *frame, const visum_image *before, random_state *random)
{
    const int64_t count = element_count(frame),
                  shift =
                      (random_between(random, 0, 2) * frame->width + random_between(random, 0, 3)) *
                      frame->channels;
    for (int64_t i = 0; i < count; i++)
        if (!random_one_in(random, 20))
            set_element(
                frame, i,
                bits_near(visum_load_double(before->data, (i + shift) % count, before->type),
                          frame->type));
}

void draw_boxes(const visum_image *boxes, int64_t extent, random_state *random)
{
    const int64_t clusters = random_between(random, 1, boxes->height),
                  side = random_between(random, 2, 100);
    const double spread = 0.5 * random_unit(random);
    for (int64_t i = 0; i < element_count(boxes); i += 4) {
        random_state cluster = {(uint64_t)random_between(random, 1, clusters)};
        const double size = (double)side * (0.1 + random_unit(&cluster));
        for (int k = 0; k < 4; k++) {
            const double mean = k < 2 ? (1.2 * random_unit(&cluster) - 0.1) * (double)extent : size;
            set_element(boxes, i + k,
                        bits_near(mean + spread * size * (random_unit(random) - 0.5), boxes->type));
        }
    }
}
