/* From an image's statistics to the map that normalises it. Shared by C and CUDA. */
#ifndef VISUM_OPS_ARITH_NORMALIZE_H
#define VISUM_OPS_ARITH_NORMALIZE_H

#include "ops/stats/moments.h"

enum { NORMALIZE_THREADS = 128 };

/* A value becomes (value * scale - origin) * gain + base. The scale keeps the range of f64 and the
 * gain from overflowing; other types need none. Each pointer has an item for each image. */
typedef struct normalize_args {
    const double *norms;            /* or NULL, and then: */
    const double *least, *greatest; /* of each channel */
    const int64_t *positions;       /* x and y of each channel's least; -1 if it has no value */
    int64_t channels, batch;
    double span; /* the norm, or the width of the range, that is wanted */
    double *scales, *origins, *gains;
} normalize_args;

VISUM_INLINE void find_normalizing_map(const normalize_args *args, int64_t image)
{
    double low = 0, high = args->norms ? args->norms[image] : 0;
    bool is_first = true;
    for (int64_t i = image * args->channels; i < (image + 1) * args->channels; i++) {
        if (args->positions[2 * i] < 0)
            continue;
        low = is_first || args->least[i] < low ? args->least[i] : low;
        high = is_first || args->greatest[i] > high ? args->greatest[i] : high;
        is_first = false;
    }
    const double scale = scale_of(range_of(-low > high ? low : high));
    args->scales[image] = scale;
    args->origins[image] = low * scale;
    args->gains[image] = high == low ? 0 : args->span / (high * scale - low * scale);
}

#endif
