/* How names, numbers and strings are spelled. */
#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "cli.h"

phrase make_phrase(const char *format, ...)
{
    phrase result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

phrase dashed(const char *name)
{
    phrase result = make_phrase("%s", name);
    for (char *c = result.text; (c = strchr(c, '_'));)
        *c = '-';
    return result;
}

bool spells(const char *given, size_t length, const char *name)
{
    if (length != strlen(name))
        return false;
    for (size_t i = 0; i < length; i++)
        if (given[i] != name[i] && !(given[i] == '-' && name[i] == '_'))
            return false;
    return true;
}

const char *extension_of(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? dot : path + strlen(path);
}

int64_t count_parts(const char *text, char separator)
{
    int64_t count = 1;
    for (; *text; text++)
        count += *text == separator;
    return count;
}

phrase format_number(double value)
{
    if (isnan(value))
        return make_phrase("nan");
    for (int digits = DBL_DIG;; digits++) {
        phrase result = make_phrase("%.*g", digits, value);
        if (digits == DBL_DECIMAL_DIG || strtod(result.text, NULL) == value)
            return result;
    }
}

static phrase list_choices(const char *const *choices)
{
    phrase result = make_phrase("%s", choices[0]);
    for (int i = 1; choices[i]; i++)
        result = make_phrase("%s%s%s", result.text, choices[i + 1] ? ", " : " or ",
                             dashed(choices[i]).text);
    return result;
}

phrase allowed_values(const visum_option *option)
{
    if (option->kind == VISUM_OPTION_CHOICE)
        return list_choices(option->choices);
    if (option->kind == VISUM_OPTION_SWITCH)
        return make_phrase("no value, or =0 or =1");
    static const char *const kinds[] = {
        [VISUM_OPTION_INT] = "a whole number",
        [VISUM_OPTION_REAL] = "a number",
        [VISUM_OPTION_LIST] = "comma-separated numbers",
        [VISUM_OPTION_PAIR] = "one or two whole numbers, as in 5 or 5x3,",
        [VISUM_OPTION_MATRIX] = "rows of equal length, as in 1,0/0,1, of numbers"};
    const char *kind = kinds[option->kind];
    const char *automatic = has_automatic_default(option) ? ", or auto" : "";
    if (option->min <= -FLT_MAX)
        return make_phrase("%s", kind);
    if (option->max >= FLT_MAX)
        return make_phrase("%s from %s up%s", kind, format_number(option->min).text, automatic);
    return make_phrase("%s from %s to %s%s", kind, format_number(option->min).text,
                       format_number(option->max).text, automatic);
}

void print_json_string(const char *text)
{
    putchar('"');
    for (size_t left = strlen(text); left > 0;) {
        wchar_t c;
        size_t length = mbrtowc(&c, text, left, &(mbstate_t){0});
        if (length > left || c > 0x10ffff) {
            /* A file's name may be any bytes, but JSON must be Unicode. */
            fputs("\\ufffd", stdout);
            length = 1;
        } else if (c < ' ') {
            printf("\\u%04x", (unsigned)c);
        } else {
            printf("%s%.*s", c == '"' || c == '\\' ? "\\" : "", (int)length, text);
        }
        text += length;
        left -= length;
    }
    putchar('"');
}
