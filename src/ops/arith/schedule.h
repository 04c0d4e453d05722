/* A program as the CPU runs it: a list of steps, each over a tile of pixels that stays in the
 * cache. Most steps are joined in chains, which keep their values in registers. */
#ifndef VISUM_OPS_SCHEDULE_H
#define VISUM_OPS_SCHEDULE_H

#include "ops/arith/program.h"
#include "simd/dispatch.h"

enum {
    JOB_PIXELS = 1 << 16,
    TILE_BYTES = 4096,
    CHAIN_BLOCK_BYTES = 1024, /* the most that a chain takes at a time */
    /* Buffers that lay a multiple of 4 KB apart would compete for the same sets of the cache. */
    BUFFER_BYTES = TILE_BYTES + 64
};

/* What steps and instructions do, beside the primitives. */
enum {
    STEP_SHORTCUT = PRIMITIVES,
    STEP_U16,
    STEP_CONVERT,
    STEP_GATHER,
    STEP_SCATTER,
    STEP_FOLD,
    STEP_CHAIN,
    DO_END,
    DO_LOAD,
    DO_STORE,
    /* Loads of a narrower type than the lanes', and stores of one. */
    DO_LOAD_U8,
    DO_LOAD_U16,
    DO_LOAD_S16,
    DO_LOAD_F32,
    DO_STORE_U8,
    DO_STORE_U16,
    DO_STORE_S16,
    DO_STORE_F32,
    DO_ROUND_TO_U8, /* DO_TO_UNSIGNED and DO_STORE_U8 */
    /* Primitives with their operands exchanged. */
    DO_SUBTRACT_FROM,
    DO_DIVIDE_INTO,
    DO_GREATER,
    DO_GREATER_EQUAL,
    DO_TO_UNSIGNED, /* OP_TO_WHOLE, from 0 up */
    /* Of STEP_U16. They saturate. */
    DO_ADD_U16,
    DO_MULTIPLY_U16,
    DO_DISTANCE_U16,
    DO_MIN_U16,
    DO_MAX_U16,
    DO_SUBTRACT_U16
};

/* Where arrays lie: in a slot's pixels, or in one of these. */
enum { IN_BUFFERS = PROGRAM_SLOTS, IN_BLOCKS, BASES };

typedef struct array {
    int32_t base, offset;
} array;

/* A chain has one value in its registers, for a block of pixels. An instruction combines that with
 * an array. OP_SELECT takes two, of which the next instruction holds the second. */
typedef struct instruction {
    int32_t opcode;
    int32_t pixel_bytes; /* 0 if every block is at the start of the array */
    array operand;
    float low, high; /* of OP_TO_WHOLE */
} instruction;

/* Opcodes are dense, so that the compiler makes one table of jumps. */
#define LANES_NUMBER(lanes)                                                                        \
    ((lanes) == VISUM_U8    ? 0                                                                    \
     : (lanes) == VISUM_S16 ? 1                                                                    \
     : (lanes) == VISUM_S32 ? 2                                                                    \
     : (lanes) == VISUM_S64 ? 3                                                                    \
     : (lanes) == VISUM_F32 ? 4                                                                    \
                            : 5)
#define OPCODE(action, lanes) (2 * (6 * (action) + LANES_NUMBER(lanes)))

/* Added to an opcode: one vector of the array stands for all. */
enum { UNIFORM = 1 };

typedef struct chain {
    const instruction *instructions;
    int lane_bytes;
    uint32_t reads, writes; /* a bit for each slot */
} chain;

typedef struct step {
    int kind;
    visum_type type, from; /* of its result, and of its last operand */
    array result, operands[3];
    const node *source;
    int64_t channel, channels; /* of a gather or a scatter; a fold's number */
    int action;                /* of STEP_U16 */
    bool is_uniform;
    chain joined;
} step;

static inline int step_operands(const step *of)
{
    return of->kind < PRIMITIVES ? operand_count(of->source) : of->kind < STEP_CONVERT ? 2 : 1;
}

static inline visum_type integers_like(visum_type type)
{
    return type == VISUM_F32 ? VISUM_S32 : type == VISUM_F64 ? VISUM_S64 : type;
}

typedef struct schedule {
    int64_t tile;    /* the pixels that a buffer holds */
    int64_t stretch; /* those taken at a time: a tile, or if no buffer is filled, a whole job */
    int32_t uniform_steps, step_count; /* the uniform ones come first, and run once in a job */
    int32_t buffer_bytes, block_bytes;
    step steps[];
} schedule;

/* chains.c: a schedule to free(), or NULL for want of memory. In `drafts`, the result of step i is
 * a slot, or else IN_BUFFERS at offset i. */
schedule *visum_chain_steps(const step *drafts, int32_t count);

/* A bit for each slot that is asked for ahead, and for each that is stored past the caches. */
typedef struct slot_hints {
    uint32_t prefetched, streamed;
} slot_hints;

/* A job is some rows of one image, or a piece of one row. */
typedef struct tile_work {
    const program *code;
    const program_args *args;
    int64_t rows, columns, pieces; /* of a job; and how many jobs a row takes */
    slot_hints hints;
    int64_t worker_bytes;
    uint8_t *memory;
} tile_work;

VISUM_SIMD_DECLARE_JOB(visum_run_tiles)

VISUM_SIMD_DECLARE(void, visum_run_shortcut,
                   (shortcut_kind kind, float *result, const float *a, const float *b,
                    int64_t count, bool streams))

VISUM_SIMD_DECLARE(void, visum_run_chain,
                   (const chain *of, const program *code, uint8_t *const *bases, int64_t count,
                    slot_hints hints))

#endif
