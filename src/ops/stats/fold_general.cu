/* Folds for any type, layout and number of channels. It is compiled as KERNEL for EXTREMES, for the
 * other folds of REALS, and for those of integers. */
#include "cuda/reduce.h"
#include "ops/stats/fold.h"

/* What one thread folds. */
typedef struct assignment {
    int64_t image, tile, part, result;
    int32_t team;
    bool active;
} assignment;

VISUM_INLINE fold_kind kind_of(const fold_task *task)
{
    /* The comparison lets the compiler leave out the code for extremes. */
    return EXTREMES ? FOLD_EXTREMES : task->kind > FOLD_EXTREMES ? task->kind : (fold_kind)FOLD_SUM;
}

VISUM_INLINE assignment find_assignment(const fold_general_args *args)
{
    const uint32_t block = (uint32_t)visum_block(), parts = (uint32_t)args->task.parts;
    assignment mine;
    mine.part = block % parts;
    mine.tile = block / parts % (uint32_t)args->tiles;
    mine.image = block / parts / (uint32_t)args->tiles;
    mine.team = visum_thread() / args->tile_results;
    mine.result = mine.tile * args->tile_results + visum_thread() % args->tile_results;
    mine.active = mine.team < args->teams && mine.result < fold_results(&args->task);
    return mine;
}

/* An element and its companions. `counts` is 0 past the end, and where the mask is. */
typedef struct element {
    uint64_t bits, other;
    uint32_t counts;
} element;

VISUM_INLINE element load_element(const fold_task *task, const uint8_t *src, int64_t image,
                                  int64_t x, int64_t y, int64_t channel)
{
    const int size = task->format.size;
    const int64_t offset = (x * task->channels + channel) * size;
    element loaded = {0, 0, 0};
    if (y >= task->src.height)
        return loaded;
    loaded.bits = visum_load_bits(src + (y * task->src.row_stride + offset), size);
    if (!EXTREMES && task->other.data)
        loaded.other = visum_load_bits(visum_row(&task->other, image, y) + offset, size);
    loaded.counts = task->mask.data ? visum_row(&task->mask, image, y)[x] : 1;
    return loaded;
}

VISUM_INLINE void fold_channel(fold_state *state, const fold_general_args *args, assignment mine,
                               int64_t channel)
{
    const fold_task *task = &args->task;
    const uint8_t *src = fold_image(&task->src, task->lines, mine.image);
    int64_t pixel = mine.part * args->teams + mine.team;
    int64_t y = pixel / task->src.width, x = pixel - y * task->src.width;
    while (y < task->src.height) {
        element loaded[FOLD_GENERAL_LOADS];
        VISUM_UNROLL
        for (int i = 0; i < FOLD_GENERAL_LOADS; i++) {
            loaded[i] = load_element(task, src, mine.image, x, y, channel);
            x += args->step_x;
            y += args->step_y + (x >= task->src.width);
            x -= x >= task->src.width ? task->src.width : 0;
        }
        VISUM_UNROLL
        for (int i = 0; i < FOLD_GENERAL_LOADS; i++, pixel += task->parts * args->teams)
            if (loaded[i].counts)
                fold_add(state, loaded[i].bits, loaded[i].other, pixel, kind_of(task), REALS,
                         task->format);
    }
}

/* Leaves the states of all teams with the first. */
VISUM_INLINE void merge_teams(fold_state *state, const fold_general_args *args, int32_t team)
{
    fold_state *mine = (fold_state *)visum_shared() + 1 + visum_thread();
    VISUM_NO_UNROLL
    for (int32_t teams = args->teams; teams > 1; teams = (teams + 1) / 2) {
        const int32_t half = (teams + 1) / 2;
        if (team >= half && team < teams)
            *mine = *state;
        visum_barrier();
        if (team + half < teams)
            fold_merge(state, mine[(int64_t)half * args->tile_results], kind_of(&args->task),
                       REALS);
    }
}

VISUM_INLINE fold_state *partial_of(const fold_task *task, assignment mine, int64_t part)
{
    return task->partials + ((mine.image * task->parts + part) * fold_results(task) + mine.result);
}

VISUM_INLINE word_pair load_fresh_pair(const word_pair *from)
{
    const word_pair pair = {visum_load_fresh64(&from->low), visum_load_fresh64(&from->high)};
    return pair;
}

VISUM_INLINE fold_state gather_parts(const fold_general_args *args, assignment mine)
{
    fold_state state = {{0, 0}, {0, 0}};
    VISUM_NO_UNROLL
    for (int64_t part = mine.team; mine.active && part < args->task.parts; part += args->teams) {
        const fold_state *stored = partial_of(&args->task, mine, part);
        fold_state partial = {load_fresh_pair(&stored->first), {0, 0}};
        if (EXTREMES)
            partial.second = load_fresh_pair(&stored->second);
        fold_merge(&state, partial, kind_of(&args->task), REALS);
    }
    return state;
}

VISUM_KERNEL(KERNEL, fold_general_args, FOLD_GENERAL_THREADS, FOLD_GENERAL_RESIDENT)
{
    const fold_task *task = &args.task;
    const assignment mine = find_assignment(&args);
    const bool leads = mine.active && mine.team == 0;
    fold_state state = {{0, 0}, {0, 0}};
    /* One channel, or all if they have one result. */
    for (int64_t c = mine.result; mine.active && c < task->channels; c += fold_results(task))
        fold_channel(&state, &args, mine, c);
    merge_teams(&state, &args, mine.team);
    if (task->parts > 1) {
        if (leads)
            *partial_of(task, mine, mine.part) = state;
        if (!visum_block_is_last(&args.arrivals[mine.image * args.tiles + mine.tile],
                                 (uint32_t)task->parts, (uint32_t *)visum_shared()))
            return;
        state = gather_parts(&args, mine);
        merge_teams(&state, &args, mine.team);
    }
    if (leads)
        fold_store(task, mine.image, mine.result, state, kind_of(task), REALS);
}
