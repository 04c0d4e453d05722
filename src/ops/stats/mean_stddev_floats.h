/* The part of mean_stddev_packed.cu for f32. */
#ifndef VISUM_OPS_STATS_MEAN_STDDEV_FLOATS_H
#define VISUM_OPS_STATS_MEAN_STDDEV_FLOATS_H

/* The real_moments of every channel. */
typedef struct thread_sums {
    double pivots[CHANNELS], sums[CHANNELS], squares[CHANNELS];
    uint32_t count;
} thread_sums;

VISUM_INLINE thread_sums no_sums(void)
{
    const thread_sums none = {{0}, {0}, {0}, 0};
    return none;
}

VISUM_INLINE real_moments channel_moments(const thread_sums *of, int c)
{
    const real_moments channel = {of->pivots[c], of->sums[c], of->squares[c], of->count, 0};
    return channel;
}

VISUM_INLINE void add_values(thread_sums *to, const uint32_t *pixel, bool may_be_first)
{
    VISUM_UNROLL
    for (int c = 0; c < CHANNELS; c++) {
        const double value = visum_float_from_bits(pixel[c]);
        if (may_be_first && !to->count)
            to->pivots[c] = pivot_from(value);
        const double difference = value - to->pivots[c];
        to->sums[c] += difference;
        to->squares[c] = VISUM_MATH(fma)(difference, difference, to->squares[c]);
    }
    to->count++;
}

VISUM_INLINE void add_pixel(thread_sums *to, const uint8_t *pixel, uint32_t sign_bits)
{
    (void)sign_bits;
    add_values(to, (const uint32_t *)pixel, true);
}

VISUM_INLINE void add_group(thread_sums *to, const group *from, uint32_t sign_bits, bool masked)
{
    (void)sign_bits;
    const uint32_t mask = masked ? mask_quad(from, 0) : 0xffffffff;
    VISUM_UNROLL
    for (int x = 0; x < GROUP_PIXELS; x++)
        if (mask >> 8 * x & 0xff)
            add_values(to, from->words + (int64_t)x * CHANNELS, masked || x == 0);
}

typedef struct shared_layout {
    double pivots[32][CHANNELS]; /* of the first thread in each warp that has counted a pixel */
    uint32_t has_pivots[32];
    uint32_t is_last, padding;
} shared_layout;

/* Gives the block one pivot for each channel, about which plain sums will do. */
VISUM_INLINE const double *agree_on_pivots(const thread_sums *sums)
{
    shared_layout *shared = (shared_layout *)visum_shared();
    const uint32_t lanes = visum_ballot(sums->count != 0);
    if (visum_lane() == (lanes ? visum_lowest_bit(lanes) : 0)) {
        shared->has_pivots[visum_warp()] = lanes;
        VISUM_UNROLL
        for (int c = 0; c < CHANNELS; c++)
            shared->pivots[visum_warp()][c] = sums->pivots[c];
    }
    visum_barrier();
    const uint32_t warps =
        visum_ballot(visum_lane() < visum_block_threads() >> 5 && shared->has_pivots[visum_lane()]);
    return shared->pivots[warps ? visum_lowest_bit(warps) : 0];
}

/* Gives thread c the block's moments of channel c. */
VISUM_INLINE real_moments merge_threads(const thread_sums *sums)
{
    const double *pivots = agree_on_pivots(sums);
    uint64_t *table = (uint64_t *)(visum_shared() + PACKED_SHARED_HEADER);
    VISUM_UNROLL
    for (int c = 0; c < CHANNELS; c++) {
        real_moments channel = channel_moments(sums, c);
        real_move_pivot(&channel, pivots[c]);
        visum_block_put(table, c, visum_double_bits(channel.sum));
        visum_block_put(table, SQUARES + c, visum_double_bits(channel.squares));
    }
    visum_block_put(table, COUNT, visum_double_bits(sums->count));
    visum_block_sums(table, SUMS, true);
    const int32_t c = visum_min32(visum_thread(), CHANNELS - 1);
    const real_moments total = {pivots[c], visum_double_from_bits(visum_block_total(table, c)),
                                visum_double_from_bits(visum_block_total(table, SQUARES + c)),
                                (int64_t)visum_double_from_bits(visum_block_total(table, COUNT)),
                                0};
    return total;
}

