/* Dense inverse search, of Kroeger, Timofte, Dai and Van Gool (2016). Each patch of a grid finds
 * its own shift, and each pixel takes a mean of those that cover it. Patches also try their
 * neighbours' shifts, as those were in the pass before, so that no order among them matters. */
#ifndef VISUM_OPS_FLOW_DIS_H
#define VISUM_OPS_FLOW_DIS_H

#include "ops/flow/window.h"

enum { MAX_PATCH = 16, SEARCH_THREADS = 128 };

typedef struct dis_args {
    step_grid grid;
    plane_id a, b, gradients, flow;
    plane_id from,
        to; /* a patch_match for each patch; the first pass starts from the flow instead */
    visum_size patches;
    int32_t side, stride, iterations;
    int32_t jump; /* in patches, to the neighbours */
    int32_t is_first;
    float mean_share; /* of each pixel in a patch's mean; 0 leaves the means in */
} dis_args;

typedef struct patch_match {
    float u, v;
} patch_match;

/* The first frame's part. Its gradients are less their means. */
typedef struct patch {
    site at;
    reals pixels[MAX_CHUNKS][MAX_PATCH], x[MAX_CHUNKS][MAX_PATCH], y[MAX_CHUNKS][MAX_PATCH];
    float mean_x, mean_y, inverse[3];
} patch;

/* How a shift fits, and the step to a better one. */
typedef struct patch_fit {
    patch_match match, step;
    float cost;
} patch_fit;

VISUM_INLINE int columns_of_patch(int side)
{
    return side > 8 ? 16 : 8;
}

VISUM_INLINE float sum_patch_columns(reals sums[MAX_CHUNKS], int side)
{
    const int columns = columns_of_patch(side);
    VISUM_UNROLL
    for (int c = 0; c < (side < columns) * count_chunks(columns); c++)
        sums[c] *= column_mask(c, columns, side);
    return sum_columns(sums, columns);
}

VISUM_INLINE void load_patch(patch *own, const dis_args *args, int side)
{
    enum { X, Y, XX, XY, YY, SUMS };
    const int columns = columns_of_patch(side);
    reals sums[SUMS][MAX_CHUNKS];
    for (int c = 0; c < count_chunks(columns); c++) {
        site at = own->at;
        at.x += first_column(c, columns);
        at.is_inside = LANES > 1 && at.x + LANES <= at.shape.width;
        VISUM_UNROLL
        for (int i = 0; i < SUMS; i++)
            sums[i][c] = splat(0);
        VISUM_UNROLL
        for (int row = 0; row < side; row++) {
            const reals x = own->x[c][row] = read_near(at, args->gradients, 0, 0, row),
                        y = own->y[c][row] = read_near(at, args->gradients, 1, 0, row);
            own->pixels[c][row] = read_near(at, args->a, 0, 0, row);
            sums[X][c] += x;
            sums[Y][c] += y;
            sums[XX][c] += x * x;
            sums[XY][c] += x * y;
            sums[YY][c] += y * y;
        }
    }
    const float x = sum_patch_columns(sums[X], side), y = sum_patch_columns(sums[Y], side);
    own->mean_x = x * args->mean_share;
    own->mean_y = y * args->mean_share;
    const float damping = 0.05F * (float)(side * side),
                xx = sum_patch_columns(sums[XX], side) - x * own->mean_x + damping,
                xy = sum_patch_columns(sums[XY], side) - x * own->mean_y,
                yy = sum_patch_columns(sums[YY], side) - y * own->mean_y + damping;
    const float determinant = xx * yy - xy * xy, scale = determinant > 0 ? 1 / determinant : 0;
    own->inverse[0] = yy * scale;
    own->inverse[1] = -xy * scale;
    own->inverse[2] = xx * scale;
}

VISUM_INLINE patch_fit fit_patch(const patch *own, const dis_args *args, patch_match match,
                                 int side)
{
    enum { PLAIN, SQUARES, X, Y, SUMS };
    const int columns = columns_of_patch(side);
    reals sums[SUMS][MAX_CHUNKS];
    for (int c = 0; c < count_chunks(columns); c++) {
        window_walk walk = start_window(own->at, args->b, (float)own->at.x + match.u,
                                        (float)own->at.y + match.v, first_column(c, columns));
        reals plain = splat(0), squares = plain, x = plain, y = plain;
        VISUM_UNROLL
        for (int row = 0; row < side; row++) {
            const reals difference = own->pixels[c][row] - next_row(&walk, row);
            plain += difference;
            squares += difference * difference;
            x += difference * own->x[c][row];
            y += difference * own->y[c][row];
        }
        sums[PLAIN][c] = plain;
        sums[SQUARES][c] = squares;
        sums[X][c] = x;
        sums[Y][c] = y;
    }
    const float plain = sum_patch_columns(sums[PLAIN], side),
                x = sum_patch_columns(sums[X], side) - plain * own->mean_x,
                y = sum_patch_columns(sums[Y], side) - plain * own->mean_y;
    const patch_fit fit = {
        match,
        {own->inverse[0] * x + own->inverse[1] * y, own->inverse[1] * x + own->inverse[2] * y},
        sum_patch_columns(sums[SQUARES], side) - plain * plain * args->mean_share};
    return fit;
}

