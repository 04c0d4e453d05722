/* Drivers that are absent, old or broken, as the stand-in plays them. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/stream.h"
#include "support/measure.h"
#include "support/scenario.h"
#include "support/unit.h"

static char log_text[8192];

static void append_to_log(void *context, visum_log_level level, const char *message)
{
    (void)context;
    visum_append(log_text, sizeof log_text, "[%d] %s\n", level, message);
}

/* Gives the GPU that "auto" chose. */
static int work_automatically(void)
{
    visum_set_log_handler(append_to_log, NULL);
    visum_stream *stream = open_stream("auto");
    measure_job job = measure_create(stream, 30);
    const int gpu = visum_stream_gpu(stream);
    assert_int_equal(measure_now(stream, &job, 4), 4);
    measure_destroy(&job);
    visum_stream_destroy(stream);
    return gpu;
}

static void gpu_works(void)
{
    assert_int_equal(work_automatically(), 0);
    assert_non_null(strstr(log_text, "[2] using cuda:0 (Stand-in GPU 0)"));
    assert_null(strstr(log_text, "[0]"));
}

static void launches_do_not_overlap(void)
{
    const visum_gpu *gpu = NULL;
    gpu_works();
    assert_ok(visum_gpu_find(&gpu, 0));
    assert_false(gpu->is_retargeted);
}

/* test_driver_abi.py reads the text that this gives the driver. */
static void every_module_is_retargeted(void)
{
    visum_stream *stream = open_stream("cuda:0");
    const visum_context *context = stream->device.context;
    visum_context_scope scope = {0};
    assert_true(context->gpu->is_retargeted);
    assert_ok(visum_context_enter(context, &scope));
    for (const visum_module *const *module = visum_modules; *module; module++) {
        cu_module handle = NULL;
        assert_ok(visum_module_compile(&handle, context->gpu, *module));
    }
    visum_context_leave(&scope);
    visum_stream_destroy(stream);
}

static void only_the_gpu_is_lost(void)
{
    visum_stream *stream = NULL;
    assert_int_equal(work_automatically(), -1);
    assert_non_null(strstr(log_text, "[2] using the CPU"));
    assert_refused(visum_stream_create(&stream, "cuda"), VISUM_ERROR_NO_DEVICE, scenario_words());
    assert_refused(visum_stream_wrap(&stream, NULL, 0), VISUM_ERROR_NO_DEVICE, scenario_words());
    assert_null(stream);
}

static void gpu_is_absent(void)
{
    only_the_gpu_is_lost();
    assert_null(strstr(log_text, "[1]"));
    const visum_allocator *pinned = NULL;
    assert_int_equal(visum_gpu_count(), 0);
    assert_refused(visum_native_allocator(&pinned, VISUM_MEMORY_PINNED, 0), VISUM_ERROR_NO_DEVICE,
                   scenario_words());
}

static void gpu_is_unusable(void)
{
    only_the_gpu_is_lost();
    assert_non_null(strstr(log_text, "[1] cannot use"));
}

static void kernels_are_refused(void)
{
    visum_set_log_handler(append_to_log, NULL);
    visum_stream *stream = open_stream("cuda");
    measure_job job = measure_create(stream, 30);
    assert_refused(measure_fill(stream, &job, 1), VISUM_ERROR_DRIVER, scenario_words());
    assert_non_null(strstr(log_text, "[1] the driver refused module move: ptxas fatal"));
    unsetenv("VISUM_STANDIN_MODULE_ERROR");
    assert_int_equal(measure_now(stream, &job, 4), 4);
    measure_destroy(&job);
    visum_stream_destroy(stream);
}

static void context_is_lost(void)
{
    visum_stream *stream = open_stream("cuda");
    measure_job job = measure_create(stream, 30);
    standin()->fail_call = 3;
    assert_refused(measure_fill(stream, &job, 1), VISUM_ERROR_CONTEXT_LOST, "must be restarted");
    assert_refused(visum_stream_synchronize(stream), VISUM_ERROR_CONTEXT_LOST,
                   "gave CUDA_ERROR_ILLEGAL_ADDRESS, code 700, at src/core/");
    assert_refused(visum_image_free(&job.image), VISUM_ERROR_CONTEXT_LOST, "cuMemFree");
    visum_stream_destroy(stream);
}

static int64_t failing_call;

