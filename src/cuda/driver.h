/* The NVIDIA driver, opened on first use and never linked, and the GPUs that it offers. */
#ifndef VISUM_CUDA_DRIVER_H
#define VISUM_CUDA_DRIVER_H

#include <stdbool.h>

#include <visum/memory.h>

#include "cuda/api.h"

typedef struct visum_cu_functions {
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define VISUM_CU_FIELD(name, suffix, parameters) cu_result(*name) parameters;
    VISUM_CU_FUNCTIONS(VISUM_CU_FIELD)
    VISUM_CU_OPTIONAL_FUNCTIONS(VISUM_CU_FIELD)
#undef VISUM_CU_FIELD
} visum_cu_functions;

/* Filled once visum_gpu_find() has succeeded. */
extern visum_cu_functions visum_cu;

/* Calls a driver function and gives a visum_status, with a message if it is an error. */
#define VISUM_CU(name, ...) visum_cu_status(visum_cu.name(__VA_ARGS__), #name, __FILE__, __LINE__)

/* The same for a call that frees something: if the driver is shutting down, that is done. */
#define VISUM_CU_RELEASE(name, ...)                                                                \
    visum_cu_status(visum_cu_forgive_shutdown(visum_cu.name(__VA_ARGS__)), #name, __FILE__,        \
                    __LINE__)

visum_status visum_cu_error(cu_result result, const char *call, const char *file, int line);

static inline visum_status visum_cu_status(cu_result result, const char *call, const char *file,
                                           int line)
{
    return result == VCUDA_SUCCESS ? VISUM_OK : visum_cu_error(result, call, file, line);
}

static inline cu_result visum_cu_forgive_shutdown(cu_result result)
{
    return result == VCUDA_ERROR_DEINITIALIZED ? VCUDA_SUCCESS : result;
}

static inline cu_pointer visum_cu_pointer(const void *pointer)
{
    return (cu_pointer)(uintptr_t)pointer;
}

static inline void *visum_cu_address(cu_pointer pointer)
{
    return (void *)(uintptr_t)pointer; /* NOLINT(performance-no-int-to-ptr) */
}

typedef struct visum_gpu {
    int index;
    cu_device handle;
    int capability; /* 90 for sm_90 */
    int multiprocessors;
    int shared_limit; /* the most bytes of shared memory that one block may have */
    int has_pools;
    bool is_retargeted; /* its kernels go through visum_retarget_ptx() */
    size_t memory_size;
    char model[128];
    visum_allocator allocators[VISUM_MEMORY_DEVICE + 1]; /* by visum_memory, all but the pageable */
} visum_gpu;

/* Loads the driver if need be. The error says why GPU `index` is not to be had. */
visum_status visum_gpu_find(const visum_gpu **gpu, int index);

/* Loads the driver if need be, and says whether the machine seems to have a GPU, usable or not. */
bool visum_gpu_is_present(void);

int visum_driver_version(void);

/* Whether this process was forked after the driver had started. It must then never call it. */
bool visum_driver_is_inherited(void);

/* The error for that, or VISUM_OK. */
visum_status visum_driver_check_fork(void);

#endif
