/* integral: what the CPU and the GPU share. */
#ifndef VISUM_OPS_STATS_INTEGRAL_H
#define VISUM_OPS_STATS_INTEGRAL_H

#include <visum/scan.h>

#include "core/element.h"

/* How a table's entries are summed. */
typedef int32_t integral_arithmetic;
enum {
    INTEGRAL_WRAP32,
    INTEGRAL_WRAP64,
    INTEGRAL_WHOLE_F64, /* in integers, in any order, since no sum is large enough to round */
    INTEGRAL_REAL       /* in doubles, in the reference's order */
};

/* 1.5 * 2^52. Adding an integer of magnitude under 2^51 to its bits adds it to its value. */
#define INTEGRAL_PIVOT 6755399441055744.0

typedef struct integral_task {
    visum_view src, table;
    int64_t channels;
    uint64_t sign_bit; /* of a signed integer source; otherwise 0 */
    visum_type type;   /* the source's */
    visum_integral_kind kind;
    integral_arithmetic arithmetic;
} integral_task;

VISUM_INLINE int integral_entry_size(integral_arithmetic arithmetic)
{
    return arithmetic == INTEGRAL_WRAP32 ? 4 : 8;
}

/* What element `index` of a source's row adds: an integer, or the bits of a double. */
VISUM_INLINE uint64_t integral_term(const integral_task *task, const void *row, int64_t index)
{
    const bool squares = task->kind == VISUM_INTEGRAL_SQUARES;
    if (task->arithmetic == INTEGRAL_REAL) {
        const double real = visum_load_double(row, index, task->type);
        return visum_double_bits(squares ? real * real : real);
    }
    const int size = visum_element_size(task->type);
    const uint64_t bits = visum_load_bits((const uint8_t *)row + index * size, size);
    const uint64_t whole = (bits ^ task->sign_bit) - task->sign_bit;
    return squares ? whole * whole : whole;
}

VISUM_INLINE uint64_t integral_add(uint64_t a, uint64_t b, bool real)
{
    return real ? visum_double_bits(visum_double_from_bits(a) + visum_double_from_bits(b)) : a + b;
}

/* The GPU's path for upright tables of 8- and 16-bit images, which cuts them into bands of rows. */

enum {
    BAND_ROWS = 9,
    BAND_THREADS = 32 * BAND_ROWS,
    BAND_RUN = 16, /* pixels that a lane sums by itself */
    BAND_CHUNK = 32 * BAND_RUN,
    BAND_TILE_WIDTH = BAND_CHUNK + 32, /* with padding */
    BAND_MAX_CHANNELS = 32,
    BAND_MAX_SIDE = 1 << 29,
    TOPS_MAX_WARPS = 24,
    TOPS_WARP_BANDS = 5,        /* how many a warp sums at a time */
    TOPS_PACKED_WARP_BANDS = 12 /* likewise, when it reads bytes as words */
};

typedef struct integral_bands_args {
    integral_task task;
    int32_t bands;  /* in each table */
    int32_t strips; /* of 32 elements, in each row */
} integral_bands_args;

/* The GPU's general path, whose passes each sum along a family of lines through the table. */

enum { LINES_THREADS = 512, LINES_STEPS = 128, LINES_TILE_WIDTH = 33, LINES_RUN = 16 };

typedef int32_t integral_direction;
enum {
    ALONG_ROWS,   /* writes sums of the source */
    DOWN_RIGHT,   /* likewise */
    DOWN_LEFT,    /* adds them to the table */
    DOWN_COLUMNS, /* sums the table in place */
};

typedef struct integral_lines_args {
    integral_task task;
    int64_t lines; /* in each table, counting each channel */
    int64_t steps; /* that cover the longest */
    integral_direction direction;
} integral_lines_args;

#endif
