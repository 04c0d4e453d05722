/* The definitions of sum, count_nonzero, norm, min_max and reduce. */
#include <float.h>
#include <math.h>

#include <visum/stats.h>

#include "ops/stats/fold_drivers.h"

__extension__ typedef __int128 wide_integer;

/* A rectangle of some channels of one image. */
typedef struct region {
    const visum_image *src, *other, *mask; /* the last two may be NULL, or have no data */
    int64_t image, x, y, width, height, channel, channels;
} region;

typedef struct summary {
    wide_integer integer_sum, integer_l1;
    visum_u128 integer_squares;
    long double sum, l1, squares, largest; /* a long double holds any element, and its square */
    int64_t nonzero;
    const uint8_t *ends[2]; /* the minimum and the maximum, or NULL */
    int64_t positions[2][2];
} summary;

static long double value_at(const void *element, visum_type type)
{
    if (type == VISUM_U64)
        return *(const uint64_t *)element;
    return type == VISUM_S64 ? (long double)*(const int64_t *)element
                             : visum_load_double(element, 0, type);
}

static void note_extremes(summary *to, const uint8_t *element, visum_type type, int64_t x,
                          int64_t y)
{
    const long double value = value_at(element, type);
    for (int end = 0; end < 2 && !isnan(value); end++) {
        const long double best = to->ends[end] ? value_at(to->ends[end], type) : 0;
        if (!to->ends[end] || (end ? value > best : value < best)) {
            to->ends[end] = element;
            to->positions[end][0] = x;
            to->positions[end][1] = y;
        }
    }
}

static void note_value(summary *to, long double value, bool is_integer)
{
    to->nonzero += value != 0;
    to->largest = isnan(value) || fabsl(value) > to->largest ? fabsl(value) : to->largest;
    if (is_integer) {
        const uint64_t magnitude = (uint64_t)fabsl(value);
        to->integer_sum += value < 0 ? -(wide_integer)magnitude : magnitude;
        to->integer_l1 += magnitude;
        to->integer_squares += (visum_u128)magnitude * magnitude;
    } else {
        to->sum += value;
        to->l1 += fabsl(value);
        to->squares += value * value;
    }
}

static bool holds_integers(const visum_image *image)
{
    return !format_of(image->type).infinity;
}

static summary summarise(region of)
{
    const visum_type type = of.src->type;
    summary total = {.positions = {{-1, -1}, {-1, -1}}};
    for (int64_t y = of.y; y < of.y + of.height; y++)
        for (int64_t x = of.x; x < of.x + of.width; x++) {
            if (of.mask && of.mask->data && !*visum_element_at(of.mask, of.image, y, x, 0))
                continue;
            for (int64_t c = of.channel; c < of.channel + of.channels; c++) {
                const uint8_t *element = visum_element_at(of.src, of.image, y, x, c);
                long double value = value_at(element, type);
                if (of.other && of.other->data)
                    value =
                        (double)value -
                        visum_load_double(visum_element_at(of.other, of.image, y, x, c), 0, type);
                note_value(&total, value, holds_integers(of.src));
                note_extremes(&total, element, type, x, y);
            }
        }
    return total;
}

static region whole_channel(const visum_image *src, const visum_image *mask, int64_t n, int64_t c)
{
    return (region){src, NULL, mask, n, 0, 0, src->width, src->height, c, 1};
}

static double saturate_real(long double value)
{
    return isfinite(value) ? (double)fmaxl(fminl(value, DBL_MAX), -DBL_MAX) : (double)value;
}

static void store_sum(void *to, const summary *of, const visum_image *src)
{
    const wide_integer most = src->type == VISUM_U64 ? (wide_integer)UINT64_MAX : INT64_MAX;
    const wide_integer sum = of->integer_sum;
    if (holds_integers(src))
        *(uint64_t *)to = (uint64_t)(sum > most ? most : sum < INT64_MIN ? INT64_MIN : sum);
    else
        *(double *)to = saturate_real(of->sum);
}

