/* The definition of non-local means. */
#include <stdlib.h>

#include "ops/denoise/nlmeans_host.h"

/* One image with its border, in floats, which hold every u8 and u16 exactly. A video's other
 * frames follow below it. */
typedef struct extended {
    const nlmeans_pass *pass;
    float *samples;
    int64_t margin, width, height;
} extended;

static float *pixel_at(const extended *image, int64_t x, int64_t y)
{
    return image->samples +
           ((y + image->margin) * image->width + x + image->margin) * image->pass->channels;
}

static void extend(const extended *image, const visum_view *from, int64_t n, int64_t top)
{
    const nlmeans_pass *pass = image->pass;
    const float scale = pass->in_floats ? pass->prescale : 1;
    for (int64_t y = -image->margin; y < pass->src.height + image->margin; y++) {
        for (int64_t x = -image->margin; x < pass->src.width + image->margin; x++) {
            const int64_t row = visum_border_index(y, pass->src.height, pass->border);
            const int64_t column = visum_border_index(x, pass->src.width, pass->border);
            for (int c = 0; c < pass->channels; c++)
                pixel_at(image, x, top + y)[c] =
                    row < 0 || column < 0
                        ? 0
                        : scale * visum_load_sample(visum_row(from, n, row),
                                                    column * pass->channels + c, pass->type);
        }
    }
}

static int64_t integer_distance(const extended *image, int64_t x, int64_t y, int dx, int64_t dy)
{
    const nlmeans_pass *pass = image->pass;
    const int t = pass->patch_radius;
    int64_t distance = 0;
    for (int j = -t; j <= t; j++) {
        const float *own = pixel_at(image, x - t, y + j);
        const float *other = pixel_at(image, x + dx - t, y + dy + j);
        for (int i = 0; i < (2 * t + 1) * pass->channels; i++) {
            const int64_t difference = (int64_t)(own[i] - other[i]);
            distance += pass->l1 ? llabs(difference) : difference * difference;
        }
    }
    return distance;
}

static void average_integers(const extended *image, int64_t x, int64_t y, float *result)
{
    const nlmeans_pass *pass = image->pass;
    uint64_t sums[NLMEANS_MAX_CHANNELS] = {0}, weights = 0;
    const int side = 2 * pass->search_radius + 1;
    for (int row = 0; row < side * (pass->other_frames + 1); row++) {
        const int64_t dy = row / side * image->height + row % side - pass->search_radius;
        for (int dx = -pass->search_radius; dx <= pass->search_radius; dx++) {
            const int64_t index = integer_distance(image, x, y, dx, dy) >> pass->shift;
            const uint64_t weight = (uint64_t)pass->table[visum_min(index, pass->last_index)];
            weights += weight;
            for (int c = 0; c < pass->channels; c++)
                sums[c] += weight * (uint64_t)pixel_at(image, x + dx, y + dy)[c];
        }
    }
    for (int c = 0; c < pass->channels && weights; c++) {
        const uint64_t average = (sums[c] + weights / 2) / weights;
        result[c] = (float)average;
    }
}

static float float_distance(const extended *image, int64_t x, int64_t y, int dx, int dy)
{
    const nlmeans_pass *pass = image->pass;
    float patch = 0;
    for (int i = -pass->patch_radius; i <= pass->patch_radius; i++) {
        float column = 0;
        for (int j = -pass->patch_radius; j <= pass->patch_radius; j++) {
            const float *own = pixel_at(image, x + i, y + j);
            const float *other = pixel_at(image, x + dx + i, y + dy + j);
            float pixel = 0;
            for (int c = 0; c < pass->channels; c++)
                pixel += pass->l1 ? visum_fabsf(own[c] - other[c])
                                  : (own[c] - other[c]) * (own[c] - other[c]);
            column += pixel;
        }
        patch += column;
    }
    return patch;
}

static void average_floats(const extended *image, int64_t x, int64_t y, float *centre)
{
    const nlmeans_pass *pass = image->pass;
    const int s = pass->search_radius;
    float sums[NLMEANS_MAX_CHANNELS] = {0}, weights = 1;
    for (int dy = 0; dy <= s; dy++) {
        for (int sign = -1; sign <= 1; sign += 2) {
            for (int dx = nlmeans_first_dx(s, dy); dx <= s; dx++) {
                const int right = sign * dx, down = sign * dy;
                const float weight = nlmeans_float_weight(float_distance(image, x, y, right, down),
                                                          pass->exponent_scale, pass->l1);
                weights += weight;
                for (int c = 0; c < pass->channels && weight > 0; c++)
                    sums[c] += weight *
                               (pixel_at(image, x + right, y + down)[c] - pixel_at(image, x, y)[c]);
            }
        }
    }
    for (int c = 0; c < pass->channels; c++)
        centre[c] = nlmeans_float_result(centre[c], sums[c], weights, pass->prescale);
}

static void filter_pixel(const extended *image, int64_t n, int64_t x, int64_t y)
{
    const nlmeans_pass *pass = image->pass;
    float pixel[NLMEANS_MAX_CHANNELS];
    for (int c = 0; c < pass->channels; c++)
        pixel[c] =
            visum_load_sample(visum_row(&pass->src, n, y), x * pass->channels + c, pass->type);
    (pass->in_floats ? average_floats : average_integers)(image, x, y, pixel);
    for (int c = 0; c < pass->channels; c++)
        if (pass->written_channels >> c & 1)
            visum_store_sample(visum_row(&pass->dst, n, y), x * pass->channels + c, pass->type,
                               pixel[c]);
}

void visum_nlmeans_run_reference(visum_call *call, nlmeans_pass *pass)
{
    visum_nlmeans_make_host_table(call, pass);
    extended image = {.pass = pass, .margin = pass->patch_radius + pass->search_radius};
    image.width = pass->src.width + 2 * image.margin;
    image.height = pass->src.height + 2 * image.margin;
    image.samples = visum_scratch(call, image.width * image.height * (pass->other_frames + 1) *
                                            pass->channels * (int64_t)sizeof(float));
    for (int64_t n = 0; n < pass->src.batch && visum_call_live(call); n++) {
        extend(&image, &pass->src, n, 0);
        for (int32_t i = 0; i < pass->other_frames; i++)
            extend(&image, &pass->frames, nlmeans_other_frame(pass, i), (i + 1) * image.height);
        for (int64_t y = 0; y < pass->src.height; y++)
            for (int64_t x = 0; x < pass->src.width; x++)
                filter_pixel(&image, n, x, y);
    }
}
