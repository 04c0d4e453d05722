/* The moments of a span of pixels.
 *
 * Interleaved channels are never taken apart. A period is the fewest whole vectors that hold whole
 * pixels; from one period to the next, each lane of each of its vectors, or columns, keeps to one
 * channel. So lanes are summed apart, and gathered by channel at the end. Pixels that are masked,
 * or that do not fill a period, pass through a buffer, the stage, where a filler that adds nothing
 * stands in for those that do not count. */
#include "ops/stats/mean_stddev_drivers.h"
#include "ops/stats/moment_columns.h"

enum { MAX_VECTOR_CHANNELS = 256, STAGE_BYTES = 8192, PREFETCH_BYTES = 4096, SERIES_PIXELS = 256 };

typedef struct summation {
    visum_type type;
    int64_t channels, pixel_bytes;
    int64_t column_elements, column_bytes, column_count;
    int64_t period_pixels;
    column *columns;
    uint8_t *filler; /* one pixel */
    uint8_t *stage;
    int64_t staged, stage_capacity; /* in pixels */
    int64_t count;
} summation;

/* The columns take turns over pieces that stay in the cache, and between them fetch the next. */
static void add_periods(const summation *sum, const uint8_t *pixels, int64_t periods)
{
    const int64_t stride = sum->period_pixels * sum->pixel_bytes;
    const int64_t most_steps = visum_clamp(PREFETCH_BYTES / stride, 16, COLUMN_MAX_STEPS);
    for (int64_t done = 0; done < periods; done += most_steps) {
        const uint8_t *piece = pixels + done * stride;
        column_data data = {piece, stride, visum_min(periods - done, most_steps),
                            (uintptr_t)piece + (uintptr_t)(most_steps * stride)};
        for (int64_t i = 0; i < sum->column_count; i++) {
            data.first = piece + i * sum->column_bytes;
            add_column(&sum->columns[i], data, sum->type, sum->channels);
            data.prefetch += (uintptr_t)(data.steps * sum->column_bytes);
        }
    }
}

/* The stage. */

static void empty_stage(summation *sum)
{
    const int64_t periods = visum_div_up(sum->staged, sum->period_pixels);
    for (int64_t i = sum->staged; i < periods * sum->period_pixels; i++)
        memcpy(sum->stage + i * sum->pixel_bytes, sum->filler, (size_t)sum->pixel_bytes);
    add_periods(sum, sum->stage, periods);
    sum->staged = 0;
}

/* Stages whole vectors of pixels of 1, 2 or 4 bytes. Returns how many pixels those were. */
VISUM_INLINE int64_t stage_vectors(summation *sum, const uint8_t *pixels, const uint8_t *mask,
                                   int64_t count, int size)
{
    uint8_t *stage = sum->stage + sum->staged * size;
    const uint32_t copies = size == 1 ? 0x01010101 : size == 2 ? 0x00010001 : 1;
    const vs32 filler = (vs32)vu32_splat((uint32_t)visum_load_bits(sum->filler, size) * copies);
    const int64_t taken = count - count % (VECTOR_BYTES / size);
    vu64 dropped_bytes = {0};
    for (int64_t x = 0; x < taken; x += VECTOR_BYTES / size) {
        prefetch((uintptr_t)(pixels + x * size) + PREFETCH_BYTES);
        prefetch((uintptr_t)(mask + x) + PREFETCH_BYTES);
        const vs32 drop = size == 1   ? (vs32)(vu8_load(mask + x) == 0)
                          : size == 2 ? (vs32)(vs16_load_u8(mask + x) == 0)
                                      : vs32_load_u8(mask + x) == 0;
        vu8_store(stage + x * size,
                  (vu8)vs32_select(drop, filler, (vs32)vu8_load(pixels + x * size)));
        dropped_bytes += vu64_sum_bytes((vu8)drop & 1);
    }
    uint64_t dropped = 0;
    for (int i = 0; i < LANES64; i++)
        dropped += dropped_bytes[i];
    sum->staged += taken;
    sum->count += taken - (int64_t)dropped / size;
    return taken;
}

/* Stages only the pixels that count. Each is copied regardless, which spares a branch. */
VISUM_INLINE void stage_counted(summation *sum, const uint8_t *pixels, const uint8_t *mask,
                                int64_t count, int64_t size)
{
    uint8_t *stage = sum->stage + sum->staged * size;
    int64_t kept = 0;
    for (int64_t x = 0; x < count; x++) {
        memcpy(stage + kept * size, pixels + x * size, (size_t)size);
        kept += mask[x] != 0;
    }
    sum->staged += kept;
    sum->count += kept;
}

