/* The definition of mean_stddev. */
#include <float.h>
#include <math.h>

#include "ops/stats/mean_stddev_drivers.h"

/* Channel c of the i-th pixel of image n, or NULL if the mask leaves that pixel out. */
static const void *counted_element(const visum_call *call, int64_t n, int64_t i, int64_t c)
{
    const visum_image *src = &call->in[0], *mask = &call->in[1];
    const int64_t y = i / src->width, x = i % src->width;
    if (mask->data && !*visum_element_at(mask, n, y, x, 0))
        return NULL;
    return visum_element_at(src, n, y, x, c);
}

static mean_and_stddev of_integers(const visum_call *call, int64_t n, int64_t c)
{
    const visum_image *src = &call->in[0];
    exact_moments total = {0};
    for (int64_t i = 0; i < src->width * src->height; i++) {
        const void *element = counted_element(call, n, i, c);
        if (element)
            exact_add(&total, (uint32_t)(visum_load_double(element, 0, src->type) +
                                         sign_bit_of(src->type)));
    }
    return exact_finish(total, src->type);
}

/* The mean of (value - centre) to the power 1 or 2. A long double holds the square of any f64. */
static long double mean_power(const visum_call *call, int64_t n, int64_t c, long double centre,
                              int power)
{
    const visum_image *src = &call->in[0];
    long double sum = 0;
    int64_t count = 0;
    for (int64_t i = 0; i < src->width * src->height; i++) {
        const void *element = counted_element(call, n, i, c);
        if (!element)
            continue;
        const long double difference = visum_load_double(element, 0, src->type) - centre;
        sum += power == 2 ? difference * difference : difference;
        count++;
    }
    return count ? sum / (long double)count : 0;
}

static mean_and_stddev of_reals(const visum_call *call, int64_t n, int64_t c)
{
    long double mean = mean_power(call, n, c, 0, 1);
    if (isfinite(mean))
        mean += mean_power(call, n, c, mean, 1); /* what rounding lost in the first sum */
    const long double stddev = sqrtl(mean_power(call, n, c, mean, 2));
    return (mean_and_stddev){(double)mean, stddev > DBL_MAX ? DBL_MAX : (double)stddev};
}

void visum_mean_stddev_reference(visum_call *call)
{
    const visum_image *src = &call->in[0];
    for (int64_t n = 0; n < src->batch && visum_call_live(call); n++)
        for (int64_t c = 0; c < src->channels; c++) {
            const mean_and_stddev result =
                sums_exactly(src->type) ? of_integers(call, n, c) : of_reals(call, n, c);
            *(double *)visum_element_at(&call->out[0], n, 0, c, 0) = result.mean;
            *(double *)visum_element_at(&call->out[1], n, 0, c, 0) = result.stddev;
        }
}
