/* The moments of a span of pixels.
 *
 * Interleaved channels are never taken apart. A period is the fewest whole vectors that hold whole
 * pixels; from one period to the next, each lane of each of its vectors, or columns, keeps to one
 * channel. So lanes are summed apart, and gathered by channel at the end. Pixels that are masked,
 * or that do not fill a period, pass through a buffer, the stage, where a filler that adds nothing
 * stands in for those that do not count. */
#include "ops/stats/mean_stddev_drivers.h"
#include "ops/stats/moment_columns.h"
#include "ops/stats/pixel_stage.h"

enum { MAX_VECTOR_CHANNELS = 256, STAGE_BYTES = 8192, SERIES_PIXELS = 256 };

typedef struct summation {
    visum_type type;
    int64_t channels, pixel_bytes;
    int64_t column_elements, column_bytes, column_count;
    int64_t period_pixels;
    column *columns;
    pixel_stage stage;
} summation;

/* The columns take turns over pieces that stay in the cache, and between them fetch the next. */
static void add_periods(const summation *sum, const uint8_t *pixels, int64_t periods)
{
    const int64_t stride = sum->period_pixels * sum->pixel_bytes;
    const int64_t most_steps = visum_clamp(PREFETCH_BYTES / stride, 16, COLUMN_MAX_STEPS);
    for (int64_t done = 0; done < periods; done += most_steps) {
        const uint8_t *piece = pixels + done * stride;
        column_data data = {piece, stride, visum_min(periods - done, most_steps),
                            (uintptr_t)piece +
                                (uintptr_t)(sum->column_count == 1
                                                ? 0
                                                : most_steps * stride - visum_prefetch_distance)};
        for (int64_t i = 0; i < sum->column_count; i++) {
            data.first = piece + i * sum->column_bytes;
            add_column(&sum->columns[i], data, sum->type, sum->channels);
            data.prefetch += (uintptr_t)(data.steps * sum->column_bytes);
        }
    }
}

static void empty_stage(summation *sum)
{
    add_periods(sum, sum->stage.pixels, close_stage(&sum->stage, sum->period_pixels));
}

static void add_run(summation *sum, pixel_run run)
{
    int64_t done = 0;
    if (!run.mask && run.count >= 4 * sum->period_pixels) {
        const int64_t periods = run.count / sum->period_pixels;
        add_periods(sum, run.pixels, periods);
        done = periods * sum->period_pixels;
        sum->stage.count += done;
    }
    while (done < run.count) {
        done += stage_run(&sum->stage, run, done);
        if (sum->stage.staged > sum->stage.capacity - sum->period_pixels)
            empty_stage(sum);
    }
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

static void sum_by_elements(const mean_stddev_task *task, span_walk walk, moments *result)
{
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
    sum.stage = open_stage((uint8_t *)(sum.columns + sum.column_count), stage_size(sum.channels),
                           sum.pixel_bytes, sum.period_pixels);
    return sum;
}

/* The filler is what becomes 0: the lowest integer, or the pivot. */
static void start_summation(const summation *sum, const uint8_t *first_pixel)
{
    const int size = visum_element_size(sum->type);
    const bool exact = sums_exactly(sum->type);
    for (int64_t c = 0; c < sum->channels; c++) {
        const bool pivot = !exact && visum_is_finite(visum_load_double(first_pixel, c, sum->type));
        visum_store_bits(sum->stage.filler + c * size, size,
                         pivot ? visum_load_bits(first_pixel + c * size, size)
                               : sign_bit_of(sum->type));
    }
    memset(sum->columns, 0, (size_t)sum->column_count * sizeof(column));
    for (int64_t i = 0, c = 0; !exact && i < sum->column_count; i++)
        for (int e = 0; e < LANES32; e++, c = c + 1 < sum->channels ? c + 1 : 0)
            sum->columns[i].reals.pivots[e / LANES64][e % LANES64] =
                visum_load_double(sum->stage.filler, c, sum->type);
}

static exact_moments gather_integers(const summation *sum, int64_t channel)
{
    const int size = visum_element_size(sum->type), shift = __builtin_ctz(VECTOR_BYTES / size);
    const int64_t step = sum->pixel_bytes == 1 ? 4 : sum->channels; /* see add_gray_bytes() */
    exact_moments total = {.count = sum->stage.count};
    for (int64_t e = channel; e < sum->period_pixels * sum->channels; e += step)
        exact_merge(&total,
                    integer_lane(&sum->columns[e >> shift], e & (sum->column_elements - 1), size));
    return total;
}

/* Returns false for f64 values that needed scaling. */
static bool gather_reals(const summation *sum, int64_t channel, real_moments *total)
{
    *total = (real_moments){.pivot = visum_load_double(sum->stage.filler, channel, sum->type),
                            .count = sum->stage.count};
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
    const span_walk start =
        start_walk(&task->src, &task->mask, task->channels * visum_element_size(task->type), span);
    if (task->channels <= MAX_VECTOR_CHANNELS && start.left >= VECTOR_BYTES) {
        summation sum = plan_summation(task, workspace);
        const uint8_t *first_pixel = first_counted_pixel(start);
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
    sum_by_elements(task, start, result);
}
