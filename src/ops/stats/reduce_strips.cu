/* reduce, to a row. It is compiled as KERNEL for elements of each number of BITS: 8 and 16 are
 * integers, and 32 is f32. A block takes a narrow strip of every row, so blocks have nothing to
 * merge, and a thread one word of some of those rows. */
#include "cuda/reduce.h"
#include "ops/stats/fold.h"

enum { ELEMENT_BYTES = BITS / 8, LANES = 4 / ELEMENT_BYTES, STRIP_LANES = STRIP_WORDS * LANES };

/* A sum of keys or of f32 values; or the greatest key, or for a minimum its complement. Only a NaN
 * would be 0 in that way, so for f32 that means none. */
#if BITS == 32
typedef uint64_t lane_total;
#else
typedef uint32_t lane_total;
#endif

VISUM_INLINE element_format strip_format(const fold_task *task)
{
    const element_format integer = {task->format.sign, 0, task->format.type, ELEMENT_BYTES};
    return BITS == 32 ? format_of(VISUM_F32) : integer;
}

VISUM_INLINE lane_total merge_totals(lane_total a, lane_total b, const fold_task *task)
{
    if (task->kind == FOLD_EXTREMES)
        return (uint32_t)a > (uint32_t)b ? (uint32_t)a : (uint32_t)b;
    return (lane_total)visum_add_words(a, b, BITS == 32);
}

VISUM_INLINE uint32_t flips_of(const fold_task *task)
{
    return task->output == OUTPUT_MIN ? UINT32_MAX >> (32 - BITS) : 0;
}

VISUM_INLINE lane_total total_of(uint32_t bits, const fold_task *task)
{
    const element_format format = strip_format(task);
    if (BITS == 32 && task->kind == FOLD_SUM)
        return (lane_total)visum_double_bits(visum_float_from_bits(bits));
    return is_nan_element(bits, format) ? 0
                                        : (uint32_t)key_of_element(bits, format) ^ flips_of(task);
}

/* The next words of a thread. Past the last row it reads the first again: a branch around each load
 * would make it wait for the one before. */
typedef struct word_rows {
    const uint8_t *first;
    int64_t step;
    int32_t count;
} word_rows;

VISUM_INLINE const uint8_t *word_at(word_rows rows, int i)
{
    return rows.first + (i < rows.count ? i * rows.step : 0);
}

/* The aligned words around them must lie within the rows. */
VISUM_INLINE void load_inner_words(uint32_t *words, word_rows rows)
{
    const uint32_t skew = BITS == 32 ? 0 : (uint32_t)(uintptr_t)rows.first % 4;
    rows.first -= skew;
    VISUM_UNROLL
    for (int i = 0; i < STRIP_LOADS; i++)
        words[i] = *(const uint32_t *)word_at(rows, i);
    if (skew) {
        VISUM_UNROLL
        for (int i = 0; i < STRIP_LOADS; i++)
            words[i] =
                visum_funnel_right(words[i], ((const uint32_t *)word_at(rows, i))[1], 8 * skew);
    }
}

/* Only their first `lanes` elements lie within the rows. */
VISUM_INLINE void load_outer_words(uint32_t *words, word_rows rows, int32_t lanes)
{
    VISUM_UNROLL
    for (int i = 0; i < STRIP_LOADS; i++) {
        words[i] = 0;
        VISUM_UNROLL
        for (int lane = 0; lane < LANES; lane++) {
            const int64_t offset = lane < lanes ? lane * ELEMENT_BYTES : 0;
            words[i] |= (uint32_t)visum_load_bits(word_at(rows, i) + offset, ELEMENT_BYTES)
                        << lane * BITS;
        }
    }
}

VISUM_INLINE void add_word(lane_total *totals, uint32_t word, const fold_task *task)
{
    VISUM_UNROLL
    for (int lane = 0; lane < LANES; lane++) {
        const uint32_t bits = word >> lane * BITS & UINT32_MAX >> (32 - BITS);
        totals[lane] = merge_totals(totals[lane], total_of(bits, task), task);
    }
}

/* Floats are compared as they are, so that one key serves for all. */
VISUM_INLINE uint32_t extreme_float(const uint32_t *words, const fold_task *task)
{
    const uint32_t flip = flips_of(task) << 31;
    float most = visum_float_from_bits(words[0] ^ flip);
    VISUM_UNROLL
    for (int i = 1; i < STRIP_LOADS; i++)
        most = visum_fmaxf(most, visum_float_from_bits(words[i] ^ flip));
    return visum_float_bits(most) ^ flip;
}

