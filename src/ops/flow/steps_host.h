/* Running steps on any device. */
#ifndef VISUM_OPS_FLOW_STEPS_HOST_H
#define VISUM_OPS_FLOW_STEPS_HOST_H

#include "core/op.h"
#include "ops/flow/steps.h"
#include "simd/dispatch.h"

enum { MOST_STAGES = 2 * TV_BETWEEN_CHECKS };

/* `grid` opens the step's arguments. `reach` is how many columns to either side it reads. */
void visum_run_step(visum_call *call, flow_step step, step_grid *grid, int32_t reach);

/* On the CPU, steps in turn that each read one pixel to every side, and whose grids have one shape,
 * one pair and a reach. */
typedef struct step_series {
    int32_t count;
    struct {
        flow_step step;
        const step_grid *grid;
    } stages[MOST_STAGES];
} step_series;

void visum_run_series(visum_call *call, const step_series *series);

/* For a kernel whose warps each take so many rows of a tile. */
visum_grid visum_plan_step(step_grid *grid, int32_t rows);

/* A job takes so many rows, counted through the pairs. */
typedef struct step_job {
    flow_step step;
    const step_grid *grid;
    int64_t rows;
} step_job;

VISUM_SIMD_DECLARE_JOB(visum_step_rows)
void visum_step_rows_reference(const void *context, int64_t index, int worker);

/* Its context is a dis_args, and a job is a row of patches. */
VISUM_SIMD_DECLARE_JOB(visum_search_row)
void visum_search_row_reference(const void *context, int64_t index, int worker);

/* One iteration on a tile of one pair. */
typedef struct band_job {
    const farneback_args *args;
    float *rings; /* band_floats() for each thread */
} band_job;

VISUM_SIMD_DECLARE_JOB(visum_farneback_band)

static inline bool is_reference(const visum_call *call)
{
    return !call->gpu && call->stream->device.level == VISUM_CPU_REFERENCE;
}

#endif
