/* The thread pool. It is our own because OpenMP's hangs in a forked child, and Python users fork.
 */
#ifndef VISUM_CORE_POOL_H
#define VISUM_CORE_POOL_H

#include <stdint.h>

enum { VISUM_MAX_THREADS = 1024 };

/* `worker` is below the number of workers, and no two jobs run with the same one at once. */
typedef void (*visum_job)(const void *context, int64_t index, int worker);

/* Runs the jobs 0..count-1 on at most `workers` threads, the caller among them, and returns when
 * all have finished. Any thread may call it at any time. If no thread can be started, the caller
 * does all the work. */
void visum_pool_run(int workers, int64_t count, visum_job job, const void *context);

#endif
