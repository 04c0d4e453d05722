/* A resize with up to TAPS a side: of u8 with CHANNELS channels, or with none of wider samples. A
 * thread goes down one column of results, with its weights in registers. If it SLIDES, it takes
 * four columns of a warp's share of the rows, and keeps the sums of the source's rows as it goes.
 */
#include "cuda/runs.h"
#include "ops/geometry/resize.h"

/* Only four taps may overshoot. Fewer have their weights scaled, to leave a sum's top byte. */
enum { WEIGHT_SHIFT = TAPS == 4 ? 0 : 24 - WEIGHT_BITS - 8 };

/* Makes the weights of one result in shared memory, as words `stride` apart. Returns its first
 * pixel. */
VISUM_INLINE int32_t weigh(uint32_t *words, int32_t stride, const resize_axis *axis, int32_t i)
{
    VISUM_UNROLL
    for (int k = 0; k < 4; k++)
        words[(int32_t)(k * stride)] = 0;
    return CHANNELS ? make_whole_weights(words, stride, axis, i)
                    : make_weights((float *)words, stride, axis, i);
}

/* What all the threads need for a row of results. */
typedef struct __attribute__((aligned(16))) row_plan {
    visum_words4 weights; /* one to a word */
    int32_t first;
} row_plan;

VISUM_INLINE row_plan *row_plans(void)
{
    return (row_plan *)visum_shared();
}

/* Four, NARROW_THREADS apart: its weights, or for u8 two of those and, last, its first pixel. */
VISUM_INLINE uint32_t *column_words(int32_t column)
{
    return (uint32_t *)(row_plans() + NARROW_MAX_ROWS) + column;
}

typedef struct column_plan {
    const uint8_t *from; /* its first tap, in the image's first row */
    uint32_t weights[4];
    int32_t first;
} column_plan;

VISUM_INLINE column_plan plan_tile(const resize_narrow_args *args, tile_place tile, int32_t x)
{
    uint32_t *own = column_words(visum_thread());
    column_plan column = {visum_row(&args->src, tile.image, 0), {0, 0, 0, 0}, 0};
    VISUM_NO_UNROLL
    for (int32_t is_x = visum_thread() >= tile.height; is_x < 2; is_x++) {
        const resize_axis axis = {
            is_x ? args->x.scale : args->y.scale, is_x ? args->x.src : args->y.src,
            is_x ? args->x.dst : args->y.dst,     args->x.filter,
            is_x ? args->x.span : args->y.span,   is_x ? args->x.taps : args->y.taps};
        column.first = weigh(own, NARROW_THREADS, &axis,
                             is_x ? args->left + x : args->top + (int32_t)tile.y + visum_thread());
        row_plan row = {{{0, 0, 0, 0}}, column.first};
        VISUM_UNROLL
        for (int k = 0; k < 4; k++) {
            column.weights[k] = own[(int32_t)(k * NARROW_THREADS)];
            row.weights.word[k] =
                CHANNELS ? (uint32_t)(int16_t)(column.weights[k / 2] >> k % 2 * 16) << WEIGHT_SHIFT
                         : column.weights[k];
        }
        if (!is_x)
            row_plans()[visum_thread()] = row;
    }
    if (SLIDES)
        own[(int32_t)(3 * NARROW_THREADS)] = (uint32_t)column.first;
    visum_barrier();
    return column;
}

VISUM_INLINE const uint8_t *first_tap(const resize_narrow_args *args, const column_plan *column,
                                      int32_t row)
{
    return column->from + visum_wide_product(row, (int32_t)args->src.row_stride);
}

#if CHANNELS

#include "ops/geometry/resize_words.h"

enum { WORDS = (TAPS * CHANNELS + 3) / 4 };

typedef struct row_sums {
    int32_t of[CHANNELS];
} row_sums;

/* How a row's taps are read. PLAIN is by words, where all rows are aligned alike and whole words
 * lie inside them; if it slides, it has all the taps. */
typedef enum row_reading { PLAIN, BY_WORDS, BY_BYTES } row_reading;

/* Whether the words that hold the taps lie inside a row, however it is aligned. */
VISUM_INLINE bool has_margins(const resize_narrow_args *args, const column_plan *column)
{
    return column->first * CHANNELS >= 3 &&
           (column->first + args->x.taps) * CHANNELS <= args->x.src * CHANNELS - 3;
}

