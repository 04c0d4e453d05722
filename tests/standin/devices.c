/* Starting, injected faults, GPUs and contexts. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "standin/standin.h"

enum { MAX_GPUS = 2, CONTEXT_STACK_DEPTH = 16 };

standin_control visum_standin;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static cu_result unavailable = VCUDA_ERROR_NOT_INITIALIZED, sticky_error;
static int gpu_count;

/* A large GPU, and one with the least that visum accepts. */
static struct CUctx_st gpus[MAX_GPUS] = {
    {.capability = 90, .multiprocessors = 4, .shared_limit = 227 << 10, .has_pools = 1},
    {.capability = 75, .multiprocessors = 3, .shared_limit = STANDIN_PLAIN_SHARED_LIMIT}};

static _Thread_local cu_context context_stack[CONTEXT_STACK_DEPTH];
static _Thread_local int context_depth;

int64_t standin_setting(const char *name, int64_t otherwise)
{
    char variable[64];
    snprintf(variable, sizeof variable, "VISUM_STANDIN_%s", name);
    const char *text = getenv(variable);
    return text && *text ? strtoll(text, NULL, 10) : otherwise;
}

void *standin_new(size_t size)
{
    void *object = calloc(1, size);
    if (!object)
        standin_fault("out of host memory");
    return object;
}

cu_context standin_current_context(void)
{
    return context_depth ? context_stack[context_depth - 1] : NULL;
}

cu_context standin_gpu(cu_device device)
{
    return device >= 0 && device < gpu_count ? &gpus[device] : NULL;
}

/* Nothing could recover from a failure to undo another call, so those are spared. */
static cu_result inject_fault(const char *function)
{
    const bool undoes = strstr(function, "Free") || strstr(function, "Destroy");
    if (undoes || !visum_standin.fail_call || --visum_standin.fail_call)
        return VCUDA_SUCCESS;
    const cu_result result = visum_standin.fail_with;
    visum_standin.failed_call = function + strlen("standin_");
    if (result >= VCUDA_ERROR_ILLEGAL_ADDRESS && result <= VCUDA_ERROR_LAUNCH_FAILED)
        sticky_error = result;
    return result;
}

cu_result standin_enter(const char *function, standin_need need)
{
    pthread_mutex_lock(&lock);
    if (need == NEEDS_NOTHING)
        return VCUDA_SUCCESS;
    STANDIN_TRY(unavailable);
    STANDIN_TRY(inject_fault(function));
    if (need == NEEDS_INIT)
        return VCUDA_SUCCESS;
    return context_depth ? sticky_error : VCUDA_ERROR_INVALID_CONTEXT;
}

void standin_leave(const cu_result *entered)
{
    (void)entered;
    standin_expose_device_memory(false);
    pthread_mutex_unlock(&lock);
}

static void shut_down(void)
{
    unavailable = VCUDA_ERROR_DEINITIALIZED;
}

static void disown_in_child(void)
{
    pthread_mutex_init(&lock, NULL);
    unavailable = VCUDA_ERROR_NOT_INITIALIZED;
}

static void read_settings(void)
{
    gpu_count = (int)standin_setting("GPUS", MAX_GPUS);
    if (gpu_count > MAX_GPUS)
        standin_fault("there are at most %d GPUs", MAX_GPUS);
    for (cu_context gpu = gpus; gpu < gpus + gpu_count; gpu++) {
        gpu->capability = (int)standin_setting("CAPABILITY", gpu->capability);
        gpu->multiprocessors = (int)standin_setting("MULTIPROCESSORS", gpu->multiprocessors);
        gpu->shared_limit = (int)standin_setting("SHARED_LIMIT", gpu->shared_limit);
        gpu->has_pools = (int)standin_setting("POOLS", gpu->has_pools);
        gpu->memory_size = (size_t)standin_setting("MEMORY", (int64_t)4 << 30);
    }
    visum_standin.fail_call = standin_setting("FAIL_CALL", 0);
    visum_standin.fail_allocation = standin_setting("FAIL_ALLOCATION", 0);
    visum_standin.fail_with = (int)standin_setting("FAIL_WITH", VCUDA_ERROR_UNKNOWN);
}

cu_result standin_cuInit(unsigned flags)
{
    STANDIN_CALL(NEEDS_NOTHING);
    STANDIN_TRY(flags ? VCUDA_ERROR_INVALID_VALUE : (cu_result)standin_setting("INIT_ERROR", 0));
    if (gpu_count)
        return unavailable;
    read_settings();
    if (!gpu_count)
        return VCUDA_ERROR_NO_DEVICE;
    atexit(shut_down);
    pthread_atfork(NULL, NULL, disown_in_child);
    unavailable = VCUDA_SUCCESS;
    return VCUDA_SUCCESS;
}

cu_result standin_cuDriverGetVersion(int *version)
{
    *version = (int)standin_setting("VERSION", 13000);
    return VCUDA_SUCCESS;
}

