/* GPU code: PTX that is embedded in the library, and compiled by the driver on first use. */
#ifndef VISUM_CUDA_MODULE_H
#define VISUM_CUDA_MODULE_H

#include <pthread.h>

#include "cuda/driver.h"

/* The build defines `const visum_module visum_module_NAME` for each visum_add_kernels(NAME ...). */
typedef struct visum_module {
    const char *name;
    const char *ptx;
    const char *gzip_end; /* where `ptx` ends if it is gzipped; NULL if it is text */
} visum_module;

/* These come from the build too. */
extern const visum_module *const visum_modules[]; /* all of them, then NULL */
extern const int visum_ptx_architecture;          /* 61 for sm_61; 0 in a build with no kernels */
extern const int visum_ptx_driver_version;        /* the oldest driver that reads the PTX */

enum { VISUM_MODULE_BUCKETS = 256, VISUM_KERNEL_NAME_SIZE = 64 };

/* The modules and kernels that one context has loaded. Finding one takes no lock. */
typedef struct visum_module_cache {
    pthread_mutex_t lock;
    struct visum_loaded_module *modules;
    struct visum_loaded_kernel *_Atomic kernels[VISUM_MODULE_BUCKETS];
} visum_module_cache;

/* The text of a gzipped module, to free(); or NULL and a message. */
char *visum_module_unzip(const visum_module *module);

/* Into the current context. */
visum_status visum_module_compile(cu_module *handle, const visum_gpu *gpu,
                                  const visum_module *module);

/* With the cache's context current. The kernel may use all the shared memory that `gpu` has. */
visum_status visum_module_find_kernel(cu_function *function, visum_module_cache *cache,
                                      const visum_gpu *gpu, const visum_module *module,
                                      const char *name);

#endif
