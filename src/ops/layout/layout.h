/* What the operations of this family share. */
#ifndef VISUM_OPS_LAYOUT_LAYOUT_H
#define VISUM_OPS_LAYOUT_LAYOUT_H

#include <inttypes.h>
#include <string.h>

#include <visum/layout.h>

#include "core/op.h"
#include "core/repack.h"

typedef struct element_position {
    int64_t y, x, c;
} element_position;

/* The reference of an operation that moves elements: `source_of` says where each comes from. */
static inline void copy_each_element(visum_call *call,
                                     element_position (*source_of)(const visum_call *call,
                                                                   element_position to))
{
    const visum_image *src = &call->in[0], *dst = &call->out[0];
    for (int64_t n = 0; n < dst->batch && visum_call_live(call); n++) {
        for (int64_t y = 0; y < dst->height; y++) {
            for (int64_t x = 0; x < dst->width; x++) {
                for (int64_t c = 0; c < dst->channels; c++) {
                    const element_position from = source_of(call, (element_position){y, x, c});
                    memcpy(visum_element_at(dst, n, y, x, c),
                           visum_element_at(src, n, from.y, from.x, from.c),
                           visum_type_size(src->type));
                }
            }
        }
    }
}

static inline void resize_shape(visum_image *shape, int64_t width, int64_t height, int64_t channels)
{
    *shape = visum_dense_image(shape->type, width, height, channels, shape->batch);
}

/* That two images differ at most in their channels. */
visum_status visum_check_alike(const visum_image *image, const char *name, const visum_image *other,
                               const char *other_name);

/* Copies the channels of one list of images to those of another, of which one has one image. */
void visum_move_channels(visum_call *call, const visum_image *srcs, int64_t src_count,
                         const visum_image *dsts, int64_t dst_count);

#endif
