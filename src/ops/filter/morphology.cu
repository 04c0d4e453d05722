/* Erosion of keys of KEY_BYTES, in tiles. With none, of any keys, straight from the image. */
#include "ops/filter/keys_device.h"
#include "ops/filter/morphology.h"

enum { WARPS = EXTREMES_THREADS / 32, ROWS = 4 };

VISUM_INLINE uint32_t point_at(const extremes_args *args, int32_t index)
{
    return args->table ? visum_load4(args->table + index) : args->points[index];
}

#if KEY_BYTES

/* The least keys in four rows from `row` on: under the element, or along a rectangle's width. */
VISUM_INLINE void take_least(keys least[ROWS], const extremes_args *args, int32_t row,
                             bool is_rectangle)
{
    const int32_t pitch = args->plan.pitch, pixel_bytes = (int32_t)args->frame.channels * KEY_BYTES;
    const int32_t corner =
        row * pitch + args->plan.margin - args->frame.left * pixel_bytes + 4 * visum_lane();
    const int32_t count = is_rectangle ? args->frame.width : args->count;
    VISUM_NO_UNROLL
    for (int32_t i = 0; i < count; i++) {
        const uint32_t point = is_rectangle ? (uint32_t)i : point_at(args, i);
        const int32_t at = corner + (int32_t)(point & 0xffff) * pixel_bytes +
                           (is_rectangle ? 0 : (int32_t)(point >> 16) * pitch);
        VISUM_UNROLL
        for (int r = 0; r < ROWS; r++) {
            const keys found = staged_keys_below(at, r * pitch, args->flip);
            least[r] = i ? keys_min(least[r], found, KEY_BYTES) : found;
        }
    }
}

VISUM_INLINE void erode_rectangle(const extremes_args *args, tile_place tile, int32_t rows)
{
    const int32_t height = args->frame.height;
    keys(*across)[32] = (keys(*)[32])(visum_shared() + args->rows_offset);
    VISUM_NO_UNROLL
    for (int32_t row = ROWS * visum_warp(); row < rows + height - 1; row += ROWS * WARPS) {
        keys least[ROWS];
        take_least(least, args, row, true);
        VISUM_UNROLL
        for (int r = 0; r < ROWS; r++)
            across[row + r][visum_lane()] = least[r];
    }
    visum_barrier();
    /* Two results share all their rows but one. */
    VISUM_NO_UNROLL
    for (int32_t row = 2 * visum_warp(); row < rows; row += 2 * WARPS) {
        keys upper = across[row][visum_lane()], lower = across[row + height][visum_lane()];
        if (height > 1) {
            keys shared = across[row + 1][visum_lane()];
            VISUM_NO_UNROLL
            for (int32_t i = 2; i < height; i++)
                shared = keys_min(shared, across[row + i][visum_lane()], KEY_BYTES);
            upper = keys_min(upper, shared, KEY_BYTES);
            lower = keys_min(lower, shared, KEY_BYTES);
        }
        store_keys(&args->frame, tile, row, upper, args->flip);
        store_keys(&args->frame, tile, row + 1, lower, args->flip);
    }
}

VISUM_KERNEL(KERNEL, extremes_args, EXTREMES_THREADS, 4)
{
    const tile_place tile = stage_tile(&args.frame, &args.plan);
    const int32_t rows = (int32_t)visum_min(EXTREMES_ROWS, args.frame.src.height - tile.y);
    if (!args.count)
        erode_rectangle(&args, tile, rows);
    VISUM_NO_UNROLL
    for (int32_t row = ROWS * visum_warp(); args.count && row < rows; row += ROWS * WARPS) {
        keys least[ROWS];
        take_least(least, &args, row, false);
        VISUM_UNROLL
        for (int r = 0; r < ROWS; r++)
            store_keys(&args.frame, tile, row + r, least[r], args.flip);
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
