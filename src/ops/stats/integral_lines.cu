/* integral: the general path, for any type and kind.
 *
 * A block takes 32 lines through the table, a stretch at a time. All its threads move a stretch
 * between memory and a tile, but one warp sums it, in order, so doubles round as on the CPU. */
#include "cuda/scan.h"
#include "ops/stats/integral.h"

enum { TEAM = LINES_THREADS / 32, THREAD_STEPS = LINES_STEPS / TEAM };

/* Elements that lie evenly along a line. Only those of steps first..end-1 exist. */
typedef struct track {
    uint8_t *origin;
    int64_t offset, stride; /* in bytes from the origin: of step 0; of each step */
    int64_t first, end;
    int size;
} track;

/* Where a line is at step 0, and how it moves. */
typedef struct course {
    int64_t image, channel, x, y;
    int32_t dx, dy;
} course;

VISUM_INLINE course course_of(const integral_lines_args *args, int64_t line)
{
    const int64_t image = line / args->lines, element = line - image * args->lines;
    const int64_t place = element / args->task.channels;
    course way = {image, element - place * args->task.channels, place, 0, 0, 1};
    if (args->direction == ALONG_ROWS) {
        way.x = way.dy = 0;
        way.y = place;
        way.dx = 1;
    } else if (args->direction != DOWN_COLUMNS) {
        way.dx = args->direction == DOWN_RIGHT ? 1 : -1;
        way.x -= way.dx > 0 ? args->task.table.height - 1 : 0;
        /* Skips rows above the table's side, but keeps neighbours on one row. */
        way.y = visum_max(way.dx > 0 ? -way.x : way.x - args->task.table.width + 1, 0) / 32 * 32;
        way.x += way.dx * way.y;
    }
    return way;
}

/* Keeps the steps at which a coordinate is in 0..size-1. */
VISUM_INLINE void clip(track *along, int64_t start, int32_t change, int64_t size)
{
    if (change) {
        const int64_t first = change > 0 ? -start : start - size + 1;
        along->first = visum_max(along->first, first);
        along->end = visum_min(along->end, first + size);
    } else if (start < 0 || start >= size) {
        along->end = 0;
    }
}

VISUM_INLINE track track_of(const visum_view *view, int64_t channels, int size, course way)
{
    track along = {view->data,
                   way.image * view->batch_stride + way.y * view->row_stride +
                       (way.x * channels + way.channel) * size,
                   way.dy * view->row_stride + way.dx * channels * size,
                   0,
                   way.image < view->batch ? INT64_MAX : 0,
                   size};
    clip(&along, way.x, way.dx, view->width);
    clip(&along, way.y, way.dy, view->height);
    return along;
}

VISUM_INLINE track source_track(const integral_lines_args *args, course way)
{
    way.x -= args->direction != DOWN_LEFT;
    way.y -= args->direction == DOWN_LEFT ? 2 : 1;
    return track_of(&args->task.src, args->task.channels, visum_element_size(args->task.type), way);
}

/* A thread has every TEAM-th step of a stretch, from `step` on. A bit for each that exists. */
VISUM_INLINE uint32_t steps_on(const track *along, int64_t step)
{
    const uint32_t first = (uint32_t)visum_clamp(along->first - step, 0, LINES_STEPS);
    const uint32_t end = (uint32_t)visum_clamp(along->end - step, 0, LINES_STEPS);
    return ((1U << (end + TEAM - 1) / TEAM) - 1) & ~((1U << (first + TEAM - 1) / TEAM) - 1);
}

VISUM_INLINE void load_sized(const track *along, int64_t step, uint64_t bits[THREAD_STEPS],
                             int size)
{
    const uint32_t present = steps_on(along, step);
    int64_t offset = along->offset + step * along->stride;
    VISUM_UNROLL
    for (int i = 0; i < THREAD_STEPS; i++, offset += TEAM * along->stride)
        bits[i] = present >> i & 1 ? visum_load_bits(along->origin + offset, size) : 0;
}

VISUM_INLINE void load_steps(const track *along, int64_t step, uint64_t bits[THREAD_STEPS])
{
    if (along->size == 1)
        load_sized(along, step, bits, 1);
    else if (along->size == 2)
        load_sized(along, step, bits, 2);
    else if (along->size == 4)
        load_sized(along, step, bits, 4);
    else
        load_sized(along, step, bits, 8);
}

