/* Separable filters: the choice of a kernel, and its tables. */
#include "ops/filter/linear_gpu.h"
#include "ops/filter/separable.h"

#define BY_CHANNELS(X, name) X(name##_c1) X(name##_c3) X(name##_c4)
#define SMALL_MODULES(X)                                                                           \
    BY_CHANNELS(X, blur3)                                                                          \
    BY_CHANNELS(X, blur5) BY_CHANNELS(X, blur7) BY_CHANNELS(X, slope3) BY_CHANNELS(X, halve5)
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

static const visum_module *small_module(const separable_filter *filter, const byte_taps *taps,
                                        int32_t reach)
{
    static const visum_module *const modules[] = {SMALL_MODULES(ADDRESS)};
    const int64_t channels = filter->frame.channels;
    const bool divides_exactly = taps->divisor <= 256 || !(taps->divisor & (taps->divisor - 1));
    if (channels == 2 || channels > 4 || taps->largest > INT8_MAX || !divides_exactly ||
        reach > (taps->divisor ? SMALL_MAX_TAPS / 2 : 1))
        return NULL;
    const int kind = filter->step == 2 ? 4 : !taps->divisor ? 3 : reach - 1;
    return modules[3 * kind + (channels == 1 ? 0 : channels - 2)];
}

static bool launch_small(visum_call *call, const separable_filter *filter, const byte_taps *taps)
{
    const window_frame *frame = &filter->frame;
    const int32_t reach =
        (int32_t)visum_max(1, visum_window_reach((visum_size){frame->width, frame->height},
                                                 (visum_point){frame->left, frame->top}));
    const visum_module *module = small_module(filter, taps, reach);
    if (!module)
        return false;
    small_filter_args args = {*frame};
    args.frame.width = args.frame.height = 2 * reach + 1;
    args.frame.left = args.frame.top = reach;
    for (int i = 0; i < SMALL_SPAN; i++)
        args.across[i] =
            taps_over_word(taps, frame, i - 3 - (reach - frame->left) * frame->channels);
    for (int i = 0; i < VISUM_COUNT(args.down); i++)
        args.down[i] = taps_over_rows(taps, frame, 2 * i - (reach - frame->top));
    if (taps->divisor) {
        args.row_start = (uint32_t)INT16_MIN;
        args.start = (uint32_t)(32768 * taps->sum_y + taps->divisor / 2);
        args.multiplier = (uint32_t)visum_div_up(1 << 24, taps->divisor);
    }
    const int threads = SMALL_THREADS / filter->step;
    const visum_size tile = {128 * small_words(filter->step, (int)frame->channels) * filter->step,
                             threads / 32 * SMALL_ROWS};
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
