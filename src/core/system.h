/* What Linux and Windows do differently. Threads are POSIX's on both. */
#ifndef VISUM_CORE_SYSTEM_H
#define VISUM_CORE_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef _WIN32
#define VISUM_DRIVER_LIBRARY "nvcuda.dll"
#define VISUM_ENGINE_LIBRARY "nvofapi64.dll"
#define VISUM_BETWEEN_PATHS ";"
#else
/* The unversioned names may be missing, or may be the toolkit's stubs. */
#define VISUM_DRIVER_LIBRARY "libcuda.so.1"
#define VISUM_ENGINE_LIBRARY "libnvidia-opticalflow.so.1"
#define VISUM_BETWEEN_PATHS ":"
#endif

/* A part of the driver. NULL if it cannot be loaded, and then `problem` says why. */
void *visum_open_library(const char *name, char *problem, size_t size);
void *visum_find_symbol(void *library, const char *name);

/* Whether there is a sign of an NVIDIA GPU other than its library. */
bool visum_system_has_gpu(void);

/* NULL if there is no memory. `alignment` is a power of two. */
void *visum_allocate_aligned(size_t size, size_t alignment);
void visum_free_aligned(void *block);

int64_t visum_system_memory(void);

/* How many processors this process may use. */
int visum_cpu_count(void);

/* A thread that runs for ever, and gets none of the program's signals. */
bool visum_start_helper(void *(*run)(void *));

/* Any of them may be NULL. */
void visum_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

/* strtod() with a decimal point, whatever the program's locale has. */
double visum_parse_real(const char *text, char **end);

/* NULL in a program that runs with more rights than its user has. */
const char *visum_trusted_variable(const char *name);

/* memmem(). */
void *visum_find_bytes(const void *data, size_t size, const void *wanted, size_t length);

#endif
