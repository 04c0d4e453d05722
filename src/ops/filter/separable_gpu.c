/* Separable filters: the choice of a kernel, and its tables. */
#include "ops/filter/linear_gpu.h"
#include "ops/filter/separable.h"

#define BY_CHANNELS(X, name) X(name##_c1) X(name##_c3) X(name##_c4)
#define BY_TAPS(X, name)                                                                           \
    BY_CHANNELS(X, name##3) BY_CHANNELS(X, name##5) BY_CHANNELS(X, name##7) X(name##15_c1)
#define SMALL_MODULES(X)                                                                           \
    BY_CHANNELS(X, slope3) BY_CHANNELS(X, halve5) BY_TAPS(X, blur) BY_TAPS(X, mean)
#define DECLARE(name) extern const visum_module visum_module_##name;
#define ADDRESS(name) &visum_module_##name,

SMALL_MODULES(DECLARE)
extern const visum_module visum_module_blur_large, visum_module_linear_floats1,
    visum_module_linear_floats2, visum_module_linear_integers1, visum_module_linear_integers2;

/* The low byte of tap `index`, or 0 outside the window. */
static uint32_t tap_byte(const int16_t *taps, int32_t count, int64_t index)
{
    return index >= 0 && index < count ? (uint8_t)taps[index] : 0;
}

/* The taps over a word that starts `offset` bytes after the window's first element. */
static uint32_t taps_over_word(const byte_taps *taps, const window_frame *frame, int64_t offset)
{
    uint32_t word = 0;
    for (int64_t i = 0; i < 4; i++)
        if ((offset + i) % frame->channels == 0)
            word |= tap_byte(taps->x, frame->width, (offset + i) / frame->channels) << 8 * i;
    return word;
}

/* For two rows from `first` on, as one row of results weighs them, and then as the next does. */
static uint32_t taps_over_rows(const byte_taps *taps, const window_frame *frame, int64_t first)
{
    const uint32_t tap = tap_byte(taps->y, frame->height, first);
    return tap | tap_byte(taps->y, frame->height, first + 1) << 8 |
           tap_byte(taps->y, frame->height, first - 1) << 16 | tap << 24;
}

static bool double_taps(int16_t *taps, int32_t count, int32_t *sum)
{
    for (int32_t i = 0; i < count; i++)
        if (taps[i] > INT8_MAX / 2 || *sum > 128)
            return false;
    for (int32_t i = 0; i < count; i++)
        taps[i] *= 2;
    *sum *= 2;
    return true;
}

/* Scales the taps until the result is a whole byte of the sum, if they allow it. */
static bool divides_by_bytes(byte_taps *taps, const window_frame *frame)
{
    while (taps->divisor != 256 && taps->divisor != 65536 &&
           !(taps->divisor & (taps->divisor - 1)) &&
           (double_taps(taps->x, frame->width, &taps->sum_x) ||
            double_taps(taps->y, frame->height, &taps->sum_y)))
        taps->divisor *= 2;
    return taps->divisor == 256 || taps->divisor == 65536;
}

static void make_small_tables(small_filter_args *args, const byte_taps *taps,
                              const window_frame *frame, int32_t reach)
{
    args->frame.width = args->frame.height = 2 * reach + 1;
    args->frame.left = args->frame.top = reach;
    for (int i = 0; i < 2 * frame->channels * reach + 4; i++)
        args->across[i] =
            taps_over_word(taps, frame, i - 3 - (reach - frame->left) * frame->channels);
    for (int i = 0; i <= reach; i++)
        args->down[i] = taps_over_rows(taps, frame, 2 * i - (reach - frame->top));
    if (taps->divisor) {
        args->row_start = (uint32_t)INT16_MIN;
        args->start = (uint32_t)(32768 * taps->sum_y + taps->divisor / 2);
        args->multiplier = (uint32_t)visum_div_up(1 << 24, taps->divisor);
        args->picker = taps->divisor == 256 ? 0x51 : taps->divisor == 65536 ? 0x62 : 0x73;
    }
}

static bool launch_small(visum_call *call, const separable_filter *filter, byte_taps *taps)
{
    static const visum_module *const modules[] = {SMALL_MODULES(ADDRESS)};
    const window_frame *frame = &filter->frame;
    const int32_t needed = (int32_t)visum_window_reach((visum_size){frame->width, frame->height},
                                                       (visum_point){frame->left, frame->top});
    const int32_t reach = needed > 3 ? SMALL_MAX_TAPS / 2 : visum_max32(needed, 1),
                  channels = (int32_t)visum_min(frame->channels, 5);
    /* A reciprocal of 24 bits is exact enough for a divisor of up to 256. */
    if (channels == 2 || channels > 4 || taps->largest > INT8_MAX ||
        needed > (!taps->divisor  ? 1
                  : channels == 1 ? SMALL_MAX_TAPS / 2
                                  : 3) ||
        (taps->divisor > 256 && taps->divisor & (taps->divisor - 1)))
        return false;
    const int first = !taps->divisor      ? 0
                      : filter->step == 2 ? 3
                                          : 3 * visum_min32(reach - 1, 3) +
                                                (divides_by_bytes(taps, frame) ? 6 : 16);
    const visum_module *module = modules[first + visum_max32(channels - 2, 0)];
    const int threads = SMALL_THREADS / (filter->step == 2 && channels == 3 ? 2 : 1);
    const visum_size tile = {128 * SMALL_WORDS(2 * reach + 1, filter->step, channels) *
                                 filter->step,
                             threads / 32 * SEPARABLE_ROWS(2 * reach + 1, filter->step)};
    small_filter_args args = {*frame, .resident_blocks =
                                          (uint32_t)(SMALL_RESIDENT * call->gpu->multiprocessors)};
    make_small_tables(&args, taps, frame, reach);
    visum_launch(call, module, module->name,
                 visum_plan_tiles(&args.plan, call, &args.frame, tile, threads, 0), &args);
    return true;
}

static bool launch_large(visum_call *call, const separable_filter *filter, const byte_taps *taps)
{
    const window_frame *frame = &filter->frame;
    const int64_t skew = -frame->left * frame->channels & 3;
    const int64_t words = (skew + (frame->width - 1) * frame->channels + 3) / 4 + 1;
    const int32_t pairs = frame->height / 2 + 2;
    if (filter->step != 1 || taps->divisor < 2 || taps->largest > UINT8_MAX ||
        visum_max(words, pairs) > LARGE_MAX_WORDS)
        return false;
    /* The first pass takes four rows at a time, and so may read three more than are staged. */
    const int64_t spare_rows = 3 * (LARGE_BYTES + 32 + frame->width * frame->channels);
    const int64_t sums_bytes = 2 * visum_round_up(LARGE_ROWS + frame->height + 1, 4) * LARGE_BYTES;
    large_filter_args args = {*frame, .words = (int32_t)words, .pairs = pairs};
    const visum_grid grid =
        visum_plan_tiles(&args.plan, call, frame, (visum_size){LARGE_BYTES, LARGE_ROWS},
                         LARGE_THREADS, visum_round_up(spare_rows, 16) + sums_bytes);
    if (!grid.blocks)
        return false;
    args.sums_offset = (int32_t)(grid.shared_bytes - sums_bytes);
    args.half = (uint32_t)taps->divisor / 2;
    args.shift = 31 - (uint32_t)__builtin_clz((uint32_t)taps->divisor - 1);
    args.multiplier = (uint32_t)visum_div_up((int64_t)1 << (32 + args.shift), taps->divisor);
    for (int64_t i = 0; i < 4 * words; i++)
        args.across[i / 4][i % 4] = taps_over_word(taps, frame, i / 4 * 4 - i % 4 - skew);
    for (int64_t i = 0; i < pairs; i++)
        args.down[i] = taps_over_rows(taps, frame, 2 * i);
    visum_launch(call, &visum_module_blur_large, "blur_large", grid, &args);
    return true;
}

static void launch_general(visum_call *call, const separable_filter *filter)
{
    static const visum_module *const modules[2][2] = {
        {&visum_module_linear_floats1, &visum_module_linear_floats2},
        {&visum_module_linear_integers1, &visum_module_linear_integers2}};
    const window_frame *frame = &filter->frame;
    const int64_t halo = (frame->width - 1) * frame->channels;
    linear_args args = {*frame, .finish = filter->finish};
    /* With a narrow window, one turn of the block sums all the columns that it needs. */
    args.columns =
        halo <= LINEAR_THREADS / 2 ? (int32_t)(LINEAR_THREADS - halo) & ~7 : LINEAR_THREADS;
    make_room_for_taps(call, &args, frame->height + frame->width);
    put_taps(call, &args, 0, filter->taps_y, frame->height);
    put_taps(call, &args, frame->height, filter->taps_x, frame->width);
    launch_linear(call, modules[filter->finish.divisor != 0][filter->step - 1], &args,
                  filter->step);
}

void visum_separable_gpu(visum_call *call, const separable_filter *filter)
{
    byte_taps taps;
    if (!visum_find_byte_taps(&taps, filter) ||
        !(launch_small(call, filter, &taps) || launch_large(call, filter, &taps)))
        launch_general(call, filter);
}
