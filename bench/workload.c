/* The operands of a case, their rotation, and the comparison of results. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"
#include "core/move.h"

enum { MAX_SLOTS = 1024, BOXES_ON_AN_IMAGE = 100, POINTS_ON_AN_IMAGE = 10000 };

void require(visum_status status)
{
    if (status >= 0)
        return;
    fprintf(stderr, "visum-bench: %s\n", visum_last_error());
    exit(EXIT_FAILURE);
}

static void point_at(const visum_image *pointers[VISUM_MAX_OPERANDS], const visum_image *images)
{
    for (int i = 0; i < VISUM_MAX_OPERANDS; i++)
        pointers[i] = images[i].data ? &images[i] : NULL;
}

void allocate_outputs(const workload *work, operands *all)
{
    const visum_image *inputs[VISUM_MAX_OPERANDS];
    point_at(inputs, all->inputs);
    require(visum_op_shapes(&work->op->info, inputs, &work->options.options, all->outputs));
    for (int i = 0; i < work->op->info.output_count; i++) {
        require(visum_image_alloc_like(&all->outputs[i], NULL, &all->outputs[i]));
        if (visum_op_keeps_output(&work->op->info, inputs, i))
            memset(all->outputs[i].data, 0,
                   (size_t)(all->outputs[i].batch_stride * all->outputs[i].batch));
    }
}

void run_workload(const workload *work, visum_stream *stream, const operands *all)
{
    const visum_image *inputs[VISUM_MAX_OPERANDS], *outputs[VISUM_MAX_OPERANDS];
    point_at(inputs, all->inputs);
    point_at(outputs, all->outputs);
    require(visum_op_run(&work->op->info, stream, inputs, outputs, &work->options.options));
}

static double largest_magnitude(const visum_image *image)
{
    double largest = 0;
    for (int64_t row = 0; row < image->batch * image->height; row++) {
        const void *values =
            visum_element_at(image, row / image->height, row % image->height, 0, 0);
        for (int64_t i = 0; i < image->width * image->channels; i++) {
            const double magnitude = fabs(visum_load_double(values, i, image->type));
            largest = magnitude > largest ? magnitude : largest;
        }
    }
    return largest;
}

static int64_t image_bytes(const visum_image *image)
{
    return visum_row_bytes(image) * image->height * image->batch;
}

visum_image input_shape(const workload *work, int index, int64_t width, int64_t height,
                        int64_t batch)
{
    const visum_bench_case *spec = &work->spec;
    const visum_operand_kind kind = work->op->inputs[index].kind;
    if (kind == VISUM_OPERAND_TABLE)
        return visum_dense_image(spec->type, visum_table_entries(spec->type), 1, spec->channels, 1);
    if (kind == VISUM_OPERAND_MASK)
        return visum_dense_image(VISUM_U8, width, height, 1, batch);
    if (kind == VISUM_OPERAND_MAP)
        return visum_dense_image(VISUM_F32, width, height, 1, batch);
    if (kind == VISUM_OPERAND_FLOW)
        return visum_dense_image(VISUM_F32, width, height, 2, batch);
    if (kind == VISUM_OPERAND_POINTS)
        return visum_dense_image(VISUM_F32, 2, POINTS_ON_AN_IMAGE, 1, 1);
    if (kind == VISUM_OPERAND_BOXES)
        return index ? visum_dense_image(VISUM_S32, 4, BOXES_ON_AN_IMAGE, 1, batch)
                     : visum_dense_image(spec->type, 4, height, 1, batch);
    if (kind == VISUM_OPERAND_VECTOR)
        return visum_dense_image(VISUM_F32, height, 1, 1, batch);
    visum_image shape = visum_dense_image(spec->type, width, height, spec->channels, batch);
    if (work->op->suit)
        work->op->suit(index, &work->options.options, &shape);
    return shape;
}

static void paint_input(const workload *work, int index, const visum_image *photo)
{
    const visum_image *input = &work->host.inputs[index];
    switch (work->op->inputs[index].kind) {
    case VISUM_OPERAND_MAP: paint_map(input, index - 1); break;
    case VISUM_OPERAND_MASK: paint_mask(input, photo, (uint64_t)index); break;
    case VISUM_OPERAND_BOXES: paint_boxes(input, index ? 1 : 10); break;
    case VISUM_OPERAND_VECTOR: paint_scores(input); break;
    case VISUM_OPERAND_FLOW: paint_flow(input); break;
    case VISUM_OPERAND_POINTS: paint_points(input, work->host.inputs); break;
    default:
        if (&work->op->info == visum_op_find("rect_stddev"))
            paint_integral(input, photo, index ? VISUM_INTEGRAL_SQUARES : VISUM_INTEGRAL_SUM);
        else if (work->spec.moves && index)
            paint_frames(work->host.inputs, input, photo);
        else
            (work->spec.moves ? paint_video_frame : paint_photo)(input, photo, (uint64_t)index);
    }
}

static bool takes_inputs(const workload *work)
{
    const visum_image *inputs[VISUM_MAX_OPERANDS];
    visum_image shapes[VISUM_MAX_OPERANDS];
    point_at(inputs, work->host.inputs);
    return visum_op_shapes(&work->op->info, inputs, &work->options.options, shapes) >= 0;
}

bool workload_create(workload *work, const visum_op_def *op, visum_bench_case spec,
                     const visum_image *photo)
{
    *work = (workload){.op = op, .spec = spec};
    if (op == &visum_op_def_detect) {
        if (visum_cascade_load(&work->cascade, spec.label) < 0)
            return false;
        work->op = visum_op_def_of(visum_cascade_op(work->cascade));
    }
    parse_option_text(&work->options, &op->info, spec.options, spec.channels, NULL);
    for (int i = 0; i < op->info.input_count; i++) {
        const bool is_mask = op->inputs[i].kind == VISUM_OPERAND_MASK;
        if (op->inputs[i].optional && !(is_mask ? spec.masked : spec.paired))
            continue;
        const visum_image shape = input_shape(work, i, spec.width, spec.height, spec.batch);
        require(visum_image_alloc(&work->host.inputs[i], NULL, shape.type, shape.width,
                                  shape.height, shape.channels, shape.batch));
    }
    if (!takes_inputs(work))
        return false;
    for (int i = 0; i < op->info.input_count; i++)
        if (work->host.inputs[i].data)
            paint_input(work, i, photo);
    allocate_outputs(work, &work->host);
    work->scale = largest_magnitude(&work->host.inputs[0]);
    for (int i = 0; i < VISUM_MAX_OPERANDS; i++)
        work->bytes += image_bytes(&work->host.inputs[i]) + image_bytes(&work->host.outputs[i]);
    return true;
}

bool uses_engine(const workload *work)
{
    const visum_optical_flow_options *options = (const void *)&work->options.options;
    return work->op == &visum_op_def_optical_flow && options->method == VISUM_FLOW_ENGINE;
}

void workload_destroy(workload *work)
{
    operands_free(&work->host);
    visum_cascade_destroy(work->cascade);
}

void operands_free(operands *all)
{
    for (int i = 0; i < VISUM_MAX_OPERANDS; i++) {
        require(visum_image_free(&all->inputs[i]));
        require(visum_image_free(&all->outputs[i]));
    }
}

/* A NaN's bits depend on the processor that made it. */
static bool elements_agree(const uint8_t *a, const uint8_t *b, visum_type type, double limit)
{
    const double x = visum_load_double(a, 0, type), y = visum_load_double(b, 0, type);
    return memcmp(a, b, (size_t)visum_element_size(type)) == 0 || (isnan(x) && isnan(y)) ||
           (limit > 0 && fabs(x - y) <= limit);
}

