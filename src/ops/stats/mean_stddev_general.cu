/* mean_stddev for any type, layout and number of channels. It is compiled with EXACT as 1 and as 0.
 */
#include "cuda/reduce.h"
#include "ops/stats/mean_stddev.h"

/* What one thread sums. */
typedef struct assignment {
    int64_t image, tile, part, channel;
    int32_t team;
    bool active;
} assignment;

VISUM_INLINE assignment find_assignment(const mean_stddev_general_args *args)
{
    const uint32_t block = (uint32_t)visum_block(), parts = (uint32_t)args->task.parts;
    assignment mine;
    mine.part = block % parts;
    mine.tile = block / parts % (uint32_t)args->tiles;
    mine.image = block / parts / (uint32_t)args->tiles;
    mine.team = visum_thread() / args->tile_channels;
    mine.channel = mine.tile * args->tile_channels + visum_thread() % args->tile_channels;
    mine.active = mine.team < args->teams && mine.channel < args->task.channels;
    return mine;
}

/* The elements that a thread loads at once, and their mask: 0 for those that do not count. */
typedef struct loaded {
    uint64_t bits[GENERAL_LOADS];
    uint32_t mask[GENERAL_LOADS];
} loaded;

VISUM_INLINE void add_integers(exact_moments *to, const loaded *from, uint32_t sign_bit, int size)
{
    uint64_t sum = 0, squares = 0, squares_high = 0;
    uint32_t count = 0;
    VISUM_UNROLL
    for (int i = 0; i < GENERAL_LOADS; i++) {
        const uint64_t value = from->mask[i] ? (uint32_t)from->bits[i] ^ sign_bit : 0;
        sum += value;
        squares += size < 4 ? value * value : value * value & 0xffffffff;
        squares_high += size < 4 ? 0 : value * value >> 32;
        count += from->mask[i] != 0;
    }
    to->sum += sum;
    to->squares += squares + ((visum_u128)squares_high << 32);
    to->count += count;
}

VISUM_INLINE double decode_real(uint64_t bits, visum_type type, int size)
{
    if (size == 2 && type == VISUM_F16)
        return visum_float_from_f16((uint32_t)bits);
    if (size < 8)
        return visum_float_from_bits((uint32_t)bits << (32 - 8 * size));
    if (type == VISUM_F64)
        return visum_double_from_bits(bits);
    return type == VISUM_U64 ? (double)bits : (double)(int64_t)bits;
}

/* As real_add() for each, but with the range and the pivot settled once. */
VISUM_INLINE void add_reals(real_moments *to, const loaded *from, visum_type type, int size)
{
    double values[GENERAL_LOADS], first = 0, largest = 0, scale = 1;
    VISUM_UNROLL
    for (int i = GENERAL_LOADS - 1; i >= 0; i--) {
        values[i] = decode_real(from->bits[i], type, size);
        first = from->mask[i] ? values[i] : first;
        if (from->mask[i] && VISUM_MATH(fabs)(values[i]) > largest)
            largest = VISUM_MATH(fabs)(values[i]);
    }
    if (size == 8 && type == VISUM_F64) {
        real_raise_range(to, range_of(largest));
        scale = scale_of(to->range);
    }
    if (!to->count)
        to->pivot = pivot_from(first * scale);
    uint32_t count = 0;
    VISUM_UNROLL
    for (int i = 0; i < GENERAL_LOADS; i++) {
        const double difference = from->mask[i] ? values[i] * scale - to->pivot : 0;
        to->sum += difference;
        to->squares += difference * difference;
        count += from->mask[i] != 0;
    }
    to->count += count;
}

/* Where a thread has got to, as offsets in its images, and how many pixels it has left. */
typedef struct cursor {
    int64_t src, mask, x, left;
} cursor;

/* The first pixel's number and the step are small, but a row may be longer than 32 bits say. */
VISUM_INLINE cursor start_cursor(const mean_stddev_general_args *args, assignment mine, int size)
{
    const mean_stddev_task *task = &args->task;
    const uint32_t first = (uint32_t)mine.part * (uint32_t)args->teams + (uint32_t)mine.team;
    const uint32_t y = first < task->src.width ? 0 : first / (uint32_t)task->src.width;
    cursor at;
    at.x = first - y * task->src.width;
    at.src = mine.image * task->src.batch_stride + y * task->src.row_stride +
             (at.x * task->channels + mine.channel) * size;
    at.mask = mine.image * task->mask.batch_stride + y * task->mask.row_stride + at.x;
    at.left = args->thread_pixels + (first < args->spare_pixels);
    return at;
}

