#include "cuda/runs.h"
#include "ops/detect/gray.h"

VISUM_KERNEL(narrow_gray, gray_args, COLOR_THREADS, 8)
{
    const tile_place tile = find_tile(&args.grid);
    for (int32_t row = visum_warp(); row < tile.height && visum_lane() < tile.room;
         row += COLOR_THREADS / 32)
        narrow_to_gray(&args, tile.image, tile.y + row, tile.x + visum_lane());
}
