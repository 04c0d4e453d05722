#include "ops/filter/separable_cpu.h"
#include "simd/samples.h"

/* Vectors that a loop takes at once. With AVX-512 they are as many as a block of floats has. */
enum { WIDE = 4, SHORT_WIDE = 2 };

/* One row of results on its way. */
typedef struct row_pass {
    const separable_work *work;
    const window_frame *frame;
    const uint8_t **rows; /* of the source, under the window */
    uint8_t *sums;        /* of the columns, from the first that a window reaches */
    uint8_t *spare;
    int64_t elements, left_elements;
    const uint8_t *second_row; /* NULL for a step of 1 */
    uintptr_t next_results;
} row_pass;

/* Where a loop's turn at `i` starts: the last may go over some elements again. */
VISUM_INLINE int64_t turn_start(const row_pass *pass, int64_t i, int64_t lanes)
{
    return visum_min(i, visum_max(pass->elements, SEPARABLE_BLOCK) - lanes);
}

/* With a step of 2 the next results need two new rows, and the pass down the columns asks for only
 * the first. */
VISUM_INLINE void prefetch_second_row(const row_pass *pass, int64_t offset, int64_t size)
{
    if (pass->second_row)
        prefetch_bytes((uintptr_t)pass->second_row, offset, size);
}

VISUM_INLINE void extend_sums(const row_pass *pass, const void *outside, int64_t size)
{
    const window_frame *frame = pass->frame;
    const int64_t pixel_bytes = frame->channels * size;
    for (int64_t i = 0; i < frame->width - 1; i++) {
        const int64_t column = pass->work->border_columns[i];
        uint8_t *to = pass->sums + (i < frame->left ? i : i + frame->src.width) * pixel_bytes;
        for (int64_t at = 0; at < pixel_bytes; at += size)
            memcpy(to + at,
                   column < 0 ? outside : pass->sums + (frame->left + column) * pixel_bytes + at,
                   (size_t)size);
    }
}

VISUM_INLINE void sum_float_columns(const row_pass *pass, visum_type type)
{
    const float *taps = pass->work->filter->taps_y;
    float *sums = (float *)pass->sums + pass->left_elements;
    for (int64_t i = 0; i < pass->elements; i += (int64_t)WIDE * LANES32) {
        const int64_t at = turn_start(pass, i, (int64_t)WIDE * LANES32);
        vf32 sum[WIDE] = {{0}};
        prefetch_bytes((uintptr_t)pass->rows[pass->frame->height], at * visum_sample_size(type),
                       (int64_t)WIDE * LANES32 * visum_sample_size(type));
        for (int32_t k = 0; k < pass->frame->height; k++) {
            VISUM_UNROLL
            for (int64_t v = 0; v < WIDE; v++)
                sum[v] += taps[k] *
                          vf32_load_samples(
                              pass->rows[k] + (at + v * LANES32) * visum_sample_size(type), type);
        }
        VISUM_UNROLL
        for (int64_t v = 0; v < WIDE; v++)
            vf32_store(sums + at + v * LANES32, sum[v]);
    }
}

VISUM_INLINE void sum_float_row(const row_pass *pass, uint8_t *dst, visum_type type)
{
    const separable_filter *filter = pass->work->filter;
    const float scale = filter->finish.scale, delta = filter->finish.delta;
    const int64_t channels = pass->frame->channels, count = pass->elements,
                  size = visum_sample_size(type), halves = filter->step - 1;
    for (int64_t i = 0; i < count; i += (int64_t)WIDE * LANES32) {
        const float *from = (const float *)pass->sums + i;
        vf32 sum[WIDE] = {{0}};
        prefetch_bytes(pass->next_results, i * size >> halves, size * WIDE * LANES32);
        prefetch_second_row(pass, i * size, size * WIDE * LANES32);
        for (int32_t k = 0; k < pass->frame->width; k++, from += channels) {
            VISUM_UNROLL
            for (int64_t v = 0; v < WIDE; v++)
                sum[v] += filter->taps_x[k] * vf32_load(from + v * LANES32);
        }
        VISUM_UNROLL
        for (int64_t v = 0; v < WIDE; v++)
            vf32_store_samples(dst + (i + v * LANES32) * size, type, sum[v] * scale + delta,
                               count - i - v * LANES32);
    }
}