VISUM_INLINE void store_steps(const track *along, int64_t step, const uint64_t bits[THREAD_STEPS],
                              int size)
{
    const uint32_t present = steps_on(along, step);
    int64_t offset = along->offset + step * along->stride;
    VISUM_UNROLL
    for (int i = 0; i < THREAD_STEPS; i++, offset += TEAM * along->stride)
        if (present >> i & 1)
            visum_store_bits(along->origin + offset, size, bits[i]);
}

VISUM_INLINE void put_terms(const integral_lines_args *args, const uint64_t bits[THREAD_STEPS],
                            uint64_t *slots)
{
    const integral_task *task = &args->task;
    const bool from_table = args->direction == DOWN_COLUMNS;
    const uint64_t sign_bit = from_table || task->arithmetic == INTEGRAL_REAL ? 0 : task->sign_bit;
    VISUM_UNROLL
    for (int64_t i = 0; i < THREAD_STEPS; i++)
        slots[i * TEAM * LINES_TILE_WIDTH] = (bits[i] ^ sign_bit) - sign_bit;
    if (from_table || (task->arithmetic != INTEGRAL_REAL && task->kind != VISUM_INTEGRAL_SQUARES))
        return;
    /* Through the tile, so that there is one copy of the code for every type. */
    VISUM_NO_UNROLL
    for (int64_t i = 0; i < THREAD_STEPS; i++)
        slots[i * TEAM * LINES_TILE_WIDTH] =
            integral_term(task, &slots[i * TEAM * LINES_TILE_WIDTH], 0);
}

VISUM_INLINE uint64_t sum_stretch(uint64_t *line, int32_t steps, uint64_t sum, bool real)
{
    enum { AT_ONCE = 16 };
    VISUM_NO_UNROLL
    for (int32_t step = 0; step < steps; step += AT_ONCE) {
        uint64_t terms[AT_ONCE];
        VISUM_UNROLL
        for (int64_t i = 0; i < AT_ONCE; i++)
            terms[i] = line[(step + i) * LINES_TILE_WIDTH];
        VISUM_UNROLL
        for (int64_t i = 0; i < AT_ONCE; i++)
            line[(step + i) * LINES_TILE_WIDTH] = sum = integral_add(sum, terms[i], real);
    }
    return sum;
}

VISUM_INLINE void store_sums(const integral_lines_args *args, const track *table, int64_t step,
                             const uint64_t *slots, int size)
{
    uint64_t sums[THREAD_STEPS];
    VISUM_UNROLL
    for (int64_t i = 0; i < THREAD_STEPS; i++)
        sums[i] = slots[i * TEAM * LINES_TILE_WIDTH];
    if (args->direction == DOWN_LEFT) {
        uint64_t earlier[THREAD_STEPS];
        load_sized(table, step, earlier, size);
        VISUM_UNROLL
        for (int i = 0; i < THREAD_STEPS; i++)
            sums[i] = integral_add(earlier[i], sums[i],
                                   size == 8 && args->task.arithmetic == INTEGRAL_REAL);
    }
    store_steps(table, step, sums, size);
}

VISUM_KERNEL(integral_lines, integral_lines_args, LINES_THREADS, 1)
{
    /* Neighbouring threads take neighbouring elements, whichever way the lines run. */
    const bool across = args.direction == ALONG_ROWS;
    const int32_t line = across ? visum_thread() / TEAM : visum_lane();
    const int32_t own_step = across ? visum_thread() % TEAM : visum_warp();
    uint64_t *tile = (uint64_t *)visum_shared();
    uint64_t *slots = tile + (own_step * LINES_TILE_WIDTH + line);

    const course way = course_of(&args, (int64_t)visum_block() * 32 + line);
    const track table = track_of(&args.task.table, args.task.channels,
                                 integral_entry_size(args.task.arithmetic), way);
    const track source = args.direction == DOWN_COLUMNS ? table : source_track(&args, way);
    uint64_t bits[THREAD_STEPS] = {0}, sum = 0;
    /* Loads run a stretch ahead, so the first turn does nothing else. */
    VISUM_NO_UNROLL
    for (int64_t start = -LINES_STEPS; start < args.steps; start += LINES_STEPS) {
        put_terms(&args, bits, slots);
        load_steps(&source, start + LINES_STEPS + own_step, bits);
        if (start < 0)
            continue;
        visum_barrier();
        const int32_t steps = (int32_t)visum_min(args.steps - start, LINES_STEPS);
        if (visum_warp() == 0)
            sum = args.task.arithmetic == INTEGRAL_REAL
                      ? sum_stretch(tile + visum_lane(), steps, sum, true)
                      : sum_stretch(tile + visum_lane(), steps, sum, false);
        visum_barrier();
        if (table.size == 4)
            store_sums(&args, &table, start + own_step, slots, 4);
        else
            store_sums(&args, &table, start + own_step, slots, 8);
    }
}

