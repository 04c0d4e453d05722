/* The command line. It knows operations only through the table in <visum/ops.h>.
 * Its functions fail as the library's do, with a status and visum_set_error(); main() prints. */
#ifndef VISUM_CLI_H
#define VISUM_CLI_H

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include <visum/video.h>
#include <visum/visum.h>

/* Returns a status that is an error. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        const visum_status tried = (call);                                                         \
        if (tried < 0)                                                                             \
            return tried;                                                                          \
    } while (0)

#define STANDARD_INPUT "/dev/stdin"
#define STANDARD_OUTPUT "/dev/stdout"

typedef struct device_pool device_pool;

/* One run of an operation, as the arguments ask for it. */
typedef struct command {
    const visum_op *op;
    const char **input_paths; /* one for each of the op's inputs; NULL where it is absent */
    const char *
        *output_paths; /* likewise; NULL for a small result. detect's first is its drawing. */
    void *options;     /* its options struct, which owns its lists; NULL if it has none */
    const char *device;
    bool has_variables; /* it is an expression, whose inputs come as NAME=VALUE */
    bool json, help, strips;
    visum_read_options read;
    visum_write_options write;

    /* For many photos: those that take the first input's place in turn. */
    const char **more_inputs;
    int32_t more_count, jobs;
    bool skips_existing, is_one_of_many;

    /* For optical-flow, which may score or draw its result, and for interpolate-frames. */
    const char *truth_path;
    visum_flow_to_color_options coloring;
    int32_t factor;

    /* For detect, which may draw what it finds. */
    const char *cascade_name;
    visum_draw_rectangles_options drawing; /* a thickness of 0 follows the size of the image */

    /* What run_command() opens. */
    device_pool *devices;
    visum_cascade *cascade;
} command;

/* `arguments` follow the operation's name and end with NULL. Free the command even on failure. */
visum_status parse_command(command *cmd, const visum_op *op, char **arguments);
void free_command(command *cmd);

/* That its inputs and outputs fit together. `count` is how many inputs the operation needs. */
visum_status check_command(const command *cmd);
visum_status refuse_input(const command *cmd, int count, const char *path);

/* What check_command() leaves open until it is known that the input is no video. */
visum_status check_for_photos(const command *cmd);

/* Numbers between commas, as a list to free(); with no values if the text is anything else. */
visum_list read_numbers(const char *text);

visum_status run_command(command *cmd);
visum_status run_one(const command *cmd);
visum_status run_many(command *cmd);
bool takes_many(const command *cmd);
bool is_folder(const char *path);

/* For when a thread cannot be ended, and so nothing can be freed. */
_Noreturn void exit_at_once(visum_status status);

/* The first checks the names, of which there may be several. The second makes streams enough for
 * so many threads. */
visum_status create_devices(device_pool **pool, const char *names);
visum_status share_devices(device_pool **pool, int threads);
void destroy_devices(device_pool *pool);

/* It waits for one that is free. */
visum_status take_stream(device_pool *pool, visum_stream **stream);
void give_back_stream(device_pool *pool, const visum_stream *stream);

/* While a file is written, signals that end the program are held back; releasing them may then not
 * return. Nothing is held for a pipe. */
void catch_interrupts(void);
bool hold_interrupts(const char *path);
void release_interrupts(bool is_held);
bool is_interrupted(void);

/* Any thread may print. A `total` of 0 is not known. */
void print_message(const char *prefix, const char *message);
void begin_progress(const char *unit, int64_t total);
void advance_progress(void);
void hide_progress(void);

/* A file's name may hold line ends and escape codes, which must not reach the terminal. */
void print_plainly(FILE *file, const char *text);

/* These add to the message of a `status` that is an error. */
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

/* `flow` needs no data. */
visum_status read_truth(const command *cmd, const visum_image *flow, visum_image *truth);

/* The mean distance between the two, where the truth is known; NaN if that is nowhere. */
double end_point_error(const visum_image *flow, const visum_image *truth);

visum_status flush_output(void);
visum_status print_info(bool json);
void print_help(void);
void print_evaluate_help(void);
void print_op_help(const visum_op *op);

/* A short text, returned by value so that it can be an argument of printf(). */
typedef struct phrase {
    char text[256];
} phrase;

phrase make_phrase(const char *format, ...) VISUM_PRINTF(1, 2);

/* "cpu" for -1. */
phrase name_of_gpu(int32_t gpu);

/* With its dot; or the end of the path. */
const char *extension_of(const char *path);

int64_t count_parts(const char *text, char separator);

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

static inline bool is_op(const visum_op *op, const char *name)
{
    return op == visum_op_find(name);
}

static inline bool is_detect(const visum_op *op)
{
    return is_op(op, "detect");
}

static inline bool is_optical_flow(const visum_op *op)
{
    return is_op(op, "optical_flow");
}

/* One video may stand for both of their inputs. */
static inline bool takes_frame_pairs(const visum_op *op)
{
    return is_optical_flow(op) || is_op(op, "interpolate_frames");
}

static inline bool is_path(const char *path, const char *name)
{
    return path && strcmp(path, name) == 0;
}

static inline bool ends_with_slash(const char *path)
{
    return *path && path[strlen(path) - 1] == '/';
}

/* The first file that it writes, or NULL. */
static inline const char *only_output(const command *cmd)
{
    for (int32_t i = 0; i < cmd->op->output_count; i++)
        if (cmd->output_paths[i])
            return cmd->output_paths[i];
    return NULL;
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
