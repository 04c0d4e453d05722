/* Corners, by the scores of Shi and Tomasi (1994) and of Harris and Stephens (1988). Shared by C
 * and CUDA. */
#ifndef VISUM_OPS_FLOW_CORNERS_H
#define VISUM_OPS_FLOW_CORNERS_H

#include "ops/detect/sort.h"
#include "ops/flow/atomics.h"
#include "ops/flow/lanes.h"

/* Scores take the place of the gradients, and then come those that may be corners, with 0 for
 * others. */
enum {
    CORNER_GRADIENTS = 0,
    CORNER_SCORES = 0,
    CORNER_ALLOWED = 1,
    CORNER_MOMENTS = 2,
    CORNER_FRAME = 2,
    CORNER_PLANES = 5
};

/* A GPU holds 96 words, and a key and a place for each of a chunk. */
enum { CORNER_CHUNK = 1024, CORNER_SHARED_BYTES = 96 * 4 + CORNER_CHUNK * 16 };

typedef struct corner_args {
    step_grid grid;
    visum_view mask; /* it may have no data */
    int32_t block, is_harris;
    float k, quality;
    const double *best; /* of each image's scores */
    key_lists lists;
    /* A cell is too small for two corners. It holds 0, or the place of one; none lies at an edge.
     */
    uint32_t *cells;
    visum_size cell_count;
    int32_t cell_side;
    int32_t nearest; /* the least square of a distance between corners */
    visum_view points, count, scores;
} corner_args;

/* Scaled as OpenCV scales them, so that the scores are its own. */
VISUM_INLINE void sobel_step(const corner_args *args, site at)
{
    const float scale = 1 / (4 * 255 * (float)args->block);
    reals near[3][3];
    VISUM_UNROLL
    for (int i = 0; i < 9; i++)
        near[i / 3][i % 3] = read_mirrored(at, 0, CORNER_FRAME, i % 3 - 1, i / 3 - 1);
    const reals falling = near[2][2] - near[0][0], rising = near[0][2] - near[2][0];
    write_own(at, 0, CORNER_GRADIENTS, (falling + rising + (near[1][2] - near[1][0]) * 2) * scale);
    write_own(at, 0, CORNER_GRADIENTS + 1,
              (falling - rising + (near[2][1] - near[0][1]) * 2) * scale);
}

/* Summed along the row. */
VISUM_INLINE void moments_step(const corner_args *args, site at)
{
    reals xx = splat(0), xy = xx, yy = xx;
    for (int32_t k = 0; k < args->block; k++) {
        const reals x = read_mirrored(at, 0, CORNER_GRADIENTS, k - args->block / 2, 0),
                    y = read_mirrored(at, 0, CORNER_GRADIENTS + 1, k - args->block / 2, 0);
        xx += x * x;
        xy += x * y;
        yy += y * y;
    }
    write_own(at, 0, CORNER_MOMENTS, xx);
    write_own(at, 0, CORNER_MOMENTS + 1, xy);
    write_own(at, 0, CORNER_MOMENTS + 2, yy);
}

VISUM_INLINE void score_step(const corner_args *args, site at)
{
    reals xx = splat(0), xy = xx, yy = xx;
    at.is_inside = true;
    for (int32_t k = 0; k < args->block; k++) {
        xx += read_mirrored(at, 0, CORNER_MOMENTS, 0, k - args->block / 2);
        xy += read_mirrored(at, 0, CORNER_MOMENTS + 1, 0, k - args->block / 2);
        yy += read_mirrored(at, 0, CORNER_MOMENTS + 2, 0, k - args->block / 2);
    }
    const reals half = (xx - yy) * 0.5F,
                score = args->is_harris ? xx * yy - xy * xy - (xx + yy) * (xx + yy) * args->k
                                        : (xx + yy) * 0.5F - root(half * half + xy * xy),
                mask = args->mask.data ? read_samples(at, &args->mask, 0, 1, VISUM_U8) : splat(1);
    write_own(at, 0, CORNER_SCORES, score);
    write_own(at, 0, CORNER_ALLOWED, choose((mask > 0) & (score > 0), score, splat(0)));
}

