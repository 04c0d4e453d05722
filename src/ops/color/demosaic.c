#include "ops/color/demosaic_cpu.h"

extern const visum_module visum_module_demosaic_bilinear, visum_module_demosaic_malvar,
    visum_module_demosaic_bytes3, visum_module_demosaic_bytes4;

static demosaic_args args_of(const visum_call *call)
{
    const visum_demosaic_options *options = call->options;
    return (demosaic_args){
        visum_window_frame(call, (visum_size){5, 5}, middle_anchor, VISUM_BORDER_REFLECT101, 0),
        options->pattern % 2,
        options->pattern / 2,
        options->method == VISUM_DEMOSAIC_MALVAR,
        channels_of_order(options->order),
        is_blue_first(options->order) ? 0x3012 : 0x3210};
}

static void demosaic_reference(visum_call *call)
{
    const demosaic_args args = args_of(call);
    const visum_view *dst = &args.frame.dst;
    for (int64_t n = 0; n < dst->batch && visum_call_live(call); n++)
        for (int64_t y = 0; y < dst->height; y++)
            for (int64_t x = 0; x < dst->width; x++)
                write_demosaiced(&args, visum_row(dst, n, y), x,
                                 demosaic_at(&args, n, y, x, args.sharpens, args.frame.type),
                                 args.frame.type);
}

static void demosaic_cpu(visum_call *call)
{
    const demosaic_args args = args_of(call);
    const int32_t size = demosaics_bytes(&args) ? 1 : (int32_t)sizeof(float);
    const demosaic_work work = {
        visum_plan_cpu_tiles(call, &args.frame, (visum_size){4096 / size, 48}, size, 1, 0), &args};
    visum_parallel(call, work.tiles.count, visum_demosaic_tile_for(call), &work);
}

static void launch_bytes(visum_call *call, demosaic_args *args)
{
    const visum_module *module =
        args->channels == 3 ? &visum_module_demosaic_bytes3 : &visum_module_demosaic_bytes4;
    const visum_size tile = {128, MOSAIC_THREADS / 32 * MOSAIC_ROWS};
    args->frame.width = args->frame.height = 3;
    args->frame.left = args->frame.top = 1;
    visum_launch(call, module, module->name,
                 visum_plan_tiles(&args->plan, call, &args->frame, tile, MOSAIC_THREADS, 0), args);
}

static void demosaic_gpu(visum_call *call)
{
    demosaic_args args = args_of(call);
    const visum_module *module =
        args.sharpens ? &visum_module_demosaic_malvar : &visum_module_demosaic_bilinear;
    if (demosaics_bytes(&args))
        launch_bytes(call, &args);
    else
        visum_launch(call, module, module->name,
                     plan_color_tiles(&args.plan.grid, &args.frame.dst, 32), &args);
}

static visum_status plan_demosaic(const visum_op_def *op, const visum_image *const *inputs,
                                  const void *options, visum_image *outputs)
{
    const visum_image *src = inputs[0];
    (void)op;
    if (visum_min(src->width, src->height) < 2)
        return VISUM_FAIL(VISUM_ERROR_SHAPE,
                          "src is %s; it must hold a whole pattern, which is 2x2",
                          visum_describe_shape(src).text);
    *outputs = visum_dense_image(
        src->type, src->width, src->height,
        channels_of_order(((const visum_demosaic_options *)options)->order), src->batch);
    return VISUM_OK;
}

static const visum_option demosaic_options[] = {
    {"pattern", "the colours of the first two pixels of the first two rows", VISUM_OPTION_CHOICE,
     offsetof(visum_demosaic_options, pattern),
     .choices = (const char *const[]){"rggb", "grbg", "gbrg", "bggr", NULL}, .position = 1},
    {"method", "malvar is sharper, with fewer false colours", VISUM_OPTION_CHOICE,
     offsetof(visum_demosaic_options, method),
     .choices = (const char *const[]){"bilinear", "malvar", NULL}},
    {"order", "of the result's channels", VISUM_OPTION_CHOICE,
     offsetof(visum_demosaic_options, order), .choices = visum_rgb_order_names},
};

static const visum_bench_case demosaic_bench[] = {
    {"bilinear", VISUM_U8, 3840, 2160, 1, 1, .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_demosaic = {
    .info = {VISUM_OP_INFO(demosaic, 1, 1),
             .summary = "Makes a colour image from a sensor's Bayer mosaic",
             .details = "Patterns are named as in data sheets: rggb is OpenCV's BayerRGGB, which "
                        "it also calls BayerBG."},
    .inputs =
        {{.name = "src", .help = "the mosaic", .types = VISUM_TYPES_PHOTO, .max_channels = 1}},
    .outputs = {{.name = "dst", .help = "the colour image"}},
    .options = demosaic_options,
    .plan = plan_demosaic,
    .reference = demosaic_reference,
    .cpu = demosaic_cpu,
    .gpu = demosaic_gpu,
    .trials = (const char *const[]){"method=bilinear order=rgb|bgr",
                                    "method=bilinear order=rgba|bgra", "method=malvar", NULL},
    .bench = demosaic_bench,
};

VISUM_DEFINE_FUNCTIONS(demosaic)
