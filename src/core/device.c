#include "core/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <visum/device.h>

#include "core/status.h"
#include "core/system.h"

static visum_status unknown_name(const char *name)
{
    return VISUM_FAIL(VISUM_ERROR_ARGUMENT,
                      "device is \"%s\"; it must be auto, cpu, cuda, or cuda:N for GPU number N",
                      name);
}

static visum_status parse_cpu_level(visum_cpu_level *level, const char *name)
{
    *level = visum_cpu_level_find(name + strlen("cpu:"));
    if (*level == VISUM_CPU_LEVELS)
        return unknown_name(name);
    if (*level > visum_cpu_supported_level())
        return VISUM_FAIL(VISUM_ERROR_NO_DEVICE, "cannot use %s: this processor goes up to %s",
                          name, visum_cpu_level_name(visum_cpu_supported_level()));
    return VISUM_OK;
}

/* Gives the GPU's index, or -1 and a level. */
static visum_status parse_name(const char *name, int *gpu, visum_cpu_level *level)
{
    *gpu = -1;
    if (strncmp(name, "cpu:", strlen("cpu:")) == 0)
        return parse_cpu_level(level, name);
    *level = visum_cpu_default_level();
    if (strcmp(name, "cpu") == 0)
        return VISUM_OK;
    *gpu = 0;
    if (strcmp(name, "cuda") == 0)
        return VISUM_OK;
    if (strncmp(name, "cuda:", strlen("cuda:")) != 0)
        return unknown_name(name);
    const char *digits = name + strlen("cuda:");
    const size_t length = strspn(digits, "0123456789");
    if (length < 1 || length > 6 || digits[length])
        return unknown_name(name);
    *gpu = (int)strtol(digits, NULL, 10);
    return VISUM_OK;
}

/* A GPU that is absent is no news; one that is there but unusable is worth a warning. */
static void choose_automatically(visum_device *device)
{
    *device = (visum_device){.level = visum_cpu_default_level()};
    if (visum_gpu_is_present() && visum_context_primary(&device->context, 0) < 0)
        visum_report(VISUM_LOG_WARNING, "%s", visum_last_error());
    if (device->context)
        visum_report(VISUM_LOG_INFO, "using cuda:0 (%s)", device->context->gpu->model);
    else
        visum_report(VISUM_LOG_INFO, "using the CPU (%s, %d thread%s)",
                     visum_cpu_level_name(device->level), visum_threads(),
                     visum_threads() == 1 ? "" : "s");
}

static bool is_automatic(const char *name)
{
    return !name || strcmp(name, "auto") == 0;
}

visum_status visum_device_open(visum_device *device, const char *name)
{
    if (is_automatic(name)) {
        choose_automatically(device);
        return VISUM_OK;
    }
    int gpu = -1;
    device->context = NULL;
    VISUM_TRY(parse_name(name, &gpu, &device->level));
    return gpu < 0 ? VISUM_OK : visum_context_primary(&device->context, gpu);
}

static void describe_cpu(visum_device_info *info, visum_cpu_level level)
{
    info->gpu = -1;
    info->processors = visum_threads();
    info->memory_size = visum_system_memory();
    snprintf(info->name, sizeof info->name, "cpu");
    snprintf(info->architecture, sizeof info->architecture, "%s", visum_cpu_level_name(level));
    visum_cpu_model(info->model, sizeof info->model);
}

static visum_status describe_gpu(visum_device_info *info, int index)
{
    const visum_gpu *gpu = NULL;
    VISUM_TRY(visum_gpu_find(&gpu, index));
    info->gpu = index;
    info->processors = gpu->multiprocessors;
    info->driver_version = visum_driver_version();
    info->memory_size = (int64_t)gpu->memory_size;
    snprintf(info->name, sizeof info->name, "cuda:%d", index);
    snprintf(info->architecture, sizeof info->architecture, "sm_%d", gpu->capability);
    snprintf(info->model, sizeof info->model, "%s", gpu->model);
    return VISUM_OK;
}

visum_status visum_device_describe(visum_device_info *info, const char *device)
{
    if (!info || info->size < sizeof *info)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT,
                          "device_describe: info is NULL, or its size is not set");
    int gpu = -1;
    visum_device chosen = {0};
    if (is_automatic(device)) {
        choose_automatically(&chosen);
        gpu = chosen.context ? 0 : -1;
    } else {
        VISUM_TRY(parse_name(device, &gpu, &chosen.level));
    }
    visum_device_info found = {.size = info->size};
    if (gpu < 0)
        describe_cpu(&found, chosen.level);
    else
        VISUM_TRY(describe_gpu(&found, gpu));
    memset(info, 0, found.size);
    *info = found;
    return VISUM_OK;
}
