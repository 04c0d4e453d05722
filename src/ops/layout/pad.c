#include "ops/layout/pad.h"

#include <math.h>
#include <stddef.h>

#include "core/move.h"
#include "ops/layout/fill.h"
#include "ops/layout/layout.h"

extern const visum_module visum_module_pad;
VISUM_SIMD_DECLARE_JOB(visum_pad_rows)

static visum_list border_value(const visum_pad_options *options)
{
    static const double zero = 0;
    return options->value.count ? options->value : (visum_list){&zero, 1};
}

static void make_pixel(const visum_call *call, uint8_t *pixel)
{
    const visum_list value = border_value(call->options);
    visum_narrow_values(pixel, call->out[0].type, call->out[0].channels, value.values, value.count);
}

static void pad_reference(visum_call *call)
{
    const visum_pad_options *options = call->options;
    const visum_image *src = &call->in[0], *dst = &call->out[0];
    for (int64_t n = 0; n < dst->batch && visum_call_live(call); n++) {
        for (int64_t y = 0; y < dst->height; y++) {
            for (int64_t x = 0; x < dst->width; x++) {
                const int64_t v =
                    visum_border_index(y - options->top, src->height, options->border);
                const int64_t u =
                    visum_border_index(x - options->left, src->width, options->border);
                uint8_t *pixel = visum_element_at(dst, n, y, x, 0);
                if (u < 0 || v < 0)
                    make_pixel(call, pixel);
                else
                    memcpy(pixel, visum_element_at(src, n, v, u, 0),
                           (size_t)visum_pixel_bytes(src));
            }
        }
    }
}

static pad_frame frame_of(const visum_call *call)
{
    const visum_pad_options *options = call->options;
    return (pad_frame){visum_view_of(&call->in[0]),
                       visum_view_of(&call->out[0]),
                       options->top,
                       options->left,
                       visum_pixel_bytes(&call->in[0]),
                       options->border};
}

/* `size` is at least a pixel's. */
static void repeat_pixel(const visum_call *call, uint8_t *row, int64_t size)
{
    make_pixel(call, row);
    for (int64_t done = visum_pixel_bytes(&call->out[0]); done < size; done *= 2)
        memcpy(row + done, row, (size_t)visum_min(done, size - done));
}

static const uint8_t *make_constant_row(visum_call *call)
{
    uint8_t *row = visum_scratch(call, visum_row_bytes(&call->out[0]));
    if (visum_call_live(call))
        repeat_pixel(call, row, visum_row_bytes(&call->out[0]));
    return row;
}

static const int64_t *make_offsets(visum_call *call, const pad_frame *frame)
{
    const int64_t count = frame->dst.width - frame->src.width;
    int64_t *offsets = visum_scratch(call, (count + 1) * (int64_t)sizeof *offsets);
    for (int64_t i = 0; i < count && visum_call_live(call); i++) {
        const int64_t x = i - frame->left + (i < frame->left ? 0 : frame->src.width);
        offsets[i] = visum_border_index(x, frame->src.width, frame->border) * frame->pixel_bytes;
    }
    return offsets;
}

static void pad_cpu(visum_call *call)
{
    const visum_image *dst = &call->out[0];
    pad_work work = {frame_of(call), visum_div_up(MOVE_JOB_BYTES, visum_row_bytes(dst))};
    if (work.frame.border == VISUM_BORDER_CONSTANT)
        work.constant_row = make_constant_row(call);
    else
        work.offsets = make_offsets(call, &work.frame);
    visum_parallel(call, visum_div_up(dst->height * dst->batch, work.job_rows),
                   visum_pad_rows_for(call), &work);
}

/* For a pixel that a kernel's arguments cannot hold. */
static void fill_and_copy(visum_call *call)
{
    const visum_pad_options *options = call->options;
    const visum_list value = border_value(options);
    visum_image inside = call->out[0];
    visum_fill_values(call, &inside, value.values, value.count);
    inside.data = visum_data_at(&inside, options->top, options->left, 0);
    inside.width = call->in[0].width;
    inside.height = call->in[0].height;
    visum_move(call, &call->in[0], &inside);
}

