#include "support/kernels.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/devices.h"

enum { MAX_KERNELS = 4096 };

kernel_record *kernel_records(void)
{
    static const char directive[] = ".entry ";
    static kernel_record records[MAX_KERNELS + 1];
    if (records[0].module)
        return records;
    kernel_record *next = records;
    for (const visum_module *const *module = visum_modules; *module; module++) {
        if (!(*module)->gzip_end) /* a build with no kernels */
            continue;
        char *text = visum_module_unzip(*module);
        for (const char *at = text; (at = strstr(at, directive)); next++) {
            at += strlen(directive);
            const int length = (int)strcspn(at, "(");
            if (next == records + MAX_KERNELS || length >= VISUM_KERNEL_NAME_SIZE)
                must(visum_set_error(VISUM_ERROR_LIMIT, "no room for kernel %.*s", length, at));
            snprintf(next->name, sizeof next->name, "%.*s", length, at);
            next->module = *module;
        }
        free(text);
    }
    return records;
}

kernel_record *find_kernel_record(const char *name)
{
    for (kernel_record *record = kernel_records(); record->module; record++)
        if (strcmp(record->name, name) == 0)
            return record;
    return NULL;
}

void note_launch(void *context, const char *name)
{
    (void)context;
    find_kernel_record(name)->launched = true;
}
