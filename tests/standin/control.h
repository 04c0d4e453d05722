/* What a test may read and set in the stand-in driver, which exports it as `visum_standin`.
 * docs/testing.md lists the environment variables that describe its GPUs. */
#ifndef VISUM_STANDIN_CONTROL_H
#define VISUM_STANDIN_CONTROL_H

#include <stdint.h>

typedef struct standin_resources {
    int64_t blocks, bytes, streams, events, textures, graphs;
} standin_resources;

typedef struct standin_control {
    /* Countdowns: the call, or the allocation, that takes one to zero fails. */
    int64_t fail_call, fail_allocation;
    int fail_with;           /* that call's result; a sticky one fails all later calls too */
    const char *failed_call; /* its name */
    uint64_t schedule;       /* seeds the order in which blocks and threads run */

    standin_resources live;
    int64_t queued;                       /* pieces of work that nothing has yet waited for */
    int64_t allocations, launches, waits; /* so far */
} standin_control;

#endif
