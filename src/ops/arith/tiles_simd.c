/* Runs a schedule over tiles. The steps that no chain takes are loops so plain that the compiler
 * vectorises them, written once for all types, as macros. */
#include <string.h>

#include "ops/arith/primitives.h"
#include "ops/arith/schedule.h"
#include "simd/memory.h"
#include "simd/triples.h"

/* A result is either apart from an operand or the very same array. */
#ifdef __clang__
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#pragma clang diagnostic ignored "-Wpass-failed"
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses, bugprone-signed-char-misuse, misc-redundant-expression)
 */

/* Sets each element of the result, which is of type T, and leaves the switch that it is in. */
#define EACH(T, formula)                                                                           \
    INDEPENDENT for (int64_t i = 0; i < count; i++)((T *)result)[i] = (T)(formula);                \
    break

/* The value fits, unless it becomes a float. */
#define CONVERSIONS(name, T)                                                                       \
    static void name(visum_type to, void *result, const T *a, int64_t count)                       \
    {                                                                                              \
        switch (to) {                                                                              \
        case VISUM_U8:                                                                             \
        case VISUM_S8: EACH(uint8_t, a[i]);                                                        \
        case VISUM_U16:                                                                            \
        case VISUM_S16: EACH(uint16_t, a[i]);                                                      \
        case VISUM_U32:                                                                            \
        case VISUM_S32: EACH(uint32_t, a[i]);                                                      \
        case VISUM_F32: EACH(float, a[i]);                                                         \
        case VISUM_F64: EACH(double, a[i]);                                                        \
        default: EACH(int64_t, a[i]);                                                              \
        }                                                                                          \
    }

#define GATHERS(name, T)                                                                           \
    static void name(void *result, const T *a, int64_t channels, int64_t count)                    \
    {                                                                                              \
        switch (channels) {                                                                        \
        case 0: EACH(T, *a);                                                                       \
        case 1: EACH(T, a[i]);                                                                     \
        case 2: EACH(T, a[2 * i]);                                                                 \
        case 3: EACH(T, a[3 * i]);                                                                 \
        case 4: EACH(T, a[4 * i]);                                                                 \
        default: EACH(T, a[channels * i]);                                                         \
        }                                                                                          \
    }

/* All the channels of a pixel at once, since one alone is no vector's store. */
#define INTERLEAVES(name, T)                                                                       \
    static void name(T *to, const void *const *planes, int64_t channels, int64_t count)            \
    {                                                                                              \
        const T *a = planes[0], *b = planes[1], *c = planes[2], *d = planes[3];                    \
        if (channels == 2) {                                                                       \
            INDEPENDENT for (int64_t i = 0; i < count; i++) to[2 * i] = a[i],                      \
                                                                   to[2 * i + 1] = b[i];           \
        } else if (channels == 3) {                                                                \
            INDEPENDENT for (int64_t i = 0; i < count; i++) to[3 * i] = a[i],                      \
                                                                   to[3 * i + 1] = b[i],           \
                                                                   to[3 * i + 2] = c[i];           \
        } else {                                                                                   \
            INDEPENDENT for (int64_t i = 0; i < count; i++)                                        \
                to[4 * i] = a[i],                                                                  \
                       to[4 * i + 1] = b[i], to[4 * i + 2] = c[i], to[4 * i + 3] = d[i];           \
        }                                                                                          \
    }

/* A tile's sum fits in the type S. */
#define FOLDS(name, T, S)                                                                          \
    static number name(fold_kind kind, const T *a, int64_t count)                                  \
    {                                                                                              \
        S sum = 0;                                                                                 \
        T extreme = a[0];                                                                          \
        for (int64_t i = 0; i < (kind == FOLD_SUM ? count : 0); i++)                               \
            sum += (S)a[i];                                                                        \
        for (int64_t i = 0; i < (kind == FOLD_MIN ? count : 0); i++)                               \
            extreme = a[i] < extreme ? a[i] : extreme;                                             \
        for (int64_t i = 0; i < (kind == FOLD_MAX ? count : 0); i++)                               \
            extreme = a[i] > extreme ? a[i] : extreme;                                             \
        return (number){kind == FOLD_SUM ? (int64_t)sum : extreme};                                \
    }

