/* Between the stand-in driver and the kernels that are compiled into it. */
#ifndef VISUM_STANDIN_KERNEL_H
#define VISUM_STANDIN_KERNEL_H

#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

typedef struct standin_kernel {
    const char *name;
    void (*run)(const void *arguments);
    size_t arguments_size;
    int max_threads;
    struct standin_kernel *next;
} standin_kernel;

void standin_register_kernel(standin_kernel *kernel);

typedef struct standin_grid {
    int32_t blocks, threads;
    size_t shared_bytes;
} standin_grid;

/* Runs a whole launch, one thread at a time. */
void standin_run_kernel(const standin_kernel *kernel, standin_grid grid, const void *arguments);

/* The thread that is running. */
extern struct standin_position {
    const standin_kernel *kernel;
    standin_grid grid;
    int32_t block, thread;
    uint8_t *shared;
} standin_here;

void standin_barrier(void);

/* Waits for all 32 lanes of the warp, and gives the value that each passed. */
const uint32_t *standin_warp_exchange(uint32_t value);

/* Ends the process, for what a GPU would answer with a lost context or with wrong bytes. */
_Noreturn void standin_fault(const char *format, ...) __attribute__((format(printf, 1, 2)));

#pragma GCC visibility pop

#endif
