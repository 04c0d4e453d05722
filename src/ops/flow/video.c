/* The handle that follows a video. */
#include <stdlib.h>

#include "core/memory.h"
#include "ops/flow/methods.h"
#include "ops/layout/fill.h"

/* What the frames so far have left. It starts as zeros. */
typedef struct video_state {
    visum_size size; /* 0 before the first frame */
    const visum_context *context;
    visum_flow_method method;
    pyramid_rules rules; /* as they were asked for */
    pyramids all;        /* the last frame is the second */
    visum_image block;
    visum_kept engine;
    visum_event done;
} video_state;

struct visum_flow {
    visum_op_def ops[2]; /* without the cost, and with it */
    video_state state;
};

static video_state *state_of(const visum_op_def *op)
{
    return &((visum_flow *)op->context)->state;
}

static pyramid_rules rules_of(const flow_options *settled)
{
    return settled->method == VISUM_FLOW_ENGINE ? (pyramid_rules){0} : visum_pyramid_rules(settled);
}

static void make_room(visum_call *call, video_state *state, const visum_image *frame,
                      pyramid_rules rules)
{
    state->all = visum_plan_pyramids(frame, rules);
    state->all.pairs = 1;
    visum_note(call, visum_image_alloc(&state->block, visum_stream_allocator(call->stream),
                                       VISUM_F32, state->all.block_floats, 1, 1, 1));
    state->all.blocks = state->block.data;
}

/* A dry run counts what a later frame takes. */
static void run_method(visum_call *call, video_state *state, const flow_pair *pair,
                       const flow_options *settled)
{
    if (!state->size.width && visum_call_live(call))
        make_room(call, state, &pair->b, rules_of(settled));
    if (call->status < 0)
        return;
    pyramids all = state->all;
    if (!state->size.width && call->stream->counting) {
        all = visum_plan_pyramids(&pair->b, rules_of(settled));
        all.blocks = visum_scratch(call, 1);
        all.pairs = 1;
    }
    for (int32_t level = 0; level < all.rules.levels; level++) {
        const plane_id last = all.frames[level][1];
        all.frames[level][1] = all.frames[level][0];
        all.frames[level][0] = last;
    }
    visum_build_pyramids(call, &all, NULL, &pair->b, settled->order);
    if (state->size.width || call->stream->counting)
        visum_find_flow(call, &all, pair, settled);
    if (visum_call_live(call))
        state->all = all;
}

static void clear_image(visum_call *call, const visum_image *image)
{
    if (image->width && visum_call_live(call))
        visum_fill_values(call, image, &(double){0}, 1);
}

static void take_frame(visum_call *call)
{
    video_state *state = state_of(call->op);
    const flow_pair pair = {.b = call->in[0],
                            call->in[1],
                            call->out[0],
                            call->op->info.output_count > 1 ? call->out[1] : (visum_image){0}};
    flow_options options = *(const flow_options *)call->options;
    visum_settle_options(&options);
    if (state->size.width && state->context != call->stream->device.context)
        visum_note(call,
                   VISUM_FAIL(VISUM_ERROR_WRONG_MEMORY,
                              "the frame before was on another device; reset the handle first"));
    /* A replay would not know which of the two frames is the older. */
    if (visum_call_live(call) && visum_call_is_captured(call))
        visum_note(call,
                   VISUM_FAIL(VISUM_ERROR_CAPTURE,
                              "a video cannot be captured in a graph, but a pair of frames can"));
    if (call->status < 0)
        return;
    if (!call->stream->counting && !state->size.width)
        visum_flow_reset((visum_flow *)call->op->context); /* of what a failed first frame left */
    visum_note(call, visum_event_wait(&state->done, call->stream));
    if (options.method == VISUM_FLOW_ENGINE)
        visum_engine_flow(call, &state->engine, &pair, &options);
    else
        run_method(call, state, &pair, &options);
    if (!state->size.width) {
        clear_image(call, &pair.flow);
        clear_image(call, &pair.cost);
    }
    if (call->stream->counting)
        return;
    state->context = call->stream->device.context;
    if (!visum_note(call, visum_event_record(&state->done, call->stream)))
        return;
    state->size = (visum_size){(int32_t)pair.b.width, (int32_t)pair.b.height};
    state->method = options.method;
    state->rules = rules_of(&options);
}

