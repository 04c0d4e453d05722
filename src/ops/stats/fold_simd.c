/* Folds of a span of pixels, in the periods and columns that mean_stddev_simd.c describes. */
#include "ops/stats/fold_columns.h"
#include "ops/stats/fold_drivers.h"

enum { STAGE_BYTES = 8192, SERIES_PIXELS = 256, STRIP_ROWS = 8, SEARCH_VECTORS = 4 };

typedef struct folding {
    const fold_task *task;
    int64_t pixel_bytes;
    int64_t column_elements, column_bytes, column_count;
    int64_t period_pixels, periods;
    fold_column *columns;
    pixel_stage stage, other_stage;
} folding;

/* The two images, side by side. */
typedef struct paired_walk {
    span_walk src, other;
} paired_walk;

/* `view` is set to the span's image of the source. */
static paired_walk start_walks(const fold_task *task, pixel_span span, visum_view *view)
{
    const int64_t pixel_bytes = task->channels * task->format.size;
    *view = task->src;
    view->data = fold_image(&task->src, task->lines, span.image);
    view->batch_stride = 0;
    const span_walk src = start_walk(view, &task->mask, pixel_bytes, span);
    paired_walk walks = {src, src};
    walks.other.src = &task->other;
    return walks;
}

static pixel_run next_other_run(paired_walk *walks)
{
    return walks->other.src->data ? next_run(&walks->other) : (pixel_run){0};
}

/* The columns take turns over pieces that stay in the cache, and between them fetch the next. */
static void add_periods(folding *fold, const uint8_t *pixels, const uint8_t *other,
                        const uint8_t *mask, int64_t periods)
{
    const element_format format = fold->task->format;
    const int64_t stride = fold->period_pixels * fold->pixel_bytes;
    const bool sums_triples =
        fold->column_count == 3 && fold->task->kind == FOLD_SUM && format.size == 1;
    const bool is_in_order = fold->column_count == 1 || sums_triples;
    const int64_t most_steps = visum_clamp(PREFETCH_BYTES / stride, 16, COLUMN_MAX_STEPS);
    for (int64_t done = 0; done < periods; done += most_steps) {
        const uint8_t *piece = pixels + done * stride;
        column_pair data = {
            {piece, stride, visum_min(periods - done, most_steps),
             (uintptr_t)piece +
                 (uintptr_t)(is_in_order ? 0 : most_steps * stride - visum_prefetch_distance)}};
        if (mask) {
            data.mask = mask + done * fold->period_pixels;
            data.filler = visum_load_bits(fold->stage.filler, (int)fold->pixel_bytes);
        }
        if (sums_triples) {
            sum_byte_columns(fold->columns, data.src, format.sign, 3);
            continue;
        }
        for (int64_t i = 0; i < fold->column_count; i++) {
            data.src.first = piece + i * fold->column_bytes;
            data.other = other ? other + (data.src.first - pixels) : NULL;
            fold_down_column(&fold->columns[i], data, fold->task);
            data.src.prefetch += (uintptr_t)(data.src.steps * fold->column_bytes);
        }
    }
    fold->periods += periods;
}

/* Rows of one pixel, which is a period. Each column fetches its own part of the next piece, which
 * is in many pages; or up to AMD's Zen 4, its share of one row of that. */
static void add_rows(folding *fold, const uint8_t *pixels, int64_t rows)
{
    const int64_t stride = fold->task->src.row_stride;
    const bool by_columns = visum_cpu_should_prefetch(INT64_MAX);
    for (int64_t done = 0; done < rows; done += STRIP_ROWS) {
        const uint8_t *piece = pixels + done * stride;
        for (int64_t i = 0, ahead = 0, row = STRIP_ROWS; i < fold->column_count; i++) {
            const column_pair data = {
                {piece + i * fold->column_bytes, stride, visum_min(rows - done, STRIP_ROWS),
                 (uintptr_t)piece + (uintptr_t)(by_columns
                                                    ? STRIP_ROWS * stride + i * fold->column_bytes
                                                    : row * stride + ahead),
                 by_columns ? stride : fold->column_bytes}};
            fold_down_column(&fold->columns[i], data, fold->task);
            ahead += STRIP_ROWS * fold->column_bytes;
            row += ahead >= fold->pixel_bytes;
            ahead = ahead >= fold->pixel_bytes ? 0 : ahead;
        }
    }
    fold->periods += rows;
}

static void empty_stages(folding *fold)
{
    const bool paired = fold->task->other.data;
    if (paired)
        close_stage(&fold->other_stage, fold->period_pixels);
    add_periods(fold, fold->stage.pixels, paired ? fold->other_stage.pixels : NULL, NULL,
                close_stage(&fold->stage, fold->period_pixels));
}

