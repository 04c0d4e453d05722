/* Device names, resolved. */
#ifndef VISUM_CORE_DEVICE_H
#define VISUM_CORE_DEVICE_H

#include "core/cpu.h"
#include "cuda/context.h"

typedef struct visum_device {
    visum_context *context; /* NULL for the CPU */
    visum_cpu_level level;
} visum_device;

visum_status visum_device_open(visum_device *device, const char *name);

#endif
