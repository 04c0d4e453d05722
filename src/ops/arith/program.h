/* An expression, lowered for one choice of types and channels: primitive nodes that compute one
 * pixel. The reference, the CPU and the GPU all run this, so they agree. */
#ifndef VISUM_OPS_PROGRAM_H
#define VISUM_OPS_PROGRAM_H

#include "ops/arith/folds.h"
#include "ops/arith/syntax.h"

enum {
    PROGRAM_MAX_NODES = 8192,
    PROGRAM_MAX_SCALARS = 128,
    PROGRAM_CHANNELS = 4, /* of each result; more take several programs */
    MASK_SLOT = EXPRESSION_MAX_VARIABLES,
    FIRST_RESULT_SLOT = MASK_SLOT + 1,
    PROGRAM_SLOTS = FIRST_RESULT_SLOT + EXPRESSION_MAX_RESULTS
};

/* Integers are saturating s64. A back end narrows them wherever their ranges prove that equal. */
typedef enum domain { WHOLE, SINGLE, DOUBLE } domain;

typedef enum primitive {
    /* With no operands. */
    OP_CONSTANT,
    OP_SCALAR,
    OP_LOAD,
    OP_X,
    OP_Y,
    /* With one. TO_WHOLE rounds to nearest, saturates to the node's range, and makes NaN 0. */
    OP_TO_REAL,
    OP_TO_WHOLE,
    OP_TO_BITS,
    OP_FROM_BITS,
    OP_ABS,
    OP_SQRT,
    OP_ROUND,
    OP_FLOOR,
    OP_POWER_OF_TWO,
    /* With two, of one domain. MIN and MAX skip NaN; comparisons give 0 or 1. */
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_MIN,
    OP_MAX,
    OP_AND,
    OP_OR,
    OP_XOR,
    OP_SHIFT_RIGHT,
    OP_LESS,
    OP_LESS_EQUAL,
    OP_EQUAL,
    /* On bytes, which the CPU then need not widen: a + b, a - b and a * b, saturated, and |a - b|.
     */
    OP_ADD_BYTES,
    OP_SUBTRACT_BYTES,
    OP_MULTIPLY_BYTES,
    OP_DISTANCE_BYTES,
    /* The second or the third, by the first, which is 1 or 0. */
    OP_SELECT,
    PRIMITIVES
} primitive;

/* The functions that the CPU has straight code for, in place of their nodes. */
typedef enum shortcut_kind {
    NO_SHORTCUT,
    SHORTCUT_EXP,
    SHORTCUT_LOG,
    SHORTCUT_ATAN2,
    SHORTCUT_RADIANS, /* that, from 0 to a whole turn */
    SHORTCUT_DEGREES,
    SHORTCUT_HYPOT,
    SHORTCUT_SIN,
    SHORTCUT_COS,
    SHORTCUT_POW /* of a base that is not negative, with no special cases */
} shortcut_kind;

/* ln 2 in two parts, the first so short that its products with exponents are exact. */
#define LN2_HIGH 0x1.62e4p-1
#define LN2_LOW 1.4286068203094172321e-6

/* pi / 2 in parts of 33 bits, whose products with up to 2^20 are exact. */
#define QUARTER_TURN_HIGH 0x1.921fb544p0
#define QUARTER_TURN_MIDDLE 0x1.0b4611a6p-34
#define QUARTER_TURN_LOW 0x1.3198a2e037073p-69

/* Of (t - atan(t)) / t^3 in powers of t^2, for f32. They are fitted from 0 to 1 for the least
 * greatest relative error of atan(t), which is 1.7e-8. */
#define ARCTANGENT_TERMS                                                                           \
    0.333331525F, -0.199937731F, 0.142110527F, -0.106659941F, 0.0755218863F, -0.0432115309F,       \
        0.0163677055F, -0.00292063225F

typedef struct node {
    primitive op;
    domain kind;
    int32_t operands[3]; /* earlier nodes */
    int32_t slot;        /* of a load; or which scalar */
    int64_t channel;
    number value;      /* of a constant */
    int64_t low, high; /* of a WHOLE */
    bool saturates;    /* its exact result may not fit in s64 */
    bool uniform;      /* it is the same at every pixel of an image */
    bool live;
    shortcut_kind shortcut; /* the function whose result it is */
    int32_t arguments[2];   /* of that */
} node;

static inline int operand_count(const node *of)
{
    return of->op < OP_TO_REAL ? 0 : of->op < OP_ADD ? 1 : of->op < OP_SELECT ? 2 : 3;
}

static inline bool node_within(const node *of, int64_t low, int64_t high)
{
    return of->kind == WHOLE && of->low >= low && of->high <= high;
}

/* What a variable is. A whole scalar's class bounds it, so other values reuse the program. */
typedef enum variable_form {
    ABSENT,
    PIXELS,
    ONE_PIXEL,
    BYTE_SCALAR,
    SHORT_SCALAR,
    INT_SCALAR,
    LONG_SCALAR,
    REAL_SCALAR
} variable_form;

/* The CPU can repeat a mask for each channel, which lets a program be flat. */
enum { NO_MASK, PIXEL_MASK, SPREAD_MASK };

