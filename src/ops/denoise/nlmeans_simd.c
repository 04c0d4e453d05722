/* Non-local means on a tile.
 *
 * The distance from p to p + d is the distance from p + d to p, so only half the offsets are
 * measured, and each weight is used twice. For each dy the tile is walked downwards; at each row
 * the weights of every dx are found, and then summed with the totals in registers. */
#include "ops/denoise/nlmeans_weights.h"

/* What the inner loops are specialised for: these are constants wherever they are inlined. */
typedef enum arithmetic { SQUARES_32, MAGNITUDES_32, MAGNITUDES_64, FLOATS } arithmetic;

typedef struct tile {
    nlmeans_pass pass;
    nlmeans_curve curve;
    int64_t image, x, y;
    int32_t width, height;
    int64_t pitch, plane_size, line_size;
    int32_t *samples; /* the tile's first pixel in the first plane; floats' bits for FLOATS */
    int32_t *columns, *weights, *totals;
} tile;

/* Of a vector of pixels: each channel's sum, then the sum of weights. */
typedef struct totals {
    vs32 low[NLMEANS_MAX_CHANNELS + 1];
    vs32 high[NLMEANS_MAX_CHANNELS + 1]; /* 64-bit sums: even pixels above, odd pixels here */
} totals;

static int32_t sample_bits(const nlmeans_pass *pass, const uint8_t *row, int64_t index)
{
    if (!pass->in_floats)
        return pass->type == VISUM_U8 ? row[index] : ((const uint16_t *)row)[index];
    return (int32_t)visum_float_bits(visum_load_sample(row, index, pass->type) * pass->prescale);
}

/* Squares are of bytes, which go two to a lane, so that one multiplication squares both. A channel
 * with no partner gets its own row that leaves a patch as this one enters. */
static void pair_planes(const tile *t, int32_t *samples)
{
    const int32_t radius = t->pass.patch_radius, margin = radius + t->pass.search_radius;
    const int64_t count = (t->height + 2 * margin) * t->pitch, above = (2 * radius + 1) * t->pitch;
    int32_t *first = samples - margin * t->pitch - margin;
    for (int c = 0; c < t->pass.channels; c += 2) {
        int32_t *to = first + c / 2 * t->plane_size;
        const int32_t *low = first + c * t->plane_size;
        const int64_t partner = c + 1 < t->pass.channels ? t->plane_size : -above;
        for (int64_t i = 0; i < count; i += LANES32) {
            const vu32 high = i + partner < 0 ? (vu32){0} : (vu32)vs32_load(low + i + partner);
            vs32_store(to + i, vs32_load(low + i) | (vs32)(high << 16));
        }
    }
}

static void load_samples(const tile *t, int32_t *samples, const visum_view *from, int64_t image,
                         arithmetic kind)
{
    const nlmeans_pass *pass = &t->pass;
    const int32_t margin = pass->patch_radius + pass->search_radius;
    for (int32_t y = -margin; y < t->height + margin; y++) {
        const int64_t row = visum_border_index(t->y + y, pass->src.height, pass->border);
        for (int c = 0; c < pass->channels; c++) {
            int32_t *line = samples + c * t->plane_size + y * t->pitch;
            memset(line - margin, 0, (size_t)t->pitch * sizeof *line);
            for (int32_t x = -margin; row >= 0 && x < t->width + margin; x++) {
                const int64_t column = visum_border_index(t->x + x, pass->src.width, pass->border);
                if (column >= 0)
                    line[x] =
                        sample_bits(pass, visum_row(from, image, row), column * pass->channels + c);
            }
        }
    }
    if (kind == SQUARES_32)
        pair_planes(t, samples);
}

VISUM_INLINE vs16 pair_difference(const tile *t, const int32_t *own, int64_t offset, int64_t plane)
{
    own += plane * t->plane_size;
    return (vs16)vs32_load(own) - (vs16)vs32_load(own + offset);
}

VISUM_INLINE vs32 integer_distance(const tile *t, const int32_t *own, int64_t offset,
                                   arithmetic kind, int channels)
{
    vs32 sum = {0};
    VISUM_UNROLL
    for (int c = 0; c < channels; c++) {
        if (kind != SQUARES_32) {
            const int32_t *plane = own + c * t->plane_size;
            sum += vs32_abs(vs32_load(plane) - vs32_load(plane + offset));
        } else if (c % 2 == 0) {
            const vs16 pair = pair_difference(t, own, offset, c / 2);
            sum += vs32_dot2(pair, c + 1 < channels ? pair : (vs16)((vs32)pair & 0xffff));
        }
    }
    return sum;
}

