#include "support/option_text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Noreturn void reject(const char *text)
{
    fprintf(stderr, "cannot read the options \"%s\"\n", text);
    exit(EXIT_FAILURE);
}

/* What follows "name=", or NULL. */
static const char *find_value(const char *text, const char *name)
{
    const size_t length = strlen(name);
    for (const char *at = text; (at = strstr(at, name)); at++)
        if ((at == text || at[-1] == ' ') && at[length] == '=')
            return at + length + 1;
    return NULL;
}

static double draw_number(const char *value, bool whole, random_state *random)
{
    /* In "1..9", strtod() takes the first dot as the number's. */
    const double low = strtod(value, NULL);
    const char *dots = strstr(value, "..");
    if (!random || !dots || dots > value + strcspn(value, " "))
        return low;
    const double high = strtod(dots + 2, NULL);
    return whole ? (double)random_between(random, (int64_t)low, (int64_t)high)
                 : low + (high - low) * random_unit(random);
}

static int32_t draw_choice(const visum_option *option, const char *value, random_state *random)
{
    const size_t length = value ? strcspn(value, " ") : 0;
    int32_t count = 0;
    for (; option->choices[count]; count++)
        if (value && strncmp(option->choices[count], value, length) == 0 &&
            !option->choices[count][length])
            return count;
    if (value || !count)
        reject(option->name);
    /* An automatic default is the usual case. */
    const bool keeps_default = !random || (option->initial < 0 && random_between(random, 0, 1));
    return keeps_default ? (int32_t)option->initial : (int32_t)random_between(random, 0, count - 1);
}

static void set_list(parsed_options *parsed, void *field, const char *value, int64_t channels,
                     random_state *random)
{
    const visum_list list = {parsed->list_values, visum_min(channels, OPTION_LIST_CAPACITY)};
    for (int64_t c = 0; c < list.count; c++) {
        parsed->list_values[c] = draw_number(value, false, random);
        visum_append(parsed->text, sizeof parsed->text, "%.17g,", parsed->list_values[c]);
    }
    memcpy(field, &list, sizeof list);
}

static void set_option(parsed_options *parsed, const visum_option *option, const char *value,
                       int64_t channels, random_state *random)
{
    void *field = parsed->options.bytes + option->offset;
    visum_append(parsed->text, sizeof parsed->text, " %s=", option->name);
    if (option->kind == VISUM_OPTION_LIST) {
        set_list(parsed, field, value, channels, random);
    } else if (option->kind == VISUM_OPTION_REAL) {
        const double real = draw_number(value, false, random);
        memcpy(field, &real, sizeof real);
        visum_append(parsed->text, sizeof parsed->text, "%.17g", real);
    } else {
        const int32_t whole = option->kind == VISUM_OPTION_INT
                                  ? (int32_t)draw_number(value, true, random)
                                  : draw_choice(option, value, random);
        memcpy(field, &whole, sizeof whole);
        visum_append(parsed->text, sizeof parsed->text, "%d", whole);
    }
}

void parse_option_text(parsed_options *parsed, const visum_op *op, const char *text,
                       int64_t channels, random_state *random)
{
    memset(parsed, 0, sizeof *parsed);
    visum_op_init_options(op, &parsed->options, op->options_size);
    text = text ? text : "";
    int unused = 0;
    for (const char *at = text; *at; at++)
        unused += *at == '=';
    for (int32_t i = 0; i < op->option_count; i++) {
        const visum_option *option = visum_op_option(op, i);
        const char *value = find_value(text, option->name);
        if (value || option->kind == VISUM_OPTION_CHOICE)
            set_option(parsed, option, value, channels, random);
        unused -= value != NULL;
    }
    if (unused)
        reject(text);
}
