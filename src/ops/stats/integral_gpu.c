/* integral: the GPU's driver. It needs no scratch: partial sums lie in the table itself. */
#include "ops/stats/integral_drivers.h"

extern const visum_module visum_module_integral_bands32, visum_module_integral_bands64,
    visum_module_integral_lines;

enum { WARP = 32, LEAST_BAND_ELEMENTS = 64 };

static bool suits_bands(const integral_task *task)
{
    const int64_t elements = task->src.width * task->channels;
    return task->kind != VISUM_INTEGRAL_TILTED && task->type <= VISUM_S16 &&
           (task->arithmetic != INTEGRAL_REAL || visum_integral_is_whole(task)) &&
           task->channels <= BAND_MAX_CHANNELS && elements >= LEAST_BAND_ELEMENTS &&
           visum_max(elements, task->src.height) <= BAND_MAX_SIDE;
}

typedef struct band_kernels {
    const visum_module *module;
    const char *tops, *packed_tops, *bands, *gray_bands;
} band_kernels;

static bool rows_are_words(const integral_task *task)
{
    const int64_t sizes =
        task->src.width * task->channels | task->src.row_stride | task->src.batch_stride;
    return task->type == VISUM_U8 && !(((uintptr_t)task->src.data | (uintptr_t)sizes) & 3);
}

static void launch_tops(visum_call *call, const band_kernels *kernels,
                        const integral_bands_args *args)
{
    const bool packed = rows_are_words(&args->task);
    const int64_t turns =
        visum_div_up(args->bands - 1, packed ? TOPS_PACKED_WARP_BANDS : TOPS_WARP_BANDS);
    const int64_t threads = WARP * visum_div_up(turns, visum_div_up(turns, TOPS_MAX_WARPS));
    const int64_t thread_bytes =
        integral_entry_size(args->task.arithmetic) + (packed ? 4 * TOPS_PACKED_WARP_BANDS : 0);
    visum_launch(
        call, kernels->module, packed ? kernels->packed_tops : kernels->tops,
        (visum_grid){args->task.src.batch * args->strips, (int)threads, threads * thread_bytes},
        args);
}

static void launch_bands(visum_call *call, const integral_task *task)
{
    static const band_kernels narrow = {&visum_module_integral_bands32, "integral_tops32",
                                        "integral_packed_tops32", "integral_bands32",
                                        "integral_gray_bands32"};
    static const band_kernels wide = {&visum_module_integral_bands64, "integral_tops64",
                                      "integral_packed_tops64", "integral_bands64",
                                      "integral_gray_bands64"};
    const int64_t entry_size = integral_entry_size(task->arithmetic);
    const band_kernels *kernels = entry_size == 4 ? &narrow : &wide;
    integral_bands_args args = {*task, (int32_t)visum_div_up(task->table.height, BAND_ROWS),
                                (int32_t)visum_div_up(task->src.width * task->channels, WARP)};
    if (task->arithmetic == INTEGRAL_REAL)
        args.task.arithmetic = INTEGRAL_WHOLE_F64;
    if (args.bands > 1)
        launch_tops(call, kernels, &args);
    const bool gray = task->type == VISUM_U8 && task->channels == 1;
    visum_launch(call, kernels->module, gray ? kernels->gray_bands : kernels->bands,
                 (visum_grid){task->src.batch * args.bands, BAND_THREADS,
                              entry_size * BAND_ROWS * BAND_TILE_WIDTH},
                 &args);
}

static void launch_lines(visum_call *call, const integral_task *task, integral_direction direction)
{
    const int64_t width = task->table.width, height = task->table.height;
    integral_lines_args args = {*task, width, height, direction};
    if (direction == ALONG_ROWS) {
        args.lines = height;
        args.steps = width;
    } else if (direction != DOWN_COLUMNS) {
        args.lines = width + height - 1;
        args.steps = visum_min(height, width + WARP - 1);
    }
    args.lines *= task->channels;
    const int64_t blocks = visum_div_up(args.lines * task->src.batch, WARP);
    if (task->arithmetic == INTEGRAL_WRAP32 && task->type <= VISUM_S32 &&
        task->kind == VISUM_INTEGRAL_TILTED) {
        const int64_t threads =
            visum_min(WARP * visum_div_up(args.steps, LINES_RUN), LINES_THREADS);
        visum_launch(call, &visum_module_integral_lines, "integral_tilted32",
                     (visum_grid){blocks, (int)threads, threads * 2 * (int64_t)sizeof(uint32_t)},
                     &args);
        return;
    }
    visum_launch(call, &visum_module_integral_lines, "integral_lines",
                 (visum_grid){blocks, LINES_THREADS,
                              (int64_t)sizeof(uint64_t) * LINES_STEPS * LINES_TILE_WIDTH},
                 &args);
}

void visum_integral_gpu(visum_call *call)
{
    const integral_task task = visum_integral_task(call);
    if (suits_bands(&task)) {
        launch_bands(call, &task);
        return;
    }
    if (task.kind == VISUM_INTEGRAL_TILTED) {
        launch_lines(call, &task, DOWN_RIGHT);
        launch_lines(call, &task, DOWN_LEFT);
    } else {
        launch_lines(call, &task, ALONG_ROWS);
    }
    launch_lines(call, &task, DOWN_COLUMNS);
}
