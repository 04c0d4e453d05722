#include "tiff_memory.h"

#include <stdio.h>
#include <string.h>

static tmsize_t read_bytes(thandle_t handle, void *data, tmsize_t wanted)
{
    tiff_memory *memory = handle;
    if (memory->position >= memory->bytes->size)
        return 0;
    const size_t left = memory->bytes->size - memory->position,
                 count = (size_t)wanted < left ? (size_t)wanted : left;
    memcpy(data, memory->bytes->data + memory->position, count);
    memory->position += count;
    return (tmsize_t)count;
}

static tmsize_t write_bytes(thandle_t handle, void *data, tmsize_t count)
{
    tiff_memory *memory = handle;
    io_bytes *bytes = memory->bytes;
    const size_t end = memory->position + (size_t)count;
    if (!memory->is_writing ||
        (end > bytes->size && visum_io_reserve(bytes, end - bytes->size) < 0))
        return -1;
    if (end > bytes->size) {
        memset(bytes->data + bytes->size, 0, end - bytes->size);
        bytes->size = end;
    }
    memcpy(bytes->data + memory->position, data, (size_t)count);
    memory->position = end;
    return count;
}

static toff_t size_of(thandle_t handle)
{
    return ((tiff_memory *)handle)->bytes->size;
}

static toff_t seek(thandle_t handle, toff_t offset, int from)
{
    tiff_memory *memory = handle;
    memory->position = offset + (from == SEEK_CUR   ? memory->position
                                 : from == SEEK_END ? size_of(handle)
                                                    : 0);
    return memory->position;
}

static int close_nothing(thandle_t handle)
{
    (void)handle;
    return 0;
}

VISUM_PRINTF(4, 0)
static int on_error(TIFF *tiff, void *handle, const char *module, const char *format,
                    va_list arguments)
{
    tiff_memory *memory = handle;
    (void)tiff;
    (void)module;
    if (!*memory->cause)
        (void)vsnprintf(memory->cause, sizeof memory->cause, format, arguments);
    return 1;
}

/* Most warnings are about tags. Those of the JPEG and fax decoders are about pixels. */
VISUM_PRINTF(4, 0)
static int on_warning(TIFF *tiff, void *handle, const char *module, const char *format,
                      va_list arguments)
{
    if (!module || (strcmp(module, "JPEGLib") != 0 && !strstr(module, "Decode")) ||
        strstr(module, "PreDecode") || strstr(module, "SetupDecode"))
        return 1;
    ((tiff_memory *)handle)->has_lost_pixels = true;
    return on_error(tiff, handle, module, format, arguments);
}

TIFF *visum_io_open_tiff(tiff_memory *memory, const char *mode)
{
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return NULL;
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, memory);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, memory);
    TIFF *tiff = TIFFClientOpenExt("TIFF", mode, memory, read_bytes, write_bytes, seek,
                                   close_nothing, size_of, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
    return tiff;
}