VISUM_INLINE patch_match earlier_match(const dis_args *args, site at, int32_t column, int32_t row)
{
    column = visum_clamp32(column, 0, args->patches.width - 1);
    row = visum_clamp32(row, 0, args->patches.height - 1);
    at.x = visum_min32(column * args->stride + args->side / 2, at.shape.width - 1);
    at.y = visum_min32(row * args->stride + args->side / 2, at.shape.height - 1);
    const float *u =
        args->is_first ? own_address(at, args->flow, 0)
                       : at.block + args->from + 2 * (int64_t)(row * args->patches.width + column);
    const patch_match match = {u[0], u[args->is_first ? at.shape.area : 1]};
    return match;
}

VISUM_INLINE float distance_between(patch_match a, patch_match b)
{
    return visum_fabsf(a.u - b.u) + visum_fabsf(a.v - b.v);
}

/* Whether the patch's middle is then in the second frame. If not, its cost says nothing. */
VISUM_INLINE bool is_in_view(site at, patch_match match, int side)
{
    const float x = (float)at.x + (float)side / 2 + match.u,
                y = (float)at.y + (float)side / 2 + match.v;
    return x >= 0 && y >= 0 && x <= (float)at.shape.width && y <= (float)at.shape.height;
}

/* Turns 0 to 4 try the patch's own shift and its neighbours'; later ones descend from the best,
 * until a step is tiny or makes it worse. */
VISUM_INLINE patch_match search_patch(const dis_args *args, site at, int32_t column, int32_t row,
                                      int side)
{
    const patch_match none = {0, 0};
    patch own;
    own.at = at;
    own.at.x = column * args->stride;
    own.at.y = row * args->stride;
    load_patch(&own, args, side);
    patch_fit best = {none, none, 0};
    bool descends = true;
    VISUM_NO_UNROLL
    for (int32_t turn = 0; turn < 5 + args->iterations; turn++) {
        if (!any_window(descends))
            break;
        const int32_t way = (turn % 2 * 2 - 1) * args->jump;
        patch_match next = {best.match.u + best.step.u, best.match.v + best.step.v};
        if (turn < 5)
            next = earlier_match(args, at, column + (turn == 1 || turn == 2 ? way : 0),
                                 row + (turn > 2 ? way : 0));
        const float distance = distance_between(next, best.match);
        if (turn >= 5)
            descends = descends && distance > 0.05F && distance < (float)side &&
                       is_in_view(own.at, best.match, side);
        const bool tries = turn < 5 ? !turn || distance > 1 : descends;
        if (!any_window(tries))
            continue;
        const patch_fit fit = fit_patch(&own, args, tries ? next : best.match, side);
        /* A neighbour's shift must be clearly better, or noise would pass it along. */
        const bool is_better = tries && (!turn || fit.cost < best.cost * (turn < 5 ? 0.9F : 1));
        descends = turn < 5 || is_better;
        if (is_better)
            best = fit;
        /* A patch that has left gives way only to a shift that fits within a few levels. */
        if (!turn && !is_in_view(own.at, best.match, side))
            best.cost = (float)(4 * side * side);
    }
    return best.match;
}

VISUM_INLINE void write_match(const dis_args *args, site at, int32_t index, patch_match match)
{
    ((patch_match *)(at.block + args->to))[index] = match;
}

/* A patch counts for less where it fits this pixel worse. */
VISUM_INLINE void densify_step(const dis_args *args, site at)
{
    const reals x = lane_x(at), own = read_own(at, args->a, 0);
    const wholes last =
        clamp_whole(whole_of((x + 0.5F) * (1 / (float)args->stride)), args->patches.width - 1);
    reals total = splat(0), u = total, v = total;
    for (int32_t row = visum_min32(at.y / args->stride, args->patches.height - 1);
         row >= 0 && at.y - row * args->stride < args->side; row--) {
        const float *matches = at.block + args->from + 2 * (int64_t)(row * args->patches.width);
        VISUM_NO_UNROLL
        for (int32_t back = 0; back * args->stride < args->side; back++) {
            const wholes column = last - back,
                         covers = (column >= 0) &
                                  (lane_indices() + at.x - column * args->stride < args->side);
            reals match[4];
            gather_runs(match, matches, clamp_whole(column, args->patches.width) * 2, 2);
            const reals seen =
                sample_linear(at.block + args->b, at.shape.pitch,
                              find_taps(&at.shape, x + match[0], (float)at.y + match[1], 2));
            const reals weight = choose(covers, 1 / most(absolute(seen - own), splat(1)), splat(0));
            total += weight;
            u += weight * match[0];
            v += weight * match[1];
        }
    }
    const reals scale = 1 / most(total, splat(1e-20F));
    const motion mean = {u * scale, v * scale};
    write_motion(at, args->flow, mean);
}

#endif
