/* The arithmetic of denoise, shared by C and CUDA. Each opponent plane, in units of sigma, goes
 * through two stages of its own, and a third joins the planes:
 *
 * 1. Non-local means makes a guide: a fair guess at the clean plane.
 * 2. A Wiener filter in sliding 8x8 DCT blocks takes the guide's spectrum for the signal's, and
 *    gives the noise to remove.
 * 3. The noise is subtracted, and the bias of clipping undone.
 *
 * Where a sum is not written here, denoise_ref.c gives its order. */
#ifndef VISUM_OPS_DENOISE_DENOISE_H
#define VISUM_OPS_DENOISE_DENOISE_H

#include "ops/denoise/noise.h"

typedef struct denoise_args {
    noise_photo src;
    visum_view dst;
    const noise_level *levels;
    float *guide;   /* dense planes, photo after photo */
    int16_t *noise; /* likewise, in NOISE_STEPS to a sigma */
    float sigma;    /* negative: the estimate */
    /* If the photo is a mean of frames: the level of one, and the share of its noise that is left
     * if theirs is independent. */
    const noise_level *before_mean;
    float least_share;
} denoise_args;

enum { NOISE_STEPS = 1024 };

VISUM_INLINE float sigma_of_photo(const denoise_args *args, const noise_level *level)
{
    /* So little in 8 bits is invisible, and is in any clean photo. */
    if (args->sigma < 0 && args->src.type == VISUM_U8 && level->sigma < 1.5f)
        return 0;
    const float wanted = args->sigma < 0 ? level->sigma : args->sigma;
    const float range = level->max - level->min;
    const float sigma = wanted < range ? wanted : range;
    /* With less, squares in units of sigma could overflow. */
    const float magnitude = level->max > -level->min ? level->max : -level->min;
    return sigma > magnitude * 0x1p-48f && sigma > 0x1p-100f ? sigma : 0;
}

/* 0 if the photo is to be copied. */
VISUM_INLINE float sigma_to_remove(const denoise_args *args, const noise_level *level)
{
    if (!args->before_mean)
        return sigma_of_photo(args, level);
    /* Frames that repeat, or were compressed together, share their noise, and then more is left. */
    const float most = sigma_of_photo(args, args->before_mean), least = most * args->least_share;
    return level->sigma < least ? least : level->sigma < most ? level->sigma : most;
}

/* Planes and tiles. */

typedef struct denoise_plane {
    int64_t image;
    int32_t index;
    float scale; /* to units of sigma; 0 if the photo is to be copied */
    float *guide;
    int16_t *noise;
} denoise_plane;

/* `number` counts through the batch. */
VISUM_INLINE denoise_plane find_plane(const denoise_args *args, int64_t number)
{
    const int64_t start = number * args->src.view.width * args->src.view.height;
    const int64_t image = args->src.planes == 1 ? number : number / 3;
    denoise_plane plane = {image, (int32_t)(number - image * args->src.planes), 0,
                           args->guide + start, args->noise + start};
    const float sigma = sigma_to_remove(args, &args->levels[image]);
    const float scale = args->src.planes == 1             ? 1
                        : args->levels[image].gray_as_rgb ? 1.0f / 3
                                                          : opponent_scale[plane.index];
    if (sigma > 0)
        plane.scale = scale / sigma;
    return plane;
}

VISUM_INLINE int64_t reflect(int64_t i, int64_t size)
{
    return visum_border_index(i, size, VISUM_BORDER_REFLECT);
}

VISUM_INLINE float plane_sample(const denoise_plane *plane, const uint8_t *row, int64_t x,
                                visum_type type, int32_t channels)
{
    const float first = load_measurement(row, x * channels, type);
    if (channels < 3)
        return first * plane->scale;
    const float green = load_measurement(row, x * channels + 1, type);
    const float last = load_measurement(row, x * channels + 2, type);
    return OPPONENT(plane->index, first, green, last) * plane->scale;
}

/* At any position. */
VISUM_INLINE float noisy_at(const denoise_args *args, const denoise_plane *plane, int64_t x,
                            int64_t y)
{
    const visum_view *view = &args->src.view;
    return plane_sample(plane, visum_row(view, plane->image, reflect(y, view->height)),
                        reflect(x, view->width), args->src.type, args->src.channels);
}

