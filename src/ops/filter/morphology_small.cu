/* Erosion of u8 by a square of SIDE, or with REVERSED dilation, all in registers. */
#include "ops/filter/keys_device.h"
#include "ops/filter/morphology.h"

VISUM_INLINE keys extreme(keys a, keys b)
{
    return REVERSED ? keys_max(a, b, 1) : keys_min(a, b, 1);
}

VISUM_KERNEL(KERNEL, square_args, SQUARE_THREADS, 6)
{
    enum { SOURCE_ROWS = SQUARE_ROWS + SIDE - 1 };
    const tile_place tile = stage_tile(&args.frame, &args.plan);
    const int32_t channels = (int32_t)args.frame.channels, row = visum_warp() * SQUARE_ROWS;
    const int32_t middle = row * NARROW_PITCH + NARROW_MARGIN + 4 * visum_lane();
    keys across[SOURCE_ROWS], results[SQUARE_ROWS];
    VISUM_UNROLL
    for (int r = 0; r < SOURCE_ROWS; r++) {
        across[r] = staged_keys_below(middle & ~3, r * NARROW_PITCH, 0);
        VISUM_UNROLL
        for (int i = 0; i < SIDE - 1; i++)
            across[r] = extreme(
                across[r], staged_keys_below(middle + (i - SIDE / 2 + (i >= SIDE / 2)) * channels,
                                             r * NARROW_PITCH, 0));
    }
    /* Two results share all their rows but one, and those come in pairs that others share too. */
    VISUM_UNROLL
    for (int r = 0; r < SQUARE_ROWS; r += 2) {
        keys shared = extreme(across[r + 1], across[r + 2]);
        VISUM_UNROLL
        for (int i = 3; i < SIDE; i += 2)
            shared = extreme(shared, extreme(across[r + i], across[r + i + 1]));
        results[r] = extreme(shared, across[r]);
        results[r + 1] = extreme(shared, across[r + SIDE]);
    }
    visum_runs runs = visum_find_runs(&args.frame.dst, tile, 1, row, 1, SQUARE_ROWS);
    visum_store_runs(&runs, results, 1, SQUARE_ROWS);
}
