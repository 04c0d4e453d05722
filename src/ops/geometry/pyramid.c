/* pyr_down, pyr_up and whole pyramids. */
#include <inttypes.h>
#include <string.h>

#include "ops/filter/separable.h"
#include "ops/geometry/resize_host.h"

static void pyr_down(visum_call *call)
{
    static const float taps[] = {1, 4, 6, 4, 1};
    const visum_pyr_down_options *options = call->options;
    separable_filter filter;
    visum_start_separable(&filter, visum_window_frame(call, (visum_size){5, 5}, middle_anchor,
                                                      options->border, options->value));
    memcpy(filter.taps_x, taps, sizeof taps);
    memcpy(filter.taps_y, taps, sizeof taps);
    filter.step = 2;
    visum_divide_separable(&filter, 256);
    visum_run_separable(call, &filter);
}

static void pyr_down_shapes(const visum_image *const *inputs, const void *options,
                            visum_image *outputs)
{
    const visum_image *src = inputs[0];
    (void)options;
    *outputs = visum_dense_image(src->type, (src->width + 1) / 2, (src->height + 1) / 2,
                                 src->channels, src->batch);
}

static const visum_option pyr_down_options[] = {BORDER_OPTION(pyr_down, VISUM_BORDER_REFLECT101),
                                                VALUE_OPTION(pyr_down)};

static const visum_bench_case pyr_down_bench[] = {
    {"u8", VISUM_U8, 3840, 2160, 1, 1, .gpu_target = 7.5, .cpu_target = 1},
    {"3 channels", VISUM_U8, 3840, 2160, 3, 1, .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_pyr_down = {
    .info = {VISUM_OP_INFO(pyr_down, 1, 1), .summary = "Blurs and halves an image",
             .details = "It is one step of a Gaussian pyramid, with the taps 1, 4, 6, 4, 1. The "
                        "size is rounded up."},
    FILTER_OPERANDS("the next level"),
    .options = pyr_down_options,
    .shapes = pyr_down_shapes,
    .reference = pyr_down,
    .cpu = pyr_down,
    .gpu = pyr_down,
    .trials = (const char *const[]){"value=0..300", NULL},
    .bench = pyr_down_bench,
};

VISUM_DEFINE_FUNCTIONS(pyr_down)

static visum_status check_levels(visum_stream *stream, const visum_image *src,
                                 const visum_image *levels, int64_t count, const void *options)
{
    if (!stream || count < 0 || (count && !levels))
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "%s",
                          !stream     ? "stream is NULL"
                          : count < 0 ? "count is negative"
                                      : "levels is NULL");
    for (int64_t i = 0; i < count; i++) {
        const visum_image *above = i ? &levels[i - 1] : src, *level = &levels[i];
        visum_any_options resolved;
        visum_image shape;
        visum_status status =
            visum_op_plan(&visum_op_def_pyr_down, &above, level, options, &resolved, &shape);
        for (int64_t j = -1; j < i && status >= 0; j++)
            status = visum_op_check_operands(&visum_op_def_pyr_down, stream,
                                             &(const visum_image *){j < 0 ? src : &levels[j]},
                                             &level, &shape);
        if (status < 0)
            return VISUM_FAIL(status, "level %" PRId64 ": %s", i, visum_last_error());
    }
    return VISUM_OK;
}

visum_status visum_pyramid(visum_stream *stream, const visum_image *src, const visum_image *levels,
                           int64_t count, const visum_pyr_down_options *options)
{
    const char *outer = visum_error_scope(NULL);
    visum_status status = check_levels(stream, src, levels, count, options);
    if (status < 0)
        visum_set_error(status, "pyramid: %s", visum_last_error());
    visum_error_scope(outer);
    for (int64_t i = 0; i < count && status >= 0; i++)
        status = visum_pyr_down(stream, i ? &levels[i - 1] : src, &levels[i], options);
    return status;
}

static void pyr_up(visum_call *call)
{
    const visum_image *src = &call->in[0];
    visum_resize_part(call, src, &call->out[0], FILTER_PYRAMID,
                      (visum_size){2 * (int32_t)src->width, 2 * (int32_t)src->height},
                      (visum_point){0, 0});
}

static visum_status plan_pyr_up(const visum_op_def *op, const visum_image *const *inputs,
                                const void *options, visum_image *outputs)
{
    const visum_image *src = inputs[0];
    visum_size size = ((const visum_pyr_up_options *)options)->dst_size;
    (void)op;
    VISUM_TRY(visum_check_sides(src, "src", VISUM_MAX_RESIZE_SIDE / 2));
    if (size.width == VISUM_AUTO)
        size = (visum_size){2 * (int32_t)src->width, 2 * (int32_t)src->height};
    if ((size.width + 1) / 2 != src->width || (size.height + 1) / 2 != src->height)
        return VISUM_FAIL(
            VISUM_ERROR_SHAPE,
            "size is %dx%d, but src is %s; each side must be twice as long, or one less",
            size.width, size.height, visum_describe_shape(src).text);
    *outputs = visum_dense_image(src->type, size.width, size.height, src->channels, src->batch);
    return visum_check_shape(outputs, "the doubled image");
}

static const visum_option pyr_up_options[] = {
    {"size",
     "the width and the height of the result: twice the image's, which is the default, or one less",
     VISUM_OPTION_PAIR, offsetof(visum_pyr_up_options, dst_size), VISUM_AUTO, 1,
     VISUM_MAX_RESIZE_SIDE, .position = 1},
};

static const visum_bench_case pyr_up_bench[] = {
    {"from 1080p", VISUM_U8, 1920, 1080, 1, 1, .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_pyr_up = {
    .info = {VISUM_OP_INFO(pyr_up, 1, 1), .summary = "Doubles and blurs an image",
             .details = "It is one step back up a Gaussian pyramid. The edges are treated as "
                        "OpenCV treats them."},
    FILTER_OPERANDS("the level before"),
    .options = pyr_up_options,
    .flags = VISUM_OP_FITS_DST,
    .plan = plan_pyr_up,
    .reference = pyr_up,
    .cpu = pyr_up,
    .gpu = pyr_up,
    .trials = (const char *const[]){"", NULL},
    .bench = pyr_up_bench,
};

VISUM_DEFINE_FUNCTIONS(pyr_up)
