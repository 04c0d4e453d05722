#include "support/cases.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "support/cascades.h"
#include "support/devices.h"
#include "support/guarded.h"

enum { LEAST_IN_ROUND = 72, USUAL_CHANNELS = 4 };

/* Between them, every primitive and way through the channels. Their sums of floats are exact. */
static const char *const expressions[] = {
    "a * 3 - b * b + 7, min(a, 100) - max(b, -3.5), -a",
    "select(a > b || a == 3, a // b, a % 7), !(a <= b) && a != 0",
    "clamp(floor(a / 3) + ceil(b / 7), -50, 200), round(a * 0.37), f16(a) + bf16(b)",
    "s64(a) * s64(b) * 4000000000 + s64(a), s32(a) >> u8(b), u16(a) << 3 ^ ~u8(b)",
    "tan(a) + asin(b / 256) + acos(a / 256) + atan(b) + a ** 3 + b ** 0.5",
    "stack(a[0], x(), y() + b[0]), any(a > b), f64(a[0]) * b",
    "sum(abs(s16(a) - s16(b)) > 25), mean(s32(a)), count(b)",
    "max(u8(b), abs(s16(a))), min(min(u8(a), ~s16(b)), 9), min(-s16(a)), max(~s16(b))",
    "min(a + 0.0), max(s32(b)), sum(f32(u8(a))), u8(a)",
    "mean(s64(a) << 55), sum(s64(b) << 50), mean(f64(s8(a)) * 7.022238808055922e305)",
};

static const visum_op_def *const unlisted[] = {
    &visum_op_def_group_rectangles, &visum_op_def_non_max_suppression,
    &visum_op_def_draw_rectangles, &visum_op_def_good_features, &visum_op_def_track_points};

static visum_cascade *cascades[RANDOM_CASCADES];

const visum_op_def *tested_op(int index)
{
    static visum_expression *made[VISUM_COUNT(expressions)];
    if (visum_op_at(index))
        return visum_op_def_of(visum_op_at(index));
    for (int i = 0; visum_op_at(i); i++)
        index--;
    if (index < VISUM_COUNT(expressions)) {
        if (!made[index])
            must(visum_expression_create(&made[index], expressions[index]));
        return visum_op_def_of(visum_expression_op(made[index]));
    }
    index -= VISUM_COUNT(expressions);
    if (index >= RANDOM_CASCADES)
        return index - RANDOM_CASCADES < VISUM_COUNT(unlisted) ? unlisted[index - RANDOM_CASCADES]
                                                               : NULL;
    if (!cascades[index])
        cascades[index] = random_cascade(index);
    return visum_op_def_of(visum_cascade_op(cascades[index]));
}

void release_tested_ops(void)
{
    for (int i = 0; i < RANDOM_CASCADES; i++)
        visum_cascade_destroy(cascades[i]);
    memset((void *)cascades, 0, sizeof cascades);
}

static bool detects(const visum_op_def *op)
{
    return op->cpu == visum_op_def_detect.cpu;
}

static int64_t count_trials(const visum_op_def *op)
{
    int64_t count = 0;
    while (op->trials && op->trials[count])
        count++;
    return visum_max(count, 1);
}

static int64_t count_types(const visum_operand *operand)
{
    return __builtin_popcountll(operand->types);
}

static visum_type nth_type(const visum_operand *operand, int64_t n)
{
    uint64_t types = operand->types;
    for (; n; n--)
        types &= types - 1;
    return __builtin_ctzll(types);
}

static int64_t least_channels(const visum_operand *operand)
{
    return visum_max(operand->min_channels, 1);
}

/* With no limit, the last choice stands for all larger counts. */
static int64_t count_channel_choices(const visum_operand *operand)
{
    const int64_t most = operand->max_channels ? operand->max_channels : USUAL_CHANNELS + 1;
    return visum_clamp(most - least_channels(operand) + 1, 1, USUAL_CHANNELS + 1);
}

