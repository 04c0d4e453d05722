/* The part of fold_packed.cu for extremes. Word 0 is the minimum and word 1 the maximum: the pairs
 * of a fold_state, with halves of 32 bits and the index of an element for that of a pixel. */
#ifndef VISUM_OPS_STATS_FOLD_PACKED_EXTREMES_H
#define VISUM_OPS_STATS_FOLD_PACKED_EXTREMES_H

enum { WORDS = 2 };

VISUM_INLINE visum_merge_kind merge_kind(const fold_packed_args *args)
{
    (void)args;
    return VISUM_MERGE_LARGEST;
}

/* With all that the compiler can know of it made constant. */
VISUM_INLINE element_format packed_format(const fold_task *task)
{
    const element_format integer = {task->format.sign, 0, task->format.type, ELEMENT_BYTES};
    return BITS == 32 ? format_of(VISUM_F32) : integer;
}

VISUM_INLINE uint64_t edge_word(uint32_t bits, uint32_t other, uint32_t element, int is_max,
                                const fold_packed_args *args)
{
    (void)other;
    const element_format format = packed_format(&args->task);
    const uint64_t key = key_of_element(bits, format) ^ (is_max ? 0 : all_bits(format));
    return is_nan_element(bits, format) ? 0 : key << 32 | (uint32_t)~element;
}

#if BITS == 32
/* A slot is NaN until it has a value. A place is a step times LANES, plus a lane. */
typedef struct slots {
    float values[WORDS][SLOTS];
    uint32_t places[WORDS][SLOTS];
} slots;

VISUM_INLINE slots empty_slots(void)
{
    slots none = {{{0}}, {{0}}};
    VISUM_UNROLL
    for (int slot = 0; slot < SLOTS; slot++)
        none.values[0][slot] = none.values[1][slot] = visum_float_from_bits(0x7fffffff);
    return none;
}

VISUM_INLINE void add_to_slots(slots *to, const chunk *from, uint32_t step, bool plain,
                               const fold_packed_args *args)
{
    (void)args;
    VISUM_UNROLL
    for (int lane = 0; lane < LANES; lane++) {
        const float value = visum_float_from_bits(from->src.word[lane]);
        const bool counts = lane_counts(from, lane, plain) && value == value;
        VISUM_UNROLL
        for (int is_max = 0; is_max < WORDS; is_max++) {
            float *best = &to->values[is_max][lane % SLOTS];
            uint32_t *place = &to->places[is_max][lane % SLOTS];
            const bool wins = counts && !(is_max ? value <= *best : value >= *best);
            *best = wins ? value : *best;
            *place = wins ? step * LANES + (uint32_t)lane : *place;
        }
    }
}

VISUM_INLINE uint64_t slot_word(const slots *of, int slot, int is_max, chunk_walk walk,
                                const fold_packed_args *args)
{
    const uint32_t place = of->places[is_max][slot];
    return edge_word(visum_float_bits(of->values[is_max][slot]), 0,
                     walk.first + place / LANES * args->plan.step + place % LANES, is_max, args);
}
#else
/* A tag is a key, complemented for the maximum, above 12 bits of step and 4 of lane. So the least
 * tag is the first extreme. */
typedef struct slots {
    uint32_t tags[WORDS][SLOTS];
} slots;

VISUM_INLINE slots empty_slots(void)
{
    slots none;
    VISUM_UNROLL
    for (int slot = 0; slot < SLOTS; slot++)
        none.tags[0][slot] = none.tags[1][slot] = UINT32_MAX;
    return none;
}

VISUM_INLINE uint32_t lesser(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

#if BITS == 8
/* The tags of a slot in one chunk, with no step yet. A dot product takes a byte from its word and
 * puts it above its lane; another pushes a byte that does not count out of range. */
VISUM_INLINE void find_tags(uint32_t *tags, const chunk *from, int slot, bool plain,
                            uint32_t sign_bits)
{
    int32_t least = 0x1000, most = -1;
    VISUM_UNROLL
    for (int lane = slot; lane < LANES; lane += SLOTS) {
        const uint32_t byte = 1U << lane % 4 * 8, keys = from->src.word[lane / 4] ^ sign_bits;
        const int32_t value = (int32_t)visum_dot4(keys, 16 * byte, (uint32_t)lane);
        const int32_t penalty =
            plain ? 0 : (int32_t)visum_dot4(~counted_bits(from, lane / 4, plain), 32 * byte, 0);
        least = visum_min32(least, value + penalty);
        most = visum_max32(most, value + (15 - 2 * lane) - penalty);
    }
    tags[0] = (uint32_t)least >> 4 << 16 | (least & 15);
    tags[1] = (uint32_t)(0xfff - most) >> 4 << 16 | (~most & 15);
}
#else
/* The tags of a slot in one chunk, with no step yet. */
VISUM_INLINE void find_tags(uint32_t *tags, const chunk *from, int slot, bool plain,
                            uint32_t sign_bits)
{
    tags[0] = tags[1] = UINT32_MAX;
    VISUM_UNROLL
    for (int lane = slot; lane < LANES; lane += SLOTS) {
        const uint32_t tag = visum_permute(from->src.word[lane / 2] ^ sign_bits, (uint32_t)lane,
                                           lane % 2 ? 0x3254 : 0x1054);
        const uint32_t dropped = lane_counts(from, lane, plain) ? 0 : UINT32_MAX;
        tags[0] = lesser(tags[0], tag | dropped);
        tags[1] = lesser(tags[1], (tag ^ 0xffff0000) | dropped);
    }
}
#endif

VISUM_INLINE void add_to_slots(slots *to, const chunk *from, uint32_t step, bool plain,
                               const fold_packed_args *args)
{
    VISUM_UNROLL
    for (int slot = 0; slot < SLOTS; slot++) {
        uint32_t tags[WORDS];
        find_tags(tags, from, slot, plain, args->plan.sign_bits);
        VISUM_UNROLL
        for (int i = 0; i < WORDS; i++)
            to->tags[i][slot] = lesser(to->tags[i][slot], tags[i] | step << 4);
    }
}

VISUM_INLINE uint64_t slot_word(const slots *of, int slot, int is_max, chunk_walk walk,
                                const fold_packed_args *args)
{
    const uint32_t tag = of->tags[is_max][slot];
    const uint32_t element = walk.first + (tag >> 4 & 0xfff) * args->plan.step + (tag & 15);
    const uint64_t key = tag >> 16 ^ 0xffff >> (16 - BITS);
    return (BITS == 8 ? tag >> 24 : tag & 8) ? 0 : key << 32 | (uint32_t)~element;
}
#endif

VISUM_INLINE void store_word(const fold_task *task, uint32_t image, int32_t index, uint64_t word)
{
    const uint64_t pixel = ~(uint32_t)word / (SLOTS == 1 ? 1 : (uint32_t)task->channels);
    const word_pair found = {word ? ~pixel : 0, word >> 32};
    store_extreme(task, image, index / WORDS, found, index % WORDS, packed_format(task));
}

#endif
