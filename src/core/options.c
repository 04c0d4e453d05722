/* Options structs, filled and checked by their tables. */
#include <inttypes.h>
#include <string.h>

#include "core/op.h"

const char *const visum_border_names[] = {"constant", "replicate",  "reflect",
                                          "wrap",     "reflect101", NULL};
const char *const visum_norm_names[] = {"l1", "l2", NULL};

static size_t field_size(const visum_option *option)
{
    switch (option->kind) {
    case VISUM_OPTION_LIST: return sizeof(visum_list);
    case VISUM_OPTION_MATRIX: return sizeof(visum_matrix);
    case VISUM_OPTION_PAIR: return sizeof(visum_size);
    case VISUM_OPTION_REAL: return sizeof(double);
    default: return sizeof(int32_t);
    }
}

static bool has_many_values(const visum_option *option)
{
    return option->kind == VISUM_OPTION_LIST || option->kind == VISUM_OPTION_MATRIX;
}

void visum_init_options(const visum_option *table, int count, size_t size, void *options,
                        size_t options_size)
{
    visum_any_options defaults;
    memset(&defaults, 0, size);
    defaults.size = (uint32_t)options_size;
    for (int i = 0; i < count; i++) {
        uint8_t *field = defaults.bytes + table[i].offset;
        if (table[i].kind == VISUM_OPTION_REAL) {
            memcpy(field, &table[i].initial, sizeof(double));
        } else if (!has_many_values(&table[i])) {
            const int32_t whole[] = {(int32_t)table[i].initial, (int32_t)table[i].initial};
            memcpy(field, whole, table[i].kind == VISUM_OPTION_PAIR ? sizeof whole : sizeof *whole);
        }
    }
    memset(options, 0, options_size);
    memcpy(options, &defaults, size < options_size ? size : options_size);
}

static visum_status check_number(const visum_option *option, double value)
{
    const bool may_be_automatic = option->initial < option->min && !has_many_values(option);
    if (value <= option->max && (value >= option->min || may_be_automatic))
        return VISUM_OK;
    return VISUM_FAIL(value > option->max ? VISUM_ERROR_LIMIT : VISUM_ERROR_ARGUMENT,
                      "%s is %.10g; it must be from %.10g to %.10g", option->name, value,
                      option->min, option->max);
}

static visum_status check_choice(const visum_option *option, int32_t value)
{
    for (int i = 0; option->choices[i]; i++)
        if (i == value || value == option->initial)
            return VISUM_OK;
    char allowed[512] = "";
    for (int i = 0; option->choices[i]; i++)
        visum_append(allowed, sizeof allowed, "%s%s (%d)", i ? ", " : "", option->choices[i], i);
    return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "%s is %d; it must be one of %s", option->name, value,
                      allowed);
}

static visum_status check_list(const visum_option *option, const visum_list *list)
{
    if (list->count < 0 || (list->count && !list->values))
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "%s has a count of %" PRId64 " and %s values",
                          option->name, list->count, list->values ? "some" : "no");
    for (int64_t i = 0; i < list->count; i++)
        VISUM_TRY(check_number(option, list->values[i]));
    return VISUM_OK;
}

static visum_status check_matrix(const visum_option *option, const visum_matrix *matrix)
{
    if (matrix->rows < 0 || matrix->columns < 0 || matrix->rows > INT32_MAX ||
        matrix->columns > INT32_MAX || !matrix->rows != !matrix->columns)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "%s has %" PRId64 " rows of %" PRId64 " numbers",
                          option->name, matrix->rows, matrix->columns);
    return check_list(option, &(visum_list){matrix->values, matrix->rows * matrix->columns});
}

static visum_status check_pair(const visum_option *option, visum_size pair)
{
    const int32_t least = visum_min32(pair.width, pair.height);
    const int32_t most = visum_max32(pair.width, pair.height);
    if ((least >= option->min && most <= option->max) || (least == most && most == option->initial))
        return VISUM_OK;
    return VISUM_FAIL(most > option->max ? VISUM_ERROR_LIMIT : VISUM_ERROR_ARGUMENT,
                      "%s is (%d, %d); both numbers must be from %.10g to %.10g", option->name,
                      pair.width, pair.height, option->min, option->max);
}

static visum_status check_option(const visum_option *option, const uint8_t *options)
{
    union {
        int32_t whole;
        double real;
        visum_list list;
        visum_size pair;
        visum_matrix matrix;
    } field;
    memcpy(&field, options + option->offset, field_size(option));
    switch (option->kind) {
    case VISUM_OPTION_PAIR: return check_pair(option, field.pair);
    case VISUM_OPTION_MATRIX: return check_matrix(option, &field.matrix);
    case VISUM_OPTION_SWITCH:
    case VISUM_OPTION_INT: return check_number(option, field.whole);
    case VISUM_OPTION_REAL: return check_number(option, field.real);
    case VISUM_OPTION_CHOICE: return check_choice(option, field.whole);
    default: return check_list(option, &field.list);
    }
}

/* Reserved fields and those of later releases must be zero. The table is in the struct's order. */
static visum_status check_unknown_bytes(const visum_option *table, int count, const uint8_t *given,
                                        size_t size)
{
    for (size_t at = sizeof(uint32_t); at < size;) {
        if (count && at == table->offset) {
            at += field_size(table++);
            count--;
        } else if (given[at++]) {
            return VISUM_FAIL(VISUM_ERROR_ARGUMENT,
                              "options has a field at byte %zu that is reserved, or newer than "
                              "visum %s, and is not zero",
                              at - 1, visum_version());
        }
    }
    return VISUM_OK;
}

visum_status visum_resolve_options(const visum_option *table, int count, size_t size,
                                   const void *given, visum_any_options *resolved)
{
    if (!size)
        return VISUM_OK;
    visum_init_options(table, count, size, resolved, size);
    if (!given)
        return VISUM_OK;
    uint32_t given_size = 0;
    memcpy(&given_size, given, sizeof given_size);
    if (given_size < 8 || given_size > 4096 || given_size % 4)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT,
                          "options has size %u; start from the function that gives the defaults",
                          given_size);
    VISUM_TRY(check_unknown_bytes(table, count, given, given_size));
    for (int i = 0; i < count && table[i].offset + field_size(&table[i]) <= given_size; i++) {
        VISUM_TRY(check_option(&table[i], given));
        memcpy(resolved->bytes + table[i].offset, (const uint8_t *)given + table[i].offset,
               field_size(&table[i]));
    }
    return VISUM_OK;
}
