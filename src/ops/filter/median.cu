/* The median of keys of KEY_BYTES: of SIDE by SIDE through a network, or with none of any size. */
#include "ops/filter/keys_device.h"
#include "ops/filter/median.h"
#include "ops/filter/median_network.h"

#if SIDE

VISUM_INLINE void take_two_rows(median_state *state, const median_args *args, int32_t middle,
                                int32_t below, int32_t pitch, keys results[2])
{
    const uint32_t flip = KEY_BYTES == 2 ? key_flip(args->frame.type, false) : 0;
    keys rows[2][5];
    VISUM_UNROLL
    for (int i = 0; i < 2 * SIDE; i++) {
        const int32_t column =
            middle + (i % SIDE - SIDE / 2) * (int32_t)args->frame.channels * KEY_BYTES;
        rows[i / SIDE][i % SIDE] = staged_keys_below(i % SIDE == SIDE / 2 ? middle & ~3 : column,
                                                     below + i / SIDE * pitch, flip);
    }
    advance_median(state, rows, results, SIDE, KEY_BYTES);
}

VISUM_KERNEL(KERNEL, median_args, MEDIAN_THREADS, 6)
{
    enum { AT_ONCE = SIDE == 3 ? NETWORK_ROWS : 4 };
    const tile_place tile = stage_tile(&args.frame, &args.plan);
    const int32_t first = visum_warp() * NETWORK_ROWS,
                  pitch = KEY_BYTES == 1 ? NARROW_PITCH : args.plan.pitch;
    const int32_t middle = first * pitch + args.plan.margin + 4 * visum_lane();
    visum_runs runs = visum_find_runs(&args.frame.dst, tile, 1, first, 1, NETWORK_ROWS);
    median_state state = {{0}, {0}, {0}, {0}};
    keys results[AT_ONCE];
    VISUM_UNROLL
    for (int i = 0; i < SIDE / 2; i++)
        take_two_rows(&state, &args, middle, 2 * i * pitch, pitch, results);
    VISUM_NO_UNROLL
    for (int32_t row = 0; row < NETWORK_ROWS && first + row < tile.height; row += AT_ONCE) {
        VISUM_UNROLL
        for (int r = 0; r < AT_ONCE; r += 2)
            take_two_rows(&state, &args, middle, (row + r + SIDE - 1) * pitch, pitch, results + r);
        store_keys(&runs, results, AT_ONCE, KEY_BYTES == 2 ? key_flip(args.frame.type, false) : 0);
    }
}

#else

/* The greatest key that no more than half of the window is below. */
VISUM_INLINE uint32_t find_bit_by_bit(const median_args *args, int32_t corner, uint32_t flip)
{
    const int32_t side = args->frame.width, pixel_bytes = (int32_t)args->frame.channels * KEY_BYTES;
    const int unused_bits = 32 - 8 * KEY_BYTES;
    uint32_t found = 0x80000000;
    VISUM_NO_UNROLL
    for (uint32_t bit = 0x80000000; bit >> unused_bits; bit >>= 1) {
        int32_t below = 0;
        VISUM_NO_UNROLL
        for (int32_t y = 0; y < side; y++) {
            const uint8_t *from = visum_shared() + (corner + y * args->plan.pitch);
            for (int32_t x = 0; x < side; x++, from += pixel_bytes)
                below += (int32_t)(word_to_keys((uint32_t)visum_load_bits(from, KEY_BYTES), flip,
                                                KEY_BYTES)
                                   << unused_bits) < (int32_t)(found ^ bit);
        }
        found ^= below <= side * side / 2 ? bit : 0;
    }
    return found >> unused_bits;
}

VISUM_KERNEL(KERNEL, median_args, MEDIAN_THREADS, 6)
{
    const window_frame *frame = &args.frame;
    const tile_place tile = stage_tile(frame, &args.plan);
    const uint32_t flip = key_flip(frame->type, false);
    VISUM_NO_UNROLL
    for (int32_t row = visum_warp(); row < tile.height; row += MEDIAN_THREADS / 32) {
        const int32_t corner = row * args.plan.pitch + args.plan.margin -
                               frame->left * (int32_t)frame->channels * KEY_BYTES +
                               4 * visum_lane();
        keys result = 0;
        VISUM_NO_UNROLL
        for (int byte = 0; byte < 4; byte += KEY_BYTES)
            result |= find_bit_by_bit(&args, corner + byte, flip) << 8 * byte;
        visum_runs runs = visum_find_runs(&frame->dst, tile, 1, row, 1, 1);
        store_keys(&runs, &result, 1, flip);
    }
}

#endif
