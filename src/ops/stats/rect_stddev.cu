/* rect_stddev on the GPU. Two 32-bit tables have a kernel of their own, with fewer registers. */
#include "cuda/device.h"
#include "ops/stats/rect_stddev.h"

typedef struct stack {
    int64_t image, y, element;
    int32_t count; /* of its rectangles that lie in dst */
} stack;

/* The corners of missing rectangles repeat the last ones, so that no load waits for a branch. */
VISUM_INLINE void load_corners(const rect_stddev_task *task, const rect_table *table, stack own,
                               uint64_t corners[RECT_STACK + 1][2], int size)
{
    const uint8_t *left = visum_row(&table->view, own.image, own.y) + own.element * size;
    VISUM_UNROLL
    for (int i = 0; i <= RECT_STACK; i++) {
        corners[i][0] = visum_load_bits(left, size);
        corners[i][1] = visum_load_bits(left + task->span * size, size);
        left += i < own.count ? task->height * table->view.row_stride : 0;
    }
}

VISUM_INLINE void find_totals(uint64_t corners[RECT_STACK + 1][2], double totals[RECT_STACK],
                              visum_type type, int size)
{
    VISUM_UNROLL
    for (int i = 0; i < RECT_STACK; i++)
        totals[i] = rect_total(rect_difference(corners[i + 1][1], corners[i + 1][0], type),
                               rect_difference(corners[i][1], corners[i][0], type), type, size);
}

/* One branch on the type serves the whole stack. */
VISUM_INLINE void find_typed_totals(uint64_t corners[RECT_STACK + 1][2], double totals[RECT_STACK],
                                    visum_type type, int size, bool may_be_signed)
{
    if (size == 8 && type == VISUM_F64)
        find_totals(corners, totals, VISUM_F64, size);
    else if (may_be_signed && (type == VISUM_S32 || type == VISUM_S64))
        find_totals(corners, totals, size == 4 ? VISUM_S32 : VISUM_S64, size);
    else
        find_totals(corners, totals, size == 4 ? VISUM_U32 : VISUM_U64, size);
}

VISUM_INLINE stack find_stack(const rect_stddev_args *args)
{
    const uint32_t block = (uint32_t)visum_block(), row = block / args->blocks_across;
    const uint32_t index = row % args->stacks, height = (uint32_t)args->task.height;
    stack own = {row / args->stacks, index + (int64_t)(index - index % height) * (RECT_STACK - 1),
                 (int64_t)(block % args->blocks_across) * visum_block_threads() + visum_thread(),
                 1};
    VISUM_UNROLL
    for (int i = 1; i < RECT_STACK; i++)
        own.count += own.y + i * args->task.height < args->task.dst.height;
    return own;
}

VISUM_INLINE void measure_stack(const rect_stddev_args *args, int sum_size, int square_size)
{
    const rect_stddev_task *task = &args->task;
    const stack own = find_stack(args);
    if (own.element >= task->elements)
        return;
    uint64_t corners[2][RECT_STACK + 1][2];
    load_corners(task, &task->sums, own, corners[0], sum_size);
    load_corners(task, &task->squares, own, corners[1], square_size);
    double sums[RECT_STACK], squares[RECT_STACK];
    find_typed_totals(corners[0], sums, task->sums.type, sum_size, true);
    find_typed_totals(corners[1], squares, task->squares.type, square_size, false);
    VISUM_UNROLL
    for (int i = 0; i < RECT_STACK; i++)
        if (i < own.count)
            ((float *)visum_row(&task->dst, own.image, own.y + i * task->height))[own.element] =
                rect_deviation(task, sums[i], squares[i]);
}

VISUM_KERNEL(rect_stddev_32, rect_stddev_args, RECT_THREADS, 6)
{
    measure_stack(&args, 4, 4);
}

VISUM_KERNEL(rect_stddev_64, rect_stddev_args, RECT_THREADS, 4)
{
    if (visum_element_size(args.task.sums.type) == 4)
        measure_stack(&args, 4, 8);
    else if (visum_element_size(args.task.squares.type) == 4)
        measure_stack(&args, 8, 4);
    else
        measure_stack(&args, 8, 8);
}
