#include "support/placed.h"

#include <stdio.h>

#include "support/devices.h"

void draw_solved_case(test_case *drawn, const visum_op_def *op, int64_t index, double scale)
{
    while (!draw_case(drawn, op, 1, index++, scale))
        free_case(drawn);
    compute_reference(drawn);
}

placed_case place_case(const test_case *source, visum_stream *stream, bool any_memory)
{
    placed_case placed = {source};
    const visum_memory usual = visum_stream_allocator(stream)->memory;
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < VISUM_MAX_OPERANDS; i++) {
            const case_operand *operand = side ? &source->out[i] : &source->in[i];
            const visum_memory memory =
                any_memory && usual == VISUM_MEMORY_DEVICE ? operand->gpu_memory : usual;
            if (operand->values.data)
                placed.operands[side][i] =
                    guarded_create(stream, &operand->where, memory,
                                   side ? initial_contents(operand) : &operand->values);
        }
    }
    return placed;
}

void remove_case(placed_case *placed)
{
    for (int i = 0; i < 2 * VISUM_MAX_OPERANDS; i++)
        guarded_destroy(&placed->operands[i % 2][i / 2]);
}

visum_status run_case(const placed_case *placed, visum_stream *stream)
{
    const visum_image *views[2][VISUM_MAX_OPERANDS];
    for (int side = 0; side < 2; side++)
        for (int i = 0; i < VISUM_MAX_OPERANDS; i++)
            views[side][i] =
                placed->operands[side][i].block ? &placed->operands[side][i].image : NULL;
    return visum_op_run(&placed->source->op->info, stream, views[0], views[1],
                        &placed->source->options.options);
}

bool has_right_results(const placed_case *placed)
{
    const test_case *source = placed->source;
    bool is_right = true;
    for (int i = 0; i < source->op->info.output_count; i++) {
        visum_image result = dense_host_image(&source->out[i].values);
        is_right &= guarded_read(&placed->operands[1][i], &result) &&
                    first_difference(&result, &source->out[i].values, case_tolerance(source)) < 0;
        visum_image_free(&result);
        guarded_reset(&placed->operands[1][i]);
    }
    char text[2048] = "";
    if (!is_right) {
        describe_case(source, text, sizeof text);
        fprintf(stderr, "%s is wrong:\n%s", source->op->info.name, text);
    }
    return is_right;
}
