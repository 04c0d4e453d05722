/* The parser. Its recursion is bounded by EXPRESSION_MAX_NESTING. */
/* NOLINTBEGIN(misc-no-recursion) */
#include "ops/arith/syntax.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "core/system.h"

/* After an error it stands at an empty text, so every rule ends by itself. */
typedef struct parser {
    const char *text, *at;
    syntax *tree;
    int nesting;
    visum_status status;
} parser;

/* The levels are Python's: bit operations bind more tightly than comparisons. */
enum { LOOSEST = 1, COMPARISON = 3, PREFIX = 10 };

static const struct {
    const char *symbol;
    term_kind kind;
    int level;
} operators[] = {
    {"||", TERM_EITHER, 1},     {"&&", TERM_BOTH, 2},
    {"<<", TERM_SHIFT_LEFT, 7}, {">>", TERM_SHIFT_RIGHT, 7},
    {"<=", TERM_LESS_EQUAL, 3}, {">=", TERM_GREATER_EQUAL, 3},
    {"==", TERM_EQUAL, 3},      {"!=", TERM_UNEQUAL, 3},
    {"**", TERM_POW, 11},       {"//", TERM_FLOOR_DIVIDE, 9},
    {"<", TERM_LESS, 3},        {">", TERM_GREATER, 3},
    {"|", TERM_OR, 4},          {"^", TERM_XOR, 5},
    {"&", TERM_AND, 6},         {"+", TERM_ADD, 8},
    {"-", TERM_SUBTRACT, 8},    {"*", TERM_MULTIPLY, 9},
    {"/", TERM_DIVIDE, 9},      {"%", TERM_MODULO, 9},
};

static const struct {
    const char *name;
    term_kind kind;
    int count;
} functions[] = {
    {"x", TERM_X, 0},         {"y", TERM_Y, 0},           {"all", TERM_ALL, 1},
    {"any", TERM_ANY, 1},     {"stack", TERM_STACK, 2},   {"stack", TERM_STACK, 3},
    {"stack", TERM_STACK, 4}, {"select", TERM_SELECT, 3}, {"clamp", TERM_CLAMP, 3},
    {"abs", TERM_ABS, 1},     {"floor", TERM_FLOOR, 1},   {"ceil", TERM_CEIL, 1},
    {"round", TERM_ROUND, 1}, {"sqrt", TERM_SQRT, 1},     {"exp", TERM_EXP, 1},
    {"log", TERM_LOG, 1},     {"sin", TERM_SIN, 1},       {"cos", TERM_COS, 1},
    {"tan", TERM_TAN, 1},     {"asin", TERM_ASIN, 1},     {"acos", TERM_ACOS, 1},
    {"atan", TERM_ATAN, 1},   {"atan2", TERM_ATAN2, 2},   {"hypot", TERM_HYPOT, 2},
    {"pow", TERM_POW, 2},     {"min", TERM_MIN, 2},       {"max", TERM_MAX, 2},
    {"sum", TERM_SUM, 1},     {"mean", TERM_MEAN, 1},     {"count", TERM_COUNT, 1},
    {"min", TERM_LEAST, 1},   {"max", TERM_GREATEST, 1},
};

/* What the front ends call their own arguments. */
static const char *const reserved_names[] = {"mask", "dtype", "out", "device", "stream", "layout"};

visum_status visum_fail_at(visum_status status, const char *text, int position, const char *problem)
{
    enum { CONTEXT = 24 };
    char shown[CONTEXT + 1] = "";
    for (int i = 0; i < CONTEXT && text[position + i]; i++)
        shown[i] =
            (char)(text[position + i] >= ' ' && text[position + i] <= '~' ? text[position + i]
                                                                          : '?');
    if (!shown[0])
        return VISUM_FAIL(status, "%s at position %d, the end", problem, position + 1);
    return VISUM_FAIL(status, "%s at position %d, '%s'", problem, position + 1, shown);
}

static int position_of(const parser *p)
{
    return p->status < 0 ? 0 : (int)(p->at - p->text);
}

static int refuse(parser *p, visum_status status, int position, const char *problem)
{
    if (p->status >= 0)
        p->status = visum_fail_at(status, p->text, position, problem);
    p->at = "";
    return 0;
}

static void advance(parser *p, size_t length)
{
    p->at += length;
    p->at += strspn(p->at, " \t\r\n");
}

