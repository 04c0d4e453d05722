/* What comes before the non-local means kernels. */
#include "cuda/device.h"
#include "ops/denoise/nlmeans_kernels.h"

VISUM_KERNEL(nlmeans_table, nlmeans_pass, NLMEANS_THREADS, 1)
{
    const int32_t index = (int32_t)visum_global_thread();
    if (index <= args.last_index)
        args.table[index] = nlmeans_table_entry(&args, index);
}

VISUM_KERNEL(nlmeans_extend, nlmeans_general_args, NLMEANS_THREADS, 1)
{
    const nlmeans_pass *pass = &args.pass;
    const int64_t line = visum_global_thread() / args.extended.width;
    const int64_t x = visum_global_thread() % args.extended.width;
    const int64_t image = line / args.extended.height, y = line % args.extended.height;
    if (image >= args.extended.batch)
        return;
    const int32_t margin = pass->patch_radius + pass->search_radius;
    const int64_t row = visum_border_index(y - margin, pass->src.height, pass->border);
    const int64_t column = visum_border_index(x - margin, pass->src.width, pass->border);
    VISUM_NO_UNROLL
    for (int c = 0; c < pass->channels; c++) {
        const float value = row < 0 || column < 0
                                ? 0
                                : visum_load_sample(visum_row(&pass->src, image, row),
                                                    column * pass->channels + c, pass->type);
        visum_store_sample(visum_row(&args.extended, image, y) + c * args.line_bytes, x, pass->type,
                           pass->type == VISUM_F32 ? value * pass->prescale : value);
    }
}