static void filter_floats(const row_pass *pass, uint8_t *dst)
{
    const window_frame *frame = pass->frame;
    float outside = 0;
    for (int32_t k = 0; k < frame->height; k++)
        outside += pass->work->filter->taps_y[k] * visum_sample_value(frame->outside, frame->type);
    VISUM_WITH_SAMPLE_TYPE(frame->type, sum_float_columns, pass);
    extend_sums(pass, &outside, sizeof outside);
    VISUM_WITH_SAMPLE_TYPE(frame->dst_type, sum_float_row, pass, dst);
}

/* Of u8, u16 or s16, as unsigned numbers. */
VISUM_INLINE vu32 load_unsigned(const uint8_t *row, int64_t at, visum_type type)
{
    if (type == VISUM_U8)
        return (vu32)vs32_load_u8(row + at);
    return (vu32)vs32_load_u16((const uint16_t *)row + at) ^ sign_bit_of(type);
}

static uint32_t sum_outside(const row_pass *pass)
{
    uint32_t sum = 0;
    for (int32_t k = 0; k < pass->frame->height; k++)
        sum += (uint32_t)pass->work->filter->taps_y[k] >> pass->work->twos_y;
    return sum * (pass->frame->outside ^ sign_bit_of(pass->frame->type));
}

/* As words, or as doubles. The source is u16 or s16. */
VISUM_INLINE void sum_word_columns(const row_pass *pass, bool as_doubles)
{
    const float *taps = pass->work->filter->taps_y;
    const int32_t twos = pass->work->twos_y;
    const row_pass own = *pass;
    const int32_t count = own.frame->height;
    const uint32_t sign = sign_bit_of(own.frame->type);
    for (int64_t i = 0; i < own.elements; i += (int64_t)WIDE * LANES32) {
        const int64_t at = turn_start(&own, i, (int64_t)WIDE * LANES32);
        vu32 sum[WIDE] = {{0}};
        prefetch_bytes((uintptr_t)own.rows[count], 2 * at, (int64_t)2 * WIDE * LANES32);
        for (int32_t k = 0; k < count; k++) {
            const uint16_t *from = (const uint16_t *)own.rows[k] + at;
            VISUM_UNROLL
            for (int64_t v = 0; v < WIDE; v++)
                sum[v] +=
                    ((uint32_t)taps[k] >> twos) * ((vu32)vs32_load_u16(from + v * LANES32) ^ sign);
        }
        VISUM_UNROLL
        for (int64_t v = 0; v < WIDE; v++) {
            const int64_t to = own.left_elements + at + v * LANES32;
            const vs32 centred = (vs32)(sum[v] ^ 0x80000000); /* only signed ones convert quickly */
            if (!as_doubles)
                vu32_store((uint32_t *)own.sums + to, sum[v]);
            for (int64_t half = 0; half < 2 && as_doubles; half++)
                vf64_store((double *)own.sums + to + half * LANES64,
                           vf64_from_s32(centred, half) + 0x1p31);
        }
    }
}

static void filter_words(const row_pass *pass, uint8_t *dst)
{
    const float *taps = pass->work->filter->taps_x;
    const window_frame *frame = pass->frame;
    const int64_t channels = frame->channels, elements = pass->elements;
    const int32_t count = frame->width, twos = pass->work->twos_x,
                  shift = __builtin_ctzll((uint64_t)pass->work->filter->finish.divisor) - twos -
                          pass->work->twos_y;
    const uint32_t sign = sign_bit_of(frame->type);
    sum_word_columns(pass, false);
    extend_sums(pass, &(uint32_t){sum_outside(pass)}, sizeof(uint32_t));
    for (int64_t i = 0; i < elements; i += (int64_t)WIDE * LANES32) {
        const uint32_t *from = (const uint32_t *)pass->sums + i;
        vu32 sum[WIDE] = {{0}};
        prefetch_second_row(pass, 2 * i, (int64_t)2 * WIDE * LANES32);
        for (int32_t k = 0; k < count; k++, from += channels) {
            VISUM_UNROLL
            for (int64_t v = 0; v < WIDE; v++)
                sum[v] += ((uint32_t)taps[k] >> twos) * vu32_load(from + v * LANES32);
        }
        VISUM_UNROLL
        for (int64_t v = 0; v < WIDE; v++)
            vs32_store_samples(dst + 2 * (i + v * LANES32), VISUM_U16,
                               (vs32)((sum[v] + (1U << shift >> 1)) >> shift ^ sign),
                               elements - i - v * LANES32);
    }
}

