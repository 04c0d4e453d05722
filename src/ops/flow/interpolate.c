/* interpolate_frames. */
#include "ops/flow/methods.h"

enum { FORWARD = 2, BACKWARD = 3, INPUTS };

static flow_options flow_options_of(const visum_interpolate_frames_options *given)
{
    flow_options options = visum_optical_flow_defaults();
    options.method = given->method;
    options.preset = given->preset;
    options.order = given->order;
    return options;
}

static void find_flows(visum_call *call, visum_image in[INPUTS])
{
    const flow_options options = flow_options_of(call->options);
    for (int side = 0; side < 2; side++)
        in[FORWARD + side] =
            visum_scratch_image(call, VISUM_F32, in->width, in->height, 2, in->batch);
    const size_t mark = visum_scratch_mark(call);
    for (int side = 0; side < 2; side++) {
        visum_run_within(call, &visum_op_def_optical_flow,
                         (visum_image[]){in[side], in[!side], {0}}, &in[FORWARD + side], &options);
        visum_scratch_rewind(call, mark);
    }
}

static plane_shape shape_for(const visum_image *frame)
{
    return visum_plane_shape(visum_max(frame->width, LEAST_SIDE),
                             visum_max(frame->height, LEAST_SIDE));
}

static void blend_frames(visum_call *call, const visum_image in[INPUTS], const visum_image *dst)
{
    const visum_interpolate_frames_options *options = call->options;
    const plane_shape shape = shape_for(dst);
    const int planes = SIDE_CHANNELS + (int)dst->channels;
    const step_grid grid = visum_scratch_planes(call, shape, 2 * (int64_t)planes, dst->batch);
    between_args args = {grid,
                         {0, nth_plane(0, &shape, planes)},
                         {(float)options->t, (float)(1 - options->t)},
                         visum_view_of(dst),
                         dst->type,
                         (int32_t)dst->channels};
    for (int side = 0; side < 2; side++) {
        const plane_id first = args.sides[side];
        /* The claims take two planes, with no gap between. */
        filter_args claims = {grid, .to = first, .count = 1};
        claims.grid.shape = visum_plane_shape(2 * (int64_t)shape.pitch, shape.height);
        visum_run_step(call, STEP_clear, &claims.grid, 0);
        visum_import_planes(call, grid, &in[FORWARD + side], 1,
                            nth_plane(first, &shape, SIDE_FLOW));
        visum_import_frame(call, grid, &in[side], options->order,
                           nth_plane(first, &shape, SIDE_GRAY));
        visum_import_planes(call, grid, &in[side], 1, nth_plane(first, &shape, SIDE_CHANNELS));
    }
    visum_run_step(call, STEP_claim, &args.grid, 0);
    visum_run_step(call, STEP_blend, &args.grid, 0);
}

static void interpolate(visum_call *call)
{
    const int64_t batch = call->in->batch,
                  floats = 2 * (SIDE_CHANNELS + call->in->channels + 2) * shape_for(call->in).area,
                  at_once = visum_images_at_once(call, floats * (int64_t)sizeof(float), batch);
    const size_t mark = visum_scratch_mark(call);
    for (int64_t first = 0; first < batch; first = visum_next_part(call, first, at_once, batch)) {
        const visum_image dst =
            visum_some_images(call->out, first, visum_min(at_once, batch - first));
        visum_image in[INPUTS];
        for (int i = 0; i < INPUTS; i++)
            in[i] = visum_some_images(&call->in[i], first, dst.batch);
        if (!in[FORWARD].width)
            find_flows(call, in);
        blend_frames(call, in, &dst);
        visum_scratch_rewind(call, mark);
    }
}

static visum_status plan_interpolation(const visum_op_def *op, const visum_image *const *inputs,
                                       const void *given, visum_image *outputs)
{
    const visum_image *a = inputs[0], *b = inputs[1];
    flow_options options = flow_options_of(given);
    VISUM_TRY(visum_check_frames(op, inputs));
    VISUM_TRY(visum_check_same_shape(b, "b", a, "a"));
    if (a->type != b->type)
        return VISUM_FAIL(VISUM_ERROR_TYPE, "b has type %s, but a has %s; they must match",
                          visum_type_name(b->type), visum_type_name(a->type));
    if (!inputs[FORWARD] != !inputs[BACKWARD])
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "%s is missing; give both flows, or neither",
                          op->inputs[inputs[FORWARD] ? BACKWARD : FORWARD].name);
    VISUM_TRY(visum_check_flows(op, inputs));
    *outputs = visum_dense_image(a->type, a->width, a->height, a->channels, a->batch);
    return visum_settle_options(&options);
}

/* Images of an even height find their own flows. */
static void suit_interpolation(int index, const void *options, visum_image *shape)
{
    (void)options;
    shape->width = index >= FORWARD && shape->height % 2 == 0 ? 0 : shape->width;
}

static const visum_option interpolate_frames_options[] = {
    METHOD_OPTIONS(visum_interpolate_frames_options, 0),
    {"t", "from 0, which gives a, to 1, which gives b", VISUM_OPTION_REAL,
     offsetof(visum_interpolate_frames_options, t), 0.5, 0, 1, .position = 1},
};

static const visum_bench_case interpolate_frames_bench[] = {
    {"3 channels", VISUM_U8, 1920, 1080, 3, 1, .moves = true},
    {0},
};

const visum_op_def visum_op_def_interpolate_frames = {
    .info = {VISUM_OP_INFO(interpolate_frames, INPUTS, 1),
             .summary = "Makes a frame between two others",
             .details = "What one of them hides is taken from the other."},
    .inputs = {FRAME_INPUT("a", "the first frame"), FRAME_INPUT("b", "the second"),
               FLOW_INPUT("forward", "the flow from a to b, if it is known", 1),
               FLOW_INPUT("backward", "the flow from b to a", 1)},
    .outputs = {{.name = "dst", .help = "the frame between"}},
    .options = interpolate_frames_options,
    .plan = plan_interpolation,
    .reference = interpolate,
    .cpu = interpolate,
    .gpu = interpolate,
    .trials = (const char *const[]){"method=dis preset=ultrafast t=0|0..1|0..1|1", NULL},
    .bench = interpolate_frames_bench,
    .suit = suit_interpolation,
};

VISUM_DEFINE_INIT(interpolate_frames)

visum_status visum_interpolate_frames(visum_stream *stream, const visum_image *a,
                                      const visum_image *b, const visum_image *forward,
                                      const visum_image *backward, const visum_image *dst,
                                      const visum_interpolate_frames_options *options)
{
    return visum_op_run(&visum_op_def_interpolate_frames.info, stream,
                        (const visum_image *[]){a, b, forward, backward}, &dst, options);
}
