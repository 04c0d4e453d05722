/* Calls any operation with any views and options. A zero in the input always stands for the usual
 * thing, so that most calls are nearly right. Each is tried in a dry run, and if it passes and is
 * small, against the reference. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "fuzz/compare.h"

enum { MAX_VALUES = 48, SMALL_ELEMENTS = 1500, SMALL_SCRATCH = 16 << 20, SMALL_WORK = 1 << 21 };

typedef struct input {
    const uint8_t *next, *end;
} input;

typedef struct drawn_call {
    const visum_op *op;
    operands inputs;
    visum_any_options options;
    double values[VISUM_MAX_OPERANDS * 2][MAX_VALUES]; /* for scalars, then for options */
} drawn_call;

static uint8_t take(input *from)
{
    return from->next < from->end ? *from->next++ : 0;
}

static int64_t take_size(input *from, int64_t usual)
{
    const uint8_t choice = take(from);
    if (choice < 192)
        return choice % 48 ? choice % 48 : usual;
    const uint64_t power = (uint64_t)1 << (choice - 192);
    return (int64_t)(power + take(from) % 4 - 2);
}

static double take_number(input *from, double usual, double least, double most)
{
    const double edges[] = {
        usual,    least,   most,     least - 1, most + 1,        least + 1, most - 1, NAN,
        DBL_MIN,  FLT_MAX, INFINITY, -INFINITY, (double)FLT_MIN, 1e-9,      1e9,      -1e9,
        -DBL_MAX, DBL_MAX, 0,        -1};
    const uint8_t choice = take(from);
    if (choice < VISUM_COUNT(edges))
        return edges[choice];
    return choice < 128 ? choice % 32 : choice < 192 ? (int8_t)take(from) / 16.0 : take(from) * 3;
}

static int32_t take_whole(input *from, const visum_option *option)
{
    const double number = take_number(from, option->initial, option->min, option->max);
    return (int32_t)fmin(fmax(number, INT32_MIN), INT32_MAX);
}

static void take_values(input *from, double *values, int64_t count, double least, double most)
{
    for (int64_t i = 0; i < count; i++)
        values[i] = take_number(from, i % 4 == 0, least, most);
}

static void take_option(input *from, const visum_option *option, void *field, double *values)
{
    if (option->kind == VISUM_OPTION_REAL) {
        *(double *)field = take_number(from, option->initial, option->min, option->max);
    } else if (option->kind == VISUM_OPTION_LIST) {
        const visum_list list = *(visum_list *)field = (visum_list){values, take(from) % 33};
        take_values(from, values, list.count, option->min, option->max);
    } else if (option->kind == VISUM_OPTION_MATRIX) {
        const int64_t rows = take(from) % 7, columns = take(from) % 8;
        *(visum_matrix *)field = (visum_matrix){values, rows, columns};
        take_values(from, values, rows * columns, option->min, option->max);
    } else {
        for (int i = 0; i <= (option->kind == VISUM_OPTION_PAIR); i++)
            ((int32_t *)field)[i] = take_whole(from, option);
    }
}

static visum_image take_shape(input *from, const visum_operand *operand, visum_image usual)
{
    const uint8_t type = take(from) % 16;
    if (!(operand->types >> usual.type & 1))
        usual.type = __builtin_ctzll(operand->types);
    usual.type = type ? type - 2 : usual.type;
    usual.width = take_size(from, usual.width);
    usual.height = take_size(from, usual.height);
    usual.channels = take_size(from, visum_max(operand->min_channels, 1));
    usual.batch = take_size(from, usual.batch);
    if (visum_check_shape(&usual, "") < 0)
        return usual;
    return visum_dense_image(usual.type, usual.width, usual.height, usual.channels, usual.batch);
}

