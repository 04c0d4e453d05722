/* Python values into an operation's options struct. The library checks their ranges. */
#include "module.h"

static bool refuse(const visum_option *option, PyObject *value, const char *wanted)
{
    if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_TypeError))
        return false;
    PyErr_Clear();
    return fail(PyExc_TypeError, "%s is of type %s; it must be %s", option->name,
                type_name_of(value), wanted);
}

static bool read_whole(int32_t *field, const visum_option *option, PyObject *value)
{
    int overflow = 0;
    const long number = PyLong_AsLongAndOverflow(value, &overflow);
    if (number == -1 && PyErr_Occurred())
        return refuse(option, value, "an integer");
    *field = (int32_t)number;
    return (!overflow && *field == number) ||
           fail(PyExc_ValueError, "%s is %R; it must be from %ld to %ld", option->name, value,
                (long)option->min, (long)option->max);
}

static bool read_real(double *field, const visum_option *option, PyObject *value)
{
    *field = PyFloat_AsDouble(value);
    if (*field != -1 || !PyErr_Occurred())
        return true;
    if (!PyErr_ExceptionMatches(PyExc_OverflowError))
        return refuse(option, value, "a number");
    PyErr_Clear();
    return fail(PyExc_ValueError, "%s is too large", option->name);
}

static bool read_choice(int32_t *field, const visum_option *option, PyObject *value)
{
    if (strcmp(option->name, "dtype") == 0)
        return read_dtype(field, value) &&
               (*field != TYPE_BOOL ||
                fail(PyExc_TypeError, "dtype is bool, which is for masks alone"));
    if (!PyUnicode_Check(value))
        return refuse(option, value, "a string");
    for (*field = 0; option->choices[*field]; ++*field)
        if (PyUnicode_CompareWithASCIIString(value, option->choices[*field]) == 0)
            return true;
    char allowed[256] = "";
    for (int i = 0; option->choices[i]; i++)
        snprintf(allowed + strlen(allowed), sizeof allowed - strlen(allowed), "%s'%s'",
                 i ? ", " : "", option->choices[i]);
    return fail(PyExc_ValueError, "%s is %R; it must be one of %s", option->name, value, allowed);
}

PyObject *read_numbers(PyObject *value, const char *name)
{
    const visum_option option = {.name = name};
    PyObject *items = PySequence_Check(value) ? PySequence_Tuple(value) : PyTuple_Pack(1, value);
    const Py_ssize_t count = items ? PyTuple_Size(items) : 0;
    PyObject *memory =
        items ? PyByteArray_FromStringAndSize(NULL, count * (Py_ssize_t)sizeof(double)) : NULL;
    for (Py_ssize_t i = 0; memory && i < count; i++)
        if (!read_real((double *)PyByteArray_AsString(memory) + i, &option,
                       PyTuple_GetItem(items, i)))
            Py_CLEAR(memory);
    Py_XDECREF(items);
    return memory;
}

/* Keeps `memory` for as long as the options. Takes its reference. */
static bool keep_numbers(visum_list *list, option_values *values, PyObject *memory)
{
    const bool ok = memory && (values->lists || (values->lists = PyList_New(0))) &&
                    PyList_Append(values->lists, memory) == 0;
    if (ok)
        *list = (visum_list){(double *)PyByteArray_AsString(memory),
                             PyByteArray_Size(memory) / (Py_ssize_t)sizeof(double)};
    Py_XDECREF(memory);
    return ok;
}

static bool read_list(visum_list *field, option_values *values, const visum_option *option,
                      PyObject *value)
{
    if (!PySequence_Check(value) && !PyNumber_Check(value))
        return refuse(option, value, "a number or a sequence of them");
    return keep_numbers(field, values, read_numbers(value, option->name));
}

static bool read_matrix(visum_matrix *field, option_values *values, const visum_option *option,
                        PyObject *value)
{
    PyObject *found =
        PyObject_CallMethod(shared.frameworks, "read_matrix", "Os", value, option->name);
    PyObject *memory = NULL;
    long long rows = 0, columns = 0;
    visum_list numbers = {0};
    const bool ok = found && PyArg_ParseTuple(found, "OLL", &memory, &rows, &columns) &&
                    keep_numbers(&numbers, values, Py_NewRef(memory));
    *field = (visum_matrix){numbers.values, rows, columns};
    Py_XDECREF(found);
    return ok;
}

static bool read_pair(int32_t *field, const visum_option *option, PyObject *value)
{
    PyObject *items =
        PySequence_Check(value) ? PySequence_Tuple(value) : PyTuple_Pack(2, value, value);
    bool ok = items && (PyTuple_Size(items) == 2 ||
                        fail(PyExc_ValueError, "%s is %R; it must be one integer or two",
                             option->name, value));
    for (int i = 0; i < 2 && ok; i++)
        ok = read_whole(&field[i], option, PyTuple_GetItem(items, i));
    Py_XDECREF(items);
    return ok;
}

static bool read_switch(int32_t *field, const visum_option *option, PyObject *value)
{
    if (!PyNumber_Check(value))
        return refuse(option, value, "True or False");
    *field = PyObject_IsTrue(value);
    return *field >= 0;
}

bool set_option(option_values *values, const visum_option *option, PyObject *value)
{
    void *field = values->data.bytes + option->offset;
    if (value == Py_None)
        return true;
    switch (option->kind) {
    case VISUM_OPTION_INT: return read_whole(field, option, value);
    case VISUM_OPTION_REAL: return read_real(field, option, value);
    case VISUM_OPTION_CHOICE: return read_choice(field, option, value);
    case VISUM_OPTION_SWITCH: return read_switch(field, option, value);
    case VISUM_OPTION_PAIR: return read_pair(field, option, value);
    case VISUM_OPTION_MATRIX: return read_matrix(field, values, option, value);
    default: return read_list(field, values, option, value);
    }
}
