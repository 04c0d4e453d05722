/* A Python function for each entry of the table of operations. */
#include "module.h"

enum { COMMON_KEYWORDS = 4, MAX_KEYWORDS = 40, MAX_LIST_LENGTH = 1 << 20 };

/* The state of a function's `self`. That is a module, so that the function prints and pickles as a
 * plain one. */
typedef struct binding {
    const visum_op *op;
    visum_expression *expression; /* one of these owns `op`, if that is not of the table */
    visum_cascade *cascade;
    PyObject *video; /* a capsule, which two functions share */
    PyMethodDef method;
    PyObject *result_type; /* a named tuple, if there are several results */
    /* The inputs, then out, device, stream and layout, then the options. */
    PyObject *keywords[MAX_KEYWORDS];
    int keyword_count;
    int positional[MAX_KEYWORDS], positional_count; /* indices of those */
    const char *input_names[MAX_OPERANDS];
    bool takes_lists;
} binding;

static void free_binding(void *self)
{
    binding *bound = PyModule_GetState(self);
    for (int i = 0; bound && i < MAX_KEYWORDS; i++)
        Py_XDECREF(bound->keywords[i]);
    visum_expression_destroy(bound ? bound->expression : NULL);
    visum_cascade_destroy(bound ? bound->cascade : NULL);
    Py_XDECREF(bound ? bound->video : NULL);
}

static PyModuleDef binding_definition = {PyModuleDef_HEAD_INIT, "visum", NULL, sizeof(binding),
                                         .m_free = free_binding};

static const char *input_name(const visum_op *op, int index)
{
    const char *name = visum_op_input(op, index)->name;
    return strcmp(name, "src") == 0 && visum_op_find(op->name) ? "image" : name;
}

static int find_keyword(const binding *bound, PyObject *keyword)
{
    for (int i = 0; i < bound->keyword_count; i++)
        if (bound->keywords[i] == keyword)
            return i;
    for (int i = 0; i < bound->keyword_count; i++)
        if (PyUnicode_Compare(bound->keywords[i], keyword) == 0)
            return i;
    return -1;
}

/* `index` is among the keywords. */
static bool set_argument(const binding *bound, arguments *given, int index, PyObject *value)
{
    PyObject **const common[COMMON_KEYWORDS] = {&given->out, &given->device, &given->stream,
                                                &given->layout};
    const int past_inputs = index - bound->op->input_count;
    if (past_inputs >= COMMON_KEYWORDS)
        return set_option(given->options, visum_op_option(bound->op, past_inputs - COMMON_KEYWORDS),
                          value);
    *(past_inputs < 0 ? &given->inputs[index] : common[past_inputs]) = unless_none(value);
    return true;
}

static bool set_keyword(const binding *bound, arguments *given, Py_ssize_t positional,
                        PyObject *keyword, PyObject *value)
{
    const int index = find_keyword(bound, keyword);
    if (index < 0)
        return fail(PyExc_TypeError, "%s() got an unexpected keyword argument %R", bound->op->name,
                    keyword);
    for (Py_ssize_t i = 0; i < positional; i++)
        if (bound->positional[i] == index)
            return fail(PyExc_TypeError, "%s() got multiple values for argument %R",
                        bound->op->name, keyword);
    return set_argument(bound, given, index, value);
}

static bool parse_arguments(const binding *bound, arguments *given, PyObject *const *values,
                            Py_ssize_t positional, PyObject *keywords)
{
    const visum_op *op = bound->op;
    if (positional > bound->positional_count)
        return fail(PyExc_TypeError,
                    "%s() takes at most %d positional argument%s; give options by name", op->name,
                    bound->positional_count, bound->positional_count == 1 ? "" : "s");
    visum_op_init_options(op, &given->options->data, op->options_size);
    for (Py_ssize_t i = 0; i < positional; i++)
        if (!set_argument(bound, given, bound->positional[i], values[i]))
            return false;
    const Py_ssize_t named = keywords ? PyTuple_Size(keywords) : 0;
    for (Py_ssize_t i = 0; i < named; i++)
        if (!set_keyword(bound, given, positional, PyTuple_GetItem(keywords, i),
                         values[positional + i]))
            return false;
    for (int i = 0; i < op->input_count; i++)
        if (!given->inputs[i] && !visum_op_input(op, i)->optional)
            return fail(PyExc_TypeError, "%s() needs %s as '%s'", op->name,
                        visum_op_input(op, i)->kind == VISUM_OPERAND_VALUE ? "a value" : "an array",
                        input_name(op, i));
    return true;
}

