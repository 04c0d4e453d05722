#include "ops/filter/separable_cpu.h"

#include <string.h>

#include "core/move.h"

enum { BAND_ELEMENTS = 1 << 17 };

/* How many factors of two the taps share. */
static int32_t count_twos(const float *taps, int32_t count)
{
    uint32_t bits = 0;
    for (int32_t i = 0; i < count; i++)
        bits |= (uint32_t)taps[i];
    return __builtin_ctz(bits);
}

/* The divisor is the sum of all the weights. Every filter of u8 with one has a path above this. */
static separable_path choose_wide_path(separable_work *work)
{
    const separable_filter *filter = work->filter;
    const int32_t twos_x = count_twos(filter->taps_x, filter->frame.width),
                  twos_y = count_twos(filter->taps_y, filter->frame.height);
    const int64_t divisor = filter->finish.divisor >> (twos_x + twos_y);
    if (divisor > 65536 || divisor & (divisor - 1))
        return PATH_DOUBLES;
    work->twos_x = twos_x;
    work->twos_y = twos_y;
    return PATH_WORDS;
}

static separable_path choose_path(separable_work *work, byte_taps *bytes)
{
    const separable_filter *filter = work->filter;
    const int64_t divisor = filter->finish.divisor;
    const bool has_bytes = visum_find_byte_taps(bytes, filter);
    /* Past 128, only a power of two has a reciprocal of 16 bits that is exact enough. */
    if (has_bytes && bytes->divisor != 1 && (bytes->divisor <= 128 || bytes->divisor == 256))
        return PATH_SHORTS;
    if (filter->is_box && divisor &&
        divisor <= (filter->frame.type == VISUM_U8 ? INT32_MAX / 256 : INT16_MAX))
        return PATH_RUNNING;
    if (has_bytes && !(bytes->divisor & (bytes->divisor - 1)))
        return PATH_PAIRS;
    return divisor ? choose_wide_path(work) : PATH_FLOATS;
}

/* The source, or if its rows are too short for a vector, a copy with zeros after each. */
static visum_view readable_source(visum_call *call)
{
    const visum_image *src = &call->in[0];
    if (src->width * src->channels >= SEPARABLE_BLOCK)
        return visum_view_of(src);
    visum_image copy =
        visum_scratch_image(call, src->type, visum_div_up(SEPARABLE_BLOCK, src->channels),
                            src->height, src->channels, src->batch);
    if (visum_call_live(call))
        memset(copy.data, 0, (size_t)(copy.batch_stride * copy.batch));
    copy.width = src->width;
    visum_move(call, src, &copy);
    return visum_view_of(&copy);
}

static void describe_border(visum_call *call, separable_work *work)
{
    const window_frame *frame = &work->filter->frame;
    const int64_t width = frame->src.width;
    const int64_t pixels = visum_max(width, visum_div_up(SEPARABLE_BLOCK, frame->channels));
    uint8_t *outside = visum_scratch(call, pixels * frame_pixel_bytes(frame));
    int64_t *columns = visum_scratch(call, frame->width * (int64_t)sizeof *columns);
    work->outside_row = outside;
    work->border_columns = columns;
    if (!visum_call_live(call))
        return;
    if (frame->border == VISUM_BORDER_CONSTANT)
        visum_read_window_row(frame, 0, -1, 0, pixels, outside);
    for (int64_t i = 0; i < frame->width - 1; i++)
        columns[i] = visum_border_index(i - frame->left + (i < frame->left ? 0 : width), width,
                                        frame->border);
}

void visum_separable_cpu(visum_call *call, const separable_filter *filter)
{
    const window_frame *frame = &filter->frame;
    byte_taps bytes;
    separable_work work = {filter, &bytes, .src = readable_source(call)};
    work.path = choose_path(&work, &bytes);
    describe_border(call, &work);

    work.band_rows = visum_div_up(BAND_ELEMENTS, frame->src.width * frame->channels);
    if (work.path == PATH_RUNNING) /* a band starts by summing a whole window */
        work.band_rows = visum_max(work.band_rows, (int64_t)4 * frame->height);
    work.bands = visum_div_up(frame->dst.height, work.band_rows);
    const int64_t jobs = work.bands * frame->dst.batch;
    const int64_t lane_bytes = work.path == PATH_DOUBLES ? 8 : 4;
    const int64_t elements =
        (frame->src.width + frame->width) * frame->channels + (int64_t)3 * SEPARABLE_BLOCK;
    work.buffer_bytes = visum_round_up(
        visum_max(elements * lane_bytes, (frame->height + 1) * (int64_t)sizeof(void *)), 64);
    work.memory =
        visum_scratch(call, work.buffer_bytes * SEPARABLE_BUFFERS * visum_workers(call, jobs));
    visum_parallel(call, jobs, visum_separable_band_for(call), &work);
}
