/* integral on the CPU. A row of the source becomes a row of terms, of the entries' size; those are
 * summed along the row and added to the table's row above. The commonest sources skip the first
 * step. */
#include "ops/stats/integral_drivers.h"
#include "simd/simd.h"

/* One row's work. The pointers into the table are past its leading pixel. */
typedef struct row_work {
    const integral_task *task;
    const uint8_t *src, *above;
    uint8_t *out;
    int64_t count; /* of elements */
} row_work;

/* A vector holds 32-bit lanes, or if `wide`, 64-bit lanes of integers or doubles. */

VISUM_INLINE vs32 add_lanes(vs32 a, vs32 b, integral_arithmetic arithmetic)
{
    if (arithmetic == INTEGRAL_WRAP32)
        return (vs32)((vu32)a + (vu32)b);
    return arithmetic == INTEGRAL_REAL ? (vs32)((vf64)a + (vf64)b) : (vs32)((vu64)a + (vu64)b);
}

VISUM_INLINE vs32 load_lanes(const uint8_t *from)
{
    return (vs32)vu8_load(from);
}

VISUM_INLINE void store_lanes(uint8_t *to, vs32 v)
{
    vu8_store(to, (vu8)v);
}

/* A row's work comes in bursts, between which the hardware's prefetchers fall idle. This asks for
 * the place in the next row, which may lie outside the table, as a prefetch never faults. */
VISUM_INLINE void prefetch_below(const uint8_t *place, int64_t row_stride)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    __builtin_prefetch((const void *)((uintptr_t)place + (uintptr_t)row_stride), 0, 2);
}

VISUM_INLINE vs32 ascending_lanes(void)
{
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return vs32_load(numbers);
}

/* Lane i is v[index[i]], or zero for an index of LANES32 or more. The indices are constants. */
VISUM_INLINE vs32 pick_lanes(vs32 v, vs32 index)
{
#ifdef __clang__
    vs32 picked = {0};
#pragma unroll
    for (int i = 0; i < LANES32; i++)
        picked[i] = index[i] < LANES32 ? v[index[i]] : 0;
    return picked;
#else
    return __builtin_shuffle(v, (vs32){0}, index);
#endif
}

/* Running sums of the pixels in a vector, whose size is `words` 32-bit lanes. They go on from those
 * of the vector before. A pixel may straddle the two. */
VISUM_INLINE vs32 sum_along(vs32 v, vs32 before, int words, integral_arithmetic arithmetic)
{
    VISUM_UNROLL
    for (int step = 0; step < 4; step++)
        if (words << step < LANES32)
            v = add_lanes(v,
                          pick_lanes(v, (ascending_lanes() - (words << step)) & (2 * LANES32 - 1)),
                          arithmetic);
    return add_lanes(v, pick_lanes(before, ascending_lanes() % words + (LANES32 - words)),
                     arithmetic);
}

/* The terms of LANES32 elements of 8 or 16 bits. Squares are unsigned, and the rest signed. */
VISUM_INLINE vs32 load_terms(const uint8_t *from, int size, int32_t sign_bit, bool squares)
{
    const vs32 bits = size == 1 ? vs32_load_u8(from) : vs32_load_u16((const uint16_t *)from);
    const vu32 values = (vu32)((bits ^ sign_bit) - sign_bit);
    return (vs32)(squares ? values * values : values);
}

VISUM_INLINE int64_t convert_small(const row_work *row, uint8_t *terms, int size, bool wide)
{
    const bool squares = row->task->kind == VISUM_INTEGRAL_SQUARES;
    const int32_t sign_bit = (int32_t)row->task->sign_bit, extension = squares ? 0 : -1;
    int64_t i = 0;
    for (const int64_t count = row->count; i + LANES32 <= count; i += LANES32) {
        prefetch_below(row->src + i * size, row->task->src.row_stride);
        const vs32 v = load_terms(row->src + i * size, size, sign_bit, squares);
        if (wide) {
            store_lanes(terms + i * 8, vs32_zip_low(v, v >> 31 & extension));
            store_lanes(terms + i * 8 + VECTOR_BYTES, vs32_zip_high(v, v >> 31 & extension));
        } else {
            store_lanes(terms + i * 4, v);
        }
    }
    return i;
}