/* tuple.__new__(type, results), which is several times faster than the type's own. */
static PyObject *name_results(PyObject *type, PyObject *results)
{
    const newfunc make = __extension__(newfunc) PyType_GetSlot(&PyTuple_Type, Py_tp_new);
    PyObject *args = PyTuple_Pack(1, results);
    PyObject *named = args ? make((PyTypeObject *)type, args, NULL) : NULL;
    Py_XDECREF(args);
    Py_DECREF(results);
    return named;
}

static bool is_list(PyObject *object)
{
    return PyList_Check(object) || PyTuple_Check(object);
}

/* The images and then any chroma planes, as one tuple, which nothing else can change. */
static PyObject *join_lists(PyObject *images, PyObject *chromas)
{
    const Py_ssize_t length = PySequence_Size(images);
    if (length < 1 || length > MAX_LIST_LENGTH)
        return PyErr_Format(PyExc_ValueError,
                            "image is a list of %zd; it must hold from 1 to %d arrays", length,
                            MAX_LIST_LENGTH);
    if (chromas && (!is_list(chromas) || PySequence_Size(chromas) != length))
        return PyErr_Format(PyExc_ValueError, "chroma must be a list of %zd arrays, as image is",
                            length);
    PyObject *first = PySequence_Tuple(images),
             *second =
                 first ? chromas ? PySequence_Tuple(chromas) : Py_NewRef(shared.empty_tuple) : NULL;
    PyObject *joined = second ? PySequence_Concat(first, second) : NULL;
    Py_XDECREF(first);
    Py_XDECREF(second);
    return joined;
}

static PyObject *run_bound(const binding *bound, const arguments *given)
{
    if (!bound->takes_lists || !given->inputs[0] || !is_list(given->inputs[0]))
        return run_operation(bound->op, given);
    PyObject *joined = join_lists(given->inputs[0], given->inputs[1]);
    if (!joined)
        return NULL;
    const Py_ssize_t count = PyTuple_Size(joined), length = given->inputs[1] ? count / 2 : count;
    PyObject **objects = (PyObject **)PyMem_Calloc(2 * (size_t)length, sizeof(void *));
    for (Py_ssize_t i = 0; objects && i < count; i++)
        objects[i] = PyTuple_GetItem(joined, i);
    PyObject *result =
        objects ? run_on_lists(bound->op, given, objects, (int)length) : PyErr_NoMemory();
    PyMem_Free((void *)objects);
    Py_DECREF(joined);
    return result;
}

static PyObject *call_operation(PyObject *self, PyObject *const *values, Py_ssize_t positional,
                                PyObject *keywords)
{
    const binding *bound = PyModule_GetState(self);
    option_values options;
    options.lists = NULL;
    arguments given = {.input_names = bound->input_names, .options = &options};
    PyObject *results = parse_arguments(bound, &given, values, positional, keywords)
                            ? run_bound(bound, &given)
                            : NULL;
    Py_XDECREF(options.lists);
    return results && bound->result_type ? name_results(bound->result_type, results) : results;
}

/* The inputs; or the required ones, and then the options that have a position. */
static void list_positional(binding *bound)
{
    const visum_op *op = bound->op;
    int options = 0, count = 0;
    for (int i = 0; i < op->option_count; i++)
        options += visum_op_option(op, i)->position > 0;
    for (int i = 0; i < op->input_count; i++)
        if (!options || !visum_op_input(op, i)->optional)
            bound->positional[count++] = i;
    for (int i = 0; i < op->option_count; i++)
        if (visum_op_option(op, i)->position)
            bound->positional[count + visum_op_option(op, i)->position - 1] =
                op->input_count + COMMON_KEYWORDS + i;
    bound->positional_count = count + options;
}

static bool list_keywords(binding *bound)
{
    static const char *const common[COMMON_KEYWORDS] = {"out", "device", "stream", "layout"};
    const visum_op *op = bound->op;
    const int count = op->input_count + COMMON_KEYWORDS + op->option_count;
    if (count > MAX_KEYWORDS || op->input_count > MAX_OPERANDS || op->output_count > MAX_OPERANDS ||
        op->options_size > sizeof(((option_values *)0)->data))
        return fail(PyExc_SystemError, "%s has more arguments than the module allows for",
                    op->name);
    for (int i = 0; i < count; i++) {
        const int past_inputs = i - op->input_count;
        bound->keywords[i] = PyUnicode_InternFromString(
            past_inputs < 0 ? input_name(op, i)
            : past_inputs < COMMON_KEYWORDS
                ? common[past_inputs]
                : visum_op_option(op, past_inputs - COMMON_KEYWORDS)->name);
        if (!bound->keywords[i])
            return false;
    }
    bound->keyword_count = count;
    list_positional(bound);
    for (int i = 0; i < op->input_count; i++)
        bound->input_names[i] = input_name(op, i);
    return true;
}

