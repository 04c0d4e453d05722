/* Seeded contents for dense host images of any type. */
#ifndef VISUM_TESTS_CONTENTS_H
#define VISUM_TESTS_CONTENTS_H

#include "core/image.h"
#include "support/random.h"

typedef enum contents_kind {
    CONTENTS_PHOTO,      /* smooth, with an edge and mild noise, so that patches look alike */
    CONTENTS_UNIFORM,    /* all of an integer type's range; floats of either sign */
    CONTENTS_EXTREMES,   /* the least and the greatest values, zeros and subnormals */
    CONTENTS_CONSTANT,   /* one of those, or of the uniform ones */
    CONTENTS_NON_FINITE, /* a photo with a few NaNs and infinities, if the type has them */
    CONTENTS_MASK,       /* none, some or all of the elements are zero */
    CONTENTS_KINDS
} contents_kind;

extern const char *const contents_names[CONTENTS_KINDS];

void draw_contents(const visum_image *image, contents_kind kind, random_state *random);

static inline bool is_float_type(visum_type type)
{
    return type == VISUM_F16 || type == VISUM_BF16 || type == VISUM_F32 || type == VISUM_F64;
}

static inline int64_t element_count(const visum_image *image)
{
    return image->width * image->height * image->channels * image->batch;
}

/* Places that mostly lie inside `image`. The first channel is along x for a `first_axis` of 0. */
void draw_positions(const visum_image *map, const visum_image *image, int first_axis,
                    random_state *random);

/* Clusters of boxes, whose corners lie mostly below `extent`. */
void draw_boxes(const visum_image *boxes, int64_t extent, random_state *random);

/* Of some pixels, smooth or rough. */
void draw_flow(const visum_image *flow, random_state *random);

/* Moves most of the frame before, which has the same shape, by a few pixels. */
void draw_next_frame(const visum_image *frame, const visum_image *before, random_state *random);

#endif
