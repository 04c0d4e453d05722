/* The histogram of a span of pixels. */
#include "ops/stats/histogram_drivers.h"
#include "ops/stats/moment_columns.h"

enum { BYTE_TABLES = 12, BYTE_MIN_PIXELS = 1024, PIECE = 512, PREFETCH_BYTES = 2048 };

typedef int32_t half_vs32 __attribute__((vector_size(VECTOR_BYTES / 2)));

/* Bytes of up to four channels are counted by value. Element i of a run goes to table i % 12, so
 * that equal neighbours do not wait for each other. The padding keeps one value's counts from lying
 * a multiple of 4 KB apart, which processors mistake for one address. */
typedef struct byte_tables {
    uint32_t counts[BYTE_TABLES][256 + 16];
} byte_tables;

static void count_bytes(byte_tables *to, const uint8_t *bytes, int64_t count)
{
    int64_t i = 0;
    for (; i + BYTE_TABLES <= count; i += BYTE_TABLES) {
        prefetch((uintptr_t)(bytes + i), PREFETCH_BYTES);
        VISUM_UNROLL
        for (int k = 0; k < BYTE_TABLES; k += 4) {
            uint32_t word;
            memcpy(&word, bytes + i + k, sizeof word);
            VISUM_UNROLL
            for (int j = 0; j < 4; j++)
                to->counts[k + j][word >> 8 * j & 0xff]++;
        }
    }
    for (; i < count; i++)
        to->counts[i % BYTE_TABLES][bytes[i]]++;
}

VISUM_INLINE void count_masked_bytes(byte_tables *to, pixel_run run, int channels)
{
    const int pixels = BYTE_TABLES / channels;
    int64_t x = 0;
    for (; x + pixels <= run.count; x += pixels) {
        VISUM_UNROLL
        for (int k = 0; k < BYTE_TABLES; k++)
            to->counts[k][run.pixels[x * channels + k]] += run.mask[x + k / channels] != 0;
    }
    for (; x < run.count; x++)
        for (int c = 0; c < channels; c++)
            to->counts[c][run.pixels[x * channels + c]] += run.mask[x] != 0;
}

static void count_byte_span(const histogram_task *task, span_walk walk, const visum_view *to)
{
    byte_tables tables = {0};
    while (walk.left) {
        const pixel_run run = next_run(&walk);
        switch (run.mask ? task->channels : 0) {
        case 1: count_masked_bytes(&tables, run, 1); break;
        case 2: count_masked_bytes(&tables, run, 2); break;
        case 3: count_masked_bytes(&tables, run, 3); break;
        case 4: count_masked_bytes(&tables, run, 4); break;
        default: count_bytes(&tables, run.pixels, run.count * task->channels); break;
        }
    }
    for (int64_t k = BYTE_TABLES - 1; k >= task->channels; k--)
        for (int value = 0; value < 256; value++)
            tables.counts[k - task->channels][value] += tables.counts[k][value];
    for (int value = 0; value < 256; value++) {
        const int32_t bin = bin_of(double_element((uint64_t)value, task->format), &task->rule);
        for (int64_t c = 0; bin >= 0 && c < task->channels; c++)
            ((int64_t *)visum_row(to, 0, c))[bin] += tables.counts[c][value];
    }
}

/* Otherwise the bins of a piece are found in vectors, and then counted. Like bin_of_key(), these
 * give a bin that is not counted as one that is too large. */

VISUM_INLINE void store_bins(uint32_t *bins, vf64 values, const binning *rule)
{
    const vs64 counted = (vs64)(values >= rule->low) & (vs64)(values <= rule->last);
    const vf64 stretched = (values - rule->low) * (double)rule->bins;
    const vf64 exact =
        rule->inverse_span != 0 ? stretched * rule->inverse_span : stretched / rule->span;
    const vf64 last = vf64_splat(rule->bins - 1);
    const vs64 below = (vs64)(exact < last),
               limited = (below & (vs64)exact) | (~below & (vs64)last);
    const vs64 bin = (counted & limited) | (~counted & (vs64)vf64_splat(-1));
    const half_vs32 whole = __builtin_convertvector((vf64)bin, half_vs32);
    memcpy(bins, &whole, sizeof whole);
}

