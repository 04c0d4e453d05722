/* The arguments of the kernel in floor.cu. */
#ifndef VISUM_BENCH_FLOOR_H
#define VISUM_BENCH_FLOOR_H

#include <stdint.h>

enum { FLOOR_THREADS = 256, FLOOR_MAX_LOADS = 4 };

typedef struct floor_args {
    const uint8_t *src;
    uint8_t *dst;
    int64_t size;  /* a multiple of 16 */
    int32_t loads; /* of 16 bytes, by each thread */
} floor_args;

#endif