/* What a column's sum gains as it slides down by a row. */
VISUM_INLINE vs32 distance_gained(const tile *t, const int32_t *entering, const int32_t *leaving,
                                  int64_t offset, arithmetic kind, int channels)
{
    const int plain = kind == SQUARES_32 ? channels & ~1 : channels;
    const vs32 gain = integer_distance(t, entering, offset, kind, plain) -
                      integer_distance(t, leaving, offset, kind, plain);
    if (plain == channels)
        return gain;
    const vs16 pair = pair_difference(t, entering, offset, channels / 2);
    return gain + vs32_dot2(pair, pair * (vs16)vs32_splat(1 - 0x10000)); /* times 1 and -1 */
}

VISUM_INLINE vf32 float_distance(const tile *t, const int32_t *own, int64_t offset, bool l1,
                                 int channels)
{
    vf32 sum = {0};
    VISUM_UNROLL
    for (int c = 0; c < channels; c++) {
        const vf32 difference = (vf32)vs32_load(own + c * t->plane_size) -
                                (vf32)vs32_load(own + c * t->plane_size + offset);
        const vf32 distance = l1 ? vf32_abs(difference) : difference * difference;
        sum = c ? sum + distance : distance;
    }
    return sum;
}

/* Sums the distances down each of `count` columns of a patch, from the one at `top` on. Integer
 * sums slide down from the row above, if there is one; float sums may not. */
VISUM_INLINE void sum_columns(const tile *t, int32_t *columns, const int32_t *top, int64_t offset,
                              int32_t count, bool slide, arithmetic kind, int channels)
{
    const int32_t side = 2 * t->pass.patch_radius + 1;
    const int32_t *entering = top + (side - 1) * t->pitch, *leaving = top - t->pitch;
    if (kind != FLOATS && slide) {
        for (int32_t x = 0; x < count; x += LANES32)
            vs32_store(columns + x,
                       vs32_load(columns + x) +
                           distance_gained(t, entering + x, leaving + x, offset, kind, channels));
        return;
    }
    for (int32_t x = 0; x < count; x += LANES32) {
        vs32 sum = {0};
        for (const int32_t *own = top + x; own <= entering + x; own += t->pitch) {
            if (kind != FLOATS)
                sum += integer_distance(t, own, offset, kind, channels);
            else if (t->pass.l1)
                sum = (vs32)((vf32)sum + float_distance(t, own, offset, true, channels));
            else
                sum = (vs32)((vf32)sum + float_distance(t, own, offset, false, channels));
        }
        vs32_store(columns + x, sum);
    }
}

typedef enum weighing { BY_TABLE, BY_CURVE, IN_FLOATS } weighing;

VISUM_INLINE vs32 sum_patches(const int32_t *columns, int32_t side, bool in_floats)
{
    vs32 sum = vs32_load(columns);
    VISUM_UNROLL
    for (int32_t i = 1; i < side; i++)
        sum = in_floats ? (vs32)((vf32)sum + (vf32)vs32_load(columns + i))
                        : sum + vs32_load(columns + i);
    return sum;
}

/* The lines follow one another, and are taken as one. */
VISUM_INLINE void weigh_lines(const tile *shared, int32_t first_dx, int32_t side, weighing how)
{
    const tile t = *shared;
    const int32_t s = t.pass.search_radius;
    for (int64_t at = (first_dx + s) * t.line_size; at < (2 * s + 1) * t.line_size;
         at += (int64_t)NLMEANS_BUNCH * LANES32) {
        vs32 values[NLMEANS_BUNCH];
        VISUM_UNROLL
        for (int64_t k = 0; k < NLMEANS_BUNCH; k++) {
            const vs32 distance = sum_patches(t.columns + at + k * LANES32, side, how == IN_FLOATS);
            values[k] = how == IN_FLOATS
                            ? float_weights((vf32)distance, t.pass.exponent_scale, t.pass.l1)
                        : how == BY_TABLE ? table_weights(&t.pass, distance >> t.pass.shift)
                                          : distance >> t.pass.shift;
        }
        if (how == BY_CURVE)
            curve_weights(&t.curve, values, NLMEANS_BUNCH);
        VISUM_UNROLL
        for (int64_t k = 0; k < NLMEANS_BUNCH; k++)
            vs32_store(t.weights + at + k * LANES32, values[k]);
    }
}

