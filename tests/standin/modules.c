/* Modules and launches. PTX is not run: it only says which kernels a module has. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "standin/standin.h"

struct CUmod_st {
    cu_context context;
    cu_function functions;
    cu_module next;
    char ptx[];
};

struct CUfunc_st {
    const standin_kernel *kernel;
    cu_context context;
    int shared_limit;
    bool waits_first; /* for the kernel before it */
    cu_function next;
};

typedef struct launch {
    const standin_kernel *kernel;
    standin_grid grid;
    _Alignas(16) uint8_t arguments[4096];
} launch;

static standin_kernel *kernels;

static const standin_kernel *find_kernel(const char *name)
{
    const standin_kernel *kernel = kernels;
    while (kernel && strcmp(kernel->name, name) != 0)
        kernel = kernel->next;
    return kernel;
}

void standin_register_kernel(standin_kernel *kernel)
{
    if (find_kernel(kernel->name))
        standin_fault("two kernels are named %s", kernel->name);
    kernel->next = kernels;
    kernels = kernel;
}

static void save_ptx(const char *ptx)
{
    static int count;
    const char *folder = getenv("VISUM_STANDIN_PTX_FOLDER");
    char path[4096];
    snprintf(path, sizeof path, "%s/%d.ptx", folder ? folder : "", count++);
    FILE *file = folder ? fopen(path, "w") : NULL;
    if (folder && (!file || fputs(ptx, file) < 0 || fclose(file)))
        standin_fault("cannot write %s", path);
}

cu_result
standin_cuModuleLoadDataEx(cu_module *module, const void *image, unsigned option_count,
                           /* NOLINTNEXTLINE(readability-non-const-parameter): the driver's type */
                           int *options, void **values)
{
    STANDIN_CALL(NEEDS_CONTEXT);
    const cu_result refusal = (cu_result)standin_setting(
        "MODULE_ERROR", strstr(image, ".version ") ? VCUDA_SUCCESS : VCUDA_ERROR_INVALID_PTX);
    if (refusal && option_count == 2 && options[0] == VCU_JIT_ERROR_LOG_BUFFER &&
        options[1] == VCU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
        snprintf(values[0], (uintptr_t)values[1], "ptxas fatal: error %d", refusal);
    STANDIN_TRY(refusal);
    if (strstr(image, ".target sm_90") && standin_current_context()->capability < 90)
        return VCUDA_ERROR_INVALID_PTX;
    save_ptx(image);

    const size_t size = strlen(image) + 1;
    cu_context context = standin_current_context();
    *module = standin_new(sizeof **module + size);
    memcpy((*module)->ptx, image, size);
    (*module)->context = context;
    (*module)->next = context->modules;
    context->modules = *module;
    return VCUDA_SUCCESS;
}

/* Its memory stays with the context. */
cu_result standin_cuModuleUnload(cu_module module)
{
    STANDIN_CALL(NEEDS_CONTEXT);
    module->ptx[0] = 0;
    return VCUDA_SUCCESS;
}

cu_result standin_cuModuleGetFunction(cu_function *function, cu_module module, const char *name)
{
    STANDIN_CALL(NEEDS_CONTEXT);
    char entry[256];
    snprintf(entry, sizeof entry, ".entry %s(", name);
    const standin_kernel *kernel = find_kernel(name);
    const char *text = strstr(module->ptx, entry);
    if (!kernel || !text)
        return VCUDA_ERROR_NOT_FOUND;
    static const char wait[] = "{\ngriddepcontrol.wait;";
    const bool waits_first = strncmp(strchr(text, '{'), wait, strlen(wait)) == 0;
    *function = standin_new(sizeof **function);
    **function = (struct CUfunc_st){kernel, module->context, STANDIN_PLAIN_SHARED_LIMIT,
                                    waits_first, module->functions};
    module->functions = *function;
    return VCUDA_SUCCESS;
}

cu_result standin_cuFuncGetAttribute(int *value, int attribute, cu_function function)
{
    STANDIN_CALL(NEEDS_CONTEXT);
    if (!function || attribute != VCU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)
        return VCUDA_ERROR_INVALID_VALUE;
    *value = 0;
    return VCUDA_SUCCESS;
}

cu_result standin_cuFuncSetAttribute(cu_function function, int attribute, int value)
{
    STANDIN_CALL(NEEDS_CONTEXT);
    if (attribute != VCU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES ||
        value > function->context->shared_limit)
        return VCUDA_ERROR_INVALID_VALUE;
    function->shared_limit = value;
    return VCUDA_SUCCESS;
}

static void run_launch(const void *argument)
{
    const launch *queued = argument;
    standin_run_kernel(queued->kernel, queued->grid, queued->arguments);
}

/* The real driver gives only a code, so the reason is printed. */
static cu_result check_grid(cu_function function, unsigned blocks, unsigned threads,
                            unsigned shared)
{
    const standin_kernel *kernel = function->kernel;
    if (blocks && blocks <= INT32_MAX && threads && threads <= STANDIN_MAX_THREADS &&
        threads <= (unsigned)kernel->max_threads && shared <= (unsigned)function->shared_limit)
        return VCUDA_SUCCESS;
    fprintf(stderr,
            "stand-in driver: %s cannot have %u blocks, %u threads (of %d) and %u shared bytes "
            "(of %d)\n",
            kernel->name, blocks, threads, kernel->max_threads, shared, function->shared_limit);
    return VCUDA_ERROR_INVALID_VALUE;
}

cu_result standin_cuLaunchKernel(cu_function function, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned block_x, unsigned block_y,
                                 unsigned block_z, unsigned shared, cu_stream stream,
                                 void **parameters, void **extra)
{
    STANDIN_CALL(NEEDS_CONTEXT);
    if (grid_y != 1 || grid_z != 1 || block_y != 1 || block_z != 1 || extra)
        standin_fault("only launches of one dimension are modelled");
    STANDIN_TRY(standin_find_stream(&stream));
    if (function->context != stream->context || function->context != standin_current_context())
        return VCUDA_ERROR_INVALID_HANDLE;
    STANDIN_TRY(check_grid(function, grid_x, block_x, shared));

    launch queued = {function->kernel, {(int32_t)grid_x, (int32_t)block_x, shared}};
    const size_t size = function->kernel->arguments_size;
    memcpy(queued.arguments, parameters[0], size);
    standin_enqueue(stream, run_launch, &queued, offsetof(launch, arguments) + size);
    visum_standin.launches++;
    return VCUDA_SUCCESS;
}

cu_result standin_cuLaunchKernelEx(const cu_launch *how, cu_function function, void **parameters,
                                   void **extra)
{
    if (how->attribute_count != 1 || how->attributes->value != 1 ||
        how->attributes->id != VCU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
        standin_fault("only the attribute of overlapping launches is modelled");
    if (!function->waits_first)
        standin_fault("%s may start early, and does not wait", function->kernel->name);
    return standin_cuLaunchKernel(function, how->grid_x, how->grid_y, how->grid_z, how->block_x,
                                  how->block_y, how->block_z, how->shared, how->stream, parameters,
                                  extra);
}
