#include "simd/samples.h"

#include "ops/flow/steps_cpu.h"

STEPS_EVERYWHERE(DEFINE_STEP_ROW)
STEPS_ON_CPU(DEFINE_STEP_ROW)

void VISUM_SIMD(visum_step_rows)(const void *context, int64_t index, int worker)
{
    static const step_row rows[] = {STEPS_EVERYWHERE(STEP_ROW) STEPS_ON_CPU(STEP_ROW)};
    (void)worker;
    run_step_job(rows, context, index);
}

void VISUM_SIMD(visum_search_row)(const void *context, int64_t index, int worker)
{
    (void)worker;
    search_row(context, index);
}