static bool images_agree(const visum_image *a, const visum_image *b, double limit)
{
    for (int64_t row = 0; row < a->batch * a->height; row++) {
        const uint8_t *first = visum_element_at(a, row / a->height, row % a->height, 0, 0);
        const uint8_t *second = visum_element_at(b, row / a->height, row % a->height, 0, 0);
        if (memcmp(first, second, (size_t)visum_row_bytes(a)) == 0)
            continue;
        for (int64_t at = 0; at < visum_row_bytes(a); at += visum_element_size(a->type))
            if (!elements_agree(first + at, second + at, a->type, limit))
                return false;
    }
    return true;
}

bool outputs_agree(const workload *work, const operands *a, const operands *b, double tolerance)
{
    for (int i = 0; i < work->op->info.output_count; i++)
        if (!images_agree(&a->outputs[i], &b->outputs[i], tolerance * work->scale))
            return false;
    return true;
}

double own_tolerance(const workload *work)
{
    const visum_image *inputs[VISUM_MAX_OPERANDS];
    point_at(inputs, work->host.inputs);
    return work->op->tolerance ? work->op->tolerance(inputs) : 0;
}

int64_t rotation_count(const method *how, int64_t bytes)
{
    return visum_min(visum_div_up(how->rotation_bytes, bytes), MAX_SLOTS);
}

