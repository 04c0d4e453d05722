/* Folds: the GPU's driver. It makes one launch. */
#include "ops/stats/fold_drivers.h"
#include "ops/stats/gpu_plans.h"

/* Each of these modules has one kernel, of its own name. */
#define FOR_SIZES(X, stem) X(stem##_8) X(stem##_16) X(stem##_32)
#define FOR_GENERAL(X) X(fold_integers) X(fold_reals) X(fold_extremes)
#define DECLARE_MODULE(name) extern const visum_module visum_module_##name;
#define LIST_MODULE(name) &visum_module_##name,

FOR_SIZES(DECLARE_MODULE, sum)
FOR_SIZES(DECLARE_MODULE, min_max)
FOR_SIZES(DECLARE_MODULE, norm)
FOR_SIZES(DECLARE_MODULE, reduce)
FOR_GENERAL(DECLARE_MODULE)
extern const visum_module visum_module_min_max_8x3, visum_module_min_max_8x4,
    visum_module_min_max_16xn, visum_module_min_max_32xn;

static bool has_packed_type(const fold_task *task)
{
    return task->format.type <= VISUM_S16 || task->format.type == VISUM_F32;
}

static const visum_module *packed_module(const fold_task *task)
{
    static const visum_module *const modules[][3] = {{FOR_SIZES(LIST_MODULE, sum)},
                                                     {FOR_SIZES(LIST_MODULE, min_max)},
                                                     {FOR_SIZES(LIST_MODULE, norm)}};
    const int size = task->format.size;
    if (task->kind != FOLD_EXTREMES || task->channels == 1)
        return modules[visum_min(task->kind, FOLD_NONZERO)][size / 2];
    if (size == 1)
        return task->channels == 3 ? &visum_module_min_max_8x3 : &visum_module_min_max_8x4;
    return size == 2 ? &visum_module_min_max_16xn : &visum_module_min_max_32xn;
}

/* Whether the totals are sums of integers that are not negative and stay under 2^52. */
static bool suits_atomics(const fold_task *task)
{
    const int size = task->format.size;
    return size < 4 &&
           (task->kind == FOLD_NONZERO || task->kind == FOLD_L1 ||
            (task->kind == FOLD_L2 && size == 1) || (task->kind == FOLD_SUM && !task->format.sign));
}

static bool launch_packed(visum_call *call, const fold_task *task)
{
    const int64_t images = fold_images(task);
    if (!has_packed_type(task) || task->channels > CHUNK_MAX_CHANNELS)
        return false;
    /* Fewer parts are gathered sooner. Elsewhere a second block gains more, by hiding waits. */
    const bool is_lone_search =
        task->kind == FOLD_EXTREMES && images * task->channels == 1 && !task->mask.data;
    const int resident = is_lone_search ? 1 : 2;
    const chunk_request request = {.src = task->src,
                                   .other = task->other,
                                   .mask = task->mask,
                                   .type = task->format.type,
                                   .channels = task->channels,
                                   .images = images,
                                   .most_threads = FOLD_PACKED_THREADS / resident,
                                   .resident = resident};
    fold_packed_args args = {.task = *task};
    int threads = 0;
    if (!visum_plan_chunks(call, &request, &args.plan, &threads, &args.task.parts))
        return false;
    const int64_t parts = args.task.parts;
    const int64_t words = fold_results(task) * (task->kind == FOLD_EXTREMES ? 2 : 1);
    if (parts > 1) {
        args.adds_atomically = suits_atomics(task);
        args.exchange_words = (uint32_t)(args.adds_atomically ? words : 1 + words * parts);
        args.exchange = visum_scratch_zeroed(call, images * args.exchange_words * 8);
    }
    for (int lane = 0; lane < CHUNK_BYTES; lane++)
        args.slot_weights[lane % task->channels][lane / 4] |= 1U << lane % 4 * 8;
    const visum_module *module = packed_module(task);
    visum_launch(call, module, module->name,
                 (visum_grid){images * parts, threads, (1 + words * threads) * 8}, &args);
    return true;
}

static void launch_general(visum_call *call, const fold_task *task)
{
    static const visum_module *const modules[] = {FOR_GENERAL(LIST_MODULE)};
    const int64_t pixels = task->src.width * task->src.height, images = fold_images(task);
    /* Narrow tiles leave a block several teams, to share the reading of the parts. */
    const int64_t tiles = visum_div_up(fold_results(task), 2 * (int64_t)WARP);
    const int64_t tile_results = visum_div_up(fold_results(task), tiles);
    const int64_t turns = visum_div_up(pixels, FOLD_GENERAL_LOADS);
    const int64_t teams = visum_min(FOLD_GENERAL_THREADS / tile_results, turns);
    const int64_t rounds = visum_div_up(turns, teams);
    /* With more, the last block would take longer to merge the parts than to fold its own. */
    const int64_t most_parts = (int64_t)visum_sqrtd((double)(rounds * teams));
    const int64_t parts = visum_min(
        visum_count_parts(call, FOLD_GENERAL_RESIDENT, rounds, images * tiles), most_parts);

    fold_general_args args = {.task = *task,
                              .step_x = parts * teams % task->src.width,
                              .step_y = parts * teams / task->src.width,
                              .tile_results = (int32_t)tile_results,
                              .tiles = (int32_t)tiles,
                              .teams = (int32_t)teams};
    visum_fold_divide(call, &args.task, parts);
    if (parts > 1)
        args.arrivals = visum_scratch_zeroed(call, images * tiles * 4);
    const int threads = (int)visum_round_up(teams * tile_results, WARP);
    const visum_grid grid = {images * tiles * parts, threads,
                             (threads + 1) * (int64_t)sizeof(fold_state)};
    const visum_module *module = modules[task->kind == FOLD_EXTREMES ? 2 : folds_reals(task)];
    visum_launch(call, module, module->name, grid, &args);
}

void visum_fold_gpu(visum_call *call, const fold_task *task)
{
    if (!launch_packed(call, task))
        launch_general(call, task);
}

void visum_fold_strips_gpu(visum_call *call, const fold_task *task)
{
    static const visum_module *const modules[] = {FOR_SIZES(LIST_MODULE, reduce)};
    const int size = task->format.size;
    const int64_t height = task->src.height;
    const int64_t strips = visum_div_up(task->channels * size, 4 * (int64_t)STRIP_WORDS);
    /* A few long strips would leave most of the GPU idle. */
    const bool is_narrow = height > 32 * STRIP_THREADS / STRIP_WORDS * strips * task->src.batch;
    if (!has_packed_type(task) || height > STRIP_MAX_ROWS || is_narrow) {
        visum_fold_gpu(call, task);
        return;
    }
    reduce_strips_args args = {visum_rows_are_aligned(&task->src, 4) ? 0 : 4 / size, *task};
    args.task.parts = strips;
    /* Where the strips are many, smaller blocks let them all run at once. */
    const int64_t waves = visum_div_up(strips * task->src.batch, call->gpu->multiprocessors);
    const int64_t most = STRIP_THREADS / visum_min(waves, 4) / WARP * WARP;
    const int64_t threads =
        visum_min(visum_round_up(visum_div_up(height, STRIP_LOADS) * STRIP_WORDS, WARP), most);
    const visum_module *module = modules[size / 2];
    visum_launch(call, module, module->name,
                 (visum_grid){strips * task->src.batch, (int)threads, 4 * threads}, &args);
}
