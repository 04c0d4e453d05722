#include "cuda/driver.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include <visum/device.h>

#include "core/status.h"
#include "core/system.h"
#include "cuda/memory.h"
#include "cuda/module.h"

/* The first with stream-ordered memory pools. */
enum { OLDEST_DRIVER = 11020 };

/* The first that can capture overlapping launches in a graph. */
enum { OVERLAPPING_DRIVER = 12030 };

visum_cu_functions visum_cu;

static struct {
    pthread_once_t once;
    int version;
    int gpu_count;
    visum_gpu *gpus;
    bool inherited;
    bool gpu_present;
    char problem[VISUM_MESSAGE_SIZE / 2]; /* why there is no GPU */
} driver = {.once = PTHREAD_ONCE_INIT};

/* After these, every call in the context fails until the process ends. */
static bool is_sticky(cu_result result)
{
    static const cu_result sticky[] = {226, 700, 702, 710, 714, 715, 716,
                                       717, 718, 719, 721, 810, 911};
    for (int i = 0; i < VISUM_COUNT(sticky); i++)
        if (result == sticky[i])
            return true;
    return false;
}

static visum_status status_of(cu_result result)
{
    if (result == VCUDA_ERROR_OUT_OF_MEMORY)
        return VISUM_ERROR_OUT_OF_MEMORY;
    if (result >= VCUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED &&
        result <= VCUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD)
        return VISUM_ERROR_CAPTURE;
    return is_sticky(result) ? VISUM_ERROR_CONTEXT_LOST : VISUM_ERROR_DRIVER;
}

static const char *explain(cu_result result)
{
    switch (result) {
    case VCUDA_ERROR_OUT_OF_MEMORY: return "out of memory";
    case VCUDA_ERROR_NOT_INITIALIZED:
        return "the driver would not start, as happens after a fork from a process that used CUDA";
    case VCUDA_ERROR_STUB_LIBRARY:
        return VISUM_DRIVER_LIBRARY
            " is the toolkit's stub, not the driver; take its folder off the "
            "library path";
    case VCUDA_ERROR_NO_DEVICE:
        return "the NVIDIA driver finds no GPU, or CUDA_VISIBLE_DEVICES hides them all";
    case VCUDA_ERROR_JIT_COMPILER_NOT_FOUND:
        return "the driver's compiler, libnvidia-ptxjitcompiler, is not installed";
    case VCUDA_ERROR_UNSUPPORTED_PTX_VERSION:
        return "the driver is older than the compiler of visum's kernels; update it, or build them "
               "with clang";
    case VCUDA_ERROR_JIT_COMPILATION_DISABLED:
        return "the driver may not compile kernels; unset CUDA_DISABLE_PTX_JIT and "
               "CUDA_DISABLE_JIT";
    case VCUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
        return "the NVIDIA driver's library and kernel module differ in version; after an update, "
               "restart the machine";
    case VCUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE:
        return "this GPU does not support the CUDA forward-compatibility package that is in use";
    default:
        return is_sticky(result) ? "the GPU context is lost, and the process must be restarted"
                                 : "the driver reported an error";
    }
}

static const char *result_name(cu_result result)
{
    const char *name = NULL;
    if (!visum_cu.cuGetErrorName || visum_cu.cuGetErrorName(result, &name) != VCUDA_SUCCESS)
        return "error";
    return name;
}

visum_status visum_cu_error(cu_result result, const char *call, const char *file, int line)
{
    return visum_set_error(status_of(result), "%s (%s gave %s, code %d, at %s:%d)", explain(result),
                           call, result_name(result), result, file, line);
}

/* While loading, a failure is kept for whoever asks for a GPU later. */
static bool succeeded(cu_result result, const char *call)
{
    if (result != VCUDA_SUCCESS)
        visum_append(driver.problem, sizeof driver.problem, "%s (%s gave %s, code %d)",
                     explain(result), call, result_name(result), result);
    return result == VCUDA_SUCCESS;
}

static bool resolve(void *library, const char *symbol, void *field)
{
    void *address = visum_find_symbol(library, symbol);
    memcpy(field, &address, sizeof address);
    return address;
}

/* Returns a required symbol that is missing, if there is one. */
static const char *resolve_functions(void *library)
{
    static const struct {
        const char *symbol;
        void *field;
        bool required;
    } functions[] = {
#define REQUIRED(name, suffix, parameters) {#name #suffix, &visum_cu.name, true},
#define OPTIONAL(name, suffix, parameters) {#name #suffix, &visum_cu.name, false},
        VISUM_CU_FUNCTIONS(REQUIRED) VISUM_CU_OPTIONAL_FUNCTIONS(OPTIONAL)};

    const char *missing = NULL;
    for (int i = 0; i < VISUM_COUNT(functions); i++)
        if (!resolve(library, functions[i].symbol, functions[i].field) && functions[i].required)
            missing = functions[i].symbol;
    return missing;
}

