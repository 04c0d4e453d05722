#include <float.h>
#include <stddef.h>

#include "core/move.h"
#include "ops/layout/layout.h"
#include "ops/layout/to_tensor_cpu.h"

extern const visum_module visum_module_to_tensor_f16, visum_module_to_tensor_f32;

channel_map visum_map_channel(const visum_to_tensor_options *options, visum_type type,
                              int64_t channel)
{
    const double range = type == VISUM_U8 ? 255 : type == VISUM_U16 ? 65535 : 1;
    const double scale = options->scale < 0 ? 1 / range : options->scale;
    const double std = visum_for_channel(&options->std, channel, 1);
    return (channel_map){(float)(scale / std),
                         (float)(-visum_for_channel(&options->mean, channel, 0) / std)};
}

static void to_tensor_reference(visum_call *call)
{
    const visum_image *src = &call->in[0], *dst = &call->out[0];
    for (int64_t c = 0; c < src->channels && visum_call_live(call); c++) {
        const channel_map map = visum_map_channel(call->options, src->type, c);
        for (int64_t row = 0; row < src->batch * src->height; row++) {
            for (int64_t x = 0, n = row / src->height, y = row % src->height; x < src->width; x++) {
                const float value = normalise(visum_element_at(src, n, y, x, c), src->type, map);
                visum_store_bits(visum_element_at(dst, n, y, x, c), visum_element_size(dst->type),
                                 dst->type == VISUM_F16 ? round_to_f16(value)
                                                        : visum_float_bits(value));
            }
        }
    }
}

static void convert_on_cpu(visum_call *call, repack_plan plan, const tensor_conversion *conversion)
{
    tensor_work work;
    work.plan = plan;
    work.conversion = *conversion;
    plan.dst.pixel_bytes = visum_element_size(conversion->src_type);
    memset(plan.dst.planes, 0, sizeof plan.dst.planes);
    visum_make_repack_tables(&work.to_planes, &plan);
    visum_parallel(call, visum_div_up(plan.width * plan.height * plan.batch, TENSOR_JOB_PIXELS),
                   visum_to_tensor_job_for(call), &work);
}

static void convert_on_gpu(visum_call *call, repack_plan plan, const tensor_conversion *conversion)
{
    to_tensor_args args = {.conversion = *conversion};
    const visum_grid grid = visum_plan_repack_kernel(&args.repack, &plan);
    if (conversion->dst_type == VISUM_F16)
        visum_launch(call, &visum_module_to_tensor_f16, "to_tensor_f16", grid, &args);
    else
        visum_launch(call, &visum_module_to_tensor_f32, "to_tensor_f32", grid, &args);
}

/* As many channels from `first` on as one repacking takes. The layouts must suit that. */
static void convert_channels(visum_call *call, const visum_image *src, const visum_image *dst,
                             int64_t first)
{
    const int64_t count = visum_min(src->channels - first, REPACK_MAX_PLANES);
    const visum_image part = visum_channels_of(src, first, count);
    visum_image planes[REPACK_MAX_PLANES];
    tensor_conversion conversion = {src->type, dst->type};
    for (int64_t c = 0; c < count; c++) {
        planes[c] = visum_channels_of(dst, first + c, 1);
        conversion.maps[c] = visum_map_channel(call->options, src->type, first + c);
    }
    repack_plan plan;
    visum_plan_repack(&plan, &(repack_request){&part, planes, 1, count, .step = 1});
    (call->gpu ? convert_on_gpu : convert_on_cpu)(call, plan, &conversion);
}

static bool has_plane_rows(const visum_image *image)
{
    return image->width == 1 || image->pixel_stride == visum_element_size(image->type);
}

static visum_image scratch_planes(visum_call *call, const visum_image *like)
{
    const visum_image planes = visum_scratch_image(call, like->type, like->width, like->height, 1,
                                                   like->batch * like->channels);
    return visum_as_planes(&planes, like->channels);
}

