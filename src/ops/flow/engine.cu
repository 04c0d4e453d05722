#include "cuda/runs.h"

#include "ops/flow/engine.h"

/* The engine's rows are aligned and padded to far more than a word. */
VISUM_KERNEL(engine_frames, engine_frame_args, ENGINE_THREADS, 4)
{
    const tile_place tile = find_tile(&args.tiles);
    const visum_view *src = &args.frames[tile.image].src;
    const visum_type type = args.frames[tile.image].type;
    const int64_t x = tile.x + 4 * (int64_t)visum_lane(), y = tile.y + visum_warp();
    if (4 * visum_lane() >= tile.room || visum_warp() >= tile.height)
        return;
    const uint8_t *row = visum_row(src, 0, visum_min(y, src->height - 1));
    uint32_t word = 0;
    if (type == VISUM_U8 && x + 4 <= src->width && !((uintptr_t)row & 3))
        word = visum_load4(row + x);
    else
        for (int i = 0; i < 4; i++)
            word |=
                visum_round_to_u8(visum_read_sample(row, visum_min(x + i, src->width - 1), type) *
                                  args.frames[tile.image].factor)
                << 8 * i;
    *(uint32_t *)(visum_row(&args.frames[tile.image].dst, 0, y) + x) = word;
}

VISUM_KERNEL(engine_hints, engine_hint_args, ENGINE_THREADS, 4)
{
    const tile_place tile = find_tile(&args.tiles);
    const int64_t x = tile.x + visum_lane(), y = tile.y + visum_warp();
    if (visum_lane() >= tile.room || visum_warp() >= tile.height)
        return;
    const float *vector =
        (const float *)visum_row(&args.flow, 0,
                                 visum_min(y * args.grid + args.grid / 2, args.flow.height - 1)) +
        2 * visum_min(x * args.grid + args.grid / 2, args.flow.width - 1);
    ((uint32_t *)visum_row(&args.hints, 0, y))[x] =
        ((uint32_t)visum_narrow_s16(vector[0] * ENGINE_UNITS) & 0xffff) |
        (uint32_t)visum_narrow_s16(vector[1] * ENGINE_UNITS) << 16;
}

/* The two cells around a pixel, among those from `first` to `end`. Its weights are out of 8. */
typedef struct cell_taps {
    int32_t cells[2], weights[2];
} cell_taps;

VISUM_INLINE cell_taps find_cells(int32_t pixel, int32_t first, int32_t end, int32_t shift)
{
    const int32_t eighths = visum_clamp32(((8 * pixel + 4) >> shift) - 4, (first >> shift) * 8,
                                          ((end - 1) >> shift) * 8);
    const cell_taps found = {{eighths >> 3, (eighths + 7) >> 3}, {8 - (eighths & 7), eighths & 7}};
    return found;
}

VISUM_KERNEL(engine_flow, engine_flow_args, ENGINE_THREADS, 4)
{
    const tile_place tile = find_tile(&args.tiles);
    const int32_t x = (int32_t)tile.x + visum_lane(), y = (int32_t)tile.y + visum_warp();
    if (visum_lane() >= tile.room || visum_warp() >= tile.height)
        return;
    int32_t u = 0, v = 0;
    uint8_t cost = 0;
    VISUM_NO_UNROLL
    for (int32_t i = 0; i < args.area_count; i++) {
        const engine_area *area = &args.areas[i];
        if (x < area->left || y < area->top || x >= area->right || y >= area->bottom)
            continue;
        const cell_taps across = find_cells(x, area->left, area->right, args.shift),
                        down = find_cells(y, area->top, area->bottom, args.shift);
        VISUM_UNROLL
        for (int tap = 0; tap < 4; tap++) {
            const uint32_t vector = ((const uint32_t *)visum_row(
                &args.vectors, 0, down.cells[tap / 2]))[across.cells[tap % 2]];
            const int32_t weight = across.weights[tap % 2] * down.weights[tap / 2];
            u += (int16_t)vector * weight;
            v += (int16_t)(vector >> 16) * weight;
        }
        cost = args.cost.data ? visum_row(&args.costs, 0, y >> args.shift)[x >> args.shift] : 0;
        break;
    }
    float *to = (float *)visum_row(&args.flow, 0, y) + 2 * (int64_t)x;
    to[0] = (float)u * (1.0F / (64 * ENGINE_UNITS));
    to[1] = (float)v * (1.0F / (64 * ENGINE_UNITS));
    if (args.cost.data)
        visum_row(&args.cost, 0, y)[x] = cost;
}
