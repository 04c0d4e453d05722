/* Linear filters of any type and size, at every STEPth pixel, SEPARABLE or not, in floats or in
 * INTEGERS. A thread sums down a column straight from the image, for LINEAR_ROWS results at once.
 */
#include "cuda/runs.h"
#include "ops/filter/linear.h"

#if INTEGERS
typedef uint32_t column_sum;
typedef uint64_t window_sum;
#else
typedef float column_sum, window_sum;
#endif

enum {
    ROWS = LINEAR_ROWS,
    HELD = (ROWS - 1) * STEP + 1,
    AHEAD = 3 /* rows that are loaded at once */
};

typedef struct __attribute__((aligned(16))) four_sums {
    column_sum row[4];
} four_sums;

typedef struct shared_state {
    float taps[INLINE_TAPS];
    four_sums sums[ROWS / 4][LINEAR_THREADS];
} shared_state;

VISUM_INLINE shared_state *state(void)
{
    return (shared_state *)visum_shared();
}

/* For each row that the block reads, its offset from the image's first, or OUTSIDE. */
VISUM_INLINE int64_t *row_offsets(void)
{
    return (int64_t *)(state() + 1);
}

#define OUTSIDE INT64_MIN

/* Returns the taps. */
VISUM_INLINE const float *prepare(const linear_args *args, tile_place tile)
{
    const window_frame *frame = &args->frame;
    if (visum_thread() < (SEPARABLE ? frame->width + frame->height : frame->width * frame->height))
        state()->taps[visum_thread()] = args->taps[visum_thread()];
    VISUM_NO_UNROLL
    for (int32_t i = visum_thread(); i < frame->height + HELD - 1; i += LINEAR_THREADS) {
        const int64_t row =
            visum_border_index(tile.y * STEP - frame->top + i, frame->src.height, frame->border);
        row_offsets()[i] = row < 0 ? OUTSIDE : row * frame->src.row_stride;
    }
    visum_barrier();
    return args->table ? args->table : state()->taps;
}

/* The top of the column of an element that may lie beyond the row, or NULL if it is constant. */
VISUM_INLINE const uint8_t *find_column(const window_frame *frame, int64_t image, int64_t element)
{
    if (element < 0 || element >= frame->src.width * frame->channels) {
        const int64_t pixel =
            (element + frame->left * frame->channels) / frame->channels - frame->left;
        const int64_t column = visum_border_index(pixel, frame->src.width, frame->border);
        if (column < 0)
            return 0;
        element += (column - pixel) * frame->channels;
    }
    return visum_row(&frame->src, image, 0) + element * visum_sample_size(frame->type);
}

/* Whether all the rows that the block reads lie in the image, and so need no table. It may read a
 * few more than count. */
VISUM_INLINE bool is_inner(const window_frame *frame, tile_place tile)
{
    return tile.y * STEP >= frame->top &&
           tile.y * STEP - frame->top + frame->height + HELD + AHEAD <= frame->src.height;
}

/* Goes down a column. */
typedef struct column_reader {
    const uint8_t *at; /* NULL for a constant; with the table, the top of the column */
    int32_t row;
} column_reader;

VISUM_INLINE column_sum read_next(column_reader *reader, const window_frame *frame, bool inner,
                                  visum_type type)
{
    uint32_t bits = visum_in_register(frame->outside);
    if (inner) {
        bits = visum_read_bits(reader->at, 0, type);
        reader->at += frame->src.row_stride;
    } else {
        const int64_t offset = row_offsets()[visum_min32(reader->row++, frame->height + HELD - 2)];
        bits =
            reader->at && offset != OUTSIDE ? visum_read_bits(reader->at + offset, 0, type) : bits;
    }
#if INTEGERS
    return bits ^ sign_bit_of(type);
#else
    return visum_sample_value(bits, type);
#endif
}

VISUM_INLINE void add_rows(column_sum sums[ROWS], const window_frame *frame, column_reader reader,
                           const float *taps, bool inner, visum_type type)
{
    column_sum values[HELD - 1 + AHEAD];
    VISUM_UNROLL
    for (int i = 0; i < HELD - 1; i++)
        values[i + AHEAD] = read_next(&reader, frame, inner, type);
    VISUM_NO_UNROLL
    for (int32_t first = 0; first < frame->height; first += AHEAD) {
        VISUM_UNROLL
        for (int i = 0; i < HELD - 1 + AHEAD; i++)
            values[i] = i < HELD - 1 ? values[i + AHEAD] : read_next(&reader, frame, inner, type);
        VISUM_UNROLL
        for (int k = 0; k < AHEAD; k++) {
            const column_sum tap = first + k < frame->height ? (column_sum)taps[first + k] : 0;
            if (SEPARABLE ? first + k >= frame->height : tap == 0)
                continue;
            VISUM_UNROLL
            for (int r = 0; r < ROWS; r++)
                sums[r] += tap * values[k + r * STEP];
        }
    }
}

