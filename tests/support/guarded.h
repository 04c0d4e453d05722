/* Images that notice a stray access. Every byte around and between their elements is a sentinel,
 * is out of bounds for AddressSanitizer, and in pageable memory lies between guard pages. They
 * reach a GPU by the driver's own copies, so they rely on none of the code that they test. */
#ifndef VISUM_TESTS_GUARDED_H
#define VISUM_TESTS_GUARDED_H

#include <visum/stream.h>

#include "support/layouts.h"

typedef struct guarded_image {
    visum_image image; /* the view to pass to visum */
    visum_stream *stream;
    layout where;
    uint8_t *block;
    uint8_t *initial; /* on the host: what the block starts with */
} guarded_image;

/* In memory of the stream's device. Its elements are those of `contents`, or without that junk. */
guarded_image guarded_create(visum_stream *stream, const layout *where, visum_memory memory,
                             const visum_image *contents);

/* Restores the whole block. */
void guarded_reset(const guarded_image *guarded);

/* Waits for the stream, and copies the elements into `contents`, a host view. Returns whether every
 * other byte is as it was; without `contents`, whether every byte is. */
bool guarded_read(const guarded_image *guarded, const visum_image *contents);

/* One that is all zeros is ignored. */
void guarded_destroy(guarded_image *guarded);

/* Dense and uninitialised, in pageable memory. Free it with visum_image_free(). */
visum_image dense_host_image(const visum_image *shape);

#endif
