/* An iteration takes a tile through all its steps, so that their sums stay in the cache. */
#include "simd/samples.h"

#include "ops/flow/steps_host.h"

enum { ROW_FLOATS = TERM_PLANES * BAND_PITCH };

/* Its rows start at column `left`, and hold their planes BAND_PITCH apart. */
typedef struct band {
    float *terms, *ring;
    int32_t left, right, ring_rows;
} band;

static void find_row_terms(const farneback_args *args, const band *own, site at)
{
    const int32_t end = visum_min32(own->right + args->radius, at.shape.width);
    for (at.x = visum_max32(own->left - args->radius, 0) & -LANES; at.x < end; at.x += LANES) {
        reals terms[TERM_PLANES];
        find_terms(terms, args, at, read_motion(at, args->flow));
        VISUM_UNROLL
        for (int64_t i = 0; i < TERM_PLANES; i++)
            store_real(own->terms + i * BAND_PITCH + (at.x - own->left), terms[i]);
    }
    for (float *row = own->terms; row < own->terms + ROW_FLOATS; row += BAND_PITCH) {
        for (int32_t x = own->left - args->radius; x < 0; x++)
            row[x - own->left] = row[-own->left];
        for (int32_t x = end; x < own->right + args->radius; x++)
            row[x - own->left] = row[end - 1 - own->left];
    }
}

static int32_t ring_offset(const band *own, int32_t y)
{
    return y % own->ring_rows * ROW_FLOATS;
}

/* What the next row's terms will read, while this one's sums keep the processor busy. */
VISUM_INLINE void fetch_ahead(const farneback_args *args, site at)
{
    const float u = *own_address(at, args->flow, 0), v = *own_address(at, args->flow, 1);
    const int64_t row = at.shape.pitch * (int64_t)sizeof(float),
                  plane = at.shape.area * (int64_t)sizeof(float),
                  moved = visum_fabsf(u) + visum_fabsf(v) < FLOW_FAR
                              ? (int64_t)(v + 2) * row + (int64_t)u * 4
                              : 0;
    prefetch((uintptr_t)own_address(at, args->flow, 0), row);
    prefetch((uintptr_t)own_address(at, args->flow, 1), row);
    VISUM_UNROLL
    for (int i = 0; i < FIT_PLANES; i++) {
        prefetch((uintptr_t)own_address(at, args->fits[0], 0), row + i * plane);
        prefetch((uintptr_t)own_address(at, args->fits[1], 0), moved + i * plane);
    }
}

VISUM_INLINE void sum_across(const farneback_args *args, const band *own, site at, bool is_weighted)
{
    float *to = own->ring + ring_offset(own, at.y);
    const float *from = own->terms - args->radius;
    for (at.x = own->left; at.x < own->right; at.x += LANES, from += LANES, to += LANES) {
        reals sums[TERM_PLANES] = {{0}};
        if (at.x % PITCH_FLOATS == 0)
            fetch_ahead(args, at);
        for (int32_t k = 0; k <= 2 * args->radius; k++) {
            VISUM_UNROLL
            for (int64_t i = 0; i < TERM_PLANES; i++) {
                const reals term = load_real(from + k + i * BAND_PITCH);
                sums[i] =
                    is_weighted ? fused(term, splat(args->weights[k]), sums[i]) : sums[i] + term;
            }
        }
        VISUM_UNROLL
        for (int64_t i = 0; i < TERM_PLANES; i++)
            store_real(to + i * BAND_PITCH, sums[i]);
    }
}

/* Row k goes into the sums from `first` to `last`, for two vectors side by side. */
VISUM_INLINE void add_row(reals sums[2][ROWS_AT_ONCE], const float *from, const float *weight,
                          int first, int last, bool is_weighted)
{
    VISUM_UNROLL
    for (int64_t half = 0; half < 2; half++) {
        const reals value = load_real(from + half * LANES);
        VISUM_UNROLL
        for (int r = first; r <= last; r++)
            sums[half][r] = is_weighted ? fused(value, splat(weight[-r]), sums[half][r])
                                        : sums[half][r] + value;
    }
}

