/* A case whose operands lie, among sentinels, where a stream works. */
#ifndef VISUM_TESTS_PLACED_H
#define VISUM_TESTS_PLACED_H

#include "support/cases.h"
#include "support/guarded.h"

typedef struct placed_case {
    const test_case *source;
    guarded_image operands[2][VISUM_MAX_OPERANDS]; /* inputs, then outputs */
} placed_case;

/* The first case from `index` on that the operation takes, with the reference's results. */
void draw_solved_case(test_case *drawn, const visum_op_def *op, int64_t index, double scale);

/* With `any_memory`, a GPU's operands lie in the kinds of memory that were drawn for them. */
placed_case place_case(const test_case *source, visum_stream *stream, bool any_memory);
void remove_case(placed_case *placed);

/* On any stream of the same device. */
visum_status run_case(const placed_case *placed, visum_stream *stream);

/* Prints the case if they are not the reference's. Leaves the outputs as they first were. */
bool has_right_results(const placed_case *placed);

#endif