// clang-format off
CONVERSIONS(convert_u8, uint8_t)
CONVERSIONS(convert_s8, int8_t)
CONVERSIONS(convert_u16, uint16_t)
CONVERSIONS(convert_s16, int16_t)
CONVERSIONS(convert_u32, uint32_t)
CONVERSIONS(convert_s32, int32_t)
CONVERSIONS(convert_s64, int64_t)
GATHERS(gather_1, uint8_t)
GATHERS(gather_2, uint16_t)
GATHERS(gather_4, uint32_t)
GATHERS(gather_8, uint64_t)
INTERLEAVES(interleave_1, uint8_t)
INTERLEAVES(interleave_2, uint16_t)
INTERLEAVES(interleave_4, uint32_t)
INTERLEAVES(interleave_8, uint64_t)
FOLDS(fold_u8, uint8_t, int32_t)
FOLDS(fold_s16, int16_t, int32_t)
FOLDS(fold_s32, int32_t, int64_t)
FOLDS(fold_s64, int64_t, uint64_t)
// clang-format on

static void loop_s64(int op, void *result, const int64_t *a, const int64_t *b, int64_t count)
{
    switch (op) {
    case OP_ADD: EACH(int64_t, add_saturating(a[i], b[i]));
    case OP_SUBTRACT: EACH(int64_t, subtract_saturating(a[i], b[i]));
    case OP_MULTIPLY: EACH(int64_t, multiply_saturating(a[i], b[i]));
    default: EACH(int64_t, (uint64_t)1 << (a[i] & 63));
    }
}

static void loop_f32(int op, void *result, const float *a, int64_t count)
{
    switch (op) {
    case OP_ROUND: EACH(float, __builtin_rintf(a[i]));
    default: EACH(float, __builtin_floorf(a[i]));
    }
}

static void loop_f64(int op, void *result, const double *a, int64_t count)
{
    switch (op) {
    case OP_SQRT: EACH(double, __builtin_sqrt(a[i]));
    case OP_ROUND: EACH(double, __builtin_rint(a[i]));
    default: EACH(double, __builtin_floor(a[i]));
    }
}

VISUM_INLINE double bounded(double x, double low, double high)
{
    x = x == x ? x : 0;
    x = x > low ? x : low;
    return x < high ? x : high;
}

static void round_doubles(const step *of, void *result, const double *a, int64_t count)
{
    const int64_t low = of->source->low, high = of->source->high;
    switch (of->type) {
    case VISUM_S32: EACH(int32_t, __builtin_rint(bounded(a[i], (double)low, (double)high)));
    default: EACH(int64_t, round_saturating(a[i], low, high));
    }
}

static void convert(const step *of, void *result, const void *a, int64_t count)
{
    switch (of->from) {
    case VISUM_U8: convert_u8(of->type, result, a, count); break;
    case VISUM_S8: convert_s8(of->type, result, a, count); break;
    case VISUM_U16: convert_u16(of->type, result, a, count); break;
    case VISUM_S16: convert_s16(of->type, result, a, count); break;
    case VISUM_U32: convert_u32(of->type, result, a, count); break;
    case VISUM_S32: convert_s32(of->type, result, a, count); break;
    case VISUM_F32: EACH(double, ((const float *)a)[i]);
    case VISUM_F64: EACH(float, ((const double *)a)[i]);
    default: convert_s64(of->type, result, a, count); break;
    }
}

/* `rising` makes each element one more than the last. */
static void fill(visum_type type, void *result, number first, bool rising, int64_t count)
{
    const int32_t step32 = rising, first32 = (int32_t)first.whole;
    switch (type) {
    case VISUM_U8: EACH(uint8_t, first.whole);
    case VISUM_S16: EACH(int16_t, first.whole);
    case VISUM_S32: EACH(int32_t, first32 + step32 * (int32_t)i);
    case VISUM_F32: EACH(float, first.real);
    default: EACH(int64_t, first.whole + step32 * i);
    }
}

/* NOLINTEND(bugprone-macro-parentheses, bugprone-signed-char-misuse, misc-redundant-expression) */

