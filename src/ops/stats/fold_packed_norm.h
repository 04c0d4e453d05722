/* The part of fold_packed.cu for norms and for counting, which take all channels together. */
#ifndef VISUM_OPS_STATS_FOLD_PACKED_NORM_H
#define VISUM_OPS_STATS_FOLD_PACKED_NORM_H

enum { WORDS = 1 };

typedef struct slots {
#if BITS == 8
    uint32_t total; /* for FOLD_INF, in the top byte */
#else
    uint64_t total; /* the word itself */
#endif
} slots;

VISUM_INLINE slots empty_slots(void)
{
    const slots none = {0};
    return none;
}

VISUM_INLINE visum_merge_kind merge_kind_of(fold_kind kind)
{
    return kind == FOLD_INF                     ? VISUM_MERGE_LARGEST
           : BITS == 32 && kind != FOLD_NONZERO ? VISUM_MERGE_REALS
                                                : VISUM_MERGE_INTEGERS;
}

VISUM_INLINE visum_merge_kind merge_kind(const fold_packed_args *args)
{
    return merge_kind_of(args->task.kind);
}

VISUM_INLINE uint64_t element_word(uint32_t bits, uint32_t other, fold_kind kind, uint32_t sign)
{
    if (BITS < 32) {
        const int32_t a = (int32_t)(bits ^ sign), b = (int32_t)(other ^ sign);
        const uint32_t distance = (uint32_t)(visum_max32(a, b) - visum_min32(a, b));
        return kind == FOLD_NONZERO ? bits != 0 : kind == FOLD_L2 ? distance * distance : distance;
    }
    if (kind == FOLD_NONZERO)
        return bits << 1 != 0;
    const double difference = (double)visum_float_from_bits(bits) - visum_float_from_bits(other);
    return visum_double_bits(kind == FOLD_L2 ? difference * difference : difference) & INT64_MAX;
}

#if BITS == 8
VISUM_INLINE void add_word(slots *to, uint32_t bytes, uint32_t other, fold_kind kind,
                           uint32_t sign_bits)
{
    const uint32_t distances = visum_absdiff4(bytes ^ sign_bits, other ^ sign_bits);
    if (kind == FOLD_NONZERO) {
        to->total = visum_dot4(flag_nonzero_bytes(bytes) >> 7 & 0x01010101, 0x01010101, to->total);
    } else if (kind == FOLD_INF) {
        VISUM_UNROLL
        for (int shift = 0; shift < 32; shift += 8)
            to->total = distances << shift > to->total ? distances << shift : to->total;
    } else {
        to->total = visum_dot4(distances, kind == FOLD_L2 ? distances : 0x01010101, to->total);
    }
}
#else
VISUM_INLINE void add_word(slots *to, uint32_t word, uint32_t other, fold_kind kind,
                           uint32_t sign_bits)
{
    VISUM_UNROLL
    for (int lane = 0; lane < 32 / BITS; lane++)
        to->total = visum_merge_words(
            to->total,
            element_word(lane_bits(&word, lane), lane_bits(&other, lane), kind, sign_bits >> 16),
            merge_kind_of(kind));
}
#endif

VISUM_INLINE void add_words(slots *to, const chunk *from, bool plain, fold_kind kind,
                            uint32_t sign_bits)
{
    VISUM_UNROLL
    for (int i = 0; i < 4; i++) {
        const uint32_t counted = counted_bits(from, i, plain);
        add_word(to, from->src.word[i] & counted, plain ? 0 : from->other.word[i] & counted, kind,
                 sign_bits);
    }
}

/* The largest of a chunk of f32. As integers, magnitudes keep their order, with NaN above all. */
VISUM_INLINE uint32_t largest_magnitude(const chunk *of)
{
    int32_t largest = 0;
    VISUM_UNROLL
    for (int i = 0; i < 4; i++)
        largest = visum_max32(largest, (int32_t)(of->src.word[i] & INT32_MAX));
    return (uint32_t)largest;
}

VISUM_INLINE void add_to_slots(slots *to, const chunk *from, uint32_t step, bool plain,
                               const fold_packed_args *args)
{
    (void)step;
    const fold_kind kind = args->task.kind;
    if (kind == FOLD_NONZERO)
        add_words(to, from, plain, FOLD_NONZERO, 0);
    else if (kind == FOLD_INF && BITS == 32 && plain)
        add_word(to, largest_magnitude(from), 0, FOLD_INF, 0);
    else if (kind == FOLD_INF)
        add_words(to, from, plain, FOLD_INF, args->plan.sign_bits);
    else
        add_words(to, from, plain, kind == FOLD_L2 ? FOLD_L2 : FOLD_L1, args->plan.sign_bits);
}

VISUM_INLINE uint64_t slot_word(const slots *of, int slot, int index, chunk_walk walk,
                                const fold_packed_args *args)
{
    (void)slot, (void)index, (void)walk;
    return BITS == 8 && args->task.kind == FOLD_INF ? of->total >> 24 : of->total;
}

VISUM_INLINE uint64_t edge_word(uint32_t bits, uint32_t other, uint32_t element, int index,
                                const fold_packed_args *args)
{
    (void)element, (void)index;
    return element_word(bits, other, args->task.kind, (uint32_t)args->task.format.sign);
}

VISUM_INLINE void store_word(const fold_task *task, uint32_t image, int32_t index, uint64_t word)
{
    const double value = BITS == 32 ? visum_double_from_bits(word) : (double)word;
    ((uint64_t *)visum_row(&task->out[0], image, 0))[index] =
        task->kind == FOLD_NONZERO
            ? word
            : visum_double_bits(task->kind == FOLD_L2 ? visum_sqrtd(value) : value);
}

#endif
