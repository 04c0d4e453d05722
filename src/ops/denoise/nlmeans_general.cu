/* Non-local means for any norm and windows, built once for each SAMPLE_BYTES, IN_FLOATS and
 * CHANNELS.
 *
 * For each offset, a thread sums the distances down its column of each of its pixels' patches, and
 * gets the other columns' sums from its neighbours through shared memory. */
#include "cuda/device.h"
#include "ops/denoise/nlmeans_kernels.h"

enum { ROWS = NLMEANS_GENERAL_ROWS };
#define TYPE (SAMPLE_BYTES == 1 ? VISUM_U8 : SAMPLE_BYTES == 2 ? VISUM_U16 : VISUM_F32)

#if IN_FLOATS
typedef float number;
typedef float total;
#elif SAMPLE_BYTES == 1
typedef int32_t number;
typedef uint32_t total;
#else
typedef int32_t number;
typedef uint64_t total;
#endif

typedef struct __attribute__((aligned(16))) four_numbers {
    number value[4];
} four_numbers;

typedef struct totals {
    total sum[CHANNELS], weights;
} totals;

VISUM_INLINE number load(const nlmeans_general_args *args, const uint8_t *pixel, int c)
{
    const uint8_t *sample = pixel + c * args->line_bytes;
    return TYPE == VISUM_U8    ? (number)*sample
           : TYPE == VISUM_U16 ? (number) * (const uint16_t *)sample
                               : (number) * (const float *)sample;
}

VISUM_INLINE number pixel_distance(const nlmeans_general_args *args, const uint8_t *pixel,
                                   int64_t offset)
{
    const bool l1 = (TYPE == VISUM_U16 && !IN_FLOATS) || (TYPE != VISUM_U16 && args->pass.l1);
    number sum = 0;
    VISUM_UNROLL
    for (int c = 0; c < CHANNELS; c++) {
        const number d = load(args, pixel, c) - load(args, pixel + offset, c);
        const number magnitude = IN_FLOATS ? (number)visum_fabsf((float)d) : d < 0 ? -d : d;
        const number distance = l1 ? magnitude : d * d;
        sum = c ? sum + distance : distance;
    }
    return sum;
}

/* The distances go round a ring of registers, so that each is found once, however long the side. */
VISUM_INLINE void sum_columns(const nlmeans_general_args *args, const uint8_t *top, int64_t offset,
                              number sums[ROWS])
{
    number ring[ROWS];
    VISUM_UNROLL
    for (int i = 0; i < ROWS; i++, top += args->extended.row_stride)
        sums[i] = ring[i] = pixel_distance(args, top, offset);
    VISUM_NO_UNROLL
    for (int32_t left = 2 * args->pass.patch_radius; left > 0; left -= ROWS) {
        VISUM_UNROLL
        for (int step = 0; step < ROWS; step++, top += args->extended.row_stride) {
            if (step % 2 == 0 && step >= left)
                break;
            ring[step] = pixel_distance(args, top, offset);
            VISUM_UNROLL
            for (int i = 0; i < ROWS; i++)
                sums[i] += ring[(i + step + 1) % ROWS];
        }
    }
}

/* Adds to the thread's own sums those of the threads on its right. */
VISUM_INLINE void sum_patches(const nlmeans_pass *pass, four_numbers *exchange, bool has_pixels,
                              number sums[ROWS])
{
    exchange += visum_thread();
    VISUM_UNROLL
    for (int i = 0; i < ROWS; i += 4) {
        const four_numbers four = {{sums[i], sums[i + 1], sums[i + 2], sums[i + 3]}};
        exchange[i / 4 * NLMEANS_THREADS] = four;
    }
    visum_barrier();
    VISUM_NO_UNROLL
    for (int32_t pair = 0; has_pixels && pair < pass->patch_radius; pair++, exchange += 2) {
        VISUM_UNROLL
        for (int i = 0; i < ROWS; i += 4) {
            const four_numbers near = exchange[i / 4 * NLMEANS_THREADS + 1];
            const four_numbers far = exchange[i / 4 * NLMEANS_THREADS + 2];
            VISUM_UNROLL
            for (int k = 0; k < 4; k++)
                sums[i + k] = sums[i + k] + near.value[k] + far.value[k];
        }
    }
}

