/* Combines the partial results of an expression's reductions. A block has one result. */
#include "cuda/device.h"
#include "ops/arith/folds.h"

VISUM_INLINE number fold_warp(fold_kind kind, bool is_real, number total)
{
    VISUM_UNROLL
    for (int lanes = 16; lanes; lanes /= 2) {
        number other;
        other.whole = (int64_t)visum_shuffle_xor64((uint64_t)total.whole, lanes);
        total = fold_combine(kind, is_real, total, other);
    }
    return total;
}

/* The first thread gets the result. */
VISUM_INLINE number fold_block(const finish_args *args, int32_t image, int32_t index,
                               fold_kind kind, bool is_real, number *of_warps)
{
    const number own = fold_warp(
        kind, is_real,
        fold_parts(args, image, index, kind, is_real, visum_thread(), visum_block_threads()));
    if (visum_lane() == 0)
        of_warps[visum_warp()] = own;
    visum_barrier();
    number total = fold_start(kind, is_real);
    if (visum_lane() < visum_block_threads() / 32)
        total = of_warps[visum_lane()];
    return fold_warp(kind, is_real, total);
}

VISUM_KERNEL(expression_finish, finish_args, FINISH_THREADS, 1)
{
    const int32_t image = visum_block() / args.result_folds,
                  index = visum_block() % args.result_folds;
    const fold how = args.folds[index].how;
    number *shared = (number *)visum_shared();
    const number total = fold_block(&args, image, index, how.kind, how.is_real, shared);
    const double spare =
        how.spare ? fold_block(&args, image, how.spare, FOLD_SUM, true, shared + 32).real : 0;
    const int64_t count =
        args.count_fold < 0
            ? args.pixels
            : fold_block(&args, image, args.count_fold, FOLD_SUM, false, shared + 64).whole;
    if (visum_thread() == 0)
        fold_store(&args, image, index, fold_result(how, total, spare, count));
}
