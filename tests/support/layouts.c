#include "support/layouts.h"

#include <string.h>

enum { CHANNEL, PIXEL, ROW, IMAGE, AXES };
enum { BLOCK_UNIT = 4096 };

typedef struct axes {
    int64_t sizes[AXES], strides[AXES];
} axes;

static axes axes_of(const visum_image *image)
{
    return (axes){
        {image->channels, image->width, image->height, image->batch},
        {image->channel_stride, image->pixel_stride, image->row_stride, image->batch_stride}};
}

static visum_image dense_like(const visum_image *shape)
{
    return visum_dense_image(shape->type, shape->width, shape->height, shape->channels,
                             shape->batch);
}

/* Puts the view `margin` bytes from the start of its block, or from the end. */
static layout lay_out(const visum_image *view, int64_t margin, bool from_end)
{
    const axes along = axes_of(view);
    int64_t below = 0, above = visum_element_size(view->type);
    for (int i = 0; i < AXES; i++) {
        const int64_t span = along.strides[i] * (along.sizes[i] - 1);
        below -= visum_min(span, 0);
        above += visum_max(span, 0);
    }
    const int64_t size = visum_round_up(margin + below + above, BLOCK_UNIT);
    return (layout){*view, from_end ? size - margin - above : margin + below, size};
}

layout dense_layout(const visum_image *shape)
{
    const visum_image view = dense_like(shape);
    return lay_out(&view, 0, true);
}

static void draw_strides(axes *along, int64_t element, random_state *random)
{
    static const int orders[][AXES] = {{CHANNEL, PIXEL, ROW, IMAGE},
                                       {CHANNEL, PIXEL, IMAGE, ROW},
                                       {PIXEL, ROW, CHANNEL, IMAGE},
                                       {CHANNEL, ROW, PIXEL, IMAGE}};
    const int *order = orders[random_one_in(random, 4) ? random_between(random, 1, 3) : 0];
    const int64_t row_alignment = random_one_in(random, 3) ? 16 << random_between(random, 0, 3) : 1;
    const bool padded = random_one_in(random, 2);
    int64_t stride = element;
    for (int i = 0; i < AXES; i++) {
        if (i >= 2 ? padded : random_one_in(random, 24))
            stride += element * random_between(random, 0, i >= 2 ? 19 : 1);
        if (i >= 2)
            stride = visum_round_up(stride, row_alignment);
        along->strides[order[i]] = random_one_in(random, i >= 2 ? 8 : 32) ? -stride : stride;
        stride *= along->sizes[order[i]];
    }
}

layout random_layout(const visum_image *shape, bool is_input, random_state *random)
{
    const int64_t element = visum_element_size(shape->type);
    axes along = axes_of(shape);
    draw_strides(&along, element, random);
    if (is_input && random_one_in(random, 10))
        along.strides[random_between(random, 0, AXES - 1)] = 0;

    visum_image view = dense_like(shape);
    view.channel_stride = along.strides[CHANNEL];
    view.pixel_stride = along.strides[PIXEL];
    view.row_stride = along.strides[ROW];
    view.batch_stride = along.strides[IMAGE];
    switch (random_between(random, 0, 4)) {
    case 0: return lay_out(&view, 0, false);
    case 1: return lay_out(&view, 512, false);
    case 2: return lay_out(&view, element * random_between(random, 1, 67), false);
    default: return lay_out(&view, 0, true);
    }
}

void copy_elements(const visum_image *src, const visum_image *dst)
{
    const int size = visum_element_size(src->type);
    const bool by_rows = visum_is_interleaved(src) && visum_is_interleaved(dst);
    for (int64_t n = 0; n < src->batch; n++) {
        for (int64_t y = 0; y < src->height; y++) {
            if (by_rows)
                memcpy(visum_element_at(dst, n, y, 0, 0), visum_element_at(src, n, y, 0, 0),
                       (size_t)visum_row_bytes(src));
            for (int64_t x = 0; !by_rows && x < src->width; x++)
                for (int64_t c = 0; c < src->channels; c++)
                    visum_store_bits(visum_element_at(dst, n, y, x, c), size,
                                     visum_load_bits(visum_element_at(src, n, y, x, c), size));
        }
    }
}