/* The bits of the samples. */
VISUM_INLINE vs32 divide_doubles(vf64 first, vf64 second, linear_finish finish, visum_type type)
{
    const double term = rounding_term(finish.divisor);
    return vs32_truncate_doubles((first + term) * finish.reciprocal,
                                 (second + term) * finish.reciprocal) ^
           (int32_t)sign_bit_of(type);
}

static void filter_doubles(const row_pass *pass, uint8_t *dst)
{
    const separable_filter *filter = pass->work->filter;
    const linear_finish finish = filter->finish;
    const visum_type type = pass->frame->type;
    const int64_t channels = pass->frame->channels, elements = pass->elements;
    const int32_t count = pass->frame->width;
    sum_word_columns(pass, true);
    extend_sums(pass, &(double){sum_outside(pass)}, sizeof(double));
    for (int64_t i = 0; i < elements; i += (int64_t)WIDE * LANES64) {
        const double *from = (const double *)pass->sums + i;
        vf64 sum[WIDE] = {{0}};
        for (int32_t k = 0; k < count; k++, from += channels) {
            VISUM_UNROLL
            for (int64_t v = 0; v < WIDE; v++)
                sum[v] += (double)filter->taps_x[k] * vf64_load(from + v * LANES64);
        }
        VISUM_UNROLL
        for (int64_t v = 0; v < WIDE; v += 2)
            vs32_store_samples(dst + 2 * (i + v * LANES64), VISUM_U16,
                               divide_doubles(sum[v], sum[v + 1], finish, type),
                               elements - i - v * LANES64);
    }
}

/* Sums of 16 bits wrap around, so signed taps need nothing else. `count` may be a constant. */
VISUM_INLINE void sum_short_columns(const row_pass *pass, uint16_t start, int32_t count)
{
    const int16_t *restrict taps = pass->work->bytes->y;
    const uint8_t *const *restrict rows = pass->rows;
    uint16_t *restrict sums = (uint16_t *)pass->sums + pass->left_elements;
    const row_pass own = *pass;
    for (int64_t i = 0; i < own.elements; i += (int64_t)SHORT_WIDE * LANES16) {
        const int64_t at = turn_start(&own, i, (int64_t)SHORT_WIDE * LANES16);
        vu16 sum[SHORT_WIDE] = {vu16_splat(start), vu16_splat(start)};
        prefetch((uintptr_t)rows[count], at);
        for (int32_t k = 0; k < count; k++) {
            VISUM_UNROLL
            for (int64_t v = 0; v < SHORT_WIDE; v++)
                sum[v] += (uint16_t)taps[k] * (vu16)vs16_load_u8(rows[k] + at + v * LANES16);
        }
        VISUM_UNROLL
        for (int64_t v = 0; v < SHORT_WIDE; v++)
            vu16_store(sums + at + v * LANES16, sum[v]);
    }
}

static void sum_byte_columns(const row_pass *pass, uint16_t start)
{
    const int32_t count = pass->frame->height;
    if (count == 3)
        sum_short_columns(pass, start, 3);
    else if (count == 5)
        sum_short_columns(pass, start, 5);
    else
        sum_short_columns(pass, start, count);
    uint16_t outside = start;
    for (int32_t k = 0; k < count; k++)
        outside += (uint16_t)(pass->work->bytes->y[k] * (int32_t)pass->frame->outside);
    extend_sums(pass, &outside, sizeof outside);
}

/* The result is u8 if there is a divisor, and otherwise s16. */
VISUM_INLINE void sum_short_row(const row_pass *pass, uint8_t *restrict dst, int32_t count)
{
    const int16_t *restrict taps = pass->work->bytes->x;
    const uint32_t divisor = (uint32_t)pass->work->bytes->divisor;
    const int shift = divisor ? 31 - __builtin_clz(divisor - 1) : 0;
    const vu16 reciprocal =
        vu16_splat((uint16_t)visum_div_up(65536 << shift, visum_max(divisor, 1)));
    const int64_t channels = pass->frame->channels, elements = pass->elements;
    const uint16_t *restrict sums = (const uint16_t *)pass->sums;
    for (int64_t i = 0; i < elements; i += VECTOR_BYTES) {
        vu16 sum[SHORT_WIDE] = {vu16_splat((uint16_t)(divisor / 2)),
                                vu16_splat((uint16_t)(divisor / 2))};
        prefetch_second_row(pass, i, VECTOR_BYTES);
        for (int32_t k = 0; k < count; k++) {
            VISUM_UNROLL
            for (int64_t v = 0; v < SHORT_WIDE; v++)
                sum[v] += (uint16_t)taps[k] * vu16_load(sums + i + k * channels + v * LANES16);
        }
        if (divisor) {
            vu8_store_within(dst + i,
                             vu8_pack((vs16)(vu16_multiply_high(sum[0], reciprocal) >> shift),
                                      (vs16)(vu16_multiply_high(sum[1], reciprocal) >> shift)),
                             elements - i);
        } else {
            vu8_store_within(dst + 2 * i, (vu8)sum[0], 2 * (elements - i));
            vu8_store_within(dst + 2 * i + VECTOR_BYTES, (vu8)sum[1],
                             2 * (elements - i) - VECTOR_BYTES);
        }
    }
}

