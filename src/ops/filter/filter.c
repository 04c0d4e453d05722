#include "ops/filter/filter.h"

#include <string.h>

#include "ops/layout/fill.h"

static int32_t anchor_or_middle(int32_t anchor, int32_t size)
{
    return anchor == VISUM_AUTO ? size / 2 : anchor;
}

window_frame visum_window_frame(const visum_call *call, visum_size window, visum_point anchor,
                                visum_border border, double value)
{
    const visum_image *src = &call->in[0], *dst = &call->out[0];
    window_frame frame = {.src = visum_view_of(src),
                          .dst = visum_view_of(dst),
                          .channels = src->channels,
                          .type = src->type,
                          .dst_type = dst->type,
                          .border = border,
                          .width = window.width,
                          .height = window.height,
                          .left = anchor_or_middle(anchor.x, window.width),
                          .top = anchor_or_middle(anchor.y, window.height)};
    visum_narrow_values((uint8_t *)&frame.outside, src->type, 1, &value, 1);
    return frame;
}

void visum_filter_each(const visum_call *call, const window_frame *frame, const void *context,
                       uint32_t (*element)(const void *context, element_place at))
{
    for (int64_t i = 0; i < count_places(frame) && visum_call_live(call); i++) {
        const element_place at = find_place(frame, i);
        write_place(frame, at, element(context, at));
    }
}

visum_status visum_check_anchor(visum_point anchor, visum_size window)
{
    if (anchor.x < window.width && anchor.y < window.height)
        return VISUM_OK;
    return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "anchor is (%d, %d); it must lie in the %dx%d window",
                      anchor.x, anchor.y, window.width, window.height);
}

visum_status visum_check_area(visum_size window, const char *name)
{
    if (visum_max32(window.width, window.height) <= VISUM_MAX_WINDOW &&
        window.width * window.height <= MAX_KERNEL_AREA)
        return VISUM_OK;
    return VISUM_FAIL(VISUM_ERROR_LIMIT, "%s is %dx%d; it may have %d pixels, and %d a side", name,
                      window.width, window.height, MAX_KERNEL_AREA, VISUM_MAX_WINDOW);
}

visum_status visum_check_odd(int32_t size, const char *name)
{
    return size % 2 ? VISUM_OK
                    : VISUM_FAIL(VISUM_ERROR_ARGUMENT, "%s is %d; it must be odd", name, size);
}

visum_status visum_check_dtype(visum_type dtype)
{
    if (dtype == VISUM_AUTO || VISUM_TYPES_SAMPLE >> dtype & 1)
        return VISUM_OK;
    return VISUM_FAIL(VISUM_ERROR_TYPE, "dtype is %s; it must be u8, u16, s16 or f32",
                      visum_type_name(dtype));
}

void visum_set_dtype(visum_image *output, visum_type dtype)
{
    if (dtype != VISUM_AUTO)
        *output = visum_dense_image(dtype, output->width, output->height, output->channels,
                                    output->batch);
}

int64_t visum_window_reach(visum_size window, visum_point anchor)
{
    const int32_t left = anchor_or_middle(anchor.x, window.width);
    const int32_t top = anchor_or_middle(anchor.y, window.height);
    return visum_max(visum_max(left, window.width - 1 - left),
                     visum_max(top, window.height - 1 - top));
}

static void fill_outside(const window_frame *frame, uint8_t *to, int64_t pixels)
{
    for (int64_t i = 0; i < pixels * frame->channels; i++)
        visum_write_bits(to, i, frame->type, frame->outside);
}

void visum_read_window_row(const window_frame *frame, int64_t image, int64_t y, int64_t x,
                           int64_t count, uint8_t *to)
{
    const int64_t pixel_bytes = frame_pixel_bytes(frame), width = frame->src.width;
    const int64_t row = visum_border_index(y, frame->src.height, frame->border);
    for (int64_t i = 0, run = 0; i < count; i += run) {
        const int64_t column = row < 0 ? -1 : visum_border_index(x + i, width, frame->border);
        run = row < 0                       ? count
              : x + i >= 0 && x + i < width ? visum_min(count - i, width - column)
                                            : 1;
        if (column < 0)
            fill_outside(frame, to + i * pixel_bytes, run);
        else
            memcpy(to + i * pixel_bytes, visum_row(&frame->src, image, row) + column * pixel_bytes,
                   (size_t)(run * pixel_bytes));
    }
}

