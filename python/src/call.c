/* One call of an operation: its arrays in, the choice of a stream, the work, and its results out.
 */
#include "module.h"

/* The inputs, and then the outputs. */
typedef struct call {
    const visum_op *op;
    const arguments *given;
    int inputs, count;
    int per_input;            /* above 1 if the inputs are lists, which then follow one another */
    PyObject *const *objects; /* of the inputs */
    operand *operands;        /* with no object where an input is absent */
    visum_image *images;      /* set only for those that have one */
    visum_image *moved;       /* room for as many, where the work is */
    const visum_image **list; /* and for the address of the one that is used */
    const operand *first;     /* the first input that is an array */
    axes input_axes;          /* its own */
    PyObject *given_outputs[MAX_OPERANDS]; /* borrowed; NULL for a new one */
    placement place;
    stream_object *worker; /* owned */
    bool worker_is_idle_stream, has_no_boxes;
} call;

static const char *operand_name(const call *c, int index)
{
    return index < c->inputs ? c->given->input_names[index / c->per_input] : "out";
}

static bool is_scalar(PyObject *object)
{
    return PyLong_Check(object) || PyFloat_Check(object) || PyTuple_Check(object) ||
           PyList_Check(object) || PyObject_TypeCheck(object, (PyTypeObject *)shared.numpy_scalar);
}

static bool import_scalar(call *c, int index)
{
    operand *scalar = &c->operands[index];
    *scalar = (operand){.view.gpu = HOST,
                        .kind = ARRAY_SCALAR,
                        .object = read_numbers(c->objects[index], operand_name(c, index))};
    if (scalar->object)
        c->images[index] =
            visum_scalar((double *)PyByteArray_AsString(scalar->object),
                         PyByteArray_Size(scalar->object) / (Py_ssize_t)sizeof(double));
    return scalar->object;
}

static bool is_list_kind(visum_operand_kind kind)
{
    return kind == VISUM_OPERAND_BOXES || kind == VISUM_OPERAND_POINTS ||
           kind == VISUM_OPERAND_VECTOR;
}

/* The library has no empty images. A row of zeros is no box, and so means the same. */
static void fill_empty_list(call *c, int index, visum_operand_kind kind)
{
    static int64_t zeros[4];
    visum_image *list = &c->images[index];
    c->has_no_boxes |= kind == VISUM_OPERAND_BOXES && !list->height && list->width == 4;
    if (c->has_no_boxes && !(list->width && list->height))
        *list = (visum_image){.data = zeros,
                              .type = list->type,
                              .width = list->width ? list->width : 1,
                              .height = 1,
                              .channels = list->channels,
                              .batch = list->batch,
                              .pixel_stride = (int64_t)visum_type_size(list->type)};
}

static bool import_input(call *c, int index)
{
    const char *name = operand_name(c, index);
    const array_view *view = &c->operands[index].view;
    const visum_operand_kind kind = visum_op_input(c->op, index / c->per_input)->kind;
    if (kind == VISUM_OPERAND_VALUE && is_scalar(c->objects[index]))
        return import_scalar(c, index);
    if (!import_array(&c->operands[index], c->objects[index], name, false, &c->place))
        return false;
    /* A result that is an image would come back as uint8. */
    if (view->type == TYPE_BOOL && (kind == VISUM_OPERAND_IMAGE || kind == VISUM_OPERAND_TABLE) &&
        visum_op_output(c->op, 0)->kind == VISUM_OPERAND_IMAGE)
        return fail(PyExc_TypeError,
                    "%s has type bool, which is for masks, arithmetic and statistics", name);
    const bool may_lack_axes =
        c->first && (kind == VISUM_OPERAND_MASK ||
                     (kind == VISUM_OPERAND_VALUE && view->rank < c->first->view.rank));
    axes order = {""};
    if (kind == VISUM_OPERAND_TABLE)
        order = find_table_axes(view);
    else if (kind == VISUM_OPERAND_PLANE || kind == VISUM_OPERAND_MAP)
        order = find_plane_axes(view);
    else if (kind == VISUM_OPERAND_FLOW && c->first)
        order = find_flow_axes(view, c->input_axes);
    else if (is_list_kind(kind))
        order = find_list_axes(view, kind);
    else if (may_lack_axes)
        order = find_mask_axes(view, c->input_axes, &c->images[c->first - c->operands]);
    else if (!find_axes(&order, view, name, c->given->layout))
        return false;
    if (!c->first) {
        c->first = &c->operands[index];
        c->input_axes = order;
    }
    set_image(&c->images[index], view, order);
    if (is_list_kind(kind))
        fill_empty_list(c, index, kind);
    return true;
}

