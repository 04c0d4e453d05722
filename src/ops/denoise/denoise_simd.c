/* The stages of denoise on tiles that stay in the first-level cache, with a column in each lane. */
#include "simd/simd.h"

#include "ops/denoise/denoise_host.h"

/* Loading. Constant types and channel counts let the compiler vectorise these loops. */

VISUM_INLINE void convert_pixels(const denoise_plane *plane, const uint8_t *restrict row,
                                 int64_t count, float *restrict to, visum_type type,
                                 int32_t channels)
{
    for (int64_t x = 0; x < count; x++)
        to[x] = plane_sample(plane, row, x, type, channels);
}

VISUM_INLINE void convert_pixels_of_type(const denoise_plane *plane, const uint8_t *row,
                                         int64_t count, float *to, visum_type type,
                                         int32_t channels)
{
    switch (channels) {
    case 1: convert_pixels(plane, row, count, to, type, 1); break;
    case 2: convert_pixels(plane, row, count, to, type, 2); break;
    case 3: convert_pixels(plane, row, count, to, type, 3); break;
    default: convert_pixels(plane, row, count, to, type, 4);
    }
}

/* Columns left to left + count - 1 of a row, of which those from `first` to `end` are inside. */
typedef struct row_span {
    int64_t left, count, first, end, width;
} row_span;

static row_span find_span(const denoise_args *args, int64_t left, int64_t count)
{
    const int64_t width = args->src.view.width;
    return (row_span){left, count, visum_max(left, 0), visum_min(left + count, width), width};
}

/* A tile reaches no further outside the photo than inside, so the reflections are in the span. */
static void reflect_ends(const row_span *span, float *row)
{
    for (int64_t x = span->left; x < 0; x++)
        row[x - span->left] = row[reflect(x, span->width) - span->left];
    for (int64_t x = span->end; x < span->left + span->count; x++)
        row[x - span->left] = row[reflect(x, span->width) - span->left];
}

static void load_noisy(const denoise_args *args, const denoise_plane *plane, const row_span *span,
                       int64_t y, float *to)
{
    const noise_photo *src = &args->src;
    const uint8_t *row = visum_row(&src->view, plane->image, reflect(y, src->view.height)) +
                         span->first * src->channels * visum_element_size(src->type);
    const int64_t count = span->end - span->first;
    float *inside = to + (span->first - span->left);
    if (src->type == VISUM_U8)
        convert_pixels_of_type(plane, row, count, inside, VISUM_U8, src->channels);
    else if (src->type == VISUM_U16)
        convert_pixels_of_type(plane, row, count, inside, VISUM_U16, src->channels);
    else
        convert_pixels_of_type(plane, row, count, inside, VISUM_F32, src->channels);
    reflect_ends(span, to);
}

static void load_guide(const denoise_args *args, const denoise_plane *plane, const row_span *span,
                       int64_t y, float *to)
{
    const float *row = plane->guide + reflect(y, args->src.view.height) * span->width;
    memcpy(to + (span->first - span->left), row + span->first,
           (size_t)(span->end - span->first) * sizeof(float));
    reflect_ends(span, to);
}

/* Stage 1. */

enum { GUIDE_CELLS = CPU_GUIDE_HEIGHT / 2, GUIDE_COLUMNS = CPU_GUIDE_WIDTH + 2 * GUIDE_HALO_X };

/* Rows have room for the last vector, whose spare lanes work on zeros. Column 0 is the tile's in
 * `sums` and `totals`, one to its left in `weights`, and three in `distances`. */
typedef struct guide_tile {
    _Alignas(64) float noisy[CPU_GUIDE_HEIGHT + 2 * GUIDE_REACH_Y][GUIDE_COLUMNS + 16];
    float distances[GUIDE_CELLS + 1][GUIDE_COLUMNS + 16]; /* of columns of two cells */
    float weights[GUIDE_CELLS][GUIDE_COLUMNS + 16];       /* of the patches above and below */
    float sums[CPU_GUIDE_HEIGHT][GUIDE_COLUMNS], totals[GUIDE_CELLS][GUIDE_COLUMNS];
} guide_tile;

