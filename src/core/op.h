/* The descriptor of an operation. It drives the argument checks, the front ends, the differential
 * tests and the benchmark. docs/architecture.md shows how to add one. */
#ifndef VISUM_CORE_OP_H
#define VISUM_CORE_OP_H

#include <visum/ops.h>

#include "core/call.h"

enum {
    VISUM_TYPES_ALL = (1 << (VISUM_S64 + 1)) - 1,
    VISUM_TYPES_PHOTO = 1 << VISUM_U8 | 1 << VISUM_U16 | 1 << VISUM_F32,
    VISUM_TYPES_SAMPLE = VISUM_TYPES_PHOTO | 1 << VISUM_S16
};

enum {
    VISUM_OP_IN_PLACE = 1,   /* an output may be the very view that an input is */
    VISUM_OP_MOVES = 2,      /* its drivers take any layout, and on a GPU any memory, as it is */
    VISUM_OP_ANY_LAYOUT = 4, /* its drivers take any layout as it is */
    VISUM_OP_GENERATED = 8,  /* its kernels are written at run time */
    VISUM_OP_RESCALES = 16,  /* its tolerance is a fraction of the results, not of the inputs */
    VISUM_OP_FITS_DST = 32,  /* its one pair is a size, which by default is the output's */
    VISUM_OP_SCALAR = 64     /* its code for the CPU is the same on every instruction set */
};

/* A row of the benchmark. */
typedef struct visum_bench_case {
    const char *label; /* NULL ends a list */
    visum_type type;
    int64_t width, height, channels, batch;
    bool masked;
    const char *options; /* "h=10 patch=7", or NULL */
    double gpu_target;   /* microseconds on an H200; 0 for none */
    double cpu_target;   /* how many times as fast as OpenCV; 0 for none */
    double host_target;  /* as gpu_target, until a small result is in pageable memory */
    int64_t offset;      /* the inputs are views that start this many pixels into wider rows */
    bool paired;         /* whether optional images other than a mask are given */
    bool moves;          /* whether the images are frames of a video, with a known flow */
} visum_bench_case;

typedef struct visum_op_def {
    visum_op info; /* first, so that either pointer gives the other */
    visum_operand inputs[VISUM_MAX_OPERANDS], outputs[VISUM_MAX_OPERANDS];
    const visum_option *options;
    uint32_t flags;

    /* These get checked inputs, perhaps with no data, and complete options. Each may be NULL. */

    /* What the tables above cannot say. */
    visum_status (*check)(const visum_image *const *inputs, const void *options);
    /* Sets the outputs, which start as dense images like the first input. */
    void (*shapes)(const visum_image *const *inputs, const void *options, visum_image *outputs);
    /* In place of those two and of the mask's size check, where operations share their code. */
    visum_status (*plan)(const struct visum_op_def *op, const visum_image *const *inputs,
                         const void *options, visum_image *outputs);
    const void *context; /* for that code */
    /* How many pixels around an output pixel decide it. NULL: the whole image. */
    int64_t (*reach)(const void *options);
    /* How far results may differ between devices, as a fraction of the largest finite magnitude in
     * the inputs, masks aside. NULL or 0: the same bytes, though any NaN may stand for any other.
     */
    double (*tolerance)(const visum_image *const *inputs);

    void (*reference)(visum_call *call);
    void (*cpu)(visum_call *call);
    void (*gpu)(visum_call *call);

    /* Options for the differential tests, ended by NULL, that between them reach every path, each
     * at small cost. A text is like "patch=1..9 norm=l2 size=3|5x1..9": a range or an alternative
     * is drawn from, a choice or a switch that is not named is drawn too, and the rest keep their
     * defaults. A list or a matrix is written out, as "1,0..9/2,3", or has a shape and one range,
     * as "[1..5x3]-1..1". A list of one range gets a value for each channel. */
    const char *const *trials;
    const visum_bench_case *bench;
    /* For both, where few shapes will do: changes one that was drawn for the first input into one
     * that input `index` may have. A width of 0 leaves that input out. May be NULL. */
    void (*suit)(int index, const void *options, visum_image *shape);
} visum_op_def;

#define VISUM_OP(name) extern const visum_op_def visum_op_def_##name;
#include "core/ops.def"
#undef VISUM_OP

/* Those that visum_op_find() knows, but visum_op_at() does not list. */
extern const visum_op_def visum_op_def_split, visum_op_def_merge, visum_op_def_detect,
    visum_op_def_group_rectangles, visum_op_def_non_max_suppression, visum_op_def_draw_rectangles,
    visum_op_def_good_features, visum_op_def_track_points;

static inline const visum_op_def *visum_op_def_of(const visum_op *op)
{
    return (const visum_op_def *)op;
}

