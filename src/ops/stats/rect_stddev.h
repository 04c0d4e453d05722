/* rect_stddev: what the CPU and the GPU share. */
#ifndef VISUM_OPS_STATS_RECT_STDDEV_H
#define VISUM_OPS_STATS_RECT_STDDEV_H

#include "core/element.h"

typedef struct rect_table {
    visum_view view; /* from the first rectangle's corner on */
    visum_type type; /* for squares, never a signed integer */
} rect_table;

typedef struct rect_stddev_task {
    rect_table sums, squares;
    visum_view dst;
    int64_t elements;     /* in a row of dst */
    int64_t span, height; /* the rectangle's, in elements and in rows */
    double area, inverse_area;
} rect_stddev_task;

/* Of two entries, or of two such differences. */
VISUM_INLINE uint64_t rect_difference(uint64_t a, uint64_t b, visum_type type)
{
    if (type == VISUM_F64)
        return visum_double_bits(visum_double_from_bits(a) - visum_double_from_bits(b));
    return a - b;
}

VISUM_INLINE double rect_total(uint64_t bottom_edge, uint64_t top_edge, visum_type type, int size)
{
    const uint64_t total = rect_difference(bottom_edge, top_edge, size == 4 ? VISUM_U32 : type);
    if (size == 4)
        return type == VISUM_S32 ? (double)(int32_t)total : (double)(uint32_t)total;
    return type == VISUM_F64   ? visum_double_from_bits(total)
           : type == VISUM_S64 ? (double)(int64_t)total
                               : (double)total;
}

/* Spreads are held above this. Its root is 0 in f32, and a GPU is slow to take that of 0 itself. */
#define RECT_LEAST_SPREAD 0x1p-900

/* For tables of integers `spread` is exact up to 2^53, so a flat rectangle gives exactly 0. */
VISUM_INLINE float rect_deviation(const rect_stddev_task *task, double sum, double squares)
{
    const double spread = task->area * squares - sum * sum;
    return (float)(visum_sqrtd(spread < RECT_LEAST_SPREAD ? RECT_LEAST_SPREAD : spread) *
                   task->inverse_area);
}

VISUM_INLINE double rect_total_at(const rect_stddev_task *task, const rect_table *table,
                                  int64_t image, int64_t y, int64_t element)
{
    const int size = visum_element_size(table->type);
    uint64_t edges[2];
    for (int i = 0; i < 2; i++) {
        const uint8_t *left = visum_row(&table->view, image, y + i * task->height) + element * size;
        edges[i] = rect_difference(visum_load_bits(left + task->span * size, size),
                                   visum_load_bits(left, size), table->type);
    }
    return rect_total(edges[1], edges[0], table->type, size);
}

/* The definition, for one element of dst. */
VISUM_INLINE void rect_stddev_at(const rect_stddev_task *task, int64_t image, int64_t y,
                                 int64_t element)
{
    ((float *)visum_row(&task->dst, image, y))[element] =
        rect_deviation(task, rect_total_at(task, &task->sums, image, y, element),
                       rect_total_at(task, &task->squares, image, y, element));
}

/* On the GPU a thread takes a stack of rectangles, each on top of the next, which share edges.
 * Where both tables have 32 bits, its registers hold a taller one. */
enum { RECT_THREADS = 128, RECT_STACK = 4, RECT_TALL_STACK = 6 };

typedef struct rect_stddev_args {
    rect_stddev_task task;
    tile_grid grid; /* of elements by stacks */
    visum_divisor by_height;
} rect_stddev_args;

typedef struct rect_stddev_plan {
    rect_stddev_task task;
    int64_t rows_per_job; /* counted through the batch */
} rect_stddev_plan;

#endif
