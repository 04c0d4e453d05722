/* A resize of any type and any number of channels, from tables. A thread takes one element in each
 * of a few rows. */
#include "cuda/runs.h"
#include "ops/geometry/resize.h"

VISUM_KERNEL(resample_tables, resize_general_args, RESIZE_THREADS, 1)
{
    const bool is_x = visum_global_thread() < args.x.count;
    const axis_table table = is_x ? args.x : args.y;
    const int32_t i = (int32_t)visum_global_thread() - (is_x ? 0 : args.x.count);
    if (i < table.count)
        table.firsts[i] =
            make_weights(table.weights + i, table.count, &table.axis, table.offset + i);
}

typedef struct own_element {
    tile_place tile;
    int64_t index, x, first; /* in the result's row; its pixel; its first in the source's row */
} own_element;

VISUM_INLINE own_element find_element(const resize_general_args *args)
{
    own_element own = {find_tile(&args->grid), 0, 0, 0};
    own.index = visum_min(own.tile.x + visum_thread(), args->dst.width * args->channels - 1);
    own.x = (int64_t)((uint64_t)own.index / (uint64_t)args->channels);
    own.first = own.index + (args->x.firsts ? (args->x.firsts[own.x] - own.x) * args->channels : 0);
    return own;
}

VISUM_INLINE int64_t own_row(const resize_general_args *args, const own_element *own, int r)
{
    return visum_min(own->tile.y + r, args->dst.height - 1);
}

VISUM_INLINE bool is_stored(const resize_general_args *args, const own_element *own, int r)
{
    return own->tile.y + r < args->dst.height && own->index == own->tile.x + visum_thread();
}

VISUM_KERNEL(resample_nearest, resize_general_args, RESIZE_THREADS, 8)
{
    const own_element own = find_element(&args);
    const int size = visum_element_size(args.type);
    uint64_t bits[GENERAL_ROWS];
    VISUM_UNROLL
    for (int r = 0; r < GENERAL_ROWS; r++)
        bits[r] = visum_load_bits(
            visum_row(&args.src, own.tile.image, args.y.firsts[own_row(&args, &own, r)]) +
                own.first * size,
            size);
    VISUM_UNROLL
    for (int r = 0; r < GENERAL_ROWS; r++)
        if (is_stored(&args, &own, r))
            visum_store_bits(visum_row(&args.dst, own.tile.image, own.tile.y + r) +
                                 own.index * size,
                             size, bits[r]);
}

VISUM_INLINE void sum_taps(float sums[GENERAL_ROWS], const resize_general_args *args,
                           const own_element *own, visum_type type)
{
    const int32_t x_taps = args->x.firsts ? args->x.axis.taps : 1,
                  y_taps = args->y.firsts ? args->y.axis.taps : 1;
    const uint8_t *corners[GENERAL_ROWS];
    VISUM_UNROLL
    for (int r = 0; r < GENERAL_ROWS; r++) {
        const int64_t y = own_row(args, own, r);
        corners[r] =
            visum_row(&args->src, own->tile.image, args->y.firsts ? args->y.firsts[y] : y) +
            own->first * visum_sample_size(type);
    }
    VISUM_NO_UNROLL
    for (int64_t j = 0; j < y_taps; j++) {
        float rows[GENERAL_ROWS] = {0};
        VISUM_NO_UNROLL
        for (int64_t i = 0; i < x_taps; i++) {
            const float weight = args->x.firsts ? args->x.weights[i * args->x.count + own->x] : 1;
            VISUM_UNROLL
            for (int r = 0; r < GENERAL_ROWS; r++) {
                const float value = visum_read_sample(corners[r] + j * args->src.row_stride,
                                                      i * args->channels, type);
                rows[r] += weight != 0 ? weight * value : 0;
            }
        }
        VISUM_UNROLL
        for (int r = 0; r < GENERAL_ROWS; r++) {
            const float weight =
                args->y.firsts ? args->y.weights[j * args->y.count + own_row(args, own, r)] : 1;
            sums[r] += weight != 0 ? weight * clip_row_sum(rows[r], &args->rounding) : 0;
        }
    }
}

VISUM_KERNEL(resample_floats, resize_general_args, RESIZE_THREADS, 5)
{
    const own_element own = find_element(&args);
    float sums[GENERAL_ROWS] = {0};
    VISUM_WITH_SAMPLE_TYPE(args.type, sum_taps, sums, &args, &own);
    VISUM_UNROLL
    for (int r = 0; r < GENERAL_ROWS; r++)
        if (is_stored(&args, &own, r))
            visum_put_sample(visum_row(&args.dst, own.tile.image, own.tile.y + r), own.index,
                             args.dst_type,
                             sums[r] + (args.rounding.halves_up ? HALF_UP_NUDGE : 0));
}