/* The word that starts at element `first` of each row. */
VISUM_INLINE void fold_word(lane_total *totals, const reduce_strips_args *args, int64_t image,
                            int64_t first, int32_t kind)
{
    fold_task known = args->task;
    known.kind = kind;
    const fold_task *task = &known;
    const int32_t teams = visum_block_threads() / STRIP_WORDS, height = (int32_t)task->src.height;
    const int32_t lanes = (int32_t)visum_min(task->channels - first, LANES);
    const bool inner =
        BITS == 32 || (first >= args->margin && first + LANES + args->margin <= task->channels);
    const int32_t y = visum_thread() / STRIP_WORDS;
    word_rows rows = {visum_row(&task->src, image, y) + first * ELEMENT_BYTES,
                      teams * task->src.row_stride, (height - y + teams - 1) / teams};
    VISUM_NO_UNROLL
    for (; rows.count > 0; rows.count -= STRIP_LOADS, rows.first += STRIP_LOADS * rows.step) {
        uint32_t words[STRIP_LOADS];
        if (inner)
            load_inner_words(words, rows);
        else
            load_outer_words(words, rows, lanes);
        if (BITS == 32 && kind == FOLD_EXTREMES) {
            add_word(totals, extreme_float(words, task), task);
            continue;
        }
        VISUM_UNROLL
        for (int i = 0; i < STRIP_LOADS; i++)
            if (kind == FOLD_EXTREMES || i < rows.count)
                add_word(totals, words[i], task);
    }
}

VISUM_INLINE void store_element(const fold_task *task, int64_t image, int64_t element,
                                lane_total total)
{
    const element_format format = strip_format(task);
    if (task->kind == FOLD_EXTREMES) {
        const uint64_t bits = element_of_key(total ^ flips_of(task), format);
        visum_store_bits(visum_row(&task->out[0], image, 0) + element * ELEMENT_BYTES,
                         ELEMENT_BYTES, BITS < 32 || total ? bits : format.sign - 1);
        return;
    }
    const uint64_t sum = BITS == 32 ? total : total - format.sign * (uint64_t)task->src.height;
    const word_pair whole = {sum, BITS == 32 ? (uint64_t)RANGE_ORDINARY : 0 - (sum >> 63)};
    ((uint64_t *)visum_row(&task->out[0], image, 0))[element] =
        finish_total(task, whole, FOLD_SUM, BITS == 32);
}

VISUM_KERNEL(KERNEL, reduce_strips_args, STRIP_THREADS, 1)
{
    const fold_task *task = &args.task;
    const visum_block_share share = visum_find_block_share((uint32_t)task->parts);
    const int64_t strip = (int64_t)share.part * STRIP_LANES;
    const int32_t word = visum_thread() % STRIP_WORDS;
    lane_total totals[LANES] = {0};
    const int64_t first = strip + (int64_t)word * LANES;
    /* Each kind has a loop of its own. */
    if (first < task->channels && task->kind == FOLD_EXTREMES)
        fold_word(totals, &args, share.image, first, FOLD_EXTREMES);
    else if (first < task->channels)
        fold_word(totals, &args, share.image, first, FOLD_SUM);

    lane_total *table = (lane_total *)visum_shared(); /* by warp and element */
    VISUM_UNROLL
    for (int lane = 0; lane < LANES; lane++) {
        lane_total total = totals[lane];
        VISUM_UNROLL
        for (int apart = STRIP_WORDS; apart < 32; apart *= 2)
            total =
                merge_totals(total,
                             (lane_total)(BITS == 32 ? visum_shuffle_xor64(total, apart)
                                                     : visum_shuffle_xor((uint32_t)total, apart)),
                             task);
        if (visum_lane() < STRIP_WORDS)
            table[visum_warp() * STRIP_LANES + word * LANES + lane] = total;
    }
    visum_barrier();
    if (visum_thread() >= STRIP_LANES || strip + visum_thread() >= task->channels)
        return;
    lane_total total = 0;
    for (int32_t warp = 0; warp < visum_block_threads() >> 5; warp++)
        total = merge_totals(total, table[warp * STRIP_LANES + visum_thread()], task);
    store_element(task, share.image, strip + visum_thread(), total);
}