void visum_sum_reference(visum_call *call)
{
    const visum_image *src = &call->in[0];
    for (int64_t n = 0; n < src->batch && visum_call_live(call); n++)
        for (int64_t c = 0; c < src->channels; c++) {
            const summary total = summarise(whole_channel(src, &call->in[1], n, c));
            store_sum(visum_element_at(&call->out[0], n, 0, c, 0), &total, src);
        }
}

void visum_count_nonzero_reference(visum_call *call)
{
    for (int64_t n = 0; n < call->in[0].batch && visum_call_live(call); n++) {
        region all = whole_channel(&call->in[0], &call->in[1], n, 0);
        all.channels = call->in[0].channels;
        *(int64_t *)visum_element_at(&call->out[0], n, 0, 0, 0) = summarise(all).nonzero;
    }
}

static double norm_of(const summary *of, visum_norm_kind kind, bool is_integer)
{
    if (kind == VISUM_NORM_INF)
        return (double)of->largest;
    if (kind == VISUM_NORM_L1)
        return is_integer ? double_from_u128((visum_u128)of->integer_l1) : saturate_real(of->l1);
    return is_integer ? sqrt(double_from_u128(of->integer_squares))
                      : saturate_real(sqrtl(of->squares));
}

void visum_norm_reference(visum_call *call)
{
    const visum_norm_options *options = call->options;
    for (int64_t n = 0; n < call->in[0].batch && visum_call_live(call); n++) {
        region all = whole_channel(&call->in[0], &call->in[2], n, 0);
        all.channels = call->in[0].channels;
        all.other = &call->in[1];
        const summary total = summarise(all);
        *(double *)visum_element_at(&call->out[0], n, 0, 0, 0) =
            norm_of(&total, options->kind, holds_integers(all.src));
    }
}

void visum_min_max_reference(visum_call *call)
{
    const visum_image *src = &call->in[0];
    for (int64_t n = 0; n < src->batch && visum_call_live(call); n++)
        for (int64_t c = 0; c < src->channels; c++) {
            const summary found = summarise(whole_channel(src, &call->in[1], n, c));
            for (int end = 0; end < 2; end++) {
                /* Adding 0 makes a zero positive. */
                *(double *)visum_element_at(&call->out[end], n, 0, c, 0) =
                    found.ends[end] ? visum_load_double(found.ends[end], 0, src->type) + 0 : 0;
                memcpy(visum_element_at(&call->out[2 + end], n, c, 0, 0), found.positions[end],
                       sizeof found.positions[end]);
            }
        }
}

static void store_line(void *to, region line, visum_reduction reduction)
{
    const summary total = summarise(line);
    const element_format format = format_of(line.src->type);
    const int64_t count = line.width * line.height;
    const uint8_t *end = total.ends[reduction == VISUM_REDUCE_MAX];
    if (reduction == VISUM_REDUCE_SUM)
        store_sum(to, &total, line.src);
    else if (reduction == VISUM_REDUCE_MEAN && format.infinity)
        *(double *)to = saturate_real(total.sum / (long double)count);
    else if (reduction == VISUM_REDUCE_MEAN)
        *(double *)to =
            double_from_sum(pair_from_u128((visum_u128)total.integer_sum)) / (double)count;
    else if (!end)
        visum_store_bits(to, format.size, format.sign - 1); /* a NaN */
    else
        visum_store_bits(to, format.size,
                         value_at(end, format.type) != 0 ? visum_load_bits(end, format.size) : 0);
}

void visum_reduce_reference(visum_call *call)
{
    const visum_reduce_options *options = call->options;
    const visum_image *src = &call->in[0], *dst = &call->out[0];
    const bool to_row = options->to == VISUM_REDUCE_TO_ROW;
    for (int64_t n = 0; n < src->batch && visum_call_live(call); n++)
        for (int64_t i = 0; i < dst->width * dst->height; i++)
            for (int64_t c = 0; c < src->channels; c++) {
                region line = whole_channel(src, NULL, n, c);
                *(to_row ? &line.x : &line.y) = i;
                *(to_row ? &line.width : &line.height) = 1;
                store_line(visum_element_at(dst, n, line.y, line.x, c), line, options->op);
            }
}
