/* Compiles an expression, and computes it. The first bytes choose the types of its variables. */
#include <string.h>

#include "fuzz/compare.h"

enum { TYPE_BYTES = 3 };

static void compute(const visum_op *op, const uint8_t *types)
{
    operands inputs = {0};
    visum_image shapes[VISUM_MAX_OPERANDS];
    random_state random = {types[0]};
    for (int i = 0; i < op->input_count - 1; i++) { /* the last is the mask */
        const uint8_t choice = types[i % TYPE_BYTES];
        const visum_image shape =
            visum_dense_image(choice % (VISUM_S64 + 1), 19, 2, choice & 64 ? 3 : 1, 1);
        inputs.images[i] = dense_host_image(&shape);
        inputs.given[i] = &inputs.images[i];
        draw_contents(inputs.given[i], choice & 128 ? CONTENTS_EXTREMES : CONTENTS_UNIFORM,
                      &random);
    }
    if (accepted(visum_op_shapes(op, inputs.given, NULL, shapes))) {
        compare_with_reference("cpu", op, &inputs, shapes, NULL);
        /* The stand-in cannot run the PTX, but it is still written. */
        operands outputs = {0};
        visum_stream *gpu = open_stream("cuda");
        make_outputs(&outputs, op, shapes);
        accepted(run_on(gpu, op, &inputs, &outputs, NULL));
        free_operands(&outputs);
        visum_stream_destroy(gpu);
    }
    free_operands(&inputs);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < TYPE_BYTES)
        return 0;
    char *text = strndup((const char *)data + TYPE_BYTES, size - TYPE_BYTES);
    visum_expression *expression = NULL;
    if (accepted(visum_expression_create(&expression, text)))
        compute(visum_expression_op(expression), data);
    visum_expression_destroy(expression);
    free(text);
    return 0;
}
