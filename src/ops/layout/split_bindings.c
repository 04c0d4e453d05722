/* What bindings use for split and merge, whose lists no descriptor can describe. */
#include "core/move.h"
#include "ops/layout/layout.h"

static void split(visum_call *call)
{
    visum_move(call, &call->in[0], &call->out[0]);
}

const visum_op_def visum_op_def_split = {
    .info = {.name = "split",
             .summary = "Copies an image to planes",
             .details = "Each plane of the result is then an image of one channel.",
             .input_count = 1,
             .output_count = 1},
    .inputs = {{.name = "src", .help = "the image", .types = VISUM_TYPES_ALL}},
    .outputs = {{.name = "dst", .help = "its planes", .planar = 1}},
    .flags = VISUM_OP_ANY_LAYOUT,
    .reach = visum_reach_of_one_pixel,
    .reference = split,
    .cpu = split,
    .gpu = split,
};

enum { MERGE_INPUTS = 4 };

static void merge(visum_call *call)
{
    visum_image parts[MERGE_INPUTS];
    int count = 0;
    for (int i = 0; i < MERGE_INPUTS; i++)
        if (call->in[i].width)
            parts[count++] = call->in[i];
    visum_move_channels(call, parts, count, call->out, 1);
}

static visum_status merge_check(const visum_image *const *inputs, const void *options)
{
    (void)options;
    for (int i = 1; i < MERGE_INPUTS; i++)
        if (inputs[i])
            VISUM_TRY(visum_check_alike(inputs[i], "one image", inputs[0], "another"));
    return VISUM_OK;
}

static void merge_shapes(const visum_image *const *inputs, const void *options,
                         visum_image *outputs)
{
    (void)options;
    int64_t channels = 0;
    for (int i = 0; i < MERGE_INPUTS; i++)
        channels += inputs[i] ? inputs[i]->channels : 0;
    resize_shape(outputs, inputs[0]->width, inputs[0]->height, channels);
}

const visum_op_def visum_op_def_merge = {
    .info = {.name = "merge",
             .summary = "Joins the channels of up to four images",
             .details = "They have one type and size.",
             .input_count = MERGE_INPUTS,
             .output_count = 1},
    .inputs = {{.name = "first", .help = "an image", .types = VISUM_TYPES_ALL},
               {.name = "second", .help = "another", .optional = 1, .types = VISUM_TYPES_ALL},
               {.name = "third", .help = "another", .optional = 1, .types = VISUM_TYPES_ALL},
               {.name = "fourth", .help = "another", .optional = 1, .types = VISUM_TYPES_ALL}},
    .outputs = {{.name = "dst", .help = "their channels, in order"}},
    .flags = VISUM_OP_ANY_LAYOUT,
    .check = merge_check,
    .shapes = merge_shapes,
    .reach = visum_reach_of_one_pixel,
    .reference = merge,
    .cpu = merge,
    .gpu = merge,
};
