#include "core/system.h"

#include <locale.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

/* Only from the system's folder, where the driver puts it, and never from the current one. */
void *visum_open_library(const char *name, char *problem, size_t size)
{
    HMODULE library = LoadLibraryExA(name, NULL, LOAD_LIBRARY_SEARCH_SYSTEM32);
    if (!library)
        snprintf(problem, size, "%s: cannot be loaded, with error %lu", name, GetLastError());
    return library;
}

void *visum_find_symbol(void *library, const char *name)
{
    return __extension__(void *) GetProcAddress(library, name);
}

bool visum_system_has_gpu(void)
{
    return false;
}

void *visum_allocate_aligned(size_t size, size_t alignment)
{
    return _aligned_malloc(size, alignment);
}

void visum_free_aligned(void *block)
{
    _aligned_free(block);
}

int64_t visum_system_memory(void)
{
    MEMORYSTATUSEX memory = {sizeof memory};
    return GlobalMemoryStatusEx(&memory) ? (int64_t)memory.ullTotalPhys : 0;
}

/* A process that spans several groups of processors has no mask. */
int visum_cpu_count(void)
{
    DWORD_PTR allowed = 0, all = 0;
    GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all);
    return allowed ? __builtin_popcountll(allowed)
                   : (int)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

bool visum_start_helper(void *(*run)(void *))
{
    /* The thread would outlive a FreeLibrary(). */
    static const char inside;
    HMODULE own;
    GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                       &inside, &own);
    pthread_t thread;
    return pthread_create(&thread, NULL, run, NULL) == 0 && pthread_detach(thread) == 0;
}

void visum_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    (void)before;
    (void)in_parent;
    (void)in_child;
}

/* The system's _strtod_l() rounds wrongly in older versions, so MinGW's gets the locale's point. */
double visum_parse_real(const char *text, char **end)
{
    char copy[512], *copy_end;
    size_t length = 0;
    for (; length < sizeof copy - 1 && text[length] && text[length] != ','; length++)
        copy[length] = *(text[length] == '.' ? localeconv()->decimal_point : &text[length]);
    copy[length] = '\0';
    const double value = __mingw_strtod(copy, &copy_end);
    *end = (char *)text + (copy_end - copy);
    return value;
}

const char *visum_trusted_variable(const char *name)
{
    return getenv(name);
}

void *visum_find_bytes(const void *data, size_t size, const void *wanted, size_t length)
{
    for (const char *at = data; size >= length; at++, size--)
        if (memcmp(at, wanted, length) == 0)
            return (void *)at;
    return NULL;
}
