#include "cuda/device.h"
#include "ops/denoise/denoise.h"

/* Stage 1. A thread keeps a column of the tile in registers, and gets the columns beside it from
 * the other lanes; so the outer three lanes on each side of a warp give no result. */

enum {
    CELLS = GPU_GUIDE_HEIGHT / 2,
    COLUMN_ROWS = GPU_GUIDE_HEIGHT + 2 * GUIDE_HALO_Y,
    WINDOW_WIDTH = GPU_GUIDE_WIDTH + 2 * GUIDE_REACH_X
};

typedef struct guide_column {
    float noisy[COLUMN_ROWS], sums[GPU_GUIDE_HEIGHT], totals[CELLS];
} guide_column;

VISUM_INLINE float from_lane(float value, int32_t offset)
{
    return visum_shuffle_float(value, visum_lane() + offset);
}

VISUM_INLINE float weigh_patch(float column_distance, float limit)
{
    const float pair = column_distance + from_lane(column_distance, 1);
    return patch_weight(from_lane(pair, -2) + pair + from_lane(column_distance, 2), limit);
}

VISUM_INLINE void add_neighbours(guide_column *column, const float *neighbours, float limit)
{
    float differences[COLUMN_ROWS], distances[CELLS + 2], patches[CELLS + 1];
    VISUM_UNROLL
    for (int y = 0; y < COLUMN_ROWS; y++)
        differences[y] = neighbours[y * WINDOW_WIDTH] - column->noisy[y];
    VISUM_UNROLL
    for (int j = 0; j < CELLS + 2; j++)
        distances[j] = differences[2 * j] * differences[2 * j] +
                       differences[2 * j + 1] * differences[2 * j + 1];
    VISUM_UNROLL
    for (int j = 0; j < CELLS + 1; j++)
        patches[j] = weigh_patch(distances[j] + distances[j + 1], limit);
    VISUM_UNROLL
    for (int j = 0; j < CELLS; j++) {
        const float own = patches[j] + patches[j + 1];
        const float weight = from_lane(own, -1) + own + from_lane(own, 1);
        column->totals[j] += weight;
        column->sums[2 * j] += weight * differences[GUIDE_HALO_Y + 2 * j];
        column->sums[2 * j + 1] += weight * differences[GUIDE_HALO_Y + 2 * j + 1];
    }
}

VISUM_INLINE void search(guide_column *column, const float *own, float limit)
{
    VISUM_NO_UNROLL
    for (int32_t dx = -SEARCH; dx <= SEARCH; dx++) {
        VISUM_NO_UNROLL
        for (int32_t dy = -search_height(dx); dy <= search_height(dx); dy++)
            if (dx || dy)
                add_neighbours(column, own + dy * WINDOW_WIDTH + dx, limit);
    }
}

VISUM_KERNEL(denoise_guide, denoise_args, 32 * GPU_GUIDE_WARPS, 5)
{
    const denoise_tile tile = find_tile(&args, visum_block(), GPU_GUIDE_WIDTH, GPU_GUIDE_HEIGHT);
    if (tile.plane.scale == 0)
        return;
    gpu_guide_window *window = (gpu_guide_window *)visum_shared();
    if (visum_thread() < WINDOW_WIDTH)
        for (int32_t y = 0; y < GPU_GUIDE_HEIGHT + 2 * GUIDE_REACH_Y; y++)
            window->noisy[y][visum_thread()] =
                noisy_at(&args, &tile.plane, tile.left - GUIDE_REACH_X + visum_thread(),
                         tile.top - GUIDE_REACH_Y + y);
    visum_barrier();
    if (visum_warp() * GPU_GUIDE_WARP_WIDTH >= tile.width)
        return;

    const int32_t x = visum_warp() * GPU_GUIDE_WARP_WIDTH + visum_lane() - GUIDE_HALO_X;
    const float *own = &window->noisy[SEARCH][GUIDE_REACH_X + x];
    guide_column column = {{0}, {0}, {0}};
    VISUM_UNROLL
    for (int y = 0; y < COLUMN_ROWS; y++)
        column.noisy[y] = own[y * WINDOW_WIDTH];
    search(&column, own, distance_limit(tile.plane.index));

    if (visum_lane() < GUIDE_HALO_X || visum_lane() >= 32 - GUIDE_HALO_X || x >= tile.width)
        return;
    VISUM_UNROLL
    for (int y = 0; y < GPU_GUIDE_HEIGHT; y++)
        if (y < tile.height)
            tile.plane.guide[(tile.top + y) * args.src.view.width + tile.left + x] =
                guide_value(column.noisy[GUIDE_HALO_Y + y], column.sums[y], column.totals[y / 2]);
}

/* Stage 2. A thread has a column, and the blocks that start there; all go down the tile together.
 */

typedef struct wiener_column {
    float noisy[8], guide[8];
} wiener_column;

/* Moves down two rows, so that the last two are y and y + 1. */
VISUM_INLINE void advance(wiener_column *column, const denoise_args *args,
                          const denoise_plane *plane, int64_t x, int64_t y)
{
    VISUM_UNROLL
    for (int i = 0; i < 8; i++) {
        column->noisy[i] = i < 6 ? column->noisy[i + 2] : noisy_at(args, plane, x, y + i - 6);
        column->guide[i] = i < 6 ? column->guide[i + 2] : guide_at(args, plane, x, y + i - 6);
    }
}

VISUM_KERNEL(denoise_wiener, denoise_args, WIENER_COLUMNS, 4)
{
    const denoise_tile tile = find_tile(&args, visum_block(), WIENER_WIDTH, GPU_WIENER_HEIGHT);
    const int32_t x = visum_thread();
    if (tile.plane.scale == 0)
        return;
    wiener_row *row = (wiener_row *)visum_shared();
    wiener_column column = {{0}, {0}};
    wiener_sums sums = {{0}, {0}};
    VISUM_NO_UNROLL
    for (int32_t top = -12; top < tile.height; top += 2) {
        advance(&column, &args, &tile.plane, tile.left - 7 + x, tile.top + top + 6);
        if (top < -6)
            continue;
        transform_column(row, x, column.noisy, column.guide);
        visum_barrier();
        if (x < tile.width + 7)
            filter_block(row, x, tile.plane.index);
        visum_barrier();
        if (x >= tile.width)
            continue;
        gather_column(row, x, &sums);
        VISUM_UNROLL
        for (int y = 0; y < 2; y++)
            if (top >= 0 && top + y < tile.height)
                tile.plane.noise[(tile.top + top + y) * args.src.view.width + tile.left + x] =
                    (int16_t)visum_rintf(noise_in_steps(&sums, y));
    }
}

/* Stage 3. A block of threads for each row. */
VISUM_KERNEL(denoise_finish_rows, denoise_args, GPU_FINISH_THREADS, 1)
{
    const int64_t image = visum_block() / args.src.view.height;
    const int64_t y = visum_block() - image * args.src.view.height;
    const denoise_finish finish = plan_finish(&args, image);
    for (int64_t x = visum_thread(); x < args.src.view.width; x += GPU_FINISH_THREADS)
        finish_pixel(&args, &finish, image, x, y);
}