static void take_call(input *from, drawn_call *call)
{
    const visum_op *op = call->op;
    visum_op_init_options(op, &call->options, op->options_size);
    for (int i = 0; i < op->option_count; i++)
        take_option(from, visum_op_option(op, i),
                    call->options.bytes + visum_op_option(op, i)->offset,
                    call->values[VISUM_MAX_OPERANDS + i % VISUM_MAX_OPERANDS]);
    visum_image usual = {.width = 12, .height = 10, .batch = 1};
    for (int i = 0; i < op->input_count; i++) {
        const visum_operand *operand = visum_op_input(op, i);
        const uint8_t form = take(from) % 8;
        visum_image *image = &call->inputs.images[i];
        if (form == 7) {
            *image = visum_scalar(call->values[i], take(from) % 6);
            take_values(from, call->values[i], image->channels, -255, 255);
        } else {
            *image = take_shape(from, operand, usual);
            usual = i || visum_check_shape(image, "") < 0 ? usual : *image;
        }
        call->inputs.given[i] = form == 6 || (operand->optional && !form) ? NULL : image;
    }
}

/* The images with no data, one of them with strides from the input. */
static size_t dry_run(input from, const drawn_call *call, const visum_image *shapes,
                      const char *device)
{
    visum_image views[2][VISUM_MAX_OPERANDS];
    const visum_image *given[2][VISUM_MAX_OPERANDS] = {{NULL}};
    memcpy(views[0], call->inputs.images, sizeof views[0]);
    memcpy(views[1], shapes, sizeof views[1]);
    for (int i = 0; i < VISUM_MAX_OPERANDS; i++) {
        given[0][i] = call->inputs.given[i] ? &views[0][i] : NULL;
        given[1][i] = &views[1][i];
    }
    const uint8_t which = take(&from);
    visum_image *view = &views[which % 2][which / 2 % 3];
    int64_t *strides[] = {&view->pixel_stride, &view->row_stride, &view->channel_stride,
                          &view->batch_stride};
    for (int i = 0; i < VISUM_COUNT(strides); i++) {
        const uint64_t stride = (uint64_t)take_size(&from, *strides[i]);
        *strides[i] = (int64_t)(which >> (4 + i) & 1 ? -stride : stride);
    }
    visum_stream *counter = NULL;
    must(visum_stream_create_counting(&counter, device));
    const bool passes =
        accepted(visum_op_run(call->op, counter, given[0], given[1], &call->options));
    const size_t scratch = passes ? visum_stream_scratch_peak(counter) : SIZE_MAX;
    visum_stream_destroy(counter);
    return scratch;
}

static bool is_cheap(const drawn_call *call, const visum_image *shapes)
{
    int64_t elements = 0, reach = 0;
    for (int i = 0; i < call->op->input_count; i++)
        if (call->inputs.given[i])
            elements = visum_max(elements, element_count(call->inputs.given[i]));
    for (int i = 0; i < call->op->output_count; i++)
        elements = visum_max(elements, element_count(&shapes[i]) /
                                           (visum_is_small(visum_op_output(call->op, i)) ? 64 : 1));
    must(visum_op_reach(call->op, &call->options, &reach));
    return elements <= SMALL_ELEMENTS &&
           (double)elements * pow((double)visum_max(reach, 1), 3) <= SMALL_WORK;
}

static void run_with_data(drawn_call *call, const visum_image *shapes, const char *device,
                          uint8_t seed)
{
    random_state random = {seed};
    for (int i = 0; i < call->op->input_count; i++) {
        visum_image *image = &call->inputs.images[i];
        if (call->inputs.given[i] && !visum_is_scalar(image)) {
            *image = dense_host_image(image);
            draw_contents(image, seed % CONTENTS_KINDS, &random);
        }
    }
    compare_with_reference(device, call->op, &call->inputs, shapes, &call->options);
    free_operands(&call->inputs);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const devices[] = {"cpu", "cpu:baseline", "cuda:0", "cuda:1"};
    input from = {data, data + size};
    const visum_op_def *op = tested_op(take(&from));
    if (!op)
        return 0;
    const char *device = devices[take(&from) % VISUM_COUNT(devices)];
    const uint8_t seed = take(&from);
    drawn_call call = {.op = &op->info};
    visum_image shapes[VISUM_MAX_OPERANDS] = {0};
    take_call(&from, &call);
    const bool spares_standin = !standin_can_run(op) || seed < 224; /* which is slow */
    if (accepted(visum_op_shapes(call.op, call.inputs.given, &call.options, shapes)) &&
        dry_run(from, &call, shapes, device) <= SMALL_SCRATCH && is_cheap(&call, shapes))
        run_with_data(&call, shapes, spares_standin ? devices[seed % 2] : device, seed);
    return 0;
}
