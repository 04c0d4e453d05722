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

static void demosaic_floats(const demosaic_work *work, const float *own, uint8_t *to, int64_t width,
                            bool in_red_row, pixel_planes *planes, vu8 weaver)
{
    const demosaic_args *args = work->args;
    const visum_type type = args->frame.type;
    const int64_t pitch = work->tiles.pitch / 4;
    for (int64_t x = 0; x < width; x += RUN_PIXELS) {
        const int32_t count = (int32_t)visum_min(width - x, RUN_PIXELS);
        if (type == VISUM_F32)
            find_colors_of_type(planes, own + x, pitch, count, in_red_row, args, VISUM_F32);
        else /* u8 saturates when it is stored */
            find_colors_of_type(planes, own + x, pitch, count, in_red_row, args, VISUM_U16);
        write_planes(to + x * args->channels * visum_sample_size(type), planes, count, type,
                     args->channels, args->order, weaver);
    }
}

VISUM_INLINE vu16 every_other(const uint8_t *from)
{
    return (vu16)vu8_load(from) & 255;
}

/* The row's own colour, green, and the third, of a vector of pixels. */
VISUM_INLINE void interpolate_bytes(vu8 colors[3], const uint8_t *own, int64_t pitch,
                                    bool starts_green)
{
    const uint8_t *colored = own + starts_green, *green = own + !starts_green;
    const vu16 at_colored[] = {
        every_other(colored),
        (every_other(colored - 1) + every_other(colored + 1) + every_other(colored - pitch) +
         every_other(colored + pitch) + 2) >>
            2,
        (every_other(colored - pitch - 1) + every_other(colored - pitch + 1) +
         every_other(colored + pitch - 1) + every_other(colored + pitch + 1) + 2) >>
            2};
    const vu16 at_green[] = {(every_other(green - 1) + every_other(green + 1) + 1) >> 1,
                             every_other(green),
                             (every_other(green - pitch) + every_other(green + pitch) + 1) >> 1};
    VISUM_UNROLL
    for (int c = 0; c < 3; c++)
        colors[c] = (vu8)(starts_green ? at_green[c] | at_colored[c] << 8
                                       : at_colored[c] | at_green[c] << 8);
}

VISUM_INLINE void demosaic_bytes(const demosaic_work *work, const uint8_t *own, uint8_t *to,
                                 int64_t width, uintptr_t next_source, bool swaps,
                                 bool starts_green)
{
    const int64_t channels = work->args->channels, pitch = work->tiles.pitch,
                  stride = work->args->frame.dst.row_stride;
    for (int64_t x = 0; x < width; x += VECTOR_BYTES) {
        vu8 colors[3];
        interpolate_bytes(colors, own + x, pitch, starts_green);
        prefetch(next_source, x);
        prefetch_bytes((uintptr_t)to, stride + x * channels, channels * VECTOR_BYTES);
        store_byte_planes(to + x * channels, width - x, channels, swaps ? colors[2] : colors[0],
                          colors[1], swaps ? colors[0] : colors[2]);
    }
}

static void demosaic_row(const demosaic_work *work, const cpu_tile *tile, int64_t row,
                         pixel_planes *planes, vu8 weaver)
{
    const demosaic_args *args = work->args;
    const window_frame *frame = &args->frame;
    const int64_t y = mosaic_position(args, tile->y + row, frame->src.height);
    const uint8_t *staged = tile->staged + (y - tile->y + 2) * work->tiles.pitch;
    uint8_t *to = visum_row(&frame->dst, tile->image, tile->y + row),
            *first = to + tile->x * args->channels * visum_sample_size(frame->type);
    const bool in_red_row = (y & 1) == args->red_y,
               swaps = in_red_row == !!digit_of(args->order, 0);
    const uintptr_t next_source = tile_source_address(&work->tiles, tile, row + 4);
    if (!demosaics_bytes(args))
        demosaic_floats(work, (const float *)staged + 2, first, tile->width, in_red_row, planes,
                        weaver);
    else if (in_red_row == args->red_x)
        demosaic_bytes(work, staged + 2, first, tile->width, next_source, swaps, true);
    else
        demosaic_bytes(work, staged + 2, first, tile->width, next_source, swaps, false);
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
    const bool widens = !demosaics_bytes(work->args);
    pixel_planes planes = {0};
    for (int i = 0; i < RUN_PIXELS; i++)
        planes.of[3][i] = (int32_t)white_bits(tiles->frame.type);
    for (int64_t row = 0; row < tile.staged_height; row++) {
        uint8_t *staged = tile.staged + row * tiles->pitch;
        visum_read_tile_row(tiles, &tile, row, widens ? tile.spare : staged);
        if (widens)
            widen_samples((float *)staged, tile.spare, tile.staged_width, tiles->frame.type);
        if (row >= 4)
            demosaic_row(work, &tile, row - 4, &planes, weaver);
    }
}
