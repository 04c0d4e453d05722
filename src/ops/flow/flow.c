/* optical_flow: the descriptor, and the way from a pair of frames to their flow. */
#include "ops/flow/methods.h"

static flow_pair some_pairs(const visum_call *call, int64_t first, int64_t count)
{
    return (flow_pair){visum_some_images(&call->in[0], first, count),
                       visum_some_images(&call->in[1], first, count),
                       visum_some_images(&call->in[2], first, count),
                       visum_some_images(call->out, first, count)};
}

static void run_engine(visum_call *call, const flow_options *settled)
{
    const size_t mark = visum_scratch_mark(call);
    for (int64_t i = 0; i < call->in->batch && call->status >= 0;
         i = visum_next_part(call, i, 1, call->in->batch)) {
        const flow_pair pair = some_pairs(call, i, 1);
        visum_engine_flow(call, &call->stream->engine, &pair, settled);
        visum_scratch_rewind(call, mark);
    }
}

static void run_method(visum_call *call, const flow_options *settled)
{
    pyramids all = visum_plan_pyramids(call->in, visum_pyramid_rules(settled));
    const int64_t batch = call->in->batch, at_once = visum_place_pyramids(call, &all, batch);
    for (int64_t first = 0; first < batch; first = visum_next_part(call, first, at_once, batch)) {
        all.pairs = (int32_t)visum_min(at_once, batch - first);
        const flow_pair pair = some_pairs(call, first, all.pairs);
        visum_build_pyramids(call, &all, &pair.a, &pair.b, settled->order);
        visum_find_flow(call, &all, &pair, settled);
    }
}

static void optical_flow(visum_call *call)
{
    flow_options options = *(const flow_options *)call->options;
    visum_settle_options(&options);
    (options.method == VISUM_FLOW_ENGINE ? run_engine : run_method)(call, &options);
}

static visum_status plan_flow(const visum_op_def *op, const visum_image *const *inputs,
                              const void *given, visum_image *outputs)
{
    flow_options options = *(const flow_options *)given;
    VISUM_TRY(visum_settle_options(&options));
    if (options.temporal)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT,
                          "temporal is for a video, not for a pair of frames");
    VISUM_TRY(visum_check_frames(op, inputs));
    *outputs = flow_shape(inputs[0], &options);
    return visum_check_flows(op, inputs);
}

#define ROW(label, text, ...)                                                                      \
    {                                                                                              \
        label, VISUM_U8, 1920, 1080, 1, 1, .options = text, .moves = true, __VA_ARGS__             \
    }

/* Those with a target are given the levels and iterations of OpenCV's CUDA modules. */
static const visum_bench_case optical_flow_bench[] = {
    ROW("dis, medium", "preset=medium", .gpu_target = 1500, .cpu_target = 1),
    ROW("dis, fast", "preset=fast", .cpu_target = 1),
    ROW("dis, ultrafast", "preset=ultrafast", .cpu_target = 1),
    ROW("farneback, 6 levels", "method=farneback levels=6 iterations=10 window=13",
        .gpu_target = 1500, .cpu_target = 3),
    ROW("tvl1, 5 levels", "method=tvl1 levels=5 warps=5 iterations=300 median=0",
        .gpu_target = 8000, .cpu_target = 3),
    ROW("brox", "method=brox refinements=5 iterations=10", .gpu_target = 8000),
    ROW("engine, fast", "method=engine preset=fast grid=4", .gpu_target = 1150),
    {0},
};

const visum_op_def visum_op_def_optical_flow = {
    .info = {"optical_flow", "Finds how each pixel moves from one frame to the next",
             "What is at (x, y) in a is at (x + u, y + v) in b. An option's default depends on the "
             "method.",
             3, 1, FLOW_OPTION_COUNT, sizeof(flow_options)},
    .inputs = {FRAME_INPUT("a", "the first frame"), FRAME_INPUT("b", "the second"),
               FLOW_INPUT("initial", "a flow to start from", 1)},
    .outputs = {{.name = "flow", .help = "u and v, in pixels"}},
    .options = visum_flow_option_table,
    .flags = VISUM_OP_IN_PLACE,
    .plan = plan_flow,
    .reference = optical_flow,
    .cpu = optical_flow,
    .gpu = optical_flow,
    .trials =
        (const char *const[]){"method=dis finest_level=0..1 window=8|12|16 stride=2..8 "
                              "iterations=1..9 refinements=0..2 mean_normalization=0..1 "
                              "spatial_propagation=0..1",
                              "method=farneback preset=medium window=3|5|13|15|21|27|91 "
                              "poly_n=1..7 gaussian=0..1 iterations=1..2 scale=0.3..0.7",
                              "method=tvl1 preset=medium levels=1..2 warps=1..2 "
                              "iterations=1..40 epsilon=0|0.01..0.5 median=0..1 gamma=0|0.1..5",
                              "method=brox preset=medium levels=1..3 warps=1..2 "
                              "refinements=1..2 iterations=1..7 median=0..1 epsilon=0.001..1",
                              NULL},
    .bench = optical_flow_bench,
};

VISUM_DEFINE_INIT(optical_flow)

visum_status visum_optical_flow(visum_stream *stream, const visum_image *a, const visum_image *b,
                                const visum_image *initial, const visum_image *flow,
                                const visum_optical_flow_options *options)
{
    return visum_op_run(&visum_op_def_optical_flow.info, stream,
                        (const visum_image *[]){a, b, initial}, &flow, options);
}