/* bind(name, docstring, result_type) */
PyObject *module_bind(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *name = NULL, *doc = NULL;
    PyObject *result_type = NULL;
    if (!PyArg_ParseTuple(args, "ssO", &name, &doc, &result_type))
        return NULL;
    const visum_op *op = visum_op_find(name);
    if (!op)
        return PyErr_Format(PyExc_KeyError, "%s", name);
    PyObject *self = PyModule_Create(&binding_definition);
    if (!self)
        return NULL;
    /* Neither this module nor the arguments, which own the docstring and the type, is ever freed.
     */
    Py_INCREF(args);
    binding *bound = PyModule_GetState(self);
    *bound =
        (binding){.op = op,
                  .method = {op->name, METHOD(call_operation), METH_FASTCALL | METH_KEYWORDS, doc},
                  .result_type = unless_none(result_type),
                  .takes_lists = strcmp(name, "preprocess") == 0};
    PyObject *package = list_keywords(bound) ? PyModule_GetNameObject(self) : NULL;
    PyObject *function = package ? PyCFunction_NewEx(&bound->method, self, package) : NULL;
    Py_XDECREF(package);
    return function;
}

/* reach(function, arguments): of a function that this file has made, with those by name. */
PyObject *module_reach(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *function = NULL, *named = NULL, *key = NULL, *value = NULL;
    if (!PyArg_ParseTuple(args, "O!O!", &PyCFunction_Type, &function, &PyDict_Type, &named))
        return NULL;
    if (PyCFunction_GetFunction(function) != METHOD(call_operation))
        return PyErr_Format(PyExc_TypeError, "%R is no operation", function);
    const binding *bound = PyModule_GetState(PyCFunction_GetSelf(function));
    option_values options = {0};
    arguments given = {.options = &options};
    visum_op_init_options(bound->op, &options.data, bound->op->options_size);
    bool ok = true;
    for (Py_ssize_t at = 0; ok && PyDict_Next(named, &at, &key, &value);)
        ok = set_keyword(bound, &given, 0, key, value);
    int64_t reach = -1;
    ok = ok && succeeded(visum_op_reach(bound->op, bound->op->options_size ? &options.data : NULL,
                                        &reach));
    Py_XDECREF(options.lists);
    return ok ? PyLong_FromLongLong(reach) : NULL;
}

/* expression(text): a function whose keywords are the variables. */
PyObject *module_expression(PyObject *Py_UNUSED(module), PyObject *args)
{
    static PyMethodDef method = {"evaluate", METHOD(call_operation), METH_FASTCALL | METH_KEYWORDS};
    const char *text = NULL;
    PyObject *self =
        PyArg_ParseTuple(args, "s:evaluate", &text) ? PyModule_Create(&binding_definition) : NULL;
    if (!self)
        return NULL;
    binding *bound = PyModule_GetState(self);
    const bool parsed = succeeded(visum_expression_create(&bound->expression, text));
    bound->op = visum_expression_op(bound->expression);
    PyObject *function =
        parsed && list_keywords(bound) ? PyCFunction_NewEx(&method, self, NULL) : NULL;
    Py_DECREF(self);
    return function;
}

static bool load_cascade(visum_cascade **cascade, const char *bytes, size_t size, bool is_name)
{
    PyThreadState *thread = PyEval_SaveThread();
    const visum_status status = is_name ? visum_cascade_load(cascade, bytes)
                                        : visum_cascade_load_memory(cascade, bytes, size);
    PyEval_RestoreThread(thread);
    return succeeded(status);
}

/* cascade(bytes, is_name): a function that detects, and then the fields of visum_cascade_info. */
PyObject *module_cascade(PyObject *Py_UNUSED(module), PyObject *args)
{
    static PyMethodDef method = {"detect", METHOD(call_operation), METH_FASTCALL | METH_KEYWORDS};
    PyObject *source = NULL;
    int is_name = 0;
    PyObject *self = PyArg_ParseTuple(args, "Sp", &source, &is_name)
                         ? PyModule_Create(&binding_definition)
                         : NULL;
    if (!self)
        return NULL;
    binding *bound = PyModule_GetState(self);
    visum_cascade_info info = {sizeof info};
    const bool loaded = load_cascade(&bound->cascade, PyBytes_AsString(source),
                                     (size_t)PyBytes_Size(source), is_name) &&
                        succeeded(visum_cascade_describe(bound->cascade, &info));
    bound->op = visum_cascade_op(bound->cascade);
    PyObject *result =
        loaded && list_keywords(bound)
            ? Py_BuildValue("Ni(ii)iy", PyCFunction_NewEx(&method, self, NULL), info.is_lbp,
                            info.window.width, info.window.height, info.stages, info.path)
            : NULL;
    Py_DECREF(self);
    return result;
}

