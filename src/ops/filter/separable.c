/* Separable filters: their definition, and what the fast paths need to know of their taps. */
#include "ops/filter/separable.h"

#include <stdlib.h>

void visum_start_separable(separable_filter *filter, window_frame frame)
{
    filter->frame = frame;
    filter->step = 1;
    filter->finish = (linear_finish){.scale = 1};
    filter->is_box = false;
}

/* Divides the taps by a power of two, which is exact, until their sum is under 1. Returns that
 * power. */
static float shrink_taps(float *taps, int32_t count)
{
    float sum = 0;
    for (int32_t i = 0; i < count; i++)
        sum += taps[i];
    const float power = ldexpf(2, ilogbf(sum));
    for (int32_t i = 0; i < count; i++)
        taps[i] /= power;
    return power;
}

void visum_divide_separable(separable_filter *filter, int64_t divisor)
{
    const double reciprocal = 1 / (double)divisor;
    filter->finish = (linear_finish){(float)reciprocal, 0, divisor, reciprocal};
    if (filter->frame.type != VISUM_F32)
        return;
    /* So that the sum of floats cannot overflow on the way to their mean. */
    filter->finish.divisor = 0;
    filter->finish.scale *= shrink_taps(filter->taps_x, filter->frame.width) *
                            shrink_taps(filter->taps_y, filter->frame.height);
}

static uint32_t element_in_integers(const void *context, element_place at)
{
    const separable_filter *filter = context;
    const window_frame *frame = &filter->frame;
    const int64_t x = at.x * filter->step - frame->left, y = at.y * filter->step - frame->top;
    int64_t sum = filter->finish.divisor / 2;
    for (int32_t i = 0; i < frame->width; i++)
        for (int32_t j = 0; j < frame->height; j++)
            sum +=
                (int64_t)filter->taps_x[i] * (int64_t)filter->taps_y[j] *
                (window_bits(frame, at.image, y + j, x + i, at.channel) ^ sign_bit_of(frame->type));
    return (uint32_t)(sum / filter->finish.divisor) ^ sign_bit_of(frame->type);
}

static uint32_t element_in_floats(const void *context, element_place at)
{
    const separable_filter *filter = context;
    const window_frame *frame = &filter->frame;
    const int64_t x = at.x * filter->step - frame->left, y = at.y * filter->step - frame->top;
    float sum = 0;
    for (int32_t i = 0; i < frame->width; i++) {
        float column = 0;
        for (int32_t j = 0; j < frame->height; j++)
            column += filter->taps_y[j] * window_value(frame, at.image, y + j, x + i, at.channel);
        sum += filter->taps_x[i] * column;
    }
    return visum_sample_bits(sum * filter->finish.scale + filter->finish.delta, frame->dst_type);
}

void visum_run_separable(visum_call *call, const separable_filter *filter)
{
    if (call->gpu)
        visum_separable_gpu(call, filter);
    else if (call->stream->device.level != VISUM_CPU_REFERENCE)
        visum_separable_cpu(call, filter);
    else
        visum_filter_each(call, &filter->frame, filter,
                          filter->finish.divisor ? element_in_integers : element_in_floats);
}

/* Returns the sum of their magnitudes, or -1 if they are not small whole numbers. A factor of two
 * that they share with the divisor is taken out of both. */
static int32_t make_whole(int16_t *whole, const float *taps, int32_t count, byte_taps *all)
{
    int32_t bits = all->divisor ? all->divisor : 1, sum = 0;
    for (int32_t i = 0; i < count; i++) {
        if (!(fabsf(taps[i]) <= 256) || taps[i] != (float)(int16_t)taps[i])
            return -1;
        bits |= (int32_t)taps[i];
    }
    const int32_t factor = bits & -bits;
    for (int32_t i = 0; i < count; i++) {
        whole[i] = (int16_t)((int32_t)taps[i] / factor);
        sum += abs(whole[i]);
        all->largest = visum_max32(all->largest, abs(whole[i]));
    }
    all->divisor /= factor;
    return sum;
}

bool visum_find_byte_taps(byte_taps *taps, const separable_filter *filter)
{
    const window_frame *frame = &filter->frame;
    const linear_finish *finish = &filter->finish;
    const bool is_plain_sum = (frame->dst_type == VISUM_S16 || frame->dst_type == VISUM_F32) &&
                              finish->scale == 1 && finish->delta == 0;
    if (frame->type != VISUM_U8 || !(finish->divisor || is_plain_sum))
        return false;
    taps->divisor = (int32_t)finish->divisor;
    taps->largest = 0;
    taps->sum_x = make_whole(taps->x, filter->taps_x, frame->width, taps);
    taps->sum_y = make_whole(taps->y, filter->taps_y, frame->height, taps);
    if (taps->sum_x <= 0 || taps->sum_y <= 0)
        return false;
    /* A sum of one row or one column must fit 16 bits, and so must a plain sum of all. */
    return taps->divisor ? taps->sum_x <= 257 && taps->sum_y <= 257
                         : (int64_t)taps->sum_x * taps->sum_y * 255 <= INT16_MAX;
}