static int64_t nth_channels(const visum_operand *operand, int64_t n, random_state *random)
{
    const int64_t channels = least_channels(operand) + n;
    if (channels <= USUAL_CHANNELS)
        return channels;
    const int64_t most = channels + (random_one_in(random, 3) ? 50 : 4);
    return random_between(random, channels,
                          operand->max_channels ? visum_min(most, operand->max_channels) : most);
}

int64_t cases_in_round(const visum_op_def *op)
{
    const int64_t pairings =
        count_trials(op) * count_types(&op->inputs[0]) * count_channel_choices(&op->inputs[0]);
    /* Those that are generated share all their code, and each case compiles a kernel. */
    return op->flags & VISUM_OP_GENERATED || detects(op) ? pairings
                                                         : visum_round_up(LEAST_IN_ROUND, pairings);
}

/* How many elements the largest cases have. The slow reference decides that, by its reach. */
static double affordable_elements(const test_case *drawn)
{
    if (drawn->op->flags & VISUM_OP_GENERATED)
        return 1e5; /* the reference interprets */
    if (detects(drawn->op) || drawn->op == &visum_op_def_draw_rectangles)
        return 4e4;
    if (drawn->op->outputs[0].kind == VISUM_OPERAND_POINTS)
        return 3e4;
    int64_t reach = 0;
    must(visum_op_reach(&drawn->op->info, &drawn->options.options, &reach));
    if (reach < 0)
        reach = visum_is_small(&drawn->op->outputs[0]) ? 0 : 8;
    return 1e6 / (double)((reach + 1) * (reach + 1));
}

/* From 1 to `most`, evenly in the logarithm, and often at a power of two or just beside one. */
static int64_t draw_size(double most, random_state *random)
{
    const int64_t size = (int64_t)pow(fmax(most, 1) + 1, random_unit(random));
    if (size < 16 || !random_one_in(random, 3))
        return size;
    return ((int64_t)1 << (63 - __builtin_clzll((uint64_t)size))) + random_between(random, -1, 1);
}

static void draw_sizes(visum_image *shape, double elements, random_state *random)
{
    shape->batch = random_one_in(random, 3) ? random_between(random, 2, 4) : 1;
    const double pixels = fmax(elements / (double)(shape->channels * shape->batch), 1);
    const int64_t kind = random_between(random, 0, 15);
    if (kind < 3) { /* smaller than any window, and perhaps many of them */
        shape->width = random_between(random, 1, 5);
        shape->height = random_between(random, 1, 5);
        shape->batch = kind ? shape->batch : draw_size(fmin(pixels / 100, 40), random);
    } else if (kind < 10) {
        shape->width = draw_size(fmin(pixels / 32, 150), random) + random_between(random, 0, 8);
        shape->height = draw_size(fmin(pixels / 8 / (double)shape->width, 70), random) + 1;
    } else if (kind < 14) { /* several tiles along one axis */
        const int64_t across = random_between(random, 1, 6);
        const int64_t along = draw_size(fmin(pixels / 4, 4000) / (double)across, random) +
                              (int64_t)fmin(pixels / 16, 130);
        shape->width = kind < 12 ? along : across;
        shape->height = kind < 12 ? across : along;
    } else { /* along both */
        const double area = pixels * (kind == 14 ? 0.25 : 1);
        shape->width = (int64_t)(sqrt(area) * (0.7 + 1.3 * random_unit(random))) + 1;
        shape->height = (int64_t)(area / (double)shape->width) + 1;
    }
}

static visum_memory draw_gpu_memory(const visum_op_def *op, const visum_operand *operand,
                                    random_state *random)
{
    if (op->flags & VISUM_OP_MOVES || visum_is_small(operand))
        return random_one_in(random, 3) ? VISUM_MEMORY_DEVICE
                                        : (visum_memory)random_between(random, 0, 3);
    return random_one_in(random, 16) ? VISUM_MEMORY_MANAGED : VISUM_MEMORY_DEVICE;
}

static case_operand draw_operand(test_case *drawn, const visum_operand *operand,
                                 const visum_image *shape, bool is_input)
{
    case_operand made = {.values = dense_host_image(shape)};
    made.where = random_layout(shape, is_input && !drawn->in_place, &drawn->random);
    made.gpu_memory = draw_gpu_memory(drawn->op, operand, &drawn->random);
    return made;
}