VISUM_INLINE int64_t convert_reals(const row_work *row, double *terms, visum_type type)
{
    const bool squares = row->task->kind == VISUM_INTEGRAL_SQUARES;
    int64_t i = 0;
    for (const int64_t count = row->count; i + LANES64 <= count; i += LANES64) {
        vf64 v = {0};
        if (type == VISUM_F32)
            v = vf64_load_f32((const float *)row->src + i);
        else
            for (int lane = 0; lane < LANES64; lane++)
                v[lane] = visum_load_double(row->src, i + lane, type);
        vf64_store(terms + i, squares ? v * v : v);
    }
    return i;
}

/* Returns how many elements it did. */
static int64_t convert_vectors(const row_work *row, uint8_t *terms)
{
    const visum_type type = row->task->type;
    const bool wide = row->task->arithmetic != INTEGRAL_WRAP32;
    if (row->task->arithmetic == INTEGRAL_REAL)
        return type == VISUM_F32   ? convert_reals(row, (double *)terms, VISUM_F32)
               : type == VISUM_F64 ? convert_reals(row, (double *)terms, VISUM_F64)
               : type == VISUM_U8  ? convert_reals(row, (double *)terms, VISUM_U8)
                                   : 0;
    if (type > VISUM_S16)
        return 0;
    return type <= VISUM_S8 ? convert_small(row, terms, 1, wide)
                            : convert_small(row, terms, 2, wide);
}

/* Makes the row's source its terms. */
static void convert(row_work *row, uint8_t *terms)
{
    const integral_task task = *row->task;
    const int size = integral_entry_size(task.arithmetic);
    for (int64_t i = convert_vectors(row, terms); i < row->count; i++)
        visum_store_bits(terms + i * size, size, integral_term(&task, row->src, i));
    row->src = terms;
}

VISUM_INLINE vs32 add_above(vs32 sums, vs32 above, integral_arithmetic arithmetic)
{
    if (arithmetic != INTEGRAL_WHOLE_F64)
        return add_lanes(sums, above, arithmetic);
    const vf64 pivot = vf64_splat(INTEGRAL_PIVOT);
    return (vs32)((vf64)((vu64)sums + (vu64)pivot) - pivot + (vf64)above);
}

/* From element `first` on, one at a time. An entry less the one above it is the row's sum so far.
 */
VISUM_INLINE void finish_integers(row_work row, int64_t first, integral_arithmetic arithmetic,
                                  bool from_bytes)
{
    const int size = integral_entry_size(arithmetic);
    const int64_t pixel = row.task->channels * size;
    const bool real = arithmetic == INTEGRAL_WHOLE_F64;
    for (int64_t i = first; i < row.count; i++) {
        const uint64_t term = from_bytes ? row.src[i] : visum_load_bits(row.src + i * size, size);
        const uint64_t left = visum_load_bits(row.out + i * size - pixel, size);
        const uint64_t corner = visum_load_bits(row.above + i * size - pixel, size);
        const uint64_t above = visum_load_bits(row.above + i * size, size);
        const double sum = visum_double_from_bits(left) - visum_double_from_bits(corner) +
                           (double)(int64_t)term + visum_double_from_bits(above);
        visum_store_bits(row.out + i * size, size,
                         real ? visum_double_bits(sum) : left - corner + term + above);
    }
}

VISUM_INLINE int64_t sum_vectors(row_work row, int channels, integral_arithmetic arithmetic,
                                 bool from_bytes)
{
    const int size = integral_entry_size(arithmetic), lanes = VECTOR_BYTES / size;
    vs32 sums = {0};
    int64_t i = 0;
    for (; channels <= lanes && i + lanes <= row.count; i += lanes) {
        const vs32 terms = from_bytes ? vs32_load_u8(row.src + i) : load_lanes(row.src + i * size);
        prefetch_below(row.out + i * size, row.out - row.above);
        sums = sum_along(terms, sums, channels * size / 4, arithmetic);
        store_lanes(row.out + i * size,
                    add_above(sums, load_lanes(row.above + i * size), arithmetic));
    }
    return i;
}