static void allocate_copies(visum_image *all, const rotation *ring, const visum_image *model,
                            int64_t offset)
{
    require(visum_image_alloc(all, visum_stream_allocator(ring->stream), model->type,
                              offset + model->width, model->height, model->channels,
                              model->batch * ring->count));
}

static void allocate_planar_copies(visum_image *all, const rotation *ring, const visum_image *model)
{
    const visum_image planes = visum_dense_image(model->type, model->width, model->height, 1,
                                                 model->batch * model->channels);
    allocate_copies(all, ring, &planes, 0);
    *all = visum_as_planes(all, model->channels);
}

static visum_image slot_view(const visum_image *all, const visum_image *model, int64_t slot)
{
    visum_image images, view;
    require(visum_image_slice(&images, all, slot * model->batch, model->batch));
    require(visum_image_crop(&view, &images, all->width - model->width, 0, model->width,
                             model->height));
    return view;
}

rotation rotation_create(const workload *work, visum_stream *stream, int64_t count)
{
    rotation ring = {work, stream, .slots = calloc((size_t)count, sizeof(operands)), count};
    if (!ring.slots)
        abort();
    for (int i = 0; i < VISUM_MAX_OPERANDS; i++) {
        const visum_image *input = &work->host.inputs[i], *output = &work->host.outputs[i];
        if (input->data)
            allocate_copies(&ring.all.inputs[i], &ring, input, work->spec.offset);
        for (int64_t slot = 0; input->data && slot < count; slot++) {
            ring.slots[slot].inputs[i] = slot_view(&ring.all.inputs[i], input, slot);
            require(visum_copy(stream, slot ? &ring.slots[0].inputs[i] : input,
                               &ring.slots[slot].inputs[i]));
        }
        if (output->data && work->op->outputs[i].planar)
            allocate_planar_copies(&ring.all.outputs[i], &ring, output);
        else if (output->data)
            allocate_copies(&ring.all.outputs[i], &ring, output, 0);
        for (int64_t slot = 0; output->data && slot < count; slot++)
            ring.slots[slot].outputs[i] = slot_view(&ring.all.outputs[i], output, slot);
    }
    rotation_spoil(&ring);
    return ring;
}

void rotation_destroy(rotation *ring)
{
    operands_free(&ring->all);
    free(ring->slots);
}

/* What a mask leaves as it was must be 0, as in the results that it is compared with. */
void rotation_spoil(const rotation *ring)
{
    const visum_op *op = &ring->work->op->info;
    const visum_image *inputs[VISUM_MAX_OPERANDS];
    point_at(inputs, ring->work->host.inputs);
    for (int i = 0; i < op->output_count; i++)
        require(visum_fill(ring->stream, &ring->all.outputs[i],
                           &(double){visum_op_keeps_output(op, inputs, i) ? 0 : NAN}, 1));
    require(visum_stream_synchronize(ring->stream));
}

bool rotation_agrees(const rotation *ring, int64_t slot, double tolerance)
{
    const workload *work = ring->work;
    operands fetched = {0};
    for (int i = 0; i < work->op->info.output_count; i++) {
        require(visum_image_alloc_like(&fetched.outputs[i], NULL, &work->host.outputs[i]));
        require(visum_copy(ring->stream, &ring->slots[slot].outputs[i], &fetched.outputs[i]));
    }
    const bool agrees = outputs_agree(work, &fetched, &work->host, tolerance);
    operands_free(&fetched);
    return agrees;
}
