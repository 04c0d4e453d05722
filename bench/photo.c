/* Inputs: a photograph, tiled and made noisy. Zeros would hide mistakes, and can run faster. */
#include <math.h>

#include <visum/io.h>

#include "bench.h"
#include "ops/layout/fill.h"

__asm__(".pushsection .rodata\n.globl photo_start, photo_end\n.hidden photo_start, photo_end\n"
        "photo_start: .incbin \"" PHOTO_PATH "\"\nphoto_end:\n.popsection");
extern const uint8_t photo_start[], photo_end[];

/* Of 255. */
enum { NOISE_SIGMA = 15, VIDEO_SIGMA = 2 };

visum_image load_photo(const char *path)
{
    visum_image photo;
    require(path ? visum_image_read(&photo, path, NULL)
                 : visum_image_decode(&photo, photo_start,
                                      (uintptr_t)photo_end - (uintptr_t)photo_start, NULL));
    return photo;
}

/* Close to normal, with a deviation of 1: the sum of four uniform numbers. */
static float noise(random_state *random)
{
    const uint64_t bits = random_bits(random);
    const uint64_t pairs = (bits & 0xffff0000ffff) + (bits >> 16 & 0xffff0000ffff);
    return ((float)(uint32_t)(pairs + (pairs >> 32)) - 2 * 65535.0F) * (1.7320508F / 65536);
}

/* Floats span 0 to 1, and integers their type. */
static uint64_t encode(float value, visum_type type)
{
    const int bits = 8 * visum_element_size(type);
    const uint64_t sign = (uint64_t)1 << (bits - 1), largest = sign | (sign - 1);
    switch (type) {
    case VISUM_F32: return visum_float_bits(value);
    case VISUM_F64: return visum_double_bits(value);
    case VISUM_F16: return visum_float_bits(value * 0x1p-112F) >> 13;
    case VISUM_BF16: return visum_float_bits(value) >> 16;
    default: break;
    }
    const uint64_t whole = value < 1 ? (uint64_t)(value * (double)largest + 0.5) : largest;
    const bool is_signed =
        type == VISUM_S8 || type == VISUM_S16 || type == VISUM_S32 || type == VISUM_S64;
    return is_signed ? whole ^ sign : whole;
}

static void paint_row(uint8_t *row, const visum_image *image, const visum_image *photo, int64_t y,
                      float sigma, random_state *random)
{
    const int size = visum_element_size(image->type);
    const float unit = photo->type == VISUM_U8    ? 1.0F / 255
                       : photo->type == VISUM_U16 ? 1.0F / 65535
                                                  : 1;
    const int64_t colours = photo->channels < 3 ? 1 : 3;
    const int64_t first_colour = image->channels == 1 ? colours / 2 : 0; /* green serves as gray */
    for (int64_t x = 0, photo_x = 0; x < image->width; x++) {
        const void *pixel = visum_element_at(photo, 0, y % photo->height, photo_x, 0);
        for (int64_t c = 0, colour = first_colour; c < image->channels; c++, row += size) {
            const float value = visum_load_sample(pixel, colour, photo->type) * unit +
                                noise(random) * (sigma / 255);
            visum_store_bits(row, size, encode(value > 1 ? 1 : value > 0 ? value : 0, image->type));
            colour = colour + 1 < colours ? colour + 1 : 0;
        }
        photo_x = photo_x + 1 < photo->width ? photo_x + 1 : 0;
    }
}

static void paint_noisy(const visum_image *image, const visum_image *photo, uint64_t seed,
                        float sigma)
{
    random_state random = {seed};
    for (int64_t n = 0; n < image->batch; n++)
        for (int64_t y = 0; y < image->height; y++)
            paint_row(visum_element_at(image, n, y, 0, 0), image, photo, n * image->height + y,
                      sigma, &random);
}

void paint_photo(const visum_image *image, const visum_image *photo, uint64_t seed)
{
    paint_noisy(image, photo, seed, NOISE_SIGMA);
}

void paint_video_frame(const visum_image *image, const visum_image *photo, uint64_t seed)
{
    paint_noisy(image, photo, seed, VIDEO_SIGMA);
}

void paint_mask(const visum_image *mask, const visum_image *photo, uint64_t seed)
{
    paint_photo(mask, photo, seed);
    for (int64_t n = 0; n < mask->batch; n++)
        for (int64_t y = 0; y < mask->height; y++) {
            uint8_t *row = visum_element_at(mask, n, y, 0, 0);
            for (int64_t x = 0; x < mask->width; x++)
                row[x] = row[x] >= 100 ? 255 : 0;
        }
}

void paint_integral(const visum_image *table, const visum_image *photo, visum_integral_kind kind)
{
    visum_stream *cpu = NULL;
    visum_image image;
    require(visum_stream_create(&cpu, "cpu"));
    require(visum_image_alloc(&image, NULL, VISUM_U8, table->width - 1, table->height - 1,
                              table->channels, table->batch));
    paint_photo(&image, photo, 0);
    visum_integral_options options = visum_integral_defaults();
    options.kind = kind;
    options.dtype = table->type;
    require(visum_integral(cpu, &image, table, &options));
    require(visum_image_free(&image));
    visum_stream_destroy(cpu);
}

void paint_map(const visum_image *map, int axis)
{
    const double centre[] = {(double)map->width / 2, (double)map->height / 2};
    const double corner = centre[0] * centre[0] + centre[1] * centre[1];
    for (int64_t row = 0; row < map->batch * map->height; row++) {
        float *values = (float *)visum_element_at(map, row / map->height, row % map->height, 0, 0);
        for (int64_t x = 0; x < map->width; x++) {
            const double away[] = {(double)x - centre[0], (double)(row % map->height) - centre[1]};
            const double shrink = 1 - 0.1 * (away[0] * away[0] + away[1] * away[1]) / corner;
            values[x] = (float)(centre[axis] + away[axis] * shrink);
        }
    }
}

void paint_boxes(const visum_image *boxes, int64_t in_a_cluster)
{
    const int64_t clusters = visum_div_up(boxes->height, in_a_cluster);
    const double extent = 200 * sqrt((double)clusters);
    random_state random = {1};
    for (int64_t row = 0; row < boxes->batch * boxes->height; row++) {
        random_state cluster = {(uint64_t)random_between(&random, 1, clusters)};
        const double side = 30 + 100 * random_unit(&cluster);
        double numbers[4];
        for (int i = 0; i < 4; i++)
            numbers[i] =
                (i < 2 ? extent * random_unit(&cluster) : side) + 0.2 * side * random_unit(&random);
        visum_narrow_values(visum_element_at(boxes, row / boxes->height, row % boxes->height, 0, 0),
                            boxes->type, 4, numbers, 4);
    }
}

void paint_scores(const visum_image *scores)
{
    random_state random = {2};
    for (int64_t i = 0; i < scores->batch * scores->width; i++)
        *(float *)visum_element_at(scores, i / scores->width, 0, i % scores->width, 0) =
            (float)random_unit(&random);
}