static visum_image draw_table_shape(const visum_operand *operand, const visum_image *image,
                                    random_state *random)
{
    const int64_t entries = visum_table_entries(image->type);
    const bool is_column = random_one_in(random, 4);
    const int64_t channels = image->channels > 1 ? image->channels : random_between(random, 1, 4);
    const visum_type type =
        random_one_in(random, 2)
            ? image->type
            : nth_type(operand, random_between(random, 0, count_types(operand) - 1));
    return visum_dense_image(type, is_column ? 1 : entries, is_column ? entries : 1,
                             channels > 8 || random_one_in(random, 2) ? 1 : channels, 1);
}

static void draw_input(test_case *drawn, int index, visum_image shape)
{
    const visum_operand *operand = &drawn->op->inputs[index];
    random_state *random = &drawn->random;
    if (operand->optional && !drawn->op->suit && random_one_in(random, 2))
        return;
    const bool is_mask = operand->kind == VISUM_OPERAND_MASK;
    if (!(operand->types >> shape.type & 1))
        shape.type = nth_type(operand, random_between(random, 0, count_types(operand) - 1));
    shape.channels = visum_clamp(shape.channels, least_channels(operand),
                                 operand->max_channels ? operand->max_channels : INT64_MAX);
    if (operand->kind == VISUM_OPERAND_VALUE && index > 0) {
        shape.channels = random_one_in(random, 6) ? 1 : shape.channels;
        shape.batch = random_one_in(random, 6) ? 1 : shape.batch;
        if (random_one_in(random, 8))
            shape.width = shape.height = 1;
        if (random_one_in(random, 6))
            shape.type = nth_type(operand, random_between(random, 0, count_types(operand) - 1));
    }
    if (operand->kind == VISUM_OPERAND_TABLE)
        shape = draw_table_shape(operand, &shape, random);
    if (operand->kind == VISUM_OPERAND_POINTS)
        shape = visum_dense_image(
            nth_type(operand, random_between(random, 0, 1)), 2,
            operand->optional ? drawn->in[index - 1].values.height : draw_size(40, random), 1,
            operand->optional          ? drawn->in[index - 1].values.batch
            : random_one_in(random, 2) ? 1
                                       : shape.batch);
    if ((is_mask || (operand->kind == VISUM_OPERAND_FLOW && index)) && random_one_in(random, 2))
        shape.batch = 1;
    if (operand->kind == VISUM_OPERAND_BOXES)
        shape = visum_dense_image(
            shape.type, 4,
            index ? draw_size(70, random)
                  : draw_size(random_one_in(random, 6) ? 9000 : 600, random),
            1,
            index && random_one_in(random, 2) ? 1 : visum_min(shape.batch, index ? INT64_MAX : 3));
    if (operand->kind == VISUM_OPERAND_VECTOR)
        shape = visum_dense_image(
            nth_type(operand, random_between(random, 0, count_types(operand) - 1)),
            drawn->in[0].values.height, 1, 1, drawn->in[0].values.batch);
    if (drawn->op->suit)
        drawn->op->suit(index, &drawn->options.options, &shape);
    if (!shape.width)
        return;
    case_operand *input = &drawn->in[index];
    *input = draw_operand(drawn, operand, &shape, true);
    draw_contents(&input->values, is_mask ? CONTENTS_MASK : drawn->contents, random);
    if (operand->kind == VISUM_OPERAND_BOXES && !random_one_in(random, 6))
        draw_boxes(&input->values, index ? drawn->in[0].values.width : draw_size(3000, random),
                   random);
    if ((operand->kind == VISUM_OPERAND_MAP || operand->kind == VISUM_OPERAND_POINTS) &&
        !random_one_in(random, 3))
        draw_positions(&input->values, &drawn->in[0].values,
                       operand->kind == VISUM_OPERAND_MAP ? index - 1 : 0, random);
    if (operand->kind == VISUM_OPERAND_FLOW && !random_one_in(random, 4))
        draw_flow(&input->values, random);
    if (index == 1 && drawn->op->bench && drawn->op->bench->moves && !is_mask &&
        !random_one_in(random, 4))
        draw_next_frame(&input->values, &drawn->in[0].values, random);

    /* Through the layout and back, so that the values repeat where it does. */
    const visum_image bytes = visum_dense_image(VISUM_U8, input->where.size, 1, 1, 1);
    visum_image block = dense_host_image(&bytes);
    const visum_image laid_out = view_in(&input->where, block.data);
    copy_elements(&input->values, &laid_out);
    copy_elements(&laid_out, &input->values);
    visum_image_free(&block);
}

