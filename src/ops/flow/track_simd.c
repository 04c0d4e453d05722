#include "simd/samples.h"

#include "ops/flow/track_cpu.h"

void VISUM_SIMD(visum_track_some)(const void *context, int64_t index, int worker)
{
    track_some(context, index, worker);
}
