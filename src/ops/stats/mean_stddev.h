/* What the C and CUDA code of mean_stddev share. */
#ifndef VISUM_OPS_STATS_MEAN_STDDEV_H
#define VISUM_OPS_STATS_MEAN_STDDEV_H

#include "ops/stats/moments.h"

/* Each image is summed in `parts` parts, by jobs or by blocks. */
typedef struct mean_stddev_task {
    visum_view src, mask; /* the mask has no data if there is none */
    visum_view mean, stddev;
    int64_t channels, parts;
    moments *partials; /* by image, part and channel, if there are several parts */
    visum_type type;
} mean_stddev_task;

VISUM_INLINE moments *partials_of(const mean_stddev_task *task, int64_t image, int64_t part)
{
    return task->partials + (image * task->parts + part) * task->channels;
}

VISUM_INLINE void store_result(const mean_stddev_task *task, int64_t image, int64_t channel,
                               mean_and_stddev result)
{
    ((double *)visum_row(&task->mean, image, 0))[channel] = result.mean;
    ((double *)visum_row(&task->stddev, image, 0))[channel] = result.stddev;
}

VISUM_INLINE void store_moments(const mean_stddev_task *task, int64_t image, int64_t channel,
                                const moments *total, bool exact)
{
    store_result(task, image, channel,
                 exact ? exact_finish(total->exact, task->type)
                       : real_finish(total->real, task->type));
}

/* The kernels for any image. A block takes a tile of the channels, and a thread keeps to one
 * channel; the threads of one pixel make a team. */

enum { GENERAL_THREADS = 256, GENERAL_RESIDENT = 4, GENERAL_LOADS = 8 };

/* From a thread's pixel to its next: the bytes, and those to add if that passes a row's end. */
typedef struct pixel_step {
    int64_t bytes, wrap_bytes;
} pixel_step;

typedef struct mean_stddev_general_args {
    mean_stddev_task task;
    pixel_step src_step, mask_step;
    int64_t step_x;
    int64_t thread_pixels, spare_pixels; /* for every team, and for one each of the first teams */
    uint32_t *arrivals;                  /* zeros, by image and tile */
    int32_t tile_channels, tiles, teams;
} mean_stddev_general_args;

/* The kernels for up to four channels of 8-bit or 16-bit integers or of f32. They take the body of
 * each row in groups, which are the pixels of one aligned 16-byte load for each channel, and what
 * lies at its edges pixel by pixel. */

enum {
    PACKED_THREADS = 512,
    PACKED_RESIDENT = 2,
    PACKED_MAX_CHANNELS = 4,
    PACKED_MAX_PIXELS = 1 << 30,    /* in one image, so that positions fit 32 bits */
    PACKED_THREAD_PIXELS = 1 << 14, /* about the most for one thread, so that its sums do too */
    PACKED_TOTALS = 16,
    PACKED_SHARED_HEADER = 1280, /* bytes before the table of visum_block_sums() */
    /* A mask that is not aligned as the image is gets read in whole words, which may reach this far
     * past a group. */
    PACKED_MASK_MARGIN = 4
};

#define PACKED_GROUPS_IN_FLIGHT(channels) ((channels) == 1 ? 4 : (channels) == 2 ? 2 : 1)

/* How many words of zeros an image needs for its parts to meet in. */
VISUM_INLINE int64_t packed_totals(visum_type type, int64_t channels, int64_t parts)
{
    return PACKED_TOTALS + (type == VISUM_F32 ? (3 * channels + 1) * parts : 0);
}

typedef struct mean_stddev_packed_args {
    mean_stddev_task task;
    uint64_t *totals; /* zeros, packed_totals() for each image */
    uint32_t sign_bits;
    uint32_t image_threads;  /* in all the blocks of one image */
    uint32_t groups_per_row; /* at most */
    uint32_t edge_pixels;    /* in one row, at most */
    uint32_t margin;         /* pixels at each end of a row that no group may hold */
    uint32_t step_x, step_y; /* from a thread's group to its next */
} mean_stddev_packed_args;

#endif
