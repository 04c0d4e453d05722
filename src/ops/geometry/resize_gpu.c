#include <math.h>
#include <stdlib.h>

#include "ops/filter/filter.h"
#include "ops/geometry/resize_host.h"

#define TWO_TO_FOUR(X, name, channels)                                                             \
    X(name##2_c##channels) X(name##3_c##channels) X(name##4_c##channels)
#define FOR_BYTES(X, name) TWO_TO_FOUR(X, name, 1) TWO_TO_FOUR(X, name, 3) TWO_TO_FOUR(X, name, 4)
#define NARROW_MODULES(X)                                                                          \
    TWO_TO_FOUR(X, resample_narrow, 0) FOR_BYTES(X, resample_narrow) FOR_BYTES(X, resample_sliding)
#define BLOCKS_MODULES(X) FOR_BYTES(X, resample_blocks)
#define DECLARE(name) extern const visum_module visum_module_##name;
#define ADDRESS(name) &visum_module_##name,

NARROW_MODULES(DECLARE)
BLOCKS_MODULES(DECLARE)
extern const visum_module visum_module_resample, visum_module_resample_bytes1,
    visum_module_resample_bytes2, visum_module_resample_bytes3, visum_module_resample_bytes4;

static bool launch_blocks(visum_call *call, const resize_task *task)
{
    static const visum_module *const modules[] = {BLOCKS_MODULES(ADDRESS)};
    const int32_t factor = block_factor(task), channels = (int32_t)call->in[0].channels;
    if (channels == 2 || factor < 2 || factor > BLOCKS_MAX_FACTOR)
        return false;
    const int threads = BLOCKS_THREADS(factor);
    const visum_size tile = {128 * BLOCKS_WORDS(channels) * factor,
                             threads / 32 * BLOCKS_ROWS(factor) * factor};
    resize_blocks_args args = {
        visum_window_frame(call, (visum_size){1, 1}, middle_anchor, VISUM_BORDER_REPLICATE, 0)};
    const visum_module *module = modules[3 * visum_max32(channels - 2, 0) + factor - 2];
    visum_launch(call, module, module->name,
                 visum_plan_tiles(&args.plan, call, &args.frame, tile, threads, 0), &args);
    return true;
}

static bool launch_narrow(visum_call *call, const resize_task *task)
{
    static const visum_module *const modules[] = {NARROW_MODULES(ADDRESS)};
    const visum_image *src = &call->in[0], *dst = &call->out[0];
    const int32_t filter = task->x.axis.filter,
                  taps = visum_max32(visum_max32(task->x.axis.taps, task->y.axis.taps),
                                     overshoots(filter) ? 4 : 2);
    if (taps > NARROW_MAX_TAPS || clips_between(filter) || llabs(src->row_stride) > INT32_MAX ||
        visum_max(visum_row_bytes(src), visum_row_bytes(dst)) > INT32_MAX ||
        (task->in_integers ? src->channels == 2 : src->type == VISUM_U8 || is_nearest(filter)))
        return false;
    resize_narrow_args args = {
        visum_view_of(src),     visum_view_of(dst), task->x.axis,
        task->y.axis,           task->x.offset,     task->y.offset,
        (int32_t)src->channels, src->type,          task->rounding.halves_up};
    const int64_t columns = dst->width * (task->in_integers ? 1 : dst->channels);
    /* More rows spread the cost of the weights, so long as the GPU has threads enough. */
    const bool slides = task->in_integers && 2 * task->y.axis.scale < taps;
    int32_t rows = NARROW_MAX_ROWS / (slides ? 1 : 2);
    while (rows > 4 && columns * dst->height * dst->batch / rows <
                           (int64_t)(task->in_integers ? 768 : 1536) * call->gpu->multiprocessors)
        rows /= 2;
    const int64_t blocks = visum_plan_grid(&args.grid, columns, dst->height,
                                           (visum_size){NARROW_THREADS, rows}, dst->batch);
    const visum_module *module =
        modules[3 * (!task->in_integers ? 0 : visum_max(src->channels - 1, 1)) + (slides ? 9 : 0) +
                taps - 2];
    visum_launch(call, module, module->name,
                 (visum_grid){blocks, NARROW_THREADS, NARROW_SHARED_BYTES}, &args);
    return true;
}

void visum_add_needs(resize_needs *needs, const resize_axis *x, const resize_axis *y)
{
    needs->x_taps = visum_max32(needs->x_taps, x->taps);
    needs->y_taps = visum_max32(needs->y_taps, y->taps);
    needs->rows_per_result = fmax(needs->rows_per_result, skips_rows(y) ? y->taps : y->scale);
}

/* Returns the bytes of shared memory. */
static int64_t size_tile(resize_tiling *tiling, const resize_needs *needs, int32_t channels)
{
    tiling->x_pairs = (needs->x_taps + 1) / 2;
    tiling->y_pairs = (needs->y_taps + 1) / 2;
    tiling->slots = (int32_t)((tiling->rows - 1) * needs->rows_per_result + 1.001) + needs->y_taps;
    const int64_t per_column =
        4 * (1 + tiling->x_pairs) + tiling->slots * slot_pixel_bytes(channels);
    return (per_column << tiling->column_bits) +
           4 * (int64_t)(tiling->rows * (1 + tiling->y_pairs) + tiling->slots) + 16;
}

visum_grid visum_plan_resize_tiles(resize_tiling *tiling, const resize_needs *needs,
                                   int32_t channels, visum_size size, int64_t batch)
{
    enum { USUAL_BYTES = 20 << 10, MOST_BYTES = 48 << 10 };
    *tiling = (resize_tiling){.column_bits = channels == 1 ? 7 : 6, .rows = 64};
    while (tiling->column_bits > 5 && (1 << tiling->column_bits) >= 2 * size.width)
        tiling->column_bits--;
    /* Few rows waste work, since neighbouring tiles resample some of the same. */
    while (tiling->rows > 8 && size_tile(tiling, needs, channels) > USUAL_BYTES)
        tiling->rows /= 2;
    while (size_tile(tiling, needs, channels) > MOST_BYTES) {
        if (tiling->column_bits > 5 || tiling->rows == 1)
            tiling->column_bits--;
        else
            tiling->rows /= 2;
    }
    return (visum_grid){visum_plan_grid(&tiling->grid, size.width, size.height,
                                        (visum_size){1 << tiling->column_bits, tiling->rows},
                                        batch),
                        RESIZE_THREADS, size_tile(tiling, needs, channels)};
}

static void launch_bytes(visum_call *call, const resize_task *task)
{
    static const visum_module *const modules[] = {
        &visum_module_resample_bytes1, &visum_module_resample_bytes2, &visum_module_resample_bytes3,
        &visum_module_resample_bytes4};
    const visum_image *dst = &call->out[0];
    resize_bytes_args args = {visum_view_of(&call->in[0]),
                              visum_view_of(dst),
                              task->x.axis,
                              task->y.axis,
                              task->x.offset,
                              task->y.offset};
    resize_needs needs = {0};
    visum_add_needs(&needs, &args.x, &args.y);
    const visum_grid grid =
        visum_plan_resize_tiles(&args.tiling, &needs, (int32_t)dst->channels,
                                (visum_size){task->x.count, task->y.count}, dst->batch);
    visum_launch(call, modules[dst->channels - 1], modules[dst->channels - 1]->name, grid, &args);
}

static void launch_general(visum_call *call, resize_general_args *args)
{
    const int64_t blocks =
        visum_plan_grid(&args->grid, args->dst.width * args->channels, args->dst.height,
                        (visum_size){RESIZE_THREADS, GENERAL_ROWS}, args->dst.batch);
    visum_launch(call, &visum_module_resample,
                 is_nearest(args->x.axis.filter) ? "resample_nearest" : "resample_floats",
                 (visum_grid){blocks, RESIZE_THREADS, 0}, args);
}

void visum_resize_gpu(visum_call *call, resize_task task)
{
    if (launch_blocks(call, &task) || launch_narrow(call, &task))
        return;
    if (task.in_integers) {
        launch_bytes(call, &task);
        return;
    }
    const visum_image *src = &call->in[0], *dst = &call->out[0];
    resize_general_args args = {
        visum_view_of(src), visum_view_of(dst), src->channels, src->type, src->type, task.x, task.y,
        task.rounding};
    for (axis_table *table = &args.x; table; table = table == &args.x ? &args.y : NULL) {
        table->firsts = visum_scratch(call, 4 * (int64_t)table->count);
        table->weights = visum_scratch(call, 4 * (int64_t)table->count * table->axis.taps);
    }
    visum_launch(call, &visum_module_resample, "resample_tables",
                 (visum_grid){visum_div_up(dst->width + dst->height, 64), 64, 0}, &args);
    /* With many taps, each row is resampled only once, into scratch. */
    if ((int64_t)task.x.axis.taps * task.y.axis.taps > 36) {
        const visum_image between = visum_scratch_image(call, VISUM_F32, dst->width, src->height,
                                                        src->channels, src->batch);
        resize_general_args rows = args;
        rows.dst = args.src = visum_view_of(&between);
        rows.dst_type = args.type = VISUM_F32;
        rows.y.firsts = args.x.firsts = NULL;
        rows.rounding.halves_up = false;
        launch_general(call, &rows);
    }
    launch_general(call, &args);
}
