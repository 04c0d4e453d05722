/* The part of fold_packed.cu for sums. */
#ifndef VISUM_OPS_STATS_FOLD_PACKED_SUM_H
#define VISUM_OPS_STATS_FOLD_PACKED_SUM_H

enum { WORDS = 1 };

/* Integers are summed with their sign bits flipped, which `chunks` serves to undo. */
typedef struct slots {
#if BITS == 32
    double sums[SLOTS];
#else
    uint32_t sums[SLOTS];
#endif
    uint32_t chunks;
} slots;

VISUM_INLINE slots empty_slots(void)
{
    const slots none = {{0}, 0};
    return none;
}

VISUM_INLINE visum_merge_kind merge_kind(const fold_packed_args *args)
{
    (void)args;
    return BITS == 32 ? VISUM_MERGE_REALS : VISUM_MERGE_INTEGERS;
}

VISUM_INLINE void add_to_slots(slots *to, const chunk *from, uint32_t step, bool plain,
                               const fold_packed_args *args)
{
    VISUM_UNROLL
    for (int i = 0; i < 4; i++) {
        const uint32_t word = (from->src.word[i] & counted_bits(from, i, plain)) ^
                              (BITS < 32 ? args->plan.sign_bits : 0);
#if BITS == 8
        VISUM_UNROLL
        for (int slot = 0; slot < SLOTS; slot++)
            to->sums[slot] = visum_dot4(word, args->slot_weights[slot][i], to->sums[slot]);
#elif BITS == 16
        to->sums[2 * i % SLOTS] += word & 0xffff;
        to->sums[(2 * i + 1) % SLOTS] += word >> 16;
#else
        to->sums[i % SLOTS] += visum_float_from_bits(word);
#endif
    }
    to->chunks = step + 1;
}

VISUM_INLINE uint64_t slot_word(const slots *of, int slot, int index, chunk_walk walk,
                                const fold_packed_args *args)
{
    (void)index, (void)walk;
    if (BITS == 32)
        return visum_double_bits(of->sums[slot]);
    const uint32_t *weights = args->slot_weights[slot % 4];
    const uint32_t lanes =
        BITS == 8 ? visum_dot4(weights[0] + weights[1] + weights[2] + weights[3], 0x01010101, 0)
                  : 1;
    const uint32_t bias = of->chunks * lanes * (uint32_t)args->task.format.sign;
    return (uint64_t)of->sums[slot] - bias;
}

VISUM_INLINE uint64_t edge_word(uint32_t bits, uint32_t other, uint32_t element, int index,
                                const fold_packed_args *args)
{
    (void)other, (void)element, (void)index;
    return BITS == 32 ? visum_double_bits(visum_float_from_bits(bits))
                      : integer_term(bits, 0, FOLD_SUM, args->task.format).low;
}

VISUM_INLINE void store_word(const fold_task *task, uint32_t image, int32_t index, uint64_t word)
{
    const word_pair total = {word, BITS == 32 ? (uint64_t)RANGE_ORDINARY : 0 - (word >> 63)};
    store_total(task, image, index, total, FOLD_SUM, BITS == 32);
}

#endif