VISUM_INLINE lanes difference(const guide_tile *tile, int64_t x, int64_t y, int64_t offset)
{
    const float *own = &tile->noisy[GUIDE_REACH_Y + y][GUIDE_REACH_X + x];
    return lanes_load(own + offset) - lanes_load(own);
}

VISUM_INLINE lanes cell_distance(const guide_tile *tile, int64_t x, int64_t y, int64_t offset)
{
    const lanes upper = difference(tile, x, y, offset), lower = difference(tile, x, y + 1, offset);
    return upper * upper + lower * lower;
}

static void find_distances(guide_tile *tile, int64_t width, int64_t offset)
{
    for (int64_t x = 0; x < width + 2 * (int64_t)GUIDE_HALO_X; x += LANES32) {
        lanes above = cell_distance(tile, x - GUIDE_HALO_X, -2, offset);
        VISUM_UNROLL
        for (int64_t j = 0; j <= GUIDE_CELLS; j++) {
            const lanes below = cell_distance(tile, x - GUIDE_HALO_X, 2 * j, offset);
            lanes_store(&tile->distances[j][x], above + below);
            above = below;
        }
    }
}

VISUM_INLINE lanes weigh_patch(const float *columns, float limit)
{
    return patch_weight((lanes_load(columns) + lanes_load(columns + 1)) +
                            (lanes_load(columns + 2) + lanes_load(columns + 3)) +
                            lanes_load(columns + 4),
                        limit);
}

static void find_weights(guide_tile *tile, int64_t width, float limit)
{
    for (int64_t x = 0; x < width + 2; x += LANES32) {
        lanes above = weigh_patch(&tile->distances[0][x], limit);
        VISUM_UNROLL
        for (int64_t j = 0; j < GUIDE_CELLS; j++) {
            const lanes below = weigh_patch(&tile->distances[j + 1][x], limit);
            lanes_store(&tile->weights[j][x], above + below);
            above = below;
        }
    }
}

VISUM_INLINE void add_to(float *sum, lanes value)
{
    lanes_store(sum, lanes_load(sum) + value);
}

static void add_neighbours(guide_tile *tile, int64_t width, int64_t offset)
{
    for (int64_t x = 0; x < width; x += LANES32) {
        VISUM_UNROLL
        for (int64_t j = 0; j < GUIDE_CELLS; j++) {
            const float *weights = &tile->weights[j][x];
            const lanes weight =
                lanes_load(weights) + lanes_load(weights + 1) + lanes_load(weights + 2);
            add_to(&tile->totals[j][x], weight);
            add_to(&tile->sums[2 * j][x], weight * difference(tile, x, 2 * j, offset));
            add_to(&tile->sums[2 * j + 1][x], weight * difference(tile, x, 2 * j + 1, offset));
        }
    }
}

static void store_guide(guide_tile *tile, const denoise_tile *place, int64_t stride)
{
    for (int64_t y = 0; y < place->height; y++) {
        float *row = tile->sums[y];
        for (int64_t x = 0; x < place->width; x += LANES32)
            lanes_store(row + x,
                        guide_value(lanes_load(&tile->noisy[GUIDE_REACH_Y + y][GUIDE_REACH_X + x]),
                                    lanes_load(row + x), lanes_load(&tile->totals[y / 2][x])));
        memcpy(place->plane.guide + (place->top + y) * stride + place->left, row,
               (size_t)place->width * sizeof(float));
    }
}

