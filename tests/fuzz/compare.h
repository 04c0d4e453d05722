/* Runs an operation on small inputs, against its reference. */
#ifndef VISUM_TESTS_FUZZ_COMPARE_H
#define VISUM_TESTS_FUZZ_COMPARE_H

#include <string.h>

#include "fuzz/fuzz.h"
#include "support/cases.h"
#include "support/guarded.h"

typedef struct operands {
    visum_image images[VISUM_MAX_OPERANDS];
    const visum_image *given[VISUM_MAX_OPERANDS];
} operands;

static inline void free_operands(operands *list)
{
    for (int i = 0; i < VISUM_MAX_OPERANDS; i++)
        visum_image_free(&list->images[i]);
}

/* In blocks of their exact sizes, for AddressSanitizer. */
static inline void make_outputs(operands *outputs, const visum_op *op, const visum_image *shapes)
{
    for (int i = 0; i < op->output_count; i++) {
        outputs->images[i] = dense_host_image(&shapes[i]);
        outputs->given[i] = &outputs->images[i];
        draw_contents(&outputs->images[i], CONTENTS_CONSTANT, &(random_state){0});
    }
}

static inline visum_status run_on(visum_stream *stream, const visum_op *op, const operands *inputs,
                                  const operands *outputs, const void *options)
{
    if (visum_stream_gpu(stream) < 0)
        return visum_op_run(op, stream, inputs->given, outputs->given, options);
    operands there[2] = {0};
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < VISUM_MAX_OPERANDS; i++) {
            const visum_image *image = there[side].given[i] = (side ? outputs : inputs)->given[i];
            if (image && !visum_is_scalar(image)) {
                there[side].images[i] = copy_to_device(stream, image);
                there[side].given[i] = &there[side].images[i];
            }
        }
    }
    const visum_status status = visum_op_run(op, stream, there[0].given, there[1].given, options);
    for (int i = 0; i < op->output_count; i++)
        must(visum_copy(stream, there[1].given[i], outputs->given[i]));
    free_operands(&there[0]);
    free_operands(&there[1]);
    return status;
}

/* Sums of floats in an expression are added in another order by the reference. */
static inline bool may_sum_floats(const visum_op_def *def, int output, visum_type type)
{
    const char *text = def->info.details;
    return strcmp(def->info.name, "evaluate") == 0 &&
           (strstr(text, "sum") || strstr(text, "mean")) &&
           def->outputs[output].kind == VISUM_OPERAND_VECTOR && type == VISUM_F64;
}

static inline void compare_with_reference(const char *device, const visum_op *op,
                                          const operands *inputs, const visum_image *shapes,
                                          const void *options)
{
    operands outputs[2] = {0};
    bool has_run = true;
    for (int i = 0; i < 2; i++) {
        visum_stream *stream = open_stream(i ? device : "cpu:reference");
        make_outputs(&outputs[i], op, shapes);
        has_run &= accepted(run_on(stream, op, inputs, &outputs[i], options));
        visum_stream_destroy(stream);
    }
    const visum_op_def *def = visum_op_def_of(op);
    const bool is_exact = !def->tolerance || def->tolerance(inputs->given) == 0;
    for (int i = 0; i < op->output_count && has_run && is_exact; i++)
        require(may_sum_floats(def, i, shapes[i].type) ||
                    first_difference(outputs[0].given[i], outputs[1].given[i], 0) < 0,
                "the result is the reference's");
    free_operands(&outputs[0]);
    free_operands(&outputs[1]);
}

#endif
