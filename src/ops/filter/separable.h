/* Filters that are a row of taps times a column of them, as other operations ask for them. */
#ifndef VISUM_OPS_FILTER_SEPARABLE_H
#define VISUM_OPS_FILTER_SEPARABLE_H

#include "ops/filter/filter.h"
#include "ops/filter/linear.h"

/* It is large: set its fields one by one, and only as many taps as the window has. */
typedef struct separable_filter {
    window_frame frame;
    int32_t step; /* 1, or 2 to give only every other pixel of every other row */
    linear_finish finish;
    bool is_box; /* every tap is 1, if the sum is in integers */
    float taps_x[VISUM_MAX_WINDOW], taps_y[VISUM_MAX_WINDOW];
} separable_filter;

/* With a step of 1, and the sum as it is for the result. */
void visum_start_separable(separable_filter *filter, window_frame frame);

/* Makes the result the sum over `divisor`: for integers exactly, which needs taps that are whole
 * and not negative. Set the taps first. */
void visum_divide_separable(separable_filter *filter, int64_t divisor);

/* On whatever the call runs on. */
void visum_run_separable(visum_call *call, const separable_filter *filter);

/* The rest is for its drivers. */

/* Small whole taps on u8, whose sums floats would give exactly too. */
typedef struct byte_taps {
    int16_t x[VISUM_MAX_WINDOW], y[VISUM_MAX_WINDOW];
    int32_t sum_x, sum_y; /* of their magnitudes */
    int32_t largest;      /* magnitude */
    int32_t divisor;      /* 0 for a result of s16 or f32, which is the sum as it is */
} byte_taps;

/* Returns false if the filter has no such form. */
bool visum_find_byte_taps(byte_taps *taps, const separable_filter *filter);

void visum_separable_cpu(visum_call *call, const separable_filter *filter);
void visum_separable_gpu(visum_call *call, const separable_filter *filter);

#endif