/* The start of the `info` of an operation with a table NAME_options for visum_NAME_options. */
#define VISUM_OP_INFO(operation, inputs, outputs)                                                  \
    .name = #operation, .input_count = (inputs), .output_count = (outputs),                        \
    .option_count = VISUM_COUNT(operation##_options),                                              \
    .options_size = sizeof(visum_##operation##_options)

/* The public function that fills in an operation's options. */
#define VISUM_DEFINE_INIT(operation)                                                               \
    void visum_##operation##_init(visum_##operation##_options *options, size_t size)               \
    {                                                                                              \
        visum_op_init_options(&visum_op_def_##operation.info, options, size);                      \
    }

/* That, and the operation's own, if it has one input and one output. */
#define VISUM_DEFINE_FUNCTIONS(operation)                                                          \
    VISUM_DEFINE_INIT(operation)                                                                   \
    visum_status visum_##operation(visum_stream *stream, const visum_image *src,                   \
                                   const visum_image *dst,                                         \
                                   const visum_##operation##_options *options)                     \
    {                                                                                              \
        return visum_op_run(&visum_op_def_##operation.info, stream, &src, &dst, options);          \
    }

/* Room for any operation's options. */
typedef union visum_any_options {
    uint32_t size;
    double aligned;
    uint8_t bytes[256];
} visum_any_options;

/* Defaults, and the checking of a caller's struct, which may be from another release: a shorter one
 * is completed, and a longer one taken if all that we do not know is zero. `size` is ours. */
void visum_init_options(const visum_option *table, int count, size_t size, void *options,
                        size_t options_size);
visum_status visum_resolve_options(const visum_option *table, int count, size_t size,
                                   const void *given, visum_any_options *resolved);

/* Checks the inputs, resolves the options and describes the outputs. `dst` is the first of those,
 * not yet checked, or NULL. */
visum_status visum_op_plan(const visum_op_def *op, const visum_image *const *inputs,
                           const visum_image *dst, const void *options, visum_any_options *resolved,
                           visum_image *shapes);

/* Checks the outputs against those shapes, and where all the operands lie. */
visum_status visum_op_check_operands(const visum_op_def *op, const visum_stream *stream,
                                     const visum_image *const *inputs,
                                     const visum_image *const *outputs, const visum_image *shapes);

/* Runs another operation as a step of a driver. Nothing is checked: the operands and the options
 * must be as that operation's drivers take them. */
void visum_run_within(visum_call *call, const visum_op_def *op, const visum_image *inputs,
                      const visum_image *outputs, const void *options);

/* That an image has data, in memory that the stream works on. */
visum_status visum_check_place(const visum_stream *stream, const visum_image *image,
                               const char *name);

/* That two images have the same size, channels and batch count. */
visum_status visum_check_same_shape(const visum_image *image, const char *name,
                                    const visum_image *model, const char *model_name);

/* That a list has no value, one, or one for each channel. */
visum_status visum_check_channel_list(const visum_list *list, const char *name, int64_t channels);

static inline double visum_for_channel(const visum_list *list, int64_t channel, double otherwise)
{
    return list->count ? list->values[list->count == 1 ? 0 : channel] : otherwise;
}

/* A descriptor's `reach`, for work on each pixel by itself. */
int64_t visum_reach_of_one_pixel(const void *options);

/* That no two elements of an output share memory. */
visum_status visum_check_writable(const visum_image *image, const char *name);

typedef struct visum_shape_text {
    char text[128];
} visum_shape_text;

/* "640x480 with 3 channels", for a message. */
visum_shape_text visum_describe_shape(const visum_image *image);

static inline bool visum_is_scalar(const visum_image *image)
{
    return image->flags == VISUM_IMAGE_SCALAR; /* NOLINT(clang-analyzer-core.NullDereference) */
}

/* How many values an unsigned type of 8 or 16 bits has. */
static inline int64_t visum_table_entries(visum_type type)
{
    return type == VISUM_U8 ? 256 : 65536;
}

/* Such an operand may lie on the host, whatever the stream. */
static inline bool visum_is_small(const visum_operand *operand)
{
    return operand->kind == VISUM_OPERAND_VECTOR || operand->kind == VISUM_OPERAND_SCALAR ||
           operand->kind == VISUM_OPERAND_BOXES || operand->kind == VISUM_OPERAND_POINTS;
}

/* For options of kind VISUM_OPTION_CHOICE, in the order of the public enumerations. */
extern const char *const visum_border_names[];
extern const char *const visum_norm_names[];
/* For an option named dtype, whose `initial` may be VISUM_AUTO. */
extern const char *const visum_type_names[];

#endif