cu_result standin_cuGetErrorName(cu_result error, const char **name)
{
#define NAME(code)                                                                                 \
    case V##code: *name = #code; return VCUDA_SUCCESS
    switch (error) {
        NAME(CUDA_ERROR_INVALID_VALUE);
        NAME(CUDA_ERROR_OUT_OF_MEMORY);
        NAME(CUDA_ERROR_NOT_INITIALIZED);
        NAME(CUDA_ERROR_NO_DEVICE);
        NAME(CUDA_ERROR_INVALID_CONTEXT);
        NAME(CUDA_ERROR_INVALID_HANDLE);
        NAME(CUDA_ERROR_NOT_FOUND);
        NAME(CUDA_ERROR_ILLEGAL_ADDRESS);
        NAME(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
        NAME(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
        NAME(CUDA_ERROR_UNKNOWN);
    default: *name = NULL; return VCUDA_ERROR_INVALID_VALUE;
    }
}

cu_result standin_cuDeviceGetCount(int *count)
{
    STANDIN_CALL(NEEDS_INIT);
    *count = gpu_count;
    return VCUDA_SUCCESS;
}

static cu_result check_device(cu_device device)
{
    return standin_gpu(device) ? VCUDA_SUCCESS : VCUDA_ERROR_INVALID_DEVICE;
}

cu_result standin_cuDeviceGet(cu_device *device, int ordinal)
{
    STANDIN_CALL(NEEDS_INIT);
    *device = ordinal;
    return check_device(ordinal);
}

cu_result standin_cuDeviceGetName(char *name, int size, cu_device device)
{
    STANDIN_CALL(NEEDS_INIT);
    snprintf(name, (size_t)size, "Stand-in GPU %d", device);
    return check_device(device);
}

cu_result standin_cuDeviceTotalMem(size_t *bytes, cu_device device)
{
    STANDIN_CALL(NEEDS_INIT);
    STANDIN_TRY(check_device(device));
    *bytes = gpus[device].memory_size;
    return VCUDA_SUCCESS;
}

static int attribute_of(const struct CUctx_st *gpu, int attribute)
{
    switch (attribute) {
    case VCU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT: return STANDIN_BLOCK_ALIGNMENT;
    case VCU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return gpu->multiprocessors;
    case VCU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT: return STANDIN_PITCH_ALIGNMENT;
    case VCU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH: return 131072;
    case VCU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT: return 65000;
    case VCU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH: return 2097120;
    case VCU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return gpu->capability / 10;
    case VCU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return gpu->capability % 10;
    case VCU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return gpu->shared_limit;
    case VCU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED: return gpu->has_pools;
    default: standin_fault("device attribute %d is not modelled", attribute);
    }
}

cu_result standin_cuDeviceGetAttribute(int *value, int attribute, cu_device device)
{
    STANDIN_CALL(NEEDS_INIT);
    STANDIN_TRY(check_device(device));
    *value = attribute_of(&gpus[device], attribute);
    return VCUDA_SUCCESS;
}

cu_result standin_cuDevicePrimaryCtxRetain(cu_context *context, cu_device device)
{
    STANDIN_CALL(NEEDS_INIT);
    STANDIN_TRY(check_device(device));
    gpus[device].references++;
    *context = &gpus[device];
    return VCUDA_SUCCESS;
}

cu_result standin_cuDevicePrimaryCtxRelease(cu_device device)
{
    STANDIN_CALL(NEEDS_NOTHING);
    STANDIN_TRY(check_device(device));
    if (!gpus[device].references)
        standin_fault("a primary context is released more often than it was retained");
    if (!--gpus[device].references && (gpus[device].modules || gpus[device].pools))
        standin_fault("the last release of a primary context destroys modules or pools in use");
    return VCUDA_SUCCESS;
}

cu_result standin_cuCtxPopCurrent(cu_context *context)
{
    if (!context_depth)
        return VCUDA_ERROR_INVALID_CONTEXT;
    *context = context_stack[--context_depth];
    return VCUDA_SUCCESS;
}

cu_result standin_cuCtxPushCurrent(cu_context context)
{
    STANDIN_CALL(NEEDS_INIT);
    if (!context || !context->references)
        return VCUDA_ERROR_INVALID_CONTEXT;
    if (context_depth == CONTEXT_STACK_DEPTH)
        standin_fault("contexts are pushed and never popped");
    context_stack[context_depth++] = context;
    return VCUDA_SUCCESS;
}

cu_result standin_cuCtxGetCurrent(cu_context *context)
{
    STANDIN_CALL(NEEDS_INIT);
    *context = standin_current_context();
    return VCUDA_SUCCESS;
}

cu_result standin_cuCtxGetDevice(cu_device *device)
{
    STANDIN_CALL(NEEDS_CONTEXT);
    *device = (cu_device)(standin_current_context() - gpus);
    return VCUDA_SUCCESS;
}

cu_result standin_cuCtxGetId(cu_context context, unsigned long long *id)
{
    STANDIN_CALL(NEEDS_INIT);
    *id = (unsigned long long)(context - gpus) + 1;
    return VCUDA_SUCCESS;
}