static void add_run(folding *fold, pixel_run run, pixel_run other)
{
    int64_t done = 0;
    if ((!run.mask || masks_lanes(fold->task)) && run.count >= 4 * fold->period_pixels) {
        done = run.count & -fold->period_pixels;
        add_periods(fold, run.pixels, other.pixels, run.mask, done / fold->period_pixels);
    }
    while (done < run.count) {
        if (other.pixels)
            stage_run(&fold->other_stage, other, done);
        done += stage_run(&fold->stage, run, done);
        if (fold->stage.staged > fold->stage.capacity - fold->period_pixels)
            empty_stages(fold);
    }
}

/* One element at a time: for tiny images, very many channels, sums of 64-bit integers, and f64 that
 * needs scaling. It goes in short series, since rounding errors grow with their length. */

static fold_state fold_series(const fold_task *task, pixel_run run, const uint8_t *other,
                              int64_t first, int64_t channel, int64_t first_pixel)
{
    const int size = task->format.size;
    fold_state series = {{0, 0}, {0, 0}};
    for (int64_t x = first; x < visum_min(first + SERIES_PIXELS, run.count); x++) {
        const int64_t offset = (x * task->channels + channel) * size;
        if (!run.mask || run.mask[x])
            fold_add(&series, visum_load_bits(run.pixels + offset, size),
                     other ? visum_load_bits(other + offset, size) : 0, first_pixel + x, task->kind,
                     folds_reals(task), task->format);
    }
    return series;
}

static void merge_state(const fold_task *task, fold_state *to, fold_state state)
{
    fold_merge(to, state, task->kind, folds_reals(task));
}

static void fold_elements(const fold_task *task, paired_walk walks, int64_t pixel,
                          fold_state *states)
{
    while (walks.src.left) {
        const pixel_run run = next_run(&walks.src), other = next_other_run(&walks);
        for (int64_t first = 0; first < run.count; first += SERIES_PIXELS)
            for (int64_t c = 0; c < task->channels; c++)
                merge_state(task, &states[fold_results(task) > 1 ? c : 0],
                            fold_series(task, run, other.pixels, first, c, pixel));
        pixel += run.count;
    }
}

/* Starting. */

static int64_t stage_size(int64_t channels)
{
    return visum_round_up(visum_max(STAGE_BYTES, channels * 4 * VECTOR_BYTES), VECTOR_BYTES);
}

static int64_t stage_spacing(int64_t channels)
{
    return stage_size(channels) + visum_round_up(8 * channels, VECTOR_BYTES);
}

int64_t VISUM_SIMD(visum_fold_workspace_size)(int64_t channels)
{
    if (channels > FOLD_VECTOR_CHANNELS)
        return 0;
    return channels * (int64_t)sizeof(fold_column) + 2 * stage_spacing(channels);
}

static folding plan_folding(const fold_task *task, void *workspace)
{
    const int size = task->format.size;
    folding fold = {.task = task,
                    .pixel_bytes = task->channels * size,
                    .column_elements = folds_reals(task) ? LANES32 : VECTOR_BYTES / size,
                    .columns = workspace};
    const int common_twos = __builtin_ctzll((uint64_t)(task->channels | fold.column_elements));
    fold.column_bytes = fold.column_elements * size;
    fold.column_count = task->channels >> common_twos;
    fold.period_pixels = fold.column_elements >> common_twos;
    uint8_t *stages = (uint8_t *)(fold.columns + fold.column_count);
    fold.stage =
        open_stage(stages, stage_size(task->channels), fold.pixel_bytes, fold.period_pixels);
    fold.other_stage = fold.stage;
    fold.other_stage.pixels += stage_spacing(task->channels);
    return fold;
}

/* The filler is zeros, or for extremes a pixel that counts anyway. */
static void start_folding(const folding *fold, const uint8_t *first_pixel)
{
    const element_format format = fold->task->format;
    if (fold->task->kind != FOLD_EXTREMES) {
        memset(fold->stage.filler, 0, (size_t)fold->pixel_bytes);
        memset(fold->columns, 0, (size_t)fold->column_count * sizeof(fold_column));
        return;
    }
    memcpy(fold->stage.filler, first_pixel, (size_t)fold->pixel_bytes);
    const bool is_f32 = format.type == VISUM_F32;
    const uint64_t lowest = is_f32 ? format.sign | format.infinity : ordered(format.size);
    const uint64_t highest = is_f32 ? format.infinity : lowest ^ all_bits(format);
    for (int64_t i = 0; i < fold->column_count; i++) {
        fold->columns[i].ends[0] = splat_bits(highest, format.size);
        fold->columns[i].ends[1] = splat_bits(lowest, format.size);
    }
}

/* Finishing. Each of these gathers the lanes from `first` on, `step` apart. */

typedef struct lane_range {
    int64_t first, step, end;
    int shift; /* from a lane to its column */
} lane_range;

