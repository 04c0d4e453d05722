#include <stddef.h>

#include "core/move.h"
#include "ops/layout/layout.h"

static const visum_list *order_of(const void *options)
{
    return &((const visum_reorder_channels_options *)options)->order;
}

static int64_t source_channel(const visum_call *call, int64_t c)
{
    const visum_list *order = order_of(call->options);
    return order->count ? (int64_t)order->values[c] : call->in[0].channels - 1 - c;
}

static void copy_source_if_in_place(visum_call *call)
{
    const visum_image src = call->in[0];
    if (!visum_same_view(&src, &call->out[0]))
        return;
    call->in[0] =
        visum_scratch_image(call, src.type, src.width, src.height, src.channels, src.batch);
    visum_move(call, &src, &call->in[0]);
}

static element_position reorder_source(const visum_call *call, element_position to)
{
    return (element_position){to.y, to.x, source_channel(call, to.c)};
}

static void reorder_reference(visum_call *call)
{
    copy_source_if_in_place(call);
    copy_each_element(call, reorder_source);
}

/* Channels that lie at even steps, of any sign, are one view of the source. */
static void move_runs(visum_call *call)
{
    const visum_image *src = &call->in[0], *dst = &call->out[0];
    for (int64_t first = 0, count; first < dst->channels && visum_call_live(call); first += count) {
        const int64_t start = source_channel(call, first);
        const int64_t step =
            first + 1 < dst->channels ? source_channel(call, first + 1) - start : 0;
        count = 1;
        while (first + count < dst->channels &&
               source_channel(call, first + count) == start + count * step)
            count++;
        visum_image from = visum_channels_of(src, start, count);
        const visum_image to = visum_channels_of(dst, first, count);
        from.channel_stride *= step;
        visum_move(call, &from, &to);
    }
}

static void reorder(visum_call *call)
{
    copy_source_if_in_place(call);
    const visum_list *order = order_of(call->options);
    const repack_request request = {call->in, call->out, 1, 1, order->values, 1};
    if (!order->count || !visum_repack(call, call->gpu, &request))
        move_runs(call);
}

static visum_status reorder_check(const visum_image *const *inputs, const void *options)
{
    const visum_list *order = order_of(options);
    for (int64_t i = 0; i < order->count; i++)
        if (order->values[i] >= (double)inputs[0]->channels ||
            order->values[i] != visum_rint(order->values[i]))
            return VISUM_FAIL(VISUM_ERROR_ARGUMENT,
                              "order has %.10g; it must have whole numbers from 0 to %" PRId64,
                              order->values[i], inputs[0]->channels - 1);
    return VISUM_OK;
}

static void reorder_shapes(const visum_image *const *inputs, const void *options,
                           visum_image *outputs)
{
    if (order_of(options)->count)
        resize_shape(outputs, inputs[0]->width, inputs[0]->height, order_of(options)->count);
}

static const visum_option reorder_channels_options[] = {
    {"order", "for each channel of the result, the one that it takes; by default, all in reverse",
     VISUM_OPTION_LIST, offsetof(visum_reorder_channels_options, order), 0, 0, INT32_MAX,
     .position = 1},
};

static const visum_bench_case reorder_bench[] = {
    {"RGB to BGR", VISUM_U8, 3840, 2160, 3, 1, .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_reorder_channels = {
    .info = {VISUM_OP_INFO(reorder_channels, 1, 1),
             .summary = "Reorders, repeats or drops channels",
             .details = "By default it turns RGB into BGR. The order 2, 1, 0, 3 turns RGBA into "
                        "BGRA; 0, 1, 2 drops alpha; and 0, 0, 0 makes RGB of gray."},
    .inputs = {{.name = "src", .help = "the image", .types = VISUM_TYPES_ALL}},
    .outputs = {{.name = "dst", .help = "the chosen channels"}},
    .options = reorder_channels_options,
    .flags = VISUM_OP_ANY_LAYOUT | VISUM_OP_IN_PLACE,
    .check = reorder_check,
    .shapes = reorder_shapes,
    .reach = visum_reach_of_one_pixel,
    .reference = reorder_reference,
    .cpu = reorder,
    .gpu = reorder,
    .trials = (const char *const[]){"", "order=0", NULL},
    .bench = reorder_bench,
};

VISUM_DEFINE_FUNCTIONS(reorder_channels)
