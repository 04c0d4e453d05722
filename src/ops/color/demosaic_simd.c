#include "ops/color/demosaic_cpu.h"
#include "ops/color/pixels_simd.h"

/* The run starts at an even x. */
VISUM_INLINE void find_colors(pixel_planes *restrict planes, const float *restrict own,
                              int64_t pitch, int32_t count, bool in_red_row, int32_t red_x,
                              bool sharpens, visum_type type)
{
#define NEIGHBOUR(dx, dy) own[(dy)*pitch + i + (dx)]
    VISUM_INDEPENDENT
    for (int32_t i = 0; i < count; i++) {
        const whole_color rgb = demosaic_pixel((mosaic_sums)MOSAIC_SUMS(NEIGHBOUR, sharpens),
                                               in_red_row, (i & 1) == red_x, sharpens, type);
        planes->of[0][i] = rgb.a;
        planes->of[1][i] = rgb.b;
        planes->of[2][i] = rgb.c;
    }
}

VISUM_INLINE void find_colors_of_type(pixel_planes *planes, const float *own, int64_t pitch,
                                      int32_t count, bool in_red_row, const demosaic_args *args,
                                      visum_type type)
{
    if (args->sharpens)
        (in_red_row ? find_colors(planes, own, pitch, count, true, args->red_x, true, type)
                    : find_colors(planes, own, pitch, count, false, args->red_x, true, type));
    else
        (in_red_row ? find_colors(planes, own, pitch, count, true, args->red_x, false, type)
                    : find_colors(planes, own, pitch, count, false, args->red_x, false, type));
}

static void demosaic_row(const demosaic_work *work, const cpu_tile *tile, int64_t row,
                         pixel_planes *planes, vu8 weaver)
{
    const demosaic_args *args = work->args;
    const window_frame *frame = &args->frame;
    const int64_t y = mosaic_position(args, tile->y + row, frame->src.height),
                  pitch = work->tiles.pitch / 4;
    const float *own = (const float *)tile->staged + (y - tile->y + 2) * pitch + 2;
    uint8_t *to = visum_row(&frame->dst, tile->image, tile->y + row);
    for (int64_t x = 0; x < tile->width; x += RUN_PIXELS) {
        const int32_t count = (int32_t)visum_min(tile->width - x, RUN_PIXELS);
        if (frame->type == VISUM_F32)
            find_colors_of_type(planes, own + x, pitch, count, (y & 1) == args->red_y, args,
                                VISUM_F32);
        else /* u8 saturates when it is stored */
            find_colors_of_type(planes, own + x, pitch, count, (y & 1) == args->red_y, args,
                                VISUM_U16);
        write_planes(to + (tile->x + x) * args->channels * visum_sample_size(frame->type), planes,
                     count, frame->type, args->channels, args->order, weaver);
    }
    for (int end = 0; end < 2; end++) {
        const int64_t x = end ? tile->x + tile->width - 1 : tile->x;
        if (x != mosaic_position(args, x, frame->src.width))
            write_demosaiced(args, to, x, demosaic_at(args, tile->image, y, x, false, frame->type),
                             frame->type);
    }
}

void VISUM_SIMD(visum_demosaic_tile)(const void *context, int64_t index, int worker)
{
    const demosaic_work *work = context;
    const cpu_tiles *tiles = &work->tiles;
    const cpu_tile tile = visum_find_cpu_tile(tiles, index, worker);
    const vu8 weaver = pixel_weaver(work->args->channels, work->args->order);
    pixel_planes planes = {0};
    for (int i = 0; i < RUN_PIXELS; i++)
        planes.of[3][i] = (int32_t)white_bits(tiles->frame.type);
    for (int64_t row = 0; row < tile.staged_height; row++) {
        visum_read_tile_row(tiles, &tile, row, tile.spare);
        widen_samples((float *)(tile.staged + row * tiles->pitch), tile.spare, tile.staged_width,
                      tiles->frame.type);
        if (row >= 4)
            demosaic_row(work, &tile, row - 4, &planes, weaver);
    }
}