VISUM_INLINE uint64_t end_of_lane(const folding *fold, lane_range lanes, int64_t e, int end)
{
    const int size = fold->task->format.size;
    const uint8_t *vector = (const uint8_t *)&fold->columns[e >> lanes.shift].ends[end];
    return visum_load_bits(vector + (e & (fold->column_elements - 1)) * size, size);
}

static fold_state gather_extremes(const folding *fold, lane_range lanes, int64_t pixel)
{
    const element_format format = fold->task->format;
    uint64_t least = UINT64_MAX, most = 0;
    for (int64_t e = lanes.first; e < lanes.end; e += lanes.step) {
        uint64_t keys[2] = {end_of_lane(fold, lanes, e, 0), end_of_lane(fold, lanes, e, 1)};
        for (int i = 0; i < 2; i++)
            keys[i] = format.type == VISUM_F32 ? key_of_element(keys[i], format)
                                               : keys[i] ^ ordered(format.size);
        least = keys[0] < least ? keys[0] : least;
        most = keys[1] > most ? keys[1] : most;
    }
    return least <= most ? state_of_keys(least, most, pixel, format) : (fold_state){{0, 0}, {0, 0}};
}

static word_pair gather_sum(const folding *fold, lane_range lanes)
{
    const element_format format = fold->task->format;
    const uint64_t bias = (uint64_t)fold->periods * format.sign;
    uint64_t sum = 0;
    for (int64_t e = lanes.first; e < lanes.end; e += lanes.step) {
        const fold_column *from = &fold->columns[e >> lanes.shift];
        const int64_t lane = e & (fold->column_elements - 1);
        sum += format.size == 1   ? from->sums[lane & 3][lane >> 2]
               : format.size == 2 ? from->sums[lane & 1][lane >> 1]
                                  : from->wide_sums[lane & 1][lane >> 1];
        sum -= bias;
    }
    return (word_pair){sum, 0 - (sum >> 63)};
}

static word_pair gather_integer_norm(const folding *fold, lane_range lanes)
{
    visum_u128 total = 0;
    if (fold->task->kind == FOLD_INF) {
        for (int64_t e = 0; e < lanes.end; e++)
            total = (visum_u128)visum_max((int64_t)total, (int64_t)end_of_lane(fold, lanes, e, 1));
        return pair_from_u128(total);
    }
    for (const fold_column *from = fold->columns; from < fold->columns + fold->column_count; from++)
        for (int i = 0; i < LANES64; i++)
            total += from->wide_sums[0][i] + ((visum_u128)from->wide_sums[1][i] << 32);
    if (fold->task->kind == FOLD_NONZERO)
        total = (uint64_t)(fold->periods * lanes.end - (int64_t)total / fold->task->format.size);
    return pair_from_u128(total);
}

static word_pair gather_reals(const folding *fold, lane_range lanes)
{
    double sum = 0;
    int64_t largest = 0;
    for (int64_t e = lanes.first; e < lanes.end; e += lanes.step) {
        const fold_column *from = &fold->columns[e / LANES32];
        sum += from->reals.sums[e % LANES32 / LANES64][e % LANES64];
        largest = visum_max(largest, from->reals.largest[e % LANES32 / LANES64][e % LANES64]);
    }
    if (fold->task->kind == FOLD_INF)
        return (word_pair){(uint64_t)largest, 0};
    /* A sum of zeros must not raise the range of tiny values elsewhere. */
    const bool zeros = fold->task->format.size == 8 && !largest;
    return (word_pair){visum_double_bits(sum), zeros ? RANGE_TINY : RANGE_ORDINARY};
}

static lane_range lanes_of(const folding *fold, int64_t result)
{
    return (lane_range){result, fold_results(fold->task),
                        fold->column_count * fold->column_elements,
                        __builtin_ctzll((uint64_t)fold->column_elements)};
}

/* Whether a sum has met f64 values that needed scaling. */
static bool needs_scaling(const folding *fold)
{
    const fold_task *task = fold->task;
    if (task->format.type != VISUM_F64 || !folds_reals(task) || task->kind == FOLD_INF)
        return false;
    for (const fold_column *from = fold->columns; from < fold->columns + fold->column_count; from++)
        for (int e = 0; e < LANES32; e++) {
            const int64_t largest = from->reals.largest[e / LANES64][e % LANES64];
            if (largest && range_of(visum_double_from_bits((uint64_t)largest)) != RANGE_ORDINARY)
                return true;
        }
    return false;
}

static fold_state gather_state(const folding *fold, int64_t result, int64_t pixel)
{
    const lane_range lanes = lanes_of(fold, result);
    if (fold->task->kind == FOLD_EXTREMES)
        return gather_extremes(fold, lanes, pixel);
    if (folds_reals(fold->task))
        return (fold_state){gather_reals(fold, lanes)};
    return (fold_state){
        (fold->task->kind == FOLD_SUM ? gather_sum : gather_integer_norm)(fold, lanes)};
}

