/* A GPU's block keeps a tile in registers through some iterations, each of which spoils more of its
 * rim. A thread has two columns of some rows. Shared by C and CUDA. */
#ifndef VISUM_OPS_FLOW_RIMMED_H
#define VISUM_OPS_FLOW_RIMMED_H

#include "ops/flow/planes.h"

enum {
    RIMMED_SIDE = 64,
    OWN_ROWS = 4,
    RIMMED_THREADS = 32 * RIMMED_SIDE / OWN_ROWS,
    MOST_SWEEPS = 5
};

typedef struct __attribute__((aligned(16))) four_floats {
    float at[4];
} four_floats;

typedef struct rimmed_shared {
    four_floats letters[2][RIMMED_THREADS]; /* to the threads above and below, in turn */
    uint32_t ticket, unused[3];
} rimmed_shared;

#endif