static void to_tensor(visum_call *call)
{
    const visum_image *in = &call->in[0], *out = &call->out[0];
    const bool reads_directly =
        has_plane_rows(in) || (visum_pixels_are_packed(in) && in->channels <= REPACK_MAX_PLANES);
    const visum_image src = reads_directly ? *in : scratch_planes(call, in);
    const visum_image dst = has_plane_rows(out) ? *out : scratch_planes(call, out);
    if (!reads_directly)
        visum_move(call, in, &src);
    for (int64_t c = 0; c < src.channels && visum_call_live(call); c += REPACK_MAX_PLANES)
        convert_channels(call, &src, &dst, c);
    if (!has_plane_rows(out))
        visum_move(call, &dst, out);
}

static visum_status to_tensor_check(const visum_image *const *inputs, const void *given)
{
    const visum_to_tensor_options *options = given;
    if (options->dtype != VISUM_F32 && options->dtype != VISUM_F16)
        return VISUM_FAIL(VISUM_ERROR_TYPE, "dtype is %s; it must be f32 or f16",
                          visum_type_name(options->dtype));
    for (int64_t i = 0; i < options->std.count; i++)
        if (options->std.values[i] == 0)
            return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "std has 0; its numbers must be above 0");
    VISUM_TRY(visum_check_channel_list(&options->mean, "mean", inputs[0]->channels));
    return visum_check_channel_list(&options->std, "std", inputs[0]->channels);
}

static void to_tensor_shapes(const visum_image *const *inputs, const void *options,
                             visum_image *outputs)
{
    outputs->type = ((const visum_to_tensor_options *)options)->dtype;
    resize_shape(outputs, inputs[0]->width, inputs[0]->height, inputs[0]->channels);
}

static const visum_option to_tensor_options[] = {
    {"dtype", "the type of the result: f32 or f16", VISUM_OPTION_CHOICE,
     offsetof(visum_to_tensor_options, dtype), VISUM_F32, .choices = visum_type_names},
    {"scale", "the first factor; by default 1/255 for u8, 1/65535 for u16 and otherwise 1",
     VISUM_OPTION_REAL, offsetof(visum_to_tensor_options, scale), -1, 0, FLT_MAX},
    {"mean", "what is then subtracted: one number, or one for each channel", VISUM_OPTION_LIST,
     offsetof(visum_to_tensor_options, mean), 0, -FLT_MAX, FLT_MAX},
    {"std", "what that is divided by, likewise", VISUM_OPTION_LIST,
     offsetof(visum_to_tensor_options, std), 0, 0, FLT_MAX},
};

static const visum_bench_case to_tensor_bench[] = {
    {"3 channels to f32", VISUM_U8, 3840, 2160, 3, 1, .options = "mean=0.45 std=0.45",
     .gpu_target = 35, .cpu_target = 1},
    {"3 channels to f32, odd and unaligned", VISUM_U8, 3839, 2159, 3, 1,
     .options = "mean=0.45 std=0.45", .gpu_target = 52.5, .cpu_target = 1, .offset = 1},
    {"3 channels to f16", VISUM_U8, 3840, 2160, 3, 1, .options = "dtype=f16 mean=0.45 std=0.45",
     .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_to_tensor = {
    .info = {VISUM_OP_INFO(to_tensor, 1, 1),
             .summary = "Makes a network's input: normalised, channels first",
             .details =
                 "The result is (image * scale - mean) / std, as from torchvision's ToTensor "
                 "and Normalize."},
    .inputs = {{.name = "src", .help = "the image", .types = VISUM_TYPES_ALL}},
    .outputs = {{.name = "dst", .help = "the tensor, CHW or NCHW", .planar = 1}},
    .options = to_tensor_options,
    .flags = VISUM_OP_ANY_LAYOUT,
    .check = to_tensor_check,
    .shapes = to_tensor_shapes,
    .reach = visum_reach_of_one_pixel,
    .reference = to_tensor_reference,
    .cpu = to_tensor,
    .gpu = to_tensor,
    .trials = (const char *const[]){"dtype=f32 mean=0.1..0.9 std=0.1..0.9",
                                    "dtype=f16 scale=0..2 mean=-1..1", NULL},
    .bench = to_tensor_bench,
};

VISUM_DEFINE_FUNCTIONS(to_tensor)