VISUM_INLINE void weigh_lines_by_side(const tile *t, int32_t first_dx, weighing how)
{
    const int32_t side = 2 * t->pass.patch_radius + 1;
    if (side == 7)
        weigh_lines(t, first_dx, 7, how);
    else if (side == 5)
        weigh_lines(t, first_dx, 5, how);
    else
        weigh_lines(t, first_dx, side, how);
}

/* Turns the column sums of every dx into weights. */
static void weigh_row(const tile *t, int32_t first_dx)
{
    if (t->pass.in_floats)
        weigh_lines_by_side(t, first_dx, IN_FLOATS);
    else if (VECTOR_HAS_FMA && t->curve.fits)
        weigh_lines_by_side(t, first_dx, BY_CURVE);
    else
        weigh_lines_by_side(t, first_dx, BY_TABLE);
}

/* The line of a dx starts at this x, to hold both a pixel of the tile and that pixel less dx. */
VISUM_INLINE int32_t line_start(int32_t dx)
{
    return dx > 0 ? -dx : 0;
}

/* The candidates' row lies `below` lanes on. */
VISUM_INLINE void measure_row(const tile *t, int32_t y, int32_t first_dx, int64_t below, bool slide,
                              arithmetic kind, int channels)
{
    const int32_t radius = t->pass.patch_radius, s = t->pass.search_radius;
    for (int32_t dx = first_dx; dx <= s; dx++)
        sum_columns(t, t->columns + (dx + s) * t->line_size,
                    t->samples + (y - radius) * t->pitch + line_start(dx) - radius, below + dx,
                    t->width + __builtin_abs(dx) + 2 * radius, slide, kind, channels);
}

VISUM_INLINE int32_t *totals_at(const tile *t, int32_t x, int32_t y, arithmetic kind, int channels)
{
    return t->totals + (y * visum_round_up(t->width, LANES32) + x) * (channels + 1) *
                           (kind == MAGNITUDES_64 ? 2 : 1);
}

VISUM_INLINE void load_totals(totals *sums, const int32_t *from, arithmetic kind, int channels)
{
    VISUM_UNROLL
    for (int64_t i = 0; i <= channels; i++) {
        sums->low[i] = vs32_load(from + i * LANES32);
        if (kind == MAGNITUDES_64)
            sums->high[i] = vs32_load(from + (channels + 1 + i) * LANES32);
    }
}

VISUM_INLINE void store_totals(int32_t *to, const totals *sums, arithmetic kind, int channels)
{
    VISUM_UNROLL
    for (int64_t i = 0; i <= channels; i++) {
        vs32_store(to + i * LANES32, sums->low[i]);
        if (kind == MAGNITUDES_64)
            vs32_store(to + (channels + 1 + i) * LANES32, sums->high[i]);
    }
}

VISUM_INLINE void add_products_64(totals *sums, int i, vs32 a, vs32 b)
{
    sums->low[i] = (vs32)((vu64)sums->low[i] + vu64_multiply_even((vu32)a, (vu32)b));
    sums->high[i] = (vs32)((vu64)sums->high[i] +
                           vu64_multiply_even((vu32)((vu64)a >> 32), (vu32)((vu64)b >> 32)));
}

VISUM_INLINE void add_candidates(const tile *t, totals *sums, vs32 weight, const int32_t *own,
                                 const int32_t *candidate, arithmetic kind, int channels)
{
    VISUM_UNROLL
    for (int c = 0; c < channels; c++) {
        const vs32 value = vs32_load(candidate + (kind == SQUARES_32 ? c / 2 : c) * t->plane_size);
        if (kind == FLOATS) {
            const vf32 difference = (vf32)value - (vf32)vs32_load(own + c * t->plane_size);
            const vf32 term = (vf32)((vs32)((vf32)weight * difference) & (weight > 0));
            sums->low[c] = (vs32)((vf32)sums->low[c] + term);
        } else if (kind == MAGNITUDES_64) {
            add_products_64(sums, c, weight, value);
        } else if (kind == SQUARES_32) {
            sums->low[c] += weight * (c % 2 ? value >> 16 : value & 0xffff);
        } else {
            sums->low[c] += weight * value;
        }
    }
    if (kind == FLOATS)
        sums->low[channels] = (vs32)((vf32)sums->low[channels] + (vf32)weight);
    else if (kind == MAGNITUDES_64)
        add_products_64(sums, channels, weight, vs32_splat(1));
    else
        sums->low[channels] += weight;
}