/* Of equal scores the later pixel is the better, so no two peaks touch. Better ones have lesser
 * keys. */
VISUM_INLINE void enlist_step(const corner_args *args, site at)
{
    const reals own = read_own(at, 0, CORNER_ALLOWED);
    wholes is_peak = (own > (float)args->best[at.pair] * args->quality) & (lane_x(at) > 0) &
                     (lane_x(at) < (float)(at.shape.width - 1));
    if (!at.y || at.y == at.shape.height - 1 || !lanes_in(is_peak))
        return;
    VISUM_UNROLL
    for (int i = 0; i < 4; i++)
        is_peak &= (own >= read_near(at, 0, CORNER_SCORES, i % 3 - 1, i / 3 - 1)) &
                   (own > read_near(at, 0, CORNER_SCORES, 1 - i % 3, 1 - i / 3));
    for (uint32_t lanes = lanes_in(is_peak); lanes; lanes &= lanes - 1) {
        const int lane = LANES > 1 ? visum_lowest_bit(lanes) : 0;
        const uint64_t merit =
            (uint64_t)lane_of(bits_of(own), lane) << 32 | (uint32_t)(at.y << 16 | (at.x + lane));
        const sort_key key = {~merit, 0};
        args->lists.keys[(int64_t)at.pair * args->lists.capacity +
                         count_one(args->lists.counts + at.pair)] = key;
    }
}

/* A place is y above x, in 16 bits each. */
VISUM_INLINE uint32_t place_in_key(sort_key key)
{
    return ~(uint32_t)key.high;
}

typedef struct __attribute__((aligned(8))) corner_place {
    int32_t x, y;
} corner_place;

VISUM_INLINE corner_place unpack_place(uint32_t place)
{
    const corner_place found = {(int32_t)(place & 0x7fff), (int32_t)(place >> 16 & 0x7fff)};
    return found;
}

/* Negative if they are too near. */
VISUM_INLINE int32_t spare_room(const corner_args *args, corner_place a, corner_place b)
{
    return (a.x - b.x) * (a.x - b.x) + ((a.y - b.y) * (a.y - b.y) - args->nearest);
}

VISUM_INLINE bool are_too_near(const corner_args *args, uint32_t first, uint32_t second)
{
    return spare_room(args, unpack_place(first), unpack_place(second)) < 0;
}

/* There are two more cells on every side. */
VISUM_INLINE uint32_t *cell_of(const corner_args *args, int64_t image, uint32_t place)
{
    const uint32_t side = (uint32_t)args->cell_side;
    return args->cells +
           (image * args->cell_count.height + (place >> 16) / side + 2) * args->cell_count.width +
           (place & 0xffff) / side + 2;
}

VISUM_INLINE bool is_crowded(const corner_args *args, int64_t image, uint32_t place)
{
    const uint32_t *own = cell_of(args, image, place);
    bool is_so = false;
    VISUM_UNROLL
    for (int i = 0; i < 25; i++) {
        const uint32_t other = own[(i / 5 - 2) * args->cell_count.width + i % 5 - 2];
        is_so |= (other != 0) & are_too_near(args, place, other);
    }
    return is_so;
}

VISUM_INLINE void write_point(const corner_args *args, int64_t image, int64_t index, float x,
                              float y, float score)
{
    float *point = (float *)visum_row(&args->points, image, index);
    point[0] = x;
    point[1] = y;
    if (args->scores.data)
        ((float *)visum_row(&args->scores, image, 0))[index] = score;
}

VISUM_INLINE void accept_corner(const corner_args *args, int64_t image, int64_t index, sort_key key)
{
    const uint32_t place = place_in_key(key);
    *cell_of(args, image, place) = place;
    write_point(args, image, index, (float)(place & 0xffff), (float)(place >> 16),
                visum_float_from_bits(~(uint32_t)(key.high >> 32)));
}

/* From `first` on, in so many steps. */
VISUM_INLINE void pad_corners(const corner_args *args, int64_t image, int64_t first, int64_t step)
{
    const float none = visum_float_from_bits(0x7fc00000);
    for (int64_t i = first; i < args->points.height; i += step)
        write_point(args, image, i, none, none, 0);
}

#endif