static bool start_driver(void *library)
{
    const char *missing = resolve_functions(library);
    if (visum_cu.cuInit && visum_cu.cuDriverGetVersion) {
        const cu_result started = visum_cu.cuInit(0);
        if (started == VCUDA_ERROR_NO_DEVICE)
            driver.gpu_present = false;
        if (!succeeded(started, "cuInit") ||
            !succeeded(visum_cu.cuDriverGetVersion(&driver.version), "cuDriverGetVersion"))
            return false;
    }
    const int oldest =
        visum_ptx_driver_version > OLDEST_DRIVER ? visum_ptx_driver_version : OLDEST_DRIVER;
    if (driver.version && driver.version < oldest)
        visum_append(driver.problem, sizeof driver.problem,
                     "the NVIDIA driver is too old: it offers CUDA %d.%d, and this build of visum "
                     "needs %d.%d",
                     driver.version / 1000, driver.version % 1000 / 10, oldest / 1000,
                     oldest % 1000 / 10);
    else if (missing)
        visum_append(driver.problem, sizeof driver.problem,
                     "%s has no %s, so it is not a whole NVIDIA driver", VISUM_DRIVER_LIBRARY,
                     missing);
    return !driver.problem[0];
}

static bool ask(const visum_gpu *gpu, int attribute, int *value)
{
    return succeeded(visum_cu.cuDeviceGetAttribute(value, attribute, gpu->handle),
                     "cuDeviceGetAttribute");
}

static bool is_held_to_baseline(void)
{
    const char *level = getenv("VISUM_GPU");
    const bool is_held = level && strcmp(level, "baseline") == 0;
    if (level && level[0] && !is_held)
        visum_report(VISUM_LOG_WARNING, "VISUM_GPU=%s is ignored: it can only be baseline", level);
    return is_held;
}

static bool describe(visum_gpu *gpu, int index)
{
    int major = 0, minor = 0;
    gpu->index = index;
    for (visum_memory memory = VISUM_MEMORY_PINNED; memory <= VISUM_MEMORY_DEVICE; memory++)
        gpu->allocators[memory] = visum_cuda_allocator(memory, index);
    const bool described =
        succeeded(visum_cu.cuDeviceGet(&gpu->handle, index), "cuDeviceGet") &&
        succeeded(visum_cu.cuDeviceGetName(gpu->model, sizeof gpu->model, gpu->handle),
                  "cuDeviceGetName") &&
        succeeded(visum_cu.cuDeviceTotalMem(&gpu->memory_size, gpu->handle), "cuDeviceTotalMem") &&
        ask(gpu, VCU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major) &&
        ask(gpu, VCU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor) &&
        ask(gpu, VCU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &gpu->multiprocessors) &&
        ask(gpu, VCU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &gpu->shared_limit) &&
        ask(gpu, VCU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, &gpu->has_pools);
    gpu->capability = 10 * major + minor;
    gpu->is_retargeted = !is_held_to_baseline() && gpu->capability >= 90 &&
                         driver.version >= OVERLAPPING_DRIVER && visum_cu.cuLaunchKernelEx;
    return described;
}

static void list_gpus(void)
{
    int count = 0;
    if (!succeeded(visum_cu.cuDeviceGetCount(&count), "cuDeviceGetCount"))
        return;
    driver.gpus = count > 0 ? calloc((size_t)count, sizeof *driver.gpus) : NULL;
    if (!driver.gpus) {
        succeeded(count > 0 ? VCUDA_ERROR_OUT_OF_MEMORY : VCUDA_ERROR_NO_DEVICE,
                  "cuDeviceGetCount");
        return;
    }
    for (int i = 0; i < count; i++)
        if (!describe(&driver.gpus[i], i))
            return;
    driver.gpu_count = count;
}

static void note_fork(void)
{
    driver.inherited = true;
}

static void load_driver(void)
{
    driver.gpu_present = visum_system_has_gpu();
    if (!visum_ptx_architecture) {
        visum_append(driver.problem, sizeof driver.problem, "this build of visum is for CPUs only");
        return;
    }
    char cause[sizeof driver.problem];
    void *library = visum_open_library(VISUM_DRIVER_LIBRARY, cause, sizeof cause);
    if (!library) {
        visum_append(driver.problem, sizeof driver.problem, "no NVIDIA driver was found (%s)",
                     cause);
        return;
    }
    driver.gpu_present = true;
    if (!start_driver(library))
        return;
    visum_at_fork(NULL, NULL, note_fork);
    list_gpus();
}

bool visum_driver_is_inherited(void)
{
    return driver.inherited;
}

visum_status visum_driver_check_fork(void)
{
    if (driver.inherited)
        return VISUM_FAIL(VISUM_ERROR_NO_DEVICE,
                          "cannot use the GPU: this process was forked after CUDA had started, "
                          "which CUDA does not survive; spawn it, or fork before any GPU use");
    return VISUM_OK;
}

static visum_status require_driver(void)
{
    pthread_once(&driver.once, load_driver);
    VISUM_TRY(visum_driver_check_fork());
    if (!driver.gpu_count)
        return VISUM_FAIL(VISUM_ERROR_NO_DEVICE, "cannot use the GPU: %s", driver.problem);
    return VISUM_OK;
}

visum_status visum_gpu_find(const visum_gpu **gpu, int index)
{
    VISUM_TRY(require_driver());
    if (index < 0 || index >= driver.gpu_count)
        return VISUM_FAIL(VISUM_ERROR_NO_DEVICE, "cannot use cuda:%d: the last GPU is cuda:%d",
                          index, driver.gpu_count - 1);
    *gpu = &driver.gpus[index];
    return VISUM_OK;
}

bool visum_gpu_is_present(void)
{
    pthread_once(&driver.once, load_driver);
    return driver.gpu_present;
}

int32_t visum_gpu_count(void)
{
    return require_driver() < 0 ? 0 : driver.gpu_count;
}

int visum_driver_version(void)
{
    return driver.version;
}