void VISUM_SIMD(visum_denoise_guide)(const void *context, int64_t index, int worker)
{
    (void)worker;
    const denoise_args *args = context;
    const denoise_tile place = find_tile(args, index, CPU_GUIDE_WIDTH, CPU_GUIDE_HEIGHT);
    if (place.plane.scale == 0)
        return;
    guide_tile tile = {0};
    const row_span span =
        find_span(args, place.left - GUIDE_REACH_X, place.width + 2 * GUIDE_REACH_X);
    for (int64_t y = 0; y < CPU_GUIDE_HEIGHT + 2 * GUIDE_REACH_Y; y++)
        load_noisy(args, &place.plane, &span, place.top - GUIDE_REACH_Y + y, tile.noisy[y]);
    for (int32_t dx = -SEARCH; dx <= SEARCH; dx++)
        for (int32_t dy = -search_height(dx); dy <= search_height(dx); dy++) {
            const int64_t offset = dy * (int64_t)(sizeof tile.noisy[0] / sizeof(float)) + dx;
            if (!offset)
                continue;
            find_distances(&tile, place.width, offset);
            find_weights(&tile, place.width, distance_limit(place.plane.index));
            add_neighbours(&tile, place.width, offset);
        }
    store_guide(&tile, &place, args->src.view.width);
}

/* Stage 2. */

typedef struct wiener_tile {
    _Alignas(64) wiener_row row;
    float noisy[8][WIENER_COLUMNS], guide[8][WIENER_COLUMNS]; /* row y is at y modulo 8 */
    wiener_sums sums[WIENER_COLUMNS / LANES32];
} wiener_tile;

static void filter_block_row(wiener_tile *tile, int32_t width, int32_t plane, int32_t top)
{
    for (int32_t x = 0; x < width + 14; x += LANES32) {
        lanes noisy[8], guide[8];
        VISUM_UNROLL
        for (int y = 0; y < 8; y++) {
            noisy[y] = lanes_load(&tile->noisy[(top + y) & 7][x]);
            guide[y] = lanes_load(&tile->guide[(top + y) & 7][x]);
        }
        transform_column(&tile->row, x, noisy, guide);
    }
    for (int32_t x = 0; x < width + 7; x += LANES32)
        filter_block(&tile->row, x, plane);
    for (int32_t x = 0; x < width; x += LANES32)
        gather_column(&tile->row, x, &tile->sums[x / LANES32]);
}

static void store_noise(const wiener_tile *tile, int32_t width, int y, int16_t *to)
{
    int32_t steps[WIENER_COLUMNS];
    for (int32_t x = 0; x < width; x += LANES32)
        vs32_store(steps + x, vs32_round(noise_in_steps(&tile->sums[x / LANES32], y)));
    for (int32_t x = 0; x < width; x++)
        to[x] = (int16_t)steps[x];
}

void VISUM_SIMD(visum_denoise_wiener)(const void *context, int64_t index, int worker)
{
    (void)worker;
    const denoise_args *args = context;
    const denoise_tile place = find_tile(args, index, WIENER_WIDTH, CPU_WIENER_HEIGHT);
    if (place.plane.scale == 0)
        return;
    wiener_tile tile = {0};
    const row_span span = find_span(args, place.left - 7, place.width + 14);
    for (int32_t top = -6, loaded = top; top < place.height; top += 2) {
        for (; loaded < top + 8; loaded++) {
            load_noisy(args, &place.plane, &span, place.top + loaded, tile.noisy[loaded & 7]);
            load_guide(args, &place.plane, &span, place.top + loaded, tile.guide[loaded & 7]);
        }
        filter_block_row(&tile, place.width, place.plane.index, top);
        for (int y = 0; y < 2 && top >= 0 && top + y < place.height; y++)
            store_noise(&tile, place.width, y,
                        place.plane.noise + (place.top + top + y) * span.width + place.left);
    }
}

/* Stage 3, on runs of interleaved samples. */

enum { FINISH_PIXELS = 256 };

