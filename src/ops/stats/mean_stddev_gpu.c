/* mean_stddev: the GPU's driver. It makes one launch. */
#include "ops/stats/gpu_plans.h"
#include "ops/stats/mean_stddev_drivers.h"

extern const visum_module visum_module_mean_stddev_exact, visum_module_mean_stddev_real;

typedef struct packed_kernels {
    const visum_module *module;
    const char *plain, *masked;
} packed_kernels;

#define FOR_CHANNELS(X, bits) X(bits##x1) X(bits##x2) X(bits##x3) X(bits##x4)
#define FOR_PIXELS(X) FOR_CHANNELS(X, _8) FOR_CHANNELS(X, _16) FOR_CHANNELS(X, _32)
#define DECLARE_MODULE(pixel) extern const visum_module visum_module_mean_stddev##pixel;
#define LIST_KERNELS(pixel)                                                                        \
    {&visum_module_mean_stddev##pixel, "mean_stddev" #pixel, "mean_stddev" #pixel "_masked"},

FOR_PIXELS(DECLARE_MODULE)
static const packed_kernels packed_table[] = {FOR_PIXELS(LIST_KERNELS)};

static bool can_pack(const mean_stddev_task *task)
{
    const int64_t size = visum_element_size(task->type);
    /* Only then does a pixel ever start at a multiple of 16. */
    const bool meets_alignment =
        task->channels == 3 || visum_rows_are_aligned(&task->src, task->channels * size);
    return (task->type <= VISUM_S16 || task->type == VISUM_F32) &&
           task->channels <= PACKED_MAX_CHANNELS && meets_alignment &&
           task->src.width * task->src.height <= PACKED_MAX_PIXELS;
}

static void plan_rows(mean_stddev_packed_args *args, int64_t group_pixels, int64_t threads)
{
    const mean_stddev_task *task = &args->task;
    const int64_t width = task->src.width;
    const bool aligned = visum_rows_are_aligned(&task->src, 16) &&
                         (!task->mask.data || visum_rows_are_aligned(&task->mask, group_pixels));
    const int64_t margin = task->mask.data && !aligned ? PACKED_MASK_MARGIN : 0;
    const int64_t groups = visum_max(width / group_pixels, 1);
    args->image_threads = (uint32_t)threads;
    args->margin = (uint32_t)margin;
    args->groups_per_row = (uint32_t)groups;
    args->edge_pixels = (uint32_t)(aligned ? width % group_pixels
                                           : visum_min(width, 2 * (margin + group_pixels - 1)));
    args->step_x = (uint32_t)(threads % groups);
    args->step_y = (uint32_t)(threads / groups);
}

static void launch_packed(visum_call *call, mean_stddev_task task)
{
    const int size = visum_element_size(task.type);
    const int64_t group_pixels = 16 / size, pixels = task.src.width * task.src.height;
    const int64_t turns =
        visum_div_up(pixels, group_pixels * PACKED_GROUPS_IN_FLIGHT(task.channels));
    const int threads = (int)visum_min(visum_round_up(turns, WARP), PACKED_THREADS);
    const int64_t parts = visum_clamp(
        visum_count_parts(call, PACKED_RESIDENT, visum_div_up(turns, threads), task.src.batch),
        visum_div_up(pixels, (int64_t)threads * PACKED_THREAD_PIXELS), threads);

    mean_stddev_packed_args args = {.task = task, .sign_bits = sign_bits_of(task.type)};
    args.task.parts = parts;
    if (parts > 1)
        args.totals = visum_scratch_zeroed(
            call, task.src.batch * packed_totals(task.type, task.channels, parts) * 8);
    plan_rows(&args, group_pixels, parts * threads);

    const packed_kernels *kernels =
        &packed_table[(int64_t)(size / 2) * PACKED_MAX_CHANNELS + task.channels - 1];
    const visum_grid grid = {task.src.batch * parts, threads,
                             PACKED_SHARED_HEADER + (2 * task.channels + 1) * threads * 8};
    visum_launch(call, kernels->module, task.mask.data ? kernels->masked : kernels->plain, grid,
                 &args);
}

static const char *general_kernel(visum_type type)
{
    static const char *const exact[] = {"mean_stddev_exact8", "mean_stddev_exact16",
                                        "mean_stddev_exact32"};
    static const char *const real[] = {"mean_stddev_real16", "mean_stddev_real32",
                                       "mean_stddev_real64"};
    const int size = visum_element_size(type);
    return sums_exactly(type) ? exact[size / 2] : real[size / 4];
}

static pixel_step step_by(const visum_view *view, int64_t pixel_bytes, int64_t pixels)
{
    const int64_t row_stride = view->height > 1 ? view->row_stride : 0;
    return (pixel_step){pixels / view->width * row_stride + pixels % view->width * pixel_bytes,
                        row_stride - view->width * pixel_bytes};
}

static void launch_general(visum_call *call, mean_stddev_task task)
{
    const int64_t pixels = task.src.width * task.src.height;
    /* Narrow tiles leave a block several teams, to share the reading of the parts. */
    const int64_t tiles = visum_div_up(task.channels, 2 * (int64_t)WARP);
    const int64_t tile_channels = visum_div_up(task.channels, tiles);
    const int64_t turns = visum_div_up(pixels, GENERAL_LOADS);
    const int64_t teams = visum_min(GENERAL_THREADS / tile_channels, turns);
    const int64_t rounds = visum_div_up(turns, teams);
    /* With more, the last block would take longer to merge the parts than to sum its own. */
    const int64_t most_parts = (int64_t)visum_sqrtd((double)(rounds * teams));
    const int64_t parts = visum_min(
        visum_count_parts(call, GENERAL_RESIDENT, rounds, task.src.batch * tiles), most_parts);

    const int64_t step = parts * teams, pixel_bytes = task.channels * visum_element_size(task.type);
    mean_stddev_general_args args = {.task = task,
                                     .src_step = step_by(&task.src, pixel_bytes, step),
                                     .mask_step = task.mask.data ? step_by(&task.mask, 1, step)
                                                                 : (pixel_step){0},
                                     .step_x = step % task.src.width,
                                     .thread_pixels = pixels / step,
                                     .spare_pixels = pixels % step,
                                     .tile_channels = (int32_t)tile_channels,
                                     .tiles = (int32_t)tiles,
                                     .teams = (int32_t)teams};
    visum_mean_stddev_divide(call, &args.task, parts);
    if (parts > 1)
        args.arrivals = visum_scratch_zeroed(call, task.src.batch * tiles * 4);
    const int threads = (int)visum_round_up(teams * tile_channels, WARP);
    const visum_grid grid = {task.src.batch * tiles * parts, threads,
                             (threads + 1) * (int64_t)sizeof(moments)};
    visum_launch(call,
                 sums_exactly(task.type) ? &visum_module_mean_stddev_exact
                                         : &visum_module_mean_stddev_real,
                 general_kernel(task.type), grid, &args);
}

void visum_mean_stddev_gpu(visum_call *call)
{
    const mean_stddev_task task = visum_mean_stddev_task(call);
    if (can_pack(&task))
        launch_packed(call, task);
    else
        launch_general(call, task);
}
