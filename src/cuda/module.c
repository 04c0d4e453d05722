#include "cuda/module.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef VISUM_HAS_KERNELS
#include <zlib.h>
#endif

#include "core/memory.h"
#include "core/status.h"
#include "cuda/retarget.h"

typedef struct visum_loaded_module {
    const visum_module *source;
    cu_module handle;
    struct visum_loaded_module *next;
} loaded_module;

/* Kernel names are unique across modules. */
typedef struct visum_loaded_kernel {
    char name[VISUM_KERNEL_NAME_SIZE];
    cu_function handle;
    struct visum_loaded_kernel *next;
} loaded_kernel;

static char *gunzip(const visum_module *module)
{
    uint32_t size = 0; /* which ends a gzip file */
    memcpy(&size, module->gzip_end - sizeof size, sizeof size);
    char *text = visum_new((size_t)size + 1);
#ifdef VISUM_HAS_KERNELS
    z_stream zip = {.next_in = (Bytef *)module->ptx,
                    .avail_in = (uInt)(module->gzip_end - module->ptx),
                    .next_out = (Bytef *)text,
                    .avail_out = size};
    if (text &&
        (inflateInit2(&zip, MAX_WBITS + 16) != Z_OK || inflate(&zip, Z_FINISH) != Z_STREAM_END)) {
        visum_set_error(VISUM_ERROR_OUT_OF_MEMORY, "no memory to unpack module %s", module->name);
        free(text);
        text = NULL;
    }
    inflateEnd(&zip);
#endif
    return text;
}

/* Undoes cmake/pack-ptx.awk. */
static void number_registers(char *text, const char *packed)
{
    static const char kinds[] = "%r~%rd~%rs~%f~%fd~%p~";
    long last[sizeof kinds] = {0};
    for (const char *mark; (mark = strchr(packed, '~'));) {
        const char *start = mark[-2] == '%' ? mark - 2 : mark - 3;
        char kind[5] = "", *end = NULL;
        const char *found = strstr(kinds, memcpy(kind, start, (size_t)(mark + 1 - start)));
        const long number = last[found - kinds] + strtol(mark + 1, &end, 10);
        if (start[-1] == '\t')
            last[found - kinds] = number;
        memcpy(text, packed, (size_t)(mark - packed));
        text += mark - packed;
        text += snprintf(text, 8, "%ld", number);
        packed = end;
    }
    memcpy(text, packed, strlen(packed) + 1);
}

char *visum_module_unzip(const visum_module *module)
{
    char *packed = gunzip(module);
    /* A register takes 4 characters or more there, and up to 10 here. */
    char *text = packed ? visum_new(3 * strlen(packed) + 1) : NULL;
    if (text)
        number_registers(text, packed);
    free(packed);
    return text;
}

static visum_status compile_text(cu_module *handle, const char *name, const char *ptx)
{
    if (!ptx)
        return VISUM_ERROR_OUT_OF_MEMORY;
    char complaints[VISUM_MESSAGE_SIZE / 2] = "";
    int options[] = {VCU_JIT_ERROR_LOG_BUFFER, VCU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {complaints, visum_cu_address(sizeof complaints)};
    const visum_status status =
        VISUM_CU(cuModuleLoadDataEx, handle, ptx, VISUM_COUNT(options), options, values);
    if (status < 0 && complaints[0])
        visum_report(VISUM_LOG_WARNING, "the driver refused module %s: %s", name, complaints);
    return status;
}

visum_status visum_module_compile(cu_module *handle, const visum_gpu *gpu,
                                  const visum_module *module)
{
    char *unzipped = module->gzip_end ? visum_module_unzip(module) : NULL;
    const char *ptx = module->gzip_end ? unzipped : module->ptx;
    char *retargeted = ptx && gpu->is_retargeted ? visum_retarget_ptx(ptx) : NULL;
    const visum_status status =
        compile_text(handle, module->name, gpu->is_retargeted ? retargeted : ptx);
    free(retargeted);
    free(unzipped);
    return status;
}

static visum_status find_module(cu_module *handle, visum_module_cache *cache, const visum_gpu *gpu,
                                const visum_module *module)
{
    loaded_module *loaded = cache->modules;
    while (loaded && loaded->source != module)
        loaded = loaded->next;
    if (!loaded) {
        loaded = visum_new(sizeof *loaded);
        if (!loaded)
            return VISUM_ERROR_OUT_OF_MEMORY;
        const visum_status status = visum_module_compile(&loaded->handle, gpu, module);
        if (status < 0) {
            free(loaded);
            return status;
        }
        loaded->source = module;
        loaded->next = cache->modules;
        cache->modules = loaded;
    }
    *handle = loaded->handle;
    return VISUM_OK;
}

static visum_status load_kernel(cu_function *function, visum_module_cache *cache,
                                const visum_gpu *gpu, const visum_module *module, const char *name)
{
    cu_module handle = NULL;
    int fixed_shared = 0;
    VISUM_TRY(find_module(&handle, cache, gpu, module));
    VISUM_TRY(VISUM_CU(cuModuleGetFunction, function, handle, name));
    VISUM_TRY(VISUM_CU(cuFuncGetAttribute, &fixed_shared, VCU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                       *function));
    return VISUM_CU(cuFuncSetAttribute, *function, VCU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                    gpu->shared_limit - fixed_shared);
}

static visum_status remember(loaded_kernel *_Atomic *bucket, const char *name, cu_function function)
{
    loaded_kernel *kernel = visum_new(sizeof *kernel);
    if (!kernel)
        return VISUM_ERROR_OUT_OF_MEMORY;
    snprintf(kernel->name, sizeof kernel->name, "%s", name);
    kernel->handle = function;
    kernel->next = atomic_load(bucket);
    atomic_store(bucket, kernel);
    return VISUM_OK;
}

static cu_function look_up(loaded_kernel *_Atomic *bucket, const char *name)
{
    for (const loaded_kernel *kernel = atomic_load(bucket); kernel; kernel = kernel->next)
        if (strcmp(kernel->name, name) == 0)
            return kernel->handle;
    return NULL;
}

static unsigned hash(const char *name)
{
    unsigned value = 0;
    while (*name)
        value = 31 * value + (unsigned char)*name++;
    return value;
}

visum_status visum_module_find_kernel(cu_function *function, visum_module_cache *cache,
                                      const visum_gpu *gpu, const visum_module *module,
                                      const char *name)
{
    loaded_kernel *_Atomic *bucket = &cache->kernels[hash(name) % VISUM_MODULE_BUCKETS];
    *function = look_up(bucket, name);
    if (*function)
        return VISUM_OK;

    visum_report(VISUM_LOG_DEBUG, "loading kernel %s", name);
    visum_status status = VISUM_OK;
    pthread_mutex_lock(&cache->lock);
    *function = look_up(bucket, name);
    if (!*function) {
        status = load_kernel(function, cache, gpu, module, name);
        if (status >= 0)
            status = remember(bucket, name, *function);
    }
    pthread_mutex_unlock(&cache->lock);
    return status;
}
