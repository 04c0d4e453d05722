/* The definition of denoise, and so the order of its sums. */
#include "ops/denoise/denoise_host.h"

/* The noisy plane around a cell. */
typedef struct surroundings {
    float noisy[2 + 2 * GUIDE_REACH_Y][1 + 2 * GUIDE_REACH_X];
} surroundings;

static float noisy_near(const surroundings *around, int x, int y)
{
    return around->noisy[GUIDE_REACH_Y + y][GUIDE_REACH_X + x];
}

static float difference(const surroundings *around, int x, int y, int dx, int dy)
{
    return noisy_near(around, x + dx, y + dy) - noisy_near(around, x, y);
}

static float cell_distance(const surroundings *around, int x, int y, int dx, int dy)
{
    const float upper = difference(around, x, y, dx, dy);
    const float lower = difference(around, x, y + 1, dx, dy);
    return upper * upper + lower * lower;
}

static float cell_weight(const surroundings *around, int dx, int dy, float limit)
{
    float weights[3] = {0};
    for (int top = -2; top <= 0; top += 2) {
        float columns[7];
        for (int x = -3; x <= 3; x++)
            columns[3 + x] =
                cell_distance(around, x, top, dx, dy) + cell_distance(around, x, top + 2, dx, dy);
        for (int i = 0; i < 3; i++) {
            const float *patch = columns + i;
            weights[i] +=
                patch_weight((patch[0] + patch[1]) + (patch[2] + patch[3]) + patch[4], limit);
        }
    }
    return weights[0] + weights[1] + weights[2];
}

static void guide_cell(const denoise_args *args, const denoise_plane *plane, int64_t x, int64_t top)
{
    surroundings around;
    for (int j = 0; j < 2 + 2 * GUIDE_REACH_Y; j++)
        for (int i = 0; i < 1 + 2 * GUIDE_REACH_X; i++)
            around.noisy[j][i] =
                noisy_at(args, plane, x + i - GUIDE_REACH_X, top + j - GUIDE_REACH_Y);
    float sums[2] = {0}, total = 0;
    for (int dx = -SEARCH; dx <= SEARCH; dx++)
        for (int dy = -search_height(dx); dy <= search_height(dx); dy++) {
            const float weight =
                dx || dy ? cell_weight(&around, dx, dy, distance_limit(plane->index)) : 0;
            total += weight;
            for (int y = 0; y < 2; y++)
                sums[y] += weight * difference(&around, 0, y, dx, dy);
        }
    for (int y = 0; y < 2 && top + y < args->src.view.height; y++)
        plane->guide[(top + y) * args->src.view.width + x] =
            guide_value(noisy_near(&around, 0, y), sums[y], total);
}

/* Adds the 8 blocks with their top row at `top` that cover column x, from right to left. */
static void add_blocks(const denoise_args *args, const denoise_plane *plane, int64_t x, int64_t top,
                       wiener_sums *sums)
{
    float noisy[15][8], guide[15][8], bands[8] = {0}, total = 0;
    for (int i = 0; i < 15; i++) {
        for (int y = 0; y < 8; y++) {
            noisy[i][y] = noisy_at(args, plane, x - 7 + i, top + y);
            guide[i][y] = guide_at(args, plane, x - 7 + i, top + y);
        }
        dct8(noisy[i]);
        dct8(guide[i]);
    }
    for (int place = 0; place < 8; place++) {
        float noise[8][8], shares = 0;
        for (int v = 0; v < 8; v++) {
            float guide_band[8];
            for (int i = 0; i < 8; i++) {
                noise[v][i] = noisy[7 - place + i][v];
                guide_band[i] = guide[7 - place + i][v];
            }
            shares += filter_band(v, plane->index, noise[v], guide_band);
        }
        const float weight = block_weight(shares) * block_window[place];
        total += weight;
        for (int v = 0; v < 8; v++)
            bands[v] += noise[v][place] * weight;
    }
    add_block_row(sums, bands, total);
}

static void wiener_column(const denoise_args *args, const denoise_plane *plane, int64_t x)
{
    const visum_view *view = &args->src.view;
    wiener_sums sums = {0};
    for (int64_t top = -6; top < view->height; top += 2) {
        add_blocks(args, plane, x, top, &sums);
        for (int y = 0; y < 2 && top >= 0 && top + y < view->height; y++)
            plane->noise[(top + y) * view->width + x] =
                (int16_t)visum_rintf(noise_in_steps(&sums, y));
    }
}

static void find_noise(const denoise_args *args, const denoise_plane *plane)
{
    const visum_view *view = &args->src.view;
    for (int64_t top = 0; top < view->height; top += 2)
        for (int64_t x = 0; x < view->width; x++)
            guide_cell(args, plane, x, top);
    for (int64_t x = 0; x < view->width; x++)
        wiener_column(args, plane, x);
}

void visum_denoise_reference(const denoise_args *args)
{
    const visum_view *view = &args->src.view;
    for (int64_t image = 0; image < view->batch; image++) {
        const denoise_finish finish = plan_finish(args, image);
        for (int32_t i = 0; i < args->src.planes && finish.sigma > 0; i++) {
            const denoise_plane plane = find_plane(args, image * args->src.planes + i);
            find_noise(args, &plane);
        }
        for (int64_t y = 0; y < view->height; y++)
            for (int64_t x = 0; x < view->width; x++)
                finish_pixel(args, &finish, image, x, y);
    }
}
