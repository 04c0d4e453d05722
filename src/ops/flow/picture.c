/* flow_to_color. */
#include "ops/flow/blocks.h"

static void paint(visum_call *call)
{
    const visum_flow_to_color_options *options = call->options;
    const plane_shape shape = visum_plane_shape(call->in->width, call->in->height);
    const int64_t batch = call->in->batch,
                  at_once = visum_images_at_once(call, shape.area * (int64_t)sizeof(float), batch);
    const size_t mark = visum_scratch_mark(call);
    for (int64_t first = 0; first < batch; first = visum_next_part(call, first, at_once, batch)) {
        const int64_t count = visum_min(at_once, batch - first);
        const visum_image flow = visum_some_images(call->in, first, count);
        paint_args args = {visum_grid_alone(shape, count),
                           visum_view_of(&flow),
                           view_of_some(call->out, first, count),
                           options->max_length < 0 ? visum_find_magnitudes(call, &flow, true)
                                                   : NULL,
                           (float)options->max_length,
                           is_blue_first(options->order)};
        visum_run_step(call, STEP_paint, &args.grid, 0);
        visum_scratch_rewind(call, mark);
    }
}

static visum_status plan_picture(const visum_op_def *op, const visum_image *const *inputs,
                                 const void *options, visum_image *outputs)
{
    const visum_image *flow = inputs[0];
    (void)options;
    *outputs = visum_dense_image(VISUM_U8, flow->width, flow->height, 3, flow->batch);
    return visum_check_frame(flow, op->inputs[0].name);
}

static const visum_option flow_to_color_options[] = {
    ORDER_OPTION(visum_flow_to_color_options),
    {"max_length", "in pixels, that gets the full colour; by default the flow's greatest",
     VISUM_OPTION_REAL, offsetof(visum_flow_to_color_options, max_length), VISUM_AUTO, 0, 1e9,
     .position = 1},
};

static const visum_bench_case flow_to_color_bench[] = {{"1080p", VISUM_F32, 1920, 1080, 2, 1}, {0}};

const visum_op_def visum_op_def_flow_to_color = {
    .info = {VISUM_OP_INFO(flow_to_color, 1, 1), .summary = "Shows a flow as a picture",
             .details = "Right is red, down yellow, left cyan and up violet. No motion is white, "
                        "and what is not known is black."},
    .inputs = {FLOW_INPUT("flow", "u and v, in pixels", 0)},
    .outputs = {{.name = "dst", .help = "the picture"}},
    .options = flow_to_color_options,
    .plan = plan_picture,
    .reference = paint,
    .cpu = paint,
    .gpu = paint,
    .trials = (const char *const[]){"", "max_length=0|0.1..9", NULL},
    .bench = flow_to_color_bench,
};

VISUM_DEFINE_FUNCTIONS(flow_to_color)