static void filter_shorts(const row_pass *pass, uint8_t *dst)
{
    const bool widens = pass->frame->dst_type == VISUM_F32;
    uint8_t *shorts = widens ? pass->spare : dst;
    sum_byte_columns(pass, 0);
    if (pass->frame->width == 3)
        sum_short_row(pass, shorts, 3);
    else if (pass->frame->width == 5)
        sum_short_row(pass, shorts, 5);
    else
        sum_short_row(pass, shorts, pass->frame->width);
    if (widens)
        widen_samples((float *)dst, shorts, pass->elements, VISUM_S16);
}

/* The columns' sums are less 2^15, to be signed. The divisor is a power of two. */
static void filter_pairs(const row_pass *pass, uint8_t *dst)
{
    const byte_taps *taps = pass->work->bytes;
    const int64_t channels = pass->frame->channels, elements = pass->elements;
    const int32_t count = pass->frame->width, shift = __builtin_ctz((uint32_t)taps->divisor);
    const vs32 start = vs32_splat(32768 * taps->sum_x + taps->divisor / 2);
    int32_t pairs[VISUM_MAX_WINDOW / 2 + 1];
    const int32_t pair_count = (count + 1) / 2;
    for (int32_t k = 0, first = 0; k < pair_count; k++, first += 2)
        pairs[k] = taps->x[first] | (first + 1 < count ? taps->x[first + 1] << 16 : 0);
    sum_byte_columns(pass, 0x8000);
    for (int64_t i = 0; i < elements; i += VECTOR_BYTES) {
        const uint8_t *from = pass->sums + 2 * i;
        vs32 low[SHORT_WIDE] = {start, start}, high[SHORT_WIDE] = {start, start};
        for (int32_t k = 0; k < pair_count; k++, from += 4 * channels) {
            const vs16 pair = (vs16)vs32_splat(pairs[k]);
            VISUM_UNROLL
            for (int64_t v = 0; v < SHORT_WIDE; v++) {
                const vu8 first = vu8_load(from + v * VECTOR_BYTES);
                const vu8 second = vu8_load(from + v * VECTOR_BYTES + 2 * channels);
                low[v] += vs32_dot2((vs16)vu8_zip_blocks(first, second, 2, false), pair);
                high[v] += vs32_dot2((vs16)vu8_zip_blocks(first, second, 2, true), pair);
            }
        }
        vu8_store_within(dst + i,
                         vu8_pack(vs16_pack_blocks(low[0] >> shift, high[0] >> shift),
                                  vs16_pack_blocks(low[1] >> shift, high[1] >> shift)),
                         elements - i);
    }
}

/* Adds a row to the running sums, and takes another away unless that is NULL. */
VISUM_INLINE void move_box(const row_pass *pass, const uint8_t *enters, const uint8_t *leaves,
                           visum_type type)
{
    uint32_t *sums = (uint32_t *)pass->sums + pass->left_elements;
    const int64_t count = pass->elements;
    int64_t i = 0;
    for (; i + LANES32 <= count; i += LANES32) {
        prefetch((uintptr_t)enters, pass->work->src.row_stride + i * visum_sample_size(type));
        vu32_store(sums + i, vu32_load(sums + i) + load_unsigned(enters, i, type) -
                                 (leaves ? load_unsigned(leaves, i, type) : (vu32){0}));
    }
    VISUM_NO_UNROLL
    for (; i < count; i++)
        sums[i] += (visum_read_bits(enters, i, type) ^ sign_bit_of(type)) -
                   (leaves ? visum_read_bits(leaves, i, type) ^ sign_bit_of(type) : 0);
}

/* Each element of `to` becomes the sum of `count` runs that follow one another in `from`, plus that
 * of `rest` if it is not NULL. Any two may be the same row. */
