/* A point's window in the first frame, and its sums with the second. Shared by C and CUDA.
 *
 * What an iteration of Lucas-Kanade needs of the second frame is linear in its pixels. So it is
 * summed for the four whole shifts around the present one, and iterations that stay among those
 * only mix the sums. */
#ifndef VISUM_OPS_FLOW_STENCIL_H
#define VISUM_OPS_FLOW_STENCIL_H

#include "ops/flow/window.h"

enum { TRACK_COLUMNS = 32, MAX_TRACK_SIDE = 31 };

typedef struct spot {
    float x, y;
} spot;

/* A window's rows go some at a time, with no branch between their loads. Any beyond it add zeros.
 */
enum { ROW_GROUP = 7, MAX_TRACK_ROWS = (MAX_TRACK_SIDE + ROW_GROUP - 1) / ROW_GROUP * ROW_GROUP };

VISUM_INLINE int32_t count_rows(int32_t side)
{
    return (side + ROW_GROUP - 1) / ROW_GROUP * ROW_GROUP;
}

/* A loop over `row`. */
/* clang-format off */
#define FOR_ROWS(side)                                          \
    VISUM_NO_UNROLL                                             \
    for (int32_t first = 0; first < (side); first += ROW_GROUP) \
        VISUM_UNROLL                                            \
        for (int32_t turn = 0, row = first; turn < ROW_GROUP; turn++, row++)
/* clang-format on */

typedef struct __attribute__((aligned(2 * sizeof(reals)))) gradient {
    reals x, y;
} gradient;

/* A row of them has all the columns. On a GPU they are in shared memory. */
enum { GRADIENTS_IN_ROW = TRACK_COLUMNS / LANES };

/* The window in the first frame. Its gradients are 0 beyond the frame's edges. */
typedef struct stencil {
    gradient *gradients;
    float xx, xy, yy;
    spot seen; /* the sums of its pixels times those */
} stencil;

VISUM_INLINE gradient *gradient_at(const stencil *own, int chunk, int32_t row)
{
    gradient *column = own->gradients + first_column(chunk, TRACK_COLUMNS) / LANES;
    return column + (int64_t)row * GRADIENTS_IN_ROW;
}

/* Here `is_inside` is true of the rows too. */
VISUM_INLINE reals read_window(site at, plane_id frame, int32_t dx, int32_t row)
{
    return at.is_inside
               ? load_real(own_address(at, frame, 0) + (int32_t)(row * at.shape.pitch) + dx)
               : read_near(at, frame, 0, dx, row);
}

VISUM_INLINE reals read_between(site at, plane_id frame, float share, int32_t row)
{
    return mix(read_window(at, frame, 0, row), read_window(at, frame, 1, row), splat(share));
}

/* A row of the window, with the parts of Scharr's gradients that go along it. */
typedef struct stencil_row {
    reals own, slope, smooth;
} stencil_row;

VISUM_INLINE stencil_row read_stencil_row(site at, plane_id frame, float share, int32_t row)
{
    reals pixels[4];
    VISUM_UNROLL
    for (int i = 0; i < 4; i++)
        pixels[i] = read_window(at, frame, i - 1, row);
    const reals left = mix(pixels[0], pixels[1], splat(share)),
                own = mix(pixels[1], pixels[2], splat(share)),
                right = mix(pixels[2], pixels[3], splat(share));
    const stencil_row found = {own, right - left, fused(left + right, splat(0.3F), own)};
    return found;
}

VISUM_INLINE stencil_row next_stencil_row(stencil_row *above, site at, plane_id frame, spot share,
                                          int32_t row)
{
    const stencil_row below = read_stencil_row(at, frame, share.x, row + 1),
                      found = {mix(above->own, below.own, splat(share.y)),
                               mix(above->slope, below.slope, splat(share.y)),
                               mix(above->smooth, below.smooth, splat(share.y))};
    *above = below;
    return found;
}

/* At a chunk of a window whose corner is at whole numbers. */
VISUM_INLINE site chunk_site(site at, spot corner, int chunk)
{
    at.x = (int32_t)corner.x + first_column(chunk, TRACK_COLUMNS);
    at.y = (int32_t)corner.y;
    at.is_inside = false;
    return at;
}

/* Whether all that is read for such a window is in the plane. */
VISUM_INLINE bool is_clear_of_edges(const plane_shape *shape, spot corner, int32_t side)
{
    return corner.x >= 1 && corner.y >= 1 && corner.x < (float)(shape->width - TRACK_COLUMNS - 1) &&
           corner.y < (float)(shape->height - count_rows(side) - 1);
}

VISUM_INLINE site as_inside(site at)
{
    at.is_inside = true;
    return at;
}

VISUM_INLINE bool is_chunk_used(int chunk, int32_t side)
{
    return !chunk || chunk * LANES < side;
}

enum { STENCIL_XX, STENCIL_XY, STENCIL_YY, STENCIL_X, STENCIL_Y, STENCIL_SUMS };