static bool import_inputs(call *c)
{
    PyObject *stream = c->given->stream;
    if (stream && !(Py_IS_TYPE(stream, stream_type) && ((stream_object *)stream)->gpu == HOST))
        c->place.requested = stream;
    for (int i = 0; i < c->inputs; i++)
        if (c->objects[i] && !import_input(c, i))
            return false;
    if (!c->first)
        fail(PyExc_TypeError, "%s() needs at least one array", c->op->name);
    return c->first;
}

/* A result is of the kind of the first input, and lies where that does. */
static PyObject *make_output(call *c, const array_view *model)
{
    const operand *first = c->first;
    const element_type *type = &element_types[model->type];
    if (first->kind == ARRAY_NUMPY) {
        PyObject *shape = tuple_of(model->shape, model->rank);
        PyObject *array =
            shape ? PyObject_CallFunctionObjArgs(shared.numpy_empty, shape, type->dtype, NULL)
                  : NULL;
        Py_XDECREF(shape);
        return array;
    }
    if (first->kind == ARRAY_FRAMEWORK) {
        PyObject *array = PyObject_CallMethod(first->framework, "empty", "ONs", first->object,
                                              tuple_of(model->shape, model->rank), type->name);
        if (array != Py_None)
            return array;
        Py_DECREF(array);
    }
    return (PyObject *)new_image(model, first->view.gpu == HOST ? NULL : c->place.stream);
}

static bool prepare_output(call *c, int index, const visum_image *shape, PyObject *given)
{
    const axes order = find_result_axes(visum_op_output(c->op, index), c->input_axes, shape);
    array_view model = {0};
    describe_result(&model, shape, order);
    operand *output = &c->operands[c->inputs + index];
    c->given_outputs[index] = given;
    PyObject *array = given ? Py_NewRef(given) : make_output(c, &model);
    const bool ok = array && import_array(output, array, "out", true, &c->place) &&
                    conform(&output->view, &model, "out");
    Py_XDECREF(array);
    if (ok)
        set_image(&c->images[c->inputs + index], &output->view, order);
    return ok;
}

static void list_images(const call *c)
{
    for (int i = 0; i < c->count; i++)
        c->list[i] = c->operands[i].object ? &c->images[i] : NULL;
}

/* The results of lists are one batch. */
static bool find_shapes(const call *c, visum_image *shapes)
{
    list_images(c);
    if (c->per_input == 1)
        return succeeded(visum_op_shapes(c->op, c->list, &c->given->options->data, shapes));
    int64_t batch = 0;
    /* The first comes last and gives the shape, so that an odd one is blamed for differing. */
    for (int i = c->per_input - 1; i >= 0; i--) {
        const visum_image *planes[] = {c->list[i], c->list[c->per_input + i]};
        if (!succeeded(visum_op_shapes(c->op, planes, &c->given->options->data, shapes)))
            return false;
        batch += shapes->batch;
    }
    shapes->batch = batch;
    return true;
}

static bool prepare_outputs(call *c)
{
    visum_image shapes[MAX_OPERANDS];
    if (!find_shapes(c, shapes))
        return false;
    PyObject *out = c->given->out;
    const int count = c->op->output_count;
    const bool is_tuple = out && PyTuple_Check(out);
    if (out && (is_tuple ? PyTuple_Size(out) : 1) != count)
        return fail(PyExc_TypeError,
                    "%s() has %d result%s, so out must be a tuple of as many arrays", c->op->name,
                    count, count == 1 ? "" : "s");
    for (int i = 0; i < count; i++)
        if (!prepare_output(c, i, &shapes[i],
                            is_tuple ? unless_none(PyTuple_GetItem(out, i)) : out))
            return false;
    return true;
}

static bool names_any_gpu(PyObject *name)
{
    return PyUnicode_CompareWithASCIIString(name, "cuda") == 0 ||
           PyUnicode_CompareWithASCIIString(name, "auto") == 0;
}

