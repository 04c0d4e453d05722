/* splat_flow. */
#include <math.h>
#include <string.h>

#include "ops/flow/blocks.h"
#include "ops/flow/splat_cpu.h"

extern const visum_module visum_module_flow_splat;

/* Wild flows make each band look through every row, so there are not many. */
enum { LEAST_BAND_ROWS = 24, MOST_BANDS = 64 };

static int64_t sum_bytes(const step_grid *grid)
{
    return (int64_t)grid->pairs * SPLAT_SUMS * grid->shape.area * (int64_t)sizeof(int64_t);
}

static void scatter_reference(const splat_args *args, site at)
{
    motion fractions;
    landing own = aim(args, at, &fractions);
    load_cargo(&own, args, at, fractions);
    for (int tap = 0; own.counts && tap < 4; tap++) {
        const int64_t x = own.left + tap % 2, y = own.top + tap / 2;
        if (x < 0 || y < 0 || x >= at.shape.width || y >= at.shape.height)
            continue;
        int64_t *sums = args->sums + (y * at.shape.width + x) * SPLAT_SUMS;
        for (int c = 0; c < SPLAT_CHANNELS; c++)
            sums[c] += (int64_t)(own.samples[c] * own.weights[tap]);
        sums[SPLAT_CHANNELS] += (int64_t)own.weights[tap];
    }
}

static void pass_reference(visum_call *call, splat_args *args)
{
    const int32_t width = args->grid.shape.width, pixels = width * args->grid.shape.height;
    args->sums = visum_scratch(call, sum_bytes(&args->grid));
    if (!visum_call_live(call))
        return;
    memset(args->sums, 0, (size_t)sum_bytes(&args->grid));
    for (int32_t i = 0; i < pixels; i++)
        scatter_reference(args, site_in(&args->grid, 0, i % width, i / width));
    for (int32_t i = 0; i < pixels; i++)
        finish_pixel(args, visum_row(&args->dst, 0, i / width), i % width, sample_scale(args, 0),
                     args->sums + (int64_t)i * SPLAT_SUMS, 1, args->type);
}

static void pass_cpu(visum_call *call, splat_args *args)
{
    const int64_t height = args->grid.shape.height;
    args->band_rows = (int32_t)visum_max(LEAST_BAND_ROWS, visum_div_up(height, MOST_BANDS));
    const int64_t bands = visum_div_up(height, args->band_rows);
    args->spans = visum_scratch(call, 2 * height * (int64_t)sizeof *args->spans);
    args->sums = visum_scratch(call, visum_workers(call, bands) * band_sums(args) *
                                         (int64_t)sizeof *args->sums);
    visum_parallel(call, bands, visum_splat_spans_for(call), args);
    visum_parallel(call, bands, visum_splat_band_for(call), args);
}

static void pass_gpu(visum_call *call, splat_args *args)
{
    const visum_grid grid = visum_plan_step(&args->grid, 1);
    args->sums = visum_scratch(call, sum_bytes(&args->grid));
    visum_clear(call, args->sums, sum_bytes(&args->grid));
    visum_launch(call, &visum_module_flow_splat, "flow_scatter", grid, args);
    visum_launch(call, &visum_module_flow_splat, "flow_divide", grid, args);
}

static void splat_images(visum_call *call, plane_shape shape, int64_t first, int64_t count)
{
    const visum_splat_flow_options *options = call->options;
    const visum_image src = visum_some_images(call->in, first, count);
    splat_args args = {
        visum_grid_alone(shape, count), visum_view_of(&src), view_of_some(call->out, first, count),
        view_of_some(&call->in[1], first, count), view_of_some(&call->in[2], first, count),
        src.type, (int32_t)src.channels, .is_sum = options->mode == VISUM_SPLAT_SUM,
        /* Every pixel may land on one, with a whole weight. */
        .free_bits = 45 - ilogb((double)(src.width * src.height)),
        .greatest = src.type == VISUM_F32 ? visum_find_magnitudes(call, &src, false) : NULL};
    const size_t mark = visum_scratch_mark(call);
    for (; args.first < args.channels; args.first += SPLAT_CHANNELS) {
        args.count = visum_min32(args.channels - args.first, SPLAT_CHANNELS);
        for (int32_t c = 0; c < args.count; c++)
            args.empty[c] = (float)visum_for_channel(&options->value, args.first + c, 0);
        (call->gpu ? pass_gpu : is_reference(call) ? pass_reference : pass_cpu)(call, &args);
        visum_scratch_rewind(call, mark);
    }
}

static void splat_flow(visum_call *call)
{
    const step_grid one = visum_grid_alone(visum_plane_shape(call->in->width, call->in->height), 1);
    const int64_t batch = call->in->batch,
                  at_once = visum_images_at_once(call, sum_bytes(&one), batch);
    const size_t mark = visum_scratch_mark(call);
    for (int64_t first = 0; first < batch; first = visum_next_part(call, first, at_once, batch)) {
        splat_images(call, one.shape, first, visum_min(at_once, batch - first));
        visum_scratch_rewind(call, mark);
    }
}

static visum_status plan_splat(const visum_op_def *op, const visum_image *const *inputs,
                               const void *given, visum_image *outputs)
{
    const visum_splat_flow_options *options = given;
    const visum_image *src = inputs[0];
    *outputs = visum_dense_image(src->type, src->width, src->height, src->channels, src->batch);
    VISUM_TRY(visum_check_frame(src, "src"));
    VISUM_TRY(visum_check_channel_list(&options->value, "value", src->channels));
    return visum_check_flows(op, inputs);
}

static const visum_option splat_flow_options[] = {
    {"mode", "what a pixel makes of all that lands on it", VISUM_OPTION_CHOICE,
     offsetof(visum_splat_flow_options, mode),
     .choices = (const char *const[]){"mean", "sum", NULL}},
    {"value", "where nothing lands: one number, or one for each channel; by default 0",
     VISUM_OPTION_LIST, offsetof(visum_splat_flow_options, value), 0, -INFINITY, INFINITY},
};

static const visum_bench_case splat_flow_bench[] = {
    {"3 channels", VISUM_U8, 1920, 1080, 3, 1},
    {"f32", VISUM_F32, 1920, 1080, 1, 1},
    {0},
};

const visum_op_def visum_op_def_splat_flow = {
    .info = {VISUM_OP_INFO(splat_flow, 3, 1), .summary = "Carries each pixel along a flow",
             .details = "A pixel is shared among the four that it lands between. The bytes are the "
                        "same on every run."},
    .inputs = {{"src", "the image", .types = VISUM_TYPES_SAMPLE, .max_channels = 65536},
               FLOW_INPUT("flow", "u and v, in pixels", 0),
               {"weights", "how much each pixel counts, from 0 to 1", VISUM_OPERAND_MAP,
                .optional = 1, .types = 1 << VISUM_F32, .max_channels = 1}},
    .outputs = {{.name = "dst", .help = "the image after the motion"}},
    .options = splat_flow_options,
    .plan = plan_splat,
    .reference = splat_flow,
    .cpu = splat_flow,
    .gpu = splat_flow,
    .trials = (const char *const[]){"value=0..300", NULL},
    .bench = splat_flow_bench,
};

VISUM_DEFINE_INIT(splat_flow)

visum_status visum_splat_flow(visum_stream *stream, const visum_image *src, const visum_image *flow,
                              const visum_image *weights, const visum_image *dst,
                              const visum_splat_flow_options *options)
{
    return visum_op_run(&visum_op_def_splat_flow.info, stream,
                        (const visum_image *[]){src, flow, weights}, &dst, options);
}
