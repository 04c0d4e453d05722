/* Running an operation: its operands are brought into the form that drivers take, and back. */
#include <string.h>

#include "core/move.h"
#include "core/op.h"

static visum_image scratch_like(visum_call *call, const visum_image *image)
{
    return visum_scratch_image(call, image->type, image->width, image->height, image->channels,
                               image->batch);
}

static bool takes_any_layout(const visum_op_def *op)
{
    return op->flags & (VISUM_OP_MOVES | VISUM_OP_ANY_LAYOUT);
}

static void prepare_input(visum_call *call, const visum_op_def *op, int index,
                          const visum_image *given)
{
    visum_image *image = &call->in[index];
    if (!given) {
        memset(image, 0, sizeof *image);
        return;
    }
    *image = *given;
    if (call->gpu && visum_is_small(&op->inputs[index]) && given->memory != VISUM_MEMORY_DEVICE) {
        *image = scratch_like(call, given);
        visum_transfer(call, given, image);
    } else if (!visum_is_interleaved(given) && !takes_any_layout(op)) {
        *image = scratch_like(call, given);
        visum_move(call, given, image);
    }
    if (image->batch == 1)
        image->batch_stride = 0;
}

static bool needs_mailbox(const visum_call *call, const visum_operand *operand,
                          const visum_image *given)
{
    return call->gpu && given && visum_is_small(operand) && given->memory == VISUM_MEMORY_PAGEABLE;
}

/* Returns whether the call must wait for results in the mailbox. */
static bool prepare_outputs(visum_call *call, const visum_op_def *op,
                            const visum_image *const *given, const visum_image *shapes)
{
    int64_t offsets[VISUM_MAX_OPERANDS], mailbox_size = 0;
    for (int i = 0; i < op->info.output_count; i++) {
        offsets[i] = mailbox_size;
        if (needs_mailbox(call, &op->outputs[i], given[i]))
            mailbox_size += visum_round_up(shapes[i].batch_stride * shapes[i].batch, 64);
    }
    uint8_t *mailbox = mailbox_size ? visum_mailbox(call, (size_t)mailbox_size) : NULL;
    for (int i = 0; i < op->info.output_count; i++) {
        call->out[i] = given[i] ? *given[i] : (visum_image){0};
        if (needs_mailbox(call, &op->outputs[i], given[i])) {
            call->out[i] = shapes[i];
            call->out[i].memory = VISUM_MEMORY_PINNED;
            call->out[i].data = mailbox ? mailbox + offsets[i] : NULL;
        } else if (given[i] && !visum_is_interleaved(given[i]) && !takes_any_layout(op)) {
            call->out[i] = scratch_like(call, given[i]);
        }
    }
    return mailbox_size;
}

static void drive(visum_call *call)
{
    if (call->gpu)
        call->op->gpu(call);
    else if (call->stream->device.level == VISUM_CPU_REFERENCE)
        call->op->reference(call);
    else
        call->op->cpu(call);
}

void visum_run_within(visum_call *call, const visum_op_def *op, const visum_image *inputs,
                      const visum_image *outputs, const void *options)
{
    visum_call inner = *call;
    memcpy(inner.in, inputs, (size_t)op->info.input_count * sizeof *inputs);
    memcpy(inner.out, outputs, (size_t)op->info.output_count * sizeof *outputs);
    inner.op = op;
    inner.options = options;
    drive(&inner);
    call->status = inner.status;
}

static void execute(visum_call *call, const visum_op_def *op, const visum_image *const *inputs,
                    const visum_image *const *outputs, const visum_image *shapes)
{
    const bool waits = prepare_outputs(call, op, outputs, shapes);
    for (int i = 0; i < op->info.input_count; i++)
        prepare_input(call, op, i, inputs[i]);
    for (int i = 0; i < op->info.output_count; i++)
        if (visum_op_keeps_output(&op->info, inputs, i) && call->out[i].data != outputs[i]->data)
            visum_move(call, outputs[i], &call->out[i]);

    drive(call);

    if (waits)
        visum_call_wait(call, "a result in pageable memory");
    for (int i = 0; i < op->info.output_count; i++) {
        if (needs_mailbox(call, &op->outputs[i], outputs[i]))
            visum_move_on_host(call, &call->out[i], outputs[i]);
        else if (outputs[i] && call->out[i].data != outputs[i]->data)
            visum_move(call, &call->out[i], outputs[i]);
    }
}

/* Those of the operands that have no data get an address that is aligned only to an element, and
 * far enough from 0 for strides that are negative. */
static void misalign(const visum_image *const *given, int count, visum_image *views,
                     const visum_image **operands)
{
    for (int i = 0; i < count; i++) {
        operands[i] = given[i];
        if (given[i] && !given[i]->data) {
            views[i] = *given[i];
            views[i].data = visum_cu_address((UINT64_C(1) << 62) + visum_type_size(given[i]->type));
            operands[i] = &views[i];
        }
    }
}

/* Alignment may choose a driver's path, and an image with no data may get any. A null pointer is
 * the best case, so a dry run also counts the worst. */
static void count_worst_alignment(visum_call *call, const visum_op_def *op,
                                  const visum_image *const *inputs,
                                  const visum_image *const *outputs, const visum_image *shapes)
{
    visum_image views[2][VISUM_MAX_OPERANDS];
    const visum_image *operands[2][VISUM_MAX_OPERANDS] = {{NULL}};
    misalign(inputs, op->info.input_count, views[0], operands[0]);
    misalign(outputs, op->info.output_count, views[1], operands[1]);
    visum_scratch_rewind(call, 0);
    execute(call, op, operands[0], operands[1], shapes);
}

visum_status visum_op_run(const visum_op *op, visum_stream *stream,
                          const visum_image *const *inputs, const visum_image *const *outputs,
                          const void *options)
{
    if (!op)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "op_run: op is NULL");
    const visum_op_def *def = visum_op_def_of(op);
    visum_any_options resolved;
    visum_image shapes[VISUM_MAX_OPERANDS];
    visum_call call;
    visum_call_begin(&call, stream, op->name);
    call.options = &resolved;
    call.op = def;
    if (call.status >= 0)
        call.status = outputs ? visum_op_plan(def, inputs, outputs[0], options, &resolved, shapes)
                              : VISUM_FAIL(VISUM_ERROR_ARGUMENT, "outputs is NULL");
    if (call.status >= 0)
        call.status = visum_op_check_operands(def, stream, inputs, outputs, shapes);
    if (call.status >= 0)
        execute(&call, def, inputs, outputs, shapes);
    if (call.status >= 0 && stream->counting)
        count_worst_alignment(&call, def, inputs, outputs, shapes);
    return visum_call_end(&call);
}
