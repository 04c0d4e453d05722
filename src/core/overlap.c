/* Whether views share memory. Comparing their first and last bytes is not enough: the left and the
 * right half of one image interleave, yet share nothing. */
#include "core/image.h"

enum { DIMENSIONS = 4, MAX_AXES = 2 * (DIMENSIONS + 1), SEARCH_BUDGET = 100000 };

/* The offsets 0, stride, ... steps * stride. */
typedef struct axis {
    int64_t stride, steps;
} axis;

/* All sums of one offset from each axis. Strides are positive, distinct and in descending order. */
typedef struct lattice {
    axis axes[MAX_AXES];
    int count;
    int64_t span;
} lattice;

static void add_axis(lattice *offsets, int64_t stride, int64_t steps)
{
    if (!stride || !steps)
        return;
    offsets->span += stride * steps;
    for (int i = 0; i < offsets->count; i++) {
        if (offsets->axes[i].stride == stride) {
            offsets->axes[i].steps += steps;
            return;
        }
    }
    int at = offsets->count++;
    for (; at > 0 && offsets->axes[at - 1].stride < stride; at--)
        offsets->axes[at] = offsets->axes[at - 1];
    offsets->axes[at] = (axis){stride, steps};
}

static void list_axes(const visum_image *image, axis axes[DIMENSIONS])
{
    axes[0] = (axis){image->channel_stride, image->channels - 1};
    axes[1] = (axis){image->pixel_stride, image->width - 1};
    axes[2] = (axis){image->row_stride, image->height - 1};
    axes[3] = (axis){image->batch_stride, image->batch - 1};
    for (int i = 0; i < DIMENSIONS; i++)
        if (!axes[i].steps)
            axes[i].stride = 0;
}

static int64_t magnitude(int64_t stride)
{
    return stride < 0 ? -stride : stride;
}

static void add_view(lattice *offsets, const visum_image *image)
{
    axis axes[DIMENSIONS];
    list_axes(image, axes);
    add_axis(offsets, 1, visum_element_size(image->type) - 1);
    for (int i = 0; i < DIMENSIONS; i++)
        add_axis(offsets, magnitude(axes[i].stride), axes[i].steps);
}

static void find_bounds(const visum_image *image, int64_t *first, int64_t *last)
{
    axis axes[DIMENSIONS];
    list_axes(image, axes);
    *first = (int64_t)(intptr_t)image->data;
    *last = *first + visum_element_size(image->type) - 1;
    for (int i = 0; i < DIMENSIONS; i++)
        *(axes[i].stride < 0 ? first : last) += axes[i].stride * axes[i].steps;
}

/* Whether the axes from `level` on, which span `span`, can sum to `target`. */
/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_AXES deep */
static bool reaches(const lattice *offsets, int level, int64_t span, int64_t target, int *budget)
{
    if (level == offsets->count)
        return target == 0;
    const axis along = offsets->axes[level];
    const int64_t rest = span - along.stride * along.steps;
    const int64_t most = visum_min(along.steps, target / along.stride);
    for (int64_t step = visum_div_up(visum_max(target - rest, 0), along.stride); step <= most;
         step++)
        if (--*budget < 0 ||
            reaches(offsets, level + 1, rest, target - step * along.stride, budget))
            return true;
    return false;
}

bool visum_views_overlap(const visum_image *a, const visum_image *b)
{
    int64_t a_first = 0, a_last = 0, b_first = 0, b_last = 0;
    find_bounds(a, &a_first, &a_last);
    find_bounds(b, &b_first, &b_last);
    if (a_last < b_first || b_last < a_first)
        return false;

    /* A shared byte lies some way up from a's first and some way down from b's last. */
    lattice offsets = {0};
    add_view(&offsets, a);
    add_view(&offsets, b);
    int budget = SEARCH_BUDGET;
    return reaches(&offsets, 0, offsets.span, b_last - a_first, &budget);
}

bool visum_view_overlaps_itself(const visum_image *image)
{
    axis axes[DIMENSIONS];
    list_axes(image, axes);
    for (int i = 0; i < DIMENSIONS; i++) {
        int64_t inner = visum_element_size(image->type);
        for (int j = 0; j < DIMENSIONS; j++)
            if (j != i && magnitude(axes[j].stride) <= magnitude(axes[i].stride))
                inner += magnitude(axes[j].stride) * axes[j].steps;
        if (axes[i].steps && magnitude(axes[i].stride) < inner)
            return true;
    }
    return false;
}

bool visum_same_view(const visum_image *a, const visum_image *b)
{
    axis a_axes[DIMENSIONS], b_axes[DIMENSIONS];
    list_axes(a, a_axes);
    list_axes(b, b_axes);
    for (int i = 0; i < DIMENSIONS; i++)
        if (a_axes[i].stride != b_axes[i].stride || a_axes[i].steps != b_axes[i].steps)
            return false;
    return a->data == b->data && visum_element_size(a->type) == visum_element_size(b->type);
}