VISUM_INLINE float guide_at(const denoise_args *args, const denoise_plane *plane, int64_t x,
                            int64_t y)
{
    const visum_view *view = &args->src.view;
    return plane->guide[reflect(y, view->height) * view->width + reflect(x, view->width)];
}

typedef struct denoise_tile {
    denoise_plane plane;
    int64_t left, top;
    int32_t width, height; /* cut to the photo */
} denoise_tile;

VISUM_INLINE int64_t count_tiles(const denoise_args *args, int32_t width, int32_t height)
{
    const visum_view *view = &args->src.view;
    return visum_div_up(view->width, width) * visum_div_up(view->height, height) *
           args->src.planes * view->batch;
}

VISUM_INLINE denoise_tile find_tile(const denoise_args *args, int64_t index, int32_t width,
                                    int32_t height)
{
    const visum_view *view = &args->src.view;
    const int64_t columns = visum_div_up(view->width, width);
    const int64_t rows = visum_div_up(view->height, height), row = index / columns;
    const int64_t left = (index - row * columns) * width, top = row % rows * height;
    const denoise_tile tile = {find_plane(args, row / rows), left, top,
                               (int32_t)visum_min(width, view->width - left),
                               (int32_t)visum_min(height, view->height - top)};
    return tile;
}

/* Stage 1. A cell is a pixel of an even row and the one below it; the two share their weights,
 * which halves the work. A patch is 5 cells wide and 2 high. For each offset, a cell's weight is
 * the sum of those of the 3x2 patches that are centred on it or beside it. */

enum {
    SEARCH = 5,       /* the radius of the disc of offsets */
    GUIDE_HALO_X = 3, /* how far those patches reach beyond the cell */
    GUIDE_HALO_Y = 2,
    GUIDE_REACH_X = SEARCH + GUIDE_HALO_X,
    GUIDE_REACH_Y = SEARCH + GUIDE_HALO_Y
};

/* The greatest vertical offset that goes with a horizontal one. */
VISUM_INLINE int32_t search_height(int32_t dx)
{
    return visum_min32(SEARCH, 7 - (dx < 0 ? -dx : dx));
}

/* Patches that differ by noise alone have a mean squared difference of 2; from about 3 on, they get
 * no weight. Chroma has less detail to lose. */
VISUM_INLINE float distance_limit(int32_t plane)
{
    return 20 * (plane ? 3.2f : 2.8f);
}

VISUM_INLINE lanes patch_weight(lanes distance, float limit)
{
    return lanes_max(limit - distance, lanes_splat(0));
}

/* From the weighted sum of the other pixels' differences. The pixel's own weight is small. */
VISUM_INLINE lanes guide_value(lanes noisy, lanes sum, lanes weight)
{
    return noisy + sum / (weight + 18.0f);
}

/* Stage 2. Blocks start at every column and every even row. They share the vertical transforms, so
 * the work on a row of blocks is: transform_column() for each column, filter_block() for each
 * block, and gather_column() for each column. */

enum {
    WIENER_COLUMNS = 128,
    WIENER_WIDTH = WIENER_COLUMNS - 14, /* the columns that all their 8 blocks cover */
    WIENER_STRIDE = WIENER_COLUMNS + 16
};

/* A row of blocks. The first index is the vertical frequency, and the last the column. */
typedef struct wiener_row {
    float noisy[8][WIENER_STRIDE], guide[8][WIENER_STRIDE];
    float noise[8][8][WIENER_STRIDE]; /* of the block that starts there, at each of its columns */
    float weight[WIENER_STRIDE];
} wiener_row;

/* The last 8 rows of a column's sums over blocks. */
typedef struct wiener_sums {
    lanes noise[8], weight[8];
} wiener_sums;

/* sqrt(dct8_power[k] / (0.69 + 0.096 k)). The guide has lost some signal at the low
 * frequencies and kept some noise at the high ones, so it counts for more at the former. */
VISUM_TABLE float guide_gain[8] = {0.427f, 0.288f, 0.289f, 0.305f, 0.342f, 0.417f, 0.582f, 1.100f};

/* Kaiser's, with beta 1.5. */
VISUM_TABLE float block_window[8] = {0.61f, 0.79f, 0.92f, 0.99f, 0.99f, 0.92f, 0.79f, 0.61f};