static void compute(const step *of, void *result, const void *a, const void *b, int64_t count)
{
    if (of->from == VISUM_F32)
        loop_f32(of->kind, result, a, count);
    else if (of->from == VISUM_F64)
        loop_f64(of->kind, result, a, count);
    else
        loop_s64(of->kind, result, a, b, count);
}

enum { FOLD_LANES = 8 }; /* whatever the instruction set */

static number fold_doubles(fold_kind kind, const double *a, int64_t count)
{
    double lanes[FOLD_LANES];
    number total = fold_start(kind, true);
    for (int k = 0; k < FOLD_LANES; k++)
        lanes[k] = total.real;
    int64_t i = 0;
    for (; kind == FOLD_SUM && i + FOLD_LANES <= count; i += FOLD_LANES)
        for (int k = 0; k < FOLD_LANES; k++)
            lanes[k] += a[i + k];
    for (; i + FOLD_LANES <= count; i += FOLD_LANES)
        for (int k = 0; k < FOLD_LANES; k++)
            lanes[k] = ((kind == FOLD_MIN ? a[i + k] < lanes[k] : a[i + k] > lanes[k]) |
                        __builtin_isnan(lanes[k]))
                           ? a[i + k]
                           : lanes[k];
    for (int k = 0; k < FOLD_LANES; k++)
        total = fold_combine(kind, true, total, (number){.real = lanes[k]});
    for (; i < count; i++)
        total = fold_combine(kind, true, total, (number){.real = a[i]});
    return total;
}

/* A tile's share of a spare comes from its `sum`, unless that may have overflowed. */
static double spare_of_doubles(const double *a, int64_t count, double sum)
{
    if (visum_is_finite(sum))
        return sum / SPARE_UNIT;
    double lanes[FOLD_LANES] = {0}, total = 0;
    int64_t i = 0;
    for (; i + FOLD_LANES <= count; i += FOLD_LANES)
        for (int k = 0; k < FOLD_LANES; k++)
            lanes[k] += a[i + k] / SPARE_UNIT;
    for (int k = 0; k < FOLD_LANES; k++)
        total += lanes[k];
    for (; i < count; i++)
        total += a[i] / SPARE_UNIT;
    return total;
}

/* The sum of the upper halves cannot wrap, and what it leaves of `sum` is that of the lower. */
static double spare_of_s64(const int64_t *a, int64_t count, int64_t sum)
{
    int64_t upper = 0;
    for (int64_t i = 0; i < count; i++)
        upper += a[i] >> 32;
    const uint64_t lower = (uint64_t)sum - ((uint64_t)upper << 32);
    return ((double)upper * 0x1p32 + (double)lower) / SPARE_UNIT;
}

/* The slots that a program uses, so that a tile need not look at the rest. */
typedef struct used_slots {
    int count, slots[PROGRAM_SLOTS];
    int64_t pixel_bytes[PROGRAM_SLOTS];
} used_slots;

typedef struct tile {
    const program *code;
    const program_args *args;
    uint8_t *bases[BASES];
    int64_t x, y, count;
    number totals[MAX_FOLDS];
    uint8_t *spread_mask;
    slot_hints hints;
} tile;

VISUM_INLINE uint8_t *array_at(const tile *t, array place)
{
    return t->bases[place.base] + place.offset;
}

VISUM_INLINE bool is_streamed(const tile *t, const step *of)
{
    return t->hints.streamed >> of->result.base & 1;
}

static void run_fold(tile *t, const step *of, const void *a)
{
    const fold *how = &t->code->folds[of->channel];
    const number part = of->type == VISUM_U8    ? fold_u8(how->kind, a, t->count)
                        : of->type == VISUM_S16 ? fold_s16(how->kind, a, t->count)
                        : of->type == VISUM_S32 ? fold_s32(how->kind, a, t->count)
                        : of->type == VISUM_S64 ? fold_s64(how->kind, a, t->count)
                                                : fold_doubles(how->kind, a, t->count);
    t->totals[of->channel] = fold_combine(how->kind, how->is_real, t->totals[of->channel], part);
    if (how->spare)
        t->totals[how->spare].real += how->is_real ? spare_of_doubles(a, t->count, part.real)
                                      : of->type == VISUM_S64
                                          ? spare_of_s64(a, t->count, part.whole)
                                          : (double)part.whole / SPARE_UNIT;
}