VISUM_INLINE row_sums sum_row(const resize_narrow_args *args, const column_plan *column,
                              int32_t row, row_reading reading)
{
    const bool is_plain = reading == PLAIN;
    const byte_rounding rounding = rounding_for(args->x.filter);
    const uint8_t *from = first_tap(args, column, row);
    const int32_t skew = (int32_t)((uintptr_t)(is_plain ? column->from : from) & 3),
                  bytes = (SLIDES && is_plain ? TAPS : args->x.taps) * CHANNELS;
    uint32_t words[CHANNELS + 1] = {0}, sums[CHANNELS];
    if (reading != BY_BYTES) {
        VISUM_UNROLL
        for (int i = 0; i <= WORDS; i++)
            if (i == 0 || 4 * i < skew + bytes)
                words[i] = visum_load4((const uint32_t *)(from - skew) + i);
        VISUM_UNROLL
        for (int i = 0; i < WORDS; i++)
            words[i] = visum_funnel_right(words[i], words[i + 1], 8 * (uint32_t)skew);
    } else {
        VISUM_UNROLL
        for (int i = 0; i < TAPS * CHANNELS; i++)
            words[i / 4] |= (uint32_t)(i < bytes ? from[i] : 0) << i % 4 * 8;
    }
    row_sums found;
    VISUM_UNROLL
    for (int c = 0; c < CHANNELS; c++)
        sums[c] = (uint32_t)rounding.row_start;
    VISUM_UNROLL
    for (int pair = 0; 2 * pair < TAPS; pair++)
        add_pair(sums, words, pair, column->weights[pair]);
    VISUM_UNROLL
    for (int c = 0; c < CHANNELS; c++)
        found.of[c] = (int32_t)sums[c] >> rounding.row_shift;
    return found;
}

VISUM_INLINE uint32_t sum_column(const resize_narrow_args *args, const row_sums rows[TAPS],
                                 visum_words4 weights, int c)
{
    const byte_rounding rounding = rounding_for(TAPS == 4 ? args->x.filter : VISUM_LINEAR);
    uint32_t sum = (uint32_t)rounding.start << WEIGHT_SHIFT;
    VISUM_UNROLL
    for (int k = 0; k < TAPS; k++)
        sum += weights.word[k] * (uint32_t)rows[k].of[c];
    return TAPS == 4 ? (uint32_t)((int32_t)sum >> rounding.shift) : sum;
}

VISUM_INLINE uint32_t pack_sums(const uint32_t sums[4])
{
    return TAPS == 4 ? visum_pack_saturated((int32_t)sums[0], (int32_t)sums[1], (int32_t)sums[2],
                                            (int32_t)sums[3])
                     : visum_join_bytes(sums[0], sums[1], sums[2], sums[3], 3);
}

VISUM_INLINE bool has_whole_words(const resize_narrow_args *args)
{
    return !((visum_row_alignment(&args->src) | (uint32_t)(args->x.src * CHANNELS)) & 3);
}

#if SLIDES

VISUM_INLINE void enlarge(const resize_narrow_args *args, tile_place tile,
                          const column_plan columns[4], bool is_plain)
{
    const int32_t count = args->grid.tile.height / (NARROW_THREADS / 32),
                  first = count * visum_warp();
    visum_runs runs = visum_find_runs(&args->dst, tile, CHANNELS, first, CHANNELS, count);
    row_sums rows[4][TAPS] = {{{{0}}}};
    if (first >= tile.height)
        return;
    int32_t next = row_plans()[first].first;
    /* The rows are summed one at a time, and each would wait for the memory. */
    const int32_t last = row_plans()[visum_min32(first + count, tile.height) - 1].first + TAPS - 1;
    VISUM_NO_UNROLL
    for (int32_t row = next + 1; row <= visum_min32(last, args->y.src - 1); row++)
        visum_prefetch(first_tap(args, columns, row));
    VISUM_NO_UNROLL
    for (int32_t y = first; y < visum_min32(first + count, tile.height); y++) {
        const row_plan plan = row_plans()[y];
        VISUM_NO_UNROLL
        for (; next < plan.first + TAPS; next++) {
            VISUM_UNROLL
            for (int i = 0; i < 4 * TAPS; i++)
                rows[i / TAPS][i % TAPS] =
                    i % TAPS < TAPS - 1
                        ? rows[i / TAPS][(i + 1) % TAPS]
                        : sum_row(args, &columns[i / TAPS], visum_min32(next, args->y.src - 1),
                                  is_plain                                ? PLAIN
                                  : has_margins(args, &columns[i / TAPS]) ? BY_WORDS
                                                                          : BY_BYTES);
        }
        uint32_t sums[4 * CHANNELS], words[CHANNELS];
        VISUM_UNROLL
        for (int e = 0; e < 4 * CHANNELS; e++)
            sums[e] = sum_column(args, rows[e / CHANNELS], plan.weights, e % CHANNELS);
        VISUM_UNROLL
        for (int e = 0; e < 4 * CHANNELS; e += 4)
            words[e / 4] = pack_sums(sums + e);
        visum_store_runs(&runs, words, CHANNELS, 1);
    }
}

