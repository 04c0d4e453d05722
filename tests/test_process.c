/* The GPU across the life of a process: loading, forks and exits. */
#include <dlfcn.h>
#include <stdlib.h>

#include "cuda/driver.h"
#include "support/measure.h"
#include "support/scenario.h"
#include "support/unit.h"

static visum_stream *stream;
static measure_job job;

static void start_on(const char *device)
{
    stream = open_stream(device);
    job = measure_create(stream, 100);
    assert_int_equal(measure_now(stream, &job, 5), 5);
}

static void finish(void)
{
    measure_destroy(&job);
    visum_stream_destroy(stream);
}

static void use_the_gpu(void)
{
    start_on("cuda");
    finish();
}

static void leave_the_driver_alone(void)
{
    start_on("cpu");
    finish();
    assert_null(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD));
}

static void fork_before_any_use(void)
{
    leave_the_driver_alone();
    assert_int_equal(run_forked(use_the_gpu), 0);
    use_the_gpu();
}

static void be_refused_in_the_child(void)
{
    visum_stream *other = NULL;
    assert_refused(measure_fill(stream, &job, 1), VISUM_ERROR_NO_DEVICE, "forked");
    assert_refused(visum_stream_create(&other, "cuda"), VISUM_ERROR_NO_DEVICE, "forked");
    assert_int_equal(visum_gpu_count(), 0);
    finish();
    start_on("auto");
    assert_int_equal(visum_stream_gpu(stream), -1);
    finish();
}

static void fork_after_use(void)
{
    start_on("cuda");
    assert_int_equal(run_forked(be_refused_in_the_child), 0);
    assert_int_equal(measure_now(stream, &job, 6), 6);
    finish();
}

static void free_from_an_early_exit_handler(void)
{
    assert_int_equal(atexit(finish), 0);
    start_on("cuda");
}

static void exit_with_work_queued(void)
{
    start_on("cuda");
    for (int i = 0; i < 100; i++)
        assert_ok(measure_mean(stream, &job));
}

/* The caller's reference must not be the one that keeps visum's own stream alive. */
static void outlive_the_callers_context(void)
{
    cu_context context = NULL;
    cu_stream native = NULL;
    visum_stream *wrapper = NULL;
    assert_true(visum_gpu_count() > 0);
    assert_ok(VISUM_CU(cuDevicePrimaryCtxRetain, &context, 0));
    assert_ok(VISUM_CU(cuCtxPushCurrent, context));
    assert_ok(VISUM_CU(cuStreamCreate, &native, VCU_STREAM_NON_BLOCKING));
    assert_ok(visum_stream_wrap(&wrapper, native, 0));
    start_on("cuda");
    visum_stream_destroy(wrapper);
    assert_ok(VISUM_CU(cuStreamDestroy, native));
    assert_ok(VISUM_CU(cuCtxPopCurrent, &context));
    assert_ok(VISUM_CU(cuDevicePrimaryCtxRelease, 0));
    assert_int_equal(measure_now(stream, &job, 6), 6);
    finish();
}

static void hide_every_gpu(void)
{
    assert_refused(visum_stream_create(&stream, "cuda"), VISUM_ERROR_NO_DEVICE, "finds no GPU");
    start_on("auto");
    assert_int_equal(visum_stream_gpu(stream), -1);
    finish();
}

int main(int count, char **arguments)
{
    (void)count;
    static const scenario scenarios[] = {
        {"cpu_work_loads_no_driver", leave_the_driver_alone},
        {"fork_before_any_use", fork_before_any_use},
        {"fork_after_use", fork_after_use},
        {"free_from_an_early_exit_handler", free_from_an_early_exit_handler},
        {"exit_with_work_queued", exit_with_work_queued},
        {"outlive_the_callers_context", outlive_the_callers_context},
        {"hide_every_gpu", hide_every_gpu, {"CUDA_VISIBLE_DEVICES=", "VISUM_STANDIN_GPUS=0"}},
    };
    become_scenario(scenarios, VISUM_COUNT(scenarios), arguments);
    choose_devices(ON_GPU);
    return run_scenarios(scenarios, VISUM_COUNT(scenarios));
}
