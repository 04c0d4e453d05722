/* Lucas and Kanade (1981) through a pyramid, as Bouguet (2000) describes it. Shared by C and CUDA.
 */
#ifndef VISUM_OPS_FLOW_TRACK_H
#define VISUM_OPS_FLOW_TRACK_H

#include "ops/flow/stencil.h"

enum { MAX_TRACK_LEVELS = 13 };

typedef struct track_level {
    plane_shape shape;
    plane_id frames[2];
    float ratios[2]; /* of its sides to the frames' */
} track_level;

typedef struct track_args {
    step_grid grid;
    visum_size size; /* of the frames, which the lowest level may exceed */
    visum_view points, initial, moved, tracked,
        errors; /* the second and the last may have no data */
    visum_type point_type, initial_type;
    int32_t side, iterations, level_count;
    float least_step, least_eigenvalue, check; /* the first and the last are squares */
    track_level levels[MAX_TRACK_LEVELS];
} track_args;

VISUM_INLINE spot mix_spots(spot a, spot b, float share)
{
    const spot found = {a.x + (b.x - a.x) * share, a.y + (b.y - a.y) * share};
    return found;
}

VISUM_INLINE float square_length(float x, float y)
{
    return x * x + y * y;
}

/* Whether a window with this corner has anything of the plane in it. */
VISUM_INLINE bool touches(const plane_shape *shape, spot corner, int32_t side)
{
    return corner.x > (float)-side && corner.y > (float)-side && corner.x < (float)shape->width &&
           corner.y < (float)shape->height;
}

/* Moves a window's corner in the second frame. Returns false if it is too flat, or leaves. */
VISUM_INLINE bool descend(const track_args *args, const stencil *own, site at, plane_id frame,
                          spot *corner)
{
    const float half = (own->xx - own->yy) * 0.5F,
                determinant = own->xx * own->yy - own->xy * own->xy;
    if (!((own->xx + own->yy) * 0.5F - visum_sqrtf(square_length(half, own->xy)) >
              args->least_eigenvalue &&
          determinant > 1e-7F))
        return false;
    const float inverse = 1 / determinant;
    spot summed = {-1e9F, 0}, last = {0, 0}, seen[4] = {{0, 0}};
    VISUM_NO_UNROLL
    for (int32_t i = 0; i < args->iterations; i++) {
        if (!touches(&at.shape, *corner, args->side))
            return false;
        const spot whole = floor_spot(*corner);
        if (whole.x != summed.x || whole.y != summed.y)
            correlate(seen, own, at, frame, summed = whole, args->side);
        const spot here =
            mix_spots(mix_spots(seen[0], seen[1], corner->x - whole.x),
                      mix_spots(seen[2], seen[3], corner->x - whole.x), corner->y - whole.y);
        const float x = own->seen.x - here.x, y = own->seen.y - here.y;
        const spot step = {(own->yy * x - own->xy * y) * inverse,
                           (own->xx * y - own->xy * x) * inverse};
        /* A step that undoes the last one has jumped over the best place. */
        const bool swings = i && square_length(step.x + last.x, step.y + last.y) < 1e-4F;
        corner->x += swings ? step.x * 0.5F : step.x;
        corner->y += swings ? step.y * 0.5F : step.y;
        if (swings || square_length(step.x, step.y) <= args->least_step)
            break;
        last = step;
    }
    return true;
}

VISUM_INLINE bool is_in_frame(const track_args *args, spot place)
{
    return place.x >= -0.5F && place.y >= -0.5F && place.x <= (float)args->size.width - 0.5F &&
           place.y <= (float)args->size.height - 0.5F;
}

/* From frame `source` to the other. A level above the frames that fails is passed over. */
VISUM_INLINE bool follow(const track_args *args, stencil *own, site at, int source, spot from,
                         spot *shift)
{
    const float margin = (float)(args->side - 1) * 0.5F;
    bool is_found = false;
    VISUM_NO_UNROLL
    for (int32_t i = args->level_count - 1; i >= 0; i--) {
        const track_level *level = &args->levels[i];
        const spot ratio = {level->ratios[0], level->ratios[1]},
                   corner = {from.x * ratio.x + (ratio.x * 0.5F - 0.5F - margin),
                             from.y * ratio.y + (ratio.y * 0.5F - 0.5F - margin)};
        spot moved = {corner.x + shift->x * ratio.x, corner.y + shift->y * ratio.y};
        at.shape = level->shape;
        fetch_window(at, level->frames[source], corner.x, corner.y, args->side);
        fetch_window(at, level->frames[!source], moved.x, moved.y, args->side);
        load_stencil(own, at, level->frames[source], corner, args->side);
        is_found = descend(args, own, at, level->frames[!source], &moved) &&
                   touches(&at.shape, moved, args->side);
        if (is_found) {
            shift->x = (moved.x - corner.x) / ratio.x;
            shift->y = (moved.y - corner.y) / ratio.y;
        }
    }
    const spot to = {from.x + shift->x, from.y + shift->y};
    return is_found && is_in_frame(args, to);
}

