/* DIS's search, for patches of SIDE. A thread takes a column of a patch. */
#include "cuda/device.h"

#include "ops/flow/steps.h"

VISUM_KERNEL(KERNEL, dis_args, SEARCH_THREADS, SIDE > 8 ? 4 : 6)
{
    const int32_t columns = columns_of_patch(SIDE),
                  count = args.patches.width * args.patches.height,
                  blocks = visum_blocks() / args.grid.pairs;
    const int32_t own = visum_block() % blocks * (SEARCH_THREADS / columns) +
                        visum_thread() / columns,
                  index = visum_min32(own, count - 1);
    const site at = site_in(&args.grid, visum_block() / blocks, 0, 0);
    const patch_match match =
        search_patch(&args, at, index % args.patches.width, index / args.patches.width, SIDE);
    if (own < count && visum_thread() % columns == 0)
        write_match(&args, at, index, match);
}