VISUM_INLINE void add_runs(uint32_t *to, const uint32_t *rest, const uint32_t *from, int64_t run,
                           int32_t count, int64_t elements)
{
    for (int64_t i = 0; i < elements; i += LANES32) {
        vu32 sum = rest ? vu32_load(rest + i) : (vu32){0};
        for (int32_t k = 0; k < count; k++)
            sum += vu32_load(from + i + k * run);
        vu32_store(to + i, sum);
    }
}

/* For one channel, a window is the difference of two running sums, which may wrap around. */
static void subtract_running_sums(const row_pass *pass, uint32_t *totals)
{
    const uint32_t *sums = (const uint32_t *)pass->sums;
    uint32_t *running = (uint32_t *)pass->spare;
    const int64_t last = pass->frame->width - 1;
    vu32 before = {0};
    for (int64_t i = 0; i < pass->elements + last; i += LANES32) {
        const vs32 own = vs32_running_sum((vs32)vu32_load(sums + i));
        vu32_store(running + i, before + (vu32)own);
        before += (vu32)vs32_pick(own, own, vs32_splat(LANES32 - 1));
    }
    for (int64_t i = 0; i < pass->elements; i += LANES32)
        vu32_store(totals + i,
                   vu32_load(running + i + last) - vu32_load(running + i) + vu32_load(sums + i));
}

/* The width's digits in base 4 say how many runs of 1, 4, 16 and more pixels make a window. */
static const uint32_t *sum_box_row(const row_pass *pass, uint32_t *totals)
{
    const window_frame *frame = pass->frame;
    if (frame->channels == 1 && frame->width > 8 && VECTOR_HAS_LOOKUP) {
        subtract_running_sums(pass, totals);
        return totals;
    }
    const uint32_t *runs = (const uint32_t *)pass->sums, *rest = NULL;
    int64_t run = frame->channels, done = 0;
    for (int32_t left = frame->width; left; left /= 4, run *= 4) {
        if (left % 4 || left <= 6) {
            add_runs(totals, rest, runs + done, run, left <= 6 ? left : left % 4, pass->elements);
            rest = totals;
            done += left % 4 * run;
        }
        if (left <= 6)
            break;
        add_runs((uint32_t *)pass->spare, NULL, runs, run, 4,
                 pass->elements + frame->width * frame->channels - 4 * run);
        runs = (const uint32_t *)pass->spare;
    }
    return totals;
}

static void divide_box_row(const row_pass *pass, const uint32_t *totals, uint8_t *dst)
{
    const linear_finish *finish = &pass->work->filter->finish;
    const int64_t elements = pass->elements;
    if (pass->frame->type == VISUM_U8 && finish->divisor <= 8192) { /* floats are exact enough */
        const float term = (float)rounding_term(finish->divisor), scale = finish->scale;
        for (int64_t i = 0; i < elements; i += VECTOR_BYTES) {
            vs32 means[4];
            VISUM_UNROLL
            for (int64_t k = 0; k < 4; k++)
                means[k] = vs32_truncate(
                    (vf32_from_s32((vs32)vu32_load(totals + i + k * LANES32)) + term) * scale);
            prefetch((uintptr_t)dst, pass->frame->dst.row_stride + i);
            vu8_store_within(dst + i,
                             vu8_pack(vs16_pack(means[0], means[1]), vs16_pack(means[2], means[3])),
                             elements - i);
        }
        return;
    }
    const linear_finish own = *finish;
    const visum_type type = pass->frame->type;
    for (int64_t i = 0; i < elements; i += LANES32) {
        const vs32 sums = (vs32)vu32_load(totals + i);
        vs32_store_samples(
            dst + i * visum_sample_size(type), type,
            divide_doubles(vf64_from_s32(sums, false), vf64_from_s32(sums, true), own, type),
            elements - i);
    }
}

static const uint8_t *source_row(const separable_work *work, int64_t image, int64_t y)
{
    const int64_t row = visum_border_index(y, work->src.height, work->filter->frame.border);
    return row < 0 ? work->outside_row : visum_row(&work->src, image, row);
}

