/* Erosion of keys of KEY_BYTES, in tiles. With none, of any keys, straight from the image. */
#include "ops/filter/keys_device.h"
#include "ops/filter/morphology.h"

enum {
    WARPS = EXTREMES_THREADS / 32,
    ROWS = 4,
    EACH = EXTREMES_ROWS / WARPS /* rows of results */
};

VISUM_INLINE uint32_t point_at(const extremes_args *args, int32_t index)
{
    return args->table ? visum_load4(args->table + index) : args->points[index];
}

#if KEY_BYTES

/* The least keys in some rows from `row` on: under the element, or along a rectangle's width. */
VISUM_INLINE void take_least(keys *least, int rows, const extremes_args *args, int32_t row,
                             bool is_rectangle)
{
    const int32_t pitch = args->plan.pitch, pixel_bytes = (int32_t)args->frame.channels * KEY_BYTES;
    const int32_t corner =
        row * pitch + args->plan.margin - args->frame.left * pixel_bytes + 4 * visum_lane();
    VISUM_UNROLL
    for (int r = 0; r < rows; r++)
        least[r] = KEY_BYTES == 1 ? UINT32_MAX : KEY_BYTES == 2 ? 0x7fff7fff : INT32_MAX;
    VISUM_NO_UNROLL
    for (int32_t i = 0; i < (is_rectangle ? args->frame.width : args->count); i++) {
        const uint32_t point = is_rectangle ? (uint32_t)i : point_at(args, i);
        const int32_t at = corner + (int32_t)(point & 0xffff) * pixel_bytes +
                           (is_rectangle ? 0 : (int32_t)(point >> 16) * pitch);
        VISUM_UNROLL
        for (int r = 0; r < rows; r++)
            least[r] = keys_min(least[r], staged_keys_below(at, r * pitch, args->flip), KEY_BYTES);
    }
}

VISUM_INLINE void erode_rectangle(const extremes_args *args, tile_place tile)
{
    const int32_t height = args->frame.height;
    keys(*across)[32] = (keys(*)[32])(visum_shared() + args->rows_offset);
    VISUM_NO_UNROLL
    for (int32_t row = ROWS * visum_warp(); row < tile.height + height - 1; row += ROWS * WARPS) {
        keys least[ROWS];
        take_least(least, ROWS, args, row, true);
        VISUM_UNROLL
        for (int r = 0; r < ROWS; r++)
            across[row + r][visum_lane()] = least[r];
    }
    visum_barrier();
    /* Two results share all their rows but one. */
    visum_runs runs = visum_find_runs(&args->frame.dst, tile, 1, EACH * visum_warp(), 1, EACH);
    VISUM_NO_UNROLL
    for (int32_t row = EACH * visum_warp();
         row < visum_min32(EACH * (visum_warp() + 1), tile.height); row += 2) {
        keys pair[] = {across[row][visum_lane()], across[row + height][visum_lane()]};
        if (height > 1) {
            keys shared = across[row + 1][visum_lane()];
            for (int32_t i = 2; i < height; i++)
                shared = keys_min(shared, across[row + i][visum_lane()], KEY_BYTES);
            pair[0] = keys_min(pair[0], shared, KEY_BYTES);
            pair[1] = keys_min(pair[1], shared, KEY_BYTES);
        }
        store_keys(&runs, pair, 2, args->flip);
    }
}

VISUM_KERNEL(KERNEL, extremes_args, EXTREMES_THREADS, 4)
{
    const tile_place tile = stage_tile(&args.frame, &args.plan);
    if (!args.count) {
        erode_rectangle(&args, tile);
    } else if (EACH * visum_warp() < tile.height) {
        keys least[EACH];
        visum_runs runs = visum_find_runs(&args.frame.dst, tile, 1, EACH * visum_warp(), 1, EACH);
        take_least(least, EACH, &args, EACH * visum_warp(), false);
        store_keys(&runs, least, EACH, args.flip);
    }
}

#else

VISUM_KERNEL(KERNEL, extremes_args, EXTREMES_THREADS, 4)
{
    const window_frame *frame = &args.frame;
    if (visum_global_thread() >= count_places(frame))
        return;
    const element_place at = find_place(frame, visum_global_thread());
    int32_t least = INT32_MAX;
    /* A whole window is one row or one column here. */
    VISUM_NO_UNROLL
    for (int32_t i = 0; i < (args.count ? args.count : frame->width * frame->height); i++) {
        const uint32_t point =
            args.count ? point_at(&args, i) : (uint32_t)i << (frame->width == 1 ? 16 : 0);
        least = visum_min32(least, window_key(frame, at, (int32_t)(point & 0xffff),
                                              (int32_t)(point >> 16), args.flip));
    }
    write_place(frame, at,
                word_from_keys((uint32_t)least, args.flip, visum_sample_size(frame->type)));
}

#endif