VISUM_INLINE void transform_column(wiener_row *row, int32_t x, const lanes noisy[8],
                                   const lanes guide[8])
{
    lanes noisy_bands[8], guide_bands[8];
    VISUM_UNROLL
    for (int y = 0; y < 8; y++) {
        noisy_bands[y] = noisy[y];
        guide_bands[y] = guide[y];
    }
    dct8(noisy_bands);
    dct8(guide_bands);
    VISUM_UNROLL
    for (int v = 0; v < 8; v++) {
        lanes_store(&row->noisy[v][x], noisy_bands[v]);
        lanes_store(&row->guide[v][x], guide_bands[v]);
    }
}

/* Wiener's 1 / (1 + signal^2). The reciprocal is taken on the float's bits, which is exact at the
 * powers of two and linear between them: as good a curve as the true one, with no division. */
VISUM_INLINE lanes noise_share(lanes signal)
{
    return lanes_from_bits(0x7f000000 - lanes_to_bits(signal * signal + 1.0f));
}

/* Replaces band v of 8 columns by its noise. Returns the sum of the noise's shares. */
VISUM_INLINE lanes filter_band(int v, int32_t plane, lanes noisy[8], lanes guide[8])
{
    dct8(noisy);
    dct8(guide);
    const float gain = guide_gain[v] * (plane ? 0.885f : 1.0f);
    lanes shares = lanes_splat(0);
    VISUM_UNROLL
    for (int u = 0; u < 8; u++) {
        const lanes share = noise_share(guide[u] * (gain * guide_gain[u]));
        /* A block's mean is never small, but the guide knows it better, having seen more. */
        const bool is_mean = !u && !v;
        noisy[u] = is_mean ? (noisy[u] - guide[u]) * 0.8f : noisy[u] * share;
        if (!is_mean)
            shares += share;
    }
    inverse_dct8(noisy);
    return shares;
}

/* A block that keeps few coefficients keeps little noise, and counts for more. */
VISUM_INLINE lanes block_weight(lanes shares)
{
    return 1.0f / (64.0f - shares);
}

VISUM_INLINE void filter_block(wiener_row *row, int32_t x, int32_t plane)
{
    lanes shares = lanes_splat(0);
    VISUM_UNROLL
    for (int v = 0; v < 8; v++) {
        lanes noisy[8], guide[8];
        VISUM_UNROLL
        for (int i = 0; i < 8; i++) {
            noisy[i] = lanes_load(&row->noisy[v][x + i]);
            guide[i] = lanes_load(&row->guide[v][x + i]);
        }
        shares += filter_band(v, plane, noisy, guide);
        VISUM_UNROLL
        for (int i = 0; i < 8; i++)
            lanes_store(&row->noise[v][i][x], noisy[i]);
    }
    lanes_store(&row->weight[x], block_weight(shares));
}

/* Moves the sums down two rows, and adds a row of blocks. That completes their first two rows. */
VISUM_INLINE void add_block_row(wiener_sums *sums, lanes bands[8], lanes weight)
{
    inverse_dct8(bands);
    VISUM_UNROLL
    for (int y = 0; y < 8; y++) {
        sums->noise[y] = (y < 6 ? sums->noise[y + 2] : lanes_splat(0)) + bands[y] * block_window[y];
        sums->weight[y] = (y < 6 ? sums->weight[y + 2] : lanes_splat(0)) + weight * block_window[y];
    }
}

/* For column x + 7, which blocks x to x + 7 cover. */
VISUM_INLINE void gather_column(const wiener_row *row, int32_t x, wiener_sums *sums)
{
    lanes bands[8], total = lanes_splat(0);
    VISUM_UNROLL
    for (int i = 0; i < 8; i++) {
        const lanes weight = lanes_load(&row->weight[x + 7 - i]) * block_window[i];
        total = i ? total + weight : weight;
        VISUM_UNROLL
        for (int v = 0; v < 8; v++) {
            const lanes noise = lanes_load(&row->noise[v][i][x + 7 - i]) * weight;
            bands[v] = i ? bands[v] + noise : noise;
        }
    }
    add_block_row(sums, bands, total);
}

/* Row 0 or 1 of the sums, ready to be rounded to 16 bits. The transforms left a factor of 64. */
VISUM_INLINE lanes noise_in_steps(const wiener_sums *sums, int y)
{
    const lanes steps = sums->noise[y] / sums->weight[y] * (NOISE_STEPS / 64.0f);
    return lanes_min(lanes_max(steps, lanes_splat(-INT16_MAX)), lanes_splat(INT16_MAX));
}

/* Stage 3. */

