/* rect_stddev on the CPU. Integers become doubles by arithmetic on their bits, since only AVX-512
 * converts the unsigned and the 64-bit ones. */
#include "ops/stats/rect_stddev.h"
#include "simd/dispatch.h"
#include "simd/simd.h"

VISUM_SIMD_DECLARE_JOB(visum_rect_stddev_rows)

/* The corners of a row's first rectangle. */
typedef struct corners {
    const uint8_t *top_left, *top_right, *bottom_left, *bottom_right;
    visum_type type;
} corners;

static corners corners_at(const rect_stddev_task *task, const rect_table *table, int64_t image,
                          int64_t y)
{
    const uint8_t *top = visum_row(&table->view, image, y);
    const uint8_t *bottom = visum_row(&table->view, image, y + task->height);
    const int64_t span = task->span * visum_element_size(table->type);
    return (corners){top, top + span, bottom, bottom + span, table->type};
}

VISUM_INLINE void totals_of_32(corners of, int64_t at, vf64 totals[2])
{
    const vu32 total = (vu32)vu8_load(of.bottom_right + at) - (vu32)vu8_load(of.bottom_left + at) -
                       (vu32)vu8_load(of.top_right + at) + (vu32)vu8_load(of.top_left + at);
    const uint32_t bias = of.type == VISUM_S32 ? 0x80000000 : 0;
    const vs32 low = (vs32)(total ^ bias), high = vs32_splat(0x43300000); /* of 2^52 */
    totals[0] = (vf64)vs32_zip_low(low, high) - (0x1p52 + bias);
    totals[1] = (vf64)vs32_zip_high(low, high) - (0x1p52 + bias);
}

VISUM_INLINE vf64 totals_of_64(corners of, int64_t at)
{
    const vu64 a = (vu64)vu8_load(of.top_left + at), b = (vu64)vu8_load(of.top_right + at);
    const vu64 c = (vu64)vu8_load(of.bottom_left + at), d = (vu64)vu8_load(of.bottom_right + at);
    if (of.type == VISUM_F64)
        return ((vf64)d - (vf64)c) - ((vf64)b - (vf64)a);
    const bool is_signed = of.type == VISUM_S64;
    const vu64 total = (d - c - b + a) ^ (uint64_t)is_signed << 63;
    /* Only the last addition rounds. */
    const vf64 high = (vf64)(total >> 32 | visum_double_bits(0x1p84));
    const vf64 low = (vf64)((total & UINT32_MAX) | visum_double_bits(0x1p52));
    return high - (0x1p84 + 0x1p52 + (is_signed ? 0x1p63 : 0)) + low;
}

/* Of LANES32 rectangles. */
VISUM_INLINE void find_totals(corners of, int64_t element, vf64 totals[2])
{
    if (of.type == VISUM_U32 || of.type == VISUM_S32) {
        totals_of_32(of, element * 4, totals);
    } else {
        totals[0] = totals_of_64(of, element * 8);
        totals[1] = totals_of_64(of, element * 8 + VECTOR_BYTES);
    }
}

static void measure_row(const rect_stddev_task *task, int64_t image, int64_t y)
{
    const corners of_sums = corners_at(task, &task->sums, image, y);
    const corners of_squares = corners_at(task, &task->squares, image, y);
    const double area = task->area, inverse_area = task->inverse_area;
    float *dst = (float *)visum_row(&task->dst, image, y);
    int64_t i = 0;
    for (const int64_t count = task->elements; i + LANES32 <= count; i += LANES32) {
        vf64 sums[2], squares[2];
        double spreads[LANES32];
        find_totals(of_sums, i, sums);
        find_totals(of_squares, i, squares);
        for (int64_t half = 0; half < 2; half++) {
            const vf64 spread = area * squares[half] - sums[half] * sums[half];
            vf64_store(spreads + half * LANES64, (vf64)((vs64)spread & ~(spread <= 0)));
        }
        /* Compilers make vector roots of this loop, if it is not unrolled first. */
        VISUM_NO_UNROLL
        for (int lane = 0; lane < LANES32; lane++)
            dst[i + lane] = (float)(visum_sqrtd(spreads[lane]) * inverse_area);
    }
    for (; i < task->elements; i++)
        rect_stddev_at(task, image, y, i);
}

void VISUM_SIMD(visum_rect_stddev_rows)(const void *context, int64_t index, int worker)
{
    (void)worker;
    const rect_stddev_plan *plan = context;
    const visum_view *dst = &plan->task.dst;
    const int64_t end = visum_min((index + 1) * plan->rows_per_job, dst->batch * dst->height);
    for (int64_t row = index * plan->rows_per_job; row < end; row++)
        measure_row(&plan->task, row / dst->height, row % dst->height);
}