static void free_video(PyObject *capsule)
{
    visum_flow_destroy(PyCapsule_GetPointer(capsule, NULL));
}

static PyObject *bind_video(PyObject *capsule, bool with_cost)
{
    static PyMethodDef method = {"next", METHOD(call_operation), METH_FASTCALL | METH_KEYWORDS};
    PyObject *self = PyModule_Create(&binding_definition);
    if (!self)
        return NULL;
    binding *bound = PyModule_GetState(self);
    bound->video = Py_NewRef(capsule);
    bound->op = visum_flow_op(PyCapsule_GetPointer(capsule, NULL), with_cost);
    PyObject *function = list_keywords(bound) ? PyCFunction_NewEx(&method, self, NULL) : NULL;
    Py_DECREF(self);
    return function;
}

/* video(): two functions that take a video's next frame, of which the second also gives the cost.
 */
PyObject *module_video(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused))
{
    visum_flow *video = NULL;
    PyObject *capsule =
        succeeded(visum_flow_create(&video)) ? PyCapsule_New(video, NULL, free_video) : NULL;
    if (!capsule) {
        visum_flow_destroy(video);
        return NULL;
    }
    PyObject *plain = bind_video(capsule, false);
    PyObject *both = plain ? Py_BuildValue("NN", plain, bind_video(capsule, true)) : NULL;
    Py_DECREF(capsule);
    return both;
}

/* Appends a new reference, and drops the list if that fails. */
static PyObject *append(PyObject *list, PyObject *item)
{
    if (list && (!item || PyList_Append(list, item) < 0))
        Py_CLEAR(list);
    Py_XDECREF(item);
    return list;
}

static PyObject *describe_operand(const visum_operand *described, const char *name)
{
    static const char *const kinds[] = {"image", "mask", "vector", "scalar", "value", "table",
                                        "plane", "map",  "boxes",  "flow",   "points"};
    PyObject *types = PyList_New(0);
    for (int type = 0; types && type < TYPE_COUNT; type++)
        if (described->types >> type & 1)
            types = append(types, PyUnicode_FromString(element_types[type].name));
    return Py_BuildValue("sssNN(LL)", name, described->help, kinds[described->kind],
                         PyBool_FromLong(described->optional), types,
                         (long long)(described->min_channels ? described->min_channels : 1),
                         (long long)described->max_channels);
}

static PyObject *describe_option(const visum_option *option)
{
    static const char *const kinds[] = {"int",    "real", "choice", "list",
                                        "switch", "pair", "matrix"};
    PyObject *choices = PyList_New(0);
    for (int i = 0; choices && option->choices && option->choices[i]; i++)
        choices = append(choices, PyUnicode_FromString(option->choices[i]));
    return Py_BuildValue("sssdddNi", option->name, option->help, kinds[option->kind],
                         option->initial, option->min, option->max, choices, option->position);
}

static PyObject *describe_operation(const visum_op *op)
{
    PyObject *inputs = PyList_New(0), *outputs = PyList_New(0), *options = PyList_New(0);
    for (int i = 0; inputs && i < op->input_count; i++)
        inputs = append(inputs, describe_operand(visum_op_input(op, i), input_name(op, i)));
    for (int i = 0; outputs && i < op->output_count; i++)
        outputs =
            append(outputs, describe_operand(visum_op_output(op, i), visum_op_output(op, i)->name));
    for (int i = 0; options && i < op->option_count; i++)
        options = append(options, describe_option(visum_op_option(op, i)));
    return Py_BuildValue("sssNNN", op->name, op->summary, op->details, inputs, outputs, options);
}

PyObject *module_operation(PyObject *Py_UNUSED(module), PyObject *name)
{
    const char *text = PyUnicode_AsUTF8AndSize(name, NULL);
    const visum_op *op = visum_op_find(text);
    if (text && !op)
        PyErr_SetObject(PyExc_KeyError, name);
    return op ? describe_operation(op) : NULL;
}

/* The table, as the tuples that visum._table reads. */
PyObject *module_operations(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused))
{
    PyObject *list = PyList_New(0);
    for (int32_t i = 0; list && visum_op_at(i); i++)
        list = append(list, describe_operation(visum_op_at(i)));
    return list;
}
