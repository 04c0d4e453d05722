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

/* A part of a text. */
typedef struct word {
    char text[256];
} word;

static word cut_word(const char *text, const char *endings)
{
    word part;
    snprintf(part.text, sizeof part.text, "%.*s", (int)strcspn(text, endings), text);
    return part;
}

static word draw_alternative(const char *text, random_state *random)
{
    int64_t bars = 0;
    for (const char *at = text; *at; at++)
        bars += *at == '|';
    for (int64_t skipped = random && bars ? random_between(random, 0, bars) : 0; skipped; skipped--)
        text += strcspn(text, "|") + 1;
    return cut_word(text, "|");
}

static double draw_number(const char *text, bool whole, random_state *random)
{
    /* In "1..9", strtod() takes the first dot as the number's. */
    const word range = draw_alternative(text, random);
    const double low = strtod(range.text, NULL);
    const char *dots = strstr(range.text, "..");
    if (!random || !dots)
        return low;
    const double high = strtod(dots + 2, NULL);
    return whole ? (double)random_between(random, (int64_t)low, (int64_t)high)
                 : low + (high - low) * random_unit(random);
}

/* With no "x", one number serves for both. */
static visum_size draw_pair(const char *text, random_state *random)
{
    const int32_t first = (int32_t)draw_number(cut_word(text, "x").text, true, random);
    const char *cross = strchr(text, 'x');
    return (visum_size){first, cross ? (int32_t)draw_number(cross + 1, true, random) : first};
}

static int32_t draw_choice(const visum_option *option, const char *value, random_state *random)
{
    const word name = draw_alternative(value ? value : "", random);
    int32_t count = 0;
    for (; option->choices[count]; count++)
        if (strcmp(option->choices[count], name.text) == 0)
            return count;
    if (strcmp(name.text, "auto") == 0)
        return (int32_t)option->initial;
    if (value || !count)
        reject(option->name);
    /* An automatic default is the usual case. */
    const bool keeps_default = !random || (option->initial < 0 && random_between(random, 0, 1));
    return keeps_default ? (int32_t)option->initial : (int32_t)random_between(random, 0, count - 1);
}

static int32_t draw_whole(const visum_option *option, const char *value, random_state *random)
{
    if (option->kind == VISUM_OPTION_CHOICE)
        return draw_choice(option, value, random);
    if (value)
        return (int32_t)draw_number(value, true, random);
    return random ? (int32_t)random_between(random, 0, 1) : (int32_t)option->initial;
}

static void add_value(parsed_options *parsed, const char *text, random_state *random)
{
    if (parsed->value_count == OPTION_VALUE_CAPACITY)
        reject(text);
    parsed->values[parsed->value_count] = draw_number(text, false, random);
    visum_append(parsed->text, sizeof parsed->text, "%.17g,",
                 parsed->values[parsed->value_count++]);
}

static visum_matrix draw_values(parsed_options *parsed, const char *text, int64_t channels,
                                random_state *random)
{
    const int first = parsed->value_count;
    visum_size shape = {(int32_t)channels, 1};
    if (text[0] == '[') {
        shape = draw_pair(cut_word(text + 1, "]").text, random);
        text += strcspn(text, "]") + 1;
    }
    if (!strpbrk(text, ",/")) {
        for (int i = 0; i < shape.width * shape.height; i++)
            add_value(parsed, text, random);
        return (visum_matrix){parsed->values + first, shape.height, shape.width};
    }
    for (char ending = ','; ending; ending = *text++) {
        shape.height += ending == '/';
        add_value(parsed, cut_word(text, ",/").text, random);
        text += strcspn(text, ",/");
    }
    return (visum_matrix){parsed->values + first, shape.height,
                          (parsed->value_count - first) / shape.height};
}

static void set_option(parsed_options *parsed, const visum_option *option, const char *value,
                       int64_t channels, random_state *random)
{
    void *field = parsed->options.bytes + option->offset;
    visum_append(parsed->text, sizeof parsed->text, " %s=", option->name);
    if (option->kind == VISUM_OPTION_LIST) {
        const visum_matrix drawn = draw_values(parsed, value, channels, random);
        *(visum_list *)field = (visum_list){drawn.values, drawn.rows * drawn.columns};
    } else if (option->kind == VISUM_OPTION_MATRIX) {
        *(visum_matrix *)field = draw_values(parsed, value, 1, random);
    } else if (option->kind == VISUM_OPTION_PAIR) {
        const visum_size pair = *(visum_size *)field = draw_pair(value, random);
        visum_append(parsed->text, sizeof parsed->text, "%dx%d", pair.width, pair.height);
    } else if (option->kind == VISUM_OPTION_REAL) {
        *(double *)field = draw_number(value, false, random);
        visum_append(parsed->text, sizeof parsed->text, "%.17g", *(double *)field);
    } else {
        *(int32_t *)field = draw_whole(option, value, random);
        visum_append(parsed->text, sizeof parsed->text, "%d", *(int32_t *)field);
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
        if (value)
            set_option(parsed, option, cut_word(value, " ").text, channels, random);
        else if (option->kind == VISUM_OPTION_CHOICE || option->kind == VISUM_OPTION_SWITCH)
            set_option(parsed, option, NULL, channels, random);
        unused -= value != NULL;
    }
    if (unused)
        reject(text);
}
