/* Which of the embedded kernels have been launched. */
#ifndef VISUM_TESTS_KERNELS_H
#define VISUM_TESTS_KERNELS_H

#include <stdbool.h>

#include "cuda/module.h"

enum { MAX_TESTED_OPS = 256 };

typedef struct kernel_record {
    char name[VISUM_KERNEL_NAME_SIZE];
    const visum_module *module;
    bool launched;
    bool launched_by[MAX_TESTED_OPS]; /* for each index of tested_op() */
} kernel_record;

/* One for each `.entry` of each module, ended by one with no module. */
kernel_record *kernel_records(void);

/* NULL if no kernel has that name. */
kernel_record *find_kernel_record(const char *name);

#endif
