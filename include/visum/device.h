/* The devices that work can run on. A device is named by a string:
 *
 *     "cpu"            SIMD and threads
 *     "cuda", "cuda:N" a GPU; an error that says why if it cannot be used
 *     "auto"           the first GPU if it is usable, otherwise the CPU; the log says which
 *     "cpu:LEVEL"      for checking: one of baseline, avx2, avx512, neon, or reference, which is
 *                      the slow and obvious definition of each operation
 *
 * The NVIDIA driver is loaded by the first call that needs it, and never before. */
#ifndef VISUM_DEVICE_H
#define VISUM_DEVICE_H

#include <visum/base.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How many GPUs the driver offers. When that is 0, visum_last_error() says why. */
VISUM_API int32_t visum_gpu_count(void);

typedef struct visum_device_info {
    uint32_t size;          /* set it to sizeof(visum_device_info) before the call */
    int32_t gpu;            /* the GPU's index, or -1 for the CPU */
    int32_t processors;     /* multiprocessors, or the CPU threads that visum uses */
    int32_t driver_version; /* the CUDA version of the driver, 12040 for 12.4; 0 for the CPU */
    int64_t memory_size;    /* bytes */
    char name[16];          /* "cpu", "cuda:0" */
    char architecture[16];  /* "avx2", "sm_90" */
    char model[128];        /* "NVIDIA H200" */
} visum_device_info;

VISUM_API visum_status visum_device_describe(visum_device_info *info, const char *device);

/* Waits for all the work queued in the primary context of GPU `gpu`, visum's or not. It spoils any
 * capture that is under way there. */
VISUM_API visum_status visum_gpu_synchronize(int32_t gpu);

/* How many threads CPU operations may use, the caller's included, in the whole process. 0 restores
 * the default: VISUM_THREADS if it is set, otherwise what affinity and the cgroup quota allow.
 * Results never depend on it. */
VISUM_API visum_status visum_set_threads(int32_t count);
VISUM_API int32_t visum_threads(void);

#ifdef __cplusplus
}
#endif

#endif
