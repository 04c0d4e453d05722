/* mean_stddev with 16-byte loads. It is compiled for each number of CHANNELS, and for elements of
 * each number of BITS: 8 and 16 are integers, and 32 is f32. */
#include "cuda/reduce.h"
#include "ops/stats/mean_stddev.h"

enum {
    ELEMENT_BYTES = BITS / 8,
    PIXEL_BYTES = ELEMENT_BYTES * CHANNELS,
    GROUP_PIXELS = 16 / ELEMENT_BYTES,
    MASK_WORDS = GROUP_PIXELS / 4,
    GROUPS_IN_FLIGHT = PACKED_GROUPS_IN_FLIGHT(CHANNELS),
    /* For the block's sums: those of the values, those of their squares, and the count. */
    SQUARES = CHANNELS,
    COUNT = 2 * CHANNELS,
    SUMS
};

typedef struct group {
    uint32_t words[4 * CHANNELS];
    uint32_t mask[MASK_WORDS + 1], mask_shift;
    bool present;
} group;

/* Four bytes of the group's mask, from pixel 4 * quad on. */
VISUM_INLINE uint32_t mask_quad(const group *of, int quad)
{
    return visum_funnel_right(of->mask[quad], of->mask[quad + 1], of->mask_shift);
}

/* Each kind of element has its own thread_sums, add_group(), add_pixel() and finish(). */
#if BITS == 32
#include "ops/stats/mean_stddev_floats.h"
#else
#include "ops/stats/mean_stddev_integers.h"
#endif

/* Where the first group of a row starts. */
VISUM_INLINE uint32_t body_start(const uint8_t *row, uint32_t margin)
{
    const uint32_t gap = (0 - (uint32_t)(uintptr_t)row - margin * PIXEL_BYTES) % 16;
    /* 11 is the inverse of 3, modulo 16. */
    return margin + (CHANNELS == 3 ? gap / ELEMENT_BYTES * 11 % GROUP_PIXELS : gap / PIXEL_BYTES);
}

VISUM_INLINE void load_mask(group *to, const uint8_t *mask, bool aligned)
{
    const uint32_t skew = aligned ? 0 : (uint32_t)(uintptr_t)mask % 4;
    const uint32_t *words = (const uint32_t *)(mask - skew);
    to->mask_shift = 8 * skew;
    to->mask[MASK_WORDS] = aligned ? 0 : words[MASK_WORDS];
    if (aligned && MASK_WORDS == 4) {
        const visum_words4 all = visum_load16(mask);
        VISUM_UNROLL
        for (int i = 0; i < MASK_WORDS; i++)
            to->mask[i] = all.word[i];
        return;
    }
    VISUM_UNROLL
    for (int i = 0; i < MASK_WORDS; i++)
        to->mask[i] = words[i];
}

/* The group that starts at pixel x of a row, if `present`. */
VISUM_INLINE void load_group(group *to, const uint8_t *row, const uint8_t *mask_row, uint32_t x,
                             bool present, bool masked, bool aligned)
{
    to->present = present;
    if (!present)
        return;
    VISUM_UNROLL
    for (int c = 0; c < CHANNELS; c++) {
        const visum_words4 chunk = visum_load16(row + ((int64_t)x * PIXEL_BYTES + 16 * (int64_t)c));
        VISUM_UNROLL
        for (int i = 0; i < 4; i++)
            to->words[4 * c + i] = chunk.word[i];
    }
    if (masked)
        load_mask(to, mask_row + x, aligned);
}

VISUM_INLINE void add_groups(thread_sums *sums, const group *groups, uint32_t sign_bits,
                             bool masked)
{
    VISUM_UNROLL
    for (int i = 0; i < GROUPS_IN_FLIGHT; i++)
        if (groups[i].present)
            add_group(sums, &groups[i], sign_bits, masked);
}

/* For an image of one row with no margin, which is what most become. The first loads start sooner
 * than in sum_bodies(). `thread` counts through all the blocks of the image. */
