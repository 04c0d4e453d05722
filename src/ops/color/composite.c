#include "ops/color/composite.h"

#include <inttypes.h>

#include "ops/color/color.h"

extern const visum_module visum_module_composite;

static composite_args args_of(const visum_call *call)
{
    static const composite_rule rules[] = {
        [VISUM_COMPOSITE_OVER] = {1, 0, 1, -1}, [VISUM_COMPOSITE_IN] = {0, 1, 0, 0},
        [VISUM_COMPOSITE_OUT] = {1, -1, 0, 0},  [VISUM_COMPOSITE_ATOP] = {0, 1, 1, -1},
        [VISUM_COMPOSITE_XOR] = {1, -1, 1, -1}, [VISUM_COMPOSITE_PLUS] = {1, 0, 1, 0}};
    const visum_composite_options *options = call->options;
    const visum_image *src = &call->in[0], *dst = &call->out[0];
    composite_args args = {visum_view_of(src), visum_view_of(&call->in[1]), visum_view_of(dst),
                           src->type,          (int32_t)src->channels,      (int32_t)dst->channels,
                           rules[options->op]};
    args.rule.straight = (float)!options->premultiplied;
    args.rule.divides = !options->premultiplied && dst->channels == src->channels;
    return args;
}

static void composite_reference(visum_call *call)
{
    const composite_args args = args_of(call);
    const visum_image *dst = &call->out[0];
    for (int64_t row = 0; row < dst->batch * dst->height && visum_call_live(call); row++) {
        for (int64_t x = 0, n = row / dst->height, y = row % dst->height; x < dst->width; x++) {
            float results[4];
            composite_pixel(results, &args, visum_element_at(&call->in[0], n, y, x, 0),
                            visum_element_at(&call->in[1], n, y, x, 0), args.type);
            for (int c = 0; c < args.channels; c++)
                visum_write_sample(visum_element_at(dst, n, y, x, 0), c, args.type, results[c]);
        }
    }
}

static void composite_cpu(visum_call *call)
{
    const composite_args args = args_of(call);
    visum_parallel(call, count_color_jobs(&args.dst), visum_composite_job_for(call), &args);
}

static void composite_gpu(visum_call *call)
{
    composite_args args = args_of(call);
    const bool in_words = args.type == VISUM_U8 && args.src_channels == 4;
    visum_launch(call, &visum_module_composite, in_words ? "composite_bytes" : "composite_samples",
                 plan_color_tiles(&args.grid, &args.dst, in_words ? 128 : 32), &args);
}

static visum_status plan_composite(const visum_op_def *op, const visum_image *const *inputs,
                                   const void *options, visum_image *outputs)
{
    const visum_image *src = inputs[0], *backdrop = inputs[1];
    (void)op, (void)options;
    if (src->channels % 2)
        return VISUM_FAIL(VISUM_ERROR_SHAPE,
                          "src has %" PRId64 " channels, and so no alpha; it must have 2 or 4",
                          src->channels);
    if (backdrop->type != src->type)
        return VISUM_FAIL(VISUM_ERROR_TYPE, "backdrop has type %s, but src has type %s",
                          visum_type_name(backdrop->type), visum_type_name(src->type));
    *outputs =
        visum_dense_image(src->type, src->width, src->height, backdrop->channels, src->batch);
    if (backdrop->width != src->width || backdrop->height != src->height ||
        backdrop->batch != src->batch || (backdrop->channels + 1) / 2 != src->channels / 2)
        return VISUM_FAIL(VISUM_ERROR_SHAPE,
                          "backdrop is %s, but src is %s; they must match, but for alpha",
                          visum_describe_shape(backdrop).text, visum_describe_shape(src).text);
    return VISUM_OK;
}

static void suit_composite(int index, const void *options, visum_image *shape)
{
    (void)options;
    shape->channels = visum_round_up(shape->channels, 2) - (index && shape->height % 2 == 0);
}

static const visum_option composite_options[] = {
    {"op", "Porter and Duff's operator", VISUM_OPTION_CHOICE, offsetof(visum_composite_options, op),
     .choices = (const char *const[]){"over", "in", "out", "atop", "xor", "plus", NULL},
     .position = 1},
    {"premultiplied", "all three images hold colour times alpha", VISUM_OPTION_SWITCH,
     offsetof(visum_composite_options, premultiplied), 0, 0, 1},
};

static const visum_bench_case composite_bench[] = {
    {"RGBA over RGB", VISUM_U8, 3840, 2160, 4, 1},
    {0},
};

const visum_op_def visum_op_def_composite = {
    .info = {VISUM_OP_INFO(composite, 2, 1), .summary = "Lays an image with alpha over another",
             .details = "Alpha is the last channel. A backdrop without it is opaque, and so is the "
                        "result: black shows where the operator leaves nothing."},
    .inputs = {{.name = "src",
                .help = "the image on top",
                .types = VISUM_TYPES_PHOTO,
                .min_channels = 2,
                .max_channels = 4},
               {.name = "backdrop",
                .help = "the one below, with or without alpha",
                .types = VISUM_TYPES_PHOTO,
                .max_channels = 4}},
    .outputs = {{.name = "dst",
                 .help = "the result, with the backdrop's channels",
                 .mixes_channels = 1}},
    .options = composite_options,
    .flags = VISUM_OP_IN_PLACE,
    .plan = plan_composite,
    .reach = visum_reach_of_one_pixel,
    .reference = composite_reference,
    .cpu = composite_cpu,
    .gpu = composite_gpu,
    .trials = (const char *const[]){"", NULL},
    .bench = composite_bench,
    .suit = suit_composite,
};

VISUM_DEFINE_INIT(composite)

visum_status visum_composite(visum_stream *stream, const visum_image *src,
                             const visum_image *backdrop, const visum_image *dst,
                             const visum_composite_options *options)
{
    return visum_op_run(&visum_op_def_composite.info, stream,
                        (const visum_image *[]){src, backdrop}, &dst, options);
}