static visum_status check_sequel(const video_state *state, const visum_image *frame,
                                 const flow_options *settled)
{
    const pyramid_rules rules = rules_of(settled);
    if (frame->width != state->size.width || frame->height != state->size.height)
        return VISUM_FAIL(VISUM_ERROR_SHAPE,
                          "frame is %s, but the one before was %dx%d; reset the handle first",
                          visum_describe_shape(frame).text, state->size.width, state->size.height);
    if (settled->method != state->method || rules.scale != state->rules.scale ||
        rules.levels != state->rules.levels || rules.finest != state->rules.finest ||
        rules.has_light != state->rules.has_light)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "the method or its pyramid differs from that of "
                                                "the frame before; reset the handle first");
    return VISUM_OK;
}

static visum_status plan_frame(const visum_op_def *op, const visum_image *const *inputs,
                               const void *given, visum_image *outputs)
{
    const visum_image *frame = inputs[0];
    flow_options options = *(const flow_options *)given;
    VISUM_TRY(visum_settle_options(&options));
    VISUM_TRY(visum_check_frame(frame, "frame"));
    VISUM_TRY(visum_check_flows(op, inputs));
    if (frame->batch > 1)
        return VISUM_FAIL(VISUM_ERROR_SHAPE, "frame is %s; give one at a time",
                          visum_describe_shape(frame).text);
    if (op->info.output_count > 1 && options.method != VISUM_FLOW_ENGINE)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT,
                          "only the engine gives a cost, but the method is %s",
                          visum_flow_method_names[options.method]);
    outputs[0] = flow_shape(frame, &options);
    if (op->info.output_count > 1)
        outputs[1] = visum_dense_image(VISUM_U8, outputs->width, outputs->height, 1, 1);
    return state_of(op)->size.width ? check_sequel(state_of(op), frame, &options) : VISUM_OK;
}

static const visum_op_def next_frame = {
    .info = {"flow_next", "Finds how each pixel has moved since the frame before",
             "For a first frame, it gives zeros.", 2, 2, FLOW_OPTION_COUNT, sizeof(flow_options)},
    .inputs = {FRAME_INPUT("frame", "the next of a video"),
               FLOW_INPUT("initial", "a flow to start from", 1)},
    .outputs = {{.name = "flow", .help = "u and v, in pixels"},
                {.name = "cost", .help = "higher where a vector fits worse", .mixes_channels = 1}},
    .options = visum_flow_option_table,
    .flags = VISUM_OP_IN_PLACE,
    .plan = plan_frame,
    .reference = take_frame,
    .cpu = take_frame,
    .gpu = take_frame,
};

visum_status visum_flow_create(visum_flow **video)
{
    if (!video)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "flow_create: video is NULL");
    visum_flow *made = visum_new(sizeof *made);
    if (!made)
        return VISUM_ERROR_OUT_OF_MEMORY;
    for (int i = 0; i < 2; i++) {
        made->ops[i] = next_frame;
        made->ops[i].info.output_count = 1 + i;
        made->ops[i].context = made;
    }
    *video = made;
    return VISUM_OK;
}

void visum_flow_reset(visum_flow *video)
{
    if (!video)
        return;
    video_state *state = &video->state;
    visum_context_scope scope = {0};
    if (state->context && visum_context_enter_to_release(state->context, &scope)) {
        if (state->done.context)
            visum_cu.cuEventSynchronize(state->done.handle);
        visum_release_kept(&state->engine);
    }
    visum_context_leave(&scope);
    visum_event_clear(&state->done);
    visum_image_free(&state->block);
    *state = (video_state){0};
}

void visum_flow_destroy(visum_flow *video)
{
    visum_flow_reset(video);
    free(video);
}

const visum_op *visum_flow_op(const visum_flow *video, int32_t with_cost)
{
    return video ? &video->ops[with_cost != 0].info : NULL;
}

visum_status visum_flow_next(visum_stream *stream, visum_flow *video, const visum_image *frame,
                             const visum_image *initial, const visum_image *flow,
                             const visum_image *cost, const visum_optical_flow_options *options)
{
    if (!video)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "flow_next: video is NULL");
    return visum_op_run(visum_flow_op(video, cost != NULL), stream,
                        (const visum_image *[]){frame, initial},
                        (const visum_image *[]){flow, cost}, options);
}
