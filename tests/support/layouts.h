/* The ways that an image may lie in a block of memory. */
#ifndef VISUM_TESTS_LAYOUTS_H
#define VISUM_TESTS_LAYOUTS_H

#include "core/image.h"
#include "support/random.h"

typedef struct layout {
    visum_image view; /* with no data */
    int64_t offset;   /* of the view's first element */
    int64_t size;     /* of the block: a multiple of 4096 */
} layout;

/* These take the type and the sizes of `shape`. */

/* No padding, and flush with the end of the block. */
layout dense_layout(const visum_image *shape);

/* Dense, padded, aligned, flipped, planar or transposed; flush with either end of the block, or
 * inside it. An input may also repeat along an axis. */
layout random_layout(const visum_image *shape, bool is_input, random_state *random);

static inline visum_image view_in(const layout *where, uint8_t *block)
{
    visum_image view = where->view;
    view.data = block + where->offset;
    return view;
}

/* Copies between host views of one type and size, with none of visum's code. */
void copy_elements(const visum_image *src, const visum_image *dst);

#endif
