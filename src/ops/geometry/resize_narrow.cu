/* A resize with up to TAPS a side: of u8 with CHANNELS channels, or with none of wider samples. A
 * thread goes down one column of results, with its weights in registers. */
#include "cuda/runs.h"
#include "ops/geometry/resize.h"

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

typedef struct column_plan {
    const uint8_t *from; /* its first tap, in the image's first row */
    uint32_t weights[4];
    int32_t first;
} column_plan;

VISUM_INLINE column_plan plan_tile(const resize_narrow_args *args, tile_place tile, int32_t x)
{
    uint32_t *own = (uint32_t *)(row_plans() + NARROW_MAX_ROWS) + visum_thread();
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
            row.weights.word[k] = CHANNELS
                                      ? (uint32_t)(int16_t)(column.weights[k / 2] >> k % 2 * 16)
                                      : column.weights[k];
        }
        if (!is_x)
            row_plans()[visum_thread()] = row;
    }
    visum_barrier();
    return column;
}

#if CHANNELS

#include "ops/geometry/resize_words.h"

enum { WORDS = (TAPS * CHANNELS + 3) / 4 };

typedef struct row_sums {
    int32_t of[CHANNELS];
} row_sums;

/* On the plain path all rows are aligned alike, and whole words lie inside them. */
VISUM_INLINE row_sums sum_row(const resize_narrow_args *args, const column_plan *column,
                              int32_t row, bool is_plain)
{
    const byte_rounding rounding = rounding_for(args->x.filter);
    const uint8_t *from = column->from + (int64_t)row * (int32_t)args->src.row_stride;
    const int32_t skew = (int32_t)((uintptr_t)(is_plain ? column->from : from) & 3),
                  bytes = args->x.taps * CHANNELS;
    uint32_t words[CHANNELS + 1] = {0}, sums[CHANNELS];
    if (is_plain || (column->first * CHANNELS >= 3 &&
                     column->first * CHANNELS + bytes + 3 <= args->x.src * CHANNELS)) {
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
                                 visum_words4 weights)
{
    const byte_rounding rounding = rounding_for(args->x.filter);
    uint32_t bytes[4] = {0, 0, 0, 0};
    VISUM_UNROLL
    for (int c = 0; c < CHANNELS; c++) {
        int32_t sum = rounding.start;
        VISUM_UNROLL
        for (int k = 0; k < TAPS; k++)
            sum += (int32_t)weights.word[k] * rows[k].of[c];
        bytes[c] = (uint32_t)visum_clamp32(sum >> rounding.shift, 0, 255);
    }
    return CHANNELS == 1
               ? bytes[0]
               : visum_permute(visum_permute(bytes[0], bytes[1], 0x40),
                               CHANNELS == 3 ? bytes[2] : visum_permute(bytes[2], bytes[3], 0x40),
                               0x5410);
}

/* Where results share few rows, each sums its own, with all the loads of some results in flight. */
VISUM_INLINE void shrink(const resize_narrow_args *args, tile_place tile, const column_plan *column,
                         uint8_t *to, int32_t room, bool is_plain, int at_once)
{
    VISUM_NO_UNROLL
    for (int32_t y = 0; y < tile.height; y += at_once) {
        row_sums rows[4][TAPS];
        VISUM_UNROLL
        for (int i = 0; i < at_once * TAPS; i++)
            rows[i / TAPS][i % TAPS] =
                sum_row(args, column,
                        row_plans()[y + i / TAPS].first + visum_min32(i % TAPS, args->y.taps - 1),
                        is_plain);
        VISUM_UNROLL
        for (int r = 0; r < at_once; r++, to += args->dst.row_stride)
            visum_store_pixels(to, room, sum_column(args, rows[r], row_plans()[y + r].weights),
                               CHANNELS, is_plain);
    }
}

VISUM_INLINE void enlarge(const resize_narrow_args *args, tile_place tile,
                          const column_plan *column, uint8_t *to, int32_t room, bool is_plain)
{
    row_sums rows[TAPS] = {{{0}}};
    int32_t next = row_plans()[0].first;
    VISUM_NO_UNROLL
    for (int32_t y = 0; y < tile.height; y++, to += args->dst.row_stride) {
        const row_plan plan = row_plans()[y];
        VISUM_NO_UNROLL
        for (; next < plan.first + TAPS; next++) {
            VISUM_UNROLL
            for (int k = 0; k < TAPS - 1; k++)
                rows[k] = rows[k + 1];
            rows[TAPS - 1] = sum_row(args, column, visum_min32(next, args->y.src - 1), is_plain);
        }
        visum_store_pixels(to, room, sum_column(args, rows, plan.weights), CHANNELS, is_plain);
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
    const bool is_plain = !((visum_row_alignment(&args.src) | visum_row_alignment(&args.dst) |
                             (uint32_t)(args.x.src * CHANNELS) | (uint32_t)tile.height) &
                            3) &&
                          room >= 32;
    column.from += (int32_t)(column.first * CHANNELS);
    if (room <= 0)
        return;
    if (args.slides && is_plain)
        enlarge(&args, tile, &column, to, room, true);
    else if (args.slides)
        enlarge(&args, tile, &column, to, room, false);
    else if (is_plain)
        shrink(&args, tile, &column, to, room, true, TAPS == 2 ? 4 : 2);
    else
        shrink(&args, tile, &column, to, room, false, 1);
}

#else

VISUM_INLINE float sum_element(const resize_narrow_args *args, const column_plan *column, int32_t y,
                               visum_type type)
{
    const row_plan plan = row_plans()[y];
    float sum = 0;
    VISUM_UNROLL
    for (int j = 0; j < TAPS; j++) {
        const uint8_t *from =
            column->from + (int64_t)(plan.first + j) * (int32_t)args->src.row_stride;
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
    enum { AT_ONCE = 8 / TAPS };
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

VISUM_KERNEL(KERNEL, resize_narrow_args, NARROW_THREADS, 10)
{
    const tile_place tile = find_tile(&args.grid);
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