/* All that a program depends on, besides its text. It has no padding, so it compares as bytes. */
typedef struct signature {
    int64_t first_channel;
    visum_type dtype;
    uint8_t lettered, masked, is_huge, variable_count; /* is_huge: 2^31 pixels or more */
    struct {
        variable_form form;
        visum_type type;
        int64_t channels;
    } variables[EXPRESSION_MAX_VARIABLES];
} signature;

/* How a kernel reaches memory. */
typedef enum access_kind {
    ACCESS_ALIGNED, /* runs of pixels, by wide loads and stores */
    ACCESS_SKEWED,  /* the same from where the first image is aligned; the others are shifted */
    ACCESS_SPARSE,  /* one element at a time */
    ACCESS_KINDS
} access_kind;

typedef struct program {
    char *text;
    signature key;

    node *nodes;
    int32_t node_count;
    /* Images: the variables, the mask and the results. A `channels` of 0 repeats one pixel. */
    struct {
        bool is_read, is_written;
        visum_type type; /* an integer, f32 or f64 */
        int64_t channels;
    } slots[PROGRAM_SLOTS];
    struct {
        int32_t variable;
        int64_t channel;
        bool is_real;
    } scalars[PROGRAM_MAX_SCALARS];
    struct {
        int32_t node, slot;
        int64_t channel;
    } stores[EXPRESSION_MAX_RESULTS * PROGRAM_CHANNELS];
    fold folds[MAX_FOLDS];
    int32_t scalar_count, store_count, fold_count;
    int32_t result_folds, count_fold, first_spare; /* the folds come in this order */

    struct {
        visum_type type;
        int64_t channels;
        bool is_reduction;
    } results[EXPRESSION_MAX_RESULTS];
    int32_t result_count;
    int64_t most_channels;
    bool is_flat; /* channels do not matter, so a row is taken as so many pixels of one channel */
    bool mixes_channels, uses_position;

    /* These belong to cache.c. */
    int run_length;
    struct schedule *schedule;
    struct loaded_kernel *kernels;
    int users;
    uint64_t last_use;
} program;

/* The images of one run, and its scalars. A kernel's arguments end with the last that it uses. */
typedef struct program_args {
    struct {
        uint8_t *data;
        int64_t row_stride, batch_stride;
    } slots[PROGRAM_SLOTS];
    int64_t width, height, batch;
    number *partials;
    int64_t parts;
    uint64_t *tallies; /* if the GPU finishes the reductions itself: zeros, by image and fold */
    int64_t items_per_row, step_rows, step_items, blocks_per_image; /* for the GPU */
    int64_t zero; /* of which its compiler knows nothing */
    number scalars[PROGRAM_MAX_SCALARS];
} program_args;

/* lower.c: fills in a zeroed program from its text and key. */
visum_status visum_lower_program(program *made);

/* cache.c */

visum_status visum_acquire_program(program **found, const char *text, const signature *key);
void visum_release_program(program *used);

/* Compiles the kernel on its first use in the call's context. */
visum_status visum_find_program_kernel(cu_function *function, visum_call *call, program *of,
                                       access_kind access);

/* The back ends. Each leaves `parts` partial results for each fold of each image, or else sets
 * `tallies` and stores the results. */
void visum_run_program_reference(visum_call *call, program *code, program_args *args);
void visum_run_program_cpu(visum_call *call, program *code, program_args *args);
void visum_run_program_gpu(visum_call *call, program *code, program_args *args);

/* schedule.c: the steps for the CPU, to free(). */
visum_status visum_schedule_program(program *code);

/* ptx.c */

enum { PROGRAM_THREADS = 256, TALLY_BITS = 52, TALLY_VALUE_BITS = 16 };

/* The pixels in a thread's run; 0 if the program can only be sparse. */
int visum_program_run_length(const program *code);

/* The bytes of each access to a slot's run. */
int visum_program_access_bytes(const program *code, int slot);

/* The slot whose alignment decides where the runs of a skewed row start. */
int visum_program_anchor(const program *code);

/* Text to free(), or NULL for want of memory. Its kernel is named `expression`. */
char *visum_program_ptx(const program *code, access_kind access);

/* Sums of small integers can be added atomically, which spares a second launch. */
static inline bool program_may_tally(const program *code)
{
    for (int i = 0; i < code->fold_count; i++)
        if (code->folds[i].kind != FOLD_SUM || code->folds[i].is_mean ||
            !node_within(&code->nodes[code->folds[i].node], 0, (1 << TALLY_VALUE_BITS) - 1))
            return false;
    return code->fold_count;
}

static inline int64_t slot_pixel_bytes(const program *code, int slot)
{
    return code->slots[slot].channels * visum_element_size(code->slots[slot].type);
}

/* How many of a program's pixels share one of its mask's. */
static inline int64_t mask_spread(const program *code)
{
    return code->is_flat && code->key.masked ? code->most_channels : 1;
}

static inline bool slot_is_used(const program *code, int slot)
{
    return code->slots[slot].is_read || code->slots[slot].is_written;
}

#endif
