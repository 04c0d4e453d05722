/* The table of operations, for front ends and bindings that know no operation by name. The library
 * owns every struct here, and may add fields at their ends: reach them only through pointers. */
#ifndef VISUM_OPS_H
#define VISUM_OPS_H

#include <visum/image.h>
#include <visum/stream.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t visum_operand_kind;
enum {
    VISUM_OPERAND_IMAGE = 0,
    VISUM_OPERAND_MASK = 1,   /* u8, the size of the first input; one may serve a whole batch */
    VISUM_OPERAND_VECTOR = 2, /* small, with a value or a row for each channel or box */
    VISUM_OPERAND_SCALAR = 3, /* a small result of width 1 */
    VISUM_OPERAND_VALUE = 4,  /* an input that is an image or a visum_scalar() */
    VISUM_OPERAND_TABLE = 5, /* a row or a column, with a pixel for each value of the first input */
    VISUM_OPERAND_PLANE = 6, /* a further plane of the first input, of a size of its own */
    VISUM_OPERAND_MAP = 7,   /* positions in the first input; one may serve a whole batch */
    VISUM_OPERAND_BOXES = 8, /* a list of <visum/detect.h> */
    VISUM_OPERAND_FLOW = 9,  /* an input of <visum/flow.h>; one may serve a whole batch */
    VISUM_OPERAND_POINTS = 10 /* a list of <visum/track.h> */
};

/* An input or an output. */
typedef struct visum_operand {
    const char *name;
    const char *help;
    visum_operand_kind kind;
    int32_t optional;          /* nonzero: it may be NULL */
    uint64_t types;            /* for inputs: bit (1 << type) is set for each type that is taken */
    int64_t min_channels;      /* for inputs */
    int64_t max_channels;      /* likewise; 0 means no limit */
    int32_t planar;            /* nonzero: an output that is meant to be laid out channels first */
    int32_t kept_outside_mask; /* for outputs; nonzero: where a mask is 0, it keeps what it held */
    int32_t mixes_channels; /* for outputs; nonzero: with one channel, it needs no axis for that */
    int32_t batched;        /* for outputs; nonzero: it has an axis for the batch, even of one */
} visum_operand;

typedef int32_t visum_option_kind;
enum {
    VISUM_OPTION_INT = 0,    /* an int32_t */
    VISUM_OPTION_REAL = 1,   /* a double */
    VISUM_OPTION_CHOICE = 2, /* an int32_t that indexes `choices` */
    VISUM_OPTION_LIST = 3,   /* a visum_list, empty by default */
    VISUM_OPTION_SWITCH = 4, /* an int32_t, 0 or 1 */
    VISUM_OPTION_PAIR = 5,   /* a visum_size or a visum_point; the default is for both numbers */
    VISUM_OPTION_MATRIX = 6  /* a visum_matrix, empty by default */
};

/* A field of an operation's options struct. */
typedef struct visum_option {
    const char *name;
    const char *help;
    visum_option_kind kind;
    uint32_t offset;
    double initial;             /* the default; below `min`, it stands for "chosen automatically" */
    double min, max;            /* inclusive; where there are several values, of each */
    const char *const *choices; /* lower-case names, ended by NULL */
    int32_t position; /* from 1 on, if a call may give it with no name after the required inputs */
} visum_option;

typedef struct visum_op {
    const char *name;    /* the C function's, without "visum_" */
    const char *summary; /* one line */
    const char *details; /* a paragraph */
    int32_t input_count, output_count, option_count;
    uint32_t options_size; /* of its options struct; 0 if it has none */
} visum_op;

/* Each of these returns NULL past the end of its list, or for a name that is not there.
 *
 * visum_split() and visum_merge() take lists, so the table lacks them. To build them from, "split"
 * finds a copy with a planar output, and "merge" a merge of up to four inputs. The operations on
 * boxes are likewise found only by name, since a front end has to cut their lists to length. */
VISUM_API const visum_op *visum_op_at(int32_t index);
VISUM_API const visum_op *visum_op_find(const char *name);
VISUM_API const visum_operand *visum_op_input(const visum_op *op, int32_t index);
VISUM_API const visum_operand *visum_op_output(const visum_op *op, int32_t index);
VISUM_API const visum_option *visum_op_option(const visum_op *op, int32_t index);

/* Fills an options struct of `size` bytes with the defaults. */
VISUM_API void visum_op_init_options(const visum_op *op, void *options, size_t size);

/* Checks the inputs, which need no data, and the options. Then describes each output as a view with
 * no padding and no data, ready for visum_image_alloc_like(). `outputs` has output_count elements.
 */
VISUM_API visum_status visum_op_shapes(const visum_op *op, const visum_image *const *inputs,
                                       const void *options, visum_image *outputs);

/* How many pixels around an output pixel decide it, or -1 if the whole image does. */
VISUM_API visum_status visum_op_reach(const visum_op *op, const void *options, int64_t *reach);

/* Nonzero if a mask among these inputs leaves part of an output as it was. A new output must then
 * be cleared first, and one that is moved to another device must take its contents along. */
VISUM_API int32_t visum_op_keeps_output(const visum_op *op, const visum_image *const *inputs,
                                        int32_t index);

/* Does what the operation's own function does. The arrays have input_count and output_count
 * elements, with NULL for an optional operand that is absent. */
VISUM_API visum_status visum_op_run(const visum_op *op, visum_stream *stream,
                                    const visum_image *const *inputs,
                                    const visum_image *const *outputs, const void *options);

#ifdef __cplusplus
}
#endif

#endif
