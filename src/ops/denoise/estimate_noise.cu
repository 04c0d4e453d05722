#include "cuda/device.h"
#include "ops/denoise/noise.h"

/* A thread for each block of pixels. */
VISUM_KERNEL(noise_survey, noise_args, NOISE_SURVEY_THREADS, 1)
{
    const int64_t block = visum_global_thread();
    if (block >= args.count * args.src.view.batch)
        return;
    float samples[3 * 64];
    load_block(&args, block, samples, 1);
    const block_survey survey = survey_block(samples, args.src.planes);
    args.blocks[block] = summarise_block(&survey, 0);
}

VISUM_INLINE noise_totals find_totals(noise_conclude_shared *shared, const noise_block *blocks,
                                      int64_t count)
{
    const int32_t thread = visum_thread(), threads = visum_block_threads();
    noise_totals totals = totals_of(blocks);
    totals.blanks = 0;
    for (int64_t i = thread; i < count; i += threads)
        totals = merge_totals(totals, totals_of(&blocks[i]));
    shared->totals[thread] = totals;
    visum_barrier();
    for (int32_t half = NOISE_CONCLUDE_THREADS / 2; half; half /= 2) {
        if (thread < half && thread + half < threads)
            shared->totals[thread] =
                merge_totals(shared->totals[thread], shared->totals[thread + half]);
        visum_barrier();
    }
    return shared->totals[0];
}

/* For one warp: finds the digit in whose count the rank falls, and the rank within that. */
VISUM_INLINE void find_digit(noise_conclude_shared *shared, noise_query query, bool is_first,
                             uint32_t rank)
{
    const int32_t per_lane = NOISE_DIGITS / 32, first = visum_lane() * per_lane;
    uint32_t own = 0;
    for (int32_t digit = first; digit < first + per_lane; digit++)
        own += shared->counts[digit];
    uint32_t through = own;
    for (int32_t step = 1; step < 32; step *= 2) {
        const uint32_t earlier = visum_shuffle(through, visum_lane() - step);
        through += visum_lane() >= step ? earlier : 0;
    }
    if (is_first)
        rank = (uint32_t)wanted_rank(query, visum_shuffle(through, 31));
    if (rank < through - own || rank >= through)
        return;
    int32_t digit = first;
    for (rank -= through - own; rank >= shared->counts[digit]; digit++)
        rank -= shared->counts[digit];
    shared->digit = (uint32_t)digit;
    shared->rank = rank;
}

/* A radix selection: the key's high byte, and then its low one. */
VISUM_INLINE uint32_t select_key(noise_conclude_shared *shared, const noise_block *blocks,
                                 int64_t count, int32_t key, uint32_t limit)
{
    const int32_t thread = visum_thread(), threads = visum_block_threads();
    const noise_query query = {key, limit};
    uint32_t found = 0, rank = 0;
    for (int shift = 8; shift >= 0; shift -= 8) {
        for (int32_t digit = thread; digit < NOISE_DIGITS; digit += threads)
            shared->counts[digit] = 0;
        visum_barrier();
        for (int64_t i = thread; i < count; i += threads) {
            const uint32_t digits = blocks[i].keys[key] >> shift;
            if (blocks[i].keys[KEY_LOW] <= limit && digits / NOISE_DIGITS == found)
                visum_atomic_add32(&shared->counts[digits % NOISE_DIGITS], 1);
        }
        visum_barrier();
        if (visum_warp() == 0)
            find_digit(shared, query, shift, rank);
        visum_barrier();
        found = found * NOISE_DIGITS + shared->digit;
        rank = shared->rank;
    }
    return found;
}

/* A block of threads for each photo. */
VISUM_KERNEL(noise_conclude, noise_args, NOISE_CONCLUDE_THREADS, 1)
{
    noise_conclude_shared *shared = (noise_conclude_shared *)visum_shared();
    const noise_block *blocks = args.blocks + visum_block() * args.count;
    const noise_totals totals = find_totals(shared, blocks, args.count);
    uint32_t luma = 0, chroma = 0;
    if (can_estimate(&args, totals)) {
        const uint32_t flat = select_key(shared, blocks, args.count, KEY_LOW, KEY_BLANK - 1);
        luma = select_key(shared, blocks, args.count, KEY_LUMA, flat);
        if (totals.has_colour)
            chroma = select_key(shared, blocks, args.count, KEY_CHROMA, flat);
    }
    if (visum_thread() == 0)
        conclude(&args, visum_block(), totals, luma, chroma);
}
