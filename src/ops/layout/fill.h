/* The parts of visum_fill() that its relatives use. There is one value, or one for each channel. */
#ifndef VISUM_OPS_LAYOUT_FILL_H
#define VISUM_OPS_LAYOUT_FILL_H

#include "core/call.h"

void visum_narrow_values(uint8_t *pixel, visum_type type, int64_t channels, const double *values,
                         int64_t count);

void visum_fill_values(visum_call *call, const visum_image *dst, const double *values,
                       int64_t count);

#endif
