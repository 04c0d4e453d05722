/* Options from the texts in descriptors; core/op.h describes them. */
#ifndef VISUM_TESTS_OPTION_TEXT_H
#define VISUM_TESTS_OPTION_TEXT_H

#include "core/op.h"
#include "support/random.h"

enum { OPTION_VALUE_CAPACITY = 2048 };

/* It points into itself, so it cannot be copied. */
typedef struct parsed_options {
    visum_any_options options;
    double values[OPTION_VALUE_CAPACITY]; /* of its lists and matrices */
    int value_count;
    char text[512]; /* what was drawn, for messages */
} parsed_options;

/* With no `random`, a range gives its lower end and choices keep their defaults. A NULL text names
 * nothing. A mistake in the text ends the program. */
void parse_option_text(parsed_options *parsed, const visum_op *op, const char *text,
                       int64_t channels, random_state *random);

#endif