static double largest_finite_magnitude(const visum_image *image)
{
    double largest = 0;
    for (int64_t i = 0; i < element_count(image); i++) {
        const double value = visum_load_double(image->data, i, image->type);
        largest = isfinite(value) ? fmax(largest, fabs(value)) : largest;
    }
    return largest;
}

static bool same_shape(const visum_image *a, const visum_image *b)
{
    return a->type == b->type && a->width == b->width && a->height == b->height &&
           a->channels == b->channels && a->batch == b->batch;
}

static bool draw_outputs(test_case *drawn)
{
    const visum_op_def *op = drawn->op;
    const visum_image *inputs[VISUM_MAX_OPERANDS] = {0};
    visum_image shapes[VISUM_MAX_OPERANDS];
    for (int i = 0; i < op->info.input_count; i++)
        inputs[i] = drawn->in[i].values.data ? &drawn->in[i].values : NULL;
    if (visum_op_shapes(&op->info, inputs, &drawn->options.options, shapes) < 0)
        return false;
    for (int i = 0; i < op->info.output_count; i++)
        drawn->out[i] = draw_operand(drawn, &op->outputs[i], &shapes[i], false);
    drawn->in_place = drawn->in_place && same_shape(&drawn->in[0].values, &drawn->out[0].values);
    for (int i = 0; i < op->info.output_count; i++) {
        case_operand *output = &drawn->out[i];
        if (!visum_op_keeps_output(&op->info, inputs, i))
            continue;
        output->initial = dense_host_image(&output->values);
        if (i == 0 && drawn->in_place)
            copy_elements(&drawn->in[0].values, &output->initial);
        else
            draw_contents(&output->initial, drawn->contents, &drawn->random);
        copy_elements(&output->initial, &output->values);
    }
    return true;
}

double case_tolerance(const test_case *drawn)
{
    const visum_op_def *op = drawn->op;
    if (!op->tolerance)
        return 0;
    const visum_image *inputs[VISUM_MAX_OPERANDS] = {0};
    double largest = 0;
    for (int i = 0; i < op->info.input_count; i++) {
        inputs[i] = drawn->in[i].values.data ? &drawn->in[i].values : NULL;
        if (inputs[i] && op->inputs[i].kind != VISUM_OPERAND_MASK)
            largest = fmax(largest, largest_finite_magnitude(inputs[i]));
    }
    if (op->flags & VISUM_OP_RESCALES)
        largest = largest_finite_magnitude(&drawn->out[0].values);
    return op->tolerance(inputs) * largest;
}

/* A `size` of zeros is drawn too. */
static bool draw(test_case *drawn, const visum_op_def *op, uint64_t seed, int64_t index,
                 double scale, visum_size size)
{
    *drawn = (test_case){.op = op, .random = {seed << 32 ^ (uint64_t)index}};
    random_state *random = &drawn->random;
    for (const char *letter = op->info.name; *letter; letter++)
        random->counter = random_bits(random) + (uint8_t)*letter;

    const visum_operand *first = &op->inputs[0];
    const int64_t trial = index % count_trials(op), rest = index / count_trials(op);
    visum_image shape = {.type = nth_type(first, rest % count_types(first))};
    shape.channels =
        nth_channels(first, rest / count_types(first) % count_channel_choices(first), random);
    parse_option_text(&drawn->options, &op->info, op->trials ? op->trials[trial] : NULL,
                      shape.channels, random);
    draw_sizes(&shape, scale * affordable_elements(drawn), random);
    if (size.width)
        shape = visum_dense_image(shape.type, size.width, size.height, shape.channels, 1);
    visum_cascade_info info = {sizeof info};
    if (detects(op) && index % 8 && visum_cascade_describe(op->context, &info) >= 0) {
        shape.width += info.window.width;
        shape.height += info.window.height;
    }
    drawn->contents = random_one_in(random, 2)
                          ? CONTENTS_PHOTO
                          : (contents_kind)random_between(random, 0, CONTENTS_NON_FINITE);
    drawn->in_place = op->flags & VISUM_OP_IN_PLACE && random_one_in(random, 8) &&
                      !visum_is_small(&op->outputs[0]);
    for (int i = 0; i < op->info.input_count; i++)
        draw_input(drawn, i, shape);
    return draw_outputs(drawn);
}

