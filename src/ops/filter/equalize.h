/* Histogram equalisation, of a whole image or of tiles that blend. Shared by C and CUDA.
 *
 * For one channel at a time, the values of each tile are counted, the counts become a table, and
 * each pixel is looked up in the tables of the four nearest tiles. The arithmetic is OpenCV's. */
#ifndef VISUM_OPS_FILTER_EQUALIZE_H
#define VISUM_OPS_FILTER_EQUALIZE_H

#include "ops/filter/window.h"

enum { EQUALIZE_THREADS = 256, COUNT_THREADS = 512, LOOKUP_ROWS = 4 };

typedef struct equalize_args {
    visum_view src, dst;
    visum_type type;
    int32_t bins;
    int32_t across, down;            /* tiles */
    int64_t tile_width, tile_height; /* those at the ends may reach into a reflected border */
    float per_width, per_height;     /* their reciprocals */
    int32_t is_adaptive;
    int64_t limit; /* of a count */
    uint64_t *counts;
    uint8_t *tables;          /* of the image's type */
    int64_t parts, part_rows; /* into which a tile is cut for counting */
    tile_grid grid;           /* of the lookup */
} equalize_args;

/* A tile's counts, summed up. */
typedef struct count_summary {
    int64_t excess; /* over the limit */
    int64_t first;  /* the count of the least value that is there */
} count_summary;

/* The entry for `bin`, from the sum of the limited counts up to it. */
VISUM_INLINE float table_entry(const equalize_args *args, count_summary summary, int32_t bin,
                               int64_t sum)
{
    const int64_t area = args->tile_width * args->tile_height;
    if (!args->is_adaptive)
        return area == summary.first
                   ? (float)bin
                   : (float)(sum - summary.first) *
                         ((float)(args->bins - 1) / (float)(area - summary.first));
    /* The excess is dealt out evenly, and what is left of it at even steps. */
    const int32_t rest = (int32_t)(summary.excess & (args->bins - 1));
    sum += (summary.excess >> (args->bins == 256 ? 8 : 16)) * (bin + 1) +
           (rest ? visum_min32(bin / (args->bins / rest) + 1, rest) : 0);
    return (float)sum * ((float)(args->bins - 1) / (float)area);
}

/* Between two tiles. */
typedef struct blend {
    int32_t first, second;
    float share; /* of the second */
} blend;

VISUM_INLINE blend find_blend(int64_t position, float per_tile, int32_t tiles)
{
    const float place = (float)position * per_tile - 0.5F, whole = visum_floorf(place);
    const blend found = {visum_clamp32((int32_t)whole, 0, tiles - 1),
                         visum_min32((int32_t)whole + 1, tiles - 1), place - whole};
    return found;
}

VISUM_INLINE const uint8_t *tables_of_row(const equalize_args *args, int64_t image, int32_t row)
{
    return args->tables +
           (image * args->down + row) * args->across * args->bins * visum_sample_size(args->type);
}

VISUM_INLINE float blend_entries(const uint8_t *upper, const uint8_t *lower, blend x, float y_share,
                                 uint32_t value, visum_type type)
{
    const int bits = type == VISUM_U8 ? 8 : 16;
    const uint32_t left = ((uint32_t)x.first << bits) + value,
                   right = ((uint32_t)x.second << bits) + value;
    return (visum_read_sample(upper, left, type) * (1 - x.share) +
            visum_read_sample(upper, right, type) * x.share) *
               (1 - y_share) +
           (visum_read_sample(lower, left, type) * (1 - x.share) +
            visum_read_sample(lower, right, type) * x.share) *
               y_share;
}

/* A part of a tile. Its columns from `inside` on are in the border. */
typedef struct tile_part {
    int64_t tile, image, x, inside, first_row, end_row;
} tile_part;

VISUM_INLINE tile_part find_part(const equalize_args *args, uint32_t index)
{
    const uint32_t tile = index / (uint32_t)args->parts, row = tile / (uint32_t)args->across;
    const int64_t x = (tile - row * (uint32_t)args->across) * args->tile_width,
                  top = row % (uint32_t)args->down * args->tile_height;
    const int64_t first = top + (index - tile * (uint32_t)args->parts) * args->part_rows;
    const tile_part part = {tile,  row / (uint32_t)args->down,
                            x,     visum_clamp(args->src.width - x, 0, args->tile_width),
                            first, visum_min(first + args->part_rows, top + args->tile_height)};
    return part;
}

VISUM_INLINE int64_t reflect(int64_t position, int64_t size)
{
    return visum_border_index(position, size, VISUM_BORDER_REFLECT101);
}

#endif