typedef struct denoise_finish {
    float sigma, per_sigma;
    float step[3];                /* what a step of each plane's noise is in the channels */
    float min, max;               /* of the photo */
    float black_bias, white_bias; /* sigma, or 0 if the photo was not clipped at that end */
} denoise_finish;

VISUM_INLINE denoise_finish plan_finish(const denoise_args *args, int64_t image)
{
    const noise_level *level = &args->levels[image];
    const float sigma = sigma_to_remove(args, level), step = sigma * (1.0f / NOISE_STEPS);
    const bool is_gray = args->src.planes == 1 || level->gray_as_rgb;
    const denoise_finish finish = {sigma,
                                   sigma > 0 ? 1 / sigma : 0,
                                   {is_gray ? step : step * opponent_scale[0],
                                    step * opponent_scale[1], step * opponent_scale[2]},
                                   level->min,
                                   level->max,
                                   level->min == 0 ? sigma : 0,
                                   level->max_is_white ? sigma : 0};
    return finish;
}

/* The noise in channel c of a pixel, whose planes are `plane_size` apart. */
VISUM_INLINE float channel_noise(const denoise_finish *finish, const int16_t *noise,
                                 int64_t plane_size, int32_t planes, int32_t c)
{
    const float luma = (float)noise[0] * finish->step[0];
    if (planes == 1)
        return luma;
    const float red_blue = (float)noise[plane_size] * finish->step[1];
    const float magenta = (float)noise[2 * plane_size] * finish->step[2];
    return c == 1 ? luma - 2 * magenta : (luma + magenta) + (c ? -red_blue : red_blue);
}

/* Clipped noise has a mean that points away from the limit. This is that mean, for a denoised value
 * at `distance` from the limit, both in sigmas: a fit to the inverse of the clipped Gaussian's. */
VISUM_INLINE lanes clipping_bias(lanes distance)
{
    const lanes root = lanes_max(0.975f - distance * 0.22f, lanes_splat(0));
    const lanes square = root * root, fourth = square * square;
    return fourth * fourth;
}

VISUM_INLINE lanes undo_clipping(const denoise_finish *finish, lanes value)
{
    const lanes min = lanes_splat(finish->min), max = lanes_splat(finish->max);
    value = lanes_min(lanes_max(value, min), max);
    value = value - clipping_bias((value - min) * finish->per_sigma) * finish->black_bias +
            clipping_bias((max - value) * finish->per_sigma) * finish->white_bias;
    return lanes_min(lanes_max(value, min), max);
}

VISUM_INLINE void finish_pixel(const denoise_args *args, const denoise_finish *finish,
                               int64_t image, int64_t x, int64_t y)
{
    const noise_photo *src = &args->src;
    const int64_t plane_size = src->view.width * src->view.height;
    const int16_t *noise = args->noise + image * src->planes * plane_size + y * src->view.width + x;
    const uint8_t *from = visum_row(&src->view, image, y);
    uint8_t *to = visum_row(&args->dst, image, y);
    const int size = visum_element_size(src->type);
    for (int32_t c = 0; c < src->channels; c++) {
        const int64_t i = x * src->channels + c;
        const float sample = visum_load_sample(from, i, src->type);
        if (c >= src->planes || finish->sigma == 0 || !is_measurement(sample)) {
            visum_store_bits(to + i * size, size, visum_load_bits(from + i * size, size));
            continue;
        }
        const float value = sample - channel_noise(finish, noise, plane_size, src->planes, c);
        const lanes clean = undo_clipping(finish, lanes_splat(value));
        visum_store_sample(to, i, src->type, lane_of(&clean, 0));
    }
}

/* The GPU's tiles. */

enum {
    GPU_GUIDE_WARPS = 4,
    GPU_GUIDE_WARP_WIDTH = 32 - 2 * GUIDE_HALO_X,
    GPU_GUIDE_WIDTH = GPU_GUIDE_WARPS * GPU_GUIDE_WARP_WIDTH,
    GPU_GUIDE_HEIGHT = 16,
    GPU_WIENER_HEIGHT = 64,
    GPU_FINISH_THREADS = 256
};

typedef struct gpu_guide_window {
    float noisy[GPU_GUIDE_HEIGHT + 2 * GUIDE_REACH_Y][GPU_GUIDE_WIDTH + 2 * GUIDE_REACH_X];
} gpu_guide_window;

#endif