static void stage_masked(summation *sum, const uint8_t *pixels, const uint8_t *mask, int64_t count)
{
    const int64_t size = sum->pixel_bytes;
    int64_t done = 0;
    switch (size) {
    case 1: done = stage_vectors(sum, pixels, mask, count, 1); break;
    case 2: done = stage_vectors(sum, pixels, mask, count, 2); break;
    case 4: done = stage_vectors(sum, pixels, mask, count, 4); break;
    case 3: stage_counted(sum, pixels, mask, count, 3); return;
    case 6: stage_counted(sum, pixels, mask, count, 6); return;
    case 8: stage_counted(sum, pixels, mask, count, 8); return;
    case 12: stage_counted(sum, pixels, mask, count, 12); return;
    case 16: stage_counted(sum, pixels, mask, count, 16); return;
    default: break;
    }
    stage_counted(sum, pixels + done * size, mask + done, count - done, size);
}

/* Pixels that lie side by side. */
typedef struct pixel_run {
    const uint8_t *pixels, *mask;
    int64_t count;
} pixel_run;

static void add_run(summation *sum, pixel_run run)
{
    int64_t done = 0;
    if (!run.mask && run.count >= 4 * sum->period_pixels) {
        const int64_t periods = run.count / sum->period_pixels;
        add_periods(sum, run.pixels, periods);
        done = periods * sum->period_pixels;
        sum->count += done;
    }
    while (done < run.count) {
        const uint8_t *pixels = run.pixels + done * sum->pixel_bytes;
        const int64_t count = visum_min(run.count - done, sum->stage_capacity - sum->staged);
        if (run.mask) {
            stage_masked(sum, pixels, run.mask + done, count);
        } else {
            memcpy(sum->stage + sum->staged * sum->pixel_bytes, pixels,
                   (size_t)(count * sum->pixel_bytes));
            sum->staged += count;
            sum->count += count;
        }
        done += count;
        if (sum->staged > sum->stage_capacity - sum->period_pixels)
            empty_stage(sum);
    }
}

/* Walking over a span. */

typedef struct span_walk {
    const mean_stddev_task *task;
    int64_t image, x, y, left;
} span_walk;

VISUM_INLINE span_walk start_walk(const mean_stddev_task *task, pixel_span span)
{
    const int64_t y = span.first < task->src.width ? 0 : span.first / task->src.width;
    return (span_walk){task, span.image, span.first - y * task->src.width, y,
                       span.end - span.first};
}

VISUM_INLINE pixel_run next_run(span_walk *walk)
{
    const mean_stddev_task *task = walk->task;
    const pixel_run run = {visum_row(&task->src, walk->image, walk->y) +
                               walk->x * task->channels * visum_element_size(task->type),
                           task->mask.data ? visum_row(&task->mask, walk->image, walk->y) + walk->x
                                           : NULL,
                           visum_min(walk->left, task->src.width - walk->x)};
    walk->left -= run.count;
    walk->x = 0;
    walk->y++;
    return run;
}

/* NULL if none does. */
static const uint8_t *first_counted_pixel(span_walk walk, int64_t pixel_bytes)
{
    while (walk.left) {
        const pixel_run run = next_run(&walk);
        int64_t x = 0;
        while (run.mask && x + 8 <= run.count && !memcmp(run.mask + x, &(uint64_t){0}, 8))
            x += 8;
        for (; x < run.count; x++)
            if (!run.mask || run.mask[x])
                return run.pixels + x * pixel_bytes;
    }
    return NULL;
}

/* One element at a time: for tiny images, very many channels, and f64 that needs scaling. */

VISUM_INLINE void add_integers(exact_moments *to, pixel_run run, int64_t channel,
                               const mean_stddev_task *task, int size)
{
    exact_moments sum = *to;
    const uint32_t sign_bit = sign_bit_of(task->type);
    const uint8_t *first = run.pixels + channel * size;
    for (int64_t x = 0; x < run.count; x++)
        if (!run.mask || run.mask[x])
            exact_add(&sum, (uint32_t)visum_load_bits(first + x * task->channels * size, size) ^
                                sign_bit);
    *to = sum;
}

/* In short series, since rounding errors grow with their length. */
static void add_real_series(real_moments *to, pixel_run run, int64_t channel,
                            const mean_stddev_task *task)
{
    for (int64_t first = 0; first < run.count; first += SERIES_PIXELS) {
        real_moments series = {0};
        for (int64_t x = first; x < visum_min(first + SERIES_PIXELS, run.count); x++)
            if (!run.mask || run.mask[x])
                real_add(&series,
                         visum_load_double(run.pixels, x * task->channels + channel, task->type),
                         task->type);
        real_merge(to, series);
        real_centre(to);
    }
}

static void sum_by_elements(span_walk walk, moments *result)
{
    const mean_stddev_task *task = walk.task;
    const int size = visum_element_size(task->type);
    memset(result, 0, (size_t)task->channels * sizeof *result);
    while (walk.left) {
        const pixel_run run = next_run(&walk);
        for (int64_t c = 0; c < task->channels; c++) {
            if (size == 1)
                add_integers(&result[c].exact, run, c, task, 1);
            else if (sums_exactly(task->type))
                add_integers(&result[c].exact, run, c, task, size);
            else
                add_real_series(&result[c].real, run, c, task);
        }
    }
}

