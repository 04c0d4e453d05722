/* Element types. */
#include "module.h"

#include "dlpack.h"

element_type element_types[TYPE_COUNT + 1] = {
    [VISUM_U8] = {"uint8", 'u', "B", DL_UINT, 1},
    [VISUM_S8] = {"int8", 'i', "b", DL_INT, 1},
    [VISUM_U16] = {"uint16", 'u', "H", DL_UINT, 2},
    [VISUM_S16] = {"int16", 'i', "h", DL_INT, 2},
    [VISUM_U32] = {"uint32", 'u', "I", DL_UINT, 4},
    [VISUM_S32] = {"int32", 'i', "i", DL_INT, 4},
    [VISUM_F32] = {"float32", 'f', "f", DL_FLOAT, 4},
    [VISUM_F64] = {"float64", 'f', "d", DL_FLOAT, 8},
    [VISUM_F16] = {"float16", 'f', "e", DL_FLOAT, 2},
    [VISUM_BF16] = {"bfloat16", 0, NULL, DL_BFLOAT, 2},
    [VISUM_U64] = {"uint64", 'u', "L", DL_UINT, 8},
    [VISUM_S64] = {"int64", 'i', "l", DL_INT, 8},
    [TYPE_BOOL] = {"bool", 'b', "?", DL_BOOL, 1},
};

bool load_dtypes(PyObject *numpy)
{
    for (int i = 0; i < COUNT(element_types); i++) {
        element_type *type = &element_types[i];
        type->dtype = type->kind ? PyObject_CallMethod(numpy, "dtype", "s", type->name)
                                 : PyUnicode_FromString(type->name);
        if (!type->dtype)
            return false;
    }
    return true;
}

int type_of_kind(char kind, int64_t size)
{
    for (int i = 0; kind && i < COUNT(element_types); i++)
        if (element_types[i].kind == kind && element_types[i].size == size)
            return i;
    return -1;
}

int type_of_format(const char *format, int64_t size)
{
    if (*format == '@' || *format == '=' || *format == '<')
        format++;
    if (!*format || format[1])
        return -1;
    switch (*format) {
    case 'B':
    case 'H':
    case 'I':
    case 'L':
    case 'Q': return type_of_kind('u', size);
    case 'b':
    case 'h':
    case 'i':
    case 'l':
    case 'q': return type_of_kind('i', size);
    case 'e':
    case 'f':
    case 'd': return type_of_kind('f', size);
    case '?': return TYPE_BOOL;
    default: return -1;
    }
}

bool read_dtype(int *type, PyObject *dtype)
{
    for (*type = 0; *type < TYPE_COUNT; ++*type)
        if (dtype == element_types[*type].dtype ||
            (PyUnicode_Check(dtype) &&
             PyUnicode_CompareWithASCIIString(dtype, visum_type_name(*type)) == 0))
            return true;
    PyObject *name = PyObject_CallMethod(shared.frameworks, "dtype_name", "(O)", dtype);
    if (!name)
        return false;
    *type = 0;
    while (*type < COUNT(element_types) &&
           PyUnicode_CompareWithASCIIString(name, element_types[*type].name) != 0)
        ++*type;
    const bool known = *type < COUNT(element_types) ||
                       fail(PyExc_TypeError, "dtype is %U, which visum does not take", name);
    Py_DECREF(name);
    return known;
}
