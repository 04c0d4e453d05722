/* The definition: each step by itself, a pixel at a time. */
#include "ops/flow/steps_cpu.h"

STEPS_EVERYWHERE(DEFINE_STEP_ROW)
STEPS_ON_CPU(DEFINE_STEP_ROW)
STEPS_OF_REFERENCE(DEFINE_STEP_ROW)

void visum_step_rows_reference(const void *context, int64_t index, int worker)
{
    static const step_row rows[] = {STEPS_EVERYWHERE(STEP_ROW) STEPS_ON_CPU(STEP_ROW)
                                        STEPS_OF_REFERENCE(STEP_ROW)};
    (void)worker;
    run_step_job(rows, context, index);
}

void visum_search_row_reference(const void *context, int64_t index, int worker)
{
    (void)worker;
    search_row(context, index);
}