VISUM_INLINE void spread_noise(const denoise_finish *finish, const int16_t *restrict noise,
                               int64_t plane_size, int64_t count, float *restrict to,
                               int32_t channels)
{
    const int32_t planes = channels < 3 ? 1 : 3;
    for (int64_t x = 0; x < count; x++)
        for (int32_t c = 0; c < channels; c++)
            to[x * channels + c] =
                c < planes ? channel_noise(finish, noise + x, plane_size, planes, c) : 0;
}

/* One vector of samples. The lanes that `is_alpha` marks are kept. */
VISUM_INLINE void finish_samples(const denoise_finish *finish, visum_type type, const void *from,
                                 lanes noise, lane_bits is_alpha, void *to)
{
    const lanes samples = type == VISUM_F32  ? lanes_load(from)
                          : type == VISUM_U8 ? vf32_from_s32(vs32_load_u8(from))
                                             : vf32_from_s32(vs32_load_u16(from));
    const lanes clean = lanes_select((vf32_abs(samples) <= MEASUREMENT_LIMIT) & ~is_alpha,
                                     undo_clipping(finish, samples - noise), samples);
    if (type == VISUM_F32)
        lanes_store(to, clean);
    else if (type == VISUM_U8)
        vs32_store_u8(to, vs32_round(clean));
    else
        vs32_store_u16(to, vs32_round(clean));
}

/* `count` is a whole number of vectors. */
static void finish_run(const denoise_args *args, const denoise_finish *finish, int64_t image,
                       int64_t left, int64_t y, int64_t count)
{
    const noise_photo src = args->src;
    const int64_t plane_size = src.view.width * src.view.height;
    const int16_t *steps =
        args->noise + image * src.planes * plane_size + y * src.view.width + left;
    float noise[4 * FINISH_PIXELS];
    switch (src.channels) {
    case 1: spread_noise(finish, steps, plane_size, count, noise, 1); break;
    case 2: spread_noise(finish, steps, plane_size, count, noise, 2); break;
    case 3: spread_noise(finish, steps, plane_size, count, noise, 3); break;
    default: spread_noise(finish, steps, plane_size, count, noise, 4);
    }
    lane_bits is_alpha = {0};
    for (int lane = src.planes; lane < LANES32 && src.channels > src.planes; lane += src.channels)
        is_alpha[lane] = -1;
    const denoise_finish plan = *finish;
    const int64_t size = visum_element_size(src.type), start = left * src.channels * size;
    const uint8_t *from = visum_row(&src.view, image, y) + start;
    uint8_t *to = visum_row(&args->dst, image, y) + start;
    for (int64_t i = 0; i < count * src.channels; i += LANES32)
        finish_samples(&plan, src.type, from + i * size, lanes_load(noise + i), is_alpha,
                       to + i * size);
}

static void finish_row(const denoise_args *args, int64_t image, int64_t y)
{
    const noise_photo *src = &args->src;
    const denoise_finish finish = plan_finish(args, image);
    if (finish.sigma == 0) {
        memcpy(visum_row(&args->dst, image, y), visum_row(&src->view, image, y),
               (size_t)(src->view.width * src->channels * visum_element_size(src->type)));
        return;
    }
    const int64_t whole = src->view.width / LANES32 * LANES32;
    for (int64_t x = 0; x < whole; x += FINISH_PIXELS)
        finish_run(args, &finish, image, x, y, visum_min(FINISH_PIXELS, whole - x));
    for (int64_t x = whole; x < src->view.width; x++)
        finish_pixel(args, &finish, image, x, y);
}

void VISUM_SIMD(visum_denoise_finish)(const void *context, int64_t index, int worker)
{
    (void)worker;
    const denoise_args *args = context;
    const int64_t height = args->src.view.height;
    const int64_t end = visum_min((index + 1) * CPU_FINISH_ROWS, height * args->src.view.batch);
    for (int64_t row = index * CPU_FINISH_ROWS; row < end; row++)
        finish_row(args, row / height, row % height);
}