VISUM_INLINE void sum_integers(const row_work *row, integral_arithmetic arithmetic, bool from_bytes)
{
    const int64_t channels = row->task->channels;
    const int64_t done = channels == 1   ? sum_vectors(*row, 1, arithmetic, from_bytes)
                         : channels == 2 ? sum_vectors(*row, 2, arithmetic, from_bytes)
                         : channels == 3 ? sum_vectors(*row, 3, arithmetic, from_bytes)
                         : channels == 4 ? sum_vectors(*row, 4, arithmetic, from_bytes)
                                         : 0;
    finish_integers(*row, done, arithmetic, from_bytes);
}

VISUM_INLINE void add_real(row_work row, int64_t i, double *sum, visum_type type)
{
    *sum += visum_load_double(row.src, i, type);
    ((double *)row.out)[i] = ((const double *)row.above)[i] + *sum;
}

/* Doubles must be summed one after another, so only channels run side by side. */
VISUM_INLINE void sum_real_channels(row_work row, int64_t first, int count, visum_type type)
{
    const int64_t channels = row.task->channels;
    double sums[3] = {0};
    int64_t i = first;
    for (; count == 1 && channels == 1 && i + 8 <= row.count; i += 8) {
        prefetch_below(row.out + i * 8, row.out - row.above);
        prefetch_below(row.src + i * visum_element_size(type), row.task->src.row_stride);
        VISUM_UNROLL
        for (int64_t x = 0; x < 8; x++)
            add_real(row, i + x, sums, type);
    }
    for (; i < row.count; i += channels) {
        VISUM_UNROLL
        for (int c = 0; c < count; c++)
            add_real(row, i + c, &sums[c], type);
    }
}

VISUM_INLINE void sum_reals(const row_work *row, visum_type type)
{
    for (int64_t c = 0; c < row->task->channels;) {
        const int64_t left = row->task->channels - c;
        if (left == 1)
            sum_real_channels(*row, c, 1, type);
        else if (left == 2 || left == 4)
            sum_real_channels(*row, c, 2, type);
        else
            sum_real_channels(*row, c, 3, type);
        c += left == 4 ? 2 : 3;
    }
}

/* One channel has only one series of sums in a row, so this takes the next row beside it. */
VISUM_INLINE void sum_real_row_pair(row_work upper, row_work lower, visum_type type)
{
    const int64_t ahead = 2 * (upper.out - upper.above), src_ahead = 2 * (lower.src - upper.src);
    double sums[2] = {0};
    int64_t i = 0;
    for (; i + 8 <= upper.count; i += 8) {
        prefetch_below(upper.out + i * 8, ahead);
        prefetch_below(lower.out + i * 8, ahead);
        prefetch_below(upper.src + i * visum_element_size(type), src_ahead);
        prefetch_below(lower.src + i * visum_element_size(type), src_ahead);
        VISUM_UNROLL
        for (int64_t x = i; x < i + 8; x++) {
            add_real(upper, x, &sums[0], type);
            add_real(lower, x, &sums[1], type);
        }
    }
    for (; i < upper.count; i++) {
        add_real(upper, i, &sums[0], type);
        add_real(lower, i, &sums[1], type);
    }
}

static void sum_terms(const row_work *row)
{
    switch (row->task->arithmetic) {
    case INTEGRAL_WRAP32: sum_integers(row, INTEGRAL_WRAP32, false); break;
    case INTEGRAL_WRAP64: sum_integers(row, INTEGRAL_WRAP64, false); break;
    case INTEGRAL_WHOLE_F64: sum_integers(row, INTEGRAL_WHOLE_F64, false); break;
    default: sum_reals(row, VISUM_F64);
    }
}

static bool sums_bytes(const integral_task *task)
{
    return task->kind == VISUM_INTEGRAL_SUM && task->type == VISUM_U8 &&
           task->arithmetic == INTEGRAL_WRAP32;
}

static void make_upright_row(row_work *row, uint8_t *terms)
{
    const integral_task *task = row->task;
    const bool plain = task->kind == VISUM_INTEGRAL_SUM;
    if (sums_bytes(task)) {
        sum_integers(row, INTEGRAL_WRAP32, true);
    } else if (plain && task->type == VISUM_F32) {
        sum_reals(row, VISUM_F32);
    } else {
        if (!plain || task->type != VISUM_F64)
            convert(row, terms);
        sum_terms(row);
    }
}

