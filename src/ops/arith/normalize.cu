/* A thread has one image. */
#include "cuda/device.h"
#include "ops/arith/normalize.h"

VISUM_KERNEL(normalize_map, normalize_args, NORMALIZE_THREADS, 1)
{
    if (visum_global_thread() < args.batch)
        find_normalizing_map(&args, visum_global_thread());
}
