#include "core/transposition.h"

#include <stdlib.h>

#include "core/move.h"

/* Thinner matrices would leave most of a tile empty. */
enum { AXES = 4, MIN_SIDE = 4 };

extern const visum_module visum_module_transposition_bytes, visum_module_transposition1,
    visum_module_transposition2, visum_module_transposition4;

typedef struct axis {
    int64_t size, src_stride, dst_stride;
} axis;

static void reverse_axis(transposition *work, axis *along)
{
    work->src.data += (along->size - 1) * along->src_stride;
    work->dst.data += (along->size - 1) * along->dst_stride;
    along->src_stride = -along->src_stride;
    along->dst_stride = -along->dst_stride;
}

static void join_axes(axis axes[AXES])
{
    for (int inner = 0; inner < AXES; inner++) {
        for (int outer = 0; outer < AXES; outer++) {
            axis *a = &axes[inner], *b = &axes[outer];
            if (a != b && a->size > 1 && b->size > 1 && b->src_stride == a->size * a->src_stride &&
                b->dst_stride == a->size * a->dst_stride) {
                a->size *= b->size;
                b->size = 1;
            }
        }
    }
}

/* A cell is a whole pixel if its channels lie alike on both sides, and otherwise an element. */
static void find_cell(transposition *work, axis *channels)
{
    if (channels->src_stride != channels->dst_stride ||
        llabs(channels->src_stride) != work->cell_bytes ||
        channels->size * work->cell_bytes > TRANSPOSITION_MAX_CELL_BYTES)
        return;
    if (channels->src_stride < 0)
        reverse_axis(work, channels);
    work->cell_bytes *= (int32_t)channels->size;
    channels->size = 1;
}

static bool plan(transposition *work, const visum_image *src, const visum_image *dst)
{
    axis axes[AXES] = {{src->channels, src->channel_stride, dst->channel_stride},
                       {src->width, src->pixel_stride, dst->pixel_stride},
                       {src->height, src->row_stride, dst->row_stride},
                       {src->batch, src->batch_stride, dst->batch_stride}};
    *work = (transposition){.src.data = src->data,
                            .dst.data = dst->data,
                            .outer_sizes = {1, 1},
                            .cell_bytes = visum_element_size(src->type)};
    find_cell(work, &axes[0]);
    join_axes(axes);
    axis *across = NULL, *down = NULL;
    for (axis *each = axes; each < axes + AXES; each++) {
        if (each->size >= MIN_SIDE && llabs(each->dst_stride) == work->cell_bytes)
            down = each;
        else if (each->size >= MIN_SIDE && llabs(each->src_stride) == work->cell_bytes)
            across = each;
    }
    if (!across || !down)
        return false;
    if (across->src_stride < 0)
        reverse_axis(work, across);
    if (down->dst_stride < 0)
        reverse_axis(work, down);
    work->width = across->size;
    work->height = down->size;
    work->src.row_stride = down->src_stride;
    work->dst.row_stride = across->dst_stride;
    int outer = 0;
    for (const axis *each = axes; each < axes + AXES; each++) {
        if (each == across || each == down || each->size == 1)
            continue;
        work->outer_sizes[outer] = each->size;
        work->src.outer_strides[outer] = each->src_stride;
        work->dst.outer_strides[outer++] = each->dst_stride;
    }
    return true;
}

/* Returns how many tiles there are. */
static int64_t cut_into_tiles(transposition *work, int32_t width, int32_t height)
{
    work->tile_width = width;
    work->tile_height = height;
    work->tiles_across = visum_div_up(work->width, width);
    work->tiles_down = visum_div_up(work->height, height);
    return work->tiles_across * work->tiles_down * work->outer_sizes[0] * work->outer_sizes[1];
}

static int64_t address_bits(const cell_matrices *side)
{
    return (intptr_t)side->data | side->row_stride | side->outer_strides[0] |
           side->outer_strides[1];
}

static bool launch_for_bytes(visum_call *call, transposition *work)
{
    enum { SIDE = TRANSPOSITION_BYTE_TILE };
    const visum_grid grid = {cut_into_tiles(work, SIDE, SIDE), TRANSPOSITION_THREADS,
                             (int64_t)SIDE * SIDE};
    work->dst_is_aligned = address_bits(&work->dst) % 16 == 0;
    if (grid.blocks > INT32_MAX)
        return false;
    visum_launch(call, &visum_module_transposition_bytes, "transposition_bytes", grid, work);
    return true;
}

static bool launch_for_cells(visum_call *call, transposition *work)
{
    static const visum_module *const modules[] = {
        &visum_module_transposition1, &visum_module_transposition2, &visum_module_transposition4};
    static const char *const kernels[] = {"transposition1", "transposition2", "transposition4"};
    const int64_t bits = address_bits(&work->dst) | work->cell_bytes;
    const int variant = bits & 1 ? 0 : bits & 2 ? 1 : 2;
    int32_t height = TRANSPOSITION_COLUMN_BYTES;
    while (height * work->cell_bytes > TRANSPOSITION_COLUMN_BYTES)
        height /= 2;
    const visum_grid grid = {cut_into_tiles(work, TRANSPOSITION_TILE_WIDTH, height),
                             TRANSPOSITION_THREADS,
                             (int64_t)height * (TRANSPOSITION_TILE_WIDTH * work->cell_bytes + 4)};
    work->cell_reciprocal = (1U << 20) / (uint32_t)work->cell_bytes + 1;
    if (grid.blocks > INT32_MAX)
        return false;
    visum_launch(call, modules[variant], kernels[variant], grid, work);
    return true;
}

bool visum_move_transposed(visum_call *call, bool gpu, const visum_image *src,
                           const visum_image *dst)
{
    transposition work;
    if (!plan(&work, src, dst))
        return false;
    work.src_is_aligned = (address_bits(&work.src) | work.width * work.cell_bytes) % 16 == 0;
    if (gpu)
        return (work.cell_bytes == 1 ? launch_for_bytes : launch_for_cells)(call, &work);
    const int32_t side = work.cell_bytes <= 8 ? 256 : 128;
    visum_parallel(call, cut_into_tiles(&work, side, side), visum_transpose_tile_for(call), &work);
    return true;
}