/* Starting and finishing. */

static int64_t stage_size(int64_t channels)
{
    return visum_max(STAGE_BYTES, 4 * channels * 2 * VECTOR_BYTES);
}

int64_t VISUM_SIMD(visum_span_workspace_size)(int64_t channels)
{
    if (channels > MAX_VECTOR_CHANNELS)
        return 0;
    return channels * (int64_t)(sizeof(column) + VECTOR_BYTES) + stage_size(channels);
}

static summation plan_summation(const mean_stddev_task *task, void *workspace)
{
    const int size = visum_element_size(task->type);
    summation sum = {.type = task->type,
                     .channels = task->channels,
                     .pixel_bytes = task->channels * size,
                     .column_elements = sums_exactly(task->type) ? VECTOR_BYTES / size : LANES32,
                     .columns = workspace};
    const int common_twos = __builtin_ctzll((uint64_t)(sum.channels | sum.column_elements));
    sum.column_bytes = sum.column_elements * size;
    sum.column_count = sum.channels >> common_twos;
    sum.period_pixels = sum.column_elements >> common_twos;
    sum.stage = (uint8_t *)(sum.columns + sum.column_count);
    sum.filler = sum.stage + stage_size(sum.channels);
    sum.stage_capacity = stage_size(sum.channels) / sum.pixel_bytes & -sum.period_pixels;
    return sum;
}

/* The filler is what becomes 0: the lowest integer, or the pivot. */
static void start_summation(const summation *sum, const uint8_t *first_pixel)
{
    const int size = visum_element_size(sum->type);
    const bool exact = sums_exactly(sum->type);
    for (int64_t c = 0; c < sum->channels; c++) {
        const bool pivot = !exact && visum_is_finite(visum_load_double(first_pixel, c, sum->type));
        visum_store_bits(sum->filler + c * size, size,
                         pivot ? visum_load_bits(first_pixel + c * size, size)
                               : sign_bit_of(sum->type));
    }
    memset(sum->columns, 0, (size_t)sum->column_count * sizeof(column));
    for (int64_t i = 0, c = 0; !exact && i < sum->column_count; i++)
        for (int e = 0; e < LANES32; e++, c = c + 1 < sum->channels ? c + 1 : 0)
            sum->columns[i].reals.pivots[e / LANES64][e % LANES64] =
                visum_load_double(sum->filler, c, sum->type);
}

static exact_moments gather_integers(const summation *sum, int64_t channel)
{
    const int size = visum_element_size(sum->type), shift = __builtin_ctz(VECTOR_BYTES / size);
    const int64_t step = sum->pixel_bytes == 1 ? 4 : sum->channels; /* see add_gray_bytes() */
    exact_moments total = {.count = sum->count};
    for (int64_t e = channel; e < sum->period_pixels * sum->channels; e += step)
        exact_merge(&total,
                    integer_lane(&sum->columns[e >> shift], e & (sum->column_elements - 1), size));
    return total;
}

/* Returns false for f64 values that needed scaling. */
static bool gather_reals(const summation *sum, int64_t channel, real_moments *total)
{
    *total = (real_moments){.pivot = visum_load_double(sum->filler, channel, sum->type),
                            .count = sum->count};
    double largest = 0;
    for (int64_t e = channel; e < sum->period_pixels * sum->channels; e += sum->channels) {
        const real_column *from = &sum->columns[e / LANES32].reals;
        const int64_t half = e % LANES32 / LANES64, lane = e % LANES64;
        total->sum += from->sums[half][lane];
        total->squares += from->squares[half][lane];
        largest = from->largest[half][lane] > largest ? from->largest[half][lane] : largest;
    }
    real_centre(total);
    total->range = range_of(largest);
    return total->range == RANGE_ORDINARY || largest == 0;
}

static bool finish_summation(const summation *sum, moments *result)
{
    for (int64_t c = 0; c < sum->channels; c++) {
        if (sums_exactly(sum->type))
            result[c].exact = gather_integers(sum, c);
        else if (!gather_reals(sum, c, &result[c].real))
            return false;
    }
    return true;
}

void VISUM_SIMD(visum_span_moments)(const mean_stddev_task *task, pixel_span span, void *workspace,
                                    moments *result)
{
    const span_walk start = start_walk(task, span);
    if (task->channels <= MAX_VECTOR_CHANNELS && start.left >= VECTOR_BYTES) {
        summation sum = plan_summation(task, workspace);
        const uint8_t *first_pixel = first_counted_pixel(start, sum.pixel_bytes);
        if (!first_pixel) {
            memset(result, 0, (size_t)task->channels * sizeof *result);
            return;
        }
        start_summation(&sum, first_pixel);
        for (span_walk walk = start; walk.left;)
            add_run(&sum, next_run(&walk));
        empty_stage(&sum);
        if (finish_summation(&sum, result))
            return;
    }
    sum_by_elements(start, result);
}
