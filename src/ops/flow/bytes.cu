/* import_step() for gray bytes, which most frames are. A thread takes four pixels of some rows. */
#include "cuda/runs.h"

#include "ops/flow/frame_steps.h"

VISUM_KERNEL(flow_bytes, import_args, STEP_THREADS, 4)
{
    const tile_place tile = find_tile(&args.grid.tiles);
    site at = site_in(&args.grid, (int32_t)tile.image, (int32_t)tile.x + 4 * visum_lane(),
                      (int32_t)tile.y + BYTE_ROWS * visum_warp());
    uint32_t words[BYTE_ROWS];
    if (at.x >= at.shape.width)
        return;
    VISUM_UNROLL
    for (int r = 0; r < BYTE_ROWS; r++)
        words[r] = visum_load4(
            visum_row(&args.src, at.pair, visum_min32(at.y + r, at.shape.height - 1)) + at.x);
    VISUM_UNROLL
    for (int r = 0; r < BYTE_ROWS; r++, at.y++) {
        visum_words4 levels;
        VISUM_UNROLL
        for (int i = 0; i < 4; i++)
            levels.word[i] = visum_float_bits((float)visum_byte(words[r], i));
        if (at.y < at.shape.height)
            visum_store16(own_address(at, args.to, 0), levels);
    }
}