/* Gives `count` vectors of row y their candidates at sign * (dx, dy), with the weights of the upper
 * of the two rows. */
VISUM_INLINE void add_vectors(const tile *t, int32_t x, int32_t y, int32_t first_dx, int64_t below,
                              int sign, int count, arithmetic kind, int channels)
{
    const int32_t s = t->pass.search_radius;
    const int32_t *own = t->samples + y * t->pitch + x;
    totals sums[NLMEANS_BUNCH];
    VISUM_UNROLL
    for (int k = 0; k < count; k++)
        load_totals(&sums[k], totals_at(t, x + k * LANES32, y, kind, channels), kind, channels);
    for (int32_t dx = first_dx; dx <= s; dx++) {
        const int32_t *weights = t->weights + (dx + s) * t->line_size + x - line_start(sign * dx);
        const int32_t *candidates = own + sign * (below + dx);
        VISUM_UNROLL
        for (int64_t k = 0; k < count; k++)
            add_candidates(t, &sums[k], vs32_load(weights + k * LANES32), own + k * LANES32,
                           candidates + k * LANES32, kind, channels);
    }
    VISUM_UNROLL
    for (int k = 0; k < count; k++)
        store_totals(totals_at(t, x + k * LANES32, y, kind, channels), &sums[k], kind, channels);
}

VISUM_INLINE void add_row(const tile *t, int32_t y, int32_t first_dx, int64_t below, int sign,
                          arithmetic kind, int channels)
{
    /* As many as keep their totals in registers. */
    const int count = kind == MAGNITUDES_64 ? 1 : channels == 1 ? NLMEANS_BUNCH : 2;
    int32_t x = 0;
    for (; count > 1 && x + (count - 1) * LANES32 < t->width; x += count * LANES32)
        add_vectors(t, x, y, first_dx, below, sign, count, kind, channels);
    for (; x < t->width; x += LANES32)
        add_vectors(t, x, y, first_dx, below, sign, 1, kind, channels);
}

VISUM_INLINE void start_totals(const tile *t, arithmetic kind, int channels)
{
    const vs32 weight = kind == FLOATS ? (vs32)vf32_splat(1) : vs32_splat(t->pass.unit_weight);
    for (int32_t y = 0; y < t->height; y++) {
        for (int32_t x = 0; x < t->width; x += LANES32) {
            const int32_t *own = t->samples + y * t->pitch + x;
            totals sums = {0};
            if (kind == FLOATS)
                sums.low[channels] = weight;
            else
                add_candidates(t, &sums, weight, own, own, kind, channels);
            store_totals(totals_at(t, x, y, kind, channels), &sums, kind, channels);
        }
    }
}

/* Between two frames, no distance serves twice. */
VISUM_INLINE void add_other_frames(const tile *t, const tile *shared, arithmetic kind, int channels)
{
    const int32_t s = t->pass.search_radius;
    const int64_t other = channels * t->plane_size;
    for (int32_t i = 0; i < t->pass.other_frames; i++) {
        load_samples(shared, t->samples + other, &shared->pass.frames,
                     nlmeans_other_frame(&t->pass, i), kind);
        for (int32_t dy = -s; dy <= s; dy++) {
            for (int32_t y = 0; y < t->height; y++) {
                measure_row(t, y, -s, other + dy * t->pitch, y > 0, kind, channels);
                weigh_row(shared, -s);
                add_row(t, y, -s, other + dy * t->pitch, 1, kind, channels);
            }
        }
    }
}

VISUM_INLINE void sum_tile(const tile *shared, arithmetic kind, int channels)
{
    /* A copy, which the compiler knows that no store changes. */
    const tile t = *shared;
    start_totals(&t, kind, channels);
    for (int32_t dy = 0; t.pass.search_radius && dy <= t.pass.search_radius; dy++) {
        const int32_t first_dx = nlmeans_first_dx(t.pass.search_radius, dy);
        for (int32_t y = -dy; y < t.height; y++) {
            measure_row(&t, y, first_dx, dy * t.pitch, y > -dy, kind, channels);
            weigh_row(shared, first_dx);
            if (y + dy < t.height)
                add_row(&t, y + dy, first_dx, dy * t.pitch, -1, kind, channels);
            if (y >= 0)
                add_row(&t, y, first_dx, dy * t.pitch, 1, kind, channels);
        }
    }
    if (kind != FLOATS)
        add_other_frames(&t, shared, kind, channels);
}

