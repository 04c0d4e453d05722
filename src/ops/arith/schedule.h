/* A program as the CPU runs it: a list of loops, each over a tile of pixels that stays in the
 * cache. */
#ifndef VISUM_OPS_SCHEDULE_H
#define VISUM_OPS_SCHEDULE_H

#include "ops/arith/program.h"
#include "simd/dispatch.h"

enum { TILE_BYTES = 4096 };

/* Beside the primitives. */
enum { STEP_CONVERT = PRIMITIVES, STEP_GATHER, STEP_SCATTER, STEP_FOLD };

/* Its operands are arrays: first each slot's pixels, then buffers of TILE_BYTES. */
typedef struct step {
    int kind;
    visum_type type, from; /* of its result, and of its last operand */
    int32_t result, operands[3];
    const node *source;
    int64_t channel, channels; /* of a gather or a scatter; a fold's number */
} step;

typedef struct schedule {
    int64_t tile;                      /* pixels */
    int32_t uniform_steps, step_count; /* the uniform ones come first, and run once in a job */
    int32_t buffer_count;
    step steps[];
} schedule;

/* A job is some rows of one image, or a piece of one row. */
typedef struct tile_work {
    const program *code;
    const program_args *args;
    int64_t rows, columns, pieces; /* of a job; and how many jobs a row takes */
    int64_t worker_bytes;
    uint8_t *memory;
} tile_work;

VISUM_SIMD_DECLARE_JOB(visum_run_tiles)

#endif