/* `device` is a name, or NULL. */
static bool choose_worker_on(call *c, PyObject *device)
{
    PyObject *stream = c->given->stream;
    stream_object *of_arrays = c->place.stream;
    int gpu = c->first->view.gpu;
    if (device && of_arrays && names_any_gpu(device))
        gpu = of_arrays->gpu;
    else if (device && !find_device(&gpu, device))
        return false;

    const bool follows_arrays = of_arrays && (stream ? c->place.requested != NULL : gpu != HOST);
    c->worker_is_idle_stream = !follows_arrays && !stream;
    c->worker = follows_arrays ? (stream_object *)Py_NewRef((PyObject *)of_arrays)
                : stream       ? stream_from_object(stream, gpu == HOST ? 0 : gpu)
                               : take_idle_stream(device);
    if (c->worker && device && c->worker->gpu != gpu)
        return fail(PyExc_ValueError, "device is %R, but the %s on another", device,
                    stream ? "stream is" : "arrays are");
    return c->worker;
}

static bool choose_worker(call *c)
{
    PyObject *device = c->given->device ? device_from_object(c->given->device) : NULL;
    const bool ok = (device || !c->given->device) && choose_worker_on(c, device);
    Py_XDECREF(device);
    return ok;
}

/* The library itself reads lists from the host, and writes small results there. */
static bool must_move(const call *c, int index)
{
    const operand *array = &c->operands[index];
    if (!array->object || array->kind == ARRAY_SCALAR ||
        (array->view.gpu == HOST) == (c->worker->gpu == HOST))
        return false;
    if (array->view.gpu != HOST)
        return true;
    return index < c->inputs
               ? !is_list_kind(visum_op_input(c->op, index / c->per_input)->kind)
               : visum_op_output(c->op, index - c->inputs)->kind == VISUM_OPERAND_IMAGE;
}

static bool check_places(const call *c)
{
    for (int i = 0; i < c->count && !c->given->device && !c->given->stream; i++)
        if (must_move(c, i))
            return fail(PyExc_ValueError,
                        "%s is on %s, but %s is not; move it, or pass device= to have that done",
                        operand_name(c, i), c->worker->gpu == HOST ? "a GPU" : "the CPU",
                        operand_name(c, (int)(c->first - c->operands)));
    return true;
}

static visum_status run(const call *c)
{
    const void *options = &c->given->options->data;
    if (c->per_input == 1)
        return visum_op_run(c->op, c->worker->stream, c->list, c->list + c->inputs, options);
    for (int i = 0; i < c->inputs; i++)
        if (c->list[i])
            c->moved[i] = *c->list[i];
    return visum_preprocess(c->worker->stream, c->moved,
                            c->list[c->per_input] ? c->moved + c->per_input : NULL, c->per_input,
                            c->list[c->inputs], options);
}

/* Without the GIL. `mover` is the GPU stream, if there is one. */
static visum_status work(const call *c, visum_stream *mover)
{
    visum_image *moved = c->moved;
    const visum_image **list = c->list;
    list_images(c);
    visum_status status = VISUM_OK;
    for (int i = 0; i < c->count && status >= 0; i++) {
        if (!must_move(c, i))
            continue;
        status = visum_image_alloc_like(&moved[i],
                                        visum_stream_ordered_allocator(c->worker->stream), list[i]);
        list[i] = status >= 0 ? &moved[i] : NULL;
        if (status >= 0 && (i < c->inputs || visum_op_keeps_output(c->op, list, i - c->inputs)))
            status = visum_copy(mover, &c->images[i], &moved[i]);
    }
    for (int i = 0; i < c->op->output_count && status >= 0; i++)
        if (!c->given_outputs[i] && visum_op_keeps_output(c->op, list, i))
            status = visum_fill(c->worker->stream, list[c->inputs + i], &(double){0}, 1);
    if (status >= 0)
        status = run(c);
    bool waits = false;
    for (int i = 0; i < c->count; i++) {
        if (list[i] == &moved[i] && i >= c->inputs && status >= 0)
            status = visum_copy(mover, &moved[i], &c->images[i]);
        if (list[i] == &moved[i])
            visum_image_free(&moved[i]);
        waits |= i >= c->inputs && c->operands[i].unordered && !c->given->stream;
    }
    /* Nothing else would order the readers of such an output after our work. */
    return status >= 0 && waits ? visum_stream_synchronize(mover) : status;
}