VISUM_INLINE void sum_tile_by_channels(const tile *t, arithmetic kind)
{
    switch (t->pass.channels) {
    case 1: sum_tile(t, kind, 1); break;
    case 2: sum_tile(t, kind, 2); break;
    case 3: sum_tile(t, kind, 3); break;
    default: sum_tile(t, kind, 4); break;
    }
}

/* Total i, of pixel `lane` of the vector whose totals are at `sums`. */
static uint64_t integer_total(const int32_t *sums, int i, int lane, arithmetic kind, int channels)
{
    if (kind != MAGNITUDES_64)
        return (uint32_t)sums[i * LANES32 + lane];
    return ((const uint64_t *)sums)[(i + lane % 2 * (channels + 1)) * LANES64 + lane / 2];
}

static void store_pixel(const tile *t, int32_t x, int32_t y, arithmetic kind)
{
    const nlmeans_pass *pass = &t->pass;
    const int channels = pass->channels, lane = x % LANES32;
    const int32_t *sums = totals_at(t, x - lane, y, kind, channels);
    const uint8_t *src = visum_row(&pass->src, t->image, t->y + y);
    uint8_t *dst = visum_row(&pass->dst, t->image, t->y + y);
    const uint64_t weights = integer_total(sums, channels, lane, kind, channels);
    for (int c = 0; c < channels; c++) {
        const int64_t index = (t->x + x) * channels + c;
        const uint64_t sum = integer_total(sums, c, lane, kind, channels);
        if (!(pass->written_channels >> c & 1))
            continue;
        if (kind == FLOATS)
            visum_store_sample(dst, index, pass->type,
                               nlmeans_float_result(visum_load_sample(src, index, pass->type),
                                                    visum_float_from_bits((uint32_t)sum),
                                                    visum_float_from_bits((uint32_t)weights),
                                                    pass->prescale));
        else if (kind == MAGNITUDES_64)
            ((uint16_t *)dst)[index] = (uint16_t)((sum + weights / 2) / weights);
        else
            dst[index] = (uint8_t)((uint32_t)(sum + weights / 2) / (uint32_t)weights);
    }
}

static tile find_tile(const nlmeans_tiling *tiling, int64_t index, int worker)
{
    const nlmeans_pass *pass = tiling->pass;
    int32_t *memory = tiling->memory + worker * tiling->worker_size;
    const int32_t margin = pass->patch_radius + pass->search_radius;
    tile t = {.pass = *pass,
              .curve = tiling->curve,
              .image = index / (tiling->tiles_across * tiling->tiles_down),
              .x = index % tiling->tiles_across * tiling->width,
              .y = index / tiling->tiles_across % tiling->tiles_down * tiling->height,
              .pitch = tiling->pitch,
              .plane_size = tiling->plane_size,
              .line_size = tiling->line_size,
              .samples = memory + margin * tiling->pitch + margin,
              .columns = memory + tiling->columns,
              .weights = memory + tiling->weights,
              .totals = memory + tiling->totals};
    t.width = (int32_t)visum_min(tiling->width, pass->src.width - t.x);
    t.height = (int32_t)visum_min(tiling->height, pass->src.height - t.y);
    return t;
}

void VISUM_SIMD(visum_nlmeans_tile)(const void *context, int64_t index, int worker)
{
    const tile t = find_tile(context, index, worker);
    const arithmetic kind = t.pass.in_floats           ? FLOATS
                            : t.pass.type == VISUM_U16 ? MAGNITUDES_64
                            : t.pass.l1                ? MAGNITUDES_32
                                                       : SQUARES_32;
    load_samples(&t, t.samples, &t.pass.src, t.image, kind);
    /* Lanes past the end of a line read these, and must give an index within the table. */
    memset(t.columns, 0, (size_t)(t.weights - t.columns) * sizeof *t.columns);
    switch (kind) {
    case SQUARES_32: sum_tile_by_channels(&t, SQUARES_32); break;
    case MAGNITUDES_32: sum_tile_by_channels(&t, MAGNITUDES_32); break;
    case MAGNITUDES_64: sum_tile_by_channels(&t, MAGNITUDES_64); break;
    default: sum_tile_by_channels(&t, FLOATS); break;
    }
    for (int32_t y = 0; y < t.height; y++)
        for (int32_t x = 0; x < t.width; x++)
            store_pixel(&t, x, y, kind);
}
