/* The mean of frames, on a tile. Its loops are plain enough for the compiler to make vectors. */
#include <string.h>

#include "simd/simd.h"

#include "ops/denoise/denoise_host.h"

enum { WIDTH = CPU_BLEND_WIDTH, SPAN = WIDTH + 2 * BLEND_RADIUS };

typedef struct blend_tile {
    int64_t left, top;
    int32_t width, height;
    float per_sigma;
    float row_sums[BLEND_SIDE][WIDTH], row_squares[BLEND_SIDE][WIDTH]; /* a ring of rows */
    float sums[CPU_BLEND_HEIGHT][3][WIDTH];
} blend_tile;

static void sum_across(float *restrict to, const float *restrict from, int32_t width)
{
    for (int32_t x = 0; x < width; x++) {
        float sum = from[x];
        VISUM_UNROLL
        for (int i = 1; i < BLEND_SIDE; i++)
            sum += from[x + i];
        to[x] = sum;
    }
}

/* `row` counts from the top of the tile's windows. */
VISUM_INLINE void measure_row(const blend_args *args, blend_tile *tile, int32_t frame, int32_t row,
                              visum_type type, int32_t channels)
{
    const int64_t y = visum_clamp(tile->top + row - BLEND_RADIUS, 0, args->mean.height - 1),
                  start = tile->left - BLEND_RADIUS, first = visum_max(-start, 0),
                  span = tile->width + 2 * BLEND_RADIUS,
                  end = visum_min(span, args->mean.width - start);
    const uint8_t *other = visum_row(&args->frames, frame, y),
                  *guide = visum_row(&args->first.dst, 0, y);
    const float per_sigma = tile->per_sigma;
    float sums[SPAN] = {0}, squares[SPAN] = {0};
    for (int64_t i = first; i < end; i++) {
        const misfit own = pixel_misfit(other, guide, start + i, per_sigma, type, channels);
        sums[i] = own.sum;
        squares[i] = own.squares;
    }
    for (int64_t i = first ? 0 : end; i < span; i = i + 1 == first ? end : i + 1) {
        sums[i] = sums[visum_clamp(i, first, end - 1)];
        squares[i] = squares[visum_clamp(i, first, end - 1)];
    }
    sum_across(tile->row_sums[row % BLEND_SIDE], sums, tile->width);
    sum_across(tile->row_squares[row % BLEND_SIDE], squares, tile->width);
}

static void weigh_row(float *restrict weights, const blend_tile *tile, int32_t row,
                      int32_t channels)
{
    const float *sums[BLEND_SIDE], *squares[BLEND_SIDE];
    for (int i = 0; i < BLEND_SIDE; i++) {
        sums[i] = tile->row_sums[(row + i) % BLEND_SIDE];
        squares[i] = tile->row_squares[(row + i) % BLEND_SIDE];
    }
    for (int32_t x = 0; x < tile->width; x++) {
        misfit window = {sums[0][x], squares[0][x]};
        VISUM_UNROLL
        for (int i = 1; i < BLEND_SIDE; i++)
            window = add_misfits(window, (misfit){sums[i][x], squares[i][x]});
        weights[x] = neighbour_weight(window, channels);
    }
}

VISUM_INLINE void add_neighbour(const blend_args *args, blend_tile *tile, int32_t frame,
                                visum_type type, int32_t channels)
{
    const int64_t left = tile->left, width = tile->width;
    for (int32_t row = -2 * BLEND_RADIUS; row < tile->height; row++) {
        measure_row(args, tile, frame, row + 2 * BLEND_RADIUS, type, channels);
        if (row < 0)
            continue;
        float weights[WIDTH];
        weigh_row(weights, tile, row, channels);
        const uint8_t *other = visum_row(&args->frames, frame, tile->top + row),
                      *guide = visum_row(&args->first.dst, 0, tile->top + row);
        for (int64_t x = 0; x < width; x++)
            for (int32_t c = 0; c < count_colors(channels); c++)
                tile->sums[row][c][x] +=
                    weights[x] * blend_difference(other, guide, (left + x) * channels + c, type);
    }
}

VISUM_INLINE void blend(const blend_args *given, int64_t index, visum_type type, int32_t channels)
{
    const blend_args args = *given;
    const float sigma = sigma_to_remove(&args.first, args.first.levels);
    blend_tile tile;
    const int64_t left = tile.left = index % args.tiles.across * WIDTH,
                  top = tile.top = index / args.tiles.across * CPU_BLEND_HEIGHT;
    const int32_t width = tile.width = (int32_t)visum_min(WIDTH, args.mean.width - left);
    tile.height = (int32_t)visum_min(CPU_BLEND_HEIGHT, args.mean.height - top);
    tile.per_sigma = sigma > 0 ? 1 / sigma : 0;
    for (int32_t row = 0; row < tile.height; row++)
        memset(tile.sums[row], 0, (size_t)count_colors(channels) * sizeof **tile.sums);
    for (int32_t frame = 0; sigma > 0 && frame < args.frames.batch; frame++)
        if (frame != args.own)
            add_neighbour(&args, &tile, frame, type, channels);
    for (int32_t row = 0; row < tile.height; row++)
        for (int32_t x = 0; x < width; x++)
            for (int32_t c = 0; c < channels; c++)
                store_mean(&args, sigma, left + x, top + row, c,
                           c < count_colors(channels) ? tile.sums[row][c][x] : 0, type, channels);
}

void VISUM_SIMD(visum_denoise_blend)(const void *context, int64_t index, int worker)
{
    const noise_photo *src = &((const blend_args *)context)->first.src;
    (void)worker;
    if (src->type == VISUM_U8 && src->channels == 1)
        blend(context, index, VISUM_U8, 1);
    else if (src->type == VISUM_U8 && src->channels == 3)
        blend(context, index, VISUM_U8, 3);
    else if (src->type == VISUM_U16 && src->channels == 1)
        blend(context, index, VISUM_U16, 1);
    else
        blend(context, index, src->type, src->channels);
}
