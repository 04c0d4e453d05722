/* The part of warp.cu for any samples and taps. */
#ifndef VISUM_OPS_GEOMETRY_WARP_SAMPLES_H
#define VISUM_OPS_GEOMETRY_WARP_SAMPLES_H

#include "ops/geometry/warp_box.h"

VISUM_INLINE void sample_box(uint8_t *to, int32_t channels, const uint8_t *corner, int32_t stride,
                             coordinate x, coordinate y, visum_type type)
{
    VISUM_NO_UNROLL
    for (int32_t c = 0; c < channels; c++)
        visum_write_bits(to, c, type,
                         sample_inside(corner + (int32_t)(c * visum_sample_size(type)), stride,
                                       channels, x.fraction, y.fraction, TAPS, type));
}

/* Returns a bit for each of the thread's rows whose pixel it left out. */
VISUM_INLINE uint32_t warp_from_box(const warp_args *args, const warp_matrix *matrix,
                                    tile_place tile, const source_box *box, bool is_staged)
{
    const int32_t pixel_bytes = pixel_bytes_of(args), first = ROWS * visum_warp();
    uint8_t *to =
        visum_row(&args->dst, tile.image, tile.y + first) + (tile.x + visum_lane()) * pixel_bytes;
    uint32_t left_out = 0;
    VISUM_NO_UNROLL
    for (int32_t row = first;
         row < visum_min32(first + ROWS, tile.height) && visum_lane() < tile.room;
         row++, to += args->dst.row_stride) {
        const position at = map_position(args, matrix, tile.image, (int32_t)tile.x + visum_lane(),
                                         (int32_t)tile.y + row, KIND_OF(args));
        const coordinate x = split_coordinate(at.x, TAPS == 1),
                         y = split_coordinate(at.y, TAPS == 1);
        const uint32_t left = (uint32_t)(x.whole - REACH - box->x),
                       top = (uint32_t)(y.whole - REACH - box->y);
        if (left < (uint32_t)box->width && top < (uint32_t)box->height) {
            const uint8_t *corner =
                box->corner + (int64_t)(int32_t)top * box->stride + left * (uint32_t)pixel_bytes;
            /* With known channels in shared memory, a row's taps lie at constant offsets. */
            if (is_staged && (IS_SPECIAL || (args->channels == 1 && TAPS <= 4)))
                VISUM_WITH_SAMPLE_TYPE(args->type, sample_box, to, IS_SPECIAL ? args->channels : 1,
                                       visum_shared() + (uint32_t)(corner - visum_shared()),
                                       box->stride, x, y);
            else
                VISUM_WITH_SAMPLE_TYPE(args->type, sample_box, to, args->channels, corner,
                                       box->stride, x, y);
        } else if (is_outside(args, x, y, TAPS)) {
            VISUM_UNROLL
            for (int c = 0; c < 4; c++)
                if (c < args->channels)
                    visum_write_bits(to, c, args->type, args->outside[c]);
        } else {
            left_out |= 1U << (row - first);
        }
    }
    return left_out;
}

#endif
