/* Which of the embedded kernels have been launched. */
#ifndef VISUM_TESTS_KERNELS_H
#define VISUM_TESTS_KERNELS_H

#include <stdbool.h>
#include <stdint.h>

#include "cuda/module.h"

enum { MAX_TESTED_OPS = 256 };

/* A case of the differential test. */
typedef struct case_record {
    int op; /* an index of tested_op() */
    int64_t index;
    int64_t elements; /* of its first input; 0 if there is no case */
} case_record;

typedef struct kernel_record {
    char name[VISUM_KERNEL_NAME_SIZE];
    const visum_module *module;
    bool launched;
    bool launched_by[MAX_TESTED_OPS]; /* for each index of tested_op() */
    case_record small_case;
} kernel_record;

/* One for each `.entry` of each module, ended by one with no module. */
kernel_record *kernel_records(void);

/* NULL if no kernel has that name. */
kernel_record *find_kernel_record(const char *name);

/* A trace for a GPU stream, which marks the records. */
void note_launch(void *context, const char *name);

#endif