static void gather(const step *of, void *result, const uint8_t *pixels, int64_t count)
{
    const int size = visum_element_size(of->type);
    const void *first = pixels + of->channel * size;
    const int64_t done =
        size == 1 && of->channels == 3 ? gather_triples(result, pixels, of->channel, count) : 0;
    if (size == 1)
        gather_1((uint8_t *)result + done, pixels + of->channel + 3 * done, of->channels,
                 count - done);
    else if (size == 2)
        gather_2(result, first, of->channels, count);
    else if (size == 4)
        gather_4(result, first, of->channels, count);
    else
        gather_8(result, first, of->channels, count);
}

static void interleave_bytes(uint8_t *pixels, const void *const *planes, int64_t channels,
                             int64_t count)
{
    const int64_t done = channels == 3 ? interleave_triples(pixels, planes, count) : 0;
    const void *rest[PROGRAM_CHANNELS];
    for (int c = 0; c < PROGRAM_CHANNELS; c++)
        rest[c] = (const uint8_t *)planes[c] + done;
    interleave_1(pixels + channels * done, rest, channels, count - done);
}

/* The steps for a result's channels follow one another. Returns how many it took. */
static int64_t scatter(const tile *t, const step *of, void *pixels)
{
    const size_t size = visum_type_size(of->type);
    const void *first = array_at(t, of->operands[0]);
    const void *planes[PROGRAM_CHANNELS] = {first, first, first, first};
    if (is_streamed(t, of)) {
        stream_bytes(pixels, first, t->count * (int64_t)size);
        return 1;
    }
    if (of->channels == 1) {
        memmove(pixels, planes[0], (size_t)t->count * size);
        if (t->hints.prefetched)
            prefetch_bytes((uintptr_t)pixels, t->count * (int64_t)size, t->count * (int64_t)size);
        return 1;
    }
    if (of->channels > PROGRAM_CHANNELS) {
        for (int64_t i = 0; i < t->count; i++)
            visum_store_bits(
                (uint8_t *)pixels + (size_t)(i * of->channels + of->channel) * size, (int)size,
                visum_load_bits((const uint8_t *)planes[0] + (size_t)i * size, (int)size));
        return 1;
    }
    for (int c = 1; c < of->channels; c++)
        planes[c] = array_at(t, of[c].operands[0]);
    if (size == 1)
        interleave_bytes(pixels, planes, of->channels, t->count);
    else if (size == 2)
        interleave_2(pixels, planes, of->channels, t->count);
    else if (size == 4)
        interleave_4(pixels, planes, of->channels, t->count);
    else
        interleave_8(pixels, planes, of->channels, t->count);
    return of->channels;
}

static void run_steps(tile *t, const step *each, const step *end)
{
    for (; each < end; each++) {
        void *result = array_at(t, each->result);
        const void *a = array_at(t, each->operands[0]);
        switch (each->kind) {
        case OP_CONSTANT: fill(each->type, result, each->source->value, false, t->count); break;
        case OP_SCALAR:
            fill(each->type, result, t->args->scalars[each->source->slot], false, t->count);
            break;
        case OP_X: fill(each->type, result, (number){t->x}, true, t->count); break;
        case OP_Y: fill(each->type, result, (number){t->y}, false, t->count); break;
        case OP_TO_WHOLE: round_doubles(each, result, a, t->count); break;
        case STEP_CHAIN:
            VISUM_SIMD(visum_run_chain)
            (&each->joined, t->code, t->bases, t->count, t->hints);
            break;
        case STEP_SHORTCUT:
            VISUM_SIMD(visum_run_shortcut)
            (each->source->shortcut, result, a, (const float *)array_at(t, each->operands[1]),
             t->count, is_streamed(t, each));
            break;
        case STEP_CONVERT: convert(each, result, a, t->count); break;
        case STEP_GATHER: gather(each, result, a, t->count); break;
        case STEP_SCATTER: each += scatter(t, each, result) - 1; break;
        case STEP_FOLD: run_fold(t, each, a); break;
        default: compute(each, result, a, array_at(t, each->operands[1]), t->count);
        }
    }
}