/* The arrays hold the sums along the diagonals through the row's elements, down to the row above.
 */
VISUM_INLINE void sum_diagonals(row_work row, uint8_t *down_right, uint8_t *down_left,
                                integral_arithmetic arithmetic)
{
    const int size = integral_entry_size(arithmetic);
    const bool real = arithmetic == INTEGRAL_REAL;
    int64_t at = 0;
    for (; at + VECTOR_BYTES <= row.count * size; at += VECTOR_BYTES) {
        const vs32 terms = load_lanes(row.src + at), right_edge = load_lanes(down_left + at);
        const vs32 left_edge = add_lanes(load_lanes(down_right + at), terms, arithmetic);
        prefetch_below(row.out + at, row.out - row.above);
        store_lanes(down_right + at, left_edge);
        store_lanes(down_left + at, add_lanes(right_edge, terms, arithmetic));
        const vs32 edges = add_lanes(left_edge, right_edge, arithmetic);
        store_lanes(row.out + at, add_lanes(load_lanes(row.above + at), edges, arithmetic));
    }
    for (; at < row.count * size; at += size) {
        const uint64_t term = visum_load_bits(row.src + at, size);
        const uint64_t right_edge = visum_load_bits(down_left + at, size);
        const uint64_t left_edge = integral_add(visum_load_bits(down_right + at, size), term, real);
        visum_store_bits(down_right + at, size, left_edge);
        visum_store_bits(down_left + at, size, integral_add(right_edge, term, real));
        const uint64_t edges = integral_add(left_edge, right_edge, real);
        visum_store_bits(row.out + at, size,
                         integral_add(visum_load_bits(row.above + at, size), edges, real));
    }
}

static void make_tilted_row(const row_work *row, uint8_t *down_right, uint8_t *down_left)
{
    const integral_arithmetic arithmetic = row->task->arithmetic;
    const int size = integral_entry_size(arithmetic);
    for (int64_t at = -row->task->channels * size; at < 0; at += size)
        visum_store_bits(row->out + at, size,
                         integral_add(visum_load_bits(row->above + at, size),
                                      visum_load_bits(down_left + at, size),
                                      arithmetic == INTEGRAL_REAL));
    if (arithmetic == INTEGRAL_WRAP32)
        sum_diagonals(*row, down_right, down_left, INTEGRAL_WRAP32);
    else if (arithmetic == INTEGRAL_WRAP64)
        sum_diagonals(*row, down_right, down_left, INTEGRAL_WRAP64);
    else
        sum_diagonals(*row, down_right, down_left, INTEGRAL_REAL);
}

static int64_t table_pixel_size(const integral_task *task)
{
    return task->channels * integral_entry_size(task->arithmetic);
}

/* For row y of the table, which is not the first. */
static row_work row_at(const integral_task *task, int64_t image, int64_t y)
{
    uint8_t *out = visum_row(&task->table, image, y) + table_pixel_size(task);
    return (row_work){task, visum_row(&task->src, image, y - 1), out - task->table.row_stride, out,
                      task->src.width * task->channels};
}

static void make_tilted(const integral_plan *plan, int64_t image, uint8_t *workspace)
{
    const visum_view *table = &plan->task.table;
    const int64_t pixel = table_pixel_size(&plan->task), diagonals = table->width + table->height;
    uint8_t *down_right = workspace + plan->row_size, *down_left = down_right + diagonals * pixel;
    memset(down_right, 0, (size_t)(2 * diagonals * pixel));
    for (int64_t y = 1; y < table->height; y++) {
        row_work row = row_at(&plan->task, image, y);
        convert(&row, workspace);
        make_tilted_row(&row, down_right + (table->height - y) * pixel, down_left + y * pixel);
    }
}

/* The same, with its leading pixel of zeros written. */
static row_work start_row(const integral_task *task, int64_t image, int64_t y)
{
    memset(visum_row(&task->table, image, y), 0, (size_t)table_pixel_size(task));
    return row_at(task, image, y);
}

