/* The programs that were last used, with their kernels. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "core/system.h"
#include "ops/arith/program.h"

enum { CACHED_PROGRAMS = 512 };

typedef struct loaded_kernel {
    const visum_context *context;
    access_kind access;
    cu_module module;
    cu_function function;
    bool is_in_graph; /* which may be replayed at any time, so the module must stay */
    struct loaded_kernel *next;
} loaded_kernel;

/* The lock is never held while anything is compiled. */
static struct {
    pthread_once_t once;
    pthread_mutex_t lock;
    program *programs[CACHED_PROGRAMS];
    uint32_t hashes[CACHED_PROGRAMS];
    int count;
    uint64_t uses;
} cache = {.once = PTHREAD_ONCE_INIT, .lock = PTHREAD_MUTEX_INITIALIZER};

static void acquire_lock(void)
{
    pthread_mutex_lock(&cache.lock);
}

static void unlock(void)
{
    pthread_mutex_unlock(&cache.lock);
}

static void guard_at_fork(void)
{
    visum_at_fork(acquire_lock, unlock, unlock);
}

static void lock(void)
{
    pthread_once(&cache.once, guard_at_fork);
    acquire_lock();
}

/* The driver lets the launches that are queued finish first. */
static void unload(loaded_kernel *kernel)
{
    visum_context_scope scope = {0};
    if (kernel->module && !kernel->is_in_graph &&
        visum_context_enter_to_release(kernel->context, &scope))
        visum_cu.cuModuleUnload(kernel->module);
    visum_context_leave(&scope);
    free(kernel);
}

static void destroy(program *gone)
{
    for (loaded_kernel *next; gone->kernels; gone->kernels = next) {
        next = gone->kernels->next;
        unload(gone->kernels);
    }
    free(gone->schedule);
    free(gone->nodes);
    free(gone->text);
    free(gone);
}

void visum_release_program(program *used)
{
    lock();
    const bool is_last = --used->users == 0;
    unlock();
    if (is_last)
        destroy(used);
}

static size_t key_size(const signature *key)
{
    return offsetof(signature, variables) + key->variable_count * sizeof key->variables[0];
}

static uint32_t hash_of(const char *text, const signature *key)
{
    uint32_t hash = 0;
    while (*text)
        hash = 31 * hash + (uint8_t)*text++;
    for (size_t i = 0; i < key_size(key) / sizeof(uint32_t); i++)
        hash = 31 * hash + ((const uint32_t *)key)[i];
    return hash;
}

static program *find(const char *text, const signature *key, uint32_t hash)
{
    program *found = NULL;
    lock();
    for (int i = 0; !found && i < cache.count; i++)
        if (cache.hashes[i] == hash && memcmp(&cache.programs[i]->key, key, key_size(key)) == 0 &&
            strcmp(cache.programs[i]->text, text) == 0)
            found = cache.programs[i];
    if (found) {
        found->users++;
        found->last_use = ++cache.uses;
    }
    unlock();
    return found;
}

/* The cache counts as a user. */
static void remember(program *made, uint32_t hash)
{
    lock();
    int index = cache.count < CACHED_PROGRAMS ? cache.count++ : 0;
    for (int i = 1; cache.programs[index] && i < CACHED_PROGRAMS; i++)
        index = cache.programs[i]->last_use < cache.programs[index]->last_use ? i : index;
    program *evicted = cache.programs[index];
    cache.programs[index] = made;
    cache.hashes[index] = hash;
    made->users = 2;
    made->last_use = ++cache.uses;
    unlock();
    if (evicted)
        visum_release_program(evicted);
}

static visum_status compile(program *made, const char *text, const signature *key)
{
    memcpy(&made->key, key, key_size(key));
    made->text = visum_new(strlen(text) + 1);
    if (!made->text)
        return VISUM_ERROR_OUT_OF_MEMORY;
    memcpy(made->text, text, strlen(text) + 1);
    VISUM_TRY(visum_lower_program(made));
    made->run_length = visum_program_run_length(made);
    return visum_schedule_program(made);
}

visum_status visum_acquire_program(program **found, const char *text, const signature *key)
{
    const uint32_t hash = hash_of(text, key);
    *found = find(text, key, hash);
    if (*found)
        return VISUM_OK;
    program *made = visum_new(sizeof *made);
    if (!made)
        return VISUM_ERROR_OUT_OF_MEMORY;
    const visum_status status = compile(made, text, key);
    if (status < 0) {
        destroy(made);
        return status;
    }
    remember(made, hash);
    *found = made;
    return VISUM_OK;
}

static visum_status load(loaded_kernel *kernel, const program *of)
{
    char *ptx = visum_program_ptx(of, kernel->access);
    if (!ptx)
        return VISUM_FAIL(VISUM_ERROR_OUT_OF_MEMORY,
                          "there is no host memory to write a kernel in");
    const visum_status status = visum_module_compile(&kernel->module, kernel->context->gpu,
                                                     &(visum_module){"expression", ptx});
    free(ptx);
    VISUM_TRY(status);
    return VISUM_CU(cuModuleGetFunction, &kernel->function, kernel->module, "expression");
}

visum_status visum_find_program_kernel(cu_function *function, visum_call *call, program *of,
                                       access_kind access)
{
    const bool is_captured = visum_call_is_captured(call);
    lock();
    loaded_kernel *kernel = of->kernels;
    while (kernel && (kernel->context != call->stream->device.context || kernel->access != access))
        kernel = kernel->next;
    if (kernel)
        kernel->is_in_graph |= is_captured;
    unlock();
    if (!kernel) {
        kernel = visum_new(sizeof *kernel);
        if (!kernel)
            return VISUM_ERROR_OUT_OF_MEMORY;
        *kernel = (loaded_kernel){call->stream->device.context, access};
        const visum_status status = load(kernel, of);
        if (status < 0) {
            unload(kernel);
            return status;
        }
        lock();
        kernel->is_in_graph = is_captured;
        kernel->next = of->kernels;
        of->kernels = kernel;
        unlock();
    }
    *function = kernel->function;
    return VISUM_OK;
}