/* A flat tile may start and end within a pixel. */
static void spread_mask(tile *t, int64_t channels)
{
    const uint8_t *mask = t->bases[MASK_SLOT] + t->x / channels;
    const int64_t skipped = t->x % channels;
    interleave_bytes(t->spread_mask, (const void *[]){mask, mask, mask, mask}, channels,
                     visum_div_up(skipped + t->count, channels));
    t->bases[MASK_SLOT] = t->spread_mask + skipped;
}

VISUM_INLINE uint8_t *place_in_slot(const tile *t, int slot, int64_t image, int64_t offset)
{
    return t->args->slots[slot].data + image * t->args->slots[slot].batch_stride +
           t->y * t->args->slots[slot].row_stride + offset;
}

/* In a long row, a short first tile aligns the first result, and mostly the inputs with it. */
static int64_t first_count(const tile *t, int64_t image, int64_t first, int64_t end)
{
    const int64_t size = slot_pixel_bytes(t->code, FIRST_RESULT_SLOT);
    if (t->code->fold_count || (!t->hints.streamed && end - first < 2 * t->code->schedule->tile))
        return t->code->schedule->stretch;
    const uintptr_t start = (uintptr_t)place_in_slot(t, FIRST_RESULT_SLOT, image, first * size);
    const int64_t head = (int64_t)(-start % CACHE_LINE) / size;
    return head ? head : t->code->schedule->stretch;
}

static void run_row(tile *t, const used_slots *used, int64_t image, int64_t first, int64_t end)
{
    const schedule *plan = t->code->schedule;
    for (t->x = first; t->x < end; t->x += t->count) {
        t->count = visum_min(t->x == first ? first_count(t, image, first, end)
                                           : t->code->schedule->stretch,
                             end - t->x);
        for (int i = 0; i < used->count; i++)
            t->bases[used->slots[i]] =
                place_in_slot(t, used->slots[i], image, t->x * used->pixel_bytes[i]);
        if (mask_spread(t->code) > 1)
            spread_mask(t, mask_spread(t->code));
        run_steps(t, plan->steps + plan->uniform_steps, plan->steps + plan->step_count);
    }
}

void VISUM_SIMD(visum_run_tiles)(const void *context, int64_t index, int worker)
{
    const tile_work *work = context;
    const program *code = work->code;
    const program_args *args = work->args;
    const int64_t image = index / args->parts, part = index % args->parts;
    const int64_t top = part / work->pieces * work->rows,
                  left = part % work->pieces * work->columns;
    const schedule *plan = code->schedule;
    /* Chains read a whole vector of a uniform array, however short the row. */
    tile t = {code, args, .count = visum_clamp(args->width, VECTOR_BYTES, plan->tile)};
    t.bases[IN_BUFFERS] = work->memory + worker * work->worker_bytes;
    t.bases[IN_BLOCKS] = t.bases[IN_BUFFERS] + plan->buffer_bytes;
    _Alignas(CACHE_LINE) uint8_t spread[TILE_BYTES + 2 * PROGRAM_CHANNELS];
    t.spread_mask = spread;
    t.hints = work->hints;
    used_slots used = {0};
    for (int slot = 0; slot < PROGRAM_SLOTS; slot++) {
        t.bases[slot] = t.bases[IN_BUFFERS]; /* an operand that a step lacks still has an address */
        if (slot_is_used(code, slot)) {
            t.bases[slot] = args->slots[slot].data + image * args->slots[slot].batch_stride;
            used.slots[used.count] = slot;
            const bool is_spread = slot == MASK_SLOT && mask_spread(code) > 1;
            used.pixel_bytes[used.count++] = is_spread ? 0 : slot_pixel_bytes(code, slot);
        }
    }
    for (int i = 0; i < code->fold_count; i++)
        t.totals[i] = fold_start(code->folds[i].kind, code->folds[i].is_real);
    run_steps(&t, plan->steps, plan->steps + plan->uniform_steps);
    for (t.y = top; t.y < visum_min(top + work->rows, args->height); t.y++)
        run_row(&t, &used, image, left, visum_min(left + work->columns, args->width));
    finish_streaming();
    for (int i = 0; i < code->fold_count; i++)
        args->partials[(image * code->fold_count + i) * args->parts + part] = t.totals[i];
}