bool draw_case(test_case *drawn, const visum_op_def *op, uint64_t seed, int64_t index, double scale)
{
    return draw(drawn, op, seed, index, scale, (visum_size){0});
}

bool draw_case_of_size(test_case *drawn, const visum_op_def *op, int64_t index, visum_size size)
{
    return draw(drawn, op, 1, index, 1, size);
}

void free_case(test_case *drawn)
{
    for (int i = 0; i < VISUM_MAX_OPERANDS; i++) {
        visum_image_free(&drawn->in[i].values);
        visum_image_free(&drawn->out[i].values);
        visum_image_free(&drawn->out[i].initial);
    }
}

void compute_reference(const test_case *drawn)
{
    const visum_image *inputs[VISUM_MAX_OPERANDS], *outputs[VISUM_MAX_OPERANDS];
    for (int i = 0; i < VISUM_MAX_OPERANDS; i++) {
        inputs[i] = drawn->in[i].values.data ? &drawn->in[i].values : NULL;
        outputs[i] = &drawn->out[i].values;
    }
    visum_stream *stream = open_stream("cpu:reference");
    must(visum_op_run(&drawn->op->info, stream, inputs, outputs, &drawn->options.options));
    visum_stream_destroy(stream);
}

static void describe_operand(const case_operand *operand, const char *name, char *text, size_t size)
{
    const visum_image *view = &operand->where.view;
    if (operand->values.data)
        visum_append(text, size,
                     "  %s: %s, %" PRId64 "x%" PRId64 ", %" PRId64 " channels, batch %" PRId64
                     "; strides %" PRId64 " (channel), %" PRId64 " (pixel), %" PRId64
                     " (row), %" PRId64 " (batch); at byte %" PRId64 " of %" PRId64
                     "; for a GPU in %s\n",
                     name, visum_type_name(view->type), view->width, view->height, view->channels,
                     view->batch, view->channel_stride, view->pixel_stride, view->row_stride,
                     view->batch_stride, operand->where.offset, operand->where.size,
                     visum_memory_name(operand->gpu_memory));
}

void describe_case(const test_case *drawn, char *text, size_t size)
{
    for (int i = 0; i < drawn->op->info.input_count; i++)
        describe_operand(&drawn->in[i], drawn->op->inputs[i].name, text, size);
    for (int i = drawn->in_place; i < drawn->op->info.output_count; i++)
        describe_operand(&drawn->out[i], drawn->op->outputs[i].name, text, size);
    visum_append(text, size, "  contents: %s%s; options:%s\n", contents_names[drawn->contents],
                 drawn->in_place ? ", in place" : "", drawn->options.text);
}

int64_t first_difference(const visum_image *a, const visum_image *b, double tolerance)
{
    const size_t size = visum_type_size(a->type);
    if (memcmp(a->data, b->data, (size_t)element_count(a) * size) == 0)
        return -1;
    for (int64_t i = 0; i < element_count(a); i++) {
        const size_t offset = (size_t)i * size;
        const double x = visum_load_double(a->data, i, a->type);
        const double y = visum_load_double(b->data, i, b->type);
        if (memcmp((uint8_t *)a->data + offset, (uint8_t *)b->data + offset, size) != 0 &&
            !(isnan(x) && isnan(y)) && !(tolerance > 0 && fabs(x - y) <= tolerance))
            return i;
    }
    return -1;
}