static void start_with_failing_call(void)
{
    char number[32];
    snprintf(number, sizeof number, "%ld", failing_call);
    setenv("VISUM_STANDIN_FAIL_CALL", number, 1);
    visum_stream *stream = NULL;
    const visum_status status = visum_stream_create(&stream, "cuda");
    if (status < 0)
        assert_non_null(strstr(visum_last_error(), standin()->failed_call));
    _exit(standin()->fail_call ? 1 : 0);
}

static void each_call_of_the_start_fails(void)
{
    int status = 0;
    for (failing_call = 1; status == 0; failing_call++)
        status = run_forked(start_with_failing_call);
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) == 1 && failing_call > 20);
}

/* The loader stops at a file that is no library, so this hides a real driver too. */
static void hide_the_driver(void)
{
    char folder[] = "/tmp/visum-test-XXXXXX", library[64];
    const char *hidden = getenv("VISUM_TEST_HIDDEN");
    if (hidden) {
        snprintf(library, sizeof library, "%s/libcuda.so.1", hidden);
        only_the_gpu_is_lost();
        assert_int_equal(unlink(library) | rmdir(hidden), 0);
        return;
    }
    assert_non_null(mkdtemp(folder));
    snprintf(library, sizeof library, "%s/libcuda.so.1", folder);
    assert_int_equal(fclose(fopen(library, "w")), 0);
    setenv("LD_LIBRARY_PATH", folder, 1);
    setenv("VISUM_TEST_HIDDEN", folder, 1);
    execl("/proc/self/exe", "/proc/self/exe", "no_driver", (char *)NULL);
    fail_msg("cannot start this program again");
}

int main(int count, char **arguments)
{
    (void)count;
    static const scenario scenarios[] = {
        {"whole_driver", gpu_works},
        {"no_context_ids", gpu_works, {"VISUM_STANDIN_MISSING=cuCtxGetId"}},
        {"retargeting", every_module_is_retargeted},
        {"held_to_baseline", launches_do_not_overlap, {"VISUM_GPU=baseline"}},
        {"gpu_before_sm_90", launches_do_not_overlap, {"VISUM_STANDIN_CAPABILITY=89"}},
        {"no_newer_launch", launches_do_not_overlap, {"VISUM_STANDIN_MISSING=cuLaunchKernelEx"}},
        {"no_pools", gpu_works, {"VISUM_STANDIN_POOLS=0"}},
        {"no_driver", hide_the_driver, {NULL}, "no NVIDIA driver was found"},
        {"no_device", gpu_is_absent, {"VISUM_STANDIN_GPUS=0"}, "finds no GPU"},
        {"stub", gpu_is_unusable, {"VISUM_STANDIN_INIT_ERROR=34"}, "the toolkit's stub"},
        {"forked", gpu_is_unusable, {"VISUM_STANDIN_INIT_ERROR=3"}, "after a fork"},
        {"mismatch", gpu_is_unusable, {"VISUM_STANDIN_INIT_ERROR=803"}, "restart the machine"},
        {"compatibility", gpu_is_unusable, {"VISUM_STANDIN_INIT_ERROR=804"}, "compatibility"},
        {"old_driver",
         gpu_is_unusable,
         {"VISUM_STANDIN_VERSION=10020", "VISUM_STANDIN_MISSING=cuMemPoolCreate"},
         "too old: it offers CUDA 10.2"},
        {"missing_symbol",
         gpu_is_unusable,
         {"VISUM_STANDIN_MISSING=cuMemAlloc_v2"},
         "has no cuMemAlloc_v2"},
        {"missing_init", gpu_is_unusable, {"VISUM_STANDIN_MISSING=cuInit"}, "has no cuInit"},
        {"old_gpu", gpu_is_unusable, {"VISUM_STANDIN_CAPABILITY=52"}, "is sm_52"},
        {"no_compiler", kernels_are_refused, {"VISUM_STANDIN_MODULE_ERROR=221"}, "ptxjitcompiler"},
        {"newer_ptx", kernels_are_refused, {"VISUM_STANDIN_MODULE_ERROR=222"}, "older than"},
        {"jit_disabled", kernels_are_refused, {"VISUM_STANDIN_MODULE_ERROR=223"}, "DISABLE_JIT"},
        {"sticky_error", context_is_lost, {"VISUM_STANDIN_FAIL_WITH=700"}},
        {"each_call_of_the_start_fails", each_call_of_the_start_fails},
    };
    become_scenario(scenarios, VISUM_COUNT(scenarios), arguments);
    choose_devices(ON_STANDIN);
    return run_scenarios(scenarios, VISUM_COUNT(scenarios));
}