VISUM_INLINE vf64 load_values(const uint8_t *from, int64_t half, element_format format)
{
    if (format.infinity)
        return load_reals(from, half, format.type);
    const vs32 bits = format.size == 1   ? vs32_load_u8(from)
                      : format.size == 2 ? vs32_load_u16((const uint16_t *)from)
                                         : (vs32)vu8_load(from);
    /* Keys, less 2^31 so that they are signed. */
    const vs32 keys = bits ^ (int32_t)(uint32_t)(format.sign ^ 0x80000000);
    half_vs32 part;
    memcpy(&part, (const uint8_t *)&keys + half * (int64_t)sizeof part, sizeof part);
    return __builtin_convertvector(part, vf64) + (0x1p31 - (double)format.sign);
}

/* Returns how many elements it took: those that fill vectors. */
VISUM_INLINE int64_t bin_vectors(uint32_t *bins, const uint8_t *elements, int64_t count,
                                 element_format format, binning rule)
{
    const int64_t taken = count - count % LANES32;
    for (int64_t i = 0; i < taken; i += LANES32) {
        const uint8_t *from = elements + i * format.size;
        prefetch((uintptr_t)from, PREFETCH_BYTES);
        if (format.size == 2 && rule.shift >= 0) {
            const vs32 keys = vs32_load_u16((const uint16_t *)from) ^ (int32_t)format.sign;
            vu32_store(bins + i, (vu32)((keys - rule.first_key) >> rule.shift));
        } else {
            store_bins(bins + i, load_values(from, 0, format), &rule);
            store_bins(bins + i + LANES64, load_values(from, 1, format), &rule);
        }
    }
    return taken;
}

static void find_bins(uint32_t *bins, const uint8_t *elements, int64_t count,
                      const histogram_task *task)
{
    const element_format format = task->format;
    const int64_t taken = format.type == VISUM_F32
                              ? bin_vectors(bins, elements, count, format_of(VISUM_F32), task->rule)
                              : bin_vectors(bins, elements, count, format, task->rule);
    for (int64_t i = taken; i < count; i++)
        bins[i] = (uint32_t)bin_of(visum_load_double(elements, i, format.type), &task->rule);
}

/* Bins `first` to `count` - 1, `step` apart, with a byte of the mask for each. */
static void count_bins(int64_t *counts, const uint32_t *bins, int64_t first, int64_t count,
                       int64_t step, const uint8_t *mask, uint32_t limit)
{
    for (int64_t i = first; !mask && i < count; i += step)
        if (bins[i] < limit)
            counts[bins[i]]++;
    for (int64_t i = first; mask && i < count; i += step, mask++)
        if (bins[i] < limit)
            counts[bins[i]] += *mask != 0;
}

static void count_run(const histogram_task *task, pixel_run run, uint32_t *bins,
                      const visum_view *to)
{
    const int64_t channels = task->channels, elements = run.count * channels;
    for (int64_t done = 0; done < elements; done += PIECE) {
        const int64_t count = visum_min(elements - done, PIECE);
        find_bins(bins, run.pixels + done * task->format.size, count, task);
        for (int64_t i = 0; i < visum_min(channels, count); i++)
            count_bins((int64_t *)visum_row(to, 0, (done + i) % channels), bins, i, count, channels,
                       run.mask ? run.mask + (done + i) / channels : NULL,
                       (uint32_t)task->rule.bins);
    }
}

void VISUM_SIMD(visum_histogram_span)(const histogram_task *task, pixel_span span,
                                      const visum_view *to)
{
    span_walk walk = start_walk(&task->src, &task->mask, task->channels * task->format.size, span);
    if (task->format.size == 1 && task->channels <= 4 && walk.left >= BYTE_MIN_PIXELS) {
        count_byte_span(task, walk, to);
        return;
    }
    uint32_t bins[PIECE] = {0};
    while (walk.left)
        count_run(task, next_run(&walk), bins, to);
}