/* Parts of about `wanted`, all alike. */
static int64_t even_part(int64_t whole, int64_t wanted)
{
    return visum_div_up(whole, visum_div_up(whole, visum_max(wanted, 1)));
}

cpu_tiles visum_plan_cpu_tiles(visum_call *call, const window_frame *frame, visum_size size,
                               int64_t staged_bytes, int64_t spare_rows, int64_t spare_bytes)
{
    const visum_view *dst = &frame->dst;
    cpu_tiles tiles = {*frame, even_part(dst->width, visum_max(size.width, frame->width)),
                       even_part(dst->height, visum_max(size.height, frame->height))};
    tiles.width = visum_min(visum_round_up(tiles.width, 64), dst->width);
    tiles.across = visum_div_up(dst->width, tiles.width);
    tiles.down = visum_div_up(dst->height, tiles.height);
    tiles.count = tiles.across * tiles.down * dst->batch;
    /* An odd number of cache lines, so that a column spreads over all the sets. */
    tiles.pitch =
        visum_round_up((tiles.width + frame->width - 1) * staged_bytes + CPU_ROW_SLACK, 64) | 64;
    tiles.worker_bytes = tiles.pitch * (tiles.height + frame->height - 1 + spare_rows) +
                         visum_round_up(spare_bytes, 64);
    tiles.memory = visum_scratch(call, tiles.worker_bytes * visum_workers(call, tiles.count));
    return tiles;
}

cpu_tile visum_find_cpu_tile(const cpu_tiles *tiles, int64_t index, int worker)
{
    const window_frame *frame = &tiles->frame;
    cpu_tile tile = {index / tiles->across / tiles->down, index % tiles->across * tiles->width,
                     index / tiles->across % tiles->down * tiles->height};
    tile.width = visum_min(tiles->width, frame->dst.width - tile.x);
    tile.height = visum_min(tiles->height, frame->dst.height - tile.y);
    tile.staged_width = tile.width + frame->width - 1;
    tile.staged_height = tile.height + frame->height - 1;
    tile.staged = tiles->memory + worker * tiles->worker_bytes;
    tile.spare = tile.staged + tiles->pitch * (tiles->height + frame->height - 1);
    return tile;
}

void visum_read_tile_row(const cpu_tiles *tiles, const cpu_tile *tile, int64_t row, uint8_t *to)
{
    const window_frame *frame = &tiles->frame;
    visum_read_window_row(frame, tile->image, tile->y - frame->top + row, tile->x - frame->left,
                          tile->staged_width, to);
    memset(to + tile->staged_width * frame_pixel_bytes(frame), 0, CPU_ROW_SLACK);
}

visum_grid visum_plan_tiles(tile_plan *plan, const visum_call *call, const window_frame *frame,
                            visum_size size, int threads, int64_t extra)
{
    const visum_view *src = &frame->src;
    const int64_t pixel_bytes = frame_pixel_bytes(frame);
    const int64_t margin = visum_round_up(frame->left * pixel_bytes, 16);
    const int64_t pitch =
        margin + visum_round_up(size.width + (frame->width - 1 - frame->left) * pixel_bytes, 16);
    /* Kernels may load a word past the last that they use. */
    const int64_t shared = pitch * (size.height + frame->height - 1) + 16 + extra;
    if (shared > call->gpu->shared_limit || pitch / 16 > threads)
        return (visum_grid){0};
    *plan = (tile_plan){.row_bytes = src->width * pixel_bytes,
                        .step = (int32_t)(threads / (pitch / 16)),
                        .margin = (int32_t)margin,
                        .pitch = (int32_t)pitch,
                        .pitch_reciprocal = (uint32_t)visum_div_up(1 << 20, pitch / 16),
                        .is_aligned = !(((uintptr_t)src->data | (uintptr_t)src->row_stride |
                                         (uintptr_t)src->batch_stride) &
                                        15)};
    return (visum_grid){
        visum_plan_grid(&plan->grid, src->width * pixel_bytes, src->height, size, src->batch),
        threads, shared};
}