static bool hold_arrays(call *c)
{
    stream_object *stream = c->place.stream;
    PyObject *objects[HELD_AT_ONCE];
    int count = 0;
    int64_t bytes = 0;
    for (int i = 0; i < c->count; i++) {
        const operand *array = &c->operands[i];
        if (count == HELD_AT_ONCE) {
            if (!hold_until_done(stream, objects, count, bytes))
                return false;
            bytes = count = 0;
        }
        if (needs_holding(array, stream)) {
            objects[count++] = array->keeper;
            bytes += element_count(&array->view) * element_types[array->view.type].size;
        }
        if (i >= c->inputs && array->kind == ARRAY_IMAGE && array->view.gpu != HOST) {
            image_object *root = (image_object *)array->keeper;
            PyObject *earlier = (PyObject *)root->ready;
            root->ready = (stream_object *)Py_NewRef((PyObject *)stream);
            Py_DECREF(earlier);
        }
    }
    return hold_until_done(stream, objects, count, bytes);
}

static bool execute(call *c)
{
    stream_object *mover = c->place.stream ? c->place.stream : c->worker;
    PyThreadState *thread = enter_streams(mover, c->worker);
    const visum_status status = work(c, mover->stream);
    leave_streams(mover, c->worker, thread);
    if (succeeded(status))
        return !c->place.stream || hold_arrays(c);
    /* Part of the work may have been queued. */
    PyObject *type = NULL, *value = NULL, *traceback = NULL;
    PyErr_Fetch(&type, &value, &traceback);
    if (c->place.stream)
        hold_arrays(c);
    PyErr_Restore(type, value, traceback);
    return false;
}

static PyObject *finish_output(const call *c, int index)
{
    const operand *first = c->first, *output = &c->operands[c->inputs + index];
    if (c->given_outputs[index])
        return Py_NewRef(output->object);
    if (first->kind == ARRAY_FRAMEWORK && output->kind == ARRAY_IMAGE)
        return PyObject_CallMethod(first->framework, "adopt", "OO", first->object, output->object);
    /* As NumPy's own reductions do, give a scalar rather than an array of no dimensions. */
    if (output->kind == ARRAY_NUMPY && !output->view.rank)
        return PyObject_GetItem(output->object, shared.empty_tuple);
    return Py_NewRef(output->object);
}

static PyObject *collect_results(const call *c)
{
    const int count = c->op->output_count;
    if (count == 1)
        return finish_output(c, 0);
    PyObject *results = PyTuple_New(count);
    for (int i = 0; results && i < count; i++) {
        PyObject *result = finish_output(c, i);
        if (!result || PyTuple_SetItem(results, i, result) < 0)
            Py_CLEAR(results);
    }
    return results;
}

static PyObject *complete(call *c)
{
    const bool ok =
        import_inputs(c) && prepare_outputs(c) && choose_worker(c) && check_places(c) && execute(c);
    PyObject *results = ok ? collect_results(c) : NULL;
    if (c->worker && c->worker_is_idle_stream)
        return_idle_stream(c->worker);
    else
        Py_XDECREF((PyObject *)c->worker);
    for (int i = 0; i < c->count; i++)
        clear_operand(&c->operands[i]);
    Py_XDECREF((PyObject *)c->place.stream);
    return results;
}

PyObject *run_operation(const visum_op *op, const arguments *given)
{
    /* Only what the operation needs is cleared, which shows in a call of under a microsecond. */
    operand operands[2 * MAX_OPERANDS];
    visum_image images[2 * MAX_OPERANDS], moved[2 * MAX_OPERANDS];
    const visum_image *list[2 * MAX_OPERANDS];
    call c = {op,    given,         op->input_count, op->input_count + op->output_count,
              1,     given->inputs, operands,        images,
              moved, list};
    memset(operands, 0, (size_t)c.count * sizeof *operands);
    return complete(&c);
}

PyObject *run_on_lists(const visum_op *op, const arguments *given, PyObject *const *objects,
                       int length)
{
    const size_t count = 2 * (size_t)length + 1;
    call c = {op,
              given,
              2 * length,
              (int)count,
              length,
              objects,
              PyMem_Calloc(count, sizeof(operand)),
              PyMem_Calloc(count, sizeof(visum_image)),
              PyMem_Calloc(count, sizeof(visum_image)),
              (const visum_image **)PyMem_Calloc(count, sizeof(void *))};
    PyObject *result =
        c.operands && c.images && c.moved && c.list ? complete(&c) : PyErr_NoMemory();
    PyMem_Free(c.operands);
    PyMem_Free(c.images);
    PyMem_Free(c.moved);
    PyMem_Free((void *)c.list);
    return result;
}
