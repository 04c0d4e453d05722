/* Transposing, flipping and rotating: each is a copy from another view of the source. */
#include <stddef.h>

#include "core/move.h"
#include "ops/layout/layout.h"

static element_position transpose_source(const visum_call *call, element_position to)
{
    (void)call;
    return (element_position){to.x, to.y, to.c};
}

static void transpose_reference(visum_call *call)
{
    copy_each_element(call, transpose_source);
}

static void transpose(visum_call *call)
{
    const visum_image view = visum_transposed(&call->in[0]);
    visum_move(call, &view, &call->out[0]);
}

static void transpose_shapes(const visum_image *const *inputs, const void *options,
                             visum_image *outputs)
{
    (void)options;
    resize_shape(outputs, inputs[0]->height, inputs[0]->width, inputs[0]->channels);
}

static const visum_bench_case transpose_bench[] = {
    {"u8", VISUM_U8, 3840, 2160, 1, 1, .gpu_target = 7, .cpu_target = 1},
    {"u8, odd and unaligned", VISUM_U8, 3839, 2159, 1, 1, .gpu_target = 10.5, .cpu_target = 1,
     .offset = 1},
    {"3 channels", VISUM_U8, 3840, 2160, 3, 1, .cpu_target = 1},
    {"f32", VISUM_F32, 3840, 2160, 1, 1, .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_transpose = {
    .info = {.name = "transpose",
             .summary = "Swaps rows and columns",
             .details = "Pixel (x, y) becomes pixel (y, x), with its channels as they were.",
             .input_count = 1,
             .output_count = 1},
    .inputs = {{.name = "src", .help = "the image", .types = VISUM_TYPES_ALL}},
    .outputs = {{.name = "dst", .help = "its transpose"}},
    .flags = VISUM_OP_ANY_LAYOUT,
    .shapes = transpose_shapes,
    .reference = transpose_reference,
    .cpu = transpose,
    .gpu = transpose,
    .bench = transpose_bench,
};

visum_status visum_transpose(visum_stream *stream, const visum_image *src, const visum_image *dst)
{
    return visum_op_run(&visum_op_def_transpose.info, stream, &src, &dst, NULL);
}

static element_position flip_source(const visum_call *call, element_position to)
{
    const visum_flip_direction direction = ((const visum_flip_options *)call->options)->direction;
    return (element_position){
        direction == VISUM_FLIP_HORIZONTAL ? to.y : call->in[0].height - 1 - to.y,
        direction == VISUM_FLIP_VERTICAL ? to.x : call->in[0].width - 1 - to.x, to.c};
}

static void flip_reference(visum_call *call)
{
    copy_each_element(call, flip_source);
}

static void flip(visum_call *call)
{
    const visum_flip_options *options = call->options;
    visum_image view = call->in[0];
    if (options->direction != VISUM_FLIP_VERTICAL)
        view = visum_mirrored(&view);
    if (options->direction != VISUM_FLIP_HORIZONTAL)
        view = visum_upside_down(&view);
    visum_move(call, &view, &call->out[0]);
}

static const visum_option flip_options[] = {
    {"direction", "horizontal swaps left and right, vertical top and bottom", VISUM_OPTION_CHOICE,
     offsetof(visum_flip_options, direction), VISUM_FLIP_HORIZONTAL,
     .choices = (const char *const[]){"horizontal", "vertical", "both", NULL}, .position = 1},
};

static const visum_bench_case flip_bench[] = {
    {"u8", VISUM_U8, 3840, 2160, 1, 1, .cpu_target = 1},
    {"3 channels", VISUM_U8, 3840, 2160, 3, 1, .cpu_target = 1},
    {"3 channels, odd and unaligned", VISUM_U8, 3839, 2159, 3, 1, .cpu_target = 1, .offset = 1},
    {"3 channels, vertical", VISUM_U8, 3840, 2160, 3, 1, .options = "direction=vertical",
     .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_flip = {
    .info = {VISUM_OP_INFO(flip, 1, 1), .summary = "Mirrors an image",
             .details = "Flipping both ways is a half turn."},
    .inputs = {{.name = "src", .help = "the image", .types = VISUM_TYPES_ALL}},
    .outputs = {{.name = "dst", .help = "its mirror image"}},
    .options = flip_options,
    .flags = VISUM_OP_ANY_LAYOUT,
    .reference = flip_reference,
    .cpu = flip,
    .gpu = flip,
    .trials = (const char *const[]){"", NULL},
    .bench = flip_bench,
};

VISUM_DEFINE_FUNCTIONS(flip)

static uint32_t quarter_turns(const void *options)
{
    return (uint32_t)((const visum_rotate90_options *)options)->k % 4;
}

static element_position rotate90_source(const visum_call *call, element_position to)
{
    const int64_t right = call->in[0].width - 1, bottom = call->in[0].height - 1;
    switch (quarter_turns(call->options)) {
    case 1: return (element_position){to.x, right - to.y, to.c};
    case 2: return (element_position){bottom - to.y, right - to.x, to.c};
    case 3: return (element_position){bottom - to.x, to.y, to.c};
    default: return to;
    }
}

static void rotate90_reference(visum_call *call)
{
    copy_each_element(call, rotate90_source);
}

static void rotate90(visum_call *call)
{
    visum_image view = call->in[0];
    for (uint32_t turn = 0; turn < quarter_turns(call->options); turn++) {
        view = visum_mirrored(&view);
        view = visum_transposed(&view);
    }
    visum_move(call, &view, &call->out[0]);
}

static void rotate90_shapes(const visum_image *const *inputs, const void *options,
                            visum_image *outputs)
{
    if (quarter_turns(options) % 2)
        transpose_shapes(inputs, options, outputs);
}

static const visum_option rotate90_options[] = {
    {"k", "how many quarter turns counter-clockwise; -1 is clockwise", VISUM_OPTION_INT,
     offsetof(visum_rotate90_options, k), 1, INT32_MIN, INT32_MAX, .position = 1},
};

static const visum_bench_case rotate90_bench[] = {
    {"3 channels", VISUM_U8, 3840, 2160, 3, 1, .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_rotate90 = {
    .info = {VISUM_OP_INFO(rotate90, 1, 1), .summary = "Rotates an image by quarter turns",
             .details = "It turns the way that NumPy's rot90 does."},
    .inputs = {{.name = "src", .help = "the image", .types = VISUM_TYPES_ALL}},
    .outputs = {{.name = "dst", .help = "the rotated image"}},
    .options = rotate90_options,
    .flags = VISUM_OP_ANY_LAYOUT,
    .shapes = rotate90_shapes,
    .reference = rotate90_reference,
    .cpu = rotate90,
    .gpu = rotate90,
    .trials = (const char *const[]){"k=-3..5", NULL},
    .bench = rotate90_bench,
};

VISUM_DEFINE_FUNCTIONS(rotate90)
