/* The part of mean_stddev_packed.cu for 8-bit and 16-bit integers. */
#ifndef VISUM_OPS_STATS_MEAN_STDDEV_INTEGERS_H
#define VISUM_OPS_STATS_MEAN_STDDEV_INTEGERS_H

/* No thread takes enough pixels to overflow these. */
typedef struct thread_sums {
    uint32_t sums[CHANNELS], count;
#if BITS == 8
    uint32_t squares[CHANNELS];
#else
    uint64_t squares[CHANNELS];
#endif
} thread_sums;

VISUM_INLINE thread_sums no_sums(void)
{
    const thread_sums none = {{0}, 0, {0}};
    return none;
}

VISUM_INLINE void add_value(thread_sums *to, int channel, uint32_t value)
{
    const uint32_t square = value * value;
    to->sums[channel] += value;
    to->squares[channel] += square;
}

VISUM_INLINE void add_pixel(thread_sums *to, const uint8_t *pixel, uint32_t sign_bits)
{
    VISUM_UNROLL
    for (int c = 0; c < CHANNELS; c++)
        add_value(to, c,
                  (uint32_t)visum_load_bits(pixel + (int64_t)c * ELEMENT_BYTES, ELEMENT_BYTES) ^
                      sign_bits >> (32 - BITS));
    to->count++;
}

#if BITS == 8
/* One channel of four pixels, which start at word `first`. */
VISUM_INLINE uint32_t pick_channel(const group *from, int first, uint32_t c)
{
    const uint32_t *words = from->words + first;
#if CHANNELS == 1
    return words[c];
#elif CHANNELS == 2
    return visum_permute(words[0], words[1], 0x6420 + c * 0x1111);
#elif CHANNELS == 3
    return visum_permute(visum_permute(words[0], words[1], c < 2 ? 0x630 + c * 0x111 : 0x52),
                         words[2], c < 2 ? 0x5210 + c * 0x1000 : 0x7410);
#else
    return visum_permute(visum_permute(words[0], words[1], 0x40 + c * 0x11),
                         visum_permute(words[2], words[3], 0x40 + c * 0x11), 0x5410);
#endif
}
#endif

/* Four pixels. `keep` has a byte for each: 0xff if it counts, or 0. */
VISUM_INLINE void add_quad(thread_sums *to, const group *from, int quad, uint32_t keep,
                           uint32_t sign_bits)
{
    VISUM_UNROLL
    for (int c = 0; c < CHANNELS; c++) {
#if BITS == 8
        const uint32_t values = (pick_channel(from, quad * CHANNELS, c) ^ sign_bits) & keep;
        to->sums[c] = visum_dot4(values, 0x01010101, to->sums[c]);
        to->squares[c] = visum_dot4(values, values, to->squares[c]);
#else
        VISUM_UNROLL
        for (int x = 0; x < 4; x++) {
            const int element = (4 * quad + x) * CHANNELS + c;
            const uint32_t pair = from->words[element / 2] ^ sign_bits;
            add_value(to, c, keep >> 8 * x & 1 ? pair >> element % 2 * 16 & 0xffff : 0);
        }
#endif
    }
}

VISUM_INLINE uint32_t nonzero_bytes(uint32_t bytes)
{
    return visum_permute(((bytes & 0x7f7f7f7f) + 0x7f7f7f7f) | bytes, 0, 0xba98);
}

VISUM_INLINE void add_group(thread_sums *to, const group *from, uint32_t sign_bits, bool masked)
{
    VISUM_UNROLL
    for (int quad = 0; quad < MASK_WORDS; quad++) {
        const uint32_t keep = masked ? nonzero_bytes(mask_quad(from, quad)) : 0xffffffff;
        add_quad(to, from, quad, keep, sign_bits);
        if (masked)
            to->count = visum_dot4(keep & 0x01010101, 0x01010101, to->count);
    }
}

/* The squares of 16-bit values would not fit a grid's sum, so it takes their upper words apart. */
enum { SQUARES_HIGH = SUMS, GRID_SUMS = BITS == 16 ? SUMS + CHANNELS : SUMS };

VISUM_INLINE uint64_t block_share(const uint64_t *table, int32_t index, bool masked)
{
    if (index >= GRID_SUMS || (index == COUNT && !masked))
        return 0;
    if (index >= SQUARES_HIGH)
        return visum_block_total(table, index - SQUARES_HIGH + SQUARES) >> 32;
    const uint64_t total = visum_block_total(table, index);
    return BITS == 16 && index >= SQUARES && index < COUNT ? total & 0xffffffff : total;
}

VISUM_INLINE void finish(const thread_sums *sums, const mean_stddev_packed_args *args,
                         uint32_t image, uint32_t part, bool masked)
{
    (void)part;
    const mean_stddev_task *task = &args->task;
    uint64_t *table = (uint64_t *)visum_shared();
    VISUM_UNROLL
    for (int c = 0; c < CHANNELS; c++) {
        visum_block_put(table, c, sums->sums[c]);
        visum_block_put(table, SQUARES + c, sums->squares[c]);
    }
    if (masked)
        visum_block_put(table, COUNT, sums->count);
    visum_block_sums(table, masked ? SUMS : COUNT, false);
    if (visum_warp())
        return;

    const int32_t lane = visum_lane();
    uint64_t share = block_share(table, lane, masked);
    if (task->parts > 1 && !visum_grid_sums(&share, args->totals + (int64_t)image * PACKED_TOTALS,
                                            GRID_SUMS, (uint32_t)task->parts))
        return;
    exact_moments total;
    total.sum = share;
    total.squares = visum_shuffle64(share, SQUARES + lane) +
                    (BITS == 16 ? visum_shuffle64(share, SQUARES_HIGH + lane) << 32 : 0);
    total.count =
        masked ? (int64_t)visum_shuffle64(share, COUNT) : task->src.width * task->src.height;
    if (lane < CHANNELS)
        store_result(task, image, lane, exact_finish(total, task->type));
}

#endif
