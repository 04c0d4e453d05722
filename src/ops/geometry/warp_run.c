#include "core/move.h"
#include "ops/geometry/warp_host.h"
#include "ops/layout/fill.h"

#define BY_KIND(X, channels)                                                                       \
    X(sample_affine##channels)                                                                     \
    X(sample_perspective##channels) X(sample_maps##channels) X(sample_flow##channels)
#define MODULES(X)                                                                                 \
    X(sample_taps1)                                                                                \
    X(sample_taps2) X(sample_taps4) X(sample_taps8) BY_KIND(X, 1) BY_KIND(X, 3) BY_KIND(X, 4)
#define DECLARE(name) extern const visum_module visum_module_##name;
#define ADDRESS(name) &visum_module_##name,

MODULES(DECLARE)
extern const visum_module visum_module_sample_linear_f32, visum_module_sample_cubic_f32,
    visum_module_sample_cubic_rgb;

typedef struct warp_task {
    warp_args args;
    visum_list value;
} warp_task;

VISUM_INLINE void sample_type(uint32_t bits[4], const warp_args *args, int64_t image, position at,
                              visum_type type)
{
    if (args->interpolation == VISUM_LINEAR)
        sample_pixel(bits, args, image, at, 2, type, args->channels);
    else
        sample_pixel(bits, args, image, at, 1, type, args->channels);
}

void visum_warp_pixel(const warp_args *args, int64_t image, int32_t x, int32_t y, position at)
{
    uint32_t bits[4] = {0};
    if (args->interpolation == VISUM_CUBIC)
        sample_pixel(bits, args, image, at, 4, args->type, args->channels);
    else if (args->interpolation == VISUM_LANCZOS)
        sample_pixel(bits, args, image, at, 8, args->type, args->channels);
    else
        VISUM_WITH_SAMPLE_TYPE(args->type, sample_type, bits, args, image, at);
    for (int c = 0; c < args->channels; c++)
        visum_write_bits(visum_row(&args->dst, image, y), (int64_t)x * args->channels + c,
                         args->type, bits[c]);
}

static void warp_reference(const warp_args *args)
{
    for (int64_t image = 0; image < args->dst.batch; image++)
        for (int32_t y = 0; y < args->dst.height; y++)
            for (int32_t x = 0; x < args->dst.width; x++)
                visum_warp_pixel(
                    args, image, x, y,
                    map_position(args, args->matrices ? &args->matrices[image] : &args->matrix,
                                 image, x, y, args->kind));
}

static const visum_module *choose_module(const warp_args *args)
{
    static const visum_module *const modules[] = {MODULES(ADDRESS)};
    const int taps = taps_of(args->interpolation);
    if (args->type == VISUM_F32 && args->channels == 1 && (taps == 2 || taps == 4))
        return taps == 2 ? &visum_module_sample_linear_f32 : &visum_module_sample_cubic_f32;
    if (args->type == VISUM_U8 && args->channels == 3 && taps == 4)
        return &visum_module_sample_cubic_rgb;
    if (args->type != VISUM_U8 || args->interpolation != VISUM_LINEAR || args->channels == 2)
        return modules[__builtin_ctz((unsigned)taps)];
    return modules[4 + WARP_KINDS * visum_max32(args->channels - 2, 0) + args->kind];
}

static void warp_channels(visum_call *call, int64_t first_channel)
{
    const warp_task *task = call->options;
    warp_args args = task->args;
    args.src = visum_view_of(&call->in[0]);
    args.dst = visum_view_of(&call->out[0]);
    args.channels = (int32_t)call->in[0].channels;
    args.type = call->in[0].type;
    for (int c = 0; c < args.channels; c++)
        visum_narrow_values((uint8_t *)&args.outside[c], args.type, 1,
                            &(double){visum_for_channel(&task->value, first_channel + c, 0)}, 1);
    const visum_size tile = call->gpu ? (visum_size){32, WARP_TILE_ROWS}
                                      : (visum_size){CPU_WARP_COLUMNS, CPU_WARP_ROWS};
    const int64_t tiles =
        visum_plan_grid(&args.grid, args.dst.width, args.dst.height, tile, args.dst.batch);
    /* Room for a tile at any angle, if it is not shrunk. */
    args.shared_bytes =
        reads_maps(args.kind)
            ? 0
            : (int32_t)visum_min(
                  WARP_TERMS_BYTES + 80 * (80 * visum_pixel_bytes(&call->in[0]) + 48), 48 << 10);
    if (call->gpu)
        visum_launch(call, choose_module(&args), choose_module(&args)->name,
                     (visum_grid){tiles, WARP_THREADS, args.shared_bytes}, &args);
    else if (call->stream->device.level != VISUM_CPU_REFERENCE)
        visum_parallel(call, tiles, visum_warp_tile_for(call), &args);
    else if (visum_call_live(call))
        warp_reference(&args);
}

void visum_run_warp(visum_call *call, warp_args args, visum_list value)
{
    const void *options = call->options;
    args.interpolation =
        args.interpolation == VISUM_NEAREST_EXACT ? VISUM_NEAREST : args.interpolation;
    const warp_task task = {args, value};
    call->options = &task;
    visum_by_channels(call, 4, warp_channels);
    call->options = options;
}
