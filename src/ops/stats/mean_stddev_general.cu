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

VISUM_INLINE void add_element(moments *to, uint64_t bits, visum_type type, int size, bool exact)
{
    if (exact)
        exact_add(&to->exact, (uint32_t)bits ^ sign_bit_of(type));
    else if (size == 2)
        real_add(&to->real,
                 type == VISUM_F16 ? visum_float_from_f16((uint32_t)bits)
                                   : visum_float_from_bits((uint32_t)bits << 16),
                 VISUM_F32);
    else if (size == 4)
        real_add(&to->real, visum_float_from_bits((uint32_t)bits), VISUM_F32);
    else if (type == VISUM_F64)
        real_add(&to->real, visum_double_from_bits(bits), VISUM_F64);
    else
        real_add(&to->real, type == VISUM_U64 ? (double)bits : (double)(int64_t)bits, VISUM_F32);
}

VISUM_INLINE void sum_elements(moments *sum, const mean_stddev_general_args *args, assignment mine,
                               int size, bool exact)
{
    const mean_stddev_task *task = &args->task;
    const int64_t first = mine.part * args->teams + mine.team;
    int64_t y = first / task->src.width, x = first - y * task->src.width;
    for (uint32_t round = 1; y < task->src.height; round++) {
        uint64_t bits[GENERAL_LOADS];
        uint32_t counts[GENERAL_LOADS];
        VISUM_UNROLL
        for (int i = 0; i < GENERAL_LOADS; i++) {
            bits[i] = counts[i] = 0;
            if (y < task->src.height) {
                bits[i] = visum_load_bits(visum_row(&task->src, mine.image, y) +
                                              (x * task->channels + mine.channel) * size,
                                          size);
                counts[i] = task->mask.data ? visum_row(&task->mask, mine.image, y)[x] : 1;
            }
            x += args->step_x;
            y += args->step_y + (x >= task->src.width);
            x -= x >= task->src.width ? task->src.width : 0;
        }
        VISUM_UNROLL
        for (int i = 0; i < GENERAL_LOADS; i++)
            if (counts[i])
                add_element(sum, bits[i], task->type, size, exact);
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
    if (mine.active)
        sum_elements(&sum, args, mine, size, exact);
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