static void filter_box_band(const row_pass *pass, int64_t image, int64_t first, int64_t end)
{
    const window_frame *frame = pass->frame;
    const uint32_t outside = sum_outside(pass);
    for (int64_t y = first - frame->height + 1; y < end; y++) {
        const uint8_t *enters = source_row(pass->work, image, y - frame->top + frame->height - 1);
        const uint8_t *leaves =
            y > first ? source_row(pass->work, image, y - frame->top - 1) : NULL;
        if (frame->type == VISUM_U8 && leaves)
            move_box(pass, enters, leaves, VISUM_U8);
        else if (frame->type == VISUM_U16 && leaves)
            move_box(pass, enters, leaves, VISUM_U16);
        else
            move_box(pass, enters, leaves, frame->type);
        if (y < first)
            continue;
        extend_sums(pass, &outside, sizeof outside);
        divide_box_row(pass, sum_box_row(pass, (uint32_t *)pass->rows),
                       visum_row(&frame->dst, image, y));
    }
}

/* It copies `moved` bytes of each pixel but the last: those past its `size` are overwritten. */
VISUM_INLINE void keep_even_sized(uint8_t *dst, const uint8_t *all, int64_t pixels, int64_t size,
                                  size_t moved)
{
    for (int64_t x = 0; x + 1 < pixels; x++)
        memcpy(dst + x * size, all + 2 * x * size, moved);
    memcpy(dst + (pixels - 1) * size, all + 2 * (pixels - 1) * size, (size_t)size);
}

/* Pixels of 1, 2 or 4 bytes. */
VISUM_INLINE void keep_even_lanes(uint8_t *dst, const uint8_t *all, int64_t pixels, int64_t size)
{
    for (int64_t at = 0; at < pixels * size; at += VECTOR_BYTES) {
        const vu32 a = (vu32)vu8_load(all + 2 * at),
                   b = (vu32)vu8_load(all + 2 * at + VECTOR_BYTES);
        const vu8 even = size == 1   ? vu8_pack((vs16)a & 255, (vs16)b & 255)
                         : size == 2 ? (vu8)vs16_pack((vs32)(a << 16) >> 16, (vs32)(b << 16) >> 16)
                                     : (vu8)vs32_even((vs32)a, (vs32)b);
        vu8_store_within(dst + at, even, pixels * size - at);
    }
}

static void keep_even_pixels(uint8_t *dst, const uint8_t *all, int64_t pixels, int64_t size)
{
    switch (size) {
    case 1: keep_even_lanes(dst, all, pixels, 1); break;
    case 2: keep_even_lanes(dst, all, pixels, 2); break;
    case 4: keep_even_lanes(dst, all, pixels, 4); break;
    case 3: keep_even_sized(dst, all, pixels, 3, 4); break;
    case 6:
    case 8: keep_even_sized(dst, all, pixels, size, 8); break;
    case 12:
    case 16: keep_even_sized(dst, all, pixels, size, 16); break;
    default: keep_even_sized(dst, all, pixels, size, (size_t)size); break;
    }
}

void VISUM_SIMD(visum_separable_band)(const void *context, int64_t index, int worker)
{
    static void (*const paths[])(const row_pass *, uint8_t *) = {
        filter_floats, filter_doubles, filter_shorts, filter_pairs, filter_words};
    const separable_work *work = context;
    const window_frame *frame = &work->filter->frame;
    const int64_t image = index / work->bands, first = index % work->bands * work->band_rows;
    const int64_t end = visum_min(first + work->band_rows, frame->dst.height),
                  step = work->filter->step;
    uint8_t *memory = work->memory + work->buffer_bytes * SEPARABLE_BUFFERS * worker;
    row_pass pass = {work,
                     frame,
                     (const uint8_t **)(memory + 2 * work->buffer_bytes),
                     memory,
                     memory + work->buffer_bytes,
                     frame->src.width * frame->channels,
                     frame->left * frame->channels};
    memset(pass.sums, 0, (size_t)work->buffer_bytes);
    if (work->path == PATH_RUNNING) {
        filter_box_band(&pass, image, first, end);
        return;
    }
    for (int64_t y = first; y < end; y++) {
        uint8_t *dst = visum_row(&frame->dst, image, y);
        for (int32_t k = 0; k <= frame->height; k++) /* the last is only fetched ahead */
            pass.rows[k] = source_row(work, image, y * step - frame->top + k);
        if (step == 2)
            pass.second_row = source_row(work, image, 2 * y - frame->top + frame->height + 1);
        pass.next_results = (uintptr_t)dst + (uintptr_t)frame->dst.row_stride;
        paths[work->path](&pass, step == 1 ? dst : pass.spare);
        if (step == 2)
            keep_even_pixels(dst, pass.spare, frame->dst.width, frame_pixel_bytes(frame));
    }
}