VISUM_INLINE void load_stencil_chunk(stencil *own, reals sums[STENCIL_SUMS][MAX_CHUNKS], site at,
                                     plane_id frame, spot share, int32_t side, int c)
{
    const reals scale = choose((lane_indices() + at.x >= 0) & lanes_within(at),
                               column_mask(c, TRACK_COLUMNS, side) * 0.3125F, splat(0));
    reals xx = splat(0), xy = xx, yy = xx, seen_x = xx, seen_y = xx;
    stencil_row read = read_stencil_row(at, frame, share.x, -1);
    stencil_row above = next_stencil_row(&read, at, frame, share, -1),
                middle = next_stencil_row(&read, at, frame, share, 0);
    FOR_ROWS (side) {
        const stencil_row below = next_stencil_row(&read, at, frame, share, row + 1);
        const reals factor = row < side && (at.is_inside ||
                                            (uint32_t)(at.y + row) < (uint32_t)at.shape.height)
                                 ? scale
                                 : splat(0),
                    x = fused(above.slope + below.slope, splat(0.3F), middle.slope) * factor,
                    y = (below.smooth - above.smooth) * factor;
        const gradient found = {x, y};
        *gradient_at(own, c, row) = found;
        xx = fused(x, x, xx);
        xy = fused(x, y, xy);
        yy = fused(y, y, yy);
        seen_x = fused(x, middle.own, seen_x);
        seen_y = fused(y, middle.own, seen_y);
        above = middle;
        middle = below;
    }
    sums[STENCIL_XX][c] = xx;
    sums[STENCIL_XY][c] = xy;
    sums[STENCIL_YY][c] = yy;
    sums[STENCIL_X][c] = seen_x;
    sums[STENCIL_Y][c] = seen_y;
}

VISUM_INLINE spot floor_spot(spot place)
{
    const spot found = {visum_floorf(place.x), visum_floorf(place.y)};
    return found;
}

VISUM_INLINE void load_stencil(stencil *own, site at, plane_id frame, spot corner, int32_t side)
{
    const spot whole = floor_spot(corner), share = {corner.x - whole.x, corner.y - whole.y};
    reals sums[STENCIL_SUMS][MAX_CHUNKS] = {{splat(0)}};
    for (int c = 0; c < count_chunks(TRACK_COLUMNS) && is_chunk_used(c, side); c++)
        if (is_clear_of_edges(&at.shape, whole, side))
            load_stencil_chunk(own, sums, as_inside(chunk_site(at, whole, c)), frame, share, side,
                               c);
        else
            load_stencil_chunk(own, sums, chunk_site(at, whole, c), frame, share, side, c);
    own->xx = sum_columns(sums[STENCIL_XX], TRACK_COLUMNS);
    own->xy = sum_columns(sums[STENCIL_XY], TRACK_COLUMNS);
    own->yy = sum_columns(sums[STENCIL_YY], TRACK_COLUMNS);
    own->seen.x = sum_columns(sums[STENCIL_X], TRACK_COLUMNS);
    own->seen.y = sum_columns(sums[STENCIL_Y], TRACK_COLUMNS);
}

VISUM_INLINE void correlate_chunk(reals found[8][MAX_CHUNKS], const stencil *own, site at,
                                  plane_id frame, int32_t side, int c)
{
    reals near[4] = {read_window(at, frame, 0, 0), read_window(at, frame, 1, 0)},
          sums[2][4] = {{splat(0)}};
    FOR_ROWS (side) {
        const gradient weight = *gradient_at(own, c, row);
        near[2] = read_window(at, frame, 0, row + 1);
        near[3] = read_window(at, frame, 1, row + 1);
        VISUM_UNROLL
        for (int i = 0; i < 4; i++) {
            sums[0][i] = fused(weight.x, near[i], sums[0][i]);
            sums[1][i] = fused(weight.y, near[i], sums[1][i]);
        }
        near[0] = near[2];
        near[1] = near[3];
    }
    VISUM_UNROLL
    for (int i = 0; i < 4; i++) {
        found[i][c] = sums[0][i];
        found[i + 4][c] = sums[1][i];
    }
}

/* As stencil.seen, for the second frame at the four shifts from `whole` on. */
VISUM_INLINE void correlate(spot seen[4], const stencil *own, site at, plane_id frame, spot whole,
                            int32_t side)
{
    reals sums[8][MAX_CHUNKS] = {{splat(0)}}; /* of x, and then of y */
    for (int c = 0; c < count_chunks(TRACK_COLUMNS) && is_chunk_used(c, side); c++)
        if (is_clear_of_edges(&at.shape, whole, side))
            correlate_chunk(sums, own, as_inside(chunk_site(at, whole, c)), frame, side, c);
        else
            correlate_chunk(sums, own, chunk_site(at, whole, c), frame, side, c);
    float totals[8];
    sum_eight(totals, sums);
    VISUM_UNROLL
    for (int i = 0; i < 4; i++) {
        seen[i].x = totals[i];
        seen[i].y = totals[i + 4];
    }
}

#endif
