#include <stddef.h>

#include "core/move.h"
#include "ops/layout/decimate.h"
#include "ops/layout/layout.h"

extern const visum_module visum_module_decimate;

static int64_t row_step(const visum_decimate_options *options)
{
    return options->step_y > 0 ? options->step_y : options->step;
}

static element_position decimate_source(const visum_call *call, element_position to)
{
    const visum_decimate_options *options = call->options;
    return (element_position){to.y * row_step(options), to.x * options->step, to.c};
}

static void decimate_reference(visum_call *call)
{
    copy_each_element(call, decimate_source);
}

/* Returns false, having done nothing, if the layouts do not suit. */
static bool halve_rows_on_gpu(visum_call *call, const visum_image *src, const visum_image *dst)
{
    static const uint32_t selectors[] = {0x6420, 0x5410, 0x3210};
    const int64_t pixel_bytes = visum_pixel_bytes(src);
    if (4 % pixel_bytes || !visum_is_interleaved(src) || !visum_is_interleaved(dst))
        return false;
    decimate_args args = {visum_view_of(src), visum_view_of(dst), visum_row_bytes(src),
                          .pixel_bytes = (int32_t)pixel_bytes,
                          .selector = selectors[pixel_bytes / 2]};
    const int64_t tiles = visum_plan_grid(&args.tiles, visum_row_bytes(dst), dst->height,
                                          (visum_size){DECIMATE_BYTES, DECIMATE_ROWS}, dst->batch);
    if (tiles > INT32_MAX || !visum_rows_are_aligned(&args.src, 16) ||
        !visum_rows_are_aligned(&args.dst, DECIMATE_BYTES))
        return false;
    args.tile_count = (uint32_t)tiles;
    visum_launch(call, &visum_module_decimate, "decimate2",
                 (visum_grid){visum_div_up(tiles, DECIMATE_THREADS), DECIMATE_THREADS, 0}, &args);
    return true;
}

/* Repacking may read the pixels that it skips, which a view of the others would forbid. */
static void decimate(visum_call *call)
{
    const visum_decimate_options *options = call->options;
    const visum_image *dst = &call->out[0];
    visum_image view = call->in[0];
    view.height = dst->height;
    view.row_stride *= dst->height > 1 ? row_step(options) : 0;
    if (call->gpu && options->step == 2 && halve_rows_on_gpu(call, &view, dst))
        return;
    if (options->step > 1 &&
        visum_repack(call, call->gpu, &(repack_request){&view, dst, 1, 1, .step = options->step}))
        return;
    view.width = dst->width;
    view.pixel_stride *= dst->width > 1 ? options->step : 0;
    visum_move(call, &view, dst);
}

static void decimate_shapes(const visum_image *const *inputs, const void *given,
                            visum_image *outputs)
{
    const visum_decimate_options *options = given;
    resize_shape(outputs, visum_div_up(inputs[0]->width, options->step),
                 visum_div_up(inputs[0]->height, row_step(options)), inputs[0]->channels);
}

static const visum_option decimate_options[] = {
    {"step", "the distance between the pixels that are kept", VISUM_OPTION_INT,
     offsetof(visum_decimate_options, step), 2, 1, INT32_MAX, .position = 1},
    {"step_y", "the distance between the rows that are kept, if that is another", VISUM_OPTION_INT,
     offsetof(visum_decimate_options, step_y), 0, 1, INT32_MAX},
};

static const visum_bench_case decimate_bench[] = {
    {"u8", VISUM_U8, 3840, 2160, 1, 1, .cpu_target = 1},
    {"3 channels", VISUM_U8, 3840, 2160, 3, 1, .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_decimate = {
    .info = {VISUM_OP_INFO(decimate, 1, 1), .summary = "Keeps every nth pixel",
             .details = "It starts from the top left and does not filter, like "
                        "image[::step_y, ::step] in NumPy."},
    .inputs = {{.name = "src", .help = "the image", .types = VISUM_TYPES_ALL}},
    .outputs = {{.name = "dst", .help = "the pixels that are kept"}},
    .options = decimate_options,
    .flags = VISUM_OP_ANY_LAYOUT,
    .shapes = decimate_shapes,
    .reference = decimate_reference,
    .cpu = decimate,
    .gpu = decimate,
    .trials =
        (const char *const[]){"step=2..3", "step=2 step_y=1..3", "step=1..9 step_y=1..3", NULL},
    .bench = decimate_bench,
};

VISUM_DEFINE_FUNCTIONS(decimate)