/* Returns the first row that it has left. */
static int64_t make_row_pairs(const integral_task *task, int64_t image, int64_t y, int64_t end)
{
    if (task->channels != 1 || task->kind != VISUM_INTEGRAL_SUM)
        return y;
    for (; task->type == VISUM_F32 && y + 1 < end; y += 2)
        sum_real_row_pair(start_row(task, image, y), start_row(task, image, y + 1), VISUM_F32);
    for (; task->type == VISUM_F64 && y + 1 < end; y += 2)
        sum_real_row_pair(start_row(task, image, y), start_row(task, image, y + 1), VISUM_F64);
    return y;
}

static void make_band(const integral_plan *plan, int64_t image, int64_t band, uint8_t *workspace)
{
    const integral_task *task = &plan->task;
    const int64_t top = band * plan->band_rows, pixel = table_pixel_size(task);
    memset(visum_row(&task->table, image, top), 0, (size_t)(task->table.width * pixel));
    if (task->kind == VISUM_INTEGRAL_TILTED) {
        make_tilted(plan, image, workspace);
        return;
    }
    if (band) {
        /* Its top row is made from the column sums, as if zeros lay above it. */
        row_work row = row_at(task, image, top);
        row.src = integral_column_sums(plan, image, band - 1);
        row.above = (uint8_t *)memset(workspace, 0, (size_t)(task->table.width * pixel)) + pixel;
        sum_terms(&row);
    }
    const int64_t end = visum_min(top + plan->band_rows, task->table.height);
    for (int64_t y = make_row_pairs(task, image, top + 1, end); y < end; y++) {
        row_work row = start_row(task, image, y);
        make_upright_row(&row, workspace);
    }
}

void VISUM_SIMD(visum_integral_make_tables)(const void *context, int64_t index, int worker)
{
    const integral_plan *plan = context;
    const int64_t first = index / plan->bands * plan->images_per_job;
    const int64_t end = visum_min(first + plan->images_per_job, plan->task.src.batch);
    for (int64_t image = first; image < end; image++)
        make_band(plan, image, index % plan->bands,
                  plan->workspaces + worker * plan->workspace_size);
}

/* Both rows are padded to whole vectors. */
static void add_row(const integral_plan *plan, uint8_t *sums, const uint8_t *more)
{
    const int64_t size = plan->row_size;
    const bool wide = plan->task.arithmetic != INTEGRAL_WRAP32;
    for (int64_t at = 0; at < size; at += VECTOR_BYTES)
        store_lanes(sums + at, add_lanes(load_lanes(sums + at), load_lanes(more + at),
                                         wide ? INTEGRAL_WRAP64 : INTEGRAL_WRAP32));
}

static void add_bytes(row_work row, uint32_t *sums)
{
    const int64_t row_stride = row.task->src.row_stride;
    int64_t i = 0;
    for (; i + LANES32 <= row.count; i += LANES32) {
        prefetch_below(row.src + i, row_stride);
        vu32_store(sums + i, vu32_load(sums + i) + (vu32)vs32_load_u8(row.src + i));
    }
    for (; i < row.count; i++)
        sums[i] += row.src[i];
}

void VISUM_SIMD(visum_integral_sum_band)(const void *context, int64_t index, int worker)
{
    const integral_plan *plan = context;
    const int64_t image = index / (plan->bands - 1), band = index % (plan->bands - 1);
    uint8_t *sums = memset(integral_column_sums(plan, image, band), 0, (size_t)plan->row_size);
    uint8_t *terms =
        memset(plan->workspaces + worker * plan->workspace_size, 0, (size_t)plan->row_size);
    for (int64_t y = 1; y <= plan->band_rows; y++) {
        row_work row = row_at(&plan->task, image, band * plan->band_rows + y);
        if (sums_bytes(&plan->task)) {
            add_bytes(row, (uint32_t *)sums);
        } else {
            convert(&row, terms);
            add_row(plan, sums, terms);
        }
    }
}

void VISUM_SIMD(visum_integral_join_bands)(const void *context, int64_t index, int worker)
{
    (void)worker;
    const integral_plan *plan = context;
    for (int64_t band = 1; band < plan->bands - 1; band++)
        add_row(plan, integral_column_sums(plan, index, band),
                integral_column_sums(plan, index, band - 1));
}
