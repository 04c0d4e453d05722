/* Turns arguments into a command. Not getopt_long(), whose abbreviations would take `--h` for
 * `--help`, and would change their meaning whenever an operation gains an option. */
#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

/* An argument such as "--h=3", and those after it. */
typedef struct flag {
    const char *text;
    int length;   /* up to the '=' */
    char **after; /* advances when a value is taken from there */
} flag;

static bool flag_is(const flag *given, const char *name)
{
    return given->text[1] == '-' && spells(given->text + 2, (size_t)given->length - 2, name);
}

/* NULL and a message if it is missing. */
static const char *take_value(flag *given)
{
    const char *value = "";
    if (given->text[given->length] == '=')
        value = given->text + given->length + 1;
    else if (*given->after && strncmp(*given->after, "--", 2) != 0)
        value = *given->after++;
    if (*value)
        return value;
    visum_set_error(VISUM_ERROR_ARGUMENT, "%.*s needs a value", given->length, given->text);
    return NULL;
}

static visum_status take_text(flag *given, const char **text)
{
    *text = take_value(given);
    return *text ? VISUM_OK : VISUM_ERROR_ARGUMENT;
}

static visum_status take_switch(const flag *given, bool *on)
{
    if (given->text[given->length] == '=')
        return visum_set_error(VISUM_ERROR_ARGUMENT, "%.*s takes no value", given->length,
                               given->text);
    *on = true;
    return VISUM_OK;
}

/* Reads a number that the option allows and that `ending` follows, and steps over both. */
static bool scan_number(const char **text, char ending, const visum_option *option, double *value)
{
    char *end;
    *value = strtod(*text, &end);
    if (end == *text || *end != ending)
        return false;
    *text = end + 1;
    return isfinite(*value) && *value >= option->min && *value <= option->max &&
           (!takes_whole_numbers(option) || *value == floor(*value));
}

static bool parse_scalar(const char *text, const visum_option *option, double *value)
{
    if (has_automatic_default(option) && strcmp(text, "auto") == 0) {
        *value = option->initial;
        return true;
    }
    if (option->kind == VISUM_OPTION_CHOICE) {
        int index = 0;
        while (option->choices[index] && !spells(text, strlen(text), option->choices[index]))
            index++;
        *value = index;
        return option->choices[index] != NULL;
    }
    return scan_number(&text, '\0', option, value);
}

static bool parse_rows(const char *text, const visum_option *option, int64_t rows, int64_t columns,
                       const double **result)
{
    double *values = allocate((size_t)(rows * columns), sizeof *values);
    free((void *)*result);
    *result = values;
    for (int64_t i = 1; i <= rows * columns; i++) {
        const char *ending = i % columns ? "," : i < rows * columns ? "/" : "";
        if (!scan_number(&text, *ending, option, values++))
            return false;
    }
    return true;
}

static bool parse_list(const char *text, const visum_option *option, visum_list *list)
{
    list->count = count_parts(text, ',');
    return parse_rows(text, option, 1, list->count, &list->values);
}

static bool parse_matrix(const char *text, const visum_option *option, visum_matrix *matrix)
{
    matrix->rows = count_parts(text, '/');
    matrix->columns = (count_parts(text, ',') - 1) / matrix->rows + 1;
    return parse_rows(text, option, matrix->rows, matrix->columns, &matrix->values);
}

/* Such as 640x480, 2,3 or 5. The first number is cut off, or strtod() would read 0x3 as one. */
static bool parse_pair(const char *text, const visum_option *option, visum_size *pair)
{
    const int length = (int)strcspn(text, "x,");
    double first = 0, second = 0;
    const bool ok = parse_scalar(make_phrase("%.*s", length, text).text, option, &first) &&
                    parse_scalar(text[length] ? text + length + 1 : text, option, &second);
    if (ok)
        *pair = (visum_size){(int32_t)first, (int32_t)second};
    return ok;
}

visum_list read_numbers(const char *text)
{
    static const visum_option any = {.kind = VISUM_OPTION_LIST, .min = -DBL_MAX, .max = DBL_MAX};
    visum_list list = {0};
    if (parse_list(text, &any, &list))
        return list;
    free((void *)list.values);
    return (visum_list){0};
}

static visum_status bad_value(const visum_option *option, const char *text)
{
    return visum_set_error(VISUM_ERROR_ARGUMENT, "--%s is '%s'; it must be %s",
                           dashed(option->name).text, text, allowed_values(option).text);
}

static visum_status take_scalar(flag *given, const visum_option *option, double *value)
{
    const char *text = take_value(given);
    if (!text)
        return VISUM_ERROR_ARGUMENT;
    return parse_scalar(text, option, value) ? VISUM_OK : bad_value(option, text);
}

