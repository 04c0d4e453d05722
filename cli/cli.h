/* The command line. It knows operations only through the table in <visum/ops.h>.
 * Its functions fail as the library's do, with a status and visum_set_error(); main() prints. */
#ifndef VISUM_CLI_H
#define VISUM_CLI_H

#include <stdbool.h>

#include <visum/io.h>
#include <visum/visum.h>

/* One run of an operation, as the arguments ask for it. */
typedef struct command {
    const visum_op *op;
    const char **input_paths;  /* one for each of the op's inputs; NULL where it is absent */
    const char **output_paths; /* one for each of its outputs; NULL for a small result */
    void *options;             /* its options struct, which owns its lists; NULL if it has none */
    const char *device;
    bool has_variables; /* it is an expression, whose inputs come as NAME=VALUE */
    bool json, help;
    visum_read_options read;
    visum_write_options write;
    const char *truth_path; /* for optical-flow alone, which may score its result */
    /* For detect alone, which may draw what it finds. */
    const char *cascade, *drawing_path;
    visum_draw_rectangles_options drawing; /* a thickness of 0 follows the size of the image */
} command;

/* `arguments` follow the operation's name and end with NULL. Free the command even on failure. */
visum_status parse_command(command *cmd, const visum_op *op, char **arguments);
void free_command(command *cmd);
bool draws_to_standard_output(const command *cmd);

/* Numbers between commas, as a list to free(); with no values if the text is anything else. */
visum_list read_numbers(const char *text);

visum_status run_command(const command *cmd);
visum_status run_detect(const command *cmd);

/* Steps of both. Two add to the message of a `status` that is an error. */
visum_status check_device(const char *device);
visum_status name_inputs(const command *cmd, visum_status status);
visum_status suggest_allow_loss(const command *cmd, visum_status status);

/* Cleaning up after a failed GPU can fail in turn; the first cause is the one to report. */
typedef struct saved_error {
    char text[1024];
} saved_error;

saved_error save_error(void);

static inline visum_status restore_error(visum_status status, const saved_error *saved)
{
    return status < 0 ? visum_set_error(status, "%s", saved->text) : status;
}

/* What optical-flow does beyond other operations. The flows are in host memory. */

/* Whether its output is in a format that holds no flow, and so gets a picture of it. */
bool draws_flow(const command *cmd);
visum_status write_flow_picture(const command *cmd, const visum_image *flow);

/* `flow` needs no data. */
visum_status read_truth(const command *cmd, const visum_image *flow, visum_image *truth);

/* The mean distance between the two, where the truth is known; NaN if that is nowhere. */
double end_point_error(const visum_image *flow, const visum_image *truth);

/* `outputs` are in host memory. `truth` is all zeros unless the command has one. */
visum_status print_results(const command *cmd, const visum_stream *stream,
                           const visum_image *outputs, const visum_image *truth);
void print_detections(const command *cmd, const char *cascade, const visum_stream *stream,
                      const visum_image *outputs);
visum_status print_info(bool json);
void print_help(void);
void print_evaluate_help(void);
void print_op_help(const visum_op *op);

/* A short text, returned by value so that it can be an argument of printf(). */
typedef struct phrase {
    char text[256];
} phrase;

phrase make_phrase(const char *format, ...) VISUM_PRINTF(1, 2);

/* A C name as the command line spells it. */
phrase dashed(const char *name);

/* Whether the first `length` characters of `given` are `name`, taking dashes for underscores. */
bool spells(const char *given, size_t length, const char *name);

/* The fewest digits that read back as the same double. */
phrase format_number(double value);

/* What an option takes, such as "a whole number from 1 to 63". */
phrase allowed_values(const visum_option *option);

void print_json_string(const char *text);

/* Zeroed memory. Ends the program if there is none. */
void *allocate(size_t count, size_t size);

static inline bool is_small_result(const visum_operand *output)
{
    return output->kind != VISUM_OPERAND_IMAGE;
}

/* The outputs of detect. */
enum { FOUND_BOXES, FOUND_COUNT, FOUND_NEIGHBORS, FOUND_SCORES, FOUND_PARTS };

static inline bool is_detect(const visum_op *op)
{
    return op == visum_op_find("detect");
}

static inline bool is_optical_flow(const visum_op *op)
{
    return op == visum_op_find("optical_flow");
}

/* The last of detect's is the capacity of its lists, which is no concern of the user's. */
static inline int32_t count_flag_options(const visum_op *op)
{
    return op->option_count - is_detect(op);
}

/* Those of the table, and then detect. NULL past the end. */
const visum_op *command_at(int32_t index);

static inline int count_image_outputs(const visum_op *op)
{
    int count = 0;
    for (int32_t i = 0; i < op->output_count; i++)
        count += !is_small_result(visum_op_output(op, i));
    return count;
}

static inline bool writes_images(const visum_op *op)
{
    return count_image_outputs(op) || is_detect(op);
}

static inline bool has_many_values(const visum_option *option)
{
    return option->kind == VISUM_OPTION_LIST || option->kind == VISUM_OPTION_MATRIX;
}

static inline bool takes_whole_numbers(const visum_option *option)
{
    return option->kind != VISUM_OPTION_REAL && !has_many_values(option);
}

static inline bool has_automatic_default(const visum_option *option)
{
    return !has_many_values(option) && option->initial < option->min;
}

#endif
