/* The bilateral filter, on tiles of CHANNELS floats to a pixel; with none, straight from the image.
 */
#include "cuda/runs.h"
#include "ops/filter/bilateral.h"

#if CHANNELS

/* Three values have a 1 after them. Were it unused, a pixel would take two loads, each as slow as
 * that of the whole. */
typedef struct __attribute__((aligned(CHANNELS == 3 ? 16 : 4 * CHANNELS))) pixel {
    float value[CHANNELS == 3 ? 4 : CHANNELS];
} pixel;

typedef struct result {
    pixel own;
    float sums[CHANNELS], total;
} result;

VISUM_INLINE pixel *staged_pixels(void)
{
    return (pixel *)(visum_shared() + BILATERAL_TABLE_BYTES);
}

/* With no row, it is of a constant border. */
VISUM_INLINE pixel read_pixel(const window_frame *frame, const uint8_t *row, int64_t column,
                              visum_type type)
{
    pixel found;
    found.value[sizeof found / sizeof(float) - 1] = 1;
    VISUM_UNROLL
    for (int c = 0; c < CHANNELS; c++) {
        const float value = visum_sample_value(
            row ? visum_read_bits(row, column * CHANNELS + c, type) : frame->outside, type);
        found.value[c] = type == VISUM_U8 ? value : bilateral_value(value);
    }
    return found;
}

VISUM_INLINE void stage_pixels(const window_frame *frame, tile_place tile, int32_t side)
{
    const int64_t left = tile.x - frame->left, top = tile.y - frame->top;
    const bool is_plain = frame->type == VISUM_U8 && left >= 0 && top >= 0 &&
                          left + side <= frame->src.width && top + side <= frame->src.height;
    VISUM_NO_UNROLL
    for (int32_t i = visum_thread(); i < side * side; i += BILATERAL_THREADS) {
        const int32_t y = (int32_t)((uint32_t)i / (uint32_t)side), x = i - y * side;
        if (is_plain) {
            staged_pixels()[i] =
                read_pixel(frame, visum_row(&frame->src, tile.image, top + y), left + x, VISUM_U8);
            continue;
        }
        const int64_t row = visum_border_index(top + y, frame->src.height, frame->border),
                      column = visum_border_index(left + x, frame->src.width, frame->border);
        staged_pixels()[i] =
            read_pixel(frame, row < 0 || column < 0 ? 0 : visum_row(&frame->src, tile.image, row),
                       column, frame->type);
    }
    visum_barrier();
}

/* For u8, the distance is summed in such units that its bits are its place in the table. */
VISUM_INLINE void add_pixel(result *to, pixel other, float color_rate, float space, bool looks_up)
{
    float differences[CHANNELS], distance = 0;
    VISUM_UNROLL
    for (int c = 0; c < CHANNELS; c++) {
        differences[c] = other.value[c] - to->own.value[c];
        const float size = visum_fabsf(differences[c]);
        distance = looks_up ? visum_fmaf(size, visum_float_from_bits(4), distance)
                   : c      ? distance + size
                            : size;
    }
    const float weight =
        space * (looks_up ? *(const float *)(visum_shared() + visum_float_bits(distance))
                          : bilateral_weight(distance, color_rate));
    VISUM_UNROLL
    for (int c = 0; c < CHANNELS; c++)
        to->sums[c] = visum_fmaf(weight, differences[c], to->sums[c]);
    to->total = CHANNELS == 3 ? visum_fmaf(weight, other.value[CHANNELS == 3 ? 3 : 0], to->total)
                              : to->total + weight;
}

/* For two pairs of results, each one above the other. A pair shares all its loads but two. */
VISUM_INLINE void add_column(result results[4], const bilateral_args *args, const pixel *middle,
                             int32_t side, int32_t x, bool looks_up)
{
    const int32_t height = args->heights[x < 0 ? -x : x];
    const pixel *from = middle + (x - height * side);
    pixel upper[2] = {from[0], from[(int32_t)(2 * side)]};
    for (int32_t y = -height; y <= height; y++) {
        const float space = space_weight(args, x, y);
        from += side;
        VISUM_UNROLL
        for (int pair = 0; pair < 4; pair += 2) {
            add_pixel(&results[pair], upper[pair / 2], args->color_rate, space, looks_up);
            upper[pair / 2] = from[(int32_t)(pair * side)];
            add_pixel(&results[pair + 1], upper[pair / 2], args->color_rate, space, looks_up);
        }
    }
}

VISUM_KERNEL(KERNEL, bilateral_args, BILATERAL_THREADS, 4)
{
    const window_frame *frame = &args.frame;
    const tile_place tile = find_tile(&args.grid);
    const int32_t radius = frame->left, side = BILATERAL_SIDE + 2 * radius;
    const int64_t x = tile.x + visum_lane(), y = tile.y + (int32_t)(4 * visum_warp());
    for (int32_t i = visum_thread(); i < 256 * CHANNELS && frame->type == VISUM_U8;
         i += BILATERAL_THREADS)
        ((float *)visum_shared())[i] = bilateral_weight((float)i, args.color_rate);
    stage_pixels(frame, tile, side);
    if (x >= frame->src.width || y >= frame->src.height)
        return;
    const pixel *middle =
        staged_pixels() + ((4 * visum_warp() + radius) * side + visum_lane() + radius);
    result results[4];
    VISUM_UNROLL
    for (int r = 0; r < 4; r++) {
        const result start = {middle[(int32_t)(r * side)], {0}, 0};
        results[r] = start;
    }
    VISUM_NO_UNROLL
    for (int32_t column = -radius; column <= radius; column++) {
        if (frame->type == VISUM_U8)
            add_column(results, &args, middle, side, column, true);
        else
            add_column(results, &args, middle, side, column, false);
    }
    VISUM_UNROLL
    for (int i = 0; i < 4 * CHANNELS; i++) {
        const int r = i / CHANNELS, c = i % CHANNELS;
        if (y + r >= frame->src.height)
            return;
        const float own =
            results[r].own.value[c] < BILATERAL_FAR
                ? results[r].own.value[c]
                : ((const float *)visum_row(&frame->src, tile.image, y + r))[x * CHANNELS + c];
        visum_put_sample(visum_row(&frame->dst, tile.image, y + r), x * CHANNELS + c, frame->type,
                         own + results[r].sums[c] / results[r].total);
    }
}

#else

VISUM_KERNEL(KERNEL, bilateral_args, BILATERAL_THREADS, 4)
{
    if (visum_global_thread() >= count_places(&args.frame))
        return;
    const element_place at = find_place(&args.frame, visum_global_thread());
    write_place(&args.frame, at, bilateral_element(&args, at));
}

#endif