static bool parse_option(const char *text, const visum_option *option, void *field)
{
    double value = 0;
    switch (option->kind) {
    case VISUM_OPTION_LIST: return parse_list(text, option, field);
    case VISUM_OPTION_MATRIX: return parse_matrix(text, option, field);
    case VISUM_OPTION_PAIR: return parse_pair(text, option, field);
    case VISUM_OPTION_REAL: return parse_scalar(text, option, field);
    default:
        if (!parse_scalar(text, option, &value))
            return false;
        *(int32_t *)field = (int32_t)value;
        return true;
    }
}

static visum_status take_op_option(flag *given, const visum_option *option, void *field)
{
    const bool stands_alone = option->kind == VISUM_OPTION_SWITCH && !given->text[given->length];
    const char *text = stands_alone ? "1" : take_value(given);
    if (!text)
        return VISUM_ERROR_ARGUMENT;
    return parse_option(text, option, field) ? VISUM_OK : bad_value(option, text);
}

static visum_status take_max_pixels(flag *given, int64_t *max_pixels)
{
    static const visum_option option = {
        .name = "max_pixels", .kind = VISUM_OPTION_INT, .initial = 1, .min = 1, .max = 1e12};
    double value = 0;
    visum_status status = take_scalar(given, &option, &value);
    if (status >= 0)
        *max_pixels = (int64_t)value;
    return status;
}

static visum_status take_output(command *cmd, flag *given)
{
    const char *path = take_value(given);
    if (!path)
        return VISUM_ERROR_ARGUMENT;
    const char **slot = is_detect(cmd->op) && !*cmd->output_paths ? cmd->output_paths : NULL;
    for (int32_t i = 0; !slot && i < cmd->op->output_count; i++)
        if (!is_small_result(visum_op_output(cmd->op, i)) && !cmd->output_paths[i])
            slot = &cmd->output_paths[i];
    if (slot) {
        *slot = strcmp(path, "-") == 0 ? STANDARD_OUTPUT : path;
        return VISUM_OK;
    }
    return visum_set_error(
        VISUM_ERROR_ARGUMENT, "%s %s, so it cannot take -o %s", dashed(cmd->op->name).text,
        writes_images(cmd->op) ? "has its output already" : "prints its result and writes no image",
        path);
}

static visum_status set_path(const char **input, const char *path)
{
    if (!path)
        return VISUM_ERROR_ARGUMENT;
    *input = strcmp(path, "-") == 0 ? STANDARD_INPUT : path;
    return VISUM_OK;
}

static visum_status take_variable(command *cmd, const char *text)
{
    const size_t length = strcspn(text, "=");
    for (int32_t i = 0; text[length] && i < cmd->op->input_count; i++)
        if (spells(text, length, visum_op_input(cmd->op, i)->name))
            return set_path(&cmd->input_paths[i], text + length + 1);
    return visum_set_error(VISUM_ERROR_ARGUMENT,
                           "'%s' is not NAME=VALUE for a variable of the expression", text);
}

static visum_status take_input(command *cmd, const char *path)
{
    if (cmd->has_variables)
        return take_variable(cmd, path);
    int count = 0;
    for (int32_t i = 0; i < cmd->op->input_count; i++) {
        if (visum_op_input(cmd->op, i)->optional)
            continue;
        if (!cmd->input_paths[i])
            return set_path(&cmd->input_paths[i], path);
        count++;
    }
    return count == 1 ? set_path(&cmd->more_inputs[cmd->more_count++], path)
                      : refuse_input(cmd, count, path);
}

static visum_status unknown_flag(const command *cmd, const flag *given)
{
    phrase name = dashed(cmd->op->name);
    return visum_set_error(VISUM_ERROR_ARGUMENT,
                           "%s has no option %.*s; 'visum %s --help' lists its options", name.text,
                           given->length, given->text, name.text);
}

static visum_status take_common_flag(command *cmd, flag *given)
{
    static const visum_option
        quality = {.name = "quality", .kind = VISUM_OPTION_INT, .initial = 1, .min = 1, .max = 100},
        jobs = {.name = "jobs", .kind = VISUM_OPTION_INT, .initial = 1, .min = 1, .max = 1024};
    if (flag_is(given, "output") || spells(given->text, (size_t)given->length, "-o"))
        return take_output(cmd, given);
    if (flag_is(given, "device"))
        return take_text(given, &cmd->device);
    if (flag_is(given, "json"))
        return take_switch(given, &cmd->json);
    if (flag_is(given, "max_pixels"))
        return take_max_pixels(given, &cmd->read.max_pixels);
    if (flag_is(given, "jobs"))
        return take_op_option(given, &jobs, &cmd->jobs);
    if (!writes_images(cmd->op))
        return unknown_flag(cmd, given);
    if (flag_is(given, "format"))
        return take_text(given, &cmd->write.format);
    if (flag_is(given, "codec"))
        return take_text(given, &cmd->write.codec);
    if (flag_is(given, "strip"))
        return take_switch(given, &cmd->strips);
    if (flag_is(given, "skip_existing"))
        return take_switch(given, &cmd->skips_existing);
    if (flag_is(given, "quality"))
        return take_op_option(given, &quality, &cmd->write.quality);
    if (flag_is(given, "allow_loss")) {
        bool on = false;
        visum_status status = take_switch(given, &on);
        cmd->write.allow_loss = on;
        return status;
    }
    return unknown_flag(cmd, given);
}