VISUM_INLINE void add_column(column_sum sums[ROWS], const window_frame *frame, tile_place tile,
                             const uint8_t *column, const float *taps)
{
    column_reader reader = {column, 0};
    if (!column || !is_inner(frame, tile)) {
        add_rows(sums, frame, reader, taps, false, frame->type);
        return;
    }
    reader.at += (tile.y * STEP - frame->top) * frame->src.row_stride;
    VISUM_WITH_SAMPLE_TYPE(frame->type, add_rows, sums, frame, reader, taps, true);
}

VISUM_INLINE void store_column(const linear_args *args, tile_place tile, int64_t element,
                               const window_sum sums[ROWS], visum_type type)
{
    const linear_finish *finish = &args->finish;
    uint8_t *first =
        visum_row(&args->frame.dst, tile.image, tile.y) + element * visum_sample_size(type);
    VISUM_UNROLL
    for (int r = 0; r < ROWS; r++) {
        if (r >= tile.height)
            continue;
        uint8_t *to = first + r * args->frame.dst.row_stride;
#if INTEGERS
        const double mean = ((double)sums[r] + rounding_term(finish->divisor)) * finish->reciprocal;
        visum_write_bits(to, 0, type, (uint32_t)mean ^ sign_bit_of(type));
#else
        visum_put_sample(to, 0, type, sums[r] * finish->scale + finish->delta);
#endif
    }
}

#if SEPARABLE
/* The block sums LINEAR_THREADS columns at a time, and each thread adds those in its window. */
VISUM_INLINE void sum_window(window_sum sums[ROWS], const linear_args *args, tile_place tile,
                             const float *taps)
{
    const window_frame *frame = &args->frame;
    const int64_t halo = (frame->width - 1) * frame->channels;
    const int64_t span =
        visum_min(args->columns, frame->src.width * frame->channels - tile.x) + halo;
    int32_t tap = 0;
    int64_t at = visum_thread(); /* of its column, among the present ones */
    VISUM_NO_UNROLL
    for (int64_t first = 0; first < span; first += LINEAR_THREADS, at -= LINEAR_THREADS) {
        column_sum own[ROWS] = {0};
        if (first + visum_thread() < span) {
            const uint8_t *column = find_column(
                frame, tile.image, tile.x - frame->left * frame->channels + first + visum_thread());
            add_column(own, frame, tile, column, taps);
        }
        if (first)
            visum_barrier();
        VISUM_UNROLL
        for (int r = 0; r < ROWS; r += 4) {
            const four_sums four = {{own[r], own[r + 1], own[r + 2], own[r + 3]}};
            state()->sums[r / 4][visum_thread()] = four;
        }
        visum_barrier();
        VISUM_NO_UNROLL
        for (; tap < frame->width && at < LINEAR_THREADS; tap++, at += frame->channels) {
            const column_sum weight = (column_sum)taps[frame->height + tap];
            VISUM_UNROLL
            for (int r = 0; r < ROWS; r += 4) {
                const four_sums four = state()->sums[r / 4][at];
                VISUM_UNROLL
                for (int i = 0; i < 4; i++)
                    sums[r + i] += (window_sum)weight * four.row[i];
            }
        }
    }
}
#else
VISUM_INLINE void sum_window(window_sum sums[ROWS], const linear_args *args, tile_place tile,
                             const float *taps)
{
    const window_frame *frame = &args->frame;
    const int64_t own = visum_min(tile.x + visum_thread(), frame->src.width * frame->channels - 1);
    VISUM_NO_UNROLL
    for (int32_t i = 0; i < frame->width; i++, taps += frame->height) {
        const uint8_t *column =
            find_column(frame, tile.image, own + (i - frame->left) * frame->channels);
        add_column(sums, frame, tile, column, taps);
    }
}
#endif

VISUM_KERNEL(KERNEL, linear_args, LINEAR_THREADS, 4)
{
    const window_frame *frame = &args.frame;
    const tile_place tile = find_tile(&args.grid);
    window_sum sums[ROWS] = {0};
    sum_window(sums, &args, tile, prepare(&args, tile));
    const int64_t element = tile.x + visum_thread(),
                  pixel = STEP == 1 ? 0 : element / frame->channels;
    if (visum_thread() < args.columns && element < frame->src.width * frame->channels &&
        pixel % 2 == 0)
        VISUM_WITH_SAMPLE_TYPE(frame->dst_type, store_column, &args, tile,
                               element - pixel / 2 * frame->channels, sums);
}