VISUM_INLINE void load_elements(loaded *to, cursor *at, const mean_stddev_general_args *args,
                                int size, bool plain)
{
    const mean_stddev_task *task = &args->task;
    const int32_t count = (int32_t)visum_min(at->left, GENERAL_LOADS);
    VISUM_UNROLL
    for (int i = 0; i < GENERAL_LOADS; i++) {
        to->bits[i] = i < count ? visum_load_bits(task->src.data + at->src, size) : 0;
        to->mask[i] =
            !plain && i < count && task->mask.data ? task->mask.data[at->mask] : i < count;
        at->src += args->src_step.bytes;
        if (plain)
            continue;
        at->mask += args->mask_step.bytes;
        at->x += args->step_x;
        if (at->x >= task->src.width) {
            at->x -= task->src.width;
            at->src += args->src_step.wrap_bytes;
            at->mask += args->mask_step.wrap_bytes;
        }
    }
    at->left -= count;
}

/* `plain` is for one row and no mask. */
VISUM_INLINE void sum_elements(moments *sum, const mean_stddev_general_args *args, assignment mine,
                               int size, bool exact, bool plain)
{
    cursor at = start_cursor(args, mine, size);
    VISUM_NO_UNROLL
    for (uint32_t round = 1; at.left; round++) {
        loaded elements;
        load_elements(&elements, &at, args, size, plain);
        if (exact)
            add_integers(&sum->exact, &elements, sign_bit_of(args->task.type), size);
        else
            add_reals(&sum->real, &elements, args->task.type, size);
        if (!exact && round % 32 == 0)
            real_centre(&sum->real);
    }
}

/* Leaves the sums of all teams with the first. */
VISUM_INLINE void merge_teams(moments *sum, const mean_stddev_general_args *args, int32_t team,
                              bool exact)
{
    moments *mine = (moments *)visum_shared() + 1 + visum_thread();
    VISUM_NO_UNROLL
    for (int32_t teams = args->teams; teams > 1; teams = (teams + 1) / 2) {
        const int32_t half = (teams + 1) / 2;
        if (team >= half && team < teams)
            *mine = *sum;
        visum_barrier();
        if (team + half < teams)
            moments_merge(sum, mine + (int64_t)half * args->tile_channels, exact);
    }
}

VISUM_INLINE void gather_parts(moments *sum, const mean_stddev_general_args *args, assignment mine,
                               bool exact)
{
    VISUM_NO_UNROLL
    for (int64_t part = mine.team; mine.active && part < args->task.parts; part += args->teams) {
        const moments *stored = partials_of(&args->task, mine.image, part) + mine.channel;
        moments partial;
        VISUM_UNROLL
        for (int i = 0; i < MOMENTS_WORDS; i++)
            partial.words[i] = visum_load_fresh64(&stored->words[i]);
        moments_merge(sum, &partial, exact);
    }
}

VISUM_INLINE void sum_image(const mean_stddev_general_args *args, int size, bool exact)
{
    const mean_stddev_task *task = &args->task;
    const assignment mine = find_assignment(args);
    const bool leads = mine.active && mine.team == 0;
    const moments empty = {{0}};
    moments sum = empty;
    if (mine.active && task->src.height == 1 && !task->mask.data)
        sum_elements(&sum, args, mine, size, exact, true);
    else if (mine.active)
        sum_elements(&sum, args, mine, size, exact, false);
    merge_teams(&sum, args, mine.team, exact);
    if (task->parts > 1) {
        if (leads && !exact)
            real_centre(&sum.real);
        if (leads)
            partials_of(task, mine.image, mine.part)[mine.channel] = sum;
        if (!visum_block_is_last(&args->arrivals[mine.image * args->tiles + mine.tile],
                                 (uint32_t)task->parts, (uint32_t *)visum_shared()))
            return;
        sum = empty;
        gather_parts(&sum, args, mine, exact);
        merge_teams(&sum, args, mine.team, exact);
    }
    if (leads)
        store_moments(task, mine.image, mine.channel, &sum, exact);
}

#if EXACT
VISUM_KERNEL(mean_stddev_exact8, mean_stddev_general_args, GENERAL_THREADS, GENERAL_RESIDENT)
{
    sum_image(&args, 1, true);
}

VISUM_KERNEL(mean_stddev_exact16, mean_stddev_general_args, GENERAL_THREADS, GENERAL_RESIDENT)
{
    sum_image(&args, 2, true);
}

VISUM_KERNEL(mean_stddev_exact32, mean_stddev_general_args, GENERAL_THREADS, GENERAL_RESIDENT)
{
    sum_image(&args, 4, true);
}
#else
VISUM_KERNEL(mean_stddev_real16, mean_stddev_general_args, GENERAL_THREADS, GENERAL_RESIDENT)
{
    sum_image(&args, 2, false);
}

VISUM_KERNEL(mean_stddev_real32, mean_stddev_general_args, GENERAL_THREADS, GENERAL_RESIDENT)
{
    sum_image(&args, 4, false);
}

VISUM_KERNEL(mean_stddev_real64, mean_stddev_general_args, GENERAL_THREADS, GENERAL_RESIDENT)
{
    sum_image(&args, 8, false);
}
#endif