static bool take(parser *p, char symbol)
{
    const bool found = *p->at == symbol;
    if (found)
        advance(p, 1);
    return found;
}

static void expect(parser *p, char symbol, const char *problem)
{
    if (!take(p, symbol))
        refuse(p, VISUM_ERROR_ARGUMENT, position_of(p), problem);
}

static int add(parser *p, term made)
{
    if (p->tree->term_count == EXPRESSION_MAX_TERMS)
        return refuse(p, VISUM_ERROR_LIMIT, made.position, "there are more than 1024 terms");
    for (int i = 0; i < made.count; i++)
        if (term_is_reduction(&p->tree->terms[made.arguments[i]]))
            return refuse(p, VISUM_ERROR_ARGUMENT, p->tree->terms[made.arguments[i]].position,
                          "a reduction must be a whole result, and is not");
    p->tree->terms[p->tree->term_count] = made;
    return p->tree->term_count++;
}

static int parse_level(parser *p, int level);

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static int parse_number(parser *p)
{
    char *end = NULL, *whole_end = NULL;
    term number = {.position = position_of(p), .real = visum_parse_real(p->at, &end)};
    number.whole = strtoll(p->at, &whole_end, p->at[1] == 'x' ? 16 : 10);
    number.kind = whole_end == end && number.real < 0x1p63 ? TERM_WHOLE : TERM_REAL;
    advance(p, (size_t)(end - p->at));
    return add(p, number);
}

static int parse_call(parser *p, const char *name, int position)
{
    term call = {.position = position};
    if (!take(p, ')')) {
        do
            call.arguments[call.count++] = parse_level(p, LOOSEST);
        while (call.count < TERM_MAX_ARGUMENTS && take(p, ','));
        expect(p, ')', "')' is missing");
    }
    bool known = false;
    for (int i = 0; i < VISUM_COUNT(functions); i++) {
        known |= strcmp(name, functions[i].name) == 0;
        call.kind = functions[i].kind;
        if (strcmp(name, functions[i].name) == 0 && call.count == functions[i].count)
            return add(p, call);
    }
    call.kind = TERM_CAST;
    for (; visum_type_name((visum_type)call.whole); call.whole++) {
        const bool matches =
            call.whole != VISUM_U64 && strcmp(name, visum_type_name((visum_type)call.whole)) == 0;
        known |= matches;
        if (matches && call.count == 1)
            return add(p, call);
    }
    return refuse(p, VISUM_ERROR_ARGUMENT, position,
                  known ? "a function has the wrong number of arguments"
                        : "there is no such function as the one");
}

static int parse_variable(parser *p, const char *name, int position)
{
    static const struct {
        const char *name;
        double value;
    } constants[] = {{"pi", M_PI}, {"inf", INFINITY}, {"nan", NAN}};
    for (int i = 0; i < VISUM_COUNT(constants); i++)
        if (strcmp(name, constants[i].name) == 0)
            return add(p, (term){TERM_REAL, position, .real = constants[i].value});
    for (int i = 0; i < VISUM_COUNT(reserved_names); i++)
        if (strcmp(name, reserved_names[i]) == 0)
            return refuse(p, VISUM_ERROR_ARGUMENT, position, "a variable may not have the name");
    syntax *tree = p->tree;
    int index = 0;
    while (index < tree->name_count && strcmp(tree->names[index], name) != 0)
        index++;
    if (index == EXPRESSION_MAX_VARIABLES)
        return refuse(p, VISUM_ERROR_LIMIT, position, "there are more than 15 variables");
    if (index == tree->name_count)
        snprintf(tree->names[tree->name_count++], EXPRESSION_NAME_SIZE, "%s", name);
    return add(p, (term){TERM_VARIABLE, position, .whole = index});
}