static const visum_option *find_option(const char *op, const char *name)
{
    const visum_option *option;
    for (int32_t i = 0; strcmp((option = visum_op_option(visum_op_find(op), i))->name, name) != 0;)
        i++;
    return option;
}

static visum_status take_detect_flag(command *cmd, flag *given)
{
    if (flag_is(given, "cascade"))
        return take_text(given, &cmd->cascade_name);
    if (flag_is(given, "thickness"))
        return take_op_option(given, find_option("draw_rectangles", "thickness"),
                              &cmd->drawing.thickness);
    if (flag_is(given, "color"))
        return take_op_option(given, find_option("draw_rectangles", "color"), &cmd->drawing.color);
    return take_common_flag(cmd, given);
}

static visum_status take_motion_flag(command *cmd, flag *given)
{
    static const visum_option factor = {
        .name = "factor", .kind = VISUM_OPTION_INT, .initial = 2, .min = 2, .max = 64};
    if (is_optical_flow(cmd->op) && flag_is(given, "truth"))
        return set_path(&cmd->truth_path, take_value(given));
    if (is_optical_flow(cmd->op) && flag_is(given, "max_length"))
        return take_op_option(given, find_option("flow_to_color", "max_length"),
                              &cmd->coloring.max_length);
    if (is_op(cmd->op, "interpolate_frames") && flag_is(given, "factor"))
        return take_op_option(given, &factor, &cmd->factor);
    return take_common_flag(cmd, given);
}

static visum_status take_flag(command *cmd, flag *given)
{
    for (int32_t i = 0; i < count_flag_options(cmd->op); i++) {
        const visum_option *option = visum_op_option(cmd->op, i);
        if (flag_is(given, option->name))
            return take_op_option(given, option, (char *)cmd->options + option->offset);
    }
    for (int32_t i = 0; i < cmd->op->input_count; i++) {
        const visum_operand *input = visum_op_input(cmd->op, i);
        if (input->optional && flag_is(given, input->name))
            return set_path(&cmd->input_paths[i], take_value(given));
    }
    return (is_detect(cmd->op) ? take_detect_flag : take_motion_flag)(cmd, given);
}

static visum_status take_arguments(command *cmd, char **arguments)
{
    bool flags_ended = false;
    visum_status status = VISUM_OK;
    while (status >= 0 && *arguments) {
        const char *text = *arguments++;
        if (flags_ended || text[0] != '-' || text[1] == '\0' || isdigit((unsigned char)text[1]) ||
            text[1] == '.') {
            status = take_input(cmd, text);
        } else if (strcmp(text, "--") == 0) {
            flags_ended = true;
        } else {
            flag given = {text, (int)strcspn(text, "="), arguments};
            status = take_flag(cmd, &given);
            arguments = given.after;
        }
    }
    return status;
}

/* -h counts only by itself: `nlmeans in.png -h 10` means --h, and must not seem to succeed. */
static bool asks_for_help(char **arguments)
{
    if (arguments[0] && !arguments[1] && strcmp(arguments[0], "-h") == 0)
        return true;
    for (; *arguments && strcmp(*arguments, "--") != 0; arguments++)
        if (strcmp(*arguments, "--help") == 0)
            return true;
    return false;
}

visum_status parse_command(command *cmd, const visum_op *op, char **arguments)
{
    size_t count = 0;
    while (arguments[count])
        count++;
    *cmd = (command){.op = op,
                     .input_paths = allocate((size_t)op->input_count, sizeof(char *)),
                     .output_paths = allocate((size_t)op->output_count, sizeof(char *)),
                     .device = "auto",
                     .has_variables = !visum_op_find(op->name),
                     .help = asks_for_help(arguments),
                     .read = visum_read_defaults(),
                     .write = visum_write_defaults(),
                     .coloring = visum_flow_to_color_defaults(),
                     .more_inputs = allocate(count, sizeof(char *)),
                     .cascade_name = "frontalface_default",
                     .drawing = {sizeof cmd->drawing}};
    if (op->options_size > 0) {
        cmd->options = allocate(1, op->options_size);
        visum_op_init_options(op, cmd->options, op->options_size);
    }
    if (cmd->help)
        return VISUM_OK;
    TRY(take_arguments(cmd, arguments));
    return check_command(cmd);
}

void free_command(command *cmd)
{
    for (int32_t i = 0; i < cmd->op->option_count; i++) {
        const visum_option *option = visum_op_option(cmd->op, i);
        if (has_many_values(option)) /* which open its struct */
            free(*(void **)((char *)cmd->options + option->offset));
    }
    free(cmd->options);
    visum_cascade_destroy(cmd->cascade);
    destroy_devices(cmd->devices);
    free((void *)cmd->more_inputs);
    free((void *)cmd->drawing.color.values);
    free((void *)cmd->input_paths);
    free((void *)cmd->output_paths);
}
