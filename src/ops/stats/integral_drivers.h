/* The three ways to run integral. */
#ifndef VISUM_OPS_STATS_INTEGRAL_DRIVERS_H
#define VISUM_OPS_STATS_INTEGRAL_DRIVERS_H

#include "ops/stats/integral.h"
#include "simd/dispatch.h"

/* The call's operands. An f64 table is INTEGRAL_REAL. */
integral_task visum_integral_task(const visum_call *call);

/* Whether an f64 table may be INTEGRAL_WHOLE_F64 instead, within the reach of INTEGRAL_PIVOT. */
bool visum_integral_is_whole(const integral_task *task);

void visum_integral_reference(visum_call *call);
void visum_integral_gpu(visum_call *call);

/* On the CPU a job makes one band of a large table, or several small tables. */
typedef struct integral_plan {
    integral_task task;
    int64_t bands, band_rows, images_per_job;
    uint8_t *column_sums; /* a row of integers for each band but the last of each table */
    uint8_t *workspaces;  /* for each worker: a row of terms, then the sums along diagonals */
    int64_t row_size, workspace_size;
} integral_plan;

static inline uint8_t *integral_column_sums(const integral_plan *plan, int64_t image, int64_t band)
{
    return plan->column_sums + (image * (plan->bands - 1) + band) * plan->row_size;
}

/* Sums the columns of one band of the source. */
VISUM_SIMD_DECLARE_JOB(visum_integral_sum_band)

/* Adds to each band's column sums those of the bands above it, for one image. */
VISUM_SIMD_DECLARE_JOB(visum_integral_join_bands)

VISUM_SIMD_DECLARE_JOB(visum_integral_make_tables)

#endif
