#include "support/devices.h"

#ifndef _WIN32
#include <dlfcn.h>
#endif
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/cpu.h"
#include "core/system.h"

enum { MAX_GPUS = 2, MAX_DEVICES = VISUM_CPU_LEVELS + MAX_GPUS };

static char name_storage[MAX_DEVICES][32];
static const char *names[MAX_DEVICES + 1];
static int count;

static char *add_name(void)
{
    names[count] = name_storage[count];
    return name_storage[count++];
}

static _Noreturn void stop(int exit_status, const char *reason)
{
    fprintf(stderr, "%s: %s\n", exit_status == EXIT_SKIPPED ? "skipped" : "failed", reason);
    exit(exit_status);
}

static bool is_wanted(const char *kind)
{
    const char *wanted = getenv("VISUM_TEST_DEVICES");
    return !wanted || strcmp(wanted, kind) == 0;
}

static void add_gpus(int kinds)
{
    const int gpus = visum_gpu_count();
    if (!is_wanted("gpu") && !(gpus && standin()))
        stop(EXIT_FAILURE, gpus ? "the stand-in is not on LD_LIBRARY_PATH" : visum_last_error());
    if (standin() ? is_wanted("standin") : kinds & ON_GPU)
        for (int gpu = 0; gpu < gpus && gpu < MAX_GPUS; gpu++)
            snprintf(add_name(), sizeof name_storage[0], "cuda:%d", gpu);
}

void choose_devices(int kinds)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (kinds & ON_CPU && is_wanted("cpu"))
        for (visum_cpu_level level = 0; level <= visum_cpu_supported_level(); level++)
            snprintf(add_name(), sizeof name_storage[0], "cpu:%s", visum_cpu_level_name(level));
    if (kinds & (ON_GPU | ON_STANDIN) && (is_wanted("gpu") || is_wanted("standin")))
        add_gpus(kinds);
    if (!count)
        stop(EXIT_SKIPPED, *visum_last_error() ? visum_last_error() : "no device of this kind");
}

const char *const *test_devices(void)
{
    return names;
}

static void *find_in_driver(const char *symbol)
{
#ifdef _WIN32
    void *driver = visum_open_library(VISUM_DRIVER_LIBRARY, NULL, 0);
#else
    void *driver = dlopen(VISUM_DRIVER_LIBRARY, RTLD_NOW | RTLD_NOLOAD);
#endif
    return driver ? visum_find_symbol(driver, symbol) : NULL;
}

standin_control *standin(void)
{
    return find_in_driver("visum_standin");
}

void find_driver_function(void *function, const char *symbol)
{
    void *address = find_in_driver(symbol);
    if (!address)
        must(visum_set_error(VISUM_ERROR_DRIVER, "the driver has no %s", symbol));
    memcpy(function, &address, sizeof address);
}

void must(visum_status status)
{
    if (status >= 0)
        return;
    fprintf(stderr, "unexpected error: %s\n", visum_last_error());
    abort();
}

visum_stream *open_stream(const char *device)
{
    visum_stream *stream = NULL;
    must(visum_stream_create(&stream, device));
    return stream;
}

const visum_allocator *allocator_for(const visum_stream *stream, visum_memory memory)
{
    const visum_allocator *allocator = NULL;
    must(visum_native_allocator(&allocator, memory, visum_stream_gpu(stream)));
    return allocator;
}

static visum_image copy_with(visum_stream *stream, const visum_image *image,
                             const visum_allocator *allocator)
{
    visum_image copy;
    must(visum_image_alloc_like(&copy, allocator, image));
    must(visum_copy(stream, image, &copy));
    return copy;
}

visum_image copy_to_device(visum_stream *stream, const visum_image *image)
{
    return copy_with(stream, image, visum_stream_allocator(stream));
}

visum_image copy_to_host(visum_stream *stream, const visum_image *image)
{
    return copy_with(stream, image, NULL);
}
