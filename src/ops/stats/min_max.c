/* min_max: its descriptor. */
#include <visum/stats.h>

#include "ops/stats/fold_drivers.h"
#include "ops/stats/operands.h"

static void run_min_max(visum_call *call)
{
    const fold_task task = visum_fold_task(call, FOLD_EXTREMES, call->in[0], NULL, &call->in[1], 4);
    visum_fold(call, &task);
}

static void min_max_shapes(const visum_image *const *inputs, const void *options,
                           visum_image *outputs)
{
    (void)options;
    const visum_image *src = inputs[0];
    outputs[0] = outputs[1] = visum_dense_image(VISUM_F64, src->channels, 1, 1, src->batch);
    outputs[2] = outputs[3] = visum_dense_image(VISUM_S64, 2, src->channels, 1, src->batch);
}

static const visum_bench_case min_max_bench[] = {
    {"u8", VISUM_U8, 3840, 2160, 1, 1, .gpu_target = 6.5, .cpu_target = 1},
    {"f32", VISUM_F32, 3840, 2160, 1, 1, .gpu_target = 12.5, .cpu_target = 1},
    {"u8, masked", VISUM_U8, 3840, 2160, 1, 1, .masked = true, .cpu_target = 1},
    {"u8, odd view", VISUM_U8, 3837, 2160, 1, 1, .cpu_target = 1, .offset = 1},
    {0},
};

const visum_op_def visum_op_def_min_max = {
    .info = {.name = "min_max",
             .summary = "Finds the minimum and the maximum of each channel, and where they are",
             .details = "NaN is skipped, and of equal values the first in the order of the rows "
                        "wins. If no value counts, both values are 0 and both positions (-1, -1).",
             .input_count = 2,
             .output_count = 4},
    .inputs = {STATS_SOURCE, STATS_MASK},
    .outputs = {{.name = "min", .help = "of each channel", .kind = VISUM_OPERAND_VECTOR},
                {.name = "max", .help = "of each channel", .kind = VISUM_OPERAND_VECTOR},
                {.name = "min_position",
                 .help = "x and y, in a row for each channel",
                 .kind = VISUM_OPERAND_VECTOR},
                {.name = "max_position",
                 .help = "x and y, in a row for each channel",
                 .kind = VISUM_OPERAND_VECTOR}},
    .shapes = min_max_shapes,
    .reference = visum_min_max_reference,
    .cpu = run_min_max,
    .gpu = run_min_max,
    .bench = min_max_bench,
};

visum_status visum_min_max(visum_stream *stream, const visum_image *src, const visum_image *mask,
                           const visum_image *min, const visum_image *max,
                           const visum_image *min_position, const visum_image *max_position)
{
    const visum_image *inputs[] = {src, mask}, *outputs[] = {min, max, min_position, max_position};
    return visum_op_run(&visum_op_def_min_max.info, stream, inputs, outputs, NULL);
}