/* An image's totals are a count of the blocks that have arrived, and then slots, by value and part.
 */
enum { PIVOTS = SUMS, PART_VALUES = PIVOTS + CHANNELS };

VISUM_INLINE uint64_t *slot_of(uint64_t *totals, int32_t parts, int32_t index, int32_t part)
{
    return totals + (PACKED_TOTALS + index * parts + part);
}

VISUM_INLINE void post_part(uint64_t *totals, int32_t parts, int32_t part, real_moments channel)
{
    const int32_t c = visum_thread();
    real_centre(&channel);
    visum_post(slot_of(totals, parts, PIVOTS + c, part), channel.pivot);
    visum_post(slot_of(totals, parts, c, part), channel.sum);
    visum_post(slot_of(totals, parts, SQUARES + c, part), channel.squares);
    if (c == 0)
        visum_post(slot_of(totals, parts, COUNT, part), (double)channel.count);
}

/* Waits for the part of a block that has arrived, and leaves its slots zero. */
VISUM_INLINE thread_sums collect_part(uint64_t *totals, int32_t parts, int32_t part)
{
    uint64_t slots[PART_VALUES];
    for (bool complete = false; !complete;) {
        VISUM_UNROLL
        for (int i = 0; i < PART_VALUES; i++)
            slots[i] = visum_load_fresh64(slot_of(totals, parts, i, part));
        complete = true;
        VISUM_UNROLL
        for (int i = 0; i < PART_VALUES; i++)
            complete &= slots[i] != 0;
    }
    VISUM_UNROLL
    for (int i = 0; i < PART_VALUES; i++)
        *slot_of(totals, parts, i, part) = 0;
    thread_sums sums;
    VISUM_UNROLL
    for (int c = 0; c < CHANNELS; c++) {
        sums.pivots[c] = visum_posted_value(slots[PIVOTS + c]);
        sums.sums[c] = visum_posted_value(slots[c]);
        sums.squares[c] = visum_posted_value(slots[SQUARES + c]);
    }
    sums.count = (uint32_t)visum_posted_value(slots[COUNT]);
    return sums;
}

/* A block arrives before it merges its threads, which hides the time that the atomic takes. The
 * last to arrive waits only for blocks that are running. There are no more parts than threads. */
VISUM_INLINE void finish(const thread_sums *sums, const mean_stddev_packed_args *args,
                         uint32_t image, uint32_t part, bool masked)
{
    (void)masked;
    const int32_t parts = (int32_t)args->task.parts, thread = visum_thread();
    const int64_t first_total = image * packed_totals(VISUM_F32, CHANNELS, parts);
    const bool counts = parts > 1 && thread == visum_block_threads() - 1;
    const uint64_t earlier = counts ? visum_atomic_add64(args->totals + first_total, 1) : 0;
    real_moments total = merge_threads(sums);
    if (parts > 1) {
        uint64_t *totals = args->totals + first_total;
        uint32_t *is_last = &((shared_layout *)visum_shared())->is_last;
        if (thread < CHANNELS)
            post_part(totals, parts, (int32_t)part, total);
        if (counts)
            *is_last = earlier == (uint64_t)parts - 1;
        visum_barrier();
        if (!*is_last)
            return;
        if (counts)
            *totals = 0;
        const thread_sums posted = thread < parts ? collect_part(totals, parts, thread) : no_sums();
        total = merge_threads(&posted);
    }
    if (thread < CHANNELS)
        store_result(&args->task, image, thread, real_finish(total, VISUM_F32));
}

#endif