VISUM_KERNEL(KERNEL, resize_narrow_args, NARROW_THREADS, TAPS *CHANNELS > 8 ? 4 : 7)
{
    const tile_place tile = find_tile(&args.grid);
    plan_tile(&args, tile, (int32_t)tile.x + visum_min32(visum_thread(), tile.room - 1));
    column_plan columns[4];
    VISUM_UNROLL
    for (int i = 0; i < 4; i++) {
        const uint32_t *words = column_words(4 * visum_lane() + i);
        const int32_t first = (int32_t)words[(int32_t)(3 * NARROW_THREADS)];
        const column_plan column = {visum_row(&args.src, tile.image, 0) +
                                        (int32_t)(first * CHANNELS),
                                    {words[0], words[NARROW_THREADS], 0, 0},
                                    first};
        columns[i] = column;
    }
    if (has_whole_words(&args) && args.x.taps == TAPS)
        enlarge(&args, tile, columns, true);
    else
        enlarge(&args, tile, columns, false);
}

#else

/* Where results share few rows, each sums its own, with all the loads of some results in flight. */
VISUM_INLINE void shrink(const resize_narrow_args *args, tile_place tile, const column_plan *column,
                         uint8_t *to, int32_t room, row_reading reading)
{
    enum { AT_ONCE = TAPS == 2 ? 4 : 2 };
    const bool is_plain = reading == PLAIN;
    VISUM_NO_UNROLL
    for (int32_t y = 0; y < tile.height; y += AT_ONCE) {
        const row_plan *plans[AT_ONCE];
        row_sums rows[AT_ONCE][TAPS];
        VISUM_UNROLL
        for (int r = 0; r < AT_ONCE; r++) {
            plans[r] = row_plans() + (is_plain ? y + r : visum_min32(y + r, tile.height - 1));
            VISUM_UNROLL
            for (int k = 0; k < TAPS; k++)
                rows[r][k] = sum_row(args, column,
                                     plans[r]->first + visum_min32(k, args->y.taps - 1), reading);
        }
        VISUM_UNROLL
        for (int r = 0; r < AT_ONCE; r++, to += args->dst.row_stride) {
            uint32_t sums[4] = {0, 0, 0, 0};
            VISUM_UNROLL
            for (int c = 0; c < CHANNELS; c++)
                sums[c] = sum_column(args, rows[r], plans[r]->weights, c);
            visum_store_pixels(to, is_plain || y + r < tile.height ? room : 0, pack_sums(sums),
                               CHANNELS, is_plain);
        }
    }
}

VISUM_KERNEL(KERNEL, resize_narrow_args, NARROW_THREADS, 8)
{
    const tile_place tile = find_tile(&args.grid);
    column_plan column =
        plan_tile(&args, tile, (int32_t)tile.x + visum_min32(visum_thread(), tile.room - 1));
    const int32_t room = tile.room - 32 * visum_warp();
    uint8_t *to = visum_row(&args.dst, tile.image, tile.y) +
                  (tile.x + (int32_t)(32 * visum_warp())) * CHANNELS;
    column.from += (int32_t)(column.first * CHANNELS);
    if (has_whole_words(&args) && !((visum_row_alignment(&args.dst) | (uint32_t)tile.height) & 3) &&
        room >= 32)
        shrink(&args, tile, &column, to, room, PLAIN);
    else if (CHANNELS > 1 && room > 0 && !visum_ballot(!has_margins(&args, &column)))
        shrink(&args, tile, &column, to, room, BY_WORDS);
    else if (room > 0)
        shrink(&args, tile, &column, to, room, BY_BYTES);
}