VISUM_INLINE void sum_only_body(thread_sums *sums, const mean_stddev_packed_args *args,
                                uint32_t image, uint32_t thread, bool masked)
{
    const mean_stddev_task *task = &args->task;
    const uint8_t *row = visum_row(&task->src, image, 0);
    const uint8_t *mask_row = masked ? visum_row(&task->mask, image, 0) : row;
    const uint32_t step = args->image_threads * GROUP_PIXELS, width = (uint32_t)task->src.width;
    VISUM_NO_UNROLL
    for (uint32_t x = body_start(row, 0) + thread * GROUP_PIXELS; x + GROUP_PIXELS <= width;) {
        group groups[GROUPS_IN_FLIGHT];
        VISUM_UNROLL
        for (int i = 0; i < GROUPS_IN_FLIGHT; i++, x += step)
            load_group(&groups[i], row, mask_row, x, !i || x + GROUP_PIXELS <= width, masked, true);
        add_groups(sums, groups, args->sign_bits, masked);
    }
}

VISUM_INLINE void sum_bodies(thread_sums *sums, const mean_stddev_packed_args *args, uint32_t image,
                             uint32_t thread, bool masked)
{
    const mean_stddev_task *task = &args->task;
    const uint32_t width = (uint32_t)task->src.width, height = (uint32_t)task->src.height;
    const uint32_t margin = masked ? args->margin : 0;
    uint32_t y = thread / args->groups_per_row, index = thread - y * args->groups_per_row;
    while (y < height) {
        group groups[GROUPS_IN_FLIGHT];
        VISUM_UNROLL
        for (int i = 0; i < GROUPS_IN_FLIGHT; i++) {
            const uint8_t *row = visum_row(&task->src, image, y < height ? y : 0);
            const uint32_t x = body_start(row, margin) + index * GROUP_PIXELS;
            load_group(&groups[i], row,
                       masked ? visum_row(&task->mask, image, y < height ? y : 0) : row, x,
                       y < height && x + GROUP_PIXELS + margin <= width, masked, !margin);
            index += args->step_x;
            y += args->step_y + (index >= args->groups_per_row);
            index -= index >= args->groups_per_row ? args->groups_per_row : 0;
        }
        add_groups(sums, groups, args->sign_bits, masked);
    }
}

VISUM_INLINE void sum_edges(thread_sums *sums, const mean_stddev_packed_args *args, uint32_t image,
                            uint32_t thread, bool masked)
{
    const mean_stddev_task *task = &args->task;
    const uint32_t width = (uint32_t)task->src.width;
    VISUM_NO_UNROLL
    for (uint32_t i = thread; i < args->edge_pixels * (uint32_t)task->src.height;
         i += args->image_threads) {
        const uint32_t y = i / args->edge_pixels, edge = i - y * args->edge_pixels;
        const uint8_t *row = visum_row(&task->src, image, y);
        const uint32_t start = body_start(row, args->margin);
        const uint32_t room = (uint32_t)visum_max32((int32_t)(width - start - args->margin), 0);
        const uint32_t x = edge < start ? edge : edge + room / GROUP_PIXELS * GROUP_PIXELS;
        if (x < width && (!masked || visum_row(&task->mask, image, y)[x]))
            add_pixel(sums, row + (int64_t)x * PIXEL_BYTES, args->sign_bits);
    }
}

VISUM_INLINE void sum_image(const mean_stddev_packed_args *args, bool masked)
{
    const uint32_t block = (uint32_t)visum_block(), parts = (uint32_t)args->task.parts;
    const uint32_t image = block < parts ? 0 : block / parts, part = block - image * parts;
    const uint32_t thread = part * (uint32_t)visum_block_threads() + (uint32_t)visum_thread();
    thread_sums sums = no_sums();
    if ((uint32_t)args->task.src.height == 1 && !(masked && args->margin))
        sum_only_body(&sums, args, image, thread, masked);
    else
        sum_bodies(&sums, args, image, thread, masked);
    sum_edges(&sums, args, image, thread, masked);
    finish(&sums, args, image, part, masked);
}

#define PASTE_NAME(bits, channels, suffix) mean_stddev_##bits##x##channels##suffix
#define KERNEL_NAME(bits, channels, suffix) PASTE_NAME(bits, channels, suffix)

VISUM_KERNEL(KERNEL_NAME(BITS, CHANNELS, ), mean_stddev_packed_args, PACKED_THREADS,
             PACKED_RESIDENT)
{
    sum_image(&args, false);
}

VISUM_KERNEL(KERNEL_NAME(BITS, CHANNELS, _masked), mean_stddev_packed_args, PACKED_THREADS,
             PACKED_RESIDENT)
{
    sum_image(&args, true);
}