/* Returns false, having changed no state, if the span must go element by element. */
static bool fold_vectors(const fold_task *task, paired_walk walks, int64_t pixel, void *workspace,
                         fold_state *states)
{
    const uint8_t *first_pixel = first_counted_pixel(walks.src);
    if (!first_pixel)
        return true;
    folding fold = plan_folding(task, workspace);
    start_folding(&fold, first_pixel);
    if (task->src.width == 1 && fold.period_pixels == 1 && !task->mask.data && !task->other.data) {
        add_rows(&fold, first_pixel, walks.src.left);
    } else {
        while (walks.src.left)
            add_run(&fold, next_run(&walks.src), next_other_run(&walks));
        empty_stages(&fold);
    }
    if (needs_scaling(&fold))
        return false;
    for (int64_t i = 0; i < fold_results(task); i++)
        merge_state(task, &states[i], gather_state(&fold, i, pixel));
    return true;
}

void VISUM_SIMD(visum_fold_span)(const fold_task *task, pixel_span span, void *workspace,
                                 fold_state *states)
{
    visum_view view;
    const paired_walk walks = start_walks(task, span, &view);
    const bool is_wide_sum = task->kind == FOLD_SUM && task->format.size == 8 && !folds_reals(task);
    if (task->channels > FOLD_VECTOR_CHANNELS || is_wide_sum || walks.src.left < 16 ||
        !fold_vectors(task, walks, span.first, workspace, states))
        fold_elements(task, walks, span.first, states);
}

/* Searching. */

/* `mask` is NULL, or has a byte for each lane. */
VISUM_INLINE int64_t skip_unequal(const uint8_t *bytes, const uint8_t *mask, int64_t at,
                                  int64_t end, vu8 wanted, vu8 compared, int size)
{
    const int64_t piece = (int64_t)SEARCH_VECTORS * VECTOR_BYTES;
    for (; at + piece <= end; at += piece) {
        vu64 hits = {0};
        VISUM_UNROLL
        for (int64_t i = 0; i < piece; i += VECTOR_BYTES)
            hits |= (vu64)equal_lanes(vu8_load(bytes + at + i) & compared, wanted, size) &
                    ~(mask ? (vu64)dropped_lanes(mask + (at + i) / size, size) : (vu64){0});
        uint64_t any = 0;
        for (int i = 0; i < LANES64; i++)
            any |= hits[i];
        if (any)
            break;
    }
    return at;
}

/* The first pixel of a run that counts and whose channel is `wanted` in the bits `compared`, or -1.
 * Vectors skip what holds that value in no channel. */
VISUM_INLINE int64_t search_run(pixel_run run, int64_t channels, int64_t channel, uint64_t wanted,
                                uint64_t compared, int size)
{
    const int64_t pixel_bytes = channels * size, end = run.count * pixel_bytes;
    const int64_t piece_pixels = visum_div_up((int64_t)SEARCH_VECTORS * VECTOR_BYTES, pixel_bytes);
    const uint8_t *lane_mask = channels == 1 && size < 8 ? run.mask : NULL;
    for (int64_t x = 0; x < run.count;) {
        x = skip_unequal(run.pixels, lane_mask, x * pixel_bytes, end, splat_bits(wanted, size),
                         splat_bits(compared, size), size) /
            pixel_bytes;
        for (const int64_t stop = visum_min(x + piece_pixels, run.count); x < stop; x++) {
            const uint64_t bits =
                visum_load_bits(run.pixels + (x * channels + channel) * size, size);
            if ((bits & compared) == wanted && (!run.mask || run.mask[x]))
                return x;
        }
    }
    return -1;
}

int64_t VISUM_SIMD(visum_fold_locate)(const fold_task *task, pixel_span span, int64_t channel,
                                      uint64_t key)
{
    const uint64_t wanted = element_of_key(key, task->format);
    const uint64_t compared = wanted ? all_bits(task->format) : value_bits(task->format);
    visum_view view;
    span_walk walk = start_walks(task, span, &view).src;
    int64_t x = -1, pixel = span.first;
    while (x < 0 && walk.left) {
        const pixel_run run = next_run(&walk);
        switch (task->format.size) {
        case 1: x = search_run(run, task->channels, channel, wanted, compared, 1); break;
        case 2: x = search_run(run, task->channels, channel, wanted, compared, 2); break;
        case 4: x = search_run(run, task->channels, channel, wanted, compared, 4); break;
        default: x = search_run(run, task->channels, channel, wanted, compared, 8); break;
        }
        pixel += x < 0 ? run.count : x;
    }
    return pixel;
}