/* Down a chunk of two windows, which lie `shares` past their sites. */
VISUM_INLINE reals sum_differences(const track_args *args, site a, site b, const spot shares[2])
{
    const plane_id *frames = args->levels->frames;
    reals sum = splat(0), above[] = {read_between(a, frames[0], shares[0].x, 0),
                                     read_between(b, frames[1], shares[1].x, 0)};
    FOR_ROWS (args->side) {
        const reals below[] = {read_between(a, frames[0], shares[0].x, row + 1),
                               read_between(b, frames[1], shares[1].x, row + 1)},
                    difference = mix(above[0], below[0], splat(shares[0].y)) -
                                 mix(above[1], below[1], splat(shares[1].y));
        sum = row < args->side ? sum + absolute(difference) : sum;
        above[0] = below[0];
        above[1] = below[1];
    }
    return sum;
}

VISUM_INLINE float mean_difference(const track_args *args, site at, spot from, spot to)
{
    const float margin = (float)(args->side - 1) * 0.5F;
    const spot first = {from.x - margin, from.y - margin}, second = {to.x - margin, to.y - margin},
               a = floor_spot(first), b = floor_spot(second),
               shares[] = {{first.x - a.x, first.y - a.y}, {second.x - b.x, second.y - b.y}};
    const bool is_clear =
        is_clear_of_edges(&at.shape, a, args->side) && is_clear_of_edges(&at.shape, b, args->side);
    reals sums[MAX_CHUNKS] = {splat(0)};
    for (int c = 0; c < count_chunks(TRACK_COLUMNS) && is_chunk_used(c, args->side); c++) {
        const site in_a = chunk_site(at, a, c), in_b = chunk_site(at, b, c);
        sums[c] = (is_clear ? sum_differences(args, as_inside(in_a), as_inside(in_b), shares)
                            : sum_differences(args, in_a, in_b, shares)) *
                  column_mask(c, TRACK_COLUMNS, args->side);
    }
    return sum_columns(sums, TRACK_COLUMNS) / (float)(args->side * args->side);
}

VISUM_INLINE spot read_spot(const visum_view *list, visum_type type, int64_t image, int64_t index)
{
    const uint8_t *row = visum_row(list, image, index);
    const spot found = {
        type == VISUM_F32 ? ((const float *)row)[0] : (float)((const double *)row)[0],
        type == VISUM_F32 ? ((const float *)row)[1] : (float)((const double *)row)[1]};
    return found;
}

/* On a GPU it is for a warp, of which one thread `writes`. A point that is lost stays where it was.
 */
VISUM_INLINE void track_point(const track_args *args, int32_t pair, int64_t index, gradient *room,
                              bool writes)
{
    stencil own;
    own.gradients = room;
    const site at = site_in(&args->grid, pair, 0, 0);
    const spot from = read_spot(&args->points, args->point_type, pair, index),
               guess = args->initial.data
                           ? read_spot(&args->initial, args->initial_type, pair, index)
                           : from;
    const bool has_guess = square_length(guess.x, guess.y) < 1e12F;
    spot start = from, to = from;
    bool is_tracked = is_in_frame(args, from);
    const int passes = !is_tracked ? 0 : args->check < 0 ? 1 : 2;
    VISUM_NO_UNROLL
    for (int source = 0; source < passes; source++) {
        const float way = source ? -1 : 1;
        spot shift = {has_guess ? (guess.x - from.x) * way : 0,
                      has_guess ? (guess.y - from.y) * way : 0};
        is_tracked = follow(args, &own, at, source, start, &shift);
        start.x += shift.x;
        start.y += shift.y;
        if (!is_tracked)
            break;
        if (source)
            is_tracked = square_length(start.x - from.x, start.y - from.y) <= args->check;
        else
            to = start;
    }
    const float error = is_tracked && args->errors.data ? mean_difference(args, at, from, to)
                                                        : visum_float_from_bits(0x7fc00000);
    if (!writes)
        return;
    float *moved = (float *)visum_row(&args->moved, pair, index);
    moved[0] = is_tracked ? to.x + 0 : from.x;
    moved[1] = is_tracked ? to.y + 0 : from.y;
    visum_row(&args->tracked, pair, 0)[index] = is_tracked;
    if (args->errors.data)
        ((float *)visum_row(&args->errors, pair, 0))[index] = error;
}

#endif