VISUM_INLINE void add_candidate(const nlmeans_general_args *args, totals *pixel, number distance,
                                const uint8_t *own, int64_t offset)
{
    const nlmeans_pass *pass = &args->pass;
    const total weight =
        IN_FLOATS
            ? (total)nlmeans_float_weight((float)distance, pass->exponent_scale, pass->l1)
            : (total)(uint32_t)
                  pass->table[visum_min32((int32_t)distance >> pass->shift, pass->last_index)];
    pixel->weights += weight;
    VISUM_UNROLL
    for (int c = 0; c < CHANNELS; c++) {
        const number value = load(args, own + offset, c);
        const total term =
            weight * (IN_FLOATS ? (total)(value - load(args, own, c)) : (total)(uint32_t)value);
        pixel->sum[c] += IN_FLOATS && weight == 0 ? 0 : term;
    }
}

VISUM_INLINE void store_pixel(const nlmeans_pass *pass, const totals *pixel, int32_t image,
                              int64_t x, int64_t y)
{
    VISUM_UNROLL
    for (int c = 0; c < CHANNELS; c++) {
        const int64_t index = x * CHANNELS + c;
        const total rounded = (pixel->sum[c] + pixel->weights / 2) / pixel->weights;
        const float value =
            IN_FLOATS ? nlmeans_float_result(
                            visum_load_sample(visum_row(&pass->src, image, y), index, TYPE),
                            (float)pixel->sum[c], (float)pixel->weights, pass->prescale)
                      : (float)rounded;
        if (pass->written_channels >> c & 1)
            visum_store_sample(visum_row(&pass->dst, image, y), index, TYPE, value);
    }
}

typedef struct candidate_row {
    int32_t first_dx, sign;
    int64_t offset;
} candidate_row;

/* Those of the frame itself, in their order; and then those of a video's other frames. */
VISUM_INLINE candidate_row find_row(const nlmeans_general_args *args, int32_t index)
{
    const nlmeans_pass *pass = &args->pass;
    const int32_t s = pass->search_radius, beyond = index - 2 * (s + 1);
    const candidate_row own = {nlmeans_first_dx(s, index / 2), index % 2 ? 1 : -1,
                               index / 2 * args->extended.row_stride};
    if (IN_FLOATS || beyond < 0)
        return own;
    const int32_t frame = nlmeans_other_frame(pass, beyond / (2 * s + 1)) - pass->own_frame;
    const candidate_row other = {-s, 1,
                                 frame * args->extended.batch_stride +
                                     (beyond % (2 * s + 1) - s) * args->extended.row_stride};
    return other;
}

VISUM_KERNEL(KERNEL, nlmeans_general_args, NLMEANS_THREADS, CHANNELS == 1 ? 4 : 3)
{
    const nlmeans_pass *pass = &args.pass;
    const int32_t s = pass->search_radius, t = pass->patch_radius, width = NLMEANS_THREADS - 2 * t;
    const int32_t tile_row = visum_block() / args.tiles_across, image = tile_row / args.tiles_down;
    const int64_t x = (int64_t)(visum_block() % args.tiles_across) * width + visum_thread();
    const int64_t y = (int64_t)(tile_row % args.tiles_down) * ROWS,
                  stride = args.extended.row_stride;
    const bool has_pixels = visum_thread() < width && x < pass->dst.width;
    /* Its column is the first of its pixels' patches. */
    const uint8_t *corner =
        visum_row(&args.extended, image + pass->own_frame, y + s) + (x + s) * SAMPLE_BYTES;
    const uint8_t *own = corner + t * (stride + (has_pixels ? SAMPLE_BYTES : 0));

    totals pixels[ROWS] = {{{0}, 0}};
    VISUM_UNROLL
    for (int i = 0; i < ROWS; i++) {
        if (IN_FLOATS)
            pixels[i].weights = 1;
        else
            add_candidate(&args, &pixels[i], 0, own + i * stride, 0);
    }
    /* Two exchanges take turns, so that one barrier an offset is enough. */
    int32_t turn = 0;
    VISUM_NO_UNROLL
    for (int32_t n = 0; n < 2 * (s + 1) + (IN_FLOATS ? 0 : pass->other_frames * (2 * s + 1)); n++) {
        const candidate_row row = find_row(&args, n);
        VISUM_NO_UNROLL
        for (int32_t dx = row.first_dx; dx <= s; dx++, turn ^= ROWS / 4 * NLMEANS_THREADS) {
            const int64_t offset = row.sign * (row.offset + dx * SAMPLE_BYTES);
            number sums[ROWS];
            sum_columns(&args, corner, offset, sums);
            sum_patches(pass, (four_numbers *)visum_shared() + turn, has_pixels, sums);
            VISUM_UNROLL
            for (int i = 0; i < ROWS; i++)
                add_candidate(&args, &pixels[i], sums[i], own + i * stride, offset);
        }
    }
    VISUM_UNROLL
    for (int i = 0; i < ROWS; i++)
        if (has_pixels && y + i < pass->dst.height)
            store_pixel(pass, &pixels[i], image, x, y + i);
}
