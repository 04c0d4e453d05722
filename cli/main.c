/* Chooses what to do, and turns the outcome into a message and an exit status. */
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"

enum { EXIT_USAGE = 2 };

void *allocate(size_t count, size_t size)
{
    void *block = calloc(count > 0 ? count : 1, size);
    if (!block) {
        fputs("visum: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return block;
}

/* Errors are left to main(), which prints the last one with its file's name. */
static void print_note(void *context, visum_log_level level, const char *message)
{
    (void)context;
    if (level == VISUM_LOG_WARNING || level == VISUM_LOG_INFO)
        print_message(level == VISUM_LOG_WARNING ? "warning: " : "", message);
}

static bool asks_for_help(const char *argument)
{
    return !strcmp(argument, "--help") || !strcmp(argument, "-h") || !strcmp(argument, "help");
}

static visum_status run_info(char **arguments)
{
    bool json = false;
    for (; *arguments; arguments++) {
        if (asks_for_help(*arguments)) {
            puts("Usage: visum info [--json]\n\n"
                 "Shows the version and the devices, and why there is no GPU if there is none.");
            return VISUM_OK;
        }
        if (strcmp(*arguments, "--json") != 0)
            return visum_set_error(VISUM_ERROR_ARGUMENT, "info takes only --json, not '%s'",
                                   *arguments);
        json = true;
    }
    return print_info(json);
}

const visum_op *command_at(int32_t index)
{
    const visum_op *op = visum_op_at(index);
    return op || !visum_op_at(index - 1) ? op : visum_op_find("detect");
}

static const visum_op *find_op(const char *name)
{
    const visum_op *op;
    for (int32_t i = 0; (op = command_at(i)); i++)
        if (spells(name, strlen(name), op->name))
            break;
    return op;
}

static visum_status run_op(const visum_op *op, char **arguments)
{
    command cmd;
    visum_status status = parse_command(&cmd, op, arguments);
    if (status >= 0 && cmd.help && cmd.has_variables)
        print_evaluate_help();
    else if (status >= 0 && cmd.help)
        print_op_help(op);
    else if (status >= 0)
        status = run_command(&cmd);
    const saved_error cause = save_error();
    free_command(&cmd);
    return restore_error(status, &cause);
}

static visum_status run_expression(char **arguments)
{
    if (!arguments[0])
        return visum_set_error(VISUM_ERROR_ARGUMENT,
                               "evaluate needs an expression; 'visum evaluate --help' shows how");
    if (!strcmp(arguments[0], "--help") || !strcmp(arguments[0], "-h")) {
        print_evaluate_help();
        return VISUM_OK;
    }
    visum_expression *expression = NULL;
    visum_status status = visum_expression_create(&expression, arguments[0]);
    if (status >= 0)
        status = run_op(visum_expression_op(expression), arguments + 1);
    visum_expression_destroy(expression);
    return status;
}

static visum_status dispatch(char **arguments)
{
    if (!arguments[0])
        return visum_set_error(VISUM_ERROR_ARGUMENT,
                               "usage: visum OPERATION INPUT... [-o OUTPUT] [OPTION...]; "
                               "'visum --help' lists the operations");
    if (asks_for_help(arguments[0])) {
        if (arguments[1] && find_op(arguments[1]))
            print_op_help(find_op(arguments[1]));
        else
            print_help();
        return VISUM_OK;
    }
    if (strcmp(arguments[0], "--version") == 0) {
        printf("visum %s\n", visum_version());
        return VISUM_OK;
    }
    if (strcmp(arguments[0], "info") == 0)
        return run_info(arguments + 1);
    if (strcmp(arguments[0], "evaluate") == 0)
        return run_expression(arguments + 1);
    if (!find_op(arguments[0]))
        return visum_set_error(VISUM_ERROR_ARGUMENT, "%s '%s'; 'visum --help' lists them",
                               arguments[0][0] == '-' ? "an operation must come before"
                                                      : "there is no operation",
                               arguments[0]);
    return run_op(find_op(arguments[0]), arguments + 1);
}

static int conclude(visum_status status)
{
    if (status >= 0)
        status = flush_output();
    if (status >= 0)
        return EXIT_SUCCESS;
    print_message("", visum_last_error());
    return status == VISUM_ERROR_ARGUMENT ? EXIT_USAGE : EXIT_FAILURE;
}

void exit_at_once(visum_status status)
{
    _exit(conclude(status));
}

int main(int argc, char **argv)
{
    /* A closed pipe and a file-size limit become write errors, which are reported and undone. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* JSON is UTF-8 whatever the user's locale. Numbers stay in the C locale. */
    setlocale(LC_CTYPE, "C.UTF-8");
    /* Each message is one write, so that those of parallel runs do not mix. */
    setvbuf(stderr, NULL, _IOLBF, 0);
    catch_interrupts();
    visum_set_log_handler(print_note, NULL);
    return conclude(dispatch(argc > 0 ? argv + 1 : argv));
}
