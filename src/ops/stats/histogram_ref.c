/* The definition of histogram. */
#include <math.h>

#include "ops/stats/histogram_drivers.h"

static void count_channel(const visum_call *call, int64_t n, int64_t c, int64_t *counts)
{
    const visum_image *src = &call->in[0], *mask = &call->in[1];
    const visum_histogram_options range = visum_histogram_range(call);
    const bool counts_high = format_of(src->type).infinity;
    memset(counts, 0, (size_t)range.bins * sizeof *counts);
    for (int64_t y = 0; y < src->height; y++)
        for (int64_t x = 0; x < src->width; x++) {
            const double value = visum_load_double(visum_element_at(src, n, y, x, c), 0, src->type);
            const bool inside =
                value >= range.low && (value < range.high || (counts_high && value == range.high));
            if (!inside || (mask->data && !*visum_element_at(mask, n, y, x, 0)))
                continue;
            const double bin = floor((value - range.low) * range.bins / (range.high - range.low));
            counts[visum_min((int64_t)bin, range.bins - 1)]++;
        }
}

void visum_histogram_reference(visum_call *call)
{
    for (int64_t n = 0; n < call->in[0].batch && visum_call_live(call); n++)
        for (int64_t c = 0; c < call->in[0].channels; c++)
            count_channel(call, n, c, (int64_t *)visum_element_at(&call->out[0], n, c, 0, 0));
}
