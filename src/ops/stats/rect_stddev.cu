/* rect_stddev on the GPU. Two 32-bit tables have a kernel of their own. */
#include "cuda/runs.h"
#include "ops/stats/rect_stddev.h"

typedef struct stack {
    int64_t image, y, element;
    int32_t rectangles;
    int32_t count; /* of those that lie in dst */
} stack;

typedef struct stack_corners {
    uint64_t left[RECT_TALL_STACK + 1], right[RECT_TALL_STACK + 1];
} stack_corners;

/* The corners of missing rectangles repeat the last ones, so that no load waits for a branch. */
VISUM_INLINE void load_corners(stack_corners *corners, const rect_stddev_task *task,
                               const rect_table *table, stack own, int size)
{
    const uint8_t *left = visum_row(&table->view, own.image, own.y) + own.element * size;
    VISUM_UNROLL
    for (int i = 0; i <= own.rectangles; i++) {
        corners->left[i] = visum_load_bits(left, size);
        corners->right[i] = visum_load_bits(left + task->span * size, size);
        left += i < own.count ? task->height * table->view.row_stride : 0;
    }
}

VISUM_INLINE void find_totals(double *totals, const stack_corners *corners, stack own,
                              visum_type type, int size)
{
    VISUM_UNROLL
    for (int i = 0; i < own.rectangles; i++)
        totals[i] =
            rect_total(rect_difference(corners->right[i + 1], corners->left[i + 1], type),
                       rect_difference(corners->right[i], corners->left[i], type), type, size);
}

/* One branch on the type serves the whole stack. */
VISUM_INLINE void find_typed_totals(double *totals, const stack_corners *corners, stack own,
                                    visum_type type, int size, bool may_be_signed)
{
    if (size == 8 && type == VISUM_F64)
        find_totals(totals, corners, own, VISUM_F64, size);
    else if (may_be_signed && (type == VISUM_S32 || type == VISUM_S64))
        find_totals(totals, corners, own, size == 4 ? VISUM_S32 : VISUM_S64, size);
    else
        find_totals(totals, corners, own, size == 4 ? VISUM_U32 : VISUM_U64, size);
}

VISUM_INLINE stack find_stack(const rect_stddev_args *args, int32_t rectangles)
{
    const tile_place tile = find_tile(&args->grid);
    const int64_t height = args->task.height;
    const uint32_t above = visum_divide((uint32_t)tile.y, args->by_height); /* in its column */
    stack own = {tile.image, tile.y + above * height * (rectangles - 1), tile.x + visum_thread(),
                 rectangles, 1};
    VISUM_UNROLL
    for (int i = 1; i < rectangles; i++)
        own.count += own.y + i * height < args->task.dst.height;
    return own;
}

VISUM_INLINE void measure_stack(const rect_stddev_task *task, stack own, int sum_size,
                                int square_size)
{
    if (own.element >= task->elements)
        return;
    stack_corners of_sums, of_squares;
    load_corners(&of_sums, task, &task->sums, own, sum_size);
    load_corners(&of_squares, task, &task->squares, own, square_size);
    visum_keep_order();
    double sums[RECT_TALL_STACK], squares[RECT_TALL_STACK];
    find_typed_totals(sums, &of_sums, own, task->sums.type, sum_size, true);
    find_typed_totals(squares, &of_squares, own, task->squares.type, square_size, false);
    uint8_t *to = visum_row(&task->dst, own.image, own.y) + own.element * 4;
    VISUM_UNROLL
    for (int i = 0; i < own.rectangles; i++)
        if (i < own.count)
            *(float *)(to + i * task->height * task->dst.row_stride) =
                rect_deviation(task, sums[i], squares[i]);
}

VISUM_KERNEL(rect_stddev_32, rect_stddev_args, RECT_THREADS, 10)
{
    measure_stack(&args.task, find_stack(&args, RECT_TALL_STACK), 4, 4);
}

VISUM_KERNEL(rect_stddev_64, rect_stddev_args, RECT_THREADS, 8)
{
    const stack own = find_stack(&args, RECT_STACK);
    if (visum_element_size(args.task.sums.type) == 4)
        measure_stack(&args.task, own, 4, 8);
    else if (visum_element_size(args.task.squares.type) == 4)
        measure_stack(&args.task, own, 8, 4);
    else
        measure_stack(&args.task, own, 8, 8);
}
