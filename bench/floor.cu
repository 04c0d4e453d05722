/* A plain copy. */
#include "cuda/device.h"
#include "floor.h"

VISUM_KERNEL(bench_floor, floor_args, FLOOR_THREADS, 8)
{
    const int64_t first =
        ((int64_t)visum_block() * args.loads * FLOOR_THREADS + visum_thread()) * 16;
    const int64_t step = (int64_t)FLOOR_THREADS * 16;
    visum_words4 chunks[FLOOR_MAX_LOADS];
    VISUM_UNROLL
    for (int i = 0; i < FLOOR_MAX_LOADS; i++)
        if (i < args.loads && first + i * step < args.size)
            chunks[i] = visum_load16(args.src + (first + i * step));
    VISUM_UNROLL
    for (int i = 0; i < FLOOR_MAX_LOADS; i++)
        if (i < args.loads && first + i * step < args.size)
            visum_store16(args.dst + (first + i * step), chunks[i]);
}