static int parse_atom(parser *p)
{
    const int position = position_of(p);
    if (take(p, '(')) {
        const int inner = parse_level(p, LOOSEST);
        expect(p, ')', "')' is missing");
        return inner;
    }
    if (is_digit(p->at[0]) || (p->at[0] == '.' && is_digit(p->at[1])))
        return parse_number(p);
    const size_t length =
        strspn(p->at, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
    if (!length)
        return refuse(p, VISUM_ERROR_ARGUMENT, position, "a value is missing");
    if (length >= EXPRESSION_NAME_SIZE)
        return refuse(p, VISUM_ERROR_LIMIT, position, "a name has more than 31 characters");
    char name[EXPRESSION_NAME_SIZE] = "";
    memcpy(name, p->at, length);
    advance(p, length);
    return take(p, '(') ? parse_call(p, name, position) : parse_variable(p, name, position);
}

static int parse_channel(parser *p, int of, int position)
{
    if (!is_digit(*p->at))
        return refuse(p, VISUM_ERROR_ARGUMENT, position_of(p), "a channel's number is missing");
    char *end = NULL;
    const int64_t channel = strtoll(p->at, &end, 10);
    advance(p, (size_t)(end - p->at));
    expect(p, ']', "']' is missing");
    return add(p, (term){TERM_CHANNEL, position, 1, {of}, .whole = channel});
}

static int parse_operand(parser *p)
{
    const int position = position_of(p);
    if (take(p, '+'))
        return parse_level(p, PREFIX);
    const term_kind prefix = take(p, '-')   ? TERM_NEGATE
                             : take(p, '!') ? TERM_NOT
                             : take(p, '~') ? TERM_INVERT
                                            : TERM_WHOLE;
    if (prefix != TERM_WHOLE) {
        const int operand = parse_level(p, PREFIX);
        return add(p, (term){prefix, position, 1, {operand}});
    }
    int operand = parse_atom(p);
    for (int bracket = position_of(p); take(p, '['); bracket = position_of(p))
        operand = parse_channel(p, operand, bracket);
    return operand;
}

static int find_operator(const parser *p)
{
    for (int i = 0; i < VISUM_COUNT(operators); i++)
        if (strncmp(p->at, operators[i].symbol, strlen(operators[i].symbol)) == 0)
            return i;
    return -1;
}

/* An operand, and the operators after it that bind at least as tightly as `level`. */
static int parse_level(parser *p, int level)
{
    if (++p->nesting > EXPRESSION_MAX_NESTING)
        return refuse(p, VISUM_ERROR_LIMIT, position_of(p), "nesting is more than 64 deep");
    int left = parse_operand(p);
    for (int found, last_level = 0;
         (found = find_operator(p)) >= 0 && operators[found].level >= level;) {
        const int position = position_of(p);
        /* C and Python disagree on what a < b < c means. */
        if (last_level == COMPARISON && operators[found].level == COMPARISON)
            return refuse(p, VISUM_ERROR_ARGUMENT, position,
                          "comparisons need && or brackets between them");
        last_level = operators[found].level;
        advance(p, strlen(operators[found].symbol));
        const int right =
            parse_level(p, operators[found].kind == TERM_POW ? PREFIX : last_level + 1);
        left = add(p, (term){operators[found].kind, position, 2, {left, right}});
    }
    p->nesting--;
    return left;
}

static visum_status parse_results(parser *p)
{
    syntax *tree = p->tree;
    advance(p, 0);
    do {
        if (tree->result_count == EXPRESSION_MAX_RESULTS)
            refuse(p, VISUM_ERROR_LIMIT, position_of(p), "there are more than 8 results");
        else
            tree->results[tree->result_count++] = parse_level(p, LOOSEST);
    } while (take(p, ','));
    if (*p->at)
        refuse(p, VISUM_ERROR_ARGUMENT, position_of(p),
               *p->at == ')' ? "there is no '(' for the ')'" : "an operator is missing");
    return p->status;
}

visum_status visum_parse_expression(syntax **tree, const char *text, bool lettered)
{
    if (strnlen(text, EXPRESSION_MAX_LENGTH + 1) > EXPRESSION_MAX_LENGTH)
        return VISUM_FAIL(VISUM_ERROR_LIMIT, "the expression has more than %d characters",
                          EXPRESSION_MAX_LENGTH);
    parser p = {.text = text, .at = text, .tree = visum_new(sizeof(syntax))};
    if (!p.tree)
        return VISUM_ERROR_OUT_OF_MEMORY;
    for (; lettered && p.tree->name_count < EXPRESSION_MAX_VARIABLES; p.tree->name_count++)
        p.tree->names[p.tree->name_count][0] = (char)('a' + p.tree->name_count);
    const visum_status status = parse_results(&p);
    if (status < 0)
        free(p.tree);
    else
        *tree = p.tree;
    return status;
}
/* NOLINTEND(misc-no-recursion) */
