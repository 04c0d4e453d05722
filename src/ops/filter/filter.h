/* What the drivers and the descriptors of filters share. */
#ifndef VISUM_OPS_FILTER_FILTER_H
#define VISUM_OPS_FILTER_FILTER_H

#include <float.h>
#include <math.h>
#include <stddef.h>

#include <visum/filter.h>

#include "core/op.h"
#include "ops/filter/window.h"
#include "simd/dispatch.h"

enum { MAX_KERNEL_AREA = 65536 };

static const visum_point middle_anchor = {VISUM_AUTO, VISUM_AUTO};

/* For the call's first input and first output. */
window_frame visum_window_frame(const visum_call *call, visum_size window, visum_point anchor,
                                visum_border border, double value);

/* The reference of a filter: `element` gives the bits of each result. */
void visum_filter_each(const visum_call *call, const window_frame *frame, const void *context,
                       uint32_t (*element)(const void *context, element_place at));

visum_status visum_check_anchor(visum_point anchor, visum_size window);
visum_status visum_check_area(visum_size window, const char *name);
visum_status visum_check_odd(int32_t size, const char *name);
visum_status visum_check_dtype(visum_type dtype);

/* Gives the output another type. */
void visum_set_dtype(visum_image *output, visum_type dtype);

/* How far a window reaches from its anchor. */
int64_t visum_window_reach(visum_size window, visum_point anchor);

/* The CPU. */

/* `count` pixels of a row from `x` on, all of which may lie anywhere. */
void visum_read_window_row(const window_frame *frame, int64_t image, int64_t y, int64_t x,
                           int64_t count, uint8_t *to);

/* Tiles, each of which is a job that copies all that its windows reach. */
typedef struct cpu_tiles {
    window_frame frame;
    int64_t width, height; /* of a tile, in pixels */
    int64_t across, down, count;
    int64_t pitch; /* bytes of a staged row, with room for vectors that run past its end */
    uint8_t *memory;
    int64_t worker_bytes;
} cpu_tiles;

enum { CPU_ROW_SLACK = 320 };

/* Tiles of about `size`, staged at `staged_bytes` for each pixel. A worker also gets `spare_rows`
 * rows of the same pitch, and `spare_bytes` after those. */
cpu_tiles visum_plan_cpu_tiles(visum_call *call, const window_frame *frame, visum_size size,
                               int64_t staged_bytes, int64_t spare_rows, int64_t spare_bytes);

typedef struct cpu_tile {
    int64_t image, x, y, width, height;
    int64_t staged_width, staged_height;
    uint8_t *staged, *spare;
} cpu_tile;

cpu_tile visum_find_cpu_tile(const cpu_tiles *tiles, int64_t index, int worker);

/* Reads row `row` of those that the tile stages, with zeros in the slack after it. */
void visum_read_tile_row(const cpu_tiles *tiles, const cpu_tile *tile, int64_t row, uint8_t *to);

static inline uint8_t *tile_result_row(const cpu_tiles *tiles, const cpu_tile *tile, int64_t row)
{
    const window_frame *frame = &tiles->frame;
    return visum_row(&frame->dst, tile->image, tile->y + row) +
           tile->x * frame->channels * visum_sample_size(frame->dst_type);
}

/* The part of the source that lies under a row of results, which need not exist: for prefetching.
 */
static inline uintptr_t tile_source_address(const cpu_tiles *tiles, const cpu_tile *tile,
                                            int64_t row)
{
    const window_frame *frame = &tiles->frame;
    return (uintptr_t)visum_row(&frame->src, tile->image, tile->y) +
           (uintptr_t)(row * frame->src.row_stride + tile->x * frame_pixel_bytes(frame));
}

/* The GPU. */

/* Plans tiles of `size.width` bytes of the source by `size.height` rows. The launch has no blocks
 * if they, with `extra` bytes of shared memory after them, are too large. */
visum_grid visum_plan_tiles(tile_plan *plan, const visum_call *call, const window_frame *frame,
                            visum_size size, int threads, int64_t extra);

/* Entries of the tables of options, for visum_NAME_options. */
#define BORDER_OPTION(name, initial)                                                               \
    {                                                                                              \
        "border", "what lies beyond the edges", VISUM_OPTION_CHOICE,                               \
            offsetof(visum_##name##_options, border), initial, .choices = visum_border_names       \
    }
#define VALUE_OPTION(name)                                                                         \
    {                                                                                              \
        "value", "of a constant border", VISUM_OPTION_REAL,                                        \
            offsetof(visum_##name##_options, value), 0, -DBL_MAX, DBL_MAX                          \
    }
#define ANCHOR_OPTION(name)                                                                        \
    {                                                                                              \
        "anchor", "the x and y in the window of the result's pixel; by default the middle",        \
            VISUM_OPTION_PAIR, offsetof(visum_##name##_options, anchor), VISUM_AUTO, 0,            \
            VISUM_MAX_WINDOW - 1                                                                   \
    }
#define RESULT_TYPE_OPTION(name, usual)                                                            \
    {                                                                                              \
        "dtype", "the type of the result: u8, u16, s16 or f32; by default " usual,                 \
            VISUM_OPTION_CHOICE, offsetof(visum_##name##_options, dtype), VISUM_AUTO,              \
            .choices = visum_type_names                                                            \
    }
#define DELTA_OPTION(name)                                                                         \
    {                                                                                              \
        "delta", "added to each result", VISUM_OPTION_REAL,                                        \
            offsetof(visum_##name##_options, delta), 0, -FLT_MAX, FLT_MAX                          \
    }

#define FILTER_OPERANDS(result)                                                                    \
    .inputs = {{.name = "src", .help = "the image", .types = VISUM_TYPES_SAMPLE}},                 \
    .outputs = {{.name = "dst", .help = (result)}}

#endif