static void pad_gpu(visum_call *call)
{
    const visum_image *src = &call->in[0], *dst = &call->out[0];
    pad_args args = {frame_of(call)};
    if (!visum_call_live(call))
        return;
    if (args.frame.border == VISUM_BORDER_CONSTANT) {
        if (args.frame.pixel_bytes > PAD_MAX_PIXEL_BYTES) {
            fill_and_copy(call);
            return;
        }
        repeat_pixel(call, (uint8_t *)args.pattern, args.frame.pixel_bytes + 20);
    }
    const int64_t added = visum_row_bytes(dst) - visum_row_bytes(src);
    args.outer_warps = visum_div_up(added + (int64_t)2 * (PAD_MARGIN + 15), PAD_OUTER_BYTES);
    args.row_warps = args.outer_warps + visum_div_up(visum_row_bytes(src), PAD_INNER_BYTES);
    const int64_t warps = args.row_warps * dst->height * dst->batch;
    visum_launch(call, &visum_module_pad, "pad",
                 (visum_grid){visum_div_up(warps, PAD_THREADS / 32), PAD_THREADS, 0}, &args);
}

static void pad_shapes(const visum_image *const *inputs, const void *given, visum_image *outputs)
{
    const visum_pad_options *options = given;
    *outputs = visum_dense_image(inputs[0]->type, inputs[0]->width + options->left + options->right,
                                 inputs[0]->height + options->top + options->bottom,
                                 inputs[0]->channels, inputs[0]->batch);
}

static visum_status pad_check(const visum_image *const *inputs, const void *options)
{
    visum_image shape;
    pad_shapes(inputs, options, &shape);
    VISUM_TRY(visum_check_shape(&shape, "the padded image"));
    return visum_check_channel_list(&((const visum_pad_options *)options)->value, "value",
                                    inputs[0]->channels);
}

static const visum_option pad_options[] = {
    {"top", "rows to add above", VISUM_OPTION_INT, offsetof(visum_pad_options, top), 0, 0,
     INT32_MAX},
    {"bottom", "rows to add below", VISUM_OPTION_INT, offsetof(visum_pad_options, bottom), 0, 0,
     INT32_MAX},
    {"left", "columns to add on the left", VISUM_OPTION_INT, offsetof(visum_pad_options, left), 0,
     0, INT32_MAX},
    {"right", "columns to add on the right", VISUM_OPTION_INT, offsetof(visum_pad_options, right),
     0, 0, INT32_MAX},
    {"border", "what the added pixels are", VISUM_OPTION_CHOICE,
     offsetof(visum_pad_options, border), VISUM_BORDER_CONSTANT, .choices = visum_border_names},
    {"value", "of a constant border: one number, or one for each channel; by default 0",
     VISUM_OPTION_LIST, offsetof(visum_pad_options, value), 0, -INFINITY, INFINITY},
};

static const visum_bench_case pad_bench[] = {
    {"u8, by 7, reflected", VISUM_U8, 3840, 2160, 1, 1,
     .options = "top=7 bottom=7 left=7 right=7 border=reflect101", .cpu_target = 1},
    {"3 channels, by 7, reflected", VISUM_U8, 3840, 2160, 3, 1,
     .options = "top=7 bottom=7 left=7 right=7 border=reflect101", .cpu_target = 1},
    {"3 channels, to a square", VISUM_U8, 3840, 2160, 3, 1,
     .options = "top=840 bottom=840 value=114", .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_pad = {
    .info = {VISUM_OP_INFO(pad, 1, 1), .summary = "Surrounds an image with a border",
             .details = "Beside a row abcd, the border constant puts the value, replicate aaa, "
                        "reflect cba, reflect101 dcb and wrap bcd. A border may be wider than the "
                        "image."},
    .inputs = {{.name = "src", .help = "the image", .types = VISUM_TYPES_ALL}},
    .outputs = {{.name = "dst", .help = "the padded image"}},
    .options = pad_options,
    .check = pad_check,
    .shapes = pad_shapes,
    .reference = pad_reference,
    .cpu = pad_cpu,
    .gpu = pad_gpu,
    .trials = (const char *const[]){"top=0..3 bottom=0..3 left=0..3 right=0..3 value=-20..300",
                                    "top=0..7 bottom=0..1 left=0..12 right=0..12", NULL},
    .bench = pad_bench,
};

VISUM_DEFINE_FUNCTIONS(pad)
