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
} command;

/* `arguments` follow the operation's name and end with NULL. Free the command even on failure. */
visum_status parse_command(command *cmd, const visum_op *op, char **arguments);
void free_command(command *cmd);

/* Numbers between commas, as a list to free(); with no values if the text is anything else. */
visum_list read_numbers(const char *text);

visum_status run_command(const command *cmd);

/* `outputs` are in host memory. */
visum_status print_results(const command *cmd, const char *device, const visum_image *outputs);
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
    return output->kind == VISUM_OPERAND_VECTOR || output->kind == VISUM_OPERAND_SCALAR;
}

static inline int count_image_outputs(const visum_op *op)
{
    int count = 0;
    for (int32_t i = 0; i < op->output_count; i++)
        count += !is_small_result(visum_op_output(op, i));
    return count;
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