/* A window has 3 rows or more. */
VISUM_INLINE void sum_down(reals sums[2][ROWS_AT_ONCE], const farneback_args *args,
                           const int32_t *rows, const float *column, bool is_weighted)
{
    const int32_t window = 2 * args->radius + 1;
    reals own[2][ROWS_AT_ONCE] = {{{0}}};
    VISUM_UNROLL
    for (int k = 0; k < ROWS_AT_ONCE - 1; k++)
        add_row(own, column + rows[k], args->weights + k, 0, k, is_weighted);
    for (int32_t k = ROWS_AT_ONCE - 1; k < window; k++)
        add_row(own, column + rows[k], args->weights + k, 0, ROWS_AT_ONCE - 1, is_weighted);
    VISUM_UNROLL
    for (int k = 0; k < ROWS_AT_ONCE - 1; k++)
        add_row(own, column + rows[window + k], args->weights + window + k, k + 1, ROWS_AT_ONCE - 1,
                is_weighted);
    VISUM_UNROLL
    for (int i = 0; i < 2 * ROWS_AT_ONCE; i++)
        sums[i % 2][i / 2] = own[i % 2][i / 2];
}

VISUM_INLINE void solve_rows(const farneback_args *args, const band *own, site at, bool is_weighted)
{
    int32_t rows[2 * MAX_WINDOW_RADIUS + ROWS_AT_ONCE] = {0};
    for (int32_t k = 0; k < own->ring_rows; k++)
        rows[k] = ring_offset(own, visum_clamp32(at.y + k - args->radius, 0, at.shape.height - 1));
    for (int32_t x = own->left; x < own->right; x += 2 * LANES) {
        reals sums[TERM_PLANES][2][ROWS_AT_ONCE];
        VISUM_NO_UNROLL
        for (int64_t i = 0; i < TERM_PLANES; i++)
            sum_down(sums[i], args, rows, own->ring + i * BAND_PITCH + (x - own->left),
                     is_weighted);
        for (int i = 0; i < 2 * ROWS_AT_ONCE; i++) {
            const int half = i % 2, r = i / 2;
            const site pixel = site_in(&args->grid, 0, x + half * LANES, at.y + r);
            const reals terms[] = {sums[0][half][r], sums[1][half][r], sums[2][half][r],
                                   sums[3][half][r], sums[4][half][r]};
            if (pixel.x < own->right && pixel.y < at.shape.height)
                write_motion(pixel, args->to, solve_terms(terms));
        }
    }
}

VISUM_INLINE void run_band(const farneback_args *args, const band *own, site at, bool is_weighted)
{
    const int32_t end = visum_min32(at.y + BAND_ROWS, at.shape.height);
    site ahead = at;
    for (ahead.y = visum_max32(at.y - args->radius, 0); at.y < end; at.y += ROWS_AT_ONCE) {
        for (; ahead.y < at.y + ROWS_AT_ONCE + args->radius && ahead.y < at.shape.height;
             ahead.y++) {
            find_row_terms(args, own, ahead);
            sum_across(args, own, ahead, is_weighted);
        }
        solve_rows(args, own, at, is_weighted);
    }
}

void VISUM_SIMD(visum_farneback_band)(const void *context, int64_t index, int worker)
{
    const band_job *job = context;
    const farneback_args args = *job->args;
    const int64_t across = visum_div_up(args.grid.shape.width, BAND_COLUMNS);
    const site at = site_in(&args.grid, 0, (int32_t)(index % across) * BAND_COLUMNS,
                            (int32_t)(index / across) * BAND_ROWS);
    float *terms = job->rings + worker * band_floats(args.radius) + BAND_PADDING;
    const band own = {terms, terms + ROW_FLOATS, at.x,
                      visum_min32(at.x + BAND_COLUMNS, at.shape.width),
                      2 * args.radius + ROWS_AT_ONCE};
    if (args.is_weighted)
        run_band(&args, &own, at, true);
    else
        run_band(&args, &own, at, false);
}