/* Integers may be summed in any order, so for tilted 32-bit tables no tile is needed. Each warp
 * takes a run of steps in registers, and only the runs' totals meet in shared memory. */

VISUM_INLINE uint32_t run_on(const track *along, int64_t step)
{
    return ((1U << visum_clamp(along->end - step, 0, LINES_RUN)) - 1) &
           ~((1U << visum_clamp(along->first - step, 0, LINES_RUN)) - 1);
}

VISUM_INLINE void load_run(const track *along, int64_t step, uint32_t bits[LINES_RUN], int size)
{
    const uint32_t present = run_on(along, step);
    int64_t offset = along->offset + step * along->stride;
    VISUM_UNROLL
    for (int i = 0; i < LINES_RUN; i++, offset += along->stride)
        bits[i] = present >> i & 1 ? (uint32_t)visum_load_bits(along->origin + offset, size) : 0;
}

VISUM_INLINE void sum_run(const track *along, int64_t step, uint32_t sign_bit,
                          uint32_t sums[LINES_RUN])
{
    if (along->size == 1)
        load_run(along, step, sums, 1);
    else if (along->size == 2)
        load_run(along, step, sums, 2);
    else
        load_run(along, step, sums, 4);
    uint32_t sum = 0;
    VISUM_UNROLL
    for (int i = 0; i < LINES_RUN; i++)
        sums[i] = sum += (sums[i] ^ sign_bit) - sign_bit;
}

/* An atomic addition races with nothing here, but spares the wait for a load. */
VISUM_INLINE void store_run(const track *along, int64_t step, const uint32_t sums[LINES_RUN],
                            uint32_t before, bool adds)
{
    const uint32_t present = run_on(along, step);
    int64_t offset = along->offset + step * along->stride;
    VISUM_UNROLL
    for (int i = 0; i < LINES_RUN; i++, offset += along->stride) {
        if (!(present >> i & 1))
            continue;
        if (adds)
            visum_atomic_add32((uint32_t *)(along->origin + offset), before + sums[i]);
        else
            *(uint32_t *)(along->origin + offset) = before + sums[i];
    }
}

VISUM_KERNEL(integral_tilted32, integral_lines_args, LINES_THREADS, 2)
{
    const bool from_table = args.direction == DOWN_COLUMNS;
    const course way = course_of(&args, (int64_t)visum_block() * 32 + visum_lane());
    const track table = track_of(&args.task.table, args.task.channels, 4, way);
    const track source = from_table ? table : source_track(&args, way);
    uint32_t carry = 0;
    int32_t turn = 0; /* between two sets of totals, which saves a barrier */
    VISUM_NO_UNROLL
    for (int64_t start = 0; start < args.steps;
         turn ^= visum_block_threads(), start += (int64_t)visum_block_threads() / 32 * LINES_RUN) {
        const int64_t step = start + (int64_t)visum_warp() * LINES_RUN;
        uint32_t sums[LINES_RUN];
        sum_run(&source, step, from_table ? 0 : (uint32_t)args.task.sign_bit, sums);
        const uint32_t before =
            visum_scan_warps32(sums[LINES_RUN - 1], (uint32_t *)visum_shared() + turn, &carry);
        if (args.direction == DOWN_LEFT)
            store_run(&table, step, sums, before, true);
        else
            store_run(&table, step, sums, before, false);
    }
}