#endif

#else

VISUM_INLINE float sum_element(const resize_narrow_args *args, const column_plan *column, int32_t y,
                               visum_type type)
{
    const row_plan plan = row_plans()[y];
    float sum = 0;
    VISUM_UNROLL
    for (int j = 0; j < TAPS; j++) {
        const uint8_t *from = first_tap(args, column, plan.first + j);
        const float down = visum_float_from_bits(plan.weights.word[j]);
        float row = 0;
        VISUM_UNROLL
        for (int i = 0; i < TAPS; i++) {
            const float across = visum_float_from_bits(column->weights[i]);
            row += across * (across != 0 && down != 0
                                 ? visum_read_sample(from, (int32_t)(i * args->channels), type)
                                 : 0);
        }
        sum += down * row;
    }
    return sum + (args->halves_up ? HALF_UP_NUDGE : 0);
}

VISUM_INLINE void sum_elements(const resize_narrow_args *args, tile_place tile,
                               const column_plan *column, visum_type type)
{
    enum { AT_ONCE = TAPS == 2 ? 8 : 2 };
    uint8_t *to = visum_row(&args->dst, tile.image, tile.y) +
                  (tile.x + visum_thread()) * visum_sample_size(type);
    VISUM_NO_UNROLL
    for (int32_t y = 0; y < tile.height; y += AT_ONCE) {
        float sums[AT_ONCE];
        VISUM_UNROLL
        for (int r = 0; r < AT_ONCE; r++)
            sums[r] = sum_element(args, column, visum_min32(y + r, tile.height - 1), type);
        VISUM_UNROLL
        for (int r = 0; r < AT_ONCE; r++, to += args->dst.row_stride)
            if (y + r < tile.height)
                visum_write_sample(to, 0, type, sums[r]);
    }
}

/* Asks for about what the tile will read, which then arrives while its weights are made. */
VISUM_INLINE void prefetch_source(const resize_narrow_args *args, tile_place tile)
{
    enum { LINES = 16, LINE_BYTES = 128 };
    const float across = (float)args->x.scale, down = (float)args->y.scale;
    const int32_t size = visum_sample_size(args->type), byte = visum_thread() % LINES * LINE_BYTES;
    if (across > TAPS || down > TAPS || (float)byte > across * (float)(NARROW_THREADS * size))
        return;
    const int64_t x =
        (int64_t)(across * (float)(((int64_t)args->left * args->channels + tile.x) * size)) + byte;
    const int32_t top = args->top + (int32_t)tile.y,
                  end = visum_min32((int32_t)(down * (float)(top + tile.height)) + 1, args->y.src);
    VISUM_NO_UNROLL
    for (int32_t y = (int32_t)(down * (float)top) + visum_thread() / LINES; y < end;
         y += NARROW_THREADS / LINES)
        if (x < (int32_t)(args->x.src * args->channels * size))
            visum_prefetch(visum_row(&args->src, tile.image, y) + x);
}

VISUM_KERNEL(KERNEL, resize_narrow_args, NARROW_THREADS, 8)
{
    const tile_place tile = find_tile(&args.grid);
    prefetch_source(&args, tile);
    const uint32_t element =
                       (uint32_t)tile.x + (uint32_t)visum_min32(visum_thread(), tile.room - 1),
                   x = element / (uint32_t)args.channels;
    column_plan column = plan_tile(&args, tile, (int32_t)x);
    column.from += ((int64_t)(column.first - (int32_t)x) * args.channels + element) *
                   visum_sample_size(args.type);
    if (visum_thread() >= tile.room)
        return;
    if (args.type == VISUM_F32)
        sum_elements(&args, tile, &column, VISUM_F32);
    else if (args.type == VISUM_U16)
        sum_elements(&args, tile, &column, VISUM_U16);
    else
        sum_elements(&args, tile, &column, VISUM_S16);
}

#endif
