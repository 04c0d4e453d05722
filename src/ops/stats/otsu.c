/* otsu_threshold: a histogram, and its search. */
#include "ops/stats/otsu.h"

#include <visum/stats.h>

#include "ops/stats/operands.h"

extern const visum_module visum_module_otsu;

static void search_histogram(const otsu_args *args, int64_t index)
{
    const uint64_t *counts = args->counts + index * args->bins;
    const otsu_class all = otsu_gather(counts, 0, args->bins);
    otsu_store(args, index, otsu_search(counts, 0, args->bins, (otsu_class){0}, all).level);
}

/* For threshold's sake, the levels may have any integer type that holds them. */
static void run_otsu(visum_call *call)
{
    const visum_image *src = &call->in[0], *levels = &call->out[0];
    const visum_histogram_options range = {.size = sizeof range,
                                           .bins = (int32_t)visum_table_entries(src->type)};
    const visum_image counts = visum_scratch_dense(
        call, visum_dense_image(VISUM_S64, range.bins, src->channels, 1, src->batch));
    visum_run_within(call, &visum_op_def_histogram, call->in, &counts, &range);

    const otsu_args args = {counts.data,  src->channels,
                            range.bins,   visum_element_size(levels->type),
                            levels->data, levels->batch_stride};
    const visum_grid grid = {src->batch * src->channels, visum_min32(range.bins, OTSU_MAX_THREADS),
                             sizeof(otsu_shared)};
    if (call->gpu)
        visum_launch(call, &visum_module_otsu, "otsu", grid, &args);
    for (int64_t i = 0; !call->gpu && visum_call_live(call) && i < grid.blocks; i++)
        search_histogram(&args, i);
}

static void otsu_shapes(const visum_image *const *inputs, const void *options, visum_image *outputs)
{
    (void)options;
    outputs[0] = visum_dense_image(VISUM_S64, inputs[0]->channels, 1, 1, inputs[0]->batch);
}

static const visum_bench_case otsu_bench[] = {{"u8", VISUM_U8, 3840, 2160, 1, 1}, {0}};

const visum_op_def visum_op_def_otsu_threshold = {
    .info = {.name = "otsu_threshold",
             .summary = "Finds the threshold that best parts each channel into dark and bright",
             .details = "By Otsu's method, it is the least of those that give the greatest "
                        "variance between the values up to it and those above. With fewer than "
                        "two different values, it is 0.",
             .input_count = 2,
             .output_count = 1},
    .inputs = {{.name = "src", .help = "the image", .types = 1 << VISUM_U8 | 1 << VISUM_U16},
               STATS_MASK},
    .outputs = {{.name = "threshold", .help = "of each channel", .kind = VISUM_OPERAND_VECTOR}},
    .shapes = otsu_shapes,
    .reference = run_otsu,
    .cpu = run_otsu,
    .gpu = run_otsu,
    .bench = otsu_bench,
};

visum_status visum_otsu_threshold(visum_stream *stream, const visum_image *src,
                                  const visum_image *mask, const visum_image *threshold)
{
    const visum_image *inputs[] = {src, mask};
    return visum_op_run(&visum_op_def_otsu_threshold.info, stream, inputs, &threshold, NULL);
}
