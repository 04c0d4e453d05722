#include "cuda/device.h"
#include "ops/denoise/blend.h"

enum {
    STAGED_ROWS = BLEND_HEIGHT + 2 * BLEND_RADIUS,
    STAGED_COLUMNS = BLEND_WIDTH + 2 * BLEND_RADIUS
};

VISUM_INLINE void measure_tile(const blend_args *args, int32_t frame, int64_t left, int64_t top,
                               float per_sigma)
{
    blend_shared *shared = (blend_shared *)visum_shared();
    const noise_photo *src = &args->first.src;
    VISUM_NO_UNROLL
    for (int32_t i = visum_thread(); i < STAGED_ROWS * STAGED_COLUMNS; i += BLEND_THREADS) {
        const int32_t row = i / STAGED_COLUMNS, column = i % STAGED_COLUMNS;
        const int64_t y = visum_clamp(top + row - BLEND_RADIUS, 0, src->view.height - 1);
        shared->pixels[row][column] =
            pixel_misfit(visum_row(&args->frames, frame, y), visum_row(&args->first.dst, 0, y),
                         visum_clamp(left + column - BLEND_RADIUS, 0, src->view.width - 1),
                         per_sigma, src->type, src->channels);
    }
    visum_barrier();
    VISUM_NO_UNROLL
    for (int32_t row = visum_warp(); row < STAGED_ROWS; row += BLEND_THREADS / 32) {
        misfit total = shared->pixels[row][visum_lane()];
        VISUM_UNROLL
        for (int i = 1; i < BLEND_SIDE; i++)
            total = add_misfits(total, shared->pixels[row][visum_lane() + i]);
        shared->rows[row][visum_lane()] = total;
    }
    visum_barrier();
}

VISUM_INLINE void add_neighbour(const blend_args *args, float sums[3], int32_t frame, int64_t x,
                                int64_t y, int32_t row)
{
    const blend_shared *shared = (const blend_shared *)visum_shared();
    const noise_photo *src = &args->first.src;
    misfit window = shared->rows[row][visum_lane()];
    VISUM_UNROLL
    for (int i = 1; i < BLEND_SIDE; i++)
        window = add_misfits(window, shared->rows[row + i][visum_lane()]);
    const float weight = neighbour_weight(window, src->channels);
    VISUM_UNROLL
    for (int c = 0; c < 3; c++)
        if (c < src->planes)
            sums[c] += weight * blend_difference(visum_row(&args->frames, frame, y),
                                                 visum_row(&args->first.dst, 0, y),
                                                 x * src->channels + c, src->type);
}

VISUM_KERNEL(denoise_blend, blend_args, BLEND_THREADS, 3)
{
    const noise_photo *src = &args.first.src;
    const int32_t row = visum_warp() * BLEND_ROWS;
    const int64_t left = (int64_t)(visum_block() % args.tiles.across) * BLEND_WIDTH,
                  top = (int64_t)(visum_block() / args.tiles.across) * BLEND_HEIGHT,
                  x = left + visum_lane(),
                  rows = x < src->view.width ? src->view.height - top - row : 0;
    const float sigma = sigma_to_remove(&args.first, args.first.levels);
    float sums[BLEND_ROWS][3] = {{0}};
    VISUM_NO_UNROLL
    for (int32_t frame = 0; frame < args.frames.batch; frame++) {
        if (frame == args.own || sigma == 0)
            continue;
        measure_tile(&args, frame, left, top, 1 / sigma);
        VISUM_UNROLL
        for (int i = 0; i < BLEND_ROWS; i++)
            if (i < rows)
                add_neighbour(&args, sums[i], frame, x, top + row + i, row + i);
    }
    VISUM_UNROLL
    for (int i = 0; i < BLEND_ROWS; i++) {
        VISUM_NO_UNROLL
        for (int32_t c = 0; c < src->channels; c++)
            if (i < rows)
                store_mean(&args, sigma, x, top + row + i, c,
                           c == 0   ? sums[i][0]
                           : c == 1 ? sums[i][1]
                                    : sums[i][2],
                           src->type, src->channels);
    }
}
